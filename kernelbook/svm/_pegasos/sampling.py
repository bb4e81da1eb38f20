"""Which rows Pegasos visits, in what order, and where their centre lies."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from kernelbook._typing import Array, Indices, Matrix
from kernelbook.kernels._sparse import is_far_out, moved, origin_of

# Short epochs are joined up to this length, which hides Python's overhead and still lets
# Ctrl-C through between calls of the compiled loop.
_STEPS_PER_CALL = 65_536
# Whole weights up to this mean are taken as counts. Larger ones would make an epoch too long.
_LARGEST_MEAN_COUNT = 16
_ENTRIES_PER_BLOCK = 32_768


def canonical_order(X: Matrix, labels: Indices) -> Indices:
    """Sort the rows along a fixed direction, so that a fit does not depend on how they came."""
    direction = np.random.default_rng(0).uniform(1, 2, X.shape[1])
    return sorting_order(row_products(X, direction), labels)


def row_products(X: Matrix, w: Array) -> Array:
    """Return ``X @ w``. Unlike BLAS, einsum rounds equal rows alike wherever they stand."""
    return np.asarray(X @ w if sparse.issparse(X) else np.einsum("nd,d->n", X, w))


def sorting_order(keys: Array, tie_breakers: Array | Indices) -> Indices:
    """Return ``np.lexsort((tie_breakers, keys))``, several times sooner.

    NumPy sorts 16-bit integers in linear time. Two such sorts order the keys by their leading 32
    bits, and only keys that then tie are compared in full.
    """
    bits = (keys - keys[0] + 0.0).view(np.int64)  # adding zero turns -0 into 0
    leading = (bits ^ (bits >> 63 | -(2**63))) >> 32  # in the keys' order, if read as unsigned
    order = np.argsort(leading.astype(np.uint16), kind="stable")
    order = order[np.argsort((leading >> 16).astype(np.uint16)[order], kind="stable")]
    close = np.diff(leading[order]) == 0
    places = np.flatnonzero(np.append(close, False) | np.append(False, close))
    tied = order[places]
    order[places] = tied[np.lexsort((tie_breakers[tied], keys[tied]))]
    return order


def are_counts(weights: Array) -> bool:
    """Return whether the weights are few enough whole numbers to be taken as repeated rows."""
    mean = weights.sum() / np.count_nonzero(weights)
    return bool(mean <= _LARGEST_MEAN_COUNT and np.all(weights == weights.round()))


def weight_per_visit(weights: Array) -> float:
    """Return the weight that earns a row one visit in each epoch."""
    return 1.0 if are_counts(weights) else float(weights.sum() / np.count_nonzero(weights))


def near_zero(X: Matrix) -> tuple[Matrix, Array]:
    """Return sparse rows measured from an origin near them if they need one, and that origin.

    The steps centre a sparse row only by subtracting inner products, which cancels digits.
    """
    if not (sparse.issparse(X) and is_far_out(X)):
        return X, np.zeros(X.shape[1])
    origin = origin_of(X)
    return moved(X, origin), origin.toarray()[0]


def visits(
    rows: Indices, shares: Array, n_epochs: int, rng: np.random.Generator, shuffle: bool
) -> Iterator[tuple[int, Indices]]:
    """Yield the number of epochs finished, and the rows to visit to get there.

    On average, an epoch visits ``rows[i]`` ``shares[i]`` times. Repeating a heavy row adds less
    noise than lengthening its step.
    """
    whole = bool(np.all(shares == shares.round()))
    epoch = np.repeat(rows, shares.astype(np.intp)) if whole else rows[shares > 0]
    together = max(1, _STEPS_PER_CALL // len(epoch)) if len(epoch) else n_epochs
    # Applying one random permutation again and again costs a tenth of shuffling afresh, and on
    # an epoch this long it will not come back to an earlier order.
    deal = rng.permutation(len(epoch)) if whole and shuffle and together == 1 else None
    for first in range(0, n_epochs, together):
        count = min(together, n_epochs - first)
        if deal is not None:
            order = epoch = epoch.take(deal)
        elif whole:
            block = np.tile(epoch, (count, 1))
            order = (rng.permuted(block, axis=1) if shuffle else block).ravel()
        else:
            # Systematic sampling: each count is its share, rounded up or down at random.
            marks = np.floor(np.append(0, np.cumsum(shares)) + rng.random((count, 1)))
            order = np.repeat(np.tile(rows, count), np.diff(marks).astype(np.intp).ravel())
            order = rng.permutation(order) if shuffle else order
        yield first + count, order


def moments(X: Matrix, weights: Array) -> tuple[Array, float]:
    """Return the weighted mean of the rows, and the mean of the features' variances."""
    shares = weights / weights.sum()
    mean = np.asarray(X.T @ shares if sparse.issparse(X) else np.einsum("n,nd->d", shares, X))
    squares = _mean_squared_norm(X, shares) - mean @ mean
    if sparse.issparse(X):
        return mean, max(float(squares), 0.0) / len(mean)
    if squares > 1e-3 * (mean @ mean):
        return mean, float(squares) / len(mean)
    # That difference cancels digits far from the origin, so centre the rows first.
    squares, height = 0.0, max(1, _ENTRIES_PER_BLOCK // len(mean))
    for top in range(0, len(X), height):
        block = X[top : top + height] - mean
        squares += shares[top : top + height] @ np.einsum("nd,nd->n", block, block)
    return mean, float(squares) / len(mean)


def _mean_squared_norm(X: Matrix, shares: Array) -> float:
    if shares.min() == shares.max():
        entries = X.data if sparse.issparse(X) else X.ravel()
        total = float(entries @ entries)
        if total < np.inf:  # the mean may be finite where the sum is not
            return total / len(shares)
    if sparse.issparse(X):
        return float((shares @ type(X)((X.data**2, X.indices, X.indptr), X.shape)).sum())
    return float(shares @ np.einsum("nd,nd->n", X, X))
