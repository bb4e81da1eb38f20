"""Checks of single parameters and arrays."""

from numbers import Real
from typing import Any

import numpy as np


def check_number(name: str, value: Any, interval: str) -> float:
    """Return `value` as a float if it lies in `interval`, written like "(0, inf]"."""
    low, high = map(float, interval[1:-1].split(","))
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        above = number >= low if interval[0] == "[" else number > low
        below = number <= high if interval[-1] == "]" else number < high
        if above and below:
            return number
    raise ValueError(f"{name} must be a number in {interval}; got {value!r}.")


def check_count(name: str, value: Any, minimum: int = 1) -> int:
    """Return `value` as an int if it is a whole number of at least `minimum`; 1e6 is one."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if is_number and float(value).is_integer() and value >= minimum:
        return int(value)
    raise ValueError(f"{name} must be a whole number of at least {minimum}; got {value!r}.")


def check_flag(name: str, value: Any) -> bool:
    """Return `value` as a bool. Text is refused, since even "False" would count as true."""
    if value is None or isinstance(value, Real | np.bool_):
        return bool(value)
    raise ValueError(f"{name} must be True or False; got {value!r}.")


def check_choice(name: str, value: Any, choices: tuple[str, ...]) -> str:
    """Return the member of `choices` that `value` names, ignoring case."""
    choice = str(value).strip().lower()
    if choice not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")
    return choice


def all_finite(values: Any) -> bool:
    """Return whether an array has no NaN or infinity. On a few entries, `all` takes far longer."""
    return bool(np.count_nonzero(np.isfinite(values)) == values.size)
