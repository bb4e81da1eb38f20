"""Rows of a Gram matrix, computed when a step first needs them."""

from typing import NamedTuple

import numpy as np

from kernelbook._typing import Array, Indices
from kernelbook.kernels._gram import Gram, Source
from kernelbook.kernels._tiles import STRIP

# The stages of a problem. An unscored one holds the scores of ``u = 0``.
DONE, GOING, UNSCORED = 0, 1, 2


class Rows(NamedTuple):
    """The points lie in blocks between `edges`, and a row is computed one block at a time.

    If `places` is empty, `K` is the whole matrix. Otherwise `places` gives each point's row of `K`,
    or -1, and then whether each block of that row is there. `left` counts the rows of `K` and the
    kernel values that may still be used; the second is negative once either is spent.
    """

    K: Array
    edges: Indices
    diagonal: Array
    places: Indices = np.empty((0, 0), dtype=np.intp)
    left: Indices = np.zeros(2, dtype=np.intp)
    source: Source = Source()


def whole_rows(K: Array, edges: Indices) -> Rows:
    """Wrap a stored matrix."""
    # Numba would compile everything again for a read-only array.
    return Rows(np.require(K, requirements=["C", "W"]), edges, K.diagonal().copy())


def rows_on_demand(gram: Gram, edges: Indices, height: int, n_values: int) -> Rows | None:
    """Make room for `height` rows, of which `n_values` entries may be computed, if Numba works."""
    if (source := gram.source()) is None:
        return None
    K = gram.scratch(height, -(-len(gram) // STRIP) * STRIP)
    places = np.zeros((len(gram), len(edges)), dtype=np.intp)
    places[:, 0] = -1
    return Rows(K, edges, gram.signed_diagonal, places, np.array([height, n_values]), source)
