"""Whatever is added to a text changes its reading, or is refused."""

import re

import pytest
from verify.test_reader import READINGS, SYMBOLS

from kernelbook.verify import prove, read, refute, scalar, sqnorm, vector
from kernelbook.verify._text import _vocabulary, read_text

DECLARATIONS = [
    "A ∈ R^(N×M) with rows x; t ∈ {-1, 1}^N; k ∈ ℕ; i ∈ {1, …, N}",
    "S ∈ R^(N×N) positive definite; m ∈ R^N; x ~ N(m, S); 0 < p < 1; q ∈ [0, 1]",
    "z ∈ Z; c > 0; g(c) ∈ R increasing; h(c) = c^2; U ∈ R^(N×N) orthogonal",
]
OTHERS = [
    "min_(w, b) ‖w‖² s.t. a_n >= 0, sum(a) = 1",
    "x^2 |_(x = 1) + [x^2]_(x = y)",
    "x ∈ {1, 2} or y = ±1",
    "a_n >= 0 for all n",
    "¬(x > 0) ⟺ x <= 0",
]


def with_a_script(text):
    for token in re.finditer(r"\\[a-zA-Z]+|\\.|[a-zA-Z]+|\d+|\S", text):
        for script in ("^ζ ", "_ζ "):
            yield text[: token.end()] + script + text[token.end() :]


def unchanged_by_a_script(text, reading):
    for changed in with_a_script(text):
        try:
            if reading(changed) == reading(text):
                yield changed
        except ValueError:
            continue


@pytest.mark.parametrize("text", [*(each for each in READINGS if "label" not in each), *OTHERS])
def test_no_script_is_dropped_from_a_formula(text):
    vocabulary, _ = _vocabulary(SYMBOLS)
    assert not [*unchanged_by_a_script(text, lambda each: read_text(each, vocabulary))]


@pytest.mark.parametrize("text", DECLARATIONS)
def test_no_script_is_dropped_from_a_declaration(text):
    def reading(each):
        vocabulary, conditions = _vocabulary(each)
        return vocabulary.parts, [condition._node for condition in conditions]

    assert not [*unchanged_by_a_script(text, reading)]


@pytest.mark.parametrize(
    ("text", "symbols", "cause"),
    [
        ("x_1^2 <= x'x", "x ∈ R^2; x_1 > 0", "new symbol or one made from x"),
        ("sum_n a_n >= 0", "a ∈ R^N; a_n >= 0", "new symbol or one made from a"),
        ("A^T = A", "A ∈ R^{N×N}; A' = A", "new symbol or one made from A"),
        ("g'(x) > 0", "x ∈ R; g(x) ∈ R; g'(x) > 0", "new symbol or one made from g"),
        (r"\sum_{k=1}^N k = N k", "k, N ∈ ℕ", "index of a sum"),
        (r"\sum_{k=1}^3 x^k = 3 x^k", "x, k > 0", "index of a sum"),
        ("1/k > 0", "k ∈ ℕ_0", "not known"),
        (r"\sum_{i \ne j \ne k} a_i a_j a_k = sum(a)^3", "a ∈ R^N", "two indices"),
        (r"\sum_{i \ne j, k} a_i a_j a_k = 0", "a ∈ R^N", "two indices"),
        (r"x^2 \Big|_{x=1}^{2} = 1", "x ∈ R", "upper limit"),
        (r"\left. x^2 \right|_{x=1}^{2} = 3", "x ∈ R", "upper limit"),
        ("x + c > 0", "x, y ~ N(0,1); c > 0", "Say what x is"),
        ("a b > 0", "a, b ∈ R, both positive", "If both is a name"),
        ("t = t", "t ∈ R^N; t ∈ R", "second shape"),
        ("k >= 1", "k ∈ {1, …, N}", "a position"),
        ("a \\ge 1\nb \\ge 0", "a, b ∈ R", "a new statement"),
        (r"a^2 \le a^2 + 1 \\ &\quad - 5 \le 0", "a ∈ R", "a new statement"),
        (r"\begin{cases} 1 & a, b > 0 \\ 0 & else \end{cases} = 1", "a, b ∈ R", "out of place"),
        (r"\begin{cases} 0 & else \\ 1 & a > 0 \end{cases} = 0", "a ∈ R", "must be the last"),
        (r"\begin{Vmatrix} 3 \\ 4 \end{Vmatrix} \le 4", "a ∈ R", "no environment"),
        ("A.^2 = A A", "A ∈ R^{N×N}", "each entry"),
        ("np.power(A, 2) = A A", "A ∈ R^{N×N}", "each entry"),
        ("np.inner(A, A) = A A", "A ∈ R^{N×N}", "two columns"),
        ("np.exp2(0) = 0", "a ∈ R", "not a function"),
        ("sum_n x_n ⊙ x_n' = X'X", "X ∈ R^{N×D} with rows x", "A row and a column"),
        ("x = x", "x ∈ R^*", "A shape is"),
        (r"\frac{d^5}{d^5 x} x = 1", "x ∈ R", "has a script"),
        ("E(x - m)^2 = 0", "m ∈ R; x ~ N(m, 1)", "the mean of it all"),
        ("E(x - m)(x - m) = 0", "m ∈ R; x ~ N(m, 1)", "the mean of it all"),
        ("E|x| x = 0", "x ~ N(0, 1)", "the mean of it all"),
        (r"E\lfloor x \rfloor = 0", "x ~ N(0, 1)", "no floor"),
        ("Var[y] = 1", "x ~ N(0, 1); y ~ N(x, 1)", "both variables"),
        ("sum (u_n - v_n)^2 = 0", "u, v ∈ R^N", "a sum of powers"),
        (r"\sum_{i=1}^N x_i = N x_i", "x_i ∈ R; N ∈ ℕ", "same in every term"),
        (r"\sum x_i = x_i", "x_i ∈ R", "same in every term"),
        (r"\sum_{n=1}^N x_n = N x_n", "x_n ∈ R^D; N ∈ ℕ", "same in every term"),
        ("a, b > 0 => ab > 0", "a, b ∈ R", "comma beside an arrow"),
        ("a > 0, b > 0 => ab > 0", "a, b ∈ R", "comma beside an arrow"),
        ("a > b^2 => a > 0, a > b^2 - 1", "a, b ∈ R", "comma beside an arrow"),
        ("A^2_ij = A_ij A_ij", "A ∈ R^{N×N}", "entry is taken first"),
        ("A_ij = 0 for i,j = 1,...,2", "A ∈ R^{3×3}", "runs to 3"),
        ("x_n = x_n, n = 1,...,D", "X ∈ R^{N×D} with rows x", "runs to N"),
        (r"Ax = 0 \ \forall x \implies A = 0", "A ∈ R^{N×N}; x ∈ R^N", "x is a symbol"),
        ("tr(A) >= 0 if x'Ax >= 0 for all x", "A ∈ R^{N×N}; x ∈ R^N", "x is a symbol"),
        ("k^2 <= 25 for k = 1,...,5", "k ∈ ℕ", "k is a symbol"),
        (r"\log \frac{1}{N} \sum_n u_n \le 0", "u ∈ R^N positive", "the whole product"),
        (r"\ln 2\sqrt{c} = 0", "c > 0", "the whole product"),
        (r"\operatorname{tr} A(A + B) = 0", "A, B ∈ R^{N×N}", "the whole product"),
        ("f ∘ g = g ∘ f", "z ∈ R; f(z) = z^2; g(z) = z + 1", r"f\(g\(x\)\)"),
        (r"\prod_n u_n \prod_n u_n = 1", "u ∈ R^N positive", "ends sooner"),
        (r"\prod_n u_n / c = 1", "u ∈ R^N positive; c > 0", "ends sooner"),
        (r"\nabla_w f(w) / f(w) = 0", "w ∈ R^N; f(w) = 1 + w'w", "the whole product"),
        ("0 ≤ a, b < 1", "a, b ∈ R", "both bounds"),
        ("-1 < a, b < 1", "a, b ∈ R", "both bounds"),
        (r"\phi = \varphi", r"\phi, \varphi ∈ R", "two fonts"),
        (r"A \mathcal{A} = \mathcal{A} A", "A ∈ R^{N×N}", "two fonts"),
        ("log2 c = c ln 2", "c > 0", "the number alone"),
        (r"e^-a^2 \le 1", "a ∈ R", r"a\^b\^c"),
        (r"\overline{x^2} = \bar{x}^2", "x_bar, x ∈ R", "has a script"),
        ("0.3̅ = 3/10", "a ∈ R", "an accent"),
        (r"|a| &= a \quad \text{if } a \ge 0 \\ b &= 1", "a, b ∈ R", "'if' among"),
        (r"b &= 1 \\ ab &= 0 \quad \text{if } a = 0", "a, b ∈ R", "'if' among"),
        ("if a > 1 then a > 0, a^2 > 1", "a ∈ R", "comma beside an arrow"),
        (r"\sum_{j \ne i} A_{ij} = 0", "A ∈ R^{N×N}", "over the first"),
        (r"\sum_i A_{ij} = A_{jj} + \sum_{i \ne j} A_{ij}", "A ∈ R^{N×N}", "over the first"),
        (r"\sum_{i \ne j} A_{ij} = 0", "A ∈ R^{N×N}; j ∈ {1, …, N}", "over the first"),
        (r"\lim_{p \to \infty} 1 + 1/p = 1", "p > 0", "the whole sum"),
        ("ln 1/p = 0", "p > 0", "of a ratio"),
        (r"A^T = A \quad \text{(if $A$ is symmetric)}", "A ∈ R^{N×N}", "is a condition"),
        (r"|a| = a \quad \text{($a \ge 0$)}", "a ∈ R", "is a condition"),
        (r"|a| = a \tag{if $a > 0$}", "a ∈ R", "is a condition"),
        (r"|a| = a \qquad (a \ge 0)", "a ∈ R", "a condition, for given"),
        ("[a, b]' [a, b] = a^2 + b^2", "a, b ∈ R", "a product of rows"),
        ("[a b; b b] = [b a; b b]", "a, b ∈ R", "with commas"),
        (r"\|u\| = 0 \iff u_n = 0 \quad \forall n", "u ∈ R^N", "its right side"),
        (r"\sum u_i^2 = u_i^2", "u ∈ R^N; i ∈ {1, …, N}", "which index"),
        (r"(a - b)^2 &= a^2 + b^2 \\ &- 2ab = (b - a)^2", "a, b ∈ R", "more terms"),
        ("u·u/u·u = 1", "u ∈ R^N positive", "ratio of inner products"),
        ("(u_n)_{n=2}^N = u", "u ∈ R^N", "every position"),
        ("a + a = 2a   (3)", "a ∈ R", "equation's number"),
        ("2 ½ = 1", "a ∈ R", "a mixed number"),
        (r"\sqrt{a^2} = a \quad \text{(for $a \ge 0$)}", "a ∈ R", "is a condition"),
        (r"\forall i, j: A_{ij} = 0 \implies [AA]_{ij} = 0", "A ∈ R^{N×N}", "a single entry"),
        ("x_n = 0 => X = 0", "X ∈ R^{N×D} with rows x", "a single entry"),
        ("sum_i sum_j [u_i > 0 and u_j > 0] >= 0", "u ∈ R^N", "has one index"),
        ("sum(2p) = 1", "p ∈ R^N; sum(p) = 1", "a hypothesis"),
        ("f(2x) = 0", "x ∈ R; f(x) = 0", "a hypothesis"),
        ("sum(u_i) = u_i", "u ∈ R^N; i ∈ {1, …, N}", "one position"),
        (r"\nabla^2 f(w)^{-1} = I/2", "w ∈ R^N; f(w) = 1 + w'w", "that of the derivative"),
        ("sum(x)^2 <= 2 ‖x‖²", "N = 2; x ∈ R^N", "a symbol and a size"),
        ("sum(x)^2 <= M N ‖x‖²", "x ∈ R^{MN}; A ∈ R^{M×N}", "no product"),
        (r"\|u\| = 0 \iff u^T v = 0 \quad \forall v", "u, v ∈ R^N", "its right side"),
        (r"\forall v: u^T v = 0 \implies \|u\| = 0", "u, v ∈ R^N", "its left side"),
        ("a \\ge 2\n\\lambda \\ge 3", "a, λ ∈ R", "a new statement"),
        ("|x| = x  (x >= 0)", "x ∈ R", "a condition"),
        (r"x^2 < x \quad \text{($0 < x < 1$)}", "x ∈ R", "is a condition"),
        (r"A^T = A \quad \text{($A$ symmetric)}", "A ∈ R^{N×N}", "is a condition"),
        ("2x^2 <= x^2   (3)", "x ∈ R", "equation's number"),
        (r"e^{at} = 1 \text{ at } t = 0", "a, t ∈ R", "no symbol 'at'"),
        (r"\|x\|^2~= x^\top x", "x ∈ R^N", "a space and ="),
        ("(3 -1) x = 2x", "x ∈ R", "even spaces"),
        ("f(x) > 0", "x, a ∈ R; f(x) ∈ R; f(a) > 0", "holds only at"),
        ("a/b > 0", "a, b ∈ R; ab > 0", "a hypothesis"),
        ("sum(u) > 0", "u ∈ R^N; sum(u) > 0", "a hypothesis"),
        ("x > 0", "x ∈ R; y = 2x; y > 0", "declared and defined"),
        ("(A @ u)[0] == 0", "A ∈ R^{2×2}; u ∈ R^2", "an entry"),
        ("u(1) = 0", "u ∈ R^2", "a function"),
        ("y(2t) = 2 t y", "t ∈ R; y = e^t", "a function"),
        ("sum(u != 0) <= 1", "u ∈ R^N", "one an entry"),
        (r"\exp{x} y > 0", "x, y ∈ R", "in brackets"),
        ("K^{-1}_{:,i} = K^{-1} e_i", "K ∈ R^{N×N} invertible; i ∈ {1, …, N}", "taken first"),
        (r"\partial_x g / g = 0", "x > 0; g = x^2", "the first part, divided"),
        ("u_i > 0; u_i <= 1 for all i", "u ∈ R^N; i ∈ {1, …, N}", "the declared one"),
        (r"\mathbf{1}^T u \odot v = u^T v", "u, v ∈ R^N", "beside a number"),
        (r"A^T = A \quad \text{(valid when $A$ is symmetric)}", "A ∈ R^{N×N}", "a condition"),
        (r"A^T = A \quad \text{($A$ diagonal)}", "A ∈ R^{N×N}", "a condition"),
        ("ϕ = φ", "ϕ, φ ∈ R", "two fonts"),
        ("2 (1,000 + x) = 2000 + 2x", "x ∈ R", "without its comma"),
        ("np.max(u, 0) >= 0", "u ∈ R^N", "no maximum"),
        (r"\frac{d^2}{dt^2} \sqrt{t} > 0", "x ∈ R^d; t > 0", "a derivative"),
        ("a b > 0 for all a, b > 0", "a, b ∈ R", "a condition"),
        (r"|x| = x, \quad x \ge 0", "x ∈ R", "a condition"),
        ("f[x+y] = f[x] + f[y]", "x, y ∈ R; f(x) = x^2", "an argument"),
        (r"[x \; y]^\top = [y \; x]^\top", "x, y ∈ R", "with commas"),
        ("[A 0; 0 B] = [B 0; 0 A]", "A, B ∈ R^{N×N}", "with commas"),
        (r"\frac{d}{dx} \left. x^2 \right|_{x=1} = 0", "x ∈ R", "comes first"),
        ("u[N-1] <= norm(u)", "u ∈ R^N", "an entry"),
        (r"I_{3 \times 2} I_{3 \times 2}^T = I_3", "x ∈ R", "not square"),
        (r"|x| = x \quad \text{(assume $x$ is positive)}", "x ∈ R", "is a condition"),
        ("x <= 0", "x ∈ R, non-positive", "leave it out"),
        (r"\nabla (2 f(t)) = 2 \nabla f(t)", "t ∈ R; u ∈ R^N; f(t) = t u'u", "Say by what"),
        ("x^+ x = x^2", "x > 0", "a part of a number"),
        (r"\sqrt10 = 0", "x ∈ R", "first digit"),
        ("W = W", "W ∈ R^{d1xd2}", "A shape is"),
        ("A = A'", "A ∈ R^{N×N}, symmetric, x ∈ R^N", "the comma before"),
        (r"\sum_n u_n^2 = 0 \iff u_n = 0 \quad \forall n", "u ∈ R^N", "its right side"),
        (r"\partial_x (f g) = \partial_x f \cdot g", "x ∈ R; f(x) ∈ R; g(x) ∈ R", "the first part"),
        ("(u_n)_{n=1}^{2} = u", "u ∈ R^3", "every position"),
        (r"\sum^{2} u_n = u_1 + u_2 + u_3", "u ∈ R^3", "which index"),
        ("ln2 (x + 1) = x ln2 + ln2", "x ∈ R", "the number alone"),
        (r"|u|_1 \le \|u\|_2", "u ∈ R^3", "a norm"),
        ("(t K(t))' = K(t) + t K'(t)", "t ∈ R; K(t) ∈ R^{N×N}", "a derivative"),
        (r"x^2 \le x, \quad 0 \le x \le 1", "x ∈ R", "a condition"),
        ("[1 2] * [3 4]' = 11", "x ∈ R", "beside a list"),
        ("x + 1 > 0", "x, y ∈ R; x > 0 if y > 0", "cannot have a condition"),
        ("2(E+1) = 2E+2", "E ∈ R", "a power of ten"),
        (r"|x| = x \quad \text{(as long as $x \ge 0$)}", "x ∈ R", "is a condition"),
        (r"\forall n = 1, \dots, N-1 \; u_n^2 \le 0", "u ∈ R^N", "every position"),
        ("x - x + 1 = 1. y + y = 2y", "x, y ∈ R", "ends sooner"),
        (r"\sum_{i=1}^N r = 0", "u ∈ R^N; i ∈ {1, …, N}; r = 2 u_i", "does not vary"),
        (r"\sum_{i=1}^n \sum_{j=1}^i 1 = n i", "i, n ∈ ℕ", "does not vary"),
        (r"\sum_{i=1}^N f_i(x) = N f_i(x)", "x ∈ R; N ∈ ℕ; f_i(x) ∈ R", "one symbol"),
        (r"\sum_{i \text{ odd}} u_i^2 \ge \sum_i u_i^2", "u ∈ R^N", "is no index"),
        ("f(2x; 2y) = 2 f(x; y)", "x, y ∈ R; f(x, y) = (x - y)^2", "do not fit"),
        ("x > 0", "0 < x < 1 or -1 < x < 0", "in given="),
        ("[a -b; b a] = [a -b; a b]", "a, b ∈ R", "with commas"),
        ("[a b] [a; b] = a^2 + b^2", "a, b ∈ R", "with commas"),
        ("E(x - m)_+ = 0", "m ∈ R; x ~ N(m, 1)", "the mean of it all"),
    ],
)
def test_what_would_be_misread_is_refused(text, symbols, cause):
    with pytest.raises(ValueError, match=cause):
        prove(text, symbols=symbols)


@pytest.mark.parametrize(
    ("true", "false", "symbols"),
    [
        (
            r"\begin{multline} a (a + b) = a^2 + 2ab \\ - ab = a^2 + ab \end{multline}",
            r"\begin{multline} a (a + b) = a^2 + ab \\ - ab = a^2 \end{multline}",
            "a, b ∈ R",
        ),
        ("tr(W'W) = tr(W W')", "det(W'W) = tr(W'W)", "W ∈ R^{d1 x d2}"),
        ("u^T v = v^T u", "u v^T = v u^T", "u = [1, 2]^T; v = (3, 4)^T"),
        ("np - np^2 = (1-p)np.", "1 - p = (1-p)np.", "n, p ∈ R"),
        (r"\sum_{\ell=1}^L 1 = L", r"\sum_{\ell=1}^L 1 = L^3", "L ∈ ℕ"),
        (r"$$2a = 0$$ $$2b = 2$$", r"\[ a = 1 \] \[ b = 0 \]", "a ∈ {0}; b ∈ {1}"),
        (r"a^2 + 1 = a^2 \\ &\quad + 1 \ge 1", r"a^2 = a^2 \\ &\quad + 1 \ge 0", "a ∈ R"),
        (
            "sum(u.^2) = u'u",
            r"\begin{vsmallmatrix} 1 & 1 \\ 1 & 1 \end{vsmallmatrix} = 1",
            "u ∈ R^N",
        ),
        ("a 1/b = a/b", "2.5½ = 11", "a, b > 0; u ∈ R^N"),
        ("x > 1", "x > y", "x, y ∈ R; x > 1 and y < 5"),
        ("p < 1", "p < 1/2", "p > 0 and p < 1"),
        ("sum(t) <= N", "sum(t) <= 1", "t ∈ R^N; t ∈ [0, 1]"),
        (
            r"\partial_t \nabla f(w) = 2w",
            r"\partial_t \nabla f(w) = 0",
            "t ∈ R; w ∈ R^N; f(w) = t w'w",
        ),
        ("sum_n x_n^2 = x'x", "x'x = 0", "x ∈ R^{n_{exp}}"),
        (r"E\|u - m\|^2 = N", r"E\|u - m\|^2 = 0", "m ∈ R^N; u ~ N(m, I)"),
        ("Σ(u_n - v_n)² = ‖u - v‖²", "Σ(u_n - v_n)² = (Σu_n - Σv_n)²", "u, v ∈ R^N"),
        ("sum_ij A_ij^2 = tr(A'A)", "sum_ij A_ij^2 = tr(A A)", "A ∈ R^{N×N}"),
        (r"a + a &= 2a & b - b &= 0", r"a &= 0 & b &= 0", "a, b ∈ R"),
        (r"a + a = 2a \hspace{2cm} b - b = 0", r"a = 0 \;\;\; b = 0", "a, b ∈ R"),
        ("a + a = 2a    b - b = 0", "a = 0    b = 0", "a, b ∈ R"),
        (r"\sum_n d_n = 0", r"\sum_n d_n^2 = 0", "u ∈ R^N; d_n = u_n - sum(u)/N"),
        ("|A||B||A + B| = |B A||B + A|", "|A||B||A| = |A B|", "A, B ∈ R^{N×N}"),
        ("|a| + ||u||^2 = u'u + |a|", "|a| ||u|| = ||u||", "a ∈ R; u ∈ R^N"),
        ("(∂a^2/∂a)/(∂a/∂a) = 2a", "(∂a^2/∂a)/(∂a/∂a) = 2", "a ∈ R"),
        ("a^2 = 1 => a = +-1", "a^2 = 1 => a = -1", "a ∈ R"),
        ("e^a >= 1 + a for all a", "e^a >= 2 + a for all a", "a ∈ R"),
        (r"\prod_n u_n / u_n = 1", r"\prod_n u_n \cdot u_n = 1", "u ∈ R^N positive"),
    ],
)
def test_each_part_counts(true, false, symbols):
    assert prove(true, symbols=symbols) and refute(false, symbols=symbols)


def test_a_number_that_is_named_like_an_entry_is_set_apart():
    assert "underline" in (sqnorm(vector("x", 2)) == scalar("x_1") ** 2).latex()


@pytest.mark.parametrize("body", ["(z + 1) z", "f(z) z", r"z^2 \frac{d}{dz} z^2"])
def test_a_derivative_shows_how_far_it_reaches(body):
    symbols = "z ∈ R; f(z) = z^2"
    formula = read(rf"\frac{{d}}{{dz}} ({body})", symbols)
    assert formula.latex().endswith(")")
    assert read(formula.latex(), symbols).latex() == formula.latex()


def test_a_limit_shows_where_its_variable_is_free_again():
    assert read(r"(\lim_{p \to \infty} 1/p) + 1/p", "p > 0").latex().startswith(r"\left( \lim")
