"""SMO and Newton's method by turns: the compiled twin of `Subproblem.solve_narrowly`.

Work is counted in rough nanoseconds, from sizes alone, so that it is the same in every run.
"""

import numpy as np

from kernelbook._shared.compiled import compiled, helper
from kernelbook._typing import Array, Indices
from kernelbook.kernels._tiles_compiled import aligned
from kernelbook.svm._solver.newton_compiled import BAND, extremes, newton
from kernelbook.svm._solver.rows import DONE, GOING, UNSCORED, Rows
from kernelbook.svm._solver.steps_compiled import Shape, fetch, point_of, push, smo

_EPSILON = float(np.finfo(float).eps)
_STEP_WORK = 100  # of a step, beyond one for each variable
_FEWEST_NARROWED, _MOST_NARROWED = 128, 2048
_FIRST_RANK = 64
_NOISE_MARGIN = 50  # rounding errors, below which steps only chase those that they add


@helper(_nrt=False)
def _survey(
    rows: Rows, shape: Shape, u: Array, v: Array, lower: Array, upper: Array, kept: Indices
) -> tuple[int, int, float, float]:
    """List the variables that are near to moving.

    Return their number, that of the free ones, the violation, and a score's rounding error.
    """
    split = shape[0] if shape[3] else len(u)
    count, n_free, widest, level, squares, largest = 0, 0, 0.0, 0.0, 0.0, 0.0
    for a, b in ((0, split), (split, len(u))):
        top, bottom = extremes(u, v, lower, upper, a, b)
        gap = max(top - bottom, 0.0)
        for n in range(a, b):
            rises, falls = u[n] < upper[n], u[n] > lower[n]
            kept[count] = n
            count += (rises & (v[n] >= bottom - gap / 4)) | (falls & (v[n] <= top + gap / 4))
            n_free += rises & falls
            own = abs(rows.diagonal[point_of(rows, shape, n)])
            squares, largest = squares + u[n] * own * u[n], max(largest, own)
        widest, level = max(widest, gap), max(level, abs(top) if gap else 0.0)
    return count, n_free, widest, _EPSILON * (np.sqrt(squares * largest) + 8 * level)


@helper(_nrt=False)
def _copy_few(rows: Rows, shape: Shape, kept: Indices, K: Array, points: Indices) -> bool:
    """Copy the kernel among the `kept` variables; return whether the rows sufficed."""
    for i in range(len(kept)):
        points[i] = point_of(rows, shape, kept[i])
    for i in range(len(kept)):
        place = fetch(rows, shape, kept[i])
        if place < 0:
            return False
        row, target = rows.K[place], K[i]
        for j in range(len(kept)):
            target[j] = row[np.uintp(points[j])]
    return True


@compiled()
def descend(
    rows: Rows, layout: Indices, is_split: bool, state: tuple[Array, Array, Array, Array],
    tols: Array, max_steps: Indices, stages: Indices, steps: Indices, most_work: float,
    largest: int,
) -> int:  # fmt: skip
    """Do what `DirectSolver._descend` does, with no matrix wider than `largest`.

    Return how many problems remain once `most_work` or the rows are spent.
    """
    total, longest = 0.0, 3
    for k in range(len(layout)):
        longest = max(longest, layout[k, 2] - layout[k, 0] + 1)
    reals, numbers = np.empty((12, longest)), np.empty((6, longest), np.intp)
    for k in range(len(layout)):
        a, b = layout[k, 0], layout[k, 2]
        shape, size = (layout[k, 1] - a, layout[k, 3], layout[k, 4], is_split), b - a
        u, v, lower, upper = state[0][a:b], state[1][a:b], state[2][a:b], state[3][a:b]
        for turn in range(2 * size if stages[k] == UNSCORED else 0):
            n = turn % size  # all rows come first, so that v is scored wholly or not at all
            place = fetch(rows, shape, n) if u[n] else 0
            if place < 0:
                return len(layout) - k
            if u[n] and turn >= size:
                push(rows, shape, place, u[n], v)
        stages[k], work, credit, rank = min(stages[k], GOING), 0.0, 0.0, _FIRST_RANK
        first_gap = 0.0
        while stages[k] == GOING:
            if max(work, total) >= most_work or rows.left[1] < 0:
                return len(layout) - k
            count, n_free, gap, noise = _survey(rows, shape, u, v, lower, upper, numbers[0])
            goal, left = max(tols[k], _NOISE_MARGIN * noise), max_steps[k] - steps[k]
            if not (gap > goal and left):
                stages[k] = DONE
                break
            # The rank is unknown, so a small basis is tried first.
            width = min(n_free, rank)
            price = 3000 + 20 * size + n_free * size + width * (100 + width * (5 + width / 200))
            price *= min(1.0, 0.3 + size / 400)  # on a tiny problem, one call ends the work
            first_gap = max(first_gap, gap)
            if 1e4 * goal < gap < 0.01 * first_gap:  # the bounds are found, and SMO has far to go
                price /= 2
            if credit > price and rank < 3 * largest:
                room = min(size, largest, rank, 2 * n_free + 64)
                side = -(-room // BAND) * BAND
                R = aligned(side * side, reals).reshape(side, side)
                taken, spent, is_full = newton(
                    rows, shape, u, v, lower, upper, goal, left, 4 * work, R, reals, numbers
                )
                steps[k], work = steps[k] + taken, work + spent
                credit = credit - spent if is_full and room == rank else -spent / 4
                rank *= 3 if is_full and room in (rank, largest) else 1
                continue
            kept, part, form = numbers[0, :count], rows, shape
            few, burst = (u, v, lower, upper), min(40, 4 + size // 2) + size // 8 + steps[k] // 16
            is_narrow = count <= min(0.6 * size, largest, _MOST_NARROWED) and work > 2 * count**2
            if is_narrow and size >= _FEWEST_NARROWED:
                K, points, edges = np.empty((count, count)), numbers[1], numbers[2, :3]
                if not _copy_few(rows, shape, kept, K, points):
                    continue
                edges[0], edges[1], edges[2] = 0, 0, count
                for i in range(count):
                    n = kept[i]
                    reals[3, i], reals[4, i], reals[5, i] = u[n], v[n], lower[n]
                    reals[6, i], reals[7, i] = upper[n], rows.diagonal[points[i]]
                    edges[1] += n < shape[0] or not is_split
                part = Rows(K, edges, reals[7], rows.places[:0], rows.left, rows.source)
                form, burst = (edges[1], np.intp(0), np.intp(1), is_split), 100 + 5 * count
                few = reals[3, :count], reals[4, :count], reals[5, :count], reals[6, :count]
            taken = smo(part, form, few[0], few[1], few[2], few[3], goal, min(left, burst), reals)
            spent = taken * (len(few[0]) + _STEP_WORK) + 10.0 * size
            for i in range(count if len(few[0]) < size else 0):
                n, spent = kept[i], spent + count + size / 4
                if reals[3, i] != u[n]:
                    push(rows, shape, fetch(rows, shape, n), reals[3, i] - u[n], v)
                    u[n] = reals[3, i]
            steps[k], work, credit = steps[k] + taken, work + spent, credit + spent
            if not taken and rows.left[1] >= 0:
                stages[k] = DONE
        total += work
    return 0
