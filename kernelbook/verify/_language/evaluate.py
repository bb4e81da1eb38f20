"""Evaluate a tree on arrays. Nothing here is shared with the prover, so each tests the other."""

import math
from collections.abc import Callable, Mapping
from copy import copy
from functools import lru_cache, reduce
from itertools import combinations, combinations_with_replacement, product
from operator import eq, ge, gt, itemgetter, le, lt, ne
from typing import Any

import numpy as np

from kernelbook._typing import Array, Mask
from kernelbook.verify._syntax.errors import Undefined
from kernelbook.verify._syntax.limits import require_room
from kernelbook.verify._syntax.polynomials import degree
from kernelbook.verify._syntax.tree import (
    DERIVATIVES,
    SCALAR,
    Dim,
    Node,
    dim_text,
    factors_of,
    is_declared_symmetric,
    walk,
    whole_terms,
)

TOLERANCE = 1e-7
_SINGULAR = 1e13
_MOST_OUTCOMES = 20_000
# The five-point rule for a first derivative: offsets and weights.
_STENCIL = ((-2, 1 / 12), (-1, -8 / 12), (1, 8 / 12), (2, -1 / 12))
COMPARISONS: dict[str, Any] = {"==": eq, "!=": ne, "<": lt, "<=": le, ">": gt, ">=": ge}


def _inverse(matrix: Array) -> Array:
    if np.linalg.cond(matrix) > _SINGULAR:
        raise Undefined("a matrix is singular")
    return np.asarray(np.linalg.inv(matrix), dtype=float)


def _largest(array: Array) -> float:
    return abs(array.item()) if array.size == 1 else np.abs(array).max()


def _whole_number(name: str, value: Any, least: int) -> int:
    if np.ndim(value) or not (value >= least and float(value).is_integer()):
        raise ValueError(f"{name} must be a whole number of at least {least}; got {value}.")
    return int(value)


@lru_cache(maxsize=32)
def tallies(n_values: int, n_draws: int) -> tuple[Any, Any]:
    """Each way to count how often every value is drawn, and how many sequences count so."""
    if n_draws > 1000 or math.comb(n_values + n_draws - 1, n_draws) > _MOST_OUTCOMES:
        raise Undefined(f"the limit is 1,000 draws and {_MOST_OUTCOMES:,} outcomes")
    chosen = combinations_with_replacement(range(n_values), n_draws)
    counts = np.array([np.bincount(positions, minlength=n_values) for positions in chosen])
    ways = [math.factorial(n_draws) // math.prod(map(math.factorial, row)) for row in counts]
    return counts, np.array(ways, dtype=object)[:, None]


@lru_cache(maxsize=20_000)
def _leaves(root: Node) -> frozenset[Node]:
    return frozenset(part for part in walk(root) if not part.args)


def _may_jump(part: Node, x: Node) -> bool:
    if part.op == "at":
        body, *pairs = part.args
        return any(_may_jump(p, s) for s in pairs[::2] for p in walk(body) if s in _leaves(p))
    if part.op in DERIVATIVES:
        return any(p.op in ("abs", "max", "min", "norm", "sqrt") for p in walk(part))
    if part.op == "apply":
        return "smooth" not in part.data.traits
    return part.op in ("indicator", "expect", "limit") or (
        part.op == "pow" and x in _leaves(part.args[1])
    )


def _is_root(part: Node) -> bool:
    """Whether this is defined on only one side of an argument of 0."""
    return part.op == "sqrt" or (part.op == "pow" and not whole_terms(part.args[1]))


OPERATIONS: dict[str, Callable[..., Any]] = {
    "add": np.add,
    "neg": np.negative,
    "mul": np.multiply,
    "div": np.divide,
    "pow": np.power,
    "matmul": np.matmul,
    "T": np.ndarray.transpose,
    "exp": np.exp,
    "log": np.log,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "sigmoid": lambda x: np.exp(-np.logaddexp(0, -x)),
    "tanh": np.tanh,
    "max": np.maximum,
    "min": np.minimum,
    "inv": _inverse,
    "trace": np.trace,
    "det": np.linalg.det,
    "total": np.ndarray.sum,
    "norm": np.linalg.norm,
    "sqnorm": lambda v: (v * v).sum(),
    "diag": lambda v: np.diag(v[:, 0]),
    "diagonal": lambda X: np.diag(X)[:, None],
    "named": lambda body: body,
    "row": lambda X, i: X.T @ i,
    "column": lambda X, j: X @ j,
    "entry": lambda X, i, j=None: i.T @ X if j is None else i.T @ X @ j,
    "pi": lambda: np.pi,
    "apply": lambda example, *_: example,
    "hadamard": np.multiply,
    "kron": np.kron,
    "vec": lambda X: X.T.reshape(-1, 1),
    "tril": np.tril,
    "mpow": lambda X, k: np.linalg.matrix_power(_inverse(X) if k < 0 else X, abs(int(k.item()))),
}


class Values:
    """Numbers for the symbols, indices and sizes of some formulas."""

    # Whether an indicator compares as NumPy does. Otherwise it forgives each entry's rounding.
    is_sharp = False
    _is_in_indicator = False

    def __init__(self, given: Mapping[Node, Any], tolerance: float = TOLERANCE) -> None:
        self.tolerance = tolerance
        self.sizes: dict[str, int] = {}
        self.given: dict[Node, Any] = {}
        # Python functions that stand for unknown ones, by their labels.
        self._functions: dict[Any, Callable[..., Any]] = {}
        self._known: dict[Node, Array] = {}
        for key, value in given.items():
            self.assign(key, value)

    def assign(self, key: Node, value: Any) -> None:
        self._known = {root: v for root, v in self._known.items() if key not in _leaves(root)}
        if key.op == "size":
            self._match(key.data, _whole_number(key.data, value, 1), key.data)
        elif key.op == "apply" and callable(value):
            self._functions[key.data] = value
        elif key.op == "unit":
            self.given[key] = _whole_number(key.data.name, value, 0)
        elif key.op == "symbol":
            if np.iscomplexobj(value) and np.any(np.imag(value)):
                raise ValueError(f"The value of {key.data.name} is not real.")
            array = np.array(value, dtype=float)
            if array.ndim < 2 or (key.is_column and array.shape[0] == 1):
                array = array.reshape(-1, 1)
            if array.ndim != 2 or array.size == 0:
                raise ValueError(f"The value of {key.data.name} has shape {array.shape}.")
            for dim, length in zip(key.shape, array.shape, strict=True):
                self._match(dim, length, key.data.name)
            self.given[key] = array
        else:
            raise ValueError("Values go to symbols, indices and sizes, not to formulas or names.")

    def require_as_declared(self) -> None:
        """Refuse a value that breaks its symbol's declaration, on which a formula may rest."""
        for symbol, value in self.given.items():
            for trait in sorted(symbol.data.traits) if symbol.op == "symbol" else ():
                if not self._has_trait(trait, value):
                    word = {"sign": "±1", "pd": "definite", "psd": "semidefinite"}.get(trait, trait)
                    raise ValueError(f"{symbol.data.name} is declared {word}; its value is not.")

    def _has_trait(self, trait: str, value: Array) -> Any:
        match trait:
            case "sign":
                return np.all(np.abs(value) == 1)
            case "integer":
                return not np.any(value % 1)
            case "positive":
                return np.all(value > 0)
            case "nonnegative":
                return np.all(value >= -self.tolerance)
            case "symmetric":
                return not self._signs(value, value.T).any()
        return self._has_property(trait, value)

    def _match(self, dim: Dim, length: int, name: str) -> None:
        expected = self.sizes.setdefault(dim, length) if isinstance(dim, str) else dim
        if expected != length:
            raise ValueError(
                f"The value of {name} has a side of length {length}, "
                f"but {dim_text(dim)} is {expected}. Check its shape."
            )

    def changed(self, changes: Mapping[Node, Array]) -> "Values":
        other = type(self)({}, self.tolerance)
        other.sizes, other.given = self.sizes, {**self.given, **changes}
        other._functions = self._functions
        return other

    def length(self, dim: Dim) -> int:
        if isinstance(dim, tuple):
            return sum(map(self.length, dim))
        if isinstance(dim, str) and dim not in self.sizes:
            if len(sides := factors_of(dim)) > 1:
                return math.prod(map(self.length, sides))
            raise ValueError(f"No value fixes the size {dim}. Give it one.")
        return self.sizes[dim] if isinstance(dim, str) else dim

    def _least(self, dim: Dim) -> int:
        return self.sizes.get(dim, 1) if isinstance(dim, str) else self.length(dim)

    def plain(self, root: Node) -> Any:
        """The value as users hold it: a position, a float, or a 1-D or 2-D array."""
        if root.op == "unit":
            return self._given(root)
        if root.op == "size":
            return self.length(root.data)
        value = self[root]
        return value.item() if root.is_scalar else (value[:, 0] if root.is_column else value).copy()

    def __getitem__(self, root: Node) -> Array:
        if root in self._known:
            return self._known[root]
        with np.errstate(all="ignore"):
            return self._value(root)

    def _value(self, root: Node) -> Array:
        if (value := self._known.get(root)) is None:
            if root.shape != SCALAR and root.op != "symbol":
                require_room(self._least(root.shape[0]), self._least(root.shape[1]))
            value = np.asarray(self._compute(root), dtype=float)
            if not math.isfinite(value.item() if value.size == 1 else np.add.reduce(value, None)):
                raise Undefined(f"'{root.op}' has no finite value")
            value = self._known[root] = value if value.ndim else value.reshape(1, 1)
        return value

    def _given(self, symbol: Node) -> Any:
        if symbol not in self.given:
            raise ValueError(f"No value was given for {symbol.data.name}.")
        return self.given[symbol]

    def _compute(self, root: Node) -> Any:
        if root.op == "log" and root.args[0].op == "det":
            sign, logarithm = np.linalg.slogdet(self[root.args[0].args[0]])
            return logarithm if sign > 0 else np.nan
        if root.op == "apply" and root.data in self._functions:
            array = np.array(self._functions[root.data](*map(self.plain, root.args[1:])), float)
            array = array.reshape(-1, 1) if root.is_column else array
            for dim, length in zip(root.shape, array.shape, strict=True):
                self._match(dim, length, root.data.name)
            return array
        if root.op in OPERATIONS:
            return OPERATIONS[root.op](*map(self._value, root.args))
        rows, columns = map(self.length, root.shape)
        match root.op, root.args:
            case "symbol", _:
                return self._given(root)
            case "number" | "literal", _:
                try:
                    return np.array(root.data, dtype=float)
                except OverflowError:
                    return np.inf
            case "size", _:
                return self.length(root.data)
            case "unit", _:
                if self._given(root) >= rows:
                    raise ValueError(f"The index {root.data.name} must be below {rows}.")
                return np.eye(rows, 1, -self._given(root))
            case "eye", _:
                return np.eye(rows)
            case "ones" | "zeros", _:
                return np.full((rows, columns), root.op == "ones")
            case "spread", (value,):
                return np.full((rows, 1), self[value])
            case "indicator", (condition,):
                inside = copy(self)
                inside._is_in_indicator = True
                return inside.truth(condition)
            case "expect", (body, random_sum):
                values, weights, count = (self[arg] for arg in random_sum.args)
                if max(-weights.min(), abs(weights.sum() - 1)) > self.tolerance:
                    raise Undefined("the weights of draws() are no distribution")
                counts, ways = tallies(len(values), int(count.item()))
                chances = ways.astype(float)
                for half in (counts // 2, counts - counts // 2):  # all at once would underflow
                    chances = chances * np.prod(weights.T**half, axis=1, keepdims=True)
                return np.sum(chances * self.changed({random_sum: counts @ values})[body])
            case "gaussian", _:
                return self._gaussian_mean(*root.args)
            case "limit", (body, x, near):
                return self._limit(body, x, near, is_at_infinity=root.data == "infinity")
            case "draws", _:
                if root not in self.given:
                    raise ValueError(
                        "A sum made by draws() is random. Put it inside expectation()."
                    )
                return self.given[root]
            case "block", parts:
                width = len(root.data[1])
                blocks = [self[part] for part in parts]
                return np.block([blocks[k : k + width] for k in range(0, len(blocks), width)])
            case "at", (body, *pairs):
                changes = dict(zip(pairs[::2], (self[value] for value in pairs[1::2]), strict=True))
                matrices = (changes[symbol] for symbol in changes if is_declared_symmetric(symbol))
                if any(self._signs(matrix, matrix.T).any() for matrix in matrices):
                    raise Undefined("a derivative in a symmetric matrix is taken at another")
                return self.changed(changes)[body]
        if root.op not in DERIVATIVES:
            raise Undefined(f"'{root.op}' is no number")
        return self._differentiate(root)

    def _gaussian_mean(self, body: Node, x: Node, mean: Node, covariance: Node) -> Any:
        """By a rule of quadrature that is exact for polynomials of degree 5."""
        centre, spread = self[mean], self[covariance]
        if self._signs(spread, spread.T).any():
            raise Undefined("a covariance is not symmetric")
        try:
            steps = np.linalg.cholesky(3 * (spread + spread.T) / 2).T[:, :, None]
        except np.linalg.LinAlgError:
            raise Undefined("a covariance is not positive definite") from None

        def change(step: Array) -> Array:
            return self.changed({x: centre + step})[body] - middle

        middle = self.changed({x: centre})[body]
        along = sum(change(sign * step) for step in steps for sign in (1, -1))
        if degree(body, x) <= 3:
            return middle + along / 6
        corners = product(combinations(steps, 2), (1, -1), (1, -1))
        across = sum(change(s * u + t * v) for (u, v), s, t in corners)
        return middle + along * (4 - len(steps)) / 18 + across / 36

    def _limit(self, body: Node, x: Node, near: Node, is_at_infinity: bool) -> Array:
        """The value at 0 of the body's continuous extension. Extrapolation stops on plateaus."""

        def at(formula: Node, point: float) -> Array:
            return self.changed({x: np.full((1, 1), point)})[formula]

        if any(_may_jump(part, x) for part in walk(near) if x in _leaves(part)):
            raise Undefined("a limit of a formula that may jump has no rule")
        for h in (0.7, 0.05):
            values = at(body, 1 / h if is_at_infinity else h), at(near, h)
            # A check confirms a failure exactly. A user's number must agree however small it is.
            is_apart = self.is_sharp and not np.allclose(*values, rtol=1e-6, atol=0)
            if is_apart or self.changed({})._signs(*values).any():
                raise Undefined("a limit's formula differs from its extension")
        end = self.changed({x: np.zeros((1, 1))})
        roots = (part for part in walk(near) if _is_root(part) and x in _leaves(part))
        if not all(np.all(end._stays_nonnegative(root.args[0], x)) for root in roots):
            raise Undefined("a root in a limit may have no value near the end")
        return end[near]

    def _stays_nonnegative(self, part: Node, x: Node) -> Any:
        """Where a continuous formula is evidently not negative as x rises from 0."""
        if part is x or x not in _leaves(part):
            return self[part] >= 0
        is_even = part.op == "pow" and part.args[1].op == "number" and not part.args[1].data % 2
        if is_even or part.op in ("abs", "exp", "sqrt", "norm", "sqnorm"):
            return True
        is_clear = self[part] > self.tolerance
        if part.op not in ("add", "mul", "div", "pow", "named", "spread"):
            return is_clear
        operands = part.args[:1] if part.op == "pow" else part.args
        return is_clear | reduce(np.logical_and, (self._stays_nonnegative(p, x) for p in operands))

    def _differentiate(self, root: Node) -> Array:
        body, variable = itemgetter(root.args[0]), root.args[1]
        if root.op == "derivative":
            if variable.op == "entry":
                symbol, row, *column = variable.args
                axis = self[row] @ self[column[0]].T if column else self[row]
                return self._slope(body, symbol, axis)
            return self._slope(body, variable, np.ones((1, 1)))
        shape = self[variable].shape
        require_room(math.prod(shape), math.prod(shape))
        axes = np.eye(math.prod(shape)).reshape(-1, *shape)
        if "symmetric" in variable.data.traits:
            axes = (axes + axes.transpose(0, 2, 1)) / 2
        if root.op == "jacobian":
            return np.hstack([self._slope(body, variable, axis) for axis in axes])

        def gradient(values: Values) -> Array:
            return np.vstack([values._slope(body, variable, axis) for axis in axes])

        if root.op == "gradient":
            return gradient(self).reshape(shape)
        return np.hstack([self._slope(gradient, variable, axis) for axis in axes])

    def _slope(self, f: Callable[["Values"], Array], symbol: Node, axis: Array) -> Array:
        """By finite differences, which can be wrong. A check confirms a failure exactly."""
        point = self[symbol]
        magnitude = abs((axis * point).sum())
        step = 1e-3 * (magnitude if "positive" in symbol.data.traits else max(magnitude, 0.3))
        near = [w * f(self.changed({symbol: point + k * step * axis})) for k, w in _STENCIL]
        return np.sum(near, axis=0) / step

    def truth(self, statement: Node, ties: bool | None = None) -> Mask:
        """Where the statement holds. Numbers within the tolerance count as equal.

        With `ties` True, a comparison of such numbers counts in the statement's favour.
        """
        against = None if ties is None else not ties
        match statement.op, statement.args:
            case "relation", (left, right):
                signs = self._signs(self[left], self[right])
                holds = COMPARISONS[statement.data](signs, 0)
                if statement.data not in ("==", "!=") and ties is not None:
                    holds = np.where(signs == 0, ties, holds)
                return holds if left.is_column else np.array([[holds.all()]])
            case "and" | "or", parts:
                truths = [self.truth(part, ties) for part in parts]
                if not statement.is_column:
                    return np.array([[all(truth.all() for truth in truths)]])
                return reduce(np.logical_and if statement.op == "and" else np.logical_or, truths)
            case "not", (part,):
                return ~self.truth(part, against)
            case "implies", (condition, conclusion):
                outside = ~self.truth(condition, against)
                if outside.all():
                    rows = self.length(statement.shape[0]) if statement.is_column else 1
                    return outside | np.ones((rows, 1), dtype=bool)
                return outside | self.truth(conclusion, ties)
            case "iff", (left, right):
                forward = ~self.truth(left, against) | self.truth(right, ties)
                return forward & (~self.truth(right, against) | self.truth(left, ties))
        return np.array([[self._has_property(statement.op, self[statement.args[0]])]])

    def _signs(self, left: Array, right: Array) -> Array:
        scale: Any = max(1.0, _largest(left), _largest(right))
        if self._is_in_indicator:
            scale = 0 if self.is_sharp else np.maximum(1, np.maximum(abs(left), abs(right)))
        gap = left - right
        return np.sign(gap) * (np.abs(gap) > self.tolerance * scale)

    def _has_property(self, name: str, matrix: Array) -> bool:
        if name == "invertible":
            return bool(np.linalg.cond(matrix) < _SINGULAR)
        if self._signs(matrix, matrix.T).any():
            return False
        spectrum = np.linalg.eigvalsh(matrix)
        scale = np.abs(spectrum).max()
        if name == "pd":
            return bool(spectrum[0] > scale / _SINGULAR)
        return bool(spectrum[0] >= -self.tolerance * max(1.0, scale))

    def holds(self, statement: Node, ties: bool | None = None) -> bool:
        return bool(self.truth(statement, ties).all())
