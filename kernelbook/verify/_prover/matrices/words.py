"""Matrices in normal form, for all sizes at once."""

from collections.abc import Callable, Hashable, Iterable
from functools import lru_cache

import sympy

from kernelbook.verify._prover.matrices.letters import (
    Form,
    Letter,
    Word,
    ones_letter,
    spelling,
    transposed,
    unit_letter,
)
from kernelbook.verify._prover.reals.atoms import Atoms, Index
from kernelbook.verify._prover.reals.clauses import Compare, Expr
from kernelbook.verify._prover.reals.facts import factorize, serial
from kernelbook.verify._syntax.errors import Undecided
from kernelbook.verify._syntax.tree import Dim, factors_of

ONE, ZERO = sympy.S.One, sympy.S.Zero
_MOST_STEPS = 30_000
_apart = lru_cache(maxsize=2000)(sympy.apart)


class Words:
    """Sums, products and traces of words, reduced by the laws of algebra and by `rules`."""

    def __init__(self, atoms: Atoms) -> None:
        self.atoms, self.facts = atoms, atoms.facts
        self.rules: dict[Word, Form] = {}
        self._done: dict[Hashable, Form] = {}
        self._open: set[Hashable] = set()
        self._steps = 0

    def forget(self) -> None:
        self._done.clear()

    def size(self, dim: Dim) -> Expr:
        if isinstance(dim, tuple):
            return sum(map(self.size, dim))
        if isinstance(dim, int):
            return sympy.Integer(dim)
        if len(sides := factors_of(dim)) > 1:
            return sympy.Mul(*map(self.size, sides))

        def describe(symbol: Expr) -> None:
            self.facts.add(Compare(symbol, ">"))
            self.facts.add(Compare(symbol - 1, ">="))

        return self.atoms.make("size", dim, describe)

    def combine(self, terms: Iterable[tuple[Expr, Form]]) -> Form:
        """A linear combination."""
        parts: dict[Word, list[Expr]] = {}
        for factor, form in terms:
            for word, coefficient in form.items():
                parts.setdefault(word, []).append(factor * coefficient)
        sums = {word: self.atoms.tidy(sympy.Add(*part)) for word, part in parts.items()}
        return {word: value for word, value in sums.items() if value != 0}

    def difference(self, left: Form, right: Form) -> Form:
        return self.combine([(ONE, left), (-ONE, right)])

    def between(self, before: Word, form: Form, after: Word) -> Form:
        return self.combine((c, self.normal(before + word + after)) for word, c in form.items())

    def product(self, left: Form, right: Form) -> Form:
        pairs = [(c * d, u + v) for u, c in left.items() for v, d in right.items()]
        return self.combine((c, self.normal(word)) for c, word in pairs)

    def transpose(self, form: Form) -> Form:
        return self.combine((c, self.normal(transposed(word))) for word, c in form.items())

    def identity(self, dim: Dim) -> Form:
        if not isinstance(dim, tuple):
            return {(): ONE}
        places = [Letter("select", (dim, k), dim, part) for k, part in enumerate(dim)]
        return self.combine(
            (ONE, self.between((e,), self.identity(e.columns), (e.T,))) for e in places
        )

    def entry(self, column: Form, index: Index) -> Expr:
        return self.between((unit_letter(index).T,), column, ()).get((), ZERO)

    def generic_entry(self, column: Form, dim: Dim) -> Expr:
        """The value of a scalar, or the entry of a column that stands for all."""
        return column.get((), ZERO) if dim == 1 else self.entry(column, Index(dim))

    def column(self, value: Expr, dim: Dim) -> Form:
        """The column whose generic entry is `value`."""
        return self.between((), self.diagonal(value, dim), (ones_letter(dim),))

    def diagonal(self, value: Expr, dim: Dim) -> Form:
        """The diagonal matrix whose generic entry is `value`."""
        poles = self.atoms.varying(sympy.Mul(*(p.base for p in _poles(value))), dim)
        if poles:
            value = self._partial_fractions(value, poles[0])
        terms: list[tuple[Expr, Form]] = []
        for fraction in sympy.Add.make_args(value):
            top, bottom = fraction.as_numer_denom()
            for monomial in sympy.Add.make_args(sympy.expand(top)):
                term = monomial / (sympy.factor(bottom) if bottom.is_Add else bottom)
                constant, rest = term.as_independent(*self.atoms.varying(term, dim), as_Add=False)
                if not self.atoms.varying(term, dim):
                    constant, rest = term, ONE
                terms.append((constant, self._diagonal_monomial(rest, dim)))
        return self.combine(terms)

    def _partial_fractions(self, value: Expr, symbol: Expr) -> Expr:
        """Split a fraction, unless that divides by something that might be zero."""
        split = _apart(value, symbol)
        old, *new = (
            {factor for factor, power in factorize(term)[1] if power < 0}
            for term in (value, *sympy.Add.make_args(split))
        )
        return split if all(map(self.facts.is_nonzero, set().union(*new) - old)) else value

    def _diagonal_monomial(self, value: Expr, dim: Dim) -> Form:
        for symbol, word in self._column_factors(value, dim):
            if len(word) == 1 and word[0].kind == "unit":
                return {(word[0], word[0].T): self.atoms.at(value / symbol, word[0].content)}
        return {(): ONE} if value == 1 else {(Letter("diag", value, dim, dim),): ONE}

    def _factors(self, value: Expr, dim: Dim) -> list[tuple[Expr, Word]]:
        """The factors of a monomial that are generic entries of a word, and those words."""
        powers = value.as_powers_dict()
        atoms = [s for s in self.atoms.varying(value, dim) if powers.get(s, 0) > 0]
        return [(s, self.atoms[s].content) for s in atoms if self.atoms[s].kind == "word"]

    def _column_factors(self, value: Expr, dim: Dim) -> list[tuple[Expr, Word]]:
        """The factors that are entries of a column, and those columns, the highest rank first."""
        generic, found = unit_letter(Index(dim)), []
        for symbol, word in self._factors(value, dim):
            if (word[0] == generic.T) != (word[-1] == generic):
                found.append((symbol, word[1:] if word[0] == generic.T else transposed(word[:-1])))
        return sorted(found, key=lambda pair: self._rank(pair[0]), reverse=True)

    def _rank(self, symbol: Expr) -> tuple[int, int]:
        word = self.atoms[symbol].content
        return max((x.content for x in word if x.kind == "direction"), default=-1), serial(symbol)

    def _once(self, key: Hashable, compute: Callable[[], Form], stuck: Callable[[], Form]) -> Form:
        """Compute once; a computation that needs its own result stops where it is."""
        if key in self._open:
            return stuck()
        if key not in self._done:
            self._steps += 1
            if self._steps > _MOST_STEPS or len(self._open) > 60:
                raise Undecided("The matrix algebra ran out of steps. Prove a lemma first.")
            self._open.add(key)
            try:
                self._done[key] = compute()
            finally:
                self._open.remove(key)
        return self._done[key]

    def normal(self, word: Word) -> Form:
        def compute() -> Form:
            return first if (first := self._step(word)) is not None else self._close(word)

        return self._once(word, compute, lambda: self._close(word, settle=False))

    def _step(self, word: Word) -> Form | None:
        for law in (self._merge, self._cancel):
            for k in range(len(word) - 1):
                if (form := law(word[k], word[k + 1])) is not None:
                    return self.between(word[:k], form, word[k + 2 :])
        for k, letter in enumerate(word):
            if letter.kind == "diag" and (form := self._unfold(word, k)) is not None:
                return form
        for lead in sorted(self.rules, key=len):
            if (found := find(lead, word)) is not None:
                return self.between(found[0], self.rules[lead], found[1])
        return None

    def _merge(self, left: Letter, right: Letter) -> Form | None:
        if left.kind == right.kind == "diag":
            return self.diagonal(self.atoms.tidy(left.content * right.content), left.rows)
        return None

    def _cancel(self, left: Letter, right: Letter) -> Form | None:
        if left.columns == 1 and {left.kind, right.kind} != {"select"}:
            return None
        match left.kind, right.kind:
            case "diag", "unit":
                return {(right,): self.atoms.at(left.content, right.content)}
            case "unit", "diag":
                return {(left,): self.atoms.at(right.content, left.content)}
            case "ones", "ones":
                return {(): self.size(left.columns)}
            case ("ones", "unit") | ("unit", "ones"):
                return {(): ONE}
            case "unit", "unit":
                i, j = left.content.label, right.content.label
                if i == j:
                    return {(): ONE}
                return {} if i and j and i.family == j.family else None
            case "select", "select" if left.flipped and not right.flipped:
                if left.content[0] == right.content[0]:
                    return self.identity(left.rows) if left.content == right.content else {}
        return None

    def _unfold(self, word: Word, k: int) -> Form | None:
        """Use diag(u) v = diag(v) u to bring a column out of a diagonal letter."""
        letter = word[k]
        factors = self._column_factors(letter.content, letter.rows)
        if not factors:
            return None
        symbol, column = factors[0]
        for is_flipped, oriented, at in (
            (False, word, k),
            (True, transposed(word), len(word) - 1 - k),
        ):
            end = next((j for j in range(at, len(oriented)) if oriented[j].columns == 1), None)
            if end is None or oriented[end] == unit_letter(Index(oriented[end].rows)):
                continue
            other = self.entry({oriented[at + 1 : end + 1]: ONE}, Index(letter.rows))
            rivals = self._column_factors(other, letter.rows)
            if other == 1 or (
                other.is_Symbol and rivals and self._rank(other) < self._rank(symbol)
            ):
                middle = self.diagonal(
                    self.atoms.tidy(letter.content / symbol * other), letter.rows
                )
                form = self.between(oriented[:at], middle, column + oriented[end + 1 :])
                return self.transpose(form) if is_flipped else form
        return None

    def _close(self, word: Word, settle: bool = True) -> Form:
        """Turn a part of the word that is 1 × 1 into a scalar."""
        starts = [k for k, letter in enumerate(word) if letter.rows == 1]
        end = next(
            (
                k + 1
                for k in range(min(starts, default=len(word)), len(word))
                if word[k].columns == 1
            ),
            None,
        )
        if end is None:
            return {word: ONE}
        if (starts[0], end) != (0, len(word)):
            rest = word[: starts[0]] + word[end:]
            return self.product(self.normal(word[starts[0] : end]), self.normal(rest))
        if settle and (form := self._step(transposed(word))) is not None:
            return form
        if settle and [letter.kind for letter in word] == ["ones", "diag", "ones"]:
            value, dim = word[1].content, word[1].rows
            for symbol, inner in self._factors(value, dim):
                if not self._factors(value / symbol, dim):
                    square = self.between((), self.diagonal(value / symbol, dim), inner[1:-1])
                    return {(): self.trace(square, dim)}
        return {(): self._atom("word", min(word, transposed(word), key=spelling))}

    def refresh(self, form: Form, index: Index | None = None) -> Form:
        """The form under the equations learnt since it was built, or at an index."""
        return self.combine(
            (self.atoms.at(c, index), self._respell(w, index)) for w, c in form.items()
        )

    def _respell(self, word: Word, index: Index | None) -> Form:
        spelt: Form = {(): ONE}
        for letter in word:
            part: Form = {(letter,): ONE}
            if index and letter.kind == "unit" and letter.content == index.generic:
                part = {(letter._replace(content=index),): ONE}
            elif letter.kind == "diag" and index is None:
                value = self.atoms.at(letter.content, None)
                part = part if value == letter.content else self.diagonal(value, letter.rows)
            products = [(c * d, {u + v: ONE}) for u, c in spelt.items() for v, d in part.items()]
            spelt = self.combine(products)
        return self.between((), spelt, ())

    def _atom(self, kind: str, word: Word) -> Expr:
        diagonals = [letter for letter in word if letter.kind == "diag"]
        indices = {letter.content for letter in word if letter.kind == "unit"}
        for letter in diagonals:
            indices |= self.atoms.indices(letter.content) - {Index(letter.rows)}

        def rebuild(index: Index | None) -> Expr:
            form = self._respell(word, index)
            return self.trace(form, word[0].rows) if kind == "trace" else form.get((), ZERO)

        def describe(symbol: Expr) -> None:
            if sign := self._sign(word):
                self.facts.add(Compare(symbol, sign))
            elif kind == "trace" and self._is_two_semidefinite(word):
                self.facts.add(Compare(symbol, ">="))

        return self.atoms.make(
            kind, word, describe, rebuild, indices, [x.content for x in diagonals]
        )

    def _is_two_semidefinite(self, word: Word) -> bool:
        """Whether some rotation is a product of at most two semidefinite matrices."""
        turns = (word[k:] + word[:k] for k in range(len(word)))
        cuts = ((turn[:k], turn[k:]) for turn in turns for k in range(len(word)))
        return any(all(not part or self._sign(part) for part in cut) for cut in cuts)

    def _sign(self, word: Word) -> str | None:
        """The sign of a quadratic form U'PU, or of its trace."""
        half, is_odd = divmod(len(word), 2)
        if transposed(word[:half]) != word[half + is_odd :]:
            return None
        middle = word[half]
        if not is_odd:
            return ">="
        if middle.kind == "diag":
            sign = self.facts.evident_sign(middle.content)
        else:
            sign = ">" if "pd" in middle.traits else ">=" if "psd" in middle.traits else None
        is_nonzero = all(letter.kind in ("ones", "unit") for letter in word[:half])
        return sign if is_nonzero or not sign else ">="

    def trace(self, form: Form, dim: Dim) -> Expr:
        size: Form = {(): self.size(dim)}
        traces = ((c, self._trace(word) if word else size) for word, c in form.items())
        return self.combine(traces).get((), ZERO)

    def _trace(self, word: Word) -> Form:
        turns = [word[k:] + word[:k] for k in range(len(word))]

        def stuck() -> Form:
            return {
                (): self._atom("trace", min(turns + list(map(transposed, turns)), key=spelling))
            }

        def compute() -> Form:
            for turn in turns:
                dim = turn[0].rows
                if dim == 1:
                    return self.normal(turn)
                if (form := self._step(turn)) is not None:
                    return {(): self.trace(form, dim)}
            for first, *rest in turns:
                dim = first.rows
                if first.kind == "diag" and (not rest or self._column_factors(first.content, dim)):
                    entry = self.entry({(*rest, unit_letter(Index(dim))): ONE}, Index(dim))
                    terms = self.column(self.atoms.tidy(first.content * entry), dim)
                    return self.between((ones_letter(dim).T,), terms, ())
            return stuck()

        return self._once(("trace", word), compute, stuck)


def _poles(value: Expr) -> list[Expr]:
    return [power for power in value.atoms(sympy.Pow) if power.exp < 0 and power.base.is_Add]


def find(lead: Word, word: Word) -> tuple[Word, Word] | None:
    """What stands before and after `lead` in `word`. An end may match part of a diagonal letter."""
    for start in range(len(word) - len(lead) + 1):
        end = start + len(lead)
        before, after = word[:start], word[end:]
        for k, (wanted, present) in enumerate(zip(lead, word[start:end], strict=True)):
            if wanted == present:
                continue
            if k not in (0, len(lead) - 1) or not wanted.kind == present.kind == "diag":
                break
            ratio = present.content / wanted.content
            if wanted.rows != present.rows or sympy.denom(ratio) != 1:
                break
            if k == 0:
                before += (present._replace(content=ratio),)
            else:
                after = (present._replace(content=ratio), *after)
        else:
            return before, after
    return None
