"""A statement is called false only on numbers that break it in exact arithmetic."""

from fractions import Fraction

import numpy as np
import pytest

from kernelbook import verify as kv
from kernelbook.verify import Refuted, Undecided, exp, prove, refute, sqnorm, total
from kernelbook.verify._core.lower import lower
from kernelbook.verify._language.formula import as_node
from kernelbook.verify._prover.reals import certificate
from kernelbook.verify._prover.reals.clauses import Compare
from kernelbook.verify._testing.exact import Exact, fractions

N = kv.size("N")
x, y, z, p = kv.scalar("x"), kv.scalar("y"), kv.scalar("z"), kv.scalar("p", positive=True)
u, v, t = kv.vector("u", N), kv.vector("v", N), kv.vector("t", N, sign=True)
P = kv.matrix("P", N, N, pd=True)


@pytest.mark.parametrize(
    ("statement", "given", "witness"),
    [
        (exp(p) > 1 + p, [], {p: 1e-4}),
        (exp(p) > 1 + p, [], {p: 1e-30}),
        (exp(p) > 1 + p + p**2 / 2 + p**3 / 6 + p**4 / 24, [], None),
        (kv.log(1 + p) < p, [], {p: 1e-9}),
        (kv.sigmoid(x) < 1, [], {x: 50}),
        (kv.tanh(p) < p, [], {p: 1e-5}),
        (kv.sqrt(p**2 + 1) > p, [], {p: 1e9}),
        (kv.sqrt(2) ** 2 == 2, [], None),
        (exp(kv.log(p)) == p, [], None),
        # The witness meets the hypothesis only to rounding error.
        (x * 10**12 <= 10**12, x <= 1, {x: 1 + 1e-8}),
        ((x - y) * 10**12 == 0, x == y, {x: 1, y: 1 + 1e-8}),
        (kv.invertible(kv.constant([[1, 0], [0, "1e-20"]])), [], None),
    ],
)
def test_rounding_error_refutes_nothing(statement, given, witness):
    with pytest.raises(Undecided):
        refute(statement, given=given, witness=witness)
    try:
        prove(statement, given=given, witness=witness)
    except Undecided as failure:
        assert "is false" not in str(failure)


@pytest.mark.parametrize(
    ("statement", "given"),
    [
        (exp(x) > 1 + x, []),
        (kv.log(p) < p - 1, []),
        (sqnorm(u) < total(u) ** 2, u > 0),
        (N**2 <= 1000 * N, []),
        (x > 0, x**2 == 2),
        (y > 1, y == exp(x)),
        (u.T @ v >= 0, [sqnorm(u) == 1, sqnorm(v) == 1]),
        (total(u) == 0, [total(u * t) == 0, u > 0]),
        (u == v, P @ u == v),
        (kv.positive_definite(P - kv.eye(N)), []),
        (kv.gradient(u.T @ P @ u, u) == P @ u, []),
        (kv.log(kv.det(P)) >= 0, []),
    ],
)
def test_a_real_counterexample_is_found_and_confirmed(statement, given):
    assert refute(statement, given=given).level == "numeric"
    with pytest.raises(Refuted):
        prove(statement, given=given)


def test_a_difference_below_rounding_error_still_refutes():
    assert refute(exp(p) == 1 + p, witness={p: 1e-5}).level == "numeric"


def test_the_search_catches_a_slip_in_the_prover(monkeypatch, derives):
    right = certificate._product

    def slipped(first, second):
        found = right(first, second)
        is_strict = found.op == ">=" and ">" in (first.op, second.op)
        return Compare(found.value, ">") if is_strict else found

    monkeypatch.setattr(certificate, "_product", slipped)
    goal, given = x * y + z > 0, [x > 0, y >= 0, z >= 0]
    assert derives(goal, given)
    with pytest.raises(Refuted):
        prove(goal, given=given, witness={x: 1, y: 2, z: 3})


@pytest.mark.parametrize("kind", ["formula", "blocks", "calculus"])
@pytest.mark.parametrize("seed", range(8))
def test_exact_values_are_those_of_floating_point(kind, seed, make_grammar):
    grammar = make_grammar(seed, (N, kv.size("M")), is_smooth=kind == "calculus")
    root = as_node(getattr(grammar, kind)(2 if kind == "formula" else 1))
    values = grammar.numbers((2, 3), np.random.default_rng(seed))
    given = {s: fractions(value) for s, value in values.given.items() if s.op == "symbol"}
    exact = Exact(values, given)[lower(root)]
    middles = [float(x if isinstance(x, Fraction) else x.mid) for x in exact.flat]
    np.testing.assert_allclose(middles, values[root].ravel(), rtol=1e-5, atol=1e-5)
