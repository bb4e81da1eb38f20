"""State on a page a theorem that is proved in Coq."""

from collections.abc import Sequence

from kernelbook.verify._check import Check, award, may_warn
from kernelbook.verify._core.lower import lower
from kernelbook.verify._formal.tie import (
    needed_hypotheses,
    theorem_that_concludes,
    theorem_that_prints,
)
from kernelbook.verify._formal.translate import values_of
from kernelbook.verify._language.evaluate import TOLERANCE
from kernelbook.verify._language.formula import Statement, as_node, as_statements
from kernelbook.verify._proofs import admit
from kernelbook.verify._syntax import tree
from kernelbook.verify._syntax.binding import undeclared
from kernelbook.verify._syntax.problem import Programme
from kernelbook.verify._syntax.theorem import CoqTheorem, Theorem
from kernelbook.verify._syntax.tree import Node
from kernelbook.verify._testing.evidence import Comparisons, Draw, Evidence
from kernelbook.verify._testing.ties import Replay, Ties
from kernelbook.verify._verdict import Finding, Verdict


def _concluded(name: str, items: Sequence[Statement | Programme]) -> tuple[CoqTheorem, list[Node]]:
    """The theorem, and what it shows. For two programmes, that is what holds at their solutions."""
    statements = [item for item in items if not isinstance(item, Programme)]
    if len(statements) == len(items):
        if not (claimed := as_statements(statements)):
            raise ValueError("formal() takes a Coq theorem's name and at least one statement.")
        return theorem_that_concludes(name, claimed), claimed
    posed = [item for item in items if isinstance(item, Programme)]
    if statements or [each.verb for each in posed] != ["minimize", "maximize"]:
        raise ValueError("A duality theorem takes two programmes: a minimum, and then a maximum.")
    values = " ".join(values_of(each.objective, each.constraints, each.variables) for each in posed)
    primal, dual = posed
    closed = tree.relation("==", primal.objective, dual.objective)
    claimed = [*primal.constraints, *dual.constraints, closed]
    return theorem_that_prints(name, [f"(no_gap {values})"]), claimed


def _tried(
    claimed: list[Node], given: list[Node], witness: Draw | None, library: Comparisons
) -> tuple[int, Ties]:
    """How many wrong variants the witnesses refute, and their ties to the library."""
    if witness is None and not library:
        return 0, Ties()
    evidence = Evidence(claimed, given, library, TOLERANCE, lower)
    replay = Replay((witness, library))
    evidence.gather(witness)
    refuted = evidence.try_supplied_goals()
    evidence.compare()
    return refuted, replay.ties(evidence.uses, evidence.repeat)


@may_warn
def formal(
    name: str,
    *statements: Statement | Programme,
    given: Statement | Sequence[Statement] = (),
    witness: Draw | None = None,
    library: Comparisons | None = None,
) -> Check:
    """State the conclusion of a theorem in ``book/formal``. This needs no Coq.

    The statements are translated to Coq, and must be formulas that the theorem marks as
    ``printed``. The rest of the theorem says what their symbols stand for.

    Parameters
    ----------
    name : str
        Of the Coq theorem, such as "vc_bound".
    *statements : Statement, or two results of `programme`
        A primal and its dual, each with its variables in ``over``, state that both have solutions
        and that their values are equal. Each must be the theorem's, constraint for constraint.
    given : Statement or list of them
        Whatever the theorem marks as ``given``, unless it is declared of a symbol.
    witness, library
        As for `prove`. A statement whose symbols the witness all supplies must hold there, and its
        wrong variants are tried. So supply numbers from a case of the theorem's setting.

    Returns
    -------
    Check
        Of level "proved", or "cited" if the proof has changed since ``make formal`` checked it.

    Raises
    ------
    Undecided
        If a formula differs from the theorem's, or a hypothesis is missing.

    Examples
    --------
    >>> from kernelbook.verify import scalar, size
    >>> h = scalar("h", positive=True, integer=True)
    >>> formal("hyperplane_dimension", h == size("D") + 1).level
    'proved'
    """
    (coq, claimed), hypotheses = _concluded(name, statements), as_statements(given)
    if not set(map(as_node, library or {})) <= set(tree.walk(*claimed)):
        raise ValueError("Each formula in library= must be a part of the statements.")
    admit(*claimed, *hypotheses)
    needed = needed_hypotheses(coq, hypotheses, claimed)
    refuted, ties = _tried(claimed, hypotheses, witness, library or {})
    # Coq's theorem need not assume what the page declares of its symbols.
    bare = (undeclared(part, tree.unknowns(*part)) for part in (claimed, needed))
    finding = Finding(Theorem(*bare), coq=coq)
    return award(
        Verdict(
            "proved" if coq.is_checked else "cited",
            (finding,),
            variants=refuted,
            compared=ties.compared,
            examples=ties.examples,
            own=ties.own,
            reference=None if coq.is_checked else coq.unchecked,
            shown=tuple(claimed),
            evaluated=tuple(map(as_node, library or {})),
        )
    )
