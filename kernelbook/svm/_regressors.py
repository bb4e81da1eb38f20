"""Support vector regression, with a given tube or a fitted one."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_array

from kernelbook._shared.checks import check_number
from kernelbook._shared.estimator import all_or_nothing, check_weights
from kernelbook._shared.messages import warn
from kernelbook._shared.threads import threads
from kernelbook._typing import Array, Matrix
from kernelbook.svm._base import (
    DualSVM,
    bounds,
    checked_gram,
    reach,
    solve_machine,
)
from kernelbook.svm._qp import QuadraticProgram, nu_svr_dual, svr_dual
from kernelbook.svm._solved import Machine


class _TubeRegressor(RegressorMixin, DualSVM):
    C: Any
    _variables_per_row = 2
    _range_of_C = "(0, inf)"

    @all_or_nothing
    def fit(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the regression function.

        Parameters
        ----------
        X : array or sparse matrix of shape (N, D), or (N, N) if the kernel is precomputed
        y : array of shape (N,)
        sample_weight : array of shape (N,), optional
            A weight of 2 counts a row twice, and 0 leaves it out.

        Returns
        -------
        self
        """
        X, y = self._check_training(X, y, y_numeric=True, order="C")
        weights, settings = check_weights(sample_weight, X.shape[0]), self._settings(X)
        rows = np.flatnonzero(weights)
        if np.asarray(y).dtype != float:
            y = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
        t = np.asarray(y)[rows]
        if np.abs(t).max() > 1e100:
            raise ValueError("The targets exceed 1e100, and would overflow. Standardize them.")
        # The bias absorbs a shift, and the solver keeps more digits near zero.
        ranked = np.sort(t)
        level = float(ranked[len(t) // 2] + ranked[(len(t) - 1) // 2]) / 2
        t = t - level
        qp = self._dual(t, bounds(check_number("C", self.C, self._range_of_C), weights[rows]))
        kernel = self._fit_kernel(X, weights)
        gram = checked_gram(kernel, X, rows, centre=True, memo=settings.memo)
        unit = min(float(np.abs(t).mean()) or 1.0, reach(qp, gram))
        with threads(self.n_jobs):
            machine = solve_machine(qp, gram, settings, lambda *_: unit)
        self._store_single(X, kernel, machine._replace(bias=machine.bias + level))
        self._finish(machine, unit)
        return self

    def _dual(self, t: Array, C: Array) -> QuadraticProgram:
        raise NotImplementedError

    def _finish(self, machine: Machine, unit: float) -> None:
        """Set the attributes that only one kind of regressor has."""

    def predict(self, X: Matrix) -> Array:
        """Evaluate the regression function.

        Parameters
        ----------
        X : array or sparse matrix of shape (M, D), or (M, N) if the kernel is precomputed

        Returns
        -------
        ndarray of shape (M,)
        """
        return self._from_scores(X, lambda scores: scores[:, 0])


class SVR(_TubeRegressor):
    """Support vector regression, which ignores errors smaller than `epsilon`.

    Minimizes ``|w|^2 / 2 + C * sum(max(0, |t - y(x)| - epsilon))``.

    Parameters
    ----------
    C : float, default 1.0
        ``np.inf`` is a hard tube, which raises `ValueError` if no function keeps to it.
    epsilon : float, default 0.1
        Half the width of the tube. A tube that holds every target gives a constant model.
    tol : float, default 1e-3
        As in `SVC`. It also tightens in proportion when the targets' spread is below 1.
    kernel, degree, gamma, coef0, shrinking, cache_size, verbose, max_iter, n_jobs
        As in `SVC`.

    Attributes
    ----------
    support_ : ndarray of shape (n_SV,)
    support_vectors_ : array or sparse matrix of shape (n_SV, n_features)
    dual_coef_ : ndarray of shape (1, n_SV)
        Positive for targets above the fit.
    intercept_, n_support_ : ndarray of shape (1,)
    coef_ : ndarray of shape (1, n_features)
        Only with the linear kernel. Read-only.
    certificate_ : Certificate
    converged_ : bool
    n_iter_, fit_status_ : int

    Examples
    --------
    >>> model = SVR(kernel="linear", C=10, epsilon=0.5).fit([[0], [1], [2]], [0, 1, 2])
    >>> model.predict([[0], [2]]).round(6)
    array([0.5, 1.5])
    """

    _range_of_C = "(0, inf]"

    def __init__(
        self,
        *,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        C: float = 1.0,
        epsilon: float = 0.1,
        shrinking: bool = True,
        cache_size: float = 200,
        verbose: bool = False,
        max_iter: int = -1,
        n_jobs: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.tol = tol
        self.C = C
        self.epsilon = epsilon
        self.shrinking = shrinking
        self.cache_size = cache_size
        self.verbose = verbose
        self.max_iter = max_iter
        self.n_jobs = n_jobs

    def _dual(self, t: Array, C: Array) -> QuadraticProgram:
        return svr_dual(t, C, self.epsilon)


class NuSVR(_TubeRegressor):
    """Support vector regression that fits the width of its tube.

    Minimizes ``|w|^2 / 2 + C * sum(nu * epsilon + max(0, |t - y(x)| - epsilon))`` over epsilon
    too. At most a fraction `nu` of the rows lie outside the tube. If the fitted epsilon is
    positive, at least that fraction are support vectors; if not, `fit` warns.

    Parameters
    ----------
    nu : float in (0, 1], default 0.5
    C : float, default 1.0
        The bound on each multiplier, as in scikit-learn.
    kernel, degree, gamma, coef0, shrinking, tol, cache_size, verbose, max_iter, n_jobs
        As in `SVR`.

    Attributes
    ----------
    epsilon_ : float
        Half the width of the fitted tube.

    Notes
    -----
    The other attributes are those of `SVR`.

    Examples
    --------
    >>> model = NuSVR(kernel="linear").fit([[0], [0], [1], [1]], [-1, 1, -1, 1])
    >>> round(model.epsilon_, 6)
    1.0
    """

    def __init__(
        self,
        *,
        nu: float = 0.5,
        C: float = 1.0,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        tol: float = 1e-3,
        cache_size: float = 200,
        verbose: bool = False,
        max_iter: int = -1,
        n_jobs: int | None = None,
    ) -> None:
        self.nu = nu
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.shrinking = shrinking
        self.tol = tol
        self.cache_size = cache_size
        self.verbose = verbose
        self.max_iter = max_iter
        self.n_jobs = n_jobs

    def _dual(self, t: Array, C: Array) -> QuadraticProgram:
        return nu_svr_dual(t, C, self.nu)

    def _finish(self, machine: Machine, unit: float) -> None:
        self.epsilon_ = -machine.sum_multiplier if -machine.sum_multiplier > 1e-12 * unit else 0.0
        vanished = self.epsilon_ <= machine.certificate.kkt_violation
        if vanished and not machine.complaint:
            warn(
                f"nu={self.nu} is degenerate here: the fitted tube has no width, so nu is no "
                "lower bound on the fraction of support vectors. The fit is that of SVR with "
                "epsilon=0. Lower nu or C for a tube of positive width."
            )
