"""Check the equations and inequalities that stand in a page's sentences."""

import inspect
import re
from collections.abc import Mapping, Sequence
from typing import Any

from kernelbook import verify
from kernelbook._pages.cells import INLINE_TYPE
from kernelbook._pages.relations import has_relation, normalized
from kernelbook.publish._recall import Stated, found_among, stated_in
from kernelbook.publish._values import require_values, unconditional
from kernelbook.verify._check import verdict_of
from kernelbook.verify._language.formula import Formula, as_statements
from kernelbook.verify._syntax import tree
from kernelbook.verify._syntax.latex import latex
from kernelbook.verify._syntax.reading import read
from kernelbook.verify._syntax.theorem import Rule, Theorem
from kernelbook.verify._text import read_arguments


def _listed(texts: str | Sequence[str]) -> list[str]:
    return [normalized(text) for text in ([texts] if isinstance(texts, str) else texts)]


def _record(texts: list[str], role: str, notes: Sequence[str] = ()) -> None:
    from IPython.display import display

    if texts:
        metadata = {"tex": texts, "role": role, "notes": list(notes)}
        display({INLINE_TYPE: f"{role}: {'; '.join(texts)}"}, raw=True, metadata=metadata)


def _hypotheses(theorem: Theorem, rules: Sequence[Rule] = ()) -> list[str]:
    """All that a verdict on this theorem would show before its conclusion."""
    reading = read(theorem, rules)
    ruled = [rf"\text{{by {name}: }} {tex}" for name, formulas in reading.rules for tex in formulas]
    return [*reading.definitions, *reading.hypotheses, *ruled]


def _proved(tex: str, when: list[str], scope: list[Any], **hints: Any) -> list[str]:
    """Prove a relation, and return its hypotheses."""
    # Read in one text, a "for all" would spread to the other conditions.
    conditions = [re.sub(r" for all (\w)\b", r" \\ \\forall \1", each) for each in when]
    whole = [each for each in conditions if re.search(r"\\forall|∀|for all", each)]
    others = ", ".join(each for each in conditions if each not in whole)
    text = rf"{tex} \text{{ if }} {others}" if others else tex
    given, steps = [hints.pop("given", ()), whole], hints.pop("steps", ())
    goals, given, steps = read_arguments(scope, text, given, steps, is_ordered=True)
    stated = [item for item in given if isinstance(item, verify.Statement)]
    assumed = {part for root in as_statements(stated) for part in tree.conjuncts(root)}
    # A sentence may simply recall a hypothesis.
    if {part for root in as_statements(goals) for part in tree.conjuncts(root)} <= assumed:
        found = _hypotheses(Theorem(tuple(as_statements(goals)), tuple(as_statements(stated))))
    else:
        (finding,) = verdict_of(verify.prove(*goals, given=given, steps=steps, **hints)).findings
        found = _hypotheses(finding.theorem, finding.rules)
    # The reader may have made these a part of the goal, as the condition of an implication.
    return [re.sub(r" for all (\w)$", r" \\text{ for all } \1", each) for each in when] + found


def _assigned(tex: str) -> str:
    """Of an algorithm's assignment, the new value."""
    return tex.rpartition(r"\leftarrow")[2]


def _recall(tex: str, stated: list[Stated], scope: list[Any]) -> None:
    """Record a relation as the step or the condition that it is where the page states it."""
    known = [(verify.Statement if s.root.is_statement else Formula)(s.root) for s in stated]
    text = tex if has_relation(tex) else f"{_assigned(tex)} = {_assigned(tex)}"
    parts = unconditional(text, [known, scope])
    if text != tex and (parts[1:] or len(set(parts[0].args)) != 1):
        raise ValueError(f"${tex}$ is neither an expression nor a relation with a usual sign.")
    parts = parts if text == tex else [parts[0].args[0]]
    found = [each for part in parts if (each := found_among(part, stated))]
    if len(found) < len(parts):
        listed = "; ".join(dict.fromkeys(latex(s.root) for s in stated if s.root.is_statement))
        raise verify.CheckFailed(f"${tex}$ is no part of what is stated there: {listed}")
    if text != tex:
        _record([tex], "value")
    elif all(each.is_proved for each in found):
        given = (tex for each in found for tex in _hypotheses(Theorem((each.root,), each.given)))
        _record([tex], "step", [*dict.fromkeys(given)])
    else:
        _record([tex], "condition")


def inline(
    *relations: str,
    when: str | Sequence[str] = (),
    at: Mapping[Any, Any] | None = None,
    equals: Any = None,
    as_in: Any = None,
    unchecked: str | None = None,
    symbols: Any = (),
    **hints: Any,
) -> None:
    r"""Check relations that the sentences above state. Call it in a cell tagged ``inline``.

    The text is read in the page's symbols. The build and the tests fail unless the cell quotes
    exactly the relations that are typed since the last such cell.

    Parameters
    ----------
    *relations : str
        As typed between the dollars. Each is proved, unless `at`, `as_in` or `unchecked` is given.
    when : str or list of str
        Conditions and definitions that the sentences state, under which `relations` hold.
        Add " for all n" to one that the sentence states of every entry.
    at : dict
        Numbers at which to evaluate the relations, by symbol or by the TeX of a name, as in
        ``{"C": model.C, r"\mathbf w": model.coef_[0]}``. The sides are worked out exactly. If
        a number is not whole, each entry of =, ≤ and ≥ must hold to six digits, and one below 1e-12
        may stand for 0. Irrational sides must agree to 100 digits.
        A decimal that is a whole side must be right to its last digit.
    equals : number or array
        With `at`, the value that expressions must have. They stand in place of `relations`.
    as_in : str, Statement, Formula, or a list of them
        Ids of claims above, and formulas of the page. Each relation must say the same as one of
        their conclusions, hypotheses or declared signs. An expression must equal a part of one.
    unchecked : str
        Why the relations cannot be checked. The ledger lists them.
    symbols : str or list
        As for `kernelbook.verify.read`. These come before the page's own.
    **hints
        Such as `given`, `steps` and `witness`, as for `kernelbook.verify.prove`.
    """
    stated, conditions = _listed(relations), _listed(when)
    ways = (at is not None) + (as_in is not None) + bool(unchecked)
    if ways > 1 or (equals is not None and at is None):
        raise ValueError("Give only one of at, as_in and unchecked, and equals only with at.")
    if extra := [*hints] * bool(ways or not stated) + ["when"] * bool(ways and conditions):
        raise ValueError(f"Only a relation that is to be proved takes {', '.join(extra)}.")
    frame: Any = inspect.currentframe()
    scope = [symbols, frame.f_back.f_globals]
    _record([re.sub(r" for all \w$", "", each) for each in conditions], "condition")
    recalled = stated_in(() if as_in is None else as_in)
    for tex in stated:
        if unchecked:
            _record([tex], "unchecked", [unchecked])
        elif as_in is not None:
            _recall(tex, recalled, scope)
        elif at is not None:
            if equals is None:
                require_values(tex, at, scope)
            elif r"\Upsilon" in "".join([tex, *map(str, at)]):
                raise ValueError(r"With equals=, no name can be \Upsilon. Type the equation.")
            else:
                require_values(rf"{_assigned(tex)} = \Upsilon", {**at, r"\Upsilon": equals}, scope)
            _record([tex], "value")
        else:
            _record([tex], "step", [*dict.fromkeys(_proved(tex, conditions, scope, **hints))])
