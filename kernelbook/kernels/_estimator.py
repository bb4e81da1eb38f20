"""The base of the estimators that have a kernel."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from kernelbook._shared.checks import all_finite, check_choice, check_count, check_number
from kernelbook._shared.estimator import Estimator, in_blocks
from kernelbook._shared.memory import require_memory
from kernelbook._typing import Array, Matrix
from kernelbook.kernels._kernel import Kernel
from kernelbook.kernels._memo import Memo
from kernelbook.kernels._objects import as_objects, holds_objects, is_kernel_object
from kernelbook.kernels._sparse import canonical, issparse
from kernelbook.kernels._spread import entry_variance, spread


class KernelEstimator(Estimator):
    """Base of the estimators that take `kernel`, `gamma`, `degree` and `coef0`."""

    kernel: Any
    gamma: Any
    degree: Any
    coef0: Any
    n_features_in_: int
    _design_advice = ""
    _memo: Memo | None = None  # a search lends one for the length of a fit
    _held_out: Array | None = None  # and, for a prediction, the kernel of (training, new) rows
    _takes_objects = False  # whether the fitted points are not rows of numbers

    @property
    def _given_kernel(self) -> Any:
        return self.kernel

    @property
    def _kernel_name(self) -> str | None:
        return self.kernel.strip().lower() if isinstance(self.kernel, str) else None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self._kernel_name == "precomputed"
        tags.input_tags.sparse = not tags.input_tags.pairwise
        return tags

    def _check_training(self, X: Matrix, y: Any = "no_validation", **options: Any) -> Any:
        """Validate the training points, and `y` if given, as `validate_data` does."""
        kernel, has_y = self._given_kernel, not (isinstance(y, str) and y == "no_validation")
        is_general = callable(kernel) and not getattr(kernel, "requires_vector_input", False)
        self._takes_objects = is_general and holds_objects(X)
        if self._takes_objects:
            points = as_objects(X)
            # Numbering the points lets scikit-learn check their count against the targets.
            numbers = np.arange(len(points))[:, None]
            checked = validate_data(self, numbers, y, **options)
            del self.n_features_in_
            if getattr(X, "ndim", 1) == 2:
                validate_data(self, X, skip_check_array=True)  # records a table's columns
            return (points, checked[1]) if has_y else points
        if _is_clean(X) and (not has_y or _is_clean_target(y, X.shape[0])):
            self.n_features_in_ = X.shape[1]
            self.__dict__.pop("feature_names_in_", None)
            return (_usable(X, kernel), y) if has_y else _usable(X, kernel)
        checked = validate_data(self, X, y, dtype=np.float64, accept_sparse="csr", **options)
        return (_usable(checked[0], kernel), checked[1]) if has_y else _usable(checked, kernel)

    def _fit_kernel(self, X: Matrix, weights: Array | None = None) -> Kernel:
        """Check the kernel's parameters against the training data, and remember them."""
        kind = self._given_kernel
        kernel = Kernel(
            clone(kind) if is_kernel_object(kind) else kind,
            self._resolve_gamma(X, np.ones(X.shape[0]) if weights is None else weights),
            check_count("degree", self.degree, minimum=0),
            check_number("coef0", self.coef0, "(-inf, inf)"),
        )
        if kernel.kind == "precomputed" and issparse(X):
            raise TypeError(
                "Sparse precomputed kernels are refused. Pass the dense square matrix "
                f"K(train, train), or the features with kernel='linear'.{self._design_advice}"
            )
        if kernel.kind == "precomputed" and X.shape[0] != X.shape[1]:
            raise ValueError(
                "With kernel='precomputed', fit takes the dense square matrix K(train, train); "
                f"got shape {X.shape}.{self._design_advice}"
            )
        # A plain dict, so that a pickle does not depend on the class.
        self._kernel_state = {field.name: getattr(kernel, field.name) for field in fields(kernel)}
        return kernel

    def _n_entries(self, X: Matrix) -> int:
        """Return the size of the points, which computing a kernel copies."""
        return 0 if self._kernel_name == "precomputed" else int(X.size)

    def _resolve_gamma(self, X: Matrix, weights: Array) -> float:
        if self.gamma is not None and not isinstance(self.gamma, str):
            return check_number("gamma", self.gamma, "[0, inf)")
        rules = ("scale", "spread", "auto")
        rule = "auto" if self.gamma is None else check_choice("gamma", self.gamma, rules)
        if rule == "auto":
            return 1.0 if self._takes_objects else 1 / X.shape[1]
        if callable(self._given_kernel) or self._kernel_name in ("precomputed", "linear"):
            return 1.0  # there is no use for gamma, and the variance is dear
        with np.errstate(over="ignore", invalid="ignore"):
            is_scale = rule == "scale"
            variance = X.shape[1] * entry_variance(X, weights) if is_scale else spread(X, weights)
        if not np.isfinite(variance):
            raise ValueError("The variance of X overflows. Standardize the features.")
        return 1 / variance if variance > 1e-300 else 1.0

    @property
    def _fitted_kernel(self) -> Kernel:
        return Kernel(**self._kernel_state)

    def _require_fitted(self) -> None:
        if "_kernel_state" not in vars(self):  # scikit-learn's test is slow beside one prediction
            check_is_fitted(self)

    def _check_new_rows(self, X: Matrix) -> Matrix:
        """Validate the rows to predict at, against what `fit` saw."""
        self._require_fitted()
        if self._takes_objects:
            if hasattr(self, "n_features_in_"):
                validate_data(self, X, reset=False, skip_check_array=True)
            return as_objects(X)
        fits = _is_clean(X) and X.shape[1] == self.n_features_in_
        if fits and not (hasattr(self, "feature_names_in_") or (issparse(X) and self._is_pairwise)):
            return _usable(X, self._kernel_state["kind"])
        if pairwise := self._is_pairwise:
            shape = check_array(X).shape
            if shape[1] != self.n_features_in_:
                raise ValueError(
                    f"X has {shape[1]} features, but {type(self).__name__} is expecting "
                    f"{self.n_features_in_} features as input: with kernel='precomputed' pass "
                    f"K(test, train), of shape (n_test, n_train) = "
                    f"({shape[0]}, {self.n_features_in_})."
                )
        accept_sparse = False if pairwise else "csr"
        X = validate_data(self, X, reset=False, dtype=np.float64, accept_sparse=accept_sparse)
        return _usable(X, self._kernel_state["kind"])

    def _in_blocks(
        self,
        X: Matrix,
        centres: Matrix,
        weights: Array,
        bias: Any,
        conclude: Callable[[Array], Any],
    ) -> Any:
        """Return `conclude` of ``kernel(X, centres) @ weights + bias``, block by block."""
        kernel, n_outputs = self._fitted_kernel, weights.shape[1] if weights.ndim == 2 else 1
        return in_blocks(
            lambda rows: conclude(kernel.apply(rows, centres, weights) + bias), X, 6 * n_outputs
        )

    @property
    def _is_pairwise(self) -> bool:
        return bool(self._kernel_state["kind"] == "precomputed")


def _is_clean(X: Any) -> bool:
    """Return whether X plainly passes scikit-learn's checks, which outlast a small fit."""
    is_csr = issparse(X) and X.format == "csr"
    if not (is_csr or (type(X) is np.ndarray and X.flags.c_contiguous)):
        return False
    is_table = X.dtype == np.float64 and X.ndim == 2 and 0 not in X.shape
    return is_table and X.size < 2**24 and all_finite(X.data if is_csr else X)


def _is_clean_target(y: Any, n_rows: int) -> bool:
    is_vector = type(y) is np.ndarray and y.shape == (n_rows,) and y.dtype.kind in "fiub"
    return is_vector and all_finite(y)


def _usable(X: Matrix, kernel: Any) -> Matrix:
    """Put sparse rows in the form that the kernel takes."""
    if not issparse(X):
        return X
    if not is_kernel_object(kernel):
        return canonical(X)
    task = f"A kernel object takes dense rows, and filling in {X.shape[0]:,} by {X.shape[1]:,}"
    require_memory(2.0 * X.shape[0] * X.shape[1], task, "Give the kernel by name.")
    return X.toarray()
