"""A place in a row of atoms, and what the whole reading shares."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from kernelbook.verify._language.formula import Formula
from kernelbook.verify._language.symbols import as_dim
from kernelbook.verify._reader.atoms import Atom, quoted, spelt
from kernelbook.verify._reader.indexed import Algebra, Value, indexed
from kernelbook.verify._reader.layout import KEYWORDS, without_layout
from kernelbook.verify._reader.names import Found, Vocabulary
from kernelbook.verify._reader.tokens import Ambiguous
from kernelbook.verify._syntax import tree
from kernelbook.verify._syntax.tree import Node, node


class Said(NamedTuple):
    """A statement. The tree reads one about columns entry by entry, which text need not mean."""

    root: Node
    # The free index, if it is about an entry.
    letter: str = ""
    # Whether it speaks of whole arrays, or ends in "for all n".
    is_whole: bool = False
    # Conditions that the tree cannot join to it by an arrow.
    given: tuple[Node, ...] = ()
    reasons: tuple[str, ...] = ()
    # The indices that no quantifier has closed.
    unbound: frozenset[str] = frozenset()


def unbound_in(parts: Sequence[Said]) -> frozenset[str]:
    return frozenset(index for part in parts for index in part.unbound)


@dataclass
class Context:
    vocabulary: Vocabulary
    is_tex: bool
    # Whether the text is only to be evaluated, so that it may hold sin, n! and the like.
    is_numerical: bool = False
    # Whether it is known to be a programme, so that "max" begins one.
    is_posed: bool = False
    # Whether it is a goal, which holds for all values of its symbols and may say so.
    is_goal: bool = False
    algebra: Algebra = field(default_factory=Algebra)
    # The indices of the sums and quantifiers that are open.
    bound: list[str] = field(default_factory=list)
    # The indices that some sum has used.
    summed: list[str] = field(default_factory=list)
    # Those that a sum has taken from the right of a ≠.
    paired: set[str] = field(default_factory=set)
    # The lengths of the sides on which each index of the present statement has stood.
    ranges: dict[str, set[tree.Dim]] = field(default_factory=dict)
    # Each u ≠ v, which NumPy would count entry by entry.
    unequal: set[Node] = field(default_factory=set)
    # The font, bold aside, in which each name was first written.
    fonts: dict[tuple[Node, str], frozenset[str]] = field(default_factory=dict)
    # How often a function or a derivative has stood without its arguments.
    functions_named: int = 0
    # Inside an expectation: the index of a draw, and the weights.
    law: tuple[str, Node] | None = None
    draws: dict[tuple[str, ...], Node] = field(default_factory=dict)
    # Lists such as (1, 2) may be columns or rows: those met, and those to be turned.
    lists: dict[Atom, None] = field(default_factory=dict)
    turned: frozenset[Atom] = frozenset()

    @contextmanager
    def binding(self, indices: Sequence[str]) -> Iterator[None]:
        outer, self.bound = self.bound, [*self.bound, *indices]
        try:
            yield
        finally:
            self.bound = outer


_END = Atom("sign", "", is_spaced=True)


class Cursor(ABC):
    def __init__(self, atoms: Sequence[Atom], context: Context) -> None:
        self.atoms, self.at = without_layout(atoms, context.is_tex), 0
        self.context, self.algebra = context, context.algebra
        # The factors read so far, but for those that an operator has swallowed.
        self.factors: list[Value | Said] = []
        # The indices of any sum(...) in the present product.
        self.implied: set[str] = set()

    @abstractmethod
    def clause(self) -> Value | Said:
        """A formula or a statement."""

    @abstractmethod
    def term(self) -> Value:
        """A product, as far as a sum sign reaches."""

    @abstractmethod
    def bare_argument(self) -> Value:
        """What a function without brackets applies to."""

    @abstractmethod
    def factor(self) -> Value | Said:
        """An operand with its scripts."""

    def peek(self, ahead: int = 0) -> Atom:
        place = self.at + ahead
        return self.atoms[place] if 0 <= place < len(self.atoms) else _END

    @property
    def is_done(self) -> bool:
        return self.at >= len(self.atoms)

    def advance(self) -> Atom:
        if self.is_done:
            raise ValueError("The text ends too early.")
        self.at += 1
        return self.atoms[self.at - 1]

    def sees(self, *texts: str) -> bool:
        """Whether one of these signs or keywords comes next."""
        atom = self.peek()
        is_keyword = atom.kind == "word" and atom.text in KEYWORDS and not self.name()
        return atom.text in texts and (atom.kind == "sign" or is_keyword)

    def take(self, *texts: str) -> str:
        return self.advance().text if self.sees(*texts) else ""

    def name(self) -> Found | None:
        """The declared name that comes next."""
        if self.is_done:
            return None
        context = self.context
        found = context.vocabulary.find(self.atoms[self.at :], context.is_tex, context.bound)
        # An index may be called 1, and outside a subscript that is still the number.
        return None if found and self.peek().kind == "number" else found

    def operand_follows(self) -> bool:
        atom = self.peek()
        if atom.kind == "sign":
            return atom.is_sign("∑", "∏", "∇", "∂", "√")
        return atom.kind not in ("remark", "quantifier") and not self.sees(*KEYWORDS)

    def out_of_place(self) -> ValueError:
        if self.is_done:
            return ValueError("The text ends too early.")
        return ValueError(f"{quoted([self.peek()])} is out of place in {quoted(self.atoms)}.")

    def inside(self, atoms: Sequence[Atom]) -> Self:
        return type(self)(atoms, self.context)

    def read(self, atoms: Sequence[Atom]) -> Value | Said:
        """All of some other atoms, such as those in a bracket."""
        inner = self.inside(atoms)
        found = inner.clause()
        if not inner.is_done:
            raise inner.out_of_place()
        return found

    def formula(self, atoms: Sequence[Atom]) -> Value:
        return self.as_value(self.read(atoms))

    def array(self, atoms: Sequence[Atom]) -> Node:
        """A formula that has no free index."""
        if not isinstance(value := self.formula(atoms), Node):
            raise ValueError(f"{quoted(atoms)} has an index that nothing sums over.")
        return value

    def size(self, atoms: Sequence[Atom]) -> tree.Dim:
        """The length of a side. A size may share its letter with an abbreviation."""
        if (name := spelt(atoms)) in self.context.vocabulary.dims:
            return name
        return as_dim(Formula(self.array(atoms)))

    def as_value(self, found: Value | Said) -> Value:
        """In arithmetic, a statement counts as 1 where it holds and 0 elsewhere."""
        if not isinstance(found, Said):
            return found
        if found.root.shape == tree.WHOLE or found.given:
            raise ValueError("Only a statement about numbers or entries can count as 0 or 1.")
        if found.is_whole and found.letter:
            raise ValueError("A statement that counts as 0 or 1 has one index, and no 'for all'.")
        is_unequal = self.context.unequal.intersection(tree.walk(found.root))
        if is_unequal or (found.is_whole and self.context.is_tex):
            raise Ambiguous("A statement about vectors in brackets", "one number", "one an entry")
        marks = node("indicator", found.root, shape=found.root.shape)
        return indexed(marks, found.letter) if found.letter else marks
