"""Decide without rounding whether numbers that look like a counterexample are one.

Numbers from a solver meet equations only to rounding error. They are first moved onto the
equations, exactly or inside an interval that is shown to hold a solution.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial

import numpy as np

from kernelbook.verify._language.evaluate import Values
from kernelbook.verify._language.intervals import intervals
from kernelbook.verify._syntax import tree
from kernelbook.verify._syntax.errors import Undecided, Undefined
from kernelbook.verify._syntax.examples import as_examples
from kernelbook.verify._syntax.tree import Node
from kernelbook.verify._testing.exact import (
    Exact,
    Grid,
    Truth,
    each,
    eliminate,
    fractions,
    sign,
)
from kernelbook.verify._testing.witness import Sampler

_NEAR = Fraction(1, 10**8)
_MOST_ENTRIES = 2000
_MOST_SOLVED_FOR = 40


def _simplest(x: Fraction) -> Fraction:
    options = (x.limit_denominator(10**digits) for digits in (2, 5, 9))
    return next((near for near in options if abs(near - x) < _NEAR / 10), x)


class Referee:
    """Judges statements at witnesses of the sampler's hypotheses.

    `lower` rewrites a tree in core operations, taking its derivatives.
    """

    def __init__(self, sampler: Sampler, lower: Callable[[Node], Node]) -> None:
        self._sampler = sampler
        self._refuting: dict[tuple[Node, Values], Exact] = {}
        self._lower = lambda root: lower(as_examples(root))

    def truth(self, goal: Node, values: Values) -> Truth:
        """The truth of the goal at or beside these numbers, where every hypothesis holds."""
        symbols = [unknown for unknown in self._sampler.unknowns if unknown.op == "symbol"]
        if sum(values[symbol].size for symbol in symbols) > _MOST_ENTRIES:
            return None
        numerals = (u for u in self._sampler.unknowns if u.op == "unit" and u.data.name.isdecimal())
        if any(values.plain(unit) + 1 != int(unit.data.name) for unit in numerals):
            return None
        written = {symbol: fractions(values[symbol]) for symbol in symbols}
        simple = {symbol: each(_simplest, grid) for symbol, grid in written.items()}
        verdicts, point = set(), None
        for given in (simple, written):
            with suppress(Undefined, Undecided):
                if point := self._meeting_hypotheses(self._defined(Exact(values, given))):
                    verdicts.add(point.truth(self._lower(goal)))
            if point and False in verdicts:
                self._refuting[goal, values] = point
                return False
        return True if True in verdicts else None

    def confirmed(self, goal: Node, values: Values) -> Values:
        """The point at which `truth` found the goal false, which it may have had to move."""
        given = self._refuting[goal, values].given
        middle = partial(each, lambda x: float(x.mid if hasattr(x, "mid") else x))
        return values.changed(
            {symbol: middle(grid).astype(float) for symbol, grid in given.items()}
        )

    def _defined(self, point: Exact) -> Exact:
        for symbol, value in self._sampler.definitions.items():
            point = point.changed({symbol: point[self._lower(value)]})
        return point

    def _meeting_hypotheses(self, point: Exact) -> Exact | None:
        definitions = self._sampler.definitions
        by_construction = [tree.relation("==", *pair) for pair in definitions.items()]
        hypotheses = [
            part
            for hypothesis in self._sampler.hypotheses
            if hypothesis not in by_construction
            for part in tree.conjuncts(self._lower(hypothesis))
        ]
        equations = [h for h in hypotheses if h.data == "=="]
        for group in self._groups(equations):
            if not all(map(point.truth, equations)):
                point = self._solved(point, equations, group) or point
        bracketed: list[Node] = []
        for equation in equations:
            if not point.truth(equation):
                if (found := self._bracketed(point, equation, bracketed)) is None:
                    return None
                point, bracketed = found, [*bracketed, equation]
        whole = (point[s].item() for s in definitions if "integer" in s.data.traits)
        if any(not isinstance(x, Fraction) or x.denominator > 1 for x in whole):
            return None
        return point if all(point.truth(h) for h in hypotheses if h not in bracketed) else None

    def _free(self, *statements: Node) -> list[Node]:
        """The real symbols that the statements depend on, through definitions too."""
        found = dict.fromkeys(tree.unknowns(*statements))
        for symbol, value in reversed(self._sampler.definitions.items()):
            found |= dict.fromkeys(tree.unknowns(value) if symbol in found else ())
        return [
            symbol
            for symbol in found
            if symbol.op == "symbol" and symbol not in self._sampler.definitions
            if not symbol.data.traits & {"sign", "integer"}
        ]

    def _groups(self, equations: list[Node]) -> list[list[Node]]:
        symbols = self._free(*equations)
        return [*([symbol] for symbol in symbols), [s for s in symbols if s.is_column]]

    def _moved(self, point: Exact, entry: tuple[Node, int, int], value: object) -> Exact:
        symbol, i, j = entry
        grid = point[symbol].copy()
        grid[i, j] = value
        if "symmetric" in symbol.data.traits:
            grid[j, i] = value
        return self._defined(point.changed({symbol: grid}))

    def _entries(self, point: Exact, symbols: list[Node]) -> Iterator[tuple[Node, int, int]]:
        """The entries that may move. A zero is likely to be needed as it is."""
        for symbol in symbols:
            for (i, j), value in np.ndenumerate(point[symbol]):
                if sign(value) and (i <= j or "symmetric" not in symbol.data.traits):
                    yield symbol, i, j

    def _solved(self, point: Exact, equations: list[Node], symbols: list[Node]) -> Exact | None:
        """Solve the equations that involve the symbols, if they are linear in them."""
        involved = [e for e in equations if set(self._free(e)) & set(symbols)]
        entries = list(self._entries(point, symbols))[:_MOST_SOLVED_FOR]
        if not entries or all(map(point.truth, involved)):
            return None

        def gaps(at: Exact) -> Grid:
            return np.concatenate([at[tree.sub(*e.args)].ravel() for e in involved])

        with suppress(Undefined):
            gap = gaps(point)
            if not all(isinstance(x, Fraction) for x in gap):
                return None
            moved = (self._moved(point, (s, i, j), point[s][i, j] + 1) for s, i, j in entries)
            system = np.column_stack([*(gaps(other) - gap for other in moved), -gap])
            table, pivots, _ = eliminate(system, len(entries))
            for column, change in zip(pivots, table[:, -1], strict=False):
                symbol, i, j = entries[column]
                point = self._moved(point, entries[column], point[symbol][i, j] + change)
            if all(map(point.truth, involved)):
                return point
        return None

    def _bracketed(self, point: Exact, equation: Node, settled: list[Node]) -> Exact | None:
        """Widen one entry to an interval across which the equation's sides change order."""
        gap = tree.sub(*equation.args)
        parts = tree.walk(gap, *map(self._lower, self._sampler.definitions.values()))
        if not gap.is_scalar or any(part.op == "indicator" for part in parts):
            return None
        movable = [symbol for symbol in self._free(equation) if symbol not in self._free(*settled)]
        for symbol, i, j in self._entries(point, movable):
            low, high = (point[symbol][i, j] + side * _NEAR for side in (-1, 1))
            ends = {sign(self._moved(point, (symbol, i, j), x)[gap].item()) for x in (low, high)}
            if ends == {-1, 1}:
                between = low + (high - low) * intervals.mpf([0, 1])
                widened = self._moved(point, (symbol, i, j), between)
                widened[gap]  # raises unless it is defined, and so continuous, all the way
                return widened
        return None
