"""Put equations to work: solve them for an atom, or turn them into rules for rewriting words.

Overlapping rules have consequences that neither finds alone. Deriving some of them (bounded
completion) is what proves identities such as Woodbury's from the definition of an inverse.
"""

from collections.abc import Iterator

import sympy

from kernelbook.verify._prover.matrices.letters import Form, Word, transposed, weight
from kernelbook.verify._prover.matrices.words import ONE, Words, find
from kernelbook.verify._prover.reals.atoms import Index
from kernelbook.verify._prover.reals.clauses import Compare, Expr
from kernelbook.verify._prover.reals.facts import serial

_SOLVABLE = ("variable", "entry", "word", "trace", "det")
_LONGEST_OVERLAP = 8
_MOST_RULES = 30


class Equations:
    def __init__(self, words: Words, complete: bool) -> None:
        self.words, self.atoms, self.facts = words, words.atoms, words.facts
        self.complete = complete
        self.version = 0

    def _forget(self) -> None:
        self.words.forget()
        self.atoms.forget()
        self.version += 1

    def _update_facts(self) -> None:
        self.facts.rewrite(lambda value: self.atoms.replaced(value, None))
        for gap in self.atoms.outdated():
            self.facts.add(Compare(gap, "=="))

    def solve(
        self, value: Expr, preferred: Expr | None = None, generic: Index | None = None
    ) -> bool:
        """Use `value == 0` to eliminate an atom; with `generic`, the generic entry of a vector."""
        top = sympy.expand(value.as_numer_denom()[0])
        buried = frozenset().union(*(self.atoms[symbol].inner for symbol in top.free_symbols))
        options = []
        for symbol in top.free_symbols - buried:
            atom = self.atoms[symbol]
            is_allowed = atom.kind == "entry" and generic in atom.indices if generic else True
            if is_allowed and atom.kind in _SOLVABLE and sympy.degree(top, symbol) == 1:
                slope = top.coeff(symbol)
                rank = (symbol == preferred, atom.square is None, slope.is_Rational, serial(symbol))
                options.append((rank, symbol, slope))
        for _, symbol, slope in sorted(options, key=lambda option: option[0], reverse=True):
            if self.facts.is_nonzero(slope):
                self.atoms.solve(symbol, self.atoms.tidy(symbol - top / slope))
                self._forget()
                self._update_facts()
                return True
        return False

    def relate(self, zero: Form, preferred: Word | None = None) -> None:
        """Learn that a matrix is zero. A lone `preferred` letter is rewritten if it can be."""
        lead = preferred and transposed(preferred)
        flipped = {transposed(word): c for word, c in zero.items()}
        pending = [(zero, preferred), (flipped, lead)]
        budget = len(self.words.rules) + _MOST_RULES
        while pending and (budget := budget - 1) > 0:
            form, lead = pending.pop(0)
            new = self._add_rule(self.words.refresh(form), lead, pending)
            if new and self.complete:
                pending += [(overlap, None) for overlap in self._overlaps(new)]
            budget += new is None
        self._update_facts()

    def _add_rule(
        self, zero: Form, preferred: Word | None, pending: list[tuple[Form, Word | None]]
    ) -> Word | None:
        if not any(zero):
            if zero:
                self.facts.add(Compare(zero[()], "=="))
            return None
        lead = max(zero, key=weight)
        if preferred in zero and sum(preferred[0] in w or preferred[0].T in w for w in zero) == 1:
            lead = preferred
        # Fractions of entries have no well-founded order, so a rule for one might never stop.
        has_fraction = any(x.kind == "diag" and x.content.has(sympy.Add) for x in lead)
        is_entrywise = all(x.kind in ("diag", "ones") for x in lead)
        if (has_fraction and is_entrywise) or not self.facts.is_nonzero(zero[lead]):
            return None
        rest = self.words.combine([(-1 / zero[lead], {w: c for w, c in zero.items() if w != lead})])
        lead, rest = self._strip(lead, rest)
        for old in [old for old in self.words.rules if find(lead, old)]:
            pending.append((self.words.difference({old: ONE}, self.words.rules.pop(old)), None))
        self.words.rules[lead] = rest
        self._forget()
        return lead

    def _strip(self, lead: Word, rest: Form) -> tuple[Word, Form]:
        """Move invertible diagonal letters at the ends of the lead to the other side."""
        for end in (0, -1):
            letter = lead[end]
            is_solid = any(x.kind in ("matrix", "inverse") for x in lead)
            if is_solid and letter.kind == "diag" and self.facts.is_nonzero(letter.content):
                undo = self.words.diagonal(self.atoms.tidy(1 / letter.content), letter.rows)
                rest = (
                    self.words.product(undo, rest) if end == 0 else self.words.product(rest, undo)
                )
                lead = lead[1:] if end == 0 else lead[:-1]
        return lead, rest

    def _overlaps(self, new: Word) -> Iterator[Form]:
        rules = dict(self.words.rules)
        for old in rules:
            for first, second in dict.fromkeys([(new, old), (old, new)]):
                for k in range(1, min(len(first), len(second))):
                    if first[-k:] == second[:k] and len(first + second) - k <= _LONGEST_OVERLAP:
                        one_way = self.words.between((), rules[first], second[k:])
                        other_way = self.words.between(first[:-k], rules[second], ())
                        if gap := self.words.difference(one_way, other_way):
                            yield gap
