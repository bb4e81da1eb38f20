"""The HTML of the ledger: totals, a filter, the claims, and what they rest on."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from html import escape, unescape
from itertools import groupby
from typing import Any

from sphinx.application import Sphinx

from kernelbook._markup import inline_html
from kernelbook.publish._sphinx.common import page_title
from kernelbook.publish._sphinx.marks.sources import inline_relations, typed_equations
from kernelbook.publish._sphinx.marks.theorems import cite_theorem
from kernelbook.verify._confirm.opinion import Opinion
from kernelbook.verify._prover.axioms import AXIOMS
from kernelbook.verify._trust import TRUSTED, count_lines

_TIES = {"compared": "agrees with the library", "example": "example from the library"}
LEVELS = {
    "proved": ("Proved", "for all sizes, from the checker's axioms or in Coq"),
    "proved-given": ("Proved, given", "for all sizes, assuming named rules or theorems"),
    "exact": ("Exact", "in exact arithmetic, for a stated instance or size"),
    "numeric": ("Numeric", "computed and asserted, to a stated tolerance"),
    "cited": ("Cited", "not checked here; the page gives the reference"),
}


@dataclass(frozen=True)
class Claim:
    """Where a claim stands, and what its check reported."""

    docname: str
    anchor: str
    record: dict[str, Any]
    # The second checker's, if the claim is symbolic.
    opinion: Opinion | None = None
    # The title of its theorem, if it is one.
    title: str = ""

    def address(self, app: Sphinx, from_docname: str) -> str:
        return f"{app.builder.get_relative_uri(from_docname, self.docname)}#{self.anchor}"

    def link(self, app: Sphinx, from_docname: str) -> str:
        address = escape(self.address(app, from_docname))
        return f'<a class="kb-id" href="{address}">{escape(self.record["id"])}</a>'


def ledger_html(app: Sphinx, docname: str, claims: list[Claim], part: str) -> str:
    """Render one `part` of the ledger for the page `docname`."""
    if part == "totals":
        return _totals(claims)
    if part == "axioms":
        rows = (f"<dt>{name}</dt><dd><p>{inline_html(t)}</p></dd>" for name, t in AXIOMS.items())
        return f'<dl class="simple myst">{"".join(rows)}</dl>'
    if part == "code":
        return _trusted_code()
    if part == "assumed":
        return _assumed(app, docname, claims)
    if part == "unconfirmed":
        return _unconfirmed(app, docname, claims)
    if part == "typed":
        return _typed(app, docname)
    if part == "inline":
        return _inline(app, docname)
    if part == "cited":
        cited = [_row(app, docname, c) for c in claims if c.record["level"] == "cited"]
        return f'<ul class="kb-entries">{"".join(cited)}</ul>' if cited else "<p>Nothing.</p>"
    chapters = [
        f'<div class="kb-chapter"><p class="rubric">{inline_html(page_title(app.env, page))}</p>'
        f'<ul class="kb-entries">{"".join(_row(app, docname, c) for c in group)}</ul></div>'
        for page, group in groupby(claims, lambda claim: claim.docname)
    ]
    return f'<div class="kb-ledger">{_filter(len(claims))}{"".join(chapters)}</div>'


def _totals(claims: list[Claim]) -> str:
    counts = Counter(claim.record["level"] for claim in claims)
    rows = "".join(
        f'<tr><td><span class="kb-mark kb-{level}">{name}</span></td><td>{escape(meaning)}</td>'
        f'<td class="kb-number">{counts[level]}</td></tr>'
        for level, (name, meaning) in LEVELS.items()
    )
    tied = Counter(claim.record["library_tie"] for claim in claims)
    return (
        '<div class="kb-table kb-totals"><table><thead><tr><th>Level</th><th>Means</th>'
        f'<th class="kb-number">Claims</th></tr></thead><tbody>{rows}</tbody><tfoot><tr>'
        f"<td>All</td><td>{tied['compared']} agree with the library, and {tied['example']} more "
        "take an example from it</td>"
        f'<td class="kb-number">{len(claims)}</td></tr></tfoot></table></div>'
    )


def _trusted_code() -> str:
    rows = "".join(
        f"<tr><td>{promise}</td><td>{inline_html(', '.join(f'`{name}`' for name in names))}</td>"
        f'<td class="kb-number">{count_lines(names):,}</td></tr>'
        for promise, names in TRUSTED.items()
    )
    return (
        '<div class="kb-table kb-totals"><table><thead><tr><th>To believe that</th><th>Trust</th>'
        f'<th class="kb-number">Lines</th></tr></thead><tbody>{rows}</tbody></table></div>'
    )


def _filter(total: int) -> str:
    options = "".join(f'<option value="{k}">{name}</option>' for k, (name, _) in LEVELS.items())
    return (
        '<div class="kb-filter"><input type="search" aria-label="Words to look for" '
        'placeholder="Filter by word, theorem or id"><select aria-label="Level">'
        f'<option value="">Every level</option>{options}</select>'
        f"<output>{total} of {total}</output></div>"
    )


def _row(app: Sphinx, docname: str, claim: Claim) -> str:
    record, level = claim.record, claim.record["level"]
    given = " " + "; ".join(record["assumes"]) if level == "proved-given" else ""
    facts = [f'<span class="kb-mark kb-{level}">{LEVELS[level][0]}</span>{inline_html(given)}']
    if record["reference"]:
        facts.append(inline_html(record["reference"]))
    if "coq" in record["confirmed_by"]:
        facts.append("checked by Coq")
    elif record.get("coq"):
        facts.append("uses a Coq theorem")
    if claim.opinion:
        facts.append(f"confirmed by {claim.opinion.credit}")
    if record["library_tie"]:
        facts.append(_TIES[record["library_tie"]])
    if refuted := record["variants_refuted"]:
        facts.append(f"{int(refuted)} wrong variant{'s' * (refuted != 1)} refuted")
    facts.append(claim.link(app, docname))
    shown = re.sub(r"<.*?>", " ", " ".join(facts))
    sentence = record["statement"]
    theorem = cite_theorem(app, docname, claim.docname, record["id"])
    name = f"{theorem.name} ({claim.title}). " if theorem else ""
    words = f"{name}{sentence} {unescape(shown)} {page_title(app.env, claim.docname)}"
    heading = name and f"<strong>{inline_html(name)}</strong>"
    return (
        f'<li data-level="{level}" data-words="{escape(words)}">{heading}{inline_html(sentence)}'
        f'<span class="kb-facts">{" · ".join(facts)}</span></li>'
    )


def _assumed(app: Sphinx, docname: str, claims: list[Claim]) -> str:
    users = defaultdict(list)
    for claim in claims:
        for rule in claim.record["assumes"]:
            users[rule].append(claim.link(app, docname))
    rows = "".join(
        f'<li>{inline_html(rule)}<span class="kb-facts">Used by {", ".join(links)}</span></li>'
        for rule, links in sorted(users.items(), key=lambda item: item[0].casefold())
    )
    return f'<ul class="kb-entries">{rows}</ul>' if rows else "<p>No proof takes one.</p>"


def _typed(app: Sphinx, docname: str) -> str:
    rows = "".join(
        f'<li><div class="math">\\[{escape(each.tex)}\\]</div><span class="kb-facts">'
        f'<a href="{escape(each.address(app, docname))}">'
        f"{inline_html(page_title(app.env, each.docname))}</a> · {inline_html(each.reason)}"
        "</span></li>"
        for each in typed_equations(app)
    )
    return f'<ul class="kb-entries">{rows}</ul>' if rows else "<p>Nothing.</p>"


def _inline(app: Sphinx, docname: str) -> str:
    relations = inline_relations(app)
    counts = Counter(each.role for _, each in relations)
    html = (
        f"<p>Of {len(relations):,} such relations, {counts['step']:,} are proved as typed, "
        f"{counts['value']:,} are values that are compared with the page's own, and "
        f"{counts['condition']:,} only state a condition or a definition. "
        f"These {counts['unchecked']:,} are not checked.</p>"
    )
    unchecked = [pair for pair in relations if pair[1].role == "unchecked"]
    for page, group in groupby(unchecked, lambda pair: pair[0]):
        rows = "".join(
            f"<li>{inline_html(f'${each.tex}$')}"
            f'<span class="kb-facts">{inline_html(" ".join(each.notes))}</span></li>'
            for each in dict.fromkeys(each for _, each in group)
        )
        address = escape(app.builder.get_relative_uri(docname, page))
        title = f'<a href="{address}">{inline_html(page_title(app.env, page))}</a>'
        html += f'<details class="kb-fold"><summary>{title}</summary>'
        html += f'<ul class="kb-entries">{rows}</ul></details>'
    return html


def _unconfirmed(app: Sphinx, docname: str, claims: list[Claim]) -> str:
    symbolic = [(claim, claim.opinion) for claim in claims if claim.opinion is not None]
    rows = [
        f'<li>{inline_html(claim.record["statement"])}<span class="kb-facts">'
        f"{escape(repr(opinion))} · {claim.link(app, docname)}</span></li>"
        for claim, opinion in symbolic
        if not opinion
    ]
    count = f"It confirms {len(symbolic) - len(rows)} of the {len(symbolic)} symbolic claims."
    rest = f'<p>{count} These are the rest.</p><ul class="kb-entries">{"".join(rows)}</ul>'
    return rest if rows else f"<p>{count}</p>"
