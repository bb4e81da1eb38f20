"""Each way in which an honest mistake once earned a false verdict, or a false display."""

import gc
import math
import random
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction
from itertools import compress, product

import mpmath
import numpy as np
import pytest
import sympy
from fuzz.judge import bare_checker

from kernelbook import kernels
from kernelbook import verify as kv
from kernelbook.verify import (
    CheckFailed,
    Refuted,
    Undecided,
    claim,
    constant,
    define,
    draw_by_draw,
    draws,
    dual,
    exp,
    expectation,
    implies,
    indicator,
    induction,
    log,
    programme,
    prove,
    refute,
    sqnorm,
    total,
)
from kernelbook.verify._prover.reals.clauses import NOT_SHOWN, PROVED
from kernelbook.verify._syntax import tree
from kernelbook.verify._syntax.binding import substitute
from kernelbook.verify._syntax.errors import Undefined

N, M, K = kv.size("N"), kv.size("M"), kv.size("K")
x, y, s, c = (kv.scalar(name) for name in "xysc")
n = kv.scalar("n", nonnegative=True)
u, v = kv.vector("u", N), kv.vector("v", N)
f, p = kv.vector("f", K), kv.vector("p", K, nonnegative=True)
x_again, s_again = kv.scalar("x", positive=True), kv.scalar("s", nonnegative=True)
n_again = kv.scalar("n", nonnegative=True, integer=True)
CENTRED, SPREAD = [total(p) == 1, total(p * f) == 0], total(p * f**2)


@pytest.fixture
def bare():
    """Numbers would catch most of these. The rules must be right without them."""
    with bare_checker(4000, searches=False):
        yield


def metadata(made):
    return made._repr_mimebundle_()[1]


@pytest.mark.parametrize("answer", [PROVED, NOT_SHOWN])
def test_the_answer_of_a_search_is_no_truth_value(answer):
    for misreading in (bool, int):
        with pytest.raises(TypeError):
            misreading(answer)


@pytest.mark.parametrize("budget", [1, 3, 12, 4000])
def test_a_constant_indicator_does_not_depend_on_the_budget(budget):
    step = indicator(((x > 7) & (x < 9)) | ((x > 0) & (x < 5)))
    with bare_checker(budget, searches=False), pytest.raises(Undecided):
        prove(implies(v >= -step * N, v >= -500), given=x == 3)


def test_a_constant_is_bracketed_without_rounding(bare):
    e, a, b = constant("1e-200"), kv.scalar("a", positive=True), kv.scalar("b", positive=True)
    order = prove(a > b, given=log(a) > log(b)).where({a: exp(e) - 1, b: 2 * e})
    with pytest.raises(Undecided):
        prove(exp(e) - 1 + y**2 > 2 * e, steps=[order])
    assert prove(log(constant("0.001")) < -6, log(constant("0.001")) > -7, kv.pi < constant("3.15"))


@pytest.mark.parametrize("goal", [s >= 5, s == 7, s + 1 / (n + 3) == (n + 1) / (n + 2)])
def test_an_equation_that_cancels_to_zero_is_no_contradiction(bare, goal):
    with pytest.raises(Undecided):
        prove(goal, given=s == n / (n + 1))


CLASHES = {
    "of": lambda: define("f", exp(x), of=[x_again]),
    "two functions": lambda: prove(
        define("f", x, of=[x])(y) < define("f", x + 1, of=[x])(s + y - s)
    ),
    "derivative": lambda: kv.derivative(x**2, x_again),
    "gradient": lambda: kv.gradient(sqnorm(u), kv.vector("u", N, positive=True)),
    "where": lambda: (x**2).where({x_again: 3}),
    "lemma": lambda: prove(x**2 >= 0).where({x_again: 3}),
    "refute": lambda: refute(x**2 > 0, given=x_again > 1),
    "witness": lambda: refute(x**2 > 0, witness={x_again: 0}),
    "anchor": lambda: prove(exp(x) >= 1 + x, anchor={x_again: 0}),
    "library": lambda: prove(x**2 >= 0, library={x_again: lambda values: 1}),
    "hypotheses": lambda: prove(x > y, given=[define("g", x) > 0, define("g", y) < 0]),
    "size": lambda: prove(kv.scalar("N") >= 0, given=total(u) >= 0),
    "state": lambda: induction(s_again + n >= 0, count=n, start={s: -5}, update={s: s - 2}),
    "count": lambda: induction(
        y == n_again * s, count=n, start={s: 0, y: 0}, update={s: s + 1, y: y + n_again}
    ),
    "then": lambda: induction(s == -n, count=n, start={s: 0}, update={s: s - 1}, then=s_again >= 0),
    "so_far": lambda: draw_by_draw(
        expectation(draws(f, p, N)) == 0, guess=s_again, so_far=s, left=n, given=CENTRED
    ),
    "over": lambda: dual(x_again**2, {n: x_again >= 1}, over=[x]),
    "programme": lambda: programme(minimize=x, subject_to=x_again >= 1),
}


@pytest.mark.parametrize("use", CLASHES.values(), ids=CLASHES)
def test_one_name_cannot_stand_for_two_things(use):
    with pytest.raises(ValueError, match="Two different"):
        use()


@pytest.mark.parametrize("name", ["x+1", "2", "a b", "a/b", "x^2", "|x|"])
def test_a_name_cannot_pass_for_a_formula(name):
    with pytest.raises(ValueError, match="would read as a formula"):
        kv.scalar(name)


def test_an_operation_without_a_rule_for_its_variables_is_not_substituted_into():
    unknown = tree.node("integral", x._node, x._node)
    with pytest.raises(ValueError, match="no rule"):
        substitute(unknown, {x._node: y._node})


def test_a_random_sum_is_not_captured_by_an_expectation():
    S = draws(f, p, N)
    lemma = draw_by_draw(expectation(c * S) == 0, guess=c * s, so_far=s, left=n, given=CENTRED)
    for target in (lemma, expectation(c * S)):
        with pytest.raises(ValueError, match="random sum cannot replace"):
            target.where({c: S * indicator(N >= 50)})


def test_a_column_for_a_scalar_is_not_captured_by_a_sum():
    lemma = prove(total(u + s) == total(u) + N * s)
    guess = s + total(p * (f - s)) + s
    for capture in (
        lambda: lemma.where({s: v}),
        lambda: define("g", sqnorm(u - x), of=[x])(v),
        lambda: draw_by_draw(expectation(draws(f, p, N)) == 0, guess=guess, so_far=s, left=n),
    ):
        with pytest.raises(ValueError, match="only inside arithmetic"):
            capture()


def test_the_arguments_of_a_function_are_printed_with_the_rest():
    h, m, e = define("h", x**2, of=[x]), kv.index("m", N), kv.scalar("e")
    assert r"\sum_{m}" not in h(kv.matrix("A", N, N) @ u)[m].latex()
    assert (e * h(exp(x))).latex() == r"e h(\exp(x))"
    assert define("H", kv.maximum(x, 0), of=[x], tex="#1_{+}")(1 - x).latex() == "(1 - x)_{+}"


def test_a_print_says_what_each_index_size_and_bar_belongs_to():
    g, z = define("g", x * sqnorm(u), of=[x, u]), kv.vector("z", M)
    A = kv.matrix("A", N, M)
    assert total(g(v, u)).latex() == r"\sum_{n} g(v_{n}, \mathbf{u})"
    assert r"x + \left( \left." in (x + kv.derivative(x**2, x).where({x: 1})).latex()
    assert r"\mathbf{1}_{M}" in (sqnorm(u).where({u: 1}) - sqnorm(z).where({z: 1})).latex()
    assert "^{M}" in total(kv.ones(M) * kv.trace(A.T @ A)).latex()
    assert total(v * (define("r", z.T) @ z)).latex().count("sum") == 1


@pytest.mark.parametrize("number", [M, kv.scalar("M", positive=True, integer=True)])
def test_a_size_in_a_coq_theorem_is_the_length_of_its_arrays(number):
    H, S = (kv.matrix(name, N, N, pd=True) for name in ("H'", "Sigma"))
    with pytest.raises(Undecided, match="side of length M"):
        kv.formal("log_det_tangent", log(kv.det(H)) + log(kv.det(S)) <= kv.trace(H @ S) - number)


@pytest.mark.parametrize(
    ("formula", "printed"),
    [
        (define("sigma", kv.tanh(x), of=[x])(x) - kv.sigmoid(x), r"\operatorname{sigmoid}(x)"),
        (define("c", x**2, of=[x])(y) - c * (y + 1), r"c \cdot (y + 1)"),
        (abs(x * abs(y) * c), r"\lvert (x \lvert y \rvert c) \rvert"),
        (sqnorm(kv.ones(M)) * sqnorm(u), r"\mathbf{1}_{M}"),
        (constant([1, 2]) @ constant([1, 2]).T, r"1 \\ 2 \end{pmatrix} \begin{pmatrix} 1 & 2"),
        (kv.matrix("B", N, N) @ (u.T @ v * u), r"\mathbf{B} (\mathbf{u}"),
    ],
)
def test_a_formula_does_not_print_as_another(formula, printed):
    assert printed in formula.latex()


def test_a_displayed_condition_is_the_whole_of_its_own_proofs():
    right, left = prove(abs(x) == x, given=x >= 0), prove(abs(x) == -x, given=x <= 0)
    for checks, shown, given in [
        ((right, left), abs(x) == x, x <= 0),
        ((prove(x * y >= 0, given=[x >= 0, y >= 0]),), True, x >= 0),
        ((right, refute(x**3 >= 0, given=x <= 0)), False, x <= 0),
    ]:
        with pytest.raises(ValueError, match="all the hypotheses"):
            claim("a.b", "So", *checks, show=shown, given=given)


def test_the_library_is_compared_with_the_statement_or_else_says_with_what():
    from kernelbook.kernels import gaussian_kernel

    library = {exp(-(x**2)): lambda values: gaussian_kernel([[values[x]]], [[0.0]], 1.0)}
    with pytest.raises(ValueError, match="shares no symbol"):
        prove(y + y == 2 * y, library=library)
    assert "compared with e^(-x²)" in repr(prove(x + x == 2 * x, library=library))


def test_a_stated_tolerance_is_never_too_small():
    assert repr(kv.numeric(kv.close(0, 0.14, 0.149))).endswith("2e-1")
    assert repr(kv.numeric(kv.close(0, 0, 3 * 0.1))).endswith("3e-1")
    with pytest.raises(TypeError, match="drop its tolerance"):
        kv.numeric(kv.close(1, 1.4, 0.5) and kv.close(2, 2, 1e-12))
    with pytest.raises(ValueError, match="real numbers"):
        kv.close([1 + 5j], 1, 1e-12)


def test_a_mean_may_stand_inside_a_mean():
    S = draws(f, p, N)
    variance = expectation((S - c) ** 2).where({c: expectation(S)})
    assert variance.evaluate({f: [0, 1], p: [0.5, 0.5], N: 4}) == pytest.approx(1)


def test_two_samples_are_not_one():
    with pytest.raises(ValueError, match="another sample"):
        expectation(define("S", draws(f, p, N)) * define("T", draws(f, p, N)))


def test_each_conjunct_prints_its_own_quantifier():
    P = kv.matrix("P", N, N)
    check = prove(u[kv.index("k", N)] ** 2 > 0, given=~(u == 0) & kv.positive_definite(P))
    assert "(for each n: [not (u_n = 0)]) and P ≻ 0" in repr(check)


def test_a_column_of_indicators_prints_its_index():
    assert (u.T @ indicator(v == 0)).latex().endswith(r"([v_{n} = 0])_{n}")


def test_a_claim_displays_only_conclusions_as_results():
    stepped = prove(implies(x >= 1, x**3 >= x), steps=[x**2 >= x])
    with pytest.raises(ValueError, match="does not conclude"):
        claim("a.b", "For every $x$,", stepped, show=x**2 >= x)
    assuming = prove(x**2 >= x, given=x >= 1)
    with pytest.raises(ValueError, match="only assumes"):
        claim("a.b", "For every $x$,", assuming, show=x >= 1)
    with pytest.raises(ValueError, match="all the hypotheses"):
        claim("a.b", "So", assuming, given=x >= 0)
    shown = metadata(claim("a.b", "So", assuming, given=x >= 1))["kernelbook_equation"]["tex"]
    assert shown == r"x^{2} \ge x, \qquad \text{if } x \ge 1 ."


def test_each_consequence_of_an_induction_is_proved(bare):
    with pytest.raises(Undecided):
        then = [s >= 5, implies(n >= 5, s**2 >= 25)]
        induction(s == n, count=n, start={s: 0}, update={s: s + 1}, then=then)


@pytest.mark.parametrize(("first", "following"), [(0, 1 / x), (1 / y, x + 1)])
@pytest.mark.parametrize("invariant", [s == n, implies(y > 0, s == n)])
def test_every_value_of_a_loop_must_be_defined(first, following, invariant):
    with pytest.raises(Undecided, match="division"):
        induction(invariant, count=n, start={s: 0, x: first}, update={s: s + 1, x: following})


@pytest.mark.parametrize("values", [f / 0, log(f)])
def test_what_is_drawn_must_be_defined(values):
    goal = expectation(draws(values, p, N) ** 2) >= 0
    with pytest.raises(Undecided):
        draw_by_draw(goal, guess=constant(0), so_far=s, left=n, given=total(p) == 1)


def test_a_run_that_breaks_a_declaration_refutes_nothing():
    small, whole = kv.scalar("c", nonnegative=True), kv.scalar("k", integer=True)
    for loop in (
        {"start": {s: x}, "update": {s: 2 * s}, "given": small == x / 10**9},
        {"start": {s: 0}, "update": {s: s + whole**2 - whole}, "each_step": whole == x / 2},
    ):
        with pytest.raises(CheckFailed) as failure:
            induction(s >= 0, count=n, **loop)
        assert "This is false after" not in str(failure.value)


def test_refute_denies_only_what_is_false():
    with pytest.raises(Undecided, match="x² ≥ 0"):
        refute([x**2 >= 0, x >= 0])
    assert repr(refute([x > 1, x < 1])).count("does not follow") == 2


a, mu = (kv.vector(name, N, nonnegative=True) for name in ("a", "mu"))
t, X, w = kv.vector("t", N, sign=True), kv.matrix("X", N, M), kv.vector("w", M)
C = kv.scalar("C", positive=True)
HEIGHT = total(a) - sqnorm(X.T @ (a * t)) / 2
RULES = [a >= 0, a <= C, total(a * t) == 0]


@pytest.fixture(scope="module")
def soft():
    constraints = {a: t * (X @ w + y) >= 1 - u, mu: u >= 0}
    return dual(sqnorm(w) / 2 + C * total(u), constraints, over=[w, y, u])


@pytest.mark.parametrize("goal", [{"maximize": HEIGHT}, {"minimize": -HEIGHT, "over": [a]}])
def test_an_equivalent_programme_is_displayed_as_the_dual(soft, goal):
    made = claim("a.b", "The dual is", soft.proof, show=programme(**goal, subject_to=RULES))
    assert metadata(made)["kernelbook_inferred"]


@pytest.mark.parametrize(
    "posed",
    [
        programme(minimize=HEIGHT, subject_to=RULES),
        programme(maximize=HEIGHT + 1, subject_to=RULES),
        programme(maximize=HEIGHT, subject_to=RULES, over=[a, t]),
        programme(maximize=HEIGHT, subject_to=[*RULES, a <= 1]),
        *(programme(maximize=HEIGHT, subject_to=RULES[:k] + RULES[k + 1 :]) for k in range(3)),
    ],
)
def test_no_other_programme_is(soft, posed):
    reading = prove(kv.Formula(posed.objective) ** 2 >= 0)
    with pytest.raises(ValueError, match="only as a dual"):
        claim("a.b", "The dual is", soft.proof, reading, show=posed)


def test_a_programme_needs_a_derived_dual():
    with pytest.raises(ValueError, match="derive none"):
        claim("a.b", "The dual is", prove(x**2 >= 0), show=programme(minimize=x**2))


def test_a_dual_needs_a_curvature_that_is_proved_positive():
    negative = 11 * kv.sqrt(constant(2)) - constant("15.556349186104045537")
    with pytest.raises(CheckFailed):
        dual(negative * x**2 / 2, {n: x >= 1}, over=[x])


@pytest.mark.parametrize(
    ("goal", "given"),
    [
        (implies(log(x) > 0, implies(x > 1, x > 0)), []),
        (implies(x > 0, x > 1), log(x) > 0),
        (kv.derivative(y, x).where({x: 1 / y}) == 0, []),
        (kv.gradient(y * N, u).where({u: log(v)}) == 0, []),
        (x + x == 2 * x, kv.invertible(kv.matrix("A", N, N) / x)),
        (kv.derivative(kv.derivative(kv.sqrt(-(x**2)) + x * y, y), x) == 1, x == 0),
    ],
)
def test_every_part_must_be_defined(bare, goal, given):
    with pytest.raises(Undecided):
        prove(goal, given=given)


def test_a_hint_does_not_assume_two_positions(bare):
    i, j = kv.index("i j", K)
    all_but_two, mean, large = sqnorm(kv.ones(K) - i - j), total(p * f), indicator(N >= 50)
    with pytest.raises(ValueError, match="not in the claim"):
        prove(x - x + K + (y - 777) ** 2 >= 2, anchor={x: all_but_two})
    with pytest.raises(ValueError, match="not in the claim"):
        goal = expectation(draws(f, p, N)) <= N * mean + large * (K - 2)
        guess = s + n * mean + large * all_but_two
        draw_by_draw(goal, guess=guess, so_far=s, left=n, given=total(p) == 1)


@pytest.mark.parametrize(
    "attempt",
    [
        lambda: prove(total(u) ** 2 <= 10 * sqnorm(u)),
        lambda: prove(implies(v >= -N, v >= -500)),
        lambda: prove(K + (y - 777) ** 2 >= 2),
        lambda: draw_by_draw(
            expectation(draws(f, p, N)) <= -indicator(N >= 150),
            guess=s,
            so_far=s,
            left=n,
            given=CENTRED,
        ),
        lambda: induction(s <= 300, count=n, start={s: 0}, update={s: s + 1}),
        lambda: induction(s >= 0, count=n, start={s: 1}, update={s: s + x}, each_step=x >= -1),
        lambda: induction(s == n, count=n, start={s: 0}, update={s: s + 1}, then=s >= 5),
    ],
)
def test_numbers_catch_a_prover_that_accepts_everything(attempt, monkeypatch):
    monkeypatch.setattr("kernelbook.verify._proofs.derive", lambda problem: None)
    monkeypatch.setattr(
        "kernelbook.verify._induction._proved", lambda *_, **__: pytest.fail("passed")
    )
    with pytest.raises(Refuted):
        attempt()


def test_a_verdict_does_not_depend_on_the_source_text(tmp_path):
    program = """
from kernelbook import SVC
from kernelbook.verify import close, numeric
model = SVC().fit([[-1], [1]], [0, 1])
for condition in (True, close(1, 1, 0.1), close(model.intercept_, 0, 0.1)):
    print(numeric(condition, source=model).library, numeric(len(model.support_) == 2, source=model))
"""
    (tmp_path / "program.py").write_text(program)
    from_file = subprocess.check_output([sys.executable, tmp_path / "program.py"], text=True)
    assert from_file == subprocess.check_output([sys.executable], input=program, text=True)
    assert from_file.count("SVC") == 1


def test_a_failed_condition_is_not_run_again():
    calls = []
    with pytest.raises(CheckFailed):
        kv.numeric((calls.append(1) or 0) > 1)
    assert calls == [1]


def test_formulas_that_nobody_holds_are_freed():
    gc.collect()
    before = len(tree._NODES)
    assert all((x + random.Random(k).getrandbits(60)) is not None for k in range(2000))
    assert len(tree._NODES) <= before


def test_a_limit_is_not_read_off_a_plateau():
    a, width = kv.scalar("a", positive=True), kv.scalar("s", positive=True)
    ramp = kv.limit(kv.minimum(a / width, 1), a, 0)
    assert ramp.evaluate({width: 1e-6}) == 0
    with pytest.raises(CheckFailed):
        kv.refute(ramp == 0, witness={width: 1e-6})
    with pytest.raises(CheckFailed):
        kv.refute(kv.limit(indicator(a > 0), a, 0) == 1)


@pytest.mark.parametrize("name", ["exp", "ln", "Tr"])
def test_an_unknown_function_cannot_pass_for_a_known_one(name):
    with pytest.raises(ValueError, match="cannot be called"):
        kv.function(kv.scalar(name), of=[x])


@pytest.mark.parametrize("verb", [prove, kv.refute])
@pytest.mark.parametrize(
    ("goal", "given", "symbols"),
    [
        ("E[x y] = 0", "y = 2x", "y ∈ R; x ~ N(0, 1)"),
        ("y = 2x => E[x y] = 0", (), "y ∈ R; x ~ N(0, 1)"),
        (r"\lim_{a \to \infty} s/a = 0", "s = 3a", "a > 0; s ∈ R"),
    ],
)
def test_no_condition_speaks_of_the_variable_of_a_mean_or_a_limit(verb, goal, given, symbols):
    with pytest.raises(ValueError, match="no condition can hold"):
        verb(goal, given=given, symbols=symbols)


def test_a_gradient_is_taken_before_its_point_is_put_in():
    symbols = "x, m, a ∈ R^N; f(x) = a'(x - m) + ‖x - m‖²"
    assert prove("∇f(m) = a", "∇^2 f(m) = 2I", "∇f(x) = a + 2(x - m)", symbols=symbols)
    assert kv.refute("∇f(m) = 0", symbols=symbols)


def test_a_failed_step_of_an_argument_refutes_nothing():
    a = kv.scalar("a", nonnegative=True)
    for attempt in (
        lambda: induction(s >= 0, count=n, start={s: 0}, update={s: s + 1}, then=s == n),
        lambda: induction(s <= 1, count=n, start={s: 0}, update={s: s**2}),
        lambda: kv.dual(x**2 + y**2 + x * y, {a: x >= 1}, over=[x, y]),
    ):
        with pytest.raises(Undecided, match="needs a step that fails"):
            attempt()


def test_a_size_is_shown_where_one_letter_gives_two():
    assert "N + 1" in (kv.trace(x * kv.eye(N + 1)) == x * N).latex().replace("N+1", "N + 1")


@pytest.mark.parametrize("exact", [Fraction, Decimal])
def test_close_rounds_no_exact_number(exact):
    for pair in [(exact(10**20 + 1), exact(10**20), 0.5), (exact("0.1"), 0.1, 1e-30)]:
        with pytest.raises(CheckFailed):
            kv.numeric(kv.close(*pair))


def test_a_gradient_loses_no_term(derives):
    w, A, B = kv.vector("w", N), kv.matrix("A", N, N), kv.matrix("B", N, N)
    unknown = kv.function(kv.matrix("K", N, N), of=[w])
    hidden = [total(kv.kron(w, v)), kv.trace(unknown), v.T @ unknown @ v]
    hidden += [kv.trace(kv.hadamard(A @ kv.diag(w) @ B, B) @ A)]
    assert not any(derives(kv.gradient(u.T @ w + term, w) == u) for term in hidden)
    assert not derives(kv.gradient(kv.trace(A) + total(kv.vec(A)), A) == kv.eye(N))
    assert derives(kv.gradient(u.T @ w + total(kv.kron(v, v)), w) == u)


def test_a_formula_as_a_function_compares_as_numpy_does():
    assert indicator(u > 0).numpy(u)([1e8, 1, 1e-9, -1]).tolist() == [1, 1, 1, 0]
    assert indicator(x == y).numpy(x, y)(20_000_000, 20_000_001) == 0
    mean = expectation(indicator(exp(draws(f, p, N)) > 2)).numpy(f, p, N)
    assert mean([-1, 1], [0.5, 0.5], 20) == pytest.approx((1 - 184_756 / 2**20) / 2)


def test_a_unit_vector_has_entries_for_its_value():
    i = kv.index("i", N)
    assert kv.simplify(kv.gradient(u[i], u)).numpy(i, N)(2, 3).tolist() == [0, 0, 1]


def test_a_limit_past_a_jump_or_a_kink_is_right_or_has_no_value():
    h, a = kv.scalar("h", positive=True), kv.scalar("a", positive=True)
    q = kv.function(kv.scalar("q"), of=[x], smooth=False)
    with pytest.raises(kv.Undefined):
        kv.limit(q(h), h, 0).numpy(q)(lambda z: float(z > 0))
    assert kv.limit(abs(a + h) / (1 + h), h, 0).where({a: c}).numpy(c)(-1e-9) == 1e-9
    for kinked in (abs(10**7 + a * h), ((1 + a * h) ** 2) ** Fraction(1, 2)):
        with pytest.raises(kv.Undefined):
            kv.limit(kinked / h, h).where({a: c}).numpy(c)(-0.01)


def test_an_implication_whose_condition_fails_holds_at_every_entry():
    assert total(indicator(implies(x > 0, u > 0))).numpy(x, u)(-1, [1, -2, 3]) == 3


def test_a_mean_has_a_derivative_only_where_its_covariance_stays_symmetric(derives):
    A, S = kv.matrix("A", N, N), kv.matrix("S", N, N, pd=True)

    def holds(covariance, slope, *given):
        mean = expectation(sqnorm(u), kv.normal(u, 0, covariance))
        is_law = kv.positive_definite(covariance)
        return derives(kv.derivative(mean, x) == slope, [*given, x == 0, is_law])

    assert holds(S + x * A, kv.trace(A), A == A.T)
    assert not holds(S + x * A, kv.trace(A)) and not holds(S + x**2 * A, 0)


def test_a_finite_difference_refutes_no_right_function():
    def slope(at):
        return 200 * math.exp(200 * at)

    steep = kv.derivative(exp(200 * x), x)
    assert prove(steep > 0, library={steep: lambda v: slope(v[x])})
    with pytest.raises(Refuted):
        prove(steep > 0, library={steep: lambda v: 1.01 * slope(v[x])})


def test_what_a_formula_ignores_must_still_be_defined(derives):
    k = define("k", x**2, of=[x, y])
    assert derives(k(x, 1 + s) == x**2) and not derives(k(x, 1 / (s - s)) == x**2)
    assert not derives(kv.derivative(x * kv.sqrt(-(x**2)) ** 0, x) == 1, [x == 0])


def test_a_derivative_under_an_arrow_says_what_it_holds_fixed():
    assert "other symbols fixed" in str(prove(implies(y == x**2, kv.derivative(y, x) == 0)))


def test_a_far_tail_keeps_its_digits():
    tail = expectation(indicator(draws(f, p, N) >= 580)).numpy(f, p, N)([1, 0], [0.3, 0.7], 1000)
    exact = sum(math.comb(1000, k) * 3**k * 7 ** (1000 - k) for k in range(580, 1001)) / 10**1000
    assert tail / exact == pytest.approx(1)


def test_a_limit_looks_behind_names_and_points():
    a = kv.scalar("a", positive=True)
    assert prove(kv.limit(define("g", 1 / a), a) == 0)
    with pytest.raises(kv.Undefined):
        kv.limit(kv.derivative(y * indicator(s > 0), y).where({s: a}), a, 0).numpy(y, s)(1, 1)


def test_an_ignored_argument_keeps_its_entries_and_its_hypotheses():
    flat, a = define("m", c, of=[x]), kv.scalar("a", positive=True)
    assert prove(total(flat(v)) == N * c) and "a > 0" in str(prove(flat(log(a)) == c))


def test_close_keeps_the_digits_that_a_float_lacks():
    with mpmath.workdps(50):
        for fine in (mpmath.sqrt(2), sympy.sqrt(2)):
            assert kv.numeric(kv.close(fine, math.sqrt(2), 1e-15))
            with pytest.raises(Refuted):
                kv.numeric(kv.close(fine, math.sqrt(2), 1e-30))


def test_one_display_tells_two_functions_or_two_duals_apart():
    def displayed(*checks, **options):
        return claim("a.b", "So", *checks, **options).metadata["kernelbook_equation"]["tex"]

    square, cube = define("g", x**2, of=[x]), define("g", x**3, of=[x])
    assert "underline" in displayed(prove(square(y) >= 0), prove(cube(-1) < 0))
    first, second = (dual(x**2 / 2, {n: x >= edge}, over=[x]) for edge in (1, 2))
    shown = [first.objective <= 1, programme(maximize=second.objective, subject_to=n >= 0)]
    assert "underline" in displayed(second.proof, prove(first.objective <= 1), show=shown)


@pytest.mark.parametrize(
    ("symbol", "fitting", "breaking"),
    [
        (kv.vector("t", N, sign=True), [1, -1], [0, 1]),
        (n, 0, -1),
        (x, 1, 1j),
        (kv.matrix("S", N, N, symmetric=True), [[1, 2], [2, 1]], [[1, 2], [0, 1]]),
        (kv.matrix("S", N, N, pd=True), [[2, 1], [1, 2]], [[1, 2], [2, 1]]),
    ],
)
def test_a_numpy_function_refuses_what_its_symbols_cannot_be(symbol, fitting, breaking):
    assert sqnorm(symbol).numpy(symbol)(fitting) >= 0
    with pytest.raises(ValueError, match="is not"):
        sqnorm(symbol).numpy(symbol)(breaking)


def test_a_slope_has_no_limit_at_a_kink_and_a_list_no_hidden_imaginary_part():
    h = kv.scalar("h", positive=True)
    with pytest.raises(kv.Undefined):
        kv.limit(kv.derivative(abs(y + h), y), h, 0).numpy(y)(0)
    with pytest.raises(ValueError, match="real numbers"):
        kv.close([Fraction(1, 2), 1 + 1j], [0.5, 1], 1e-9)


def test_hypotheses_that_cannot_hold_leave_a_logarithm_undecided(derives):
    twos, sign = kv.ones(N) + kv.ones(N) ** 2, kv.scalar("t", sign=True)
    given = [(log(twos) - sign) * kv.ones(N) == 0]
    assert not derives(kv.positive_semidefinite(kv.diag(log(twos) - 2)), given)


def record_of(*checks):
    return claim("a.b", "So", *checks)._repr_mimebundle_()[1]["kernelbook_claim"]


def conclusion_of(check):
    return repr(check).partition("it does not follow that ")[2].splitlines()[0]


def test_weights_that_are_no_distribution_give_no_mean():
    signed = kv.vector("p", K)
    for weights in (p, signed):
        S = draws(f, weights, N)
        for true in (expectation(S**2) >= 0, expectation(indicator(S >= 0)) <= 1):
            with pytest.raises(Undecided):
                refute(true)
        with pytest.raises(Undecided, match="must be a distribution"):
            prove(expectation(S) + 1 > expectation(S))
        with pytest.raises(ArithmeticError, match="no distribution"):
            expectation(S).evaluate({f: [1, 2], weights: [1, 1], N: 2})
    S = draws(f, p, N)
    certain = expectation(indicator(S**2 >= 0))
    with pytest.raises(Undecided, match="must be a distribution"):
        draw_by_draw(certain >= 2, guess=2**n, so_far=s, left=n, given=total(p) == 2)
    elsewhere = kv.derivative(x * certain, x).where({p: 2 * p})
    with pytest.raises(Undecided, match="must be a distribution"):
        prove(elsewhere + 1 > elsewhere, given=total(p) == 1)
    assert refute(expectation(S) >= 0, given=total(p) == 1).level == "numeric"


def test_a_bound_over_draws_says_that_the_weights_sum_to_one():
    m = kv.scalar("m", positive=True)
    goal = expectation(indicator(draws(f, p, N) >= c)) <= exp(-c) * m**N
    check = draw_by_draw(
        goal, guess=exp(s - c) * m**n, so_far=s, left=n, given=total(p * exp(f)) <= m
    )
    assert r"\sum_{k} p_{k} = 1" in record_of(check)["parts"][-1]["hypotheses"]


def test_an_entry_keeps_the_bold_of_all_but_its_own_letter():
    i = kv.index("i", N)
    assert define("h", v, of=[v])(u + 2)[i].latex() == r"\mathbf{h}(\mathbf{u} + 2 \mathbf{1})_{i}"
    assert kv.function(kv.vector("h", N), of=[v])(u)[i].latex() == r"\mathbf{h}(\mathbf{u})_{i}"
    assert r"\mathbf{w}" in define("g", u, tex=r"\nabla_{\mathbf{w}} L")[i].latex()


@pytest.mark.parametrize("value", [u, u @ u.T, x * u])
def test_a_function_with_an_array_for_its_value_takes_no_column_for_a_scalar(value):
    with pytest.raises(ValueError, match="Cannot replace"):
        define("g", value, of=[x])(v)


def test_an_index_captures_no_letter():
    summed = total(u * kv.trace(kv.eye(kv.size("n"))))
    assert summed.latex().startswith(r"\sum_{m} u_{m}")
    assert total(kv.vector("q", kv.size("E")) * exp(1)).latex() == r"\sum_{n} q_{n} e"
    rows = kv.matrix("A", kv.size("X"), N, row="x")
    assert r"\sum_{x}" not in total(rows @ u).latex()
    assert "f_{n_k}" in draws(f, p, K).latex()


def test_a_name_is_told_from_a_size_or_an_index_of_its_letter():
    i = kv.index("i", N)
    assert conclusion_of(refute(total(kv.ones(N)) == define("N", 2))).endswith("= N\u0332")
    assert conclusion_of(refute(total(u) == kv.scalar("count", tex="N"))).endswith("= N\u0332")
    assert conclusion_of(refute(u[i] == define("i", 2))) == "u_i = i\u0332"
    assert "underline" not in kv.normal(u, 0, kv.eye(N))._node.data.tex
    with pytest.raises(ValueError, match="Two different"):
        prove(u[kv.index("N", N)] ** 2 >= 0)
    with pytest.raises(ValueError, match="read as a formula"):
        kv.index("0+1", N)


@pytest.mark.parametrize(
    ("name", "tex"),
    [("max", None), ("Exp", None), ("g", r"\ln"), ("g", r"\operatorname{Tr}(#1)"), ("Pr", None)],
)
def test_no_function_prints_like_a_known_one(name, tex):
    with pytest.raises(ValueError, match="cannot be called"):
        define(name, x + 1, tex=tex, of=[x])
    with pytest.raises(ValueError, match="cannot be called"):
        kv.function(kv.scalar(name, tex=tex and tex.removesuffix("(#1)")), of=[x])


def test_no_product_prints_like_a_call():
    A, i = kv.matrix("A", N, N), kv.index("i", N)
    g = define("g", x**2, of=[x])
    for statement, printed in [
        (define("A", 2 * v, of=[v])(u + v) == A @ (u + v), "A(u + v) = A · (u + v)"),
        (g(x + 1) == define("g", 2 * y) * (x + 1), "g(x + 1) = g · (x + 1)"),
        (g(x + 1) == -(2 * kv.scalar("g")) * (x + 1), "g(x + 1) = -2 g · (x + 1)"),
        (define("u_i", x, of=[x])(x + 1) == u[i] * (x + 1), "u_i(x + 1) = u_i · (x + 1)"),
        (define("e", x, of=[x])(x + 1) == exp(1) * (x + 1), "e(x + 1) = exp(1) (x + 1)"),
        (kv.scalar("ln") * x_again == log(x_again), "ln · x = ln x"),
    ]:
        assert conclusion_of(refute(statement)) == printed


def test_plain_text_tells_apart_what_fonts_do():
    i = kv.index("i", N)
    for left, right in [
        (sqnorm(kv.vector("e", N)[i]), sqnorm(i)),
        (sqnorm(define("x", 2 * u)), sqnorm(x)),
        (sqnorm(define("g", 2 * u, tex=r"\mathbf x")), sqnorm(x)),
        (kv.trace(kv.eye(N)), kv.trace(kv.scalar("I"))),
        (kv.scalar("loss", tex=r"\mathcal{L}"), kv.scalar("L")),
        (sqnorm(define("g", x * u, of=[x])), sqnorm(define("g", x, of=[x]))),
    ]:
        assert len(set(conclusion_of(refute(left == right)).split(" = "))) == 2


def test_a_lone_fixed_size_is_printed():
    assert kv.trace(x * kv.eye(3)).latex() == r"\operatorname{Tr}(x \mathbf{I}_{3})"


def test_the_author_s_own_function_is_not_the_library():
    def gaussian_kernel(z):
        return math.exp(-z * z)

    check = prove(exp(-(x**2)) <= 1, library={exp(-(x**2)): lambda at: gaussian_kernel(at[x])})
    assert "agrees with gaussian_kernel (own code)" in repr(check)
    record = record_of(check)
    assert (check.library, record["against_library"], record["library_tie"]) == ((), False, None)


def bell(at):
    return kernels.gaussian_kernel([[at[x]]], [[0.0]], 1.0)


def test_what_agrees_with_the_library_is_shown():
    curve, goal = exp(-(x**2)), 3 * x == x + x + x
    for step in (prove(x + x == 2 * x, given=curve > 0), curve > 0):
        check = prove(goal, steps=[step], library={curve: bell})
        assert "compared with e^(-x²)" in repr(check)
    check = prove(goal, library={exp(-define("q", x**2)): bell})
    assert "q = x²" in repr(check)


def test_a_small_value_is_compared_at_its_own_size():
    tiny = exp(-(x**2) - 30)
    check = prove(tiny > 0, library={tiny: lambda at: bell(at) * math.exp(-30)})
    assert "agrees with" in repr(check)
    with pytest.raises(Refuted):
        prove(tiny > 0, library={tiny: lambda at: -bell(at) * math.exp(-30)})


def test_coq_confirms_a_claim_only_if_it_proves_all_of_it():
    h = kv.scalar("h", positive=True, integer=True)
    theorem = kv.formal("hyperplane_dimension", h == kv.size("D") + 1)
    assert record_of(theorem)["confirmed_by"] == ["coq"]
    guessed = prove(x > 1, given=kv.rule("my guess", x > 2))
    for other in (kv.cited("nobody"), kv.numeric(True), prove(x**2 >= 0), guessed, refute(x > 0)):
        assert record_of(theorem, other)["confirmed_by"] == []


def test_a_limit_has_a_value_only_if_its_formula_has_one_near_the_end():
    a = kv.scalar("a", positive=True)
    for gap in (constant("0.01"), constant("1e-30")):
        for body, end in [
            (kv.sqrt(a * (a - gap)), 0),
            ((a**2 - gap * a) ** constant("1.5"), 0),
            (kv.sqrt((1 / a - gap) / a), math.inf),
        ]:
            with pytest.raises(ArithmeticError):
                kv.limit(body, a, end).numpy()()
    assert kv.limit(1 + kv.sqrt(a * (2 - a) + a**2), a, 0).numpy()() == 1


@pytest.mark.parametrize("body", [abs(x), kv.maximum(0, x), kv.sqrt(x**2), indicator(x > 0), 1 / x])
def test_a_derivative_has_no_value_at_a_kink_or_a_pole(body):
    with pytest.raises(ArithmeticError):
        kv.derivative(body, x).numpy(x)(0)


def test_a_derivative_is_right_beside_a_kink_or_a_pole():
    assert kv.derivative(abs(x), x).numpy(x)(1e-5) == pytest.approx(1)
    assert kv.derivative(1 / x, x).numpy(x)(1e-4) == pytest.approx(-1e8, rel=1e-4)
    assert kv.hessian(total(abs(u)), u).numpy(u)([1e-4, 1]) == pytest.approx(0, abs=1e-3)


def test_a_name_is_a_word_with_at_most_a_label():
    for name in ("x^N", "x²", "x_1^2", "x_n²", "x*y", "(x)", "f(x)", "x^{T}", "xᵀ", "x!", "√x"):
        with pytest.raises(ValueError, match="would read as a formula"):
            kv.scalar(name)
    for name in (
        "x1",
        "α",
        "w*",
        "w^*",
        "x'",
        "x^{new}",
        "x^{(1)}",
        "x_{k+1}",
        "x_1^*",
        "x̄",
        r"\ell",
    ):
        assert kv.scalar(name).latex()


def test_close_rounds_no_entry_for_its_type():
    with pytest.raises(Refuted):
        kv.numeric(kv.close([np.array(2**53 + 1)], [2**53], 0))
    with pytest.raises(ValueError, match="is text"):
        kv.close(str(2**53 + 1), 2**53, 0)


def test_a_slope_is_not_guessed_across_a_kink_under_a_binder():
    z, a = kv.scalar("z"), kv.scalar("a", positive=True)
    law = kv.normal(z, 0, constant(1))
    for hidden in (expectation(z**2 * abs(x), law), kv.derivative(y * abs(x), y).where({y: 1})):
        assert kv.derivative(hidden, x).evaluate({x: 1e-5}) == pytest.approx(1)
        with pytest.raises(Undefined, match="kink"):
            kv.derivative(hidden, x).evaluate({x: 0})
    with pytest.raises(Undefined, match="limit"):
        kv.derivative(kv.limit(abs(x) * a / (a + 1), a), x).evaluate({x: 1e-5})
    smooth = expectation(z**2 * x**3 / 2, law)
    assert kv.derivative(smooth, x).evaluate({x: 2}) == pytest.approx(6)


@pytest.mark.parametrize(
    ("body", "point", "slope"),
    [
        (kv.sigmoid(10**4 * x), 0, 2500),
        (x + 10**20, 1, 1),
        (x * exp(-((10**6 * x) ** 2)), 0, 1),
        (total(kv.stack(x**2, x * u)), 3, 9),
        (kv.log(kv.det(x * kv.eye(kv.size("M")))), 0.01, 40_000),
    ],
)
def test_a_derivative_is_right_however_steep_or_large(body, point, slope):
    found = kv.derivative(body, x).evaluate({x: point, u: [1, 2], kv.size("M"): 400})
    assert found == pytest.approx(slope, rel=1e-12)


def test_an_unknown_function_has_a_value_beside_a_derivative_but_no_slope():
    q = kv.function(kv.scalar("q"), of=[y])
    assert kv.derivative(q * x**2, x).numpy(q, x, y)(np.sqrt, 3, 4) == 12
    with pytest.raises(ValueError, match="unknown function q"):
        kv.derivative(q, y).numpy(q, y)(np.sqrt, 4)


def test_a_numeral_is_not_taken_for_another_position():
    A, (first, second), n = (
        kv.matrix("A", N, N),
        kv.index("1 2", N),
        kv.scalar("n", nonnegative=True),
    )
    with pytest.raises(Undecided):
        refute(A[first, second] == 0, given=kv.lower_triangular(A))
    assert refute(A[second, first] == 0, given=kv.lower_triangular(A))
    with pytest.raises(Undecided):
        kv.induction(sqnorm(u) == n**2, count=n, start={u: 0}, update={u: u + first})
    with pytest.raises(ValueError, match="without a gap"):
        kv.index("2 3", N)


def test_a_power_and_a_pair_of_inequalities_print_as_what_they_are():
    assert "a^T > 0" in repr(prove(kv.scalar("a", positive=True) ** kv.scalar("T") > 0))
    assert "x ≠ y and y ≠ x" in repr(prove((x != y) & (y != x), given=x > y))


def test_a_function_that_returns_no_condition_is_refused():
    with pytest.raises(ValueError, match="one in each list"):
        kv.numeric(True, lambda: [])


def test_a_value_is_refused_outside_the_prover_s_domain():
    a, b, c = (kv.scalar(name, positive=True) for name in "abc")
    with pytest.raises(Undefined, match="extension"):
        kv.limit(abs(b) * a / (a + 10**9), a).where({b: -c}).evaluate({c: 1})
    A = kv.matrix("A", N, N)
    with pytest.raises(Undefined, match="symmetric"):
        expectation(sqnorm(u), kv.normal(u, 0, A)).evaluate({A: [[2, 1], [0, 2]]})


def test_names_that_would_misprint_are_refused():
    parameters = [kv.scalar(name) for name in "pqrstklmwh"]
    with pytest.raises(ValueError, match="nine"):
        define("g", parameters[-1], of=parameters)
    with pytest.raises(ValueError, match="numerals"):
        refute(kv.index("1", N).T @ kv.index("1 2", N)[1] == 0)
    with pytest.raises(ValueError, match="would read as a formula"):
        kv.scalar("x_1}^{2")


def test_an_inner_product_among_a_matrix_s_factors_is_bracketed():
    assert r"\mathbf{u}^{\mathsf{T}} (2 " in (u.T @ (2 * (v.T @ v) * u)).latex().replace(
        r"\left", ""
    )


def test_a_hypothesis_does_not_vouch_for_its_own_inverse():
    A = kv.matrix("A", N, N)
    with pytest.raises(Undecided):
        prove(A @ A == kv.eye(N), given=A == kv.inv(A))


def test_a_counterexample_has_the_positions_that_it_numbers():
    a, (_, second) = kv.vector("a", N, positive=True), kv.index("1 2", N)
    with pytest.raises(Undecided):
        refute(total(a) > a[second])


def test_code_is_held_to_the_true_value_of_a_formula():
    def sign(w):
        return np.sign(w)

    def step(t, edge):
        return float(t > edge)

    slopes, bound = kv.gradient(total(abs(u)), u), total(abs(u)) >= 0
    with pytest.raises(Undecided, match="no value"):
        prove(bound, witness={u: [0, 2, -1]}, library={slopes: lambda at: sign(at[u])})
    test = indicator(kv.normal(x, 1, constant(0.01)) > kv.normal(x, -1, constant(0.01)))
    points = [{x: 0.3}, {x: 1}, {x: -1}]
    right = prove(x**2 >= 0, witness=points, library={test: lambda at: step(at[x], 0)})
    assert "agrees with step" in repr(right)
    with pytest.raises(Refuted):
        prove(x**2 >= 0, witness=points, library={test: lambda at: step(at[x], 0.5)})


def test_a_refutation_prints_the_true_value_of_a_derivative():
    with pytest.raises(Refuted, match="left side is 2500 "):
        prove(kv.derivative(kv.sigmoid(10**4 * x), x) == 1, given=x == 0)


def test_a_minimum_is_not_rounded_under_a_derivative():
    assert kv.derivative(x * kv.minimum(x, y), x).evaluate({x: 1, y: 1e20}) == 2


def test_a_name_that_reads_as_a_row_or_a_last_entry_is_underlined():
    X = kv.matrix("X", N, N, row="x")
    for name, beside in ((kv.vector("x_1", N), X @ u), (kv.scalar("u_N"), u)):
        assert "underline" in (name + beside >= 0).latex()


def test_a_counterexample_is_printed_to_the_digits_that_make_it_one():
    with pytest.raises(Refuted, match=r"at x = 100000(1|0\.\d+)\."):
        prove(x <= 1000000, given=x <= 1000001)


def test_an_inverse_entry_absolute_entries_and_sigma_print_as_what_they_are():
    Sigma, i = kv.matrix("Sigma", N, N), kv.index("i", N)
    assert kv.inv(Sigma[i, i]).latex() == r"(\Sigma_{ii})^{-1}"
    assert "abs" in sqnorm(u / abs(u)).latex()
    assert "(Σ_ii) u_i = 0" in repr(refute(Sigma[i, i] * u[i] == 0))


@pytest.mark.parametrize(
    "small", [total(exp(-30 - u**2)), sqnorm(u / 10**5), kv.gradient(exp(-30 - sqnorm(u)), u)]
)
def test_code_that_returns_zero_does_not_agree_with_a_small_formula(small):
    def zero(like):
        return 0 * like

    with pytest.raises(Refuted):
        prove(sqnorm(u) >= 0, library={small: lambda at: zero(at[small])})


def test_a_witness_that_moves_a_numeral_refutes_nothing():
    A, (one, two) = kv.matrix("A", N, N), kv.index("1 2", N)
    with pytest.raises(Undecided):
        refute(A[one, two] == 0, given=kv.lower_triangular(A), witness={one: 1, two: 0})


def test_a_verdict_in_text_says_what_would_be_misread_without_it():
    w, G = kv.vector("w", 2), kv.function(kv.matrix("G", N, N, symmetric=True), of=[x, y])
    assert "w ∈ ℝ²" in repr(prove(total(w) ** 2 <= 2 * sqnorm(w) + sqnorm(u)))
    assert "with symmetric values" in repr(refute(G(x, y) == G(y, x)))
    assert "2 [1; 2] [3; 4]ᵀ" in repr(prove(kv.det(2 * constant([1, 2]) @ constant([3, 4]).T) == 0))


@pytest.mark.parametrize("choices", list(product([False, True], repeat=4)))
def test_no_example_of_a_function_breaks_what_is_declared_of_it(choices):
    traits = dict(zip(("symmetric", "psd", "pd", "invertible"), choices, strict=True))
    K = kv.function(kv.matrix("K", N, N, **traits), of=[x])
    statements = K == K.T, kv.positive_semidefinite(K), kv.positive_definite(K), kv.invertible(K)
    for statement in compress(statements, choices):
        assert prove(statement).level == "proved"


def test_a_refutation_names_the_point_and_the_entry_that_were_confirmed():
    q = constant("1.6e-19")
    with pytest.raises(Refuted, match=r"at x = 5\."):
        prove(q * x < constant("3e-19"), given=q * x == constant("8e-19"))
    with pytest.raises(Refuted, match="entry 2"):
        prove(constant([1, -(10**9)]) > 0)
