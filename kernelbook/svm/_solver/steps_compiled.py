"""Second-order SMO steps: the compiled twin of `inner._smo`.

A problem's variables lie in two sides, each over one block of the points of a `Rows`. Its `shape`
is the length of the first side, the two blocks, and whether each side has an equality of its own.

A search for the position of a maximum does not vectorize, but a maximum does. So each value carries
its position in its lowest bits.
"""

from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from kernelbook._shared.compiled import helper
from kernelbook._typing import Array
from kernelbook.kernels._tiles import STORED
from kernelbook.kernels._tiles_compiled import fill_row, fill_sparse_row
from kernelbook.svm._solver.rows import Rows

Shape: TypeAlias = tuple[int, int, int, bool]
FAR = 1e300  # stands for infinity, whose lowest bits cannot be set


@intrinsic
def _larger(typing_context: Any, a: Any, b: Any) -> Any:
    """The one form of a maximum of floats that LLVM vectorizes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        real = ir.DoubleType()
        maximum = builder.module.declare_intrinsic(
            "llvm.maxnum", [real], ir.FunctionType(real, [real, real])
        )
        return builder.call(maximum, arguments, fastmath=("nnan", "nsz"))

    return types.float64(types.float64, types.float64), generate


@helper()
def _better(key: float, value: float, position: int, mask: int) -> float:
    marked = np.int64((np.float64(value).view(np.int64) & ~mask) | position).view(np.float64)
    return _larger(key, marked)  # type: ignore[call-arg, no-any-return]


@helper()
def _position(key: float, mask: int, size: int) -> int:
    position = int(np.float64(key).view(np.int64) & mask)
    return position if position < size else 0  # an overflow can leave any bits


@helper(_nrt=False)
def point_of(rows: Rows, shape: Shape, n: int) -> int:
    """Return variable n's point."""
    middle, first, second, _ = shape
    return int(rows.edges[first] + n if n < middle else rows.edges[second] + n - middle)


@helper(_nrt=False)
def _compute(rows: Rows, point: int, block: int) -> None:
    place, a, b = rows.places[point, 0], rows.edges[block], rows.edges[block + 1]
    numbers, panels, X, origin, degree, scratch, links = rows.source
    if len(links.offsets):  # a sparse row is found whole
        fill_sparse_row(links, point, degree, rows.K[place, : len(links.offsets)])
        for n in range(1, len(rows.edges)):
            rows.places[point, n] = 1
        return
    rows.places[point, 1 + block] = 1
    rows.left[1] -= b - a
    x, out = X[numbers[point]], rows.K[place : place + 1]
    if degree != STORED:
        fill_row(x, origin, panels, degree, scratch, out, a, b)
        return
    for j in range(np.uintp(a), np.uintp(b)):
        out[0, j] = x[np.uintp(numbers[j])]


@helper(_nrt=False)
def fetch(rows: Rows, shape: Shape, n: int) -> int:
    """Return the row of K with variable n's kernel values, or -1 if the allowance is spent."""
    point = point_of(rows, shape, n)
    if not len(rows.places):
        return int(point)
    if rows.places[point, 0] < 0:
        if rows.left[0] == 0 or rows.left[1] < 0:
            rows.left[1] = -1
            return -1
        rows.places[point, 0] = len(rows.K) - rows.left[0]
        rows.left[0] -= 1
    for block in (shape[1], shape[2]):
        if not rows.places[point, 1 + block]:
            _compute(rows, point, block)
    return int(rows.places[point, 0])


@helper(_nrt=False, fastmath={"contract"})
def subtract(v: Array, weight: float, row: Array) -> None:
    """Do ``v -= weight * row`` over the length of `v`."""
    for n in range(len(v)):
        v[n] -= weight * row[n]


@helper(_nrt=False)
def push(rows: Rows, shape: Shape, place: int, change: float, v: Array) -> None:
    """Update the scores for a `change` in the variable whose row is at `place`."""
    subtract(v[: shape[0]], change, rows.K[place, rows.edges[shape[1]] :])
    subtract(v[shape[0] :], change, rows.K[place, rows.edges[shape[2]] :])


@helper(_nrt=False, fastmath={"contract"})
def _update(
    v: Array, row_i: Array, row_j: Array, step: float, rise: Array, fall: Array, mask: int
) -> tuple[int, int]:
    """Update one side's scores; return the variables that most want to rise and to fall."""
    top = bottom = -2 * FAR
    for n in range(len(v)):
        score = v[n] - step * (row_i[n] - row_j[n])
        v[n] = score
        top = _better(top, score + rise[n], n, mask)
        bottom = _better(bottom, -score - fall[n], n, mask)
    return _position(top, mask, len(v)), _position(bottom, mask, len(v))


@helper(_nrt=False, fastmath={"contract"})
def _partner(
    v: Array, row: Array, diagonal: Array, fall: Array, score: float, own: float, floor: float,
    mask: int,
) -> tuple[int, float]:  # fmt: skip
    best = 0.0
    for n in range(len(v)):
        difference: float = _larger(score - v[n] - fall[n], 0.0)  # type: ignore[call-arg]
        eta = _larger(own + diagonal[n] - 2 * row[n], floor)  # type: ignore[call-arg]
        best = _better(best, difference * difference / eta, n, mask)
    return _position(best, mask, len(v)), best


@helper(_nrt=False)  # counting references to the slices would take half of a small step
def smo(
    rows: Rows, shape: Shape, u: Array, v: Array, lower: Array, upper: Array, tol: float,
    max_steps: int, scratch: Array,
) -> int:  # fmt: skip
    """Take steps in place until the violation is `tol`, or rows run out; return how many."""
    K, size, middle, is_split = rows.K, len(u), shape[0], shape[3]
    sides = ((0, middle, rows.edges[shape[1]]), (middle, size, rows.edges[shape[2]]))
    rise, fall, diagonal, scale, mask = scratch[0], scratch[1], scratch[2], 0.0, 1
    while mask < size:
        mask += mask + 1
    for n in range(size):
        diagonal[n] = rows.diagonal[point_of(rows, shape, n)]
        scale = max(scale, abs(diagonal[n]))
        rise[n] = 0.0 if u[n] < upper[n] else -FAR
        fall[n] = 0.0 if u[n] > lower[n] else FAR
    row_i = row_j = rows.diagonal  # any finite values will do for a step of zero
    step = 0.0
    for steps in range(max_steps + 1):
        i = j = np.intp(-1)
        for a, b, column in sides:
            if a == b:
                continue
            top, bottom = _update(
                v[a:b], row_i[column:], row_j[column:], step, rise[a:b], fall[a:b], mask
            )
            top, bottom = a + top, a + bottom
            higher = (v[top] + rise[top]) - (v[i] + rise[i])
            deeper = (v[j] + fall[j]) - (v[bottom] + fall[bottom])
            if is_split:
                gap = (v[top] + rise[top]) - (v[bottom] + fall[bottom])
                higher = deeper = gap - ((v[i] + rise[i]) - (v[j] + fall[j]))
            i, j = top if i < 0 or higher > 0 else i, bottom if j < 0 or deeper > 0 else j
        if steps == max_steps or not (v[i] + rise[i]) - (v[j] + fall[j]) > tol:
            return steps
        p = fetch(rows, shape, i)
        if p < 0:
            return steps
        row_i, best = K[p], 1e-300
        floor = 1e-15 * abs(diagonal[i]) + 1e-30 * (scale if scale else 1.0)
        for a, b, column in sides:
            if a < b and (a <= i < b or not is_split):
                n, gain = _partner(
                    v[a:b], row_i[column:], diagonal[a:b], fall[a:b], v[i], diagonal[i], floor, mask
                )
                if gain > best and v[i] > v[a + n] + fall[a + n]:
                    j, best = a + n, gain
        q = fetch(rows, shape, j)
        if q < 0:
            return steps
        row_j = K[q]
        eta = max(diagonal[i] + diagonal[j] - 2 * row_i[point_of(rows, shape, j)], floor)
        room_i, room_j = upper[i] - u[i], u[j] - lower[j]
        step = min((v[i] - v[j]) / eta, room_i, room_j)
        u[i] = upper[i] if step >= room_i * (1 - 1e-14) else u[i] + step
        u[j] = lower[j] if step >= room_j * (1 - 1e-14) else u[j] - step
        for m in (i, j):
            rise[m] = 0.0 if u[m] < upper[m] else -FAR
            fall[m] = 0.0 if u[m] > lower[m] else FAR
    return max_steps
