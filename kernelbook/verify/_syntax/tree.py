"""The tree behind a formula: immutable, shape-checked, and never simplified on entry."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from math import prod
from threading import Lock
from typing import Any, NamedTuple, TypeAlias
from weakref import WeakValueDictionary

# A fixed size, the name of a size, such sizes joined by TIMES, or the sizes of stacked blocks.
Dim: TypeAlias = int | str | tuple["Dim", ...]
Shape: TypeAlias = tuple[Dim, Dim]

TIMES = "×"
SCALAR: Shape = (1, 1)
# The shape of a statement that cannot be read entry by entry.
WHOLE: Shape = (0, 0)

FUNCTIONS = frozenset({"exp", "log", "sqrt", "abs", "sigmoid", "tanh", "max", "min"})
ENTRYWISE = FUNCTIONS | {"pow", "indicator"}
DERIVATIVES = frozenset({"derivative", "gradient", "hessian", "jacobian"})
CONNECTIVES = frozenset({"and", "or", "not", "implies", "iff"})
MATRIX_PROPERTIES = frozenset({"pd", "psd", "invertible"})
# The family of a name that is a function applied to arguments.
APPLIED = ("applied",)


class Label(NamedTuple):
    """The name of a symbol, index or abbreviation, and what is assumed of it."""

    name: str
    traits: frozenset[str] = frozenset()
    tex: str | None = None
    row: str | None = None
    # Indices of one family are distinct.
    family: tuple[str, ...] = ()
    # How an entry prints, with #1 and #2 for its indices.
    entry: str | None = None
    # Of an applied function: how it prints, and a hash of its definition.
    function: tuple[str, ...] = ()
    arguments: tuple["Node", ...] = ()


@dataclass(frozen=True, eq=False)
class Node:
    """One operation. Nodes are interned, so equal trees are the same object."""

    op: str
    args: tuple["Node", ...]
    shape: Shape
    data: Any

    @property
    def is_scalar(self) -> bool:
        return self.shape == SCALAR

    @property
    def is_column(self) -> bool:
        return self.shape[1] == 1

    @property
    def is_statement(self) -> bool:
        return self.op in CONNECTIVES | MATRIX_PROPERTIES | {"relation"}

    def with_args(self, args: Iterable["Node"]) -> "Node":
        """The same operation on other arguments of the same shapes."""
        return node(self.op, *args, shape=self.shape, data=self.data)

    def __reduce__(self) -> tuple[Any, ...]:
        return _interned, (self.op, self.args, self.shape, self.data)


_NODES: WeakValueDictionary[tuple[Any, ...], Node] = WeakValueDictionary()
_MAKING = Lock()


def _interned(*fields: Any) -> Node:
    if (found := _NODES.get(fields)) is None:
        # Two threads must not each make a node for one tree.
        with _MAKING:
            found = _NODES.setdefault(fields, Node(*fields))
    return found


def node(op: str, *args: Node, shape: Shape = SCALAR, data: Any = None) -> Node:
    return _interned(op, args, shape, data)


def dim_text(dim: Dim) -> str:
    return "(" + "+".join(map(dim_text, dim)) + ")" if isinstance(dim, tuple) else str(dim)


def mismatch(action: str, *operands: Node, remedy: str = "") -> ValueError:
    shapes = " and ".join(" × ".join(map(dim_text, operand.shape)) for operand in operands)
    return ValueError(f"Cannot {action} {shapes}. {remedy or 'Check sizes and transposes.'}")


def number(value: int | Fraction) -> Node:
    return node("number", data=Fraction(value))


ZERO, ONE, TWO = number(0), number(1), number(2)


def ones(dim: Dim) -> Node:
    return ONE if dim == 1 else node("ones", shape=(dim, 1))


def eye(dim: Dim) -> Node:
    return ONE if dim == 1 else node("eye", shape=(dim, dim))


def any_vector(dim: Dim) -> Node:
    """The vector with which a matrix is tested for definiteness. No author can declare it."""
    return node("symbol", shape=(dim, 1), data=Label("v", family=("any vector",)))


def zeros(shape: Shape) -> Node:
    return ZERO if shape == SCALAR else node("zeros", shape=shape)


def alike(action: str, *operands: Node) -> tuple[Node, ...]:
    """Give the operands one shape: a scalar spreads over a column, and 0 over anything."""
    shapes = {operand.shape for operand in operands} - {SCALAR}
    if not shapes:
        return operands
    shape, *others = shapes
    if others:
        raise mismatch(action, *operands)

    def widen(operand: Node) -> Node:
        if not operand.is_scalar:
            return operand
        if operand is ZERO:
            return zeros(shape)
        if shape[1] != 1:
            raise mismatch(action, *operands, remedy="Multiply the scalar by eye(size).")
        return node("spread", operand, shape=shape)

    return tuple(map(widen, operands))


def add(left: Node, right: Node) -> Node:
    left, right = alike("add", left, right)
    return node("add", left, right, shape=left.shape)


def neg(operand: Node) -> Node:
    return node("neg", operand, shape=operand.shape)


def sub(left: Node, right: Node) -> Node:
    left, right = alike("subtract", left, right)
    return add(left, neg(right))


def mul(left: Node, right: Node) -> Node:
    if left.is_scalar or right.is_scalar:
        return node("mul", left, right, shape=right.shape if left.is_scalar else left.shape)
    if left.shape != right.shape or not left.is_column:
        remedy = "* scales, or multiplies columns entry by entry; use @ for a matrix product."
        raise mismatch("multiply", left, right, remedy=remedy)
    return node("mul", left, right, shape=left.shape)


def div(left: Node, right: Node) -> Node:
    if not right.is_column:
        raise mismatch("divide", left, right, remedy="Use inv() for a matrix.")
    if not right.is_scalar:
        left, right = alike("divide", left, right)
    return node("div", left, right, shape=left.shape)


def matmul(left: Node, right: Node) -> Node:
    if left.shape[1] != right.shape[0]:
        raise mismatch("form the matrix product of", left, right)
    return node("matmul", left, right, shape=(left.shape[0], right.shape[1]))


def transpose(operand: Node) -> Node:
    if operand.is_scalar:
        return operand
    return node("T", operand, shape=(operand.shape[1], operand.shape[0]))


def of_column(action: str, operand: Node) -> Node:
    if not operand.is_column:
        raise mismatch(action, operand, remedy="It takes a scalar or a column vector.")
    return operand


def of_square(action: str, operand: Node) -> Node:
    if operand.shape[0] != operand.shape[1]:
        raise mismatch(action, operand, remedy="It takes a square matrix.")
    return operand


def power(base: Node, exponent: Node) -> Node:
    if not exponent.is_scalar:
        raise mismatch("take a power with shapes", base, exponent, remedy="Use a scalar exponent.")
    return node("pow", of_column("take a power of", base), exponent, shape=base.shape)


def function(name: str, *operands: Node) -> Node:
    operands = alike(f"take {name} of", *operands)
    return node(name, *operands, shape=of_column(f"take {name} of", operands[0]).shape)


def inverse(operand: Node) -> Node:
    return node("inv", of_square("invert", operand), shape=operand.shape)


def diag(operand: Node) -> Node:
    rows = of_column("make a diagonal matrix of", operand).shape[0]
    return node("diag", operand, shape=(rows, rows))


def times(*sides: Dim) -> Dim:
    """The length of a list of all pairs, as in a Kronecker product."""
    if any(isinstance(side, tuple) for side in sides):
        raise ValueError("A Kronecker product or vec() cannot hold blocks of symbolic sizes.")
    if len(fixed := [side for side in sides if isinstance(side, int)]) == len(sides):
        return prod(fixed)
    return TIMES.join(str(side) for side in sides if side != 1)


def factors_of(dim: int | str) -> list[int | str]:
    return [int(side) if side.isdigit() else side for side in str(dim).split(TIMES)]


def relation(op: str, left: Node, right: Node) -> Node:
    left, right = alike("compare", left, right)
    if op == "!=" and not left.is_scalar:
        raise mismatch("use != on", left, right, remedy="Write sqnorm(u - v) > 0.")
    if op != "==" and not left.is_column:
        raise mismatch("order", left, right, remedy="Use positive_semidefinite() for matrices.")
    return node("relation", left, right, shape=left.shape if left.is_column else WHOLE, data=op)


def is_lower_triangular(square: Node) -> Node:
    return relation("==", node("tril", square, shape=square.shape), square)


def whole_terms(exponent: Node) -> tuple[tuple[str, ...], int] | None:
    """The sizes and the integer that a formula is the sum of, if it is such a sum."""
    match exponent.op, [whole_terms(arg) for arg in exponent.args]:
        case "size", _:
            return (exponent.data,), 0
        case "number", _ if exponent.data.denominator == 1:
            return (), int(exponent.data)
        case "neg", [((), k)]:
            return (), -k
        case "add", [(first, j), (second, k)]:
            return first + second, j + k
    return None


def connective(op: str, *parts: Node) -> Node:
    shape, *others = {part.shape for part in parts} - {SCALAR} or {SCALAR}
    if others or shape == WHOLE:
        if op != "and":
            raise ValueError(
                f"'{op}' joins statements about scalars, or about the entries of columns of one "
                "length. Put other statements in `given`."
            )
        shape = WHOLE
    return node(op, *parts, shape=shape)


def entrywise(like: Node, *args: Node) -> Node | None:
    """The operation of `like` on other scalars or columns; None unless it acts entry by entry."""
    if like.op in ("named", "spread"):
        return args[0]
    if like.op in FUNCTIONS:
        return function(like.op, *args)
    if like.op in CONNECTIVES:
        return connective(like.op, *args)
    if like.op == "relation":
        return relation(like.data, *args)
    if like.op == "indicator":
        return node("indicator", *args, shape=args[0].shape)
    if like.op == "apply":
        return node("apply", *args, shape=alike("apply to", *args)[0].shape, data=like.data)
    builders: dict[str, Callable[..., Node]] = {
        "add": add,
        "neg": neg,
        "mul": mul,
        "div": div,
        "pow": power,
    }
    return builders[like.op](*args) if like.op in builders else None


def conjuncts(statement: Node) -> list[Node]:
    if statement.op == "and":
        return [leaf for part in statement.args for leaf in conjuncts(part)]
    return [statement]


def walk(*roots: Node) -> list[Node]:
    """Every distinct node under the roots, children first."""
    seen: dict[Node, None] = {}

    def visit(current: Node) -> None:
        if current not in seen:
            for arg in current.args:
                visit(arg)
            seen[current] = None

    for root in roots:
        visit(root)
    return list(seen)


def unknowns(*roots: Node) -> list[Node]:
    """The symbols and indices under the roots."""
    return [found for found in walk(*roots) if found.op in ("symbol", "unit")]


def simple_dims(dim: Dim) -> list[int | str]:
    if isinstance(dim, tuple):
        return [d for part in dim for d in simple_dims(part)]
    return factors_of(dim) if isinstance(dim, str) and TIMES in dim else [dim]


def dims(*roots: Node) -> list[int | str]:
    """The sizes other than 1 that occur under the roots."""
    found = [
        dim
        for current in walk(*roots)
        for dim in simple_dims((current.data,) if current.op == "size" else current.shape)
    ]
    return [dim for dim in dict.fromkeys(found) if dim not in (0, 1)]


def fold(combine: Callable[[Node, Node], Node], parts: Iterable[Node], empty: Node) -> Node:
    """Combine the parts from the left."""
    result = None
    for part in parts:
        result = part if result is None else combine(result, part)
    return empty if result is None else result


def is_declared_symmetric(symbol: Node) -> bool:
    return symbol.op == "symbol" and "symmetric" in symbol.data.traits


def trait_statements(symbol: Node, value: Node) -> list[Node]:
    """What the declaration of `symbol` asserts, said of `value`."""
    traits = symbol.data.traits
    found = [node(trait, value, shape=WHOLE) for trait in sorted(traits & MATRIX_PROPERTIES)]
    if "positive" in traits:
        found.append(
            relation(">=", value, ONE) if "integer" in traits else relation(">", value, ZERO)
        )
    if "nonnegative" in traits:
        found.append(relation(">=", value, ZERO))
    if "sign" in traits:
        found.append(connective("or", *(relation("==", value, number(k)) for k in (1, -1))))
    if "symmetric" in traits:
        found.append(relation("==", value, transpose(value)))
    return found
