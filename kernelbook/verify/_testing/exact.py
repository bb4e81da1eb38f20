"""Evaluate a core tree without rounding: in fractions, or in intervals where a value is irrational.

A comparison is true, false, or None when an interval leaves it open.
"""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import reduce
from math import isqrt
from typing import Any, TypeAlias

import numpy as np

from kernelbook.verify._language.evaluate import COMPARISONS, Values, tallies
from kernelbook.verify._language.intervals import intervals
from kernelbook.verify._syntax.errors import Undefined
from kernelbook.verify._syntax.limits import require_few_digits
from kernelbook.verify._syntax.tree import MATRIX_PROPERTIES, Node

# A two-dimensional array of fractions and intervals.
Grid: TypeAlias = Any
Truth: TypeAlias = bool | None


def each(function: Any, *grids: Any) -> Grid:
    return np.frompyfunc(function, len(grids), 1)(*grids)


def fractions(array: Any) -> Grid:
    """The numbers that the entries print as, so that 0.1 is a tenth."""
    return each(lambda x: Fraction(str(x)), np.array(array, dtype=object, ndmin=2))


def sign(x: Any) -> int | None:
    low, high = (x, x) if isinstance(x, Fraction | int) else (x.a, x.b)
    return 1 if low > 0 else -1 if high < 0 else 0 if low == high else None


def _require(is_defined: bool) -> None:
    if not is_defined:
        raise Undefined("a value is outside a function's domain, or too near its edge")


def _divide(x: Any, y: Any) -> Any:
    _require(bool(sign(y)))
    return x / y


def _power(x: Any, exponent: Fraction) -> Any:
    if isinstance(x, Fraction):
        require_few_digits(max(abs(x.numerator), x.denominator).bit_length(), int(exponent))
    return x ** int(exponent) if exponent >= 0 else _divide(Fraction(1), x ** -int(exponent))


def _exp(x: Any) -> Any:
    _require(sign(10**9 - abs(x)) == 1)
    return Fraction(1) if sign(x) == 0 else intervals.exp(intervals.convert(x))


def _log(x: Any) -> Any:
    _require(sign(x) == 1)
    return Fraction(0) if sign(x - 1) == 0 else intervals.ln(intervals.convert(x))


def _sqrt(x: Any) -> Any:
    _require(sign(x) in (0, 1))
    if isinstance(x, Fraction):
        root = Fraction(isqrt(x.numerator), isqrt(x.denominator))
        if root**2 == x:
            return root
    return intervals.sqrt(intervals.convert(x))


def eliminate(table: Grid, width: int) -> tuple[Grid, list[int], Any]:
    """Reduce the first `width` columns. Return the table, its pivots and their signed product."""
    table, pivots, product = table.copy(), list[int](), Fraction(1)
    for column in range(width):
        top = len(pivots)
        signs = [sign(x) for x in table[top:, column]]
        row = next((top + k for k, found in enumerate(signs) if found), None)
        if row is None:
            _require(None not in signs)
            continue
        table[[top, row]] = table[[row, top]]
        pivot = table[top, column]
        product = product * (pivot if row == top else -pivot)
        table[top] = each(lambda x, pivot=pivot: x / pivot, table[top])
        others = np.arange(len(table)) != top
        table[others] -= table[others, column : column + 1] * table[top : top + 1]
        pivots.append(column)
    return table, pivots, product


def _determinant(matrix: Grid) -> Any:
    _, pivots, product = eliminate(matrix, len(matrix))
    return product if len(pivots) == len(matrix) else Fraction(0)


def _inverse(matrix: Grid) -> Grid:
    table, pivots, _ = eliminate(np.hstack([matrix, fractions(np.eye(len(matrix)))]), len(matrix))
    _require(len(pivots) == len(matrix))
    return table[:, len(matrix) :]


def _matrix_power(matrix: Grid, exponent: Grid) -> Grid:
    _require(0 <= (k := int(exponent.item())) <= 100)
    return reduce(np.matmul, [matrix] * k, fractions(np.eye(len(matrix))))


def _all(truths: Iterable[Truth]) -> Truth:
    found = set(truths)
    return False if False in found else None if None in found else True


def _not(truth: Truth) -> Truth:
    return None if truth is None else not truth


def _compare(x: Any, op: str) -> Truth:
    return None if (found := sign(x)) is None else bool(COMPARISONS[op](found, 0))


def _is_definite(matrix: Grid, is_strict: bool) -> Truth:
    """Of a symmetric matrix: complete one square after another."""
    while len(matrix):
        pivot, column, rest = matrix[0, 0], matrix[1:, :1], matrix[1:, 1:]
        if sign(pivot) == 1:
            rest = rest - each(lambda x, pivot=pivot: x / pivot, column) @ column.T
        elif sign(pivot) != 0 or is_strict:
            return None if sign(pivot) is None else False
        elif not (is_empty := _all(_compare(x, "==") for x in column.flat)):
            return is_empty
        matrix = rest
    return True


_OPERATIONS = {
    "add": np.add,
    "neg": np.negative,
    "mul": np.multiply,
    "matmul": np.matmul,
    "T": np.transpose,
    "div": lambda x, y: each(_divide, x, y),
    "pow": lambda x, k: each(_power, x, k),
    "exp": lambda x: each(_exp, x),
    "log": lambda x: each(_log, x),
    "sqrt": lambda x: each(_sqrt, x),
    "abs": lambda x: each(abs, x),
    "inv": _inverse,
    "det": _determinant,
    "trace": lambda X: sum(X.diagonal(), Fraction(0)),
    "diag": lambda v: v * fractions(np.eye(len(v))),
    "diagonal": lambda X: X.diagonal()[:, None],
    "guarded": lambda value, *_: value,
    "blocks": lambda value, *_: value,
    "pi": lambda: +intervals.pi,
    "hadamard": np.multiply,
    "kron": np.kron,
    "vec": lambda X: X.T.reshape(-1, 1),
    "tril": lambda X: X * fractions(np.tri(len(X))),
    "mpow": _matrix_power,
}


class Exact:
    """Exact values for the symbols. Sizes and indices are those of `rounded`."""

    def __init__(self, rounded: Values, given: Mapping[Node, Grid]) -> None:
        self.rounded, self.given = rounded, dict(given)
        self._known = dict(given)

    def changed(self, changes: Mapping[Node, Grid]) -> "Exact":
        return Exact(self.rounded, {**self.given, **changes})

    def __getitem__(self, root: Node) -> Grid:
        if root not in self._known:
            value = self._compute(root)
            is_grid = isinstance(value, np.ndarray)
            self._known[root] = value if is_grid else np.full((1, 1), value, dtype=object)
        return self._known[root]

    def _compute(self, root: Node) -> Any:
        if root.op in _OPERATIONS:
            return _OPERATIONS[root.op](*(self[arg] for arg in root.args))  # type: ignore[operator]
        rows, columns = map(self.rounded.length, root.shape)
        match root.op, root.args:
            case "number" | "literal", _:
                return np.array(root.data, dtype=object, ndmin=2)
            case "select", _:
                parts, k = root.data
                return fractions(np.eye(rows, columns, -self.rounded.length(parts[:k])))
            case "indicator", (condition,):
                truths = self._truths(condition)
                _require(None not in truths)
                return fractions([[int(bool(truth))] for truth in truths])
            case "expect", (body, random_sum):
                values, weights, count = (self[arg] for arg in random_sum.args)
                _require(not sign(weights.sum() - 1) and {*map(sign, weights.flat)} <= {0, 1})
                counts, ways = tallies(len(values), int(count.item()))
                counts = counts.astype(object)
                chances = ways * np.prod(weights.T**counts, axis=1, keepdims=True)
                return np.sum(chances * self.changed({random_sum: counts @ values})[body])
            case "provided", (value, condition):
                _require(self.truth(condition) is True)
                return self[value]
            case "linear", (body, direction):
                axes = fractions(np.eye(columns))
                return np.hstack([self.changed({direction: a[:, None]})[body] for a in axes])
            case "size" | "unit" | "eye" | "ones" | "zeros", _:
                return fractions(self.rounded[root])
        raise Undefined(f"'{root.op}' has no exact value")

    def truth(self, statement: Node) -> Truth:
        """Whether the statement holds at every entry. It is open where it is undefined."""
        try:
            return _all(self._truths(statement))
        except Undefined:
            return None

    def _truths(self, statement: Node) -> list[Truth]:
        op, args = statement.op, statement.args
        if op in MATRIX_PROPERTIES:
            matrix = self[args[0]]
            if op == "invertible":
                return [_compare(_determinant(matrix), "!=")]
            pairs = zip(*np.triu_indices(len(matrix), 1), strict=True)
            is_symmetric = _all(_compare(matrix[i, j] - matrix[j, i], "==") for i, j in pairs)
            return [_all([is_symmetric, _is_definite(matrix, op == "pd")])]
        if op == "relation":
            truths = [_compare(x, statement.data) for x in (self[args[0]] - self[args[1]]).flat]
            return truths if statement.is_column else [_all(truths)]
        if op == "and" and not statement.is_column:
            return [_all(truth for part in args for truth in self._truths(part))]
        if op == "implies" and set(conditions := self._truths(args[0])) == {False}:
            return [True] * max(len(conditions), self.rounded.length(statement.shape[0]))
        parts = np.broadcast_arrays(*(np.array(self._truths(part), dtype=object) for part in args))
        return [_connect(op, *truths) for truths in zip(*parts, strict=True)]


def _connect(op: str, *truths: Truth) -> Truth:
    match op:
        case "and":
            return _all(truths)
        case "or":
            return _not(_all(map(_not, truths)))
        case "not":
            return _not(truths[0])
        case "implies":
            return _connect("or", _not(truths[0]), truths[1])
    return None if None in truths else truths[0] == truths[1]
