"""Growing the training set: the solution on a sample is a good start for twice as many points."""

import numpy as np

from kernelbook._typing import Array, Indices
from kernelbook.svm._qp import fill
from kernelbook.svm._smo import bias
from kernelbook.svm._solver.active import ActiveSet

_BOUND_PER_FREE = 7


def stages(n_points: int, smallest: int, rng: np.random.Generator) -> list[Indices]:
    """Split the points at random into batches, each of which doubles the number so far."""
    if n_points <= smallest:
        return [np.arange(n_points)]
    ends = [n_points // 2]
    while ends[0] > 1024:
        ends.insert(0, ends[0] // 2)
    return [np.sort(batch) for batch in np.split(rng.permutation(n_points), ends)]


def band_size(active: ActiveSet, n_points: int) -> int | None:
    """Estimate how many of `n_points` the present model may put on the wrong side of the margin.

    A model with F free variables, fitted to about N points, errs by the order of sqrt(F / N).
    None means that the model is not worth trusting: the band is wide, and few multipliers are at
    their bounds, where working sets would be slow to bring them.
    """
    size = int(6 * np.sqrt(n_points * max(1, active.n_free)))
    is_smooth = _BOUND_PER_FREE * active.n_free < np.count_nonzero(active.u)
    usable = (size < 0.7 * n_points or is_smooth) and np.isfinite(active.qp.C).all()
    return min(size, n_points - 1) if usable else None


def admit(active: ActiveSet, points: Indices, band: int | None) -> None:
    """Add `points` to the problem, at feasible values.

    They take their share of any sum that the programme fixes, worst scores first. Given a `band`,
    the present model is trusted: new violators go straight to their bounds, and only that many
    points nearest the margin stay active. A wrong guess is caught when the others wake.
    """
    qp = active.qp
    biases = _biases(active) if band else []
    is_new = active.admit(points)
    if not band and not qp.start.any():
        return
    u, box, z = active.u.copy(), active.upper - active.lower, active.z
    sides = {sign: np.flatnonzero(is_new & (z == sign)) for sign in (1, -1)}
    amounts = {sign: _share(active, sign, box[side]) for sign, side in sides.items()}
    keep = np.ones(len(active.points), dtype=bool)
    if band:
        excess = z * (active.v - np.where(z > 0, biases[0], biases[-1]))
        if not qp.start.any():
            balanced = min(box[side].compress(excess[side] > 0).sum() for side in sides.values())
            amounts = dict.fromkeys(sides, balanced)
        distance = np.abs(excess).reshape(qp.copies, -1).min(axis=0)
        keep = distance <= np.partition(distance, band)[band]
    for sign, side in sides.items():
        if amounts[sign] > 0:
            queue = side[np.argsort(-sign * active.v[side], kind="stable")]
            u[queue] = sign * fill(box[queue], amounts[sign])
    active.jump(u, keep)


def _biases(active: ActiveSet) -> list[float]:
    up, low = active.u < active.upper, active.u > active.lower
    return [
        bias(active.v[group], up[group], low[group]) if len(active.v[group]) else 0.0
        for group in active.groups
    ]


def _share(active: ActiveSet, sign: int, box: Array) -> float:
    """The part of the start's sum over one sign that falls to variables with these bounds."""
    side = np.flatnonzero(active.qp.z == sign)
    total = active.qp.start[side].sum()
    return float(total and total * (box.sum() / active.qp.C[side].sum()))
