"""Arrays that are written out: lists, matrices, blocks and cases."""

import re
from collections.abc import Sequence
from functools import reduce

from kernelbook.verify._language.formula import Formula
from kernelbook.verify._language.symbols import block
from kernelbook.verify._reader.atoms import (
    Atom,
    is_operand,
    quoted,
    require_no_script,
    spelt,
    split,
)
from kernelbook.verify._reader.cursor import Cursor, Said
from kernelbook.verify._reader.functions import call, function_called
from kernelbook.verify._reader.indexed import Value, is_any_zero
from kernelbook.verify._reader.layout import KEYWORDS
from kernelbook.verify._reader.scripts import constant_of
from kernelbook.verify._reader.tokens import THIN, Ambiguous
from kernelbook.verify._syntax import tree
from kernelbook.verify._syntax.tree import Dim, Node, node

_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}


def _side(cursor: Cursor, parts: Sequence[Node], axis: int) -> Dim:
    sized = [part for part in parts if not is_any_zero(part)]
    dims = [part.shape[axis] for part in sized or parts if part is not tree.ZERO]
    for dim in dims if sized else []:
        cursor.algebra.sizes.agree(dims[0], dim)
    return dims[0] if dims else 1


def assembled(cursor: Cursor, rows: list[list[Node]]) -> Node:
    if len(set(map(len, rows))) > 1:
        raise ValueError("The rows of a matrix have different lengths.")
    numbers = tuple(tuple(map(constant_of, row)) for row in rows)
    if len(rows) == len(rows[0]) == 1:
        return rows[0][0]
    if not any(None in row for row in numbers):
        return node("literal", shape=(len(rows), len(rows[0])), data=numbers)
    heights = [_side(cursor, row, 0) for row in rows]
    widths = [_side(cursor, column, 1) for column in zip(*rows, strict=True)]

    def filled(part: Node, shape: tree.Shape) -> Formula:
        if is_any_zero(part):
            return Formula(tree.zeros(shape))
        return Formula(part)

    return block(
        [
            [filled(part, (height, width)) for part, width in zip(row, widths, strict=True)]
            for row, height in zip(rows, heights, strict=True)
        ]
    )._node


def _is_number(atom: Atom) -> bool:
    is_numeric = atom.kind in ("number", "frac", "root", "group", "binom")
    is_numeric = is_numeric and "bold" not in atom.fonts
    return is_numeric and all(a.kind == "sign" or _is_number(a) for p in atom.parts for a in p)


def spaced_numbers(atoms: Sequence[Atom]) -> list[list[Atom]]:
    """The members of a list that only spaces part, as in [1/2 -1/2]."""
    members: list[list[Atom]] = [[]]
    for k, atom in enumerate(atoms):
        is_glued_sign = atom.is_sign("-", "+") and atoms[k + 1 :] and not atoms[k + 1].is_spaced
        is_start = is_glued_sign or atom.kind in ("number", "frac")
        if k and atom.is_spaced and is_start and is_operand(atoms[k - 1]):
            members.append([])
        members[-1].append(atom)
    are_numbers = all(a.kind == "sign" or _is_number(a) or a.text == "sqrt" for a in atoms)
    return members if are_numbers else [list(atoms)]


def _members(atoms: Sequence[Atom], is_spaced: bool) -> list[list[Atom]]:
    pieces = split([atom for atom in atoms if not atom.is_sign("⇥")], ",")
    pieces = pieces[:-1] if pieces[1:] and not pieces[-1] else pieces
    are_rows = all(a.is_group("[]") and not a.scripts and _is_number(a) for a in pieces[0])
    if are_rows and pieces[0] and is_spaced and not pieces[1:]:
        return [[atom] for atom in pieces[0]]
    return spaced_numbers(pieces[0]) if is_spaced and not pieces[1:] else pieces


def _could_be_row(atoms: Sequence[Atom]) -> bool:
    """Whether only spaces part some names and numbers."""
    are_plain = all(a.kind in ("word", "number") and not function_called(a.text) for a in atoms)
    return are_plain and len(atoms) > 1 and all(atom.is_spaced for atom in atoms[1:])


def _is_parted(member: list[Atom]) -> bool:
    """Whether MATLAB would see two entries in it, as in "a b" and "a -b"."""
    return any(
        is_operand(a) and b.is_spaced and (is_operand(b) or not c.is_spaced)
        for a, b, c in zip(member, member[1:], member[2:] + member[-1:], strict=False)
    )


def _refuse_spaced_entries(cursor: Cursor, group: Atom, members: list[list[Atom]]) -> None:
    """Spaces may part the entries of [x \\; y], of [x y]' and of [A B; C D]."""
    words = [m for m in members if all(is_operand(a) and a.text not in KEYWORDS for a in m)]
    is_unclear = any(atom.is_spaced == THIN for member in words for atom in member[1:])
    if not (cursor.context.is_tex or any(atom.is_sign(",") for atom in group.parts[0])):
        is_paired = cursor.peek().is_group("[]") or cursor.peek(-2).is_group("[]")
        is_matrix = spelt(group.script("^")) in ("T", "ᵀ", "′") or is_paired
        is_row = is_matrix and not group.script("_") and _could_be_row(members[0])
        is_unclear |= any(map(_is_parted, members)) if members[1:] else is_row
    if is_unclear:
        raise Ambiguous(quoted([group]), "a list, with commas", "a product, with ·")


def listed(cursor: Cursor, group: Atom) -> Node | None:
    """The vector or matrix in brackets; None if they hold one formula."""
    is_spaced = not cursor.context.is_tex
    lines = [line for line in split(group.parts[0], ";", "⏎") if line] or [[]]
    if lines[1:] and not any(atom.is_sign(";") for atom in group.parts[0]):
        # A line break parts rows only between whole lists of numbers.
        is_table = all(_members(line, True)[1:] or line[0].is_group("[]") for line in lines)
        lines = lines if is_table else [group.parts[0]]
    rows = [_members(line, is_spaced) for line in lines]
    members = [member for row in rows for member in row]
    if group.is_group("[]"):
        _refuse_spaced_entries(cursor, group, members)
    if len(members) == 1:
        return None
    is_bare = not any(atom.is_sign(",", ";") for atom in group.parts[0])
    is_sum = is_bare and all(member[0].is_sign("+", "-") for member in members[1:])
    if is_sum and group.is_group("()") and not cursor.context.is_numerical:
        raise Ambiguous(quoted([group]), "a sum, with even spaces", "a list, with commas")
    if all(len(m) == 1 and m[0].is_group("[]", "()") and not m[0].scripts for m in members):
        inner = [_members(member[0].parts[0], is_spaced) for member in members]
        rows = inner if all(row[1:] for row in inner) else rows
    grid = [[cursor.array(member) for member in row] for row in rows]
    if grid[1:]:
        return assembled(cursor, grid)
    (parts,) = grid
    if all(part.is_scalar for part in parts):
        cursor.context.lists[group] = None
        # Books write a column as (a, b) or as (a, b)ᵀ.
        is_row = (group in cursor.context.turned) != (spelt(group.script("^")) in ("T", "ᵀ", "′"))
    else:
        heights = {part.shape[0] for part in parts if part is not tree.ZERO}
        known = {height for height in heights if not cursor.algebra.sizes.is_unknown(height)}
        is_level = len(heights) == 1 or (len(known) == 1 and 1 not in known)
        is_row = is_level and not (group.is_group("()") and all(p.is_column for p in parts))
    return assembled(cursor, grid if is_row else [[part] for part in parts])


def _cases(cursor: Cursor, rows: list[list[list[Atom]]]) -> Value:
    """The first case that holds gives the value."""
    algebra, conditions = cursor.algebra, []
    terms: list[Value] = []
    untaken: Value = tree.ONE
    for row in rows:
        if len(row) != 2:
            raise ValueError("Each case is a formula, then &, then its condition.")
        formula, words = (cell[: len(cell) - (spelt(cell[-1:]) in (",", "."))] for cell in row)
        require_no_script(*(atom for atom in words if atom.text in ("if", "for", "otherwise")))
        words = [atom for atom in words if atom.text not in ("if", "for", "when")]
        if [atom.text for atom in words] in (["otherwise"], ["else"]):
            if row is not rows[-1]:
                raise ValueError("The case 'otherwise' must be the last.")
            return reduce(algebra.add, [*terms, algebra.times(untaken, cursor.formula(formula))])
        if not isinstance(said := cursor.read(words), Said):
            raise ValueError(f"{quoted(words)} is not a condition.")
        holds = algebra.times(untaken, cursor.as_value(said)) if terms else cursor.as_value(said)
        terms.append(algebra.times(holds, cursor.formula(formula)))
        untaken = algebra.add(untaken, algebra.negative(holds))
        conditions.append(said.root)
    first, last = conditions[0], conditions[-1]
    if (
        first.op == "relation"
        and first.args == last.args
        and (last.data == _OPPOSITES[first.data] or {first.data, last.data} == {"<=", ">="})
    ):
        return reduce(algebra.add, terms)
    raise ValueError("The cases may not cover everything. End with 'otherwise'.")


def grid(cursor: Cursor, atom: Atom) -> Value:
    rows = [split(line, "&") for line in split(atom.parts[0], "⏎") if line]
    if atom.text in ("cases", "dcases"):
        return _cases(cursor, rows)
    if not rows or not re.fullmatch("[pbBv]?(small)?matrix|array", atom.text):
        raise ValueError(f"The reader knows no environment '{atom.text}' with this content.")
    matrix = assembled(cursor, [[cursor.array(cell) for cell in row] for row in rows])
    return call(cursor, "det", [matrix]) if atom.text[0] == "v" else matrix
