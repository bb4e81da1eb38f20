import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning

from kernelbook import rvm
from kernelbook.datasets import make_three_classes
from kernelbook.kernels import gaussian_kernel

SEQUENTIAL = [rvm.train_sequential, rvm.train_pooled]
REGRESSION = [*SEQUENTIAL, rvm.train_reestimate, rvm.train_em]
CLASSIFICATION = [rvm.train_classifier_pooled, rvm.train_classifier_reestimate]


def random_problem(seed, n_rows=40, n_columns=60):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(max(n_rows, n_columns), 1 + seed % 3))
    Phi = gaussian_kernel(X[:n_rows], X[:n_columns], rng.uniform(0.2, 2))
    if seed % 4 == 3:
        Phi = rng.normal(size=(n_rows, n_columns // 4))
    return Phi, np.sin(2 * X[:n_rows, 0]) + 0.3 * rng.normal(size=n_rows)


@pytest.mark.parametrize("train", [*SEQUENTIAL, rvm.train_reestimate])
def test_sine_solution(train, sine):
    fit = train(*sine)
    assert fit.converged and fit.active.tolist() == [1, 12, 36, 37]
    assert (round(fit.beta, 2), round(fit.log_evidence, 3)) == (33.26, 8.183)
    np.testing.assert_allclose(fit.alpha[fit.active], [10.2788, 0.6634, 1.3139, 11.0828], rtol=2e-3)


def test_reestimation_path_from_a_given_start(sine):
    fit = rvm.train_reestimate(*sine, alpha=1, beta=10, tol=1e-5)
    np.testing.assert_allclose(fit.evidence_trace[[1, 10, 100]], [5.329, 8.072, 8.180], atol=5e-4)
    np.testing.assert_allclose(fit.beta_trace[[0, 1, 10]], [10, 32.97, 33.31], atol=5e-3)
    assert fit.size_trace[0] == 51 and (np.diff(fit.size_trace) <= 0).all()


def test_em_climbs_steadily_but_more_slowly(sine):
    em, direct = (train(*sine, tol=1e-3) for train in (rvm.train_em, rvm.train_reestimate))
    assert (np.diff(em.evidence_trace) > -1e-10).all()
    assert 8.17 < em.log_evidence < 8.18275
    assert len(em.evidence_trace) > 5 * len(direct.evidence_trace)


@pytest.mark.parametrize(
    ("start", "columns", "evidence"),
    [(1, [86, 92, 95, 97, 190], -76.511), (0.01, [86, 87, 91, 92, 193], -76.653)],
)
def test_classifier_reaches_a_local_optimum_that_depends_on_the_start(
    checkerboard, start, columns, evidence
):
    fit = rvm.train_classifier_reestimate(*checkerboard, alpha=start)
    assert fit.active.tolist() == columns and round(fit.log_evidence, 3) == evidence
    np.testing.assert_allclose(rvm.classifier_update(*checkerboard, fit.alpha), fit.alpha, 1e-3)


@pytest.mark.parametrize("train", SEQUENTIAL)
@pytest.mark.parametrize("seed", range(8))
def test_no_single_step_gains_more_than_the_tolerance(train, seed, largest_gain):
    Phi, t = random_problem(seed)
    fit = train(Phi, t, tol=1e-5)
    assert largest_gain(Phi, t, fit.alpha, np.eye(len(t)) / fit.beta) < 1e-5
    noise = minimize_scalar(
        lambda x: -rvm.log_evidence_direct(Phi, t, fit.alpha, fit.beta * np.exp(x)), (-0.1, 0.1)
    )
    assert -noise.fun - fit.log_evidence < 2e-5  # the trainer estimates this gain with γ fixed
    assert (np.diff(fit.evidence_trace) > -1e-9).all()


@pytest.mark.parametrize("numba", ["0", "1"])
def test_pooled_fit_is_stationary_when_the_pool_is_a_small_part(numba, largest_gain, monkeypatch):
    monkeypatch.setenv("KERNELBOOK_NUMBA", numba)
    Phi, t = random_problem(2, n_rows=200, n_columns=600)
    fit = rvm.train_pooled(Phi, t)
    assert largest_gain(Phi, t, fit.alpha, np.eye(200) / fit.beta) < 1e-4


@pytest.mark.parametrize("seed", [0, 2])  # a model of few weights, and one of many
@pytest.mark.parametrize("n_columns", [128, 129, 200, 201])
def test_pooled_fit_is_stationary_around_the_sizes_of_a_single_pool(n_columns, seed, largest_gain):
    Phi, t = random_problem(seed, n_rows=150, n_columns=n_columns)
    fit = rvm.train_pooled(Phi, t)
    assert fit.converged and (len(fit.m) > 10) == (seed == 2)
    assert largest_gain(Phi, t, fit.alpha, np.eye(150) / fit.beta) < 1e-4


@pytest.mark.parametrize("train", REGRESSION)
def test_result_is_the_posterior_and_ignores_units(train):
    Phi, t = random_problem(3)
    fit = train(Phi, t)
    m, Sigma = rvm.posterior(Phi, t, fit.alpha, fit.beta)
    assert len(m) == fit.size_trace[-1] > 0
    np.testing.assert_allclose(fit.m, m)
    np.testing.assert_allclose(fit.Sigma, Sigma)
    assert fit.log_evidence == pytest.approx(rvm.log_evidence_direct(Phi, t, fit.alpha, fit.beta))
    column_units = np.logspace(-60, 60, Phi.shape[1])
    for unit in (1e-5, 1e4):
        scaled = train(Phi * column_units, t * unit)
        np.testing.assert_allclose(scaled.alpha, fit.alpha * (column_units / unit) ** 2, rtol=1e-5)
        assert scaled.beta * unit**2 == pytest.approx(fit.beta)


def test_recorded_steps_change_one_thing_each(sine):
    fit = rvm.train_sequential(*sine, tol=1e-3, record_alpha=True)
    changes = (fit.alpha_trace[1:] != fit.alpha_trace[:-1]).sum(axis=1)
    assert (changes + (np.diff(fit.beta_trace) != 0) == 1).all()
    steps = zip(fit.alpha_trace, fit.beta_trace, strict=True)
    np.testing.assert_allclose(
        [rvm.log_evidence_direct(*sine, *step) for step in steps], fit.evidence_trace
    )
    np.testing.assert_array_equal(np.isfinite(fit.alpha_trace).sum(axis=1), fit.size_trace)


@pytest.mark.parametrize("train", [*SEQUENTIAL, rvm.train_reestimate])
def test_one_column_with_known_noise_by_hand(train):
    # s = 2 and q = 4, so α = 4 / 14.
    fit = train([[1.0], [1.0]], [1.0, 3.0], beta=1, fit_noise=False)
    assert (fit.alpha[0], fit.beta) == pytest.approx((2 / 7, 1), rel=1e-4)
    assert train([[1.0], [1.0]], [1.0, -0.5], beta=1, fit_noise=False).active.size == 0


@pytest.mark.parametrize("train", REGRESSION)
@pytest.mark.parametrize("t", [np.zeros(20), np.full(20, 3.0), np.cos(np.arange(20.0) ** 2)])
def test_zero_and_repeated_columns_with_degenerate_targets(train, t):
    x = np.linspace(0, 1, 20)
    Phi = np.column_stack([0 * x, x**0, x**0, x, -2 * x])
    fit = train(Phi, t)
    assert fit.converged and 0 not in fit.active and 0 < fit.beta < np.inf
    assert np.mean((t - Phi[:, fit.active] @ fit.m) ** 2) <= np.var(t) * 1.1 + 1e-9


@pytest.mark.parametrize("train", CLASSIFICATION)
def test_classifier_is_stationary_on_its_effective_targets(train, checkerboard, largest_gain):
    Phi, t = checkerboard
    fit = train(Phi, t, tol=1e-6)
    w, Sigma = rvm.laplace_mode(Phi, t, fit.alpha)
    np.testing.assert_allclose(fit.m, w, rtol=1e-5)
    np.testing.assert_allclose(fit.Sigma, Sigma, rtol=1e-4, atol=1e-6)
    assert fit.log_evidence == pytest.approx(rvm.laplace_log_evidence(Phi, t, fit.alpha))
    t_hat, B = rvm.effective_targets(Phi, t, fit.alpha, w)
    offered = slice(None) if train is rvm.train_classifier_pooled else fit.active
    assert largest_gain(Phi[:, offered], t_hat, fit.alpha[offered], np.diag(1 / B)) < 1e-6
    assert fit.log_evidence > -77


@pytest.mark.parametrize("train", CLASSIFICATION)
def test_softmax_against_the_stacked_model(train, largest_gain):
    X, labels = make_three_classes(45)
    Phi = gaussian_kernel(X, X, 0.5)
    fit = train(Phi, labels, tol=1e-6)
    alpha, stacked = fit.alpha.ravel(), np.kron(Phi, np.eye(3))
    kept, A = stacked[:, np.isfinite(alpha)], np.diag(alpha[np.isfinite(alpha)])
    y = softmax((kept @ fit.m).reshape(-1, 3), axis=1)
    B = np.diag(y.ravel()) - np.outer(y, y) * np.kron(np.eye(45), np.ones((3, 3)))
    residual = (np.eye(3)[labels] - y).ravel()
    np.testing.assert_allclose(kept.T @ residual, A @ fit.m, atol=1e-6)
    np.testing.assert_allclose(fit.Sigma @ (kept.T @ B @ kept + A), np.eye(len(A)), atol=1e-6)
    height = np.log(y[np.arange(45), labels]).sum() - fit.m @ A @ fit.m / 2
    assert fit.log_evidence == pytest.approx(height + np.linalg.slogdet(A @ fit.Sigma)[1] / 2)
    # B is singular, so whiten within its range.
    values, vectors = np.linalg.eigh(B)
    root, vectors = np.sqrt(values[45:]), vectors[:, 45:]
    whitened = root[:, None] * (vectors.T @ stacked)
    t_hat = root * (vectors.T @ kept @ fit.m) + vectors.T @ residual / root
    offered = slice(None) if train is rvm.train_classifier_pooled else np.isfinite(alpha)
    assert largest_gain(whitened[:, offered], t_hat, alpha[offered], np.eye(90)) < 1e-6


@pytest.mark.parametrize("train", REGRESSION + CLASSIFICATION)
def test_running_out_of_steps_warns_at_the_callers_line(train, checkerboard):
    with pytest.warns(ConvergenceWarning, match="max_iter=2 .* promises") as caught:
        fit = train(*checkerboard, max_iter=2)
    assert not fit.converged and len(fit.evidence_trace) == 3
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda Phi, t: rvm.train_sequential(Phi, t[:9]), "one target per row"),
        (lambda Phi, t: rvm.train_em(Phi, t, alpha=[1, 2]), "each of the 51 columns"),
        (lambda Phi, t: rvm.train_em(Phi, t, alpha=0), "positive"),
        (lambda Phi, t: rvm.train_em(Phi, t, beta=-1), "beta must"),
        (lambda Phi, t: rvm.train_pooled(Phi, t, fit_noise=False), "give the noise"),
        (lambda Phi, t: rvm.train_pooled(Phi * np.nan, t), "NaN"),
        (lambda Phi, t: rvm.train_pooled(Phi * 1e200, t), "overflow"),
        (lambda Phi, t: rvm.train_pooled(Phi, t * 1e200), "Rescale"),
        (lambda Phi, t: rvm.train_pooled(Phi * 1e100, t * 1e-100), "precisions overflow"),
        (lambda Phi, t: rvm.train_classifier_pooled(Phi, np.sign(t)), "pass t > 0"),
    ],
)
def test_bad_input_names_its_cause(sine, call, message):
    with pytest.raises(ValueError, match=message):
        call(*sine)
