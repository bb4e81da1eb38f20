"""A regression's compiled loops take the steps that their NumPy twins do."""

import numpy as np
import pytest
from numerics import close

from kernelbook import rvm
from kernelbook.kernels import gaussian_kernel
from kernelbook.rvm._engine import batches, tableau
from kernelbook.rvm._engine.design import Design
from kernelbook.rvm._engine.posterior import SUMMARY, new_space
from kernelbook.rvm._engine.problem import gaussian_problem, regression_problem
from kernelbook.rvm._engine.run import Run

njit = pytest.importorskip("numba").njit


def waves(seed, n_rows=120):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 2))
    return gaussian_kernel(X, X, 0.5), rng.normal(np.sin(2 * X[:, 0]) * X[:, 1], 0.2)


def improved(numba, problem, monkeypatch, max_iter=500, noise_first=False):
    monkeypatch.setenv("KERNELBOOK_NUMBA", numba)
    run = Run(problem, np.inf, 1e-4, max_iter)
    assert batches.improve(run, problem.basis(np.arange(problem.n_weights)), 1e-8, noise_first)
    return run


def assert_same_path(one, other):
    close(one._steps, other._steps, rtol=1e-6)
    close(1 / one.alpha, 1 / other.alpha, rtol=1e-4)
    for name in ("m", "root", "variance", "G_diagonal", "scores"):
        close(getattr(one.model, name), getattr(other.model, name), rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("noise_first", [False, True])
@pytest.mark.parametrize("fit_noise", [False, True])
def test_batches_noise_updates_and_slides_follow_one_path(fit_noise, noise_first, monkeypatch):
    slides, slide = [], batches._slide
    monkeypatch.setattr(batches, "_slide", lambda run: slides.append(slide(run)))
    for seed in range(6):
        (Phi, t), weights = waves(seed), np.random.default_rng(seed).uniform(0.5, 2, 120)
        problem = gaussian_problem(Design(Phi.__getitem__, 120, weights), t, weights, fit_noise)
        fast, slow = (improved(numba, problem, monkeypatch, 500, noise_first) for numba in "10")
        assert_same_path(fast, slow)
        assert (len({beta for _, _, beta in fast._steps}) > 1) == fit_noise
    assert slides


def test_both_stop_at_the_limit_on_steps(monkeypatch):
    problem = regression_problem(*waves(0), None, None, True)
    runs = [improved(numba, problem, monkeypatch, max_iter=3) for numba in "01"]
    assert_same_path(*runs)
    assert len(runs[1]._steps) == 4


def test_compiled_batches_resume_after_returning_to_python(largest_gain, monkeypatch):
    Phi, t = waves(1)
    monkeypatch.setattr(batches, "_STEPS_PER_CALL", 2)
    run = improved("1", regression_problem(Phi, t, None, None, True), monkeypatch)
    fit = run.stop(0.0).result()
    assert len(fit.evidence_trace) > 5 and (np.diff(fit.evidence_trace) > -1e-9).all()
    assert largest_gain(Phi, t, fit.alpha, np.eye(120) / fit.beta) < 1e-5


@pytest.mark.parametrize("numba", ["0", "1"])
def test_refused_batches_leave_the_model_that_is_recorded(numba, monkeypatch):
    # An overstated projection makes the tableau promise gains that the residuals then deny.
    monkeypatch.setenv("KERNELBOOK_NUMBA", numba)
    Phi, t = waves(2, 40)
    problem = regression_problem(Phi, t, None, 25.0, False)
    run, pool = Run(problem, np.inf, 1e-4, 500), problem.basis(np.arange(40))
    pool.projection[7] += 50
    assert batches.improve(run, pool, 1e-4) and not run.exhausted
    fit = run.stop(0.0).result()
    assert 7 not in fit.active and len(fit.active) > 2
    close(fit.log_evidence, rvm.log_evidence(Phi, t, fit.alpha, 25.0))
    close(fit.m, rvm.posterior(Phi, t, fit.alpha, 25.0)[0], rtol=1e-6)


def test_newtons_step_goes_uphill_where_the_evidence_curves_upwards():
    from kernelbook.rvm._engine import batches_compiled, posterior_compiled

    Phi, t = waves(0, 12)
    problem = regression_problem(Phi, t, np.geomspace(1e-2, 1, 12), 25.0, False)
    model = Run(problem, np.inf, 1e-4, 1).model
    z, W = model.m**2 * model.alpha, model.gamma
    assert (z < W / 2).any()  # a negative entry on the diagonal of the negated Hessian
    x = batches._newton_step(model)
    assert x @ (z - W) > 0 and x.min() >= -1
    space, data = new_space(12, 12), problem.likelihood.data(model.basis)
    assert posterior_compiled.posterior(data, space, model.alpha, model.beta, np.empty(SUMMARY))
    twin, room = np.empty(12), np.empty((2, 12, 12))
    njit(batches_compiled._newton_step.py_func)(space, 12, model.alpha, *room, twin)
    close(twin, x, rtol=1e-6)


@pytest.mark.parametrize("numba", ["0", "1"])
def test_a_batch_does_not_depend_on_when_its_saved_steps_are_applied(numba, monkeypatch):
    monkeypatch.setenv("KERNELBOOK_NUMBA", numba)
    problem = regression_problem(*waves(0), None, 25.0, False)
    model, pool = Run(problem, np.inf, 1e-4, 1).model, problem.basis(np.arange(120))
    results = []
    for room in (1, 7, 100):
        monkeypatch.setattr(tableau, "_SAVED_STEPS", room)
        climb = tableau.Tableau(problem.likelihood, pool, model).climb
        alpha, mean, finished = climb(np.zeros(120, bool), 60, 0.0)
        assert not finished
        results.append([1 / alpha, mean])
    close(results[:2], [results[2]] * 2, rtol=1e-6)


@pytest.mark.parametrize("cached_columns", [1030, np.inf])
@pytest.mark.parametrize("n_factors", [2, 4, 7])
def test_a_large_design_times_a_few_rows(n_factors, cached_columns):
    columns = np.random.default_rng(0).normal(size=(1101, 1051))
    design = Design(columns.__getitem__, 1101, np.ones(1051), cached_columns * 1051)
    rows, unit = columns[:n_factors], columns / np.linalg.norm(columns, axis=1)[:, None]
    assert design.n_floats > 1e6
    close(design.multiply(rows), rows @ unit.T, atol=1e-12)
