"""Pairs of classes solved together give what each gives alone."""

import subprocess
import sys
from itertools import combinations

import numpy as np
import pytest
from benchmarks.workloads import friedman, parabola
from numerics import close, outputs
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.metrics.pairwise import pairwise_kernels

from kernelbook import SVC, SVR, NuSVC, NuSVR, OneClassSVM
from kernelbook.svm._batch import Batch
from kernelbook.svm._qp import fill
from kernelbook.svm._solver import inner, pairs

MODELS = [SVC(gamma=0.02), SVC(kernel="linear", C=0.1), SVC(gamma=0.02, C=1e-7), NuSVC(gamma=0.02)]


def clouds(n_rows, n_classes):
    X, y = make_blobs(n_rows, 3, centers=n_classes, cluster_std=4, random_state=0)
    return X + 500, y, np.random.default_rng(0).uniform(0.5, 2, n_rows)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("model", MODELS, ids=str)
def test_together_equals_alone(backend, model, form):
    X, y, weights = clouds(150, 5)
    model = clone(model).set_params(decision_function_shape="ovo").fit(form(X), y, weights)
    alone = [
        clone(model).fit(X[rows], y[rows], weights[rows])
        for pair in combinations(range(5), 2)
        for rows in [np.isin(y, pair)]
    ]
    close(model.decision_function(X), -np.transpose([m.decision_function(X) for m in alone]), 1e-6)
    close(model.decision_function(X[:1]), model.decision_function(X)[:1])
    close(model.certificate_[:2], np.sum([m.certificate_[:2] for m in alone], axis=0), 0, 1e-8)


@pytest.mark.parametrize("model", [*MODELS, SVC(kernel="poly", gamma=0.01, coef0=1)], ids=str)
def test_rows_computed_on_demand_give_what_the_whole_matrix_gives(model):
    X, y, weights = clouds(701, 3)
    X, model = (
        X - 500,
        clone(model).set_params(decision_function_shape="ovo").fit(X - 500, y, weights),
    )
    shape = {"gamma": model._gamma, "coef0": model.coef0, "filter_params": True}
    K = pairwise_kernels(X, metric=model.kernel, **shape)
    whole = clone(model).set_params(kernel="precomputed").fit(K, y, weights)
    close(model.decision_function(X), whole.decision_function(K), 1e-6)
    assert (model.predict(X[:40]) == [model.predict(x[None])[0] for x in X[:40]]).all()


@pytest.mark.parametrize("model", MODELS[::3], ids=str)
def test_few_small_pairs_need_a_machine_of_their_own(model, monkeypatch):
    X, y, _ = clouds(1400, 70)
    alone, fit_alone = [], Batch._fit_alone
    monkeypatch.setattr(Batch, "_fit_alone", lambda *a: alone.append(1) or fit_alone(*a))
    certificate = clone(model).fit(X, y).certificate_
    assert len(alone) < 0.05 * 70 * 69 / 2
    assert certificate.kkt_violation <= 1e-3 and certificate.gap < 0.01 * abs(certificate.dual)


def test_every_group_starts_as_it_would_alone():
    rng, sizes = np.random.default_rng(0), np.array([3, 1, 6, 4])
    boxes = [rng.uniform(0.2, 3, size) for size in sizes]
    totals = [rng.uniform(0.1, 1) * box.sum() for box in boxes]
    together = pairs._fill(
        np.hstack(boxes), np.repeat(totals, sizes), sizes.cumsum() - sizes, sizes
    )
    close(together, np.hstack(list(map(fill, boxes, totals))))


def test_equal_calls_give_equal_bits_whatever_the_process_did_before():
    code = """
import numpy as np, kernelbook as kb
X = np.random.default_rng(0).normal(size=(1500, 3))
y = X[:, 0] + X[:, 1] ** 2 > 1
def fit(n):
    models = kb.KernelRidge(kernel="rbf"), kb.SVC(), kb.NuSVR(), kb.PegasosSVM()
    fits = [model.fit(X[:n], y[:n]) for model in models]
    return [getattr(m, "decision_function", m.predict)(X).tobytes() for m in fits]
first = fit(150)
fit(1500)
assert fit(150) == first
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_first_small_ridge_does_not_load_numba():
    code = """
import sys, kernelbook as kb
from sklearn.datasets import load_iris
X, y = load_iris(return_X_y=True)
kb.KernelRidge(kernel="rbf").fit(X, y).predict(X)
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("build", [SVC, NuSVC, SVR, NuSVR, OneClassSVM])
def test_threads_change_no_bit(build):
    X, new, y, _ = (friedman if "SVR" in build.__name__ else parabola)(2501, 8)
    one, two = (outputs(build(n_jobs=n).fit(X, y), new) for n in (1, 2))
    assert (one == two).all()


def test_threads_change_no_bit_among_many_classes():
    X, y, _ = clouds(1500, 6)
    one, two = (SVC(n_jobs=n).fit(X, y).dual_coef_ for n in (1, 2))
    assert (one == two).all()


@pytest.mark.parametrize("build", [SVC, NuSVC, SVR, NuSVR, OneClassSVM])
def test_narrowing_to_the_unsettled_variables_reaches_the_same_optimum(backend, build, monkeypatch):
    X, new, y, _ = (friedman if "SVR" in build.__name__ else parabola)(280, 5)
    narrowed = build().fit(X, y)
    monkeypatch.setenv("KERNELBOOK_NUMBA", "0")
    monkeypatch.setattr(inner.Subproblem, "solve_narrowly", inner.Subproblem.solve)
    close(outputs(narrowed, new[:50]), outputs(build().fit(X, y), new[:50]), 1e-6)


@pytest.mark.parametrize(("n_rows", "n_classes"), [(300, 2), (400, 4), (1200, 2)])
def test_a_function_gives_what_the_named_kernel_gives(n_rows, n_classes):
    X, y, weights = clouds(n_rows, n_classes)
    X, weights[::17] = (X - 500) / 10, 0
    named, own = (
        SVC(kernel=kernel, degree=2, gamma=1, coef0=1, tol=1e-9).fit(X, y, weights)
        for kernel in ("poly", lambda A, B: (A @ B.T + 1) ** 2)
    )
    close(own.decision_function(X), named.decision_function(X), 1e-5)
    close(own.decision_function(X[:1]), named.decision_function(X[:1]), 1e-5)


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly", "sigmoid"])
@pytest.mark.parametrize(
    "model", [SVC(probability=True), NuSVC(nu=0.7), SVR(), OneClassSVM()], ids=str
)
def test_sparse_rows_computed_on_demand_give_what_dense_rows_give(model, kernel):
    X = sparse.random_array((300, 900), density=0.02, rng=0, format="csr")
    X = sparse.diags_array(np.arange(300) % 50 / 25) @ X  # some rows are empty
    y = np.digitize(X @ np.cos(np.arange(900)), [-0.3, 0.3])
    model = clone(model).set_params(kernel=kernel, gamma=0.01, coef0=0.2)
    fits = [clone(model).fit(form, y, np.arange(300) % 7 > 0) for form in (X, X.toarray())]
    close(*(outputs(fit, X.toarray()) for fit in fits), 1e-7)


@pytest.mark.parametrize("C", [0.1, np.inf])
def test_a_given_matrix_of_two_classes_is_solved_where_it_lies(C):
    X, _, y, _ = parabola(1000, 12)
    K, model = pairwise_kernels(X, metric="rbf", gamma=0.3), SVC(C=C, probability=True, gamma=0.3)
    given, computed = clone(model).set_params(kernel="precomputed").fit(K, y), model.fit(X, y)
    assert np.array_equal(given.support_, computed.support_)
    close(given.predict_proba(K), computed.predict_proba(X), 1e-6)
