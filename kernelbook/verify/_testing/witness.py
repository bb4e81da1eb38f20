"""Find numbers that satisfy the hypotheses of a claim."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from itertools import accumulate, pairwise, product
from typing import Any, NamedTuple

import numpy as np

from kernelbook._typing import Array
from kernelbook.verify._language.evaluate import Values
from kernelbook.verify._syntax import tree
from kernelbook.verify._syntax.errors import Undefined
from kernelbook.verify._syntax.limits import require_room
from kernelbook.verify._syntax.tree import Node
from kernelbook.verify._testing.structure import impose

# Round values reach the boundaries between cases, which continuous draws never do.
_ROUND = np.array([0, 0, 1, 1, -1, 0.5, -0.5, 2, -2])
_EXTREME = np.array([0.001, 0.05, 0.3, 3, 10, 1000])
_MOST_ENTRIES, _MOST_MARKS = 1500, 3
_OPPOSITE = {"==": "!=", "!=": "==", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}


def _pick(rng: np.random.Generator, pool: Any, shape: tuple[int, int] | None = None) -> Any:
    """The same draws as ``rng.choice``, in a third of the time."""
    return pool[rng.integers(len(pool), size=shape)]


def _draw(
    traits: frozenset[str], shape: tuple[int, int], rng: np.random.Generator, rounded: bool
) -> Array:
    value = rng.normal(size=shape)
    if shape == (1, 1):
        value *= _pick(rng, [0.4, 1.0, 2.0])
    if rounded and shape[1] == 1:
        value = np.where(rng.random(shape) < 0.6, _pick(rng, _ROUND, shape), value)
    if "integer" in traits:
        value = np.round(6 * value)
    if "sign" in traits:
        return rng.permutation(np.resize(rng.permutation([-1.0, 1.0]), shape))
    if "positive" in traits:
        return np.where(np.abs(value) < 0.05, 1.0, np.abs(value))
    if "nonnegative" in traits:
        return np.abs(value)
    if traits & {"pd", "psd"}:
        return value @ value.T / len(value) + (0.3 * np.eye(len(value)) if "pd" in traits else 0)
    return (value + value.T) / 2 if "symmetric" in traits else value


def _draw_edge(
    traits: frozenset[str], shape: tuple[int, int], rng: np.random.Generator, marks: list[float]
) -> Array:
    """Values that random draws miss: zeros, ties, singular matrices, the very large and small.

    With `marks`, also values at and around those.
    """
    pool = _ROUND if rng.random() < 0.75 else np.concatenate([_EXTREME, -_EXTREME])
    if marks and rng.random() < 0.6:
        mark = _pick(rng, marks)
        pool = np.array([mark, mark, mark + 1, mark - 1, 2 * mark, mark / 2, -mark, -mark - 1])
    value = _pick(rng, pool, shape) if rng.random() < 0.7 else np.full(shape, _pick(rng, pool))
    value *= rng.random() > 0.15
    if "integer" in traits:
        value = np.round(value)
    if "sign" in traits:
        return np.where(value < 0, -1.0, 1.0)
    if traits & {"positive", "nonnegative"}:
        return np.where(value == 0, "positive" in traits, np.abs(value))
    if traits & {"pd", "psd"}:
        return value @ value.T + ("pd" in traits) * np.eye(len(value))
    return value + value.T if "symmetric" in traits else value


def _check_declarations(values: Values) -> None:
    """The parts of a declaration that no statement can express."""
    positions = [(u.data.family, v) for u, v in values.given.items() if u.op == "unit"]
    if len(set(positions)) < len(positions):
        raise ValueError("Indices that are declared together need different positions.")
    for symbol, value in values.given.items():
        if "integer" in symbol.data.traits and np.any(value % 1):
            raise ValueError(f"{symbol.data.name} is declared an integer; got {value.item()}.")


class Sampler:
    """Draws values for every symbol of `statements`, such that `hypotheses` hold.

    `tidy` may give a derivative in closed form, which is far quicker to solve for.
    """

    def __init__(
        self,
        statements: list[Node],
        hypotheses: list[Node],
        tolerance: float,
        tidy: Callable[[Node], Node | None] = lambda root: None,
    ) -> None:
        self.tolerance, self._tidy = tolerance, cache(tidy)
        self.unknowns = tree.unknowns(*statements, *hypotheses)
        self.sizes = [dim for dim in tree.dims(*statements, *hypotheses) if isinstance(dim, str)]
        parts = [part for hypothesis in hypotheses for part in tree.conjuncts(hypothesis)]
        self.definitions: dict[Node, Node] = {}
        for part in parts:
            if part.data == "==" and part.args[0].op == "symbol":
                self._define(*part.args)
        declared = [s for u in self.unknowns for s in tree.trait_statements(u, u)]
        self.hypotheses = declared + parts
        self._traits = {
            u: u.data.traits | {h.op for h in self.hypotheses if h.args == (u,)}
            for u in self.unknowns
        }
        shapes = (part.shape for part in tree.walk(*statements, *hypotheses))
        self._lengths = {dim for shape in shapes for dim in tree.simple_dims(shape)}
        self._shapes = {part.shape for part in tree.walk(*statements, *hypotheses)}
        numbers = (abs(p.data) for p in tree.walk(*statements, *hypotheses) if p.op == "number")
        # Constants beyond the usual draws. A statement may change its truth there.
        self.marks = sorted({float(c) for c in numbers if 3 <= c < 1e15 or 1e-15 < c < 1e-3})

    def _define(self, symbol: Node, value: Node) -> None:
        """Keep the definitions in an order in which they can be evaluated."""
        if symbol in self.definitions or symbol in tree.walk(value):
            return
        if symbol not in tree.walk(*self.definitions.values()):
            self.definitions[symbol] = value
        elif not self.definitions.keys() & set(tree.walk(value)):
            self.definitions = {symbol: value, **self.definitions}

    def complete(self, fixed: Mapping[Node, Any], rng: np.random.Generator, turn: int) -> Values:
        """The fixed values, with random ones for the rest. Sizes differ, in changing order."""
        values = Values(fixed, self.tolerance)
        lengths = list(range(3, 3 + 2 * len(self.sizes), 2))[:: 1 if turn % 2 else -1]
        for name, length in zip(self.sizes, lengths, strict=True):
            values.sizes.setdefault(name, length + (turn % 4 > 1))
        for unit in (u for u in self.unknowns if u not in fixed and u.data.name.isdecimal()):
            if int(unit.data.name) > values.length(unit.shape[0]):
                raise ValueError(f"There is no position {unit.data.name} at this size.")
            values.assign(unit, int(unit.data.name) - 1)
        for unknown in [u for u in self.unknowns if u not in values.given]:
            rows, columns = map(values.length, unknown.shape)
            require_room(rows, columns)
            if unknown.op == "unit":
                family = unknown.data.family
                used = [
                    v for u, v in values.given.items() if u.op == "unit" and u.data.family == family
                ]
                values.assign(unknown, rng.choice([k for k in range(rows) if k not in used] or [0]))
            else:
                drawn = _draw(self._traits[unknown], (rows, columns), rng, rounded=turn % 3 == 2)
                values.assign(unknown, drawn)
        _check_declarations(values)
        impose(self.hypotheses, values, fixed, rng)
        self._apply_definitions(values, fixed)
        return values

    def _apply_definitions(self, values: Values, fixed: Mapping[Node, Any]) -> None:
        for symbol, value in self.definitions.items():
            if symbol not in fixed:
                with suppress(Undefined):
                    values.assign(symbol, values[value])

    def broken(self, values: Values) -> Node | None:
        """The first hypothesis that fails."""
        for hypothesis in self.hypotheses:
            try:
                if not values.holds(hypothesis):
                    return hypothesis
            except Undefined:
                return hypothesis
        return None

    def search(self, count: int, seed: int) -> list[Values]:
        """Up to `count` witnesses: by chance where that works, else by solving."""
        rng, found = np.random.default_rng(seed), []
        for turn in range(60 + 6 * count):
            values = self.complete({}, rng, turn)
            if self.broken(values) is None or self._rescaled(values, rng):
                found.append(values)
            if len(found) == count:
                return found
        for turn in range(30 + count):
            with suppress(Undefined, np.linalg.LinAlgError):
                values = self.complete({}, rng, turn)
                if self._repair(values, rng, turn) and self.broken(values) is None:
                    found.append(values)
            if len(found) >= min(count, 16):
                break
        return found

    def _rescaled(self, values: Values, rng: np.random.Generator) -> bool:
        """Meet an ordering of matrices, which chance seldom does, by scaling the symbols."""
        free = [u for u in self.unknowns if u.op == "symbol" and u not in self.definitions]
        start = {u: values[u] for u in free if not u.data.traits & {"sign", "integer"}}
        for _ in range(12):
            if (broken := self.broken(values)) is None or broken.op not in ("pd", "psd"):
                return broken is None
            for symbol, value in start.items():
                if "symmetric" in symbol.data.traits:
                    value = value + rng.choice([0, 4]) * np.eye(len(value))
                values.assign(symbol, value * np.exp(rng.normal()))
            self._apply_definitions(values, {})
        return self.broken(values) is None

    def edges(self, effort: int) -> list[Values]:
        """Witnesses in small sizes and special values, where a true-looking claim may fail."""
        rng, found = np.random.default_rng(0), list[Values]()
        symbols = [u for u in self.unknowns if u.op == "symbol" and u not in self.definitions]
        count = (30 if self._lengths - {0, 1} else 100) * effort**2 if symbols or self.sizes else 0
        for turn in range(count + count * bool(self.marks)):
            marks = self.marks if turn >= count else []
            sizes = {
                name: _pick(rng, [1, 2, 2, 3] if name in self._lengths else [1, 2, 30, 10**6])
                for name in self.sizes
            }
            if marks and sizes and turn % 3:
                sizes = self._beyond(sizes, _pick(rng, marks), rng)
            fixed: dict[Node, Any] = {tree.node("size", data=name): n for name, n in sizes.items()}
            length = Values(fixed).length
            for symbol in symbols:
                rows, columns = map(length, symbol.shape)
                fixed[symbol] = _draw_edge(self._traits[symbol], (rows, columns), rng, marks)
            # Distinct indices may not fit, and a definition may give no integer.
            with suppress(ValueError, Undefined, np.linalg.LinAlgError):
                values = self.complete(fixed, rng, turn)
                is_late = count > turn > count - 4 * effort > 5 * len(found)
                if is_late and self.broken(values) is not None:
                    self._repair(values, rng, turn)
                if self.broken(values) is None:
                    found.append(values)
        return found

    def stretched(self, witnesses: list[Values]) -> Iterator[Values]:
        """Witnesses with one number moved to a mark, or past it. The rest still suit each other."""
        numbers = [tree.node("size", data=n) for n in self.sizes if n not in self._lengths]
        numbers += [u for u in self.unknowns if u.is_scalar and u not in self.definitions]
        for values, key, mark in product(witnesses, numbers, self.marks[-_MOST_MARKS:]):
            sizes = {tree.node("size", data=name): n for name, n in values.sizes.items()}
            for moved in (mark, mark + 1, -mark - 1):
                with suppress(ValueError):  # a size or an integer cannot have every value
                    other = Values(sizes | values.given | {key: moved}, self.tolerance)
                    self._apply_definitions(other, {})
                    _check_declarations(other)
                    if self.broken(other) is None:
                        yield other

    def _beyond(self, sizes: dict[str, int], mark: float, rng: Any) -> dict[str, int]:
        """The sizes with one of them at or past the mark, if the arrays then stay small."""
        larger = sizes | {_pick(rng, self.sizes): max(1, int(mark * _pick(rng, [1, 1, 2])))}
        larger = {
            name: n + (n != sizes[name]) * _pick(rng, [0, 1, 1]) for name, n in larger.items()
        }
        length = Values({tree.node("size", data=name): n for name, n in larger.items()}).length
        entries = max(length(rows) * length(columns) for rows, columns in self._shapes)
        return larger if entries <= _MOST_ENTRIES else sizes

    def _quick(self, root: Node) -> Node:
        if root.op in tree.DERIVATIVES | {"at"}:
            return self._tidy(root) or root
        return root.with_args(map(self._quick, root.args))

    def _repair(self, values: Values, rng: np.random.Generator, turn: int) -> bool:
        """Move the values onto one randomly chosen case of the hypotheses, by Newton's method."""
        moving = [
            u
            for u in self.unknowns
            if u.op == "symbol" and u not in self.definitions
            if not u.data.traits & {"sign", "integer", "symmetric"}
            if u.is_column or turn % 2
        ]
        changing = {*moving, *self.definitions}
        movable = [
            self._quick(h) for h in self.hypotheses if changing.intersection(tree.unknowns(h))
        ]
        errors = [e for h in movable for e in _errors(h, True, np.ones((1, 1)), values, rng)]
        if not moving or not errors:
            return False
        ends = pairwise(accumulate((values[u].size for u in moving), initial=0))
        spans = {u: slice(*pair) for u, pair in zip(moving, ends, strict=True)}

        def residual(point: Array) -> Array:
            for symbol, span in spans.items():
                # What depends only on symbols that have not moved is not evaluated again.
                if (part := point[span]).tobytes() != (old := values.given[symbol]).tobytes():
                    values.assign(symbol, part.reshape(old.shape))
            self._apply_definitions(values, {})
            return np.concatenate([error.gap().ravel() for error in errors])

        point = np.concatenate([values[u].ravel() for u in moving])
        is_equation = np.concatenate([np.full(e.gap().size, e.is_equation) for e in errors])
        active, worst = is_equation.copy(), [np.inf]
        slopes, n_jacobians = np.zeros(0), 0
        for _ in range(40):
            gap = residual(point)
            worst.append(np.abs(np.where(is_equation, gap, np.minimum(gap, 0))).max())
            if worst[-1] < 1e-13:
                return bool(np.abs(point).max() < 100)
            is_stalled = worst[-1] > 0.3 * worst[-2] and not (gap < 0)[~active].any()
            if is_stalled or not n_jacobians:
                n_jacobians += 1
                if n_jacobians > 6 or (n_jacobians > 2 and worst[-1] > 0.9 * worst[-2]):
                    return False
                steps = 1e-7 * np.eye(len(point))
                slopes = np.column_stack([(residual(point + step) - gap) / 1e-7 for step in steps])
            active |= gap < 0
            point = point - np.linalg.lstsq(slopes[active], gap[active], rcond=1e-6)[0]
        return False


class _Error(NamedTuple):
    """How far chosen entries are from meeting a comparison; negative means violated."""

    gap: Callable[[], Array]
    is_equation: bool


def _errors(
    statement: Node, wanted: bool, chosen: Array, values: Values, rng: np.random.Generator
) -> Iterator[_Error]:
    """The comparisons of one case of the statement, chosen at random for each entry."""
    op, parts = statement.op, statement.args
    if op == "relation":
        relation = statement.data if wanted else _OPPOSITE[statement.data]
        sign = -1 if "<" in relation else rng.choice([-1, 1]) if relation == "!=" else 1
        shape = tuple(map(values.length, parts[0].shape))
        room = rng.uniform(0.05, 0.4, shape) * (relation != "==")
        if relation in ("<=", ">="):
            room *= rng.random() < 0.4
        high, low = parts[::sign]
        yield _Error(lambda: chosen * (values[high] - values[low] - room), relation == "==")
    elif op == "not":
        yield from _errors(parts[0], not wanted, chosen, values, rng)
    elif op in ("and", "or", "implies"):
        polarities = [wanted != (op == "implies" and k == 0) for k in range(len(parts))]
        picks = rng.integers(len(parts), size=(max(1, values.length(statement.shape[0])), 1))
        for k, (part, polarity) in enumerate(zip(parts, polarities, strict=True)):
            mask = chosen if (op == "and") == wanted else chosen * (picks == k)
            yield from _errors(part, polarity, mask, values, rng)
