"""The tie between a page's formulas and the Coq theorems. Nothing here needs Coq."""

import json
import os
import re
import shutil
from fractions import Fraction
from pathlib import Path

import matplotlib
import pytest

from kernelbook import theory
from kernelbook import verify as kv
from kernelbook.verify._claim import RECORD as CLAIM_RECORD
from kernelbook.verify._formal.run import STANDARD_AXIOMS, Refused, check
from kernelbook.verify._formal.sources import RECORD, Sources, find_folder
from kernelbook.verify._formal.translate import to_coq
from kernelbook.verify._language.formula import as_statements

BOOK = Path(__file__).parents[2] / "book"
N, D = kv.size("N"), kv.size("D")
p, q, delta, R, rho = (kv.scalar(name, positive=True) for name in ("p", "q", "delta", "R", "rho"))
h = kv.scalar("h", positive=True, integer=True)
gap = kv.sqrt((h * (kv.log(2 * N / h) + 1) + kv.log(4 / delta)) / N)
A, x, u = kv.matrix("A", N, D), kv.vector("x", D), kv.vector("u", N)


@pytest.fixture
def proofs(tmp_path, monkeypatch):
    """A copy of the book's proofs, which is the one that pages now find."""
    copy = shutil.copytree(find_folder(), tmp_path / "book" / "formal")
    monkeypatch.chdir(tmp_path / "book")
    return copy


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def unchecked():
    return {name for name, each in Sources(find_folder()).theorems().items() if not each.is_checked}


def test_the_committed_record_covers_the_proofs_as_they_stand():
    assert "vc_bound" in Sources(find_folder()).theorems()
    assert not unchecked(), "A Coq file has changed. Run `make formal`."
    assumed = json.loads((find_folder() / RECORD).read_bytes())["axioms"]
    assert set(assumed) <= STANDARD_AXIOMS


def test_an_edit_unmarks_just_the_theorems_that_rest_on_it(proofs):
    edit(proofs / "Serfling.v", "Qed.", "Admitted.")
    assert {"vc_bound", "general_vc_bound"} <= unchecked()
    assert not {"pac_realizable", "general_pac_bayes", "svr_no_gap"} & unchecked()
    edit(proofs / "Calculus.v", "lra", "nra")
    assert unchecked() == set(Sources(proofs).theorems())


def test_line_endings_are_no_edit(proofs):
    for path in proofs.glob("*.v"):
        path.write_text(path.read_text(encoding="utf-8"), encoding="utf-8", newline="\r\n")
    assert not unchecked()


def test_a_theorem_in_a_comment_or_a_section_cannot_be_named(tmp_path):
    theorem = "\nTheorem {} : printed (1 = 1).\nProof. easy. Qed.\n"
    hidden = "(* (* nested *)" + theorem.format("commented") + "*)\n"
    inside = "Section S.\nHypothesis no : False." + theorem.format("inside") + "End S."
    (tmp_path / "A.v").write_text(hidden + inside + theorem.format("plain"))
    assert list(Sources(tmp_path).theorems()) == ["plain"]


@pytest.mark.parametrize(
    ("statement", "text"),
    [
        (p - (q - R) <= p - q - R, "(p - (q - R) <= p - q - R)"),
        (p / (q * R) < p / q * R, "(p / (q * R) < p / q * R)"),
        (-(p**2) == (-p) ** 2, "(- p ^+ 2 = (- p) ^+ 2)"),
        (-2 * p >= q / Fraction(2, 3), "(- (2) * p >= q / (2 / 3))"),
        ((1 - p) ** N > kv.exp(-p * N), "((1 - p) ^+ N > exp (- p * N%:R))"),
        (abs(p - q) <= kv.sqrt(kv.log(p)), "(`|p - q| <= sqrt (ln p))"),
        (h <= N, "(h <= N)%N"),
        (h - N <= 1, "(h%:R - N%:R <= 1 :> real)"),
        (A @ x >= u - p, r"(forall i, \sum_j A i j * x j >= u i - p)"),
        (kv.sqnorm(A.T @ u) == p, r"(\sum_i (\sum_j A j i * u j) ^+ 2 = p)"),
        (A.T @ A == kv.eye(D), r"(forall i j, \sum_k A k i * A k j = (i == j)%:R)"),
        (kv.diag(u) @ A == A, r"(forall i j, \sum_k (i == k)%:R * u i * A k j = A i j)"),
        (kv.diagonal(A @ A.T) <= u, r"(forall i, \sum_j A i j * A i j <= u i)"),
        (kv.trace(A.T @ A) == p, r"(\sum_i (\sum_j A j i * A j i) = p)"),
        (kv.total(u) + kv.scalar("i") == 0, r"((\sum_j u j) + i = 0)"),
    ],
)
def test_translation_keeps_grouping_and_indices(statement, text):
    assert to_coq(*as_statements(statement)) == text


@pytest.mark.parametrize(
    "statement", [p**q >= 1, kv.tanh(p) <= 1, kv.inv(A.T @ A) @ x == x, p != q]
)
def test_what_has_no_translation_is_refused(statement):
    with pytest.raises(ValueError, match="Coq"):
        to_coq(*as_statements(statement))


def test_without_coq_the_message_says_what_to_install(proofs, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(Refused, match="Coq is not installed.*libcoq-mathcomp"):
        check(proofs, tmp_path / "build")


@pytest.mark.skipif(os.name == "nt", reason="the stand-in for Coq is a shell script")
@pytest.mark.parametrize(("version", "is_blamed"), [("8.20.1", True), ("8.16.1", False)])
def test_another_coqs_complaint_names_the_versions_needed(
    proofs, tmp_path, monkeypatch, version, is_blamed
):
    coqc = tmp_path / "coqc"
    coqc.write_text(f'#!/bin/sh\necho "The Coq Proof Assistant, version {version}"\nexit 1\n')
    coqc.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(Refused, match="Coq rejected") as refusal:
        check(proofs, tmp_path / "build")
    assert ("need Coq 8.16 with MathComp 1.15" in str(refusal.value)) == is_blamed
    assert (version in str(refusal.value)) == is_blamed


def test_every_theorem_is_said_in_words_with_its_quantifiers():
    for name, theorem in Sources(find_folder()).theorems().items():
        assert theorem.words, name
        is_likely = "probability at least" in theorem.reach
        assert ("With probability at least" in theorem.words) == is_likely, name
        assert ("finite set" in theorem.words) == ("finite" in theorem.reach), name
        if re.search(r"^  exists", theorem.statement, re.M):
            assert "exist" in theorem.words, name


def test_the_book_prints_every_file():
    page = (BOOK / "reference" / "coq.md").read_text(encoding="utf-8")
    assert [path.name for path in find_folder().glob("*.v") if f"/{path.name}" not in page] == []


def vc_bound(given=(h <= 2 * N,), **options):
    return kv.formal("vc_bound", p <= q + gap, given=list(given), **options)


def using_the_margin_bound(given=(delta < 1,)):
    bound = 2 * R / (rho * kv.sqrt(N)) + kv.sqrt(2 * kv.log(2 / delta) / N)
    theorem = kv.rule("the margin bound", p <= bound, coq="margin_bound")
    return kv.prove(p < bound + q, given=[*given, theorem])


def record_of(check):
    return kv.claim("test.claim", "A claim.", check).metadata[CLAIM_RECORD]


def cells_of(page):
    return json.loads((BOOK / page).read_bytes())["cells"]


def run_claim(page, claim_id, old="", new=""):
    """Run a page's first cell and the cell of one claim, with `old` changed to `new` in it."""
    first, *others = ("".join(c["source"]) for c in cells_of(page) if c["cell_type"] == "code")
    (cell,) = (source for source in others if f'"{claim_id}"' in source)
    assert old in cell
    P, G, eps = (kv.scalar(name, positive=True) for name in ("P", "G", "epsilon"))
    tail = P <= 4 * G * kv.exp(-N * eps**2)
    names = {"h": h, "R": R, "rho": rho, "tail": tail}
    with matplotlib.rc_context():
        exec(first + "\n" + cell.replace(old, new), names)


@pytest.mark.parametrize(
    ("claim_id", "old", "new"),
    [
        ("sparse.vc-bound", "/ N)\n", "/ N) / 10\n"),
        ("sparse.vc-bound", "log(4 / delta)", "log(2 / delta)"),
        ("sparse.vc-bound", "log(2 * N / h)", "log(N / h)"),
        ("sparse.vc-bound", "p <= q + gap", "abs(p - q) <= gap"),
        ("sparse.margin-bounds", "= 2 * R /", "= R /"),
        ("sparse.margin-bounds", "sqrt(2 * log", "sqrt(log"),
    ],
)
def test_a_changed_bound_on_the_page_fails(claim_id, old, new):
    run_claim("theory/pac-vc.ipynb", claim_id)
    with pytest.raises(kv.Undecided, match="The page's formula is"):
        run_claim("theory/pac-vc.ipynb", claim_id, old, new)


def test_a_witness_of_a_coq_theorem_must_obey_it_and_refutes_wrong_variants():
    setting = {N: 400, h: 10, delta: 0.05, q: 0.1}
    assert record_of(vc_bound(witness=setting | {p: 0.3}))["variants_refuted"] > 0
    assert record_of(vc_bound(witness=setting))["variants_refuted"] == 0
    with pytest.raises(kv.Refuted):
        vc_bound(witness=setting | {p: 0.9})


def test_a_rule_must_be_the_theorems_formula_too():
    with pytest.raises(kv.Undecided, match="The page's formula is"):
        kv.rule("the margin bound", p <= R / (rho * kv.sqrt(N)), coq="margin_bound")


def test_a_hypothesis_of_the_theorem_cannot_be_left_out():
    with pytest.raises(kv.Undecided, match=r"needs \(h%:R <= 2 \* N%:R"):
        vc_bound(given=())
    with pytest.raises(kv.Undecided, match=r"needs \(delta < 1\)"):
        using_the_margin_bound(given=(delta < 2,))


def test_an_unknown_theorem_is_refused_with_the_known_ones():
    with pytest.raises(ValueError, match="no Coq theorem 'vc_bund'.*vc_bound"):
        kv.formal("vc_bund", p <= q)


@pytest.mark.parametrize(("make", "marks"), [(vc_bound, ["coq"]), (using_the_margin_bound, [])])
def test_what_coq_proved_is_not_on_trust(make, marks):
    check = make()
    record = record_of(check)
    assert (record["level"], record["assumes"], record["confirmed_by"]) == ("proved", [], marks)
    assert "for finite distributions of any size" in repr(check)
    assert "Coq accepted" in check._repr_html_() and "&gt;= 1 - delta." in check._repr_html_()


def as_a_step():
    bound = 2 * R / (rho * kv.sqrt(N)) + kv.sqrt(2 * kv.log(2 / delta) / N)
    return kv.prove(
        p < bound + 2 * q, given=[delta < 1, p <= bound], steps=using_the_margin_bound()
    )


@pytest.mark.parametrize("make", [vc_bound, using_the_margin_bound, as_a_step])
def test_a_verdict_keeps_the_probability_and_quantifiers_of_its_theorem(make):
    check = make()
    claimed = kv.claim("test.claim", "A claim.", check, kv.prove(2 * p > p))
    assert "with probability at least 1 − δ" in repr(check).splitlines()[0]
    for text in (repr(check), check._repr_html_(), claimed.html):
        assert "drawn independently" in text and "With probability at least" in text
    (words,) = record_of(check)["coq"].values()
    assert "With probability at least" in words


def test_after_an_edit_it_is_on_trust_again(proofs):
    edit(proofs / "Probability.v", "Qed.", "Admitted.")
    stated, used = record_of(vc_bound()), record_of(using_the_margin_bound())
    assert stated["level"] == "cited" and "make formal" in stated["reference"]
    assert (used["level"], used["assumes"]) == ("proved-given", ["the margin bound"])
    assert stated["confirmed_by"] == used["confirmed_by"] == []
    assert "proved in coq" not in (repr(vc_bound()) + repr(using_the_margin_bound())).lower()


def test_changing_the_page_and_the_theorem_together_earns_no_mark(proofs):
    edit(proofs / "Hyperplanes.v", "D%:R + 1 :> real", "D%:R + 2 :> real")
    assert kv.formal("hyperplane_dimension", h == D + 2).level == "cited"


def test_a_coq_theorem_is_no_step_since_it_holds_only_in_its_setting():
    with pytest.raises(ValueError, match="must have been proved"):
        kv.prove(h > D, steps=[kv.formal("hyperplane_dimension", h == D + 1)])


def test_the_library_is_compared_with_the_theorems_formula():
    witness = {N: 100, h: 3, delta: 0.05}
    right = vc_bound(witness=witness, library={gap: lambda v: theory.vc_gap(3, 100, 0.05)})
    assert record_of(right)["library_tie"] == "compared"
    with pytest.raises(kv.Refuted, match="The code gives"):
        vc_bound(witness=witness, library={gap: lambda v: theory.vc_gap(2, 100, 0.05)})
    with pytest.raises(ValueError, match="part of the statements"):
        vc_bound(witness=witness, library={2 * gap: lambda v: 2 * theory.vc_gap(3, 100, 0.05)})
