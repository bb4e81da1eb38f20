"""Judge a sentence's relation at the numbers that its page computed.

Both sides are worked out exactly, as a counterexample is. Only the last comparison forgives
anything, entry by entry, so no formula can magnify an allowance.
"""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

import numpy as np

from kernelbook import verify
from kernelbook.verify._core.lower import lower
from kernelbook.verify._language.evaluate import COMPARISONS, Values
from kernelbook.verify._language.formula import Formula, as_node, as_statements
from kernelbook.verify._syntax import tree
from kernelbook.verify._syntax.errors import Undefined
from kernelbook.verify._syntax.tree import Node
from kernelbook.verify._testing.exact import Exact, Grid, each, fractions, sign
from kernelbook.verify._text import read_arguments

# How nearly two numbers must agree, if one was computed, and if both are irrational.
_COMPUTED, _ENCLOSED = Fraction(1, 10**6), Fraction(1, 10**100)
# A given number below this may be what floating point has left of a zero.
_RESIDUE = Fraction(1, 10**12)
# Exact elimination takes minutes beyond this.
_MOST_ROWS = 50
_THOUSANDS = re.compile(r"(?<![\^_\d])\d+(?:(?:\{,\}|\\,)\d{3})+")


def _symbol_for(tex: str, number: int, value: Any) -> Formula:
    make: Any = (verify.scalar, verify.vector, verify.matrix)[np.ndim(value)]
    return make(f"value_{number}", *np.shape(value), tex=tex)


def _is_numeral(part: Node, other: Node) -> bool:
    """Whether two formulas differ only in a number that stands alone, or before a power of ten."""
    if part is other or part.op in ("number", "literal"):
        return True
    if part.op == "mul":
        scale = part.args[1]
        is_scaled = scale.op == "pow" and scale.args[0] is tree.number(10)
        if not is_scaled or scale is not other.args[1]:
            return False
    is_frame = part.op in ("mul", "neg", "spread", "block", "T")
    return is_frame and all(map(_is_numeral, part.args, other.args))


def _half_place(change: Any) -> Fraction:
    """The change itself, if it is half of a decimal place. That of 1/0.11 in a list is not."""
    if isinstance(change, Fraction) and change:
        digits = math.log10(2 * abs(change.numerator)) - math.log10(change.denominator)
        if 2 * abs(change) == Fraction(10) ** round(digits):
            return abs(change)
    return Fraction(0)


def _rounding(relation: Node, nudged: Sequence[Node], point: Exact) -> Any:
    """For each entry, half the last place of a decimal that is a whole side of an equation.

    `nudged` repeats the relation, with one decimal at a time raised by that much.
    """
    found: Any = Fraction(0)
    for other in nudged if relation.data == "==" else ():
        for side, moved in zip(relation.args, other.args, strict=True):
            if side is not moved and _is_numeral(side, moved):
                change = point[lower(moved)] - point[lower(side)]
                found = np.maximum(found, each(_half_place, change))
    return found


def _terms(core: Node, point: Exact) -> Grid:
    """What each entry would come to if none of its terms cancelled."""
    match core.op, core.args:
        case "add" | "mul" | "matmul" | "T", parts:
            join: Any = {"add": np.add, "mul": np.multiply, "matmul": np.matmul, "T": np.transpose}
            return join[core.op](*(_terms(part, point) for part in parts))
        case "neg" | "guarded", (part, *_):
            return _terms(part, point)
    return each(abs, point[core])


def _residue(gap: Node, point: Exact) -> Any:
    """For each entry, the slack of a difference that is due to such residues alone."""
    cleaned = {u: each(lambda x: x * (abs(x) >= _RESIDUE), grid) for u, grid in point.given.items()}
    with suppress(Undefined):
        if any((cleaned[u] != grid).any() for u, grid in point.given.items()):
            return each(lambda x: _RESIDUE * (sign(x) == 0), point.changed(cleaned)[gap])
    return Fraction(0)


def _order(gap: Any, slack: Any, scale: Any) -> int:
    """The sign of a difference, or 0 if it is within the slack."""
    if sign(slack - abs(gap)) in (0, 1):
        return 0
    if (found := sign(gap)) is None and sign(_ENCLOSED * scale - abs(gap)) != 1:
        raise Undefined("its sides cannot be told apart")
    return found or 0


def _holds(relation: Node, nudged: Sequence[Node], point: Exact) -> bool:
    if relation.op != "relation" or relation.data in ("<", ">", "!="):
        if (truth := point.truth(lower(relation))) is None:
            raise Undefined("it is undefined there, or its sides cannot be told apart")
        return truth
    cores = [lower(side) for side in relation.args]
    left, right = (point[core] for core in cores)
    terms = _terms(cores[0], point) + _terms(cores[1], point)
    is_computed = any(np.any(point.rounded[u] % 1) for u in tree.unknowns(relation))
    # Zero has no digits to agree to. Beside it, only the residue of floating point is forgiven.
    is_zero = each(lambda x, y: 0 in (sign(x), sign(y)), left, right).astype(bool)
    residue = terms * _RESIDUE + _residue(lower(tree.sub(*relation.args)), point)
    digits = each(lambda x, y: (abs(x) + abs(y)) * _COMPUTED / 2, left, right)
    slack = np.where(is_zero, residue, digits) * int(is_computed)
    rounding = _rounding(relation, nudged, point)
    orders = each(_order, left - right, np.where(rounding != 0, rounding, slack), terms)
    return bool(COMPARISONS[relation.data](orders, 0).all())


def _sides(relation: Node, point: Exact) -> str:
    def shown(side: Node) -> str:
        grid = each(lambda x: float(x.mid if hasattr(x, "mid") else x), point[lower(side)])
        return str(np.squeeze(grid.astype(float)))

    return " and ".join(shown(side) for side in relation.args if not side.is_statement)


def _require_small(relation: Node, values: Values) -> None:
    for part in tree.walk(lower(relation)):
        is_eliminated = part.op in {"inv", "det", *tree.MATRIX_PROPERTIES}
        if is_eliminated and values.length(part.args[0].shape[0]) > _MOST_ROWS:
            raise Undefined(f"'{part.op}' is worked out for at most {_MOST_ROWS} rows")


def unconditional(text: str, symbols: list[Any]) -> list[Node]:
    """The relations of a text that is not proved, so has no hypothesis and no "for all x"."""
    *_, statements = read_arguments(symbols, (), (), text, is_ordered=True)
    return [part for each in as_statements(statements) for part in tree.conjuncts(each)]


def _may_be_rounded(decimal: re.Match[str]) -> bool:
    """Whether it has several digits, or the nearest sign before it, or else after it, is ≈."""
    signs = re.compile(r"\\approx|=").findall
    sign = signs(decimal.string[: decimal.start()])[-1:] or signs(decimal.string)[:1]
    return bool(decimal[0].lstrip("0.")[1:]) or sign == [r"\approx"]


def _exactly(rounded: Any, value: Any) -> Grid:
    """The given numbers, with the digits that a float would lose."""
    given = np.array(value, dtype=object).reshape(rounded.shape)
    return fractions(
        each(lambda x, y: x if isinstance(x, int | Fraction) and x != y else y, given, rounded)
    )


def require_values(tex: str, at: Mapping[Any, Any], scope: list[Any]) -> None:
    """Refuse a relation that fails at these values. A one-digit decimal is exact, but after ≈."""
    named = {
        _symbol_for(key, k, value) if isinstance(key, str) else key: value
        for k, (key, value) in enumerate(at.items())
    }
    tex = _THOUSANDS.sub(lambda number: re.sub(r"\D", "", number[0]), tex)
    ends = [decimal.end() for decimal in re.finditer(r"\d*\.\d+", tex) if _may_be_rounded(decimal)]
    texts = [tex, *(f"{tex[:end]}5{tex[end:]}" for end in ends)]
    readings = (
        unconditional(text.replace(r"\approx", "="), [list(named), scope]) for text in texts
    )
    given = {as_node(key): value for key, value in named.items()}
    values = Values(given)
    for part, *nudged in zip(*readings, strict=True):
        try:
            symbols = (u for u in tree.unknowns(part) if u.op == "symbol")
            point = Exact(values, {u: _exactly(values[u], given[u]) for u in symbols})
            _require_small(part, values)
            holds = _holds(part, nudged, point)
        except Undefined as reason:
            raise verify.Undecided(f"${tex}$ cannot be judged at these values: {reason}.") from None
        if not holds:
            sides = _sides(part, point)
            raise verify.Refuted(
                f"${tex}$ does not hold at these values." + f" Its sides are {sides}." * bool(sides)
            )
