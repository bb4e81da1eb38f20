"""Text as papers, our pages and students write it."""

import subprocess
import sys

import pytest
from reading_back import is_same, misreadings

from kernelbook.verify import (
    CheckFailed,
    Refuted,
    block,
    chain,
    claim,
    constant,
    define,
    derivative,
    det,
    diag,
    diagonal,
    equal,
    exp,
    eye,
    function,
    gradient,
    hadamard,
    hessian,
    implies,
    index,
    indicator,
    inv,
    invertible,
    log,
    matrix,
    matrix_power,
    maximum,
    norm,
    normal,
    ones,
    pi,
    positive_definite,
    positive_semidefinite,
    programme,
    prove,
    read,
    refute,
    scalar,
    sigmoid,
    size,
    sqnorm,
    sqrt,
    stack,
    total,
    trace,
    vec,
    vector,
    zeros,
)
from kernelbook.verify._language.displays import equation_of

N, M = size("N"), size("M")
A, B, K = (matrix(name, N, N) for name in "ABK")
Phi = matrix("Phi", N, M, row="phi")
a, a_hat, t, xi, u, v = (vector(name, N) for name in ("a", "a_hat", "t", "xi", "u", "v"))
w, w_star, mu = (vector(name, M) for name in ("w", "w_star", "mu"))
x, y, z, b, C, lam = (scalar(name) for name in ("x", "y", "z", "b", "C", "lambda"))
i = index("i", N)
E = define("E", log(1 + exp(-z)), of=[z])
G, p = function(matrix("G", N, N), of=[z]), scalar("p", positive=True)
SYMBOLS = dict(globals())
scores = Phi @ w + b

READINGS = {
    # Products keep their order, and follow from the shapes.
    r"AB - BA": A @ B - B @ A,
    r"\mathbf{A}^{-1}\mathbf{B}^\top": inv(A) @ B.T,
    r"A^{-\top} + {\bf B}^{\rm T}": inv(A).T + B.T,
    "A^-1 B' + inv(B) @ A.T + Aᵀ B⁻¹": inv(A) @ B.T + inv(B) @ A.T + A.T @ inv(B),
    "u^T v u v^T": (u.T @ v) * (u @ v.T),
    "A u^T v": A * (u.T @ v),
    r"\exp{x \cdot y} + \mathrm{tr}\,{\bf A}^2 + \|x\|_1": exp(x * y) + trace(A @ A) + abs(x),
    r"√{x^{2} y} + x/{y \cdot z}": sqrt(x**2 * y) + x / (y * z),
    r"u \bullet v + 2.5e-1 x": u.T @ v + constant("1/4") * x,
    "|x| y |z|": abs(x) * y * abs(z),
    "u·v + ⟨u, v⟩": 2 * u.T @ v,
    "u @ A @ v": u.T @ A @ v,
    "u'*A*v": u.T @ A @ v,
    r"u \odot v + u*v": 2 * u * v,
    "A^2 + A^0": A @ A + eye(N),
    "K + I/C": K + eye(N) / C,
    r"(\Phi^T\Phi + \lambda I)^{-1}\Phi^T t": inv(Phi.T @ Phi + lam * eye(M)) @ Phi.T @ t,
    "1^T a + 𝟏ᵀ𝐚": 2 * total(a),
    r"K - \mathbf{1}\mathbf{1}^T K": K - ones(N) @ ones(N).T @ K,
    # Indices.
    r"\sum_{n=1}^N a_n t_n \boldsymbol\phi_n": Phi.T @ (a * t),
    r"\sum_n \sum_m a_na_mt_nt_m K_{nm}": (a * t).T @ K @ (a * t),
    r"\sum_{n,m} a_n a_m \phi_n^T \phi_m": sqnorm(Phi.T @ a),
    r"\sum_n a_n \phi_n \phi_n^T": Phi.T @ diag(a) @ Phi,
    r"\sum_n (\phi_n - \mu)(\phi_n - \mu)^T": (Phi - ones(N) @ mu.T).T @ (Phi - ones(N) @ mu.T),
    r"\sum_n \|\phi_n\|^2": trace(Phi @ Phi.T),
    r"\sum_n K_{nn} + \sum_{n,m} A_{nm} B_{mn}": trace(K) + trace(A @ B),
    r"\sum_{n \ne m} K_{nm}": total(K @ ones(N)) - trace(K),
    r"\sum_{n,j} \phi_{nj} w_j": total(Phi @ w),
    r"\sum_m \delta_{nm} a_m": a,
    r"\sum_{n=1}^N b": N * b,
    r"\ln \prod_n a_n": total(log(a)),
    "Σ_n a_n (t_n (wᵀφ_n + b) − 1)": total(a * (t * scores - 1)),
    "sum(a_n t_n) + sum(a*t) + sum_i a_i t_i": 3 * total(a * t),
    "a_i + K_ii + K[i, i] + a[i]": 2 * a[i] + 2 * K[i, i],
    r"[K^{-1}]_{ii} + e_i^T a + \phi_i^T w": inv(K)[i, i] + a[i] + Phi[i].T @ w,
    "K_{:,i}": K[:, i],
    "diag(K) + diag(a) t": diagonal(K) + a * t,
    "[a_n = C]": indicator(a == C),
    r"\sum_n \mathbb{1}[t_n \le 0]": total(indicator(t <= 0)),
    # Names.
    r"â - \hat{a} + a_hat": a_hat,
    r"w^* + w_star + \mathbf{w}^{\star} + w*": 4 * w_star,
    "lam xy + λ x y": 2 * lam * x * y,
    # Functions.
    r"\frac{x}{2} + ln x + \log(y) + \exp\{-z\} + e^{x}": x / 2 + log(x * y) + exp(-z) + exp(x),
    r"\ln 2\pi x": log(2 * pi * x),
    r"\sqrt{x} + √y + x^(1/2)": 2 * sqrt(x) + sqrt(y),
    r"|A| + |x| + \det B + \operatorname{tr}(AB)": det(A) + abs(x) + det(B) + trace(A @ B),
    "||x| - |y||": abs(abs(x) - abs(y)),
    r"\|u\|_2 + \|u\|_1 + \|A\|_F^2": norm(u) + total(abs(u)) + trace(A.T @ A),
    r"\|u\|_A^2": u.T @ A @ u,
    r"\sigma(x) + [1 - z]_+ + \max\{0, y\}": sigmoid(x) + maximum(0, 1 - z) + maximum(0, y),
    r"\sum_n E(t_n u_n)": total(E(t * u)),
    r"\mathcal{N}(u \mid v, K)": normal(u, v, K),
    "N(u | 0, K + I)": normal(u, 0, K + eye(N)),
    r"\begin{cases} x & \text{if } x > y \\ y & \text{otherwise} \end{cases}": maximum(x, y),
    # Derivatives.
    r"\frac{\partial}{\partial x} x^2 y + \frac{dE(z)}{dz}": derivative(x**2 * y, x)
    + derivative(E, z),
    "∂²(x^3)/∂x² + d/dy y^2": 6 * x + 2 * y,
    r"\nabla_w \|\Phi w\|^2": gradient(sqnorm(Phi @ w), w),
    r"\nabla\nabla \|w\|^2": hessian(sqnorm(w), w),
    r"\frac{\partial^2 \|w\|^2}{\partial w \partial w^T}": hessian(sqnorm(w), w),
    r"\frac{\partial}{\partial a_n} \|a\|^2": 2 * a,
    r"\left. \frac{d}{dx} x^2 \right|_{x = y}": 2 * y,
    r"\frac{\partial \ln |A|}{\partial A}": inv(A).T,
    r"\frac{\partial Au}{\partial u^T} + \frac{\partial (Au)^T}{\partial u}": A + A.T,
    r"\frac{\partial}{\partial A_{nm}} u^T A v": u @ v.T,
    r"\frac{\partial G}{\partial z} + G(2x)": derivative(G, z) + G(2 * x),
    r"E^2(x) + G_{ii}(y)": E(x) ** 2 + G(y)[i, i],
    r"G^{-1}(x) u + G^T (u - v)": inv(G(x)) @ u + G.T @ (u - v),
    r"(1 - E)(1 - x) + \frac{dE}{dz} \cdot (x)": (1 - E) * (1 - x) + derivative(E, z) * x,
    r"\frac{d}{dx} (x + 1)(x - 1)": 2 * x,
    "E'(x) + E": sigmoid(x) - 1 + E,
    r"\lim_{p \to \infty} \frac{p x}{p + 1}": x,
    r"\lim_{p \to 0^+} (x + p)": x,
    r"\mathbb{E}_{u \sim N(v, K K^T)}[u^T u]": sqnorm(v) + trace(K @ K.T),
    r"\operatorname{Var}_{x \sim \mathcal{N}(y, p)}[2x]": 4 * p,
    r"\int x^2 N(x | y, p) \, dx": y**2 + p,
    # Arrays.
    r"A \circ B": hadamard(A, B),
    r"\sum_{n,m} A_{nm} B_{nm} K_{nm}": total(hadamard(hadamard(A, B), K)),
    r"(B^T \otimes A) \operatorname{vec}(K)": vec(A @ K @ B),
    "A^N": matrix_power(A, N),
    r"\begin{pmatrix} K & a \\ a^T & 0 \end{pmatrix}": block([[K, a], [a.T, 0]]),
    r"\begin{bmatrix} I & 0 \\ A & B \end{bmatrix}": block([[eye(N), zeros(N, N)], [A, B]]),
    "[w; b]": stack(w, b),
    "(1, 2)·(1, 2)^T + (x, y)·(1, 2)": 5 + x + 2 * y,
    "[[1, 2], [3, 4]] (1, 2)^T": constant([5, 11]),
    # Statements.
    r"0 \le a_n \le C \quad \forall n": (a >= 0) & (a <= C),
    r"t_n (w^T \phi_n + b) \geq 1 - \xi_n, \quad n = 1, \ldots, N.": t * scores >= 1 - xi,
    "a_n > 0 ⟹ ξ_n = 0": implies(a > 0, xi == 0),
    "if x > 0 then y > 0": implies(x > 0, y > 0),
    "(a == 0) | (xi == 0)": (a == 0) | (xi == 0),
    r"t_n \in \{-1, +1\}": (t == 1) | (t == -1),
    r"x \in [0, 1)": (x >= 0) & (x < 1),
    r"A \succeq B": positive_semidefinite(A - B),
    "A is positive definite and B is invertible": positive_definite(A) & invertible(B),
    r"w \ne 0": sqnorm(w) > 0,
    r"K_{nm} = \phi_n^T \phi_m": K == Phi @ Phi.T,
    "\\begin{align} x &= y \\nonumber \\\\\n &\\quad + z \\label{a} \\\\ &= b \\end{align}": equal(
        x, y + z, b
    ),
}


@pytest.mark.parametrize("text", READINGS)
def test_text_is_read_as_it_is_meant(text):
    assert is_same(read(text, SYMBOLS)._node, READINGS[text]._node)


@pytest.mark.parametrize(
    ("text", "first", "second"),
    [
        ("x/2y", "(a/b)c", "a/(bc)"),
        (r"1/2 \lambda", "(a/b)c", "a/(bc)"),
        ("u v", "uᵀv", "u*v"),
        ("A*B", "their product", "their entries"),
        ("K_{ii}^{-1}", "(A_ij)^-1", "[A^-1]_ij"),
        ("∂(Au)/∂u", "∂f/∂xᵀ", "∂fᵀ/∂x"),
        ("K_n", "the row", "the column"),
        ("sum_n a_n - t_n", "a term of the sum", "another index"),
        ("y(x)", "a product", "a function"),
        ("ln x/y", "a ratio", "divided"),
        (r"\ln(x)^2", r"(\ln x)^2", r"\ln(x^2)"),
        ("exp(A)", "a matrix function", "each entry"),
        ("‖A‖", "Frobenius", "operator"),
        ("|u|^2", "a squared length", "entries"),
        ("u = 0 or v = 0", "each entry", "the whole"),
        ("a_n > 0 => sum(a) > 0", "for all n", "for one"),
        ("0 <= x, y <= 1", "both bounds", "two statements"),
        ("tr(I)", "size N", "size M"),
        (r"\lambda{x + y}", "in brackets", "LaTeX"),
        (r"2\frac{1}{2}", "a mixed number", "a product"),
        ("x + y|_{x = 0}", "the last term", "the whole sum"),
        ("E^{-1}(x)", "a product", "a value"),
        ("E^2(x + 1)", "a product", "a value"),
        ("E(1 - E)", "a product", "a value"),
        ("E^{(2)}(z)", "a power", "a derivative"),
        ("u^{(N)}", "a power", "iterate"),
        ("G'''(z)", "a transpose", "a derivative"),
        ("G' u", "a transpose", "a derivative"),
        ("E^2(u)", "a factor", "a point"),
        ("(E + E^2)(x)", "a factor", "a point"),
        (r"\frac{\partial E}{\partial z}(0)", "a factor", "a point"),
        (r"\frac{dE}{dz}(x + 1)", "a factor", "a point"),
        (r"\left(\frac{d x^2}{dx}\right)(-1)", "a factor", "a point"),
        ("dE/dz (0)", "a factor", "a point"),
        (r"\frac{\partial E(0)}{\partial z}", "a constant", "at a point"),
        (r"\nabla_z E(x)", "a constant", "at a point"),
        (r"\nabla E(u^T u)", "at that point", "the whole"),
        (r"\frac{d}{dx}(x^2) x", "the first part", "the whole product"),
        (r"\sum_m a_m = 0 \text{ if } a_n = 0", "for all n", "a single entry"),
        (r"(x - y) \frac{d E(x)}{dx}\Big|_{x=y}", "the last term or factor", "the whole"),
        ("sum (u_n - x)(v_n - x)", "a sum of the product", "times it"),
        ("sum u_n + v_n", "a term of the sum", "another index"),
        (r"\sum_n u_n / \sum_n v_n \times 100", "of it all", "ends sooner"),
        (r"\frac{2e-1}{2}", "a power of ten", "a multiple of e"),
        ("e^2-2e+1", "a power of ten", "a multiple of e"),
        (r"\partial_x x^2 \partial_y y^2", "the first part", "the whole product"),
        (r"\nabla_x x^2 \, y", "the first part", "the whole product"),
        (r"\det A \, v^T B u", "the whole product", "its value"),
        (r"A \bullet B", "their product", "their inner product"),
        ("|2|x| - 1|", "bars inside bars", "two pairs"),
        ("|x|y|z|", "bars inside bars", "two pairs"),
        (r"{A B}^\top", "in brackets", "LaTeX shows"),
        ("tr(A'A)^-1", "(tr(A B))^2", "tr((A B)^2)"),
        (r"x > 0 \mid y > 0", "'or'", "'given'"),
        (r"\forall n (u_n \ge 0) \implies \sum_m u_m \ge 0", "that bracket's", "the whole"),
    ],
)
def test_text_with_two_meanings_has_both_named(text, first, second):
    with pytest.raises(ValueError, match="could mean") as failure:
        read(text, SYMBOLS)
    assert first in str(failure.value) and second in str(failure.value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x + q", "no symbol 'q'"),
        ("x'", "prime"),
        ("x_1", "no symbol"),
        (r"\dot{x}", "is not a function or a symbol|no symbol|does not take"),
        (r"\hat{x}", "no symbol"),
        (r"\sum_{n=2}^N a_n", "from 1"),
        (r"\sum_{n \in S} a_n", "from 1"),
        (r"\sum_{n=1}^M a_n", "runs to M"),
        (r"\sum_n a_n w_n", "two lengths"),
        (r"a_n \ge 0 \text{ for } n = 1, \dots, M", "runs to N"),
        (r"\text{not } (a_n = 0 \text{ for all } n)", "whole arrays"),
        (r"x^2 \ge 0 \quad \forall x", "takes an index"),
        (r"x \approx y", "how close"),
        ("x = y where y = 1", "out of place"),
        (r"\max_n a_n", "no max over entries"),
        ("sin(x)", "has no sin"),
        ("Phi u", "Check sizes"),
        ("K + lambda", "eye"),
        ("a_n + u", "Give each one an index"),
        (r"\int x dx", "only against a density"),
        (r"\int_0^1 N(x | y, p) dx", "all of space"),
        ("__import__('os').getcwd()", "out of place|missing"),
        ("1e99999999", "limit"),
        ("x+" * 40_000, "longer than"),
        ("(" * 500 + "x" + ")" * 500, "nested too deeply"),
    ],
    ids=lambda value: value[:30],
)
def test_no_part_is_dropped(text, cause):
    with pytest.raises(ValueError, match=cause):
        read(text, SYMBOLS)


def test_several_statements_stay_apart():
    for text in ("x, y >= 0", r"x \ge 0 \qquad y \ge 0", "x >= 0\ny >= 0", r"x \ge 0 \\ y \ge 0"):
        assert [s._node for s in read(text, SYMBOLS)] == [(x >= 0)._node, (y >= 0)._node]


def test_a_programme_reads_back():
    posed = programme(minimize=sqnorm(w) / 2, subject_to=[t * scores >= 1, a >= 0], over=[w, b])
    typed = r"\min_{w, b} \tfrac12 \|w\|^2 \text{ s.t. } t_n (w^T\phi_n + b) \ge 1,\ a_n \ge 0"
    for text in (equation_of(posed).tex, typed):
        found = read(text, SYMBOLS)
        assert (found.verb, found.variables) == (posed.verb, posed.variables)
        pairs = zip(
            [found.objective, *found.constraints],
            [posed.objective, *posed.constraints],
            strict=True,
        )
        assert all(is_same(*pair) for pair in pairs)


def test_a_chain_keeps_its_reasons():
    steps = chain(x**2 + 1, ("=", (x - 1) ** 2 + 2 * x), (">=", 2 * x, "a square"))
    assert equation_of(read(equation_of(steps).tex, SYMBOLS)).tex == equation_of(steps).tex


def test_declarations_give_the_symbols_that_the_builders_do():
    declared = r"""
        A, B \in \mathbb{R}^{N \times N} symmetric, P ∈ R^(N×N) positive definite
        X ∈ R^{N×3} with rows x; t ∈ {-1, 1}^N; a ∈ R^N, a ≥ 0; λ > 0; j ∈ {1, …, N}
        Q = P + λ I; f(λ) = λ^2
    """
    P, positive = matrix("P", N, N, pd=True), scalar("lambda", positive=True)
    made = [matrix("B", N, N, symmetric=True), P, matrix("X", N, 3, row="x")]
    made += [vector("t", N, sign=True), vector("a", N, nonnegative=True), positive, index("j", N)]
    made += [define("Q", P + positive * eye(N)), define("f", positive**2, of=[positive])(2)]
    assert [*map(hash, read("B, P, X, t, a, λ, j, Q, f(2)", declared))] == [*map(hash, made)]
    for text in ("x > 1", "x ∈ C", "x", "x ∈ R^N symmetric", "N > 0; x ∈ R^N"):
        with pytest.raises(ValueError, match=r"eclar|domain|both"):
            read("x", text)


def test_functions_and_laws_can_be_declared():
    declared = "θ ∈ R; K(θ) ∈ R^{N×N} positive definite; k ∈ ℕ; x, m ∈ R^N; x ~ N(m, I)"
    assert prove("d/dθ ln|K| = tr(K^-1 dK/dθ)", "K^k K = K K^k", symbols=declared)
    assert prove("E[x x'] = I + m m'", "Cov[x] = I", symbols=declared)


def test_a_law_declares_its_variable():
    assert prove(
        "E[x x'] = S + m m'", symbols="m ∈ R^N; S ∈ R^{N×N} positive definite; x ~ N(m, S)"
    )
    assert prove("E[x^4] = 3 s^4", symbols="s > 0; x ~ N(0, s^2)")
    with pytest.raises(ValueError, match="Declare the length"):
        read("x", "x ~ N(0, I)")


@pytest.mark.parametrize(
    ("declared", "true", "false"),
    [
        ("t ∈ {0, 1}^N", "t_n^2 = t_n", "t_n = 1"),
        ("0 < p < 1", "p^2 < p", "p < 1/2"),
        ("p ∈ [0, 1]", "p^2 <= p", "p^2 < p"),
        ("x > 1; y > x", "y > 1", "y > 2"),
        ("c ∈ R_{++}", "c > 0", "c > 1"),
        ("A ∈ R^{N×N}; P_ij = A_ij; Q_ij = A_ji", "P_ij = Q_ji", "P_ij = Q_ij"),
        ("v ∈ R^N; F ∈ R^{N×N} positive definite", "‖v‖_F^2 = v'Fv", "‖v‖_F^2 = v'v"),
        ("U ∈ R^{N×N} orthogonal; v ∈ R^N", "‖Uv‖² = ‖v‖²", "Uv = v"),
    ],
)
def test_what_no_symbol_can_carry_becomes_a_hypothesis(declared, true, false):
    assert prove(true, symbols=declared) and refute(false, symbols=declared)
    with pytest.raises(CheckFailed):
        refute(true, symbols=declared)


@pytest.mark.parametrize(
    ("definition", "cause"),
    [("Au = v", "a hypothesis"), ("z_n = 2 x_n", "one entry"), ("P_i = A_ij", "one entry")],
)
def test_a_definition_defines_what_it_seems_to(definition, cause):
    with pytest.raises(ValueError, match=cause):
        read("u", f"A ∈ R^{{N×N}}; X ∈ R^{{N×D}} with rows x; u, v ∈ R^N; {definition}")


def test_the_verbs_take_text():
    declared = "A ∈ R^{N×N} invertible; u, v ∈ R^N"
    formula = r"(A + uv^T)^{-1} = A^{-1} - \frac{A^{-1}uv^TA^{-1}}{1 + v^TA^{-1}u}"
    given = [r"1 + v^T A^{-1} u \ne 0", "A + u v' is invertible"]
    check = prove(formula, given=given, symbols=declared)
    assert check.level == "proved" and claim("a.b", "So", check)
    with pytest.raises(Refuted):
        prove(formula.replace(" - ", " + "), given=given, symbols=declared)
    assert refute("AB = BA", symbols=[A, B])
    assert prove("2 u·v <= ‖u‖² + ‖v‖²", steps="‖u - v‖² >= 0", given=total(u + v) >= 0)


def test_a_condition_on_whole_arrays_becomes_a_hypothesis():
    for text in (r"A \succ 0 \implies u^T A u \ge 0", r"u^T A u \ge 0 \text{ if } A \succ 0"):
        assert "A ≻ 0" in repr(prove(text, symbols=SYMBOLS))
    assert prove("a_n >= 0 for all n => sum(a) >= 0", symbols=SYMBOLS)
    with pytest.raises(ValueError, match="only in a goal"):
        prove("x = x", given=r"A \succ 0 \implies x > 0", symbols=SYMBOLS)


@pytest.mark.parametrize(
    "statement",
    [
        u * (2 * v) == a,
        abs(u) ** 2 == a,
        G(x)[i, i] == E(log(u))[i] + E(log(u[i])),
        total(stack(u, zeros(M))) == total(u),
        positive_definite(eye(N)) & (w == 0),
        zeros(N, M).T @ A @ zeros(N, M) == zeros(M, M),
        u.T @ zeros(N) == 0,
        matrix_power(A, size("T")) == A.T,
        u ** scalar("T") == v,
        norm(u * norm(v) * x) == y,
        (u.T @ v) ** size("T") == x,
        2 * scalar("E") * (x + y) == E(x + y),
        x + (derivative(x**2, x).where({x: 1}) + y) == z,
        derivative(E(x), z) == derivative(G(x), z)[i, i],
        A @ (u / v) == a,
        w_star.T @ w == total(Phi @ vector("phi", M) * a),
        Phi.T @ (a * t) == vector("phi", M),
        derivative(x**2, x).where({x: y}) == scalar("m", tex="m_{k+1}"),
        indicator(ones(N) < x) == u,
        gradient(derivative(norm(u), x), u) == v,
        norm(u) ** E(z) == y,
        derivative(x, y) * -2 == 0,
        E(derivative(E(y), y)) > x,
        gradient(E(u.T @ u) ** -1, u) == v,
        derivative(constant(1) ** 2, z) == 0,
        A[:, i] ** -1 == u,
        1 * ones(N).T @ u == x,
        A[i, i] ** -1 == inv(A)[i, i],
        u.T @ ones(N) * indicator(x > 0) == y,
        derivative(x, y) * -u == v,
        (diagonal(eye(N)) == 0) | (v == 0),
        stack(ones(2), x).T @ constant([1, 2, 3]) == x + vector("c", 2).T @ ones(2),
    ],
)
def test_what_is_printed_reads_back(statement):
    assert not list(misreadings(statement, [E]))


def test_the_reader_loads_without_the_prover():
    code = "import sys, kernelbook.workbook; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "kernelbook.verify._reader.passages" in loaded and "sympy" not in loaded
