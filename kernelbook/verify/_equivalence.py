"""Tell whether a programme, as a page or a student states it, is a dual that was derived."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from kernelbook.verify._core.lower import lower
from kernelbook.verify._language.evaluate import TOLERANCE
from kernelbook.verify._prover.derive import derive
from kernelbook.verify._solve import search_for_proof
from kernelbook.verify._syntax import tree
from kernelbook.verify._syntax.binding import require_one_meaning, substitute, undeclared
from kernelbook.verify._syntax.errors import Undecided
from kernelbook.verify._syntax.problem import Problem, Programme
from kernelbook.verify._syntax.theorem import Theorem
from kernelbook.verify._syntax.tree import Node
from kernelbook.verify._testing.evidence import Evidence
from kernelbook.verify._verdict import Verdict

Nodes = tuple[Node, ...]


class Obligation(NamedTuple):
    theorem: Theorem
    # What to say if it is not proved.
    fault: str


def follows(goals: Nodes, given: Nodes, steps: Nodes = ()) -> bool:
    """Whether the prover gets there without its search."""
    try:
        derive(Problem(goals, given, steps))
    except Undecided:
        return False
    return True


def _is_proved(theorem: Theorem) -> bool:
    with suppress(Undecided):
        goals, given = theorem.goals, theorem.given
        return follows(goals, given) or search_for_proof(Problem(goals, given)) is not None
    return False


def _eliminated(conditions: Nodes, multiplier: Node) -> Nodes:
    """The conditions at a value of the multiplier that meets one: C - a - mu = 0 gives C - a."""
    for condition in conditions:
        if condition.data != "==" or multiplier not in tree.walk(condition):
            continue
        rest = substitute(tree.sub(*condition.args), {multiplier: tree.zeros(multiplier.shape)})
        for value in (rest, tree.neg(rest)) if rest.shape == multiplier.shape else ():
            if follows((substitute(condition, {multiplier: value}),), ()):
                return tuple(substitute(each, {multiplier: value}) for each in conditions)
    return conditions


def _obligations(stated: Programme, derived: Programme, tacit_signs: bool) -> Iterator[Obligation]:
    """Together these say that the feasible sets agree, and the objectives on them.

    A multiplier that `stated` does not mention is projected out.
    """
    signs = tuple(s for m in derived.variables for s in tree.trait_statements(m, m))
    rules, objective = stated.constraints, stated.objective
    objective = objective if stated.verb == derived.verb else tree.neg(objective)
    equality = tree.relation("==", objective, derived.objective)
    yield Obligation(
        Theorem((equality,), derived.constraints),
        "The prover cannot make your objective equal to the minimum of the Lagrangian.",
    )
    for number, rule in enumerate(rules, 1):
        fault = f"The objective is right, but constraint {number} does not follow."
        yield Obligation(Theorem((rule,), derived.constraints), fault)
    telling = [rule for rule in rules if not (tacit_signs and follows((rule,), ()))]
    kept = [m for m in derived.variables if m in tree.unknowns(stated.objective, *telling)]
    conditions = derived.constraints + signs
    for multiplier in (m for m in derived.variables if m not in kept):
        conditions = _eliminated(conditions, multiplier)
    if not tacit_signs:
        # A reader of the programme does not see what was declared of its variables.
        conditions, rules = undeclared(conditions, kept), undeclared(rules, kept)
    if conditions:
        fault = "The objective is right, but a constraint is missing or too weak."
        yield Obligation(Theorem(conditions, rules), fault)


def difference(stated: Programme, derived: Programme, tacit_signs: bool = False) -> str:
    """Why the two could not be shown to be equivalent; empty if they were."""
    roots = (stated.objective, *stated.constraints)
    require_one_meaning(*roots, derived.objective.args[0], *derived.constraints, *derived.variables)
    mentioned = set(tree.unknowns(*roots))
    known = tree.unknowns(derived.objective, *derived.constraints, *derived.variables)
    if others := sorted(unknown.data.name for unknown in mentioned.difference(known)):
        return f"The derived dual does not depend on {', '.join(others)}."
    if stated.variables and set(stated.variables) != mentioned.intersection(derived.variables):
        return "Its variables are not the multipliers."
    obligations = _obligations(stated, derived, tacit_signs)
    return next((fault for theorem, fault in obligations if not _is_proved(theorem)), "")


def as_derived(stated: Programme, verdicts: Sequence[Verdict]) -> tuple[Theorem, ...]:
    """The theorems that make `stated` one of the verdicts' duals."""
    fault = "Its checks derive none: pass the proof of dual(), or pose the problem with show()."
    for derived in (each for verdict in verdicts for each in verdict.duals):
        if not (fault := difference(stated, derived)):
            theorems = tuple(each.theorem for each in _obligations(stated, derived, False))
            for theorem in theorems:
                evidence = Evidence([*theorem.goals], [*theorem.given], {}, TOLERANCE, lower)
                evidence.require_no_counterexample(effort=1)
            return theorems
    raise ValueError(f"A claim displays a programme only as a dual that it derives. {fault}")
