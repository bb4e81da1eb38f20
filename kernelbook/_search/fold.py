"""One worker's share of a search: the candidates of one stage, on one fold."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property, partial
from numbers import Real
from traceback import format_exc
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection._validation import _score
from sklearn.pipeline import Pipeline
from sklearn.utils.metaestimators import _safe_split
from sklearn.utils.validation import _check_method_params, _num_samples

from kernelbook._search.plan import Candidate, Stage, last_step
from kernelbook._shared.memory import spare_floats
from kernelbook._shared.messages import Progress
from kernelbook._typing import Array, Indices, Matrix
from kernelbook.kernels._memo import Distances, Memo
from kernelbook.ridge import KernelRidge
from kernelbook.svm import SVC, SVR, NuSVC, NuSVR

Outcome = dict[str, Any]  # of one fit, as scikit-learn's searches record it


@dataclass(frozen=True)
class Job:
    """What every fold is given."""

    X: Matrix
    y: Any
    distances: Distances
    fit_params: dict[str, Any]
    scorer: Any
    score_params: dict[str, Any]
    scoring: Any
    failed_score: Any
    error_score: Any
    return_train_score: bool
    verbose: int


def run_fold(
    job: Job, stage: Stage, name: str, train: Indices, test: Indices
) -> list[tuple[int, Outcome]]:
    """Return each candidate's place in the grid, and its outcome on this fold."""
    progress, outcomes = Progress("KernelSearchCV", job.verbose), []
    total = sum(map(len, stage.chains))
    for candidate, outcome in _Fold(job, stage, train, test).outcomes():
        outcomes.append((candidate.place, outcome))
        if progress.is_due or job.verbose > 1 or len(outcomes) == total:
            report = f"; {candidate.parameters} scores {outcome['test_scores']}"
            progress(f"{name}: {len(outcomes)} of {total} fits{report * (job.verbose > 1)}")
    return outcomes


class _Fold:
    def __init__(self, job: Job, stage: Stage, train: Indices, test: Indices) -> None:
        self.job, self.stage, self.estimator = job, stage, clone(stage.estimator)
        self.train = np.asarray(train)
        self.rows = {"test": np.asarray(test)} | (
            {"train": self.train} if job.return_train_score else {}
        )
        self.head, self.head_params, self._is_uncapped = None, {}, False
        self.fit_params = _check_method_params(job.X, job.fit_params, self.train)
        if type(self.estimator) is Pipeline:
            prefix, given = f"{self.estimator.steps[-1][0]}__", self.fit_params
            self.head = self.estimator[:-1] if len(self.estimator) > 1 else None
            self.head_params = {n: v for n, v in given.items() if not n.startswith(prefix)}
            self.fit_params = {
                n[len(prefix) :]: v for n, v in given.items() if n.startswith(prefix)
            }
        self.score_params = {
            part: _check_method_params(job.X, job.score_params, rows)
            for part, rows in self.rows.items()
        }

    def _split(self, rows: Indices) -> tuple[Matrix, Any]:
        X, y = _safe_split(self.estimator, self.job.X, self.job.y, rows, self.train)
        return X, y

    @cached_property
    def _training(self) -> tuple[Matrix, Any, Distances, Indices]:
        """The rows that reach the machine, their targets, and where to find their distances."""
        X, y = self._split(self.train)
        if self.head is None:
            return X, y, self.job.distances, np.arange(_num_samples(self.job.X))[self.train]
        X = self.head.fit_transform(X, y, **self.head_params)
        return X, y, Distances(X), np.arange(len(self.train))

    @cached_property
    def _transformed(self) -> dict[str, tuple[Matrix, Any]]:
        """The rows to score, as they reach the machine, for the parts where that will do."""
        parts = {}
        for part, rows in self.rows.items() if _is_named(self.job.scoring) else ():
            with suppress(Exception):  # it recurs in scoring the pipeline, which reports it
                X, y = self._split(rows)
                parts[part] = (X if self.head is None else self.head.transform(X)), y
        return parts

    def outcomes(self) -> Iterator[tuple[Candidate, Outcome]]:
        for chain in self.stage.chains:
            self._memo: Memo | None = None
            self._held_out: Array | None = None
            self._n_fits = len(chain)
            # `clone` and `set_params` take as long as a small fit, so a chain calls them once.
            blank = clone(last_step(self.estimator)).set_params(**clone(chain[0].own, safe=False))
            last: tuple[Candidate, Outcome] | None = None
            for candidate in chain:
                if last and self._is_repeat(candidate, *last):
                    yield candidate, last[1] | {"fit_time": 0.0, "score_time": 0.0}
                else:
                    yield (last := (candidate, self._try(blank, candidate)))
            if self._memo:
                self._memo.close()

    def _is_repeat(self, candidate: Candidate, before: Candidate, outcome: Outcome) -> bool:
        """Once no multiplier is at its bound, a larger C has the same solution."""
        new, old = candidate.penalties, before.penalties
        C, old_C = new.pop("C", None), old.pop("C", None)
        is_larger = isinstance(C, Real) and isinstance(old_C, Real) and old_C <= C < 1e100
        is_known = self._is_uncapped and not outcome["fit_error"] and _is_named(self.job.scoring)
        return is_known and is_larger and all(new[name] is old[name] for name in new)

    def _try(self, blank: Any, candidate: Candidate) -> Outcome:
        job, machine, self._is_uncapped = self.job, object.__new__(type(blank)), False
        is_plain = all(
            isinstance(value, float | int | str | None) for value in vars(blank).values()
        )
        vars(machine).update(vars(blank) if is_plain else deepcopy(vars(blank)))
        vars(machine).update(candidate.penalties)
        outcome: Outcome = {f"{part}_scores": job.failed_score for part in self.rows}
        outcome |= {"fit_error": None, "score_time": 0.0}
        start = time.perf_counter()
        try:
            self._fit(machine)
        except Exception:
            if job.error_score == "raise":
                raise
            outcome["fit_error"] = format_exc()
        outcome["fit_time"] = time.perf_counter() - start
        for part in () if outcome["fit_error"] else self.rows:
            outcome[f"{part}_scores"] = self._score(machine, part)
            if part == "test":
                outcome["score_time"] = time.perf_counter() - start - outcome["fit_time"]
        return outcome

    def _fit(self, machine: Any) -> None:
        X, y, distances, places = self._training
        machine._memo = self._memo = self._memo or Memo(distances, places, self._n_fits)
        machine.fit(X, y, **self.fit_params)
        del machine._memo
        # A model that warned, of no margin or no convergence, depends on where the solver began.
        if getattr(machine, "fit_status_", 0) or not np.all(getattr(machine, "rho_", 1)):
            machine.fit(X, y, **self.fit_params)
        else:  # in the nu forms, C also sets the multipliers' sum
            self._is_uncapped = isinstance(machine, SVC | SVR) and self._memo.is_uncapped

    def _score(self, model: Any, part: str) -> Any:
        if part not in self._transformed and type(self.estimator) is Pipeline:
            earlier = [] if self.head is None else self.head.steps
            model = Pipeline([*earlier, (self.estimator.steps[-1][0], model)])
        X, y = self._transformed.get(part) or self._split(self.rows[part])
        name, quick = _USUAL_SCORES.get(type(model), (None, None))
        if quick and self.job.scoring in (None, name) and np.ndim(y) == 1:
            with suppress(Exception):  # as above
                return quick(
                    self._predict(model, X, part), np.asarray(y), **self.score_params[part]
                )
        return _score(model, X, y, self.job.scorer, self.score_params[part], self.job.error_score)

    def _predict(self, machine: Any, X: Matrix, part: str) -> Any:
        """Predict, from one block of Gaussian kernel values for the whole chain if that pays."""
        kernel, memo = machine._fitted_kernel, self._memo
        size = len(self.train) * len(self.rows[part]) * (8 + len(getattr(machine, "classes_", ())))
        is_worth = self._n_fits > 2 and memo and memo.holds_values and size < spare_floats()
        if not (part == "test" and kernel.kind == "rbf" and is_worth):
            return machine.predict(X)
        if self._held_out is None:
            self._held_out = kernel._values(*map(machine._check_new_rows, (self._training[0], X)))
        machine._held_out = self._held_out
        try:
            return machine.predict(X)
        finally:
            del machine._held_out


def _is_named(scoring: Any) -> bool:
    """A named score sees only predictions. A user's own must get the pipeline and the raw rows."""
    scores = scoring.values() if isinstance(scoring, dict) else [scoring]
    return not any(map(callable, scores))


def _accuracy(predicted: Any, y: Any, sample_weight: Any = None) -> float:
    if sample_weight is None:
        return np.count_nonzero(predicted == y) / len(y)
    return float(np.average(predicted == y, weights=sample_weight))


@np.errstate(all="raise")  # a constant target is left to scikit-learn's convention
def _r2(predicted: Any, y: Any, sample_weight: Any = None) -> float:
    mean = partial(np.average, weights=sample_weight)
    y = np.asarray_chkfinite(y, dtype=float)
    return float(1 - mean((y - predicted) ** 2) / mean((y - mean(y)) ** 2))


# scikit-learn's versions spend longer on checking the targets than a small fit takes.
_USUAL_SCORES: dict[type, tuple[str, Callable[..., float]]] = {
    **dict.fromkeys((SVC, NuSVC), ("accuracy", _accuracy)),
    **dict.fromkeys((SVR, NuSVR, KernelRidge), ("r2", _r2)),
}
