"""Seeded data for the benchmarks, and their clock."""

import time
from collections.abc import Callable
from typing import TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from kernelbook import RVC, RVR, SVC
from kernelbook._typing import Array
from kernelbook.datasets import Split

N_TEST = 5000
Result = TypeVar("Result")
Sampler = Callable[[np.random.Generator, int], tuple[Array, Array]]


def parabola(n_rows: int, n_features: int) -> Split:
    """Gaussian points, labelled -1 or +1 by a noisy parabola in two of their projections."""

    def sample(rng: np.random.Generator, size: int) -> tuple[Array, Array]:
        X = rng.standard_normal((size, n_features))
        along, across = (h.sum(axis=1) / np.sqrt(h.shape[1]) for h in (X[:, ::2], X[:, 1::2]))
        height = along + (across**2 - 1) / 2 + rng.standard_normal(size) / 2
        return X, 2.0 * (height > 0) - 1

    return _draw(sample, sample, n_rows)


def ten_classes(n_rows: int, n_features: int) -> Split:
    """Ten overlapping round Gaussian clouds."""
    means = np.random.default_rng(2).normal(scale=3 / np.sqrt(n_features), size=(10, n_features))

    def sample(rng: np.random.Generator, size: int) -> tuple[Array, Array]:
        labels = rng.integers(10, size=size)
        return rng.normal(means[labels]), labels.astype(float)

    return _draw(sample, sample, n_rows)


def friedman(n_rows: int, n_features: int) -> Split:
    """Friedman's first function, with standardized inputs and unit noise in training only."""

    def sample(rng: np.random.Generator, size: int) -> tuple[Array, Array]:
        cube = rng.random((size, n_features))
        a, b, c, d, e = cube.T[:5]
        t = 10 * (np.sin(np.pi * a * b) + 2 * (c - 0.5) ** 2 + d + e / 2)
        return np.sqrt(12) * (cube - 0.5), t

    return _draw(_with_noise(sample, 1.0), sample, n_rows)


def _with_noise(sample: Sampler, deviation: float) -> Sampler:
    def noisy(rng: np.random.Generator, size: int) -> tuple[Array, Array]:
        X, t = sample(rng, size)
        return X, rng.normal(t, deviation)

    return noisy


def _draw(training: Sampler, test: Sampler, n_rows: int) -> Split:
    X, y = training(np.random.default_rng(0), n_rows)
    X_test, y_test = test(np.random.default_rng(1), N_TEST)
    return Split(X, X_test, y, y_test)


def warm_up() -> None:
    """Load every compiled loop of the SVMs and RVMs, which small problems would put off."""
    with threadpool_limits(1):  # BLAS threads would go on spinning into the first timing
        for n_rows in (1500, 300):
            X, X_test, y, _ = ten_classes(n_rows, 4)
            SVC().fit(X, y).predict(X_test)
        X, X_test, y, _ = parabola(1500, 2)
        for model in (SVC(), RVC(), RVR()):
            model.fit(X, y).predict(X_test)


def cpu_seconds(task: Callable[[], Result], patience: float = 1.0) -> tuple[float, Result]:
    """Return the best time of five runs: more within a tenth of a second, fewer past `patience`."""
    best, spent, runs = np.inf, 0.0, 0
    while True:
        start = time.process_time()
        result = task()
        seconds = time.process_time() - start
        best, spent, runs = min(best, seconds), spent + seconds, runs + 1
        if spent > (patience if runs < 5 else 0.1):
            return best, result
