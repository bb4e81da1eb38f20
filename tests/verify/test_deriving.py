"""What the checker works out, and what it says of a slip."""

import numpy as np
import pytest

from kernelbook import verify as kv

DECLARED = (
    "X ∈ R^{N×M} with rows x; w ∈ R^M; u, y ∈ R^N; t ∈ {-1, 1}^N; λ > 0; z ∈ R; "
    "A, B ∈ R^{N×N}; K ∈ R^{N×N} positive definite"
)
X, w, u, y, t, lam, z, A, B, K = kv.read("X, w, u, y, t, λ, z, A, B, K", DECLARED)
LOSS = kv.total(kv.log(1 + kv.exp(-t * (X @ w)))) + lam * kv.sqnorm(w) / 2


@pytest.mark.parametrize(
    ("text", "short"),
    [
        ("∇_w ‖X w - y‖²", "2 X' (X w - y)"),
        ("d/dz max(0, 1 - z)^2", "-2 max(0, 1 - z)"),
        ("∇_w sum_n ln(1 + exp(w·x_n))", "X' σ(X w)"),
        ("∇_w² sum_n (exp(w·x_n) - y_n w·x_n)", "X' diag(exp(X w)) X"),
        ("d/dλ ln|K + λ I|", "tr((K + λ I)^-1)"),
        ("∇_A tr(A B)", "B'"),
    ],
)
def test_a_derivative_is_worked_out(text, short):
    found = kv.simplify(text, symbols=DECLARED)
    assert found.latex() == kv.read(short, DECLARED).latex()
    assert found.proof.level == "proved"
    assert (kv.read(text, DECLARED) == found).latex().endswith(found.latex())


def test_a_result_needs_its_hypotheses():
    with pytest.raises(kv.CheckFailed):
        kv.simplify(kv.gradient(kv.norm(w), w))
    found = kv.simplify("∇_w ‖w‖", given="w ≠ 0", symbols=DECLARED)
    assert found.latex() == (w / kv.norm(w)).latex()
    with pytest.raises(TypeError, match="one formula"):
        kv.simplify("z = z", symbols=DECLARED)


def test_a_hessian_becomes_a_function():
    rng = np.random.default_rng(0)
    data, weights, signs = rng.normal(size=(5, 3)), rng.normal(size=3), [1, -1, 1, 1, -1]
    p = 1 / (1 + np.exp(-data @ weights))
    curvature = kv.simplify(kv.hessian(LOSS, w))
    found = curvature.numpy(X, t, w, lam)(data, signs, weights, 2.0)
    assert found == pytest.approx(data.T * (p * (1 - p)) @ data + 2 * np.eye(3), abs=1e-12)
    with pytest.raises(ValueError, match="also depends on lambda"):
        curvature.numpy(X, t, w)


def right_slope(X, w, y):
    return 2 * X.T @ (X @ w - y)


def wrong_slope(X, w, y):
    return 2 * X.T @ (X @ w + y)


def compared_with(compute):
    slope = 2 * X.T @ (X @ w - y)
    return kv.prove(kv.gradient(kv.sqnorm(X @ w - y), w) == slope, library={slope: compute})


def test_a_function_of_ones_own_earns_a_tie():
    assert "agrees with right_slope" in repr(compared_with(lambda v: right_slope(v[X], v[w], v[y])))
    with pytest.raises(kv.Refuted, match=r"(?s)code gives 2,.* is -2\nat N = 1, M = 1, X = 1"):
        compared_with(lambda v: wrong_slope(v[X], v[w], v[y]))


def test_a_function_whose_result_is_dropped_earns_none():
    def dropped(v):
        right_slope(v[X], v[w], v[y])
        return v[2 * X.T @ (X @ w - y)]

    assert "agrees" not in repr(compared_with(dropped))
    with pytest.raises(kv.Undecided, match="no function of your own"):
        compared_with(lambda v: v[2 * X.T @ (X @ w - y)])


@pytest.mark.parametrize(
    "steps",
    [
        r"\|u - y\|^2 &= (u - y)^T (u - y) \\ &= u^T u - u^T y + y^T y && \text{(expand)}"
        r" \\ &\ge 0",
        kv.chain(
            kv.sqnorm(u - y),
            ("=", (u - y).T @ (u - y)),
            ("=", u.T @ u - u.T @ y + y.T @ y, "expand"),
            (">=", 0),
        ),
    ],
)
def test_a_failed_chain_names_the_line_and_the_difference(steps):
    with pytest.raises(kv.Refuted, match=r"(?s)line 2 of the chain \(expand\).*is -Σ_n u_n y_n"):
        kv.prove(steps, symbols=DECLARED)


@pytest.mark.parametrize(
    ("goal", "given", "words"),
    [
        (
            kv.total(u) ** 2 <= 10 * kv.sqnorm(u),
            [],
            "N = 11, u = [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1]",
        ),
        (
            A @ B == B @ A,
            [],
            "A = [[1, 0], [0, 0]], B = [[0, 1], [0, 0]].\nIt fails in entry (1, 2)",
        ),
        (u * y >= 0, [u >= 0, kv.total(u) == 1], "N = 1, u = 1, y = -1."),
        (z**2 <= 50, [z >= 0], "z = 8."),
    ],
)
def test_a_counterexample_is_in_small_whole_numbers(goal, given, words):
    with pytest.raises(kv.Refuted) as failure:
        kv.prove(goal, given=given)
    assert words in str(failure.value)


def test_the_caller_limits_the_search():
    goal = (u.T @ y) ** 2 <= kv.sqnorm(u) * kv.sqnorm(y)
    with pytest.raises(kv.Undecided, match="Give a larger seconds="):
        kv.prove(goal, seconds=1e-9)
    assert kv.prove(goal)


@pytest.mark.parametrize("huge", [2**60, np.int64(2**60), 10**400], ids=["int", "NumPy", "vast"])
def test_close_does_not_round_whole_numbers(huge):
    assert kv.numeric(kv.close([huge, 0.5], [huge, 0.5], 0))
    for other in (huge + 1, 1.5):
        with pytest.raises(kv.Refuted):
            kv.numeric(kv.close(huge, other, 0.5))
    with pytest.raises(ValueError, match="cannot compare nan"):
        kv.close(huge, np.nan, 1)
