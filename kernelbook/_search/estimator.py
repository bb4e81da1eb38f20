"""The search itself: scikit-learn's, with the fits dealt out by fold instead of one by one."""

import time
from itertools import chain, product
from typing import Any, Self

from joblib import effective_n_jobs
from sklearn import get_config
from sklearn.base import clone, is_classifier
from sklearn.model_selection import GridSearchCV, ParameterGrid, check_cv
from sklearn.model_selection._validation import (
    _insert_error_scores,
    _warn_or_raise_about_fit_failures,
)
from sklearn.pipeline import Pipeline
from sklearn.utils import indexable
from sklearn.utils.parallel import Parallel, delayed

from kernelbook._search.fold import Job, Outcome, run_fold
from kernelbook._search.plan import Stage, stages
from kernelbook._shared.memory import get_memory_limit, under_limit
from kernelbook._typing import Matrix
from kernelbook.kernels._memo import Distances


class KernelSearchCV(GridSearchCV):
    """Grid search by cross-validation, whose fits share their work.

    It replaces scikit-learn's `GridSearchCV` for `SVC`, `NuSVC`, `SVR`, `NuSVR`, `OneClassSVM` and
    `KernelRidge`, alone or as the last step of a `Pipeline`. Any other estimator is searched as
    `GridSearchCV` would, with nothing shared.

    Parameters
    ----------
    estimator : estimator or Pipeline
    param_grid : dict, or list of dicts
        The values to try for each parameter.
    scoring, refit, cv, pre_dispatch, error_score, return_train_score
        As in `GridSearchCV`.
    n_jobs : int, optional
        How many of joblib's workers share the folds. Each keeps to the memory limit, and the
        scores do not depend on their number.
    verbose : int, default 0
        1 prints progress about once a second, and 2 prints every fit's score.

    Attributes
    ----------
    cv_results_ : dict of arrays of shape (n_candidates,)
        As in `GridSearchCV`. The time of shared work counts towards the first fit that needs it.
    best_estimator_ : estimator
        Fitted afresh to all rows.
    best_params_, best_score_, best_index_, scorer_, n_splits_, refit_time_, multimetric_
        As in `GridSearchCV`.
    classes_, n_features_in_, feature_names_in_
        Those of `best_estimator_`, where it has them.

    Notes
    -----
    In each fold, a pipeline's earlier steps are fitted once for each of their own settings. Fits
    that differ only in `C`, `nu`, `epsilon` or `alpha` share their kernel values, as far as the
    memory limit allows, and each SVM starts from the solution before it. Once no multiplier is at
    its bound, a larger `C` takes the same score without a fit. Kernel ridge with one target finds
    the solutions for every `alpha` in one Lanczos basis, where that is quicker than factorizing.
    Where a Gaussian kernel is dear, on sparse rows or more than 64 features, its distances serve
    every `gamma`, and every fold too if no step comes before it. Nothing that a fold's model uses
    depends on its held-out rows.

    Every fit meets its own `tol`, so scores agree with those of `GridSearchCV` as closely as two
    solutions within `tol` do. Where the start could change the answer, with the sigmoid kernel, a
    negative `coef0`, a set `max_iter`, a degenerate `nu` or a fit that does not converge, the SVM
    is fitted afresh. Your own kernel is taken to be positive semidefinite.

    Examples
    --------
    >>> from kernelbook import SVC
    >>> from kernelbook.datasets import make_checkerboard
    >>> grid = {"C": [0.01, 10], "gamma": [0.001, 0.5]}
    >>> KernelSearchCV(SVC(), grid).fit(*make_checkerboard()).best_params_
    {'C': 10, 'gamma': 0.5}
    """

    def fit(self, X: Matrix, y: Any = None, **params: Any) -> Self:
        """Score every candidate on every fold, and refit the best.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (N, D), or (N, N) if precomputed
        y : array of shape (N,) or (N, n_targets), optional
        **params
            For the estimator's `fit`, the scorer and the splitter, as in `GridSearchCV`: for
            instance `sample_weight` or `groups`, of shape (N,).

        Returns
        -------
        self
        """
        self._validate_params()
        grid = list(ParameterGrid(self.param_grid))
        plan = stages(self.estimator, grid)
        # Only the pipeline itself knows which of its steps asked for routed metadata.
        is_routed = params and get_config()["enable_metadata_routing"]
        if not plan or (is_routed and type(self.estimator) is Pipeline):
            super().fit(X, y, **params)
            return self
        scorer, metric = self._get_scorers()
        X, y = indexable(X, y)
        routed = self._get_routed_params_for_fit(params)
        cv = check_cv(self.cv, y, classifier=is_classifier(self.estimator))
        splits = list(cv.split(X, y, **routed.splitter.split))
        if not splits:
            raise ValueError("cv gave no splits. A generator of splits serves only one search.")
        scorers = getattr(scorer, "_scorers", None)  # by name, if there are several
        job = Job(
            X,
            y,
            Distances(X),
            routed.estimator.fit,
            scorer,
            routed.scorer.score,
            scoring=self.scoring,
            failed_score=dict.fromkeys(scorers, self.error_score) if scorers else self.error_score,
            error_score=self.error_score,
            return_train_score=self.return_train_score,
            verbose=self.verbose,
        )
        outcomes = self._evaluate(job, plan, splits)
        _warn_or_raise_about_fit_failures(outcomes, self.error_score)
        if callable(self.scoring):
            _insert_error_scores(outcomes, self.error_score)
        results = self._format_results(grid, len(splits), outcomes)
        is_multimetric = isinstance(outcomes[0]["test_scores"], dict)
        if callable(self.scoring) and is_multimetric:
            self._check_refit_for_multimetric(outcomes[0]["test_scores"])
            metric = self.refit
        if self.refit or not is_multimetric:
            self._choose(results, metric, job)
        self.cv_results_, self.scorer_ = results, scorers or scorer
        self.n_splits_, self.multimetric_ = len(splits), is_multimetric
        return self

    def _evaluate(self, job: Job, plan: list[Stage], splits: list[Any]) -> list[Outcome]:
        """Return the outcome of every fit, candidate by candidate."""
        n_workers = effective_n_jobs(self.n_jobs)
        # A chain is never cut, so that no fit's start depends on the number of workers.
        cuts = -(-2 * n_workers // (len(plan) * len(splits))) if n_workers > 1 else 1
        pieces = [
            stage._replace(chains=stage.chains[first::cuts])
            for stage in plan
            for first in range(min(cuts, len(stage.chains)))
        ]
        tasks, limit = list(product(range(len(splits)), pieces)), get_memory_limit()
        verbose = 10 * bool(self.verbose and n_workers > 1)  # a remote worker prints out of sight
        results = Parallel(self.n_jobs, pre_dispatch=self.pre_dispatch, verbose=verbose)(
            delayed(under_limit)(
                limit, run_fold, job, piece, f"fold {fold + 1} of {len(splits)}", *splits[fold]
            )
            for fold, piece in tasks
        )
        # The sort is stable, and the folds are already in order.
        return [outcome for _, outcome in sorted(chain(*results), key=lambda pair: pair[0])]

    def _choose(self, results: dict[str, Any], metric: str, job: Job) -> None:
        index = self._select_best_index(self.refit, metric, results)
        if self.refit:
            best = clone(self.estimator).set_params(**clone(results["params"][index], safe=False))
            start = time.perf_counter()
            self.best_estimator_ = best.fit(job.X, job.y, **job.fit_params)
            self.refit_time_ = time.perf_counter() - start
            if hasattr(best, "feature_names_in_"):
                self.feature_names_in_ = best.feature_names_in_
        self.best_index_, self.best_params_ = index, results["params"][index]
        if not callable(self.refit):
            self.best_score_ = results[f"mean_test_{metric}"][index]
