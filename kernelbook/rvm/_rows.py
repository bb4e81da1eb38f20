"""The training rows in a form that does not depend on their order."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from kernelbook._shared.messages import warn_unconverged
from kernelbook._typing import Array, Indices, Matrix
from kernelbook.kernels._sparse import dense, on_columns

# A feature whose spread is below this share of the largest feature adds under 1e-9 to x'z.
_SMALLEST_SPREAD = 3e-5


@dataclass(frozen=True)
class Rows:
    """Row numbers into the caller's data."""

    index: Indices  # the observations
    weights: Array  # how often each counts
    centres: Indices  # the rows that offer a basis function
    points: Indices  # for each observation, the place in `centres` of the row with its inputs

    @property
    def places_of_centres(self) -> Indices:
        """Where each centre stands in `index`."""
        places = np.empty(self.index.max() + 1, dtype=np.intp)
        places[self.index] = np.arange(len(self.index))
        return places[self.centres]


def distinct_rows(X: Matrix, t: Array, weights: Array, merge: bool) -> Rows:
    """Drop rows of zero weight and, if `merge`, sort the rest and merge repeats into weights.

    The evidence has many local maxima, and a tie between columns can decide which is reached.
    Sorting settles ties by the data instead of by their order.
    """
    index = weights.nonzero()[0]
    if weights.max() > 1e9:
        raise ValueError(
            "sample_weight counts repeats of a row and can be at most 1e9. Rescale it."
        )
    if len(index) > 1 and weights.sum() < 1.5:
        raise ValueError(
            f"sample_weight counts repeats of a row, and these weights sum to {weights.sum():.3g}, "
            "or about one observation in all. Rescale them to have a mean of 1."
        )
    if not merge:
        return Rows(index, weights[index], index, np.arange(len(index)))
    X = _ranks(X)[:, None] if sparse.issparse(X) else X
    order = index[X[index, 0].argsort()]
    leading = X[order, 0]
    if (leading[1:] > leading[:-1]).all():  # as is usual, the first feature settles everything
        return Rows(order, weights[order], order, np.arange(len(order)))
    index = index[np.lexsort((t[index], *X[index].T[::-1]))]
    new_point = np.append(True, (X[index[1:]] != X[index[:-1]]).any(axis=1))
    new_row = new_point | np.append(True, t[index[1:]] != t[index[:-1]])
    counts = np.add.reduceat(weights[index], np.flatnonzero(new_row))
    centres = np.minimum.reduceat(index, np.flatnonzero(new_point))
    return Rows(index[new_row], counts, centres, np.cumsum(new_point[new_row]) - 1)


def _ranks(X: Matrix) -> Indices:
    """Number sparse rows as their dense forms would sort, with one number for equal rows."""
    signs = np.sign(X.data)
    # Of two rows, the one whose entry comes in the earlier column is decided by that entry's sign.
    entries = np.column_stack([signs, -signs * X.indices, X.data])
    # Big-endian bytes of these integers sort as the numbers do; a row of zeros ends each key.
    bits = (np.vstack([entries, np.zeros(3)]) + 0.0).view(np.int64)
    codes, stored = (bits ^ (bits >> 63 | -(2**63))).astype(">i8"), signs != 0
    spans = map(slice, X.indptr[:-1], X.indptr[1:])
    keys = [codes[span][stored[span]].tobytes() + codes[-1].tobytes() for span in spans]
    rank = {key: n for n, key in enumerate(sorted(set(keys)))}
    return np.array([rank[key] for key in keys])


def used_columns(X: Matrix) -> Indices:
    """Return the columns that are not all zero, or else the first."""
    used = (
        np.unique(X.indices[X.data != 0]) if sparse.issparse(X) else np.flatnonzero(X.any(axis=0))
    )
    return used.astype(np.intp) if len(used) else np.zeros(1, dtype=np.intp)


def warn_of_lost_features(X: Matrix) -> None:
    """Warn if a feature varies too little to show in inner products beside the largest one."""
    columns = used_columns(X)
    X = on_columns(X, columns) if sparse.issparse(X) else X[:, columns]
    X = X / (abs(X).max() or 1)
    spread = dense(X.max(axis=0) - X.min(axis=0)).ravel()
    lost = np.flatnonzero((spread > 0) & (spread < _SMALLEST_SPREAD))
    if len(lost):
        warn_unconverged(
            f"Feature {columns[lost[0]]} varies by only {spread[lost[0]]:.1e} of the largest value "
            "in X, so the fit cannot resolve it through this kernel. Standardize X."
        )
