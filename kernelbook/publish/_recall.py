"""Find a formula of a sentence among those that a claim or the code of the page states."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from kernelbook import verify
from kernelbook.verify._claim import DISPLAYED
from kernelbook.verify._language.formula import as_node, as_statements
from kernelbook.verify._prover.derive import derive
from kernelbook.verify._syntax import tree
from kernelbook.verify._syntax.errors import Undecided
from kernelbook.verify._syntax.problem import Problem
from kernelbook.verify._syntax.theorem import Theorem, digest
from kernelbook.verify._syntax.tree import Node


class Stated(NamedTuple):
    root: Node
    # Whether a check concluded it, and the hypotheses that are in force there.
    is_proved: bool = False
    given: tuple[Node, ...] = ()


def _conclusions(goal: Node, given: tuple[Node, ...]) -> Iterator[Stated]:
    for part in tree.conjuncts(goal):
        if part.op == "implies":
            yield from _conclusions(part.args[1], (*given, part.args[0]))
        else:
            yield Stated(part, True, given)


def _mentioned(*roots: Node, given: tuple[Node, ...] = ()) -> Iterator[Stated]:
    denied = set(tree.walk(*(part.args[0] for part in tree.walk(*roots) if part.op == "not")))
    for part in tree.walk(*roots):
        if part.op == "symbol":
            yield from map(Stated, tree.trait_statements(part, part))
        elif not (part.is_statement and part in denied):
            yield Stated(part, given=given)


def stated_in(sources: Any) -> list[Stated]:
    """The parts of claims, named by id, and of formulas."""
    if isinstance(sources, list | tuple):
        return [each for source in sources for each in stated_in(source)]
    if isinstance(sources, verify.Formula):
        root = as_node(sources)
        # A name states its own definition.
        defined = tree.relation("==", root, root.args[0]) if root.op == "named" else root
        return [*_mentioned(defined)]
    if not isinstance(sources, str):
        return [*_mentioned(*as_statements([sources]))]
    if sources not in DISPLAYED:
        raise ValueError(f"No cell above ends with the claim {sources!r}.")
    theorems = [*map(Theorem.from_json, DISPLAYED[sources])]
    proved = [s for each in theorems for goal in each.goals for s in _conclusions(goal, each.given)]
    return proved + [s for each in theorems for s in _mentioned(*each.stated, given=each.given)]


def _follows(goal: Node, given: tuple[Node, ...] = ()) -> bool:
    try:
        derive(Problem((goal,), given))
    except Undecided:
        return False
    return True


def _says_the_same(ours: Node, stated: Stated) -> bool:
    theirs = stated.root
    if len({(each.is_statement, frozenset(tree.unknowns(each))) for each in (ours, theirs)}) > 1:
        return False
    if ours.op == "implies" != theirs.op:  # its condition may be one that the claim rules out
        return False
    # A quotient has a value only under some hypotheses. These must not supply an equation.
    signs = tuple(each for each in stated.given if each.data in (">", "<"))
    with suppress(ValueError):
        if not ours.is_statement:
            return _follows(tree.relation("==", ours, theirs), signs)
        # Any two truths are equivalent, such as C > 0 and C > -1 for a positive C.
        if _follows(tree.connective("iff", ours, theirs)) and not _follows(theirs):
            return True
        if ours.op == theirs.op == "relation" and ours.data == theirs.data:
            return _follows(
                tree.relation("==", tree.sub(*ours.args), tree.sub(*theirs.args)), signs
            )
    return False


def found_among(part: Node, stated: list[Stated]) -> Stated | None:
    """The first that says the same, however its terms are arranged."""
    as_typed = (each for each in stated if digest(each.root) == digest(part))
    return next(as_typed, None) or next((s for s in stated if _says_the_same(part, s)), None)
