"""True statements of every kind that the book needs. They double as recipes."""

import numpy as np
import pytest

from kernelbook.kernels import gaussian_kernel
from kernelbook.verify import (
    Refuted,
    Undecided,
    block,
    constant,
    define,
    derivative,
    det,
    determinant_of_product,
    diag,
    diagonal,
    dual,
    exp,
    eye,
    gradient,
    hessian,
    iff,
    implies,
    index,
    indicator,
    inv,
    invertible,
    log,
    matrix,
    maximum,
    norm,
    ones,
    positive_definite,
    positive_semidefinite,
    prove,
    rule,
    scalar,
    sigmoid,
    size,
    sqnorm,
    sqrt,
    stack,
    sylvester,
    total,
    trace,
    vector,
)

N, M = size("N"), size("M")
Phi = matrix("Phi", N, M, row="phi")
w, b = vector("w", M), scalar("b")
t, xi = vector("t", N, sign=True), vector("xi", N)
a, mu = vector("a", N, nonnegative=True), vector("mu", N, nonnegative=True)
C, beta = scalar("C", positive=True), scalar("beta", positive=True)
x, z = scalar("x"), scalar("z")
y = define("y", Phi @ w + b)
K = define("K", Phi @ Phi.T)

alpha, targets = vector("alpha", M, positive=True), vector("r", N)
A = define("A", diag(alpha))
Sigma = define("Sigma", inv(A + beta * Phi.T @ Phi))
mean = define("m", beta * Sigma @ Phi.T @ targets)
covariance = define("Cov", eye(N) / beta + Phi @ inv(A) @ Phi.T)
k = index("k", M)


def test_soft_margin_dual_is_derived():
    derived = dual(
        sqnorm(w) / 2 + C * total(xi), {a: t * y >= 1 - xi, mu: xi >= 0}, over=[w, b, xi]
    )
    expected = total(a) - (a * t).T @ K @ (a * t) / 2
    prove(derived.objective == expected, derived.minimizer[w] == Phi.T @ (a * t))
    prove(total(a * t) == 0, a + mu == C, given=derived.conditions)
    assert derived.proof.level == "proved"


def test_nu_regression_dual_is_derived():
    a_hat, mu_hat = (vector(name, N, nonnegative=True) for name in ("a_hat", "mu_hat"))
    xi_hat, eps, nu = vector("xi_hat", N), scalar("epsilon"), scalar("nu", positive=True)
    eta = scalar("eta", nonnegative=True)
    constraints = {
        a: targets <= y + eps + xi,
        a_hat: targets >= y - eps - xi_hat,
        mu: xi >= 0,
        mu_hat: xi_hat >= 0,
        eta: eps >= 0,
    }
    primal = sqnorm(w) / 2 + C * (nu * eps + total(xi + xi_hat) / N)
    derived = dual(primal, constraints, over=[w, b, xi, xi_hat, eps])
    c = a - a_hat
    prove(
        derived.objective == targets.T @ c - c.T @ K @ c / 2,
        total(a + a_hat) <= nu * C,
        a <= C / N,
        given=derived.conditions,
    )


def test_enclosing_ball_dual_is_derived():
    R = scalar("R")
    distances = diagonal(K) - 2 * Phi @ w + sqnorm(w)
    derived = dual(R + C * total(xi), {a: distances <= R + xi, mu: xi >= 0}, over=[R, w, xi])
    prove(derived.objective == a.T @ diagonal(K) - a.T @ K @ a, given=derived.conditions)


def test_kkt_sorts_points_into_three_groups():
    m = vector("m", N)
    kkt = [a + mu == C, xi >= 0, m >= 1 - xi, a * (m - 1 + xi) == 0, mu * xi == 0]
    groups = [implies(a == 0, m >= 1), implies((a > 0) & (a < C), m == 1), implies(a == C, m <= 1)]
    assert prove(groups, given=kkt).variants_refuted >= 6


def test_norm_equals_sum_of_multipliers():
    given = [w == Phi.T @ (a * t), total(a * t) == 0, a * (t * y - 1) == 0]
    prove(sqnorm(w) == total(a), given=given)


def test_pointwise_inequalities_are_summed():
    prove(
        total(indicator(t * y <= 0)) <= total(xi),
        given=[xi >= 0, t * y >= 1 - xi],
        steps=[indicator(t * y <= 0) <= xi],
    )


def test_a_zero_sum_of_nonnegative_terms_has_zero_terms():
    prove(a * mu == 0, given=a.T @ mu == 0, steps=[a * mu >= 0])


def test_equal_lengths_force_equal_vectors():
    v = vector("v", M)
    prove(
        w == v,
        given=sqnorm(w - v) <= 0,
        witness=lambda rng: dict.fromkeys([w, v], rng.normal(size=3)),
    )


def test_smo_line():
    i, j = index("i j", N)
    G, p, step = matrix("G", N, N, psd=True), vector("p", N), scalar("lambda")
    Q = diag(t) @ G @ diag(t)
    f = a.T @ Q @ a / 2 + p.T @ a
    v, moved = -t * (Q @ a + p), a + step * (t[i] * i - t[j] * j)
    eta = G[i, i] + G[j, j] - 2 * G[i, j]
    prove(
        f.where({a: moved}) - f == -step * (v[i] - v[j]) + step**2 * eta / 2, t.T @ moved == t.T @ a
    )
    prove(eta >= 0, steps=[(i - j).T @ G @ (i - j) >= 0])


def test_stacked_regression_problem():
    signs, both = stack(ones(N), -ones(N)), stack(a, mu)
    Q = diag(signs) @ block([[K, K], [K, K]]) @ diag(signs)
    prove(both.T @ Q @ both == (a - mu).T @ K @ (a - mu), total(signs * both) == total(a - mu))


def test_woodbury_and_push_through():
    prove(inv(covariance) == beta * eye(N) - beta**2 * Phi @ Sigma @ Phi.T)
    prove(mean == inv(A) @ Phi.T @ inv(covariance) @ targets)
    misfit = beta * sqnorm(targets - Phi @ mean) + mean.T @ A @ mean
    prove(targets.T @ inv(covariance) @ targets == misfit)


def test_woodbury_for_general_matrices():
    P, R = matrix("P", N, N, invertible=True), matrix("R", M, M, invertible=True)
    V = matrix("V", M, N)
    big, small = P + Phi @ R @ V, inv(R) + V @ inv(P) @ Phi
    prove(
        inv(big) == inv(P) - inv(P) @ Phi @ inv(small) @ V @ inv(P),
        given=[invertible(big), invertible(small)],
    )


def test_rank_one_update_and_evidence_split():
    P, u = matrix("P", N, N, pd=True), vector("u", N)
    whole = P + u @ u.T / C
    s, q = u.T @ inv(P) @ u, u.T @ inv(P) @ targets
    update = prove(inv(whole) == inv(P) - inv(P) @ u @ u.T @ inv(P) / (C + s))
    S = u.T @ inv(whole) @ u
    prove(s == C * S / (C - S), steps=[update])
    ratio = eye(N) + inv(P) @ u @ u.T / C
    lemma = prove(
        det(whole) == det(P) * (1 + s / C),
        steps=[sylvester(inv(P) @ u / C, u.T), determinant_of_product(P, ratio)],
    )

    def evidence(X):
        return -(log(det(X)) + targets.T @ inv(X) @ targets) / 2

    gain = (log(C) - log(C + s) + q**2 / (C + s)) / 2
    prove(evidence(whole) == evidence(P) + gain, steps=[update, lemma])


def test_determinant_of_the_covariance():
    U = beta * Phi @ inv(A)
    prove(
        log(det(covariance)) == log(det(inv(Sigma))) - N * log(beta) - total(log(alpha)),
        steps=[sylvester(U, Phi.T), determinant_of_product(eye(M) + Phi.T @ U, A)],
    )


def test_evidence_derivatives_and_trace_identity():
    misfit = (beta * sqnorm(targets - Phi @ mean) + mean.T @ A @ mean) / 2
    evidence = total(log(alpha)) / 2 + N * log(beta) / 2 - misfit + log(det(Sigma)) / 2
    gamma = 1 - alpha * diagonal(Sigma)
    prove(derivative(evidence, alpha[k]) == (1 / alpha[k] - mean[k] ** 2 - Sigma[k, k]) / 2)
    prove(trace(Sigma @ Phi.T @ Phi) == total(gamma) / beta)
    prove(
        derivative(evidence, beta)
        == (N - total(gamma)) / (2 * beta) - sqnorm(targets - Phi @ mean) / 2
    )


def test_well_determinedness_lies_in_the_unit_interval():
    U = Phi @ inv(A)
    prove(
        alpha[k] * Sigma[k, k] <= 1,
        Sigma[k, k] > 0,
        steps=[
            inv(A) - Sigma == U.T @ inv(covariance) @ U,
            (U @ k).T @ inv(covariance) @ (U @ k) >= 0,
        ],
    )


def test_block_inverse():
    u = vector("u", N)
    wider, precisions = block([[Phi, u]]), stack(alpha, C)
    column = beta * Sigma @ Phi.T @ u
    schur = scalar("d", positive=True)
    given = schur == C + beta * sqnorm(u) - beta * u.T @ Phi @ column
    claimed = block(
        [[Sigma + column @ column.T / schur, -column / schur], [-column.T / schur, 1 / schur]]
    )
    prove(inv(diag(precisions) + beta * wider.T @ wider) == claimed, given=given)


def test_logistic_gradient_hessian_and_third_derivative():
    p = define("p", sigmoid(Phi @ w))
    f = total(targets * log(p) + (1 - targets) * log(1 - p)) - w.T @ A @ w / 2
    H = Phi.T @ diag(p * (1 - p)) @ Phi + A
    prove(gradient(f, w) == Phi.T @ (targets - p) - A @ w, hessian(f, w) == -H)
    u = diagonal(Phi @ inv(H) @ Phi.T) * p * (1 - p) * (1 - 2 * p)
    prove(gradient(log(det(H)), w) == Phi.T @ u)


def test_sign_of_the_evidence_slope():
    s, q = scalar("s", positive=True), scalar("q")
    gain = (log(C) - log(C + s) + q**2 / (C + s)) / 2
    prove(implies(q**2 <= s, derivative(gain, C) > 0))
    best = s**2 / (q**2 - s)
    prove(gain <= gain.where({C: best}), given=q**2 > s, anchor={C: best})


@pytest.mark.parametrize(
    ("goal", "given", "start"),
    [
        (1 - x <= exp(-x), [], 0),
        (log(1 + x) <= x, [x > -1], 0),
        (exp(x) >= 1 + x + x**2 / 2, [x >= 0], 0),
        (log(1 + exp(x)) - log(2) <= x / 2 + x**2 / 8, [], 0),
    ],
)
def test_inequalities_by_the_sign_of_a_derivative(goal, given, start):
    prove(goal, given=given, anchor={x: start})


def test_survival_bound_and_sample_size():
    eps, delta, F = (scalar(name, positive=True) for name in ("epsilon", "delta", "F"))
    tangent = prove(log(1 - eps) <= -eps, given=eps < 1, anchor={eps: 0})
    prove((1 - eps) ** N <= exp(-eps * N), given=eps < 1, steps=[tangent])
    prove(iff(F * exp(-eps * N) <= delta, N >= log(F / delta) / eps))


def test_surrogates_bound_the_step():
    prove(maximum(0, 1 - z) >= indicator(z <= 0), log(1 + exp(-z)) / log(2) >= indicator(z <= 0))
    prove(sigmoid(z) + sigmoid(-z) == 1, -log(sigmoid(z)) == log(1 + exp(-z)))


def test_expected_hinge_minimizer():
    eta = scalar("eta")
    risk = eta * maximum(0, 1 - z) + (1 - eta) * maximum(0, 1 + z)
    prove(implies(z != 1, risk > risk.where({z: 1})), given=[2 * eta > 1, eta < 1])


def test_distance_is_invariant_to_scale():
    v = vector("v", M)
    distance = abs(w.T @ v + b) / norm(w)
    prove(distance.where({w: C * w, b: C * b}) == distance, given=sqnorm(w) > 0)


def test_gram_matrix_is_positive_semidefinite():
    prove(positive_semidefinite(diag(t) @ K @ diag(t)), positive_definite(covariance))


def test_fixed_sizes_are_exact():
    u, v = vector("u", 2), vector("v", 2)

    def features(p):
        return stack(1, sqrt(2) * p[0], sqrt(2) * p[1], p[0] ** 2, sqrt(2) * p[0] * p[1], p[1] ** 2)

    assert prove(features(u).T @ features(v) == (1 + u.T @ v) ** 2).level == "exact"
    X, labels = constant([[0, 0], [2, 0], [1, 2], [3, 3]]), constant([-1, -1, 1, 1])
    assert prove(sqnorm(u) >= 1, given=labels * (X @ u + b) >= 1).level == "exact"


def test_a_named_rule_lowers_the_level_and_is_inherited():
    first = prove(x <= 2 * C, given=rule("the union bound", x <= C + C))
    second = prove(x < 3 * C, given=x <= 2 * C, steps=[first])
    assert (second.level, second.assumes) == ("proved-given", ("the union bound",))


def test_the_library_is_named_only_if_it_ran():
    v = vector("v", M)
    kernel = exp(-C * sqnorm(w - v))
    goal = kernel == exp(-C * sqnorm(w)) * exp(2 * C * w.T @ v) * exp(-C * sqnorm(v))
    check = prove(goal, library={kernel: lambda n: gaussian_kernel([n[w]], [n[v]], n[C])})
    assert check.library == ("gaussian_kernel",)
    with pytest.raises(Refuted, match="The code gives"):
        prove(goal, library={kernel: lambda n: gaussian_kernel([n[w]], [n[v]], 2 * n[C])})
    with pytest.raises(Undecided, match="ran no code"):
        prove(goal, library={kernel: lambda n: np.exp(-n[C] * np.sum((n[w] - n[v]) ** 2))})
