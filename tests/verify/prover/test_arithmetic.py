"""The exact arithmetic behind a certificate."""

from fractions import Fraction

import pytest
import sympy

from kernelbook import verify as kv
from kernelbook.verify._language.formula import as_node
from kernelbook.verify._prover.explicit import is_always_defined
from kernelbook.verify._prover.matrices.letters import Letter
from kernelbook.verify._prover.matrices.words import find
from kernelbook.verify._prover.reals.certificate import (
    _has_opposed_pair,
    _monomial_signs,
    _product,
    _solve,
    _useful,
)
from kernelbook.verify._prover.reals.clauses import Compare
from kernelbook.verify._prover.reals.facts import Facts

N = kv.size("N")
x, y, A = kv.scalar("x"), kv.scalar("y"), kv.matrix("A", N, N)


def condition(terms, op=">="):
    return Compare({monomial: Fraction(value) for monomial, value in terms.items()}, op)


@pytest.mark.parametrize(("room", "is_opposed"), [(-1, True), (0, False), (1, False)])
def test_opposed_conditions_are_seen_at_any_scale(room, is_opposed):
    above, looser = (condition({(0,): 3, (1,): 2, (): offset}) for offset in (-3, 5))
    below = condition({(0,): -6, (1,): -4, (): 6 + Fraction(room, 10**30)})
    assert _has_opposed_pair([above, looser, below]) == is_opposed
    assert _has_opposed_pair([below, above]) == is_opposed


def test_products_and_solutions_of_conditions():
    for first, second, op in [(">", ">", ">"), (">", ">=", ">="), ("==", ">", "==")]:
        product = _product(condition({(1,): 2, (): 3}, first), condition({(0,): 5}, second))
        assert product == condition({(0, 1): 10, (0,): 15}, op)
    assert _solve(condition({(0, 0): 6, (0,): 1, (1,): 2}, "==")) == (1, {(0, 0): -3, (0,): -0.5})
    assert (
        _solve(condition({(0,): 1}, ">")) is _solve(condition({(0, 1): 1, (0,): 1}, "==")) is None
    )


def test_monomials_inherit_the_signs_of_their_variables():
    signs = [{(0,): 2, (): -1}, {(1,): -3, (): -1}, {(2,): 1}, {(3,): 1, (): 1}]
    mixed = dict.fromkeys([(0, 1), (1, 1), (1, 2), (0, 3), (0, 3, 3)], 1)
    assert _monomial_signs([*map(condition, signs), condition(mixed)]) == [
        condition({(0, 1): -1}, ">"),
        condition({(1, 1): 1}, ">"),
        condition({(1, 2): -1}),
        condition({(0, 3, 3): 1}),
    ]


def test_signs_of_sums_products_and_powers():
    (p, n, free), facts = sympy.symbols("z0:3"), Facts()
    facts.add(Compare(p, ">"))
    facts.add(Compare(n, ">="))
    signs = {p + n: ">", p * n: ">=", -p / 2: "<", -n: "<=", free**2: ">=", free**3: None}
    signs |= {1 / p: ">", p - n: None, p + free**2: ">"}
    assert {value: facts.sign(value) for value in signs} == signs
    assert [facts.is_nonzero(value) for value in (-p, p * n, p / free)] == [True, False, True]


def test_a_rule_may_match_part_of_a_diagonal_at_either_end():
    (a, b), M = sympy.symbols("z0:2"), Letter("matrix", "M", "N", "N")
    Da, Db, Dab = (Letter("diag", value, "N", "N") for value in (a, b, a * b))
    assert find((Da, M), (M, Dab, M, M)) == ((M, Db), (M,))
    assert find((M, Da), (M, Dab, M)) == ((), (Db, M))
    assert find((M, Da, M), (M, Dab, M)) is find((Dab, M), (Da, M)) is None


def test_only_what_can_be_undefined_keeps_its_place_among_the_hypotheses():
    assert all(is_always_defined(as_node(f)) for f in (x / 2, x**0, x**2, kv.exp(x)))
    risky = (x / y, x / (y + 1), x**-1, kv.log(x), kv.sqrt(x), kv.inv(A))
    assert not any(is_always_defined(as_node(f)) for f in risky)


def test_an_equation_cancels_either_sign_and_a_lone_inequality_is_dropped():
    stated, positive = condition({(0,): 1}, "=="), condition({(0,): 1}, ">")
    for equation in (stated, _product(stated, condition({(): 1}, ">"))):
        assert _useful([equation, positive, condition({(1,): 1})]) == [equation, positive]


def test_opposite_signs_cancel_however_small():
    pair = [condition({(0,): 1}, ">"), condition({(0,): "-1/2"})]
    assert _useful(pair) == pair
