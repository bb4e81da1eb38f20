"""Prove a statement, or refute it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, wraps
from typing import Any, ParamSpec

from kernelbook.verify._advice import advised
from kernelbook.verify._check import Check, award, may_warn, verdict_of
from kernelbook.verify._core.lower import lower
from kernelbook.verify._formal.tie import needed_hypotheses, theorem_that_concludes
from kernelbook.verify._language.displays import lines_of
from kernelbook.verify._language.evaluate import TOLERANCE
from kernelbook.verify._language.formula import (
    Formula,
    Operand,
    Statement,
    as_node,
    as_replacements,
    as_statements,
)
from kernelbook.verify._prover.axioms import stated as axiom
from kernelbook.verify._prover.derive import Proof, derive, is_always_defined
from kernelbook.verify._prover.reals.clauses import PROVED
from kernelbook.verify._solve import is_for_the_search, search_for_proof, tidied
from kernelbook.verify._syntax import tree
from kernelbook.verify._syntax.binding import (
    laws_of_weights,
    require_no_condition_on_bound,
    require_one_meaning,
)
from kernelbook.verify._syntax.errors import CheckFailed, Stuck, Undecided
from kernelbook.verify._syntax.latex import inline
from kernelbook.verify._syntax.limits import require_few_entries, require_short, within
from kernelbook.verify._syntax.names import visible
from kernelbook.verify._syntax.problem import Axiom, Lemma, Problem
from kernelbook.verify._syntax.theorem import Rule, Theorem
from kernelbook.verify._syntax.tree import Node
from kernelbook.verify._testing.evidence import Comparisons, Draw, Evidence
from kernelbook.verify._testing.ties import Replay, Ties
from kernelbook.verify._text import Symbols, read_arguments
from kernelbook.verify._verdict import Finding, Verdict, combine

# Derivatives are evaluated by finite differences, which keep fewer digits.
_DERIVATIVE_TOLERANCE = 1e-5
_LOOSEST_TOLERANCE = 1e-3
_SECONDS = 60

P = ParamSpec("P")


def rule(name: str, *statements: Statement, coq: str | None = None) -> Any:
    """Assume statements, as consequences of a named theorem.

    Put the result in `given`. The verdict and the ledger then show the statements, and name the
    theorem.

    Parameters
    ----------
    name : str
        Reads after "assuming", such as "the union bound".
    *statements : Statement
    coq : str, optional
        The theorem of ``book/formal`` that proves the statements, as for `formal`. Without one
        they are taken on trust.

    Returns
    -------
    A hypothesis for `prove`.
    """
    if not isinstance(name, str) or not name.strip() or not statements:
        raise ValueError("rule() takes a theorem's name and at least one statement.")
    supplied = tuple(as_statements(list(statements)))
    return Rule(name, supplied, None if coq is None else theorem_that_concludes(coq, supplied))


def _axiom(name: str, *matrices: Formula) -> Check:
    return award(Verdict("proved", lemma=axiom(Axiom(name, tuple(map(as_node, matrices))))))


def determinant_of_product(A: Formula, B: Formula) -> Check:
    """Return the axiom ``|AB| = |A| |B|`` for two square matrices, as a step for `prove`."""
    return _axiom("product", A, B)


def sylvester(U: Formula, V: Formula) -> Check:
    """Return the axiom ``|I + UV| = |I + VU|`` for shapes (N, M) and (M, N), as a step."""
    return _axiom("sylvester", U, V)


def _flatten(items: Any) -> list[Any]:
    if isinstance(items, list | tuple):
        return [found for item in items for found in _flatten(item)]
    return [items]


def _hypotheses(given: Any) -> tuple[list[Node], list[Rule]]:
    items = _flatten(given)
    groups = (item.statements if isinstance(item, Rule) else as_statements(item) for item in items)
    rules = [item for item in items if isinstance(item, Rule)]
    hypotheses = [statement for group in groups for statement in group]
    for each in rules:
        if each.coq:
            needed_hypotheses(each.coq, hypotheses, each.statements)
    return hypotheses, rules


def _step(item: Any) -> Lemma | Node:
    if not isinstance(item, Check):
        return as_statements(item)[0]
    if (lemma := verdict_of(item).lemma) is None:
        raise ValueError(f"A step must have been proved; this one says: {item!r}.")
    return lemma


def admit(*roots: Node) -> None:
    """What every verb asks of all its formulas together, before any other work."""
    require_short(*roots)
    require_few_entries(*roots)
    require_one_meaning(*roots)


def _tolerance(tolerance: float | None, statements: list[Node]) -> float:
    if tolerance is None:
        has_derivative = any(part.op in tree.DERIVATIVES for part in tree.walk(*statements))
        return _DERIVATIVE_TOLERANCE if has_derivative else TOLERANCE
    if not 0 < tolerance <= _LOOSEST_TOLERANCE:
        raise ValueError(f"tolerance must lie in (0, {_LOOSEST_TOLERANCE}]; got {tolerance}.")
    return tolerance


def _anchor(anchor: Mapping[Formula, Operand] | None) -> tuple[Node, Node] | None:
    if anchor is None:
        return None
    pairs = list(as_replacements(anchor).items())
    if len(pairs) != 1 or pairs[0][0] in tree.walk(pairs[0][1]):
        raise ValueError("anchor= maps one symbol to a value that does not contain it.")
    return pairs[0]


def _equivalence_test(problem: Problem) -> Callable[[Node, bool], bool]:
    """Whether a variant that no witness refutes is simply true as well, or undefined."""

    @cache
    def proof() -> Proof:
        found = Proof(problem._replace(given=problem.given + problem.goals))
        found.state.facts.budget //= 8
        return found

    @cache
    def is_provable(variant: Node, is_last_resort: bool) -> bool:
        try:
            if proof().shows(variant) is PROVED:
                return True
            return is_last_resort and bool(search_for_proof(Problem((variant,), problem.given)))
        except Undecided as failure:
            # If the slip may have made the statement undefined for some values, it is no rival.
            return isinstance(failure, Stuck)

    return is_provable


def within_limits(check: Callable[P, Check]) -> Callable[P, Check]:
    @wraps(check)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> Check:
        try:
            return check(*args, **kwargs)
        except RecursionError:
            raise Undecided("The formula is too large. Use a symbolic size and total().") from None

    return guarded


@may_warn
@within_limits
def prove(
    *goals: Statement | str | list[Statement],
    given: Any = (),
    symbols: Symbols = (),
    steps: Any = (),
    anchor: Mapping[Formula, Operand] | None = None,
    witness: Draw | None = None,
    library: Comparisons | None = None,
    tolerance: float | None = None,
    seconds: float = _SECONDS,
) -> Check:
    """Prove statements for every value of their symbols and sizes.

    The statements are also evaluated on witnesses, which are numbers that satisfy the
    hypotheses, and the witnesses must refute wrong variants of them.

    Parameters
    ----------
    *goals : Statement or str
        Text is read as by `read`, here and in `given` and `steps`.
    given : Statement, result of `rule`, or a list of them
        Hypotheses. Their order matters only among those that could be undefined, by a division,
        an inverse, a root or a logarithm. Each of these must be defined under the earlier ones
        and under all the rest.
    symbols : str or list
        As for `read`: what the letters of any text stand for.
    steps : list of Statement or Check
        A statement is proved and may then be used. An earlier proof is applied as a lemma once
        its hypotheses are shown.
    anchor : {symbol: value}, optional
        Argue from this value of a scalar, by the sign of the derivative.
    witness : dict, function or list of them, optional
        Values for some symbols, or a function from a NumPy generator to such a dict. String keys
        store extras, such as a fitted model. By default, witnesses are searched for.
    library : {formula: function}, optional
        Each function takes a witness `v`, where ``v[formula]`` is a value, and must return the
        value of its key by running the library, or a named function of your own. These functions
        and the witness are run again with that code's output spoilt. If the check then fails, the
        verdict says "agrees with". The ledger counts only the library's code as a tie.
    tolerance : float, optional
        For the numerical comparisons, relative to the larger of 1 and the size of the values.
        A formula of `library` that is small, and not by cancellation, is held to its own size.
        The default is 1e-7, or 1e-5 where derivatives are evaluated.
    seconds : float, default 60
        When to give up the search for a proof, and raise `Undecided`. The time is looked at
        between steps, so one long step can pass it.

    Returns
    -------
    Check

    Raises
    ------
    Refuted
        With a counterexample that was confirmed in exact or interval arithmetic. It is in the
        smallest sizes and whole numbers that a short search finds.
    Undecided
        With the step that could not be shown.

    Examples
    --------
    >>> from kernelbook.verify import size, sqnorm, vector
    >>> u, v = (vector(name, size("N")) for name in "uv")
    >>> prove(2 * u.T @ v <= sqnorm(u) + sqnorm(v), steps=[sqnorm(u - v) >= 0]).level
    'proved'
    """
    stated_goals, given, steps = read_arguments(symbols, goals, given, steps)
    claimed, (hypotheses, rules) = as_statements(stated_goals), _hypotheses(given)
    if not claimed:
        raise ValueError("prove() needs at least one statement.")
    if not seconds > 0:
        raise ValueError(f"seconds must be positive; got {seconds}.")
    if set(claimed) <= set(hypotheses):
        raise ValueError("The claim is one of its own hypotheses. Use cited() for what is assumed.")
    problem = Problem(
        tuple(claimed), tuple(hypotheses), tuple(map(_step, _flatten(steps))), _anchor(anchor)
    )
    library = library or {}
    stated = [*claimed, *hypotheses, *map(as_node, library)]
    admit(*problem.statements(), *stated, *(problem.anchor or ()))
    require_no_condition_on_bound(claimed, hypotheses)
    require_distributions(stated, hypotheses)
    own = set(tree.unknowns(*claimed, *hypotheses))
    if any((theirs := tree.unknowns(as_node(f))) and own.isdisjoint(theirs) for f in library):
        raise ValueError("A formula in library= shares no symbol with the statement.")
    evidence = Evidence(claimed, hypotheses, library, _tolerance(tolerance, stated), lower, tidied)
    evidence.lines = lines_of(_flatten(stated_goals))
    replay = Replay((witness, library))
    evidence.gather(witness)
    # This search would expose a fault in the prover, so it runs whatever the prover says.
    evidence.require_no_counterexample(effort=1)
    with within(seconds):
        problem = _proved(problem, evidence)
    evidence.compare()
    with within(seconds):
        refuted = evidence.refute_variants(_equivalence_test(problem))
    evidence.require_no_counterexample()
    evidence.require_no_doubt()
    # A witness from the library says something only if a hypothesis or a formula tests it.
    is_tested = library or evidence.supplied.intersection(tree.unknowns(*hypotheses))
    ties = replay.ties(evidence.uses, evidence.repeat) if is_tested else Ties()
    lemmas = (verdict_of(item) for item in _flatten(steps) if isinstance(item, Check))
    rules += [inherited for lemma in lemmas for inherited in lemma.rules]
    verdict = _verdict(problem, tuple(dict.fromkeys(rules)), refuted, ties)
    # What was compared is shown by itself, unless the statement or a definition prints it.
    bodies = (part.args[0] for part in tree.walk(*claimed, *hypotheses) if part.op == "named")
    evaluated, parts = tuple(map(as_node, library)), visible(*claimed, *hypotheses, *bodies)
    finding = replace(verdict.findings[0], asides=tuple(f for f in evaluated if f not in parts))
    return award(replace(verdict, findings=(finding,), evaluated=evaluated))


def _proved(problem: Problem, evidence: Evidence) -> Problem:
    """The problem as the prover accepted it, with any steps that the search has added."""
    if is_for_the_search(problem) and (found := search_for_proof(problem)):
        return found
    try:
        # An anchor for a vector is left to the search, which argues entry by entry.
        direct = (
            problem
            if not problem.anchor or problem.anchor[0].is_scalar
            else problem._replace(anchor=None)
        )
        derive(direct)
    except Undecided as failure:
        if found := search_for_proof(problem):
            return found
        evidence.require_no_counterexample(effort=2)
        error = advised(failure, direct) if isinstance(failure, Stuck) else failure
        if isinstance(failure, Stuck) and failure.need in evidence.lines:
            error = Undecided(f"At {evidence.lines[failure.need]}:\n{error.args[0]}")
        raise error.with_traceback(None) from None
    return direct


def require_defined(values: Iterable[Node], given: Sequence[Node]) -> None:
    """Prove that formulas have values, where a verb's own proofs might not mention them."""
    goals = [tree.relation("==", value, value) for value in values if value.args]
    if goals := [goal for goal in goals if not is_always_defined(lower(goal))]:
        _proved(
            Problem(tuple(goals), tuple(given)), Evidence(goals, [*given], {}, TOLERANCE, lower)
        )


def require_distributions(roots: Sequence[Node], given: Sequence[Node]) -> None:
    """A mean over draws is printed as E or Pr, which it is only if its weights are chances."""
    for law in laws_of_weights(*roots):
        try:
            _proved(Problem((law,), tuple(given)), Evidence([law], [*given], {}, TOLERANCE, lower))
        except CheckFailed:
            raise Undecided(
                f"The weights of draws() must be a distribution. Put {inline(law)} in given=."
            ) from None


def _verdict(problem: Problem, rules: tuple[Rule, ...], refuted: int, ties: Ties) -> Verdict:
    goals, given = problem.goals, problem.given
    fixed = {
        side.data
        for hypothesis in given
        if hypothesis.data == "==" and any(side.op == "number" for side in hypothesis.args)
        for side in hypothesis.args
        if side.op == "size"
    }
    dims = tree.dims(*goals, *given)
    sizes = tuple(dim for dim in dims if isinstance(dim, str) and dim not in fixed)
    is_instance = not sizes and bool(dims or not tree.unknowns(*goals))
    needs_trust = any(each.is_trusted for each in rules)
    passed = [s for step in problem.steps if isinstance(step, Lemma) for s in step.conclusions]
    hints = (s for s in problem.statements() if s in passed or s in problem.steps)
    theorem = Theorem(
        goals, given, tuple(dict.fromkeys(s for s in hints if s not in goals + given))
    )
    return Verdict(
        "exact" if is_instance else "proved-given" if needs_trust else "proved",
        findings=(Finding(theorem, rules),),
        rules=rules,
        sizes=sizes,
        variants=refuted,
        compared=ties.compared,
        examples=ties.examples,
        own=ties.own,
        shown=goals,
        lemma=Lemma(given, goals),
    )


@may_warn
@within_limits
def refute(
    statement: Statement | str,
    *,
    given: Any = (),
    symbols: Symbols = (),
    witness: Draw | None = None,
    tolerance: float | None = None,
) -> Check:
    """Show that a tempting statement is false, by numbers that satisfy its hypotheses.

    The counterexample is confirmed in exact or interval arithmetic.

    Parameters
    ----------
    statement : Statement, or a list of them
        Each member of a list needs a counterexample. Write ``p & q`` to deny only that both hold.
    given, symbols, witness, tolerance
        As for `prove`.

    Returns
    -------
    Check
        Of level "numeric". The false statement appears only inside the verdict, which denies it.

    Examples
    --------
    >>> from kernelbook.verify import matrix, size
    >>> A, B = (matrix(name, size("N"), size("N")) for name in "AB")
    >>> refute(A @ B == B @ A)
    Shown by a counterexample
      it does not follow that A B = B A
    """
    denied, given, _ = read_arguments(symbols, statement, given)
    claimed, (hypotheses, _) = as_statements(denied), _hypotheses(given)
    if not claimed:
        raise ValueError("refute() needs a statement.")
    admit(*claimed, *hypotheses)
    require_no_condition_on_bound(claimed, hypotheses)
    tolerance = _tolerance(tolerance, claimed + hypotheses)
    return award(combine([_refuted(each, hypotheses, witness, tolerance) for each in claimed]))


def _refuted(denied: Node, given: list[Node], witness: Draw | None, tolerance: float) -> Verdict:
    evidence, replay = (
        Evidence([denied], given, {}, tolerance, lower, tidied),
        Replay((witness, {})),
    )
    evidence.gather(witness)
    if not (evidence.counterexample(effort=2) if witness is None else evidence.is_counterexample()):
        remedy = "supply a witness" if witness is None else "try another witness, in round numbers"
        raise Undecided(
            f"Found no counterexample that holds in exact arithmetic to\n    {inline(denied)}\n"
            f"It may be true: try prove(). If it is not, {remedy}."
        )
    ties = replay.ties(evidence.uses, evidence.repeat)
    findings = (Finding(Theorem((denied,), tuple(given)), is_true=False),)
    examples = ties.compared + ties.examples
    return Verdict("numeric", findings, examples=examples, is_counterexample=True)
