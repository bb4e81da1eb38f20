"""The twin of `Gaussian.solve` for few weights, where NumPy's calls outlast its sums."""

import math

import numpy as np

from kernelbook._shared.compiled import compiled
from kernelbook._typing import Array
from kernelbook.rvm._engine.posterior import ROUNDING, Data, Space
from kernelbook.rvm._engine.rows_compiled import accumulate


@compiled(fastmath={"contract", "reassoc"}, _nrt=False)
def posterior(data: Data, space: Space, alpha: Array, beta: float, summary: Array) -> bool:
    """Fill `space` and `summary` for the weights of finite `alpha`; return whether that worked."""
    gram, projection, values, t, weights, count = data
    active, work, vectors, scores = space
    m, variance, factors = vectors[0], vectors[1], vectors[2]
    size = zero = np.intp(0)
    for j in range(len(alpha)):
        active[size] = j
        size += alpha[j] < np.inf
    log_shrinkage = penalty = condition = squares = determined = 0.0
    for i in range(size):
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
    summary[0], summary[1], summary[2] = height + log_shrinkage / 2, size, beta
    summary[3] = ROUNDING * (condition + abs(height) + len(t))
    summary[4], summary[5] = squares, determined
    return bool(abs(summary[0]) < np.inf)
