"""Pairs of classes that are fitted on one Gram matrix, with the folds for their probabilities."""

from typing import Any, NamedTuple

import numpy as np

from kernelbook._typing import Array, Indices, Matrix
from kernelbook.kernels import Kernel
from kernelbook.kernels._tiles import Tiles
from kernelbook.svm._base import checked_gram, solve_by_parts
from kernelbook.svm._probability import aligned, sigmoids
from kernelbook.svm._qp import QuadraticProgram
from kernelbook.svm._solved import Machine, Machines
from kernelbook.svm._solver.direct import DirectSolver, Problems, Solved
from kernelbook.svm._solver.pairs import Pairs
from kernelbook.svm._solver.stopping import Settings

FOLDS = 5
_MOST_STACKED = 4000  # variables, whose folds are posed together to share the bookkeeping


class Task(NamedTuple):
    """What all batches of a fit share. `model`, a `PairwiseClassifier`, poses the duals."""

    model: Any
    kernel: Kernel
    tiles: Tiles | None
    X: Matrix
    members: list[Indices]
    weights: Array
    settings: Settings
    folds: Indices | None
    row_weights: Array
    spaces: dict[int, Array]  # each thread's scratch, which is dear to get afresh for every batch


class _Attempt(NamedTuple):
    """The duals of all pairs, from where they began, and what the direct solver made of them."""

    pairs: Pairs
    problems: Problems
    start: Array
    is_warm: bool
    solved: Solved | None


class Batch:
    """Each row of `pairs` names two classes, the positive one first."""

    def __init__(self, task: Task, pairs: Indices) -> None:
        self.task, self.signs = task, None
        classes, self.blocks = pairs[0], np.array([[0, 1]])  # the variables are then the points
        if len(pairs) > 1:
            classes = np.bincount(pairs.ravel()).nonzero()[0]
            self.blocks = classes.searchsorted(pairs)
        members = [task.members[label] for label in classes.tolist()]
        self.rows = np.concatenate(members)
        edges = np.array([0, *map(len, members)]).cumsum()
        is_all = len(pairs) == 1 and len(self.rows) == task.X.shape[0]
        if is_all and task.kernel.kind == "precomputed" and not task.model._is_split:
            # Sorting the rows by class would copy the matrix, and one equality does not need it.
            self.rows, self.signs = np.arange(len(self.rows)), np.full(len(self.rows), -1.0)
            self.signs[members[0]], edges[1] = 1, edges[2]
        self.pairs = Pairs(edges, self.blocks, self.signs)
        self.gram = checked_gram(
            task.kernel, task.X, self.rows, True, task.tiles, task.settings.memo
        )
        self.edges, self.largest = edges, float(self.gram.diagonal.max()) or 1.0

    def fit(self) -> tuple[Machines, Array]:
        """Return the machines, and given folds their sigmoids' slopes and offsets."""
        task, pairs, memo = self.task, self.pairs, self.task.settings.memo
        C = task.model._boxes(task.weights[self.rows])[pairs.points]
        if task.folds is not None:
            return self._fit_with_folds(C, task.folds[self.rows][pairs.points])
        solutions = memo.solutions if memo and np.isfinite(C).all() else {}
        last = solutions.get(key := b"pairs" + self.rows.tobytes() + pairs.sides.tobytes())
        outputs = memo.outputs.pop(key, None) if memo and last else None
        attempt = self._attempt(self._solver(reuse=1), pairs, C, last, outputs)
        machines, problems = self._complete(attempt, wants_scores=False)[0], attempt.problems
        if memo:
            solutions[key] = np.abs(problems.u), problems.upper - problems.lower
            if (solved := attempt.solved) and solved.is_settled.all() and not problems.is_split:
                memo.outputs[key] = problems.q - solved.v
        return machines, np.empty((2, 0))

    def _fit_with_folds(self, C: Array, folds: Indices) -> tuple[Machines, Array]:
        # A row is held out by closing its box. Its score is kept current like any other.
        boxes = np.where(folds == np.arange(-1, FOLDS)[:, None], 0, C)
        pairs, stack, solver = self.pairs, self.pairs, self._solver(reuse=len(boxes))
        if len(C) <= _MOST_STACKED:
            stack = Pairs(self.edges, np.concatenate([self.blocks] * len(boxes)), self.signs)
        # All direct solves come first, since a working set would overwrite their kernel values.
        attempts = [self._attempt(solver, stack, box) for box in boxes.reshape(-1, len(stack.t))]
        del solver
        machines, scores = self._complete(attempts[0], wants_scores=True)
        rest = [self._complete(attempt, wants_scores=True)[1] for attempt in attempts[1:]]
        scores = np.concatenate([scores, *rest]).reshape(boxes.shape)
        unseen = scores[(folds + 1) % len(boxes), np.arange(len(C))]
        positive, weights = pairs.t > 0, self.task.row_weights[self.rows][pairs.points]
        unseen = aligned(unseen, positive, folds, lambda: scores[0], pairs.starts)
        lines = sigmoids(unseen, positive, weights, pairs.starts, smooth=True, rising=True)
        return machines.first(len(pairs.starts)), lines

    def _solver(self, reuse: int) -> DirectSolver:
        share = getattr(self.task.model, "nu", 0)
        return DirectSolver(self.gram, self.edges, self.task.settings, share, reuse)

    @np.errstate(all="ignore")
    def _attempt(
        self,
        solver: DirectSolver,
        pairs: Pairs,
        C: Array,
        last: tuple[Array, Array] | None = None,
        outputs: Array | None = None,
    ) -> _Attempt:
        """Start from the `last` multipliers and bounds, whose ``K @ u`` was `outputs`."""
        model, total = self.task.model, pairs.total
        problems = model._duals(pairs, C, last)
        start, is_warm = np.abs(problems.u), last is not None
        if np.isinf(C).any():
            return _Attempt(pairs, problems, start, is_warm, None)
        unit = model._unit(total(C > 0), total(C), self.largest)
        if last and outputs is not None:  # the start is a multiple of each pair's last solution
            before = total(last[0])
            outputs = outputs * (total(start) / np.where(before, before, 1)).repeat(pairs.lengths)
        return _Attempt(pairs, problems, start, is_warm, solver.solve(problems, unit, outputs))

    def _complete(self, attempt: _Attempt, wants_scores: bool) -> tuple[Machines, Array]:
        """Finish any pair that is not settled. Return the machines, and every variable's score."""
        (pairs, problems, _, _, solved), count = attempt, len(attempt.pairs.starts)
        scores, complaints = np.empty(len(pairs.t) * wants_scores), np.full(count, None)
        if solved is None:
            (biases, rho), certificates = np.empty((2, count)), np.empty((count, 3))
            n_iter, unsettled = np.empty(count, np.intp), np.arange(count)
        else:
            biases, rho, certificates = solved.bias, solved.sum_multiplier, solved.certificates
            n_iter, unsettled = np.maximum(solved.n_iter, 1), (~solved.is_settled).nonzero()[0]
            if wants_scores:
                scores = problems.q - solved.v + biases.repeat(pairs.lengths)
            if self.task.kernel.kind == "linear":
                biases = biases + pairs.total(solved.u * self.gram.bias_shifts()[pairs.points])
        for n in unsettled.tolist():
            machine = self._fit_alone(attempt, n, scores)
            biases[n], rho[n], n_iter[n] = machine.bias, machine.sum_multiplier, machine.n_iter
            certificates[n], complaints[n] = tuple(machine.certificate), machine.complaint
        used = (problems.u != 0).nonzero()[0]
        owners = pairs.starts.searchsorted(used, "right") - 1
        vectors = owners, self.rows[pairs.points[used]], problems.u[used]
        machines = Machines(*vectors, biases, rho, certificates, n_iter, complaints)
        sizes = pairs.total(problems.lower < problems.upper)
        machines, divisors = self.task.model._rescaled(machines, sizes, self.largest)
        if wants_scores:
            scores /= divisors.repeat(pairs.lengths)
        return machines, scores

    def _fit_alone(self, attempt: _Attempt, n: int, scores: Array) -> Machine:
        """Solve pair n by working sets, and put its variables and `scores` in their places."""
        (pairs, problems, first, is_warm, solved), task = attempt, self.task
        span = np.arange(pairs.starts[n], pairs.starts[n] + pairs.lengths[n])
        own = span[problems.lower[span] < problems.upper[span]]
        points, t, C = pairs.points[own], pairs.t[own], (problems.upper - problems.lower)[own]
        gram = self.gram
        if len(points) < len(gram):
            gram = checked_gram(task.kernel, task.X, self.rows[points], True, task.tiles)
        feasible = first[own] if problems.is_split else np.zeros(len(own))
        qp = QuadraticProgram(t, -t * problems.q[own], C, feasible, problems.is_split)
        start, steps = first[own] if is_warm else None, 0
        if solved is not None and solved.is_near[n]:
            start, steps = np.abs(solved.u[own]), int(solved.n_iter[n])
        with np.errstate(over="ignore"):
            unit = task.model._unit(len(own), C.sum(), float(gram.diagonal.max()) or 1.0)
        machine = solve_by_parts(qp, gram, task.settings, unit, start, steps)
        order = np.argsort(gram.rows)
        used = order[gram.rows.searchsorted(machine.support, sorter=order)]
        problems.u[span], problems.u[own[used]] = 0, machine.coefficients
        if len(scores):
            bias = machine.bias - self.gram.bias_shifts()[points[used]] @ machine.coefficients
            scores[span] = bias + self.gram.times(
                pairs.points[span], points[used], machine.coefficients
            )
        return machine
