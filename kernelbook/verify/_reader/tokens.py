"""Split LaTeX, Unicode, plain text or a mixture into tokens, with one spelling for each sign."""

import re
import unicodedata
from itertools import pairwise
from typing import NamedTuple

MAX_LENGTH = 60_000
TIMES = ("*", "·", "•", "×", "@")
# How a token is spaced if LaTeX would show a gap before it.
THIN = 2


class Ambiguous(ValueError):
    """Text that has two meanings."""

    def __init__(self, text: str, first: str, second: str) -> None:
        super().__init__(f"{text} could mean {first} or {second}. Write the one that you mean.")


class Token(NamedTuple):
    # Such as "number", "letters", "command", "sign", "open", "close" or "accent".
    kind: str
    text: str
    is_spaced: int


def _table(**spellings: str) -> dict[str, str]:
    return {each: name for name, listed in spellings.items() for each in listed.split()}


# Each sign, and its other spellings.
_SIGNS = {
    spelling: line.split()[0]
    for line in r"""
        = == := \equiv \coloneqq \triangleq \doteq ≡ ≔ ≜
        != ≠ \ne \neq ~= /=
        <= ≤ ⩽ ≦ =< \le \leq \leqslant \leqq
        >= ≥ ⩾ ≧ \ge \geq \geqslant \geqq
        < \lt
        > \gt
        ≈ \approx \simeq ≃
        ≻ \succ
        ⪰ \succeq \succcurlyeq ≽
        ≺ \prec
        ⪯ \preceq \preccurlyeq ≼
        ∈ \in
        - − – ‐ ‑
        ± \pm +- +/-
        · \cdot ⋅ ∙
        • \bullet
        × \times
        * \ast ∗
        ⊙ \odot \circ ∘ .*
        ⊗ \otimes
        / \div ÷ ⁄ ∕ ./
        ⟹ \implies \Rightarrow \Longrightarrow => ==> ⇒
        ⟺ \iff \Leftrightarrow \Longleftrightarrow <=> ⇔
        ∧ \land \wedge
        ∨ \lor \vee
        ¬ \neg \lnot
        ∀ \forall
        ∣ \mid
        | \vert
        ‖ \| \Vert ∥
        ~ \sim ∼
        → \to \rightarrow \longrightarrow ->
        … \dots \ldots \cdots ...
        : \colon
        ⋆ \star ★
        ′ \prime ' ’
        ᵀ \top \intercal .T ⊤
        ∂ \partial
        ∇ \nabla
        ∑ \sum
        ∏ \prod
        √
        % \%
        .^
        ⇥ \quad \qquad
        ⏎ \\ \cr
    """.strip().splitlines()
    for spelling in line.split()
}
_OPENING = {"\\{": "⦃", "\\lbrace": "⦃", "\\lbrack": "[", "\\langle": "⟨", "\\lvert": "|"}
_OPENING |= {"\\lVert": "‖", "\\lfloor": "⌊", "\\lceil": "⌈"} | {b: b for b in "([{⟨⌊⌈"}
_CLOSING = {"\\}": "⦄", "\\rbrace": "⦄", "\\rbrack": "]", "\\rangle": "⟩", "\\rvert": "|"}
_CLOSING |= {"\\rVert": "‖", "\\rfloor": "⌋", "\\rceil": "⌉"} | {b: b for b in ")]}⟩⌋⌉"}
_COMBINING = _table(hat="\u0302", bar="\u0304 \u0305", tilde="\u0303", underline="\u0332")
_COMMANDS = {"ϕ": "varphi", "ϵ": "varepsilon", "ϑ": "vartheta", "ϱ": "varrho"}
_COMMANDS |= {"ℓ": "ell", "∞": "infty", "∫": "int"}
_STYLES = {"BOLD": "mathbf", "SCRIPT": "mathcal", "DOUBLE-STRUCK": "mathbb"}

_DISPLAY = r"\{(?:equation|align|aligned|gather|gathered|split|multline|eqnarray)\*?\}"
# Where one displayed formula ends and another begins.
_BETWEEN = re.compile(rf"(?:\$|(?<!\\)\\[\])]|\\end{_DISPLAY})\s*(?:\$|\\[(\[]|\\begin{_DISPLAY})")
_ONE_STATEMENT = re.compile(r"\\begin\{multline.*?\\end\{multline", re.S)
_COMPARES = re.compile(r"[=<>≤≥≠]|\\(?:[lgn]eq?|in)\b")
_PIECE = re.compile(r"\\(?:text|begin|end)\{[^{}]*\}|\\[A-Za-z]+|\S")
_JOINT = re.compile(r"[+&,;]|\\(?:text|begin|end)\{.*")
# Layout, numbering and module names, which are no part of a formula.
_LAYOUT = re.compile(
    r"\\(?:label|tag\*?|[hv]space\*?|[hv]?phantom)\{[^{}]*\}"
    r"|\\(?:no(?:number|tag)|(?:no)?limits|(?:display|text|script)style|small)(?![A-Za-z])"
    r"|(?<!\\)\\[,;:!> ()[\]]|\$|`|(?<=\\\\)\[[\d.]+(?:ex|em|pt)\]"
    rf"|\\(?:begin|end){_DISPLAY}"
    r"|\b(?:(?:np|numpy|math|sp|sympy|scipy|special|linalg)\.)+(?=[A-Za-z(])"
)
# Wide gaps, in LaTeX and between two comparisons of plain text.
_GAP = re.compile(r"\\hspace\*?\{[^{}-]*\}|(?:(?<!\\)\\[;: ]\s*){3,}")
_PLAIN_GAP = re.compile(r"([=<>≤≥≠][^\n=<>≤≥≠]*?\w)(?: {3,}|\t+)(?=\w[^\n]*[=<>≤≥≠])")
_THIN_GAP = re.compile(r"(?<!\\)\\[,;: ]")
# Without a point, and beside LaTeX or another e, 2e-1 may hold Euler's number.
_LIKE_EULER = re.compile(r"(?<![\d.])(?!1e)\d+e[-+]\d+")
# A tag that holds more than a label is a remark.
_WORDY_TAG = re.compile(r"\\tag\*?\{([^{}]*[ $=<>\\][^{}]*)\}")
_SIZED = r"\\(?:left|right|middle|[bB]igg?[lrm]?)(?![A-Za-z])"
_LONG_SIGNS = sorted((s for s in _SIGNS if s[1:] and s[0] != "\\"), key=len, reverse=True)
_TOKEN = re.compile(
    r"(?P<space>[^\S\n]*)\0*(?:"
    r"\\(?P<edge>begin|end)\{(?P<grid>\w+)\}(?:(?<=\{array\})\{[lcr| ]+\})?"
    r"|(?P<number>(?:\d+(?:\.(?![.*/^T])\d*)?|\.\d+)(?:[eE][-+]?\d+)?)"
    r"|(?P<letters>s\.\s?t\.|[A-Za-z]+)"
    rf"|(?P<size>{_SIZED}\s*)?(?P<other>{'|'.join(map(re.escape, _LONG_SIGNS))}"
    r"|\*\*|\\[A-Za-z]+|\\.|[^\s\0]|\n))",
    re.S,
)


def is_tex(text: str) -> bool:
    """Whether the text is LaTeX, in which bold tells names apart and spaces say nothing."""
    return bool(re.search(r"\\|[_^]\{", text))


def _letter(character: str) -> str:
    """A Greek or styled letter as a command. A NUL ends one without being a space."""
    name, plain = unicodedata.name(character, ""), unicodedata.normalize("NFKC", character)
    if character in _COMMANDS:
        return f"\\{_COMMANDS[character]}\0"
    if not plain.isalnum() or len(plain) > 1:
        return character
    words = unicodedata.name(plain).split()
    if words[0] == "GREEK":
        greek = words[-1].lower().replace("lamda", "lambda")
        plain = f"\\{greek.title() if 'CAPITAL' in words else greek}\0"
    fonts = [font for style, font in _STYLES.items() if style in name]
    return f"\\{fonts[0]}{{{plain}}}" if fonts else plain


def _script_of(character: str) -> str:
    position = unicodedata.decomposition(character).partition(" ")[0]
    return {"<super>": "^", "<sub>": "_"}.get(position, "") if character != "ᵀ" else ""


def _without_unicode(text: str) -> str:
    if mixed := re.search(r"(?<![\w.^])\d+ +[¼-¾⅐-⅞]", text):
        raise Ambiguous(f"'{mixed[0]}'", "a mixed number", "a product")
    text = re.sub(r"(?<![\d.])(\d+)([¼-¾⅐-⅞])", r"(\1+\2)", unicodedata.normalize("NFC", text))
    text = re.sub("[¼-¾⅐-⅞]", lambda found: f"({unicodedata.normalize('NFKC', found[0])})", text)
    pieces, script = [], ""
    for character in text:
        if unicodedata.category(character) == "Cf":
            continue
        if (position := _script_of(character)) != script:
            pieces.append("}" * bool(script) + (position and position + "{"))
            script = position
        if character.isascii() or character in _SIGNS:
            pieces.append(character)
        else:
            parts = unicodedata.normalize("NFKD" if script else "NFD", character)
            pieces += map(_letter, parts)
    return "".join(pieces) + "}" * bool(script)


def _other(text: str, size: str) -> tuple[str, str]:
    """The kind and the spelling of what is neither a number nor a run of letters."""
    sign, size = _SIGNS.get(text, text), size.strip()
    if sign in "|‖." and size in (r"\left", r"\right"):
        return "open" if size == r"\left" else "close", sign
    if sign in "|‖" and size[-1:] in ("l", "r"):
        return "open" if size[-1] == "l" else "close", sign
    if sign == "|" and size.endswith(("middle", "m")):
        return "sign", "∣"
    for kind, table in (("open", _OPENING), ("close", _CLOSING), ("accent", _COMBINING)):
        if text in table:
            return kind, table[text]
    return ("command", sign[1:]) if re.fullmatch(r"\\[A-Za-z]+", sign) else ("sign", sign)


def _is_joint(token: str, operands: str) -> bool:
    """Whether a token ties two lines together. The signs of `operands` do not."""
    sign = _SIGNS.get(token, token)
    return sign not in operands and (token in _SIGNS or bool(_JOINT.fullmatch(token)))


def _refuse_run_on_lines(text: str) -> None:
    """LaTeX takes a new line for a space, where its author may have begun a statement."""
    lines = re.sub(r"_\{[^{}]*\}|\\(?:label|tag)\{[^{}]*\}", "", text).splitlines()
    for first, second in pairwise(filter(None, map(str.strip, lines))):
        last, following = re.split(r"\\\\|⏎", first)[-1], re.split(r"\\\\|⏎", second)[0]
        if _COMPARES.search(last) and _COMPARES.search(following):
            end, start = _PIECE.findall(last)[-1], _PIECE.findall(following)[0]
            if not (_is_joint(end, "|‖′ᵀ") or _is_joint(start, "-|‖∑∏∇∂√")):
                where = f"The new line before {following!r}"
                raise Ambiguous(where, "a product", "a new statement, ;")


def tokens_of(text: str) -> list[Token]:
    if len(text) > MAX_LENGTH:
        raise ValueError(f"The text is longer than {MAX_LENGTH:,} characters.")
    if (number := _LIKE_EULER.search(text)) and (is_tex(text) or re.search(r"\be\b", text)):
        raise Ambiguous(f"'{number[0]}'", "a power of ten, as in 2·10^{-1}", "a multiple of e, 2·e")
    if run_on := re.search(r"\d\. +[A-Za-z(]|\\log_(?!10)\d\d", text):
        raise Ambiguous(f"'{run_on[0]}'", "one number", "a number that ends sooner")
    if grouped := re.search(r"\d,0\d\d\b", text):
        raise Ambiguous(f"'{grouped[0]}'", "one number, without its comma", "two")
    if re.search(r"\b(np|numpy)\.m(ax|in)\b", text):
        raise ValueError("The language has no maximum over entries. For two, write max(a, b).")
    text = _ONE_STATEMENT.sub(lambda lines: lines[0].replace("\\\\", " "), text)
    text = _BETWEEN.sub(" ⏎ ", text.replace("$$", "$"))
    if not is_tex(text):
        text = _PLAIN_GAP.sub(r"\1 ⇥ ", text)
    else:
        _refuse_run_on_lines(text)
        if "~=" in text:
            raise Ambiguous("~= in LaTeX", "a space and =", "≠")
        text = _WORDY_TAG.sub(r"\\text{(\1)}", _GAP.sub(" ⇥ ", text))
        text = re.sub(r"\n|(?<![\\=])~", " ", re.sub(r"(?m)(?:^|(?<=\D\s))%.*", "", text))
    # A line break must not lend its second backslash to what follows.
    text = re.sub(r"\\\\(?:\[[\d.]+(?:ex|em|pt)\])?", " ⏎ ", text.replace("\0", ""))
    text = _LAYOUT.sub(" ", _THIN_GAP.sub("\v", text))
    found = []
    for match in _TOKEN.finditer(re.sub("\0(?=[ \v])", "", _without_unicode(text))):
        if match["edge"]:
            kind, spelling = match["edge"], match["grid"]
        elif match["other"]:
            kind, spelling = _other(match["other"], match["size"] or "")
        else:
            kind = "number" if match["number"] else "letters"
            spelling = match[kind].replace(" ", "")
        space = THIN if "\v" in match["space"] else bool(match["space"])
        found.append(Token(kind, "⏎" if spelling == "\n" else spelling, space))
    return found
