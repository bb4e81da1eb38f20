"""Everything that a theorem says, in LaTeX: its symbols, hypotheses and conclusions."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from kernelbook.verify._syntax import tree
from kernelbook.verify._syntax.examples import is_coefficient
from kernelbook.verify._syntax.latex import dim_tex, latex
from kernelbook.verify._syntax.names import typeset
from kernelbook.verify._syntax.theorem import Rule, Theorem
from kernelbook.verify._syntax.tree import Node

_MOST_STEPS = 8
_OF_FUNCTIONS = {word: word for word in ("smooth", "positive", "nonnegative")}
_OF_FUNCTIONS |= {"increasing": "strictly increasing"}
# Said of the function itself, these would mean something else.
_OF_VALUES = {word: word for word in ("symmetric", "invertible")}
_OF_VALUES |= {"pd": "positive definite", "psd": "positive semidefinite"}


class Reading(NamedTuple):
    symbols: list[str]
    definitions: list[str]
    # Declarations first, then what was given outside any rule.
    hypotheses: list[str]
    rules: list[tuple[str, list[str]]]
    conclusions: list[str]
    notes: list[str]
    steps: list[str]
    asides: list[str]
    # Those of `symbols` that have a side of fixed length.
    fixed: list[str]

    @property
    def assumed(self) -> list[str]:
        """The hypotheses and the formulas of the rules."""
        return self.hypotheses + [tex for _, formulas in self.rules for tex in formulas]


def read(theorem: Theorem, rules: Sequence[Rule] = (), asides: Sequence[Node] = ()) -> Reading:
    """Print a theorem. Those of its hypotheses that come from `rules` are set apart."""
    ruled = [statement for rule in rules for statement in rule.statements]
    statements = list(dict.fromkeys([*theorem.given, *ruled, *theorem.goals]))
    parts = tree.walk(*statements)
    unknowns = [unknown for unknown in tree.unknowns(*statements) if not is_coefficient(unknown)]
    symbols = [unknown for unknown in unknowns if unknown.op == "symbol"]
    compared = [part.args[0] if part.op == "named" else part for part in asides]
    names = (part for part in tree.walk(*statements, *compared) if part.op == "named")
    definitions = [tree.relation("==", name, name.args[0]) for name in names]
    together = [*statements, *definitions, *symbols, *compared]

    def printed(root: Node) -> str:
        return latex(root, together, quantified=True)

    declared = [tex for symbol in symbols for tex in _declarations(symbol, printed)]
    declared += [_of_function(part.data) for part in parts if part.op == "apply"]
    indices = [unknown for unknown in unknowns if unknown.op == "unit"]
    declared += [
        rf"{typeset(i.data)} \ne {typeset(j.data)}"
        for i, j in combinations(indices, 2)
        if i.data.family == j.data.family
    ]
    sizes = [dim for dim in tree.dims(*statements) if isinstance(dim, str)]
    reading = Reading(
        [rf"{dim_tex(dim)} \in \{{1, 2, \dots\}}" for dim in sizes]
        + [_domain(unknown, printed) for unknown in unknowns],
        list(map(printed, definitions)),
        list(dict.fromkeys(declared + [printed(h) for h in theorem.given if h not in ruled])),
        [(rule.name, list(map(printed, rule.statements))) for rule in rules],
        list(map(printed, theorem.goals)),
        [],
        [printed(step) for step in theorem.steps[:_MOST_STEPS]]
        + [r"\dots"] * (len(theorem.steps) > _MOST_STEPS),
        [latex(part, together) for part in compared],
        [_domain(s, printed) for s in symbols if any(isinstance(d, int) for d in tree.dims(s))],
    )
    has_ties = theorem.given or any(part.op in ("implies", "iff", "or") for part in parts)
    if has_ties and any(part.op in tree.DERIVATIVES for part in parts):
        reading.notes.append("A derivative holds the other symbols fixed, whatever ties them.")
    if any(p.op == "gradient" and "symmetric" in p.args[1].data.traits for p in parts):
        reading.notes.append("The gradient in a symmetric matrix is the symmetric one.")
    if any(part.op == "draws" for part in parts):
        reading.notes.append("Each position is drawn independently, with the weights after ~.")
    if any(r"\underline" in tex for tex in reading.symbols + reading.definitions):
        reading.notes.append("An underline tells apart two things of one name.")
    return reading


def _of_function(head: tree.Label) -> str:
    """What is assumed of an unknown function, at all real arguments."""

    def space(symbol: Node) -> str:
        sides = [dim_tex(side) for side in symbol.shape if side != 1]
        return r"\mathbb{R}" + ("^{" + r" \times ".join(sides) + "}" if sides else "")

    value, *parameters = head.arguments
    words = [word for trait, word in _OF_FUNCTIONS.items() if trait in head.traits]
    name, domain = (
        typeset(value.data, not value.is_scalar),
        r" \times ".join(map(space, parameters)),
    )
    values = ", ".join(word for trait, word in _OF_VALUES.items() if trait in head.traits)
    said = f" is {', '.join(words)}" * bool(words) + f" with {values} values" * bool(values)
    return rf"{name}\colon {domain} \to {space(value)}" + rf"\text{{{said}}}" * bool(said)


def _domain(unknown: Node, printed: Callable[[Node], str]) -> str:
    rows, columns = map(dim_tex, unknown.shape)
    if unknown.op == "unit":
        return rf"{typeset(unknown.data)} \in \{{1, \dots, {rows}\}}"
    if unknown.is_scalar:
        return rf"{printed(unknown)} \in \mathbb{{R}}"
    if unknown.is_column:
        return rf"{printed(unknown)} \in \mathbb{{R}}^{{{rows}}}"
    domain = rf"{printed(unknown)} \in \mathbb{{R}}^{{{rows} \times {columns}}}"
    if not unknown.data.row:
        return domain
    row = typeset(tree.Label(unknown.data.row), bold=True, index=r"\cdot")
    return rf"{domain} \text{{ with rows }} {row}^{{\mathsf{{T}}}}"


def _declarations(symbol: Node, printed: Callable[[Node], str]) -> Iterator[str]:
    traits = symbol.data.traits
    if "integer" in traits:
        yield rf"{printed(symbol)} \in \mathbb{{Z}}"
    for statement in tree.trait_statements(symbol, symbol):
        if statement.op == "or":
            left, _, right = printed(statement.args[0]).rpartition(" = 1")
            yield rf"{left} = \pm 1{right}"
        elif statement.data != "==" or not traits & {"pd", "psd"}:
            yield printed(statement)
