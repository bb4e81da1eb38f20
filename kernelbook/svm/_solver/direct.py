"""Problems that are solved whole, without working sets, on the rows of one Gram matrix.

The bookkeeping of a small problem takes longer than solving it, so it is done for many at once.
Their signed variables ``u = z * beta`` lie end to end. Each problem has two sides, each over one
block of the points: the two classes of a pair, or the same points twice in a regression.
"""

from typing import NamedTuple

import numpy as np

from kernelbook._shared.compiled import numba_enabled, run_twin
from kernelbook._typing import Array, Indices, Mask
from kernelbook.kernels._gram import Gram
from kernelbook.kernels._sparse import issparse
from kernelbook.svm._qp import QuadraticProgram
from kernelbook.svm._solver import inner
from kernelbook.svm._solver.rows import GOING, UNSCORED, Rows, rows_on_demand, whole_rows
from kernelbook.svm._solver.stopping import POLISHED_GAP, Settings, Unit, goal, is_wide, narrower

_TRIES = 5  # at a tighter tolerance, before the outer level takes over
_MOST_IN_NUMPY = 600  # variables of one problem
_SMALL_BLOCK = 48  # points, whose rows are not worth computing one by one
_DEAR_SHARE = 0.15  # of a dear matrix, which row by row takes about as long as all of it at once
# Past this many rows of a cheap kernel, working sets win unless a trial of a few rows is enough.
_CHEAP_ROWS, _TRIAL_ROWS = 3200, 96
_TRIAL_ENTRIES = 4 * 10**6  # which allow a longer trial on few points
_MOST_TRIED = 30_000
# After a few rows, a classifier's errors foretell how many more its trial would need.
_GLANCE_ROWS, _ROWS_PER_ERROR = 32, 2


class Problems(NamedTuple):
    """Maximize ``q @ u - u @ K @ u / 2`` from `u`, keeping each problem's sum, or each side's.

    A row of `layout` holds where a problem's first side starts, where its second starts and ends,
    and the blocks of the two.
    """

    layout: Indices
    is_split: bool
    q: Array
    u: Array
    lower: Array
    upper: Array


class Solved(NamedTuple):
    """The variables and scores of all problems, and an entry for each in the other fields."""

    u: Array
    v: Array
    bias: Array
    sum_multiplier: Array
    certificates: Array
    n_iter: Indices
    is_settled: Mask  # if not, the problem needs the outer level
    is_near: Mask  # whether that should go on from here


class DirectSolver:
    """Keeps the kernel values of `gram`, whose points lie in blocks between `edges`."""

    def __init__(
        self, gram: Gram, edges: Indices, settings: Settings, share: float, reuse: float
    ) -> None:
        """At least this `share` of the rows is likely to be needed.

        `reuse` is what keeping a row is worth, against 1 for a lone classifier.
        """
        self.gram, self.edges, self.settings, N = gram, edges, settings, len(gram)
        self.largest = float(gram.diagonal.max()) or 1.0
        self._fits = N * N <= settings.most_stored or gram.is_stored
        if len(edges) <= 3 and not gram.is_worth_storing:
            # Working sets take a Gaussian kernel in single precision, so they win sooner.
            worth = 0.625 if gram.kernel.kind == "rbf" and reuse == 1 else reuse
            self._fits &= N <= _CHEAP_ROWS * (2 if gram.is_stored else worth if gram.cost else 0.5)
        self._rows: Rows | None = None
        self._after_glance = 0  # the rows that may follow it, if the errors are few
        if gram.is_stored or _SMALL_BLOCK * (len(edges) - 1) >= N:
            return
        enough = _DEAR_SHARE if gram.is_wide else 1.0
        longer = min(_TRIAL_ENTRIES // N, int(min(enough, 0.5) * N)) if N <= 2 * _CHEAP_ROWS else 0
        height = min(max(_TRIAL_ROWS + N // 100, longer), settings.most_stored // N)
        if self._fits and (share < min(enough, 0.6) or issparse(gram.X)):
            if gram.is_wide and len(edges) == 3 and not share and enough * N > 3 * _GLANCE_ROWS:
                self._after_glance = int(enough * N)
            n_rows = _GLANCE_ROWS if self._after_glance else enough * N
            self._rows = rows_on_demand(gram, edges, N, int(n_rows * N))
        elif not self._fits and 3 * share * N < height and N <= _MOST_TRIED:
            self._after_glance = 0 if share else height - _GLANCE_ROWS
            self._rows = rows_on_demand(gram, edges, height, N * (N if share else _GLANCE_ROWS))

    @np.errstate(all="ignore")
    def solve(self, problems: Problems, unit: Unit, outputs: Array | None = None) -> Solved | None:
        """Solve every problem, or return None if they are better left to working sets.

        `outputs` is ``K @ u``, if the caller knows it.
        """
        layout, is_split, q, u, lower, upper = problems
        settings = self.settings
        starts, lengths = layout[:, 0], layout[:, 2] - layout[:, 0]
        if not (numba_enabled() or lengths.max() <= _MOST_IN_NUMPY):
            return None
        groups = layout[:, :2].ravel() if is_split else starts
        counts = layout[:, 1:3].ravel() - groups if is_split else lengths
        tol, limits, linear = settings.tol, settings.step_limit(lengths), float(np.abs(q).max())
        wanted = min(tol, POLISHED_GAP) if settings.polish else tol
        # Without a linear term, the unit is known only at the end.
        aims = np.full(len(layout), 0.9 * goal(wanted, unit(0.3, 0.3)))
        stages, n_iter, v = np.full(len(layout), UNSCORED), np.zeros(len(layout), np.intp), q.copy()
        scored = n_iter.copy()
        if outputs is not None:
            v, stages[:], scored[:] = q - outputs, GOING, -1
        for tries_left in range(_TRIES, -1, -1):
            if not self._descend(problems, v, aims, limits, stages, n_iter):
                return None
            above, below = _rooms(u, lower, upper)
            biases, violation = _biases_and_violations(v, above > 0, below > 0, groups)
            excess, bias, rho = v - biases.repeat(counts), biases, np.zeros(len(layout))
            if is_split:
                bias, rho = (biases[1::2] + biases[::2]) / 2, (biases[1::2] - biases[::2]) / 2
                violation = np.maximum(violation[::2], violation[1::2])
            gap = np.add.reduceat(np.maximum(above * excess, -below * excess), starts)
            dual, mass = np.add.reduceat(u * (q + v), starts) / 2, np.add.reduceat(abs(u), starts)
            size = unit(bias, rho)
            most, wide = goal(tol, size), is_wide(gap, dual, mass, linear, tol, size)
            noise = 2.0**-52 * (mass * self.largest + linear)  # of a score, at the worst
            is_short = (violation > most) | wide
            # Rounding errors pile up in the scores, so doubtful ones are computed afresh.
            is_stale = (noise > 1e-4 * most) & (n_iter > 2 * scored)
            again = is_stale | (is_short & (violation <= aims) & (n_iter < limits))
            if not (tries_left and again.any()):
                break
            tighter = np.where(wide, narrower(gap, dual, violation), np.inf)
            aims = np.where(is_short, np.minimum(0.9 * goal(wanted, size), tighter), aims)
            stages = np.where(is_stale, UNSCORED, again * GOING)
            np.copyto(v, q, where=is_stale.repeat(lengths))
            np.copyto(scored, n_iter, where=is_stale)
        room = np.minimum(above, below)
        is_settled = ~(is_short | is_stale) & (noise < 0.1 * most)
        # A crumb would pass for a free variable.
        crumbs = (room > 0) & (room <= 1e-10 * np.minimum(upper - lower, mass.repeat(lengths)))
        if crumbs.any():
            is_settled &= ~np.logical_or.reduceat(crumbs, starts)
        is_near = (n_iter < limits) & (noise < most)
        certificates = np.array([dual + gap, dual, violation]).T
        return Solved(u, v, bias, rho, certificates, n_iter, is_settled, is_near)

    def _descend(
        self,
        problems: Problems,
        v: Array,
        aims: Array,
        limits: Indices,
        stages: Indices,
        n_iter: Indices,
    ) -> bool:
        """Take the steps of each problem that is not done; return whether the rows sufficed."""
        layout, is_split, _, u, lower, upper = problems
        while True:
            if self._after_glance and self._rows and self._rows.left[1] < 0:
                n_rows, self._after_glance = self._after_glance, 0
                if _ROWS_PER_ERROR * _errors(problems, v) < n_rows:
                    self._rows.left[1] = n_rows * len(self.gram)
            if self._rows is None or self._rows.left[1] < 0:
                self._rows = None
                if not self._fits:
                    return False
                self._rows = whole_rows(self.gram.block(np.arange(len(self.gram))), self.edges)
            if self.settings.progress.is_due:
                self.settings.progress(f"step {n_iter.sum():,}")
            arguments = (layout, is_split, (u, v, lower, upper), aims, limits, stages, n_iter)
            limit = (inner.CALL_WORK, int(self.settings.most_stored**0.5))
            left = run_twin(inner.__name__, "descend", self._rows, *arguments, *limit)
            if left is None and len(self._rows.places):
                self._rows = None
            elif left is None:
                break
            elif not left:
                return True
        for k in stages.nonzero()[0]:
            a, middle, b, *blocks = layout[k]
            points = np.concatenate([np.arange(*self.edges[n : n + 2]) for n in blocks])
            K = self._rows.K[points].take(points, axis=1)
            if stages[k] == UNSCORED:
                v[a:b] -= K @ u[a:b]
            split = middle - a if is_split else b - a
            problem = inner.Subproblem(K, u[a:b], v[a:b], lower[a:b], upper[a:b], split)
            n_iter[k] += problem.solve_narrowly(aims[k], limits[k] - n_iter[k])
        return True


def solve_directly(
    qp: QuadraticProgram, gram: Gram, settings: Settings, unit: Unit, start: Array | None
) -> Solved | None:
    """Solve a regression's or a one-class programme, whose variables lie as the solver's do."""
    N, edge = qp.n_points, qp.z * qp.C
    layout = np.array([[0, N, len(qp.z), 0, 2 - qp.copies]])
    u, q = qp.z * (qp.start if start is None else start), -qp.z * qp.p
    share = 0.5 if qp.copies > 1 else np.count_nonzero(u) / N
    problems = Problems(layout, qp.fixed_sum, q, u, np.minimum(edge, 0), np.maximum(edge, 0))
    solver = DirectSolver(gram, np.array([0, N, N]), settings, share, reuse=0.6)
    return solver.solve(problems, unit)


def _errors(problems: Problems, v: Array) -> int:
    """Count the points that the first classifier now gets wrong."""
    t, u, v = (x[: problems.layout[0, 2]] for x in (problems.q, problems.u, v))
    return int(np.count_nonzero(t * (v - v[u != 0].mean()) > 1)) if u.any() else 0


def _rooms(u: Array, lower: Array, upper: Array) -> tuple[Array, Array]:
    """Return the room above and below, once a variable within rounding of its cap lies on it."""
    cap = upper + lower  # one of the two is zero
    np.copyto(u, cap, where=np.abs(cap - u) <= 1e-13 * np.abs(u))
    return upper - u, u - lower


def _biases_and_violations(v: Array, up: Mask, low: Mask, starts: Indices) -> tuple[Array, Array]:
    """Return `bias` and `kkt_violation` for each group of variables."""
    top = np.maximum.reduceat(np.where(up, v, -np.inf), starts)
    bottom = np.minimum.reduceat(np.where(low, v, np.inf), starts)
    n_free = np.add.reduceat(free := up & low, starts)
    biases = np.add.reduceat(v * free, starts) / n_free
    if not n_free.all():
        ends = np.where(np.isinf(top), bottom, top) + np.where(np.isinf(bottom), top, bottom)
        biases = np.where(n_free > 0, biases, ends / 2)
    return biases, np.maximum(top - bottom, 0)
