"""Seeded problems: every machine meets its KKT conditions and reaches other solvers' optimum."""

import numpy as np
import pytest
import sklearn.svm

from kernelbook import svm
from kernelbook._shared.compiled import numba_enabled
from kernelbook.kernels import gaussian_kernel
from kernelbook.kernels._gram import Gram

MACHINES = {
    "SVC": {"C": 2.0},
    "NuSVC": {"nu": 0.65},
    "SVR": {"C": 2.0, "epsilon": 0.2},
    "NuSVR": {"C": 2.0, "nu": 0.4},
    "OneClassSVM": {"nu": 0.3},
}
KERNELS = {
    "linear": {"kernel": "linear", "gamma": 1.0},
    "poly": {"kernel": "poly", "gamma": 0.2, "coef0": 1.0},
    "rbf": {"kernel": "rbf", "gamma": 0.4},
    "sigmoid": {"kernel": "sigmoid", "gamma": 0.02, "coef0": -0.5},
}


def problem(name, N, D, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(N, D))
    y = X[:, 0] + 0.4 * np.sin(2 * X[:, 1]) + 0.4 * rng.normal(size=N)
    return X + (name == "OneClassSVM"), np.sign(y) if name.endswith("SVC") else y


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("name", MACHINES)
def test_weighted_fit_is_optimal_and_matches_libsvm(backend, audit, name, kernel):
    for seed in range(2):
        X, y = problem(name, 60 + 50 * seed, 3 + seed, seed)
        weights = np.random.default_rng(seed).uniform(0.5, 2, len(X))
        settings = MACHINES[name] | KERNELS[kernel] | {"tol": 1e-6}
        ours = getattr(svm, name)(**settings).fit(X, y, weights)
        theirs = getattr(sklearn.svm, name)(**settings).fit(X, y, weights)
        violation, objective = audit(ours, X, y, weights)
        assert violation <= 1e-6
        unit = weights.sum() ** 2 if name == "NuSVC" else 1
        assert unit * np.array(ours.certificate_[:2]) == pytest.approx(-objective, rel=1e-6)
        if kernel != "sigmoid":  # which is indefinite, so that local optima may differ
            assert objective == pytest.approx(audit(theirs, X, y, weights)[1], rel=1e-6)
            method = "predict" if name.endswith("SVR") else "decision_function"
            expected = getattr(theirs, method)(X)
            assert getattr(ours, method)(X) == pytest.approx(expected, abs=1e-3 * np.ptp(expected))


@pytest.mark.filterwarnings("ignore:.*tube has no width")
@pytest.mark.parametrize(("kernel", "D"), [("rbf", 2), ("rbf", 12), ("linear", 4), ("poly", 3)])
@pytest.mark.parametrize("name", MACHINES)
def test_decomposition_meets_the_tolerance_on_every_row(backend, audit, name, kernel, D):
    X, y = problem(name, 1100 if name.endswith("SVR") else 2200, D, seed=D)
    model = getattr(svm, name)(**MACHINES[name], **KERNELS[kernel]).fit(X, y)
    violation, objective = audit(model, X, y)
    assert violation <= 1e-3
    unit = len(X) ** 2 if name == "NuSVC" else 1
    assert unit * model.certificate_.dual == pytest.approx(-objective, rel=1e-9)
    assert 0 <= model.certificate_.gap <= 2e-3 * abs(model.certificate_.dual)


@pytest.mark.parametrize("shrinking", [True, False])
@pytest.mark.parametrize("name", MACHINES)
def test_small_working_sets_reach_the_textbook_optimum(name, shrinking):
    X, y = problem(name, 150, 4, seed=7)
    qp = {
        "SVC": lambda: svm.svc_dual(y, 2.0),
        "NuSVC": lambda: svm.nu_svc_dual(y, 0.65),
        "SVR": lambda: svm.svr_dual(y, 2.0, 0.2),
        "NuSVR": lambda: svm.nu_svr_dual(y, 2.0, 0.4),
        "OneClassSVM": lambda: svm.one_class_dual(150, 0.3, 1.0),
    }[name]()
    expected = svm.smo(qp, gaussian_kernel(X, X, 0.4), tol=1e-8)
    model = getattr(svm, name)(**MACHINES[name], gamma=0.4, cache_size=0.01, shrinking=shrinking)
    assert model.fit(X, y).certificate_.dual == pytest.approx(expected.certificate.dual, rel=1e-9)
    assert sorted(model.support_) == np.flatnonzero(expected.coefficients).tolist()


def test_a_large_fit_stores_only_small_blocks(monkeypatch):
    sides, block = [], Gram.block
    monkeypatch.setattr(Gram, "block", lambda *a: sides.append(len(a[1])) or block(*a))
    svm.SVC(cache_size=1).fit(*problem("SVC", 3000, 5, seed=0))
    assert 8 * max(sides) ** 2 <= 2**20


@pytest.mark.skipif(not numba_enabled(), reason="NumPy's twin takes other steps")
@pytest.mark.parametrize("seed", range(6))
def test_an_optimum_of_zero_is_reached_without_chasing_rounding(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(600, 12)) @ rng.normal(size=(12, 16))
    model = svm.OneClassSVM(kernel="linear", nu=0.4).fit(X - X.mean(axis=0))
    assert np.abs(model.coef_).max() < 1e-9 and model.n_iter_ < len(X)
