"""The twin of `Gaussian.solve` for few weights, where NumPy's calls outlast its sums."""

import math

import numpy as np

from kernelbook._shared.compiled import compiled, helper
from kernelbook._typing import Array
from kernelbook.rvm._engine.posterior import (
    BETA,
    DETERMINED,
    ERROR,
    EVIDENCE,
    ROUNDING,
    SIZE,
    SQUARES,
    Data,
    Space,
)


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


@compiled(fastmath={"contract", "reassoc"}, _nrt=False)
def posterior(data: Data, space: Space, alpha: Array, beta: float, summary: Array) -> bool:
    """Fill `space` and `summary` for the weights of finite `alpha`; return whether that worked."""
    gram, projection, values, t, weights, count = data
    active, work, vectors, scores = space
    m, variance, factors = vectors[0], vectors[1], vectors[2]
    size = zero = np.intp(0)
    for j in range(len(alpha)):
        active[size] = j
        size += alpha[j] != np.inf  # so that a NaN spoils the result
    log_shrinkage = penalty = condition = squares = determined = 0.0
    for i in range(size):  # one elimination gives a row of the factor and of its inverse
        row, own = work[i], active[i]
        for j in range(size):
            row[j], row[size + 1 + j] = beta * gram[own, active[j]], 0.0
            factors[j] = -work[j, i] if j < i else 0.0
        row[i] += alpha[own]
        row[size], row[size + 1 + i], variance[i] = beta * projection[own], 1.0, 0.0
        accumulate(row, factors, work, zero, i, i, size + 1 + i)
        log_shrinkage += math.log(alpha[own]) - math.log(row[i])
        scale = 1 / math.sqrt(row[i])
        for j in range(np.uintp(i), np.uintp(size + 2 + i)):
            row[j] *= scale
        root = row[size + 1 :]
        for j in range(i + 1):
            variance[j] += root[j] * root[j]
    for n in range(len(t)):
        scores[n] = 0.0
    for i in range(size - 1, -1, -1):
        rest, own = work[i, size], active[i]
        for j in range(np.uintp(i + 1), np.uintp(size)):
            rest -= work[i, j] * m[j]
        m[i] = factors[own] = rest / work[i, i]
        accumulate(scores, factors, values, own, own + 1, zero, len(t))
        penalty += alpha[own] * m[i] * m[i]
        condition += (beta * gram[own, own] + alpha[own]) * variance[i]
        determined += 1 - alpha[own] * variance[i]
    for n in range(len(t)):
        squares += weights[n] * (t[n] - scores[n]) * (t[n] - scores[n])
    height = (count * math.log(beta / (2 * math.pi)) - beta * squares - penalty) / 2
    summary[EVIDENCE], summary[SIZE], summary[BETA] = height + log_shrinkage / 2, size, beta
    summary[ERROR] = ROUNDING * (condition + abs(height) + len(t))
    summary[SQUARES], summary[DETERMINED] = squares, determined
    return bool(abs(summary[EVIDENCE]) < np.inf)
