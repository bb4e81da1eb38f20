"""The evaluator against values worked out by hand."""

import math

import numpy as np
import pytest

from kernelbook import verify as kv
from kernelbook.verify._language.evaluate import Values
from kernelbook.verify._language.formula import as_node, as_statements

N, M = kv.size("N"), kv.size("M")
x, u, w = kv.scalar("x"), kv.vector("u", N), kv.vector("w", M)
A, Phi, (i, j) = kv.matrix("A", N, N), kv.matrix("Phi", N, M), kv.index("i j", N)
NUMBERS = {x: 2, u: [3, -4], w: [1, 0, 2], A: [[1, 2], [3, 8]], Phi: [[1, 2, 3], [4, 5, 6]]}
NUMBERS |= {i: 0, j: 1}


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (Phi @ w - x, [5, 14]),
        (u @ u.T, [[9, -12], [-12, 16]]),
        (u.T @ A @ u, 77),
        (u * u / x**3, [9 / 8, 2]),
        (12 / u, [4, -3]),
        (kv.stack(kv.total(u), kv.sqnorm(u), kv.norm(u), M, kv.pi), [-1, 25, 5, 3, math.pi]),
        (kv.stack(kv.trace(A), kv.det(A), kv.log(kv.det(A))), [9, 2, math.log(2)]),
        (kv.inv(A), [[4, -1], [-1.5, 0.5]]),
        (kv.diag(u) + kv.eye(N), [[4, 0], [0, -3]]),
        (kv.diagonal(A), [1, 8]),
        (kv.stack(u[j], A[i, j], A[i], A[:, i]), [-4, 2, 1, 2, 1, 3]),
        (kv.block([[A, u], [kv.zeros(1, N), x]]), [[1, 2, 3], [3, 8, -4], [0, 0, 2]]),
        (kv.stack(abs(u), kv.maximum(u, 0), kv.minimum(u, 0)), [3, 4, 3, 0, 0, -4]),
        (kv.indicator(w > 0) + kv.indicator(w >= x), [1, 0, 2]),
        (kv.stack(kv.sigmoid(kv.log(x)), kv.tanh(kv.log(x)), kv.sqrt(8 * x)), [2 / 3, 0.6, 4]),
        (kv.derivative(kv.exp(3 * x), x), 3 * math.exp(6)),
        (kv.derivative(u**3, u[j]), [0, 48]),
        (kv.gradient(u.T @ A @ u, u), [-14, -49]),
        (kv.hessian(u.T @ A @ u, u), [[2, 5], [5, 16]]),
        (kv.derivative(x**3, x).where({x: x + 1}), 27),
        (kv.define("y", x + 1).where({x: 5}), 6),
        (kv.constant([["1/4", 0.1], [1, 2]]), [[0.25, 0.1], [1, 2]]),
    ],
)
def test_values(formula, expected):
    value = formula.evaluate(NUMBERS)
    assert np.shape(value) == np.shape(expected)
    np.testing.assert_allclose(value, expected, rtol=1e-7, atol=1e-7)


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        (w >= 0, True),
        (w > 0, False),
        ((u > 0) | (u < 0), True),
        ((u > -5) & (u < 0), False),
        (~(u == 3), False),
        (kv.implies(u > 0, u == 3), True),
        (kv.implies(u < 0, u == 3), False),
        (kv.implies(x < 0, kv.log(-x) > 0), True),
        (kv.iff(u > 0, u > -5), False),
        (kv.iff(u > -5, u > 0), False),
        (kv.iff(u > 0, u == 3), True),
        (A == A.T, False),
        ((A == A) & (x == 3), False),
        (x == 2 + kv.constant("1e-9"), True),
        (x == 2 + kv.constant("1e-6"), False),
        (kv.positive_definite(A + A.T), True),
        (kv.positive_definite(A), False),
        (kv.positive_definite(u @ u.T), False),
        (kv.positive_semidefinite(u @ u.T), True),
        (kv.positive_semidefinite(kv.diag(u)), False),
        (kv.invertible(A), True),
        (kv.invertible(Phi.T @ Phi), False),
    ],
)
def test_truth(statement, expected):
    values = Values({as_node(symbol): value for symbol, value in NUMBERS.items()})
    assert values.holds(*as_statements(statement)) == expected


@pytest.mark.parametrize(
    "formula", [1 / w, kv.log(w), kv.sqrt(u), kv.inv(u @ u.T), kv.log(kv.det(kv.diag(u)))]
)
def test_undefined_formulas_have_no_value(formula):
    with pytest.raises(kv.Undefined):
        formula.evaluate(NUMBERS)


@pytest.mark.parametrize(
    ("numbers", "message"),
    [({u: [1, 2]}, "No value was given for A"), ({u: [1, 2, 3], A: np.eye(2)}, "N is 3")],
)
def test_missing_and_mismatched_values_are_named(numbers, message):
    with pytest.raises(ValueError, match=message):
        (A @ u).evaluate(numbers)


@pytest.mark.parametrize(("symbol", "value"), [(x, 5), (u, [1, 2]), (A, np.eye(2)), (i, 1)])
def test_a_new_value_reaches_every_formula_that_holds_its_symbol(symbol, value):
    formula = as_node(kv.gradient(x * u.T @ A @ u, u)[i] + kv.sqnorm(w).where({w: x * w}))
    values = Values({as_node(key): number for key, number in NUMBERS.items()})
    before = values[formula]
    values.assign(as_node(symbol), value)
    fresh = Values({as_node(key): number for key, number in (NUMBERS | {symbol: value}).items()})
    assert before != values[formula] == fresh[formula]
