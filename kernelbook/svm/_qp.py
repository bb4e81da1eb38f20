"""The one quadratic programme behind every support vector machine, and its five instances."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from kernelbook._shared.checks import all_finite, check_count, check_number
from kernelbook._typing import Array, Indices, Mask


@dataclass(frozen=True, eq=False)
class QuadraticProgram:
    """Minimize ``beta @ Q @ beta / 2 + p @ beta``, where ``Q[n, m] = z[n] z[m] K[n, m]``.

    The constraints are ``0 <= beta <= C``, and that ``z @ beta`` keeps its value at `start`.
    The Gram matrix is given to the solver, not stored here. A regression dual has two variables
    for each of its N points: variable ``n`` belongs to point ``n % N``.

    Parameters
    ----------
    z : ndarray of shape (M,)
        Signs, -1 or +1.
    p : ndarray of shape (M,)
    C : ndarray of shape (M,)
        Upper bounds, which may be infinite.
    start : ndarray of shape (M,)
        A feasible point.
    fixed_sum : bool
        Whether ``beta.sum()`` keeps its value too, as in the nu machines.
    copies : int
        Variables per point, M / N.

    Examples
    --------
    >>> qp = svc_dual([-1, 1], C=10)
    >>> qp.objective([0.5, 0.5], [[1, -1], [-1, 1]])
    -0.5
    """

    z: Array
    p: Array
    C: Array
    start: Array
    fixed_sum: bool = False
    copies: int = 1

    def __post_init__(self) -> None:
        for name in ("z", "p", "C", "start"):
            values = np.asarray(getattr(self, name), dtype=float)
            if values.shape != (np.size(self.z),) or not values.size:
                raise ValueError(
                    f"z, p, C and start must be nonempty vectors of one length; {name} has shape "
                    f"{values.shape} and z has shape {np.shape(self.z)}."
                )
            object.__setattr__(self, name, values)
        if len(self.z) % check_count("copies", self.copies):
            raise ValueError(f"{len(self.z)} variables do not make {self.copies} equal copies.")
        if not (np.abs(self.z) == 1).all():
            raise ValueError("Every sign must be -1 or +1. Convert labels 0 and 1 by 2 * t - 1.")
        if not (all_finite(self.p) and all_finite(self.start)):
            raise ValueError("p and start must be finite. Look for NaN or infinite targets.")
        if not ((self.start >= 0) & (self.start <= self.C)).all():
            raise ValueError("The programme needs 0 <= start <= C in every entry.")

    @property
    def n_points(self) -> int:
        """The number N of training points."""
        return len(self.z) // self.copies

    @property
    def points(self) -> Indices:
        """The training point of each variable, of shape (M,)."""
        return np.arange(len(self.z)) % self.n_points

    @property
    def groups(self) -> list[Mask]:
        """For each equality, a mask of shape (M,) of the variables whose signed sum it fixes."""
        return [self.z > 0, self.z < 0] if self.fixed_sum else [np.ones(len(self.z), dtype=bool)]

    def expand(self, K: ArrayLike) -> Array:
        """Turn the (N, N) Gram matrix of the points into the (M, M) one of the variables."""
        K = np.asarray(K, dtype=float)
        if K.shape != (self.n_points, self.n_points) or not np.isfinite(K).all():
            raise ValueError(
                f"K must be the finite Gram matrix of the {self.n_points} training points, such "
                f"as linear_kernel(X, X); got shape {K.shape}."
            )
        return K if self.copies == 1 else np.tile(K, (self.copies, self.copies))

    def hessian(self, K: ArrayLike) -> Array:
        """Return Q, of shape (M, M), from the Gram matrix of shape (N, N)."""
        return np.outer(self.z, self.z) * self.expand(K)

    def coefficients(self, beta: ArrayLike) -> Array:
        """Return each point's weight in the kernel expansion, of shape (N,), from beta (M,)."""
        return (self.z * np.asarray(beta)).reshape(self.copies, -1).sum(axis=0)

    def gradient(self, beta: ArrayLike, K: ArrayLike) -> Array:
        """Return ``Q @ beta + p``, of shape (M,), from beta (M,) and the Gram matrix (N, N)."""
        return self.z * (self.expand(K) @ (self.z * np.asarray(beta))) + self.p

    def objective(self, beta: ArrayLike, K: ArrayLike) -> float:
        """Return the minimized objective at beta (M,), given the Gram matrix (N, N)."""
        return float(np.asarray(beta) @ (self.gradient(beta, K) + self.p) / 2)


def svc_dual(t: ArrayLike, C: ArrayLike = 1.0) -> QuadraticProgram:
    """Build the dual of the classifier with a soft margin, or a hard one if `C` is infinite.

    Parameters
    ----------
    t : array of shape (N,)
        Labels, -1 or +1.
    C : float or array of shape (N,)

    Returns
    -------
    QuadraticProgram

    Examples
    --------
    >>> svc_dual([-1, 1, 1], C=2).C
    array([2., 2., 2.])
    """
    t = _labels(t)
    return QuadraticProgram(z=t, p=-np.ones(len(t)), C=_box(C, len(t)), start=np.zeros(len(t)))


def nu_svc_dual(t: ArrayLike, nu: float = 0.5, C: ArrayLike | None = None) -> QuadraticProgram:
    """Build the dual of the nu-classifier, whose multipliers sum to `nu` times their bounds' sum.

    Parameters
    ----------
    t : array of shape (N,)
        Labels, -1 or +1.
    nu : float
        At most twice the smaller class's share.
    C : float or array of shape (N,), default 1 / N

    Returns
    -------
    QuadraticProgram

    Examples
    --------
    >>> nu_svc_dual([-1, -1, 1, 1], nu=0.75).start
    array([0.25 , 0.125, 0.25 , 0.125])
    """
    t = _labels(t)
    C = _box(1 / len(t) if C is None else C, len(t), finite=True)
    half = check_nu(nu, C[t > 0].sum(), C[t < 0].sum()) * C.sum() / 2
    start = fill(C * (t > 0), half) + fill(C * (t < 0), half)
    return QuadraticProgram(z=t, p=np.zeros(len(t)), C=C, start=start, fixed_sum=True)


def svr_dual(t: ArrayLike, C: ArrayLike = 1.0, epsilon: float = 0.1) -> QuadraticProgram:
    """Build the regression dual: N multipliers for targets above the tube, then N for below.

    Parameters
    ----------
    t : array of shape (N,)
    C : float or array of shape (N,)
    epsilon : float
        Half the width of the tube.

    Returns
    -------
    QuadraticProgram

    Examples
    --------
    >>> svr_dual([1, 3], epsilon=0.5).p
    array([-0.5, -2.5,  1.5,  3.5])
    """
    t = _vector(t)
    z = np.repeat([1.0, -1.0], len(t))
    p = check_number("epsilon", epsilon, "[0, inf)") - z * np.tile(t, 2)
    C = np.tile(_box(C, len(t)), 2)
    return QuadraticProgram(z=z, p=p, C=C, start=np.zeros(len(z)), copies=2)


def nu_svr_dual(t: ArrayLike, C: ArrayLike = 1.0, nu: float = 0.5) -> QuadraticProgram:
    """Build the nu-regression dual, whose 2N multipliers sum to `nu` times the N bounds' sum.

    Parameters
    ----------
    t : array of shape (N,)
    C : float or array of shape (N,)
        The bound on each multiplier, as in `NuSVR`. For a box of C / N, pass C / N.
    nu : float in (0, 1]

    Returns
    -------
    QuadraticProgram

    Examples
    --------
    >>> nu_svr_dual([1, 3], C=1, nu=0.5).start
    array([0.5, 0. , 0.5, 0. ])
    """
    t = _vector(t)
    box = _box(C, len(t), finite=True)
    half = fill(box, check_number("nu", nu, "(0, 1]") * box.sum() / 2)
    z, p = np.repeat([1.0, -1.0], len(t)), np.concatenate([0 - t, t])
    C, start = np.concatenate([box, box]), np.concatenate([half, half])
    return QuadraticProgram(z=z, p=p, C=C, start=start, fixed_sum=True, copies=2)


def one_class_dual(n_points: int, nu: float = 0.5, C: ArrayLike | None = None) -> QuadraticProgram:
    """Build the one-class dual, whose multipliers sum to `nu` times their bounds' sum.

    Parameters
    ----------
    n_points : int
    nu : float in (0, 1]
    C : float or array of shape (N,), default 1 / (nu N)
        The default makes the multipliers sum to one. `OneClassSVM` uses 1.

    Returns
    -------
    QuadraticProgram

    Examples
    --------
    >>> one_class_dual(4, nu=0.5).start
    array([0.5, 0.5, 0. , 0. ])
    """
    N, nu = check_count("n_points", n_points), check_number("nu", nu, "(0, 1]")
    C = _box(1 / (nu * N) if C is None else C, N, finite=True)
    return QuadraticProgram(z=np.ones(N), p=np.zeros(N), C=C, start=fill(C, nu * C.sum()))


def check_nu(nu: float, *class_sizes: float) -> float:
    """Return `nu` if two classes of these total weights can each supply half of it."""
    limit = 2 * min(class_sizes) / sum(class_sizes)
    if check_number("nu", nu, "(0, 1]") > limit * (1 + 1e-12):
        raise ValueError(
            f"nu={nu} is infeasible: it can be at most {limit:.6g}, twice the smaller class's "
            "share of the weight. Lower nu, or balance the classes with class_weight='balanced'."
        )
    return float(nu)


def _vector(t: ArrayLike) -> Array:
    t = np.asarray(t, dtype=float)
    if t.ndim != 1 or not len(t):
        raise ValueError(f"t must hold one number per point, shape (N,); got shape {t.shape}.")
    return t


def _labels(t: ArrayLike) -> Array:
    t = _vector(t)
    if t.min() != -1 or t.max() != 1:
        raise ValueError("t must hold both labels, -1 and +1. Convert 0 and 1 by 2 * t - 1.")
    return t


def _box(C: ArrayLike, n_points: int, finite: bool = False) -> Array:
    C = np.asarray(C, dtype=float)
    if C.shape not in ((), (n_points,)) or not (C >= 0).all() or not C.any():
        raise ValueError(
            f"C must be a positive number, or one bound for each of {n_points} points."
        )
    if finite and np.isinf(C).any():
        raise ValueError("Only svc_dual and svr_dual take an infinite C. Give a finite one.")
    return np.full(n_points, C)


def fill(C: Array, total: float) -> Array:
    """Fill the boxes in order until they hold `total`, leaving no crumb of rounding error."""
    left = total - (np.cumsum(C) - C)
    crumb = 1e-13 * total
    return np.where(left <= crumb, 0.0, np.where(left >= C - crumb, C, left))
