"""The inner loop of the pooled relevance vector machine; `tableau` explains the method."""

import math

import numpy as np

from kernelbook._shared.compiled import compiled
from kernelbook._typing import Array, Indices, Mask
from kernelbook.rvm._engine.posterior_compiled import accumulate
from kernelbook.rvm._formulas.factors import SMALLEST_NEW_SHARE, SMALLEST_PRIOR_SHARE


@compiled(_nrt=False)
def climb_in_place(
    T: Array, state: Array, saved: Array, scales: Array, applied: Indices, frozen: Mask,
    first: int, last: int, tol: float,
) -> int:  # fmt: skip
    """Take greedy steps, saved from row `first` up to `last`, and return the first unused row."""
    alpha, b, diagonal, G_diagonal, bounds = state[0], state[1], state[2], state[3], state[4]
    size, factors = len(b), scales[1]
    for k in range(first, last):
        # Bounds on twice the gains, free of branches and logarithms, rule out nearly every weight.
        for j in range(size):
            active = alpha[j] < np.inf
            precision = -1 / diagonal[j] if active else 1.0
            s = precision - alpha[j] if active else diagonal[j]
            theta, old = b[j] * b[j] * precision * precision / s, -alpha[j] * diagonal[j]
            fit = theta * old if active else theta
            ratio = fit if theta > 1 else old
            # ln r >= 2 (r - 1) / (r + 1) above 1, and (r - 1 / r) / 2 below.
            above, below = 2 if ratio > 1 else ratio + 1, ratio + 1 if ratio > 1 else 2 * ratio
            bound = fit - (1 if theta > 1 else theta) - (ratio - 1) * above / below
            is_new = s > SMALLEST_NEW_SHARE * G_diagonal[j] + 1e-150
            may_gain = (theta > 1) & (bound > 2 * tol) & (active | is_new)
            bounds[j] = np.inf if active & (not theta > 1) else bound if may_gain else -np.inf
        # The others are judged as `best_moves` does.
        i, best, top = -1, np.inf, -np.inf
        for j in range(size):
            if bounds[j] <= top:
                continue
            active, s, q = alpha[j] < np.inf, diagonal[j], b[j]
            if active:
                if s >= 0:  # rounding has used up a variance
                    return k
                s, q = -1 / s - alpha[j], -q / s
            if s <= 0:
                s, q = 1e-150, 0.0
            wanted = s * s / (q * q - s) if q * q > s else np.inf
            least = SMALLEST_PRIOR_SHARE * G_diagonal[j]
            if wanted < least and wanted < alpha[j]:
                wanted = least if least < alpha[j] else alpha[j]
            old, new = 1 / (1 + s / alpha[j]), 1 / (1 + s / wanted)
            gain = q * q / s * (old - new) - math.log(old / new)
            merit = gain if active else 0.999 * gain
            if (merit > top) & ((gain > 2 * tol) | (wanted == np.inf)) & (not frozen[j]):
                i, best, top = j, wanted, merit
        if i < 0:
            return k
        for row in range(applied[i], k):
            factors[row] = scales[0, row] * saved[row, i]
        accumulate(T[i], factors, saved, applied[i], k, np.intp(0), size)
        u, active, b_i = saved[k], alpha[i] < np.inf, b[i]
        for j in range(size):
            u[j] = T[i, j]
        if active and best < np.inf:
            change = best - alpha[i]
            scale = change / (1 - change * diagonal[i])
        else:
            scale = -1 / (diagonal[i] if active else diagonal[i] + best)
            for j in range(size):
                T[i, j] = T[j, i] = 0.0
            for row in range(k):
                saved[row, i] = 0.0
            u[i], b[i] = (1.0 if active else -1.0), 0.0
            T[i, i] = diagonal[i] = -alpha[i] if active else 0.0
        alpha[i], scales[0, k], applied[i] = best, scale, k
        for j in range(size):
            diagonal[j] += scale * u[j] * u[j]
            b[j] += scale * b_i * u[j]
    return last
