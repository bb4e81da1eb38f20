"""The twin of `Gaussian.solve` for a few weights, where NumPy's calls cost more than its sums."""

import numpy as np

from kernelbook._shared.compiled import compiled
from kernelbook._typing import Array


@compiled(fastmath={"reassoc", "contract"})
def _dot(a: Array, b: Array) -> float:
    total = 0.0
    for k in range(len(a)):
        total += a[k] * b[k]
    return total


@compiled(fastmath={"contract"})
def _add(target: Array, factor: float, source: Array) -> None:
    for k in range(len(target)):
        target[k] += factor * source[k]


@compiled()
def posterior(
    gram: Array,
    projection: Array,
    values: Array,
    t: Array,
    weights: Array,
    alpha: Array,
    beta: float,
) -> tuple[float, float, float, Array, Array, Array, Array, Array]:
    """Return ln |ΣA|, the misfit, a condition number, and the arrays of a `Model`.

    The logarithm is not finite if the Cholesky factor does not exist.
    """
    size = len(alpha)
    L, root = np.zeros((size, size)), np.zeros((size, size))
    m, variance, scores = np.zeros(size), np.zeros(size), np.zeros((1, len(t)))
    G_diagonal = np.zeros(size)
    misfit = log_shrinkage = condition = 0.0
    for i in range(size):  # a row of the factor L, of its inverse, and of the forward substitution
        for j in range(i):
            L[i, j] = (beta * gram[i, j] - _dot(L[i, :j], L[j])) * root[j, j]
            _add(root[i, : j + 1], -L[i, j], root[j])
        G_diagonal[i] = beta * gram[i, i]
        pivot = G_diagonal[i] + alpha[i] - _dot(L[i, :i], L[i])
        L[i, i], root[i, i] = np.sqrt(pivot), 1.0
        for j in range(i + 1):
            root[i, j] /= L[i, i]
            variance[j] += root[i, j] ** 2
        m[i] = (beta * projection[i] - _dot(L[i, :i], m)) / L[i, i]
        log_shrinkage += np.log(alpha[i]) - np.log(pivot)
    for i in range(size - 1, -1, -1):
        m[i] /= L[i, i]
        _add(m[:i], -m[i], L[i])
        _add(scores[0], m[i], values[i])
        misfit += alpha[i] * m[i] ** 2
        condition += (G_diagonal[i] + alpha[i]) * variance[i]
    for n in range(len(t)):
        misfit += beta * weights[n] * (t[n] - scores[0, n]) ** 2
    return log_shrinkage, misfit, condition, m, root, variance, G_diagonal, scores
