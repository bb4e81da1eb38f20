"""The twin of `batches.improve` for a regression, whose batches are too short for Python."""

import math

import numpy as np

from kernelbook._shared.compiled import compiled, helper
from kernelbook._typing import Array, Indices, Mask
from kernelbook.rvm._engine.batches import FLATTEST, STEPS_PER_WEIGHT
from kernelbook.rvm._engine.posterior import DETERMINED, ERROR, EVIDENCE, SIZE, SQUARES, Data, Space
from kernelbook.rvm._engine.posterior_compiled import accumulate, posterior
from kernelbook.rvm._engine.run import LARGEST_ROUNDING, RESOLUTION
from kernelbook.rvm._engine.tableau_compiled import climb_in_place

# The kinds of step, in the order in which they are attempted.
_BATCH, _NOISE, _SLIDE = range(3)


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

    The rows of `state` before that are a `Tableau`'s, and the last is room to work in. The last
    model is left in `space`. A `max_beta` of zero holds the noise. The result is -1 if the start
    has no Cholesky factor.
    """
    trial, alpha, x, active, count = state[0], state[5], state[6], space[0], data[5]
    last, n_steps, kind, share = 0, least, _NOISE * noise_first, 1.0
    is_stale, goes_on, slides = True, True, False
    while True:  # each turn makes one attempt; a refused one leaves `space` stale
        if is_stale and not posterior(data, space, alpha, beta, trace[last]):
            return -1
        if last + 1 == len(trace) or (kind == _BATCH and not goes_on):
            return last
        now, new, trial_beta, is_stale = trace[last], trace[last + 1], beta, False
        size, least_gain = int(now[SIZE]), max(tol, RESOLUTION * now[ERROR])
        for j in range(len(alpha)):
            trial[j] = alpha[j]
        is_changed = True
        if kind == _BATCH:
            _lay_tableau(data, space, size, beta, T, state, saved, scales, applied)
            end = size + n_steps
            goes_on = slides = end == climb_in_place(
                T, state, saved, scales, applied, frozen, size, end, least_gain / 2
            )
            is_changed = False
            for j in range(len(alpha)):
                is_changed |= trial[j] != alpha[j]
                slides &= (trial[j] < np.inf) == (alpha[j] < np.inf)
        elif kind == _NOISE:
            freedom, squares = max(count - now[DETERMINED], 1e-9 * count), now[SQUARES]
            noise = freedom / squares if freedom < max_beta * squares else max_beta
            gain = (freedom * math.log(noise / beta) - (noise - beta) * squares) / 2
            is_changed = (gain > least_gain) & (share >= 1 / 8)
            trial_beta = beta * (noise / beta) ** share
        elif slides & (size > 1) & (share >= 1 / 4):
            _newton_step(space, size, alpha, saved, T, x)
            for i in range(size):
                trial[active[i]] /= 1 + share * x[i]
        else:
            is_changed = False
        if is_changed:
            exists = posterior(data, space, trial, trial_beta, new)
            is_certain = new[ERROR] <= max(LARGEST_ROUNDING, now[ERROR])
            is_stale = not (exists & is_certain & (new[EVIDENCE] >= now[EVIDENCE] - now[ERROR]))
        if not is_stale:
            for j in range(len(alpha)):
                alpha[j] = trial[j]
            if is_changed:
                last, beta, goes_on = last + 1, trial_beta, goes_on | (kind == _NOISE)
            if kind == _BATCH:
                longest = max(least, STEPS_PER_WEIGHT * int(trace[last, SIZE]))
                n_steps, goes_on = min(2 * n_steps, longest), goes_on & is_changed
            kind, share = (kind + 1) % 3, 1.0
        elif kind == _BATCH:
            for j in range(len(alpha)):
                frozen[j] |= (n_steps == 1) & (trial[j] != alpha[j])
            n_steps, goes_on = n_steps // 4 or 1, True
        else:
            share /= 2 if (kind == _NOISE) & (share == 1) else 4
