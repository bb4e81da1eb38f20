"""The grammar of comparisons, connectives and quantifiers."""

from collections.abc import Sequence

from kernelbook.verify._language.formula import Formula
from kernelbook.verify._language.products import lower_triangular
from kernelbook.verify._reader.atoms import Atom, quoted, require_no_script, spelt, split
from kernelbook.verify._reader.cursor import Said, unbound_in
from kernelbook.verify._reader.formulas import Formulas
from kernelbook.verify._reader.indexed import Indexed, Value, as_array, free_indices, shape_of
from kernelbook.verify._reader.layout import RELATIONS
from kernelbook.verify._reader.names import words_in
from kernelbook.verify._reader.tokens import Ambiguous
from kernelbook.verify._syntax import tree
from kernelbook.verify._syntax.latex import latex
from kernelbook.verify._syntax.plain import plain
from kernelbook.verify._syntax.tree import Node, node

PROPERTIES = {
    **dict.fromkeys(("invertible", "nonsingular"), "invertible"),
    **dict.fromkeys(("positivedefinite", "pd", "spd", "symmetricpositivedefinite"), "pd"),
    **dict.fromkeys(("positivesemidefinite", "psd", "symmetricpositivesemidefinite"), "psd"),
    **{name: name for name in ("symmetric", "lowertriangular", "uppertriangular", "orthogonal")},
}
PROPERTY_WORDS = frozenset({*PROPERTIES, "positive", "definite", "semidefinite", "semi"})
PROPERTY_WORDS |= {"lower", "upper", "triangular"}
_ARROWS = ("⟹", "implies", "⟺", "iff")
_ORDERS = {"≻": "pd", "⪰": "psd", "≺": "pd", "⪯": "psd"}


def _shown(said: Said) -> str:
    return f"'{plain(latex(said.root))}'"


def _about_one_thing(said: Said) -> Said:
    """A statement that can be denied, or joined by "or" or an arrow."""
    root = said.root
    if not said.is_whole or root.is_scalar:
        return said
    if root.op == "relation" and root.data == "==" and root.is_column and not said.letter:
        raise Ambiguous(_shown(said), "each entry, with an index", "the whole, as ‖u - v‖ = 0")
    raise ValueError(f"{_shown(said)} is about whole arrays, so only 'and' can join it.")


def conjunction(parts: Sequence[Said]) -> Said:
    if not parts[1:]:
        return parts[0]
    if any(part.given for part in parts):
        raise ValueError("A statement with conditions on whole arrays must stand alone.")
    root = tree.fold(lambda a, b: tree.connective("and", a, b), (p.root for p in parts), tree.ONE)
    indices = {part.letter for part in parts} - {""}
    is_whole = len(indices) > 1 or any(part.is_whole for part in parts)
    return Said(root, "".join(sorted(indices)[:1]), is_whole, unbound=unbound_in(parts))


def _joined(op: str, *parts: Said) -> Said:
    if any(part.given for part in parts):
        raise ValueError("A statement with conditions on whole arrays must stand alone.")
    indices = {_about_one_thing(part).letter for part in parts} - {""}
    if len(indices) > 1:
        raise ValueError(f"'{op}' joins statements about one index, and here are two.")
    root = tree.connective(op, *(part.root for part in parts))
    return Said(root, "".join(indices), unbound=unbound_in(parts))


def implication(condition: Said, conclusion: Said) -> Said:
    """An arrow, or a hypothesis where the tree has no arrow for such statements."""
    if condition.is_whole or (conclusion.is_whole and not condition.letter):
        if condition.unbound:
            every = f"for all {', '.join(sorted(condition.unbound))}"
            raise Ambiguous(_shown(condition), f"a condition {every}", "one for a single entry")
        if condition.given:
            raise ValueError("A condition cannot have conditions on whole arrays of its own.")
        return conclusion._replace(given=(*tree.conjuncts(condition.root), *conclusion.given))
    return _joined("implies", condition, conclusion)


def _letters(atoms: Sequence[Atom]) -> list[str]:
    return [spelt([a]) for each in atoms if each.kind == "quantifier" for a in each.parts[0]]


def _require_plain_scope(
    atoms: Sequence[Atom], quantifier: Atom, prefix: Atom | None, summed: Sequence[str]
) -> None:
    """A quantifier may belong to its own side of an arrow, if the other side lacks its letter."""
    letters = {letter.text for letter in quantifier.parts[0]}
    for k, arrow in enumerate(atoms):
        if arrow.text in ("⟺", "iff") or (prefix and arrow.text in _ARROWS):
            far = {*words_in(atoms[k + 1 :] if prefix else atoms[:k])}
            if letters - far.difference(summed):
                near = "its left side" if prefix else "its right side"
                raise Ambiguous(
                    f"'for all' beside {arrow.text}", f"a part of {near}", "one of the whole"
                )


class Statements(Formulas):
    # Whether a clause is a whole goal, and neither a condition nor in a bracket.
    is_claim = False

    def clause(self) -> Value | Said:
        self.lengths: dict[str, tree.Dim] = {}
        prefix = self.quantifier()
        if prefix and not self.take(":", ",", ";") and self.peek(1).text in _ARROWS:
            raise Ambiguous(
                "'for all' before a bracket", "that bracket's alone", "the whole arrow's"
            )
        # A quantifier at the end makes its letters indices from the start.
        with self.context.binding(self.quantified()):
            start, found = self.at, self.arrows()
        if (quantifier := prefix or self.quantifier()) is not None:
            atoms = self.atoms[start : self.at - (not prefix)]
            _require_plain_scope(atoms, quantifier, prefix, self.context.summed)
            return self.closed(self.said(found), quantifier, self.is_claim)
        if isinstance(found, Said) and found.root.op == "implies" and not self.context.bound:
            condition, conclusion = found.root.args
            if found.letter and conclusion.is_scalar and not condition.is_scalar:
                text, every = quoted(self.atoms[start : self.at]), f"for all {found.letter}"
                raise Ambiguous(text, f"that the condition holds {every}", "that it holds for one")
        return found

    def quantified(self) -> list[str]:
        """The letters of all quantifiers. That of another statement must capture no position."""
        atoms = self.atoms
        ends = [
            k for k, a in enumerate(atoms) if a.is_sign(";") and not _letters(atoms[k + 1 : k + 2])
        ]
        start = max((k for k in ends if k < self.at), default=0)
        own = atoms[start : min((k for k in ends if k >= self.at), default=None)]
        for letter in {*_letters(atoms)}.difference(_letters(own)).intersection(words_in(own)):
            if self.context.vocabulary.find([Atom("word", letter)], self.context.is_tex, ()):
                raise Ambiguous(f"{letter} in {quoted(own)}", "every position", "the declared one")
        return _letters(atoms)

    def quantifier(self) -> Atom | None:
        is_after_comma = self.sees(",", ";") and self.peek(1).kind == "quantifier"
        if is_after_comma and (
            self.peek(2).is_sign("", ",", ";", ".") or self.peek(2).text == "if"
        ):
            self.advance()
        return self.advance() if self.peek().kind == "quantifier" else None

    def closed(self, said: Said, quantifier: Atom, is_claim: bool = False) -> Said:
        letters, last = quantifier.parts
        for letter in letters:
            sides = self.context.ranges.pop(text := spelt([letter]), set())
            found = None if sides else self.inside([letter]).name()
            is_symbol = found and found.name.meaning in tree.walk(said.root, *said.given)
            if is_symbol and (last or not is_claim):
                raise ValueError(
                    f"'for all' takes an index here, and {text} is a symbol. A goal holds for all "
                    "values of its symbols, and a hypothesis for those same values."
                )
            for side in sides if last else ():
                if not self.algebra.sizes.agree(side, self.size(last)):
                    length = tree.dim_text(side)
                    raise ValueError(f"The index {text} runs to {length}, not to {spelt(last)}.")
        unbound = said.unbound - {spelt([letter]) for letter in letters}
        return said._replace(is_whole=said.is_whole or bool(said.letter), unbound=unbound)

    def said(self, found: Value | Said) -> Said:
        if isinstance(found, Said):
            return found
        # Square brackets may only have grouped it.
        indices = free_indices(found)
        if indices[1:] or (array := as_array(found, *indices or ["<rows>"])).op != "indicator":
            raise ValueError(f"In {quoted(self.atoms)}, a statement lacks its comparison.")
        return Said(array.args[0], "".join(indices), unbound=frozenset(indices))

    def arrows(self) -> Value | Said:
        if self.take("if"):
            condition = self.condition()
            self.take(",", ";")
            if not self.take("then"):
                raise self.out_of_place()
            return implication(condition, self.said(self.arrows()))
        found = self.disjunction()
        if self.peek().kind == "quantifier" and self.peek(1).text in _ARROWS:
            found = self.closed(self.said(found), self.advance())
        if self.take("⟹", "implies"):
            conclusion = self.said(self.disjunction())
            if self.sees(*_ARROWS):
                raise Ambiguous("A row of arrows", "each step by itself", "one nested statement")
            return implication(self.said(found), conclusion)
        if self.take("⟺", "iff"):
            return _joined("iff", self.said(found), self.said(self.disjunction()))
        return found

    def condition(self) -> Said:
        said = self.said(self.disjunction())
        return self.closed(said, self.advance()) if self.peek().kind == "quantifier" else said

    def disjunction(self) -> Value | Said:
        found = self.conjunction()
        while sign := self.take("or", "∨", "∣"):
            if sign == "∣" and (self.context.law or not self.peek(-2).is_group("()")):
                raise Ambiguous(f"The bar in {quoted(self.atoms)}", "'or'", "'given'")
            parts = [self.said(found), self.said(self.conjunction())]
            found = _joined("or", *map(_as_in_python, parts) if sign == "∣" else parts)
        return found

    def conjunction(self) -> Value | Said:
        parts = [self.negation()]
        while True:
            if self.peek().kind == "quantifier" and self.peek(1).text == "and":
                parts[-1] = self.closed(self.said(parts[-1]), self.advance())
            if not self.take("and", "∧", "&"):
                return conjunction([*map(self.said, parts)]) if parts[1:] else parts[0]
            parts.append(self.negation())

    def negation(self) -> Value | Said:
        if sign := self.take("not", "¬", "~"):
            denied = self.said(self.negation())
            return _joined("not", _as_in_python(denied) if sign == "~" else denied)
        return self.comparison()

    def comparison(self) -> Value | Said:
        first = self.sum()
        if self.take("is"):
            return self.has_property(self.as_value(first))
        links: list[Said] = []
        reasons, left = [], first
        while sign := self.take(*RELATIONS, "in"):
            if sign in ("∈", "in"):
                return conjunction([*links, self.member(self.as_value(left), self.advance())])
            if sign == "=" and self.take("±"):
                size = self.term()
                both = [size, self.algebra.negative(size)]
                return conjunction([*links, self.one_of(self.as_value(left), both)])
            right = self.as_value(self.sum())
            links.append(self.compared(sign, self.as_value(left), right))
            reasons.append(self.reason())
            left = right
        return conjunction(links)._replace(reasons=tuple(reasons)) if links else first

    def reason(self) -> str:
        if self.sees(",", ".", ";") and self.peek(1).kind == "remark":
            self.atoms[self.at : self.at + 2] = self.peek(1), self.peek()
        return self.advance().text if self.peek().kind == "remark" else ""

    def compared(self, sign: str, left: Value, right: Value) -> Said:
        if sign == "≈":
            raise ValueError("≈ does not say how close two things are. State a bound.")
        sides, (first, second) = self.algebra.aligned(left, right)
        for index in self.context.paired.intersection(sides):
            raise Ambiguous(f"≠ {index} below a sum", "a sum over both", "one over the first")
        if sign in _ORDERS:
            big, small = (first, second) if sign in "≻⪰" else (second, first)
            if sides or (big.is_column and small.is_column and big.shape != small.shape != (1, 1)):
                raise ValueError(f"{sign} compares whole matrices.")
            if 1 not in big.shape:
                self.algebra.sizes.agree(*big.shape)
            if big.shape[0] != big.shape[1] or small.shape[0] != small.shape[1]:
                return self.compared(">" if sign in "≻≺" else ">=", big, small)
            excess = big if small is tree.ZERO else tree.sub(big, small)
            return Said(node(_ORDERS[sign], excess, shape=tree.WHOLE), is_whole=True)
        if sign == "!=" and not (first.is_scalar and second.is_scalar):
            if sides[1:] or not first.is_column:
                raise ValueError("≠ compares numbers, entries or vectors.")
            if sides:
                return _joined("not", self.compared("=", left, right))
            offset = first if second is tree.ZERO else tree.sub(first, second)
            self.context.unequal.add(root := tree.relation(">", node("sqnorm", offset), tree.ZERO))
            return Said(root)
        root = tree.relation("==" if sign == "=" else sign, first, second)
        if is_entry := len(sides) == 1:
            # An index runs over one length in a whole statement, which may settle that of an I.
            length = self.lengths.setdefault(sides[0], root.shape[0])
            self.algebra.sizes.agree(length, root.shape[0])
        unbound = frozenset(free_indices(left) + free_indices(right))
        is_whole = not (is_entry or root.is_scalar)
        return Said(root, sides[0] if is_entry else "", is_whole, unbound=unbound)

    def one_of(self, value: Value, members: Sequence[Value]) -> Said:
        cases = [self.compared("=", value, member) for member in members]
        if cases[0].is_whole and any(shape_of(member) != tree.SCALAR for member in members):
            return _joined("or", *cases)
        root = tree.fold(
            lambda a, b: tree.connective("or", a, b), (c.root for c in cases), tree.ONE
        )
        return cases[0]._replace(root=root)

    def member(self, value: Value, group: Atom) -> Said:
        """Membership of a finite set or an interval, for each entry if it has a power."""
        pieces = split(group.parts[0], ",") if group.kind == "group" else []
        if pieces:
            is_sized = group.script("^") and (self.size(group.script("^")), 1) == shape_of(value)
            require_no_script(group, where="_" if is_sized else "_^")
        if group.is_group("{}", "⦃⦄"):
            signed = [p for piece in pieces for p in _both_signs(piece)]
            return self.one_of(value, [*map(self.formula, signed)])
        if len(pieces) != 2 or not group.is_group("()", "[]", "(]", "[)"):
            raise ValueError("After ∈ stands a finite set or an interval. Declare other domains.")
        ends = zip(pieces, group.text, strict=True)
        signs = {"(": ">", "[": ">=", ")": "<", "]": "<="}
        bounds = [
            self.compared(signs[bracket], value, self.formula(end))
            for end, bracket in ends
            if spelt(end) not in ("inf", "+inf", "-inf")
        ]
        if not bounds:
            raise ValueError(f"{quoted([group])} is no restriction.")
        return conjunction(bounds)

    def has_property(self, value: Value) -> Said:
        words = ""
        while self.peek().text in PROPERTY_WORDS or (self.sees("-") and words.endswith("semi")):
            require_no_script(self.peek())
            words += self.advance().text.strip("-")
        if words not in PROPERTIES or isinstance(value, Indexed):
            raise ValueError(
                "A matrix is symmetric, invertible, positive definite or semidefinite, "
                "orthogonal, or lower or upper triangular."
            )
        self.algebra.sizes.agree(*value.shape)
        return Said(property_of(value, PROPERTIES[words]), is_whole=True)


def property_of(matrix: Node, trait: str) -> Node:
    tree.of_square(f"call {trait} a matrix of", matrix)
    if trait == "symmetric":
        return tree.relation("==", matrix, tree.transpose(matrix))
    if trait.endswith("triangular"):
        lower = matrix if trait.startswith("lower") else tree.transpose(matrix)
        return lower_triangular(Formula(lower))._node
    if trait == "orthogonal":
        return tree.relation(
            "==", tree.matmul(tree.transpose(matrix), matrix), tree.eye(matrix.shape[0])
        )
    return node(trait, matrix, shape=tree.WHOLE)


def _both_signs(piece: list[Atom]) -> list[list[Atom]]:
    is_both = piece and piece[0].is_sign("±")
    return [piece[1:], [Atom("sign", "-"), *piece[1:]]] if is_both else [piece]


def _as_in_python(said: Said) -> Said:
    """With | and ~, a statement about columns is about each entry."""
    return said._replace(is_whole=False) if said.root.is_column and not said.letter else said
