"""What checks found, and how that is worded on a page and in a terminal."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, Context
from functools import cached_property
from html import escape
from typing import Any

from kernelbook._markup import Panel, inline_html
from kernelbook.verify._syntax.display import side_by_side
from kernelbook.verify._syntax.plain import in_words, plain
from kernelbook.verify._syntax.problem import Lemma, Programme
from kernelbook.verify._syntax.reading import Reading, read
from kernelbook.verify._syntax.theorem import CoqTheorem, Rule, Theorem
from kernelbook.verify._syntax.tree import Node

# From the strongest to the weakest.
LEVELS = ("proved", "proved-given", "exact", "numeric", "cited")


@dataclass(frozen=True)
class Finding:
    """A statement that was proved, or that a counterexample showed to be false."""

    theorem: Theorem
    rules: tuple[Rule, ...] = ()
    is_true: bool = True
    # If set, the statement holds only in the setting of this theorem, and Coq is its prover.
    coq: CoqTheorem | None = None
    # Its part in a proof by induction.
    caption: str = ""
    # Formulas that were compared with the library, and are no part of the statement.
    asides: tuple[Node, ...] = ()

    @cached_property
    def reading(self) -> Reading:
        return read(self.theorem, self.rules, self.asides)


@dataclass(frozen=True)
class Verdict:
    level: str
    findings: tuple[Finding, ...] = ()
    rules: tuple[Rule, ...] = ()
    sizes: tuple[str, ...] = ()
    variants: int = 0
    # Library code whose spoilt output makes the check fail, and code that only supplied numbers.
    compared: tuple[str, ...] = ()
    examples: tuple[str, ...] = ()
    # Those of either kind that are the author's own functions.
    own: tuple[str, ...] = ()
    tolerance: float | None = None
    is_counterexample: bool = False
    reference: str | None = None
    shown: tuple[Node, ...] = ()
    lemma: Lemma | None = None
    # Formulas whose values were compared.
    evaluated: tuple[Node, ...] = ()
    # What a verb infers from its findings by a rule of its own. The second checker judges it too.
    inferred: tuple[Theorem, ...] = ()
    duals: tuple[Programme, ...] = ()

    @property
    def library(self) -> tuple[str, ...]:
        return tuple(name for name in self.compared + self.examples if name not in self.own)

    @property
    def library_tie(self) -> str | None:
        if set(self.library) & set(self.compared):
            return "compared"
        return "example" if self.library else None

    @property
    def assumes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(rule.name for rule in self.rules if rule.is_trusted))

    @property
    def in_coq(self) -> tuple[CoqTheorem, ...]:
        """The Coq theorems that are stated or used as rules."""
        named = (*(each.coq for each in self.findings), *(each.coq for each in self.rules))
        return tuple(dict.fromkeys(filter(None, named)))

    @property
    def is_confirmed_by_coq(self) -> bool:
        """Whether Coq has proved all of it. Any other check adds a finding, or lowers the level."""
        return self.level == "proved" and {each.coq is not None for each in self.findings} == {True}

    @property
    def theorems(self) -> tuple[Theorem, ...]:
        return tuple(each.theorem for each in self.findings if each.is_true and not each.coq)

    @property
    def is_only_a_step(self) -> bool:
        return self.lemma is not None and not self.findings


def combine(verdicts: Sequence[Verdict]) -> Verdict:
    """Several checks of one claim, which is as strong as the weakest of them."""

    def union(field: str) -> tuple[Any, ...]:
        return tuple(dict.fromkeys(item for each in verdicts for item in getattr(each, field)))

    references = dict.fromkeys(verdict.reference for verdict in verdicts if verdict.reference)
    return Verdict(
        level=max((verdict.level for verdict in verdicts), key=LEVELS.index),
        findings=union("findings"),
        rules=union("rules"),
        sizes=union("sizes"),
        variants=sum(verdict.variants for verdict in verdicts),
        compared=union("compared"),
        examples=tuple(name for name in union("examples") if name not in union("compared")),
        own=union("own"),
        tolerance=max(verdict.tolerance or 0 for verdict in verdicts) or None,
        is_counterexample=all(verdict.is_counterexample for verdict in verdicts),
        reference="; ".join(references) or None,
        shown=union("shown"),
        evaluated=union("evaluated"),
        inferred=union("inferred"),
        duals=union("duals"),
    )


def _listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def _reach(theorems: Sequence[CoqTheorem]) -> str:
    reaches = dict.fromkeys(theorem.reach for theorem in theorems)
    return "; ".join(filter(None, reaches)) or "for all sizes"


def _rounded_up(tolerance: float) -> str:
    """To one digit. The last digits of a float such as 3 * 0.1 do not count."""
    return f"{Context(1, ROUND_CEILING).create_decimal(f'{tolerance:.9g}'):.0e}"


def _headline(verdict: Verdict) -> str:
    if verdict.is_only_a_step:
        return "A lemma, for use as a step once its hypotheses are shown"
    if verdict.level == "cited":
        return f"Not checked here: see {verdict.reference}"
    given = f", assuming {_listed(verdict.assumes)}" if verdict.assumes else ""
    # What follows from a Coq theorem holds only where the theorem's conclusion does.
    if borrowed := dict.fromkeys(rule.name for rule in verdict.rules if rule.coq):
        given = f", in the setting of {_listed(list(borrowed))}{given}"
    if verdict.is_counterexample:
        return "Shown by a counterexample"
    if verdict.level == "numeric":
        within = f" to {_rounded_up(verdict.tolerance)}" if verdict.tolerance else ""
        return f"Checked numerically{within}{given}"
    if any(finding.coq for finding in verdict.findings) and verdict.level != "exact":
        provers = "in Coq, with steps by SymPy" if verdict.theorems else "in Coq"
        return f"Proved {provers}, {_reach(verdict.in_coq)}{given}"
    if count := len({tex for finding in verdict.findings for tex in finding.reading.hypotheses}):
        given = f", under {count} hypothes{'is' if count == 1 else 'es'}{given}"
    if verdict.level == "exact":
        return f"Exact for this instance{given}"
    how = " by induction" * any(finding.caption for finding in verdict.findings)
    return (
        f"Proved{how} for all {_listed(sorted(verdict.sizes, reverse=True) or ['values'])}{given}"
    )


def _named(names: Sequence[str], own: Sequence[str]) -> str:
    chosen = [name for name in names if not name.startswith("kernelbook.")] or names
    shown = [f"`{name}`" + " (own code)" * (name in own) for name in chosen[:3]]
    return _listed(shown + ["others"] * (len(chosen) > 3))


def _remarks(verdict: Verdict) -> Iterator[str]:
    """What follows the headline. Names of code are in backticks."""
    for rule in verdict.rules:
        if rule.coq:
            proved = ", proved in Coq," * rule.coq.is_checked
            yield f"{rule.name}{proved} holds {_reach([rule.coq])}"
    if verdict.examples:
        yield f"example from {_named(verdict.examples, verdict.own)}"
    if verdict.compared and verdict.level != "cited":
        yield f"agrees with {_named(verdict.compared, verdict.own)}"
    if count := verdict.variants:
        yield f"{count} wrong variant{'s' * (count > 1)} refuted"


def _rows(finding: Finding) -> list[tuple[str, list[str]]]:
    """The statement as a reader would say it: a few words, and the formulas that follow them."""
    reading = finding.reading
    ending = "then" if reading.assumed else "we have"
    if finding.coq:
        ending = f"in the setting of {finding.coq.name},"
    rows = [
        ("for all" if finding.is_true else "for", [] if finding.coq else reading.symbols),
        ("with", reading.definitions),
        ("if", reading.hypotheses),
        *((f"and if, by {name},", formulas) for name, formulas in reading.rules),
        (ending if finding.is_true else "it does not follow that", reading.conclusions),
        ("the code was compared with", reading.asides),
    ]
    return [(words, formulas) for words, formulas in rows if formulas]


def text_of(verdict: Verdict) -> str:
    """The verdict's line, then each statement with its hypotheses."""
    lines = [" · ".join([_headline(verdict), *(r.replace("`", "") for r in _remarks(verdict))])]
    for finding in verdict.findings:
        lines += [f"{in_words(finding.caption)}:"] if finding.caption else []
        rows = [row for row in _rows(finding) if row[1] is not finding.reading.symbols]
        if verdict.sizes and finding.reading.fixed:  # or "for all N" would seem to cover them
            rows.insert(0, ("for", finding.reading.fixed))
        lines += [f"  {words} {'; '.join(map(plain, formulas))}" for words, formulas in rows]
        lines += [f"  ({note})" for note in finding.reading.notes]
    lines += [f"  {each.name}: {in_words(each.words)}" for each in verdict.in_coq if each.words]
    return "\n".join(lines)


def _finding_html(finding: Finding) -> str:
    rows = "".join(
        f"\n<dt>{escape(words)}</dt><dd>"
        + " ".join(f'<span class="math">\\({escape(tex)}\\)</span>' for tex in formulas)
        + "</dd>"
        for words, formulas in [*_rows(finding), ("by way of", finding.reading.steps)]
        if formulas
    )
    notes = "".join(f"<p>{note}</p>" for note in finding.reading.notes)
    caption = f"<p>{inline_html(finding.caption)}:</p>" if finding.caption else ""
    return f'\n{caption}<dl class="kb-theorem">{rows}</dl>{notes}'


def _coq_html(theorem: CoqTheorem) -> str:
    status = "Coq accepted" if theorem.is_checked else "Coq has not checked the present proof of"
    return (
        f"\n<p>The setting of {escape(theorem.name)}. {inline_html(theorem.words)}</p>"
        f"\n<p>{status} this statement, in <code>book/formal/{escape(theorem.file)}</code>:</p>"
        f'<pre class="kb-coq" tabindex="0">{escape(theorem.statement)}</pre>'
    )


def panel_of(verdict: Verdict, statement: str = "", equation: str | None = None) -> Panel:
    """The formulas, the sentence and the verdict's line, which opens on all that was checked.

    With no sentence to stand for them, the hypotheses are in view from the start.
    """
    line = " · ".join([escape(_headline(verdict)), *map(inline_html, _remarks(verdict))])
    parts = [*map(_finding_html, verdict.findings), *map(_coq_html, verdict.in_coq)]
    details = "".join(parts) if verdict.findings else ""
    tex = side_by_side(verdict.shown) if equation is None else equation
    return Panel(verdict.level, line, details, statement, tex, is_open=not statement)
