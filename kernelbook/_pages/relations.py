"""The equations and inequalities in a page's sentences, and what its inline cells say of each."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kernelbook._pages.cells import INLINE_TYPE, Json, is_inline, source_of
from kernelbook._pages.myst import split_directives

_NOT_PROSE = re.compile(
    r"\$\$.*?\$\$|^```+(?:python|text|sh)?\n.*?^```|(?<!`)`[^`\n]+`", re.S | re.M
)
_RELATION = re.compile(
    r"[=<>≤≥≠⩽⩾≈≡]|\\(?:[lgn]eq?|[lg](?:t|eqq|eqslant)|approx|equiv|(?:succ|prec)(?:eq)?)(?![a-z])"
)
# Scripts and arguments, as in the limits of a sum or in Pr(x > 0), hold no relation of their own.
_INNER = re.compile(r"\{[^{}]*\}|\([^()]*\)|\[[^\[\]]*\]")
_NAME = r"(?:\\(?:mathbf|boldsymbol|mathcal|hat|bar|tilde) *)*\{?(?:\\?[A-Za-z]+|\d)\}?(?:_\S+)?'?"
_NUMBER = r"(?:[-+]|\\pm *)?(?:[\d.]+(?:\^\S+)?|\\t?frac *\S+|\\infty)"
_PLAIN = re.compile(rf"(?:(?:{_NAME}|{_NUMBER}) *(?:(?:{_RELATION.pattern}) *|$))+")


class Relation(NamedTuple):
    tex: str
    # "step", "value", "condition" or "unchecked".
    role: str
    # The hypotheses of a step, or why it is unchecked.
    notes: tuple[str, ...] = ()


def normalized(tex: str) -> str:
    return " ".join(tex.split())


def has_relation(tex: str) -> bool:
    while (outer := _INNER.sub("", tex)) != tex:
        tex = outer
    return bool(_RELATION.search(tex))


def _prose_of(text: str) -> str:
    """The text without its code and displays. A directive's title and body are prose."""
    return "\n".join(
        _NOT_PROSE.sub(" ", part)
        if isinstance(part, str)
        else _prose_of(f"{part.argument}\n{part.body}")
        for part in split_directives(text)
        if isinstance(part, str) or part.name not in ("math", "code-block", "live-editor")
    )


def _typed_in(cell: Json) -> list[str]:
    caption = cell["metadata"].get("mystnb", {}).get("figure", {}).get("caption") or ""
    text = source_of(cell) if cell["cell_type"] == "markdown" else str(caption)
    return [*map(normalized, re.findall(r"(?<!\\)\$([^$]+)\$", _prose_of(text)))]


def _quoted_in(cell: Json) -> dict[str, Relation]:
    records = (o["metadata"] for o in cell["outputs"] if INLINE_TYPE in o.get("data", {}))
    found = [Relation(tex, r["role"], tuple(r["notes"])) for r in records for tex in r["tex"]]
    # What is proved in one sentence may be a condition of the next.
    return {each.tex: each for each in sorted(found, key=lambda each: each.role != "condition")}


def _stretches(notebook: Json) -> Iterator[tuple[int, list[str], dict[str, Relation] | None]]:
    """Each inline cell's number and quotations, with the formulas typed since the one before."""
    typed: list[str] = []
    for number, cell in enumerate(notebook["cells"], start=1):
        typed += _typed_in(cell)
        if is_inline(cell):
            yield number, typed, _quoted_in(cell)
            typed = []
    yield 0, typed, None


def stray_relations(notebook: Json) -> Iterator[str]:
    """Report where the sentences and the inline cell that follows them differ."""
    for number, typed, quoted in _stretches(notebook):
        relations = [*filter(has_relation, dict.fromkeys(typed))]
        if quoted is None:
            if relations and any(map(is_inline, notebook["cells"])):
                yield f"no inline cell follows ${'$, $'.join(relations)}$."
            continue
        if missing := [tex for tex in relations if tex not in quoted]:
            yield f"the inline cell {number} says nothing of ${'$, $'.join(missing)}$."
        if extra := [tex for tex in quoted if tex not in typed]:
            yield f"the inline cell {number} quotes ${'$, $'.join(extra)}$, which the text lacks."


def relations_of(notebook: Json) -> Iterator[Relation]:
    """Every relation in the sentences. One of lone names and numbers is plainly a condition."""
    for _, typed, quoted in _stretches(notebook):
        for tex in filter(has_relation, typed):
            if quoted and tex in quoted:
                yield quoted[tex]
            else:
                yield Relation(tex, "condition" if _PLAIN.fullmatch(tex) else "unchecked")
