"""What subscripts and superscripts do to a value: entries, transposes, inverses and powers."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import reduce

from kernelbook.verify._language.formula import Formula
from kernelbook.verify._language.products import matrix_power
from kernelbook.verify._reader.atoms import (
    ENTRYWISE,
    GLUED,
    ORDER,
    Atom,
    quoted,
    require_no_script,
    spelt,
    split,
)
from kernelbook.verify._reader.cursor import Cursor
from kernelbook.verify._reader.indexed import (
    COLUMNS,
    ROWS,
    Value,
    as_array,
    free_indices,
    indexed,
    shape_of,
)
from kernelbook.verify._reader.names import arguments_of
from kernelbook.verify._reader.tokens import Ambiguous
from kernelbook.verify._syntax import tree
from kernelbook.verify._syntax.names import is_call, visible
from kernelbook.verify._syntax.tree import Dim, Node, node

Scripts = Sequence[tuple[str, list[Atom]]]


def constant_of(value: Value) -> Fraction | None:
    """The number that a formula such as -1/2 is."""
    if not isinstance(value, Node) or value.op not in ("number", "neg", "div"):
        return None
    parts = [constant_of(arg) for arg in value.args]
    match value.op, parts:
        case "number", _:
            return value.data
        case "neg", [Fraction() as operand]:
            return -operand
        case "div", [Fraction() as top, Fraction() as bottom] if bottom:
            return top / bottom
    return None


def index_items(script: Sequence[Atom], count: int) -> list[Atom]:
    """The indices in a subscript, with or without commas."""
    pieces = split(script, ",")
    if pieces[1:] and any(len(piece) != 1 for piece in pieces):
        raise ValueError(f"{quoted(script)} is not a list of indices.")
    items = [atom for piece in pieces for atom in piece]
    if pieces[1:] or len(items) >= count:
        return items
    if len(items) == 1 and [atom.fonts for atom in items[0].script("_")] == [GLUED]:
        return [replace(items[0], scripts=[]), Atom("number", spelt(items[0].script("_")))]
    return [
        part
        for item in items
        for part in (
            [Atom(item.kind, letter) for letter in item.text[:-1]]
            + [Atom(item.kind, item.text[-1], scripts=item.scripts)]
            if item.kind in ("word", "number")
            else [item]
        )
    ]


def unit(place: int, dim: Dim) -> Node:
    if not isinstance(dim, int):
        raise ValueError(
            f"A number cannot index a side of length {tree.dim_text(dim)}. Write a letter, or "
            "declare the position with index()."
        )
    if not 0 <= place < dim:
        raise ValueError(f"An index lies outside a side of length {dim}.")
    return node("literal", shape=(dim, 1), data=tuple((Fraction(k == place),) for k in range(dim)))


def position(cursor: Cursor, item: Atom, dim: Dim, first: int = 1) -> str | Node:
    """A free index by its name, or one position as its unit vector."""
    text = spelt([item])
    context = cursor.context
    context.ranges.setdefault(text, set()).add(dim)
    found = None if text in context.bound else context.vocabulary.find([item], context.is_tex, ())
    if found and not found.scripts and found.name.meaning.op == "unit":
        if not cursor.algebra.sizes.agree(own := found.name.meaning.shape[0], dim):
            raise ValueError(f"The index {text} runs to {own}, and not to {tree.dim_text(dim)}.")
        return found.name.meaning
    if item.kind == "number" and text.isdigit():
        if cursor.algebra.sizes.is_unknown(dim) and len(context.vocabulary.dims) == 1:
            cursor.algebra.sizes.fix(dim, *context.vocabulary.dims)
        return unit(int(text) - first, dim)
    # Only the position of a draw has a subscript of its own.
    is_drawn = context.law or any(part.op == "draws" for part in context.vocabulary.parts)
    require_no_script(item, where="^" if is_drawn or text in context.bound else "_^")
    is_number = found and not found.scripts and found.name.meaning.is_scalar
    is_letter = item.kind == "word" and len(item.text) == 1 and item.text.islower()
    if text in cursor.context.bound or (is_letter and not is_number):
        return text
    raise ValueError(f"{quoted([item])} cannot be an index. Use a lower-case letter that is free.")


def _entries(cursor: Cursor, array: Node, places: list[str | Node]) -> Value | None:
    """Entries, rows and columns of a whole array, in the form that Python's indexing gives."""
    rows, columns = array.shape
    match places:
        case [Node() as row] if array.is_column:
            return node("entry", array, row)
        case [Node() as row, Node() as column]:
            return node("entry", array, row, column)
        case [Node() as row, str(other)]:
            line = node("row", array, row, shape=(columns, 1))
            return tree.transpose(line) if other == ":" else indexed(line, other)
        case [str(other), Node() as column]:
            line = node("column", array, column, shape=(rows, 1))
            return line if other == ":" else indexed(line, other)
        case [str(row), str(column)] if row == column != ":" and rows == columns:
            return indexed(array, row, column)
    return None


def subscripted(cursor: Cursor, value: Value, script: Sequence[Atom], first: int = 1) -> Value:
    if spelt(script) == "+":
        return cursor.algebra.entrywise(lambda x: tree.function("max", tree.ZERO, x), value)
    sides = [(s, dim) for s, dim in zip((ROWS, COLUMNS), shape_of(value), strict=True) if dim != 1]
    items = index_items(script, len(sides))
    if any(item.fonts == GLUED for item in items) and not sides:
        raise Ambiguous(f"The {spelt(script)}", "an index", "a power or a factor")
    if len(items) == 1 and len(sides) == 2:
        index = spelt(items)
        raise Ambiguous("One index on a matrix", f"the row ({index},:)", f"the column (:,{index})")
    if len(items) != len(sides):
        raise ValueError(f"The subscript {quoted(script)} does not fit what it is attached to.")
    places = [
        ":" if item.is_sign(":") else position(cursor, item, dim, first)
        for item, (_, dim) in zip(items, sides, strict=True)
    ]
    if isinstance(value, Node) and (found := _entries(cursor, value, places)) is not None:
        return found
    for (side, _), place in zip(sides, places, strict=True):
        value = value if place == ":" else cursor.algebra.at(value, side, place)
    return value


def row_of(cursor: Cursor, matrix: Node, script: Sequence[Atom], first: int = 1) -> Value:
    """A row as a column vector, or an entry of it."""
    item, *rest = index_items(script, 2 if script[0].kind == "word" else 1)
    if rest:
        return subscripted(cursor, matrix, script, first)
    if isinstance(place := position(cursor, item, matrix.shape[0], first), str):
        return indexed(matrix, place, ROWS)
    return node("row", matrix, place, shape=(matrix.shape[1], 1))


def _is_transpose(cursor: Cursor, value: Value, script: Sequence[Atom]) -> bool:
    if len(script) != 1 or script[0].text not in ("T", "ᵀ", "′") or script[0].scripts:
        return False
    (mark,), is_scalar = script, shape_of(value) == tree.SCALAR
    if mark.text == "′" and is_scalar:
        raise ValueError("A prime stands on a number, and no symbol has that name.")
    if cursor.context.is_numerical and not is_scalar:
        return True
    found = mark.kind == "word" and not mark.fonts and cursor.inside(script).name()
    if found and found.name.meaning.is_scalar and not is_scalar:
        raise Ambiguous("^T", r"a transpose, ^\top", "the power T, ^(T)")
    return not (found and found.name.meaning.is_scalar)


def _matrix_power(matrix: Node, exponent: Node) -> Node:
    if (count := constant_of(exponent)) is not None:
        exponent = tree.number(count)
        written = matrix.args[0] if matrix.op == "named" else matrix
        if exponent.data.denominator > 1 and written.op == "diag":
            return written.with_args([tree.power(written.args[0], exponent)])
        if exponent.data.denominator > 1:
            raise ValueError("Only a diagonal matrix, diag(v), has a fractional power.")
    return matrix_power(Formula(matrix), Formula(exponent))._node


def power(cursor: Cursor, value: Value, exponent: Value) -> Value:
    if isinstance(value, Node) and not value.is_column and isinstance(exponent, Node):
        cursor.algebra.sizes.agree(*value.shape)
        return _matrix_power(value, exponent)
    if shape_of(value)[1] != 1:
        raise ValueError("A matrix with a free index has no power or inverse here.")
    has_two_sides = not isinstance(value, Node) and len(value.axes) > 1
    if has_two_sides and (count := constant_of(exponent)) in range(1, 9):
        return reduce(cursor.algebra.times, [value] * int(count or 1))
    if isinstance(exponent, Node) and exponent.is_scalar:
        return cursor.algebra.entrywise(lambda base: tree.power(base, exponent), value)
    # The language has no array for an exponent.
    logarithm = cursor.algebra.entrywise(lambda base: tree.function("log", base), value)
    product = cursor.algebra.times(exponent, logarithm)
    return cursor.algebra.entrywise(lambda x: tree.function("exp", x), product)


def raised(cursor: Cursor, value: Value, script: Sequence[Atom]) -> Value:
    if script and ORDER in script[0].fonts and spelt(script) != "(T)":
        raise Ambiguous(f"^{spelt(script)}", "a power, without brackets", "a derivative or iterate")
    if script and ENTRYWISE in script[0].fonts and 1 not in shape_of(value):
        raise ValueError("Write a power of each entry of a matrix as A ⊙ A, or with indices.")
    calls = filter(is_call, visible(value)) if isinstance(value, Node) else ()
    if spelt(script) == "′" and any(all(x.is_scalar for x in arguments_of(f)) for f in calls):
        raise Ambiguous("A prime on a function's value", "a transpose, ᵀ", "a derivative, with ∂")
    if _is_transpose(cursor, value, script):
        return cursor.algebra.transpose(value)
    if shape_of(value)[1] != 1 and spelt(script) in ("-T", "-ᵀ"):
        return tree.transpose(tree.inverse(as_array(value)))
    return power(cursor, value, cursor.formula(script))


def with_scripts(cursor: Cursor, value: Value, scripts: Scripts) -> Value:
    """An index comes before a power, whichever was typed first."""
    below = [script for where, script in scripts if where == "_"]
    above = [script for where, script in scripts if where == "^"]
    if (
        below
        and above
        and 1 not in shape_of(value)
        and not (":" in spelt(below[0]) and scripts[0][0] == "_" and spelt(above[0]) != "-1")
        and (spelt(above[0]) in ("-1", "T", "ᵀ", "′") or scripts[0][0] == "^")
    ):
        both = f"_{spelt(below[0])} and ^{spelt(above[0])} on a matrix"
        raise Ambiguous(both, "that the entry is taken first, (A_ij)^-1", "last, [A^-1]_ij")
    if spelt(below[0] if below else []) == "+" and scripts[0][0] == "_":
        value = subscripted(cursor, value, below.pop(0))
    if below:
        joined = Atom("word", "", scripts=[("_", script) for script in below]).script("_")
        value = subscripted(cursor, value, joined)
    for script in above:
        value = raised(cursor, value, script)
    return value


def gathered(value: Value, script: Sequence[Atom]) -> Node | None:
    """The column of a bracket such as (a_n t_n)_n, whose own index stands below it."""
    index, *start = map(spelt, split(script, "="))
    is_family = free_indices(value) == [index] and shape_of(value) == tree.SCALAR
    if is_family and start not in ([], ["1"]):
        raise ValueError(f"A family runs over every position, and not from {quoted(script)}.")
    return as_array(value, index) if is_family else None
