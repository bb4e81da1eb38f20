"""Warm starts: a feasible point of one dual, made from the solution of its neighbour."""

import numpy as np

from kernelbook._typing import Array, Indices
from kernelbook.svm._qp import QuadraticProgram, fill


def rescaled(beta: Array, old: Array, new: Array, lengths: Indices) -> Array:
    """Move multipliers to bounds that are a multiple of the `old`. `lengths` divide the machines.

    Scaling them all alike keeps the equality. It suits those at the bound, which mostly stay
    there, whereas free ones change little; so the majority decides whether to scale.
    """
    starts = lengths.cumsum() - lengths
    n_capped, n_support = np.add.reduceat(beta == old, starts), np.add.reduceat(beta > 0, starts)
    scales = (2 * n_capped > n_support) | (new[starts] < old[starts])
    return np.where(scales.repeat(lengths), beta / old * new, beta)


def with_sum(beta: Array, C: Array, total: float) -> Array:
    """Bring the sum to `total`, moving as few multipliers as possible, and free ones first."""
    lack = total - beta.sum()
    if abs(lack) <= 1e-13 * total:
        return beta
    room, edge = (C - beta, C) if lack > 0 else (beta, np.zeros(len(C)))
    queue, change = np.argsort(room / C, kind="stable"), np.empty(len(C))
    change[queue] = fill(room[queue], abs(lack))
    return np.where(change == room, edge, beta + np.sign(lack) * change)


def warm_start(qp: QuadraticProgram, beta: Array, old: Array) -> Array:
    """Return a feasible point of `qp` near `beta`, which solved it with the bounds `old`."""
    if not qp.start.any():
        return rescaled(beta, old, qp.C, np.array([len(beta)]))
    beta = beta / old * qp.C
    for group in qp.groups:
        beta[group] = with_sum(beta[group], qp.C[group], qp.start[group].sum())
    return beta
