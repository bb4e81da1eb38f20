"""The sum of scaled rows, in which the compiled loops of a regression spend their time."""

import numpy as np

from kernelbook._shared.compiled import helper
from kernelbook._typing import Array


@helper(fastmath={"contract"}, _nrt=False)
def accumulate(
    out: Array, factors: Array, rows: Array, first: int, last: int, left: int, right: int
) -> None:
    """Add ``factors[first:last] @ rows[first:last, left:right]`` to ``out[left:right]``."""
    for a in range(first, last, 4):  # four rows at a time spare loads and stores of `out`
        b, c, d = a + (a + 1 < last), a + 2 * (a + 2 < last), a + 3 * (a + 3 < last)
        fa, fb, fc, fd = (
            factors[a],
            factors[b] * (b > a),
            factors[c] * (c > a),
            factors[d] * (d > a),
        )
        for j in range(np.uintp(left), np.uintp(right)):  # unsigned, so that it is vectorized
            out[j] += fa * rows[a, j] + fb * rows[b, j] + (fc * rows[c, j] + fd * rows[d, j])
