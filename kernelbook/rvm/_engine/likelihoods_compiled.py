"""The twin of `Categorical.solve` for few weights, where NumPy's calls outlast its sums."""

import numpy as np

from kernelbook._shared.compiled import compiled, helper
from kernelbook._typing import Array, Indices


@helper(fastmath={"reassoc", "contract"}, _nrt=False)
def _dot(a: Array, b: Array) -> float:
    total = 0.0
    for k in range(len(a)):
        total += a[k] * b[k]
    return total


@helper(fastmath={"contract"}, _nrt=False)
def _add(target: Array, factor: float, source: Array) -> None:
    for k in range(len(target)):
        target[k] += factor * source[k]


@helper(_nrt=False)
def _log_posterior(
    values: Array, outputs: Indices, labels: Indices, weights: Array, alpha: Array, w: Array,
    work: Array,
) -> float:  # fmt: skip
    """Also fill `work` with each class's scores, its probabilities, and one less those."""
    scores, y, rest = work[0], work[1], work[2]
    height = 0.0
    for k in range(len(scores)):
        for n in range(len(labels)):
            scores[k, n] = 0.0
    for i in range(len(w)):
        _add(scores[outputs[i]], w[i], values[i])
        height -= alpha[i] * w[i] ** 2 / 2
    for n in range(len(labels)):
        top, others = 0, 0.0
        for k in range(len(scores)):
            top = k if scores[k, n] > scores[top, n] else top
        for k in range(len(scores)):
            y[k, n] = 1.0 if k == top else np.exp(scores[k, n] - scores[top, n])
            others += 0.0 if k == top else y[k, n]
        share = 1 / (1 + others)
        for k in range(len(scores)):
            y[k, n] *= share
            rest[k, n] = others * share if k == top else 1 - y[k, n]
        height += weights[n] * (scores[labels[n], n] - scores[top, n] - np.log1p(others))
    return height


@helper(_nrt=False)
def _newton_step(
    values: Array, outputs: Indices, labels: Indices, weights: Array, alpha: Array, w: Array,
    work: Array, L: Array, step: Array,
) -> float:  # fmt: skip
    """Fill in the factor and the step, and return the rate at which the log posterior rises."""
    y, rest, bent, residual = work[1], work[2], work[3], work[4]
    for k in range(len(y)):
        for n in range(len(labels)):
            residual[k, n] = weights[n] * (rest[k, n] if labels[n] == k else -y[k, n])
    for i in range(len(w)):
        own = outputs[i]
        for k in range(len(y)):
            other, sign = (rest[k], 1.0) if k == own else (y[k], -1.0)
            for n in range(len(labels)):
                bent[k, n] = sign * weights[n] * y[own, n] * other[n] * values[i, n]
        for j in range(i + 1):
            entry = _dot(bent[outputs[j]], values[j]) - _dot(L[i, :j], L[j])
            L[i, j] = entry / L[j, j] if j < i else np.sqrt(entry + alpha[i])
        gradient = _dot(residual[own], values[i]) - alpha[i] * w[i]
        step[i] = (gradient - _dot(L[i, :i], step)) / L[i, i]
    rate = _dot(step, step)
    for i in range(len(w) - 1, -1, -1):
        step[i] /= L[i, i]
        _add(step[:i], -step[i], L[i])
    return float(rate)


@compiled()
def mode(
    values: Array, outputs: Indices, labels: Indices, weights: Array, n_classes: int, alpha: Array,
    start: Array, tol: float,
) -> tuple[float, Array, Array, Array]:  # fmt: skip
    """Return a softmax model's highest log posterior, the mode, the factor and the scores.

    The first is NaN if Newton's method met any trouble.
    """
    size, work = len(alpha), np.empty((5, n_classes, len(labels)))
    L, step, w, trial = np.zeros((size, size)), np.empty(size), start.copy(), np.zeros(size)
    height = _log_posterior(values, outputs, labels, weights, alpha, w, work)
    if not height >= -weights.sum() * np.log(n_classes):  # which zero weights attain
        w = np.zeros(size)
        height = _log_posterior(values, outputs, labels, weights, alpha, w, work)
    for _ in range(100):
        rate = _newton_step(values, outputs, labels, weights, alpha, w, work, L, step)
        if rate <= tol:
            return height, w, L, work[0]
        length = 1.0
        while length > 1e-18:
            for i in range(size):
                trial[i] = w[i] + length * step[i]
            higher = _log_posterior(values, outputs, labels, weights, alpha, trial, work)
            if higher >= height * (1 + 1e-10) + length * rate / 4:
                break
            length /= 2
        if length <= 1e-18:
            break
        w, trial, height = trial, w, higher
    return np.nan, w, L, work[0]
