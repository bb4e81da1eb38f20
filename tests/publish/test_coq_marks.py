"""What a built book says of a Coq theorem, before and after its proof is edited."""

import json
import shutil

from scratch import build_cleanly, make_book, page_of

from kernelbook.verify._formal.sources import find_folder

SYMBOLS = """from kernelbook.verify import claim, formal, prove, rule, scalar, size
h, D = scalar("h", positive=True, integer=True), size("D")"""
STATED = 'claim("vc.stated", "The dimension.", formal("hyperplane_dimension", h == D + 1))'
USED = """theorem = rule("Radon's theorem", h == D + 1, coq="hyperplane_dimension")
claim("vc.used", "It exceeds D.", prove(h > D, given=theorem, witness={h: 4, D: 3}))"""


def ledger_of(root):
    build_cleanly(root)
    return json.loads((root / "_build" / "html" / "ledger.json").read_bytes())


def test_an_edited_proof_moves_its_claims_from_confirmed_to_trusted(tmp_path):
    root = make_book(tmp_path / "b", {"vc": page_of(SYMBOLS, STATED, USED)})
    proofs = shutil.copytree(find_folder(), root / "book" / "formal")
    before = ledger_of(root)
    assert [claim["confirmed_by"] for claim in before["claims"]] == [["coq"], []]
    assert before["trusted"] == []
    assert all("There exists" in claim["coq"]["hyperplane_dimension"] for claim in before["claims"])

    with (proofs / "Sauer.v").open("a", encoding="utf-8") as imported:
        imported.write("Axiom anything : False.\n")
    after = ledger_of(root)
    assert [claim["confirmed_by"] for claim in after["claims"]] == [[], []]
    assert sorted(after["trusted"]) == ["Radon's theorem", "The dimension."]
