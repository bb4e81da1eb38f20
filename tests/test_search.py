"""`KernelSearchCV` gives what `GridSearchCV` gives, with less work and without a leak."""

import gc
import pickle
import tracemalloc

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn.svm
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import FitFailedWarning
from sklearn.gaussian_process.kernels import RBF
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from kernelbook import (
    SVC,
    SVR,
    KernelRidge,
    KernelSearchCV,
    NuSVC,
    NuSVR,
    OneClassSVM,
    set_memory_limit,
)
from kernelbook.kernels._memo import Memo


def table(n_rows, n_features):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, n_features))
    return X, X[:, 0] + np.sin(2 * X[:, 1]) + rng.normal(0, 0.4, n_rows)


X, t = table(90, 3)
WIDE = table(90, 70)[0] + X[:, :1]
TWO, THREE = t > 0, np.digitize(t, [-0.6, 0.6])
WEIGHTS = np.arange(90) % 4 / 2
PRICES = {"C": [10, 0.01, 1], "gamma": ["scale", 0.05]}


def outputs(model, X, y=None):
    """A score that any change in the model moves."""
    values = getattr(model, "decision_function", model.predict)(X)
    return float(np.cos(np.arange(values.size)) @ values.ravel())


def assert_same(model, grid, X, y, fit=None, atol=1e-6, **options):
    options = {"cv": 3, "scoring": outputs} | options
    ours, theirs = (
        search(model, grid, **options).fit(X, y, **fit or {})
        for search in (KernelSearchCV, GridSearchCV)
    )
    assert list(ours.cv_results_) == list(theirs.cv_results_)
    assert {n for n in vars(ours) if n[0] != "_"} == {n for n in vars(theirs) if n[0] != "_"}
    assert np.isfinite(ours.cv_results_[list(ours.cv_results_)[-2]]).any()
    assert ours.cv_results_["params"] == theirs.cv_results_["params"]
    for name, values in theirs.cv_results_.items():
        if name.startswith("split"):
            np.testing.assert_allclose(ours.cv_results_[name], values, atol=atol, rtol=0)
    return ours, theirs


CASES = {
    "two classes": (SVC(), PRICES, X, TWO),
    "three classes": (SVC(), PRICES | {"class_weight": [None, {0: 3}]}, X, THREE),
    "hard margin": (SVC(gamma=3), {"C": [1, np.inf, 100]}, X, THREE),
    "far linear": (SVC(kernel="linear"), {"C": [0.1, 1]}, X + 1e5, THREE),
    "wide": (SVC(), PRICES, WIDE, THREE),
    "wide and far": (SVC(), PRICES, WIDE + 1e6, TWO),
    "sparse": (SVC(), PRICES, sparse.csr_array(WIDE * (WIDE > 1)), TWO),
    "lists": (SVC(), PRICES, WIDE.tolist(), TWO.tolist()),
    "kernels": (SVC(), {"kernel": ["poly", "sigmoid", "laplacian"], "C": [1, 9]}, X, TWO),
    "precomputed": (SVC(), {"kernel": ["precomputed"], "C": [0.1, 1]}, X @ X.T, THREE),
    "kernel object": (SVC(kernel=RBF()), {"kernel__length_scale": [1, 3], "C": [1, 5]}, X, TWO),
    "nu": (NuSVC(), {"nu": [0.6, 0.3, 0.45]}, X, TWO),
    "nu pairs": (NuSVC(), {"nu": [0.6, 0.3, 0.45]}, X, THREE),
    "tube": (SVR(), {"C": [0.1, 10], "epsilon": [0.5, 0.1]}, X, t),
    "fitted tube": (NuSVR(), {"C": [0.1, 3], "nu": [0.2, 0.4]}, X, t),
    "one class": (OneClassSVM(), {"nu": [0.5, 0.2]}, X, None),
    "ridge": (KernelRidge(), {"alpha": [0.1, 1], "kernel": ["rbf", "poly", "linear"]}, WIDE, X),
    "other estimator": (sklearn.svm.SVC(), {"C": [1, 2]}, X, TWO),
}


@pytest.mark.parametrize("case", CASES)
def test_every_model_is_the_one_that_a_fresh_fit_gives(case):
    assert_same(*CASES[case])


@pytest.mark.filterwarnings("ignore:The scoring")
@pytest.mark.parametrize("case", ["three classes", "wide", "tube", "ridge"])
def test_weights_reach_the_folds(case):
    assert_same(*CASES[case], fit={"sample_weight": WEIGHTS})


@pytest.mark.parametrize("labels", [THREE, pd.Series(np.array(["a", "b", "c"])[THREE])])
def test_accuracy_counts_weights(labels):
    assert_same(SVC(), PRICES, X, labels, {"sample_weight": WEIGHTS}, atol=1e-12, scoring=None)


def test_a_problem_too_large_to_solve_at_once_starts_warm_too():
    assert_same(SVR(tol=1e-7, cache_size=1), {"C": [0.3, 1]}, *table(800, 3), cv=2, atol=1e-4)


@pytest.mark.filterwarnings("ignore:The solver reached")
def test_a_fit_that_is_cut_short_gets_no_head_start():
    assert_same(SVC(max_iter=5), PRICES, X, TWO)


@pytest.mark.filterwarnings("ignore:nu=")
def test_a_classifier_without_a_margin_scores_as_it_does_alone():
    model, grid = NuSVC(kernel="linear"), {"nu": [0.1, 0.2]}
    ours, _ = assert_same(model, grid, X[:, 2:], THREE, atol=0)
    assert not ours.best_estimator_.rho_.any()


def test_the_scores_are_those_of_libsvm():
    ours = KernelSearchCV(SVC(), PRICES).fit(X, THREE)
    theirs = GridSearchCV(sklearn.svm.SVC(tol=1e-9), PRICES).fit(X, THREE)
    assert ours.best_params_ == theirs.best_params_
    for name in ("mean_test_score", "rank_test_score"):
        np.testing.assert_array_equal(ours.cv_results_[name], theirs.cv_results_[name])


@pytest.mark.parametrize(
    "options",
    [
        {"scoring": None, "return_train_score": True},
        {"scoring": ["roc_auc", "neg_log_loss"], "refit": "roc_auc"},
        {"scoring": {"own": outputs, "f1": "f1"}, "refit": lambda results: 2},
        {"scoring": lambda model, X, y: {"rows": X["a"].sum() * model[-1].C}, "refit": "rows"},
    ],
)
def test_a_pipeline_on_a_frame_with_groups_and_every_kind_of_score(options):
    frame = pd.DataFrame(X, columns=list("abc")).assign(kind=np.where(WEIGHTS > 0, "x", "y"))
    encode = make_column_transformer((OneHotEncoder(), ["kind"]), remainder="passthrough")
    pipeline = make_pipeline(encode, StandardScaler(), SVC(probability=True))
    grid = {"svc__C": [1, 0.1], "standardscaler": [StandardScaler(), "passthrough"]}
    fit = {"groups": np.arange(90) % 7, "svc__sample_weight": WEIGHTS}
    ours, theirs = assert_same(pipeline, grid, frame, TWO, fit, cv=GroupKFold(2), **options)
    assert ours.best_params_ == theirs.best_params_
    np.testing.assert_array_equal(ours.predict_proba(frame), theirs.predict_proba(frame))


def test_a_grid_may_replace_the_last_step():
    for other in (NuSVC(), DummyClassifier()):
        grid = [{"svc__C": [1, 2]}, {"svc": [other]}]
        assert_same(make_pipeline(StandardScaler(), SVC()), grid, X, TWO, scoring=None)


def test_routed_weights_reach_those_who_asked():
    with config_context(enable_metadata_routing=True):
        model = SVC().set_fit_request(sample_weight=True)
        for estimator, name in ((model, "C"), (make_pipeline(model), "svc__C")):
            assert_same(estimator, {name: [1, 9]}, X, TWO, {"sample_weight": WEIGHTS})


@pytest.mark.filterwarnings("ignore:One or more")
def test_a_failed_fit_is_reported_and_spoils_no_other():
    grid = {"C": [1, -1, "ten", 10]}
    with pytest.warns(FitFailedWarning):
        assert_same(SVC(), grid, X, TWO, scoring=["accuracy", "f1"], refit="f1")
    with pytest.raises(ValueError, match="C"):
        KernelSearchCV(SVC(), grid, error_score="raise").fit(X, TWO)
    with pytest.raises(ValueError, match="Invalid parameter 'c'"):
        KernelSearchCV(SVC(), {"c": [1]}).fit(X, TWO)


@pytest.mark.parametrize("points", [X, WIDE], ids=["narrow", "wide"])
@pytest.mark.parametrize("steps", [[], [StandardScaler()]], ids=["alone", "scaled"])
def test_held_out_rows_do_not_move_their_folds_model_by_one_bit(points, steps):
    def models(points, labels):
        found = []

        def keep(model, X, y):
            found.append((model[-1].dual_coef_.tolist(), model[-1].intercept_.tolist()))
            return 0

        # The other fold comes first, and trains on the rows that the last holds out.
        folds = [(np.arange(60), np.arange(60, 90)), (np.arange(30, 90), np.arange(30))]
        grid = {"svc__C": [0.1, 1], "svc__gamma": ["scale", "spread", 0.1]}
        search = KernelSearchCV(make_pipeline(*steps, SVC()), grid, scoring=keep, cv=folds)
        search.fit(points, labels)
        return found[:6], found[6:]

    spoilt, relabelled = points.copy(), THREE.copy()
    spoilt[:30], relabelled[:30] = 1e3 * spoilt[:30] + 1e4, 2 - THREE[:30]
    before, after = models(points, THREE), models(spoilt, relabelled)
    assert before[0] != after[0]
    assert before[1] == after[1]


@pytest.mark.parametrize("labels", [TWO, THREE])
def test_a_solution_that_still_holds_needs_no_more_steps(labels):
    def steps(search):
        grid, score = {"C": [1e3, 1e4]}, lambda model, X, y: model.n_iter_.max()
        return search(SVC(), grid, scoring=score).fit(WIDE, labels).cv_results_["mean_test_score"]

    assert steps(KernelSearchCV)[1] < steps(GridSearchCV)[1] / 10


@pytest.mark.parametrize(("build", "name"), [(SVR, "svr__C"), (KernelRidge, "kernelridge__alpha")])
def test_more_penalties_cost_no_more_kernel_values_or_transforms_in_training(build, name):
    calls = []

    def kernel(A, B):
        calls.append("kernel")
        return A @ B.T

    pipeline = make_pipeline(
        FunctionTransformer(lambda X: calls.append("step") or X), build(kernel=kernel)
    )
    search = KernelSearchCV(pipeline, {name: [1]}, scoring=lambda *_: 0, refit=False, cv=2)
    search.fit(X, t)
    once = calls.count("step"), calls.count("kernel")
    calls.clear()
    search.set_params(param_grid={name: [1, 2, 3, 4]}).fit(X, t)
    assert (calls.count("step"), calls.count("kernel")) == once


def test_under_a_low_memory_limit_it_stores_less_and_scores_the_same():
    points, targets = table(1200, 70)
    search = KernelSearchCV(SVC(tol=1e-6), {"C": [0.1, 1]}, cv=2, refit=False, scoring="roc_auc")
    free = clone(search).fit(points, targets > 0).cv_results_["mean_test_score"]
    previous = set_memory_limit(8)  # the distances alone would take 11 MB
    try:
        clone(search).fit(points, targets > 0)  # loads the compiled loops of this route
        tracemalloc.start()
        limited = search.fit(points, targets > 0).cv_results_["mean_test_score"]
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
        set_memory_limit(previous)
    assert peak < 8 * 2**20
    np.testing.assert_allclose(limited, free, atol=1e-4)


def test_workers_change_no_score():
    search = KernelSearchCV(SVC(), PRICES, scoring=outputs, cv=2)
    alone = clone(search).fit(WIDE, THREE).cv_results_
    with joblib.parallel_config(backend="threading"):
        shared = search.set_params(n_jobs=2).fit(WIDE, THREE).cv_results_
    for name in ("split0_test_score", "split1_test_score"):
        np.testing.assert_array_equal(shared[name], alone[name])


def test_it_is_silent_unless_asked_and_pickles_nothing_that_it_shared(capsys):
    search = KernelSearchCV(SVC(), PRICES, cv=2).fit(WIDE, TWO)
    assert not capsys.readouterr().out
    stored = pickle.dumps(search)
    assert b"_memo" not in stored
    np.testing.assert_array_equal(pickle.loads(stored).predict(WIDE), search.predict(WIDE))
    search.set_params(verbose=1).fit(WIDE, TWO)
    assert "fold 2 of 2: 6 of 6 fits" in capsys.readouterr().out


@pytest.mark.parametrize("build", [SVC, SVR])
def test_a_larger_c_is_not_fitted_once_no_multiplier_is_at_its_bound(build, monkeypatch):
    X = np.random.default_rng(0).normal(size=(60, 2))
    y, grid = 1.0 * (X[:, 0] > 0), {"C": [0.1, 1e4, 1e5, 1e6], "gamma": [3.0]}
    expected = GridSearchCV(build(), grid, cv=3).fit(X, y).cv_results_["mean_test_score"]
    fitted, fit = [], build.fit
    monkeypatch.setattr(build, "fit", lambda self, *data: fitted.append(self.C) or fit(self, *data))
    found = KernelSearchCV(build(), grid, cv=3, refit=False).fit(X, y).cv_results_
    assert fitted == [0.1, 1e4] * 3
    np.testing.assert_allclose(found["mean_test_score"], expected, atol=1e-8)


@pytest.mark.filterwarnings("ignore:The scoring")
@pytest.mark.parametrize("weights", [None, np.arange(600) % 4 / 2])
@pytest.mark.parametrize("has_intercept", [False, True])
@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
def test_one_basis_serves_every_ridge_penalty(kernel, has_intercept, weights, monkeypatch):
    X, t = table(600, 2)
    model = KernelRidge(kernel=kernel, gamma=0.1, fit_intercept=has_intercept)
    problem = model, {"alpha": [100, 0.01, 1, 10]}, X, t + 1e3 * has_intercept
    assert_same(*problem, fit={"sample_weight": weights}, atol=1e-7)
    monkeypatch.setattr(KernelRidge, "_fit_targets", None)
    KernelSearchCV(*problem[:2], refit=False, error_score="raise").fit(*problem[2:])


@pytest.mark.parametrize("scale", [0, 1, 1e-200])
@pytest.mark.parametrize("gamma", [0.01, 30])
def test_a_ridge_penalty_that_the_basis_cannot_serve_is_factored(gamma, scale):
    X, t = table(300, 2)
    model, grid = KernelRidge(kernel="rbf", gamma=gamma), {"alpha": [1e-6, 1e-3, 1e3]}
    assert_same(model, grid, X, scale * t, atol=1e-6 * scale)


@pytest.mark.parametrize("targets", [t, pd.Series(t), np.ones(90), (10 * t).astype(int)])
@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_r2_is_scikit_learns(targets, weights):
    assert_same(SVR(), PRICES, X, targets, {"sample_weight": weights}, atol=1e-9, scoring=None)


def test_a_search_leaves_no_matrix_for_the_garbage_collector():
    X = np.random.default_rng(0).normal(size=(60, 2))
    gc.collect()
    gc.disable()
    try:
        KernelSearchCV(SVC(), {"C": [1, 10], "gamma": [1, 2]}).fit(X, X[:, 0] > 0)
        assert not [each for each in gc.get_objects() if type(each) is Memo]
    finally:
        gc.enable()
