"""Proofs by induction: over the steps of an algorithm, and over independent draws."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from kernelbook.verify._check import Check, award, may_warn, verdict_of
from kernelbook.verify._core.lower import lower
from kernelbook.verify._language.evaluate import TOLERANCE
from kernelbook.verify._language.formula import (
    Formula,
    Operand,
    Statement,
    as_node,
    as_replacements,
    as_statements,
)
from kernelbook.verify._proofs import (
    admit,
    prove,
    require_defined,
    require_distributions,
    within_limits,
)
from kernelbook.verify._prover.derive import derive, require_no_new_assumption
from kernelbook.verify._syntax import tree
from kernelbook.verify._syntax.binding import laws_of_weights, substitute
from kernelbook.verify._syntax.errors import Undecided, obligation
from kernelbook.verify._syntax.latex import latex
from kernelbook.verify._syntax.problem import Lemma, Problem
from kernelbook.verify._syntax.theorem import Theorem
from kernelbook.verify._syntax.tree import ONE, ZERO, Node
from kernelbook.verify._testing.evidence import Draw, Evidence
from kernelbook.verify._testing.loops import require_no_failing_run
from kernelbook.verify._verdict import Finding, Verdict, combine


def _proved(caption: str, goals: Sequence[Node], given: Sequence[Node], **options: Any) -> Verdict:
    with obligation(caption):
        check = prove(list(map(Statement, goals)), given=list(map(Statement, given)), **options)
    verdict = verdict_of(check)
    return replace(verdict, findings=(replace(verdict.findings[0], caption=caption),))


def _follows(goal: Node, given: Sequence[Node]) -> bool:
    try:
        derive(Problem((goal,), tuple(given)))
    except Undecided:
        return False
    return True


def _listed(changes: Mapping[Node, Node]) -> str:
    both = [*changes, *changes.values()]
    return ", ".join(
        rf"${latex(old, both)} \gets {latex(new, both)}$" for old, new in changes.items()
    )


def _counter(count: Formula) -> Node:
    n = as_node(count)
    if n.op != "symbol" or not n.is_scalar or n.data.traits - {"integer"} != {"nonnegative"}:
        raise ValueError("The count starts at zero: declare it as scalar('n', nonnegative=True).")
    return n


def _require_constant(statements: Sequence[Node], changing: Sequence[Node], remedy: str) -> None:
    for symbol in set(changing).intersection(tree.walk(*statements)):
        raise ValueError(f"{symbol.data.name} changes from step to step. {remedy}")


def _kept(invariants: Sequence[Node], changes: Mapping[Node, Node]) -> list[Node]:
    """The invariants, and the declarations of the state, said of other values."""
    if any("integer" in symbol.data.traits for symbol in changes):
        raise ValueError("The prover cannot show that a state stays whole. Drop integer=True.")
    declared = [
        s for symbol, value in changes.items() for s in tree.trait_statements(symbol, value)
    ]
    return [*(substitute(statement, changes) for statement in invariants), *declared]


@may_warn
@within_limits
def induction(
    *invariants: Statement,
    count: Formula,
    start: Mapping[Formula, Operand],
    update: Mapping[Formula, Operand],
    given: Statement | Sequence[Statement] = (),
    each_step: Statement | Sequence[Statement] = (),
    steps: Any = (),
    then: Statement | Sequence[Statement] = (),
    witness: Draw | None = None,
) -> Check:
    """Prove that statements hold after any number of steps of an algorithm.

    Parameters
    ----------
    *invariants : Statement
        About the state and the count.
    count : Formula
        A nonnegative scalar symbol: the number of steps taken so far.
    start, update : {symbol: formula}
        The first value of each symbol of the state, and its next one. A symbol that occurs only in
        `update` and `each_step` is an input, which may differ at every step.
    given : Statement or list of them
        Hypotheses about what never changes.
    each_step : Statement or list of them
        What is assumed of the state and the inputs whenever a step is taken.
    steps, witness
        As for `prove`. The steps serve the proof that a step keeps the invariants.
    then : Statement or list of them
        Consequences of the invariants, proved in this order. The last is displayed.

    Returns
    -------
    Check

    Examples
    --------
    >>> from kernelbook.verify import scalar
    >>> n, s = scalar("n", nonnegative=True), scalar("s")
    >>> induction(s == n**2, count=n, start={s: 0}, update={s: s + 2 * n + 1}).level
    'proved'
    """
    n, first, following = _counter(count), as_replacements(start), as_replacements(update)
    claimed, fixed, assumed, results = map(
        as_statements, (list(invariants), given, each_step, then)
    )
    if not claimed or first.keys() != following.keys() or n in first:
        raise ValueError(
            "Give an invariant, and the same symbols in start= and update=, without the count."
        )
    loop = Theorem(
        (*claimed, *results),
        tuple(fixed),
        state=(*first, n),
        start=(*first.values(), ZERO),
        update=(*(following[symbol] for symbol in first), tree.add(n, ONE)),
        each_step=tuple(assumed),
    )
    admit(*loop.stated)
    _require_constant(fixed, [n, *first], "Move that hypothesis to each_step=.")
    _require_constant(list(first.values()), [n, *first], "Start from a value without it.")
    # This would expose a fault in the argument below, so it runs whatever the prover says.
    require_no_failing_run(loop, lower)
    require_defined(first.values(), fixed)
    require_defined(following.values(), fixed + assumed + claimed)
    before = _kept([substitute(s, {n: ZERO}) for s in claimed], first)
    after = _kept([substitute(s, {n: tree.add(n, ONE)}) for s in claimed], following)
    parts = [
        _proved(f"At the start, with {_listed(first | {n: ZERO})}", before, fixed),
        _proved(
            f"At each step, with {_listed(following | {n: tree.add(n, ONE)})}",
            after,
            fixed + assumed + claimed,
            steps=steps,
            witness=witness,
        ),
    ]
    if results:
        # As goals, each must follow from the invariants alone, and not from a later condition.
        hints = list(map(Statement, results[:-1]))
        caption = "So after any number of steps"
        parts.append(_proved(caption, results, fixed + claimed, steps=hints, witness=witness))
    # A start from plain numbers is "exact", but is no less general than the step.
    level = combine(parts[1:]).level
    shown = tuple(results[-1:] or claimed)
    return award(replace(combine(parts), level=level, shown=shown, inferred=(loop,)))


@may_warn
@within_limits
def draw_by_draw(
    statement: Statement,
    *,
    guess: Formula,
    so_far: Formula,
    left: Formula,
    given: Statement | Sequence[Statement] = (),
    steps: Any = (),
    witness: Draw | None = None,
) -> Check:
    """Prove a bound on an `expectation`, by averaging over one draw at a time.

    Parameters
    ----------
    statement : Statement
        ``expectation(...) <= bound``, or the same with ``==`` or ``>=``.
    guess : Formula
        The bound for a sum that already stands at `so_far`, with `left` draws to come.
    so_far, left : Formula
        Scalar symbols. `left` is nonnegative, and `so_far` may be.
    given, steps, witness
        As for `prove`. The steps serve the proof that one more draw keeps the guess. That the
        weights sum to 1 joins the hypotheses, unless they plainly settle it.

    Returns
    -------
    Check

    Examples
    --------
    >>> from kernelbook.verify import draws, expectation, scalar, size, total, vector
    >>> f, p = vector("f", size("K")), vector("p", size("K"), nonnegative=True)
    >>> s, n = scalar("s"), scalar("n", nonnegative=True)
    >>> N, mean = size("N"), total(p * f)
    >>> claimed = expectation(draws(f, p, N)) == N * mean
    >>> draw_by_draw(claimed, guess=s + n * mean, so_far=s, left=n, given=total(p) == 1).level
    'proved'
    """
    (whole,), fixed, s, n = (
        as_statements(statement),
        as_statements(given),
        as_node(so_far),
        _counter(left),
    )
    if whole.data not in ("<=", "==", ">=") or whole.args[0].op != "expect":
        raise ValueError("State expectation(...) <= bound, or the same with == or >=.")
    if s.op != "symbol" or not s.is_scalar or s is n or s.data.traits - {"nonnegative"}:
        raise ValueError(
            "so_far= is a scalar symbol of its own, which may be declared nonnegative."
        )
    mean, bound, op = whole.args[0], as_node(guess), whole.data
    (body, random_sum), (f, p, count) = mean.args, mean.args[1].args
    admit(whole, *fixed, bound, s, n)
    require_no_new_assumption([bound], [whole, *fixed])
    _require_constant([whole, *fixed], [s, n], "Use it only in the guess and the steps.")
    _, sums_to_one = laws_of_weights(mean)
    if not any(_follows(s, fixed) for s in (sums_to_one, tree.connective("not", sums_to_one))):
        fixed.append(sums_to_one)
    require_distributions([whole, *fixed], fixed)
    last = tree.relation(op, substitute(body, {random_sum: s}), substitute(bound, {n: ZERO}))
    averaged = tree.mul(p, substitute(bound, {s: tree.add(s, f)}))
    one_more = tree.relation(
        op, tree.node("total", averaged), substitute(bound, {n: tree.add(n, ONE)})
    )
    signs = [tree.relation(">=", p, ZERO), *tree.trait_statements(s, tree.add(s, f))]
    first = tree.relation(op, substitute(bound, {s: ZERO, n: count}), whole.args[1])
    # The mean is also added up on numbers, outcome by outcome, which tests this very argument.
    evidence = Evidence([whole], fixed, {}, TOLERANCE, lower)
    evidence.gather(witness)
    evidence.require_no_counterexample(effort=1)
    require_defined([f, p], fixed)
    parts = [
        _proved("With no draw left", [last], fixed, witness=witness),
        _proved("With one more to come", [one_more, *signs], fixed, steps=steps, witness=witness),
        _proved("With all to come", [first], fixed, witness=witness),
    ]
    evidence.require_no_doubt()
    finding = Finding(Theorem((whole,), tuple(fixed)), caption="So for any number of draws")
    verdict = combine([*parts, Verdict("proved", (finding,), sizes=(count.data,))])
    return award(replace(verdict, shown=(whole,), lemma=Lemma(tuple(fixed), (whole,))))
