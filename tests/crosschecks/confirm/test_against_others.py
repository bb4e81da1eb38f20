"""The second checker against the NumPy evaluator, wrong variants, and slips in the prover."""

from contextlib import suppress
from fractions import Fraction

import numpy as np
import pytest
from flint import arb

from kernelbook import verify as kv
from kernelbook.verify._confirm import terms
from kernelbook.verify._confirm.algebra.facts import Facts
from kernelbook.verify._confirm.definite import lemmas
from kernelbook.verify._confirm.judge import judge
from kernelbook.verify._confirm.limits import Budget, OutOfReach
from kernelbook.verify._confirm.points import Point
from kernelbook.verify._confirm.spell import Speller
from kernelbook.verify._core import differentiate
from kernelbook.verify._core.lower import lower
from kernelbook.verify._language.evaluate import Values
from kernelbook.verify._language.formula import as_node
from kernelbook.verify._prover.reals import certificate
from kernelbook.verify._syntax import tree

N, M = kv.size("N"), kv.size("M")
x, y, z = map(kv.scalar, "xyz")
p = kv.scalar("p", positive=True)
u, v, a = kv.vector("u", N), kv.vector("v", N), kv.vector("a", N, nonnegative=True)
t, w, X = kv.vector("t", N, sign=True), kv.vector("w", M), kv.matrix("X", N, M)


def spelled_with_numbers(grammar, lengths, seed):
    values = grammar.numbers(lengths, np.random.default_rng(seed))
    places = {key: int(place) for key, place in values.given.items() if key.op == "unit"}
    speller = Speller(values.sizes, places)
    numbers = {
        entry: Fraction(number)
        for symbol, array in values.given.items()
        if symbol.op == "symbol"
        for entry, number in zip(speller[symbol].flat, array.flat, strict=True)
    }
    return values, speller, Point(numbers, {})


def floats(grid, point):
    return np.vectorize(lambda entry: float(arb(point[entry])))(grid)


@pytest.mark.parametrize("kind", ["formula", "blocks", "calculus"])
@pytest.mark.parametrize("seed", range(40))
def test_a_spelled_formula_has_the_evaluators_value(checker_fixtures, kind, seed):
    grammar = checker_fixtures["Grammar"](seed, (N, M), is_smooth=kind == "calculus")
    root = as_node(getattr(grammar, kind)(3 if kind == "formula" else 2))
    values, speller, point = spelled_with_numbers(grammar, (3, 2), seed)
    expected = values[root]
    tolerance = (1e-5 if kind == "calculus" else 1e-9) * max(1, np.abs(expected).max())
    np.testing.assert_allclose(floats(speller[root], point), expected, atol=tolerance, rtol=0)
    assert all(map(point.truth, lemmas([root], speller)))


def test_normal_forms_and_signs_agree_with_the_values(checker_fixtures):
    compared = 0
    for seed in range(150):
        grammar = checker_fixtures["Grammar"](seed, (N, M))
        root = as_node(grammar.entrywise(grammar.scalar(2), grammar.scalar(1)))
        _, speller, point = spelled_with_numbers(grammar, (2, 2), seed)
        value = speller[root].item()
        declared = [speller.declaration(s) for s in tree.unknowns(root) if s.op == "symbol"]
        facts = Facts([value, *declared], Budget(10**6))
        facts.assume(terms.every(declared))
        try:
            form = facts.forms[value]
            signs = facts.signs_of_ratio(form) & facts.evident_signs(value)
        except OutOfReach:
            continue
        assert arb(point[facts.forms.as_term(form)]).overlaps(arb(point[value])), seed
        assert point.truth(terms.has_sign(value, signs)) is not False, seed
        compared += 1
    assert compared > 120


margin = t * (X @ w + x)
# The widest street between the points 3 and -1.
WITNESS = {X: [[3], [-1]], t: [1, -1], a: [1 / 8, 1 / 8], w: [0.5], x: -0.5}
WITNESS |= {u: [1, 2], v: [1, 2.1], p: 0.7}
THEOREMS = {
    "norm of the weights": (
        kv.sqnorm(w) == kv.total(a),
        [w == X.T @ (a * t), kv.total(a * t) == 0, a * (margin - 1) == 0],
    ),
    "ridge": (
        kv.inv(X.T @ X + p * kv.eye(M)) @ X.T @ u == X.T @ kv.inv(X @ X.T + p * kv.eye(N)) @ u,
        [],
    ),
    "gradient": (
        kv.gradient(kv.total(kv.log(1 + kv.exp(-u))), u) == kv.sigmoid(u) - 1,
        [],
    ),
    "young": (2 * u.T @ v <= kv.sqnorm(u) + kv.sqnorm(v), []),
}


def variants(root):
    """The statement with one subformula doubled or negated."""
    for part in tree.walk(*root.args):
        for change in (tree.neg(part), tree.mul(tree.TWO, part)):

            def changed(current, part=part, change=change):
                if current is part:
                    return change
                kept = current.args[1:] if current.op in tree.DERIVATIVES else ()
                moved = current.args[: len(current.args) - len(kept)]
                return current.with_args([*map(changed, moved), *kept])

            yield changed(root)


@pytest.mark.parametrize("name", THEOREMS)
def test_each_variant_that_the_evaluator_refutes_is_found_false(theorem, name):
    stated = theorem(*THEOREMS[name])
    assert judge(stated)
    values = Values({as_node(symbol): value for symbol, value in WITNESS.items()})
    assert all(map(values.holds, stated.given + stated.goals))
    refuted = 0
    for variant in variants(stated.goals[0]):
        with suppress(kv.Undefined):
            if not values.holds(variant):
                refuted += 1
                assert judge(stated._replace(goals=(variant,))).status == "false"
    assert refuted >= 5


def strict_times_weak_is_strict(first, second):
    ops = {first.op, second.op}
    op = "==" if "==" in ops else ">" if ">" in ops else ">="
    return certificate.Compare(certificate._times(first.value, second.value), op)


def scaled_derivative(op, factor, rule=differentiate._unary):
    def slipped(root, change):
        return tree.mul(tree.number(factor if root.op == op else 1), rule(root, change))

    return differentiate, "_unary", slipped


P = kv.matrix("P", N, N, pd=True) + p * kv.eye(N)
SLIPS = {
    "strict": (
        (certificate, "_product", strict_times_weak_is_strict),
        (x * y + z > 0, [x > 0, y >= 0, z >= 0]),
    ),
    "root": (scaled_derivative("sqrt", 2), (kv.derivative(kv.sqrt(p), p) == 1 / kv.sqrt(p), [])),
    "inverse": (
        scaled_derivative("inv", -1),
        (kv.derivative(kv.inv(P), p) == kv.inv(P) @ kv.inv(P), []),
    ),
}


@pytest.mark.parametrize("name", SLIPS)
def test_a_theorem_that_a_slip_lets_through_is_caught(
    checker_fixtures, ask, monkeypatch, request, name
):
    derives = checker_fixtures["_derives"]
    slip, statement = SLIPS[name]
    assert not derives(*statement)
    monkeypatch.setattr(*slip)
    # The prover remembers derivatives. It must see the slip, and not keep it for other tests.
    lower.cache_clear()
    request.addfinalizer(lower.cache_clear)
    assert derives(*statement)
    assert ask(*statement).status == "false"
