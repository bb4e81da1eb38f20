"""Print a tree as a textbook would, in the order in which it was written."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache, reduce
from itertools import count, pairwise
from typing import NamedTuple

from kernelbook.verify._syntax import tree
from kernelbook.verify._syntax.binding import free
from kernelbook.verify._syntax.limits import require_short
from kernelbook.verify._syntax.names import Scope, as_named, filled, is_call, is_elsewhere, typeset
from kernelbook.verify._syntax.plain import keeping_bold, plain
from kernelbook.verify._syntax.tree import Label, Node

# How tightly a printed form binds. An OPEN one, such as a sum sign, swallows what follows it.
SUM, OPEN, PRODUCT, POWER, ATOM = range(5)
_TRANSPOSE = r"\mathsf{T}"
_RELATIONS = {"==": "=", "!=": r"\ne", "<": "<", "<=": r"\le", ">": ">", ">=": r"\ge"}
_REVERSED = {">": "<", ">=": r"\le"}
_CONNECTIVES = {
    "and": r"\ \text{ and }\ ",
    "or": r"\ \text{ or }\ ",
    "implies": r"\ \implies\ ",
    "iff": r"\ \iff\ ",
}
_PROPERTIES = {"pd": r" \succ 0", "psd": r" \succeq 0", "invertible": r"\text{ is invertible}"}
_FUNCTIONS = {"log": r"\ln", "sigmoid": r"\sigma", "trace": r"\operatorname{Tr}"}
_FUNCTIONS |= {"vec": r"\operatorname{vec}", "tril": r"\operatorname{tril}"}
_CALLS = {"binom": r"\binom{#1}{#2}", "root": r"\sqrt[#1]{#2}", "inf": r"\infty"}
_CALLS |= {"floor": r"\lfloor #1 \rfloor", "ceil": r"\lceil #1 \rceil"}
_FIRST_INDEX, _LETTERS = {"N": "nml", "M": "ijl"}, "nmlkjiprsuv"
# A short product over one letter or number, which reads better with a slash inside a logarithm.
_SIMPLE_RATIO = re.compile(r"\\t?frac\{((?:\d+ )?(?:\\?\w+|\\sqrt\{\w\}))\}\{(\\?[a-zA-Z]+|\d+)\}")
# An argument that its function's notation already sets apart.
_ENCLOSED = (
    r"([(\[{,;|]|\\mid|\\l[vV]ert)(\\[, ]|\s)*#(\\[, ]|\s)*([)\]},;|]|\\mid|\\r[vV]ert|\\right)"
)
# Printed characters that fit on a line of the book.
LINE = 52


class Text(NamedTuple):
    tex: str
    binding: int = ATOM
    # What follows the sign, if this is a single negated term.
    negated: "Text | None" = None

    def within(self, binding: int) -> str:
        return self.tex if self.binding >= binding else _bracket(self.tex)


def _bracket(tex: str, left: str = "(", right: str = ")") -> str:
    if re.search(r"\\(frac|sum|begin|left)", tex):
        return rf"\left{left} {tex} \right{right}"
    if left == "(" and "(" in tex:
        return rf"\bigl({tex}\bigr)"
    return f"{left} {tex} {right}" if left.startswith("\\") else f"{left}{tex}{right}"


def _negative(operand: Text) -> Text:
    inner = operand if operand.binding >= OPEN else Text(_bracket(operand.tex))
    return Text("-" + inner.tex, SUM, inner)


def _number(value: Fraction) -> Text:
    if value < 0:
        return _negative(_number(-value))
    if value.denominator == 1:
        return Text(str(value))
    if value.denominator > 4 and 10**6 % value.denominator == 0:
        whole, millionths = divmod(int(value * 10**6), 10**6)
        return Text(f"{whole}.{millionths:06}".rstrip("0"))
    return Text(rf"\tfrac{{{value.numerator}}}{{{value.denominator}}}", PRODUCT)


def _product(left: Text, right: Text, between: str = " ") -> Text:
    if left.negated:
        return _negative(_product(left.negated, right, between))
    first, second = left.within(PRODUCT), right.within(OPEN)
    is_numeral = re.match(r"\d|\\tfrac" + r"|\\frac\{\d" * first[-1].isdigit(), second)
    is_like_sigmoid = first.endswith(r"\sigma") and re.match(r"(\\left|\\bigl)?\(", second)
    is_like_point = r"{\partial" in first and re.match(r"(\\left|\\bigl)?\( ?(-|\\frac)", second)
    is_like_event = first.endswith(r"\mathbf{1}") and re.match(r"(\\left)?\[", second)
    if (is_numeral or is_like_sigmoid or is_like_point or is_like_event) and "odot" not in between:
        between = r" \cdot "
    is_open = right.binding == OPEN or "odot" in between
    return Text(first + between + second, OPEN if is_open else PRODUCT)


def _raised(base: Text, exponent: str) -> Text:
    is_plain = base.binding == ATOM and not re.search(r"\^\{[^{}]*\}$", base.tex)
    if base.binding == ATOM and not is_plain and exponent == _TRANSPOSE:
        return Text(f"{base.tex[:-1]}{exponent}}}", POWER)
    return Text(f"{base.tex if is_plain else _bracket(base.tex)}^{{{exponent}}}", POWER)


def _grid(rows: list[list[str]]) -> Text:
    body = r" \\ ".join(" & ".join(row) for row in rows)
    return Text(rf"\begin{{pmatrix}} {body} \end{{pmatrix}}")


def _called(name: str, arguments: list[Text]) -> Text:
    """A function that an answer may hold, though the prover does not know it."""
    if name == "factorial":
        return Text(arguments[0].within(ATOM) + "!", POWER)
    inside = [argument.tex for argument in arguments]
    if name in _CALLS:
        return Text(filled(_CALLS[name], inside), POWER)
    return Text(rf"\operatorname{{{name}}}" + _bracket(", ".join(inside)), POWER)


def _position(unit: Node) -> str:
    return typeset(unit.data) if unit.op == "unit" else str(unit.data.index((1,)) + 1)


def _joined(indices: Sequence[str]) -> str:
    return ("," if any(len(index.rstrip("'")) > 1 for index in indices) else "").join(indices)


def _factors(root: Node) -> list[Node]:
    return [leaf for arg in root.args for leaf in _factors(arg)] if root.op == "mul" else [root]


def _starts_with_bar(root: Node) -> bool:
    return root.op == "at" or (root.op == "add" and _starts_with_bar(root.args[0]))


def _starts_with_raised_call(root: Node) -> bool:
    if root.op in ("mul", "matmul"):
        return _starts_with_raised_call(root.args[0])
    return root.op in ("pow", "inv", "T") and is_call(root.args[0])


def _is_gram(root: Node) -> bool:
    """Whether the entries are inner products of rows that have names."""
    if root.op != "matmul" or root.args[1].op != "T":
        return False
    return _has_named_rows(root.args[0]) and _has_named_rows(root.args[1].args[0])


def _is_spelt_out(root: Node) -> bool:
    """Whether this is a matrix times a column whose entries print as a sum."""
    if root.op != "matmul" or _has_named_rows(matrix := root.args[0]) or matrix.is_column:
        return False
    return matrix.op in ("symbol", "named") or _is_gram(matrix)


def _is_matrix_entry(root: Node) -> bool:
    if root.op == "entry":
        return not root.args[0].is_column or _is_matrix_entry(root.args[0])
    return root.op in ("diagonal", "row", "column")


def _has_no_scalar(product: Node) -> bool:
    return not any(factor.is_scalar for factor in product.args)


def _has_named_rows(matrix: Node) -> bool:
    return matrix.op == "symbol" and bool(matrix.data.row)


def dim_tex(dim: tree.Dim) -> str:
    if isinstance(dim, tuple):
        return " + ".join(map(dim_tex, dim))
    if len(sides := tree.factors_of(dim)) > 1:
        return reduce(_product, (Text(dim_tex(side)) for side in sides)).tex
    return typeset(Label(dim)) if isinstance(dim, str) else str(dim)


def _is_entrywise(root: Node) -> bool:
    """Whether a column reads better through its entries than as a whole."""
    if root.is_scalar:
        return False
    if root.op in ("mul", "div") and not any(arg.is_scalar for arg in root.args):
        return True
    if root.op in ("add", "neg", "mul", "div"):
        return any(map(_is_entrywise, root.args))
    if root.op == "apply":
        return _is_entrywise(as_named(root))
    if root.op == "named":
        return root.data.family == tree.APPLIED and root.data.entry is not None
    return root.op in tree.ENTRYWISE or root.op in ("spread", "diagonal")


@dataclass(frozen=True)
class _Printer:
    scope: Scope
    # When set, a column is printed through its entry at this index.
    at: str = ""
    taken: frozenset[str] = frozenset()
    # Whether a column of numbers stands upright. As a tuple it can read as a row.
    is_upright: bool = False

    def entering(self, dim: tree.Dim) -> "_Printer":
        preferred = _FIRST_INDEX.get(str(dim), str(dim).lower()[0] if isinstance(dim, str) else "")
        letters = (c + "'" * k for k in count() for c in re.findall("[a-z]", preferred + _LETTERS))
        letter = next(c for c in letters if c not in self.taken and c not in self.scope.letters)
        return _Printer(self.scope, letter, self.taken | {letter})

    def summing(self, dim: tree.Dim, summand: Node) -> tuple["_Printer", str]:
        """A printer for the terms, and the sum sign, with limits unless a term implies them."""
        inner = self.entering(dim)
        if dim in self.scope.sizes_shown(summand):
            return inner, rf"\sum_{{{inner.at}}}"
        return inner, rf"\sum_{{{inner.at}=1}}^{{{dim_tex(dim)}}}"

    def _times(self, left: Text, right: Text, between: str = " ") -> Text:
        """Every product. Beside a function k, "k (x + 1)" would read as its value."""
        first, second = (left.negated or left).within(PRODUCT), right.within(OPEN)
        is_unclear = "odot" not in between and self.scope.reads_as_call(first, second)
        return _product(left, right, r" \cdot " if is_unclear else between)

    def _applied(self, label: Label, at: str) -> str:
        """A function at its arguments. Their sums and letters must suit the whole statement."""
        template, parts = label.function[0], []
        for place, argument in enumerate(label.arguments, 1):
            text = replace(self, at=at if f"#{place}" in (label.entry or "") else "").text(argument)
            is_enclosed = re.search(_ENCLOSED.replace("#", f"#{place}"), template)
            parts.append(text.tex if is_enclosed else text.within(ATOM))
        is_tall = any(sign in part for part in parts for sign in (r"\frac", r"\sum", r"\begin"))
        tall = template.replace("(", r"\left(").replace(")", r"\right)")
        return filled(tall if is_tall and r"\left" not in template else template, parts)

    def name(self, root: Node, *indices: str) -> Text:
        if root.data.arguments:
            at = indices[0] if indices and root.data.entry is not None else ""
            label = Label(root.data.name, tex=self._applied(root.data, at))
            tex = typeset(label, bold=True, index="" if at else _joined(indices))
            return Text(self.scope.mark(root, tex))
        if indices and root.data.entry:
            return Text(self.scope.mark(root, filled(root.data.entry, indices)))
        is_bold = not root.is_scalar and not indices
        return Text(self.scope.mark(root, typeset(root.data, is_bold, _joined(indices))))

    def row(self, matrix: Node, index: str) -> Text:
        tex = typeset(Label(matrix.data.row), bold=True, index=index)
        if self.scope.has_vector(matrix.data.row):
            # Only bold tells it from an entry of that vector, so plain text must keep the bold.
            tex = keeping_bold(tex)
        return Text(self.scope.mark(matrix, tex, is_row=True))

    def whole(self, root: Node) -> Text:
        return replace(self, at="").text(root)

    def text(self, root: Node) -> Text:
        if self.at and root.is_scalar:
            return self.whole(root)
        if root.op == "apply":
            return self.text(as_named(root))
        if (printed := self._arithmetic(root) or self._function(root)) is not None:
            return printed
        if self.at:
            return self._entry(root)
        return self._leaf(root) or self._algebra(root) or self._chance(root) or self._calculus(root)

    def terms(self, root: Node) -> list[str]:
        """The terms of a sum, each after the first with its sign."""
        if root.op != "add":
            return [self.text(root).tex]
        left, right = root.args
        if right.op == "neg":
            return [*self.terms(left), "- " + self.text(right.args[0]).within(OPEN)]
        # The bar that evaluates at a point has no left edge of its own.
        last = self.text(right).within(OPEN if _starts_with_bar(right) else SUM)
        return [*self.terms(left), "- " + last[1:] if last.startswith("-") else "+ " + last]

    def _arithmetic(self, root: Node) -> Text | None:
        match root.op, root.args:
            case "add", _:
                return Text(" ".join(self.terms(root)), SUM)
            case "neg", (operand,):
                return _negative(self.text(operand))
            case "mul", (left, right):
                hadamard = not (self.at or left.is_scalar or right.is_scalar)
                between = r" \odot " if hadamard else " "
                return self._times(self.text(left), self.text(right), between)
            case "div", (top, bottom):
                return self._fraction(top, bottom)
            case "pow", (base, _):
                return self._power(base, self._exponent(root))
        return None

    def _power(self, base: Node, exponent: str) -> Text:
        """Every power and inverse. That of an entry must not read as an entry of the inverse."""
        text = self.text(base)
        is_unclear = _is_matrix_entry(base) and exponent.startswith("-")
        return _raised(Text(_bracket(text.tex)) if is_unclear else text, exponent)

    def _exponent(self, power: Node) -> str:
        tex = _flat(self.whole(power.args[1]).tex)
        is_like_transpose = tex.lstrip("- ") == "T" and (power.args[0].args or not power.is_scalar)
        return f"({tex})" if is_like_transpose else tex

    def _fraction(self, top: Node, bottom: Node) -> Text:
        above, below = self.text(top), self.text(bottom).tex
        if top.op == "neg":
            return _negative(self._fraction(top.args[0], bottom))
        if bottom.op == "number" and bottom.data.denominator == 1 and bottom.data > 0:
            if top.op == "number" and top.data > 0:
                return Text(rf"\tfrac{{{above.tex}}}{{{below}}}", PRODUCT)
            if bottom.data <= 4 and top.op != "size" and not above.tex[0].isdigit():
                return self._times(_number(1 / bottom.data), above)
        is_array = not top.is_scalar and bottom.is_scalar and not self.at
        if (is_array and len(below) < 20) or (
            above.tex.startswith(r"\sum") and above.binding == OPEN
        ):
            return self._times(Text(rf"\frac{{1}}{{{below}}}", PRODUCT), above)
        return Text(rf"\frac{{{above.tex}}}{{{below}}}", PRODUCT)

    def _function(self, root: Node) -> Text | None:
        if root.op == "indicator" and not (self.at or root.is_scalar):
            # Without an index, it would read as one number, about the whole columns.
            inner, sign = self.summing(root.shape[0], root)
            if (entry := inner.text(root)) == inner.entering(root.shape[0]).text(root):
                return self._times(entry, Text(rf"\mathbf{{1}}_{{{dim_tex(root.shape[0])}}}"))
            return Text(_bracket(entry.tex) + sign.removeprefix(r"\sum"), POWER)
        if root.op == "indicator":
            return Text(_bracket(self.statement(root.args[0]), "[", "]"))
        if root.op == "call":
            return _called(root.data, [self.text(arg) for arg in root.args])
        if root.op not in tree.FUNCTIONS:
            return None
        first = self.text(root.args[0])
        if root.op == "abs" and root.args[0].op == "det":
            first = Text(r"\det" + _bracket(self.text(root.args[0].args[0]).tex))
        if root.op == "abs" and not (self.at or root.is_scalar):
            # Bars would read as its length.
            return Text(r"\operatorname{abs}" + _bracket(first.tex), POWER)
        if root.op == "abs":
            # Bars do not show which of them pair up.
            inside = _bracket(first.tex) if r"\lvert" in first.tex else first.tex
            return Text(_bracket(inside, r"\lvert", r"\rvert"))
        if root.op == "sqrt":
            return Text(rf"\sqrt{{{first.tex}}}", POWER)
        is_short = width(first.tex) <= 8 and not re.search("frac|ln", first.tex)
        is_taken = self.scope.has_name("e") or self.scope.has_function("e")
        is_taken |= first.tex == "1" and self.scope.has_vector("e")
        if root.op == "exp" and is_short and not is_taken:
            return Text("e") if first.tex == "1" else Text(f"e^{{{first.tex}}}", POWER)
        name = _FUNCTIONS.get(root.op, "\\" + root.op)
        if root.op == "sigmoid" and (self.scope.has_name(name) or self.scope.has_function(name)):
            name = r"\operatorname{sigmoid}"
        if root.op == "log" and first.binding == ATOM:
            return Text(f"{name} {first.tex}", OPEN)
        if root.op == "log" and (ratio := _SIMPLE_RATIO.fullmatch(first.tex)):
            return Text(f"{name}({ratio[1]}/{ratio[2]})", POWER)
        return Text(name + _bracket(", ".join(self.text(arg).tex for arg in root.args)), POWER)

    def _entry(self, root: Node) -> Text:
        match root.op, root.args:
            case "symbol" | "named", _:
                return self.name(root, self.at)
            case "spread", (value,):
                return self.whole(value)
            case "ones" | "zeros", _:
                return Text("1" if root.op == "ones" else "0")
            case "diagonal", (square,):
                return self._subscripted(square, self.at, self.at)
            case "gradient", (body, variable):
                return self._partial(self._differentiated(body, variable), self.text(variable).tex)
            case "column", (matrix, unit):
                return self._subscripted(matrix, self.at, _position(unit))
            case "matmul", (left, right) if left.op == "diag":
                return self._times(self.text(left.args[0]), self.text(right))
            case "matmul", (left, right) if _has_named_rows(left):
                return self._times(_raised(self.whole(right), _TRANSPOSE), self.row(left, self.at))
            case "matmul", (left, right) if _is_spelt_out(root):
                inner = self.entering(left.shape[1])
                term = self._times(inner.text(right), self._subscripted(left, self.at, inner.at))
                return Text(rf"\sum_{{{inner.at}}} {term.tex}", OPEN)
        return self._subscripted(root, self.at)

    def _subscripted(self, root: Node, *indices: str) -> Text:
        if root.op == "apply":
            return self.name(as_named(root), *indices)
        if root.op in ("symbol", "named"):
            return self.name(root, *indices)
        if _is_gram(root):
            first = _raised(self.row(root.args[0], indices[0]), _TRANSPOSE)
            return self._times(first, self.row(root.args[1].args[0], indices[1]))
        return Text(_bracket(self.whole(root).tex, "[", "]") + f"_{{{_joined(indices)}}}")

    def _sum(self, column: Node) -> Text:
        if column.is_scalar:
            return self.text(column)
        if column.op == "mul" and _is_spelt_out(column.args[1]) and _has_no_scalar(column):
            return self._double_sum(column.args[0], *column.args[1].args)
        inner, sign = self.summing(column.shape[0], column)
        return Text(f"{sign} {inner.text(column).within(OPEN)}", OPEN)

    def _double_sum(self, outer: Node, matrix: Node, inner: Node) -> Text:
        """The sum of outer_n inner_m matrix_nm, with like factors side by side."""
        first = self.entering(matrix.shape[0])
        second = first.entering(matrix.shape[1])
        first = replace(first, taken=second.taken)
        pairs = [(first, outer), (second, inner)]
        if outer is inner and not any(factor.is_scalar for factor in _factors(outer)):
            pairs = [(printer, f) for f in _factors(outer) for printer in (first, second)]
        weights = [Text(printer.text(f).within(PRODUCT), PRODUCT) for printer, f in pairs]
        entry = self._subscripted(matrix, first.at, second.at)
        term = self._times(reduce(self._times, weights), entry, r" \, ")
        return Text(rf"\sum_{{{first.at}}} \sum_{{{second.at}}} {term.tex}", OPEN)

    def _leaf(self, root: Node) -> Text | None:
        match root.op:
            case "symbol" | "named":
                return self.name(root)
            case "number":
                return _number(root.data)
            case "size":
                return Text(self.scope.mark(root, dim_tex(root.data)))
            case "select":
                blocks = (r"\mathbf{I}" if p != 1 else "1" for p in root.data[0])
                return _grid([[one if k == root.data[1] else "0"] for k, one in enumerate(blocks)])
            case "opaque":
                return Text(typeset(root.data[0].arguments[0].data))
            case "direction":
                return Text(r"\mathbf{d}")
            case "guarded" | "blocks" | "linear" | "provided":
                return self.text(root.args[0])
            case "pi":
                return Text(self.scope.mark(root, r"\pi"))
            case "unit":
                return Text(self.scope.mark(root, rf"\mathbf{{e}}_{{{_position(root)}}}"))
            case "eye" | "ones" | "zeros":
                letter = {"eye": "I", "ones": "1", "zeros": "0"}[root.op]
                tex = self.scope.mark(root, rf"\mathbf{{{letter}}}")
                sides = root.shape if root.op == "zeros" and not root.is_column else root.shape[:1]
                size = r" \times ".join(map(dim_tex, sides))
                return Text(f"{tex}_{{{size}}}" if self.scope.needs_size(root) else tex)
            case "literal":
                rows = [[_number(value).tex for value in row] for row in root.data]
                if root.is_column and not self.is_upright:
                    return Text("(" + r",\, ".join(row[0] for row in rows) + ")")
                return _grid(rows)
        return None

    def _algebra(self, root: Node) -> Text | None:
        match root.op, root.args:
            case "matmul", (left, right):
                return self._matrix_product(left, right)
            case "T", (Node("literal") as column,) if column.is_column:
                return _grid([[_number(value).tex for (value,) in column.data]])
            case "T", (operand,) if operand.is_column and not self.is_upright:
                return replace(self, is_upright=True).text(root)
            case "T" | "inv", (operand,):
                return self._power(operand, _TRANSPOSE if root.op == "T" else "-1")
            case "spread", (value,):
                is_sized = self.scope.needs_size(root)
                ones = Text(r"\mathbf{1}" + f"_{{{dim_tex(root.shape[0])}}}" * is_sized)
                return ones if value is tree.ONE else self._times(self.text(value), ones)
            case "total", (column,):
                return self._sum(column)
            case "norm" | "sqnorm", (column,):
                inside = self.text(column).tex
                inside = _bracket(inside) if r"\lVert" in inside else inside
                length = Text(_bracket(inside, r"\lVert", r"\rVert"))
                length = length if column.is_column else Text(length.tex + "_{F}")
                return length if root.op == "norm" else _raised(length, "2")
            case "det", (square,):
                if r"\lvert" in (inside := self.text(square).tex) or square.is_scalar:
                    return Text(r"\det" + _bracket(inside), POWER)
                return Text(_bracket(inside, r"\lvert", r"\rvert"))
            case "hadamard" | "kron", operands:
                sign = r" \odot " if root.op == "hadamard" else r" \otimes "
                return Text(sign.join(self.text(x).within(POWER) for x in operands), SUM)
            case "mpow", (base, _):
                return self._power(base, self._exponent(root))
            case "trace" | "diag" | "diagonal" | "vec" | "tril", (operand,):
                name = _FUNCTIONS.get(root.op, r"\operatorname{diag}")
                return Text(name + _bracket(self.text(operand).tex), POWER)
            case "entry", (column, unit):
                return replace(self, at=_position(unit)).text(column)
            case "entry", (matrix, row, column):
                return self._subscripted(matrix, _position(row), _position(column))
            case "row", (matrix, unit) if _has_named_rows(matrix):
                return self.row(matrix, _position(unit))
            case "row" | "column", (matrix, unit):
                index = f"{_position(unit)},:" if root.op == "row" else f":,{_position(unit)}"
                whole = self.text(matrix).within(ATOM)
                has_subscript = matrix.op == "eye" or (not matrix.args and "_" in whole)
                line = Text(f"{_bracket(whole) if has_subscript else whole}_{{{index}}}")
                return _raised(line, _TRANSPOSE) if root.op == "row" else line
            case "block", parts:
                upright = replace(self, is_upright=True)
                width, cells = len(root.data[1]), [upright.text(part).tex for part in parts]
                return _grid([cells[k : k + width] for k in range(0, len(cells), width)])
        return None

    def _matrix_product(self, left: Node, right: Node) -> Text:
        if left.op == "T" and _has_named_rows(left.args[0]) and _is_entrywise(right):
            inner = self.entering(right.shape[0])
            term = self._times(inner.text(right), self.row(left.args[0], inner.at))
            return Text(rf"\sum_{{{inner.at}}} {term.tex}", OPEN)
        if left.is_column and not self.is_upright:  # or an outer product would read as an inner one
            return replace(self, is_upright=True)._matrix_product(left, right)
        is_scaled = any(f.op == "matmul" and f.is_scalar for f in _factors(right)[:-1])
        second = self.text(right).within(ATOM if is_scaled else PRODUCT)
        return self._times(self.text(left), Text(second, PRODUCT))

    def _chance(self, root: Node) -> Text | None:
        if root.op == "gaussian":
            inside, x, mean, covariance = (self.text(arg).tex for arg in root.args)
            law = rf"_{{{x} \sim \mathcal{{N}}({mean}, {covariance})}}"
            return Text(rf"\mathbb{{E}}{law}" + _bracket(inside, "[", "]"), POWER)
        if root.op not in ("draws", "expect"):
            return None
        values, weights, count = (root if root.op == "draws" else root.args[1]).args
        turn = self.entering(count.data)
        place = turn.entering("K")
        position = f"{place.at}_{turn.at}"
        if root.op == "draws":
            term = replace(place, at=position).text(values)
            return Text(
                rf"\sum_{{{turn.at}=1}}^{{{dim_tex(count.data)}}} {term.within(OPEN)}", OPEN
            )
        body, law = root.args[0], rf"_{{{position} \sim {self.text(weights).tex}}}"
        if body.op == "indicator":
            return Text(
                rf"\operatorname{{Pr}}{law}" + _bracket(self.statement(body.args[0])), POWER
            )
        return Text(rf"\mathbb{{E}}{law}" + _bracket(self.text(body).tex, "[", "]"), POWER)

    def _differentiated(self, body: Node, variable: Node) -> Text:
        operand, first = self.whole(body), body
        while first.op in ("mul", "matmul", "div"):
            first = first.args[0]
        # The operator could seem to end with a bracket or a function's value, or at the next one.
        is_closed = is_call(first) or re.match(r"\S*[(\[]|\\frac|1 ", operand.tex)
        could_end = first is not body and (
            is_closed or re.search(r"partial|nabla|cdot", operand.tex)
        )
        could_end = could_end or (body.op == "derivative" and plain(operand.tex).startswith("(∂"))
        is_unclear = could_end or is_elsewhere(body, variable) or operand.tex.startswith("1^")
        return Text(_bracket(operand.tex), POWER) if is_unclear else operand

    def _partial(self, operand: Text, variable: str, order: str = "") -> Text:
        if operand.binding == ATOM and width(operand.tex) <= 8:
            return Text(rf"\frac{{\partial{order} {operand.tex}}}{{\partial {variable}}}", PRODUCT)
        operator = rf"\frac{{\partial{order}}}{{\partial {variable}}}"
        return Text(f"{operator} {operand.within(OPEN)}", OPEN)

    def _calculus(self, root: Node) -> Text:
        body, variable, *rest = root.args
        if root.op == "at":
            pairs = zip(root.args[1::2], root.args[2::2], strict=True)
            point = r",\, ".join(f"{self.text(k).tex} = {self.text(v).tex}" for k, v in pairs)
            return Text(rf"\left. {self.text(body).tex} \right|_{{{point}}}", SUM)
        name = self.text(variable)
        if root.op == "limit":
            end = r"\infty" if root.data == "infinity" else "0^{+}"
            tex = rf"\lim_{{{name.tex} \to {end}}} {self.text(body).within(OPEN)}"
            is_also_free = any(variable in free(each) for each in self.scope.roots)
            return Text(_bracket(tex), POWER) if is_also_free else Text(tex, OPEN)
        is_second = root.op == body.op == "derivative" and body.args[1] is variable
        operand = self._differentiated(body.args[0] if is_second else body, variable)
        if root.op == "jacobian":
            return self._partial(operand, _raised(name, _TRANSPOSE).tex)
        if root.op != "derivative":
            order = "^{2}" if root.op == "hessian" else ""
            if _starts_with_raised_call(body):  # or the script would seem to be the gradient's
                operand = Text(_bracket(self.whole(body).tex), POWER)
            return Text(rf"\nabla_{{{name.tex}}}{order} {operand.within(OPEN)}", OPEN)
        if is_second:
            return self._partial(operand, _raised(name, "2").tex, "^{2}")
        return self._partial(operand, name.tex)

    def statement(self, root: Node) -> str:
        if root.op in tree.MATRIX_PROPERTIES:
            return self.whole(root.args[0]).tex + _PROPERTIES[root.op]
        if (
            root.op == "relation"
            and root.args[0].op == "tril"
            and root.args[0].args == root.args[1:]
        ):
            return self.whole(root.args[1]).tex + r"\text{ is lower triangular}"
        if root.op == "relation":
            left, right = (self.text(side).tex for side in root.args)
            return f"{left} {_RELATIONS[root.data]} {right}"
        if root.op == "not":
            return rf"\text{{not }} {_bracket(self.statement(root.args[0]))}"
        parts = tree.conjuncts(root) if root.op == "and" else list(root.args)
        if root.op == "and" and (chain := self.chain(parts)):
            return " ".join(chain)
        return _CONNECTIVES[root.op].join(self._clause(part, root.op) for part in parts)

    def _clause(self, part: Node, parent: str) -> str:
        tex = self.statement(part)
        is_looser = part.op in ("implies", "iff") or {part.op, parent} == {"and", "or"}
        return _bracket(tex) if is_looser and _CONNECTIVES[part.op] in tex else tex

    def chain(self, parts: list[Node]) -> list[str]:
        """Comparisons that share their middle terms, as the links of `a < b < c`."""
        # A chain of two ≠ would read as three different numbers.
        if any(part.op != "relation" for part in parts) or [p.data for p in parts].count("!=") > 1:
            return []
        if all(first.args[1] is second.args[0] for first, second in pairwise(parts)):
            later = [f"{_RELATIONS[part.data]} {self.text(part.args[1]).tex}" for part in parts]
            return [self.text(parts[0].args[0]).tex, *later]
        low, high = parts[0], parts[-1]
        is_interval = low.data in _REVERSED and high.data in ("<", "<=")
        if len(parts) == 2 and is_interval and low.args[0] is high.args[0]:
            middle, bottom, top = (self.text(side).tex for side in (*low.args, high.args[1]))
            return [f"{bottom} {_REVERSED[low.data]} {middle}", f"{_RELATIONS[high.data]} {top}"]
        return []


def _flat(exponent: str) -> str:
    return re.sub(r"\\t?frac\{(\w+)\}\{(\w+)\}$", r"\1/\2", exponent)


def width(tex: str) -> int:
    """Roughly how many characters wide the LaTeX prints."""
    tex = re.sub(r"\\(math\w+|boldsymbol|left|right|big[lr]|t?frac|hat|tilde|text)\b", "", tex)
    return len(re.sub(r"[{}^_ \\]", "", re.sub(r"\\[a-zA-Z]+", "x", tex)))


def _lines(printer: _Printer, root: Node) -> str:
    """A statement, broken across aligned lines when it is a derivation or too wide."""
    one_line, parts = printer.statement(root), tree.conjuncts(root)
    terms = printer.chain(parts)
    if len(terms) != len(parts) + 1 or width(one_line) <= LINE * (0.6 if len(parts) > 1 else 1):
        return one_line
    room = LINE - min(width(terms[0]), 12)
    lines = [line for part in parts for line in _link(printer, part, room)]
    start = rf"&{terms[0]} \\ " if width(terms[0]) > 22 else terms[0] + " "
    return r"\begin{aligned} " + start + r" \\ ".join(lines) + r" \end{aligned}"


def _link(printer: _Printer, comparison: Node, room: int) -> list[str]:
    """The sign and the right side of a comparison, on as many aligned lines as they need."""
    lines = [f"&{_RELATIONS[comparison.data]}"]
    for term in printer.terms(comparison.args[1]):
        if width(lines[-1]) > 2 and width(lines[-1] + term) > room:
            lines.append(r"&\qquad")
        lines[-1] += " " + term
    return lines


def latex(root: Node, beside: Sequence[Node] = (), quantified: bool = False) -> str:
    """Return the LaTeX of a formula or a statement, unambiguous among those `beside` it.

    A statement about entries ends in "for all n" if it is `quantified`.
    """
    return _print(root, _scope(tuple(beside) if root in beside else (*beside, root)), quantified)


def inline(root: Node) -> str:
    """Return a formula as it is written inside a message."""
    return f"${latex(root, quantified=True)}$"


@lru_cache(maxsize=64)
def _scope(roots: tuple[Node, ...]) -> Scope:
    require_short(*roots)
    scope = Scope(roots)
    for root in roots:
        _print(root, scope, quantified=False)
    scope.settle()
    return scope


def _printer_for(root: Node, scope: Scope) -> _Printer:
    """A printer for a statement, which goes through its entries where that reads better."""
    printer = _Printer(scope)
    if root.is_column and not root.is_scalar:
        parts = tree.conjuncts(root)
        is_equation = all(part.data == "==" for part in parts)
        if not is_equation or any(_is_entrywise(side) for part in parts for side in part.args):
            return printer.entering(root.shape[0])
    return printer


def _print(root: Node, scope: Scope, quantified: bool) -> str:
    if not root.is_statement:
        return _Printer(scope).text(root).tex
    if root.op == "and" and root.shape == tree.WHOLE:
        return _side_by_side(root, scope)
    printer = _printer_for(root, scope)
    tex = _lines(printer, root)
    if not (printer.at and quantified):
        return tex
    # In front, the quantifier cannot be taken to belong to the last clause alone.
    if root.op != "relation" and not printer.chain(tree.conjuncts(root)):
        return rf"\text{{for each }} {printer.at}\colon \bigl[\, {tex} \,\bigr]"
    return rf"{tex} \quad \text{{for all }} {printer.at}"


def _side_by_side(root: Node, scope: Scope) -> str:
    """Statements of different shapes, each with its own quantifier."""
    parts = tree.conjuncts(root)
    if all(part.shape == tree.WHOLE for part in parts):
        return _lines(_Printer(scope), root)

    def closed(part: Node) -> str:
        tex = _print(part, scope, quantified=True)
        is_open = part.op in ("or", "implies", "iff") or _printer_for(part, scope).at
        return _bracket(tex) if is_open else tex

    return _CONNECTIVES["and"].join(map(closed, parts))


def links(parts: list[Node], beside: Sequence[Node], room: int) -> tuple[str, list[list[str]]]:
    """Return the first term of a chain of comparisons, and the lines of each later one."""
    whole = tree.connective("and", *parts)
    printer = _printer_for(whole, _scope((*beside, whole)))
    return printer.chain(parts)[0], [_link(printer, part, room) for part in parts]
