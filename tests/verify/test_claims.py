"""Levels, lemmas, and what a claim puts on the page and in the ledger."""

import re

import pytest

from kernelbook import verify as kv
from kernelbook.verify import Undecided, cited, claim, define, numeric, prove, rule

N = kv.size("N")
x, y, p = kv.scalar("x"), kv.scalar("y"), kv.scalar("p", positive=True)
u, A = kv.vector("u", N), kv.matrix("A", N, N)


@pytest.fixture(scope="module")
def checks():
    return {
        "proved": prove(kv.sqnorm(u) >= 0),
        "proved-given": prove(x < 2, given=rule("a <b> theorem", x < 1)),
        "exact": prove(kv.sqnorm(kv.vector("f", 2)) >= 0),
        "numeric": numeric(True),
        "cited": cited("Author's <book>"),
    }


def records(display):
    return display._repr_mimebundle_()[1].get("kernelbook_claim")


def test_each_level_has_its_headline(checks):
    assert [check.level for check in checks.values()] == list(checks)
    assert [repr(check).split(" · ")[0] for check in checks.values()] == [
        "Proved for all N",
        "Proved for all values, assuming a <b> theorem",
        "Exact for this instance",
        "Checked numerically",
        "Not checked here: see Author's <book>",
    ]


def test_a_statement_about_numbers_alone_is_exact():
    assert prove(kv.constant(2) ** 3 == 8).level == "exact"


def test_a_claim_is_as_strong_as_its_weakest_check_even_a_hidden_one(checks):
    levels = list(checks)
    for strong, weak in zip(levels, levels[1:], strict=False):
        assert records(claim("a.b", "So.", checks[weak], checks[strong]))["level"] == weak
        hiding = claim("a.b", "So.", checks[strong], hidden=[checks[weak]])
        assert records(hiding)["level"] == weak


def test_the_ledger_record(checks):
    proofs = checks["proved"], checks["proved-given"]
    record = records(claim(["a.b", "c.d-2"], "It's $x < 2$.", *proofs, checks["cited"]))
    expected = {
        "ids": ["a.b", "c.d-2"],
        "statement": "It's $x < 2$.",
        "level": "cited",
        "against_library": False,
        "variants_refuted": sum(proof.variants_refuted for proof in proofs),
        "assumes": ["a <b> theorem"],
        "reference": "Author's <book>",
    }
    assert {key: record[key] for key in expected} == expected


@pytest.mark.parametrize("level", ["proved-given", "cited"])
def test_text_is_escaped(level, checks):
    html = claim("a.b", "<i>' & $a<b$ `c<d`", checks[level])._repr_html_()
    ours = {"div", "span", "code", "details", "summary", "dl", "dt", "dd"}
    assert set(re.findall(r"<(\w*)[ >]", html)) <= ours
    assert r'&lt;i&gt;&#x27; &amp; <span class="math">\(a&lt;b\)</span> <code>c&lt;d</code>' in html


def test_formulas_are_shown_unless_hidden(checks):
    proof, formula = checks["proved-given"], r"\[x &lt; 2 .\]"
    assert formula in claim("a.b", "So.", proof)._repr_html_()
    assert formula not in claim("a.b", "So.", proof, show=False)._repr_html_()
    assert formula not in claim("a.b", "So.", checks["numeric"], hidden=[proof])._repr_html_()


def test_a_chain_completes_the_ledgers_sentence_without_its_reasons():
    steps = kv.chain(x**2 + 1, (">=", 1, "as $x^2$ is a square"))
    display = claim("a.b", "Always", kv.prove(steps), show=steps)
    assert records(display)["statement"] == r"Always $x^{2} + 1 \ge 1$."
    assert "is a square" in display._repr_html_()


def test_the_full_stop_of_a_derivation_stays_on_its_last_row():
    steps = kv.equal((x + 1) ** 2, (x + 1) * (x + 1), x * (x + 1) + x + 1, x**2 + 2 * x + 1)
    statement = records(claim("a.b", "Always", kv.prove(steps), show=steps))["statement"]
    assert statement.endswith(r"+ 1 . \end{aligned}$")


def test_show_displays_a_definition_and_claims_nothing():
    display = kv.show(define("z", x + 1))
    assert (repr(display), records(display)) == ("z = x + 1", None)


@pytest.mark.parametrize(
    ("ids", "statement"),
    [("ab", "So."), ("a.B", "So."), ([], "So."), ("a.b", " "), ("a.b", "$x"), ("a.b", "$\beta$")],
)
def test_malformed_claims_are_refused(ids, statement, checks):
    with pytest.raises(ValueError, match="id looks like|raw string"):
        claim(ids, statement, checks["numeric"])


@pytest.mark.parametrize("evidence", [(), (True,), (x == x,)])
def test_a_claim_needs_checks(evidence):
    with pytest.raises(TypeError, match="needs results"):
        claim("a.b", "So.", *evidence)


def test_an_axiom_or_an_unapplied_lemma_is_no_claim(checks):
    false = prove(p > 0).where({p: -1})
    assert "-1 &gt; 0" not in false._repr_html_()
    for evidence in ([kv.sylvester(A, A)], [false], [false, checks["proved"]]):
        with pytest.raises(ValueError, match="no claim"):
            claim("a.b", "So.", *evidence)


@pytest.mark.parametrize(
    "goal",
    [
        define("y", x) + 1 == define("y", x + 1),
        define("x", x + 1) > x,
        kv.scalar("x", positive=True) + x > x,
        kv.scalar("N", positive=True) + N > N,
    ],
)
def test_two_things_cannot_print_as_one_name(goal):
    with pytest.raises(ValueError, match="Rename"):
        prove(goal)


def test_a_lemma_applies_only_inside_its_hypotheses():
    tangent = prove(kv.log(x) <= x - 1, given=x > 0, anchor={x: 1})
    assert prove(kv.log(1 + p) <= p, steps=[tangent.where({x: 1 + p})]).level == "proved"
    with pytest.raises(Undecided, match="a lemma's hypothesis"):
        prove(y**2 >= 0, steps=[tangent.where({x: y})])


@pytest.mark.parametrize("trait", ["positive", "nonnegative", "sign"])
def test_a_replacement_must_meet_the_declaration(trait):
    s = kv.scalar("s", **{trait: True})
    with pytest.raises(Undecided, match="a lemma's hypothesis"):
        prove(y**2 >= 0, steps=[prove(s > -2).where({s: y})])


@pytest.mark.parametrize("trait", ["symmetric", "psd", "pd"])
def test_a_replacement_must_meet_the_declaration_of_a_matrix(trait):
    S = kv.matrix("S", N, N, **{trait: True})
    with pytest.raises(Undecided, match="a lemma's hypothesis"):
        prove(y**2 >= 0, steps=[prove(S == S.T).where({S: A})])


def test_only_a_proof_is_a_lemma(checks):
    with pytest.raises(ValueError, match="must have been proved"):
        prove(x**2 >= 0, steps=[checks["cited"]])
    with pytest.raises(ValueError, match="Only a proved statement"):
        checks["numeric"].where({x: 1})


def test_a_rule_is_named_and_is_not_the_claim():
    for arguments in [("", x > 0), ("a theorem",)]:
        with pytest.raises(ValueError, match="rule"):
            rule(*arguments)
    with pytest.raises((ValueError, Undecided)):
        prove(x > 1, given=rule("a theorem", x > 1))
