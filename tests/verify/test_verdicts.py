"""A verdict shows all that was assumed, reads one way, and comes only from a check that ran."""

import copy
import dataclasses
from html import escape

import pytest

from kernelbook import verify as kv
from kernelbook.verify import Check, Undecided, claim, define, prove, refute, rule, total

N, M = kv.size("N"), kv.size("M")
x, y, p = kv.scalar("x"), kv.scalar("y"), kv.scalar("p", positive=True)
u, A = kv.vector("u", N), kv.matrix("A", N, N, pd=True)
i, j = kv.index("i j", N)


def stored(check):
    (part,) = claim("a.b", "So.", check)._repr_mimebundle_()[1]["kernelbook_claim"]["parts"]
    return part


@pytest.mark.parametrize(
    ("goal", "given", "hypotheses"),
    [
        (x**2 >= 0, [], []),
        (abs(p) == p, [], ["p > 0"]),
        (x < 2, x < 1, ["x < 1"]),
        (x < 2, rule("a theorem", x < 1), ["x < 1"]),
        (kv.det(A) > 0, [], [r"\mathbf{A} \succ 0"]),
        (kv.diag(u)[i, j] == 0, [], [r"i \ne j"]),
        (kv.scalar("k", positive=True, integer=True) >= 1, [], [r"k \in \mathbb{Z}", r"k \ge 1"]),
        (
            kv.sqnorm(kv.vector("t", N, sign=True)) == N,
            [],
            [r"t_{n} = \pm 1 \quad \text{for all } n"],
        ),
        (
            kv.invertible(kv.diag(u)),
            ~(u == 0),
            [r"\text{for each } n\colon \bigl[\, \text{not } (u_{n} = 0) \,\bigr]"],
        ),
    ],
)
def test_every_hypothesis_is_shown_and_stored(goal, given, hypotheses):
    check = prove(goal, given=given)
    assert stored(check)["hypotheses"] == hypotheses
    assert stored(check)["conclusions"] == [goal.latex()]
    for html in (check._repr_html_(), claim("a.b", "So.", check, show=False)._repr_html_()):
        assert all(escape(tex) in html for tex in [*hypotheses, goal.latex()])
    assert ("hypothes" in repr(check) or "assuming" in repr(check)) == bool(hypotheses)


def test_a_terminal_gets_the_whole_statement_in_plain_text():
    z = define("z", x + p)
    check = prove(z < 3, given=[p <= 1, rule("a theorem", x < 1)])
    headline, *lines = repr(check).splitlines()
    assert headline.startswith("Proved for all values, under 2 hypotheses, assuming a theorem")
    assert lines == [
        "  with z = x + p",
        "  if p > 0; p ≤ 1",
        "  and if, by a theorem, x < 1",
        "  then z < 3",
    ]


def test_a_lemma_passes_on_its_rule_with_the_formula():
    lemma = prove(x < 2, given=rule("a theorem", x < 1))
    assert "by a theorem, x < 1" in repr(prove(x < 3, given=x < 0, steps=[lemma]))


def test_a_refuted_statement_about_entries_shows_its_quantifier():
    assert "for each n: [" in repr(refute(kv.iff(A @ u == 0, u == 0)))


def test_a_derivative_under_a_hypothesis_says_what_is_held_fixed():
    assert "holds the other symbols fixed" in repr(
        prove(kv.derivative(x * y, x) == x**2, given=y == x**2)
    )


def test_a_check_cannot_be_made_or_changed_by_hand():
    class Subclass(Check):
        pass

    weak = kv.numeric(1 + 1 == 2)
    for forge in (lambda: Check("proved"), Subclass, lambda: dataclasses.replace(weak, level="")):
        with pytest.raises(TypeError):
            forge()
    with pytest.raises(AttributeError, match="cannot be changed"):
        weak.level = "proved"
    assert weak.level == "numeric"


def test_a_copy_keeps_its_verdict():
    check = prove(x**2 >= 0)
    assert repr(copy.deepcopy([check])[0]) == repr(copy.copy(check)) == repr(check)


n, sigma, e = kv.size("n"), kv.scalar("sigma"), kv.scalar("e")
pair, X = kv.vector("x", 2), kv.matrix("X", N, M, row="x")


@pytest.mark.parametrize(
    ("formula", "tex"),
    [
        (total(kv.ones(n) / n), r"\sum_{m=1}^{n} \frac{1}{n}"),
        (total(u / define("n", kv.norm(u))), r"\sum_{m} \frac{u_{m}}{n}"),
        (total(u * kv.scalar("u_n")), r"\sum_{m} u_{m} \underline{u_{n}}"),
        (total(kv.ones(N)) - total(kv.ones(M)), r"\sum_{n=1}^{N} 1 - \sum_{i=1}^{M} 1"),
        (define("f", x) + define("f", y), r"f + \underline{f}"),
        (kv.scalar("x_1") < pair[0], r"\underline{x_{1}} < x_{1}"),
        (kv.scalar("z", tex="x_1") < pair[0], r"\underline{x_1} < x_{1}"),
        (kv.scalar("u_i") < u[i], r"\underline{u_{i}} < u_{i}"),
        (kv.vector("x_i", M) - X[i], r"\underline{\mathbf{x}_{i}} - \mathbf{x}_{i}"),
        (kv.matrix("I", N, N) - kv.eye(N), r"\underline{\mathbf{I}} - \mathbf{I}"),
        (kv.vector("e_i", N) - i, r"\underline{\mathbf{e}_{i}} - \mathbf{e}_{i}"),
        (kv.scalar("pi") - kv.pi, r"\underline{\pi} - \pi"),
        (kv.eye(N) @ X @ kv.eye(M), r"\mathbf{I}_{N} \mathbf{X} \mathbf{I}_{M}"),
        (sigma * (x + 1), r"\sigma \cdot (x + 1)"),
        (sigma + kv.sigmoid(x), r"\sigma + \operatorname{sigmoid}(x)"),
        (e**x - kv.exp(x), r"e^{x} - \exp(x)"),
    ],
)
def test_what_is_printed_has_one_reading(formula, tex):
    assert formula.latex() == tex


def test_a_name_means_one_thing_throughout_a_verdict():
    first, second = define("f", x**2 + 1), define("f", -(x**2) - 1)
    with pytest.raises(ValueError, match="Two different things print as f"):
        prove(first > 0, second < 0)
    assert r"\underline{f} &lt; 0" in claim("a.b", "So.", prove(first > 0), prove(second < 0)).html


def doubled(formula, times=30):
    for _ in range(times):
        formula = formula + formula
    return formula


HUGE = kv.matrix("H", 10**5, 10**5)


@pytest.mark.parametrize("check", [prove, refute])
@pytest.mark.parametrize(
    ("goal", "witness"),
    [
        (doubled(p) > 0, None),
        (kv.positive_semidefinite(doubled(A)), None),
        (HUGE == HUGE.T.T, None),
        (kv.trace(kv.eye(10**5)) == 10**5, None),
        (kv.trace(A) > 0, {N: 10**5}),
        (kv.trace(kv.eye(N)) == N, {N: 10**5}),
    ],
    ids=range(6),
)
def test_what_is_too_large_is_refused_at_a_stated_limit(check, goal, witness):
    with pytest.raises(Undecided, match="limit"):
        check(goal, witness=witness)


@pytest.mark.parametrize(
    "power",
    [
        kv.constant(9) ** 9**9,
        (9 * p) ** 9**9,
        kv.exp(9**9 * kv.log(9)),
        ((kv.constant(9) ** 199) ** 199) ** 199,
    ],
)
def test_a_power_with_too_many_digits_is_refused(power):
    with pytest.raises(Undecided, match="limit|too large"):
        prove(power > 0)


def test_a_failure_is_plain_in_a_terminal_and_typeset_in_a_notebook():
    with pytest.raises(kv.Refuted) as caught:
        prove(kv.sqnorm(u) / 2 <= kv.scalar("alpha"))
    assert "(1/2) ‖u‖² ≤ α" in str(caught.value)
    assert r'<span class="math">\(\tfrac{1}{2} \lVert' in caught.value._repr_html_()
