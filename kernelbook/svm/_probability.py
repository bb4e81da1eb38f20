"""From scores to probabilities: Platt's sigmoid, and the coupling of pairs of classes."""

from collections.abc import Callable

import numpy as np

from kernelbook._shared.messages import warn_unconverged
from kernelbook._shared.newton import damped_newton
from kernelbook._shared.threads import dot
from kernelbook._typing import Array, Indices, Mask
from kernelbook.svm._solver.pairs import pair_indices

_LEAST_PAIRWISE = 1e-7  # as in LIBSVM: no pair alone may rule a class out
_LEAST_RISE = 0.01  # in log-odds, over the scores' range: enough to keep their order
_NARROW = 0.5  # a standard deviation of scores, in units of the margin
_ONE = np.zeros(1, dtype=np.intp)


def fit_platt(y: Array, positive: Mask, weights: Array, smooth: bool = True) -> tuple[float, float]:
    """Return A and B of `platt_scaling`, whose arguments have been checked."""
    A, B = _platt(y, positive, weights, smooth, rising=False)
    return A, B


def rising_platt(
    y: Array, positive: Mask, weights: Array, smooth: bool = True
) -> tuple[float, float]:
    """Return the best sigmoid that rises with the score.

    A falling one would turn the classifier upside down, on the word of a few held-out rows.
    """
    A, B = _platt(y, positive, weights, smooth, rising=True)
    return A, B


def _platt(y: Array, positive: Mask, weights: Array, smooth: bool, rising: bool) -> list[float]:
    overlap = min(y[positive].max() - y[~positive].min(), y[~positive].max() - y[positive].min())
    if not smooth and overlap <= 0 and y.min() < y.max():
        raise ValueError(
            "A threshold on the scores separates the classes, so the best slope is infinite. "
            "Use smooth=True."
        )
    centre = np.median(y)  # which a wild score does not move
    A, B = sigmoids(y - centre, positive, weights, _ONE, smooth, rising)[:, 0].tolist()
    return [A, float(B - A * centre)]


@np.errstate(under="ignore")
def sigmoids(
    y: Array, positive: Mask, weights: Array, starts: Indices, smooth: bool, rising: bool
) -> Array:
    """Return a row of slopes and one of offsets. Each of `starts` begins a group of scores."""
    lengths = np.diff(starts, append=len(y))

    def total(values: Array) -> Array:
        return np.add.reduceat(values, starts)

    mass, targets = total(weights), positive.astype(float)
    if smooth:
        n_positive, n_negative = total(weights * positive), total(weights * ~positive)
        high, low = (n_positive + 1) / (n_positive + 2), 1 / (n_negative + 2)
        targets = np.where(positive, high.repeat(lengths), low.repeat(lengths))
    share = total(weights * targets) / mass
    log_odds = np.log(share / (1 - share))
    bottom, top = np.minimum.reduceat(y, starts), np.maximum.reduceat(y, starts)
    # Newton's steps do not depend on the scores' origin and unit, but their rounding errors do.
    centre, unit = np.clip(0, bottom, top), np.where(top > bottom, top - bottom, 1)
    x = (y - centre.repeat(lengths)) / unit.repeat(lengths)

    def cross_entropy(lines: Array) -> float:
        f = x * lines[0].repeat(lengths) + lines[1].repeat(lengths)
        return dot(weights, np.log1p(np.exp(-np.abs(f))) + f * ((f > 0) - targets))

    def newton_step(lines: Array) -> tuple[Array, float]:
        f = x * lines[0].repeat(lengths) + lines[1].repeat(lengths)
        small = np.exp(-np.abs(f))
        large = 1 / (1 + small)
        small *= large
        errors, bends = weights * (np.where(f > 0, large, small) - targets), weights * small * large
        # About the mean of x under the curvatures, the Hessian is diagonal.
        flat = total(bends) + 1e-300
        middle = total(bends * x) / flat
        offsets = x - middle.repeat(lengths)
        tilt, lift = total(errors * offsets), total(errors)
        slope = tilt / (total(bends * offsets**2) + 1e-14 * flat * middle**2 + 1e-300)
        step = -np.array([slope, lift / flat - middle * slope])
        return step, float(slope @ tilt + lift @ (lift / flat))

    found = damped_newton(cross_entropy, newton_step, np.array([0 * log_odds, log_odds]))
    if not found.converged:
        warn_unconverged("Newton's method stopped short of the best sigmoid. Remove wild scores.")
    A, B = found.x + found.last_step
    A = A / unit
    lines, least = np.array([A, B - A * centre]), _LEAST_RISE / np.maximum(1.0, top - bottom)
    if not rising:
        return lines
    return np.where(least <= A, lines, [least, log_odds - least * total(weights * y) / mass])


def aligned(
    unseen: Array,
    positive: Mask,
    folds: Indices,
    final: Callable[[], Array],
    starts: Indices = _ONE,
) -> Array:
    """Shift each fold's held-out scores to the level of the `final` machine's, if they are narrow.

    A machine that hardly reaches its margins, as at a small C, has an intercept that jumps with
    the balance of the classes. A fold that holds out more of one class is then biased against it,
    and the jumps drown the scores. Every shift gives the classes the same shares, so it tells no
    label. Each of `starts` begins the scores of another machine.
    """
    lengths, n_folds = np.diff(starts, append=len(unseen)), folds.max() + 1
    folds = folds + n_folds * np.arange(len(starts)).repeat(lengths)
    centred = unseen - (np.bincount(folds, unseen) / np.maximum(np.bincount(folds), 1))[folds]
    is_narrow = np.add.reduceat(centred**2, starts) < _NARROW**2 * lengths
    if not is_narrow.any():
        return unseen
    cells, shape = 2 * folds + positive, (len(starts), n_folds, 2)
    counts = np.bincount(cells, minlength=2 * n_folds * len(starts)).reshape(shape)
    means = np.bincount(cells, final() - unseen, counts.size).reshape(shape) / np.maximum(counts, 1)
    shifts = (means * counts.sum(axis=1, keepdims=True)).sum(axis=2) / lengths[:, None]
    return unseen + (shifts * counts.all(axis=2) * is_narrow[:, None]).ravel()[folds]


def couple(first_wins: Array, n_classes: int) -> Array:
    """Return the class probabilities p that best fit those within each pair.

    `first_wins` has a column for each pair j < k, holding r_jk, the probability of j given one of
    the two. Consistent ones have ``r_kj p_j = r_jk p_k``, and the sum of squared differences is
    minimized subject to ``sum(p) = 1``.
    """
    first, second = pair_indices(n_classes)
    r = np.zeros((len(first_wins), n_classes, n_classes))
    r[:, first, second] = clipped = np.clip(first_wins, _LEAST_PAIRWISE, 1 - _LEAST_PAIRWISE)
    r[:, second, first] = 1 - clipped
    # The sum is p'Qp. Adding one to every entry of Q makes it invertible and moves no minimum.
    system = np.subtract(1, r * r.transpose(0, 2, 1), order="C")
    system.reshape(len(r), n_classes**2)[:, :: n_classes + 1] += np.einsum("njk,njk->nk", r, r)
    p = np.maximum(np.linalg.solve(system, np.ones((len(r), n_classes, 1)))[..., 0], 1e-15)
    return p / p.sum(axis=1, keepdims=True)
