"""The twin of `batches.improve` for a regression, whose batches are too short for Python."""

import math

import numpy as np

from kernelbook._shared.compiled import compiled, helper
from kernelbook._typing import Array, Indices, Mask
from kernelbook.rvm._engine.batches import FLATTEST, STEPS_PER_WEIGHT
from kernelbook.rvm._engine.posterior import Data, Space
from kernelbook.rvm._engine.posterior_compiled import posterior
from kernelbook.rvm._engine.rows_compiled import accumulate
from kernelbook.rvm._engine.run import LARGEST_ROUNDING, RESOLUTION
from kernelbook.rvm._engine.tableau_compiled import climb_in_place

# What the next attempt changes.
_NOTHING, _BATCH, _NOISE, _SLIDE = range(4)


@helper(_nrt=False)
def _lay_tableau(
    data: Data, space: Space, size: int, beta: float, T: Array, state: Array, saved: Array,
    scales: Array, applied: Indices,
) -> None:  # fmt: skip
    """Do the work of `Tableau`, but leave its product as the first `size` saved rows."""
    gram, projection, active, work, zero = data[0], data[1], space[0], space[1], np.intp(0)
    alpha, b, diagonal, G_diagonal, outside = state[0], state[1], state[2], state[3], state[4]
    for j in range(len(b)):
        outside[j], G_diagonal[j], applied[j] = beta * (alpha[j] == np.inf), beta * gram[j, j], 0
        b[j], diagonal[j] = outside[j] * projection[j], outside[j] * gram[j, j]
    for i in range(len(b)):
        share = 1.0 if outside[i] else 0.0
        for j in range(len(b)):
            T[i, j] = share * outside[j] * gram[i, j]
    for i in range(size):
        row, own, scale, whitened = saved[i], active[i], 1 / work[i, i], work[i, size]
        for j in range(len(b)):
            row[j] = outside[j] * gram[own, j]
        for k in range(i):
            scales[1, k] = -work[k, i]
        row[own] = scales[0, i] = -1.0
        accumulate(row, scales[1], saved, zero, i, zero, len(b))
        for j in range(len(b)):
            row[j] *= scale
            diagonal[j] -= row[j] * row[j]
            b[j] -= whitened * row[j]


@helper(_nrt=False)
def _newton_step(space: Space, size: int, alpha: Array, root: Array, U: Array, x: Array) -> None:
    """Fill `x` as `batches._newton_step` does. `root` and `U` are room to work in."""
    active, work, vectors, _ = space
    m, factors, zero = vectors[0], vectors[2], np.intp(0)
    for i in range(size):
        for j in range(size):
            root[i, j], U[i, j] = work[i, size + 1 + j], 0.0
    for i in range(size):
        row, own = U[i], alpha[active[i]]
        for k in range(size):
            factors[k] = root[k, i]
        accumulate(row, factors, root, i, size, i, size)
        x[i] = (own * (m[i] * m[i] + row[i]) - 1) / 2
        for j in range(i, size):
            unit = math.sqrt(own * alpha[active[j]])
            W = (i == j) - unit * row[j]
            row[j] = (unit * m[i] * m[j] - W / 2) * W
        for k in range(i):
            factors[k] = -U[k, i] / U[k, k]
            x[i] += factors[k] * x[k]
        accumulate(row, factors, U, zero, i, i, size)
        row[i] = row[i] if abs(row[i]) > FLATTEST else FLATTEST
    reach = 1.0
    for i in range(size - 1, -1, -1):
        x[i] = x[i] if U[i, i] > 0 else -x[i]
        for j in range(i + 1, size):
            x[i] -= U[i, j] * x[j]
        x[i] /= U[i, i]
        length = -x[i] if x[i] < 0 else x[i] / 10
        reach = length if length > reach else reach
    for i in range(size):
        x[i] /= reach


@compiled(_nrt=False)
def improve(
    data: Data, space: Space, T: Array, state: Array, saved: Array, scales: Array,
    applied: Indices, frozen: Mask, trace: Array, beta: float, max_beta: float, least: int,
    tol: float, noise_first: bool,
) -> int:  # fmt: skip
    """Move the precisions in ``state[5]``, and return how many steps follow the start in `trace`.

    The last model is left in `space`. A `max_beta` of zero holds the noise. The result is -1 if
    the start has no Cholesky factor.
    """
    trial, alpha, x, active, count = state[0], state[5], state[6], space[0], data[5]
    last, n_steps, stage, share, noise = np.intp(0), least, _NOISE * noise_first, 1.0, beta
    is_stale, goes_on, slides = True, True, False
    while True:
        if is_stale and not posterior(data, space, alpha, beta, trace[last]):
            return -1
        if last + 1 == len(trace) or not (goes_on or stage):
            return last
        now, trial_beta, is_stale = trace[last], beta, False
        size, least_gain = int(now[1]), RESOLUTION * now[3] if RESOLUTION * now[3] > tol else tol
        for j in range(len(alpha)):
            trial[j] = alpha[j]
        if stage == _NOTHING:
            _lay_tableau(data, space, size, beta, T, state, saved, scales, applied)
            end = size + n_steps
            goes_on = end == climb_in_place(
                T, state, saved, scales, applied, frozen, size, end, least_gain / 2
            )
            stage, slides, is_changed = _BATCH, goes_on, False
            for j in range(len(alpha)):
                is_changed |= trial[j] != alpha[j]
                slides &= (trial[j] < np.inf) == (alpha[j] < np.inf)
            if not is_changed:
                stage, share, goes_on = _NOISE, 1.0, False
                n_steps = min(2 * n_steps, max(least, STEPS_PER_WEIGHT * size))
                continue
        elif stage == _NOISE:
            if share == 1:
                freedom = count - now[5] if count - now[5] > 1e-9 * count else 1e-9 * count
                noise = freedom / now[4] if freedom < max_beta * now[4] else max_beta
                gain = (freedom * math.log(noise / beta) - (noise - beta) * now[4]) / 2
                share = 1.0 if gain > least_gain else 0.0
            if share < 1 / 8:
                stage, share = _SLIDE, 1.0
                continue
            trial_beta = beta * (noise / beta) ** share
        else:
            if not slides or size < 2 or share < 1 / 4:
                stage = _NOTHING
                continue
            if share == 1:
                _newton_step(space, size, alpha, saved, T, x)
            for i in range(size):
                trial[active[i]] /= 1 + share * x[i]
        new = trace[last + 1]
        exists = posterior(data, space, trial, trial_beta, new)
        is_certain = (new[3] <= LARGEST_ROUNDING) | (new[3] <= now[3])
        if exists & is_certain & (new[0] >= now[0] - now[3]):
            for j in range(len(alpha)):
                alpha[j] = trial[j]
            goes_on |= stage == _NOISE
            if stage == _BATCH:
                n_steps = min(2 * n_steps, max(least, STEPS_PER_WEIGHT * int(new[1])))
            last, beta, stage, share = last + 1, trial_beta, (stage + 1) % 4, 1.0
        elif stage == _BATCH:
            for j in range(len(alpha)):
                frozen[j] |= (n_steps == 1) & (trial[j] != alpha[j])
            n_steps, stage, goes_on, is_stale = max(1, n_steps // 4), _NOTHING, True, True
        else:
            share, is_stale = share / (2 if (stage == _NOISE) & (share == 1) else 4), True
