"""What the estimators share: lasting pickles, all-or-nothing fitting, blocks, workers, weights."""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from typing import Any, TypeVar, cast

import numpy as np
from joblib import effective_n_jobs
from joblib.parallel import ThreadingBackend, get_active_backend
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, log_expit, softmax
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_array

from kernelbook._shared.checks import all_finite, check_choice, check_flag, check_number
from kernelbook._shared.memory import get_memory_limit, require_memory, spare_floats, under_limit
from kernelbook._shared.threads import share, threads
from kernelbook._typing import Array, Indices, Matrix

Method = TypeVar("Method", bound=Callable[..., Any])


@functools.cache
def _defaults(build: Any) -> dict[str, Any]:
    parameters = inspect.signature(build).parameters.values()
    return {p.name: p.default for p in parameters if p.default is not p.empty}


class Estimator(BaseEstimator):
    """The base of every estimator."""

    @classmethod
    @functools.cache
    def _get_param_names(cls) -> list[str]:
        """Remember the signature, which `clone` would read three times over for each small fit."""
        return list(super()._get_param_names())

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Give an older pickle the default of each parameter that its class has gained."""
        super().__setstate__(_defaults(cast(Any, type(self))) | state)


def all_or_nothing(fit: Method) -> Method:
    """Check the estimator's flags, and make a failed or interrupted `fit` leave it as it was.

    The method must rebind fitted attributes, not change their arrays in place.
    """

    @functools.wraps(fit)
    def guarded(self: Any, *args: Any, **kwargs: Any) -> Any:
        before = dict(vars(self))
        for name, default in _defaults(self.__class__).items():
            # "deprecated" is what scikit-learn's own `get_params` gives for `probability`.
            if isinstance(default, bool) and str(before.get(name)) != "deprecated":
                check_flag(name, before.get(name))
        try:
            with np.errstate(under="ignore"):
                return fit(self, *args, **kwargs)
        except BaseException:
            vars(self).clear()
            vars(self).update(before)
            raise

    return cast(Method, guarded)


@np.errstate(under="ignore")
def in_blocks(compute: Callable[[Matrix], NDArray[Any]], X: Matrix, row_floats: float) -> Any:
    """Stack the results of `compute` on blocks of rows; a row takes `row_floats` of room."""
    n_rows, height = X.shape[0], max(1, int(min(2**22, spare_floats() / 4) / row_floats))
    if n_rows <= height:
        return compute(X)
    first = compute(X[:1])
    needed = n_rows * first.nbytes / 8 + height * row_floats
    require_memory(needed, f"Predicting at {n_rows:,} rows", "Pass fewer rows at a time.")
    results = np.empty((n_rows, *first.shape[1:]), first.dtype)
    for top in range(0, n_rows, height):
        results[top : top + height] = compute(X[top : top + height])
    return results


def in_parallel(
    function: Callable[..., Any], tasks: Iterable[Any], n_jobs: Any, prefers_threads: bool = False
) -> list[Any]:
    """Call `function` on each tuple of arguments, on joblib's workers, under this memory limit."""
    if n_jobs == 1 or (count := effective_n_jobs(n_jobs)) == 1:
        return [function(*task) for task in tasks]
    if prefers_threads and type(get_active_backend(prefer="threads")[0]) is ThreadingBackend:
        # joblib would leave this thread idle, though its memory is the only one already in use.
        results = list(tasks)
        with threads(count):
            share(lambda k: results.__setitem__(k, function(*results[k])), range(len(results)))
        return results
    limit = get_memory_limit()
    return Parallel(n_jobs)(delayed(under_limit)(limit, function, *task) for task in tasks)


def check_weights(sample_weight: ArrayLike | None, n_rows: int) -> Array:
    """Return one nonnegative weight per row, in a new array."""
    if sample_weight is None:
        return np.ones(n_rows)
    if isinstance(sample_weight, Real):
        sample_weight = np.full(n_rows, sample_weight)
    weights = np.array(sample_weight) if type(sample_weight) is np.ndarray else np.empty(0)
    if not (weights.dtype == float and weights.shape == (n_rows,) and all_finite(weights)):
        weights = check_array(  # which takes as long as a small fit
            sample_weight, ensure_2d=False, dtype=np.float64, copy=True, input_name="sample_weight"
        )
    if weights.shape != (n_rows,):
        raise ValueError(
            f"sample_weight has shape {weights.shape}; give one weight per row, ({n_rows},)."
        )
    if (weights < 0).any():
        raise ValueError("sample_weight has a negative entry. Use 0 to leave a row out.")
    if not weights.any():
        raise ValueError("Every sample weight is zero. Give at least one row a positive weight.")
    return weights


def class_factors(class_weight: Any, classes: NDArray[Any], totals: NDArray[Any]) -> Array:
    """Return the factor of each class, given the total weight of its rows."""
    if class_weight is None:
        return np.ones(len(classes))
    if not isinstance(class_weight, Mapping):
        check_choice("class_weight, unless a dict or None,", class_weight, ("balanced",))
        return totals[totals > 0].mean() / np.where(totals > 0, totals, np.inf)
    spelt = {str(key): key for key in class_weight}  # the key 1 also names the label "1"
    keys = [c if c in class_weight else spelt.get(str(c), c) for c in classes.tolist()]
    # A fold of a cross-validation may lack a class, so spare keys alone are no mistake.
    if set(class_weight) - set(keys) and set(keys) - set(class_weight):
        raise ValueError(
            f"class_weight has keys {list(class_weight)}, but the classes are {classes.tolist()}."
        )
    factors = np.array([class_weight.get(key, 1) for key in keys], dtype=float)
    return np.array([check_number("class_weight", f, "[0, inf)") for f in factors.tolist()])


def weighted_classes(y: NDArray[Any], weights: Array) -> NDArray[Any]:
    """Return the classes that have weight, of which there must be two."""
    classes = np.unique(y[weights > 0])
    if len(classes) < 2:
        raise ValueError(
            "A classifier needs rows of positive weight from at least two classes; got "
            f"{len(classes)} class. For data of one class, use OneClassSVM."
        )
    return classes


def against_the_rest(log_odds: Array) -> Array:
    """Turn each class's log-odds against the rest, or one column for two, into probabilities."""
    if log_odds.shape[1] == 1:
        return expit(np.hstack([-log_odds, log_odds]))
    return softmax(log_expit(log_odds), axis=1)


def seed_of(random_state: Any) -> int:
    """Draw a seed from an integer, a Generator, a RandomState or None."""
    if type(random_state) is int:
        return _seed_of_integer(random_state)
    is_generator = isinstance(random_state, np.random.Generator)
    draw = random_state.integers if is_generator else check_random_state(random_state).randint
    return int(draw(2**31 - 1))


@functools.lru_cache
def _seed_of_integer(seed: int) -> int:
    """Seeding a `RandomState` takes half as long as a small fit."""
    return seed_of(check_random_state(seed))


def winners(scores: Array) -> Indices:
    """Return each row's best class. A single column is the second's score against the first."""
    return (scores[:, 0] > 0).astype(np.intp) if scores.shape[1] == 1 else scores.argmax(axis=1)


def check_labels(y: Any) -> None:
    """Refuse continuous targets. A few whole numbers are spared scikit-learn's slow test."""
    is_whole = y.dtype.kind in "iub" or (y.dtype.kind == "f" and (y == y.round()).all())
    is_narrow = is_whole and 2 * (float(y.max()) - float(y.min()) + 1) <= len(y)
    if not (is_narrow or (is_whole and 2 * len(np.unique(y)) <= len(y))):
        check_classification_targets(y)
