"""Fast Gaussian, polynomial and sigmoid kernels, for dense rows in tiles that stay in the cache.

Two entries appended to each point make each kernel a function of one inner product:
``(x, |x|^2, 1) @ (2 gamma z, -gamma, -gamma |z|^2)`` is the Gaussian's exponent, and
``(x, |x|^2, 1) @ (gamma z, 0, coef0)`` the argument of the power or of tanh.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from kernelbook._shared.compiled import numba_enabled, run_twin
from kernelbook._shared.threads import share, share_rows
from kernelbook._typing import Array, Indices, Matrix
from kernelbook.kernels._sparse import row_sums

# Expanding |x - z|^2 costs the exponent about 1e-16 times gamma |z|^2.
LARGEST_EXPONENT = 1e5
# Past these sizes a BLAS matrix product beats the compiled loops.
_MOST_FEATURES, _MOST_OUTPUTS = 1024, 16
_TILE_ENTRIES = 32_768
_CALL_OPERATIONS = 2**31  # compiled code returns this often, so that Ctrl-C is heard
# These stand for a degree in a `Recipe`. A stored point is its row of kernel values.
SIGMOID, GAUSSIAN, STORED = -2, -1, 0
STRIP = 32  # a row on its own is computed in multiples of this many columns
FEW_FEATURES = 64  # with more, inner products cost more than exponentials
FEW_POINTS = 600  # a model this small does not repay compiling
_BANDS = 8  # of equal area, into which threads divide a triangle
_BAND = 128  # rows of a triangle that NumPy computes at a time

# The points, their origin, and the scale, coef0 and degree of `_tiles_compiled.evaluate`.
Recipe: TypeAlias = tuple[Array, Array, float, float, int]


class Links(NamedTuple):
    """Sparse points and then their features, as the rows of one CSR matrix: each lists the other.

    The inner product in a kernel is a sum over the paths between two points, plus both `offsets`.
    """

    starts: Indices = np.empty(0, dtype=np.intp)
    targets: Indices = np.empty(0, dtype=np.intp)
    values: Array = np.empty(0)
    offsets: Array = np.empty(0)


@dataclass(frozen=True, eq=False)
class Tiles:
    """A kernel prepared for a set of points. Rows are given by index, so that none is copied."""

    origin: Array
    gamma: float
    coef0: float = 0.0
    degree: int = GAUSSIAN
    may_compile: bool = True

    def times(self, X: Array, rows: Indices, Z: Array, columns: Indices, weights: Array) -> Array:
        """Return ``kernel(X[rows], Z[columns]) @ weights``, for weights of shape (M, K).

        The compiled loops work in the precision of the weights.
        """
        out = np.zeros((len(rows), weights.shape[1]))
        if not out.size:
            return out
        height = max(256, _CALL_OPERATIONS // max(1, len(columns) * (X.shape[1] + 16)))
        by_output = np.ascontiguousarray(weights.T) if weights.shape[1] <= _MOST_OUTPUTS else None

        compiles = by_output is not None and self.compiles(X, Z)

        def fill(part: slice) -> None:
            if not (compiles and self._evaluate(X, rows[part], Z, columns, out[part], by_output)):
                for down, across, tile in self._tiles(X, rows[part], Z, columns):
                    out[part][down] += tile @ weights[across]

        for top in range(0, len(rows), height):
            end = min(top + height, len(rows))
            if compiles:
                share_rows(fill, top, end, row_cost=len(columns) * (X.shape[1] + 16))
            else:  # BLAS may round a row differently in another span
                fill(slice(top, end))
        return out

    def square_times(self, X: Array, rows: Indices, weights: Array) -> Array:
        """Return ``kernel(X[rows], X[rows]) @ weights`` for a vector, from one triangle."""
        size, done = len(rows), []
        cost = size * size // 2 * (X.shape[1] + 16)
        # Each band sums apart, so that the rounding does not depend on which thread takes it.
        count = _BANDS * (1 + cost // (_BANDS * _CALL_OPERATIONS))
        tops = (size * (1 - np.sqrt(1 - np.arange(count + 1) / count))).astype(int).tolist()
        total, sums = np.zeros(size), np.empty((_BANDS, 1, size))

        def fill(band: int) -> None:
            own, out = rows[tops[band] : tops[band + 1]], sums[band % _BANDS]
            done.append(self._evaluate(X, own, X, rows, out, weights[None], tops[band]))

        for first in range(0, count if size > FEW_POINTS and self.compiles(X, X) else 0, _BANDS):
            sums.fill(0)
            share(fill, range(first, first + _BANDS))
            total += sums.sum(axis=0)[0]
        return total if done and all(done) else self.times(X, rows, X, rows, weights[:, None])[:, 0]

    def store(self, X: Array, rows: Indices, Z: Array, columns: Indices, out: Array) -> None:
        """Store ``kernel(X[rows], Z[columns])`` in `out`."""
        if not (self.compiles(X, Z) and self._evaluate(X, rows, Z, columns, out)):
            for down, across, tile in self._tiles(X, rows, Z, columns):
                out[down, across] = tile

    def gram(self, X: Array, rows: Indices, out: Array, roughly: bool = False) -> None:
        """Store ``kernel(X[rows], X[rows])`` in `out`; `roughly` allows single precision."""
        if self.upper_triangle(X, rows, out, mirrors=True, roughly=roughly):
            return
        for top in range(0, len(rows), _BAND):
            end = top + _BAND
            self.store(X, rows[top:end], X, rows[top:], out[top:end, top:])
            out[end:, top:end] = out[top:end, end:].T

    def upper_triangle(
        self, X: Array, rows: Indices, out: Array, mirrors: bool = False, roughly: bool = False
    ) -> bool:
        """Do the same if Numba can, below the diagonal only if it `mirrors`; say whether it did."""
        done: list[bool] = []
        no_weights: Any = np.empty((0, 0), np.float32 if roughly else float)

        def fill(part: slice) -> None:
            done.append(self._evaluate(X, rows[part], X, rows, out[part], no_weights, part.start))
            if mirrors:
                done.append(run_twin(__name__, "mirror", out, part.start, part.stop) is not None)

        if self.compiles(X, X):
            share_rows(fill, 0, len(rows), len(rows) * (X.shape[1] + 16) // 2, is_triangle=True)
        return bool(done) and all(done)

    def compiles(self, X: Array, Z: Array) -> bool:
        """Return whether the compiled loops take these points."""
        is_contiguous = X.flags.c_contiguous and Z.flags.c_contiguous
        suits = self.may_compile and is_contiguous and X.shape[1] <= _MOST_FEATURES
        return suits and numba_enabled()

    def roughness(self, X: Array, rows: Indices) -> Array | None:
        """Return how many times the rounding of a double each row suffers in single precision.

        None means that single precision is no quicker here, or would leave its range.
        """
        if not (self.degree == GAUSSIAN and self.compiles(X, X) and 1e-20 < self.gamma < 1e20):
            return None
        blocks = (X[rows[top : top + 1024]] - self.origin for top in range(0, len(rows), 1024))
        norms = np.concatenate([np.einsum("nd,nd->n", block, block) for block in blocks])
        return 2.0**29 * (1 + self.gamma * norms)

    def recipe(self, X: Array) -> Recipe:
        """Return what a compiled loop needs to compute the kernel among the rows of X."""
        scale = _scale(self.gamma, self.degree)
        return read_only(X), self.origin, scale, self.coef0, self.degree

    def _evaluate(
        self,
        X: Array,
        rows: Indices,
        Z: Array,
        columns: Indices,
        out: Array,
        weights: Array | None = None,
        diagonal: int | None = None,
    ) -> bool:
        X, *form = self.recipe(X)
        weights = read_only(np.empty((0, 0)) if weights is None else weights)
        rest = (weights, out, -len(rows) if diagonal is None else diagonal)
        points = (X, rows, read_only(Z), columns)
        return run_twin(__name__, "evaluate", *points, *form, *rest) is not None

    def _tiles(
        self, X: Array, rows: Indices, Z: Array, columns: Indices
    ) -> Iterator[tuple[slice, slice, Array]]:
        gaussian, D = self.degree == GAUSSIAN, X.shape[1]
        span = min(max(2**19 // D, 64), 2048)  # rows extended at a time
        for first in range(0, len(columns), span):
            right = self._extend(Z[columns[first : first + span]])
            norms = right[:, D].copy()
            right[:, :D] *= 2 * self.gamma if gaussian else self.gamma
            right[:, D] = -self.gamma if gaussian else 0
            right[:, D + 1] = -self.gamma * norms if gaussian else self.coef0
            right = np.ascontiguousarray(right.T)
            height = max(_TILE_ENTRIES // len(norms), 256 if D > 64 else 32)
            for start in range(0, len(rows), span):
                left = self._extend(X[rows[start : start + span]])
                for top in range(0, len(left), height):
                    tile = left[top : top + height] @ right
                    if self.degree > 0:
                        tile = power(tile, self.degree)
                    else:
                        (np.exp if gaussian else np.tanh)(tile, out=tile)
                    down = slice(start + top, start + top + len(tile))
                    yield down, slice(first, first + span), tile

    def _extend(self, points: Array) -> Array:
        points = points - self.origin
        extended = np.ones((len(points), points.shape[1] + 2))
        extended[:, :-2], extended[:, -2] = points, np.einsum("nd,nd->n", points, points)
        return extended


def prepare(
    kind: object, gamma: float, coef0: float, degree: int, Z: Array, may_compile: bool = True
) -> Tiles | None:
    """Return tiles for the centres `Z`, or None if the kernel or the data need the plain route."""
    if (code := _degree(kind, gamma, degree)) is None or not len(Z) or not is_moderate(Z):
        return None
    if code != GAUSSIAN:
        return Tiles(np.zeros(Z.shape[1]), float(gamma), float(coef0), code, may_compile)
    origin = np.einsum("nd->d", Z) / len(Z)
    height = max(1, 2**16 // max(1, Z.shape[1]))
    for top in range(0, len(Z), height):
        block = Z[top : top + height] - origin
        if not 0 <= gamma * np.einsum("nd,nd->n", block, block).max() <= LARGEST_EXPONENT:
            return None
    return Tiles(origin, float(gamma), may_compile=may_compile)


def link(
    kind: object, gamma: float, coef0: float, degree: int, X: Matrix
) -> tuple[Links, int] | None:
    """Return the links of sparse rows and the kernel's degree, or None as `prepare` does."""
    if (code := _degree(kind, gamma, degree)) is None or not (is_moderate(X.data) and gamma < 1e50):
        return None
    scale, norms, by_feature = _scale(gamma, code), row_sums(X, X.data**2), X.tocsc()
    if code == GAUSSIAN and gamma * norms.max() > LARGEST_EXPONENT:
        return None
    starts = np.concatenate([X.indptr, by_feature.indptr[1:] + np.intp(X.nnz)], dtype=np.intp)
    targets = np.concatenate([X.indices + np.intp(len(norms)), by_feature.indices], dtype=np.intp)
    offsets = -scale / 2 * norms if code == GAUSSIAN else np.full(len(norms), coef0 / 2)
    return Links(starts, targets, np.concatenate([scale * X.data, by_feature.data]), offsets), code


def _degree(kind: object, gamma: float, degree: int) -> int | None:
    """Return what stands for a kernel in the compiled loops, if they have it."""
    if kind == "poly" and float(degree).is_integer() and 1 <= degree <= 16:
        return int(degree)
    if kind == "sigmoid" and gamma < 1e50:  # tanh would hide an overflow
        return SIGMOID
    return GAUSSIAN if kind == "rbf" else None


def _scale(gamma: float, degree: int) -> float:
    """Return the inner product's factor. The compiled Gaussian is a power of 2."""
    return float(2 * gamma / math.log(2) if degree == GAUSSIAN else gamma)


def is_moderate(X: Array) -> bool:
    """Return whether no entry is NaN or large enough for its square to overflow."""
    return bool(X.min(initial=0) > -1e100 and X.max(initial=0) < 1e100)


def power(base: Array, degree: int) -> Array:
    """Return ``base ** degree``. NumPy calls the slow general `pow` from the cube upwards."""
    if degree not in range(3, 17):
        return base**degree
    result = base * base
    for _ in range(int(degree) - 2):
        result *= base
    return result


def read_only(array: Array) -> Array:
    """Numba compiles anew for a read-only array, so hand it no other kind."""
    view = array.view()
    view.flags.writeable = False
    return view
