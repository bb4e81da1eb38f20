"""Read declarations as a paper gives them: "A ∈ R^{N×N} symmetric; x, y ∈ R^N; c > 0"."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

from kernelbook.verify._language import symbols
from kernelbook.verify._language.applied import function
from kernelbook.verify._language.formula import Formula, Statement
from kernelbook.verify._reader.atoms import Atom, atoms_of, quoted, require_no_script, spelt, split
from kernelbook.verify._reader.cursor import Context
from kernelbook.verify._reader.functions import function_called
from kernelbook.verify._reader.indexed import Resized, Sizes, transposed
from kernelbook.verify._reader.layout import RELATIONS
from kernelbook.verify._reader.means import density_in
from kernelbook.verify._reader.names import TELLING_FONTS, is_greek
from kernelbook.verify._reader.passages import Passage, read_atoms, read_text, vocabulary_of
from kernelbook.verify._reader.scripts import index_items
from kernelbook.verify._reader.statements import PROPERTIES, PROPERTY_WORDS
from kernelbook.verify._reader.tokens import Ambiguous, is_tex
from kernelbook.verify._syntax import tree
from kernelbook.verify._syntax.names import ENTRY, is_call
from kernelbook.verify._syntax.problem import Programme

_TRAITS = {
    words: t for words, t in PROPERTIES.items() if t in (*tree.MATRIX_PROPERTIES, "symmetric")
}
_TRAITS |= {trait: trait for trait in ("positive", "nonnegative", "increasing")}
_BY_SIGN = {">0": "positive", ">=0": "nonnegative", "≻0": "pd", "⪰0": "psd", "=±1": "sign"}
_CONES: dict[str, dict[str, bool]] = {"": {}, "++": {"positive": True}, ">0": {"positive": True}}
_CONES[">=0"] = {"nonnegative": True}
_FILLERS = ("is", "are", "and", "with", "ᵀ")
_DEFINES = re.compile(r"(?<![<>]):?=(?!\s*(?:±|\\pm))")
_EXAMPLE = "'A ∈ R^{N×N} symmetric; x, y ∈ R^N; c > 0; B = A + c I'"


@dataclass
class _Declared:
    lengths: list[Any] = field(default_factory=list)
    has_shape: bool = False
    options: dict[str, Any] = field(default_factory=dict)
    # Of an index or a size, what makes it.
    make: Callable[..., Formula] | None = None
    # Of an unknown function.
    parameters: list[str] = field(default_factory=list)
    # What is said of the name that no symbol can carry, without the name.
    conditions: list[list[Atom]] = field(default_factory=list)

    def made(self, name: str, known: dict[str, Formula]) -> Formula:
        if self.make and (self.options or self.parameters):
            raise ValueError(f"{name} is a size or a position, of which no more can be declared.")
        if self.make:
            return self.make(name, *self.lengths)
        if self.parameters and self.conditions:
            raise ValueError(f"A condition cannot be declared of the function {name}.")
        if self.parameters:
            is_increasing = self.options.pop("increasing", False)
            value = replace(self, parameters=[]).made(name, known)
            if missing := [each for each in self.parameters if each not in known]:
                raise ValueError(f"Declare {missing[0]} too, of which {name} is a function.")
            return function(value, of=[known[p] for p in self.parameters], increasing=is_increasing)
        kinds = symbols.scalar, symbols.vector, symbols.matrix
        make: Any = kinds[len(self.lengths)]
        try:
            return make(name, *self.lengths, **self.options)
        except TypeError:
            traits = " and ".join(self.options)
            raise ValueError(f"The {make.__name__} {name} cannot be declared {traits}.") from None


def _name(atom: Atom) -> str:
    """The name under which the code would declare what is written so."""
    above = spelt(atom.script("^"))
    if atom.kind != "word" or not re.fullmatch("[⋆′]*", above):
        raise ValueError(f"{quoted([atom])} is not a name. Declarations look like {_EXAMPLE}.")
    below = [spelt(part) for part in split(atom.script("_"), ",") if part]
    stars = ["star"] * ("⋆" in above)
    return "_".join([atom.text, *atom.accents, *below, *stars]) + "'" * above.count("′")


def _require_new(atom: Atom, is_array: bool, declared: Sequence[Formula]) -> None:
    """Refuse a name that reads as an entry, the transpose or the derivative of another."""
    stem = _name(replace(atom, scripts=[]))
    below, is_primed = spelt(atom.script("_")), "′" in spelt(atom.script("^"))
    for other in (f._node for f in declared if getattr(f._node.data, "name", "") == stem):
        is_entry = not (is_array or other.is_scalar) and ENTRY.fullmatch(below)
        if is_entry or (is_primed and not below and (other.data.function or not other.is_column)):
            raise ValueError(
                f"{quoted([atom])} could mean a new symbol or one made from {stem}. "
                f"Rename it, or put what it says of {stem} in given=."
            )


def _length(text: str) -> Any:
    return int(text) if text.isdigit() else symbols.size(text)


def _lengths(script: Sequence[Atom]) -> list[Any]:
    text = re.sub(r"[()]", "", spelt(script, " "))
    text = re.sub(r"^([A-Za-z]|\d+)[xX]([A-Za-z]|\d+)$", r"\1×\2", text)
    sides = [side.strip() for side in re.split("[×*]| [xX] ", text)]
    are_names = all(re.fullmatch(r"[A-Za-z]+(_[A-Za-z]+|_?\d+)?|\d+", side) for side in sides)
    if text and not (len(sides) <= 2 and are_names):
        raise ValueError(f"A shape is N or N×M, and not {quoted(script)}.")
    return [_length(side) for side in sides if side]


def _take_domain(declared: _Declared, domain: Atom) -> None:
    bare, below = spelt([replace(domain, scripts=[])]), spelt(domain.script("_"))
    lengths = _lengths(domain.script("^"))
    if below and not (bare in ("R", "Z") and below in _CONES):
        raise ValueError(f"The domain {quoted([domain])} is not known. State its bound by itself.")
    positions = re.fullmatch(r"\{1,?(?:2,)?…,?(\w+)\}", bare)
    if positions and not lengths:
        lengths, declared.make = [symbols.size(positions[1])], symbols.index
    elif bare == "N" and not lengths:
        declared.make = symbols.size
    elif bare in ("{-1,1}", "{-1,+1}", "{+1,-1}", "{1,-1}", "{±1}"):
        declared.options["sign"] = True
    elif domain.kind == "group":
        declared.conditions.append([Atom("sign", "∈"), replace(domain, scripts=[])])
    elif bare in ("R", "Z"):
        declared.options |= _CONES[below] | ({"integer": True} if bare == "Z" else {})
    else:
        raise ValueError(
            f"A domain is R, Z, N, a finite set or an interval; got {quoted([domain])}."
        )
    # A set without a shape speaks of each entry.
    if lengths or domain.kind != "group":
        if declared.has_shape and [*map(str, lengths)] != [*map(str, declared.lengths)]:
            raise ValueError(f"{quoted([domain])} gives a name a second shape.")
        declared.lengths, declared.has_shape = lengths, True


def _describe(declared: _Declared, atoms: Sequence[Atom]) -> None:
    """Take in what is said of a name."""
    if atoms[0].is_group("()") and atoms[1:]:
        require_no_script(atoms[0])
        parameters = [_name(a) for a in atoms[0].parts[0] if not a.is_sign(",")]
        if declared.parameters not in ([], parameters):
            raise ValueError(f"Put what holds only at {quoted(atoms[:1])} in given=.")
        declared.parameters, atoms = parameters, atoms[1:]
    if atoms[0].text in ("∈", "in") and atoms[1:]:
        _take_domain(declared, atoms[1])
        atoms = atoms[2:]
    require_no_script(*(atom for atom in atoms if atom.text in (*_FILLERS, "rows")))
    words = [atom for atom in atoms if atom.text not in _FILLERS]
    if words[1:] and words[-2].text == "rows":
        if not re.fullmatch(r"[A-Za-z]+(_[a-z])?(\^T|ᵀ)?", spelt(words[-1:])):
            raise ValueError(f"Rows are named by a letter, and not by {quoted(words[-1:])}.")
        declared.options["row"], words = _name(replace(words[-1], scripts=[])), words[:-2]
    rest = spelt(words).replace("-", "")
    if rest in PROPERTIES.keys() - _TRAITS.keys():
        declared.conditions.append([Atom("word", "is"), *words])
        return
    if words and words[0].is_sign(*RELATIONS) and rest not in _BY_SIGN:
        declared.conditions.append([*atoms[atoms.index(words[0]) :]])
        return
    while rest:
        known = _TRAITS | _BY_SIGN
        if not (found := max(filter(rest.startswith, known), key=len, default="")):
            raise ValueError(
                f"{quoted(atoms)} is no declaration. They look like {_EXAMPLE}. "
                "Put other hypotheses in given=."
            )
        declared.options[known[found]], rest = True, rest[len(found) :]


def _subjects(atoms: Sequence[Atom]) -> Iterator[tuple[list[Atom], list[Atom]]]:
    """Each list of names, with what is said of them."""
    names: list[Atom] = []
    for first, *rest in filter(None, split([a for a in atoms if not a.is_sign("⇥", ".")], ",")):
        if first.kind == "number" and rest[3:] and rest[0].is_sign("<", "<=") and not names:
            # As in 0 < p < 1.
            if any(atom.text in ("or", "∨", "⟹", "⟺", "implies", "iff") for atom in rest):
                raise ValueError(f"Put {quoted([first, *rest])} in given=.")
            yield [rest[1]], [Atom("sign", rest[0].text.replace("<", ">")), first]
            first, *rest = rest[1:]
        is_word = first.text[1:] and first.kind == "word" and not is_greek(first.text)
        is_short = len(first.text) < 4 and first.text not in ("all", "not")
        is_named = rest and is_short and (rest[0].text in RELATIONS or rest[0].is_group("()"))
        if is_word and rest and not (is_named or rest[0].text in ("∈", "in")):
            raise ValueError(f"If {first.text} is a name, declare it with ∈. If not, leave it out.")
        if first.text in {*PROPERTY_WORDS, *_TRAITS}:
            raise ValueError(f"Leave out the comma before '{first.text}', and end it with a ;.")
        names.append(first)
        if rest:
            yield names, rest
            names = []
    if names:
        raise ValueError(
            f"Say what {', '.join(map(_name, names))} is. Declarations look like {_EXAMPLE}."
        )


def _is_known(word: str) -> bool:
    return word in ("sum", "prod") or bool(function_called(word) and word != "sigma")


def _require_no_hypothesis(name: str, declared: _Declared, others: Collection[str]) -> None:
    """Refuse a hypothesis such as ab > 0 or sum(u) > 0, which would declare a new symbol."""
    is_product = name[1:] and not is_greek(name) and all(letter in others for letter in name)
    if (is_product and not declared.has_shape) or (declared.parameters and _is_known(name)):
        raise Ambiguous(
            f"What is said of {name}", "a new symbol, with ∈", "a hypothesis, in given="
        )


def _definition(head: str, body: str, known: list[Formula]) -> Formula:
    name, *brackets = atoms_of(head)
    vocabulary = vocabulary_of(known)
    found = read_text(body, vocabulary)
    if isinstance(found, Programme) or found[1:] or found[0].root.is_statement:
        raise ValueError(f"The definition of {head.strip()} must be one formula.")
    if brackets[1:] or not all(atom.is_group("()") for atom in brackets):
        raise ValueError(f"{head.strip()!r} is not a name, with or without arguments.")
    require_no_script(*brackets)
    if not is_greek(name.text) and vocabulary.spelling.split(name.text)[1:]:
        raise Ambiguous(f"{name.text} =", "a definition, of a new name", "a hypothesis, in given=")
    root, indices = found[0].root, found[0].indices
    if indices:
        # As in y_n = σ(w'x_n), which defines the vector y.
        below = tuple(spelt([item]) for item in index_items(name.script("_"), len(indices)))
        if sorted(below) != sorted(indices) or len(indices) != 2 - root.shape.count(1):
            raise ValueError(f"{head.strip()} must be one entry, with the indices of its formula.")
        name = replace(name, scripts=[script for script in name.scripts if script[0] == "^"])
        root = root if below == indices else transposed(root)
    _require_new(name, not root.is_scalar, known)
    listed = read_text(head[head.index("(") + 1 : head.rindex(")")], vocabulary) if brackets else []
    assert isinstance(listed, list)
    font = {"tex": rf"\mathcal{{{name.text}}}"} if "script" in name.fonts else {}
    parameters = [Formula(item.root) for item in listed]
    if listed and (
        _is_known(name.text) or {item.root for item in listed}.isdisjoint(tree.walk(root))
    ):
        raise Ambiguous(f"{head.strip()} =", "a new function", "a hypothesis, in given=")
    return symbols.define(_name(name), Formula(root), of=parameters, **font)


def _pieces(text: str, separators: str) -> list[str]:
    """The text between the separators that are outside all brackets."""
    pieces, depth = [""], 0
    for token in re.findall(r"\\.|.", text, re.S):
        depth += (token[-1] in "([{") - (token[-1] in ")]}")
        pieces += [""] if token in separators and not depth else [pieces.pop() + token]
    return pieces


def _is_formed(piece: str) -> bool:
    """Whether it is a definition or a law."""
    return bool(_DEFINES.search(piece) or re.search(r"[~∼]\s*\\?[Nm𝒩]|\\sim", piece))


def _law(text: str, known: list[Formula]) -> Formula:
    """A variable that nothing else declares takes the shape of its mean or covariance."""
    vocabulary = vocabulary_of(known)
    cursor = Passage(atoms_of(text, vocabulary.spelling), Context(vocabulary, is_tex(text)))
    if not cursor.name() and cursor.atoms[-1].is_group("()"):
        moments = map(cursor.array, split(cursor.atoms[-1].parts[0], ","))
        sides = [each.shape[0] for each in moments if not each.is_scalar]
        if not (lengths := [side for side in sides if not Sizes.is_unknown(side)]) and sides:
            raise ValueError(f"Declare the length of {quoted(cursor.atoms[:1])}.")
        variable = _Declared([_length(str(side)) for side in lengths[:1]])
        return _law(text, [*known, variable.made(_name(cursor.peek()), {})])
    while True:
        with suppress(Resized):
            return Formula(density_in(cursor, cursor.atoms))


def _require_distinct_sizes(formulas: Sequence[Formula], known: Sequence[Formula]) -> None:
    """Refuse what seems to tie a size down, such as N = 2 or a length MN, and does not."""
    dims = {*tree.dims(*(formula._node for formula in (*formulas, *known)))}
    names = {f._node.data.name for f in formulas if f._node.op != "size" and not is_call(f._node)}
    if clash := names & dims:
        raise ValueError(f"{clash.pop()} is the name of both a symbol and a size.")
    for dim in (dim for dim in dims if isinstance(dim, str) and dim[1:] and {*dim} <= dims):
        raise ValueError(f"The size {dim} would be a new one, and no product. Use vec() or ⊗.")


def declared_in(text: str, known: Sequence[Formula]) -> list[Formula | Statement]:
    """The symbols, functions, abbreviations, laws and hypotheses that the text declares."""
    # A line may end in a comma. Otherwise a list of names ends with its line.
    lines = [_pieces(line, ",") for line in _pieces(re.sub(r",\s*\n", ",", text), ";\n")]
    formed = [piece for line in lines for piece in line if _is_formed(piece)]
    runs = (",".join(run) for line in lines for skip, run in groupby(line, _is_formed) if not skip)
    described: dict[str, _Declared] = {}
    written: dict[str, Atom] = {}
    for names, said in (each for run in runs for each in _subjects(atoms_of(run))):
        for atom in names:
            _describe(described.setdefault(_name(atom), _Declared()), said)
            if (written.setdefault(_name(atom), atom).fonts ^ atom.fonts) & TELLING_FONTS:
                raise ValueError(f"{_name(atom)} is declared in two fonts. Rename one.")
    made = {f._node.data.name: f for f in known if f._node.op == "symbol"}
    for name in sorted(described, key=lambda name: bool(described[name].parameters)):
        _require_no_hypothesis(name, described[name], {*made, *described})
        made[name] = described[name].made(name, made)
    formulas = [made[name] for name in described]
    for name in described:
        _require_new(written[name], not made[name]._node.is_scalar, [*known, *formulas])
    _require_distinct_sizes(formulas, known)
    for piece in formed:
        head, *body = _DEFINES.split(piece, maxsplit=1)
        so_far = [*known, *formulas]
        formulas.append(_definition(head, body[0], so_far) if body else _law(piece, so_far))
        if body and (name := formulas[-1]._node.data.name) in described:
            raise ValueError(f"{name} is both declared and defined. Put a hypothesis in given=.")
    _require_distinct_sizes(formulas, known)
    vocabulary = vocabulary_of([*known, *formulas])
    conditions = (
        [written[name], *said] for name in described for said in described[name].conditions
    )
    found: Any = (read_atoms(atoms, vocabulary, is_tex(text)) for atoms in conditions)
    items = [item for each in found for item in each]
    if any(item.given for item in items):
        raise ValueError("A declaration cannot have a condition. Put it in given=, with ⟹.")
    return [*formulas, *(Statement(item.root) for item in items)]
