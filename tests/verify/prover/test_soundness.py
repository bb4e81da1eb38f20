"""The derivation alone accepts no statement that is false or undefined under its hypotheses."""

import numpy as np
import pytest
from fuzz.judge import bare_checker

from kernelbook import verify as kv
from kernelbook.verify import (
    Statement,
    Undecided,
    derivative,
    det,
    diag,
    exp,
    eye,
    implies,
    inv,
    invertible,
    log,
    positive_definite,
    positive_semidefinite,
    prove,
    sqnorm,
    sqrt,
    total,
    trace,
)
from kernelbook.verify._language.formula import as_statements
from kernelbook.verify._testing.evidence import is_false
from kernelbook.verify._testing.variants import wrong_variants
from kernelbook.verify._testing.witness import Sampler

N, M = kv.size("N"), kv.size("M")
x, y, z = (kv.scalar(name) for name in "xyz")
p, q = (kv.scalar(name, positive=True) for name in "pq")
c, n = kv.scalar("c", nonnegative=True), kv.scalar("n", positive=True, integer=True)
u, v, w = kv.vector("u", N), kv.vector("v", N), kv.vector("w", M)
r, t = kv.vector("r", N, positive=True), kv.vector("t", N, sign=True)
A, B, Phi = kv.matrix("A", N, N), kv.matrix("B", N, N), kv.matrix("Phi", N, M)
P, K = kv.matrix("P", N, N, pd=True), kv.matrix("K", N, N, psd=True)
(i, j), k = kv.index("i j", N), kv.index("k", N)
f, G, H = kv.vector("f", 2), kv.matrix("G", 2, 2), kv.matrix("H", 2, 2, psd=True)
Q = kv.matrix("Q", N, 2)

# A goal, and hypotheses that are all needed.
THEOREMS = [
    (x / x == 1, [x != 0]),
    (x**-2 > 0, [x != 0]),
    (x**-1 * x == 1, [x != 0]),
    (y > 0, [x > 0, 3 * x * y > 0]),
    (y > 0, [x < 0, -5 * x * y > 0]),
    (0 * log(x) == 0, [x > 0]),
    (sqrt(x) ** 2 == x, [x >= 0]),
    (sqrt(x**2) == -x, [x <= 0]),
    (sqrt(x * y) == sqrt(-x) * sqrt(-y), [x <= 0, y <= 0]),
    (log(x * y) == log(-x) + log(-y), [x < 0, y < 0]),
    (log(x**2) == 2 * log(x), [x > 0]),
    ((x**3) ** (kv.constant(1) / 3) == x, [x > 0]),
    (x ** kv.constant("-1/2") * sqrt(x) == 1, [x > 0]),
    (1 / x > 1 / y, [x > 0, x < y]),
    (x / y < 0, [x > 0, y < 0]),
    (y == z, [x != 0, x * y == x * z]),
    (exp(x) < exp(y), [x < y]),
    (log(p) > 0, [p > 1]),
    (derivative(abs(x), x) == -1, [x < 0]),
    (derivative(kv.maximum(x, y), x) == 1, [x > y]),
    (derivative(sqrt(c), c) * sqrt(c) * 2 == 1, [c > 0]),
    (kv.gradient(kv.norm(u), u) == u / kv.norm(u), [sqnorm(u) > 0]),
    (total(u / u) == N, [u > 0]),
    (total(u) >= u[i], [u >= 0]),
    (u[k] >= x * N, [u >= x * N]),
    (total(u) >= N * x, [u >= x]),
    (u.T @ P @ u > 0, [sqnorm(u) > 0]),
    (A @ inv(A) == eye(N), [invertible(A)]),
    (inv(A) == inv(A).T, [A == P]),
    (inv(diag(u)) @ u == kv.ones(N), [u < 0]),
    (positive_definite(A + x * P), [A == K, x > 0]),
    (positive_semidefinite(Phi.T @ A @ Phi / x), [A == K, x > 0]),
    (det(x * P) == x**N * det(P), [x > 0]),
    (det(A) != 0, [invertible(A)]),
    (A @ A @ B == B @ A @ A, [A @ B == B @ A]),
    (kv.stack(u, w) >= 0, [u >= 0, w >= 0]),
    (positive_definite(diag(kv.stack(u, x))), [u > 0, x > 0]),
    (inv(G) @ G == eye(2), [det(G) != 0]),
    (f >= 0, [f[0] >= 0, f[1] >= 0]),
]


@pytest.mark.parametrize(("goal", "given"), THEOREMS)
def test_every_hypothesis_is_needed(goal, given, derives):
    assert derives(goal, given)
    for dropped in range(len(given)):
        assert not derives(goal, given[:dropped] + given[dropped + 1 :])


@pytest.mark.parametrize(("goal", "given"), THEOREMS)
def test_no_variant_that_a_witness_refutes_is_derived(goal, given, derives):
    (root,) = as_statements(goal)
    witnesses = Sampler([root], as_statements(given), 1e-5).search(3, seed=0)
    refuted = [
        variant
        for variant in wrong_variants(root)
        if any(is_false(variant, values, ties=True) for values in witnesses)
    ]
    assert refuted
    for variant in map(Statement, refuted[-2:]):
        assert not derives(variant, given), variant


# A true statement, its false or undefined neighbour, and the hypotheses of both.
NEIGHBOURS = [
    (x**2 >= 0, x**2 > 0, []),
    (c * p >= 0, c * p > 0, []),
    (sqrt(c) >= 0, sqrt(c) > 0, []),
    (abs(x) >= x, abs(x) > x, []),
    (sqrt(c * x**2) == sqrt(c) * abs(x), sqrt(c * x**2) == sqrt(c) * x, []),
    (sqrt(x**2 + 2 * x * y + y**2) == abs(x + y), sqrt(x**2 + 2 * x * y + y**2) == x + y, []),
    (0 / (x - x + 1) == 0, 0 / (x - x) == 0, []),
    (u * 0 / (r + 1) == 0, u * 0 / (r - r) == 0, []),
    (x * y * 3 > 0, x > 0, [3 * x * y > 0]),
    (x * y * 3 > 0, x < 0, [3 * x * y > 0]),
    (p * kv.pi > p * kv.constant("3.1415"), p * kv.pi > p * kv.constant("3.1416"), []),
    (1000 * p * exp(1) > 2718 * p, 1000 * p * exp(1) > 2719 * p, []),
    (log(c + p) == log(p + c), log(c) == log(c), []),
    (n >= 1, p >= 1, []),
    (t * t == 1, t * t * t == 1, []),
    (kv.indicator(x >= 0) == 1, kv.indicator(x > 0) == 1, [x >= 0]),
    (kv.pi > kv.constant("3.1415"), kv.pi > kv.constant("3.14159266"), []),
    (log(2) < kv.constant("0.6932"), log(2) < kv.constant("0.69314718"), []),
    (exp(13 * x) * exp(-13 * x) == 1, exp(13 * x) == exp(-13 * x), []),
    (exp(x / 3) ** 3 == exp(x), exp(x / 3) ** 2 == exp(x), []),
    (implies(x > 0, log(x) == log(x)), implies(x >= 0, log(x) == log(x)), []),
    (N >= 1, N >= 2, []),
    (total(r) >= r[i], total(r) > r[i], []),
    (total(r) >= r, total(r) >= r + r[i], []),
    (i.T @ j == 0, i.T @ k == 0, []),
    (k.T @ k == 1, i.T @ k == 1, []),
    (u[i] > 0, u > 0, [u[i] > 0]),
    (u[i] * v[i] == 0, u[i] * v[j] == 0, [u * v == 0]),
    (u.T @ v == 0, u @ v.T == 0, [u * v == 0]),
    (total(u) + 1 > 0, u[i] == 0, [total(u) == 0]),
    (total(u) == N * u[i], u == 0, [u == u[i]]),
    ((u[i] > 0) | (v[i] > 0), (total(u) > 0) | (total(v) > 0), [(u > 0) | (v > 0)]),
    (kv.diagonal(u @ v.T) == u * v, diag(u * v) == u @ v.T, []),
    (total(kv.diagonal(A)) == trace(A), total(A @ kv.ones(N)) == trace(A), []),
    (trace(A @ B) == trace(B @ A), trace(A @ B) == trace(A @ B.T), []),
    (trace(A @ B @ P) == trace(P @ A @ B), trace(A @ B @ P) == trace(B @ A @ P), []),
    (trace(A.T @ A) >= 0, trace(A @ A) >= 0, []),
    (trace(eye(N + M)) == N + M, trace(eye(N)) == trace(eye(M)), []),
    (P[i, i] > 0, K[i, i] > 0, []),
    (K[i, j] == K[j, i], K[i, j] >= 0, []),
    (u.T @ P @ u >= 0, u.T @ P @ u > 0, []),
    (det(K) >= 0, det(K) > 0, []),
    (det(P) > 0, det(-P) > 0, []),
    (det(A.T) == det(A), det(2 * A) == 2 * det(A), []),
    (invertible(-P), positive_semidefinite(-P), []),
    (invertible(P + K), invertible(P - K), []),
    (positive_semidefinite(c * P), invertible(c * P), []),
    (positive_semidefinite(Phi.T @ P @ Phi), invertible(Phi.T @ P @ Phi), []),
    (positive_semidefinite(A + A.T), positive_semidefinite(A), [A + A.T == K]),
    (invertible(A @ B), invertible(A + B), [invertible(A), invertible(B)]),
    (u.T @ inv(P) @ u >= 0, u.T @ inv(A) @ u >= 0, [invertible(A)]),
    (u.T @ inv(P + K) @ u >= 0, u.T @ inv(P - K) @ u >= 0, [invertible(P - K)]),
    (inv(P)[i, i] > 0, inv(P - K)[i, i] > 0, [invertible(P - K)]),
    (inv(P + K) == inv(P + K).T, inv(A) == inv(A).T, [invertible(A)]),
    (inv(3 * inv(P)) == P / 3, inv(3 * inv(P)) == 3 * P, []),
    (det(inv(P + K)) * det(P + K) == 1, det(inv(P + K)) == det(P + K), []),
    (diag(u) @ v @ r.T == diag(v) @ u @ r.T, diag(u) @ v @ r.T == diag(v) @ r @ u.T, []),
    (r @ u.T @ diag(v) == r @ v.T @ diag(u), r @ u.T @ diag(v) == u @ r.T @ diag(v), []),
    (diag(u) @ v @ w.T @ w == diag(v) @ u @ w.T @ w, diag(u) @ v @ w.T @ w == diag(v) @ u, []),
    (Q @ (f + f) == 2 * Q @ f, 2 * Q @ f == total(f) * Q @ kv.ones(2), []),
    (inv(2 * P) == inv(P) / 2, inv(P + K) == inv(P) + inv(K), []),
    (Phi.T @ Phi @ w == w, Phi @ Phi.T @ u == u, [Phi.T @ Phi == eye(M)]),
    (x * A == 0 * B, A @ u == 0, [x == 0]),
    (diag(u) @ A @ v == 0, A @ v == 0, [diag(u) @ A == 0]),
    (kv.stack(u, v).T @ kv.stack(v, u) == 2 * u.T @ v, kv.stack(u, v) == kv.stack(v, u), []),
    (H[0, 0] * H[1, 1] >= H[0, 1] ** 2, H[0, 0] > 0, []),
    (
        positive_semidefinite(kv.constant([[0, 0], [0, 1]])),
        positive_semidefinite(kv.constant([[0, 0], [0, -1]])),
        [],
    ),
    (
        positive_definite(kv.constant([[2, 1], [1, 2]])),
        positive_definite(kv.constant([[2, 1], [0, 2]])),
        [],
    ),
    (derivative(x * y, x) == y, derivative(x * y, x) == 2 * x, [y == x]),
    (derivative(x**2, x) == 2, derivative(x**2, x) == 0, [x == 1]),
    (derivative(x * kv.indicator(y > 0), x) >= 0, derivative(kv.indicator(x > 0), x) == 0, []),
    (derivative(log(p), p) == 1 / p, derivative(log(x), x) == 1 / x, [x != 0]),
    (derivative(x**2, x).where({x: y}) == 2 * y, derivative(x**2, x).where({x: y}) == 0, []),
]


@pytest.mark.parametrize(("true", "false", "given"), NEIGHBOURS)
def test_a_false_neighbour_of_a_theorem_is_not_derived(true, false, given, derives):
    assert derives(true, given)
    assert not derives(false, given)


@pytest.mark.parametrize("power", [-4, -3, -2, -1, 2, 3, 4])
@pytest.mark.parametrize("factor", [x, x + z, x - p])
def test_a_negative_factor_turns_an_inequality_only_by_an_odd_power(factor, power, derives):
    given, sign = [x < 0, z < 0, factor**power * y > 0], (-1) ** abs(power)
    assert derives(sign * y > 0, given)
    assert not derives(sign * y < 0, given)
    product, given = sign * factor**power * y, [x < 0, z < 0, y > z**2]
    assert derives(product > 0, given)
    assert not derives(product <= 0, given)


@pytest.mark.parametrize("scale", [-3, -1, "-1/2", "1/2", 1, 3])
def test_a_product_of_two_free_factors_has_no_sign(scale, derives):
    product = kv.constant(scale) * x * y
    for given in ([], [x > z], [y > z**2], [y < -(z**2)]):
        assert not derives(product >= 0, given) and not derives(product <= 0, given)


def test_an_expectation_is_not_differentiated_as_if_it_were_constant(derives):
    mean, given = kv.expectation(x * kv.draws(u, r, M)), [total(r) == 1]
    assert derives(derivative(y * mean, y) == mean, given)
    assert not derives(derivative(mean, x) == 0, given)


@pytest.mark.parametrize("goal", [p != q, (p - q) ** 2 > 0])
def test_partial_fractions_do_not_assume_distinct_poles(goal, derives):
    assert not derives(goal, total(1 / ((r + p) * (r + q))) > 0)


def test_a_gradient_at_a_gradient_keeps_its_own_direction(derives):
    inner = kv.gradient(f[0] * f[1] + f[0], f)
    outer = kv.gradient(f[0] ** 2 * f[1], f).where({f: inner})
    assert derives(outer == kv.stack(2 * (f[1] + 1) * f[0], (f[1] + 1) ** 2))


@pytest.mark.parametrize(
    ("goal", "given", "start"),
    [
        (exp(x) > 1 + x, [], 0),
        (exp(x) >= 1 + x + x**2 / 2, [], 0),
        (exp(x) <= 1 + x + x**2 / 2, [], 0),
        (exp(x) == 1 + x, [x >= 0], 0),
        (x >= 1, [x >= 0], 1),
        # The slope has the right sign at both ends, but not between them.
        (x**3 - 3 * x >= -1, [x == 1], -2),
        ((x - 1) * (x - 3) * x >= 0, [x > 2, x < 3], 0),
        (-1 / x >= 1, [x >= 1], -1),
        (abs(x) / x == -1, [x > 0], -1),
        (kv.indicator(x > 0) == 0, [], 0),
        (log(x) <= x - 1, [], 1),
        (log(x) <= x, [x > 0], 0),
    ],
)
def test_an_anchor_does_not_argue_across_a_gap_or_a_turn(goal, given, start, derives):
    assert not derives(goal, given, anchor={x: start})


def test_a_step_is_proved_before_it_is_used(derives):
    assert not derives(x > 0, steps=[x > 1])
    with pytest.raises(Undecided, match="Could not prove the step"):
        prove(x**2 >= 0, steps=[x > 1])


@pytest.mark.parametrize(
    ("goal", "given", "witness"),
    [
        (A @ B == B @ A, [], {A: [[2.0]], B: [[3.0]]}),
        (total(u) ** 2 == sqnorm(u), [], {u: [2.0]}),
        (x / x == 1, [], {x: 2}),
        (u[i] == u[k], [], {u: [1.0, 2.0], i: 0, k: 0}),
        (x < 1000, [x > 0], {x: 1}),
        (A == A.T, [], {A: np.eye(2)}),
    ],
)
def test_a_lucky_witness_proves_nothing(goal, given, witness):
    with pytest.raises(kv.CheckFailed):
        prove(goal, given=given, witness=witness)


def test_a_matrix_equation_is_divided_only_by_what_cannot_be_zero(derives):
    assert derives(A @ u == 0, p * A == 0)
    assert not derives(A @ u == 0, x * A == 0)


def test_a_rewrite_rule_that_holds_its_own_lead_stays_true_when_it_is_displaced():
    N, c = kv.size("N"), kv.scalar("c", positive=True)
    (A, B, C, E), v = (kv.matrix(name, N, N) for name in "ABCE"), kv.vector("v", N, positive=True)
    D1, D2 = diag(1 / (1 + v)), diag(1 / (2 + v))
    given = [A @ E == eye(N), D1 @ A @ C == D2 @ (A @ C + B), C == E / c]
    with bare_checker(4000, searches=False), pytest.raises(Undecided):
        prove(B == (D1 - eye(N)) / c, given=given)


def test_a_gaussian_mean_has_a_derivative_only_if_it_exists_nearby():
    (x, m), t, z = map(kv.scalar, "xm"), kv.scalar("t", sign=True), kv.vector("z", 2)
    inside, rough = (m == 0) | (m > 1), kv.function(kv.scalar("s"), of=[m], smooth=False)
    for variance, given in [
        (2 * kv.indicator(inside) - 1, inside),
        (rough, rough > 0),
        (1 + sqrt(m), m >= 0),
    ]:
        with pytest.raises(Undecided):
            prove(derivative(kv.expectation(x, kv.normal(x, m, variance)), m) == 1, given=given)
    skew = kv.normal(z, 0, kv.block([[2, t**2 - 1], [0, 2]]))
    with pytest.raises(Undecided):
        prove(derivative(kv.expectation(z[0] * z[1], skew), t) == t)
    square = kv.expectation(x**2, kv.normal(x, m, 1 + m**2))
    assert prove(derivative(derivative(square, m), m) == 4)


@pytest.mark.parametrize("reduce", [trace, lambda matrix: total(kv.diagonal(matrix))])
def test_a_diagonal_is_undefined_with_any_entry_off_it(reduce):
    u, p, r = kv.vector("u", 3), kv.vector("p", 2), kv.vector("r", 2)
    claim = reduce(kv.kron(p, kv.kron(diag(1 / u), r.T))) == p[0] * r[0] / u[0] + p[1] * r[1] / u[2]
    assert prove(claim, given=u > 0)
    with pytest.raises(Undecided):
        prove(claim, given=[u[0] > 0, u[1] == 0, u[2] > 0])


def test_a_derivative_in_a_symmetric_matrix_is_taken_only_at_symmetric_ones():
    N = kv.size("N")
    W, A = kv.matrix("W", N, N, symmetric=True), kv.matrix("A", N, N)
    slope = kv.gradient(sqnorm(W), W)
    assert prove(slope.where({W: A + A.T}) == 2 * (A + A.T))
    assert prove(slope.where({W: A}) == 2 * A, given=A == A.T)
    for verb, value in [(prove, A + A.T), (kv.refute, 2 * A)]:
        with pytest.raises(Undecided):
            verb(slope.where({W: A}) == value)


def test_a_declared_sign_does_not_keep_a_covariance_symmetric_beyond_it():
    v, z, w = kv.vector("v", 2), kv.scalar("z", positive=True), kv.scalar("w", nonnegative=True)

    def slope(x, corner):
        law = kv.normal(v, 0, kv.block([[2, corner], [0, 2]]))
        return derivative(kv.expectation(x * sqnorm(v), law), x)

    for undefined in (
        slope(z, (abs(z) - z) * (z + 1)).where({z: -1}),
        slope(w, kv.minimum(0, w) ** 2),
    ):
        with pytest.raises(Undecided):
            prove(undefined == 4)
    assert prove(derivative(kv.expectation(sqnorm(v), kv.normal(v, 0, eye(2) / z)), z) == -2 / z**2)


def test_no_route_to_the_prover_accepts_weights_that_are_no_distribution():
    (s, u, x), (K, N) = map(kv.scalar, "sux"), map(kv.size, "KN")
    n, a = kv.scalar("n", nonnegative=True, integer=True), kv.scalar("a", nonnegative=True)
    bad = kv.expectation(kv.draws(kv.ones(K), -kv.ones(K), N))
    with pytest.raises(Undecided):
        kv.induction(s == n, count=n, start={s: 0, u: 0}, update={s: s + 1, u: bad})
    shown = kv.programme(maximize=a - a**2 / 2 + 0 * bad, subject_to=[a >= 0], over=[a])
    with pytest.raises(ValueError, match="only as a dual"):
        kv.claim("a.b", "So", kv.dual(x**2 / 2, {a: x >= 1}, over=[x]).proof, show=shown)
