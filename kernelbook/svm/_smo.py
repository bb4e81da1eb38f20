"""Sequential minimal optimization, as the book teaches it.

A step adds ``z[i] * step`` to ``beta[i]`` and takes ``z[j] * step`` from ``beta[j]``, which leaves
``z @ beta`` alone. In the small functions, `K` is the Gram matrix of the M variables.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from kernelbook._shared.checks import check_count, check_number
from kernelbook._shared.messages import warn_unconverged
from kernelbook._typing import Array, Mask
from kernelbook.svm._certificate import (
    Certificate,
    check_separable,
    is_classifier,
    objective_values,
    unconverged_message,
)
from kernelbook.svm._qp import QuadraticProgram


class Step(NamedTuple):
    """The state of SMO after one step.

    Attributes
    ----------
    i, j : int
        The pair that moved.
    length : float
        How far it moved.
    beta, gradient : ndarray of shape (M,)
    objective : float
        The minimized objective.
    violation : float
        The KKT violation that remains.
    """

    i: int
    j: int
    length: float
    beta: Array
    gradient: Array
    objective: float
    violation: float


class Solution(NamedTuple):
    """A solved programme. Its model is ``kernel(x, X) @ coefficients + bias``.

    Attributes
    ----------
    beta : ndarray of shape (M,)
    coefficients : ndarray of shape (N,)
    bias : float
    sum_multiplier : float
        The multiplier of the second equality: the margin rho of the nu-classifier, minus the
        tube's epsilon in nu-regression, and otherwise zero.
    certificate : Certificate
    n_iter : int
    steps : tuple of Step
        Empty unless recorded.
    """

    beta: Array
    coefficients: Array
    bias: float
    sum_multiplier: float
    certificate: Certificate
    n_iter: int
    steps: tuple[Step, ...] = ()


def scores(z: Array, G: Array) -> Array:
    """Return the rate at which the objective falls as each ``z[n] * beta[n]`` rises.

    Parameters
    ----------
    z, G : ndarray of shape (M,)
        Signs and gradient.

    Returns
    -------
    v : ndarray of shape (M,)

    Examples
    --------
    >>> scores(np.array([1.0, -1.0]), np.array([-1.0, -1.0]))
    array([ 1., -1.])
    """
    return -z * G


def up_and_low(beta: Array, z: Array, C: Array | float) -> tuple[Mask, Mask]:
    """Return where ``z * beta`` has room to rise, and where it has room to fall.

    Parameters
    ----------
    beta, z, C : ndarray of shape (M,)

    Returns
    -------
    up, low : boolean ndarray of shape (M,)

    Examples
    --------
    >>> up_and_low(np.zeros(2), np.array([1.0, -1.0]), 1.0)
    (array([ True, False]), array([False,  True]))
    """
    up = np.where(z > 0, beta < C, beta > 0)
    low = np.where(z > 0, beta > 0, beta < C)
    return up, low


def kkt_violation(v: Array, up: Mask, low: Mask) -> float:
    """Return by how much the best score in `up` exceeds the worst in `low`, or zero.

    Parameters
    ----------
    v, up, low : ndarray of shape (M,)

    Returns
    -------
    float

    Examples
    --------
    >>> kkt_violation(np.array([1.0, -1.0]), np.array([True, False]), np.array([False, True]))
    2.0
    """
    return float(max(v[up].max(initial=-np.inf) - v[low].min(initial=np.inf), 0))


def curvature(K: Array, i: int) -> Array:
    """Return the objective's second derivative along the step of each pair ``(i, j)``.

    Parameters
    ----------
    K : ndarray of shape (M, M)
    i : int

    Returns
    -------
    eta : ndarray of shape (M,)
        Kept just above zero, so that a pair of equal points steps to the edge of the box.

    Examples
    --------
    >>> curvature(np.array([[1.0, -1.0], [-1.0, 1.0]]), 0).round(9)
    array([0., 4.])
    """
    diagonal = K.diagonal()
    floor = 1e-15 * (np.abs(diagonal).max() or 1.0)
    return np.maximum(diagonal[i] + diagonal - 2 * K[i], floor)


def select_pair(v: Array, up: Mask, low: Mask, K: Array) -> tuple[int, int]:
    """Choose the best score in `up`, and the partner whose unclipped step gains most.

    Parameters
    ----------
    v, up, low : ndarray of shape (M,)
        With a positive `kkt_violation`.
    K : ndarray of shape (M, M)

    Returns
    -------
    i, j : int
    """
    i = int(np.argmax(np.where(up, v, -np.inf)))
    gain = (v[i] - v) ** 2 / (2 * curvature(K, i))
    j = int(np.argmax(np.where(low & (v < v[i]), gain, -np.inf)))
    return i, j


def clipped_step(
    beta: Array, z: Array, C: Array, v: Array, K: Array, i: int, j: int
) -> tuple[Array, float]:
    """Move the pair to the minimum along its line, or to the edge of the box if that is nearer.

    Parameters
    ----------
    beta, z, C, v : ndarray of shape (M,)
    K : ndarray of shape (M, M)
    i, j : int

    Returns
    -------
    beta : ndarray of shape (M,)
        A new array.
    step : float
    """
    pair, direction = [i, j], np.array([z[i], -z[j]])
    edge = np.where(direction > 0, C[pair], 0.0)
    room = np.abs(edge - beta[pair])
    step = min((v[i] - v[j]) / curvature(K, i)[j], room.min())
    beta = beta.copy()
    # Land on an edge exactly: a rounding error short of it would count as free.
    beta[pair] = np.where(step >= room * (1 - 1e-14), edge, beta[pair] + step * direction)
    return beta, float(step)


def update_gradient(G: Array, z: Array, K: Array, i: int, j: int, step: float) -> Array:
    """Return the gradient after a step, from two rows of the Gram matrix.

    Parameters
    ----------
    G, z : ndarray of shape (M,)
    K : ndarray of shape (M, M)
    i, j : int
    step : float

    Returns
    -------
    ndarray of shape (M,)
    """
    return G + step * z * (K[i] - K[j])


def bias(v: Array, up: Mask, low: Mask) -> float:
    """Return the mean score of the free variables, or else the middle of the allowed interval.

    Parameters
    ----------
    v, up, low : ndarray of shape (M,)

    Returns
    -------
    float
        If the interval is unbounded on one side, its finite end.

    Examples
    --------
    >>> bias(np.array([0.5, 1.0]), np.array([True, False]), np.array([False, True]))
    0.75
    """
    free = up & low
    if free.any():
        return float(v[free].mean())
    ends = np.array([v[up].max(initial=-np.inf), v[low].min(initial=np.inf)])
    return float(ends[np.isfinite(ends)].mean())


def smo_steps(qp: QuadraticProgram, K: ArrayLike, tol: float = 1e-3) -> Iterator[Step]:
    """Yield the steps of SMO until the KKT violation is at most `tol`, which may be never.

    Parameters
    ----------
    qp : QuadraticProgram
    K : array of shape (N, N)
        The Gram matrix of the training points.
    tol : float

    Yields
    ------
    Step

    Examples
    --------
    >>> from kernelbook.svm import svc_dual
    >>> [step.beta for step in smo_steps(svc_dual([-1, 1]), [[1, -1], [-1, 1]])]
    [array([0.5, 0.5])]
    """
    z, C, beta = qp.z, qp.C, qp.start
    G, K = qp.gradient(beta, K), qp.expand(K)
    v, up, low = _worst_group(qp, beta, G)
    while kkt_violation(v, up, low) > tol:
        i, j = select_pair(v, up, low, K)
        beta, step = clipped_step(beta, z, C, v, K, i, j)
        G = update_gradient(G, z, K, i, j, step)
        v, up, low = _worst_group(qp, beta, G)
        yield Step(i, j, step, beta, G, float(beta @ (G + qp.p) / 2), kkt_violation(v, up, low))


def _worst_group(qp: QuadraticProgram, beta: Array, G: Array) -> tuple[Array, Mask, Mask]:
    """Scores and the two sets. With two equalities, a pair must come from one sign."""
    v, (up, low) = scores(qp.z, G), up_and_low(beta, qp.z, qp.C)
    if qp.fixed_sum:
        group = max(qp.groups, key=lambda group: kkt_violation(v, up & group, low & group))
        return v, up & group, low & group
    return v, up, low


def smo(
    qp: QuadraticProgram,
    K: ArrayLike,
    tol: float = 1e-3,
    max_iter: int = 100_000,
    record: bool = False,
) -> Solution:
    """Solve a programme by SMO on its whole Gram matrix. The estimators use a faster solver.

    Parameters
    ----------
    qp : QuadraticProgram
    K : array of shape (N, N)
        The Gram matrix of the training points.
    tol : float
        The KKT violation at which to stop.
    max_iter : int
        After this many steps, stop with a `ConvergenceWarning`.
    record : bool
        Whether to keep every step in the solution's `steps`.

    Returns
    -------
    Solution

    Raises
    ------
    ValueError
        If the multipliers prove that a hard margin has no solution. SMO alone approaches that
        proof slowly and usually reaches `max_iter` first; `SVC` finds it at once.

    Examples
    --------
    >>> from kernelbook.svm import svc_dual
    >>> solution = smo(svc_dual([-1, 1], C=np.inf), [[0, 0], [0, 4]])
    >>> solution.beta, solution.bias, solution.certificate.gap
    (array([0.5, 0.5]), -1.0, 0.0)
    """
    tol, max_iter = check_number("tol", tol, "(0, inf)"), check_count("max_iter", max_iter)
    hard_margin = is_classifier(qp) and np.isinf(qp.C).all()
    squared_radius = np.abs(qp.expand(K).diagonal()).max()
    beta, n_iter, steps = qp.start.copy(), 0, []
    for step in smo_steps(qp, K, tol):
        beta, n_iter = step.beta, n_iter + 1
        if record:
            steps.append(step)
        if hard_margin:
            check_separable(beta.sum(), float(beta @ (step.gradient + 1)), squared_radius)
        if n_iter == max_iter and step.violation > tol:
            message = unconverged_message(f"reached max_iter={max_iter}", step.violation, tol)
            if hard_margin:
                message += " The data may not be separable: try a finite C."
            warn_unconverged(message)
            break
    return conclude(qp, beta, qp.gradient(beta, K), n_iter)._replace(steps=tuple(steps))


def certify(qp: QuadraticProgram, beta: ArrayLike, K: ArrayLike) -> Certificate:
    """Return the certificate of any feasible point, whichever solver found it.

    Parameters
    ----------
    qp : QuadraticProgram
    beta : array of shape (M,)
    K : array of shape (N, N)

    Returns
    -------
    Certificate

    Examples
    --------
    >>> from kernelbook.svm import svc_dual
    >>> certify(svc_dual([-1, 1]), [0, 0], [[1, -1], [-1, 1]])
    Certificate(primal=2.0, dual=0.0, kkt_violation=2.0)
    """
    beta = np.asarray(beta, dtype=float)
    if beta.shape != qp.z.shape:
        raise ValueError(f"beta has shape {beta.shape}; the programme needs {qp.z.shape}.")
    slack = 1e-9 * np.abs(beta).sum()
    drift = max(abs((qp.z * (beta - qp.start))[group].sum()) for group in qp.groups)
    if not (drift <= slack and (beta >= -slack).all() and (beta <= qp.C + slack).all()):
        raise ValueError(
            "beta is not feasible, so it bounds nothing. It must lie between 0 and C, and keep "
            "the programme's equalities."
        )
    return conclude(qp, beta, qp.gradient(beta, K), 0).certificate


def conclude(qp: QuadraticProgram, beta: Array, G: Array, n_iter: int) -> Solution:
    """Work out the bias and the certificate from the multipliers and their gradient."""
    v, (up, low) = scores(qp.z, G), up_and_low(beta, qp.z, qp.C)
    sets = [(v, up & group, low & group) for group in qp.groups]
    biases = np.array([bias(*group) for group in sets])
    violation = max(kkt_violation(*group) for group in sets)
    certificate = Certificate(*objective_values(qp, beta, G, biases), violation)
    middle, half_width = float(biases[-1] + biases[0]) / 2, float(biases[-1] - biases[0]) / 2
    return Solution(beta, qp.coefficients(beta), middle, half_width, certificate, n_iter)
