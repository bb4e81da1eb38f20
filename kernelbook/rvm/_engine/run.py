"""One training run: its current model, the record of its steps, and its result."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from kernelbook._shared.checks import check_count, check_number
from kernelbook._shared.dense import SingularError
from kernelbook._shared.messages import Progress, warn_unconverged
from kernelbook._typing import Array, Indices
from kernelbook.rvm._engine.likelihoods import Basis, Model
from kernelbook.rvm._engine.problem import Problem
from kernelbook.rvm._formulas.factors import SMALLEST_PRIOR_SHARE

# A model whose log evidence is less certain than this is not accepted.
LARGEST_ROUNDING = 0.05
RESOLUTION = 4  # the smallest gain that counts, in rounding errors
# Nats. Chance alone offers nearly this much to a column that is too close to the model to be added.
_TOLERATED_UNRESOLVED = 1.0


@dataclass(frozen=True)
class Fit:
    """The result of a trainer, in the units of its arguments.

    Attributes
    ----------
    alpha : ndarray of shape (M,), or (M, n_classes) for a softmax model
        Infinite for a pruned weight; K entries are finite.
    beta : float or None
        None for a classifier.
    m : ndarray of shape (K,)
        The posterior mean or mode, in the order of ``alpha[np.isfinite(alpha)]``.
    Sigma_root : ndarray of shape (K, K)
        A matrix R with Σ = R'R.
    converged : bool
    evidence_trace, size_trace : ndarray of shape (n_steps + 1,)
        The log evidence and the number of weights at the start and after each step.
    beta_trace : ndarray of shape (n_steps + 1,) or None
    alpha_trace : ndarray of shape (n_steps + 1, M) or None
        Present if the trainer was asked to record it.
    """

    alpha: Array
    beta: float | None
    m: Array
    Sigma_root: Array
    converged: bool
    evidence_trace: Array
    size_trace: Indices
    beta_trace: Array | None
    alpha_trace: Array | None

    @property
    def active(self) -> Indices:
        """The columns in the model, in increasing order."""
        return np.unique(np.nonzero(np.isfinite(self.alpha))[0])

    @property
    def Sigma(self) -> Array:
        """The posterior covariance, of shape (K, K)."""
        return self.Sigma_root.T @ self.Sigma_root

    @property
    def log_evidence(self) -> float:
        """The final log evidence; for a classifier, its Laplace approximation."""
        return float(self.evidence_trace[-1])


class Run:
    """The current model of one training run, and the record of those before it."""

    model: Model

    def __init__(
        self,
        problem: Problem,
        default_alpha: float,
        tol: float,
        max_iter: int,
        record_alpha: bool = False,
        verbose: bool = False,
    ) -> None:
        self.problem = problem
        self._tol = check_number("tol", tol, "(0, inf)")
        self._max_iter = check_count("max_iter", max_iter)
        self._steps: list[tuple[float, int, float]] = []
        self._alphas: list[Array] | None = [] if record_alpha else None
        self.progress = Progress("RVM", verbose)
        alpha = (
            np.full(problem.n_weights, default_alpha) if problem.alpha is None else problem.alpha
        )
        index = np.isfinite(alpha).nonzero()[0]
        alpha = np.maximum(alpha[index], SMALLEST_PRIOR_SHARE * problem.beta)
        start = np.zeros(len(index))
        self.record(problem.likelihood.solve(problem.basis(index), alpha, problem.beta, start))

    @property
    def tol(self) -> float:
        """The smallest gain that is both wanted and larger than rounding."""
        return max(self._tol, self.resolution)

    @property
    def resolution(self) -> float:
        """The smallest gain that rounding could not explain."""
        return RESOLUTION * self.model.rounding

    @property
    def exhausted(self) -> bool:
        return self.steps_left <= 0

    @property
    def steps_left(self) -> int:
        return self._max_iter + 1 - len(self._steps)

    @property
    def alpha(self) -> Array:
        """Every precision, in standard units."""
        alpha = np.full(self.problem.n_weights, np.inf)
        alpha[self.model.basis.index] = self.model.alpha
        return alpha

    def record(self, model: Model, passed: Iterable[Sequence[float]] = ()) -> None:
        """Make `model` the current one. `passed` has the log evidence, size and β on the way."""
        self.model = model
        shift = self.problem.likelihood.count * math.log(self.problem.target_scale or 1)
        for evidence, size, beta in (*passed, (model.log_evidence, len(model.alpha), model.beta)):
            self._steps.append((evidence - shift, int(size), beta))
        if self._alphas is not None:
            self._alphas.append(self.alpha)
        if self.progress.is_due or len(self._steps) == 1:
            self._show("")

    def attempt(
        self,
        basis: Basis,
        alpha: Array,
        beta: float,
        slack: float = 0.0,
        guess: Array | None = None,
    ) -> bool:
        """Move to these hyperparameters unless the recomputed log evidence falls by over `slack`.

        `alpha` and `guess`, a starting point for a classifier's mode, cover all of `basis`.
        """
        if self.exhausted or not (alpha > 0).all():
            return False
        keep, start = np.isfinite(alpha), np.zeros(len(alpha)) if guess is None else guess
        try:
            model = self.problem.likelihood.solve(
                basis.select(keep), alpha[keep], beta, start[keep]
            )
        except SingularError:
            return False
        lowest = self.model.log_evidence - self.model.rounding - slack
        if model.log_evidence < lowest or model.rounding > max(
            LARGEST_ROUNDING, self.model.rounding
        ):
            return False
        self.record(model)
        return True

    def update_noise(self, tol: float) -> bool:
        """Re-estimate β if that gains more than `tol`, and return whether it moved."""
        model = self.model
        beta, gain = self.problem.likelihood.noise_move(model)
        if gain > max(tol, self.resolution):
            for share in (1, 1 / 2, 1 / 8):  # the direction is uphill, but the step can overshoot
                if self.attempt(
                    model.basis, model.alpha, model.beta * (beta / model.beta) ** share
                ):
                    return True
        return False

    def stop(self, gain: float, unresolved: Callable[[], float] = float) -> Self:
        """Judge the search. `gain` is the most that changing one precision still promises.

        `unresolved` finds the same for the moves that were beyond float64.
        """
        self._gain = max(gain, self.problem.likelihood.noise_move(self.model)[1])
        self._is_settled, self._unresolved = self._gain <= self.tol, unresolved
        self.is_cut_short = self.exhausted and not self._is_settled
        return self

    def continue_with(self, other: "Run") -> None:
        """Take on the steps and the verdict of a run that started from this one's model."""
        vars(self).update(vars(other), _steps=self._steps + other._steps)

    def result(self) -> Fit:
        """Return the current model in the caller's units, with a warning if the search failed."""
        gain = self._unresolved() if self._is_settled else self._gain
        converged = self._is_settled and gain <= max(_TOLERATED_UNRESOLVED, self._tol)
        self._show(", converged" if converged else ", stopped")
        if not converged:
            reason = (
                f"after max_iter={self._max_iter} steps. Raise max_iter or tol"
                if self.is_cut_short
                else "because no step could be confirmed; the basis functions may be nearly "
                "dependent. Use a narrower kernel (higher gamma) or a larger tol"
            )
            warn_unconverged(
                f"The relevance vector machine stopped {reason}, and standardize the features. "
                f"One more step promises {gain:.3g} in log evidence, against tol={self._tol:g}."
            )
        return self._in_callers_units(converged)

    def _in_callers_units(self, converged: bool) -> Fit:
        problem, model = self.problem, self.model
        units, scale = problem.weight_units, problem.target_scale
        evidence, sizes, betas = map(np.array, zip(*self._steps, strict=True))
        kept_units = units[model.basis.index]
        if np.count_nonzero(abs(np.log10(model.alpha) - 2 * np.log10(kept_units)) > 290):
            raise ValueError(
                "The targets and the basis functions differ so much in size that the precisions "
                "overflow. Standardize the features and the targets."
            )
        shape = (-1,) if problem.likelihood.n_outputs == 1 else (-1, problem.likelihood.n_outputs)
        return Fit(
            alpha=(self.alpha / units / units).reshape(shape),
            beta=None if scale is None else float(model.beta / scale**2),
            m=model.m * kept_units,
            Sigma_root=model.root * kept_units,
            converged=bool(converged),
            evidence_trace=evidence,
            size_trace=sizes,
            beta_trace=None if scale is None else betas / scale**2,
            alpha_trace=None if self._alphas is None else np.array(self._alphas) / units / units,
        )

    def _show(self, ending: str) -> None:
        if self.progress:
            (evidence, size, _), step = self._steps[-1], len(self._steps) - 1
            self.progress(f"step {step}: {size} weights, log evidence {evidence:.4f}{ending}")
