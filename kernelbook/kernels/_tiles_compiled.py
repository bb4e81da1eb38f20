"""Kernel values, computed in vector registers.

Each kernel is a function of one inner product, once `Tiles` has appended two
entries to every point. A patch of those products is accumulated, and exponentiated, without
leaving the registers. Numba does not vectorize that by itself, so `_patch` emits the LLVM
instructions; they are portable, and only the patch's size depends on the processor.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import config, njit, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

from kernelbook._shared.compiled import compiled, helper
from kernelbook._typing import Array, Indices
from kernelbook.kernels._tiles import GAUSSIAN, SIGMOID, STRIP, Links

_REQUESTED = getattr(config, "CPU_FEATURES", None)
_FEATURES = get_host_cpu_features() if _REQUESTED is None else _REQUESTED
# A patch is _HEIGHT rows by _VECTORS vectors of _LANES columns, and must fit the registers.
# In single precision a vector holds twice the columns, so a patch takes twice the rows.
_HEIGHT = 4
_LANES, _VECTORS = (8, 4) if "+avx512f" in _FEATURES else (4, 2)
_WIDTH = _LANES * _VECTORS
_TILE_ROWS, _TILE_COLUMNS = 16, 256
# Chebyshev fit to 2**r on [-1/2, 1/2], highest power first; the error is below 3e-16.
_EXP2 = (
    7.072585949269223e-09,
    1.0208690299958306e-07,
    1.321544258792169e-06,
    1.5252657260200837e-05,
    0.0001540353044173605,
    0.0013333558230164974,
    0.009618129107606888,
    0.05550410866444772,
    0.24022650695910097,
    0.69314718055995,
    1.0,
)
# The same for single precision; the error is below 2e-7.
_SHORT_EXP2 = (
    0.00133908634,
    0.00967603192,
    0.0555035711,
    0.240221075,
    0.693147188,
    1.00000008,
)
_SMALLEST_POWER = -900.0
_REALS = ir.VectorType(ir.DoubleType(), _LANES)


class _Precision(NamedTuple):
    reals: Any
    integers: Any
    digits: int
    exp2: tuple[float, ...]
    smallest_power: float  # as good as zero, and far from the slow subnormal numbers

    def constant(self, value: float) -> Any:
        return ir.Constant(self.reals, [value] * self.reals.count)


_DOUBLE = _Precision(_REALS, ir.VectorType(ir.IntType(64), _LANES), 52, _EXP2, _SMALLEST_POWER)
_SINGLE = _Precision(
    ir.VectorType(ir.FloatType(), 2 * _LANES),
    ir.VectorType(ir.IntType(32), 2 * _LANES),
    23,
    _SHORT_EXP2,
    -60.0,
)


def _multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    return builder.fadd(builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])


def _exp2(builder: Any, kind: _Precision, powers: list[Any]) -> list[Any]:
    """Emit 2**x = 2**n * 2**r for several vectors, interleaved to hide each other's latency."""
    # Adding the rounder rounds to an integer, which lands in the lowest bits.
    least, rounder = kind.constant(kind.smallest_power), kind.constant(1.5 * 2**kind.digits)
    powers = [builder.select(builder.fcmp_ordered(">", x, least), x, least) for x in powers]
    # An instruction with a flag of its own escapes fastmath, which would cancel the rounder.
    rounded = [builder.fadd(x, rounder, flags=["nsz"]) for x in powers]
    wholes = [builder.fsub(n, rounder, flags=["nsz"]) for n in rounded]
    rests = [builder.fsub(x, n, flags=["nsz"]) for x, n in zip(powers, wholes, strict=True)]
    values = [kind.constant(kind.exp2[0])] * len(powers)
    for term in map(kind.constant, kind.exp2[1:]):
        values = [_multiply_add(builder, p, r, term) for p, r in zip(values, rests, strict=True)]
    results, shift = [], ir.Constant(kind.integers, [kind.digits] * kind.integers.count)
    for value, n in zip(values, rounded, strict=True):
        exponent = builder.shl(builder.bitcast(n, kind.integers), shift)
        bits = builder.add(builder.bitcast(value, kind.integers), exponent)
        results.append(builder.bitcast(bits, kind.reals))
    return results


def _emit_patch(
    context: Any, builder: Any, signature: Any, arguments: Any, height: int, n_panels: int
) -> None:
    """Emit the product of `height` rows of `left` with `n_panels` neighbouring panels."""
    left, panels, tile = (
        context.make_array(kind)(context, builder, value)
        for kind, value in zip(signature.args[:3], arguments[:3], strict=True)
    )
    top, panel, gaussian = arguments[3:]
    depth, stride = builder.extract_value(left.shape, 1), builder.extract_value(tile.shape, 1)
    number, kind = top.type, _SINGLE if signature.args[0].dtype == types.float32 else _DOUBLE
    lanes, zeros = kind.reals.count, kind.constant(0.0)
    height, n_vectors = height * lanes // _LANES, _WIDTH // lanes

    def address(array: Any, row: Any, length: Any, column: Any) -> Any:
        return builder.gep(array.data, [builder.add(builder.mul(row, length), column)])

    def vector(pointer: Any, position: int) -> Any:
        return builder.bitcast(
            builder.gep(pointer, [number(position * lanes)]), kind.reals.as_pointer()
        )

    rows = [builder.add(top, number(r)) for r in range(height)]
    sums = [
        [cgutils.alloca_once_value(builder, zeros) for _ in range(n_panels * n_vectors)]
        for _ in rows
    ]
    first_lane = ir.Constant(ir.VectorType(ir.IntType(32), lanes), None)
    with cgutils.for_range(builder, depth) as loop:
        right = []
        for p in range(n_panels):
            level = builder.add(builder.mul(builder.add(panel, number(p)), depth), loop.index)
            start = address(panels, level, number(_WIDTH), number(0))
            right += [builder.load(vector(start, c), align=4) for c in range(n_vectors)]
        for row, totals in zip(rows, sums, strict=True):
            entry = builder.load(address(left, row, depth, loop.index))
            spread = builder.insert_element(zeros, entry, ir.IntType(32)(0))
            spread = builder.shuffle_vector(spread, spread, first_lane)
            for column, total in zip(right, totals, strict=True):
                builder.store(_multiply_add(builder, spread, column, builder.load(total)), total)
    totals = [total for row_totals in sums for total in row_totals]
    with builder.if_then(gaussian):
        for batch in (totals[: len(totals) // 2], totals[len(totals) // 2 :]):
            values = _exp2(builder, kind, [builder.load(total) for total in batch])
            for value, total in zip(values, batch, strict=True):
                builder.store(value, total)
    for row, totals in zip(rows, sums, strict=True):
        start = address(tile, row, stride, builder.mul(panel, number(_WIDTH)))
        for c, total in enumerate(totals):
            builder.store(builder.load(total), vector(start, c), align=4)


@intrinsic
def _patch(
    typing_context: Any, left: Any, panels: Any, tile: Any, top: Any, panel: Any, gaussian: Any
) -> Any:
    """Write a patch of ``left[top:] @ panels[panel]``, or 2 to that power, into `tile`."""
    signature = types.void(left, panels, tile, types.intp, types.intp, types.boolean)
    return signature, partial(_emit_patch, height=_HEIGHT, n_panels=1)


@intrinsic
def _strip(
    typing_context: Any, left: Any, panels: Any, tile: Any, top: Any, panel: Any, gaussian: Any
) -> Any:
    """Do the same for one row, and for the STRIP columns that start at `panel`."""
    signature = types.void(left, panels, tile, types.intp, types.intp, types.boolean)
    return signature, partial(_emit_patch, height=1, n_panels=STRIP // _WIDTH)


@helper()
def aligned(size: int, like: Array) -> Array:
    """Allocate on a cache line's boundary, so that no vector straddles two."""
    space = np.empty(size + 16, like.dtype)
    skip = (-np.int64(space.ctypes.data) % 64) // like.itemsize
    return space[skip : skip + size]


@compiled(fastmath=True)
def pack(
    Z: Array, columns: Indices, origin: Array, scale: float, coef0: float, gaussian: bool,
    like: Array,
) -> Array:  # fmt: skip
    """Lay the right-hand points out as panels of _WIDTH columns, padded with zeros to a STRIP."""
    D, count = Z.shape[1], -(-len(columns) // STRIP) * (STRIP // _WIDTH)
    panels = aligned(count * (D + 2) * _WIDTH, like).reshape(count, D + 2, _WIDTH)
    panels[len(columns) // _WIDTH :] = 0.0
    for n in range(len(columns)):
        panel, lane, row, norm = n // _WIDTH, n % _WIDTH, columns[n], 0.0
        for d in range(D):
            entry = Z[row, d] - origin[d]
            panels[panel, d, lane] = scale * entry
            norm += entry * entry
        panels[panel, D, lane] = -scale / 2 if gaussian else 0.0
        panels[panel, D + 1, lane] = -scale / 2 * norm if gaussian else coef0
    return panels


@njit(inline="always")
def _extend(point: Array, origin: Array, out: Array) -> None:
    D, norm = len(point), 0.0
    for d in range(D):
        entry = point[d] - origin[d]
        out[d] = entry
        norm += entry * entry
    out[D], out[D + 1] = norm, 1.0


@helper(fastmath=True, _nrt=False)
def _exp2_parts(power: float) -> tuple[float, float]:
    """Return s and e with ``2 ** power = s * (1 + e)``, where s is a whole power of 2."""
    whole = np.int32(power + 1023.5)
    rest, series = power - (whole - 1023), 0.0
    for term in _EXP2[:-1]:
        series = (series + term) * rest
    return np.int64(np.int64(whole) << 52).view(np.float64), series


@helper(fastmath=True, _nrt=False)
def _tanh(values: Array) -> None:
    """Apply tanh in place, from exp(2z) - 1 so that small values keep their digits."""
    for n in range(len(values)):
        scale, series = _exp2_parts(min(abs(values[n]), 20.0) * (2 / np.log(2)))
        excess = series * scale + (scale - 1) if scale > 1 else series
        values[n] = np.copysign(excess / (excess + 2), values[n])


@helper(fastmath=True, _nrt=False)
def _finish(values: Array, degree: int) -> None:
    """Apply the sigmoid or the polynomial kernel's outer function in place."""
    if degree == SIGMOID:
        _tanh(values)
    for n in range(len(values) if degree > 1 else 0):
        base = values[n]
        for _ in range(degree - 1):
            values[n] *= base


@helper(fastmath=True, _nrt=False)
def fill_row(
    point: Array, origin: Array, panels: Array, degree: int, left: Array, out: Array, a: int, b: int
) -> None:
    """Store the kernel of `point` with packed points a to b in ``out[0]``; `left` is scratch."""
    _extend(point, origin, left[0])
    for first in range(a - a % STRIP, b, STRIP):
        _strip(left, panels, out, 0, first // _WIDTH, degree == GAUSSIAN)  # type: ignore[call-arg]
        _finish(out[0, first : first + STRIP], degree)


@helper(fastmath={"contract"}, _nrt=False)
def fill_sparse_row(links: Links, point: int, degree: int, out: Array) -> None:
    """Store the kernel of one sparse point with all, by way of the features that they share."""
    starts, targets, values, offsets = links
    for n in range(len(out)):
        out[n] = offsets[point] + offsets[n]
    for k in range(starts[point], starts[point + 1]):
        feature, value = targets[k], values[k]
        for m in range(np.uintp(starts[feature]), np.uintp(starts[feature + 1])):
            out[np.uintp(targets[m])] += value * values[m]
    for n in range(len(out) if degree == GAUSSIAN else 0):
        scale, series = _exp2_parts(max(out[n], _SMALLEST_POWER))
        out[n] = scale + scale * series
    _finish(out, degree)


@helper(fastmath=True, _nrt=False)
def _add_mirrored(
    tile: Array, height: int, top: int, first: int, width: int, weights: Array, sums: Array
) -> None:
    """Add a tile's transposed product to `sums`, having left it half of the triangle's diagonal."""
    for r in range(height):
        values, edge, weight = tile[r, :width], top + r - first, weights[top + r]
        for n in range(min(edge, width)):
            values[n] = 0
        if 0 <= edge < width:
            values[edge] /= 2
        for n in range(width):
            sums[n] += weight * values[n]


@compiled(fastmath=True)
def evaluate(
    X: Array,
    rows: Indices,
    Z: Array,
    columns: Indices,
    origin: Array,
    scale: float,
    coef0: float,
    degree: int,
    weights: Array,
    out: Array,
    diagonal: int,
) -> Array:
    """Add ``K @ weights.T`` to `out`; or, if `weights` has no rows, store K there.

    K is between ``X[rows]`` and ``Z[columns]``, both less `origin`. Its entries are
    ``scale * x @ z + coef0`` to the `degree` or under tanh, or ``2 ** (-scale * |x - z|^2 / 2)``.
    K has the precision of `weights`. If `diagonal` is not negative, row r is the point of column
    ``r + diagonal``, and starts there. A product then counts the mirror image of each entry too,
    and is laid out as `weights`, which has one row.
    """
    D, gaussian, stores = X.shape[1], degree == GAUSSIAN, len(weights) == 0
    left = np.zeros((_TILE_ROWS, D + 2), weights.dtype)
    tile = aligned(_TILE_ROWS * _TILE_COLUMNS, weights).reshape(_TILE_ROWS, _TILE_COLUMNS)
    power, zero = np.empty(_TILE_COLUMNS), left[0, 0]
    for first in range(0, len(columns), _TILE_COLUMNS):
        chunk = columns[first : first + _TILE_COLUMNS]
        width = len(chunk)
        if first + width <= diagonal:
            continue
        panels = pack(Z, chunk, origin, scale, coef0, gaussian, weights)
        for top in range(0, min(len(rows), first + width - diagonal), _TILE_ROWS):
            height = min(_TILE_ROWS, len(rows) - top)
            for r in range(height):
                _extend(X[rows[top + r]], origin, left[r])
            skipped = max(0, top + diagonal - first) // _WIDTH
            for panel in range(skipped, -(-width // _WIDTH)):
                for r in range(0, height, _HEIGHT * 8 // weights.itemsize):
                    _patch(left, panels, tile, r, panel, gaussian)  # type: ignore[call-arg]
            for r in range(height if not gaussian else 0):
                values = tile[r, skipped * _WIDTH : width]
                if degree == SIGMOID:
                    _tanh(values)
                for n in range(len(values)):
                    power[n] = values[n]
                for _ in range(degree - 1):
                    for n in range(len(values)):
                        values[n] *= power[n]
            for r in range(height if stores else 0):
                start = max(0, top + r + diagonal - first)
                values, target = tile[r, start:width], out[top + r, first + start :]
                for n in range(len(values)):
                    target[n] = values[n]
            if diagonal >= 0 and not stores:
                sums = out[0, first:]
                _add_mirrored(tile, height, top + diagonal, first, width, weights[0], sums)
            for k in range(len(weights)):
                factors = weights[k, first : first + width]
                for r in range(0, height, 4):
                    a = b = c = e = zero
                    for n in range(width):
                        a += tile[r, n] * factors[n]
                        b += tile[r + 1, n] * factors[n]
                        c += tile[r + 2, n] * factors[n]
                        e += tile[r + 3, n] * factors[n]
                    totals = (a, b, c, e)
                    for n in range(min(4, height - r)):
                        place = (top + r + n, k) if diagonal < 0 else (k, diagonal + top + r + n)
                        out[place] += totals[n]
    return out


@intrinsic
def _flip(typing_context: Any, K: Any, top: Any, left: Any) -> Any:
    """Copy the square of side _LANES at ``K[top, left]`` to its place across the diagonal."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        K = context.make_array(signature.args[0])(context, builder, arguments[0])
        top, left = arguments[1:]

        def vector(row: Any, below: int, column: Any) -> Any:
            row = builder.add(row, row.type(below))
            offset = builder.add(builder.mul(row, builder.extract_value(K.shape, 1)), column)
            return builder.bitcast(builder.gep(K.data, [offset]), _REALS.as_pointer())

        # Interleaving the upper rows with the lower ones, log2(_LANES) times over, transposes.
        half, lanes = _LANES // 2, ir.VectorType(ir.IntType(32), _LANES)
        woven = [lane // 2 + lane % 2 * _LANES for lane in range(_LANES)]
        weaves = [ir.Constant(lanes, [lane + shift for lane in woven]) for shift in (0, half)]
        rows = [builder.load(vector(top, r, left), align=8) for r in range(_LANES)]
        for _ in range(half.bit_length()):
            pairs = zip(rows[:half], rows[half:], strict=True)
            rows = [builder.shuffle_vector(a, b, weave) for a, b in pairs for weave in weaves]
        for r, row in enumerate(rows):
            builder.store(row, vector(left, r, top), align=8)

    return types.void(K, types.intp, types.intp), generate


@compiled()
def mirror(K: Array, first: int, end: int) -> Array:
    """Copy these rows of a contiguous square matrix's upper triangle into the lower one.

    They start at a multiple of _LANES, and end at one or with the matrix.
    """
    whole = len(K) - len(K) % _LANES
    for left in range(first, whole, _LANES):
        for top in range(first, min(left, end), _LANES):
            _flip(K, top, left)  # type: ignore[call-arg]
    for row in range(first, len(K)):
        for column in range(row - row % _LANES if row < whole else first, min(row, end)):
            K[row, column] = K[column, row]
    return K
