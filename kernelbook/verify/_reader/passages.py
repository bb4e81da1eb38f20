"""Read a whole text: formulas and statements with their conditions, or a programme."""

from collections.abc import Callable, Iterable, Sequence
from itertools import combinations
from typing import Any, NamedTuple, TypeVar

from kernelbook.verify._language.formula import Formula
from kernelbook.verify._reader.atoms import Atom, atoms_of, quoted, require_no_script, split
from kernelbook.verify._reader.cursor import Context, Said
from kernelbook.verify._reader.indexed import Resized, Sizes, Value, as_array, free_indices
from kernelbook.verify._reader.layout import RELATIONS
from kernelbook.verify._reader.names import Vocabulary
from kernelbook.verify._reader.operands import is_reserved
from kernelbook.verify._reader.statements import (
    PROPERTY_WORDS,
    Statements,
    conjunction,
    implication,
)
from kernelbook.verify._reader.tokens import Ambiguous, is_tex
from kernelbook.verify._syntax import tree
from kernelbook.verify._syntax.problem import Programme
from kernelbook.verify._syntax.tree import Node

T = TypeVar("T")
_VERBS = {
    f"{verb}{end}": f"{verb}imize" for verb in ("min", "max") for end in ("", "imize", "imise")
}
_MOST_TURNED = 4


class Item(NamedTuple):
    """A formula or a statement of a text."""

    root: Node
    given: tuple[Node, ...] = ()
    reasons: tuple[str, ...] = ()
    # The free indices of a formula, whose values the root lists.
    indices: tuple[str, ...] = ()


def has_meaning(word: str) -> bool:
    return is_reserved(word) or word in PROPERTY_WORDS


def vocabulary_of(
    formulas: Iterable[Formula | Node], limit: Callable[..., Formula] | None = None
) -> Vocabulary:
    vocabulary = Vocabulary(formulas, has_meaning)
    vocabulary.limit = limit
    return vocabulary


def _whole(value: Value) -> Node:
    """A formula with free indices stands for the array of its values."""
    if isinstance(value, Node):
        return value
    return as_array(value, *sorted(value.axes, key=lambda i: i not in free_indices(value))[:2])


def _item(found: Value | Said) -> Item:
    if isinstance(found, Said):
        return Item(found.root, found.given, found.reasons)
    return Item(_whole(found), indices=tuple(free_indices(found)))


class Passage(Statements):
    def passage(self) -> list[Item] | Programme:
        while self.atoms and self.atoms[-1].is_sign(".", ",", ";"):
            self.atoms.pop()
        first = self.peek()
        is_posed = self.context.is_posed or any(a.text in ("subject", "s.t.") for a in self.atoms)
        if first.text in _VERBS and (first.text[3:] or first.script("_") or is_posed):
            return self.programme()
        self.is_claim = self.context.is_goal
        found = self.clauses()
        self.is_claim = False
        if self.sees("if"):
            sides = self.atoms[: self.at - 1], self.atoms[self.at + 1 :]
            if any(atom.is_sign(";") for side in sides for atom in side):
                raise Ambiguous("'if' among statements", "a condition of one", "of all, in given=")
            self.advance()
            condition = conjunction([self.said(each) for each in self.clauses()])
            found = [self.under(condition, self.said(each)) for each in found]
        if not self.is_done:
            raise self.out_of_place()
        return [*map(_item, found)]

    @staticmethod
    def under(condition: Said, said: Said) -> Said:
        """What follows "if" is a hypothesis, unless it speaks of the same entry."""
        is_shared = condition.letter and condition.letter == said.letter
        if condition.letter and not (is_shared or condition.is_whole):
            every = f"for all {condition.letter}"
            raise Ambiguous("What follows 'if'", f"a condition {every}", "one for a single entry")
        return implication(condition._replace(is_whole=condition.is_whole or not is_shared), said)

    def clauses(self) -> list[Value | Said]:
        found: list[Value | Said] = []
        while True:
            if not self.peek(-1).is_sign(","):
                self.context.ranges.clear()
                self.refuse_comma_at_arrow()
            self.share_comparison()
            found.append(self.clause())
            has_quantifier = self.peek(-1).kind == "quantifier"
            if not (self.take(",", ";") or (has_quantifier and self.operand_follows())):
                return found
            self.take("and")
            if self.is_done or self.sees("if", "subject", "s.t.", "over"):
                return found

    def listed(self) -> list[list[Atom]]:
        """What stands between commas, up to the next semicolon."""
        return split(split(self.atoms[self.at :], ";")[0], ",")

    def refuse_comma_at_arrow(self) -> None:
        pieces = [p for p in self.listed() if p and p[0].kind not in ("quantifier", "remark")]
        has_arrow = {any(a.text in ("⟹", "⟺", "implies", "iff") for a in p) for p in pieces}
        is_after_then = any(a.text == "then" for piece in pieces[:-1] for a in piece)
        if len(has_arrow) > 1 or (is_after_then and pieces[-1][0].text not in ("if", "then")):
            raise Ambiguous("A comma beside an arrow", "'and'", "a new statement, ;")

    def share_comparison(self) -> None:
        """Spell "a, b ≥ 0" out."""
        first, *rest = self.listed()
        others = [piece for piece in rest if len(piece) > 1][:1]
        if not others:
            return
        name, *comparison = others[0]
        if name.kind != "word" or not comparison[0].is_sign(*RELATIONS):
            return
        if len(first) == 1 and first[0].kind == "word" and not first[0].script("^"):
            self.atoms[self.at + 1 : self.at + 1] = comparison
        elif (
            first[2:]
            and first[-2].text[:1] == comparison[0].text[0] != "="
            and first[-1].kind == "word"
            and quoted(first[-1:]) != quoted([name])
            and not any(a.kind == "word" or a.is_sign(*RELATIONS) for a in first[:-2])
        ):
            text = quoted([*first, Atom("sign", ","), *others[0]])
            raise Ambiguous(text, "both bounds on each", "two statements, with ; between")

    def symbols(self, atoms: Sequence[Atom]) -> list[Node]:
        pieces = split(self.inside(atoms).atoms, ",", ";")
        found = [_whole(self.formula(piece)) for piece in pieces if piece]
        if any(symbol.op != "symbol" for symbol in found):
            raise ValueError(f"{quoted(atoms)} is not a list of symbols.")
        return found

    def over(self) -> list[Node]:
        if not self.take("over"):
            return []
        start = self.at
        while not (self.is_done or self.sees("subject", "s.t.")):
            self.advance()
        return self.symbols(self.atoms[start : self.at])

    def programme(self) -> Programme:
        verb = self.advance()
        require_no_script(verb, where="^")
        if (below := verb.script("_")) and not self.inside(below).name():
            raise ValueError(
                f"{quoted(below)} is not declared, and there is no {verb.text} over entries."
            )
        variables = self.symbols(below)
        self.take(":")
        objective = self.clause()
        self.take(",", ";")
        variables += self.over()
        if self.take("s.t.", "with") or (self.take("subject") and self.take("to")):
            self.take(":", ";")
        constraints = [] if self.is_done else self.clauses()
        variables += self.over()
        if not self.is_done:
            raise self.out_of_place()
        items = [_item(self.said(each)) for each in constraints]
        if any(item.given for item in items):
            raise ValueError("A constraint cannot have conditions on whole arrays.")
        roots = tuple(item.root for item in items)
        return Programme(_VERBS[verb.text], _objective(objective), roots, tuple(variables))


def _objective(found: Value | Said) -> Node:
    root = _item(found).root
    is_definition = root.op == "relation" and root.data == "==" and root.args[0].op == "named"
    # As in "minimize J = ...", where the right side is what is posed.
    root = root.args[1] if is_definition else root
    if root.is_statement or not root.is_scalar:
        raise ValueError("The objective must be one number. Sum over the points.")
    return root


def _roots(found: list[Item] | Programme) -> list[Node]:
    if isinstance(found, Programme):
        return [found.objective, *found.constraints]
    return [root for item in found for root in (item.root, *item.given)]


def _sized(atoms: Sequence[Atom], context: Context) -> list[Item] | Programme:
    """Read until every size that the text leaves unsaid is known."""
    while True:
        context.summed.clear()
        try:
            found = Passage(atoms, context).passage()
            for unknown in filter(Sizes.is_unknown, tree.dims(*_roots(found))):
                dims = context.vocabulary.dims
                if not dims:
                    raise ValueError("Give I, 1 or the sum a size, as in I_N or sum_{n=1}^N.")
                if dims[1:]:
                    sizes = [f"one of size {dim}" for dim in dims]
                    raise Ambiguous("An I, a 1 or a sum without its size", *sizes[:2])
                context.algebra.sizes.fix(unknown, dims[0])
        except Resized:
            continue
        return found


def read_atoms(
    atoms: Sequence[Atom], vocabulary: Vocabulary, is_latex: bool, **options: Any
) -> list[Item] | Programme:
    """The options are those of `Context`."""
    context = Context(vocabulary, is_latex, **options)
    try:
        return _sized(atoms, context)
    except ValueError as error:
        # A list such as (1, 2) is a column, unless only a row fits.
        lists = [] if isinstance(error, Ambiguous) else list(context.lists)[:_MOST_TURNED]
        for count in range(1, len(lists) + 1):
            trials = (frozenset(turned) for turned in combinations(lists, count))
            contexts = [Context(vocabulary, is_latex, turned=t, **options) for t in trials]
            fitting = [*filter(None, (_or_none(_sized, atoms, each) for each in contexts))]
            if len({tuple(root.shape for root in _roots(each)) for each in fitting}) > 1:
                raise Ambiguous("A list of numbers", "a row", "a column") from None
            if fitting:
                return fitting[0]
        raise
    except RecursionError:
        raise ValueError("The text is nested too deeply.") from None


def _or_none(read: Callable[..., T], *arguments: object) -> T | None:
    try:
        return read(*arguments)
    except ValueError:
        return None


def _refuse_condition_after_comma(atoms: Sequence[Atom]) -> None:
    """Books write "|x| = x, x ≥ 0" for an equation that holds under a condition."""

    def is_bound(piece: list[Atom]) -> bool:
        signs = [atom.is_sign(*RELATIONS[1:]) for atom in piece if not atom.is_sign("-")]
        is_plain = not any(atom.scripts or atom.is_sign("=") for atom in piece)
        return is_plain and len(signs) > 2 and all(signs[1::2])

    first, *rest = split(atoms, ",", "⇥")
    is_worded = any(atom.text in ("if", "⟹", "⟺") for atom in atoms)
    if first[2:] and not (is_worded or is_bound(first)):
        for piece in filter(is_bound, rest):
            raise Ambiguous(quoted(piece), "a condition, after 'if'", "a new statement, ;")


def read_text(text: str, vocabulary: Vocabulary, is_goal: bool = False) -> list[Item] | Programme:
    atoms = atoms_of(text, vocabulary.spelling)
    if is_goal:
        _refuse_condition_after_comma([atom for atom in atoms if not atom.is_sign(".")])
    return read_atoms(atoms, vocabulary, is_tex(text), is_goal=is_goal)
