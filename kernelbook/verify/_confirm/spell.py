"""Spell a tree out as an array of terms, once its sizes and the places of its indices are fixed."""

from collections import Counter
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cache, reduce
from itertools import combinations, combinations_with_replacement, product
from math import factorial, prod
from typing import Any, TypeAlias

import numpy as np

from kernelbook.verify._confirm import terms
from kernelbook.verify._confirm.limits import OutOfReach
from kernelbook.verify._confirm.terms import (
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    NULL,
    ONE,
    POSITIVE,
    TWO,
    ZERO,
    Term,
    Unknown,
    every,
    has_sign,
    number,
    some,
    term,
)
from kernelbook.verify._syntax.polynomials import degree
from kernelbook.verify._syntax.tree import Dim, Node, factors_of

# Two-dimensional, of dtype object.
Grid: TypeAlias = np.ndarray

_MOST_ENTRIES = 2500
_LARGEST_DETERMINANT = 8
_TRAITS = {"positive", "nonnegative", "sign", "integer", "symmetric", "psd", "pd", "invertible"}
_OF_A_SIZE = frozenset({"positive", "integer"})
_SIGNS = {
    "==": NULL,
    "!=": NONZERO,
    "<": NEGATIVE,
    "<=": NONPOSITIVE,
    ">": POSITIVE,
    ">=": NONNEGATIVE,
}


def _each(function: Callable[..., Term], *grids: Grid) -> Grid:
    return np.frompyfunc(function, len(grids), 1)(*grids)


def _minors(square: Grid) -> Callable[[tuple[int, ...], tuple[int, ...]], Term]:
    """The determinant of chosen rows and columns, by Laplace's expansion."""
    if len(square) > _LARGEST_DETERMINANT:
        raise OutOfReach(f"a determinant has more than {_LARGEST_DETERMINANT} rows")

    @cache
    def minor(rows: tuple[int, ...], columns: tuple[int, ...]) -> Term:
        if not rows:
            return ONE
        return terms.total(
            number((-1) ** k) * square[rows[0], column] * minor(rows[1:], _but(columns, k))
            for k, column in enumerate(columns)
        )

    return minor


def _but(places: tuple[int, ...], k: int) -> tuple[int, ...]:
    return places[:k] + places[k + 1 :]


def _determinant(square: Grid) -> Term:
    places = tuple(range(len(square)))
    return _minors(square)(places, places)


def _inverse(square: Grid) -> Grid:
    minor, places = _minors(square), tuple(range(len(square)))
    cofactors = [
        [number((-1) ** (i + j)) * minor(_but(places, j), _but(places, i)) for j in places]
        for i in places
    ]
    return np.array(cofactors) / minor(places, places)


def is_equal(left: Grid, right: Grid) -> Term:
    pairs = zip(left.flat, right.flat, strict=True)
    return every(terms.domain(a) if a is b else has_sign(a - b, NULL) for a, b in pairs)


def is_definite(square: Grid, strictly: bool) -> Term:
    """Symmetry, and Sylvester's criterion on all the principal minors."""
    minor, places = _minors(square), range(len(square))
    chosen = [rows for count in places for rows in combinations(places, count + 1)]
    signs = [has_sign(minor(rows, rows), POSITIVE if strictly else NONNEGATIVE) for rows in chosen]
    above = np.triu_indices(len(square), 1)
    return every([is_equal(square[above], square.T[above]), *signs])


def _power(base: Term, exponent: Term) -> Term:
    if exponent.op != "number":
        # A base that is not positive has some powers too, which this leaves open.
        return terms.within(term("exp", exponent * term("log", base)), has_sign(base, POSITIVE))
    order = exponent.data.denominator
    root = base if order == 1 else term("root", base, data=order)
    return terms.power(root, exponent.data.numerator)


def _sqnorm(column: Grid) -> Term:
    return terms.total(terms.power(entry, 2) for entry in column.flat)


def _diag(column: Grid) -> Grid:
    return np.where(np.eye(len(column), dtype=bool), column, np.array(ZERO))


def _matrix_power(square: Grid, exponent: Grid) -> Grid:
    if (k := exponent.item()).op != "number" or k.data not in range(50):
        raise OutOfReach("a power of a matrix is not a small whole number")
    identity = _diag(np.full((len(square), 1), ONE))
    first = _each(lambda one, x: one + ZERO * x, identity, square)
    return reduce(np.matmul, [square] * int(k.data)) if k.data else first


def _gradient(body: Grid, variable: Grid) -> Grid:
    """An unknown that stands in two places of a symmetric matrix has a share in each."""
    copies = Counter(variable.flat)
    return _each(lambda f, x: terms.derivative(f, x) / number(copies[x]), body, variable)


def _gaussian_mean(f: Term, order: int, x: Grid, mean: Grid, covariance: Grid) -> Term:
    """By Taylor's formula about the mean, with Isserlis's moments."""

    def moment(places: tuple[int, ...]) -> Term:
        if not places:
            return ONE
        first, rest = places[0], places[1:]
        return terms.total(covariance[first, j] * moment(_but(rest, k)) for k, j in enumerate(rest))

    value = terms.total(
        reduce(terms.derivative, x[list(places), 0], f)
        * moment(places)
        / number(prod(map(factorial, Counter(places).values())))
        for count in range(0, order + 1, 2)
        for places in combinations_with_replacement(range(len(x)), count)
    )
    at_mean = terms.substitution(dict(zip(x.flat, mean.flat, strict=True)))
    return terms.within(at_mean(value), is_definite(covariance, strictly=True))


def _limit(root: Node, f: Grid, x: Term, extension: Grid) -> Grid:
    """The extension at 0, if it is continuous, and equal to f at every positive distance."""
    if any(part.op in ("indicator", "call") for part in terms.walk(*extension.flat)):
        raise OutOfReach("a limit is of a formula that may jump")
    h = term("unknown", data=Unknown("the distance", frozenset(), root))
    near, beside, at_end = (
        terms.substitution({x: value})
        for value in (ONE / h if root.data == "infinity" else h, h, ZERO)
    )
    agree = terms.implies(has_sign(h, POSITIVE), is_equal(_each(near, f), _each(beside, extension)))
    return _each(lambda value: terms.within(at_end(value), agree), extension)


def _call(root: Node, arguments: list[Grid], shape: tuple[int, int]) -> Grid:
    """An unknown function has one term for each entry, which holds all its arguments' entries."""
    head = root.data
    if all(symbol.is_scalar for symbol in head.arguments):
        return _each(lambda *point: term("call", *point, data=((head, 0, 0), ())), *arguments)
    point = [entry for grid in arguments for entry in grid.flat]

    def entry(*place: int) -> Term:
        place = tuple(sorted(place)) if "symmetric" in head.traits else place
        return term("call", *point, data=((head, *place), ()))

    return np.array([[entry(i, j) for j in range(shape[1])] for i in range(shape[0])])


_ENTRYWISE: dict[str, Callable[..., Term]] = {
    "add": lambda x, y: x + y,
    "neg": lambda x: -x,
    "mul": lambda x, y: x * y,
    "hadamard": lambda x, y: x * y,
    "div": lambda x, y: x / y,
    "pow": _power,
    "exp": lambda x: term("exp", x),
    "log": lambda x: term("log", x),
    "sqrt": lambda x: term("root", x, data=2),
    "abs": lambda x: term("abs", x),
    "sigmoid": lambda x: ONE / (ONE + term("exp", -x)),
    "tanh": lambda x: ONE - TWO / (ONE + term("exp", TWO * x)),
    "max": lambda x, y: (x + y + term("abs", x - y)) / TWO,
    "min": lambda x, y: (x + y - term("abs", x - y)) / TWO,
    "indicator": lambda p: term("indicator", p),
    "or": lambda *parts: some(parts),
    "not": lambda p: terms.implies(p, terms.FALSE) if p.op != "sign" else terms.negation(p),
    "implies": terms.implies,
    "iff": lambda p, q: every([terms.implies(p, q), terms.implies(q, p)]),
}
_WHOLE: dict[str, Callable[..., Any]] = {
    "named": lambda body: body,
    "matmul": np.matmul,
    "T": np.transpose,
    "inv": _inverse,
    "det": _determinant,
    "trace": lambda X: terms.total(X.diagonal()),
    "total": lambda v: terms.total(v.flat),
    "sqnorm": _sqnorm,
    "norm": lambda v: term("root", _sqnorm(v), data=2),
    "diag": _diag,
    "diagonal": lambda X: X.diagonal()[:, None],
    "row": lambda X, i: X[_place(i), :, None],
    "column": lambda X, j: X[:, _place(j), None],
    "entry": lambda X, i, j=None: X[_place(i), 0 if j is None else _place(j)],
    "kron": lambda A, B: np.block(
        [[_each(Term.__mul__, np.array(a), B) for a in row] for row in A]
    ),
    "vec": lambda X: np.vstack(np.hsplit(X, X.shape[1])),
    "tril": lambda X: np.where(np.tri(len(X), dtype=bool), X, X * np.array(ZERO)),
    "mpow": _matrix_power,
    "gradient": _gradient,
    "jacobian": lambda f, x: _each(terms.derivative, f, x.T),
    "pi": lambda: term("pi"),
    "pd": lambda X: is_definite(X, strictly=True),
    "psd": lambda X: is_definite(X, strictly=False),
    "invertible": lambda X: has_sign(_determinant(X), NONZERO),
}

# These leave out some entries, which must have a value all the same.
_SELECTING = ("trace", "diagonal", "row", "column", "entry")


def _place(unit: Grid) -> int:
    return list(unit.flat).index(ONE)


class Speller:
    """The entries of trees. A size that has no length here stays an unknown whole number."""

    def __init__(self, lengths: Mapping[str, int], places: Mapping[Node, int]) -> None:
        self.lengths, self.places = lengths, places
        self._grids: dict[Node, Grid] = {}

    def __getitem__(self, root: Node) -> Grid:
        if root not in self._grids:
            self._grids[root] = np.atleast_2d(self._spell(root))
        return self._grids[root]

    def statement(self, root: Node) -> Term:
        """That a statement holds in every entry."""
        return every(self[root].flat)

    def declaration(self, root: Node) -> Term:
        """What is known of a symbol, a size or a function's value before any hypothesis."""
        grid = self[root]
        traits = _OF_A_SIZE if root.op == "size" else root.data.traits
        if strange := traits - _TRAITS - {"smooth", "increasing"}:
            raise OutOfReach(f"it does not know the declaration '{min(strange)}'")
        found = [_WHOLE[name](grid) for name in ("pd", "psd", "invertible") if name in traits]
        for x in grid.flat:
            if "positive" in traits:
                found.append(has_sign(x, POSITIVE))
            if "nonnegative" in traits:
                found.append(has_sign(x, NONNEGATIVE))
            if "sign" in traits:
                found += [has_sign(x, NONZERO), some(has_sign(x - s, NULL) for s in (ONE, -ONE))]
            if _OF_A_SIZE <= traits:
                found.append(has_sign(x - ONE, NONNEGATIVE))
        return every(found)

    def replacement(self, root: Node) -> Callable[[Term], Term]:
        """What an "at" node does to the terms of its body."""
        values: dict[Term, Term] = {}
        for symbol, value in zip(root.args[1::2], root.args[2::2], strict=True):
            # The body has used these declarations already, and the value need not keep them.
            if symbol.op != "symbol" or symbol.data.traits & {"symmetric", "psd", "pd"}:
                raise OutOfReach("a symmetric matrix or an index is replaced inside a derivative")
            values.update(zip(self[symbol].flat, self[value].flat, strict=True))
        return terms.substitution(values)

    def _length(self, dim: Dim) -> int:
        if isinstance(dim, tuple):
            return sum(map(self._length, dim))
        return prod(self.lengths[n] if isinstance(n, str) else n for n in factors_of(dim))

    def _symbol(self, root: Node, rows: int, columns: int) -> Grid:
        name, traits = root.data.name, root.data.traits

        def entry(i: int, j: int) -> Term:
            if traits & {"symmetric", "psd", "pd"}:
                i, j = sorted((i, j))
            place = "" if root.is_scalar else f"[{i}]" if root.is_column else f"[{i}, {j}]"
            # Of a matrix's traits, only its diagonal entries keep any.
            kept = traits if root.is_column or i == j else frozenset()
            return term("unknown", data=Unknown(name + place, kept, root))

        return np.array([[entry(i, j) for j in range(columns)] for i in range(rows)])

    def _mean(self, body: Term, random_sum: Term, draws: Node) -> Term:
        """Add up over every sequence of positions, if the weights are a distribution."""
        values, weights = (self[arg][:, 0] for arg in draws.args[:2])
        count = self.lengths[draws.args[2].data]
        if len(values) ** count > _MOST_ENTRIES:
            raise OutOfReach(f"the draws have more than {_MOST_ENTRIES} outcomes")
        mean = terms.total(
            reduce(Term.__mul__, weights[drawn])
            * terms.substitution({random_sum: terms.total(values[drawn])})(body)
            for drawn in map(list, product(range(len(values)), repeat=count))
        )
        laws = [has_sign(p, NONNEGATIVE) for p in weights]
        return terms.within(mean, every([*laws, has_sign(terms.total(weights) - ONE, NULL)]))

    def _spell(self, root: Node) -> Any:
        rows, columns = map(self._length, root.shape)
        if rows * columns > _MOST_ENTRIES:
            raise OutOfReach(f"a formula has more than {_MOST_ENTRIES} entries")
        args = [self[arg] for arg in root.args]
        if root.op in _ENTRYWISE:
            return _each(_ENTRYWISE[root.op], *args)
        if root.op in _SELECTING:
            defined = every(map(terms.domain, args[0].flat))
            return _each(lambda x: terms.within(x, defined), np.atleast_2d(_WHOLE[root.op](*args)))
        if root.op in _WHOLE:
            return _WHOLE[root.op](*args)
        match root.op, args:
            case "symbol", []:
                return self._symbol(root, rows, columns)
            case "size", [] if root.data in self.lengths or len(factors_of(root.data)) > 1:
                return number(self._length(root.data))
            case "size", []:
                return term("unknown", data=Unknown(root.data, _OF_A_SIZE, root))
            case "number" | "literal", []:
                return _each(number, np.array(root.data, dtype=object))
            case "unit", []:
                return np.array([[number(int(k == self.places[root]))] for k in range(rows)])
            case "eye", []:
                return _diag(np.full((rows, 1), ONE))
            case "ones" | "zeros", []:
                return np.full((rows, columns), number(Fraction(root.op == "ones")))
            case "spread", [value]:
                return np.repeat(value, rows, axis=0)
            case "block", _:
                width = len(root.data[1])
                return np.block([args[k : k + width] for k in range(0, len(args), width)])
            case "relation", [left, right] if root.data in _SIGNS:
                signs = _each(lambda x: has_sign(x, _SIGNS[root.data]), left - right)
                return signs if root.is_column else every(signs.flat)
            case "and", _ if root.is_column:
                return reduce(lambda p, q: _each(lambda *both: every(both), p, q), args)
            case "and", _:
                return every(part for grid in args for part in grid.flat)
            case "derivative", [body, variable]:
                return _each(terms.derivative, body, variable)
            case "hessian", [body, variable]:
                return _each(terms.derivative, _each(terms.derivative, body, variable), variable.T)
            case "draws", _:
                return term("unknown", data=Unknown("the sum", frozenset(), root))
            case "expect", [body, random_sum]:
                return self._mean(body.item(), random_sum.item(), root.args[1])
            case "gaussian", [body, *law]:
                order = degree(*root.args[:2])
                return _each(lambda f: _gaussian_mean(f, order, *law), body)
            case "limit", [body, x, extension]:
                return _limit(root, body, x.item(), extension)
            case "apply", [_, *arguments]:
                return _call(root, arguments, (rows, columns))
            case "at", [body, *_]:
                return _each(self.replacement(root), body)
        raise OutOfReach(f"it does not know the operation '{root.op}'")
