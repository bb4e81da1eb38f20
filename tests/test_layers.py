"""The package's layers, which CONTRIBUTING.md draws.

They also keep the checker's agreement with the library from being circular.
"""

import ast
import graphlib
import subprocess
import sys
from pathlib import Path

import pytest

import kernelbook

ROOT = Path(kernelbook.__file__).parent
MODULES = {
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.rglob("*.py")
}
TOOLS = {"_inpage", "_jupyter", "_pages", "verify", "plots", "publish", "workbook"}
# Each part may import only those in later groups.
LAYERS = {
    "kernelbook": [
        "publish",
        "_inpage",
        "workbook plots",
        "_pages _jupyter",
        "_search",
        "verify svm rvm ridge logistic perceptron theory datasets",
        "kernels",
        "_shared",
        "_markup _scopes _typing",
    ],
    "kernelbook.verify": [
        "_prover _reader",
        "_search",
        "_testing",
        "_confirm _formal _language",
        "_core",
        "_syntax",
    ],
    "kernelbook.verify._prover": ["matrices", "reals"],
    "kernelbook.svm": ["_solver _pegasos", "_smo", "_certificate", "_qp"],
    "kernelbook.rvm": ["_trainers", "_engine", "_formulas"],
}


def imports_of(module):
    """The full name of all that it imports, inside functions too."""
    for node in ast.walk(ast.parse(MODULES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{module} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


IMPORTS = {module: set(imports_of(module)) for module in MODULES}
# Our own modules that each imports.
GRAPH = {
    module: {n if n in MODULES else n.rpartition(".")[0] for n in names} & MODULES.keys()
    for module, names in IMPORTS.items()
}


def imported_by(*packages):
    inside = [m for m in MODULES if f"{m}.".startswith(tuple(f"kernelbook.{p}." for p in packages))]
    assert inside
    return set().union(*map(IMPORTS.get, inside))


def parts_of(package, names):
    return {part_of(package, name) for name in names} - {None}


def part_of(package, module):
    inside = module.startswith(f"{package}.")
    return module.removeprefix(f"{package}.").partition(".")[0] if inside else None


@pytest.mark.parametrize("package", LAYERS)
def test_a_layer_imports_only_those_below_it(package):
    depth = {part: k for k, group in enumerate(LAYERS[package]) for part in group.split()}
    folders = {path.parent.name for path in MODULES[package].parent.glob("*/__init__.py")}
    # A public folder may lie on top, with the loose modules.
    assert all(name in depth or (package != "kernelbook" and name[0] != "_") for name in folders)
    upward = [
        f"{module} imports {imported}"
        for module, found in GRAPH.items()
        for imported in found
        for ours, theirs in [(part_of(package, module), part_of(package, imported))]
        if ours in depth and theirs and theirs != ours and depth.get(theirs, -1) <= depth[ours]
    ]
    assert not upward


def test_no_import_goes_round_in_a_circle():
    graphlib.TopologicalSorter(GRAPH).prepare()


def test_the_checker_imports_no_numerical_package():
    assert parts_of("kernelbook", imported_by("verify")) == {
        "verify",
        "_typing",
        "_markup",
        "_scopes",
    }


def test_the_numerical_packages_import_no_tool():
    names = imported_by(*parts_of("kernelbook", MODULES) - TOOLS) | IMPORTS["kernelbook"]
    assert not parts_of("kernelbook", names) & TOOLS
    assert not {name.split(".")[0] for name in names} & {"sympy", "matplotlib", "sphinx"}


def test_scikit_learn_does_none_of_our_fitting():
    solvers = {"svm", "linear_model", "kernel_ridge", "gaussian_process", "calibration"}
    names = set().union(*IMPORTS.values())
    names = {name for name in names if not name.startswith("sklearn.gaussian_process.kernels.")}
    assert not parts_of("sklearn", names) & solvers


def test_the_second_checker_shares_only_the_trees():
    names = imported_by("verify._confirm")
    assert parts_of("kernelbook", names) == {"verify"}
    assert parts_of("kernelbook.verify", names) == {"_confirm", "_syntax"}
    names |= imported_by("verify._syntax")
    assert not [name for name in names if name.startswith(("sympy", "mpmath", "scipy"))]


def test_the_numerical_safety_net_takes_its_own_derivatives():
    assert "_core" not in parts_of("kernelbook.verify", imported_by("verify._language.evaluate"))


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, kernelbook; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "kernelbook" in loaded
    assert not {"scipy", "sklearn", "sympy", "matplotlib", "sphinx", "numba"} & set(loaded)


def test_the_build_reads_the_record_without_the_second_checker():
    code = "import sys, kernelbook.publish._sphinx, kernelbook.verify; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "kernelbook.verify._confirm.opinion" in loaded
    assert not {"z3", "kernelbook.verify._confirm.judge"} & set(loaded)


def test_the_checker_runs_on_numpy_and_sympy_alone():
    program = """
import sys
sys.modules.update(dict.fromkeys("scipy sklearn joblib matplotlib numba yaml IPython".split()))
from kernelbook.verify import claim, exp, prove, refute, scalar, size, sqnorm, vector
u, v, x = vector("u", size("N")), vector("v", size("N")), scalar("x")
checks = prove((u.T @ v) ** 2 <= sqnorm(u) * sqnorm(v)), refute(exp(x) > 1 + x)
print(*(check.level for check in checks), "kb-claim" in claim("a.b", "So.", *checks)._repr_html_())
"""
    assert subprocess.check_output([sys.executable, "-c", program]) == b"proved numeric True\n"
