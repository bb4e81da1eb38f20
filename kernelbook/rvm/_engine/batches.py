"""Batches of steps inside a pool, with their safeguards.

After each batch the posterior is recomputed from scratch, and a batch that lowered the evidence is
undone, so neither rounding nor a classifier's fixed B can lead the run astray.
"""

import numpy as np

from kernelbook._typing import Array, Mask
from kernelbook.rvm._engine.likelihoods import Basis, Categorical
from kernelbook.rvm._engine.run import Run
from kernelbook.rvm._engine.tableau import Tableau
from kernelbook.rvm._formulas.regression import ratio

# A batch takes so many steps for each weight in the model, and at least _STEPS.
_STEPS_PER_WEIGHT = 3
_STEPS = 40
# In a fine round of a regression the noise has settled, so compiled steps can run for longer.
_FINE_TOL, _FINE_STEPS = 1e-2, 400
# Steps with B fixed do not climb the Laplace evidence exactly, so a batch may lose this much of it.
_LAPLACE_SLACK = 1.0
# Trust halves at each reversal, and moves are shortened once it is below 1.
_FULL_TRUST = 4.0


def improve(run: Run, pool: Basis, tol: float) -> bool:
    """Take batches of steps in the pool until none gains `tol`. Return whether any was kept."""
    likelihood = run.problem.likelihood
    damper = _Damper(len(pool.index)) if isinstance(likelihood, Categorical) else None
    frozen = np.zeros(len(pool.index), dtype=bool)
    is_fine = tol < _FINE_TOL and not (damper or likelihood.is_small)
    least = _FINE_STEPS if is_fine else _STEPS
    moved, n_steps = False, least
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
        n_steps = min(2 * n_steps, max(least, _STEPS_PER_WEIGHT * len(run.model.m)))
        noise_moved = run.update_noise(tol)
        if not (damper or finished) and np.array_equal(alpha < np.inf, target < np.inf):
            _slide(run)
        moved |= noise_moved or any_changed
        # A classifier's B has moved with the batch, so only an empty batch shows that it is done.
        if not noise_moved and (not any_changed or (finished and not damper)):
            break
    return moved


def _slide(run: Run) -> None:
    """Move all precisions at once, by Newton's method in the prior variances.

    Two similar columns trade variance along a ridge of the evidence, which steps in one precision
    at a time follow only in thousands of zigzags.
    """
    model = run.model
    if len(model.m) < 2:
        return
    # The gradient and the negated Hessian in x, where variance i becomes (1 + x_i) / α_i.
    root, z = model.root * np.sqrt(model.alpha), model.m * np.sqrt(model.alpha)
    W = np.eye(len(z)) - root.T @ root
    gradient, curvature = (z**2 - W.diagonal()) / 2, (np.outer(z, z) - W / 2) * W
    values, vectors = np.linalg.eigh(curvature)
    x = vectors @ (gradient @ vectors / np.maximum(np.abs(values), 1e-12))
    x /= max(1, -x.min(), x.max() / 10)  # stop where the first variance reaches zero
    for share in (1, 1 / 4):
        if run.attempt(model.basis, ratio(model.alpha, 1 + share * x), model.beta):
            return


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
        partway = ratio(1, (1 - self._trust) / alpha + self._trust / target)
        return np.where((direction != 0) & (self._trust < 1), partway, target)

    def tighten(self, changed: Mask) -> bool:
        """Shorten these moves further, and return whether anything is left of them."""
        self._trust[changed] /= 4
        return bool((self._trust[changed] > 1e-9).all())
