"""Kernel ridge for many penalties at once, by the Lanczos process.

The Krylov spaces of ``K + alpha I`` do not depend on alpha, so one basis serves a whole search. A
smooth kernel has few eigenvalues above alpha, and needs about as many vectors.
"""

import numpy as np
from scipy.linalg import blas, lapack

from kernelbook._typing import Array

_RESIDUAL = 1e-12  # relative to the targets
_LARGEST_CONDITION = 1e8  # past this, a factor should say how many digits are left
_ROWS_PER_STEP = 20  # a factorization takes as long as a step for each so many rows


class Lanczos:
    """An orthonormal basis in which the weighted, semidefinite `K` is tridiagonal.

    It grows no further than would take as long as `n_fits` factorizations.
    """

    def __init__(
        self, K: Array, targets: Array, weights: Array, has_intercept: bool, n_fits: int
    ) -> None:
        self._K, self._roots, self._shares = K, np.sqrt(weights), weights / weights.sum()
        self._targets, self._trace = targets, weights @ K.diagonal()
        # The first row, which every later one avoids, keeps the coefficients' sum at zero.
        self._basis = np.empty((2 + len(K) * min(n_fits, 8) // _ROWS_PER_STEP, len(K)))
        self._basis[0], self._has_intercept = np.sqrt(self._shares) * has_intercept, has_intercept
        self._diagonal: list[float] = []
        self._lengths: list[float] = []  # that of the targets, and then the off-diagonal
        self._append(self._roots * (targets - has_intercept * targets[0]))

    def solve(self, alpha: float) -> tuple[Array, float] | None:
        """Return the dual coefficients and the intercept, or None if a factor must find them."""
        lengths, diagonal = self._lengths, self._diagonal
        is_tame = 1e-50 < self._trace < _LARGEST_CONDITION * alpha < 1e50
        if not (is_tame and 1e-50 < lengths[0] < 1e50):
            return None
        residual, pivot, size = 1.0, np.inf, 0
        while residual > _RESIDUAL:
            if size + 2 == len(self._basis):
                return None
            if size == len(diagonal):
                image = self._roots * self._times(self._roots * self._basis[size + 1])
                diagonal.append(float(image @ self._basis[size + 1]))
                self._append(image)
            pivot = diagonal[size] + alpha - lengths[size] ** 2 / pivot
            residual, size = residual * lengths[size + 1] / pivot, size + 1
        bands = np.add(diagonal[:size], alpha), lengths[1 : max(size, 2)]
        coordinates = lapack.dptsv(*bands, lengths[0] * np.eye(size, 1))[2][:, 0]
        dual = self._roots * (coordinates @ self._basis[1 : size + 1])
        if not self._has_intercept:
            return dual, 0.0
        return dual, float(self._shares @ (self._targets - self._times(dual)))

    def _times(self, x: Array) -> Array:
        return np.asarray(blas.dsymv(1.0, self._K.T, x))

    def _append(self, vector: Array) -> None:
        known = self._basis[: len(self._lengths) + 1]
        for _ in range(2):  # twice, because one pass leaves too much rounding error
            vector = vector - (known @ vector) @ known
        self._lengths.append(float(blas.dnrm2(vector)))
        self._basis[len(known)] = vector / (self._lengths[-1] or 1.0)
