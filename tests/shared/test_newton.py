"""Damped Newton steps."""

import numpy as np

from kernelbook._shared.newton import damped_newton


def hyperbola(w):
    return np.sqrt(1 + w @ w)


def overshoot(w):
    """The full step, which takes w to -w^3."""
    return -w * (1 + w**2), float(w @ w * hyperbola(w))


def test_a_step_that_overshoots_is_halved():
    minimum = damped_newton(hyperbola, overshoot, np.array([30.0]))
    assert minimum.converged and abs(minimum.x + minimum.last_step) < 1e-12


def test_a_fall_that_rounding_hides_is_no_failure():
    def noisy(w):
        return 1.0 if w[0] == 0 else 1 + 1e-9

    for rate, converged in [(1e-10, True), (1e-3, False)]:
        minimum = damped_newton(noisy, lambda _, rate=rate: (np.ones(1), rate), np.zeros(1))
        assert minimum.converged == converged and minimum.x == 0


def test_failure_is_reported():
    start = np.array([30.0])
    assert not damped_newton(hyperbola, overshoot, start, max_iter=1).converged
    assert not damped_newton(lambda _: np.nan, overshoot, start).converged
    assert not damped_newton(hyperbola, lambda w: (w, 30.0), start, max_iter=5).converged
