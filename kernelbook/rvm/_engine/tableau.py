"""A batch of greedy steps on a pool of P weights.

With a for the weights in the model and c for the others, the symmetric tableau T and the vector b
hold everything that the steps read::

    T[a, a] = -Σ      T[a, c] = Σ G[a, c]      T[c, c] = G[c, c] - G[c, a] Σ G[a, c]
    b[a] = m          b[c] = Q[c]

so the diagonal of T[c, c] is S. Adding, deleting and re-estimating each add a rank-one matrix to
T. A step reads only the diagonal and one row, so those matrices are saved up, and a row receives
them only when it is read. No step multiplies by Σ, which would lose digits when columns are nearly
dependent.
"""

import numpy as np

from kernelbook._shared.compiled import run_twin
from kernelbook._typing import Array, Indices, Mask
from kernelbook.rvm._engine.likelihoods import Basis, Likelihood, Model
from kernelbook.rvm._formulas.factors import best_moves

_SAVED_STEPS = 128  # after which one matrix product brings every row up to date


class Tableau:
    """The tableau of `model` inside `pool`. It serves for one batch."""

    def __init__(self, likelihood: Likelihood, pool: Basis, model: Model) -> None:
        active = pool.index.searchsorted(model.basis.index)
        G = likelihood.gram(pool, model.scores, model.beta)
        self._state = np.empty((5, len(G)))  # the last row is room to work in
        alpha, b, diagonal, G_diagonal, _ = self._state
        alpha[:], b[:], G_diagonal[:] = np.inf, likelihood.quality(pool, model), G.diagonal()
        alpha[active], b[active] = model.alpha, model.m
        # With these rows, one product gives all three blocks.
        rows = model.root @ G.take(active, axis=0)
        rows[:, active] = -model.root
        G[active] = G[:, active] = 0
        G -= rows.T @ rows
        self._T, diagonal[:] = G, G.diagonal()

    def climb(self, frozen: Mask, n_steps: int, tol: float) -> tuple[Array, Array, bool]:
        """Take at most `n_steps` steps, none on a `frozen` weight.

        Returns the precisions, the posterior mean, and whether it stopped for want of a step.
        """
        T, (alpha, b), room = self._T, self._state[:2], min(n_steps, _SAVED_STEPS)
        saved, scales = np.empty((room, len(b))), np.empty((2, room))
        while True:
            applied, last = np.zeros(len(b), np.intp), min(n_steps, room)
            arguments = (T, self._state, saved, scales, applied, frozen, 0, last, tol)
            taken = run_twin(__name__, "climb_in_place", *arguments)
            if taken is None:
                taken = _climb_in_place(*arguments)
            if taken < last or not (n_steps := n_steps - last):
                return alpha, np.where(alpha < np.inf, b, 0), taken < last
            T += np.where(applied[:, None] <= np.arange(room), saved.T * scales[0], 0) @ saved


def _climb_in_place(
    T: Array, state: Array, saved: Array, scales: Array, applied: Indices, frozen: Mask,
    first: int, last: int, tol: float,
) -> int:  # fmt: skip
    """Take greedy steps, saved from row `first` up to `last`, and return the first unused row.

    Row i of T has received the first ``applied[i]`` of the saved matrices.
    """
    alpha, b, diagonal, G_diagonal, _ = state
    for k in range(first, last):
        active = alpha < np.inf
        if (active & (diagonal >= 0)).any():  # rounding has used up a variance
            return k
        precision = -1 / np.where(active, diagonal, -1)
        s = np.where(active, precision - alpha, diagonal)
        best, gains = best_moves(alpha, s, b * precision, G_diagonal)
        worthwhile = ((gains > tol) | (active & (best == np.inf))) & ~frozen
        i = np.argmax(np.where(worthwhile, gains * np.where(active, 1, 0.999), -np.inf))
        if not worthwhile[i]:
            return k
        pending = slice(applied[i], k)
        T[i] += (scales[0, pending] * saved[pending, i]) @ saved[pending]
        u, b_i = T[i].copy(), b[i]
        if active[i] and best[i] < np.inf:
            change = best[i] - alpha[i]
            scale = change / (1 - change * diagonal[i])
        else:  # the weight changes sides, and its row is written anew
            scale = -1 / (diagonal[i] if active[i] else diagonal[i] + best[i])
            T[i] = T[:, i] = saved[:k, i] = b[i] = 0
            u[i], diagonal[i] = (1, -alpha[i]) if active[i] else (-1, 0)
            T[i, i] = diagonal[i]
        saved[k], scales[0, k], applied[i], alpha[i] = u, scale, k, best[i]
        diagonal += scale * u**2
        b += scale * b_i * u
    return last
