"""Classification by one machine for each pair of classes, in scikit-learn's layout."""

from collections.abc import Callable
from functools import lru_cache, partial
from itertools import accumulate, combinations
from threading import get_ident
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit
from sklearn.base import ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.metaestimators import available_if

from kernelbook._shared.checks import check_choice
from kernelbook._shared.estimator import (
    all_or_nothing,
    check_labels,
    check_weights,
    class_factors,
    in_blocks,
    in_parallel,
    seed_of,
    weighted_classes,
)
from kernelbook._shared.threads import threads
from kernelbook._typing import Array, Indices, Matrix
from kernelbook.kernels import Kernel
from kernelbook.kernels._gram import shared_tiles
from kernelbook.kernels._sparse import issparse
from kernelbook.kernels._tiles import FEW_FEATURES
from kernelbook.svm._base import DualSVM
from kernelbook.svm._batch import FOLDS, Batch, Task
from kernelbook.svm._probability import couple
from kernelbook.svm._solved import Machines
from kernelbook.svm._solver.direct import Problems
from kernelbook.svm._solver.pairs import Pairs, pair_indices
from kernelbook.svm._solver.stopping import Unit

_BLOCK_ROWS, _BAND_CLASSES = 2000, 48
_COPIED_ROWS = 1600  # of a given matrix; fresh memory for more costs more than copying twice
_FEW_CLASSES = 32  # whose votes are quickest counted by a matrix product


def _wants_probabilities(model: Any) -> bool:
    return bool(model.probability) and model.probability != "deprecated"


class PairwiseClassifier(ClassifierMixin, DualSVM):
    """Base of `SVC` and `NuSVC`."""

    class_weight: Any
    decision_function_shape: Any
    break_ties: Any
    n_jobs: Any
    random_state: Any
    _is_split = False  # whether each class of a pair has an equality of its own
    _predicts_by_vote = False  # a model stored by 0.2.0 keeps predicting its likeliest class

    @all_or_nothing
    def fit(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit one machine to each pair of classes.

        Parameters
        ----------
        X : array or sparse matrix of shape (N, D), or (N, N) if the kernel is precomputed
        y : array of shape (N,)
            Labels of any one type.
        sample_weight : array of shape (N,), optional
            A weight of 2 counts a row twice, and 0 leaves it out.

        Returns
        -------
        self
        """
        prepare = partial(self._task, X, y, sample_weight)
        task, labels, sizes = self._memo.prepared(self, prepare) if self._memo else prepare()
        self._check_parameters(sizes)
        machines, sigmoids = self._fit_pairs(task._replace(model=self))
        support = self._lay_out(labels, machines)
        self._store(task.X, task.kernel, support, machines.biases, machines.certificates)
        self._complain(machines.complaints.tolist())
        self._finish(machines)
        self.probA_, self.probB_ = sigmoids
        self._predicts_by_vote = True
        return self

    def _task(self, X: Matrix, y: Any, sample_weight: Any) -> tuple[Task, Indices, Array]:
        """Do what no penalty changes. Return it with the rows' labels and the classes' weights."""
        X, y = self._check_training(X, y, order="C")
        check_labels(y)
        self._wants_class_scores()
        row_weights = check_weights(sample_weight, X.shape[0])
        labels, weights = self._weigh_classes(np.asarray(y), row_weights)
        n_classes = len(self.classes_)
        settings = self._settings(
            X,
            (2 + 2 * _wants_probabilities(self)) * n_classes * (1 + 10 * n_classes // len(labels)),
        )
        kernel = self._fit_kernel(X, row_weights)
        members = [(labels == label).nonzero()[0] for label in range(n_classes)]
        folds = self._folds(members, len(labels)) if _wants_probabilities(self) else None
        tiles = shared_tiles(kernel, X, (labels < n_classes).nonzero()[0])
        task = Task(self, kernel, tiles, X, members, weights, settings, folds, row_weights, {})
        return task, labels, np.bincount(labels, weights)[:n_classes].astype(float)

    def _fit_pairs(self, task: Task) -> tuple[Machines, Array]:
        """Return every pair's machine, and `probA_` and `probB_`."""
        if len(task.members) == 2:
            # As in scikit-learn, positive means the second of two classes but the first of a pair.
            with threads(self.n_jobs):
                machines, lines = _fit_batch(task, np.array([[1, 0]]))
            task.spaces.clear()
            return machines, lines * [[-1], [1]]
        sizes, tiles, X = [len(rows) for rows in task.members], task.tiles, task.X
        batches = _batches(sizes, _block_rows(task))
        n_jobs = 1 if task.settings.memo else self.n_jobs  # a worker would fill a copy of the memo
        # The compiled loops release the GIL, and a thread starts far sooner than a process.
        may_share = bool(tiles and tiles.compiles(X, X))
        results = in_parallel(_fit_batch, [(task, pairs) for pairs in batches], n_jobs, may_share)
        task.spaces.clear()
        first, second = np.concatenate(batches).T
        order = (first * len(sizes) + second).argsort()
        lines = np.concatenate([lines for _, lines in results], axis=1)
        machines = Machines.joined([found for found, _ in results], order.argsort())
        return machines, -lines[:, order] if lines.size else lines

    def _folds(self, members: list[Indices], n_rows: int) -> Indices:
        """Deal out each class. One with too few rows to fill the folds is never held out."""
        rng = np.random.default_rng(seed_of(self.random_state or 0))
        folds = np.full(n_rows, FOLDS)
        for rows in members:
            turns = (rng.permutation(len(rows)) + rng.integers(FOLDS)) % FOLDS
            folds[rows] = turns if len(rows) >= FOLDS else FOLDS
        return folds

    def _check_parameters(self, class_sizes: Array) -> None:
        raise NotImplementedError

    def _boxes(self, weights: Array) -> Array:
        return weights

    def _duals(self, pairs: Pairs, C: Array, last: tuple[Array, Array] | None) -> Problems:
        raise NotImplementedError

    def _unit(self, n_rows: Any, total: Any, largest_diagonal: float) -> Unit:
        """Return the size of the scores, for machines on `n_rows` whose boxes sum to `total`."""
        raise NotImplementedError

    def _rescaled(self, machines: Machines, N: Indices, largest: float) -> tuple[Machines, Array]:
        """Return machines on N rows as they are stored, and what divided the scores of each."""
        return machines, np.ones(len(N))

    def _finish(self, machines: Machines) -> None:
        """Set the attributes that only one kind of classifier has."""

    def _pairs(self) -> list[tuple[int, int]]:
        return list(combinations(range(len(self.classes_)), 2))

    def _weigh_classes(self, y: NDArray[Any], row_weights: Array) -> tuple[Indices, Array]:
        """Return each row's class number and weight. Weightless rows get a number past the last."""
        classes = np.unique(y)
        labels = classes.searchsorted(y)
        factors = class_factors(self.class_weight, classes, np.bincount(labels, row_weights))
        weights = row_weights * factors[labels]
        totals: Any = np.bincount(labels, weights)
        present = weighted_classes(np.arange(len(classes)), totals)
        self.classes_, self.class_weight_ = classes[present], factors[present]
        if not weights.all():
            labels = np.where(weights > 0, present.searchsorted(labels), len(present))
        return labels, weights

    def _lay_out(self, labels: Indices, machines: Machines) -> Indices:
        """Fill `dual_coef_`, and return the support vectors' rows, class by class."""
        rows = machines.support
        used = np.flatnonzero(np.bincount(rows, minlength=len(labels)))
        support = used[np.argsort(labels[used], kind="stable")]
        column = np.empty(len(labels), dtype=np.intp)
        column[support] = np.arange(len(support))
        first, second = (side[machines.owners] for side in pair_indices(len(self.classes_)))
        self.dual_coef_ = np.zeros((len(self.classes_) - 1, len(support)))
        against = np.where(labels[rows] == first, second - 1, first)
        self.dual_coef_[against, column[rows]] = machines.coefficients
        counts = np.bincount(labels[support], minlength=len(self.classes_))
        self.n_support_ = counts.astype(np.int32)
        self.n_iter_ = machines.n_iter
        return support

    def _combine(self, times: Callable[[slice, Array], Array]) -> Array:
        if len(self.classes_) == 2:
            return super()._combine(times)
        spans = map(slice, *(ends.tolist() for ends in _bounds(self.n_support_)))
        parts = np.array([times(rows, self.dual_coef_[:, rows].T).T for rows in spans])
        return _by_pair(parts)

    def _expansions(self, kernel: Kernel, X: Matrix, centres: Matrix) -> Array:
        n_classes, n_centres = len(self.classes_), max(1, centres.shape[0])
        if n_classes == 2:
            return super()._expansions(kernel, X, centres)
        if X.shape[0] == 1 and 0 not in (counts := self.n_support_.tolist()):
            terms, starts = self.dual_coef_ * kernel(X, centres), [0, *accumulate(counts[:-1])]
            return _by_pair(np.add.reduceat(terms, starts, axis=1).T)[None]
        is_dense = not (issparse(X) or issparse(centres))
        is_cheap = kernel.kind == "linear" and X.shape[0] > 2 * n_classes
        if is_dense and (is_cheap or X.shape[0] * n_centres > 2**16 * n_classes):
            return self._combine(
                lambda rows, factors: kernel._apply(X, centres[rows], factors, True)
            )

        # A call for each class would cost more than its few kernel values.
        def block(points: Matrix) -> Array:
            values = kernel._values(points, centres)
            return self._combine(lambda rows, factors: values[:, rows] @ factors)

        return in_blocks(block, X, row_floats=4 * n_centres)

    def _wants_class_scores(self) -> bool:
        shapes = ("ovr", "ovo")
        return (
            check_choice("decision_function_shape", self.decision_function_shape, shapes) == "ovr"
        )

    def _tally(self, outcomes: NDArray[Any]) -> Array:
        """Sum each class's outcomes as the first of a pair, less those as the second."""
        n_classes = len(self.classes_)
        if n_classes <= _FEW_CLASSES:
            return outcomes @ _sides(n_classes)
        table = np.zeros((n_classes, n_classes, len(outcomes)), outcomes.dtype)
        table[pair_indices(n_classes)] = outcomes.T
        return (table.sum(axis=1) - table.sum(axis=0)).T

    def _votes(self, scores: Array) -> Array:
        n_classes = len(self.classes_)
        if len(scores) == 1 and n_classes > _FEW_CLASSES:
            winners = np.where(scores[0] > 0, *pair_indices(n_classes))
            return np.bincount(winners, minlength=n_classes)[None].astype(float)
        return self._tally(scores > 0) + np.arange(n_classes)

    def _class_scores(self, scores: Array) -> Array:
        """Return each class's votes, plus a confidence too small to outweigh one."""
        total = self._tally(scores)
        return self._votes(scores) + total / (3 * (np.abs(total) + 1))

    def _probabilities(self, scores: Array) -> Array:
        if len(self.classes_) > 2:
            return couple(expit(-self.probA_ * scores - self.probB_), len(self.classes_))
        log_odds = self.probB_ - self.probA_ * scores
        return expit(np.hstack([-log_odds, log_odds]))

    def decision_function(self, X: Matrix) -> Array:
        """Return the scores from which `predict` chooses.

        Parameters
        ----------
        X : array or sparse matrix of shape (M, D), or (M, N) if the kernel is precomputed

        Returns
        -------
        ndarray of shape (M,), (M, n_classes) or (M, n_pairs)
            With two classes, positive means ``classes_[1]``. With more, "ovr" gives each class's
            votes plus a confidence within 1/3, and "ovo" gives the pairs (0, 1), (0, 2), ...,
            where positive means the first of the pair.
        """
        self._require_fitted()
        if len(self.classes_) == 2:
            return self._from_scores(X, lambda scores: scores[:, 0])
        return self._from_scores(
            X, self._class_scores if self._wants_class_scores() else np.asarray
        )

    def predict(self, X: Matrix) -> NDArray[Any]:
        """Return the class with the most votes.

        Parameters
        ----------
        X : array or sparse matrix of shape (M, D), or (M, N) if the kernel is precomputed

        Returns
        -------
        ndarray of shape (M,)
        """
        self._require_fitted()
        if self.break_ties and not self._wants_class_scores():
            raise ValueError("break_ties must be False when decision_function_shape is 'ovo'.")
        if not self._predicts_by_vote and _wants_probabilities(self) and len(self.probA_):
            merit = self._probabilities
        elif len(self.classes_) == 2:
            return self._from_scores(X, lambda y: self.classes_[(y[:, 0] > 0).astype(np.intp)])
        else:
            merit = self._class_scores if self.break_ties else self._votes
        return self._from_scores(X, lambda scores: self.classes_[merit(scores).argmax(axis=1)])

    @available_if(_wants_probabilities)
    def predict_proba(self, X: Matrix) -> Array:
        """Return the probability of each class. It needs ``probability=True``.

        Parameters
        ----------
        X : array or sparse matrix of shape (M, D), or (M, N) if the kernel is precomputed

        Returns
        -------
        ndarray of shape (M, n_classes)
        """
        self._require_fitted()
        if not len(self.probA_):
            raise NotFittedError(
                "predict_proba is not available when fitted with probability=False. Fit again."
            )
        return self._from_scores(X, self._probabilities)

    @available_if(_wants_probabilities)
    def predict_log_proba(self, X: Matrix) -> Array:
        """Return the logarithm of `predict_proba`, of shape (M, n_classes)."""
        with np.errstate(divide="ignore"):
            return np.log(probabilities := self.predict_proba(X), out=probabilities)

    def __setstate__(self, state: dict[str, Any]) -> None:
        gained = {"probA_": np.empty(0), "probB_": np.empty(0)} if "classes_" in state else {}
        super().__setstate__(gained | state)


def _fit_batch(task: Task, pairs: Indices) -> tuple[Machines, Array]:
    if (memo := task.settings.memo) is None:
        batch, thread = Batch(task, pairs), get_ident()
        batch.gram.space = task.spaces.pop(thread, batch.gram.space)
        fitted, task.spaces[thread] = batch.fit(), batch.gram.space
        return fitted
    batch = memo.batches.pop(key := pairs.tobytes(), None) or Batch(task, pairs)
    if memo.holds_values:  # or else it would keep room for a block of its own
        memo.batches[key] = batch
    batch.task = task
    return batch.fit()


def _block_rows(task: Task) -> int:
    """The most rows in one batch. Larger ones repeat fewer values, if those are worth keeping."""
    is_tiled = task.kernel.kind in ("linear", "rbf", "poly", "sigmoid") and not issparse(task.X)
    is_kept = not is_tiled or task.X.shape[1] > FEW_FEATURES or task.settings.memo
    most = int(task.settings.most_stored**0.5)
    if task.kernel.kind == "precomputed":
        return min(most, _COPIED_ROWS)
    return most if is_kept else min(_BLOCK_ROWS, most)


def _batches(sizes: list[int], block_rows: int) -> list[Indices]:
    """Gather neighbouring classes into bands, and return the pairs that each two bands make."""
    bands: list[list[int]] = [[]]
    most_rows, filled = block_rows if sum(sizes) <= block_rows else block_rows // 2, 0
    for label, size in enumerate(sizes):
        if bands[-1] and (len(bands[-1]) == _BAND_CLASSES or filled + size > most_rows):
            bands, filled = [*bands, []], 0
        bands[-1].append(label)
        filled += size
    batches = [band[0] + np.transpose(pair_indices(len(band))) for band in bands]
    for left, right in combinations(bands, 2):
        pairs = np.transpose([np.repeat(left, len(right)), right * len(left)])
        fit_together = sum(sizes[k] for k in left + right) <= 2 * most_rows
        batches += [pairs] if fit_together else list(pairs[:, None])
    return [batch for batch in batches if len(batch)]


@lru_cache(maxsize=4)
def _sides(n_classes: int) -> Array:
    """Return a row for each pair, with 1 at its first class and -1 at its second."""
    first, second = pair_indices(n_classes)
    return np.eye(n_classes)[first] - np.eye(n_classes)[second]


@lru_cache(maxsize=4)
def _halves(n_classes: int) -> tuple[Indices, Indices]:
    first, second = pair_indices(n_classes)
    return first * (n_classes - 1) + second - 1, second * (n_classes - 1) + first


def _by_pair(parts: Array) -> Array:
    """Add what each class gives against each other, of shape (classes, classes - 1, ...)."""
    (first, second), flat = _halves(len(parts)), parts.reshape(-1, *parts.shape[2:])
    return (flat[first] + flat[second]).T


def _bounds(counts: NDArray[Any]) -> tuple[Indices, Indices]:
    ends = counts.cumsum()
    return ends - counts, ends
