"""The arrays through which a regression's posterior passes to and from compiled code.

That code allocates nothing, which makes it much quicker to compile.
"""

from typing import TypeAlias

import numpy as np

from kernelbook._typing import Array, Indices

ROUNDING = 8 * float(np.finfo(float).eps)  # of the log evidence, for each unit of its terms
# The entries of a summary: the log evidence, the number K of weights, β, the evidence's rounding
# error, the sum of the squared residuals and the number of well-determined weights.
SUMMARY = 6
EVIDENCE, SIZE, BETA, ERROR, SQUARES, DETERMINED = range(SUMMARY)

# A basis's Φ'Φ, Φ't and values; the targets, their weights and the sum of those.
Data: TypeAlias = tuple[Array, Array, Array, Array, Array, float]
# The places of the K weights; the rows [L', L⁻¹βΦ't, L⁻¹] for the precision LL'; m, the diagonal
# of Σ and a spare row; the scores.
Space: TypeAlias = tuple[Indices, Array, Array, Array]


def new_space(n_weights: int, n_rows: int) -> Space:
    """Allocate room for the posterior of at most `n_weights` weights."""
    work, vectors = np.empty((n_weights, 2 * n_weights + 1)), np.empty((3, n_weights))
    return np.empty(n_weights, np.intp), work, vectors, np.empty(n_rows)
