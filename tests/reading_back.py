"""Whether printed formulas read back as the formulas that were printed."""

import zlib

import numpy as np

from kernelbook.verify import limit
from kernelbook.verify._language.calculate import Calculator
from kernelbook.verify._language.evaluate import Values
from kernelbook.verify._language.formula import as_statements
from kernelbook.verify._reader.passages import read_text, vocabulary_of
from kernelbook.verify._syntax import tree
from kernelbook.verify._syntax.binding import random_sums, require_one_meaning, substitute
from kernelbook.verify._syntax.errors import Undefined
from kernelbook.verify._syntax.examples import as_examples
from kernelbook.verify._syntax.latex import latex
from kernelbook.verify._syntax.plain import plain

_MIRRORED = {">": "<", ">=": "<="}
_DRAWS = 4


class _Numbers(Calculator):
    """Derivatives are exact where there is a rule, since noise would tell equal formulas apart."""

    is_sharp = False

    def _differentiate(self, root):
        try:
            return super()._differentiate(as_examples(root))
        except Undefined:
            return Values._differentiate(self, root)


def _values(roots, draw):
    """Numbers at which most formulas are defined. They follow from the names alone."""

    def rng(name):
        return np.random.default_rng([zlib.crc32(name.encode()), draw])

    values = _Numbers({})
    sizes = sorted(dim for dim in tree.dims(*roots) if isinstance(dim, str))
    values.sizes = {dim: 2 + (k + draw) % 3 for k, dim in enumerate(sizes)}
    for unknown in tree.unknowns(*roots):
        rows, columns = map(values.length, unknown.shape)
        if unknown.op == "unit":
            values.assign(unknown, rng(unknown.data.name).integers(rows))
            continue
        array = rng(unknown.data.name).uniform(0.1, 0.9, (rows, columns))
        array = np.round(3 * array) if draw == _DRAWS - 1 else array
        values.assign(
            unknown,
            array + rows * np.eye(rows) * (rows == columns > 1) if rows == columns else array,
        )
    return values


def _meaning(root, values):
    """A statement's connectives and comparisons, around the values of its formulas."""
    if not root.is_statement and (sums := random_sums(root)):
        return tuple(_meaning(arg, values) for arg in sums[0].args), _meaning(
            substitute(root, dict.fromkeys(sums, tree.TWO)), values
        )
    if not root.is_statement:
        try:
            with np.errstate(all="ignore"):
                array = np.asarray(values.plain(root), dtype=float)
        except Undefined:
            return "undefined"
        entries = [f"{value + 0:.5g}" for value in np.round(array, 6).ravel()]
        return (entries[0],) if len(set(entries)) == 1 else (array.shape, *entries)
    if root.op == "and":
        parts = {_meaning(part, values) for part in tree.conjuncts(root)}
        return parts.pop() if len(parts) == 1 else ("and", frozenset(parts))
    parts = [_meaning(arg, values) for arg in root.args]
    if root.op == "or":
        nested = (p[1] if p[0] == "or" else [p] for p in parts)
        return "or", frozenset(part for each in nested for part in each)
    if root.data in _MIRRORED:
        return "relation", _MIRRORED[root.data], tuple(parts[::-1])
    return root.op, root.data, frozenset(parts) if root.data in ("==", "!=") else tuple(parts)


def _entry_first(root):
    """With ln(u)[i] as ln(u[i]), which prints alike and needs no other entry to be positive."""
    if root.op == "pow" and root.args[0].op == "norm" and root.args[1] is tree.TWO:
        return _entry_first(tree.node("sqnorm", *root.args[0].args))  # which rounds otherwise
    if root.op == "entry" and len(root.args) == 2:
        column, unit = root.args
        is_lifted = column.op == "apply" and all(p.is_scalar for p in column.data.arguments)
        if column.op != "apply" or is_lifted:
            entries = (x if x.is_scalar else tree.node("entry", x, unit) for x in column.args)
            if column.op != "indicator" and (inner := tree.entrywise(column, *entries)):
                return _entry_first(inner)
    return root.with_args(map(_entry_first, root.args))


def is_same(first, second):
    first, second = _entry_first(first), _entry_first(second)
    for draw in range(_DRAWS):
        values = _values([first, second], draw)
        if _meaning(first, values) != _meaning(second, values):
            return False
    return first.is_statement or first.shape == second.shape


def misreading(root, beside=(), as_text=False, functions=()):
    """What goes wrong when a formula is printed and read; empty if nothing does."""
    text = latex(root, beside, quantified=True)
    text = plain(text) if as_text else text
    try:
        items = read_text(text, vocabulary_of([root, *beside, *functions], limit))
    except ValueError as error:
        return f"{text} is refused: {error}"
    if len(items) != 1 or items[0].given or not is_same(root, items[0].root):
        return f"{text} is read as {[latex(item.root, quantified=True) for item in items]}"
    return ""


def misreadings(statements, functions=()):
    """The faults among statements that are printed together, as LaTeX and as text."""
    # The reader is given the functions' parameters too, so those must not clash either.
    parameters = tree.unknowns(*(function._node for function in functions))
    require_one_meaning(*(roots := as_statements(statements)), *parameters)
    found = (misreading(r, roots, as_text, functions) for as_text in (False, True) for r in roots)
    return filter(None, found)


def printed_in(theorem):
    """Each statement, definition and step of a theorem, with those that are printed beside it."""
    stated = (*theorem.given, *theorem.goals)
    names = (part for part in tree.walk(*stated) if part.op == "named")
    together = (*stated, *(tree.relation("==", name, name.args[0]) for name in names))
    return [(root, together) for root in together] + [(step, ()) for step in theorem.steps]
