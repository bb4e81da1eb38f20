"""Each way in which a check at small sizes can mislead, beside the true statement nearby."""

from fractions import Fraction

import pytest

from kernelbook.verify import (
    block,
    constant,
    derivative,
    det,
    diag,
    exp,
    eye,
    gradient,
    iff,
    implies,
    index,
    indicator,
    inv,
    invertible,
    log,
    matrix,
    maximum,
    ones,
    pi,
    positive_definite,
    positive_semidefinite,
    scalar,
    sigmoid,
    size,
    sqnorm,
    sqrt,
    total,
    trace,
    vector,
)
from kernelbook.verify._confirm import judge, limits
from kernelbook.verify._language.formula import Formula
from kernelbook.verify._syntax import tree

N, M = size("N"), size("M")
x, y, z = map(scalar, "xyz")
p, q = scalar("p", positive=True), scalar("q", positive=True)
n = scalar("n", positive=True, integer=True)
u, v, a = vector("u", N), vector("v", N), vector("a", N, positive=True)
t, w = vector("t", N, sign=True), vector("w", M)
X, A, B = matrix("X", N, M), matrix("A", N, N), matrix("B", N, N)
P, Q, K = matrix("P", N, N, pd=True), matrix("Q", N, N, pd=True), matrix("K", N, N, psd=True)
i, j = index("i j", N)
k = index("k", N)
half = constant("1/2")

# A goal, or a goal and its hypotheses.
TRUE = {
    "push-through": inv(X.T @ X + p * eye(M)) @ X.T == X.T @ inv(X @ X.T + p * eye(N)),
    "cauchy-schwarz": (u.T @ v) ** 2 <= sqnorm(u) * sqnorm(v),
    "schur": det(block([[P, u], [u.T, x]])) == det(P) * (x - u.T @ inv(P) @ u),
    "definite sum": positive_definite(P + X @ X.T + K),
    "signs square to one": t * t * u == u,
    "a sign inside a function": implies(t == -1, sigmoid(t * u) == 1 - sigmoid(u)),
    "an equation is used": (sqnorm(w) == u.T @ X @ X.T @ u, w == X.T @ u),
    "exp of a sum": exp(x + 2 * y) == exp(x) * exp(y) ** 2,
    "exp of a half": exp(x / 2) == sqrt(exp(x)),
    "exp of a log": exp(x - 2 * log(p)) == exp(x) / p**2,
    "log of a product": log(4 * p / q) == 2 * log(2) + log(p) - log(q),
    "log of a product of negatives": (log(x * y) == log(-x) + log(-y), [x < 0, y < 0]),
    "log is increasing": iff(log(p) < log(q), p < q),
    "exp is above its tangent": (exp(x) > 1 + x, x != 0),
    "log odds": (iff(sigmoid(x) > p, x > log(p / (1 - p))), p < 1),
    "taylor": exp(x) + exp(-x) >= 2 + x**2,
    "constants": (log(2) < constant("0.7")) & (pi > 3) & (exp(1) < 3),
    "power": p**x * p**y == p ** (x + y),
    "root of a square": sqrt(x**2) == abs(x),
    "am-gm": sqrt(p * q) <= (p + q) / 2,
    "guarded quotient": implies(x != 0, x / x == 1),
    "guarded entries": implies(u > 0, exp(log(u)) == u),
    "away from the kink": (derivative(maximum(0, x), x) == indicator(x > 0), x != 0),
    "distinct indices": diag(u)[i, j] == 0,
    "a whole number": (n >= 2, n > 1),
    "a stationary point": (2 * u == v, gradient(sqnorm(u) - u.T @ v, u) == 0),
    "slope before substitution": derivative(x * y, x).where({y: x}) == x,
}
FALSE = {
    "only at size 1": sqnorm(a) < total(a) ** 2,
    "only at size 3": total(ones(N)) <= 2,
    "only where sizes differ": trace(eye(N)) == trace(eye(M)),
    "only where the first is larger": trace(eye(M)) <= trace(eye(N)),
    "only where the second is larger": trace(eye(N)) <= trace(eye(M)),
    "a size that is only a number": N**2 <= 1000 * N,
    "a missing transpose": (A @ B).T == A.T @ B.T,
    "indices that meet": diag(a)[i, k] == 0,
    "indices that differ": u[i] == u[k],
    "vacuous where indices meet": (u[i] < u[k], u[i] != u[k]),
    "division by zero": x / x == 1,
    "division by zero, times zero": 0 * (1 / x) == 0,
    "division by zero at one point": (x**2 - 49 * y**2) / (x - 7 * y) == x + 7 * y,
    "log out of range": exp(log(x)) == x,
    "log of a product": (log(x * y) == log(x) + log(y), x * y > 0),
    "root out of range": sqrt(x) ** 2 == x,
    "root of a square": sqrt(x**2) == x,
    "power of a power": (x**2) ** half == x,
    "product of definite matrices": positive_definite(P @ Q),
    "definite gram matrix": positive_definite(X.T @ X),
    "inverse of a gram matrix": inv(X.T @ X) @ X.T @ X == eye(M),
    "semidefinite is not invertible": invertible(K + X @ X.T),
    "negative multiple": positive_semidefinite(x * P),
    "unlike ends": u.T @ P @ v >= 0,
    "across a pole": (1 / (1 - x) >= 1 + x, x != 1),
    "lemma outside its domain": (x + 1 / x >= 2, x != 0),
    "the dual of a concave problem": -(x**2) - p * (1 - x) >= p**2 / 4 - p,
    "exp touches its tangent": exp(x) > 1 + x,
    "taylor with the wrong curvature": exp(x) >= 1 + x + x**2 / 2,
    "a sign inside a function": sigmoid(t * u) == sigmoid(u),
    "only at irrational numbers": (x > 0, x**2 == 2),
    "a needle": (x - constant("1234/567")) ** 2 + (y - x) ** 2 > 0,
    "a solution that may not exist": (y == z / x, x * y == z),
    "a slope that may vanish": (y == 1, x * y == x),
}


def parts(case):
    return case if isinstance(case, tuple) else (case,)


@pytest.mark.parametrize("name", TRUE)
def test_a_true_statement_is_confirmed(ask, name):
    assert ask(*parts(TRUE[name])).status == "confirmed"


@pytest.mark.parametrize("name", FALSE)
def test_a_false_statement_is_found_false(ask, name):
    assert ask(*parts(FALSE[name])).status == "false"


@pytest.mark.parametrize("name", FALSE)
def test_the_reasoning_alone_confirms_no_false_statement(ask, name, monkeypatch):
    def count_an_example(case, numbers):
        case._examples += 1

    monkeypatch.setattr(judge.Case, "_test", count_an_example)
    monkeypatch.setattr(judge.Case, "_refute", lambda case, denial: None)
    spelled_out = []
    shows_goals = judge.Case.shows_goals
    monkeypatch.setattr(
        judge.Case, "shows_goals", lambda case: spelled_out.append(shows_goals(case)) or True
    )
    ask(*parts(FALSE[name]))
    assert False in spelled_out


def test_the_opinion_names_its_tools_and_sizes(ask):
    identity = ask(trace(X @ X.T) == trace(X.T @ X))
    assert identity.tools == ("flint",)
    assert {"M=1, N=1", "M=2, N=2", "M=2, N=3", "M=3, N=2"} <= set(identity.sizes)
    assert repr(ask(sqnorm(u) >= 2 * total(u) - N)) == "Confirmed by z3 and FLINT at N=1, N=2, N=3"


def test_a_counterexample_is_given_in_exact_numbers(ask):
    reason = ask(x * y + z > 0, [x > 0, y >= 0, z >= 0]).reason
    values = dict(pair.split(" = ") for pair in reason.removeprefix("it fails at ").split(", "))
    assert Fraction(values["x"]) > 0 and values["y"] == values["z"] == "0"
    assert ask(1 / x != 0).reason == "it has no value at x = 0"


def test_a_step_is_a_cut(ask):
    d = vector("d", M)
    goal, given = w.T @ d < p, [sqnorm(w) <= 1, sqnorm(d) < p**2]
    assert "M=3" not in ask(goal, given).sizes
    assert "M=3" in ask(goal, given, steps=[sqnorm(d - p * w) >= 0]).sizes


def test_a_false_or_undefined_step_is_not_used_and_does_no_harm(ask):
    needle = (x - constant("1234/567")) ** 2 > 0
    assert ask(needle, steps=[needle, x > 1000]).status == "false"
    assert ask(x**2 + y**2 >= 2 * x * y, steps=[x > y, log(x) > 0, w == 0]).status == "confirmed"


@pytest.mark.parametrize(
    "given",
    [
        [x > 1, x**2 < 1],
        [sqnorm(u) < 0],
        [exp(x) < 1 + x],
        [u[k] > u],
        [n > 1, n < 2],
        [x == x + 1],
    ],
    ids=range(6),
)
def test_hypotheses_that_cannot_hold_confirm_nothing(ask, given):
    opinion = ask(y + total(u) > 0, given)
    assert opinion.status == "open"
    assert ask(y == y + 0, given).reason == "no numbers were found that meet its hypotheses"


def test_size_one_alone_confirms_nothing(ask):
    assert ask(sqnorm(u) == total(u) ** 2, N <= 1).status == "open"


def test_sizes_grow_to_suit_the_hypotheses_and_the_indices(ask):
    assert ask(total(ones(N)) > 3, N >= 4).sizes == ("N=4",)
    assert ask(diag(u)[i, j] == 0).sizes == ("N=2", "N=3")


def test_a_kink_is_left_open_since_a_derivative_may_exist_there(ask):
    assert ask(derivative(maximum(0, x), x) == indicator(x > 0)).status == "open"
    assert ask(derivative(maximum(0, x) ** 2, x) == 2 * maximum(0, x)).status == "open"


def test_a_hypothesis_is_not_narrowed_to_where_we_can_read_it(ask):
    assert ask(x > 0, x**n == 1).status == "open"
    assert ask(x != 0, derivative(maximum(0, x) ** 2, x) >= 0).status == "open"


def test_symbols_that_print_alike_stay_apart(ask):
    namesake = Formula(tree.node("symbol", data=tree.Label("x[0]")))  # which `scalar` refuses
    assert ask(vector("x", 2)[0] == namesake).status == "false"


def test_an_unknown_operation_or_declaration_leaves_the_theorem_open(ask):
    strange = Formula(tree.node("erf", x._node))
    assert repr(ask(strange <= 1)) == "Open: it does not know the operation 'erf'"
    assert ask(x**2 >= 0, steps=[strange <= 1]).status == "confirmed"
    prime = Formula(tree.node("symbol", data=tree.Label("m", frozenset({"prime"}))))
    assert ask(prime > 1).status == "open"


def test_work_is_limited_by_a_count_that_is_the_same_on_every_run(theorem):
    stated = theorem(*parts(TRUE["cauchy-schwarz"]))
    left = []
    for _ in range(2):
        budget = limits.Budget(10**7)
        judge._tools(stated, {"N": 2}, budget)
        left.append(budget.units)
    assert left[0] == left[1] < 10**7
    with pytest.raises(limits.OutOfReach, match="more work"):
        judge._tools(stated, {"N": 2}, limits.Budget(100))


def test_what_is_too_large_is_left_open(ask):
    assert "8 rows" in ask(det(matrix("G", 20, 20)) ** 2 >= 0).reason
    assert "exponent" in ask(x ** (10**9) >= 0).reason
    assert ask((x + y + z + p) ** 400 == (p + z + y + x) ** 400).status == "open"
