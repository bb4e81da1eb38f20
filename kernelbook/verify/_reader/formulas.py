"""The grammar of sums and products. What a product means follows from its factors' shapes."""

import re
from dataclasses import replace

from kernelbook.verify._reader import calculus
from kernelbook.verify._reader.atoms import quoted, spelt
from kernelbook.verify._reader.cursor import Cursor, Said
from kernelbook.verify._reader.functions import call, function_called, inner_product, numerical
from kernelbook.verify._reader.indexed import Value, free_indices, refuse_row_and_column, shape_of
from kernelbook.verify._reader.layout import RELATIONS
from kernelbook.verify._reader.operands import operand
from kernelbook.verify._reader.tokens import THIN, TIMES, Ambiguous
from kernelbook.verify._syntax import tree
from kernelbook.verify._syntax.names import is_call


def _is_scalar(value: Value) -> bool:
    return shape_of(value) == tree.SCALAR


def _is_column(value: Value) -> bool:
    return shape_of(value)[1] == 1 and not _is_scalar(value)


class Formulas(Cursor):
    def sum(self) -> Value | Said:
        summed = len(self.context.summed)
        total = self.evaluated_term()
        while sign := self.take("+", "-"):
            ended = set(self.context.summed[summed:]) - set(self.context.bound)
            term = self.as_value(self.evaluated_term(self.as_value(total)))
            if strays := ended.intersection(free_indices(term)):
                where = f"The {strays.pop()} after {sign} in {quoted(self.atoms)}"
                raise Ambiguous(where, "a term of the sum, which needs brackets", "another index")
            term = self.algebra.negative(term) if sign == "-" else term
            total = self.algebra.add(self.as_value(total), term)
        return total

    def signed_term(self) -> Value | Said:
        if sign := self.take("+", "-"):
            term = self.as_value(self.signed_term())
            return self.algebra.negative(term) if sign == "-" else term
        start, found = len(self.factors), self.product()
        signs = set()
        while sign := self.take("⊙", "⊗"):
            name = self.inside([self.peek(-2)]).name()
            if name and is_call(name.name.meaning) and name.name.meaning.is_column:
                raise Ambiguous(f"∘ after {self.peek(-2).text}", "f(g(x))", "f(x) ⊙ g(x)")
            left, right = self.as_value(found), self.as_value(self.product())
            signs.add(sign)
            if sign == "⊙":
                refuse_row_and_column(left, right)
                if _is_scalar(left) != _is_scalar(right) and self.factors[start + 2 :]:
                    raise Ambiguous("⊙ beside a number", "(uᵀv) w", "uᵀ(v ⊙ w)")
            if len(signs) > 1:
                raise Ambiguous("A ⊙ B ⊗ C", "(A ⊙ B) ⊗ C", "A ⊙ (B ⊗ C)")
            found = (
                self.algebra.times(left, right)
                if sign == "⊙"
                else call(self, "kron", [left, right])
            )
        return found

    def evaluated_term(self, earlier: Value = tree.ZERO) -> Value | Said:
        start, found = len(self.factors), self.signed_term()
        if not (self.sees("∣") and self.peek().script("_")):
            return found
        bar, before = self.advance(), [earlier, *map(self.as_value, self.factors[start:-1])]
        if any(calculus.evaluated(self, part, bar) != part for part in before):
            text = f"The bar in {quoted(self.atoms)}"
            raise Ambiguous(text, "the last term or factor", "the whole sum or product")
        return calculus.evaluated(self, self.as_value(found), bar)

    def term(self) -> Value:
        return self.as_value(self.signed_term())

    def product(self) -> Value | Said:
        found = self.run()
        while sign := self.take(*TIMES, "/"):
            left = self.as_value(found)
            found = self.quotient(left) if sign == "/" else self.joined(sign, left)
        self.implied.clear()
        return found

    def joined(self, sign: str, left: Value) -> Value:
        neighbours = self.peek(-2), self.peek()
        algebra, right = self.algebra, self.as_value(self.run())
        if _is_scalar(left) or _is_scalar(right):
            return algebra.times(left, right)
        if sign == "*" and any(atom in self.context.lists for atom in neighbours):
            raise Ambiguous("* beside a list", "a matrix product, @", "that of their entries, ⊙")
        if _is_column(left) and _is_column(right) and sign != "×":
            return algebra.times(left, right) if sign == "*" else inner_product(self, left, right)
        if sign == "•" and 1 not in (*shape_of(left), *shape_of(right)):
            raise Ambiguous("• between matrices", "their product", "their inner product, ⟨A, B⟩")
        if sign == "*" and shape_of(left) == shape_of(right) and algebra.conform(left, right):
            raise Ambiguous("* between matrices", "their product, @", "that of their entries, ⊙")
        # NumPy's vectors need no transpose.
        if sign == "@" and _is_column(left) and not algebra.conform(left, right):
            return algebra.matmul(algebra.transpose(right), left)
        return algebra.matmul(left, right)

    def quotient(self, top: Value) -> Value:
        start, is_negative = self.at - 1, self.take("-")
        bottom = self.as_value(self.factor())
        if _is_column(bottom) and self.sees("·", "•"):
            raise Ambiguous(quoted(self.atoms), "a ratio of inner products", "one of entries")
        found = self.algebra.divide(top, self.algebra.negative(bottom) if is_negative else bottom)
        if not self.operand_follows():
            return found
        after = self.peek()
        # In "1/2 x", the space sets the fraction apart. LaTeX shows no such space.
        is_apart = after.is_spaced and not (self.context.is_tex or self.atoms[start].is_spaced)
        is_apart = is_apart or (self.peek(-1).is_group("()") and not after.is_group("()"))
        is_operator = after.is_sign("∑") or after.text in ("sum", "total", "Sigma")
        rest = self.as_value(self.run())
        if _is_scalar(rest) and not (is_apart or is_operator):
            text = quoted(self.atoms[max(start - 1, 0) : self.at])
            raise ValueError(f"{text} could mean (a/b)c or a/(bc). Add brackets.")
        return self.side_by_side([found, rest])

    def run(self) -> Value | Said:
        """Factors that stand side by side."""
        if self.take("-"):
            return self.algebra.negative(self.as_value(self.run()))
        seen, first = self.context.functions_named, self.factor()
        rest = []
        while self.operand_follows():
            if self.context.functions_named > seen:
                calculus.refuse_point(self)
            seen = self.context.functions_named
            rest.append(self.next_factor())
        return self.side_by_side([self.as_value(first), *rest]) if rest else first

    def next_factor(self) -> Value:
        before, after = self.peek(-1), self.peek()
        is_ones = after.text == "1" and (after.fonts or after.scripts)
        if before.kind == after.kind == "number" and not (
            before.scripts or before.fonts or is_ones
        ):
            raise ValueError(f"{before.text} and {after.text} have no sign between them.")
        if (
            before.kind == "number"
            and after.kind == "frac"
            and not before.scripts
            and all(spelt(part).isdigit() for part in after.parts)
        ):
            raise Ambiguous(quoted([before, after]), "a mixed number", "a product")
        is_position = re.fullmatch(r"\[-?\d+(,-?\d+)?\]", spelt([replace(after, scripts=[])]))
        if is_position and not (after.is_spaced or before.kind == "number"):
            raise Ambiguous(quoted([before, after]), "an entry, with a subscript", "a product, ·")
        is_last = self.peek(1).is_sign("", ";", ",") and any(
            a.text in RELATIONS for a in self.atoms
        )
        if is_last and after.is_group("()") and any(a.text in RELATIONS for a in after.parts[0]):
            raise Ambiguous(quoted([after]), "a condition, after 'if'", "a factor, 0 or 1, in []")
        if is_last and after.is_spaced and re.fullmatch(r"\(\d+(\.\d+)?\)", spelt([after])):
            raise Ambiguous(quoted([after]), "a factor, with · before it", "the equation's number")
        follows_array = not _is_scalar(self.as_value(self.factors[-1]))
        is_index = (
            follows_array and after.is_group("[]") and not (after.is_spaced or after.script("_"))
        )
        if _is_scalar(found := self.as_value(self.factor())) and is_index:
            raise Ambiguous(quoted([before, after]), "an entry, with a subscript", "a product, ·")
        return found

    def side_by_side(self, factors: list[Value]) -> Value:
        """Their product. In A x'y, the factor x' waits for y."""
        algebra = self.algebra
        waiting: list[Value] = []
        for right in factors:
            while waiting:
                if _is_scalar(waiting[-1]) or _is_scalar(right):
                    right = algebra.times(waiting.pop(), right)
                elif algebra.conform(waiting[-1], right):
                    right = algebra.matmul(waiting.pop(), right)
                else:
                    break
            waiting.append(right)
        if waiting[1:] and _is_column(waiting[0]) and shape_of(waiting[0]) == shape_of(waiting[1]):
            raise Ambiguous("A product of two vectors", "uᵀv", "u*v, entry by entry")
        return algebra.matmul(*waiting[:2]) if waiting[1:] else waiting[0]

    def factor(self) -> Value | Said:
        start, found = len(self.factors), operand(self)
        self.factors[start:] = [found]
        if not isinstance(found, Said) and self.implied.intersection(free_indices(found)):
            raise Ambiguous(quoted(self.atoms), "a sum of the product, sum_i", "(sum(…)) times it")
        while self.take("!"):
            if self.sees("!"):
                raise Ambiguous("n!!", "the double factorial", "(n!)!")
            found = numerical(self, "factorial", self.as_value(found))
        if self.take("choose"):
            return numerical(self, "binom", self.as_value(found), self.as_value(self.factor()))
        return found

    def bare_argument(self) -> Value:
        """As in print, "ln 2πx" is the logarithm of the product, and "ln x ln y" a product."""
        start, is_negative = self.at, self.take("-")
        is_closed = self.peek().kind == "group"
        factors = [self.as_value(self.factor())]
        while not is_closed and self.peek().kind == "word" and self.operand_follows():
            if not self.name() and (function_called(self.peek().text) or self.peek().text == "sum"):
                break
            if self.peek().is_spaced == THIN and self.peek(-1).kind != "number":
                break
            factors.append(self.next_factor())
        is_function = function_called(self.peek().text) not in ("", "sqrt", "total")
        if not (is_closed or is_function) and self.operand_follows():
            text = quoted(self.atoms[start - 1 : self.at + 1])
            raise Ambiguous(text, "the function of the whole product", "its value, times the rest")
        if self.sees("/") and not is_closed:
            text = quoted(self.atoms[start - 1 : self.at + 2])
            raise Ambiguous(text, "the function of a ratio", "the function's value, divided")
        found = self.side_by_side(factors)
        return self.algebra.negative(found) if is_negative else found
