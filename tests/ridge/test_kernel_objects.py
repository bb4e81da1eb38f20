"""With a kernel object, the Gaussian process is scikit-learn's."""

import numpy as np
import pytest
from numerics import close, memory_limit
from sklearn import gaussian_process
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process.kernels import (
    RBF,
    ConstantKernel,
    DotProduct,
    ExpSineSquared,
    Matern,
    RationalQuadratic,
    WhiteKernel,
)

from kernelbook import GaussianProcessRegressor

rng = np.random.default_rng(0)
X, NEW = rng.uniform(-2, 2, (40, 2)), rng.uniform(-2, 2, (7, 2))
Y = np.column_stack([np.sin(2 * X[:, 0]) + X[:, 1], X.prod(axis=1)]) + rng.normal(0, 0.1, (40, 2))
KERNELS = [
    ConstantKernel() * RBF([1, 1]) + WhiteKernel(),
    2 * Matern(nu=2.5) + DotProduct(1, "fixed") + WhiteKernel(0.1),
    RationalQuadratic(alpha_bounds="fixed") ** 2 + WhiteKernel(0.1, "fixed"),
]


def both(*arguments, **settings):
    classes = (GaussianProcessRegressor, gaussian_process.GaussianProcessRegressor)
    return [build(*arguments, **settings) for build in classes]


def check_predictions(ours, theirs, new=NEW):
    for option in ({"return_std": True}, {"return_cov": True}):
        for a, b in zip(ours.predict(new, **option), theirs.predict(new, **option), strict=True):
            close(a, b, 1e-4)
    assert ours.sample_y(new, 3).shape == theirs.sample_y(new, 3).shape


@pytest.mark.parametrize("y", [Y[:, 0], Y[:, :1], Y], ids=["vector", "column", "two"])
@pytest.mark.parametrize("kernel", KERNELS)
def test_the_fit_is_scikit_learns(kernel, y):
    start = kernel.theta
    ours, theirs = (model.fit(X, y) for model in both(kernel, normalize_y=True))
    close(ours.kernel_.theta, theirs.kernel_.theta, 1e-3)
    close(ours.log_marginal_likelihood(), theirs.log_marginal_likelihood(), 1e-6)
    for a, b in zip(*(m.log_marginal_likelihood(start, True) for m in (ours, theirs)), strict=True):
        close(a, b, 1e-7)
    check_predictions(ours, theirs)
    assert ours.converged_ and (kernel.theta == start).all()


def test_no_kernel_means_a_scaled_gaussian():
    """The peer is told its kernel, since scikit-learn 1.6 does not fit its default one."""
    ours, theirs = (model.fit(X, Y[:, 0]) for model in both(None, alpha=0.01))
    theirs.set_params(kernel=ConstantKernel() * RBF()).fit(X, Y[:, 0])
    close(ours.predict(NEW), theirs.predict(NEW), 1e-4)


def test_restarts_find_a_period_far_from_the_start():
    x = np.linspace(0, 12, 50)[:, None]
    y = np.sin(2 * np.pi * x[:, 0] / 3) + np.random.default_rng(0).normal(0, 0.1, 50)
    kernel = ExpSineSquared(1, 4.5, "fixed", (2, 5))
    once = GaussianProcessRegressor(kernel, alpha=0.01, optimizer=None).fit(x, y)
    ours, theirs = (
        m.fit(x, y) for m in both(kernel, alpha=0.01, n_restarts_optimizer=12, random_state=0)
    )
    close([ours.kernel_.periodicity, theirs.kernel_.periodicity], 3, 0.05)
    assert ours.log_marginal_likelihood() > once.log_marginal_likelihood() + 10


@pytest.mark.parametrize("n_targets", [None, 2])
def test_before_fitting_it_is_the_prior(n_targets):
    check_predictions(*both(KERNELS[1], n_targets=n_targets))


@pytest.mark.parametrize(
    "model",
    [GaussianProcessRegressor(3 * RBF()), GaussianProcessRegressor(gamma=0.5, signal_variance=3)],
)
def test_prior_samples_have_the_prior_covariance(model):
    close(np.cov(model.sample_y(NEW, 40_000)), (3 * RBF())(NEW), 0.1)
    assert not hasattr(model, "kernel_")


@pytest.mark.parametrize("name", ["rbf", "poly", "laplacian"])
def test_a_named_kernel_has_an_equal_object(name):
    model = GaussianProcessRegressor(name, n_restarts_optimizer=1, random_state=0).fit(X, Y[:, 0])
    peer = both(model.kernel_, alpha=model.noise_variance_, optimizer=None)[1].fit(X, Y[:, 0])
    close(model.predict(NEW), peer.predict(NEW), 1e-6)


def test_a_custom_optimizer_is_obeyed():
    def stay(objective, start, bounds):
        return start + 0.5, objective(start + 0.5, eval_gradient=False)

    model = GaussianProcessRegressor(KERNELS[0], optimizer=stay).fit(X, Y)
    close(model.kernel_.theta, KERNELS[0].theta + 0.5)


def test_a_bound_that_binds_is_named_and_gradients_count_towards_the_memory_limit():
    with pytest.warns(ConvergenceWarning, match="length_scale lies at a bound"):
        GaussianProcessRegressor(RBF(20, (10, 30)), alpha=0.01).fit(X, Y)
    with memory_limit(2), pytest.raises(MemoryError, match="100 hyperparameters"):
        GaussianProcessRegressor(RBF(np.ones(100))).fit(np.tile(X, 50), Y)
