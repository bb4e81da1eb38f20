"""Index notation. A product of entries, summed over an index, becomes a product of matrices."""

from collections.abc import Callable, Hashable, Iterable
from functools import reduce
from itertools import count
from typing import NamedTuple, TypeAlias

from kernelbook.verify._language.formula import Formula
from kernelbook.verify._language.products import hadamard
from kernelbook.verify._syntax import tree
from kernelbook.verify._syntax.tree import Dim, Node, node

# The two sides of an array that is written whole.
ROWS, COLUMNS = "<rows>", "<columns>"
_SUMMED = "<summed>"
_MOST_TERMS = 256


class Resized(Exception):
    """A size has come to light, so the text must be read again."""


class Sizes:
    """The sizes that the text leaves unsaid, as of I, found from what each is combined with."""

    def __init__(self) -> None:
        self._unknown: dict[Hashable, str] = {}
        self._found: dict[Dim, Dim] = {}
        self._numbers = count()

    def of(self, key: Hashable) -> Dim:
        dim: Dim = self._unknown.setdefault(key, f"?{next(self._numbers)}")
        while dim in self._found:
            dim = self._found[dim]
        return dim

    @staticmethod
    def is_unknown(dim: Dim) -> bool:
        return isinstance(dim, str) and dim.startswith("?") and tree.TIMES not in dim

    def agree(self, first: Dim, second: Dim) -> bool:
        if first == second:
            return True
        for unknown, other in ((first, second), (second, first)):
            if self.is_unknown(unknown) and other != 1 and unknown not in tree.simple_dims(other):
                self._found[unknown] = other
                raise Resized
        for parts, whole in ((first, second), (second, first)):
            if isinstance(parts, tuple) and isinstance(whole, int):
                unknowns = [part for part in parts if not isinstance(part, int)]
                rest = whole - sum(part for part in parts if isinstance(part, int))
                return len(unknowns) == 1 and rest > 1 and self.agree(unknowns[0], rest)
        if isinstance(first, tuple) and isinstance(second, tuple) and len(first) == len(second):
            return all(map(self.agree, first, second))
        if isinstance(first, str) and isinstance(second, str):
            ours, theirs = tree.factors_of(first), tree.factors_of(second)
            return len(ours) == len(theirs) > 1 and all(map(self.agree, ours, theirs))
        return False

    def fix(self, unknown: Dim, dim: Dim) -> None:
        self._found[unknown] = dim
        raise Resized


class Factor(NamedTuple):
    """An array, and the index on each side; "" where that side has length 1."""

    array: Node
    rows: str = ""
    columns: str = ""

    @property
    def indices(self) -> set[str]:
        return {self.rows, self.columns} - {""}

    def facing(self, rows: str) -> Node:
        """The array with this index down its rows."""
        return self.array if self.rows == rows else transposed(self.array)


Term: TypeAlias = tuple[Factor, ...]


class Indexed(NamedTuple):
    """A formula with free indices, such as a_n t_n: a sum of products of entries."""

    terms: tuple[Term, ...]
    axes: dict[str, Dim]


Value: TypeAlias = Node | Indexed


def transposed(array: Node) -> Node:
    return array.args[0] if array.op == "T" else tree.transpose(array)


def length(dim: Dim) -> Node:
    if isinstance(dim, tuple):
        return reduce(tree.add, map(length, dim))
    if len(sides := tree.factors_of(dim)) > 1:
        return reduce(tree.mul, map(length, sides))
    return node("size", data=dim) if isinstance(dim, str) else tree.number(dim)


def indexed(array: Node, rows: str = ROWS, columns: str = COLUMNS) -> Indexed:
    if rows == columns:
        return indexed(node("diagonal", array, shape=(array.shape[0], 1)), rows)
    sides = [
        (i if dim != 1 else "", dim) for i, dim in zip((rows, columns), array.shape, strict=True)
    ]
    factor = Factor(array, sides[0][0], sides[1][0])
    return Indexed(((factor,),), {index: dim for index, dim in sides if index})


def _lifted(value: Value) -> Indexed:
    return value if isinstance(value, Indexed) else indexed(value)


def free_indices(value: Value) -> list[str]:
    return [i for i in value.axes if i not in (ROWS, COLUMNS)] if isinstance(value, Indexed) else []


def shape_of(value: Value) -> tree.Shape:
    """The shape for one value of each free index."""
    if isinstance(value, Node):
        return value.shape
    return value.axes.get(ROWS, 1), value.axes.get(COLUMNS, 1)


def is_any_zero(value: Value) -> bool:
    """Whether this is a zero that takes the shape of its neighbours."""
    if isinstance(value, Indexed):
        return False
    return value is tree.ZERO or (value.op == "zeros" and any(map(Sizes.is_unknown, value.shape)))


def _times(left: Node, right: Node) -> Node:
    if left.is_column or right.is_column:
        return tree.mul(left, right)
    return hadamard(Formula(left), Formula(right))._node


def _product(arrays: Iterable[Node]) -> Node:
    return tree.fold(_times, arrays, tree.ONE)


def _weights(term: Term, index: str) -> Node | None:
    columns = [factor.facing(index) for factor in term if factor.indices == {index}]
    return _product(columns) if columns else None


def _entangled() -> ValueError:
    return ValueError("The indices cannot be written as matrix products. Use fewer at a time.")


def _term_as_array(term: Term, rows: str, columns: str, shape: tree.Shape) -> Node:
    scalars = [factor.array for factor in term if not factor.indices]
    left, right = (_weights(term, index) if index else None for index in (rows, columns))
    if matrices := [factor.facing(rows) for factor in term if len(factor.indices) == 2]:
        sides = [left and tree.diag(left), _product(matrices), right and tree.diag(right)]
    else:
        left, right = left or tree.ones(shape[0]), right or tree.ones(shape[1])
        sides = [left if rows else None, transposed(right) if columns else None]
    arrays = [side for side in sides if side]
    return _product([*scalars, *([reduce(tree.matmul, arrays)] if arrays else [])])


def as_array(value: Value, rows: str = "", columns: str = "") -> Node:
    """The array that has these indices on its sides. A missing one is repeated along."""
    if isinstance(value, Node):
        return value
    if set(value.axes) - {rows, columns}:
        raise _entangled()
    rows, columns = (index if index in value.axes else "" for index in (rows, columns))
    shape = (value.axes.get(rows, 1), value.axes.get(columns, 1))
    return reduce(tree.add, (_term_as_array(t, rows, columns, shape) for t in value.terms))


def _settled(value: Indexed) -> Value:
    if not free_indices(value):
        return as_array(value, ROWS, COLUMNS)
    if len(value.axes) > 2 or len(value.terms) == 1:
        return value
    sides = sorted(value.axes, key=(ROWS, COLUMNS).__contains__)
    return indexed(as_array(value, *sides), *sides)


def renamed(value: Value, names: dict[str, str]) -> Indexed:
    terms, axes = _lifted(value)
    return Indexed(
        tuple(
            tuple(Factor(f.array, *(names.get(i, i) for i in f[1:])) for f in term)
            for term in terms
        ),
        {names.get(index, index): dim for index, dim in axes.items()},
    )


def _term_summed(term: Term, index: str, dim: Dim) -> Term:
    others = tuple(factor for factor in term if index not in factor.indices)
    matrices = [f for f in term if index in f.indices and len(f.indices) == 2]
    weights = _weights(term, index)
    if not matrices:
        return (*others, Factor(node("total", weights) if weights else length(dim)))
    outer = [(factor.indices - {index}).pop() for factor in matrices]
    if matrices[2:]:
        pairs = list(zip(outer, matrices, strict=True))
        outer = list(dict.fromkeys(outer))
        merged = (_product(f.facing(i) for j, f in pairs if j == i) for i in outer)
        matrices = [Factor(array, i, index) for array, i in zip(merged, outer, strict=True)]
    if matrices[2:]:
        raise _entangled()
    first = matrices[0].facing(outer[0])
    if not matrices[1:]:
        return (*others, Factor(tree.matmul(first, weights or tree.ones(dim)), outer[0]))
    first = tree.matmul(first, tree.diag(weights)) if weights else first
    return others + indexed(tree.matmul(first, matrices[1].facing(index)), *outer).terms[0]


def refuse_row_and_column(*values: Value) -> None:
    if {(True, False), (False, True)} <= {(v[0] == 1, v[1] == 1) for v in map(shape_of, values)}:
        raise ValueError("A row and a column cannot be combined entry by entry. Transpose one.")


class Algebra:
    """Arithmetic on values that may have free indices, and sizes that are not yet known."""

    def __init__(self) -> None:
        self.sizes = Sizes()

    def axes(self, *values: Value) -> dict[str, Dim]:
        found: dict[str, Dim] = {}
        for index, dim in (pair for value in values for pair in _lifted(value).axes.items()):
            if not self.sizes.agree(found.setdefault(index, dim), dim):
                what = "A side" if index in (ROWS, COLUMNS, _SUMMED) else f"The index {index}"
                lengths = " and ".join(map(tree.dim_text, (found[index], dim)))
                raise ValueError(f"{what} has two lengths, {lengths}. Check sizes and transposes.")
        return found

    def aligned(self, *values: Value) -> tuple[list[str], list[Node]]:
        """The operands of something that acts entry by entry, and the indices on their sides."""
        if not all(map(is_any_zero, values)):
            values = tuple(tree.ZERO if is_any_zero(value) else value for value in values)
        if not any(map(free_indices, values)):
            arrays = [as_array(value) for value in values]
            for array in (array for array in arrays[1:] if not array.is_scalar):
                for pair in zip(arrays[0].shape, array.shape, strict=True):
                    self.sizes.agree(*pair)
            return [], arrays
        if len({shape_of(v).count(1) for v in values if v is not tree.ZERO}) > 1:
            raise ValueError("An entry stands beside a whole array. Give each one an index.")
        axes = self.axes(*values)
        if len(axes) > 2:
            raise _entangled()
        sides = sorted(axes, key=(ROWS, COLUMNS).__contains__)
        spread = (
            v if v is tree.ZERO or (len(axes) == 1 and isinstance(v, Node)) else _over(v, axes)
            for v in values
        )
        return sides, [as_array(value, *sides) for value in spread]

    def entrywise(self, build: Callable[..., Node], *values: Value) -> Value:
        sides, arrays = self.aligned(*values)
        return indexed(build(*arrays), *sides) if sides else build(*arrays)

    def add(self, left: Value, right: Value) -> Value:
        refuse_row_and_column(left, right)
        has_three_axes = len({*_lifted(left).axes, *_lifted(right).axes}) > 2
        if not has_three_axes or shape_of(left).count(1) != shape_of(right).count(1):
            return self.entrywise(tree.add, left, right)
        return Indexed(_lifted(left).terms + _lifted(right).terms, self.axes(left, right))

    def negative(self, value: Value) -> Value:
        if isinstance(value, Node):
            return tree.neg(value)
        terms = ((t[0]._replace(array=tree.neg(t[0].array)), *t[1:]) for t in value.terms)
        return value._replace(terms=tuple(terms))

    def times(self, left: Value, right: Value) -> Value:
        """The product entry by entry, which includes scaling."""
        if isinstance(left, Node) and isinstance(right, Node):
            is_scaling = left.is_scalar or right.is_scalar
            return tree.mul(left, right) if is_scaling else self.entrywise(_times, left, right)
        axes = self.axes(left, right)
        if len(axes) == 1:
            return self.entrywise(tree.mul, left, right)
        terms = tuple(a + b for a in _lifted(left).terms for b in _lifted(right).terms)
        if len(terms) > _MOST_TERMS:
            raise _entangled()
        return Indexed(terms, axes)

    def divide(self, top: Value, bottom: Value) -> Value:
        is_whole = isinstance(top, Node) and isinstance(bottom, Node)
        if is_whole or shape_of(bottom) != tree.SCALAR or len(self.axes(top, bottom)) == 1:
            return self.entrywise(tree.div, top, bottom)
        return self.times(self.entrywise(tree.div, tree.ONE, bottom), top)

    def transpose(self, value: Value) -> Value:
        if isinstance(value, Node):
            return tree.transpose(value)
        return renamed(value, {ROWS: COLUMNS, COLUMNS: ROWS})

    def conform(self, left: Value, right: Value) -> bool:
        return self.sizes.agree(shape_of(left)[1], shape_of(right)[0])

    def matmul(self, left: Value, right: Value) -> Value:
        if not self.conform(left, right) or (isinstance(left, Node) and isinstance(right, Node)):
            return tree.matmul(*(_stand_in(value) for value in (left, right)))
        if shape_of(left)[1] == 1:
            return self.times(left, right)
        product = self.times(renamed(left, {COLUMNS: _SUMMED}), renamed(right, {ROWS: _SUMMED}))
        return self.total(product, _SUMMED)

    def total(self, value: Value, index: str, dim: Dim | None = None) -> Value:
        """The sum over an index. Without `dim`, the value must hold the index."""
        terms, axes = _lifted(value)
        if dim is not None and not self.sizes.agree(axes.get(index, dim), dim):
            lengths = tree.dim_text(dim), tree.dim_text(axes[index])
            raise ValueError(f"The sum runs to {lengths[0]}, but {index} runs to {lengths[1]}.")
        if isinstance(value, Node) and value.is_scalar and dim is not None:
            return node("total", tree.alike("sum", value, tree.ones(dim))[0])
        dim = axes[index] if dim is None else dim
        rest = {other: size for other, size in axes.items() if other != index}
        return _settled(Indexed(tuple(_term_summed(term, index, dim) for term in terms), rest))

    def at(self, value: Value, side: str, position: str | Node) -> Value:
        """Put a free index, or one position, on a side of an array."""
        if isinstance(position, str) and position not in free_indices(value):
            return renamed(value, {side: position})
        dim = _lifted(value).axes[side]
        picker = tree.eye(dim) if isinstance(position, str) else position
        pick = indexed(picker, _SUMMED, position if isinstance(position, str) else COLUMNS)
        return self.total(self.times(pick, renamed(value, {side: _SUMMED})), _SUMMED)


def _over(value: Value, axes: dict[str, Dim]) -> Indexed:
    return Indexed(_lifted(value).terms, axes)


def _stand_in(value: Value) -> Node:
    """The value itself, or a matrix of its shape with which to word a mismatch."""
    return value if isinstance(value, Node) else tree.zeros(shape_of(value))
