"""What the five dual estimators share: settings, one solved machine, and fitted attributes."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from kernelbook._shared.checks import check_count, check_number
from kernelbook._shared.estimator import in_blocks
from kernelbook._shared.memory import require_memory, spare_floats
from kernelbook._shared.messages import Progress, warn_unconverged
from kernelbook._shared.threads import threads
from kernelbook._typing import Array, Indices, Matrix
from kernelbook.kernels import Kernel
from kernelbook.kernels._estimator import KernelEstimator
from kernelbook.kernels._gram import Gram, square_matrix
from kernelbook.kernels._memo import Memo
from kernelbook.kernels._sparse import is_far_out, moved, origin_of
from kernelbook.kernels._tiles import Tiles
from kernelbook.svm._certificate import Certificate, unconverged_message, wide_gap_message
from kernelbook.svm._qp import QuadraticProgram
from kernelbook.svm._solved import Machine
from kernelbook.svm._solver.direct import solve_directly
from kernelbook.svm._solver.outer import decompose, has_wide_gap
from kernelbook.svm._solver.stopping import Settings, Unit, goal
from kernelbook.svm._solver.warm import warm_start

# Up to this many rows, going on from `tol` to the exact optimum costs next to nothing.
_POLISHED_ROWS = 1000
_MOST_STORED = 1100  # rows, whose matrix is better asked of a user's function once than in pieces
_COPIED_ROWS = 512  # of which a block of kernel values makes two more copies
_MOST_MEGABYTES = 200  # past these, fresh memory costs more than the kernel values that it saves
_FLOATS_PER_VARIABLE = 40  # that the solver holds at once


def checked_gram(
    kernel: Kernel,
    X: Matrix,
    rows: Indices,
    centre: bool,
    tiles: Tiles | None = None,
    memo: Memo | None = None,
) -> Gram:
    """Return the Gram matrix of `rows`, unless the solver cannot work with it."""
    if memo is not None:
        return memo.gram(rows, lambda: checked_gram(kernel, X, rows, centre, tiles))
    if callable(kernel.kind) and len(rows) ** 2 <= min(_MOST_STORED**2, spare_floats() / 8):
        gram = Gram(Kernel("precomputed"), square_matrix(kernel, X[rows]), np.arange(len(rows)))
        gram.rows = rows
    else:
        gram = Gram(kernel, X, rows, centre, tiles, needs_numba=True)
    if gram.diagonal.max() > 1e150:
        raise ValueError(
            f"The kernel reaches {gram.diagonal.max():.1e}, which would overflow. "
            "Standardize the features, or lower gamma or the degree."
        )
    gram.check_symmetric(most_points=128)
    return gram


def solve_machine(qp: QuadraticProgram, gram: Gram, settings: Settings, unit: Unit) -> Machine:
    """Solve a regression's or a one-class programme: whole, or failing that by working sets."""
    if np.isinf(qp.C).any():
        return solve_by_parts(qp, gram, settings, unit)
    solutions = settings.memo.solutions if settings.memo else {}
    last = solutions.get(key := b"machine" + gram.rows.tobytes())
    start, steps = warm_start(qp, *last) if last else None, 0
    if (solved := solve_directly(qp, gram, settings, unit, start)) is not None:
        beta, steps = np.abs(solved.u), int(solved.n_iter[0])
        if solved.is_settled[0]:
            solutions[key], certificate = (
                (beta, qp.C),
                Certificate(*solved.certificates[0].tolist()),
            )
            levels = solved.bias.item(), solved.sum_multiplier.item()
            return _machine(gram, qp.coefficients(beta), *levels, certificate, steps or 1, None)
        start, steps = (beta, steps) if solved.is_near[0] else (None, 0)
    return solve_by_parts(qp, gram, settings, unit, start, steps, key)


def solve_by_parts(
    qp: QuadraticProgram,
    gram: Gram,
    settings: Settings,
    unit: Unit,
    start: Array | None = None,
    steps: int = 0,
    key: bytes = b"",
) -> Machine:
    """Solve `qp` by working sets, and judge whether the result deserves a warning.

    `start` took `steps` to reach. A search keeps the solution under `key`.
    """
    limit = int(settings.step_limit(len(qp.z)))
    solution = decompose(qp, gram, settings._replace(max_iter=limit - steps), unit, start)
    solution = solution._replace(n_iter=solution.n_iter + steps)
    if settings.memo and key:
        settings.memo.solutions[key] = solution.beta, qp.C
    violation, size = (
        solution.certificate.kkt_violation,
        unit(solution.bias, solution.sum_multiplier),
    )
    aim, complaint = goal(settings.tol, size), None
    if solution.n_iter >= limit and violation > aim:
        if settings.max_iter < 0 and np.isinf(qp.C).all() and np.isinf(solution.certificate.primal):
            raise ValueError(
                f"The data are probably not separable with this kernel: {limit:,} steps found no "
                "model without errors. Use a finite C, such as C=1, or set max_iter higher."
            )
        complaint = unconverged_message(f"reached max_iter={limit}", violation, aim)
    elif violation > settings.tol * size:
        complaint = unconverged_message("was stopped by rounding error", violation, aim)
    elif has_wide_gap(qp, solution, settings, unit):
        complaint = wide_gap_message(solution.certificate)
    return _machine(gram, *solution[1:6], complaint)


def _machine(gram: Gram, coefficients: Array, bias: float, *rest: Any) -> Machine:
    kept = coefficients.nonzero()[0]
    return Machine(gram.rows[kept], coefficients[kept], bias + gram.bias_shift(coefficients), *rest)


def reach(qp: QuadraticProgram, gram: Gram) -> float:
    """Bound the kernel expansion. A tiny C or kernel makes it, and so the tolerance, tiny."""
    with np.errstate(over="ignore"):
        return float(qp.C.sum() * (gram.diagonal.max() or 1.0))


def bounds(C: float, weights: Array) -> Array:
    """Return the box of each row."""
    with np.errstate(over="ignore"):
        box = C * weights
    if not (box > 0).all() or (np.isfinite(C) and box.max() > 1e300):
        raise ValueError(
            f"C={C:g} times the weights is outside the range of floating point. Bring C nearer "
            "to 1; SVC and SVR take C=np.inf for a hard margin."
        )
    return box


class DualSVM(KernelEstimator):
    """Base of the estimators that solve a `QuadraticProgram`."""

    tol: Any
    max_iter: Any
    shrinking: Any
    cache_size: Any
    verbose: Any
    n_jobs: Any
    n_iter_: Any
    # Whether each machine's coefficients sum to zero, which frees a linear model from the origin.
    _balanced = True
    _variables_per_row = 1

    @property
    def certificate_(self) -> Certificate:
        """Primal value, dual value and KKT violation; over several machines, sums and maximum."""
        check_is_fitted(self)
        primal, dual, violation = self._certificates.T
        return Certificate(float(primal.sum()), float(dual.sum()), float(violation.max()))

    @property
    def converged_(self) -> bool:
        """Whether every machine met its tolerance and closed its duality gap."""
        check_is_fitted(self)
        return not self.fit_status_

    @property
    def coef_(self) -> Array:
        """The read-only weights of a linear kernel's model, of shape (n_machines, n_features)."""
        check_is_fitted(self)
        if self._kernel_state["kind"] != "linear":
            raise AttributeError("coef_ exists only with kernel='linear'; see dual_coef_.")
        size = len(self.intercept_) * self.n_features_in_
        require_memory(4.0 * size, "Forming coef_", "Use dual_coef_ and support_vectors_.")
        vectors = self._centres
        weights = self._combine(lambda rows, factors: vectors[rows].T @ factors).T
        weights.flags.writeable = False  # a change would not reach the model
        return weights

    @property
    def _gamma(self) -> float:
        """Private in scikit-learn too, but the only way there to read what "scale" came to."""
        return self._fitted_kernel.gamma

    @property
    def _centres(self) -> Matrix:
        """The support vectors as the kernel takes them."""
        kind, vectors = self._kernel_state["kind"], self.support_vectors_
        is_movable = kind == "linear" and self._balanced and len(self.support_)
        if is_movable and (not sparse.issparse(vectors) or is_far_out(vectors)):
            return moved(vectors, origin_of(vectors))  # keeps the digits of data far from zero
        return self.support_ if kind == "precomputed" else vectors

    def _combine(self, times: Callable[[slice, Array], Array]) -> Array:
        """Sum ``times(support vectors, their coefficients)`` into one column per machine."""
        return times(slice(None), self.dual_coef_.T)

    def _from_scores(self, X: Matrix, conclude: Callable[[Array], Any]) -> Any:
        """Return `conclude` of the machines' outputs, of shape (n_rows, n_machines), in blocks."""
        if (K := self._held_out) is not None and len(self.intercept_) == 1:
            coefficients = np.bincount(self.support_, self.dual_coef_[0], len(K))
            return conclude((coefficients @ K + self.intercept_)[:, None])
        if K is not None:
            sums = self._combine(lambda rows, factors: K[self.support_[rows]].T @ factors)
            return conclude(sums + self.intercept_)
        X, kernel, centres = self._check_new_rows(X), self._fitted_kernel, self._centres

        def block(points: Matrix) -> Any:
            return conclude(self._expansions(kernel, points, centres) + self.intercept_)

        with threads(self.n_jobs):
            return in_blocks(block, X, row_floats=12 * len(self.intercept_) - 8)

    def _expansions(self, kernel: Kernel, X: Matrix, centres: Matrix) -> Array:
        return kernel._apply(X, centres, self.dual_coef_.T, needs_numba=True)

    def _settings(self, X: Matrix, n_coefficients: int = 1) -> Settings:
        """Check the solver's parameters, and that `n_coefficients` for each row fit in memory."""
        needed = X.shape[0] * (_FLOATS_PER_VARIABLE * self._variables_per_row + 4 * n_coefficients)
        if self._kernel_name != "precomputed":
            needed += X.size * (2 if sparse.issparse(X) else 1)  # a copy of the rows
            needed += 2.1 * X.size * min(1, _COPIED_ROWS / X.shape[0])
        task = f"{type(self).__name__} on {X.shape[0]:,} rows"
        require_memory(needed, task, "Fit a subsample, or use PegasosSVM.partial_fit.")
        automatic = self.max_iter is None or self.max_iter == -1
        megabytes = min(check_number("cache_size", self.cache_size, "(0, inf]"), _MOST_MEGABYTES)
        entries = min(megabytes * 2**20 / 8, (spare_floats() - needed) / 6)
        # Where the dual is not convex, or is not solved to the end, the route decides the result.
        coef0 = check_number("coef0", self.coef0, "(-inf, inf)")
        is_convex = self._kernel_name != "sigmoid" and coef0 >= 0
        return Settings(
            tol=check_number("tol", self.tol, "(0, inf)"),
            max_iter=-1 if automatic else check_count("max_iter, unless -1,", self.max_iter),
            shrinking=bool(self.shrinking),
            largest_set=min(2048, max(64, int(entries**0.5))),
            most_stored=max(64**2, int(entries)),
            polish=X.shape[0] <= _POLISHED_ROWS,
            progress=Progress(type(self).__name__, self.verbose),
            memo=self._memo if automatic and is_convex else None,
        )

    def _store(
        self, X: Matrix, kernel: Kernel, support: Indices, biases: Array, certificates: Array
    ) -> None:
        """Set the attributes that all five share."""
        self.support_ = support.astype(np.int32)
        self.support_vectors_ = np.empty((0, 0)) if kernel.kind == "precomputed" else X[support]
        self.intercept_, self._certificates = biases, np.ascontiguousarray(certificates)
        self.shape_fit_ = X.shape

    def _complain(self, complaints: list[str | None]) -> None:
        texts = list(filter(None, complaints))
        self.fit_status_ = int(bool(texts))
        if self.verbose:
            _, dual, violation = self.certificate_
            Progress(type(self).__name__, self.verbose)(
                f"stopped after {np.sum(self.n_iter_):,} steps: dual {dual:.8g}, KKT gap "
                f"{violation:.2g}, {len(self.support_):,} support vectors"
            )
        if texts:
            share = f" This befell {len(texts)} of {len(complaints)} pairs of classes."
            warn_unconverged(texts[0] + (share if len(complaints) > 1 else ""))

    def _store_single(self, X: Matrix, kernel: Kernel, machine: Machine) -> None:
        self.dual_coef_ = machine.coefficients[None, :]
        self.n_support_ = np.array([len(machine.support)], dtype=np.int32)
        self.n_iter_ = machine.n_iter
        certificates = np.array([tuple(machine.certificate)])
        self._store(X, kernel, machine.support, np.array([machine.bias]), certificates)
        self._complain([machine.complaint])
