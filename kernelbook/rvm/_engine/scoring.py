"""The factors S and Q of every weight, from one pass over the design matrix."""

import numpy as np
from scipy.linalg import blas

from kernelbook._typing import Array, Indices, Mask
from kernelbook.rvm._engine.likelihoods import Basis, Categorical, Gaussian, Model
from kernelbook.rvm._engine.problem import Problem

_ROUNDING_SHARE = 1e-26  # of a column's squared norm, about what rounding its entries leaves


class RegressionScorer:
    """Remembers the product of each column in the model with all others, which β only scales."""

    def __init__(self, problem: Problem, likelihood: Gaussian, whole: Basis | None) -> None:
        self._problem, self._likelihood = problem, likelihood
        if whole and whole.gram is not None and whole.projection is not None:
            self._projection, self._known, self._overlap = whole.projection, whole.index, whole.gram
        else:
            self._projection = self._products(likelihood.t[None])[0]
            self._known, self._overlap = np.empty(0, np.intp), np.empty((0, problem.n_weights))

    def _products(self, rows: Array) -> Array:
        return self._problem.design.multiply(rows * self._likelihood.weights)

    def _among(self, index: Indices, others: Indices) -> Mask:
        is_other = np.zeros(self._problem.n_weights, dtype=bool)
        is_other[others] = True
        return is_other[index]

    def factors(self, model: Model) -> tuple[Array, Array, Array]:
        """Return S, Q and the diagonal of G."""
        index, beta = model.basis.index, model.beta
        new = ~self._among(index, self._known)
        if new.all():
            overlap = np.empty((len(index), len(self._projection)))
        else:
            overlap = self._overlap.take(self._known.searchsorted(index), axis=0, mode="clip")
        if new.any():
            overlap[new] = self._products(model.basis.values[new])
        self._known, self._overlap = index, overlap
        whitened = blas.dtrmm(1.0, model.root.T, overlap.T, side=1).T if len(index) else overlap
        S = beta - beta**2 * np.einsum("ki,ki->i", whitened, whitened)
        return S, beta * (self._projection - model.m @ overlap), np.full(len(S), beta)

    def pool(self, index: Indices) -> Basis:
        """Return the basis of the weights `index`, which include the model last scored."""
        values, known = self._problem.values(index), self._among(index, self._known)
        gram = np.empty((len(index), len(index)))
        overlap, new = self._overlap.take(index, axis=1), np.flatnonzero(~known)
        gram[known], gram[:, known] = overlap, overlap.T
        gram[new[:, None], new] = self._likelihood.basis(index[new], values[new]).gram
        return Basis(index, values, gram, self._projection[index])


class ClassifierScorer:
    """Starts afresh each time, because B moves with the model."""

    def __init__(self, problem: Problem, likelihood: Categorical) -> None:
        self._design, self._likelihood, self.pool = problem.design, likelihood, problem.basis

    def factors(self, model: Model) -> tuple[Array, Array, Array]:
        """Return S, Q and the diagonal of G."""
        design, likelihood, size = self._design, self._likelihood, len(model.m)
        residual, outputs = likelihood.residual(model.scores), likelihood.outputs(model.basis)
        probes = np.empty((len(residual), size + 1, design.n_rows))
        own_curvature = np.empty_like(residual)
        for k in range(len(residual)):
            curvature = likelihood.curvature(model.scores, k)
            own_curvature[k] = curvature[k]
            probes[k, :size] = model.root @ (model.basis.values * curvature[outputs])
            probes[k, size] = residual[k]
        S, Q, G_diagonal = np.empty((3, len(residual), design.n_columns))
        for span, tile in design.tiles():
            products = (probes.reshape(-1, design.n_rows) @ tile.T).reshape(len(S), size + 1, -1)
            G_diagonal[:, span] = own_curvature @ np.square(tile).T
            S[:, span] = G_diagonal[:, span] - np.square(products[:, :size]).sum(axis=1)
            Q[:, span] = products[:, size]
        return S.T.ravel(), Q.T.ravel(), G_diagonal.T.ravel()


def scorer(problem: Problem, whole: Basis | None = None) -> RegressionScorer | ClassifierScorer:
    """Return the scorer that suits the likelihood. `whole` is the basis of every weight."""
    if isinstance(problem.likelihood, Gaussian):
        return RegressionScorer(problem, problem.likelihood, whole)
    assert isinstance(problem.likelihood, Categorical)
    return ClassifierScorer(problem, problem.likelihood)


def unresolved_gain(problem: Problem, model: Model, blocked: Indices) -> float:
    """Return the most that a regression could gain from one of the `blocked` columns.

    The model explains them so nearly that Φ'Φ has lost what is left. A projection keeps it.
    """
    likelihood, size, ratio = problem.likelihood, len(model.m), 1.0
    if not (len(blocked) and isinstance(likelihood, Gaussian)):
        return 0.0
    if model.beta > 0.99 * likelihood.max_beta:  # the targets are fitted as closely as we try to
        return 0.0
    roots = np.sqrt(model.beta * likelihood.weights)
    basis = np.linalg.qr(np.hstack([model.basis.values * roots, np.diag(model.alpha**0.5)]).T)[0]

    def unexplained(values: Array) -> Array:
        padded = np.pad(values * roots, [(0, 0), (0, size)])
        return padded - (padded @ basis) @ basis.T

    residual, height = unexplained(likelihood.t[None])[0], max(size, 2**16 // len(roots), 1)
    for top in range(0, len(blocked), height):
        rest = unexplained(problem.design.take(blocked[top : top + height]))
        s = np.einsum("in,in->i", rest, rest) + _ROUNDING_SHARE * model.beta
        ratio = max(ratio, float(((rest @ residual) ** 2 / s).max()))
    return float(ratio - 1 - np.log(ratio)) / 2
