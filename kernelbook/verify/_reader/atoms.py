"""Nest tokens as they would be typeset: brackets, fractions, fonts, accents and scripts."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from kernelbook.verify._reader.tokens import Ambiguous, Token, is_tex, tokens_of
from kernelbook.verify._syntax.names import GREEK

ACCENTS = {"hat": "hat", "widehat": "hat", "bar": "bar", "overline": "bar", "tilde": "tilde"}
ACCENTS |= {"widetilde": "tilde", "underline": "underline"}
_FONTS = {
    **dict.fromkeys(("mathbf", "boldsymbol", "bm", "vec", "textbf", "pmb", "bf"), "bold"),
    **dict.fromkeys(("mathrm", "mathsf", "operatorname", "rm", "sf", "mathop"), "upright"),
    **dict.fromkeys(("text", "textrm", "textsf", "textnormal", "mbox"), "text"),
    **dict.fromkeys(("mathcal", "mathscr", "cal"), "script"),
    **dict.fromkeys(("mathbb", "mathds", "mathbbm"), "double"),
    **dict.fromkeys(("mathit", "textit"), "italic"),
}
_SWITCHES = ("bf", "rm", "sf", "cal")
_TWO_PARTS = {f"{size}{name}": name for size in ("", "t", "d", "c") for name in ("frac", "binom")}
_BRACKETING = {"norm": "‖", "abs": "|"}
_CLOSERS = dict(zip("([{⦃⟨⌊⌈|‖.", [")]", "])", *"}⦄⟩⌋⌉|‖|"], strict=True))
_MARKS = {"star": "⋆", "prime": "′"}
_REASONS = ("since", "as", "because", "by", "using", "from")
# A remark that opens with such a word, or compares or describes something without giving a reason.
_CONDITION = re.compile(
    r"\W*(?:(for|given|with|assume|suppose|mod|up to)\b"
    r"|.*\b(if|when(ever)?|where|provided|assuming|unless|only|valid|except|long as)\b"
    rf"|(?!\W|({'|'.join(_REASONS)})\b)(?!.*\b(is|are)\b)"
    r".*([=<>∈≻⪰]|symmetric|invertible|singular|definite|positive|negative|nonzero|orthogonal))",
    re.IGNORECASE,
)
_MOST_NESTED = 60


@dataclass(eq=False)
class Atom:
    """A number, word, sign, group, fraction, grid or placeholder, with what is attached to it."""

    kind: str
    # A group's text is its two brackets.
    text: str
    parts: list[list["Atom"]] = field(default_factory=list)
    is_spaced: int = False
    fonts: frozenset[str] = frozenset()
    accents: tuple[str, ...] = ()
    # In the order typed: "_" or "^", and the script.
    scripts: list[tuple[str, list["Atom"]]] = field(default_factory=list)

    def is_sign(self, *signs: str) -> bool:
        return self.kind == "sign" and self.text in signs

    def is_group(self, *brackets: str) -> bool:
        return self.kind == "group" and self.text in brackets

    def script(self, position: str) -> list["Atom"]:
        """All its subscripts or superscripts, with commas between."""
        found = [[Atom("sign", ","), *atoms] for where, atoms in self.scripts if where == position]
        return [atom for atoms in found for atom in atoms][1:]


class Spelling(NamedTuple):
    """What the declared names tell about where words end."""

    # The words that a run of letters consists of.
    split: Callable[[str], list[str]] = lambda run: [run]
    # Whether a word is a name once this subscript, or "⋆", is attached to it.
    has_suffix: Callable[[str, str], bool] = lambda word, suffix: False
    is_name: Callable[[str], bool] = lambda word: False


def spelt(atoms: Sequence[Atom], between: str = "") -> str:
    """The atoms as plain text."""

    def one(atom: Atom) -> str:
        parts = [spelt(part, between) for part in atom.parts]
        text = atom.text
        if atom.kind == "group":
            text = (text[0] + parts[0] + text[1]).replace("⦃", "{").replace("⦄", "}")
        elif parts:
            text = f"{text}({', '.join(parts)})"
        for where, script in [("_", [Atom("word", a)]) for a in atom.accents] + atom.scripts:
            inner = spelt(script, between)
            text += inner if inner in "′ᵀ" else where + (f"({inner})" if script[1:] else inner)
        return between * bool(atom.is_spaced) + text

    return "".join(map(one, atoms)).strip()


def quoted(atoms: Sequence[Atom]) -> str:
    return "'" + spelt(atoms, " ").replace("⏎", ";").replace("⇥", "") + "'"


def split(atoms: Sequence[Atom], *signs: str) -> list[list[Atom]]:
    pieces: list[list[Atom]] = [[]]
    for atom in atoms:
        if atom.is_sign(*signs):
            pieces.append([])
        else:
            pieces[-1].append(atom)
    return pieces


def require_no_script(*atoms: Atom, where: str = "_^") -> None:
    """No part of a text is dropped. A prime may belong to a name."""
    for atom in atoms:
        if any(side in where and spelt(script) != "′" for side, script in atom.scripts):
            raise ValueError(f"{quoted([atom])} has a script that cannot stand there.")


def is_operand(atom: Atom) -> bool:
    return atom.kind != "sign"


def _paired(atoms: list[Atom]) -> list[Atom] | None:
    """Turn bars into groups. A bar that is left over separates, as in p(x | y)."""
    levels: list[list[Atom]] = [[]]
    for k, atom in enumerate(atoms):
        level = levels[-1]
        if not atom.is_sign("|", "‖"):
            level.append(atom)
            continue
        follows_operand = len(level) > (len(levels) > 1) and (
            is_operand(level[-1]) or level[-1].is_sign("!")
        )
        later = sum(other.is_sign(atom.text) for other in atoms[k + 1 :])
        is_between = atom.is_spaced and atoms[k + 1 :] and atoms[k + 1].is_spaced
        # As in (x > 0) | (y > 0).
        is_or = is_between and follows_operand and level[-1].is_group("()") and _relates(level[-1])
        is_bar = not atom.scripts or "=" in spelt(atom.script("_"))
        if follows_operand and len(levels) > 1 and level[0].text == atom.text:
            opener, *inside = levels.pop()
            group = Atom("group", atom.text * 2, [inside], opener.is_spaced, scripts=atom.scripts)
            levels[-1].append(group)
        elif later % 2 != (len(levels) > 1 and level[0].text == atom.text) and not is_or:
            if atom.scripts:
                return None
            _refuse_nested_bars(level, atoms[k:])
            levels.append([atom])
        elif atom.text == "|" and follows_operand and is_bar:
            level.append(Atom("sign", "∣", is_spaced=atom.is_spaced, scripts=atom.scripts))
        else:
            return None
    return levels[0] if len(levels) == 1 else None


def _refuse_nested_bars(before: list[Atom], rest: list[Atom]) -> None:
    """In |2|x| - 1|, the second bar could open a pair and the third close it."""
    ends = [k for k, atom in enumerate(before) if atom.is_group(rest[0].text * 2)]
    inner = before[ends[-1] + 1 :] if ends and not before[ends[-1]].scripts else []
    is_formula = inner and is_operand(inner[0]) and is_operand(inner[-1])
    if is_formula and not _relates(Atom("group", "()", [inner])):
        is_signed = rest[1:] and rest[1].is_sign("+", "-")
        if is_signed or not (inner[0].is_spaced or rest[0].is_spaced):
            text = quoted([*before[ends[-1] :], *rest[:2]])
            raise Ambiguous(text, "bars inside bars, with brackets", "two pairs, with · between")


def _relates(group: Atom) -> bool:
    return any(a.is_sign("=", "!=", "<", "<=", ">", ">=", "&", "∣") for a in group.parts[0])


def _doubled(atoms: list[Atom], closes_first: bool) -> list[Atom]:
    """Join neighbouring bars into ‖. With `closes_first`, not those of |A||B|."""
    found: list[Atom] = []
    for atom in atoms:
        is_pair = found and found[-1].is_sign("|") and not found[-1].scripts and atom.is_sign("|")
        earlier = found[:-1] if is_pair else []
        n_single, n_double = (sum(a.is_sign(bar) for a in earlier) for bar in "|‖")
        closes = closes_first and n_single % 2 and not n_double % 2 and is_operand(found[-2])
        if is_pair and not (atom.is_spaced or closes):
            found[-1] = Atom("sign", "‖", is_spaced=found[-1].is_spaced, scripts=atom.scripts)
        else:
            found.append(atom)
    return found


def _with_bars_paired(atoms: list[Atom]) -> list[Atom]:
    if not any(atom.is_sign("|", "‖") for atom in atoms):
        return atoms
    for attempt in (_doubled(atoms, True), _doubled(atoms, False), atoms):
        if (found := _paired(attempt)) is not None:
            return found
    raise ValueError(f"The bars in {quoted(atoms)} do not pair up.")


class _Nester:
    def __init__(self, text: str, spelling: Spelling) -> None:
        self.is_tex, self.spelling = is_tex(text), spelling
        self.tokens = tokens_of(text)[::-1]
        self.fonts: frozenset[str] = frozenset()
        self.depth = 0

    def peek(self, ahead: int = 0) -> Token:
        return self.tokens[-1 - ahead] if len(self.tokens) > ahead else Token("", "", True)

    def take(self) -> Token:
        if not self.tokens:
            raise ValueError("The text ends too early.")
        return self.tokens.pop()

    def sequence(self) -> list[Atom]:
        """The atoms up to a closing bracket, or the end."""
        self.depth += 1
        if self.depth > _MOST_NESTED:
            raise ValueError("The brackets are nested too deeply.")
        atoms: list[Atom] = []
        fonts = self.fonts
        while self.peek().kind not in ("", "close", "end"):
            if not (atoms and self.attach(atoms[-1])):
                atoms += self.unit(atoms[-1] if atoms else None)
        self.fonts, self.depth = fonts, self.depth - 1
        return _with_bars_paired(atoms)

    def group(self, opener: Token) -> Atom:
        inside = self.sequence()
        closer = self.peek()
        if closer.kind != "close" or closer.text not in _CLOSERS[opener.text]:
            wanted = _CLOSERS[opener.text][0].replace("⦄", "}")
            cause = f"{closer.text!r} is out of place, or a" if closer.kind else "A"
            raise ValueError(f"{cause} {wanted!r} is missing.")
        return Atom("group", opener.text + self.take().text, [inside], opener.is_spaced)

    def unit(self, before: Atom | None = None) -> list[Atom]:
        token = self.take()
        match token.kind:
            case "letters":
                return self.words(token)
            case "word":
                found = [self.word(token.text)]
            case "command":
                found = self.command(token.text)
            case "open":
                found = self.braced(self.group(token), before)
            case "begin":
                found = [Atom("grid", token.text, [self.sequence()])]
                if self.peek()[:2] != ("end", token.text):
                    raise ValueError(rf"An \end{{{token.text}}} is missing.")
                self.take()
            case "sign" if token.text == "#" and self.peek().kind == "number":
                found = [Atom("place", self.take().text)]
            case "sign" | "number":
                found = [Atom(token.kind, token.text, fonts=self.fonts)]
            case _:
                raise ValueError(f"{token.text!r} is out of place.")
        for atom in found[:1]:
            atom.is_spaced = token.is_spaced
        return found

    def word(self, text: str, is_spaced: int = False) -> Atom:
        variant = {"variant"} if re.fullmatch("var(epsilon|phi|theta|rho)", text) else set()
        text = text.removeprefix("var") if variant else text
        return Atom("word", "inf" if text == "infty" else text, [], is_spaced, self.fonts | variant)

    def words(self, token: Token) -> list[Atom]:
        is_upright = "upright" in self.fonts and self.spelling.split(token.text)[1:] == []
        is_whole = is_upright or "text" in self.fonts
        first, *rest = [token.text] if is_whole else self.spelling.split(token.text)
        self.tokens += [Token("word", word, False) for word in reversed(rest)]
        return [self.word(first, token.is_spaced)]

    def braced(self, group: Atom, before: Atom | None) -> list[Atom]:
        """Braces are invisible in LaTeX, unless they hold a list or a function's argument."""
        (inside,) = group.parts
        for k, atom in enumerate(inside):
            if atom.kind == "word" and atom.text in ("over", "choose") and group.text == "{}":
                name = "frac" if atom.text == "over" else "binom"
                return [Atom(name, name, [inside[:k], inside[k + 1 :]])]
        if group.text != "{}" or not self.is_tex or any(atom.is_sign(",") for atom in inside):
            return [group]
        is_argument = before and before.kind == "word" and not self.spelling.is_name(before.text)
        is_function = (
            before and is_argument and before.text[1:] and not GREEK.fullmatch(before.text)
        )
        is_styled = len(inside) == 1 and inside[0].fonts  # as in {\bf A}
        if (is_function or (before and before.is_sign("/", "√"))) and not is_styled:
            after = self.peek()
            is_name = after.kind == "command" and (
                after.text in _FONTS or GREEK.fullmatch(after.text)
            )
            is_factor = is_name or after.kind in ("letters", "number", "open")
            if is_function and (is_factor or after.text in ("^", "_", "′", "ᵀ")):
                raise Ambiguous(
                    quoted([group]), "that it is in brackets", "no more than LaTeX shows"
                )
            return [group]
        is_raised = self.peek().text in ("^", "′", "ᵀ")
        if not inside[1:] or not (is_raised or any(a.is_sign("+", "-", "/") for a in inside)):
            return inside
        is_factor = (before and is_operand(before)) or is_raised or self.peek().text == "_"
        if is_factor and not is_argument:
            raise Ambiguous(quoted([group]), "that it is in brackets", "no more than LaTeX shows")
        return [group]

    def command(self, name: str) -> list[Atom]:
        if name in _SWITCHES:
            self.fonts |= {_FONTS[name]}
            return []
        if name in _FONTS and not (name == "vec" and self.peek().text == "("):
            return self.in_font(_FONTS[name])
        if name in ACCENTS:
            found = self.argument()
            is_one = len(found) == 1 or (found and name == "underline")
            if is_one and ACCENTS[name] == "bar":  # a mean of squares is no square of the mean
                require_no_script(found[0], where="^")
            found = found if is_one else [Atom("group", "{}", [found])]
            if found[0].kind == "sign":
                raise ValueError(f"An accent stands on {quoted(found)}.")
            found[0].accents += (ACCENTS[name],)
            return found
        if name in _TWO_PARTS:
            return [Atom(_TWO_PARTS[name], _TWO_PARTS[name], [self.argument(), self.argument()])]
        if name in _BRACKETING and self.peek().text == "{":
            return [Atom("group", _BRACKETING[name] * 2, [self.argument()])]
        if name == "sqrt" and self.is_tex and self.peek().text != "(":
            degree = self.group(self.take()).parts if self.peek().text == "[" else []
            if self.peek().kind == "number" and self.peek().text[1:]:
                raise Ambiguous(f"√{self.peek().text}", "all of it, in braces", "its first digit")
            return [Atom("root", "sqrt", [self.argument(), *degree])]
        return [self.word(name)]

    def in_font(self, font: str) -> list[Atom]:
        if font == "text" and self.peek(1).text == "(":
            return self.remark()
        if self.peek().text == "*":
            self.take()
        outer, self.fonts = self.fonts, self.fonts | {font}
        found = self.argument()
        self.fonts = outer
        return found

    def remark(self) -> list[Atom]:
        """Words in brackets, as beside a step of a derivation. They need not be mathematics."""
        text, depth = "", 0
        while (token := self.take()).text != "}" or depth > 1:
            depth += (token.text == "{") - (token.text == "}")
            text += " " * token.is_spaced + token.text
        first, *words = re.findall(r"\w+", text) or [""]
        is_reason = first.lower() in _REASONS or words[:1] in (["is"], ["has"])
        names = (word for word in (first, *words) if word != "a" and self.spelling.is_name(word))
        is_described = any(names) and not is_reason
        if is_described or _CONDITION.match(text):
            raise ValueError(f"The remark {text.strip(' {')} is a condition. Put it in given=.")
        return [Atom("remark", re.sub(r"[{}\\#%&_^$]", "", text).strip("() "))]

    def argument(self) -> list[Atom]:
        """As LaTeX takes one: what is in braces, or a single character or command."""
        token = self.peek()
        if token[:2] == ("open", "{"):
            return self.group(self.take()).parts[0]
        if token.kind in ("letters", "number"):
            self.cut(1)
        return self.unit()

    def cut(self, length: int) -> None:
        """Part the next token after this many characters."""
        kind, text, is_spaced = self.take()
        rest = tokens_of(text[length:])[::-1]
        self.tokens += [*rest, Token(kind, text[:length], is_spaced)]

    def attach(self, atom: Atom) -> bool:
        """Give the atom the script or accent that comes next, if one does."""
        kind, text, is_spaced = self.peek()
        if atom.kind == "sign" and atom.text not in "|‖∑∏∇∂":
            return False
        if kind == "accent" and atom.kind != "sign":
            atom.accents += (self.take().text,)
        elif kind == "sign" and (text in ("′", "ᵀ") or (text == "*" and self.is_star(atom))):
            self.take()
            atom.scripts.append(("^", [Atom("sign", text.replace("*", "⋆"))]))
        elif kind == "sign" and text in ("^", "**", ".^"):
            self.take()
            exponent = self.exponent(text == "**" or not self.is_tex, atom)
            for first in exponent[: text == ".^"]:
                first.fonts |= {ENTRYWISE}
            atom.scripts.append(("^", exponent))
        elif kind == "sign" and text == "_":
            self.take()
            self.subscript(atom)
        elif kind == "number" and not is_spaced and atom.kind == "word" and not atom.scripts:
            # As in x1 and log2.
            if not text.isdigit() or self.is_tex and not self.spelling.has_suffix(atom.text, text):
                return False
            atom.scripts.append(("_", [Atom("number", self.take().text, fonts=GLUED)]))
        else:
            return False
        return True

    def is_star(self, atom: Atom) -> bool:
        after = self.peek(1)
        is_product = not after.is_spaced and after.kind in ("number", "letters", "command", "open")
        if self.peek().is_spaced or not self.spelling.has_suffix(atom.text, "⋆"):
            return False
        return not is_product

    def script_in_brackets(self) -> list[Atom] | None:
        if self.peek().text == "{":
            return self.argument()
        return self.group(self.take()).parts[0] if self.peek().text == "(" else None

    def subscript(self, atom: Atom) -> None:
        kind, run, _ = self.peek()
        if kind == "letters" and (run in ACCENTS or run in _MARKS):
            self.take()
            atom.accents += (ACCENTS[run],) if run in ACCENTS else ()
            atom.scripts += [("^", [Atom("sign", _MARKS[run])])] if run in _MARKS else []
            return
        if (script := self.script_in_brackets()) is None and kind == "letters":
            # The indices of K_nm, but only the first letter of a_nt_n.
            if not self.spelling.has_suffix(atom.text, run):
                ends = (k for k in range(1, len(run)) if self.spelling.split(run[k:])[1:])
                names = (k for k in range(1, len(run)) if self.spelling.is_name(run[k:]))
                self.cut(min([*ends, *names, len(run)]))
            script = self.accented([self.word(self.take().text)])
        atom.scripts.append(("_", self.accented(self.unit()) if script is None else script))

    def accented(self, atoms: list[Atom]) -> list[Atom]:
        while atoms and self.peek().kind == "accent":
            atoms[-1].accents += (self.take().text,)
        return atoms

    def exponent(self, is_plain: bool, base: Atom) -> list[Atom]:
        if self.peek().text == "{":
            found = self.argument()
            is_bracket = len(found) == 1 and found[0].is_group("()") and not found[0].scripts
            if is_bracket and not found[0].parts[0][1:]:
                found[0].fonts |= {ORDER}
            return [Atom("sign", "⋆") if a.is_sign("*") and not found[2:] else a for a in found]
        if self.peek().text == "*":
            self.take()
            return [Atom("sign", "⋆")]
        sign = self.unit() if self.peek().text in ("-", "+") else []
        kind, run, _ = self.peek()
        if sign and kind == "close":  # as in the limit at 0^+
            return sign
        if sign and self.peek().is_spaced:
            raise Ambiguous(f"^{sign[0].text}", "a part of a number, [x]_+", "a power, in braces")
        if kind == "letters" and run[0] == "T" and not self.spelling.is_name(run) and run != "Tr":
            self.cut(1)
        found = self.accented(self.unit())
        if not found or found[-1].text in ("T", "ᵀ") or base.kind == "sign":
            return sign + found
        if not is_plain:
            if self.peek().text == "^" and self.peek(1).text not in ("T", "ᵀ"):
                raise Ambiguous("a^b^c", "(a^b)^c", "a^{b^c}")
            return sign + found
        last = found[-1]
        is_function = last.kind == "word" and last.text[1:] and not self.spelling.is_name(last.text)
        is_function = is_function or self.spelling.has_suffix(last.text, "(")
        if is_function and self.peek()[1:] == ("(", False):
            found += self.unit()
        # As in Python, 2^x^2 and 2^x_1 have one exponent each.
        while self.peek().text in ("^", "**", "_") and self.peek(1).text != "T":
            if last.kind != "word" and self.peek().text == "_" or not self.attach(found[-1]):
                break
        return sign + found


# The font of a superscript such as {(k)}, which may number an iterate or a derivative.
ORDER = "order"
# The font of an exponent after MATLAB's ".^".
ENTRYWISE = "entrywise"
# The font of digits that follow a word with no underscore.
GLUED = frozenset({"glued"})


def atoms_of(text: str, spelling: Spelling | None = None) -> list[Atom]:
    nester = _Nester(text, spelling or Spelling())
    atoms = nester.sequence()
    if nester.tokens:
        raise ValueError(f"{nester.peek().text.replace('⦄', '}')!r} is out of place.")
    return atoms
