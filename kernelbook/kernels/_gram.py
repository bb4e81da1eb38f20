"""The Gram matrix of a training set, evaluated piece by piece."""

import threading
from collections.abc import Iterator
from functools import cached_property
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import blas

from kernelbook._shared.compiled import numba_enabled, run_twin
from kernelbook._shared.memory import spare_floats
from kernelbook._typing import Array, Indices, Matrix
from kernelbook.kernels._kernel import Kernel
from kernelbook.kernels._sparse import dense, moved, origin_of, quickest_form
from kernelbook.kernels._tiles import (
    FEW_FEATURES,
    FEW_POINTS,
    GAUSSIAN,
    STORED,
    Links,
    Tiles,
    link,
    prepare,
    read_only,
)

_CHUNK_ENTRIES = 2**19  # the most of X to copy at a time
_TILE = 256
_WIDE = 32  # features, past which a single row costs far more than its share of a block
# Touching fresh pages costs more than computing a block, so each thread keeps one block's memory
# from fit to fit. A fit that needs more frees it and takes its own.
_KEPT_ENTRIES = 1100**2
_REUSED_ENTRIES = 2040**2  # under 32 MB, past which the C library always maps fresh pages
_kept = threading.local()


class Source(NamedTuple):
    """The points' rows of X and their panels, with room for one extended point; or their links."""

    rows: Indices = np.empty(0, dtype=np.intp)
    panels: Array = np.empty((0, 0, 0))
    X: Array = read_only(np.empty((0, 0)))
    origin: Array = np.empty(0)
    degree: int = STORED
    scratch: Array = np.empty((0, 0))
    links: Links = Links()


def shared_tiles(kernel: Kernel, X: Matrix, rows: Indices) -> Tiles | None:
    """Prepare a Gaussian kernel once for every subset of `rows`, if the data allow."""
    if sparse.issparse(X) or kernel.kind != "rbf":
        return None
    points = X if len(rows) == len(X) else X[rows]
    return prepare(kernel.kind, kernel.gamma, kernel.coef0, kernel.degree, points)


def square_matrix(kernel: Kernel, X: Matrix) -> Array:
    """Return ``kernel(X, X)``, for dense rows from strips of one triangle that stay in cache."""
    size = X.shape[0]
    if size <= _TILE or sparse.issparse(X):
        return np.ascontiguousarray(kernel(X, X))
    K, height = np.empty((size, size)), _TILE // 4
    for top in range(0, size, height):
        strip, end = kernel(X[top : top + height], X[top:]), top + height
        K[top:end, top:], K[end:, top:end] = strip, strip[:, height:].T
    return K


def take_square(X: Array, rows: Indices, out: Array) -> None:
    """Store ``X[rows][:, rows]`` in `out`, through strips that stay in cache."""
    height = 2**14 // X.shape[1]
    if height < 16:  # a call for each row then costs less than copying it whole
        for row, target in zip(rows.tolist(), out, strict=True):
            X[row].take(rows, out=target, mode="clip")
        return
    for top in range(0, len(rows), height):
        X[rows[top : top + height]].take(rows, axis=1, out=out[top : top + height], mode="clip")


class Gram:
    """The kernel among the given `rows` of `X`, which become points 0, 1, ... in that order.

    With `centre`, a linear kernel is taken about the rows' mean. That changes only the bias of a
    machine whose coefficients sum to zero, and it keeps the digits of data far from the origin.
    `tiles`, from `shared_tiles`, spare each of many machines its own preparation and copy of X.
    A small matrix is computed without Numba, unless the caller `needs_numba` anyway.
    """

    def __init__(
        self,
        kernel: Kernel,
        X: Matrix,
        rows: Indices,
        centre: bool = False,
        tiles: Tiles | None = None,
        needs_numba: bool = False,
    ) -> None:
        self.kernel, self.rows = kernel, rows
        self.X, self._rows = X, rows
        self._origin: Matrix = None
        self._tiles, self._is_large = tiles, needs_numba or X.shape[0] > FEW_POINTS
        if kernel.kind == "precomputed":
            self.signed_diagonal = X[rows, rows]
        elif tiles is not None:
            self.signed_diagonal = np.ones(len(rows))
        else:
            self._adopt(X if np.array_equal(rows, np.arange(X.shape[0])) else X[rows], centre)
            self.signed_diagonal = kernel.diagonal(self.X)
        self.diagonal = np.abs(self.signed_diagonal)
        self.space = np.empty(0)

    def __len__(self) -> int:
        return len(self.rows)

    def _adopt(self, X: Matrix, centre: bool) -> None:
        kernel = self.kernel
        if sparse.issparse(X) and not callable(kernel.kind):
            X = quickest_form(X)
        if centre and kernel.kind == "linear":
            self._origin = origin_of(X)
            X = moved(X, self._origin)
        if not sparse.issparse(X) and not callable(kernel.kind):
            self._tiles = prepare(*self._form, X, self._is_large)
        self.X, self._rows = X, np.arange(X.shape[0])

    @property
    def _form(self) -> tuple[object, float, float, int]:
        form = Kernel("poly", degree=1) if self.kernel.kind == "linear" else self.kernel
        return form.kind, form.gamma, form.coef0, form.degree

    def check_symmetric(self, most_points: int | None = None) -> None:
        """Refuse a user's kernel that is not symmetric, on all points or on an even sample."""
        if self.kernel.kind != "precomputed" and not callable(self.kernel.kind):
            return
        stride, largest, difference = -(-len(self) // (most_points or len(self))), 0.0, 0.0
        for down, across, tile in self.upper_tiles(stride):
            mirror = tile if down == across else self._tile(across, down)
            largest = max(largest, abs(tile).max())
            difference = max(difference, abs(tile - mirror.T).max())
        if difference > 1e-4 * largest:
            raise ValueError(
                "The kernel is not symmetric: k(x, z) and k(z, x) differ by up to "
                f"{difference:.3g}. With kernel='precomputed', fit takes K(train, train), with "
                "rows and columns in one order, and not the features."
            )

    def _tile(self, down: slice, across: slice) -> Array:
        if self.kernel.kind == "precomputed":
            return self.X[self._rows[down, None], self._rows[across]]
        values = self.kernel(self.X[self._rows[down]], self.X[self._rows[across]])
        if self.kernel.kind == "rbf" and down == across:
            np.fill_diagonal(values, 1)
        return values

    def upper_tiles(self, stride: int = 1) -> Iterator[tuple[slice, slice, Array]]:
        """Yield new blocks on and above the diagonal, each small enough to stay in cache."""
        # A block's kernel makes four copies of its points.
        room = spare_floats() // (16 * max(1, self.X.size // self.X.shape[0]))
        size = max(1, min(_TILE, room)) * stride
        spans = [slice(top, top + size, stride) for top in range(0, len(self), size)]
        for down, across in combinations_with_replacement(spans, 2):
            yield down, across, self._tile(down, across)

    def upper_strips(self, height: int) -> Iterator[tuple[int, Array]]:
        """Yield each `height` rows of a Gaussian kernel, from the diagonal on, after their top."""
        X, tiles = self.X, self._tiles if self.X.shape[1] <= FEW_FEATURES else None
        space = np.empty(len(self) * (len(self) + height) // 2)  # one block takes larger pages
        for top in range(0, len(self), height):
            down, across = self._rows[top : top + height], self._rows[top:]
            strip, space = np.split(space, [len(down) * len(across)])
            strip = strip.reshape(len(down), len(across))
            if tiles:
                tiles.store(X, down, X, across, strip)
            else:
                for left in range(0, len(across), 8 * height):
                    span = slice(left, left + 8 * height)
                    strip[:, span] = self.kernel(X[down], X[across[span]])
            np.fill_diagonal(strip, 1)
            yield top, strip

    def fill_upper(self, matrix: Array, scale: float) -> None:
        """Write the upper triangle, times `scale`, into `matrix`."""
        is_gaussian = self.kernel.kind == "rbf"
        tiles = self._tiles if is_gaussian and self.X.shape[1] <= FEW_FEATURES else None
        if not (tiles and tiles.upper_triangle(np.ascontiguousarray(self.X), self._rows, matrix)):
            for down, across, tile in self.upper_tiles():
                np.multiply(tile, scale, matrix[down, across])
            return
        np.fill_diagonal(matrix, 1)
        if scale != 1:
            for n, row in enumerate(matrix):
                row[n:] *= scale

    @property
    def cost(self) -> float:
        """Roughly the multiplications that one entry of a product costs."""
        if self.kernel.kind in ("linear", "precomputed"):
            return 0.0
        return self.X.shape[1] + 16.0 if self._tiles else 100.0

    @property
    def is_dear(self) -> bool:
        """Whether a value costs far more to compute than to read from memory."""
        return self.cost > FEW_FEATURES + 16

    def whole(self) -> Array:
        """Return the matrix of all points, to keep but not to change."""
        if self._tiles is None:
            K = self.block(np.arange(len(self)))
            return K.copy() if np.may_share_memory(K, self.space) else K
        self._tiles.gram(self.X, self._rows, K := np.empty((len(self), len(self))))
        return K

    @cached_property
    def is_stored(self) -> bool:
        """Whether the caller gave this very matrix, so that the block of all points is free."""
        return self.kernel.kind == "precomputed" and self._is_everything(self._rows)

    def _is_everything(self, rows: Indices) -> bool:
        return self.X.flags.c_contiguous and np.array_equal(rows, np.arange(len(self.X)))

    def block(self, points: Indices, roughly: bool = False) -> Array:
        """Return the square matrix among `points`, for reading until any next call."""
        rows = self._rows[points]
        if self.kernel.kind == "precomputed" and self._is_everything(rows):
            return self.X
        if self._tiles is None and self.kernel.kind != "precomputed":
            return square_matrix(self.kernel, self.X[rows])
        K = self.scratch(len(points), len(points))
        if self._tiles is not None:
            self._tiles.gram(self.X, rows, K, roughly)
        else:
            take_square(self.X, rows, K)
        return K

    def scratch(self, height: int, width: int) -> Array:
        """Return room that any next call, of any `Gram` in this thread, may overwrite."""
        size = height * width
        if len(self.space) < size <= _KEPT_ENTRIES:
            if len(getattr(_kept, "space", ())) < size:
                self.space = _kept.space = np.empty(0)
                _kept.space = np.empty(min(_KEPT_ENTRIES, 81 * size // 64))
            self.space = _kept.space
        elif len(self.space) < size:
            self.space = _kept.space = np.empty(0)
            self.space = np.empty(max(size, min(25 * size // 16, _REUSED_ENTRIES)))
        return self.space[:size].reshape(height, width)

    @property
    def is_wide(self) -> bool:
        """Whether the points have many features."""
        return self._tiles is not None and self.X.shape[1] > _WIDE

    @property
    def is_worth_storing(self) -> bool:
        """Whether products with a large matrix take far longer if it is not stored."""
        width = 5 * _WIDE if self._tiles and self.kernel.kind == "rbf" else _WIDE
        return self.cost > width + 16 or sparse.issparse(self.X)

    def source(self) -> Source | None:
        """Return that from which compiled loops compute single rows, or None if they cannot."""
        X, rows = self.X, self._rows
        if not numba_enabled():
            return None
        if sparse.issparse(X):
            linked = link(*self._form, X) if 24 * X.nnz < spare_floats() else None
            return linked and Source(links=linked[0], degree=linked[1])
        if self.kernel.kind == "precomputed":
            return Source(rows, X=read_only(X)) if X.flags.c_contiguous else None
        if self._tiles is None or not self._tiles.compiles(X, X):
            return None
        X, origin, scale, coef0, degree = self._tiles.recipe(X)
        form, room = (origin, scale, coef0, degree == GAUSSIAN), np.empty((1, X.shape[1] + 2))
        panels = run_twin(Tiles.__module__, "pack", X, rows, *form, X)
        return None if panels is None else Source(rows, panels, X, origin, degree, room)

    def roughness(self) -> Array | None:
        """Return `Tiles.roughness` for every point."""
        return None if self._tiles is None else self._tiles.roughness(self.X, self._rows)

    def times(
        self, points: Indices, columns: Indices, weights: Array, roughly: bool = False
    ) -> Array:
        """Return ``K[points][:, columns] @ weights``; `roughly` allows single precision."""
        X, kernel = self.X, self.kernel
        if not (len(points) and len(columns)):
            return np.zeros(len(points))
        rows, columns = self._rows[points], self._rows[columns]
        if self._tiles is not None and roughly:
            size = np.abs(weights).max() or 1.0
            singles: Any = (weights[:, None] / size).astype(np.float32)
            return size * self._tiles.times(X, rows, X, columns, singles)[:, 0]
        if self._tiles is not None and kernel.kind != "linear":
            return self._tiles.times(X, rows, X, columns, weights[:, None])[:, 0]
        if kernel.kind == "precomputed":
            total = np.zeros(len(X))  # whole rows are contiguous, and K is symmetric
            for column, weight in zip(columns.tolist(), weights.tolist(), strict=True):
                blas.daxpy(X[column], total, len(X), weight)
            return total[rows]
        if kernel.kind == "linear":
            w = sum(weights[part] @ X[columns[part]] for part in self._chunks(len(columns)))
            return (X @ w)[rows] if 4 * len(rows) > X.shape[0] else X[rows] @ w
        total = np.zeros(len(rows))
        for across in self._chunks(len(columns)):
            centres = X[columns[across]]
            for down in self._chunks(len(rows)):
                total[down] += kernel.apply(X[rows[down]], centres, weights[across])
        return total

    def outputs(self, points: Indices, coefficients: Array, roughly: bool) -> Array:
        """Return ``K[points] @ coefficients``, using the symmetry among those that have one."""
        support, is_own = (coefficients != 0).nonzero()[0], coefficients[points] != 0
        if roughly or not (self._tiles and self.cost) or np.count_nonzero(is_own) < len(support):
            return self.times(points, support, coefficients[support], roughly)
        own, sums = points[is_own], np.empty(len(points))
        sums[is_own] = self._tiles.square_times(self.X, self._rows[own], coefficients[own])
        sums[~is_own] = self.times(points[~is_own], support, coefficients[support])
        return sums

    def _chunks(self, count: int) -> list[slice]:
        X = self.X
        height = max(16, _CHUNK_ENTRIES * X.shape[0] // max(1, X.size))
        return [slice(top, top + height) for top in range(0, count, height)]

    def bias_shifts(self) -> Array:
        """Return what centring took from the bias, for a coefficient of 1 on each point."""
        return (
            np.zeros(len(self)) if self._origin is None else -dense(self.X @ self._origin.T)[:, 0]
        )

    def bias_shift(self, coefficients: Array) -> float:
        """Return what centring took from the bias."""
        return 0.0 if self._origin is None else -(self._origin @ (coefficients @ self.X)).item()
