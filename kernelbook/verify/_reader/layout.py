"""Tell what lays text out from what parts it: line breaks, alignment, wide spaces, quantifiers."""

import re
from collections.abc import Iterator, Sequence

from kernelbook.verify._reader.atoms import Atom, quoted, require_no_script, spelt
from kernelbook.verify._reader.tokens import Ambiguous

RELATIONS = ("=", "!=", "<", "<=", ">", ">=", "≈", "≻", "⪰", "≺", "⪯", "∈")
KEYWORDS = frozenset(
    {"and", "or", "not", "if", "then", "implies", "iff", "is", "in", "for", "all", "each", "every"}
    | {"subject", "to", "s.t.", "over", "where", "with", "otherwise", "else", "choose"}
    | {"minimize", "maximize", "minimise", "maximise"}
)
_BEGINS_OPERAND = ("∑", "∏", "∇", "∂", "√", "¬")
# One character for each atom, so that a pattern can find a quantifier.
_CODES = {
    "∀": "A",
    "for": "f",
    "all": "a",
    "each": "a",
    "every": "a",
    "1": "1",
    "∈": "e",
    "in": "e",
}
_RANGE = r"(?:=1,?(?:2,)?…,?.|e\{)"
_QUANTIFIER = re.compile(
    rf"(?:A|fa)x(?:,x(?![=<]))*{_RANGE}?(?=[,;:⇥⏎a-zA-Z(\d-]|$)|f?x(?:,x)*=1,?(?:2,)?…,?.|fx{_RANGE}"
)


def _code(atom: Atom) -> str:
    if atom.text in _CODES and not atom.scripts:
        return _CODES[atom.text]
    if atom.kind == "word":
        is_letter = len(atom.text) == 1 and not atom.script("_") and "bold" not in atom.fonts
        return "x" if is_letter else "w"
    if atom.kind == "group":
        return "{" if re.fullmatch(r"[({]1,?(2,)?…,?\w[})]", spelt([atom])) else "("
    return atom.text if atom.text in tuple(",;:⇥⏎=…-2") else "<" if atom.text in RELATIONS else "s"


def _quantifier(atoms: Sequence[Atom], code: str) -> Atom:
    """Its parts are the letters, and the end of their range if that is given."""
    letters = [a for a, c in zip(atoms, re.split("[=e]", code)[0], strict=False) if c == "x"]
    require_no_script(*atoms, where="^")
    last = atoms[-1].parts[0][-1:] if "{" in code else list(atoms[-1:]) if "…" in code else []
    return Atom("quantifier", "∀", [letters, last], is_spaced=True)


def _with_quantifiers(atoms: list[Atom]) -> list[Atom]:
    if (
        atoms
        and atoms[-1].is_group("()")
        and "=1," in spelt(atoms[-1:])
        and atoms[1:]
        and re.fullmatch(_QUANTIFIER, "".join(map(_code, atoms[-1].parts[0])))
    ):
        atoms = atoms[:-1] + atoms[-1].parts[0]
    for found in reversed(list(_QUANTIFIER.finditer("".join(map(_code, atoms))))):
        start, end = found.span()
        if "…" in found[0] and atoms[end:] and atoms[end].is_sign("+", "-"):
            raise ValueError(
                f"An index runs over every position; got {quoted(atoms[start : end + 2])}."
            )
        is_again = not start and spelt(atoms[end + 1 : end + 2]) == spelt(atoms[end - 1 : end])
        if "…" not in found[0] and re.match(",x[<=]", found.string[end:]) and not is_again:
            text = quoted(atoms[start : end + 4])
            raise Ambiguous(text, "a condition, after 'if'", "a new statement, ;")
        atoms[start:end] = [_quantifier(atoms[start:end], found[0])]
    return atoms


def _ends_operand(atom: Atom) -> bool:
    if atom.kind == "word":
        is_operator = atom.text in ("min", "max")
        return atom.text not in KEYWORDS and not is_operator
    return atom.kind != "sign" or atom.is_sign("!")


def _parts_here(before: Atom, after: Sequence[Atom]) -> bool:
    """Whether a line break or a wide space stands between two statements."""
    first = after[0]
    if not _ends_operand(before) or first.kind in ("remark", "quantifier"):
        return False
    if first.is_sign("-"):
        end = next((k for k, atom in enumerate(after) if atom.is_sign("⏎", ",")), len(after))
        return any(atom.is_sign(*RELATIONS) for atom in after[:end])
    if first.kind == "word":
        return first.text not in KEYWORDS - {"not"}
    return first.kind != "sign" or first.is_sign(*_BEGINS_OPERAND)


def _is_conjunction(atoms: Sequence[Atom], k: int, is_tex: bool) -> bool:
    """Whether the & at this place means "and", as in Python."""
    if k == 0 or k + 1 == len(atoms):
        return False
    if is_tex:
        return atoms[k - 1].is_group("()") and atoms[k + 1].is_group("()")
    return atoms[k - 1].kind != "sign" and not atoms[k + 1].is_sign(*RELATIONS)


def _unaligned(atoms: Sequence[Atom], is_tex: bool) -> Iterator[Atom]:
    """A tab counts as a wide space between two operands, and before a minus that opens a line."""
    for k, atom in enumerate(atoms):
        if not atom.is_sign("&") or _is_conjunction(atoms, k, is_tex):
            yield atom
        elif 0 < k < len(atoms) - 1:
            before, after = atoms[k - 1], atoms[k + 1]
            if before.is_sign("⏎") if after.is_sign("-") else _ends_operand(before):
                yield Atom("sign", "⇥")


def without_layout(atoms: Sequence[Atom], is_tex: bool) -> list[Atom]:
    """The atoms, with a semicolon for each break or wide space that parts two statements."""
    words = [atom for atom in atoms if atom.kind == "word" and atom.text in KEYWORDS]
    require_no_script(*(word for word in words if not word.text.startswith("m")))
    if not any(atom.kind == "sign" or atom.text == "for" for atom in atoms):
        return list(atoms)
    kept = _with_quantifiers([*_unaligned(atoms, is_tex)])
    found: list[Atom] = []
    for k, atom in enumerate(kept):
        if not atom.is_sign("⏎", "⇥"):
            found.append(atom)
        elif found and found[-1].is_sign(","):
            found[-1] = Atom("sign", ";")
        elif found and kept[k + 1 :] and _parts_here(found[-1], kept[k + 1 :]):
            if kept[k - 1].is_sign("⏎") and kept[k + 1].is_sign("-"):
                raise Ambiguous(
                    "An indented line that begins with -", "more terms", "a new statement, ;"
                )
            rest = [a for a in kept[k + 1 : k + 3] if not a.is_sign("⏎", ".", ",", ";")]
            if atom.is_sign("⇥") and len(rest) == 1 and rest[0].is_group("()"):
                raise Ambiguous(quoted(rest), "a condition, for given=", "a statement or a label")
            found.append(Atom("sign", ";"))
    return found
