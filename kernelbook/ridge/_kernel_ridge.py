"""The kernel ridge estimator."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from kernelbook._shared.dense import SingularError
from kernelbook._shared.estimator import all_or_nothing, check_weights
from kernelbook._typing import Array, Indices, Matrix
from kernelbook.kernels._estimator import KernelEstimator
from kernelbook.kernels._gram import Gram
from kernelbook.ridge._factor import Factor, check_finite, factorize, warn_if_inexact
from kernelbook.ridge._inputs import check_alpha, check_targets, require_room
from kernelbook.ridge._lanczos import Lanczos
from kernelbook.ridge._refine import RefinedFactor, repays

_SEMIDEFINITE = ("linear", "rbf", "laplacian", "cosine")


class KernelRidge(MultiOutputMixin, RegressorMixin, KernelEstimator):
    """Kernel ridge regression: minimize ``sum (t - f(x))^2 + alpha |f|^2``.

    The dual coefficients solve ``(K + alpha I) a = t``, by a Cholesky factorization that takes
    N^3 / 3 operations and N^2 floats. A fit past the memory limit is refused.

    Parameters
    ----------
    alpha : float or array of shape (n_targets,)
        The penalty, against the sum of squares: N times the lambda of a mean loss.
    kernel : str or callable
        See `kernelbook.kernels.Kernel`.
    gamma : float, "scale", "auto" or None
        None and "auto" mean 1 / D.
    degree : int
    coef0 : float
    fit_intercept : bool
        Add an unpenalized constant, so that the fit shifts with the targets.

    Attributes
    ----------
    dual_coef_ : ndarray of shape (N,) or (N, n_targets)
        Zero for rows of weight zero.
    intercept_ : float or ndarray of shape (n_targets,)
    X_fit_ : ndarray or sparse matrix of shape (N, D)
    jitter_ : float
        What had to be added to the diagonal to factor it. Zero unless `fit` warned.

    Notes
    -----
    A matrix ``K + alpha I`` that is clearly indefinite, as the sigmoid kernel's can be, is refused.

    Examples
    --------
    >>> model = KernelRidge(alpha=1e-6, fit_intercept=True).fit([[0], [1], [2]], [10, 12, 14])
    >>> model.predict([[3]]).round(3)
    array([16.])
    """

    def __init__(
        self,
        alpha: ArrayLike = 1.0,
        *,
        kernel: Any = "linear",
        gamma: float | str | None = None,
        degree: int = 3,
        coef0: float = 1.0,
        fit_intercept: bool = False,
    ) -> None:
        self.alpha = alpha
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.fit_intercept = fit_intercept

    @all_or_nothing
    def fit(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Solve for the dual coefficients.

        Parameters
        ----------
        X : array or sparse matrix of shape (N, D), or (N, N) if precomputed
        y : array of shape (N,) or (N, n_targets)
        sample_weight : array of shape (N,), optional
            Multiplies each squared error, as repeating the row would.

        Returns
        -------
        self
        """
        X, y = self._check_training(X, y, multi_output=True)
        self._weights = check_weights(sample_weight, X.shape[0])
        self._require_memory(X, y)
        self._targets = targets = check_targets(y)
        self._alphas = check_alpha(self.alpha, targets.shape[1], "target")
        self._has_intercept = bool(self.fit_intercept)
        self._fit_kernel(X, self._weights)
        self.X_fit_ = X.copy()
        gram = self._shared_gram()

        dual, intercept, jitter = np.zeros(targets.shape), np.zeros(targets.shape[1]), 0.0
        for columns, ridge in self._ridges(gram):
            block = np.ix_(gram.rows, columns)
            solved = self._from_basis(gram) or self._fit_targets(gram, ridge, targets[block])
            dual[block], intercept[columns], added = solved
            jitter = max(jitter, added)
        self.dual_coef_ = dual.reshape(np.shape(y))
        self.intercept_ = intercept if np.ndim(y) == 2 else float(intercept[0])
        self.jitter_ = jitter
        return self

    def _from_basis(self, gram: Gram) -> tuple[Array, float, float] | None:
        """Do what `_fit_targets` does from a basis that a search shares, if that is quicker."""
        memo, kernel, rows = self._memo, self._fitted_kernel, gram.rows
        is_semidefinite = kernel.kind in _SEMIDEFINITE or (
            kernel.kind == "poly" and kernel.coef0 >= 0
        )
        if not (memo and memo.n_fits > 1 and is_semidefinite and self._targets.shape[1] == 1):
            return None
        with np.errstate(all="ignore"):
            if memo.basis is None and (stored := memo.gram(rows, lambda: gram)).is_stored:
                problem = self._targets[rows, 0], self._weights[rows], self._has_intercept
                memo.basis = Lanczos(stored.X, *problem, memo.n_fits)
            solved = memo.basis and memo.basis.solve(float(self._alphas[0]))
        return (solved[0][:, None], solved[1], 0.0) if solved else None

    def _fit_targets(
        self, gram: Gram, ridge: Array, targets: Array
    ) -> tuple[Array, Array | float, float]:
        """Return the dual coefficients, intercepts and jitter, for targets of one penalty."""
        if repays(gram, ridge, targets.shape[1] + self._has_intercept):
            with suppress(SingularError):
                return *_solve(RefinedFactor(gram, ridge), targets, self._has_intercept), 0.0
        factor = factorize(gram, ridge)
        dual, intercept = _solve(factor, targets, self._has_intercept)
        warn_if_inexact(gram, factor, dual, targets)
        return dual, intercept, factor.jitter

    def predict(self, X: Matrix) -> Array:
        """Evaluate the fitted function.

        Parameters
        ----------
        X : array or sparse matrix of shape (M, D), or (M, N) if precomputed

        Returns
        -------
        ndarray of shape (M,) or (M, n_targets)
        """
        if self._held_out is not None:
            return np.asarray(check_finite(self._held_out.T @ self.dual_coef_ + self.intercept_))
        return self._evaluate(self._check_new_rows(X))

    @np.errstate(under="ignore")
    def leave_one_out_residuals(self) -> Array:
        """Return each training target minus its prediction by a fit to all the other rows.

        This costs about two fits instead of N. The kernel's parameters stay as fitted.

        Returns
        -------
        ndarray of shape (N,) or (N, n_targets)
        """
        check_is_fitted(self)
        self._require_memory(self.X_fit_, self._targets)
        gram = self._gram()
        if self._has_intercept and len(gram) < 2:
            raise ValueError("Leaving one row out needs a second row to fit the intercept on.")
        dual = self.dual_coef_.reshape(len(self._targets), -1)
        residuals = self._targets.copy()
        unused = np.flatnonzero(self._weights == 0)
        residuals[unused] -= self._evaluate(self.X_fit_[unused]).reshape(-1, dual.shape[1])
        for columns, ridge in self._ridges(gram):
            block = np.ix_(gram.rows, columns)
            precisions = _precisions(factorize(gram, ridge), self._has_intercept)
            with np.errstate(all="ignore"):
                residuals[block] = check_finite(dual[block] / precisions[:, None])
        return residuals.reshape(self.dual_coef_.shape)

    @np.errstate(under="ignore")
    def leave_one_out_error(self) -> float:
        """Return the mean square of `leave_one_out_residuals`, weighted as in the fit.

        Returns
        -------
        float
        """
        squares = self.leave_one_out_residuals() ** 2
        return float(np.average(squares, axis=0, weights=self._weights).mean())

    def _evaluate(self, X: Matrix) -> Array:
        kernel, rows = self._fitted_kernel, np.flatnonzero(self._weights)
        used = slice(None) if len(rows) == len(self._weights) else rows
        centres = rows if kernel.kind == "precomputed" else self.X_fit_[used]
        with np.errstate(over="ignore", invalid="ignore"):
            return self._in_blocks(X, centres, self.dual_coef_[used], self.intercept_, check_finite)

    def _gram(self) -> Gram:
        return Gram(self._fitted_kernel, self.X_fit_, np.flatnonzero(self._weights))

    def _shared_gram(self) -> Gram:
        """Return the checked Gram matrix, which a search may have stored."""

        def checked() -> Gram:
            (gram := self._gram()).check_symmetric()
            return gram

        if self._memo is None:
            return checked()
        # A cheap Gaussian kernel gains more from `RefinedFactor` than from being stored.
        if self._fitted_kernel.kind == "rbf" and not (gram := self._gram()).is_dear:
            return gram
        return self._memo.gram(np.flatnonzero(self._weights), checked)

    def _ridges(self, gram: Gram) -> Iterator[tuple[Indices, Array]]:
        """Yield the targets that share a penalty, and the diagonal that it adds."""
        for alpha in np.unique(self._alphas):
            # A vanishing weight makes a huge ridge, which mutes its row without overflowing.
            ridge = alpha / np.maximum(self._weights[gram.rows], alpha * 1e-300)
            yield np.flatnonzero(self._alphas == alpha), ridge

    def _require_memory(self, X: Matrix, y: Matrix) -> None:
        require_room("Kernel ridge", int(np.count_nonzero(self._weights)), X, y)


def _solve(
    factor: Factor | RefinedFactor, targets: Array, intercept: bool
) -> tuple[Array, Array | float]:
    """Return a and b with ``C a + b = t``, where a sums to zero if there is an intercept."""
    if not intercept:
        return factor.solve(targets), 0.0
    shares = factor.solve(np.ones(len(targets)))
    # Measuring from one of the targets keeps their digits when all are far from zero.
    with np.errstate(all="ignore"):
        b = targets[0] + (shares / shares.sum()) @ (targets - targets[0])
        return factor.solve(targets - b), b


def _precisions(factor: Factor, intercept: bool) -> Array:
    """Return the diagonal of the matrix that maps targets to dual coefficients."""
    shares = factor.solve(np.ones(len(factor.lower)))
    with np.errstate(all="ignore"):
        return factor.into_inverse_diagonal() - (
            shares * (shares / shares.sum()) if intercept else 0
        )
