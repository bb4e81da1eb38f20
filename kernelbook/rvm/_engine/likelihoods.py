"""The Gaussian, logistic and softmax likelihoods, in the one form that the trainers need.

A model has K outputs: one for regression or two classes, otherwise one for each class. The weight
of column i in output k has the number ``i * K + k`` and a precision of its own. A row with weight
2 counts as two rows.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from kernelbook._shared.cholesky import cholesky, invert_triangle, solve
from kernelbook._shared.compiled import run_twin
from kernelbook._shared.dense import log_determinant
from kernelbook._typing import Array, Indices, Mask
from kernelbook.rvm._engine import posterior
from kernelbook.rvm._formulas.laplace import newton_maximize

_MOST_COMPILED = 100  # weights, past which LAPACK is quicker
# A classifier's row costs the square of the number of weights, and this much for its exponentials.
_SCORE_WORK, _MOST_COMPILED_WORK = 1000, 2**20
_MODE_TOL = 1e-13
_FEW_ROWS = 256  # on which long batches and trials of groups do not pay


@dataclass(frozen=True)
class Basis:
    """P weights and their basis functions as rows. For regression, also Φ'Φ and Φ't."""

    index: Indices
    values: Array
    gram: Array | None = None
    projection: Array | None = None

    def select(self, keep: Mask) -> "Basis":
        kept = keep.nonzero()[0]
        if len(kept) == len(keep):
            return self
        index, values = self.index[kept], self.values.take(kept, axis=0)
        if self.gram is None or self.projection is None:
            return Basis(index, values)
        return Basis(index, values, self.gram.take(kept, 0).take(kept, 1), self.projection[kept])


@dataclass(frozen=True)
class Model:
    """The posterior, exact or Laplace's, at one setting of the hyperparameters."""

    basis: Basis
    alpha: Array
    beta: float  # 1 for a classifier
    m: Array
    root: Array  # lower triangular, with Sigma = root.T @ root
    variance: Array  # the diagonal of Sigma
    G_diagonal: Array  # the data's part of the diagonal of the posterior precision
    scores: Array  # of shape (K, N)
    log_evidence: float
    rounding: float  # an estimate of the error in log_evidence

    @property
    def gamma(self) -> Array:
        return 1 - self.alpha * self.variance

    @property
    def factors(self) -> tuple[Array, Array]:
        """s and q of the weights in the model."""
        return 1 / self.variance - self.alpha, self.m / self.variance


class Likelihood(ABC):
    """The distribution of the targets given the scores."""

    n_outputs = 1

    def __init__(self, weights: Array) -> None:
        self.weights, self.count = weights, float(weights.sum())
        self.is_small = len(weights) <= _FEW_ROWS

    def basis(self, index: Indices, values: Array) -> Basis:
        """Prepare the weights `index`, whose basis functions are the rows of `values`."""
        return Basis(index, values)

    @abstractmethod
    def solve(self, basis: Basis, alpha: Array, beta: float, start: Array) -> Model:
        """Return the posterior for finite `alpha`; `start` is a guess at its mode."""

    @abstractmethod
    def quality(self, basis: Basis, model: Model) -> Array:
        """Return Q for each weight of `basis`, which includes the model's."""

    @abstractmethod
    def gram(self, basis: Basis, scores: Array, beta: float) -> Array:
        """Return G = Φ'BΦ, the negated Hessian of the log likelihood, in a new array."""

    def outputs(self, basis: Basis) -> Indices:
        """Return the output that each weight feeds."""
        return basis.index % self.n_outputs

    def noise_move(self, model: Model) -> tuple[float, float]:
        """Return the re-estimated β and the gain in log evidence to expect of it."""
        return model.beta, 0.0


def _assemble(
    basis: Basis, alpha: Array, beta: float, m: Array, L: Array, scores: Array, height: float
) -> Model:
    """Build a model from the mode, the factor of the precision and the log posterior there."""
    root = invert_triangle(L)
    variance, precision = np.square(root).sum(axis=0), np.square(L).sum(axis=1)
    evidence = height + float(np.log(alpha).sum() - log_determinant(L)) / 2
    rounding = posterior.ROUNDING * (float(precision @ variance) + abs(height) + scores.size)
    G_diagonal = np.maximum(precision - alpha, 0)
    return Model(basis, alpha, beta, m, root, variance, G_diagonal, scores, evidence, rounding)


class Gaussian(Likelihood):
    """Real targets with noise of precision β, which is at most `max_beta`.

    If the design's rows have been rotated, `rotated` holds the targets that go with them.
    """

    def __init__(
        self, t: Array, weights: Array, max_beta: float, fit_noise: bool, rotated: Array | None
    ) -> None:
        super().__init__(weights)
        self.t, self.max_beta, self.fit_noise = t, max_beta, fit_noise
        if rotated is not None:
            self.t, self.weights = rotated, np.ones(len(rotated))
        self._root_weights = None if (self.weights == 1).all() else np.sqrt(self.weights)

    def basis(self, index: Indices, values: Array) -> Basis:
        scaled = values if self._root_weights is None else values * self._root_weights
        return Basis(index, values, scaled @ scaled.T, values @ (self.weights * self.t))

    def gram(self, basis: Basis, scores: Array, beta: float) -> Array:
        assert basis.gram is not None
        return beta * basis.gram

    def quality(self, basis: Basis, model: Model) -> Array:
        assert basis.gram is not None and basis.projection is not None
        overlap = basis.gram.take(basis.index.searchsorted(model.basis.index), axis=0)
        return model.beta * (basis.projection - model.m @ overlap)

    def solve(self, basis: Basis, alpha: Array, beta: float, start: Array) -> Model:
        assert basis.projection is not None
        if len(alpha) <= _MOST_COMPILED:
            space, summary = (
                posterior.new_space(len(alpha), len(self.t)),
                np.empty(posterior.SUMMARY),
            )
            arguments = (self.data(basis), space, alpha, beta, summary)
            # If the factor does not exist, LAPACK says what is wrong.
            if run_twin(posterior.__name__, "posterior", *arguments):
                return self.unpack(basis, alpha, space, summary)
        ceiling = self.count * math.log(beta / (2 * math.pi))
        L = cholesky(self.gram(basis, self.t, beta) + np.diag(alpha))
        m = solve(L, beta * basis.projection)
        scores = m @ basis.values
        misfit = beta * self.weights @ (self.t - scores) ** 2 + alpha @ m**2
        height = float(ceiling - misfit) / 2
        return _assemble(basis, alpha, beta, m, L, scores[None], height)

    def data(self, basis: Basis) -> posterior.Data:
        """Return what compiled code needs to solve for any part of `basis`."""
        assert basis.gram is not None and basis.projection is not None
        return basis.gram, basis.projection, basis.values, self.t, self.weights, self.count

    @staticmethod
    def unpack(basis: Basis, alpha: Array, space: posterior.Space, summary: Array) -> Model:
        """Return the model that compiled code has left in `space`."""
        assert basis.gram is not None
        (_, work, vectors, scores), size = space, len(alpha)
        evidence, _, beta, rounding, _, _ = summary.tolist()
        m, variance, root = (
            vectors[0, :size],
            vectors[1, :size],
            work[:size, size + 1 : 2 * size + 1],
        )
        arrays = m, root.copy(), variance, beta * basis.gram.diagonal(), scores[None]
        return Model(basis, alpha, beta, *arrays, evidence, rounding)

    def noise_move(self, model: Model) -> tuple[float, float]:
        if not self.fit_noise:
            return model.beta, 0.0
        residual = self.t - model.scores[0]
        squares = float(self.weights.dot(residual * residual))
        determined = len(model.m) - float(model.alpha.dot(model.variance))
        # Fractional row weights can sum to less than the number of well-determined weights.
        freedom = max(self.count - determined, 1e-9 * self.count)
        beta = freedom / max(squares, freedom / self.max_beta)
        return beta, (freedom * math.log(beta / model.beta) - (beta - model.beta) * squares) / 2


class Categorical(Likelihood):
    """Class labels, whose posterior is approximated by a Gaussian at its mode."""

    def __init__(self, labels: Indices, weights: Array) -> None:
        super().__init__(weights)
        self._labels = labels

    @abstractmethod
    def log_likelihood(self, scores: Array) -> float:
        """Return ln p(t | scores)."""

    @abstractmethod
    def curvature(self, scores: Array, output: int) -> Array:
        """Return row `output` of each point's K by K block of B, of shape (K, N)."""

    @abstractmethod
    def residual(self, scores: Array) -> Array:
        """Return the derivative of the log likelihood in the scores, of shape (K, N)."""

    def quality(self, basis: Basis, model: Model) -> Array:
        return self._gradient(basis, model.scores)

    def _gradient(self, basis: Basis, scores: Array) -> Array:
        products = basis.values @ self.residual(scores).T
        return products[np.arange(len(products)), self.outputs(basis)]

    def solve(self, basis: Basis, alpha: Array, beta: float, start: Array) -> Model:
        if len(self.weights) * (len(alpha) ** 2 + _SCORE_WORK) <= _MOST_COMPILED_WORK:
            fixed = int(self.n_outputs == 1)  # the first of two classes, whose score is zero
            data = (basis.values, self.outputs(basis) + fixed, self._labels, self.weights)
            found = run_twin(
                __name__, "mode", *data, self.n_outputs + fixed, alpha, start, _MODE_TOL
            )
            if found and math.isfinite(found[0]):  # otherwise NumPy tries, or says what is wrong
                height, w, L, scores = found
                return _assemble(basis, alpha, beta, w, L, scores[fixed:], height)
        feeds = self.outputs(basis) == np.arange(self.n_outputs)[:, None]

        def value(w: Array) -> float:
            return self.log_likelihood((feeds * w) @ basis.values) - float(alpha @ w**2) / 2

        def slopes(w: Array) -> tuple[Array, Array]:
            scores = (feeds * w) @ basis.values
            gradient = self._gradient(basis, scores) - alpha * w
            return gradient, self.gram(basis, scores, beta) + np.diag(alpha)

        start = max(start, np.zeros(len(alpha)), key=value)
        w, L = newton_maximize(value, slopes, start, _MODE_TOL, cholesky, solve)
        return _assemble(basis, alpha, beta, w, L, (feeds * w) @ basis.values, value(w))


class Logistic(Categorical):
    """Labels 0 and 1, with one score."""

    def __init__(self, labels: Indices, weights: Array) -> None:
        super().__init__(labels, weights)
        self._sign = 2.0 * labels - 1

    def log_likelihood(self, scores: Array) -> float:
        margin = self._sign * scores[0]
        return float(self.weights @ (np.minimum(margin, 0) - np.log1p(np.exp(-np.abs(margin)))))

    def residual(self, scores: Array) -> Array:
        return self.weights * self._sign * expit(-self._sign * scores)

    def curvature(self, scores: Array, output: int) -> Array:
        odds = np.exp(-np.abs(scores))
        return self.weights * odds / (1 + odds) ** 2

    def gram(self, basis: Basis, scores: Array, beta: float) -> Array:
        scaled = basis.values * np.sqrt(self.curvature(scores, 0))
        return scaled @ scaled.T


class Softmax(Categorical):
    """Labels 0 to K - 1, with one score for each class and the full Hessian between them."""

    def __init__(self, labels: Indices, weights: Array, n_classes: int) -> None:
        super().__init__(labels, weights)
        self._is_label, self.n_outputs = labels == np.arange(n_classes)[:, None], n_classes

    @staticmethod
    def _probabilities(scores: Array) -> Array:
        odds = np.exp(scores - scores.max(axis=0))
        return odds / odds.sum(axis=0)

    def log_likelihood(self, scores: Array) -> float:
        scores = scores - scores.max(axis=0)
        own = (scores * self._is_label).sum(axis=0)
        return float(self.weights @ (own - np.log(np.exp(scores).sum(axis=0))))

    def residual(self, scores: Array) -> Array:
        return self.weights * (self._is_label - self._probabilities(scores))

    def curvature(self, scores: Array, output: int) -> Array:
        y = self._probabilities(scores)
        return self.weights * y[output] * ((np.arange(len(y)) == output)[:, None] - y)

    def gram(self, basis: Basis, scores: Array, beta: float) -> Array:
        y, outputs = self._probabilities(scores), self.outputs(basis)
        scaled = basis.values * (np.sqrt(self.weights) * y)[outputs]
        G = -(scaled @ scaled.T)
        for k in range(self.n_outputs):
            own = (outputs == k).nonzero()[0]
            scaled = basis.values[own] * np.sqrt(self.weights * y[k] * (1 - y[k]))
            G[own[:, None], own] = scaled @ scaled.T
        return G


def categorical(labels: Indices, weights: Array) -> Categorical:
    """Return the likelihood for labels numbered from 0."""
    n_classes = int(labels.max()) + 1
    return Logistic(labels, weights) if n_classes <= 2 else Softmax(labels, weights, n_classes)
