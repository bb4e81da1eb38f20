"""The two support vector classifiers."""

from typing import Any

import numpy as np

from kernelbook._shared.checks import check_number
from kernelbook._shared.messages import warn
from kernelbook._typing import Array, Indices
from kernelbook.svm._base import bounds
from kernelbook.svm._pairs import PairwiseClassifier
from kernelbook.svm._qp import check_nu
from kernelbook.svm._solved import Machines
from kernelbook.svm._solver.direct import Problems
from kernelbook.svm._solver.pairs import Pairs
from kernelbook.svm._solver.stopping import Unit

# A nu-classifier is degenerate once the equivalent C times the largest k(x, x) exceeds 1 / this.
# Below nu = 1 / N no box binds and rho merely shrinks with nu, so the limit shrinks too.
_THINNEST_MARGIN = 1e-6


class SVC(PairwiseClassifier):
    """Support vector classifier with a soft or hard margin.

    Minimizes ``|w|^2 / 2 + C * sum(max(0, 1 - t * y(x)))``, where ``y(x) = w @ phi(x) + b``.

    Parameters
    ----------
    C : float, default 1.0
        The price of slack. ``np.inf`` is the hard margin, which raises `ValueError` if the data
        are not separable.
    kernel : str or callable, default "rbf"
        See `kernelbook.kernels.Kernel`. With a callable, X may be a list of strings or other
        objects.
    degree : int, default 3
    gamma : float, "scale", "spread" or "auto", default "scale"
        "scale" is ``1 / (n_features * X.var())`` and "auto" is ``1 / n_features``. "spread" is
        ``1 / X.var(axis=0).sum()`` without stray rows, those 20 times as far out as most. Unlike
        "scale", it does not change when a feature is shifted.
    coef0 : float, default 0.0
    shrinking : bool, default True
        Whether to set aside, until the final check, rows that seem settled.
    tol : float, default 1e-3
        The largest KKT violation to accept. It tightens in proportion when C or the kernel is so
        small that no score can reach 1, and further until the duality gap is within 1%. On up to
        1,000 rows the solver goes on to the exact optimum when that is cheap.
    cache_size : float, default 200
        Most megabytes for the one block of the Gram matrix that is stored; more than 200 are never
        used. Newton steps on an ill-conditioned problem can take as much again, and 32 more.
    class_weight : dict or "balanced", optional
        Multiplies C for each class.
    verbose : bool, default False
        Whether to print progress, about once a second.
    max_iter : int, default -1
        Most steps for each machine, after which it warns. Unlike scikit-learn's, -1 is finite:
        200,000 plus 300 for each variable of the dual, or up to 2,000 for each in a large one.
    decision_function_shape : {"ovr", "ovo"}, default "ovr"
    break_ties : bool, default False
        Whether tied votes go to the most confident class instead of the first.
    random_state : int, numpy.random.Generator or RandomState, optional
        Seeds the folds of `probability`. None means 0, so that every fit can be repeated.
    n_jobs : int, optional
        How many pairs of classes to fit at once, through joblib. With two classes, and in
        predicting, how many threads share a dense Gaussian or polynomial kernel; that needs Numba.
        The result does not depend on it.
    probability : bool, default False
        Whether to offer `predict_proba`, for five more fits. Each pair of classes gets Platt's
        sigmoid, fitted to cross-validated scores and rising with them, and the pairs are then
        coupled. The probabilities describe the rows as given, whatever `class_weight` is. `predict`
        does not use them, so its class need not be the likeliest.

    Attributes
    ----------
    classes_, class_weight_, n_support_ : ndarray of shape (n_classes,)
        A class whose rows all have zero weight is left out.
    support_ : ndarray of shape (n_SV,)
        Rows of the training data, class by class.
    support_vectors_ : array or sparse matrix of shape (n_SV, n_features)
    dual_coef_ : ndarray of shape (n_classes - 1, n_SV)
        Label times multiplier, against each other class in turn. Dense even for sparse input.
    intercept_, n_iter_ : ndarray of shape (n_pairs,)
    coef_ : ndarray of shape (n_pairs, n_features)
        Only with the linear kernel. Read-only.
    certificate_ : Certificate
    converged_ : bool
        False if the solver warned. `fit_status_` is then 1, and otherwise 0.
    fit_status_ : int
    probA_, probB_ : ndarray of shape (n_pairs,), or empty without `probability`
        The first class of a pair has probability ``1 / (1 + exp(A * score + B))``, where the score
        is positive for that class.

    Notes
    -----
    `gamma="scale"` and `class_weight="balanced"` count sample weights, so that weights act as
    repeated rows.

    Examples
    --------
    >>> model = SVC(kernel="linear", C=float("inf")).fit([[0], [2], [3]], ["no", "yes", "yes"])
    >>> model.coef_, model.intercept_, model.support_.tolist()
    (array([[1.]]), array([-1.]), [0, 1])
    >>> model.certificate_.gap < 1e-9
    True
    """

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        tol: float = 1e-3,
        cache_size: float = 200,
        class_weight: dict[Any, float] | str | None = None,
        verbose: bool = False,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: Any = None,
        n_jobs: int | None = None,
        probability: bool = False,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.shrinking = shrinking
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.verbose = verbose
        self.max_iter = max_iter
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.probability = probability

    def _check_parameters(self, class_sizes: Array) -> None:
        check_number("C", self.C, "(0, inf]")

    def _boxes(self, weights: Array) -> Array:
        return bounds(self.C, weights)

    def _duals(self, pairs: Pairs, C: Array, last: tuple[Array, Array] | None) -> Problems:
        return pairs.svc_duals(C, last)

    def _unit(self, n_rows: Any, total: Any, largest_diagonal: float) -> Unit:
        reach = np.minimum(1.0, total * largest_diagonal)
        return lambda *_: reach


class NuSVC(PairwiseClassifier):
    """Support vector classifier tuned by the fraction `nu` instead of a price.

    Minimizes ``|w|^2 / 2 - nu * rho + mean(max(0, rho - t * y(x)))``. If the margin ``rho`` is
    positive, at most a fraction `nu` of the rows have ``t * y(x) < rho``, at least that fraction
    are support vectors, and the classifier is that of `SVC` with ``C = 1 / (N * rho)``. Where the
    classes overlap, too small a `nu` gives ``rho = 0`` and ``w = 0``, and `fit` warns.

    Parameters
    ----------
    nu : float, default 0.5
        At most twice the smaller class's share of the weight, in every pair of classes.
    kernel, degree, gamma, coef0, shrinking, tol, cache_size, verbose, max_iter
        As in `SVC`.
    class_weight : dict or "balanced", optional
        Weighs each class's rows in the mean, and so in the fractions.
    decision_function_shape, break_ties, random_state, n_jobs, probability
        As in `SVC`.

    Attributes
    ----------
    rho_ : ndarray of shape (n_pairs,)
        The fitted margin. As in scikit-learn, the coefficients and scores are divided by it, so
        that the margin lies at 1. If it cannot be told from zero, it is 0 and they are not.
    certificate_ : Certificate
        Of the problem above, before that division.

    Notes
    -----
    The other attributes are those of `SVC`.

    Examples
    --------
    >>> model = NuSVC(kernel="linear").fit([[-2], [-1], [1], [2]], [0, 0, 1, 1])
    >>> model.coef_.round(3), model.rho_
    (array([[0.667]]), array([0.75]))
    """

    _is_split = True

    def __init__(
        self,
        *,
        nu: float = 0.5,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        tol: float = 1e-3,
        cache_size: float = 200,
        class_weight: dict[Any, float] | str | None = None,
        verbose: bool = False,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: Any = None,
        n_jobs: int | None = None,
        probability: bool = False,
    ) -> None:
        self.nu = nu
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.shrinking = shrinking
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.verbose = verbose
        self.max_iter = max_iter
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.probability = probability

    def _check_parameters(self, class_sizes: Array) -> None:
        check_nu(self.nu, class_sizes.min(), class_sizes.max())

    def _duals(self, pairs: Pairs, C: Array, last: tuple[Array, Array] | None) -> Problems:
        # Boxes of about 1 give `tol` its meaning in LIBSVM; the book's are N times smaller.
        means = pairs.total(C) / pairs.total(C > 0)
        return pairs.nu_svc_duals(C / means.repeat(pairs.lengths), self.nu, last)

    def _unit(self, n_rows: Any, total: Any, largest_diagonal: float) -> Unit:
        thinnest = self._thinnest(n_rows, largest_diagonal)
        return lambda _, rho: np.maximum(rho, thinnest)

    def _thinnest(self, n_rows: Any, largest_diagonal: float) -> Any:
        return _THINNEST_MARGIN * largest_diagonal * np.minimum(1.0, self.nu * n_rows)

    def _rescaled(self, machines: Machines, N: Indices, largest: float) -> tuple[Machines, Array]:
        rho = machines.sum_multipliers
        rho = np.where(rho > self._thinnest(N, largest), rho, 0.0)
        divisors = np.where(rho > 0, rho, N)
        return machines._replace(
            coefficients=machines.coefficients / divisors[machines.owners],
            biases=machines.biases / divisors,
            sum_multipliers=rho / N,
            certificates=machines.certificates / N[:, None] ** [2.0, 2.0, 1.0],
        ), divisors

    def _finish(self, machines: Machines) -> None:
        self.rho_ = machines.sum_multipliers
        if not self.rho_.all():
            first, second = self.classes_[list(self._pairs()[self.rho_.argmin()])]
            warn(
                f"nu={self.nu} is degenerate for classes {first} and {second}: the margin rho "
                "cannot be told from zero, so the boundary is unreliable and nu bounds nothing. "
                "Raise nu, standardize the features, or use a more flexible kernel or SVC."
            )
