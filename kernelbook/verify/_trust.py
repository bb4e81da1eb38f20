"""Which code a reader relies on, for each thing that a verdict says.

A module is trusted if a fault in it can falsify a verdict. That is all but UNTRUSTED.
"""

from collections.abc import Iterable
from pathlib import Path

# Paths start in this folder, and those that begin with "/" at the package's root.
TRUSTED = {
    "A proved statement is true": (
        *("_prover/", "_proofs", "_induction", "_dual", "_equivalence", "_solve", "_check"),
        *("_syntax/tree", "_syntax/binding", "_syntax/problem", "_syntax/theorem"),
        *("_syntax/storing", "_language/intervals", "_syntax/errors", "_syntax/limits"),
        *("_syntax/polynomials", "_core/"),
    ),
    "What is printed is what was typed and proved": (
        *("_language/formula", "_language/symbols", "_language/functions", "_language/chance"),
        *("_language/applied", "_language/displays", "_syntax/latex", "_syntax/names"),
        *(
            "_syntax/sizes",
            "_syntax/reading",
            "_syntax/plain",
            "_syntax/display",
            "_verdict",
            "_claim",
        ),
        *("__init__", "_language/products", "_limit", "_simplify", "_public"),
    ),
    "Text means what it says": ("_reader/", "_text"),
    "A counterexample, a numerical check or a tie to the library is real": (
        *("_language/evaluate", "_language/calculate", "_testing/", "_numeric", "_syntax/examples"),
    ),
    "A formula is the one that Coq proved": ("_formal/", "_coq"),
    "z3 and FLINT confirm it": (
        *("_confirm/", "_second_opinion", "/publish/_confirm", "/publish/_confirmed"),
    ),
    "The page and the ledger show the verdict that was given": (
        *("/_markup", "/publish/_sphinx/marks/", "/publish/_sphinx/ledger"),
        *("/publish/_sphinx/ledger_page", "/publish/_run/cache"),
        *("/publish/_inline", "/publish/_recall", "/publish/_values"),
        *("/_pages/relations", "/publish/marks"),
    ),
}
# These propose what the prover then checks, or word a failure. A fault can only lose a proof.
UNTRUSTED = ("_search/", "_readback", "_advice", "_trust")


def files_of(names: Iterable[str]) -> list[Path]:
    """The source files of these modules and folders."""
    here = Path(__file__).parent
    return [
        path
        for name in names
        for path in (here.parent if name.startswith("/") else here).glob(
            name.lstrip("/") + ("**/*.py" if name.endswith("/") else ".py")
        )
    ]


def count_lines(names: Iterable[str]) -> int:
    """The length of these modules and folders, with their comments and blank lines."""
    return sum(path.read_bytes().count(b"\n") for path in files_of(names))
