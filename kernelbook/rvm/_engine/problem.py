"""A trainer's arguments, checked and put in standard units."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_array

from kernelbook._shared.checks import check_number
from kernelbook._shared.memory import require_memory
from kernelbook._typing import Array, Indices
from kernelbook.rvm._engine.design import Design
from kernelbook.rvm._engine.likelihoods import Basis, Gaussian, Likelihood, categorical
from kernelbook.rvm._engine.low_rank import LowRankDesign

# Shares of the targets' variance. Without a floor, an exact fit has unbounded evidence.
_NOISE_FLOOR = 1e-6
_FIRST_NOISE = 0.1


@dataclass(frozen=True)
class Problem:
    """Columns of unit norm and targets of unit size, so that thresholds need no units."""

    design: Design
    likelihood: Likelihood
    alpha: Array | None = None  # the start, if the caller gave one
    beta: float = 1.0
    target_scale: float | None = None  # None for a classifier

    @property
    def n_weights(self) -> int:
        return self.design.n_columns * self.likelihood.n_outputs

    @property
    def weight_units(self) -> Array:
        """What turns each weight into the caller's units."""
        return (self.target_scale or 1) / self.design.norms.repeat(self.likelihood.n_outputs)

    def values(self, index: Indices) -> Array:
        """Return the basis functions of the weights `index`, if memory allows work on them."""
        design, n_outputs = self.design, self.likelihood.n_outputs
        require_room(len(index), design.n_rows, design.n_columns, n_outputs, design.n_floats)
        return design.take(index // n_outputs)

    def basis(self, index: Indices) -> Basis:
        return self.likelihood.basis(index, self.values(index))


def require_room(
    n_weights: int, n_rows: int, n_columns: int, n_outputs: int = 1, n_cached: int = 0
) -> None:
    """Refuse to work on `n_weights` weights at once if that would pass the memory limit."""
    require_memory(
        n_cached + n_weights * ((3 + n_outputs) * n_rows + 2 * n_columns + 7 * n_weights),
        f"A relevance vector machine with {n_weights:,} weights on {n_rows:,} rows",
        "Use solver='pooled', a wider kernel (lower gamma), or fewer rows.",
    )


def gaussian_problem(
    design: Design, t: Array, weights: Array, fit_noise: bool = True, offset: float = 0.0
) -> Problem:
    """Return the regression of ``t - offset`` on `design`."""
    peak = float(np.abs(t).max()) or 1.0
    if not 1e-140 < peak < 1e140:
        raise ValueError(
            f"The targets are of size {peak:.0e}, so their precision overflows. Rescale them."
        )
    t, shares = t - offset, weights / weights.sum()
    scale = peak * (math.sqrt(shares.dot(np.square(t / peak))) or 1.0)
    t = t / scale
    variance = float(shares.dot(np.square(t - shares.dot(t))))
    variance = max(variance, 1e-6)  # constant targets have only their size to go by
    rotated = design.rotate(t) if isinstance(design, LowRankDesign) else None
    likelihood = Gaussian(t, weights, 1 / (_NOISE_FLOOR * variance), fit_noise, rotated)
    return Problem(design, likelihood, beta=1 / (_FIRST_NOISE * variance), target_scale=scale)


def regression_problem(
    Phi: ArrayLike, t: ArrayLike, alpha: ArrayLike | None, beta: float | None, fit_noise: bool
) -> Problem:
    """Check the arguments of a regression trainer."""
    design, t = _check_data(Phi, t)
    problem = gaussian_problem(design, t, np.ones(len(t)), fit_noise)
    if beta is not None:
        beta = check_number("beta", beta, "(0, inf)")
        problem = replace(problem, beta=beta * (problem.target_scale or 1) ** 2)
    elif not fit_noise:
        raise ValueError("With fit_noise=False, give the noise precision as beta.")
    return _starting_at(problem, alpha)


def classification_problem(Phi: ArrayLike, t: ArrayLike, alpha: ArrayLike | None) -> Problem:
    """Check the arguments of a classification trainer."""
    design, t = _check_data(Phi, t)
    classes = np.unique(t)
    if len(classes) < 2 or not np.array_equal(classes, np.arange(len(classes))):
        raise ValueError(
            f"t must hold at least two classes, numbered 0, 1, ... without gaps; got {classes}. "
            "For labels -1 and +1, pass t > 0. RVC takes labels of any kind."
        )
    return _starting_at(Problem(design, categorical(t.astype(np.intp), np.ones(len(t)))), alpha)


def standard_arrays(problem: Problem) -> tuple[Basis, Array, Array, Array]:
    """Return the whole basis of a regression, with Φ, t and Φ'Φ in standard units."""
    basis = problem.basis(np.arange(problem.n_weights))
    assert isinstance(problem.likelihood, Gaussian) and basis.gram is not None
    return basis, basis.values.T, problem.likelihood.t, basis.gram


def _check_data(Phi: ArrayLike, t: ArrayLike) -> tuple[Design, Array]:
    matrix = check_array(Phi, dtype=np.float64, input_name="Phi")
    targets = check_array(t, dtype=np.float64, ensure_2d=False, input_name="t")
    if targets.shape != matrix.shape[:1]:
        raise ValueError(f"t has shape {targets.shape}; give one target per row, ({len(matrix)},).")
    require_memory(matrix.size, "Copying the design matrix", "RVR and RVC never store all of it.")
    return Design(lambda columns: matrix.T[columns], matrix.shape[1], np.ones(len(matrix))), targets


def _starting_at(problem: Problem, alpha: ArrayLike | None) -> Problem:
    if alpha is None:
        return problem
    start = np.asarray(alpha, dtype=float)
    shape = (problem.design.n_columns, problem.likelihood.n_outputs)
    if start.shape not in ((), shape[:1], shape) or not (start > 0).all():
        raise ValueError(
            f"alpha must be one positive number, or one for each of the {shape[0]} columns, with "
            f"np.inf to leave a column out; got shape {start.shape}, "
            f"least value {start.min(initial=np.inf)}."
        )
    start = np.broadcast_to(start.T, shape[::-1]).T.ravel()
    return replace(problem, alpha=start * problem.weight_units * problem.weight_units)
