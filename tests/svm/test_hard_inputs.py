"""Inputs that end in a certified fit, a warning that says what is wrong, or a clear error."""

import warnings

import numpy as np
import pytest
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from kernelbook import svm
from kernelbook.datasets import make_checkerboard, make_sine, overlapping_points
from kernelbook.kernels import gaussian_kernel
from kernelbook.svm import SVC, SVR, NuSVC, NuSVR, OneClassSVM

rng = np.random.default_rng(0)
X = rng.normal(size=(100, 2))
y = X[:, 0] + rng.normal(size=100) > 0
XOR = [[0, 0], [1, 1], [0, 1], [1, 0]], [0, 0, 1, 1]


@pytest.mark.parametrize("model", [SVC(kernel="linear"), SVR(kernel="linear")])
def test_bad_scaling_warns_with_the_gap_and_advice(backend, model):
    with pytest.warns(ConvergenceWarning, match="KKT gap of .*Scale the features"):
        model.fit(X * [1, 1e7], y)
    assert model.fit_status_ == 1


def test_huge_polynomial_kernel_is_solved():
    points = [[1, 99999], [2, 99999]]
    model = SVC(kernel="poly", degree=2, gamma=0.5).fit(points, [0, 1])
    assert model.decision_function(points) == pytest.approx([-1, 1], abs=1e-3)


def test_iteration_cap_warns():
    with pytest.warns(ConvergenceWarning, match="max_iter=5, with a KKT gap"):
        model = SVC(max_iter=5).fit(X, y)
    assert model.n_iter_.tolist() == [5] and model.certificate_.gap > 1


@pytest.mark.parametrize(
    ("kernel", "data"),
    [
        ({"kernel": "linear"}, XOR),
        ({"kernel": "linear"}, overlapping_points()),
        ({"kernel": "linear"}, (np.zeros((4, 1)), XOR[1])),
        ({"kernel": "poly", "coef0": 1}, make_checkerboard(3000)),
        ({"gamma": 1}, ([[0], [1], [1]], [0, 0, 1])),
        # Separable in exact arithmetic, but not in floating point.
        ({"gamma": 0.1}, make_checkerboard()),
        ({"gamma": 0.5}, make_checkerboard(1500)),
    ],
)
def test_hard_margin_without_a_solution_raises(backend, kernel, data):
    with pytest.raises(ValueError, match="not separable.*finite C"):
        SVC(C=np.inf, **kernel).fit(*data)


def test_hard_margin_on_a_singular_gram_matrix_is_returned_only_if_it_separates(backend):
    X, t = make_checkerboard()
    model = SVC(C=np.inf, gamma=0.5).fit(X, t)
    assert np.linalg.matrix_rank(gaussian_kernel(X, X, 0.5)) < 200
    assert (t * model.decision_function(X)).min() > 0.999


def test_infeasible_nu_is_refused_before_any_kernel_work():
    with pytest.raises(ValueError, match="at most 0.2,"):
        NuSVC(kernel=lambda *_: pytest.fail("kernel called")).fit(X, np.arange(100) < 10)


def test_nu_at_its_limit_puts_a_whole_class_at_the_bound():
    labels = np.argsort(np.argsort(X[:, 0])) < 10
    assert NuSVC(nu=0.2).fit(X, labels).n_support_[1] == 10
    assert len(OneClassSVM(nu=1).fit(X).support_) == 100


@pytest.mark.parametrize("model", [NuSVC(kernel="linear"), NuSVC(nu=0.2, gamma=0.5)])
def test_degenerate_nu_classifier_warns(model):
    with pytest.warns(UserWarning, match="degenerate.*Raise nu"):
        model.fit(*make_checkerboard())
    assert model.rho_.tolist() == [0]


def test_degenerate_nu_regression_warns():
    with pytest.warns(UserWarning, match="tube has no width"):
        model = NuSVR().fit(X, np.full(100, 3.0))
    assert (model.epsilon_, len(model.support_), *model.predict(X[:1])) == (0, 0, 3)


def test_tiny_c_is_a_rescaled_kernel():
    X, t = make_checkerboard()
    tiny = SVC(C=1e-9, gamma=0.5).fit(X, t)
    rescaled = SVC(kernel="precomputed").fit(1e-9 * gaussian_kernel(X, X, 0.5), t)
    assert tiny.support_.tolist() == rescaled.support_.tolist()
    assert tiny.support_.tolist() == SVC(C=1e-3, gamma=0.5).fit(X, t).support_.tolist()


@pytest.mark.parametrize(("factor", "shift"), [(1e-5, 0), (1e4, 0), (1e14, 0), (1, 1e6)])
def test_units_of_the_targets(factor, shift):
    X, t = make_sine()
    for make in (lambda s: SVR(C=s, epsilon=0.1 * s, gamma=20), lambda s: NuSVR(C=s, gamma=20)):
        plain, scaled = make(1).fit(X, t), make(factor).fit(X, factor * t + shift)
        assert scaled.support_.tolist() == plain.support_.tolist()
        assert (scaled.predict(X) - shift) / factor == pytest.approx(plain.predict(X), abs=1e-6)


def test_linear_machine_far_from_the_origin():
    expected = SVC(kernel="linear").fit(X, y).decision_function(X)
    shifted = SVC(kernel="linear").fit(X + 1e8, y)
    assert shifted.decision_function(X + 1e8) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
def test_empty_models_predict_a_constant(kernel):
    x = np.linspace(0, 1, 30)[:, None]
    t = np.sin(6 * x[:, 0])
    model = SVR(kernel=kernel, epsilon=5).fit(x, t)
    assert len(model.support_) == 0
    assert model.predict(x) == pytest.approx((t.min() + t.max()) / 2)
    assert SVR(kernel=kernel).fit([[0], [1]], [0, 0]).predict([[5]]) == pytest.approx(0)
    assert SVR(kernel=kernel).fit([[2]], [7]).predict([[5]]) == pytest.approx(7)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: SVC(kernel="precomputed").fit(X @ X.T, y).predict(np.eye(3)), r"\(3, 100\)"),
        (lambda: SVC(kernel="precomputed").fit(X, y), "square"),
        (lambda: SVC(kernel="precomputed").fit(np.tri(100), y), "not symmetric"),
        (lambda: SVC(kernel="radial").fit(X, y), "'linear', 'poly', 'rbf'"),
        (lambda: SVC(kernel="linear").fit(X * 1e100, y), "Standardize"),
        (lambda: SVC(C=0).fit(X, y), r"C must be a number in \(0, inf\]"),
        (lambda: SVC(C=1e308).fit(X, y), "range of floating point"),
        (lambda: SVC(max_iter=0).fit(X, y), "max_iter"),
        (lambda: SVC().fit(X, y, sample_weight=y), "two classes"),
        (lambda: SVC(class_weight={True: -1}).fit(X, y), "class_weight must be"),
        (lambda: SVC(class_weight="even").fit(X, y), "balanced"),
        (lambda: SVC(break_ties=True, decision_function_shape="ovo").fit(X, y).predict(X), "ovo"),
        (lambda: SVR(epsilon=-1).fit(X, y), "epsilon"),
        (lambda: SVR().fit(X, y * 1e200), "Standardize"),
        (lambda: OneClassSVM(nu=0).fit(X), "nu must be"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def degenerate_case(seed, sizes=(2, 3, 7, 40)):
    rng = np.random.default_rng(seed)
    N, D = rng.choice(sizes), rng.choice([1, 2, 10])
    X = rng.normal(size=(N, D))
    X = [X, X.round(), X[rng.integers(2, size=N)], 0 * X, X[:, :1] * np.ones(D)][rng.integers(5)]
    X = X * rng.choice([1e-8, 1, 1, 1, 1e3, 1e8], size=D) + rng.choice([0, 0, 1e4])
    C, nu = rng.choice([1e-12, 1e-3, 1, 1, 1e4, 1e12]), rng.choice([1e-6, 0.1, 0.5, 1])
    model = [SVC(C=C), SVC(C=np.inf), NuSVC(nu=nu), SVR(C=C), NuSVR(C=C, nu=nu), OneClassSVM(nu=nu)]
    model = model[rng.integers(6)].set_params(
        kernel=str(rng.choice(["linear", "poly", "rbf", "sigmoid"])),
        gamma=["scale", 1e-9, 1.0, 1e6][rng.integers(4)],
    )
    y = np.arange(N) % 2
    if isinstance(model, SVR | NuSVR):
        y = rng.normal(size=N) * rng.choice([0, 1e-6, 1, 1e6])
    return model, X, y, [None, 10 ** rng.uniform(-6, 3, N)][rng.integers(2)]


def check_degenerate_case(model, X, y, weights):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            model.fit(X, y, sample_weight=weights)
        except ValueError as error:
            assert any(cause in str(error) for cause in ("separable", "infeasible", "Standardize"))
            return
        scores = getattr(model, "decision_function", model.predict)(X)
    assert np.isfinite(scores).all() and not np.isnan(model.certificate_).any()
    messages = [str(warning.message) for warning in caught]
    assert all(" gap " in message or "degenerate" in message for message in messages), messages
    if not messages:
        # Scores far above 1 are held to the tolerance only relative to their size.
        size = np.abs(y).max() + (abs(model.intercept_[0]) if "nu" in model.get_params() else 0)
        size += getattr(model, "rho_", [0])[0]
        assert model.certificate_.kkt_violation <= 1e-3 * max(1, size)


@pytest.mark.parametrize("batch", range(4))
def test_degenerate_data_and_extreme_parameters(backend, batch):
    for seed in range(40 * batch, 40 * batch + 40):
        check_degenerate_case(*degenerate_case(seed))


NOISY = np.random.default_rng(0).normal(size=(1000, 6))
SIGNS = np.sign(NOISY[:, 0] + np.random.default_rng(1).normal(size=1000))


def test_warning_counts_the_pairs_and_points_at_the_caller():
    with pytest.warns(ConvergenceWarning, match="befell 3 of 3 pairs") as caught:
        model = svm.SVC(max_iter=2).fit(NOISY[:60], np.arange(60) % 3)
    assert caught[0].filename == __file__ and model.n_iter_.tolist() == [2, 2, 2]
    with pytest.warns(ConvergenceWarning, match=r"raise tol\.$"):
        model.fit(NOISY[:60], SIGNS[:60])


@pytest.mark.parametrize("unit", [1e-4, 1e4])
def test_nu_classifier_judges_its_margin_in_the_units_of_the_kernel(unit):
    plain, scaled = (
        svm.NuSVC(nu=0.8, kernel="linear").fit(u * NOISY[:60], SIGNS[:60]) for u in (1, unit)
    )
    assert scaled.rho_ / unit**2 == pytest.approx(plain.rho_) and plain.rho_ > 0


def test_sparse_rows_without_entries_give_a_constant():
    empty = sparse.csr_array((4, 3))
    assert svm.SVC().fit(empty, [0, 1, 1, 1]).predict(empty).tolist() == [1] * 4


def test_a_hard_margin_cut_short_by_the_caller_warns_instead_of_blaming_the_data():
    with pytest.warns(ConvergenceWarning, match="max_iter=1"):
        assert (
            svm.SVC(C=np.inf, max_iter=1).fit(NOISY[:60], SIGNS[:60]).certificate_.primal == np.inf
        )


@pytest.mark.parametrize("unit", [1e-6, 1.0, 1e6])
def test_a_hard_tube_is_judged_alike_in_any_unit_of_the_targets(unit):
    line = np.linspace(0, 1, 30)[:, None]
    model = SVR(kernel="linear", C=np.inf, epsilon=0.01 * unit, tol=1e-6)
    assert model.fit(line, unit * line[:, 0]).coef_.item() == pytest.approx(0.98 * unit, rel=1e-4)
    with pytest.raises(ValueError, match="No function of this kernel"):
        model.fit(line, unit * line[:, 0] ** 2)
