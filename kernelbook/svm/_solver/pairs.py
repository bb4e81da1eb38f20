"""The duals of many pairs of classes, laid end to end for `DirectSolver`."""

from functools import lru_cache
from typing import Any

import numpy as np

from kernelbook._typing import Array, Indices, Mask
from kernelbook.svm._solver.direct import Problems
from kernelbook.svm._solver.warm import rescaled, with_sum


@lru_cache(maxsize=8)
def pair_indices(n_classes: int) -> Any:
    """Return the first and the second class of every pair."""
    return np.triu_indices(n_classes, 1)


class Pairs:
    """A row of `blocks` names a positive and a negative class. Classes lie between `edges`.

    If the points' `signs` are given, a block may mix the two classes.
    """

    def __init__(self, edges: Indices, blocks: Indices, signs: Array | None = None) -> None:
        firsts = edges[blocks.ravel()]
        self.sizes = sizes = edges[blocks.ravel() + 1] - firsts
        ends = sizes.cumsum()
        self.sides = sides = ends - sizes
        self.starts, self.lengths = sides[::2], sizes[::2] + sizes[1::2]
        self.points = np.arange(ends[-1]) + (firsts - sides).repeat(sizes)
        self.t = (
            np.array([1.0, -1.0] * len(blocks)).repeat(sizes)
            if signs is None
            else signs[self.points]
        )
        self.layout = np.concatenate([self.starts[:, None], ends.reshape(-1, 2), blocks], axis=1)

    def total(self, values: Array | Mask) -> Array:
        """Sum over each pair's variables."""
        return np.add.reduceat(values, self.starts)

    def svc_duals(self, C: Array, last: tuple[Array, Array] | None) -> Problems:
        """Pose `svc_dual` with these bounds, starting near the `last` multipliers and bounds."""
        t = self.t
        u = t * rescaled(*last, C, self.lengths) if last else np.zeros(len(t))
        return Problems(self.layout, False, t, u, np.minimum(t * C, 0), np.maximum(t * C, 0))

    def nu_svc_duals(self, C: Array, nu: float, last: tuple[Array, Array] | None) -> Problems:
        """Do the same for `nu_svc_dual`. A fold that falls short of `nu` takes what it can."""
        t, sides, sizes = self.t, self.sides, self.sizes
        sums = np.add.reduceat(C, sides).reshape(-1, 2)
        halves = np.minimum(nu * sums.sum(axis=1) / 2, sums.min(axis=1))
        beta = _fill(C, halves.repeat(self.lengths), sides, sizes)
        for side in map(slice, sides, sides + sizes) if last else ():
            beta[side] = with_sum(last[0][side], C[side], beta[side].sum())  # type: ignore[index]
        box = np.minimum(t * C, 0), np.maximum(t * C, 0)
        return Problems(self.layout, True, np.zeros(len(t)), t * beta, *box)


def _fill(C: Array, totals: Array, starts: Indices, sizes: Indices) -> Array:
    """Do what `_qp.fill` does, in each group of variables."""
    sums = np.cumsum(C) - C
    left, crumb = totals - (sums - np.repeat(sums[starts], sizes)), 1e-13 * totals + 1e-15 * sums
    return np.where(left <= crumb, 0.0, np.where(left >= C - crumb, C, left))
