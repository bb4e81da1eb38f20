"""The variables that the fast solver is working on, and those that it has set aside.

The masks here are as good as random, so the hot paths turn them into indices: NumPy is several
times slower to index by such a mask, or to find the nonzeros of floats.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernelbook._shared.threads import dot
from kernelbook._typing import Array, Indices, Mask
from kernelbook.kernels._gram import Gram
from kernelbook.svm._qp import QuadraticProgram

_HIDDEN = np.array([-np.inf, 0.0])


class _Dormant(NamedTuple):
    """Points set aside together, and the coefficients that their outputs last saw."""

    points: Indices
    support: NDArray[np.int32]
    coefficients: Array


class ActiveSet:
    """Signed variables ``u = z * beta`` and their scores `v`, kept current for active points only.

    `u`, `v`, `lower` and `upper` list every active point's first variable, then, in regression,
    every second one. Waking a dormant point costs one kernel value for each coefficient that has
    changed since it was set aside, however many times that coefficient changed.
    """

    def __init__(self, qp: QuadraticProgram, gram: Gram) -> None:
        self.qp, self.gram = qp, gram
        self._all_u, self._all_v = np.zeros(len(qp.z)), -qp.z * qp.p
        self._dormant: list[_Dormant] = []
        self.is_rough = False  # whether products are taken in single precision
        self._load(np.empty(0, dtype=np.intp))

    def _variables_of(self, points: Indices) -> Indices:
        return (
            points if self.qp.copies == 1 else np.concatenate([points, points + self.qp.n_points])
        )

    def _load(self, points: Indices) -> None:
        self.points, self.variables = points, self._variables_of(points)
        self.u, self.v = self._all_u[self.variables], self._all_v[self.variables]
        self.z = self.qp.z[self.variables]
        edge = self.z * self.qp.C[self.variables]
        self.lower, self.upper = np.minimum(edge, 0), np.maximum(edge, 0)
        # Adding these hides the scores of the variables that cannot rise, or cannot fall.
        self.no_rise, self.no_fall, self.free = _limits(self.u, self.lower, self.upper)
        self.groups: list[Indices | slice] = [slice(None)]
        if self.qp.fixed_sum:
            self.groups = [np.flatnonzero(self.z > 0), np.flatnonzero(self.z < 0)]

    def _assign(self, some: Indices | slice, u: Array) -> None:
        self.u[some], limits = u, _limits(u, self.lower[some], self.upper[some])
        self.no_rise[some], self.no_fall[some], self.free[some] = limits

    def _save(self) -> Array:
        """Write the active values back, and return every point's coefficient."""
        self._all_u[self.variables], self._all_v[self.variables] = self.u, self.v
        first, second = self._all_u[: self.qp.n_points], self._all_u[self.qp.n_points :]
        return first + second if len(second) else first.copy()

    def _catch_up(self, points: Indices, change: Array) -> None:
        outputs = self.gram.outputs(points, change, self.is_rough)
        self._all_v.reshape(self.qp.copies, -1)[:, points] -= outputs

    @property
    def has_dormant(self) -> bool:
        return bool(self._dormant)

    @property
    def n_free(self) -> int:
        return int(np.count_nonzero(self.free))

    def rounding_error(self) -> float:
        """Estimate the error of a score computed afresh, below which a gap means nothing."""
        diagonal = self.gram.diagonal
        terms = np.abs(self._save()) * np.sqrt(diagonal * diagonal.max())
        largest = terms.max() or 1.0
        terms /= largest
        size = largest * np.sqrt(dot(terms, terms))
        score = np.abs(self.v.compress(self.free)).max(initial=1e-300)
        return float(np.finfo(float).eps * (2 * size + 8 * score))

    def sweep_crumbs(self) -> bool:
        """Move variables that are a rounding error from a bound onto it; return whether any were.

        A crumb would count as a support vector, and as a free one, which decides the bias. The
        scores are left stale.
        """
        swept = False
        for group in self.groups:
            u, lower, upper = self.u[group].copy(), self.lower[group], self.upper[group]
            nearest = np.where(u - lower < upper - u, lower, upper)
            room = np.abs(u - nearest)
            crumbs = (room > 0) & (room <= 1e-10 * np.minimum(np.abs(u).max(), upper - lower))
            if not crumbs.any():
                continue
            surplus, roomiest = (u - nearest)[crumbs].sum(), room.argmax()
            u[crumbs] = nearest[crumbs]
            if not crumbs[roomiest] and room[roomiest] > abs(surplus):
                u[roomiest] += surplus
            elif abs(surplus) > 1e-13 * np.abs(u).sum():
                continue
            self._assign(group, u)
            swept = True
        return swept

    def state(self) -> tuple[Array, Array]:
        """Return beta and the gradient, which is current if no point is dormant."""
        self._save()
        return np.abs(self._all_u), -self.qp.z * self._all_v

    def move(self, chosen: Indices, u: Array, outputs: Array) -> None:
        """Give the `chosen` variables new values, which add `outputs` to their own points'."""
        change, places = u - self.u[chosen], chosen % len(self.points)
        moved = change.nonzero()[0]
        self._assign(chosen, u)
        is_other, shift = np.ones(len(self.points), dtype=bool), np.empty(len(self.points))
        is_other[places], shift[places] = False, outputs
        others, columns = is_other.nonzero()[0], self.points[places[moved]]
        shift[others] = self.gram.times(self.points[others], columns, change[moved], self.is_rough)
        scores = self.v.reshape(self.qp.copies, -1)
        scores -= shift

    def admit(self, points: Indices) -> Mask:
        """Bring in new points, with zero coefficients; return which variables are theirs."""
        self._catch_up(points, self._save())
        known = len(self.points)
        self._load(np.concatenate([self.points, points]))
        return np.tile(np.arange(len(self.points)) >= known, self.qp.copies)

    def jump(self, u: Array, keep: Mask) -> None:
        """Give every active variable a new value, and set aside the points outside `keep`."""
        variables, before = self.variables, self._save()
        if not keep.all():
            self.shrink(keep)
        self._all_u[variables] = u
        self.u = self._all_u[self.variables]
        self._catch_up(self.points, self._save() - before)
        self._load(self.points)

    def shrink(self, keep: Mask) -> None:
        """Set aside the active points outside `keep`."""
        coefficients = self._save()
        support = np.flatnonzero(coefficients != 0).astype(np.int32)
        self._dormant.append(_Dormant(self.points.compress(~keep), support, coefficients[support]))
        self._load(self.points.compress(keep))

    def wake(self) -> None:
        """Make every dormant point active again."""
        if not self._dormant:
            return
        points = np.sort(np.concatenate([self.points, *(g.points for g in self._dormant)]))
        while self._dormant:  # each group is freed before the whole set is loaded
            group, change = self._dormant.pop(), self._save()
            change[group.support] -= group.coefficients
            self._catch_up(group.points, change)
        self._load(points)

    def recompute(self, points: Indices | None = None) -> None:
        """Discard the rounding error in the scores of these active points, or of all."""
        points = self.points if points is None else points
        coefficients, variables = self._save(), self._variables_of(points)
        self._all_v[variables] = -self.qp.z[variables] * self.qp.p[variables]
        self._catch_up(points, coefficients)
        self._load(self.points)


def _limits(u: Array, lower: Array, upper: Array) -> tuple[Array, Array, Mask]:
    rises, falls = u < upper, u > lower
    return _HIDDEN.take(rises), _HIDDEN.take(falls), rises & falls
