"""Relations in sentences are checked as they are typed."""

import json
import math
from fractions import Fraction

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from scratch import build, make_book

from kernelbook._pages.cells import INLINE_TYPE
from kernelbook._pages.relations import relations_of, stray_relations
from kernelbook.publish import inline
from kernelbook.verify import (
    CheckFailed,
    Refuted,
    Undecided,
    claim,
    define,
    implies,
    prove,
    rule,
    scalar,
    size,
    total,
    vector,
)

N, C = size("N"), scalar("C", positive=True)
a, mu, xi = (vector(name, N, nonnegative=True) for name in ("a", "mu", "xi"))
kkt = [a + mu == C, mu * xi == 0]


def test_a_step_holds_under_the_sentence_s_condition_and_the_hypotheses_in_force():
    inline(r"\mu_n > 0", r"\xi_n = 0", when="a_n < C", given=kkt)
    inline(r"\mu_n \xi_n = 0", given=kkt)
    inline(r"(x - 1)^2 \ge 0", r"\sum_n a_n \ge 0", symbols="x ∈ R")
    for relation, options in [
        (r"\xi_n = 0", {"given": kkt}),
        (r"\xi_n = 0", {"when": "a_n < C"}),
        (r"\xi_n = 0", {"when": r"a_n \le C", "given": kkt}),
        (r"\mu_n = C + a_n", {"given": kkt}),
    ]:
        with pytest.raises(CheckFailed):
            inline(relation, **options)


def test_the_hypotheses_say_which_of_two_symbols_of_one_name_is_meant():
    other = vector("a", N, positive=True)
    inline(r"a_n > 0", given=total(other) == 1)
    with pytest.raises(CheckFailed):
        inline(r"a_n > 0")


def test_a_recalled_relation_says_exactly_what_its_claim_does(capsys):
    made = claim("a.free", "So.", prove(implies(a < C, xi == 0), given=kkt), show=False)
    made._repr_mimebundle_()
    inline(r"\xi_n = 0", as_in="a.free")
    assert "step" in capsys.readouterr().out
    inline(r"C > a_n", r"\mu_n = C - a_n", "C > 0", as_in="a.free")
    inline(r"\xi_n \mu_n = 0", as_in=kkt)
    assert "step" not in capsys.readouterr().out
    for wrong in (r"a_n > C", r"a_n \le C", r"\xi_n \le 1", r"\mu_n = C + a_n", "C > -1"):
        with pytest.raises(CheckFailed):
            inline(wrong, as_in="a.free")
    with pytest.raises(ValueError, match="No cell above"):
        inline("C > 0", as_in="a.other")


def test_a_defined_name_states_its_definition():
    spare = define("r", C - a)
    inline("r_n = C - a_n", as_in=spare)
    with pytest.raises(CheckFailed):
        inline("r_n = C + a_n", as_in=spare)


def test_a_value_agrees_to_the_digits_shown():
    at = {"C": 10, r"\mathbf w": [0.0, 1 / 3], r"k(\mathbf x, \mathbf x)": 0.104}
    inline("C = 10", r"\mathbf w = (0, \tfrac13)", "w_2 = 0.33", r"w_2 \approx 0.3", at=at)
    inline(r"\lVert \mathbf w \rVert^2 < 1", r"k(\mathbf x, \mathbf x) = 0.10", at=at)
    for wrong in ("C = 0.1", "w_2 = 0.34", "w_2 = 0.3", r"\mathbf w = (\tfrac13, 0)", "C < 10"):
        with pytest.raises(CheckFailed):
            inline(wrong, at=at)


def test_rounding_follows_the_scale_of_each_number():
    inline(r"C = 2.5 \times 10^{-3}", "C > 0", at={C: 0.00246})
    inline(r"C \approx 1.2 \times 10^4", at={C: 12034})
    inline("C > 0", at={C: 1e-8})
    for wrong, value in [
        (r"C = 2.5 \times 10^{-3}", -0.04),
        ("C = 10^{-12}", 1e-6),
        ("C = 0", 1e-8),
        (r"C \le 10^{-12}", 1e-8),
        ("(C, 1.5) = (0.123, 1.5)", 0.16),
    ]:
        with pytest.raises(CheckFailed):
            inline(wrong, at={C: value})


U, V = r"\mathbf u", r"\mathbf v"
SLOPE = r"\frac{\partial}{\partial x}"


@pytest.mark.parametrize(
    ("wrong", "right", "at"),
    [
        # A formula does not magnify the rounding of its decimals.
        ("1.01^{365} = 1", "1.01^{365} = 37.78", {}),
        ("0.99^{1000} = -0.001", r"0.99^{1000} = 4.3 \times 10^{-5}", {}),
        (r"x = \frac{1}{1 - 0.99}", r"x = \frac{1}{1 - 0.8}", {"x": 5}),
        (r"x = 1.5 \cdot 100", r"x = 1.5 \times 10^2", {"x": 153}),
        (r"x = 10^{2.5}", r"x = 3.3 \times 10^2", {"x": 330}),
        (rf"{U} = (1/0.11, 2)", rf"{U} = (8.9, 2)", {U: [8.9, 2]}),
        ("0.12 = 0.13", "0.123 = 0.12", {}),
        ("x = 3.1415929", "x = 3.1415927", {"x": math.pi}),
        # Each entry has its own slack, and what is exact has none.
        (rf"{U} \le {V}", rf"{U} \ge {V}", {U: [1e7, 5.5], V: [1e7, 1]}),
        (rf"{U} = (10^7, 0)", rf"{U} = (10^7, 1/2)", {U: [1e7, 0.5]}),
        ("x = 10000000", "x = 10000001", {"x": 10_000_001}),
        (r"x \ge 10^{-13}", r"x \le 10^{-13}", {"x": 0}),
        ("e^{-x} = 0", "e^{-x} > 0", {"x": 40.5}),
        ("10^{20} x = 0", "2 x = 0", {"x": 1e-16}),
        ("x - y + 10^{-9} = 0", "x - y = 0", {"x": 0.1 + 0.2, "y": 0.3}),
        (r"x - y \ge 0", r"x - y \le 0", {"x": 1e7 + 0.5, "y": 1e7 + 5}),
        ("[x > 0] = 0", "[x > 0] = 1", {"x": 1e-16}),
        (r"x \in \{0, 1\}", r"x \in [0, 1]", {"x": 1e-8}),
        ("2^x = 9", "2^x = 8", {"x": 3}),
        # Derivatives are exact.
        (rf"{SLOPE} \frac{{1}}{{x}} > 0", rf"{SLOPE} \frac{{1}}{{x}} = -10^8", {"x": 1e-4}),
        (rf"{SLOPE} |x| < 1", rf"{SLOPE} |x| = 1", {"x": 1e-6}),
    ],
)
def test_a_value_is_judged_exactly(wrong, right, at):
    at = {scalar("x") if key == "x" else key: value for key, value in at.items()}
    inline(right, at=at)
    with pytest.raises(Refuted):
        inline(wrong, at=at)


@pytest.mark.parametrize("tex", [rf"{SLOPE} |x| = 0", rf"{SLOPE} \max(0, x) < 1", "1/x > 0"])
def test_a_value_that_does_not_exist_is_refused(tex):
    with pytest.raises(Undecided, match="cannot be judged"):
        inline(tex, at={scalar("x"): 0})


def test_a_step_is_recorded_with_all_that_it_assumes(monkeypatch):
    shown = []
    monkeypatch.setattr("IPython.display.display", lambda _, raw, metadata: shown.append(metadata))

    def notes(relation, **options):
        inline(relation, **options)
        return shown[-1]["notes"]

    guess = rule("my guess", C > 2)
    assert "a_l > 1" in notes("a_l^2 > 1", when="a_l > 1")
    assert notes("C > 1", given=[guess]) == ["C > 0", r"\text{by my guess: } C > 2"]
    assert notes("C > 0", steps=[prove(C > -1, given=guess)], given=C > 2)[-1].endswith("C > 2")
    assert notes("z^3 > 0", symbols="z > 0") == ["z > 0"]
    assert notes("r > z", symbols="z > 0; r = 2z") == ["r = 2 z", "z > 0"]
    claim("a.cube", "So.", prove(C**3 > 0))._repr_mimebundle_()
    assert notes("C^3 > 0", as_in="a.cube") == ["C > 0"]


def test_a_condition_on_one_entry_is_not_one_on_all():
    inline(r"\sum_m a_m = 0", when="a_n = 0 for all n")
    for relation in (r"\sum_m a_m = 0", "a_m = 0"):
        with pytest.raises(ValueError, match="for all n"):
            inline(relation, when="a_n = 0")


def test_what_is_denied_is_not_recalled():
    with pytest.raises(CheckFailed):
        inline("C^2 < 1", as_in=~(C**2 < 1))


def test_an_expression_is_a_part_of_a_formula_or_has_a_value():
    inline(r"C - \mu_n", r"a_n \leftarrow C - \mu_n", as_in=a == C - mu)
    inline(r"2 C^2", at={C: 3}, equals=18)
    with pytest.raises(CheckFailed):
        inline(r"C + \mu_n", as_in=a == C - mu)
    with pytest.raises(CheckFailed):
        inline(r"C^2", at={C: 3}, equals=18)


def test_relations_are_found_between_directives_and_in_their_titles():
    prose = "```{exercise-start} $a = 1$\n```\nLet $b = 2$.\n\n```{hint}\n$c = 3$\n```\n"
    page = new_notebook(cells=[new_markdown_cell(prose + "```sh\n$d = 4$\n```")])
    assert [each.tex for each in relations_of(page)] == ["a = 1", "b = 2", "c = 3"]


def test_a_page_without_inline_cells_has_all_but_its_plain_relations_listed():
    prose = r"If $0 < a_n < C$ and $\gamma = 0.5$, $\sum_{n=1}^N a_n$ is $1 - ty \ge 0$. `$a = b$`"
    page = new_notebook(cells=[new_markdown_cell(prose + "\n\n$$\nx = y + 1\n$$")])
    assert [each.role for each in relations_of(page)] == ["condition", "condition", "unchecked"]
    assert not list(stray_relations(page))


def test_the_build_holds_the_sentences_to_the_cell_and_lists_the_rest(tmp_path):
    prose = "# A page\n\nIf $x > 1$ then $x^2 > x$, and $\\sin x \\le x$."
    code = """from kernelbook.publish import inline
inline("x^2 > x", when="x > 1", symbols="x ∈ R")
inline(r"\\sin x \\le x", unchecked="The language has no sine.")"""
    cell = new_code_cell(code, metadata={"tags": ["inline"]})
    root = make_book(tmp_path, {"one": new_notebook(cells=[new_markdown_cell(prose), cell])})
    (root / "book" / "ledger.md").write_text("# Ledger\n\n```{ledger} inline\n```", "utf-8")
    assert build(root) == (0, "")
    html = root / "_build" / "html"
    assert "inline(" not in (html / "book" / "part" / "one.html").read_text("utf-8")
    assert "The language has no sine." in (html / "book" / "ledger.html").read_text("utf-8")
    listed = json.loads((html / "ledger.json").read_text("utf-8"))["inline"]
    assert [each["role"] for each in listed] == ["condition", "step", "unchecked"]

    quoted = {"tex": ["x > 1", "x^2 > x"], "role": "step", "notes": []}
    cell.outputs = [{"data": {INLINE_TYPE: ""}, "metadata": quoted}]
    for text, fault in [
        ("$x > 1$, $x^2 < x$", "says nothing of $x^2 < x$"),
        ("$x > 1$", "which the text lacks"),
    ]:
        assert fault in " ".join(stray_relations({"cells": [new_markdown_cell(text), cell]}))
    later = [new_markdown_cell("$x > 1$, $x^2 > x$"), cell, new_markdown_cell("$x = 2$")]
    assert list(stray_relations({"cells": later})) == ["no inline cell follows $x = 2$."]


def test_what_is_not_proved_has_no_condition_and_no_quantifier():
    x = scalar("x")
    claim("a.abs", "So.", prove(implies(x > 0, abs(x) == x)), show=False)._repr_mimebundle_()
    inline("|x| = x", as_in="a.abs")
    for relation, options in [
        (r"x < 0 \implies |x| = x", {"as_in": "a.abs"}),
        (r"|x| = x \text{ if } x < 0", {"as_in": "a.abs"}),
        (r"|x| = x", {"as_in": "a.abs", "when": "x < 0"}),
        (r"|x| = x \text{ for all } x", {"as_in": "a.abs"}),
        (r"|x| = x \text{ for all } x", {"at": {x: 1}}),
        (r"|x| = x", {"as_in": "a.abs", "at": {x: -1}}),
        (r"|x|", {"as_in": "a.abs", "equals": -1}),
        *((rf"|x| {sign} 0", {"as_in": "a.abs"}) for sign in (r"\leqslant", "≤", r"\lt", "≔")),
    ]:
        with pytest.raises((ValueError, CheckFailed)):
            inline(relation, symbols=x, **options)


def test_for_all_covers_only_its_own_condition():
    symbols, relation = "u, v ∈ R^N", r"v_n \le \sum_m v_m"
    inline(relation, when=[r"v_n \ge 0 for all n", "u_n > 0"], symbols=symbols)
    with pytest.raises(Refuted):
        inline(relation, when=[r"v_n \ge 0", "u_n > 0 for all n"], symbols=symbols)


def test_values_and_decimals_are_rounded_only_where_the_text_allows():
    inline(r"x \approx 0.1, y = 1{,}000", at={"x": 0.14, "y": 1000})
    for relation, at in [
        ("3x < 1", {"x": Fraction(1, 3)}),
        ("x = 9007199254740992", {"x": 2**53 + 1}),
        (r"x = 0.1, y \approx 2.5", {"x": 0.14, "y": 2.5}),
        (r"y \approx 2.5, x = 0.1", {"x": 0.14, "y": 2.5}),
        (r"x^2\,100 = 1", {"x": 1}),
    ]:
        with pytest.raises(Refuted):
            inline(relation, at=at)
    with pytest.raises(ValueError, match="Upsilon"):
        inline(r"\Upsilon", at={r"\Upsilon": 1}, equals=5)
