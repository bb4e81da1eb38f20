"""Put the prover and the search together. The prover has the last word on every plan."""

from contextlib import suppress

from kernelbook.verify._core.lower import lower
from kernelbook.verify._prover.derive import Proof, Prover
from kernelbook.verify._readback import Reader
from kernelbook.verify._search.context import Task
from kernelbook.verify._search.densities import is_of_densities
from kernelbook.verify._search.planner import DEPTH, Planner
from kernelbook.verify._syntax import tree
from kernelbook.verify._syntax.errors import Stuck, Undecided
from kernelbook.verify._syntax.problem import Lemma, Problem, Step
from kernelbook.verify._syntax.tree import Node

_SHORT_BUDGET = 150
# Only the prover's own trees hold these.
_INTERNAL = frozenset({"select", "guarded", "blocks", "linear", "direction", "provided", "opaque"})


def simplified(formula: Node, given: tuple[Node, ...], at_any_size: bool = False) -> Node:
    """The formula's normal form under the hypotheses, written out again.

    With `at_any_size`, arrays of fixed sizes are kept whole too.
    """
    mentioned = [formula, *[tree.node("size", data="any")] * at_any_size]
    proof = Proof(Problem(tuple(tree.relation("==", part, part) for part in mentioned), given))
    if proof.is_explicit and tree.dims(formula):
        raise ValueError("dual() needs symbolic sizes, or scalar variables.")
    return Reader(proof.state).read(proof.state.form(lower(formula)), formula.shape)


def tidied(formula: Node, given: tuple[Node, ...] = ()) -> Node | None:
    with suppress(Undecided, ValueError):
        result = simplified(formula, given)
        if set(tree.unknowns(result)) <= set(tree.unknowns(formula, *given)):
            return result
    return None


def as_written(need: Node, problem: Problem) -> Node | None:
    """A statement that the prover stuck at, in the author's notation, if it can be put so."""
    originals: dict[Node, Node] = {}
    for part in tree.walk(*problem.statements()):
        with suppress(Undecided):
            originals.setdefault(lower(part), part)

    def visit(current: Node) -> Node:
        return originals.get(current) or current.with_args(map(visit, current.args))

    written = visit(need)
    if _is_internal(written) and written.op == "relation":
        written = written.with_args(tidied(side, problem.given) or side for side in written.args)
    return None if _is_internal(written) else written


def _is_internal(root: Node) -> bool:
    return any(part.op in _INTERNAL for part in tree.walk(root))


def is_for_the_search(problem: Problem) -> bool:
    """Whether to search before the prover tries by itself."""
    return not problem.steps and any(map(is_of_densities, problem.goals))


def search_for_proof(problem: Problem) -> Problem | None:
    """The problem with more steps, flattened, once the prover has accepted it so."""
    prover = Prover(_SHORT_BUDGET)

    def derive(attempt: Problem) -> None:
        # The search may use no lemma but those that the author has proved.
        if not attempt.lemmas() <= problem.lemmas():
            raise Undecided("A step was not proved.")
        try:
            prover.derive(attempt)
        except Stuck as stuck:
            if (need := as_written(stuck.need, attempt)) is None:
                raise Undecided(*stuck.args) from None
            raise Stuck(stuck.args[0], need, stuck.role) from None

    planner, steps = Planner(derive, tidied), list[Step]()
    known = problem.given
    for place, step in enumerate((*problem.steps, *problem.goals)):
        # What the author's steps have shown so far serves as further hypotheses.
        assert isinstance(step, Node | Lemma)
        wanted, shown = Lemma((step,), (step,)) if isinstance(step, Node) else step
        for statement in wanted:
            if (proof := planner.solve(statement, known)) is None:
                return None
            is_plain = known == problem.given and not proof.anchor and statement.op != "implies"
            steps += (
                [*proof.steps, statement]
                if is_plain
                else [proof._replace(given=known[len(problem.given) :])]
            )
        if not isinstance(step, Node):
            steps.append(step)
        known += shown if place < len(problem.steps) else ()
    task = Task(tree.connective("and", *problem.statements()), problem.given, planner, DEPTH)
    if (found := planner.completed(Problem(problem.goals, steps=tuple(steps)), task)) is None:
        return None
    found = Problem(problem.goals, problem.given, found.steps)
    derive(found)
    return prover.flattened(found)
