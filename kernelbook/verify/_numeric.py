"""Checks that rest on a computation or on a reference."""

import ast
import math
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from numbers import Rational
from types import FrameType
from typing import Any, NoReturn

import numpy as np
import sympy
from mpmath.ctx_mp_python import mpnumeric
from numpy.typing import ArrayLike

from kernelbook._typing import Array
from kernelbook.verify._check import Check, award, may_warn
from kernelbook.verify._language.formula import EVALUATED
from kernelbook.verify._syntax.errors import Refuted
from kernelbook.verify._syntax.tree import Node
from kernelbook.verify._testing.conditions import brief, values_in, written_arguments
from kernelbook.verify._testing.library import Use, Uses, library_name, watching
from kernelbook.verify._testing.ties import Outcome, Replay, Ties
from kernelbook.verify._verdict import Verdict

# Numbers that can have more digits than a float.
_FINER = Rational | Decimal | np.longdouble | mpnumeric | sympy.Expr


@dataclass(frozen=True, eq=False)
class _Comparison:
    found: Array
    expected: Array
    tolerance: float
    # Whether NumPy computed a side, as opposed to numbers that may have been typed.
    is_computed: bool

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "close() has no truth value, since `and`, `or` and all() would drop its tolerance. "
            "Pass each comparison to numeric(), or a function that returns a list of them."
        )

    @property
    def holds(self) -> bool:
        return bool(np.all(np.abs(self.found - self.expected) <= self.tolerance))


def close(value: ArrayLike, expected: ArrayLike, tolerance: float) -> Any:
    """Compare numbers for `numeric`, which reports the tolerance.

    Parameters
    ----------
    value : number or array
    expected : number, or array of the shape of `value`
    tolerance : float
        The largest absolute difference allowed.

    Returns
    -------
    A condition for `numeric`.
    """
    ours, theirs = _without_rounding(_real(value), _real(expected))
    if ours.size == 0 or (theirs.ndim and theirs.shape != ours.shape):
        raise ValueError(f"close() cannot compare shapes {ours.shape} and {theirs.shape}.")
    if not 0 <= tolerance < np.inf:
        raise ValueError(f"The tolerance must be finite and not negative; got {tolerance}.")
    return _Comparison(ours, theirs, tolerance, _is_computed([value, expected]))


def _real(side: ArrayLike) -> Any:
    """An array of floats as it is, or else one of the lone numbers that the side holds."""
    if _is_float(side):
        return side
    entries = np.array(side, dtype=object)
    for place, x in np.ndenumerate(entries):
        x = entries[place] = x[()] if isinstance(x, np.ndarray) else x
        if isinstance(x, str | bytes):
            raise ValueError(f"close() compares numbers, and {x!r} is text.")
        if getattr(x, "imag", 0):
            raise ValueError(
                "close() compares real numbers. Compare real and imaginary parts apart."
            )
    return entries


def _without_rounding(*sides: ArrayLike) -> list[Any]:
    """Arrays of floats; or of fractions, if a float could not hold one of the exact numbers."""
    arrays = [np.squeeze(np.array(side, dtype=object)) for side in sides if not _is_float(side)]
    numbers = (x for array in arrays for x in array.flat if isinstance(x, _FINER))
    if all(_fits_a_float(x) for x in numbers):
        return [np.squeeze(np.array(side, dtype=float)) for side in sides]

    def exact(x: Any) -> Any:
        if not (isinstance(x, Rational) or math.isfinite(x)):
            raise ValueError(f"close() cannot compare {x} with an exact number.")
        if isinstance(x, Rational):
            return Fraction(int(x.numerator), int(x.denominator))
        if isinstance(x, Decimal | np.longdouble):
            return Fraction(*x.as_integer_ratio())
        return exact(sympy.Rational(sympy.N(x, 400) if isinstance(x, _FINER) else float(x)))

    each = np.vectorize(exact, otypes=[object])
    return [each(np.squeeze(np.array(side, dtype=object))) for side in sides]


def _fits_a_float(x: Any) -> bool:
    return bool(abs(x) <= 2**53 and float(x) == x)


def _is_float(side: ArrayLike) -> bool:
    return isinstance(side, np.ndarray) and side.dtype.kind == "f" and side.itemsize <= 8


def _is_computed(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_is_computed, value))
    return value.is_computed if isinstance(value, _Comparison) else hasattr(value, "__array__")


def _failure(result: Any) -> str | None:
    if isinstance(result, _Comparison):
        gap = np.max(np.abs(result.found - result.expected))
        amount = "over 1e+308" if np.inf > gap > 1e308 else f"{float(gap):.3g}"
        return (
            None
            if result.holds
            else (
                f"Found {brief(result.found)} and expected {brief(result.expected)}. "
                f"They differ by {amount}, and may by {result.tolerance:g}."
            )
        )
    truths = np.asarray(result)
    if truths.dtype != bool or truths.size == 0:
        raise TypeError(
            f"A condition is close(...), a bool or a nonempty array of bools; got {result!r}."
        )
    if truths.all():
        return None
    return (
        f"It is false in {np.sum(~truths)} of {truths.size} places."
        if truths.ndim
        else "It is false."
    )


def _results(condition: Any) -> list[Any]:
    value = condition() if callable(condition) else condition
    return list(value) if isinstance(value, list | tuple) else [value]


def _outcome(functions: list[Callable[[], Any]]) -> Outcome:
    results = [result for function in functions for result in _results(function)]
    numbers = [
        number
        for result in results
        for number in (
            (result.found, result.expected) if isinstance(result, _Comparison) else [result]
        )
    ]
    return Outcome(not any(map(_failure, results)), numbers)


def _sources(source: Any) -> Uses:
    uses = Uses()
    for thing in source if type(source) in (list, tuple) else [source]:
        is_unfitted = hasattr(thing, "fit") and not any(
            key.endswith("_") and key[0] != "_" for key in vars(thing)
        )
        if (name := library_name(thing)) is None or hasattr(thing, "__qualname__") or is_unfitted:
            raise ValueError(
                f"source= takes the library's fitted estimators and results; got {thing!r}. "
                "Call a function inside a lambda condition instead."
            )
        uses.setdefault(name, Use()).methods.add((type(thing), "fit"))
    return uses


def _expressions(caller: FrameType, groups: list[list[Any]]) -> Iterator[ast.expr | None]:
    """How each result was written, where that can be told."""
    written = written_arguments(caller) or []
    is_aligned = len(written) == len(groups) and not any(
        isinstance(w, ast.Starred) for w in written
    )
    for k, group in enumerate(groups):
        whole = written[k] if is_aligned else None
        body = whole.body if isinstance(whole, ast.Lambda) else whole
        items = body.elts if isinstance(body, ast.List | ast.Tuple) else []
        yield from items if len(items) == len(group) else [body] * len(group)


def _require_true(groups: list[list[Any]], caller: FrameType) -> None:
    results = [result for group in groups for result in group]
    if not (groups and all(groups)):
        raise ValueError("numeric() needs at least one condition, and one in each list.")
    for position, result in enumerate(results):
        if failure := _failure(result):
            lines = [f"Condition {position + 1} of {len(results)} fails:", failure]
            if (written := list(_expressions(caller, groups))[position]) is not None:
                lines[1:1] = [f"    {ast.unparse(written)}"]
                lines += [] if isinstance(result, _Comparison) else values_in(written, caller)
            raise Refuted("\n".join(lines))


@may_warn
def numeric(*conditions: Any | Callable[[], Any], source: Any = ()) -> Check:
    """Assert the results of a computation.

    Parameters
    ----------
    *conditions
        Each is ``close(...)``, a bool, an array of bools, or a function that returns one of these
        or a list of them. Such a function is run again with the library's output spoilt. If it
        then fails, the verdict says "agrees with".
    source : object or list, optional
        The library's fitted estimators or results that the numbers were read from. Numbers that
        were computed beforehand earn only "example from", and only if they are NumPy's: a plain
        bool or float could have been typed.

    Returns
    -------
    Check

    Examples
    --------
    >>> numeric(close(0.1 + 0.2, 0.3, 1e-12))
    Checked numerically to 1e-12
    """
    caller, uses = sys._getframe(2), _sources(source)  # Past the frame of `may_warn`.
    declared, functions = tuple(uses), list(filter(callable, conditions))
    replay = Replay((functions,))
    evaluated: list[Node] = []
    noting = EVALUATED.set(evaluated)
    try:
        with watching(uses):
            groups = list(map(_results, conditions))
    finally:
        EVALUATED.reset(noting)
    _require_true(groups, caller)
    compared, examples, _ = replay.ties(uses, _outcome) if functions else Ties()
    if _is_computed([condition for condition in conditions if not callable(condition)]):
        examples = tuple(
            name for name in dict.fromkeys(declared + examples) if name not in compared
        )
    tolerances = [r.tolerance for group in groups for r in group if isinstance(r, _Comparison)]
    verdict = Verdict(
        "numeric",
        compared=compared,
        examples=examples,
        tolerance=max(tolerances, default=None),
        evaluated=tuple(dict.fromkeys(evaluated)),
    )
    return award(verdict)


def cited(reference: str) -> Check:
    """Record that a statement is not checked, and where to read about it.

    Parameters
    ----------
    reference : str

    Returns
    -------
    Check
    """
    if not isinstance(reference, str) or not reference.strip():
        raise ValueError("cited() needs a reference, such as 'Tipping (2001), section 2'.")
    return award(Verdict("cited", reference=reference))
