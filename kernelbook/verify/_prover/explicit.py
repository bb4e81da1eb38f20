"""Spell out core trees of fixed sizes as trees of scalars."""

from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np

from kernelbook.verify._prover.matrices.unknowns import is_of_numbers
from kernelbook.verify._syntax import tree
from kernelbook.verify._syntax.binding import substitute
from kernelbook.verify._syntax.errors import Undecided
from kernelbook.verify._syntax.tree import ONE, ZERO, Label, Node, node

# Cofactor expansion grows factorially.
_LARGEST_DETERMINANT = 5


def is_always_defined(statement: Node) -> bool:
    return not any(
        part.op in ("log", "sqrt", "inv", "draws", "provided", "mpow")
        or (part.op == "div" and not (part.args[1].op == "number" and part.args[1].data))
        or (part.op == "pow" and part.args[1].data < 0)
        for part in tree.walk(statement)
    )


def _each(build: Any, *grids: Any) -> Any:
    return np.frompyfunc(build, len(grids), 1)(*grids)


def _numbers(values: Any) -> Any:
    return _each(lambda value: tree.number(Fraction(value)), np.array(values, dtype=object))


def _sum(terms: Any) -> Node:
    return tree.fold(tree.add, terms, ZERO)


def _minor(grid: Any, i: int, j: int) -> Node:
    value = _determinant(np.delete(np.delete(grid, i, axis=0), j, axis=1))
    return tree.neg(value) if (i + j) % 2 else value


def _determinant(grid: Any) -> Node:
    if len(grid) > _LARGEST_DETERMINANT:
        raise Undecided(f"Exact determinants and inverses stop at size {_LARGEST_DETERMINANT}.")
    if len(grid) == 0:
        return ONE
    return _sum(tree.mul(grid[0, j], _minor(grid, 0, j)) for j in range(len(grid)))


def _component(symbol: Node, i: int, j: int) -> Node:
    label = symbol.data
    if "symmetric" in label.traits:
        i, j = sorted((i, j))
    suffix = f"{i + 1}" if symbol.is_column else f"{i + 1},{j + 1}"
    traits = label.traits & {"positive", "nonnegative", "sign"}
    # The family keeps a component apart from any scalar that an author gives the same name.
    return node(
        "symbol", data=Label(f"{label.name}_{suffix}", traits, family=(label.name, *label.family))
    )


@lru_cache(maxsize=50_000)
def _grid(root: Node) -> Any:
    rows, columns = root.shape
    assert isinstance(rows, int) and isinstance(columns, int)

    def table(build: Any) -> Any:
        return _each(build, *np.indices((rows, columns)).astype(object))

    match root.op:
        case "symbol" if not root.is_scalar:
            return table(lambda i, j: _component(root, i, j))
        case "literal":
            return _numbers(root.data)
        case "eye":
            return _numbers(np.eye(rows, dtype=int))
        case "ones" | "zeros":
            return _numbers(np.full((rows, columns), int(root.op == "ones")))
        case "select":
            parts, k = root.data
            return _numbers(np.eye(rows, columns, -sum(parts[:k]), dtype=int))
        case "indicator":
            return table(lambda i, _: node("indicator", _at(root.args[0], i)))
        case "provided":
            conditions = tree.connective("and", *spell_out(root.args[1]))
            return _each(lambda value: node("provided", value, conditions), _grid(root.args[0]))
        case "opaque" if not is_of_numbers(root):
            entries = [entry for arg in root.args for entry in _grid(arg).flat]
            return table(lambda i, j: node("opaque", *entries, data=(*root.data, i, j)))
        case "linear":
            axes = (tuple((Fraction(i == j),) for i in range(columns)) for j in range(columns))
            units = (node("literal", shape=(columns, 1), data=axis) for axis in axes)
            return np.hstack([_grid(substitute(root.args[0], {root.args[1]: u})) for u in units])
    if not root.args:
        return table(lambda i, j: root)
    first, *others = map(_grid, root.args)
    match root.op:
        case "matmul":
            return table(lambda i, j: _sum(_each(tree.mul, first[i], others[0][:, j])))
        case "T":
            return first.T
        case "trace":
            return table(lambda i, j: _sum(_diagonal(root.args[0])))
        case "diag":
            return table(lambda i, j: first[i, 0] if i == j else ZERO)
        case "diagonal":
            entries = _diagonal(root.args[0])
            return table(lambda i, j: entries[i])
        case "hadamard":
            return _each(tree.mul, first, others[0])
        case "kron":
            height, width = others[0].shape
            return table(
                lambda i, j: tree.mul(
                    first[i // height, j // width], others[0][i % height, j % width]
                )
            )
        case "vec":
            return first.T.reshape(-1, 1)
        case "tril":
            return table(lambda i, j: first[i, j] if i >= j else tree.mul(ZERO, first[i, j]))
        case "det":
            return table(lambda i, j: _determinant(first))
        case "inv":
            return table(lambda i, j: tree.div(_minor(first, j, i), _determinant(first)))
    return _each(lambda *args: node(root.op, *args, data=root.data), first, *others)


def _diagonal(matrix: Node) -> list[Node]:
    """Each entry of the diagonal, made undefined if any in its row is."""
    grid = _grid(matrix)
    if is_always_defined(matrix):
        return list(grid.diagonal())
    return [tree.add(row[i], tree.mul(ZERO, _sum(row))) for i, row in enumerate(grid)]


def _at(statement: Node, i: int) -> Node:
    if statement.op == "relation":
        sides = (_grid(side)[0 if side.is_scalar else i, 0] for side in statement.args)
        return tree.relation(statement.data, *sides)
    return tree.connective(statement.op, *(_at(part, i) for part in statement.args))


def _property(name: str, grid: Any) -> list[Node]:
    if name == "invertible":
        return [tree.relation("!=", _determinant(grid), ZERO)]
    size = len(grid)
    # An oversized matrix is refused at its first minor, before all its subsets are listed.
    if name == "pd" or size > _LARGEST_DETERMINANT:
        subsets = [list(range(k + 1)) for k in range(size)]
    else:
        subsets = [[i for i in range(size) if k >> i & 1] for k in range(1, 2**size)]
    minors = [_determinant(grid[np.ix_(subset, subset)]) for subset in subsets]
    symmetry = [tree.relation("==", grid[i, j], grid[j, i]) for i in range(size) for j in range(i)]
    return symmetry + [tree.relation(">" if name == "pd" else ">=", m, ZERO) for m in minors]


def spell_out(statement: Node) -> list[Node]:
    """Return statements about scalars that together say the same."""
    if statement.op == "and":
        return [found for part in statement.args for found in spell_out(part)]
    if statement.op in tree.MATRIX_PROPERTIES:
        return _property(statement.op, _grid(statement.args[0]))
    if statement.shape == tree.WHOLE:
        return list(_each(lambda x, y: tree.relation("==", x, y), *map(_grid, statement.args)).flat)
    rows = statement.shape[0]
    assert isinstance(rows, int)
    return [_at(statement, i) for i in range(rows)]
