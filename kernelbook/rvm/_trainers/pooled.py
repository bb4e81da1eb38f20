"""The sequential algorithm arranged for speed, for regression and classification.

A round scores every weight in one pass over the design matrix, pools the model with the most
promising outsiders, and takes batches of greedy steps inside the pool. After its first round, a
small regression may put every column in one pool, and then needs a pass only to confirm the result.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from kernelbook._shared.dense import SingularError
from kernelbook._typing import Array, Indices
from kernelbook.rvm._engine.batches import improve
from kernelbook.rvm._engine.likelihoods import Basis
from kernelbook.rvm._engine.problem import Problem, classification_problem, regression_problem
from kernelbook.rvm._engine.run import Fit, Run
from kernelbook.rvm._engine.scoring import scorer, unresolved_gain
from kernelbook.rvm._formulas.factors import SMALLEST_NEW_SHARE, best_moves

# A pool takes so many outsiders for each weight in the model, and at least _CANDIDATES.
_CANDIDATES_PER_WEIGHT = 1.5
_CANDIDATES = 64
# One pool of every column can replace the later rounds of a regression with at most so many. That
# ends slightly lower on average, unless a usual pool would hold half of them or the model is small.
_LARGEST_WHOLE_POOL, _FEW_WEIGHTS = 200, 10
# A round ends at this share of the gain that it began with, or of 1 if that is less: fine work is
# wasted while much better columns may be waiting outside the pool.
_ROUND_SHARE = 0.03
# The last round's tolerance, as a share of `tol`.
_POLISH = 1e-3
# A second start: its number of weights, their prior precision as a share of the data's, and the
# lead in log evidence that it needs to replace the first.
_RIVAL_SIZE = 24
_RIVAL_PRIOR_SHARE = 1e-8
_RIVAL_LEAD = 1.0
# More rows support larger groups of columns, so a regression's last pool takes an outsider for so
# many of them, within limits on its outsiders and on their values.
_ROWS_PER_OUTSIDER, _LARGEST_GROUP, _GROUP_FLOATS = 8, 192, 2**20


def train_pooled(
    Phi: ArrayLike,
    t: ArrayLike,
    *,
    alpha: ArrayLike | None = None,
    beta: float | None = None,
    fit_noise: bool = True,
    tol: float = 1e-4,
    max_iter: int = 10_000,
    verbose: bool = False,
) -> Fit:
    """Maximize the evidence of a regression by batches of sequential steps, as `RVR` does.

    It stops on the same test as `train_sequential`, though perhaps at another local maximum.
    Without `alpha` it tries two starts: an empty model, and a few columns under a weak prior.
    Past 256 rows it also leaves a maximum if a group of columns helps where no single one does.

    Parameters
    ----------
    Phi : array of shape (N, M)
    t : array of shape (N,)
    alpha, beta, fit_noise, tol, verbose
        As for `train_sequential`.
    max_iter : int
        The most steps; each is a batch or an update of the noise.

    Returns
    -------
    Fit

    Examples
    --------
    >>> train_pooled([[1, 1], [1, -1], [1, 0]], [2.0, 2.1, 1.7]).active
    array([0])
    """
    problem = regression_problem(Phi, t, alpha, beta, fit_noise)
    return run_pooled(problem, tol, max_iter, verbose).result()


def train_classifier_pooled(
    Phi: ArrayLike,
    t: ArrayLike,
    *,
    alpha: ArrayLike | None = None,
    tol: float = 1e-4,
    max_iter: int = 10_000,
    verbose: bool = False,
) -> Fit:
    """Train a classifier as `train_pooled` does a regression, on the effective targets.

    This is `RVC`'s default. B is fixed during a batch. The result is a fixed point of
    re-estimation, near but not at a maximum of the Laplace evidence, so the trace may dip slightly.

    Parameters
    ----------
    Phi : array of shape (N, M)
    t : array of shape (N,)
        Classes numbered from 0. More than two give a softmax model.
    alpha : float or array of shape (M,) or (M, n_classes), optional
        The start. By default, the better of an empty model and a few columns under a weak prior.
    tol : float
        Stop when, with B fixed, changing one precision cannot add this much to the log evidence.
    max_iter : int
        The most batches.
    verbose : bool

    Returns
    -------
    Fit

    Examples
    --------
    >>> Phi = [[1, -2], [1, -1], [1, 1], [1, 2]]
    >>> train_classifier_pooled(Phi, [0, 0, 1, 1]).active
    array([1])
    """
    return run_pooled(classification_problem(Phi, t, alpha), tol, max_iter, verbose).result()


def run_pooled(problem: Problem, tol: float, max_iter: int, verbose: bool) -> Run:
    """Run rounds until no single step gains more than `tol`."""
    run, whole = Run(problem, np.inf, tol, max_iter, verbose=verbose), None
    moved, polished, from_nothing = True, False, problem.alpha is None
    is_regression = problem.target_scale is not None
    if is_regression and problem.likelihood.is_small and problem.n_weights <= _LARGEST_WHOLE_POOL:
        whole = problem.basis(np.arange(problem.n_weights))
        if from_nothing:
            run, from_nothing = _first_round(run, whole, tol, max_iter), False
        polished = problem.n_weights <= 2 * _CANDIDATES or len(run.model.m) <= _FEW_WEIGHTS
        if polished:
            improve(run, whole, _POLISH * run.tol)
    score = scorer(problem, whole)
    # Few rows seldom support a large group.
    is_large_regression = is_regression and not problem.likelihood.is_small
    tries_groups, n_rows = from_nothing and is_large_regression, problem.design.n_rows
    group_size = min(n_rows // _ROWS_PER_OUTSIDER, _LARGEST_GROUP, _GROUP_FLOATS // n_rows)
    while True:
        model, index, alpha = run.model, run.model.basis.index, run.alpha
        s, q, G_diagonal = score.factors(model)
        s[index], q[index] = model.factors
        best, gains = best_moves(alpha, s, q, G_diagonal)
        gain = max(float(gains.max()), problem.likelihood.noise_move(model)[1])
        settled = gain <= run.tol and bool(np.isfinite(best[index]).all())
        if run.exhausted or not moved or (settled and polished):
            blocked = ((s <= SMALLEST_NEW_SHARE * G_diagonal) & (alpha == np.inf)).nonzero()[0]
            return run.stop(gain, partial(unresolved_gain, run.problem, model, blocked))
        # The last round is a fine one, which follows ridges too flat for `tol` to see.
        pool_tol = _POLISH * run.tol if settled else max(_ROUND_SHARE * min(gain, 1), run.tol)
        ranking, n_useful = _rank_outsiders(s, q, G_diagonal, index)
        wants_group = settled and tries_groups
        outsiders = _candidates(ranking, n_useful, len(index), group_size if wants_group else 0)
        pool = score.pool(np.sort(np.append(index, outsiders)))
        if wants_group and _add_group(run, pool, tol, max_iter):
            polished = from_nothing = False
            continue
        moved, polished = improve(run, pool, pool_tol), settled
        if from_nothing:
            first, run = run, _better_start(run, ranking, pool_tol, tol, max_iter)
            if run is not first:
                moved, polished = True, False
        from_nothing = False


def _first_round(run: Run, whole: Basis, tol: float, max_iter: int) -> Run:
    """Take a regression's first round, for which the scores are just the projections.

    Its pool is the usual one. With every column, it would often beat a second start that goes on
    to a much higher maximum.
    """
    assert whole.projection is not None
    merit, pool_tol = run.model.beta * whole.projection**2, max(_ROUND_SHARE, run.tol)
    ranking, in_pool = (-merit).argsort(kind="stable"), np.zeros(len(merit), dtype=bool)
    in_pool[_candidates(ranking, int(np.count_nonzero(merit > 1)), 0)] = True
    improve(run, whole.select(in_pool), pool_tol)
    return _better_start(run, ranking, pool_tol, tol, max_iter)


def _rank_outsiders(
    s: Array, q: Array, G_diagonal: Array, in_model: Indices
) -> tuple[Indices, int]:
    """Sort by q² / s, which orders gains and near misses alike. Also count those that gain."""
    usable = s > SMALLEST_NEW_SHARE * G_diagonal + 1e-150
    usable[in_model] = False
    outsiders = np.flatnonzero(usable)
    merit = q[outsiders] ** 2 / s[outsiders]
    return outsiders[np.argsort(-merit, kind="stable")], int(np.count_nonzero(merit > 1))


def _candidates(ranking: Indices, n_useful: int, model_size: int, fewest: int = 0) -> Indices:
    """Choose a pool's outsiders. The best tend to be neighbours, so half come from lower down."""
    half = max(_CANDIDATES, fewest, int(_CANDIDATES_PER_WEIGHT * model_size)) // 2
    return np.concatenate([ranking[:half], _spread(ranking[half : max(2 * half, n_useful)], half)])


def _spread(ranking: Indices, count: int) -> Indices:
    if len(ranking) <= count:
        return ranking
    return ranking[np.arange(count) * (len(ranking) - 1) // (count - 1)]


def _better_start(run: Run, ranking: Indices, pool_tol: float, tol: float, max_iter: int) -> Run:
    """Return `run`, or a better first round that starts with several columns under a weak prior.

    The columns of a wide kernel are nearly parallel. They help only through their differences,
    which a model that grows one column at a time may never discover.
    """
    if len(run.model.m) >= _RIVAL_SIZE:
        return run
    problem = run.problem
    alpha = np.full(problem.n_weights, np.inf)
    alpha[_spread(ranking, _RIVAL_SIZE)] = _RIVAL_PRIOR_SHARE * problem.beta
    try:
        rival = Run(replace(problem, alpha=alpha), np.inf, tol, max_iter)
    except SingularError:
        return run
    # The columns are judged against the noise that they leave.
    improve(rival, rival.model.basis, pool_tol, noise_first=True)
    rival.progress = run.progress
    return rival if rival.model.log_evidence > run.model.log_evidence + _RIVAL_LEAD else run


def _add_group(run: Run, pool: Basis, tol: float, max_iter: int) -> bool:
    """Admit the pool's outsiders all at once, prune, and return whether that gave a better model.

    A wide kernel is nearly a polynomial, whose next degree only many columns together can reach.
    The sign of it is that under a weak prior they lower the noise by more than chance would.
    """
    problem, model = run.problem, run.model
    alpha = run.alpha
    alpha[pool.index] = np.minimum(alpha[pool.index], _RIVAL_PRIOR_SHARE * model.beta)
    try:
        crowded = problem.likelihood.solve(pool, alpha[pool.index], model.beta, model.m)
        beta, gain = problem.likelihood.noise_move(crowded)
        if beta < model.beta or gain < _RIVAL_LEAD:
            return False
        rival = Run(replace(problem, alpha=alpha, beta=beta), np.inf, tol, max_iter)
    except SingularError:
        return False
    improve(rival, pool, _ROUND_SHARE)
    if rival.model.log_evidence < model.log_evidence + _RIVAL_LEAD:
        return False
    return run.attempt(pool, rival.alpha[pool.index], rival.model.beta)
