"""MyST Markdown, as the parser that builds the book reads it."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, link
from markdown_it.token import Token
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.colon_fence import colon_fence_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.myst_blocks import myst_block_plugin
from mdit_py_plugins.myst_role.index import myst_role


@dataclass(frozen=True)
class Directive:
    """A directive. A labelled equation is read as `math`, and ``(label)=`` as `target`."""

    name: str
    argument: str = ""
    options: dict[str, str] = field(default_factory=dict)
    body: str = ""

    @property
    def label(self) -> str:
        return self.options.get("label") or self.options.get("name", "")


def _noting_place(rule: Callable[[StateInline, bool], bool], state: StateInline, dry: bool) -> bool:
    """The parser records where a block lies in the text, but not where a role or a link does."""
    start, first = state.pos, len(state.tokens) + bool(state.pending)
    found = rule(state, dry)
    if found and not dry and not state.linkLevel:
        state.env["places"].append((start, state.pos, state.tokens[first]))
    return found


_PARSER = MarkdownIt().use(dollarmath_plugin, double_inline=True).use(amsmath_plugin)
_PARSER.use(colon_fence_plugin).use(myst_block_plugin)
_PARSER.inline.ruler.before("backticks", "role", functools.partial(_noting_place, myst_role))
_PARSER.inline.ruler.at("link", functools.partial(_noting_place, link))


@functools.lru_cache(maxsize=2000)
def _tokens(text: str) -> tuple[Token, ...]:
    """A build asks about each cell several times."""
    return tuple(_PARSER.parse(text, {"places": []}))


def _fenced(info: str, content: str) -> Directive:
    name, _, argument = info.strip()[1:].partition("}")
    lines = content.splitlines()
    pairs = [line[1:].partition(":") for line in takewhile(_is_option, lines)]
    options = {key: value.strip() for key, _, value in pairs}
    return Directive(name, argument.strip(), options, "\n".join(lines[len(pairs) :]))


def _is_option(line: str) -> bool:
    return line.startswith(":") and not line.startswith(":::")


def split_directives(text: str) -> Iterator[str | Directive]:
    """Yield the prose and the outermost directives of `text`, in order, without its comments."""
    lines, done = text.split("\n"), 0
    for start, end, part in directive_lines(text):
        yield from ("\n".join(lines[done:start]), part)
        done = end
    yield "\n".join(lines[done:])


def directive_lines(text: str) -> Iterator[tuple[int, int, str | Directive]]:
    """Each outermost directive with its range of lines. A comment is an empty string."""
    tokens = _tokens(text)
    for i, token in enumerate(tokens):
        part: str | Directive
        if token.type in ("fence", "colon_fence") and token.info.strip().startswith("{"):
            part = _fenced(token.info, token.content)
        elif token.type == "math_block_label":
            part = Directive("math", "", {"label": token.info}, token.content)
        elif token.type == "amsmath":
            part = Directive("amsmath" + token.meta["numbered"], body=token.content)
        elif token.type == "myst_target":
            words = next((t.content for t in tokens[i:] if t.type == "inline"), "")
            part = Directive("target", words, {"label": token.content})
        elif token.type == "myst_line_comment":
            part = ""
        else:
            continue
        assert token.map is not None
        yield token.map[0], token.map[1], part


def first_heading(text: str) -> str:
    """The words of the first heading, or nothing."""
    tokens = _tokens(text)
    return next((tokens[i + 1].content for i, t in enumerate(tokens) if t.tag == "h1"), "")


def replace_roles(text: str, replacement: Callable[[str, str, str], str]) -> str:
    """Put ``replacement(name, words, target)`` for each role, and for each link within the book.

    A link has the name "link". `words` is empty unless the source gives them.
    """
    places: dict[str, list] = {"places": []}
    _PARSER.inline.parse(text, _PARSER, places, [])
    for start, end, token in reversed(places["places"]):
        if token.type == "myst_role":
            name, words, target = token.meta["name"], "", token.content
            if name != "math" and target.endswith(">") and "<" in target:
                words, _, target = target[:-1].rpartition("<")
        elif ":" not in (target := token.attrs["href"]):
            name = "link"
            words = replace_roles(text[start + 1 : text.rindex("]", start, end)], replacement)
        else:
            continue
        text = text[:start] + replacement(name, words.strip(), target) + text[end:]
    return text
