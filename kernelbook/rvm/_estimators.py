"""The relevance vector regressor and classifier."""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from kernelbook._shared.checks import check_choice, check_count, check_flag, check_number
from kernelbook._shared.estimator import (
    all_or_nothing,
    check_labels,
    check_weights,
    in_blocks,
    weighted_classes,
)
from kernelbook._shared.memory import get_memory_limit, require_memory
from kernelbook._typing import Array, Indices, Matrix
from kernelbook.kernels import Kernel
from kernelbook.kernels._estimator import KernelEstimator
from kernelbook.rvm._engine.design import Design, kernel_columns, with_constant
from kernelbook.rvm._engine.likelihoods import categorical
from kernelbook.rvm._engine.low_rank import low_rank_design
from kernelbook.rvm._engine.problem import Problem, gaussian_problem, require_room
from kernelbook.rvm._engine.run import Fit, Run
from kernelbook.rvm._rows import Rows, distinct_rows, used_columns, warn_of_lost_features
from kernelbook.rvm._trainers.held_out import (
    Sample,
    is_in_doubt,
    restrain_classifier,
    restrain_regression,
)
from kernelbook.rvm._trainers.pooled import run_pooled
from kernelbook.rvm._trainers.reestimate import run_reestimation

# Each solver with its default tolerance.
_SOLVERS: dict[str, tuple[Callable[[Problem, float, int, bool], Run], float]] = {
    "pooled": (run_pooled, 1e-4),
    "reestimate": (run_reestimation, 1e-7),
}
_FLOATS_PER_MEGABYTE = 2**17
_FLOATS_PER_KEY = 400  # that sorting the rows takes for each feature
# Targets whose mean is further from zero than this many standard deviations are centred.
_FAR_FROM_ZERO = 100


class _RelevanceVectorMachine(KernelEstimator):
    def __init__(
        self,
        *,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: float | str = "spread",
        coef0: float = 0.0,
        fit_intercept: bool = True,
        cross_validate: bool = True,
        solver: str = "pooled",
        tol: float | None = None,
        max_iter: int = 20_000,
        cache_size: float = 200,
        verbose: bool = False,
    ) -> None:
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.fit_intercept = fit_intercept
        self.cross_validate = cross_validate
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter
        self.cache_size = cache_size
        self.verbose = verbose

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Rename the solver of a model that was stored before 0.3.0."""
        is_old = str(state.get("solver")).strip().lower() == "sequential"
        super().__setstate__(state | {"solver": "pooled"} if is_old else state)

    _is_design = False
    _design_advice = " For a matrix with one column for each basis function, use kernel='design'."

    @property
    def coef_(self) -> Array:
        """The read-only weight of each feature, for the linear kernel or a design matrix."""
        check_is_fitted(self)
        if not (self._is_design or self._kernel_state["kind"] == "linear"):
            raise AttributeError(
                "coef_ exists only for kernel='linear' or 'design'. See dual_coef_."
            )
        require_memory(
            self.n_features_in_ * np.size(self.intercept_),
            "Forming coef_",
            "Use dual_coef_ and relevance_.",
        )
        if self._is_design:
            weights = np.zeros((*np.shape(self.intercept_), self.n_features_in_))
            weights[..., self.relevance_] = self.dual_coef_
        else:
            weights = self.dual_coef_ @ self.relevance_vectors_
        weights.flags.writeable = False  # a change would not reach the model
        return weights

    @property
    def _is_pairwise(self) -> bool:
        return super()._is_pairwise and not self._is_design

    def _prepare(self, X: Matrix, t: Array, weights: Array) -> tuple[Rows, Design, Sample]:
        """Check the parameters, and lay out the design matrix."""
        solver = check_choice("solver", self.solver, tuple(_SOLVERS))
        if self.tol is not None:
            check_number("tol", self.tol, "(0, inf)")
        check_count("max_iter", self.max_iter)
        cache = min(check_number("cache_size", self.cache_size, "[0, inf]"), get_memory_limit() / 4)
        self._is_design, precomputed = (
            self._kernel_name == name for name in ("design", "precomputed")
        )
        is_sparse = sparse.issparse(X)
        copies = 0 if precomputed else 10 if is_sparse else 4
        task = f"A relevance vector machine on {len(t):,} rows"
        keys = 0 if is_sparse or precomputed else _FLOATS_PER_KEY * X.size // len(t)
        require_memory(copies * X.size + keys + 30 * len(t), task, "Use fewer rows.")
        rows = distinct_rows(X, t, weights, merge=not (precomputed or self._takes_objects))
        if self._is_design:
            # A basis function is then a column of X, just as with a precomputed kernel.
            kernel, rows = Kernel("precomputed"), replace(rows, centres=used_columns(X[rows.index]))
            self._kernel_state = asdict(kernel)
        else:
            kernel = (
                self._fit_kernel(X)
                if precomputed
                else self._fit_kernel(X[rows.index], rows.weights)
            )
        n_columns = len(rows.centres) + bool(self.fit_intercept)
        if solver == "reestimate":  # it holds every column itself
            cache = 0
            require_room(n_columns, len(rows.index), n_columns)
        if kernel.kind in ("linear", "poly"):
            warn_of_lost_features(X[rows.index])
            if 0 < np.abs(kernel.diagonal(X[rows.centres])).max() < 1e-130:
                raise ValueError(
                    "The kernel's values are so small that their squares underflow. "
                    "Standardize the features, or raise gamma."
                )
        room, constant = cache * _FLOATS_PER_MEGABYTE, bool(self.fit_intercept)
        columns = kernel_columns(kernel, X, rows.index, rows.centres)
        if constant:
            columns = with_constant(columns, len(rows.index))
        centres = np.full(n_columns, -1)
        if not self._is_design:
            centres[constant:] = np.arange(len(rows.centres))
        design: Design | None = None
        # A classifier's passes need every entry, whatever the rank.
        if kernel.kind == "rbf" and not is_sparse and isinstance(self, RegressorMixin):
            points, places = X[rows.index], rows.places_of_centres
            design = low_rank_design(points, places, kernel.gamma, rows.weights, constant)
        if design is None:
            design = Design(columns, n_columns, rows.weights, room)
            columns = design.unscaled
        sample = Sample(columns, t[rows.index], rows.weights, rows.points, centres, constant, room)
        return rows, design, sample

    def _search(self, problem: Problem) -> Run:
        solver, default_tol = _SOLVERS[check_choice("solver", self.solver, tuple(_SOLVERS))]
        return solver(problem, self.tol or default_tol, self.max_iter, bool(self.verbose))

    def _train(
        self, problem: Problem, sample: Sample, X: Matrix, centres: Indices
    ) -> tuple[Fit, Indices]:
        """Fit, set the shared attributes, and return the result with the order of its vectors."""
        run, self.held_out_error_ = self._search(problem), None
        if self.cross_validate and not run.is_cut_short and is_in_doubt(run, sample):
            run.progress("cross-validating")
            self.held_out_error_ = (
                restrain_regression(run, sample, self._search)
                if isinstance(self, RegressorMixin)
                else restrain_classifier(run, sample)
            )
        fit = run.result()
        # The constant comes first, even if it was not offered.
        alpha = np.empty((1 + len(centres), *fit.alpha.shape[1:]))
        alpha[0], alpha[int(not self.fit_intercept) :] = np.inf, fit.alpha
        weights, is_kept = np.zeros(alpha.shape), alpha < np.inf
        weights[is_kept] = fit.m
        kept = np.nonzero(is_kept[1:].reshape(len(centres), -1).any(axis=1))[0]
        order = centres[kept].argsort()
        kept = kept[order]
        self.relevance_ = centres[kept]
        self.relevance_vectors_ = self._fitted_kernel.centres(X, self.relevance_)
        self.alpha_, self.dual_coef_ = alpha[1:][kept].T, weights[1:][kept].T
        self.intercept_alpha_, self.intercept_ = alpha[0].copy(), weights[0].copy()
        self.log_evidence_, self.evidence_trace_ = fit.log_evidence, fit.evidence_trace
        self.n_iter_, self.converged_ = max(1, len(fit.evidence_trace) - 1), fit.converged
        return fit, order

    def _from_scores(self, X: Matrix, conclude: Callable[[Array], Any] = np.asarray) -> Any:
        X = self._check_new_rows(X)
        return self._in_blocks(
            X, self.relevance_vectors_, self.dual_coef_.T, self.intercept_, conclude
        )


class RVR(RegressorMixin, _RelevanceVectorMachine):
    """Relevance vector regression: a sparse kernel model with error bars.

    Each training row offers one basis function, whose weight has a Gaussian prior with a precision
    of its own. The precisions and the noise level are set to a local maximum of the evidence,
    and restrained by cross-validation if that may have fitted the noise.

    Parameters
    ----------
    kernel : str or callable
        See `kernelbook.kernels.Kernel`. It need not be positive semidefinite. With "design" there
        is no kernel: X is your own design matrix, of any shape, with a basis function in each
        column.
    degree : int
    gamma : float, "spread", "scale" or "auto"
        As in `SVC`. The evidence does not set the width; a search for it often pays.
    coef0 : float
    fit_intercept : bool
        Whether to offer a constant basis function, which can be pruned like any other.
    cross_validate : bool
        Whether to check a fit that keeps a vector for fewer than ten rows, or that gains little
        from each. Up to five more fits then measure its error on held-out rows. The noise is held
        at the highest level that costs under 5% of that error, and all precisions are scaled by one
        factor, so that the error bars match it. False gives the plain maximum of the evidence.
    solver : {"pooled", "reestimate"}
        "pooled" runs `train_pooled`, which grows the model from nothing by batches of sequential
        steps, in memory proportional to the rows times the relevance vectors, plus the cache.
        "reestimate" prunes the full model, in time cubic and memory quadratic in the rows.
    tol : float, optional
        Stop when changing one hyperparameter cannot add this much to the log evidence. The default
        is 1e-4 for "pooled" and 1e-7 for "reestimate", which prunes only slowly at the end.
    max_iter : int
        The most recomputations of the posterior. Reaching it gives a `ConvergenceWarning`.
    cache_size : float
        Megabytes of kernel values to keep; at most a quarter of the memory limit is used. A smooth
        kernel in few dimensions is factored instead, in up to half of that limit.
    verbose : bool
        Whether to print progress, about once a second.

    Attributes
    ----------
    relevance_ : ndarray of shape (n_relevance,)
        The training rows that remain, or the columns of a design matrix, in increasing order.
    relevance_vectors_ : ndarray of shape (n_relevance, n_features)
        For a precomputed kernel or a design matrix, the same as `relevance_`.
    dual_coef_, alpha_ : ndarray of shape (n_relevance,)
        The posterior mean and the prior precision of each vector's weight.
    intercept_, intercept_alpha_ : float
        The same for the constant. The precision is infinite if the constant was pruned.
    coef_ : ndarray of shape (n_features,)
        Only with the linear kernel or a design matrix. Read-only.
    sigma_ : ndarray of shape (1 + n_relevance, 1 + n_relevance)
        The posterior covariance of the intercept, then the weights.
    beta_ : float
        The noise precision.
    target_offset_ : float
        The prior mean of the intercept; see the notes.
    held_out_error_ : float or None
        The cross-validated mean squared error, or None if the fit needed no check.
    log_evidence_ : float
    evidence_trace_ : ndarray of shape (n_steps + 1,)
        It rises until cross-validation takes over.
    n_iter_ : int
    converged_ : bool
        Whether the search met `tol`, and no column that was too close to the model to be added
        would have gained a whole nat. "reestimate" judges only the columns that it has kept.

    Notes
    -----
    The noise variance is at least 1e-6 of the targets' variance, since an exact fit has unbounded
    evidence. The intercept's prior is centred on zero, unless the targets' mean is over 100
    standard deviations from zero; then it is centred on that mean, so that no digits are lost.
    Far from the data a Gaussian kernel vanishes, and so does its share of the error bar.

    Examples
    --------
    >>> from kernelbook.datasets import make_sine
    >>> model = RVR(gamma=20).fit(*make_sine())
    >>> model.relevance_
    array([ 0, 11, 35, 36])
    >>> [part.round(2) for part in model.predict([[0.5]], return_std=True)]
    [array([-0.11]), array([0.18])]
    """

    @all_or_nothing
    def fit(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : array or sparse matrix of shape (n_samples, n_features)
            Of shape (n_samples, n_samples) if the kernel is precomputed.
        y : array of shape (n_samples,)
        sample_weight : array of shape (n_samples,), optional
            How many times each row counts. Their scale matters.

        Returns
        -------
        self
        """
        points, t = self._check_training(X, y, y_numeric=True)
        t = t.astype(np.float64)
        rows, design, sample = self._prepare(points, t, check_weights(sample_weight, len(t)))
        t = t[rows.index]
        self.target_offset_ = _offset(t, rows.weights) if self.fit_intercept else 0.0
        problem = gaussian_problem(design, t, rows.weights, offset=self.target_offset_)
        if self.target_offset_:
            sample = replace(sample, t=t - self.target_offset_)
        fit, order = self._train(problem, sample, points, rows.centres)
        self.beta_, self.intercept_alpha_ = float(fit.beta or 0), float(self.intercept_alpha_)
        self.intercept_ = float(self.intercept_) + self.target_offset_
        root, has_intercept = fit.Sigma_root, int(self.intercept_alpha_ < np.inf)
        self._sigma_root = np.zeros((len(root), 1 + len(order)))
        self._sigma_root[:, :has_intercept] = root[:, :has_intercept]
        self._sigma_root[:, 1:] = root[:, has_intercept + order]
        self.sigma_ = self._sigma_root.T @ self._sigma_root
        return self

    def predict(self, X: Matrix, return_std: bool = False) -> Array | tuple[Array, Array]:
        """Return the predictive mean, and on request the standard deviation.

        Parameters
        ----------
        X : array or sparse matrix of shape (n_new, n_features)
            Of shape (n_new, n_samples) if the kernel is precomputed.
        return_std : bool

        Returns
        -------
        mean : ndarray of shape (n_new,)
        std : ndarray of shape (n_new,)
            Of a new target, so noise is included. Only if `return_std` is true.
        """
        mean = self._from_scores(X)
        if not check_flag("return_std", return_std):
            return mean
        kernel, root = self._fitted_kernel, self._sigma_root

        def deviation(points: Matrix) -> Array:
            # A sum of squares cannot go negative, as a product with sigma_ can.
            spread = kernel(points, self.relevance_vectors_) @ root[:, 1:].T + root[:, 0]
            return np.sqrt(np.square(spread).sum(axis=1) + 1 / self.beta_)

        return mean, in_blocks(deviation, self._check_new_rows(X), 16 * root.shape[1])


def _offset(t: Array, weights: Array) -> float:
    """Return the mean of the targets if it dwarfs their spread, and otherwise zero."""
    peak = float(np.abs(t).max()) or 1.0
    deviations = t / peak - t[0] / peak  # exactly zero for constant targets
    shift = weights.dot(deviations) / weights.sum()
    spread = np.sqrt(weights.dot((deviations - shift) ** 2) / weights.sum())
    is_far = abs(t[0] / peak + shift) > _FAR_FROM_ZERO * spread
    return float(t[0] + shift * peak) if is_far else 0.0


class RVC(ClassifierMixin, _RelevanceVectorMachine):
    """Relevance vector classification: a sparse kernel model with probabilities.

    Two classes share one logistic score. More classes have a score each, joined by a softmax, and
    each pair of a basis function and a class has its own precision. The posterior is Laplace's
    approximation.

    Parameters
    ----------
    kernel, degree, gamma, coef0, fit_intercept, solver, max_iter, cache_size, verbose
        As for `RVR`.
    cross_validate : bool
        Whether to check a fit that gains little over the base rates for each of its weights. Up to
        five more fits then choose, by held-out log loss, a factor for all precisions but the
        intercept's. False gives the plain maximum of the evidence.
    tol : float, optional
        Stop when, with the likelihood's curvature fixed, changing one precision cannot add this
        much to the log evidence. The defaults are those of `RVR`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    relevance_ : ndarray of shape (n_relevance,)
        The training rows that some class uses, in increasing order.
    relevance_vectors_ : ndarray of shape (n_relevance, n_features)
        For a precomputed kernel or a design matrix, the same as `relevance_`.
    dual_coef_, alpha_ : ndarray of shape (n_relevance,), or (n_classes, n_relevance) past two
        The posterior mode and the prior precision of each weight: 0 and infinity where a class
        does not use a vector.
    intercept_, intercept_alpha_ : float, or ndarray of shape (n_classes,) past two classes
        The same for the constant.
    held_out_error_ : float or None
        The cross-validated log loss, or None if the fit needed no check.
    log_evidence_ : float
        In the Laplace approximation.
    evidence_trace_ : ndarray of shape (n_steps + 1,)
    n_iter_ : int
    converged_ : bool

    Examples
    --------
    >>> from kernelbook.datasets import make_three_classes
    >>> model = RVC().fit(*make_three_classes())
    >>> model.predict([[0, 2], [-2, -1], [2, -1]])
    array([0, 1, 2])
    """

    @all_or_nothing
    def fit(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : array or sparse matrix of shape (n_samples, n_features)
            Of shape (n_samples, n_samples) if the kernel is precomputed.
        y : array of shape (n_samples,)
            Labels of any one type.
        sample_weight : array of shape (n_samples,), optional
            How many times each row counts. Their scale matters. A class with no weight is dropped.

        Returns
        -------
        self
        """
        points, names = self._check_training(X, y)
        check_labels(names)
        weights = check_weights(sample_weight, len(names))
        self.classes_ = weighted_classes(names, weights)
        labels = np.searchsorted(self.classes_, names)
        rows, design, sample = self._prepare(points, labels.astype(float), weights)
        needed = 12 * len(self.classes_) * (design.n_rows + design.n_columns) + design.n_floats
        require_memory(needed, f"RVC on {len(self.classes_):,} classes", "Use SVC.")
        likelihood = categorical(labels[rows.index], rows.weights)
        self._train(Problem(design, likelihood), sample, points, rows.centres)
        return self

    def decision_function(self, X: Matrix) -> Array:
        """Return the scores at the posterior mode.

        Parameters
        ----------
        X : array or sparse matrix of shape (n_new, n_features)
            Of shape (n_new, n_samples) if the kernel is precomputed.

        Returns
        -------
        ndarray of shape (n_new,), or (n_new, n_classes) past two classes
            For two classes, the log odds of ``classes_[1]``.
        """
        return self._from_scores(X)

    def predict_proba(self, X: Matrix) -> Array:
        """Return the probability of each class, with the weights at their posterior mode.

        Parameters
        ----------
        X : array or sparse matrix of shape (n_new, n_features)
            Of shape (n_new, n_samples) if the kernel is precomputed.

        Returns
        -------
        ndarray of shape (n_new, n_classes)
        """
        return self._from_scores(X, _probabilities)

    def predict(self, X: Matrix) -> np.ndarray:
        """Return the most probable class.

        Parameters
        ----------
        X : array or sparse matrix of shape (n_new, n_features)
            Of shape (n_new, n_samples) if the kernel is precomputed.

        Returns
        -------
        ndarray of shape (n_new,)
        """
        return self._from_scores(X, lambda y: self.classes_[_probabilities(y).argmax(axis=1)])


def _probabilities(scores: Array) -> Array:
    return expit(np.c_[-scores, scores]) if scores.ndim == 1 else softmax(scores, axis=1)
