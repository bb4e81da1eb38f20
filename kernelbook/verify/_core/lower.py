"""Rewrite a tree in the few operations that the prover knows, taking its derivatives."""

from functools import lru_cache, reduce

from kernelbook.verify._core.differentiate import corner, differential
from kernelbook.verify._syntax import tree
from kernelbook.verify._syntax.binding import substitute
from kernelbook.verify._syntax.errors import Undecided
from kernelbook.verify._syntax.polynomials import degree, with_logarithms_taken
from kernelbook.verify._syntax.tree import (
    ONE,
    TWO,
    Dim,
    Node,
    add,
    div,
    matmul,
    mul,
    node,
    sub,
    transpose,
)


def _selector(whole: Dim, parts: tuple[Dim, ...], k: int) -> Node:
    """The matrix that places a block at position k of a stack."""
    return (
        tree.eye(whole)
        if len(parts) == 1
        else node("select", shape=(whole, parts[k]), data=(parts, k))
    )


def _part(root: Node, k: int) -> Node:
    """Block k of a stacked column, or of a statement about stacked columns."""
    parts = root.shape[0]
    if not isinstance(parts, tuple):
        return root
    if root.op == "relation" or root.op in tree.CONNECTIVES | tree.ENTRYWISE | {"mul", "div"}:
        args = (_part(arg, k) for arg in root.args)
        return node(root.op, *args, shape=(parts[k], 1), data=root.data)
    return matmul(transpose(_selector(parts, parts, k)), root)


def _by_blocks(root: Node, parts: tuple[Dim, ...]) -> Node | None:
    """An operation on entries, carried out on each block of a stack."""
    places = [_selector(parts, parts, k) for k in range(len(parts))]
    is_hadamard = root.op in ("mul", "div") and not any(arg.is_scalar for arg in root.args)
    if root.is_column and (root.op == "relation" or root.op in tree.CONNECTIVES):
        return tree.connective("and", *(_part(root, k) for k in range(len(parts))))
    if root.op == "ones":
        blocks = [matmul(place, tree.ones(place.shape[1])) for place in places]
    elif root.op == "diag":
        squares = [tree.diag(_part(root.args[0], k)) for k in range(len(parts))]
        blocks = [matmul(matmul(p, s), transpose(p)) for p, s in zip(places, squares, strict=True)]
        # The corners are kept because they decide whether the whole is definite.
        return node("blocks", tree.fold(add, blocks, root), *squares, shape=root.shape)
    elif root.op == "diagonal":
        corners = (matmul(matmul(transpose(place), root.args[0]), place) for place in places)
        blocks = [
            matmul(place, node("diagonal", corner, shape=(place.shape[1], 1)))
            for place, corner in zip(places, corners, strict=True)
        ]
    elif is_hadamard or root.op in tree.ENTRYWISE:
        blocks = [matmul(place, _part(root, k)) for k, place in enumerate(places)]
    else:
        return None
    return tree.fold(add, blocks, root)


def _expand(root: Node) -> Node | None:
    """One step of rewriting a convenience in simpler operations."""
    match root.op, root.args:
        case "named", (body,):
            return body
        case "spread", (value,):
            return mul(value, tree.ones(root.shape[0]))
        case "total", (column,):
            return matmul(transpose(tree.ones(column.shape[0])), column)
        case "sqnorm", (array,):
            square = matmul(transpose(array), array)
            return square if array.is_column else node("trace", square)
        case "norm", (column,):
            return tree.function("sqrt", node("sqnorm", column))
        case "entry", (column, unit):
            return matmul(transpose(unit), column)
        case "entry", (matrix, row, column):
            return matmul(matmul(transpose(row), matrix), column)
        case "row", (matrix, unit):
            return matmul(transpose(matrix), unit)
        case "column", (matrix, unit):
            return matmul(matrix, unit)
        case "max" | "min", (x, y):
            return corner(root.op, x, y)
        case "apply", (_, *arguments):
            return node("opaque", *arguments, shape=root.shape, data=(root.data, (), ()))
        case "mpow", (x, k) if (whole := tree.whole_terms(k)) and not whole[0]:
            if abs(whole[1]) > 200:
                raise Undecided("A power is too large to expand. Name its exponent as a size.")
            copies = [x if whole[1] > 0 else tree.inverse(x)] * abs(whole[1])
            return tree.fold(matmul, copies, _where_defined(tree.eye(x.shape[0]), x))
        case "sigmoid", (x,):
            return div(ONE, add(ONE, tree.function("exp", tree.neg(x))))
        case "tanh", (x,):
            return sub(mul(TWO, tree.function("sigmoid", mul(TWO, x))), ONE)
        case "pow", (base, exponent):
            return _expand_power(base, exponent)
        case "inv", (x,) if x.op == "named":
            return tree.inverse(x.args[0])
        case "inv", (x,) if x.op == "diag" and isinstance(x.shape[0], tuple):
            return tree.diag(div(ONE, x.args[0]))
        case "inv", (x,) if x.is_scalar:
            return div(ONE, x)
        case "trace" | "det" | "diag" | "diagonal" | "tril", (x,) if x.is_scalar:
            return x
        case "block", parts:
            return _assemble(root, parts)
    return None


def _expand_power(base: Node, exponent: Node) -> Node | None:
    """Leave only whole powers."""
    value = _rational(exponent)
    if value is None or value.data.denominator > 2:
        return tree.function("exp", mul(exponent, tree.function("log", base)))
    if base.op == "norm" and value.data % 2 == 0:  # which is smooth, though the norm is not
        return tree.power(node("sqnorm", *base.args), tree.number(value.data / 2))
    if value.data.denominator == 2:
        return tree.power(tree.function("sqrt", base), tree.number(2 * value.data))
    return None if value is exponent else tree.power(base, value)


def _rational(root: Node) -> Node | None:
    match root.op, root.args:
        case "number", _:
            return root
        case "neg", (x,) if value := _rational(x):
            return tree.number(-value.data)
        case "div", (x, y) if (top := _rational(x)) and (bottom := _rational(y)) and bottom.data:
            return tree.number(top.data / bottom.data)
    return None


def _assemble(root: Node, parts: tuple[Node, ...]) -> Node:
    (heights, widths), (rows, columns) = root.data, root.shape
    placed = []
    for position, part in enumerate(parts):
        i, j = divmod(position, len(widths))
        left, right = _selector(rows, heights, i), transpose(_selector(columns, widths, j))
        placed.append(matmul(matmul(left, part), right))
    return tree.fold(add, placed, root)


def _slope(body: Node, symbol: Node, direction: Node) -> Node:
    change = differential(body, symbol, direction) or tree.zeros(body.shape)
    # The derivative exists only where the function does.
    return node("guarded", lower(change), body, shape=body.shape)


def _direction(dim: Dim, *beside: Node) -> Node:
    depth = sum(found.op == "direction" for found in tree.walk(*beside))
    return node("direction", shape=(dim, 1), data=depth)


def _linear(column: Node, direction: Node) -> Node:
    """The matrix J of a column that is J times the direction."""
    return node("linear", column, direction, shape=(column.shape[0], direction.shape[0]))


def _jacobian(body: Node, symbol: Node) -> Node:
    direction = _direction(symbol.shape[0], body)
    return _linear(_slope(body, symbol, direction), direction)


def _matrix_gradient(body: Node, symbol: Node) -> Node:
    """The G for which the slope along every uv' is u'Gv."""
    u = _direction(symbol.shape[0], body)
    v = _direction(symbol.shape[1], body, u)
    line = matmul(u, transpose(v))
    if "symmetric" in symbol.data.traits:
        line = div(add(line, transpose(line)), TWO)
    return transpose(_linear(transpose(_linear(_slope(body, symbol, line), v)), u))


def _gaussian_mean(body: Node, x: Node, mean: Node, covariance: Node) -> Node:
    """Of a polynomial: the sum over k of (Tr(covariance ∇²) / 2)^k / k!, applied at the mean."""
    if body.is_column and not body.is_scalar:
        return transpose(_gaussian_mean(transpose(body), x, mean, covariance))
    if not body.is_scalar:
        v = _direction(body.shape[1], body)
        return _linear(_gaussian_mean(matmul(body, v), x, mean, covariance), v)
    terms = [body]
    for k in range(1, degree(body, x) // 2 + 1):
        second = (
            _slope(_slope(terms[-1], x, ONE), x, ONE)
            if x.is_scalar
            else node("hessian", terms[-1], x, shape=covariance.shape)
        )
        terms.append(lower(div(node("trace", matmul(covariance, second)), tree.number(2 * k))))
    return node("at", tree.fold(add, terms, body), x, mean)


def _limit(body: Node, x: Node, extension: Node, is_at_infinity: bool) -> Node:
    """The value at 0 of a continuous formula that equals the body at every positive distance."""
    parts = tree.walk(body, extension)
    if any(p.op in ("indicator", "opaque", "expect", "provided") for p in tree.walk(extension)):
        raise Undecided("There is no rule for the limit of an indicator, a function or a mean.")
    # No author can declare this symbol, so no hypothesis speaks of it.
    family = ("distance", str(len(parts)))
    h = node("symbol", data=tree.Label("h", frozenset({"positive"}), family=family))
    assert h not in parts
    near = substitute(body, {x: div(ONE, h) if is_at_infinity else h})
    agree = tree.relation("==", near, substitute(extension, {x: h}))
    return node("provided", substitute(extension, {x: tree.ZERO}), agree, shape=body.shape)


def _where_defined(result: Node, value: Node) -> Node:
    rows, columns = map(tree.ones, value.shape)
    entries = lower(matmul(matmul(transpose(rows), value), columns))
    return node("guarded", result, entries, shape=result.shape)


@lru_cache(maxsize=50_000)
def lower(root: Node) -> Node:
    """Return an equal tree in core operations."""
    if (simpler := _expand(root)) is not None:
        return lower(simpler)
    if isinstance(root.shape[0], tuple) and (blocks := _by_blocks(root, root.shape[0])):
        return lower(blocks)
    match root.op, root.args:
        case "derivative", (body, variable) if variable.op == "entry":
            symbol, row, *column = variable.args
            return _slope(lower(body), symbol, matmul(row, transpose(column[0])) if column else row)
        case "derivative", (body, variable):
            return _slope(lower(body), variable, ONE)
        case "jacobian", (body, variable):
            return _jacobian(lower(body), variable)
        case "gradient", (body, variable) if not variable.is_column:
            return _matrix_gradient(lower(body), variable)
        case "gaussian", (body, x, mean, covariance):
            value = _gaussian_mean(lower(with_logarithms_taken(body)), x, mean, covariance)
            is_law = node("pd", covariance, shape=tree.WHOLE)
            return lower(node("provided", value, is_law, shape=root.shape))
        case "limit", (body, x, extension):
            return lower(_limit(lower(body), x, lower(extension), root.data == "infinity"))
        case "gradient", (body, variable):
            return transpose(_jacobian(lower(body), variable))
        case "hessian", (body, variable):
            return _jacobian(transpose(_jacobian(lower(body), variable)), variable)
        case "at", (body, *pairs):
            values = dict(zip(pairs[::2], map(lower, pairs[1::2]), strict=True))
            result = lower(substitute(lower(body), values))
            # The point must exist, even if the result does not mention it.
            kept = set(tree.walk(result))
            unused = [value for value in values.values() if value.args and value not in kept]
            result = reduce(_where_defined, unused, result)
            # A derivative in a symmetric matrix exists only at symmetric ones.
            for value in (values[s] for s in values if tree.is_declared_symmetric(s)):
                symmetry = tree.relation("==", value, transpose(value))
                result = node("provided", result, symmetry, shape=result.shape)
            return result
    return root.with_args(map(lower, root.args))
