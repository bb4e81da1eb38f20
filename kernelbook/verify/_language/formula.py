"""Formulas and statements as authors write them, with Python's operators."""

from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from fractions import Fraction
from numbers import Integral
from typing import Any, TypeAlias

from kernelbook.verify._language.calculate import Calculator
from kernelbook.verify._syntax import tree
from kernelbook.verify._syntax.binding import free, require_one_meaning, substitute
from kernelbook.verify._syntax.examples import is_coefficient
from kernelbook.verify._syntax.latex import latex
from kernelbook.verify._syntax.tree import Node, node

Operand: TypeAlias = "Formula | int | Fraction"
# While a numerical check runs, the formulas that it evaluates.
EVALUATED: ContextVar[list[Node]] = ContextVar("evaluated")


def as_node(value: Any) -> Node:
    """The tree of a formula or an exact number."""
    if isinstance(value, Formula):
        return value._node
    if isinstance(value, Integral) and not isinstance(value, bool):
        return tree.number(int(value))
    if isinstance(value, Fraction):
        return tree.number(value)
    raise TypeError(
        f"A formula cannot hold {value!r} ({type(value).__name__}). Floats are rounded, so write "
        "x / 2 or constant('0.5'); wrap an array in constant()."
    )


def as_statements(statements: "Statement | Iterable[Any]") -> list[Node]:
    """The trees of a statement, or of nested lists of them."""
    if isinstance(statements, Statement):
        return [statements._node]
    if not isinstance(statements, list | tuple):
        raise TypeError(
            f"Expected a statement such as x == y or x >= 0, or a list of them; got {statements!r}."
        )
    return [found for part in statements for found in as_statements(part)]


def as_replacements(values: Mapping["Formula", Operand], lifts: bool = False) -> dict[Node, Node]:
    """The trees of symbols and their replacements. With `lifts`, a column may replace a scalar."""
    replacements = {}
    for key, value in values.items():
        symbol, replacement = as_node(key), as_node(value)
        if symbol.op != "symbol":
            raise ValueError(f"Only a symbol can be replaced, and {latex(symbol)} is not one.")
        replacement = tree.alike("replace a symbol with shapes", symbol, replacement)[1]
        is_lifted = lifts and symbol.is_scalar and replacement.is_column
        if replacement.shape != symbol.shape and not is_lifted:
            raise tree.mismatch("replace a symbol with shapes", symbol, replacement)
        replacements[symbol] = replacement
    return replacements


class _Printed:
    def __init__(self, root: Node) -> None:
        self._node = root

    def latex(self) -> str:
        """Return the LaTeX source."""
        return latex(self._node)

    def _repr_latex_(self) -> str:
        return f"$\\displaystyle {self.latex()}$"

    def __repr__(self) -> str:
        return self.latex()


class Statement(_Printed):
    """A comparison of formulas, or comparisons joined by ``&``, ``|`` and ``~``.

    A statement about columns is read entry by entry: ``(a == 0) | (g == 0)`` says that for
    every n, one of the two entries is zero.
    """

    def __and__(self, other: "Statement") -> "Statement":
        return Statement(tree.connective("and", *as_statements([self, other])))

    def __or__(self, other: "Statement") -> "Statement":
        return Statement(tree.connective("or", *as_statements([self, other])))

    def __invert__(self) -> "Statement":
        return Statement(tree.connective("not", self._node))

    def __bool__(self) -> bool:
        # Dictionaries compare their keys with ==.
        if self._node.data == "==" and self._node.args[0] is self._node.args[1]:
            return True
        raise TypeError(
            "A statement has no truth value until it is proved. Write (0 < a) & (a < C) for "
            "0 < a < C, and & | ~ for and, or, not."
        )

    def where(self, values: Mapping["Formula", Operand]) -> "Statement":
        """Return the statement with symbols replaced by formulas of the same shapes."""
        return Statement(substitute(self._node, as_replacements(values)))


def _operator(build: Callable[[Node, Node], Node], swap: bool = False) -> Any:
    def method(self: "Formula", other: Operand) -> "Formula":
        left, right = self._node, as_node(other)
        return Formula(build(right, left) if swap else build(left, right))

    return method


def _comparison(op: str) -> Any:
    def method(self: "Formula", other: Operand) -> Statement:
        return Statement(tree.relation(op, self._node, as_node(other)))

    return method


class Formula(_Printed):
    """A scalar, column vector or matrix expression, kept exactly as it was written.

    ``@`` is the matrix product and ``.T`` the transpose. ``*``, ``/`` and ``**`` scale, or act
    on columns entry by entry. With indices i and j, ``v[i]`` and ``K[i, j]`` are entries,
    ``K[i]`` is row i as a column vector, and ``K[:, j]`` is a column.
    """

    __array_ufunc__ = None
    __iter__ = None

    __add__, __radd__ = _operator(tree.add), _operator(tree.add, swap=True)
    __sub__, __rsub__ = _operator(tree.sub), _operator(tree.sub, swap=True)
    __mul__, __rmul__ = _operator(tree.mul), _operator(tree.mul, swap=True)
    __truediv__, __rtruediv__ = _operator(tree.div), _operator(tree.div, swap=True)
    __pow__, __rpow__ = _operator(tree.power), _operator(tree.power, swap=True)
    __matmul__ = _operator(tree.matmul)
    __eq__, __ne__ = _comparison("=="), _comparison("!=")
    __lt__, __le__ = _comparison("<"), _comparison("<=")
    __gt__, __ge__ = _comparison(">"), _comparison(">=")

    def __hash__(self) -> int:
        return hash(self._node)

    def __neg__(self) -> "Formula":
        return Formula(tree.neg(self._node))

    def __abs__(self) -> "Formula":
        return Formula(tree.function("abs", self._node))

    def __getitem__(self, key: Any) -> "Formula":
        rows, columns = self._node.shape
        if not isinstance(key, tuple):
            op = "entry" if columns == 1 else "row"
            return Formula(node(op, self._node, _position(key, rows), shape=(columns, 1)))
        first, second = key
        if isinstance(first, slice) and first == slice(None):
            return Formula(node("column", self._node, _position(second, columns), shape=(rows, 1)))
        return Formula(
            node("entry", self._node, _position(first, rows), _position(second, columns))
        )

    @property
    def T(self) -> "Formula":
        """The transpose."""
        return Formula(tree.transpose(self._node))

    @property
    def definition(self) -> "Formula":
        """What a name made by `define` stands for."""
        if self._node.op != "named":
            raise ValueError(f"{self.latex()} was not made by define().")
        return Formula(self._node.args[0])

    def where(self, values: Mapping["Formula", Operand]) -> "Formula":
        """Return the formula with symbols replaced by formulas of the same shapes."""
        return Formula(substitute(self._node, as_replacements(values)))

    def evaluate(self, values: Mapping["Formula", Any]) -> Any:
        """Return the value at the given numbers: a float, a 1-D array or a 2-D array."""
        EVALUATED.get([]).append(self._node)
        numbers = Calculator({as_node(key): value for key, value in values.items()})
        root = self._node
        return numbers[root][:, 0] if root.op == "unit" else numbers.plain(root)

    def numpy(self, *symbols: "Formula") -> Callable[..., Any]:
        """Return the formula as a function of NumPy arrays.

        A derivative that is left in it is worked out one entry at a time, so `simplify` it first.

        Parameters
        ----------
        *symbols : Formula
            The function's arguments, in order: every symbol of the formula, any size that their
            shapes do not fix, and any unknown `function`, whose value is a Python function.

        Returns
        -------
        A function that returns a float, a 1-D array or a 2-D array. It refuses values that break
        a declaration, such as labels 0 and 1 for signs.
        """
        require_one_meaning(self._node, *map(as_node, symbols))
        known = set(tree.walk(*map(as_node, symbols)))
        for part in free(self._node):
            if part.op in ("symbol", "unit") and part not in known:
                name = part.data.family[2] if is_coefficient(part) else part.data.name
                raise ValueError(f"The formula also depends on {name}. Add it to the arguments.")

        def compute(*values: Any) -> Any:
            if len(values) != len(symbols):
                raise TypeError(f"Give {len(symbols)} values, for {', '.join(map(repr, symbols))}.")
            Calculator(dict(zip(map(as_node, symbols), values, strict=True))).require_as_declared()
            return self.evaluate(dict(zip(symbols, values, strict=True)))

        return compute


def _position(key: Any, dim: tree.Dim) -> Node:
    if isinstance(key, Formula) and key._node.op == "unit" and key._node.shape[0] == dim:
        return key._node
    if isinstance(key, int) and isinstance(dim, int) and 0 <= key < dim:
        rows = tuple((Fraction(k == key),) for k in range(dim))
        return node("literal", shape=(dim, 1), data=rows)
    raise IndexError(
        f"{key!r} does not index a side of length {tree.dim_text(dim)}. Use index('i', size), "
        "or an integer from 0 when the length is a number."
    )
