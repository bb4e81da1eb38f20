"""Pairs of classes, the knockout and the joint machine."""

import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from kernelbook import SVC, set_memory_limit, svm
from kernelbook.datasets import make_checkerboard, make_three_classes
from kernelbook.kernels import Kernel, gaussian_kernel
from kernelbook.svm.multiclass import JointSVC, dag_predict, knockout

X, t = make_checkerboard(40)


def test_the_knockout_takes_one_duel_fewer_than_there_are_classes():
    strength, duels = np.random.default_rng(0).normal(size=(50, 6)), np.zeros(50)

    def first_wins(j, k, rows):
        duels[rows] += 1
        return strength[rows, j] > strength[rows, k]

    assert (knockout(first_wins, 50, 6) == strength.argmax(axis=1)).all()
    assert (duels == 5).all()


@pytest.mark.parametrize("kernel", ["rbf", "linear", "precomputed"])
def test_the_dag_follows_the_pairwise_scores(kernel):
    points, labels = make_blobs(100, centers=5, cluster_std=5, random_state=0)
    points = gaussian_kernel(points, points, 0.1) if kernel == "precomputed" else points
    model = SVC(kernel=kernel, decision_function_shape="ovo").fit(points, labels + 10)
    scores = np.zeros((100, 5, 5))
    scores[:, *np.triu_indices(5, 1)] = model.decision_function(points)
    for table, found in zip(scores, dag_predict(make_pipeline(model), points), strict=True):
        left = list(range(5))
        while len(left) > 1:
            left.pop(-1 if table[left[0], left[-1]] > 0 else 0)
        assert found == left[0] + 10
    with pytest.raises(TypeError, match="SVC or NuSVC"):
        dag_predict(LinearSVC(), points)


def test_the_dag_applies_the_earlier_steps_of_a_pipeline():
    points = np.array([[1000.0], [1002.0], [1004.0]])
    pipeline = make_pipeline(StandardScaler(), SVC(kernel="linear", C=np.inf))
    assert dag_predict(pipeline.fit(points, list("abc")), points).tolist() == list("abc")


def test_whole_targets_that_look_like_a_regression_get_a_warning():
    pytest.importorskip("sklearn", minversion="1.7")  # whose warning this is
    with pytest.warns(UserWarning, match="number of unique classes"):
        SVC().fit(X[:24], np.arange(24))


@pytest.mark.parametrize("fit_intercept", [False, True])
def test_the_joint_machine_agrees_with_liblinear(fit_intercept):
    points, labels = make_three_classes(45)
    shared = {"C": 0.3, "fit_intercept": fit_intercept, "tol": 1e-8}
    ours = JointSVC(kernel="linear", **shared).fit(points, labels)
    peer = LinearSVC(multi_class="crammer_singer", max_iter=10**6, random_state=0, **shared)
    expected = peer.fit(points, labels).decision_function(points)
    assert ours.decision_function(points) == pytest.approx(expected, abs=1e-5)
    assert ours.certificate_.gap == pytest.approx(0, abs=1e-6)


def test_the_joint_machine_warns_when_it_stops_early():
    with pytest.warns(ConvergenceWarning, match="KKT gap"):
        JointSVC(max_iter=3).fit(X, t)


NOISY = np.random.default_rng(0).normal(size=(1000, 6))
SIGNS = np.sign(NOISY[:, 0] + np.random.default_rng(1).normal(size=1000))


def test_the_dag_breaks_a_tie_as_the_vote_does():
    model = SVC(kernel="linear", C=np.inf).fit([[-1.0], [1.0], [9.0]], list("abc"))
    assert dag_predict(model, [[0.0]]) == model.predict([[0.0]]) == "b"


def test_knockout_between_two_classes_is_the_machine_itself():
    model = svm.SVC().fit(NOISY[:40], SIGNS[:40])
    assert (dag_predict(model, NOISY) == model.predict(NOISY)).all()


def test_joint_machine_counts_its_classes_towards_the_memory_limit():
    previous = set_memory_limit(20)
    try:
        with pytest.raises(MemoryError, match="about 40 MB"):
            JointSVC().fit(NOISY, np.arange(1000) % 400)
    finally:
        set_memory_limit(previous)


def test_several_classes_share_a_kernel_function():
    named, function = (
        svm.SVC(kernel=kernel, gamma=0.4).fit(NOISY[:30], np.arange(30) % 3)
        for kernel in ("rbf", Kernel("rbf", 0.4))
    )
    np.testing.assert_allclose(function.dual_coef_, named.dual_coef_, atol=1e-6)
