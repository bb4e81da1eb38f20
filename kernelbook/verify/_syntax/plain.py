"""Turn the printer's LaTeX into text for a terminal."""

import re
import unicodedata
from contextlib import suppress

_COMMANDS = {
    **{"le": "≤", "ge": "≥", "ne": "≠", "succ": "≻", "succeq": "⪰", "in": "∈", "pm": "±"},
    **{"implies": "⟹", "iff": "⟺", "cdot": "·", "odot": "⊙", "times": "×", "dots": "…"},
    **{"sum": "Σ", "prod": "Π", "partial": "∂", "nabla": "∇", "star": "*", "prime": "′"},
    **{"lvert": "|", "rvert": "|", "lVert": "‖", "rVert": "‖", "ell": "ℓ", "lambda": "λ"},
    **{
        "Lambda": "Λ",
        "langle": "⟨",
        "rangle": "⟩",
        "approx": "≈",
        "colon": ":",
        "otimes": "⊗",
        "to": "→",
        "infty": "∞",
        "mid": "∣",
        "sim": "~",
        "gets": "←",
        "{": "{",
        "}": "}",
        ",": "",
        " ": " ",
        "quad": "  ",
        "qquad": "  ",
    },
    **dict.fromkeys(("left", "right", "bigl", "bigr", "small"), ""),
}
_MARKS = {"hat": "\u0302", "bar": "\u0304", "tilde": "\u0303", "underline": "\u0332"}
_MARKS |= {"widehat": "\u0302", "overline": "\u0305", "widetilde": "\u0303"}
_FONTS = ("mathcal", "mathrm", "mathsf", "operatorname", "text")
_SUPERSCRIPTS = {"T": "ᵀ", "2": "²", "3": "³", "-1": "⁻¹", "′": "′", "*": "*"}
_SUPERSCRIPTS |= {"+": "⁺", "′T": "′ᵀ", "*T": "*ᵀ"}
_INNERMOST_MATRIX = re.compile(r"\\begin\{pmatrix\} ((?:(?!\\begin\{pmatrix).)*?) \\end\{pmatrix\}")
# An entry of Σ or Π before a factor, which would read as a sum or a product of that factor.
_LIKE_SUM = re.compile(r"\\(Sigma|Pi)_\{[a-z',]+\}(?= ([\w(]|\\(math|bold|frac|left|[a-z]+_)))")
_TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|.", re.S)


def plain(tex: str) -> str:
    r"""Return a formula in Unicode characters.

    Bold is kept only for 0 and 1, and for letters in double braces, where it tells names apart.

    >>> print(plain(r"\tfrac{1}{2} \lVert \mathbf{w} \rVert^{2} \le \frac{\alpha_{n}}{x + 1}"))
    (1/2) ‖w‖² ≤ α_n/(x + 1)
    """
    tex = re.sub(r"\\(begin|end)\{(aligned|gathered)\}", "", tex)
    tex = _LIKE_SUM.sub(r"(\g<0>)", tex)
    # A bar that evaluates at a point has no left edge, so it becomes a pair of brackets.
    tex = tex.replace(r"\left.", "[").replace(r"\right|_", "]_")
    while (flat := _INNERMOST_MATRIX.sub(_matrix, tex)) != tex:
        tex = flat
    text = _group(_TOKEN.findall(tex.replace(r"\\", " ").replace("&", ""))[::-1])
    text = re.sub(r"(?<=[(\[⟨]) | (?=[)\]⟩])", "", " ".join(text.split()).replace("∂ ", "∂"))
    return re.sub(r"([|‖]) (.*?) \1", r"\1\2\1", text)


def keeping_bold(tex: str) -> str:
    """The same LaTeX, with the double braces that make `plain` keep its bold."""
    return re.sub(r"(mathbf|boldsymbol)(?:\{(\\?\w+)\}| ?(\\[a-zA-Z]+|\w))", r"\1{{\2\3}}", tex)


def in_words(text: str) -> str:
    """Return a sentence with each of its $formulas$ in Unicode characters."""
    return re.sub(r"\$([^$\n]+)\$", lambda found: plain(found[1]), text)


def _matrix(found: re.Match[str]) -> str:
    if re.fullmatch(r"[-\d.]+( & [-\d.]+)+", found[1]):  # A list of numbers reads as a column.
        return "[" + found[1].replace(" & ", "; ") + "]ᵀ"
    rows = found[1].split(r" \\ ")
    if " & " not in found[1]:  # Without commas, a space would seem to part two entries.
        rows = [f"({row})" if " " in plain(row) else row for row in rows]
    return "[" + "; ".join(rows).replace(" & ", ", ") + "]"


def _group(tokens: list[str]) -> str:
    """Read up to the closing brace. The next token is the last of the list."""
    text = ""
    while tokens and tokens[-1] != "}":
        text += _item(tokens, before=text)
    del tokens[-1:]
    return text


def _bracketed(text: str) -> str:
    return f"({text})" if re.search(r"[^∂] |[/=-]", text.strip()) else text


def _argument(tokens: list[str]) -> str:
    while tokens[-1:] == [" "]:
        tokens.pop()
    return _item(tokens)


def _bold(text: str) -> str:
    def bold(letter: str) -> str:
        name = re.sub("LATIN |GREEK |LETTER ", "", unicodedata.name(letter))
        with suppress(KeyError):
            return unicodedata.lookup(f"MATHEMATICAL BOLD {name}") if letter.isalnum() else letter
        return letter

    return "".join(map(bold, text))


def _item(tokens: list[str], before: str = "") -> str:
    token = tokens.pop() if tokens else ""
    name = token.removeprefix("\\")
    if token == "{":
        return _group(tokens)
    if token in ("^", "_"):
        rest, script = list(tokens), _argument(tokens)
        if script == "T" and r"\mathsf" not in rest[len(tokens) :]:
            return token + script  # a power, and no transpose
        enclosed = (
            f"({script})"
            if re.search(r"[,_^√]|.[+(]|\d[a-z]|[a-z]\d", script)
            else _bracketed(script)
        )
        return (token == "^" and _SUPERSCRIPTS.get(script)) or token + enclosed
    if name == token:
        return token
    if name in ("frac", "tfrac"):
        top, rest = _argument(tokens), list(tokens)
        ratio = f"{_bracketed(top)}/{_bracketed(_argument(tokens))}"
        # After a matrix, a ratio of columns would read as the ratio of the product.
        is_of_arrays = not {r"\mathbf", r"\boldsymbol"}.isdisjoint(rest[len(tokens) :])
        is_second = is_of_arrays and re.search(r"[^-+=≠<>≤≥(\[,;:|‖⟹⟺ ] $", before)
        is_factor = tokens[-1:] == [" "] and not re.fullmatch(
            r"[-+=<>)]|\\(le|ge|ne|right|quad| )", "".join(tokens[-2:-1])
        )
        return f"({ratio})" if is_factor or is_second else ratio
    if name == "sqrt":
        return f"√({_item(tokens)})"
    if name == "mathbb":
        return {"R": "ℝ", "Z": "ℤ"}.get(letter := _item(tokens), letter)
    if name in ("mathbf", "boldsymbol"):
        is_telling = tokens[-2:] == ["{", "{"]
        text = _argument(tokens)
        return _bold(text) if is_telling or text in ("0", "1") else text
    if name in _FONTS or name in _MARKS:
        text = _argument(tokens)
        is_wide = name in _MARKS and name != "underline" and " " in text
        return (f"({text})" if is_wide else text) + _MARKS.get(name, "")
    return _COMMANDS.get(name, _greek(name))


def _greek(name: str) -> str:
    case = "CAPITAL" if name[:1].isupper() else "SMALL"
    try:
        return unicodedata.lookup(f"GREEK {case} LETTER {name.removeprefix('var')}")
    except KeyError:
        return name
