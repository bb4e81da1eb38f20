"""The printer's indices, names and line breaks, and normal forms read back for people."""

import pytest

from kernelbook import verify as kv
from kernelbook.verify._syntax.display import posed, reasoned, side_by_side
from kernelbook.verify._syntax.names import typeset
from kernelbook.verify._syntax.tree import Label

N, M = kv.size("N"), kv.size("M")
x, y = kv.scalar("x"), kv.scalar("y")
a, w, v = kv.vector("a", N), kv.vector("w", M), kv.vector("v", M)
A, X, Z = kv.matrix("A", N, N), kv.matrix("X", N, M), kv.matrix("Z", M, N, row="z")
k = kv.index("k", N)
PRINTED = [
    (w >= 0, r"w_{i} \ge 0"),
    (kv.total(w), r"\sum_{i} w_{i}"),
    (kv.vector("p", kv.size("D")) > 0, r"p_{d} > 0"),
    (Z.T @ (v * w), r"\sum_{i} v_{i} w_{i} \mathbf{z}_{i}"),
    (X @ w >= 0, r"\sum_{i} w_{i} X_{ni} \ge 0"),
    (v * w == 1, r"v_{i} w_{i} = 1"),
    (x * w == v, r"x \mathbf{w} = \mathbf{v}"),
    (A[k], r"\mathbf{A}_{k,:}^{\mathsf{T}}"),
    (A[:, k] > 0, r"A_{nk} > 0"),
    (kv.diag(v) @ w > 0, r"v_{i} w_{i} > 0"),
    (kv.gradient(y, w) > 0, r"\frac{\partial y}{\partial w_{i}} > 0"),
    (A.T @ a > 0, r"[\mathbf{A}^{\mathsf{T}} \mathbf{a}]_{n} > 0"),
    (kv.vector("w_star", M).T, r"\mathbf{w}^{\star\mathsf{T}}"),
    (kv.constant([1, 2]), r"(1,\, 2)"),
    (kv.constant([[1, 2], [3, 4]]), r"\begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix}"),
    (kv.constant([1, 2])[1], r"[(1,\, 2)]_{2}"),
    (kv.constant("3/4") + kv.constant("1/5"), r"\tfrac{3}{4} + 0.2"),
    (kv.constant("1/64") + kv.constant("1/128"), r"0.015625 + \tfrac{1}{128}"),
    (x / 4 + x / 5 + N / 2, r"\tfrac{1}{4} x + \frac{x}{5} + \frac{N}{2}"),
    (w / x, r"\frac{1}{x} \mathbf{w}"),
    (kv.total(a) / N, r"\frac{1}{N} \sum_{n} a_{n}"),
    (kv.exp(1) + kv.exp(x / y), r"e + \exp\left( \frac{x}{y} \right)"),
    ((x > 0) & (x > y), r"x > 0\ \text{ and }\ x > y"),
    ((x > 0) & (y < 1), r"x > 0\ \text{ and }\ y < 1"),
]


@pytest.mark.parametrize(("formula", "expected"), PRINTED)
def test_indices_follow_their_sizes_and_numbers_take_their_simplest_form(formula, expected):
    assert formula.latex() == expected


def test_names():
    own = Label("p", tex=r"\mathbf{p}")
    assert (typeset(own), typeset(own, index="n")) == (r"\mathbf{p}", "{p}_{n}")
    assert typeset(own, bold=True, index="n") == r"\mathbf{p}_{n}"
    assert typeset(Label("p", tex="p_0"), index="n") == "(p_0)_{n}"
    assert typeset(Label("err_max_ij"), index="n") == r"\mathrm{err}_{\mathrm{max},ij,n}"
    assert typeset(Label("x_bar''")) == r"\bar{x}^{\prime\prime}"


def test_lines_are_filled_and_broken_at_the_width_of_the_page():
    def equation(n_terms):
        return y == sum([x] * (n_terms - 1), start=x)

    assert "aligned" not in equation(10).latex()
    counts = [line.count("x") for line in equation(200).latex().split(r"\\")]
    assert sum(counts) == 200 and max(counts) <= 40 and min(counts[:-1]) >= 0.8 * max(counts)
    packed = side_by_side([equation(n)._node for n in (2, 3, 30)])
    first, second = packed.split(r"\\[0.5ex]")
    assert r"y = x + x, \qquad y = x + x + x" in first and second.count("x") == 30


def test_constraints_on_one_row_of_a_programme_share_their_quantifier():
    def printed(*constraints):
        return posed("minimize", kv.total(a)._node, [c._node for c in constraints], [a._node])

    assert r"a_{n} \ge 0, \quad a_{n} \le x \quad \text{for all } n" in printed(a >= 0, a <= x)
    assert r"x \ge 1 \quad \text{for all" not in printed(a >= 0, x >= 1)


def test_a_reason_that_does_not_fit_beside_its_step_goes_below_it():
    parts = [(y == sum([x] * 12, start=x))._node]
    assert r"\\" not in reasoned(parts, ["sum"], parts)
    assert r"\\ & \qquad" in reasoned(parts, ["because " * 9], parts)
