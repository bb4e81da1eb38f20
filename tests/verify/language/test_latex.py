"""What the printer writes. A missing bracket is a false statement on the page."""

import pytest

from kernelbook import verify as kv
from kernelbook.verify import log, total
from kernelbook.verify._syntax.plain import plain

N, M = kv.size("N"), kv.size("M")
x, y, z = (kv.scalar(name) for name in "xyz")
a, t, w = kv.vector("a", N), kv.vector("t", N), kv.vector("w", M)
A, B, X = kv.matrix("A", N, N), kv.matrix("B", N, N), kv.matrix("X", N, M, row="x")
i, j = kv.index("i j", N)
minus_x = -x

BOOK = [
    (kv.sqnorm(w) / 2, r"\tfrac{1}{2} \lVert \mathbf{w} \rVert^{2}"),
    (t * (X @ w + z) >= 1, r"t_{n} (\mathbf{w}^{\mathsf{T}} \mathbf{x}_{n} + z) \ge 1"),
    (w == X.T @ (a * t), r"\mathbf{w} = \sum_{n} a_{n} t_{n} \mathbf{x}_{n}"),
    (total(a * t) == 0, r"\sum_{n} a_{n} t_{n} = 0"),
    (A @ a == t, r"\mathbf{A} \mathbf{a} = \mathbf{t}"),
    ((A @ a)[i], r"\sum_{n} a_{n} A_{in}"),
    (A[i, j] + a[j], r"A_{ij} + a_{j}"),
    (X[i], r"\mathbf{x}_{i}"),
    (A[:, j], r"\mathbf{A}_{:,j}"),
    (kv.diagonal(A) > 0, r"A_{nn} > 0"),
    (kv.trace(A) + log(kv.det(A)), r"\operatorname{Tr}(\mathbf{A}) + \ln \lvert \mathbf{A} \rvert"),
    (kv.inv(A + x * kv.eye(N)), r"(\mathbf{A} + x \mathbf{I})^{-1}"),
    (kv.maximum(0, 1 - z), r"\max(0, 1 - z)"),
    (kv.indicator(z <= 0), r"[z \le 0]"),
    (kv.sigmoid(x) + kv.exp(-x), r"\sigma(x) + e^{-x}"),
    (kv.derivative(kv.derivative(y, x), x), r"\frac{\partial^{2} y}{\partial x^{2}}"),
    (kv.hessian(y, w), r"\nabla_{\mathbf{w}}^{2} y"),
    (
        kv.block([[A, a], [a.T, 0]]),
        r"\begin{pmatrix} \mathbf{A} & \mathbf{a} \\ "
        r"\mathbf{a}^{\mathsf{T}} & 0 \end{pmatrix}",
    ),
    (kv.positive_semidefinite(A), r"\mathbf{A} \succeq 0"),
    (
        kv.scalar("xi_hat") + kv.scalar("w_star") + kv.scalar("x_1'"),
        r"\hat{\xi} + w^{\star} + x_{1}^{\prime}",
    ),
    (kv.vector("alpha", N) + kv.define("y", a), r"\boldsymbol{\alpha} + \mathbf{y}"),
    (kv.constant("-2/3") * x + kv.constant(0.05), r"-\tfrac{2}{3} x + 0.05"),
    ((x > 0) & (x <= y), r"0 < x \le y"),
    (kv.equal(x, y, z), r"x = y = z"),
]
PRECEDENCE = [
    (x - (y - z), r"x - (y - z)"),
    (x + (-y + z), r"x - y + z"),
    (x - -y, r"x - (-y)"),
    (-(x + y), r"-(x + y)"),
    ((x + y) * z, r"(x + y) z"),
    ((-x + y) * z, r"(-x + y) z"),
    (x * -y, r"x (-y)"),
    (2 * (3 * x), r"2 \cdot 3 x"),
    ((x + y) / 2, r"\tfrac{1}{2} (x + y)"),
    (x / (y * z), r"\frac{x}{y z}"),
    ((-x) ** 2, r"(-x)^{2}"),
    (-(x**2), r"-x^{2}"),
    ((x * y) ** 2, r"(x y)^{2}"),
    ((x / y) ** 2, r"\left( \frac{x}{y} \right)^{2}"),
    ((x**y) ** z, r"(x^{y})^{z}"),
    (x ** (y / z), r"x^{y/z}"),
    (kv.exp(x) ** 2, r"(e^{x})^{2}"),
    (log(x) ** 2, r"(\ln x)^{2}"),
    (log(x * y), r"\ln(x y)"),
    (log(x) * y, r"(\ln x) y"),
    (-log(x) * y, r"-(\ln x) y"),
    (-(x * log(y)) * z, r"-(x \ln y) z"),
    (total(a + t), r"\sum_{n} (a_{n} + t_{n})"),
    (total(a) * x, r"\left( \sum_{n} a_{n} \right) x"),
    (-total(a) * x, r"-\left( \sum_{n} a_{n} \right) x"),
    (total(a) ** 2, r"\left( \sum_{n} a_{n} \right)^{2}"),
    ((a + t)[i] * x, r"(a_{i} + t_{i}) x"),
    ((A @ B).T, r"(\mathbf{A} \mathbf{B})^{\mathsf{T}}"),
    (kv.inv(A).T, r"(\mathbf{A}^{-1})^{\mathsf{T}}"),
    (A @ (a + t), r"\mathbf{A} (\mathbf{a} + \mathbf{t})"),
    (A @ (a * t), r"\mathbf{A} (\mathbf{a} \odot \mathbf{t})"),
    (-(a * t) @ a.T, r"-(\mathbf{a} \odot \mathbf{t}) \mathbf{a}^{\mathsf{T}}"),
    (kv.derivative(x + y, x), r"\frac{\partial}{\partial x} (x + y)"),
    (-kv.derivative(x * y, x) * z, r"-\left( \frac{\partial}{\partial x} x y \right) z"),
    (kv.derivative(y, x).where({x: 0}), r"\left. \frac{\partial y}{\partial x} \right|_{x = 0}"),
    (((x > 0) | (y > 0)) & (z > 0), r"(x > 0\ \text{ or }\ y > 0)\ \text{ and }\ z > 0"),
    (kv.implies(kv.implies(x > 0, y > 0), z > 0), r"(x > 0\ \implies\ y > 0)\ \implies\ z > 0"),
    (~((x > 0) & (y > 0)), r"\text{not } (x > 0\ \text{ and }\ y > 0)"),
    (kv.det(x), r"\det(x)"),
    (abs(kv.det(A)), r"\lvert \det(\mathbf{A}) \rvert"),
    (kv.constant("123456789012345678.2"), r"123456789012345678.2"),
    (kv.matrix("G", 12, 12)[0, 11], r"G_{1,12}"),
    (-minus_x / 2, r"-(-\tfrac{1}{2} x)"),
]


@pytest.mark.parametrize(("formula", "expected"), BOOK)
def test_the_kinds_of_formula_in_the_book(formula, expected):
    assert formula.latex() == expected


@pytest.mark.parametrize(("formula", "expected"), PRECEDENCE)
def test_a_formula_can_be_read_in_one_way_only(formula, expected):
    assert formula.latex() == expected


def test_breaking_a_long_equation_keeps_every_term_and_sign():
    right = sum(((k + 2) * x * y - z for k in range(12)), start=x)
    broken = (y == right).latex()
    assert broken.startswith(r"\begin{aligned} y &= ")
    assert r" \\ &\qquad" in broken
    assert right.latex() in broken.replace(r" \\ &\qquad", "")


def test_a_sum_does_not_reuse_the_name_of_an_index():
    n = kv.index("n", N)
    assert total(a * a[n]).latex() == r"\sum_{m} a_{m} a_{n}"


def test_plain_text_keeps_the_case_of_greek_letters():
    assert plain(r"\Sigma \sigma \Phi \varphi") == "Σ σ Φ φ"
