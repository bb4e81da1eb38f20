"""Find out what a check that passed says about the library code that it ran."""

import pickle
import random
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from kernelbook.verify._testing.library import Use, Uses
from kernelbook.verify._testing.replica import REPLICA
from kernelbook.verify._testing.snapshot import Snapshot, Swap, drawing
from kernelbook.verify._testing.spoil import spoilt, spoilt_if_used


class Outcome(NamedTuple):
    """One run of a check's own code: whether it passed, and the numbers that it went by."""

    passed: bool
    numbers: list[Any]


class Ties(NamedTuple):
    # The check fails when these give wrong output.
    compared: tuple[str, ...] = ()
    # The check's numbers come from these, but wrong ones would pass too.
    examples: tuple[str, ...] = ()
    # Those of either kind that are the author's own functions, and so no part of the library.
    own: tuple[str, ...] = ()


@contextmanager
def _without_warnings() -> Iterator[None]:
    """Ignore this thread's warnings. `catch_warnings` would ignore those of every thread."""
    thread = threading.get_ident()

    class InThisThread(type):
        def __subclasscheck__(cls, category: type) -> bool:
            return is_on and threading.get_ident() == thread

    is_on, category = True, InThisThread("Repeated", (Warning,), {})
    warnings.simplefilter("ignore", category)  # type: ignore[arg-type]
    try:
        yield
    finally:
        is_on = False
        with suppress(ValueError):  # another thread has put its own list in place
            warnings.filters.remove(("ignore", None, category, None, 0))  # type: ignore[attr-defined]


class Replay:
    """Runs copies of a check's own functions. Make it before they first run.

    `arguments` hold those functions, and are what `run` is later called with.
    """

    def __init__(self, arguments: tuple[Any, ...]) -> None:
        self._snapshot: Snapshot | None = None
        self._states: Any = np.random.get_state(), random.getstate()  # noqa: NPY002
        with suppress(pickle.PicklingError):
            self._snapshot = Snapshot(arguments)

    @contextmanager
    def _copy(self, draws_globally: bool, spoil: Swap) -> Iterator[tuple[Any, ...]]:
        """The arguments, with a copy of the library, and the random generators rewound.

        Those are private copies too, unless another package draws from the real one for this check.
        """
        numbers: Any = np.random if draws_globally else np.random.RandomState()
        own, after = {np.random: numbers, random: random.Random()}, numbers.get_state()
        own[np.random].set_state(self._states[0])
        own[random].setstate(self._states[1])

        def swap(thing: Any) -> Any:
            module = drawing(thing)
            return getattr(own[module], thing.__name__) if module else spoil(REPLICA.of(thing))

        assert self._snapshot is not None
        try:
            yield self._snapshot.copy(swap)
        finally:
            numbers.set_state(after)

    def ties(self, uses: Uses, run: Callable[..., Outcome]) -> Ties:
        """Spoil each thing that was used in turn, and `run` the check again."""
        if not uses:
            return Ties()
        own = tuple(name for name, use in uses.items() if use.codes)

        def outcome_with(wrong: list[Use], is_gross: bool = False) -> Outcome | None:
            with _without_warnings(), np.errstate(all="ignore"), spoilt(wrong, is_gross):
                try:
                    spoil = partial(spoilt_if_used, uses=wrong, is_gross=is_gross)
                    with self._copy(uses.draws_globally, spoil) as arguments:
                        return run(*arguments)
                except Exception:  # Spoilt output may break the author's code in any way.
                    return None

        control = outcome_with([]) if self._snapshot else None
        if control is None or not control.passed:
            # A check that does not repeat would fail whether or not anything is spoilt.
            return Ties(examples=tuple(uses), own=own)
        compared, examples = [], []
        for name, use in uses.items():
            outcome = outcome_with([use])
            # Two estimators that are compared only with each other may share a fault.
            alike = [other for other in uses.values() if other.is_estimator == use.is_estimator]
            if _fails(outcome) and (len(alike) == 1 or _fails(outcome_with(alike))):
                compared.append(name)
                continue
            if _is_same(outcome, control):
                outcome = outcome_with([use], is_gross=True)
            if not _is_same(outcome, control):
                examples.append(name)
        return Ties(tuple(compared), tuple(examples), own)


def _fails(outcome: Outcome | None) -> bool:
    return outcome is not None and not outcome.passed


def _is_same(outcome: Outcome | None, control: Outcome) -> bool:
    return (
        outcome is not None
        and len(outcome.numbers) == len(control.numbers)
        and all(map(_is_close, outcome.numbers, control.numbers))
    )


def _is_close(first: Any, second: Any) -> bool:
    """A difference that is only rounding would vary between machines."""
    ours, theirs = (np.asarray(numbers, dtype=float) for numbers in (first, second))
    return ours.shape == theirs.shape and np.allclose(ours, theirs, rtol=1e-9, atol=1e-12)
