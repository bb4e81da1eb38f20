"""The rules of differentiation, on core trees.

SymPy's own matrix derivatives return 0 for some functions that are not constant.
"""

from functools import cache

from kernelbook.verify._syntax import tree
from kernelbook.verify._syntax.binding import substitute
from kernelbook.verify._syntax.errors import Undecided
from kernelbook.verify._syntax.tree import TWO, Node, div, matmul, mul, neg, node

_LINEAR = ("neg", "T", "trace", "diag", "diagonal", "vec", "tril")


def _sum(*terms: Node | None) -> Node | None:
    present = [term for term in terms if term is not None]
    return tree.fold(tree.add, present, present[0]) if present else None


def corner(op: str, x: Node, y: Node) -> Node:
    """The "max" or the "min" of two formulas, in core operations."""
    gap = tree.function("abs", tree.sub(x, y))
    return div((tree.add if op == "max" else tree.sub)(tree.add(x, y), gap), TWO)


def as_corner(root: Node) -> tuple[str, Node, Node] | None:
    """The arguments of `corner` that give this formula, if any do."""
    match root:
        case Node("div", (Node("add", (Node("add", (x, y)), _)), _)) if x.is_column:
            return next(((op, x, y) for op in ("max", "min") if root is corner(op, x, y)), None)
    return None


def _hinged(root: Node) -> Node | None:
    """The u of max(0, u) or min(0, u). The square of either has the slope 2 root du."""
    if (found := as_corner(root)) is None:
        return None
    _, x, y = found
    return {x: y, y: x}.get(tree.zeros(root.shape))


def _of_unknown(root: Node, k: int, du: Node) -> Node:
    """The change in an unknown function as its argument k changes: another unknown function.

    Its data are its label, and the scalar and the vector arguments that it is a derivative in.
    """
    head, scalars, vectors = root.data
    if "smooth" not in head.traits or len(root.args) >= len(head.arguments):
        raise Undecided(f"There is no rule for this derivative of {head.name}. Is it smooth?")
    if head.arguments[k + 1].is_scalar:
        data = (head, tuple(sorted((*scalars, k))), vectors)
        return mul(node("opaque", *root.args, shape=root.shape, data=data), du)
    data = (head, scalars, (*vectors, k))
    if root.is_scalar:
        return matmul(tree.transpose(node("opaque", *root.args, shape=du.shape, data=data)), du)
    if root.is_column:
        return matmul(node("opaque", *root.args, shape=(root.shape[0], du.shape[0]), data=data), du)
    return node("opaque", *root.args, du, shape=root.shape, data=data)


def _is_defined(formula: Node) -> Node:
    return tree.relation("==", formula, formula)


def _symmetric_nearby(matrix: Node, symbol: Node) -> list[Node]:
    """That it is symmetric at a value of the symbol of which no hypothesis speaks.

    That value keeps the declarations that hold on an open set, so the point must meet them too.
    """
    if matrix.is_scalar:
        return []
    inside = {
        "positive": lambda: _is_defined(tree.function("log", symbol)),
        "invertible": lambda: _is_defined(tree.inverse(symbol)),
        "pd": lambda: node("pd", symbol, shape=tree.WHOLE),
    }
    traits = symbol.data.traits & {"symmetric", *inside}
    label = symbol.data._replace(family=("nearby", *symbol.data.family), traits=traits)
    moved = substitute(matrix, {symbol: node("symbol", shape=symbol.shape, data=label)})
    symmetry = tree.relation("==", moved, tree.transpose(moved))
    return [symmetry, *(inside[trait]() for trait in inside if trait in traits)]


def differential(root: Node, symbol: Node, direction: Node) -> Node | None:
    """The rate of change of `root` as `symbol` moves along `direction`; None if it is constant."""

    @cache
    def d(current: Node) -> Node | None:
        if current is symbol:
            return direction
        if current.op == "indicator":
            if symbol in tree.walk(current):
                raise Undecided("An indicator jumps, so it has no derivative. Split into cases.")
            return None
        if current.op == "expect":
            if symbol in tree.walk(current):
                raise Undecided("There is no rule for the derivative of an expectation.")
            return None
        if current.op == "blocks":
            return d(current.args[0])
        if current.op == "guarded":
            # A function that is not smooth here may have no first derivative nearby.
            change, smooth = map(d, current.args)
            return (
                current.with_args((change or tree.zeros(current.shape), smooth))
                if smooth
                else change
            )
        match current.op, current.args:
            case "provided", (value, condition):
                if symbol not in tree.walk(condition):
                    return (change := d(value)) and current.with_args((change, condition))
                matrix, change = condition.args[0], d(value) or tree.zeros(value.shape)
                is_symmetry = condition.data == "==" and condition.args[1] is tree.transpose(matrix)
                if not (condition.op == "pd" or is_symmetry or condition is _is_defined(matrix)):
                    raise Undecided("There is no rule for the derivative of a limit.")
                # Definiteness holds nearby too, if the matrix has a derivative and stays symmetric.
                needs = [condition, _is_defined(d(matrix) or matrix)]
                needs += (
                    _symmetric_nearby(matrix, symbol) if condition.op == "pd" or is_symmetry else []
                )
                return tree.fold(lambda *pair: current.with_args(pair), [change, *needs], change)
            case "pow", (base, k) if k.data >= 2 and (u := _hinged(base)):
                return (du := d(u)) and _unary(current, du)
            case "pow", (Node("abs", (u,)) as base, k) if k.data >= 2:
                slope = mul(mul(k, u), tree.power(base, tree.number(k.data - 2)))
                return (du := d(u)) and mul(slope, du)
            case "matmul", (row, column) if row is tree.transpose(column) and (
                u := _hinged(column)
            ):
                return (du := d(u)) and mul(TWO, matmul(row, du))
            case "log", (Node("det", (u,)),):  # whose determinant could underflow
                return (du := d(u)) and node("trace", matmul(tree.inverse(u), du))
            case "trace", (Node("mpow", (base, k)) as power,):
                lower = power.with_args((base, tree.sub(k, tree.ONE)))
                return (du := d(base)) and mul(k, node("trace", matmul(lower, du)))
        changes = [d(arg) for arg in current.args]
        if current.op == "opaque":
            return _sum(*(du and _of_unknown(current, k, du) for k, du in enumerate(changes)))
        if not any(changes):
            return None
        if current.op == "pow" and current.args[1] is tree.ZERO:
            return changes[0] and mul(tree.ZERO, changes[0])
        if len(changes) == 2 and current.op not in ("pow", "linear"):
            return _binary(current, *changes)
        assert changes[0] is not None
        return _unary(current, changes[0])

    return d(root)


def _binary(root: Node, du: Node | None, dv: Node | None) -> Node | None:
    u, v = root.args
    match root.op:
        case "add":
            return _sum(du, dv)
        case "mul" | "matmul" | "hadamard" | "kron":
            return _sum(du and root.with_args((du, v)), dv and root.with_args((u, dv)))
        case "div":
            return _sum(du and div(du, v), dv and neg(div(mul(root, dv), v)))
    raise Undecided(f"There is no rule for the derivative of '{root.op}'.")


def _unary(root: Node, du: Node) -> Node:
    u = root.args[0]
    if root.op in _LINEAR or root.op == "linear":
        return root.with_args((du, *root.args[1:]))
    match root.op:
        case "exp":
            return mul(root, du)
        case "log":
            return div(du, u)
        case "sqrt":
            return div(du, mul(TWO, root))
        case "abs":
            # Dividing by |u| obliges the proof to stay away from the kink.
            return mul(div(u, root), du)
        case "pow":
            exponent = root.args[1]
            return mul(mul(exponent, tree.power(u, tree.number(exponent.data - 1))), du)
        case "inv":
            return neg(matmul(matmul(root, du), root))
        case "det":
            return mul(root, node("trace", matmul(tree.inverse(u), du)))
    raise Undecided(f"There is no rule for the derivative of '{root.op}'.")
