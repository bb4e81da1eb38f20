"""Checks on the targets, on `alpha` and on memory, shared by the two estimators."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_array

from kernelbook._shared.checks import all_finite, check_number
from kernelbook._shared.cholesky import BLOCK
from kernelbook._shared.memory import require_memory
from kernelbook._typing import Array, Matrix


def check_targets(y: Any) -> Array:
    """Return the targets as the float columns of a new array."""
    if not (type(y) is np.ndarray and y.dtype == float and y.ndim == 1 and all_finite(y)):
        y = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")  # a slow call
    return np.array(y).reshape(len(y), -1)


def check_alpha(alpha: Any, length: int, item: str) -> Array:
    """Return one nonnegative value for each of `length` items."""
    values = np.asarray(alpha, dtype=object)
    if values.ndim > 1 or values.size not in (1, length):
        raise ValueError(
            f"alpha has shape {values.shape}. Give one number, or one per {item}: ({length},)."
        )
    return np.full(length, [check_number("alpha", value, "[0, inf)") for value in values.flat])


def require_room(name: str, n_rows: int, X: Matrix, y: Matrix, n_matrices: float = 1) -> None:
    """Refuse a fit whose N by N matrices, with its copies of X and y, pass the memory limit."""
    n_targets = y.shape[1] if y.ndim == 2 else 1
    require_memory(
        n_matrices * n_rows**2 + 2 * X.size + 8 * y.size + min(n_rows**2, 8 * BLOCK**2) / 2,
        f"{name} on {n_rows:,} rows" + (f" and {n_targets:,} targets" if n_targets > 1 else ""),
        "Use SVR, which never holds the kernel matrix, or fit a subsample or fewer targets.",
    )
