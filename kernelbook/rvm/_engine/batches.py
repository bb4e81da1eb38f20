"""Batches of steps inside a pool, with their safeguards.

After each batch the posterior is recomputed from scratch, and a batch that lowered the evidence is
undone, so neither rounding nor a classifier's fixed B can lead the run astray.
"""

import numpy as np
from scipy.linalg import solve_triangular

from kernelbook._shared.compiled import run_twin
from kernelbook._typing import Array, Mask
from kernelbook.rvm._engine.likelihoods import Basis, Categorical, Gaussian, Model
from kernelbook.rvm._engine.posterior import BETA, SUMMARY, new_space
from kernelbook.rvm._engine.run import Run
from kernelbook.rvm._engine.tableau import Tableau
from kernelbook.rvm._formulas.regression import ratio

# A batch takes so many steps for each weight in the model, and at least _STEPS.
STEPS_PER_WEIGHT = 3
_STEPS = 40
# In a fine round of a regression the noise has settled, so compiled steps can run for longer.
_FINE_TOL, _FINE_STEPS = 1e-2, 400
# Steps with B fixed do not climb the Laplace evidence exactly, so a batch may lose this much of it.
_LAPLACE_SLACK = 1.0
# Trust halves at each reversal, and moves are shortened once it is below 1.
_FULL_TRUST = 4.0
FLATTEST = 1e-12  # the least curvature that Newton's method divides by
_LARGEST_COMPILED_POOL, _LARGEST_COMPILED_MODEL = 640, 256  # past which BLAS is quicker
_STEPS_PER_CALL = 100  # compiled code returns this often, so that Ctrl-C is heard


def improve(run: Run, pool: Basis, tol: float, noise_first: bool = False) -> bool:
    """Take batches of steps in the pool until none gains `tol`. Return whether any was kept.

    An update of the noise follows each batch, and with `noise_first` one comes before them.
    """
    likelihood = run.problem.likelihood
    damper = _Damper(len(pool.index)) if isinstance(likelihood, Categorical) else None
    is_fine = tol < _FINE_TOL and not (damper or likelihood.is_small)
    least = _FINE_STEPS if is_fine else _STEPS
    frozen, steps_left = np.zeros(len(pool.index), dtype=bool), run.steps_left
    if _improve_compiled(run, pool, frozen, least, tol, noise_first):
        return run.steps_left < steps_left
    if noise_first:
        run.update_noise(tol)
    n_steps = least
    while not run.exhausted:
        model, alpha = run.model, run.alpha[pool.index]
        tableau = Tableau(likelihood, pool, model)
        target, guess, finished = tableau.climb(frozen, n_steps, max(tol, run.resolution) / 2)
        changed = target != alpha
        any_changed = bool(changed.any())
        if damper:
            target = damper.shorten(alpha, target)
        slack = _LAPLACE_SLACK if damper else 0.0
        if any_changed and not run.attempt(pool, target, model.beta, slack, guess):
            # Retry with fewer steps, then a shorter step, and at last without that weight.
            if n_steps == 1 and not (damper and damper.tighten(changed)):
                frozen |= changed
            n_steps = max(1, n_steps // 4)
            continue
        n_steps = min(2 * n_steps, max(least, STEPS_PER_WEIGHT * len(run.model.m)))
        noise_moved = run.update_noise(tol)
        if not (damper or finished) and np.array_equal(alpha < np.inf, target < np.inf):
            _slide(run)
        # A classifier's B has moved with the batch, so only an empty batch shows that it is done.
        if not noise_moved and (not any_changed or (finished and not damper)):
            break
    return run.steps_left < steps_left


def _improve_compiled(
    run: Run, pool: Basis, frozen: Mask, least: int, tol: float, noise_first: bool
) -> bool:
    """Do the work of `improve` in compiled code, if it suits the problem; return whether it did."""
    likelihood, size = run.problem.likelihood, len(pool.index)
    if not isinstance(likelihood, Gaussian) or size > _LARGEST_COMPILED_POOL:
        return False
    if len(run.model.m) > _LARGEST_COMPILED_MODEL:
        return False
    room = size + max(least, STEPS_PER_WEIGHT * size)
    state, max_beta = np.empty((7, size)), likelihood.max_beta * likelihood.fit_noise
    alpha, model = state[5], run.model
    alpha[:], alpha[pool.index.searchsorted(model.basis.index)] = np.inf, model.alpha
    tableau = np.empty((size, size)), state, np.empty((room, size)), np.empty((2, room))
    while not run.exhausted:
        space = new_space(size, len(likelihood.t))
        trace = np.empty((1 + min(run.steps_left, _STEPS_PER_CALL), SUMMARY))
        arrays = (likelihood.data(pool), space, *tableau, np.empty(size, np.intp), frozen, trace)
        numbers = run.model.beta, max_beta, least, tol
        last = run_twin(__name__, "improve", *arrays, *numbers, noise_first)
        if last is None or last < 0:
            return False
        if last:
            keep = alpha < np.inf
            model = likelihood.unpack(pool.select(keep), alpha[keep], space, trace[last])
            run.record(model, trace[1:last, : BETA + 1].tolist())
        if last < _STEPS_PER_CALL:
            break
    return True


def _slide(run: Run) -> None:
    """Move all precisions at once, by Newton's method in the prior variances.

    Two similar columns trade variance along a ridge of the evidence, which steps in one precision
    at a time follow only in thousands of zigzags.
    """
    model = run.model
    if len(model.m) < 2:
        return
    x = _newton_step(model)
    for share in (1, 1 / 4):
        if run.attempt(model.basis, ratio(model.alpha, 1 + share * x), model.beta):
            return


def _newton_step(model: Model) -> Array:
    """Return the step x, in which variance i becomes (1 + x_i) / α_i."""
    root, z = model.root * np.sqrt(model.alpha), model.m * np.sqrt(model.alpha)
    W = np.eye(len(z)) - root.T @ root
    # The negated Hessian and the gradient, which elimination makes triangular.
    U = np.column_stack([(np.outer(z, z) - W / 2) * W, (z**2 - W.diagonal()) / 2])
    for i, row in enumerate(U):
        row[i:] -= (U[:i, i] / U.diagonal()[:i]) @ U[:i, i:]
        row[i] = row[i] if abs(row[i]) > FLATTEST else FLATTEST
    # Where the evidence curves upwards, the sign turns a step to its minimum into one uphill.
    x = solve_triangular(U[:, :-1], np.sign(U.diagonal()) * U[:, -1], check_finite=False)
    return x / max(1, -x.min(), x.max() / 10)  # stop where the first variance reaches zero


class _Damper:
    """Shortens the moves of precisions that keep reversing, as they can when B moves with them."""

    def __init__(self, size: int) -> None:
        self._trust, self._direction = np.full(size, _FULL_TRUST), np.zeros(size)

    def shorten(self, alpha: Array, target: Array) -> Array:
        """Return `target`, or a point on the way to it for each precision with trust below 1."""
        direction = np.sign(1 / target - 1 / alpha)
        factor = np.where(direction * self._direction < 0, 0.5, 1.2)
        self._trust = np.minimum(factor * self._trust, _FULL_TRUST)
        self._direction = np.where(direction, direction, self._direction)
        if self._trust.min(initial=1) >= 1:
            return target
        partway = ratio(1, (1 - self._trust) / alpha + self._trust / target)
        return np.where((direction != 0) & (self._trust < 1), partway, target)

    def tighten(self, changed: Mask) -> bool:
        """Shorten these moves further, and return whether anything is left of them."""
        self._trust[changed] /= 4
        return bool((self._trust[changed] > 1e-9).all())
