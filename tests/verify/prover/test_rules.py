"""Each rule of the prover on its own: a statement that needs it, and a near miss that is false."""

import pytest

from kernelbook import verify as kv
from kernelbook.verify import exp, inv, log, sqrt
from kernelbook.verify._prover.reals.cases import CaseSearch
from kernelbook.verify._prover.reals.clauses import Compare, all_of

N, M = kv.size("N"), kv.size("M")
x, y, c = kv.scalar("x"), kv.scalar("y"), kv.scalar("c", positive=True)
u, w, t = kv.vector("u", N), kv.vector("w", M), kv.vector("t", N, sign=True)
r, v = kv.vector("r", N, positive=True), kv.vector("v", N)
X, Z = kv.matrix("X", N, M), kv.matrix("Z", M, N)
A, P, Q = kv.matrix("A", N, N), kv.matrix("P", N, N, pd=True), kv.matrix("Q", N, N, pd=True)
S = kv.matrix("S", N, N, psd=True)
i, j = kv.index("i j", N)
half = kv.constant(1) / 2
form = w.T @ X.T @ P @ X @ w

# A true statement, a false one, and their hypotheses.
RULES = {
    "even power": (abs(x**2 * y) == x**2 * abs(y), abs(x**2 * y) == x**2 * y, []),
    "odd power": (abs(x**3) == abs(x) ** 3, abs(x**3) == x**3, []),
    "fifth power": (abs(-2 * x**5) == 2 * x**4 * abs(x), abs(x**5) == x**5, []),
    "size of a sign": (abs(t * u) == abs(u), abs(t * u) == t * u, []),
    "root of a square": (sqrt(x**2 * c**3) == abs(x) * c * sqrt(c), sqrt(x**2) == x, []),
    "root of zero": (sqrt(x - x) == 0, sqrt(x - x) == 1, []),
    "root of a product": (sqrt(4 * x * y) == 2 * sqrt(x * y), sqrt(x * y) == x * y, [x * y >= 0]),
    "root of exp": (sqrt(exp(x)) == exp(x / 2), sqrt(exp(x)) == exp(x), []),
    "log of a root": (log(sqrt(c)) == log(c) / 2, log(sqrt(c)) == log(c), []),
    "log of negatives": (log(x * y) == log(-x) + log(-y), log(x * y) == 0, [x < 0, y < 0]),
    "log of primes": (log(12 * c) == 2 * log(2) + log(3 * c), log(12 * c) == log(6 * c), []),
    "exp of a log": (exp(3 * log(c) / 2) == c * sqrt(c), exp(log(c) / 2) == c, []),
    "large exponent": (exp(-20 * x) * exp(20 * x) == 1, exp(-20 * x) == exp(20 * x), []),
    "third of exp": (exp(x / 3) ** 3 == exp(x), exp(x / 3) ** 2 == exp(x), []),
    "five digits below": (log(2) > kv.constant("0.69314"), log(2) > kv.constant("0.69315"), []),
    "five digits above": (exp(1) < kv.constant("2.71829"), exp(1) < kv.constant("2.71828"), []),
    "indicator's entry": (
        kv.indicator(u > 0)[i] == kv.indicator(u[i] > 0),
        kv.indicator(u > 0)[i] == kv.indicator(u[j] > 0),
        [],
    ),
    "negative factor": (abs(x * y) == -x * abs(y), abs(x * y) == x * abs(y), [x < 0]),
    "negated fraction": (c**-half * sqrt(c) == 1, c**-half == sqrt(c), []),
    "cube root": (
        c ** (kv.constant(1) / 3) == exp(log(c) / 3),
        c ** (kv.constant(1) / 3) == sqrt(c),
        [],
    ),
    "implicit equation": (x > 0, x > 1, [x == exp(-x)]),
    "inverse of a stack": (
        kv.trace(inv(kv.diag(kv.stack(r, c)))) == kv.total(1 / r) + 1 / c,
        kv.trace(inv(kv.diag(kv.stack(r, c)))) == kv.total(r) + c,
        [],
    ),
    "size": (N >= 1, N > 1, []),
    "two factors": (x * y < 0, x * y > 0, [x > 1, y < -1]),
    "zero product": ((x == 0) | (y == 1), x == 0, [x * y == x]),
    "order of exp": (exp(x) < exp(y), exp(x) < exp(-y), [x < y]),
    "order of log": (log(c) > 0, log(c) > 1, [c > 1]),
    "root of squares": (sqrt(x**6 * y**4) == abs(x) ** 3 * y**2, sqrt(x**6) == x**3, []),
    "high powers vanish": (y == 0, x == 0, [x > 0, x**4 * y**5 == 0]),
    "later equation": (
        x == 3 * kv.trace(A @ kv.diag(v) @ P @ kv.diag(r)),
        3 * x == kv.trace(A @ kv.diag(v) @ P @ kv.diag(r)),
        [x == kv.trace(A @ kv.diag(u) @ P @ kv.diag(r)), u == 3 * v],
    ),
    "scalar inverse": (inv(c) * c == 1, inv(c) == c, []),
    "diagonal inverse": (inv(kv.diag(r)) @ u == u / r, inv(kv.diag(r)) @ u == u * r, []),
    "three inverses": (
        inv(P) @ (P + Q) @ inv(Q) @ inv(P + Q) == inv(Q) @ (P + Q) @ inv(P) @ inv(P + Q),
        inv(P) @ (P + Q) @ inv(Q) @ inv(P + Q) == inv(Q) @ inv(P),
        [],
    ),
    "inverse of a sum": (
        inv(inv(P) + inv(Q)) == P @ inv(P + Q) @ Q,
        inv(inv(P) + inv(Q)) == P @ Q @ inv(P + Q),
        [],
    ),
    "diagonal on the right": (
        A == P @ kv.diag(1 / r),
        A == kv.diag(1 / r) @ P,
        [A @ kv.diag(r) == P],
    ),
    "large power of one": ((x - x + 1) ** 200_000 == 1, (x - x + 1) ** 200_000 == 0, []),
    "column": (A[:, j][i] == A[i, j], A[:, j][i] == A[j, i], []),
    "zeros": (X + kv.zeros(N, M) == X, X == kv.zeros(N, M), []),
    "definite scalar": (x > 0, x > 1, [kv.positive_definite(x)]),
    "semidefinite scalar": (x >= 0, x > 0, [kv.positive_semidefinite(x)]),
    "invertible scalar": (x != 0, x > 0, [kv.invertible(x)]),
    "strict form": (u.T @ P @ u > 0, u.T @ S @ u > 0, [kv.sqnorm(u) > 0]),
    "form of an image": (form > 0, form > 1, [kv.sqnorm(X @ w) > 0]),
    "image may vanish": (form >= 0, form > 0, [kv.sqnorm(w) > 0]),
    "diagonal entry": (P[i, i] > 0, S[i, i] > 0, []),
    "weighted squares": (kv.total(r * u * u) >= 0, kv.total(r * u * u) > 0, []),
    "square product": (kv.invertible(P @ Q), kv.invertible(P @ S), []),
    "congruence": (kv.positive_semidefinite(X.T @ P @ X), kv.positive_semidefinite(Z @ P @ X), []),
    "negation": (kv.invertible(-P), kv.positive_semidefinite(-P), []),
    "sum": (kv.positive_definite(S + P / c), kv.positive_definite(S + S), []),
    "shared property": (kv.positive_definite(A), kv.positive_definite(S), [A == P + S]),
    "chain": (kv.equal(x + y, y + x, 2 * x), kv.equal(x, y, 2 * x), [x == y]),
    "even denominator": (x > 0, x > 1, [y != 0, x / y**2 > 0]),
    "negative denominator": (x < 0, x > 0, [y < 0, x / y > 0]),
}


@pytest.mark.parametrize(("true", "false", "given"), RULES.values(), ids=RULES)
def test_a_rule_proves_what_it_should_and_no_more(derives, true, false, given):
    assert derives(true, given)
    assert not derives(false, given)


def test_a_product_of_oblong_factors_is_not_invertible(derives):
    assert not derives(kv.invertible(X @ Z))
    assert not derives(kv.invertible(X.T @ P @ X))


def test_case_search_multiplies_as_many_conditions_as_its_degree_allows():
    def above_one(*monomial):
        return Compare({monomial: 1, (): -1}, ">")

    for n in (1, 2, 3):
        product_is_small = Compare({tuple(range(n)): -1, (): 1}, ">")
        clause = all_of(*map(above_one, range(n)), product_is_small)
        verdicts = [CaseSearch(100, degree).refutes(clause) for degree in (1, 2, 3)]
        assert verdicts == [degree >= n for degree in (1, 2, 3)]
        assert not CaseSearch(1, 3).refutes(clause)
