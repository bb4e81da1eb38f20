"""Whatever is wrong with Numba, the estimators fit."""

import importlib
import os
import subprocess
import sys

import numpy as np
import pytest
from benchmarks.workloads import parabola
from numerics import close, outputs
from sklearn.base import clone

from kernelbook import RVC, RVR, SVC, KernelRidge, PegasosSVM
from kernelbook._shared import compiled

numba = pytest.importorskip("numba")


@pytest.mark.parametrize(
    ("model", "module", "function"),
    [
        (SVC(tol=1e-8), "kernels._tiles", "evaluate"),
        (KernelRidge(kernel="rbf"), "kernels._tiles", "evaluate"),
        (SVC(tol=1e-8), "svm._solver.inner", "descend"),
        (PegasosSVM(lam=0.1), "svm._pegasos.steps", "dense_steps"),
        (RVR(gamma=0.1), "rvm._engine.batches", "improve"),
        (RVC(gamma=0.1), "rvm._engine.tableau", "climb_in_place"),
        (RVC(gamma=0.1), "rvm._engine.likelihoods", "mode"),
    ],
)
def test_a_loop_that_does_not_compile_is_replaced_by_its_twin(model, module, function, monkeypatch):
    X, _, y, _ = parabola(200 if function == "mode" else 1100, 2)
    expected = outputs(clone(model).fit(X, y), X[:20])
    twin = importlib.import_module(f"kernelbook.{module}_compiled")
    monkeypatch.setattr(twin, function, numba.njit(lambda *arguments: np.no_such_function()))
    monkeypatch.setattr(compiled, "_broken", set())
    with pytest.warns(UserWarning, match="Numba could not compile") as caught:
        close(outputs(model.fit(X, y), X[:20]), expected, 1e-3)
    assert len(caught) == 1


PROGRAM = """
import numpy as np, kernelbook as kb
X = np.random.default_rng(0).normal(size=(1100, 2))
print(*(model.fit(X, X[:, 0] > 0).score(X, X[:, 0] > 0) > 0.7 for model in [{}]))
"""


@pytest.mark.parametrize(
    ("setting", "models"),
    [
        ({"NUMBA_DISABLE_JIT": "1"}, "kb.SVC(), kb.KernelRidge(kernel='rbf'), kb.PegasosSVM()"),
        # The only place that this locator offers is the variable NUMBA_CACHE_DIR.
        (
            {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "NUMBA_CACHE_DIR": ""},
            "kb.RVR(gamma=0.3)",
        ),
    ],
    ids=["no compiler", "no cache"],
)
def test_a_restricted_numba(setting, models):
    command = [sys.executable, "-W", "error::UserWarning", "-c", PROGRAM.format(models)]
    assert set(subprocess.check_output(command, env=os.environ | setting, text=True).split()) == {
        "True"
    }


def test_a_wait_for_the_compiler_is_explained(caplog):
    def loop():
        return 1

    loop.__module__ = compiled._twin("kernelbook.svm._solver.inner").__name__
    compiled._say_why.cache_clear()
    with caplog.at_level("INFO", "kernelbook"):
        numba.njit(lambda: 0)()
        assert not caplog.text
        numba.njit(loop)()
    assert "compiling its inner loops" in caplog.text
