"""Typeset the names of symbols, so that no two things look alike."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import lru_cache
from itertools import count

from kernelbook.verify._syntax.plain import keeping_bold, plain
from kernelbook.verify._syntax.sizes import unsized
from kernelbook.verify._syntax.tree import (
    APPLIED,
    FUNCTIONS,
    WHOLE,
    Dim,
    Label,
    Node,
    dims,
    node,
    simple_dims,
    unknowns,
    walk,
)

# A subscript that reads as the position of an entry.
ENTRY = re.compile(r"[1-9ijklmn](,?[1-9ijklmn])?")
GREEK = re.compile(
    "alpha|beta|gamma|delta|(var)?epsilon|zeta|eta|theta|kappa|lambda|mu|nu|xi|pi|rho|sigma|tau|"
    "(var)?phi|chi|psi|omega|ell|Gamma|Delta|Theta|Lambda|Pi|Sigma|Phi|Psi|Omega"
)
_ACCENTS = ("hat", "bar", "tilde")
# What a reader takes for a known function, in any font and case.
_STANDARD = FUNCTIONS | {"ln", "det", "tr", "trace", "inv", "diag", "vec", "tril", "lim", "pr"}
# The bold of a name's own letter, which may stand under accents. An entry goes without it.
_OWN_BOLD = re.compile(r"^((?:\\(?:wide)?(?:hat|bar|tilde|overline) ?\{?)*)\\(mathbf|boldsymbol)\b")


def _letters(word: str, bold: bool) -> str:
    if GREEK.fullmatch(word):
        return rf"\boldsymbol{{\{word}}}" if bold else "\\" + word
    if bold:
        return rf"\mathbf{{{word}}}"
    return rf"\mathrm{{{word}}}" if len(word) > 1 and word.isalpha() else word


def filled(template: str, values: Sequence[str]) -> str:
    """Put the values for #1, #2 and so on."""
    return re.sub(r"#(\d)", lambda place: values[int(place[1]) - 1], template)


def typeset(label: Label, bold: bool = False, index: str = "") -> str:
    """Return the LaTeX of a name, with `index` joining any subscript that it has."""
    if label.tex is not None:
        if not index:
            return label.tex
        light = label.tex if bold else _OWN_BOLD.sub(r"\1", label.tex)
        return rf"({light})_{{{index}}}" if "_" in light else rf"{light}_{{{index}}}"
    stem, *suffixes = label.name.rstrip("'").split("_")
    text = _letters(stem, bold)
    for accent in (suffix for suffix in suffixes if suffix in _ACCENTS):
        text = rf"\{accent}{{{text}}}"
    below = [
        suffix if re.fullmatch("[ijklmn]{2}", suffix) else _letters(suffix, bold=False)
        for suffix in suffixes
        if suffix not in (*_ACCENTS, "star")
    ]
    if below or index:
        text += "_{" + ",".join([*below, index] if index else below) + "}"
    above = r"\star" * ("star" in suffixes) + r"\prime" * label.name.count("'")
    return f"{text}^{{{above}}}" if above else text


def as_named(call: Node) -> Node:
    """An unknown function at its arguments, as the defined function that prints like it."""
    arguments = call.args[1:]
    places = enumerate(zip(call.data.arguments[1:], arguments, strict=True), 1)
    lifted = "".join(f"#{k}" for k, (old, new) in places if old.shape != new.shape)
    label = call.data._replace(family=APPLIED, arguments=arguments, entry=lifted or None)
    return node("named", call, shape=call.shape, data=label)


def is_call(part: Node) -> bool:
    return part.op in ("named", "apply") and bool(part.data.function)


def is_elsewhere(body: Node, variable: Node) -> bool:
    """Whether a derivative, such as that of f(y) by x, may be taken for one at a point."""
    return is_call(body) and set(unknowns(variable)).isdisjoint(unknowns(body))


def visible(*roots: Node) -> list[Node]:
    """The nodes that are printed: all but what stands behind a defined name."""
    seen: dict[Node, None] = {}
    pending = list(roots[::-1])
    while pending:
        if (current := pending.pop()) not in seen:
            seen[current] = None
            shown = {"apply": current.args[1:], "limit": current.args[:2]}.get(current.op)
            shown = current.data.arguments if current.op == "named" else shown or current.args
            pending += shown[::-1]
    return list(seen)


def _bare(tex: str) -> str:
    return re.sub(r"[{} ]", "", tex)


@lru_cache(maxsize=20_000)
def _in_text(tex: str) -> str:
    """What is left of a name in a terminal, which has no fonts."""
    return plain(_unbraced(tex)).replace(" ", "")


@lru_cache(maxsize=20_000)
def _at_best(tex: str) -> str:
    """The same, if its bold is kept."""
    return plain(keeping_bold(tex)).replace(" ", "")


def _unbraced(tex: str) -> str:
    return re.sub(r"\{(\{\\?\w+\})\}", r"\1", tex)


def _head(template: str) -> str:
    """What stands before the bracket of a function."""
    return _in_text(template).partition("(")[0]


def require_own_name(template: str) -> None:
    """A verdict about a function that prints like a known one would be read as about that."""
    if (head := re.split("[(#]", _in_text(template))[0]).lower() in _STANDARD:
        raise ValueError(f"A function of your own cannot be called {head}. Rename it.")


def _sizes_of(parts: Sequence[Node]) -> list[Node]:
    """The sizes in the shapes of these parts. Any may be printed, as the end of a sum is."""
    lengths = dict.fromkeys(dim for part in parts for dim in simple_dims(part.shape))
    return [node("size", data=dim) for dim in lengths if isinstance(dim, str)]


def _own_tex(name: Node) -> str:
    if name.op == "size":
        return typeset(Label(name.data))
    return typeset(name.data, bold=name.op != "unit" and not name.is_scalar)


def look(name: Node) -> str:
    """How a name prints by itself."""
    return r"\pi" if name.op == "pi" else _own_tex(name).replace(r"\var", "\\")


def _meaning(part: Node) -> Hashable:
    """Symbols of one name and shape are the same letter, whatever each proof declares of it."""
    if part.op == "symbol":
        return part.data.name, part.shape
    if part.op == "unit":
        return "index", part.data.name, part.shape
    if part.op == "named" and part.data.function:
        return part.data.function  # Its arguments tell its values apart.
    return part.op if part.op in ("eye", "ones", "zeros") else part


class Scope:
    """The names among formulas that are read together.

    Print them all once and call `settle`. From then on, `mark` underlines the second of any two
    things that would look alike, and keeps the bold that alone tells two apart in plain text.
    """

    def __init__(self, roots: Sequence[Node]) -> None:
        self.roots, self._parts = roots, visible(*roots)
        lengths = {side for part in self._parts for side in part.shape} - {1, *WHOLE}
        lengths |= {*dims(*self._parts)}
        # The verdict names a lone symbolic size, and no fixed one.
        is_evident = len(lengths) < 2 and not any(isinstance(side, int) for side in lengths)
        self._unsized = set() if is_evident else unsized(roots)
        arrays = (p for p in walk(*roots) if p.op in ("symbol", "named") and not p.is_scalar)
        self._arrays = {array.data.name for array in arrays}
        names = [part for part in self._parts if part.op in ("symbol", "named", "size", "unit")]
        names += _sizes_of(walk(*roots))
        calls = [as_named(part) for part in self._parts if part.op == "apply"]
        self._names = {_bare(_own_tex(name)) for name in names + calls}
        # An index of summation must not capture a name, nor a letter in a subscript.
        labels = [name.data for name in names if name.op != "size"]
        entries = [label.entry or "" for label in labels]
        entries += [typeset(Label(label.row)) for label in labels if label.row]
        written = " ".join([*map(_own_tex, names + calls), *entries])
        loose = re.sub(r"\\(mathrm|text)\{\w+\}|\\[a-zA-Z]+", "", written)
        self.letters = frozenset(re.findall("[a-z]", loose)) | {"e"}  # Euler's, or a unit vector
        self._heads = {_head(call.data.function[0]) for call in filter(is_call, names + calls)}
        # These need no bracket, as in "ln x".
        self._words = {t for name in names if (t := _in_text(_own_tex(name))).lower() in _STANDARD}
        self._in_text: dict[str, dict[str, set[Hashable]]] = defaultdict(dict)
        self._kept_bold: set[Hashable] = set()
        self._users: dict[str, dict[Hashable, None]] = defaultdict(dict)
        self._ranks: dict[Hashable, int] = {}
        self._underlines: dict[Hashable, int] = {}
        for name in names:
            self.mark(name, _own_tex(name))
        for call in filter(is_call, names + calls):  # whatever their arguments are
            self._note(call.data.function[0], _meaning(call))
        self._like_entries: set[Hashable] = set()  # of an array, whether or not those are printed
        rows, sizes = {label.row for label in labels}, dims(*roots)
        for name in (name for name in names if name.op in ("symbol", "named") and name.is_column):
            stem, _, below = name.data.name.partition("_")
            is_placed = (ENTRY.fullmatch(below) or below in sizes) and name.data.tex is None
            if is_placed and stem in (self._arrays if name.is_scalar else rows):
                self._like_entries.add(_meaning(name))

    def has_name(self, tex: str) -> bool:
        return tex in self._names

    def has_vector(self, name: str) -> bool:
        """Whether an array has this name in the code, or prints as if it had."""
        return name in self._arrays or _bare(typeset(Label(name), bold=True)) in self._names

    def has_function(self, tex: str) -> bool:
        return any(
            name.startswith((f"{_bare(tex)}(", rf"{_bare(tex)}\left(")) for name in self._names
        )

    def reads_as_call(self, first: str, second: str) -> bool:
        """Whether two factors, in LaTeX or in plain text, look like a function's value."""
        is_bracketed = re.match(r"(\\left|\\bigl)?\(|\\t?frac", second)  # as plain text has it
        heads = self._words | (self._heads - {""} if is_bracketed else set())
        last = plain(_unbraced(first)).replace("\u0332", "") if heads else ""
        return any(re.search(rf"(?<!\w){re.escape(head)}$", last) for head in heads)

    def needs_size(self, part: Node) -> bool:
        """Whether a reader could take an identity, ones or zeros for those of another size."""
        if part.op == "zeros":
            users = (other.op for other in self._parts if part in other.args)
            is_factor = not part.is_column and not {"T", "matmul"}.isdisjoint(users)
            return is_factor or part in self._unsized
        ops = ("ones", "spread") if part.op in ("ones", "spread") else (part.op,)
        if len({other.shape for other in self._parts if other.op in ops}) > 1:
            return True
        return part in self._unsized

    @staticmethod
    def sizes_shown(root: Node) -> set[Dim]:
        """The lengths that a reader can tell from the arrays whose entries a summand shows."""
        if root.is_scalar:
            return set()
        if is_call(root) and (label := (as_named(root) if root.op == "apply" else root).data).entry:
            # A function of numbers, at each entry of a column.
            return {dim for arg in label.arguments for dim in Scope.sizes_shown(arg)}
        if root.op in ("symbol", "named", "literal", "block", "apply"):
            return set(root.shape)
        return {dim for arg in root.args for dim in Scope.sizes_shown(arg)}

    def _note(self, tex: str, meaning: Hashable) -> None:
        self._users[_at_best(tex)][meaning] = None
        self._in_text[_in_text(tex)].setdefault(_at_best(tex), set()).add(meaning)

    def mark(self, part: Node, tex: str, is_row: bool = False) -> str:
        meaning = ("row", _meaning(part)) if is_row else _meaning(part)
        self._note(tex, meaning)
        # Notation that everyone knows keeps its look, and then arrays do.
        self._ranks[meaning] = (part.op in ("symbol", "named")) * (1 + part.is_scalar)
        depth = self._underlines.get(meaning, 0)
        tex = keeping_bold(tex) if meaning in self._kept_bold else tex
        return r"\underline{" * depth + tex + "}" * depth

    def settle(self) -> None:
        alike = (looks.values() for looks in self._in_text.values() if len(looks) > 1)
        self._kept_bold = {meaning for looks in alike for users in looks for meaning in users}
        for meaning in sorted(self._ranks, key=self._ranks.__getitem__):
            rivals = (
                other for users in self._users.values() if meaning in users for other in users
            )
            used = {self._underlines.get(other) for other in rivals}
            depths = count(int(meaning in self._like_entries))
            self._underlines[meaning] = next(depth for depth in depths if depth not in used)
