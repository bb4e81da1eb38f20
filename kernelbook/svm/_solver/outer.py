"""The outer level of the fast solver, which never holds the whole Gram matrix of a large problem.

Each round picks a working set of a few hundred variables (`selection`), optimizes it on its own
small Gram matrix (`inner`), and updates the other scores with one blocked kernel product
over the variables that moved (`Gram`). Points that seem settled are set aside (`active`), and a
large problem starts from the solution on a sample (`growth`). Those are heuristics; what the
solver returns is judged on the scores of every point.

With a Gaussian kernel the products are first taken in single precision. Every score that can enter
the stopping test or the certificate is then computed again in double.
"""

import numpy as np

from kernelbook._shared.compiled import numba_enabled
from kernelbook._typing import Array, Indices, Mask
from kernelbook.kernels._gram import Gram
from kernelbook.svm._certificate import check_separable, check_tube, is_classifier
from kernelbook.svm._qp import QuadraticProgram
from kernelbook.svm._smo import Solution, conclude
from kernelbook.svm._solver.active import ActiveSet
from kernelbook.svm._solver.growth import admit, band_size, stages
from kernelbook.svm._solver.inner import Subproblem
from kernelbook.svm._solver.selection import Survey, survey, working_set
from kernelbook.svm._solver.stopping import POLISHED_GAP, Settings, Unit, goal, is_wide

_SMALLEST_SET, _USUAL_SET = 384, 768
_RETAINED_SHARE = 0.4  # of a working set, for variables that were free in the last one
_INNER_RATIO = 0.3  # a working set is solved until its gap is this share of the whole gap
_OVERRELAXATION = 0.5
_SHRINK_BELOW = 0.85  # shrinking must leave at most this share of the points
_WAKE_RATIO = 4  # wake the dormant points after this many times the work that waking takes
# A problem is stiff once its gap fails to halve in this many rounds, or a working set takes this
# many steps for each variable.
_STALLED_ROUNDS, _STIFF_STEPS = 30, 6
# Gaps, in units of the scores, at which a sample is solved well enough to grow, and to trust.
_GROWING_GAP, _TRUSTED_GAP = 2.5, 0.15
_FEWEST_ROUGH = 2000  # points, on which single precision repays computing scores again
_ROUGH_FEATURES = 8
_SAFETY = 100  # a rough score is trusted if it is this many times its error from mattering


def decompose(
    qp: QuadraticProgram, gram: Gram, settings: Settings, unit: Unit, start: Array | None = None
) -> Solution:
    """Solve until the KKT violation is ``tol * min(1, unit)``, or steps or digits run out.

    `start` is a feasible point that is thought to be near the solution.
    """
    with np.errstate(over="ignore", invalid="ignore"):
        return _Solver(qp, gram, settings, unit).run(start)


def has_wide_gap(qp: QuadraticProgram, solution: Solution, settings: Settings, unit: Unit) -> bool:
    """Judge a solution's duality gap."""
    size, certificate = unit(solution.bias, solution.sum_multiplier), solution.certificate
    mass, linear = solution.beta.sum(), np.abs(qp.p).max()
    return bool(is_wide(certificate.gap, certificate.dual, mass, linear, settings.tol, size))


def _whole_size(gram: Gram, settings: Settings) -> int:
    """The dearer a kernel value, the larger the problem that is best kept whole in memory."""
    affordable = int(35 * gram.cost) if numba_enabled() else 0  # NumPy's steps are dear too
    return min(settings.largest_set, max(600, affordable))


def _roughness(qp: QuadraticProgram, gram: Gram, settings: Settings) -> Array:
    """Return `Gram.roughness`, or zeros unless single precision can come near `tol`."""
    roughness = gram.roughness() if qp.n_points >= _FEWEST_ROUGH else None
    if roughness is not None:
        error = np.finfo(float).eps * roughness.mean() * qp.C.max() * len(qp.C) ** 0.5
        if error < 10 * settings.tol:
            return roughness
    return np.zeros(qp.n_points)


class _Solver:
    def __init__(self, qp: QuadraticProgram, gram: Gram, settings: Settings, unit: Unit) -> None:
        self.qp, self.gram, self.settings, self.unit = qp, gram, settings, unit
        self.active, self.rng = ActiveSet(qp, gram), np.random.default_rng(0)
        hard_margin = bool(np.isinf(qp.C).all()) and is_classifier(qp)
        self.squared_radius = float(gram.diagonal.max()) if hard_margin else None
        self.is_hard_tube = bool(np.isinf(qp.C).all()) and not hard_margin
        self.whole_size = _whole_size(gram, settings)
        self.is_stiff = False
        self.recent = np.zeros(len(qp.z), dtype=bool)
        self.n_iter, self.max_iter, self.rounds = 0, settings.max_iter, 0
        self.noise = self.worst_noise = 0.0
        self.roughness = _roughness(qp, gram, settings)  # zero once a score has been recomputed
        self.active.is_rough, self.rough_noise = bool(self.roughness.any()), 0.0

    def _grow(self) -> None:
        active, admitted = self.active, 0
        smallest = max(1024, self.whole_size // self.qp.copies)
        for points in stages(self.qp.n_points, smallest, self.rng):
            admitted += len(points)
            admit(active, points, self._prepare_to_grow(admitted) if len(active.u) else None)

    def run(self, start: Array | None = None) -> Solution:
        if start is None:
            self._grow()
        else:
            self.active.admit(np.arange(self.qp.n_points))
            self.active.jump(self.qp.z * start, np.ones(self.qp.n_points, dtype=bool))
        solution = self._converge(tol := self.settings.tol)
        while has_wide_gap(self.qp, solution, self.settings, self.unit) and tol > 1e-16:
            if self.n_iter >= self.max_iter:
                break
            solution = self._converge(tol := tol / 10)
        if self.settings.polish and self.n_iter < self.max_iter:
            solution = self._polish(solution)
        return solution

    def _prepare_to_grow(self, n_points: int) -> int | None:
        """Solve the sample roughly; or, if that can vouch for a band, well enough to."""
        self._descend(self.settings.tol, _GROWING_GAP)
        if not (self.settings.shrinking and band_size(self.active, n_points)):
            return None
        self._descend(self.settings.tol, _TRUSTED_GAP)
        self.active.wake()
        return band_size(self.active, n_points)

    def _converge(self, tol: float) -> Solution:
        """Descend until every point, with a score that can be trusted, meets the tolerance."""
        active = self.active
        for _ in range(4):
            aim = self._descend(tol, final=True)
            while active.has_dormant or self._sharpen():
                active.wake()
                aim = self._descend(tol, final=True)
            if aim > 1e4 * self.worst_noise:
                break
            active.recompute()
            if survey(active).gap <= 2 * self.noise + aim * (aim > self.noise):
                break
        return self._conclude()

    def _sharpen(self) -> bool:
        """Recompute each rough score that may matter, in double; return whether there were any.

        The others belong to points that have no coefficient and are far from wanting one.
        """
        active = self.active
        if not self.roughness.any():
            return False
        if was_rough := active.is_rough:
            self.rough_noise = max(self.worst_noise, active.rounding_error())
            active.is_rough, self.noise = False, active.rounding_error()
        state, roughness = survey(active), self.roughness[active.points]
        wishes = np.where(active.u != 0, np.inf, np.maximum(state.rise, state.fall))
        wishes = wishes.reshape(self.qp.copies, -1).max(axis=0)
        doubt = _SAFETY * self.rough_noise * roughness + state.gap
        points = active.points[(roughness > 0) & (wishes > -doubt)]
        active.recompute(points)
        self.roughness[points] = 0
        return was_rough or bool(len(points))

    def _conclude(self) -> Solution:
        return conclude(self.qp, *self.active.state(), self.n_iter)

    def _polish(self, solution: Solution) -> Solution:
        """Go on to the exact optimum, within a few times the steps already taken."""
        self.max_iter = min(self.max_iter, 4 * self.n_iter + 10_000)
        self._descend(POLISHED_GAP, final=True)
        self.active.wake()
        polished = self._conclude()
        if self.active.sweep_crumbs() or self.worst_noise > POLISHED_GAP:
            self.active.recompute()
            polished = self._conclude()
        unit = self.unit(solution.bias, solution.sum_multiplier)
        aim = goal(min(self.settings.tol, 1e-9), unit)
        if polished.certificate.kkt_violation <= max(solution.certificate.kkt_violation, aim):
            return polished
        return solution

    def _descend(self, tol: float, loose: float = 0.0, final: bool = False) -> float:
        """Optimize the active points to `tol`, or to `loose` units; return the goal in force."""
        active, work = self.active, 0.0
        best_gap, best_round = np.inf, self.rounds
        while True:
            n_active = len(active.points)
            if final and 0 < _WAKE_RATIO * (self.qp.n_points - n_active) * n_active < work:
                active.wake()
                work, best_gap = 0.0, np.inf
            state = survey(active)
            self._watch(state)
            unit = self.unit(sum(state.biases) / len(state.biases), state.sum_multiplier)
            aim = max(goal(tol, unit), loose * unit)
            if state.gap <= max(aim, self.noise) or self.n_iter >= self.max_iter:
                return aim
            if state.gap < best_gap / 2:
                best_gap, best_round = state.gap, self.rounds
            stalled = self.rounds - best_round > _STALLED_ROUNDS
            self.is_stiff |= stalled
            if self.settings.shrinking and len(active.u) > self.whole_size:
                state = self._shrink(state)
            moved = self._round(state, max(aim, self.noise))
            if not moved or (stalled and state.gap < 30 * self.noise):  # lost in rounding error
                active.wake()
                return aim
            work += moved * len(active.points)
            self.rounds += 1

    def _watch(self, state: Survey) -> None:
        """Look for an unbounded problem, keep the level of rounding current, report progress."""
        active = self.active
        if self.squared_radius is not None:
            # Under a hard margin only zeros are dormant, so the active points give all of |w|^2.
            squared_norm, total = active.u @ (active.z - active.v), np.abs(active.u).sum()
            # The dual has only risen from zero, which bounds |w|^2 even if its sum overflows.
            check_separable(total, np.fmin(squared_norm, 2 * total), self.squared_radius)
        if self.is_hard_tube:
            targets = -active.z * self.qp.p[active.variables]
            gain = float(active.u @ targets) / (np.abs(self.qp.p).max() or 1.0)
            check_tube(gain, float(active.u @ (targets - active.v)), self.gram.diagonal.max())
        if self.rounds % 4 == 1 or (self.rounds and len(active.u) <= self.whole_size):
            self.noise = active.rounding_error()
            self.worst_noise = max(self.worst_noise, self.noise)
            self.noise *= self.roughness.mean() if active.is_rough else 1
            if not np.isfinite(active.v).all():
                raise ValueError("The solver overflowed. Standardize the features, or lower C.")
        if self.settings.progress.is_due:
            self.settings.progress(
                f"step {self.n_iter:,}: KKT gap {state.gap:.2g} on {len(active.points):,} active "
                f"rows of {self.qp.n_points:,}"
            )

    def _set_size(self, n_free: int) -> int:
        """Size a working set. A stiff problem zigzags unless all its free variables fit."""
        size = _SMALLEST_SET + n_free
        return min(size, self.settings.largest_set, size if self.is_stiff else _USUAL_SET)

    def _shrink(self, state: Survey) -> Survey:
        """Set aside the points that no partner could move, if there are enough of them."""
        wanted = np.maximum(state.rise, state.fall) >= -state.gap / 2
        keep = np.asarray(wanted.reshape(self.qp.copies, -1).any(axis=0))
        if np.count_nonzero(keep) > _SHRINK_BELOW * len(keep):
            return state
        self.active.shrink(keep)
        return survey(self.active)

    def _round(self, state: Survey, aim: float) -> int:
        """Optimize one working set; return how many variables moved."""
        active, boost = self.active, 1.0
        is_whole = len(active.u) <= self.whole_size
        if is_whole:
            chosen, tol = np.arange(len(active.u)), 0.9 * aim
        else:
            n_free = active.n_free
            size = self._set_size(n_free)
            chosen = working_set(active, state, self._retained(n_free, size), size, self.rng)
            tol = max(aim / 2, _INNER_RATIO * state.gap)
            # Free variables left outside will push back, so overshoot; under 2 it still descends.
            boost += _OVERRELAXATION * max(0.0, 1 - size / max(n_free, 1))
        chosen, split = self._by_group(chosen)
        # A shift of a group's scores changes nothing, and small scores keep more digits.
        biases = np.where(active.z[chosen] > 0, state.biases[0], state.biases[-1])
        before, scores = active.u[chosen], boost * (active.v[chosen] - biases)
        # Newton's method needs the digits, where few features make the matrix nearly singular.
        roughly = active.is_rough and not self.is_stiff and self.gram.X.shape[1] >= _ROUGH_FEATURES
        problem = Subproblem(
            self.gram.block(active.points[chosen % len(active.points)], roughly),
            before.copy(),
            scores.copy(),
            active.lower[chosen],
            active.upper[chosen],
            split,
        )
        radius = self.squared_radius if is_whole else None
        steps = problem.solve(tol, self.max_iter - self.n_iter, radius)
        self.n_iter += max(1, steps)
        self.is_stiff |= steps > _STIFF_STEPS * len(chosen)
        active.move(chosen, problem.u, scores - problem.v)
        self.recent[:] = False
        self.recent[active.variables[chosen]] = True
        return int(np.count_nonzero(problem.u != before))

    def _retained(self, n_free: int, size: int) -> Mask:
        """The free variables if they fit, or else some that were in the last working set."""
        free = self.active.free
        if n_free <= size - _SMALLEST_SET:
            return free
        again = np.flatnonzero(free & self.recent[self.active.variables])
        retained = np.zeros(len(free), dtype=bool)
        retained[self.rng.permutation(again)[: int(_RETAINED_SHARE * size)]] = True
        return retained

    def _by_group(self, chosen: Indices) -> tuple[Indices, int]:
        if not self.qp.fixed_sum:
            return chosen, len(chosen)
        positive = self.active.z[chosen] > 0
        return np.concatenate([chosen[positive], chosen[~positive]]), int(positive.sum())
