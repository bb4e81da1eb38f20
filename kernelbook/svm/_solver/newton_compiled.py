"""Newton's method on a changing basis of variables: the compiled twin of `Subproblem.newton`.

The basis keeps a triangular R with ``R.T @ R = K + s E``, where E is 1 between variables of one
equality. E changes nothing along a feasible direction, but leaves R singular only if such a
direction is flat. A variable that meets a bound leaves R by rotations, and a violator joins by one
substitution. So the basis stays near the rank of K, however many variables SMO has left free.

Row k of `white` is R's inverse transpose times the indicator of equality k, and the last row is
that times the scores less their biases.
"""

import numpy as np

from kernelbook._shared.compiled import helper
from kernelbook._typing import Array, Indices
from kernelbook.svm._solver.rows import Rows
from kernelbook.svm._solver.steps_compiled import FAR, Shape, fetch, point_of, push, subtract

_DAMPING = 1e-13  # of the diagonal, since K is often singular
BAND = 8  # rows of R that are factorized together. Its side is a multiple of this.
_FLAT = 1e-9  # a squared pivot below this share of the diagonal opens a flat direction


@helper(_nrt=False, fastmath=True)
def _dot(a: Array, b: Array) -> float:
    total = 0.0
    for n in range(len(a)):
        total += a[n] * b[n]
    return total


# Not fused: LLVM would fuse its vector loop and its scalar one differently, and choose by address.
@helper(_nrt=False)
def _rotate(above: Array, below: Array, c: float, s: float, out: Array, rest: Array) -> None:
    for n in range(len(below)):
        a, b = above[n], below[n]
        out[n], rest[n] = c * a + s * b, c * b - s * a


@helper(_nrt=False)
def _remove(R: Array, white: Array, k: int, size: int, spare: Array) -> None:
    """Delete column k of R, and restore the triangle."""
    for i in range(k + 1):
        row = R[i, k:size]
        for n in range(len(row) - 1):
            row[n] = row[n + 1]
    carried, other = spare[0], spare[1]  # two, so that no loop reads what it writes
    for n in range(k, size - 1):
        carried[n] = R[k, n]
    for i in range(k, size - 1):
        length = np.sqrt(carried[i] ** 2 + R[i + 1, i + 1] ** 2)
        c, s = carried[i] / length, R[i + 1, i + 1] / length
        _rotate(carried[i:], R[i + 1, i + 1 : size], c, s, R[i, i:], other[i:])
        carried, other = other, carried
        for g in range(3):
            a, b = white[g, i], white[g, i + 1]
            white[g, i], white[g, i + 1] = c * a + s * b, c * b - s * a


@helper(_nrt=False)
def _substitute(R: Array, x: Array) -> None:
    """Overwrite x with the solution of ``R.T @ y = x``."""
    for i in range(len(x)):
        x[i] /= R[i, i]
        subtract(x[i + 1 :], x[i], R[i, i + 1 :])


@helper(_nrt=False, fastmath={"contract"})
def _eliminate(R: Array, i: int, k: int, start: int, end: int) -> None:
    """Eliminate rows i to i + 3 from rows k and k + 1, in one pass."""
    first, second = R[k, start:end], R[k + 1, start:]
    a, b, c, d = R[i, start:], R[i + 1, start:], R[i + 2, start:], R[i + 3, start:]
    p = R[i, k], R[i + 1, k], R[i + 2, k], R[i + 3, k]
    q = R[i, k + 1], R[i + 1, k + 1], R[i + 2, k + 1], R[i + 3, k + 1]
    for n in range(len(first)):
        w, x, y, z = a[n], b[n], c[n], d[n]
        first[n] = first[n] - p[0] * w - p[1] * x - p[2] * y - p[3] * z
        second[n] = second[n] - q[0] * w - q[1] * x - q[2] * y - q[3] * z


@helper(_nrt=False)
def _enlist(rows: Rows, shape: Shape, split: int, count: int, numbers: Indices) -> int:
    """List the first of the queue as the basis; return how many have their rows."""
    for i in range(count):
        n = numbers[5, i]
        numbers[0, i], numbers[1, i] = n, point_of(rows, shape, n)
        numbers[2, i], numbers[3, i] = fetch(rows, shape, n), n >= split
        if numbers[2, i] < 0:
            return i
    return count


@helper(_nrt=False)
def _factor(K: Array, scale: float, numbers: Indices, count: int, R: Array) -> int:
    """Fill R for a whole basis, in bands that stay in cache. Return how far no pivot is flat."""
    points, places, groups = numbers[1], numbers[2], numbers[3]
    for top in range(0, count, BAND):
        end = min(top + BAND, count)
        for k in range(top, end):
            values, row, group = K[places[k]], R[k], groups[k]
            for n in range(np.uintp(top), np.uintp(count)):
                row[n] = values[np.uintp(points[n])] + scale * (groups[n] == group)
        for i in range(0, top, 4):
            for k in range(top, end, 2):
                _eliminate(R, i, k, top, count)
        for k in range(top, end):
            row, own = R[k, k:count], abs(K[places[k], points[k]]) + scale
            for i in range(top, k):
                subtract(row, R[i, k], R[i, k:])
            if not row[0] > _FLAT * own:
                return k
            pivot = np.sqrt(row[0] + _DAMPING * own)
            for n in range(len(row)):
                row[n] *= 1 / pivot
            row[0] = pivot
    return count


@helper(_nrt=False)
def _direction(R: Array, white: Array, groups: Indices, biases: Array, d: Array) -> None:
    """Move the biases to their best values, and put the Newton step in `d`."""
    size = len(d)
    a, b, y = white[0, :size], white[1, :size], white[2, :size]
    n_second = 0
    for i in range(size):
        n_second += groups[i]
    for _ in range(2):  # twice, because one pass leaves too much rounding error
        first = second = 0.0
        if n_second == 0:
            first = _dot(a, y) / _dot(a, a)
        elif n_second == size:
            second = _dot(b, y) / _dot(b, b)
        else:
            aa, ab, bb, ay, by = _dot(a, a), _dot(a, b), _dot(b, b), _dot(a, y), _dot(b, y)
            first, second = (bb * ay - ab * by) / (aa * bb - ab * ab), 0.0
            second = (by - ab * first) / bb
        subtract(y, first, a)
        subtract(y, second, b)
        biases[0] += first
        biases[1] += second
    first = second = 0.0
    for i in range(size - 1, -1, -1):
        d[i] = (y[i] - _dot(d[i + 1 :], R[i, i + 1 :])) / R[i, i]
        first, second = first + d[i] * (1 - groups[i]), second + d[i] * groups[i]
    for i in range(size):
        d[i] -= second / n_second if groups[i] else first / (size - n_second)


@helper(_nrt=False)
def extremes(u: Array, v: Array, lower: Array, upper: Array, a: int, b: int) -> tuple[float, float]:
    """Return the highest score that can rise, and the lowest that can fall, from a to b."""
    top, bottom = -FAR, FAR
    for n in range(a, b):
        top = max(top, v[n] if u[n] < upper[n] else -FAR)
        bottom = min(bottom, v[n] if u[n] > lower[n] else FAR)
    return top, bottom


@helper(_nrt=False)
def _candidates(
    u: Array, v: Array, lower: Array, upper: Array, split: int, biases: Array, tol: float,
    is_basic: Indices, most: int, queue: Indices, wishes: Array,
) -> int:  # fmt: skip
    """Queue the free variables outside the basis, then the `most` worst violators; count them."""
    count = 0
    for n in range(len(u)):
        if not is_basic[n] and lower[n] < u[n] < upper[n]:
            queue[count] = n
            count += 1
    first = count
    for n in range(len(u) if most else 0):
        excess = v[n] - biases[int(n >= split)]
        wish = excess if u[n] == lower[n] else -excess if u[n] == upper[n] else 0.0
        if wish <= tol or is_basic[n] or lower[n] == upper[n]:
            continue
        if count < first + most:
            count += 1
        elif wish <= wishes[count - 1]:
            continue
        k = count - 1
        while k > first and wishes[k - 1] < wish:
            queue[k], wishes[k] = queue[k - 1], wishes[k - 1]
            k -= 1
        queue[k], wishes[k] = n, wish
    return count


@helper(_nrt=False)
def newton(
    rows: Rows, shape: Shape, u: Array, v: Array, lower: Array, upper: Array, tol: float,
    max_steps: int, most_work: float, R: Array, reals: Array, numbers: Indices,
) -> tuple[int, float, bool]:  # fmt: skip
    """Descend in place with a basis that fits R; return the steps, the work, and if R filled.

    `reals` and `numbers` are scratch, of 12 and 6 rows.
    """
    N, K, room = len(u), rows.K, len(R)
    split, scale = shape[0] if shape[3] else N, 0.0
    white, spare, d, column = reals[:3], reals[3:5], reals[5], reals[6]
    scored, old_u, old_v, wishes = reals[7], reals[8], reals[9], reals[10]
    basis, points, places, groups = numbers[0], numbers[1], numbers[2], numbers[3]
    is_basic, queue, biases = numbers[4], numbers[5], reals[11]
    for n in range(N):
        is_basic[n], scored[n] = 0, u[n]  # v lags behind u, and belongs to `scored`
        scale += abs(rows.diagonal[point_of(rows, shape, n)]) / N
    size, steps, work, is_stuck, scale = np.intp(0), 0, 0.0, False, scale if scale else 1.0
    was_full = False
    while steps < max_steps and work < most_work and not is_stuck:
        gap = 0.0
        for g, a, b in ((0, 0, split), (1, split, N)):
            top, bottom = extremes(u, v, lower, upper, a, b)
            gap = max(gap, top - bottom)
            biases[g] = (top + bottom) / 2 if top - bottom > -FAR / 2 else 0.0
        if not gap > tol:
            break
        for i in range(size):
            biases[groups[i]] = v[basis[i]]
        for i in range(size):
            white[2, i] = v[basis[i]] - biases[groups[i]]
        _substitute(R, white[2, :size])
        for n in range(N):
            old_u[n], old_v[n] = u[n], v[n]
        most = 4 + size // 3 if steps else 0
        count = _candidates(
            u, v, lower, upper, split, biases, tol / 4, is_basic, most, queue, wishes
        )
        is_first, ready = steps == 0, np.intp(0)
        if is_first and not size:
            width = _enlist(rows, shape, split, min(count, room), numbers)
            size = ready = _factor(K, scale, numbers, width, R)
            for i in range(size):
                is_basic[basis[i]], white[0, i], white[1, i] = 1, 1 - groups[i], groups[i]
                white[2, i] = v[basis[i]] - biases[groups[i]]
            for g in range(3):
                _substitute(R, white[g, :size])
            work += size * (30 + width * (2 + size / 200))
        for turn in range(ready, count + 1):
            if turn < count and size < room and work < most_work and steps < max_steps:
                n = queue[turn]
                group, is_free = int(n >= split), lower[n] < u[n] < upper[n]
                row, score = fetch(rows, shape, n), v[n] - biases[int(n >= split)]
                if row < 0:
                    is_stuck = True
                    continue
                for i in range(size):
                    column[i] = K[row, points[i]]
                    score -= column[i] * (u[basis[i]] - scored[basis[i]])
                    column[i] += scale * (groups[i] == group)
                work += 30 + 2 * size
                if not is_free and (score if u[n] == lower[n] else -score) <= tol / 4:
                    continue
                new, point = column[:size], point_of(rows, shape, n)
                _substitute(R, new)
                own = abs(rows.diagonal[point]) + scale
                square = rows.diagonal[point] + scale - _dot(new, new)
                work += size * (8 + size / 10)
                if not square > -1e-6 * own:  # the kernel is indefinite here, so leave it to SMO
                    continue
                R[size, size] = pivot = np.sqrt(abs(square) + _DAMPING * own)
                for i in range(size):
                    R[i, size] = new[i]
                for g in range(3):
                    target = score if g == 2 else 1.0 * (g == group)
                    white[g, size] = (target - _dot(new, white[g])) / pivot
                basis[size], points[size], places[size], groups[size] = n, point, row, group
                is_basic[n], size = 1, size + 1
                if is_free and square > _FLAT * own:
                    continue
            elif turn < count:
                is_stuck, was_full = True, was_full or size == room
                continue
            while size and steps < max_steps:
                _direction(R, white, groups, biases, d[:size])
                length, first = 1.0, int(np.intp(-1))
                for i in range(size):
                    n = basis[i]
                    space = (upper[n] if d[i] > 0 else lower[n]) - u[n]
                    if abs(space) < length * abs(d[i]):
                        length, first = space / d[i], i
                steps, work = steps + 1, work + 100 + size * (20 + size / 10)
                for i in range(size):
                    n, change = basis[i], length * d[i]
                    edge = upper[n] if d[i] > 0 else lower[n]
                    arrives = i == first or abs(edge - u[n]) <= abs(change) * (1 + 1e-13)
                    u[n] = edge if arrives and d[i] else u[n] + change
                    white[2, i] *= 1 - length
                if first < 0:
                    break
                n = basis[first]
                push(rows, shape, places[first], u[n] - scored[n], v)
                _remove(R, white, first, size, spare)
                is_basic[n], scored[n], size = 0, u[n], size - 1
                work += N / 4 + size * (10 + size / 8)
                for k in range(4):
                    for i in range(first, size):
                        numbers[k, i] = numbers[k, i + 1]
        for i in range(size):
            n = basis[i]
            push(rows, shape, places[i], u[n] - scored[n], v)
            scored[n] = u[n]
        work += N * (6 + size / 4)
        gain = 0.0
        for n in range(N):
            gain += (u[n] - old_u[n]) * ((v[n] + old_v[n]) / 2 - biases[int(n >= split)])
        if not gain > 0:  # rounding has taken over
            for n in range(N):
                u[n], v[n], scored[n] = old_u[n], old_v[n], old_u[n]
            is_stuck |= not is_first or gain != 0 or steps == 0
    return steps, work, was_full
