"""The numerical side of a proof: witnesses, counterexamples, wrong variants and the library."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext, suppress
from itertools import islice
from typing import Any, TypeAlias

import numpy as np

from kernelbook._typing import Array
from kernelbook.verify._language.calculate import Calculator
from kernelbook.verify._language.evaluate import Values
from kernelbook.verify._language.formula import Formula, as_node
from kernelbook.verify._syntax import examples, tree
from kernelbook.verify._syntax.binding import require_one_meaning
from kernelbook.verify._syntax.errors import (
    BrokenHypothesis,
    CheckFailed,
    Refuted,
    Undecided,
    Undefined,
)
from kernelbook.verify._syntax.latex import inline
from kernelbook.verify._syntax.tree import Node
from kernelbook.verify._testing.counterexample import Referee
from kernelbook.verify._testing.library import Uses, watching
from kernelbook.verify._testing.smallest import Shrinker
from kernelbook.verify._testing.ties import Outcome
from kernelbook.verify._testing.variants import wrong_variants
from kernelbook.verify._testing.witness import Sampler

Drawn: TypeAlias = Mapping[Any, Any]
Draw: TypeAlias = Drawn | Callable[[np.random.Generator], Drawn] | list[Any]

_DRAWS = 3
_MOST_SUSPECTS = 12


class Instance:
    """One witness. Index it with a formula for its value, or with a string for a stored extra."""

    def __init__(self, values: Values, extras: Mapping[str, Any]) -> None:
        self._values, self._extras, self._calculator = values, extras, Calculator.at(values)

    def __getitem__(self, key: Formula | str) -> Any:
        return self._extras[key] if isinstance(key, str) else self._calculator.plain(as_node(key))


Comparisons: TypeAlias = Mapping[Formula, Callable[[Instance], Any]]


def _numbers(value: Any, digits: int = 6) -> str:
    style: Any = {"float_kind": lambda x: f"{x + 0:.{digits}g}"}
    text = np.array2string(np.squeeze(value), separator=", ", formatter=style, threshold=30)
    return " ".join(text.split())


def describe(values: Values) -> str:
    """The numbers, unrounded, since a last digit may be what makes them a counterexample."""
    shown = [(u.data.name, _numbers(v + (u.op == "unit"), 15)) for u, v in values.given.items()]
    pairs = [*values.sizes.items(), *shown]
    return ", ".join(f"{name} = {text}" for name, text in pairs if name != text)


def _sources_of(witness: Draw | None) -> list[Any]:
    return [] if witness is None else witness if isinstance(witness, list) else [witness]


def is_false(statement: Node, values: Values, ties: bool | None = None) -> bool:
    try:
        return not values.holds(statement, ties)
    except Undefined:
        return False


def _differ_in_the_tails(goal: Node, values: Values) -> bool:
    """Whether two sides, such as densities, are too small for the tolerance to tell apart."""
    if goal.data == "==" and goal.is_scalar and any(p.op == "exp" for p in tree.walk(goal)):
        with suppress(Undefined):
            low, high = sorted(values.plain(side) for side in goal.args)
            return bool(0 < low < high / 2)
    return False


def _failure(goal: Node, values: Values) -> str:
    message = f"\n    {inline(goal)}" + (f"\nat {at}." if (at := describe(values)) else "")
    for head in dict.fromkeys(part.data for part in tree.walk(goal) if part.op == "apply"):
        call = examples.applied(head, head.arguments[1:])
        message += f"\nHere {inline(tree.relation('==', call, call.args[0]))}."
    with suppress(Undefined):
        message += _sides(goal, Calculator.at(values))
    return message


def _sides(goal: Node, values: Calculator) -> str:
    sides, place = [], ""
    if goal.op == "relation":
        sides = [values[side] for side in goal.args]
    if goal.data == "==" and sides[0].size > 1:
        entry = np.unravel_index(np.argmax(np.abs(sides[0] - sides[1])), sides[0].shape)
    elif goal.is_column and not goal.is_scalar:
        values.tolerance = 0
        if (truths := values.truth(goal)).all():  # only exact arithmetic can tell
            return ""
        entry = np.argmin(truths), np.intp(0)
    else:
        entry = None
    if entry is not None:
        i, j = (int(k) + 1 for k in entry)
        place = f"\nIt fails in entry {i if goal.is_column else (i, j)}, counting from 1."
        sides = [side[entry] for side in sides]
    if not sides:
        return place
    left, right = (_numbers(side, 10) for side in sides)
    return f"{place}\nThe left side is {left} and the right side is {right}."


class Evidence:
    """Witnesses for the hypotheses of some goals. The prover lends `lower` and `tidy`."""

    def __init__(
        self,
        goals: list[Node],
        given: list[Node],
        library: Comparisons,
        tolerance: float,
        lower: Callable[[Node], Node],
        tidy: Callable[[Node], Node | None] = lambda root: None,
    ) -> None:
        self.goals, self.given, self.library, self.tolerance = goals, given, library, tolerance
        self._parts = [part for goal in goals for part in tree.conjuncts(goal)]
        self._mentioned = goals + list(map(as_node, library))
        self._sampler = Sampler(self._mentioned, given, tolerance, tidy)
        self._referee = Referee(self._sampler, lower)
        self._judged: dict[tuple[Node, Values], bool | None] = {}
        self.instances: list[Instance] = []
        self.uses = Uses()
        self.supplied: set[Node] = set()
        # How a message names each goal that is a link of a chain.
        self.lines: dict[Node, str] = {}
        self._tidy = tidy
        self._rounds = 0

    @property
    def _values(self) -> list[Values]:
        return [instance._values for instance in self.instances]

    def gather(self, witness: Draw | None) -> None:
        """Take the author's witnesses, or search for some."""
        if witness is None:
            self._search()
            if not self.instances:
                raise Undecided(
                    "Found no numbers that satisfy the hypotheses. They may contradict each "
                    "other; if not, supply witness=lambda rng: {symbol: value, ...}."
                )
        for source in _sources_of(witness):
            for turn in range(_DRAWS):
                with watching(self.uses) if turn == 0 else nullcontext():
                    rng = np.random.default_rng(turn)
                    drawn = source(rng) if callable(source) else source
                self.instances.append(self._accept(drawn, rng, turn))
        self._compared = self.instances[: 4 if witness is None else None]

    def _accept(self, drawn: Drawn, rng: np.random.Generator, turn: int) -> Instance:
        extras = {key: value for key, value in drawn.items() if isinstance(key, str)}
        fixed = {as_node(key): value for key, value in drawn.items() if not isinstance(key, str)}
        # One witness may serve several checks. But a value under a missing name was meant for it.
        missing = [unknown for unknown in self._sampler.unknowns if unknown not in fixed]
        for key in fixed if missing else ():
            require_one_meaning(key, *missing)
        if any(key.op == "apply" for key in fixed):
            raise ValueError("A witness cannot give an unknown function. Examples of it are drawn.")
        self.supplied |= fixed.keys()
        is_partial = any(unknown not in fixed for unknown in self._sampler.unknowns)
        for attempt in range(200 if is_partial else 1):
            values = self._sampler.complete(fixed, rng, turn + attempt)
            if (broken := self._sampler.broken(values)) is None:
                return Instance(values, extras)
        assert broken is not None
        raise BrokenHypothesis(
            f"The witness breaks the hypothesis\n    {inline(broken)}\nat {describe(values)}.\n"
            "If it comes from a solver, lower the solver's tol.",
            inline(broken),
        )

    def _search(self) -> None:
        """Add witnesses, some of them inside the condition of each implication."""
        is_small = not self._sampler.sizes
        count = (12 if is_small else 4) * 4**self._rounds if self._sampler.unknowns else 1
        self._rounds += 1
        found = self._sampler.search(count, seed=self._rounds)
        for part in (part for part in self._parts if part.op in ("implies", "iff")):
            if not any(_reaches(values, part.args[0]) for values in found + self._values):
                sampler = Sampler(self._mentioned, [*self.given, part.args[0]], self.tolerance)
                found += sampler.search(3, seed=self._rounds)
        self.instances += [Instance(values, {}) for values in found]

    def _judge(self, goal: Node, values: Values) -> bool | None:
        if (goal, values) not in self._judged:
            self._judged[goal, values] = self._referee.truth(goal, values)
        return self._judged[goal, values]

    def _confirmed(self, candidates: Iterable[Values]) -> tuple[Node, Values] | None:
        pairs = ((p, v) for v in candidates for p in self._parts)
        suspects = [pair for pair in pairs if is_false(*pair) or _differ_in_the_tails(*pair)]
        # A near tie is the likeliest to be rounding error.
        suspects.sort(key=lambda suspect: not is_false(suspect[0], suspect[1], ties=True))
        judged = islice(suspects, _MOST_SUSPECTS)
        return next((suspect for suspect in judged if self._judge(*suspect) is False), None)

    def counterexample(self, effort: int = 0) -> tuple[Node, Values] | None:
        """A goal, and numbers at which it is false in exact arithmetic.

        Effort 0 tries the witnesses, 1 also numbers at the edges, and 2 searches at length.
        """
        found = self._confirmed(self._values)
        if effort and not found:
            edges = self._sampler.edges(effort)
            stretched = self._sampler.stretched([*self._values[:2], *edges[:2]])
            found = self._confirmed(edges) or self._confirmed(stretched)
        while effort > 1 and not found and self._rounds < 3:
            self._search()
            found = self._confirmed(self._values)
        return found

    def is_counterexample(self) -> bool:
        """Whether a witness breaks a goal, even if only by less than floating point can see."""
        pairs = ((p, v) for v in self._values for p in self._parts)
        return bool(self.counterexample()) or any(self._judge(*pair) is False for pair in pairs)

    def require_no_counterexample(self, effort: int = 0) -> None:
        if found := self.counterexample(effort):
            goal, values = self._first_link(found)
            message = _failure(goal, self.smallest(goal, values))
            if goal not in self.lines:
                raise Refuted(f"This is false:{message}")
            if difference := self._tidy(tree.sub(*goal.args)):
                message += f"\nThe left side minus the right is {inline(difference)}."
            raise Refuted(f"This is false, at {self.lines[goal]}:{message}")

    def _first_link(self, found: tuple[Node, Values]) -> tuple[Node, Values]:
        """A slip in one term spoils two links, and the earlier is where it was made."""
        goal, values = found
        wrong = (p for p in self.lines if is_false(p, values) and self._judge(p, values) is False)
        return next(wrong, goal), values

    def smallest(self, goal: Node, values: Values) -> Values:
        """Numbers that refute the goal as these do, but are as simple as a short search finds."""
        is_slow = any(p.op in tree.DERIVATIVES | {"gaussian"} for p in tree.walk(goal, *self.given))
        shrinker = Shrinker(self._sampler, lambda v: is_false(goal, v), 12 if is_slow else 90)
        found = next((v for v in shrinker.smaller(values) if self._judge(goal, v) is False), values)
        return self._referee.confirmed(goal, found)

    def _is_cleared(self, goal: Node, values: Values) -> bool:
        """Whether only rounding, or a finite difference, made the goal seem false."""
        if (truth := self._judge(goal, values)) is None:
            with suppress(Undefined):
                return Calculator.at(values).holds(goal, ties=True)
        return bool(truth)

    def require_no_doubt(self) -> None:
        """Refuse a witness that seems to break a goal, unless exact arithmetic clears it."""
        for goal, values in ((p, v) for p in self._parts for v in self._values):
            if is_false(goal, values, ties=True) and not self._is_cleared(goal, values):
                raise Undecided(
                    f"In floating point this fails:{_failure(goal, values)}\n"
                    "That could not be confirmed exactly. Give a witness in round numbers."
                )

    def refute_variants(self, is_provable: Callable[[Node, bool], bool]) -> int:
        """Count the wrong variants that a witness refutes, refusing witnesses that are too weak."""
        count = 0
        for goal in self._parts:
            while (weakness := self._weakness(goal, is_provable)) and self._rounds < 3:
                self._search()
            if weakness:
                raise Undecided(f"{weakness}\n    {inline(goal)}")
            count += sum(map(self._refutes, wrong_variants(goal)))
        return count

    def try_supplied_goals(self) -> int:
        """Test the goals whose symbols the author all supplied, and count refuted variants."""
        self._parts = [p for p in self._parts if self.supplied.issuperset(tree.unknowns(p))]
        self.require_no_counterexample()
        return sum(self._refutes(variant) for p in self._parts for variant in wrong_variants(p))

    def _refutes(self, variant: Node) -> bool:
        return any(is_false(variant, values) for values in self._values)

    def _weakness(self, goal: Node, is_provable: Callable[[Node, bool], bool]) -> str | None:
        if goal.op == "implies" and not any(_reaches(v, goal.args[0]) for v in self._values):
            return "No witness meets the condition, so this may be true only vacuously:"
        for symbol in tree.unknowns(goal):
            zero = tree.relation("==", symbol, tree.ZERO)
            is_stated = zero in tree.walk(*self.given, *self.goals)
            if not is_stated and all(values.holds(zero) for values in self._values):
                return f"{symbol.data.name} is zero in every witness, so this may be trivial:"
        variants = wrong_variants(goal)
        survivors = [variant for variant in variants if not self._refutes(variant)]
        if len(survivors) == len(variants):
            return "No wrong variant could be refuted, so this check could not fail:"
        for variant in survivors if goal.data == "==" else ():
            if any(_reaches(v, variant) for v in self._values) and not is_provable(
                variant, self._rounds >= 3
            ):
                return (
                    f"The witnesses also satisfy {inline(variant)}, which was not proved. "
                    "Give a more general witness for"
                )
        return None

    def compare(self) -> None:
        """Compare formulas with the library on the first witnesses."""
        for formula, compute in self.library.items():
            for turn, instance in enumerate(self._compared):
                with watching(self.uses, own=True) if turn == 0 else nullcontext():
                    computed = compute(instance)
                if not self.supplied and self._differs(formula, computed, instance):
                    simple = self._simplest(formula, instance)
                    self._require_equal(formula, compute(simple), simple)
                self._require_equal(formula, computed, instance)
        if self.library and not self.uses:
            self.uses.update(self.uses.own)
        if self.library and not self.uses:
            raise Undecided(
                "library= ran no code from kernelbook, and no function of your own. Call one "
                "inside the comparison, on arrays: lambda v: my_gradient(v[X], v[w])."
            )

    def _simplest(self, formula: Formula, instance: Instance) -> Instance:
        """Small numbers at which the code returns a finite value that is not the formula's."""

        def is_wrong(values: Values) -> bool:
            # The code need not work at sizes and values that the author did not think of.
            with suppress(Exception), np.errstate(all="ignore"):
                result = self.library[formula](other := Instance(values, instance._extras))
                return bool(np.isfinite(result).all()) and self._differs(formula, result, other)
            return False

        found = Shrinker(self._sampler, is_wrong, 30).smaller(instance._values)
        return Instance(next(found), instance._extras)

    def _differs(self, formula: Formula, result: Any, instance: Instance) -> bool:
        root, computed = as_node(formula), _real(result)
        try:
            expected = np.squeeze(instance[formula])
        except Undefined as failure:
            at = describe(instance._values)
            raise Undecided(f"{inline(root)} has no value at {at}: {failure}") from None
        # A lone symbol may be what a solver leaves of a zero.
        scale = max(_scale(root, each._values) for each in self._compared) if root.args else 1
        allowed = self.tolerance * max(min(1.0, scale or 1), np.abs(expected).max())
        return computed.shape != expected.shape or not np.allclose(computed, expected, 0, allowed)

    def _require_equal(self, formula: Formula, result: Any, instance: Instance) -> None:
        if self._differs(formula, result, instance):
            computed, expected = _real(result), instance[formula]
            raise Refuted(
                f"The code gives {_numbers(computed, 10)}, "
                f"but {inline(as_node(formula))} is {_numbers(expected, 10)}\n"
                f"at {describe(instance._values)}."
            )

    def repeat(self, witness: Draw | None, library: Comparisons) -> Outcome:
        """Run copies of the author's functions, on the first draw of each witness."""
        numbers: list[Any] = []
        instances = self._compared[:2] if witness is None else []
        try:
            for source in _sources_of(witness):
                rng = np.random.default_rng(0)
                instances.append(self._accept(source(rng) if callable(source) else source, rng, 0))
            for instance in instances:
                numbers += [instance._values.given[unknown] for unknown in self._sampler.unknowns]
                for formula, compute in library.items():
                    numbers.append(compute(instance))
                    self._require_equal(formula, numbers[-1], instance)
        except CheckFailed:
            return Outcome(False, numbers)
        return Outcome(True, numbers)


def _scale(root: Node, values: Values) -> float:
    """The size of a value if nothing in it cancelled."""
    own = float(np.abs(values[root]).max())
    match root.op, root.args:
        case "mul" | "matmul" | "hadamard" | "kron", (left, right):
            return _scale(left, values) * _scale(right, values)
        case "div", (top, bottom):
            return _scale(top, values) / float(np.abs(values[bottom]).min())
        case "pow", (base, k) if values[k].item() > 0:
            return float(np.float64(_scale(base, values)) ** values[k].item())
        case "sqnorm" | "sqrt" | "det", (part,):
            power = {"sqnorm": 2, "sqrt": 0.5}.get(root.op, len(values[part]))
            return max(own, min(1.0, _scale(part, values)) ** power)
        case "exp" | "sigmoid" | "inv" | "pow", _:
            return own
        case "expect", (body, _):
            return own if body.op in ("indicator", "exp") else max(own, 1.0)
        case "log" | "indicator" | "gaussian" | "limit" | "at" | "apply", _:
            return max(own, 1.0)
    is_of_first = root.op in tree.DERIVATIVES | {"entry", "row", "column", "mpow"}
    return max([own, *(_scale(part, values) for part in root.args[: 1 if is_of_first else None])])


def _real(result: Any) -> Array:
    return np.squeeze(np.asarray(np.where(np.imag(result), np.nan, np.real(result)), float))


def _reaches(values: Values, condition: Node) -> bool:
    with suppress(Undefined):
        return bool(values.truth(condition).any())
    return False
