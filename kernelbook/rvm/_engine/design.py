"""A design matrix that is read in tiles, so that it need not fit in memory."""

import math
from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse

from kernelbook._shared.compiled import run_twin
from kernelbook._typing import Array, Indices, Matrix
from kernelbook.kernels import Kernel
from kernelbook.kernels._sparse import on_columns, quickest_form
from kernelbook.kernels._tiles import FEW_FEATURES, prepare

_MOST_IN_NUMPY = 1000  # rows, whose kernel does not repay compiling
_FEW_FACTORS = 40  # rows, past which BLAS multiplies the design faster than compiled code


class Design:
    """The columns of Φ, each stored as a row and scaled to unit weighted norm.

    `evaluate` maps column numbers to a new array with one row for each. The leading columns are
    kept, up to `cache_floats` values; the others are evaluated whenever they are read.
    """

    def __init__(
        self,
        evaluate: Callable[[Indices], Array],
        n_columns: int,
        weights: Array,
        cache_floats: float = np.inf,
    ) -> None:
        self._evaluate, self.n_columns, self.n_rows = evaluate, n_columns, len(weights)
        self._spans = self._tile_spans()
        n_cached = max(
            (s.stop for s in self._spans if s.stop * self.n_rows <= cache_floats), default=0
        )
        self._cache = np.empty((n_cached, self.n_rows))
        self.norms = np.ones(n_columns)
        for span in self._spans:
            tile = evaluate(np.arange(span.start, span.stop))
            self.norms[span] = _norms(tile, weights)
            if span.stop <= n_cached:
                np.multiply(tile, 1 / self.norms[span, None], out=self._cache[span])

    def _tile_spans(self) -> list[slice]:
        # About 1 MB a tile, but tall enough for an efficient matrix product if 16 MB allow it.
        height, end = max(2**17 // self.n_rows, min(64, 2**21 // self.n_rows), 1), self.n_columns
        return [slice(top, min(top + height, end)) for top in range(0, end, height)]

    @property
    def n_floats(self) -> int:
        """The number of values held."""
        return self._cache.size

    def take(self, columns: Indices) -> Array:
        """Return the chosen columns, as an array of shape (len(columns), N)."""
        if len(self._cache) == self.n_columns:
            return self._cache.take(columns, axis=0)
        cached = columns < len(self._cache)
        if cached.all():
            return self._cache.take(columns, axis=0)
        values = np.empty((len(columns), self.n_rows))
        values[cached] = self._cache[columns[cached]]
        values[~cached] = self._compute(columns[~cached])
        return values

    def unscaled(self, columns: Indices) -> Array:
        """Return the chosen columns as they were given."""
        values = self.take(columns)
        values *= self.norms[columns, None]
        return values

    def multiply(self, rows: Array) -> Array:
        """Return the inner product of each of `rows` with every column."""
        products = np.empty((len(rows), self.n_columns))
        is_thin = 1 < len(rows) <= _FEW_FACTORS and self.n_floats > _MOST_IN_NUMPY**2
        if not (is_thin and run_twin(__name__, "multiply", rows, self._cache, products)):
            np.matmul(rows, self._cache.T, out=products[:, : len(self._cache)])
        for span in self._spans:
            if span.stop > len(self._cache):
                products[:, span] = rows @ self._compute(np.arange(span.start, span.stop)).T
        return products

    def tiles(self) -> Iterator[tuple[slice, Array]]:
        """Yield every column once, a few at a time. The tiles must not be changed."""
        for span in self._spans:
            if span.stop <= len(self._cache):
                yield span, self._cache[span]
            else:
                yield span, self._compute(np.arange(span.start, span.stop))

    def _compute(self, columns: Indices) -> Array:
        values = self._evaluate(columns)
        values *= 1 / self.norms[columns, None]
        return values


def _norms(tile: Array, weights: Array) -> Array:
    """Return the weighted norm of each row, or 1 for a row so small that it counts as zero."""
    with np.errstate(over="ignore"):
        squares = np.square(tile) @ weights
    if not (squares < 1e280).all():
        raise ValueError(
            "A basis function takes values beyond 1e140, whose squares overflow. "
            "Standardize the features, or lower gamma or the degree."
        )
    return np.sqrt(np.where(squares > 1e-280, squares, 1))


def kernel_columns(
    kernel: Kernel, X: Matrix, rows: Indices, centres: Indices
) -> Callable[[Indices], Array]:
    """Return the function that gives the kernels of chosen `centres` at the `rows` of `X`."""
    if kernel.kind == "precomputed" and sparse.issparse(X):
        columns = on_columns(X[rows], centres).T.tocsr()
        return lambda chosen: columns[chosen].toarray()
    if kernel.kind == "precomputed":
        return lambda chosen: X.T[np.ix_(centres[chosen], rows)]
    if sparse.issparse(X) and not callable(kernel.kind):
        X = quickest_form(X)
    points = X[rows]
    if kernel.kind == "rbf" and not sparse.issparse(X):
        tiles = prepare("rbf", kernel.gamma, 0, 0, points) if len(rows) > _MOST_IN_NUMPY else None
        if tiles and X.shape[1] <= FEW_FEATURES and tiles.compiles(X, X):

            def compiled(chosen: Indices) -> Array:
                values = np.empty((len(chosen), len(rows)))
                tiles.store(X, centres[chosen], X, rows, values)
                return values

            return compiled
        with np.errstate(over="ignore", invalid="ignore"):
            # With the norms as two more features, one matrix product gives the exponent.
            extended = np.ones((len(X), X.shape[1] + 2))
            extended[:, :-2] = math.sqrt(2 * kernel.gamma) * (X - points.sum(axis=0) / len(points))
            extended[:, -2] = np.square(extended[:, :-2]).sum(axis=1) / -2
        left, right = extended[centres], extended[rows].T
        if right[-2].min() > -1e4:  # past this, rounding can make an exponent visibly positive
            right[-1], right[-2] = right[-2], 1

            def gaussians(chosen: Indices) -> Array:
                exponent = left[chosen] @ right
                return np.exp(exponent, out=exponent)

            return gaussians
    return lambda chosen: np.ascontiguousarray(kernel(points, X[centres[chosen]]).T)


def with_constant(evaluate: Callable[[Indices], Array], n_rows: int) -> Callable[[Indices], Array]:
    """Put a column of ones before those of `evaluate`."""

    def shifted(columns: Indices) -> Array:
        values = evaluate(np.maximum(columns - 1, 0))
        values[columns == 0] = np.ones(n_rows)
        return values

    return shifted
