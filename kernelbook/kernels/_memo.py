"""What the fits of a search leave for one another: distances, kernel values and solutions."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.utils.extmath import safe_sparse_dot
from sklearn.utils.validation import check_array

from kernelbook._shared.memory import spare_floats
from kernelbook._typing import Array, Indices, Matrix
from kernelbook.kernels._gram import Gram, take_square
from kernelbook.kernels._kernel import Kernel
from kernelbook.kernels._tiles import LARGEST_EXPONENT

_MOST_CHEAP_ROWS = 4096  # past these, a cheap kernel is computed sooner than it is read


class Distances:
    """Squared distances among the rows of X, computed at first use.

    The rows are not centred, so an entry depends on its own two rows and on no held-out one.
    """

    def __init__(self, X: Matrix) -> None:
        self.X = X

    @cached_property
    def _table(self) -> tuple[Array, Array]:
        X = check_array(self.X, accept_sparse="csr", dtype=np.float64, ensure_all_finite=False)
        with np.errstate(all="ignore"):
            squares = safe_sparse_dot(X, X.T, dense_output=True)
            norms = squares.diagonal().copy()
            for norm, row in zip(norms, squares, strict=True):
                np.maximum(norm + norms - 2 * row, 0, out=row)
        return squares, norms

    def gaussian(self, rows: Indices, gamma: float) -> Array | None:
        """Return the kernel among `rows`, or None if memory or digits would not suffice."""
        n_rows, n_features = self.X.shape if hasattr(self.X, "shape") else np.shape(self.X)
        if 8 * n_rows**2 + min(n_rows * n_features, np.size(self.X)) > spare_floats():
            return None
        squares, norms = self._table
        if not gamma * norms[rows].max() <= LARGEST_EXPONENT:
            return None
        take_square(squares, rows, K := np.empty((len(rows), len(rows))))
        K *= -gamma
        return np.exp(K, out=K)


class StoredGram(Gram):
    """The values `K` of a `source` that has already been checked."""

    def __init__(self, K: Array, source: Gram) -> None:
        super().__init__(Kernel("precomputed"), K, np.arange(len(K)))
        self.rows, self._shifts = source.rows, source.bias_shifts()

    def check_symmetric(self, most_points: int | None = None) -> None:
        pass

    def fill_upper(self, matrix: Array, scale: float) -> None:
        np.multiply(self.X, scale, matrix)

    def bias_shifts(self) -> Array:
        return self._shifts

    def bias_shift(self, coefficients: Array) -> float:
        return float(self._shifts @ coefficients)


class Memo:
    """Shared by `n_fits` to one training set with one kernel. `train` places it in `distances`."""

    def __init__(self, distances: Distances, train: Indices, n_fits: int) -> None:
        self._distances, self._train, self.n_fits = distances, train, n_fits
        self.basis: Any = None  # kernel ridge's
        self.batches: dict[bytes, Any] = {}  # a classifier's
        self._prepared: tuple[Any, dict[str, Any]] | None = None
        self._grams: dict[bytes, Gram] = {}
        self._has_overflowed = False
        self._room = spare_floats() // 4  # the rest is for the distances and the fit itself
        self.solutions: dict[bytes, tuple[Array, Array]] = {}  # multipliers and their bounds
        self.outputs: dict[bytes, Array] = {}  # of those solutions, without the bias

    @property
    def holds_values(self) -> bool:
        """Whether every Gram matrix that was asked for is stored."""
        return bool(self._grams) and not self._has_overflowed

    @property
    def is_uncapped(self) -> bool:
        """Whether the last fit left every multiplier below its bound."""
        below = [(beta < C).all() for beta, C in self.solutions.values()]
        return bool(below) and all(below)

    def prepared(self, model: Any, prepare: Callable[[], Any]) -> Any:
        """Return what the first fit prepared, and give `model` the attributes that this set."""
        if self._prepared is None:
            known = set(vars(model))
            self._prepared = prepare(), {k: v for k, v in vars(model).items() if k not in known}
        vars(model).update(self._prepared[1])
        return self._prepared[0]

    def close(self) -> None:
        """Drop what refers back to this memo, so that its matrices are freed at once."""
        self._prepared, self.batches = None, {}

    def gram(self, rows: Indices, build: Callable[[], Gram]) -> Gram:
        """Return the Gram matrix of `rows`, from `build` at first, and stored if there is room."""
        if (key := rows.tobytes()) in self._grams:
            return self._grams[key]
        source, size = build(), len(rows) ** 2
        if 2 * size > self._room or (len(rows) > _MOST_CHEAP_ROWS and not source.is_dear):
            self._has_overflowed = True
            return source
        K: Any = None
        if source.kernel.kind == "rbf" and source.is_dear:
            K = self._distances.gaussian(self._train[rows], source.kernel.gamma)
        self._room -= size
        self._grams[key] = StoredGram(source.whole() if K is None else K, source)
        return self._grams[key]
