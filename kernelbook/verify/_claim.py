"""Enter a checked statement in the ledger, and show its verdict on the page."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from kernelbook._markup import displayed, inline_html
from kernelbook.verify._check import Check, Failure, verdicts_of
from kernelbook.verify._equivalence import as_derived
from kernelbook.verify._language.displays import Equation, Item, equation_of
from kernelbook.verify._language.formula import Statement
from kernelbook.verify._syntax import tree
from kernelbook.verify._syntax.latex import latex
from kernelbook.verify._syntax.plain import plain
from kernelbook.verify._syntax.theorem import digest
from kernelbook.verify._syntax.tree import Node
from kernelbook.verify._verdict import Finding, Verdict, combine, panel_of, text_of

_ID = re.compile(r"[a-z]+\.[a-z0-9]+(-[a-z0-9]+)*")
_LABEL = re.compile(r"eq(-[a-z0-9]+)+")
# Keys of a notebook output's metadata. A stored page keeps the first two and drops the others.
RECORD, EQUATION = "kernelbook_claim", "kernelbook_equation"
THEOREMS, READ, PANEL = "kernelbook_theorems", "kernelbook_read", "kernelbook_panel"
INFERRED = "kernelbook_inferred"
UNSTORED = THEOREMS, INFERRED, READ, PANEL
# The theorems of each claim that this kernel has displayed. nbval keeps no history of outputs.
DISPLAYED: dict[str, list[Any]] = {}


@dataclass(frozen=True)
class _Display:
    text: str
    html: str
    metadata: dict[str, Any] = field(default_factory=dict)

    def _repr_html_(self) -> str:
        return self.html

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, str], dict[str, Any]]:
        if RECORD in self.metadata:
            DISPLAYED.update(dict.fromkeys(self.metadata[RECORD]["ids"], self.metadata[THEOREMS]))
        return {"text/html": self.html, "text/plain": self.text}, self.metadata

    def __repr__(self) -> str:
        return self.text


def _conclusions(finding: Finding) -> list[str]:
    scope = "" if finding.is_true else r"\text{not in general: } "
    if finding.coq or any(rule.coq for rule in finding.rules):
        scope = r"\text{in the setting of the Coq theorem: } "
    return [scope + tex for tex in finding.reading.conclusions]


def _record(ids: list[str], statement: str, verdict: Verdict) -> dict[str, Any]:
    """What the ledger stores of a claim."""
    parts = [
        {
            "definitions": finding.reading.definitions,
            "hypotheses": finding.reading.assumed,
            "conclusions": _conclusions(finding),
        }
        for finding in verdict.findings
    ]
    return {
        "ids": ids,
        "statement": statement,
        "level": verdict.level,
        "against_library": bool(verdict.library),
        "library_tie": verdict.library_tie,
        "variants_refuted": verdict.variants,
        "assumes": list(verdict.assumes),
        "reference": verdict.reference,
        "parts": parts,
        **({"coq": {each.name: each.words for each in verdict.in_coq}} if verdict.in_coq else {}),
        "confirmed_by": ["coq"] if verdict.is_confirmed_by_coq else [],
    }


def _digests(roots: Iterable[Node]) -> set[str]:
    return {digest(part) for root in roots for part in tree.conjuncts(root)}


def _read_by(verdict: Verdict) -> dict[str, Any]:
    """What the checks concluded, assumed and mentioned."""
    theorems = [finding.theorem for finding in verdict.findings if finding.is_true]
    concluded = [s for theorem in theorems for s in theorem.goals]
    # A Coq theorem's finding holds these without their declarations.
    concluded += verdict.shown
    assumed = [s for finding in verdict.findings for s in finding.theorem.given]
    denied = [s for each in verdict.findings if not each.is_true for s in each.theorem.goals]
    # A step may hold only under the condition of an implication, so it is no conclusion.
    steps = [s for theorem in theorems for s in theorem.steps]
    inferred = [s for theorem in verdict.inferred for s in theorem.goals]
    parts = tree.walk(*concluded, *assumed, *denied, *steps, *inferred, *verdict.evaluated)
    assumed += [s for p in parts if p.op == "symbol" for s in tree.trait_statements(p, p)]

    return {
        "concludes": sorted(_digests(concluded)),
        "assumes": sorted(_digests(assumed)),
        "mentions": sorted(_digests(part for part in parts if not part.is_statement)),
    }


def _as_ending(equation: Equation) -> str:
    """The close of a sentence. Of several rows, the last takes the full stop."""
    tex = equation.ending_in(".")
    return f"${equation.tex}$." if tex.endswith(".") else f"${tex}$"


def _described(equation: Equation, label: str | None, end: str) -> dict[str, Any]:
    if label is not None and not (equation.tex and _LABEL.fullmatch(label)):
        raise ValueError(f"A label looks like 'eq-soft-dual', and needs a formula; got {label!r}.")
    if end not in (".", ",", ";", ""):
        raise ValueError(f"end= is '.', ',', ';' or ''; got {end!r}.")
    return {"tex": equation.ending_in(end), "label": label}


def _require_concluded(equation: Equation, read: dict[str, Any]) -> None:
    """A claim displays its conclusions, and definitions and formulas, which assert nothing."""
    for part in equation.asserted:
        if digest(part) not in read["concludes"]:
            role = "only assumes" if digest(part) in read["assumes"] else "does not conclude"
            raise ValueError(
                f"This claim {role} {plain(latex(part))}, so it cannot display that as a result. "
                "Display the very statement that is proved, and a hypothesis with given=."
            )
    for part in equation.parts:
        if not part.is_statement and digest(part) not in read["mentions"]:
            raise ValueError(
                f"No check of this claim reads {plain(latex(part))}. "
                "Display the very formula that is proved."
            )


def _require_whole_condition(equation: Equation, verdict: Verdict) -> None:
    """What follows "if" is all that one proof is given, and that proof concludes the rest."""
    assumed, asserted = _digests(equation.assumed), _digests(equation.asserted)
    theorems = (finding.theorem for finding in verdict.findings if finding.is_true)
    if assumed and not any(
        assumed == _digests(each.given) and asserted <= _digests(each.goals) for each in theorems
    ):
        raise ValueError(
            "given= must be all the hypotheses of one proof of this claim, which also proves "
            "whatever else is displayed."
        )


def claim(
    ids: str | list[str],
    statement: str,
    *checks: Check,
    hidden: Sequence[Check] = (),
    show: "bool | Item" = True,
    given: Statement | Sequence[Statement] = (),
    label: str | None = None,
    end: str = ".",
    theorem: str | None = None,
) -> object:
    """State a claim with the checks that establish it. Make it the last line of a cell.

    Parameters
    ----------
    ids : str or list of str
        Such as "linear.distance". Give several only if the checks establish each.
    statement : str
        One sentence with its hypotheses; it may hold $maths$ and `code`. Without a full stop,
        it is completed by the displayed formulas.
    *checks : Check
        The claim gets the level of the weakest.
    hidden : list of Check
        Further checks, whose formulas are displayed only when the verdict is opened.
    show : bool, or what `show` takes
        Whether to display the proved formulas above the verdict, or which of the checks'
        conclusions and definitions. A `programme` must be equivalent to a dual that they derive.
    given : Statement or list of them
        The hypotheses of one proof, to display after the word "if".
    label, end : str
        As for `show`.
    theorem : str, optional
        A title. The book then sets the claim as a numbered theorem.

    Returns
    -------
    object
        Displays the verdict, and carries the ledger's record.
    """
    names = [ids] if isinstance(ids, str) else list(ids)
    if not names or not all(_ID.fullmatch(name) for name in names):
        raise ValueError(f"A claim's id looks like 'linear.soft-dual'; got {ids!r}.")
    if not checks or not all(isinstance(check, Check) for check in (*checks, *hidden)):
        raise TypeError("A claim needs results of prove(), refute(), numeric() or cited().")
    if not statement.strip() or statement.count("$") % 2 or re.search(r"[\x00-\x1f]", statement):
        raise ValueError(f"Write the statement as one raw string with paired $; got {statement!r}.")
    if any(isinstance(check, Failure) for check in (*checks, *hidden)):
        words = "Failed, so not established:"
        return _Display(f"{words} {statement}", f"<p><b>{words}</b> {inline_html(statement)}</p>")
    parts = verdicts_of([*checks, *hidden])
    if any(part.is_only_a_step for part in parts):
        raise ValueError("An axiom or an applied lemma is no claim. Pass it to prove() as a step.")
    verdict = combine(parts)
    if isinstance(show, bool):
        show = [Statement(goal) for goal in combine(parts[: len(checks)]).shown if show]
    equation = equation_of(show, given)
    for posed in equation.programmes:
        verdict = replace(verdict, inferred=verdict.inferred + as_derived(posed, parts))
    _require_concluded(equation, read := _read_by(verdict))
    _require_whole_condition(equation, verdict)
    described = _described(equation, label, end)
    is_completed = equation.tex and not statement.rstrip().endswith((".", "?"))
    # A reason may hold $maths$ of its own, which would end the sentence's.
    formulas = equation_of(show, given, reasons=False)
    whole = f"{statement.rstrip()} {_as_ending(formulas)}" if is_completed else statement
    metadata = {
        RECORD: _record(names, whole, verdict),
        THEOREMS: [each.to_json() for each in verdict.theorems],
        INFERRED: [each.to_json() for each in verdict.inferred],
        READ: read,
    }
    if equation.tex or theorem:
        metadata[EQUATION] = described | (
            {"theorem": theorem, "lead": statement} if theorem else {}
        )
    panel = panel_of(verdict, whole, described["tex"])
    metadata[PANEL] = panel._asdict()
    return _Display(f"{statement}\n{text_of(verdict)}", panel.html(), metadata)


def show(*items: Item, label: str | None = None, end: str = ".") -> object:
    """Display formulas as one equation. In the book, a claim of the same page must read each.

    Parameters
    ----------
    *items : Formula, Statement, result of `programme`, or lists of them
        A name made by `define` shows its definition.
    label : str, optional
        Such as "eq-soft-dual". The book then numbers the equation.
    end : {".", ",", ";", ""}
        The punctuation that follows it.

    Returns
    -------
    object
        Displays the formulas.
    """
    equation = equation_of(list(items))
    described = _described(equation, label, end)
    needs = {digest(part): plain(latex(part)) for part in equation.parts}
    html = f'<div class="kb-claim">{displayed(described["tex"])}</div>'
    return _Display(equation.tex, html, {EQUATION: described, READ: {"needs": needs}})
