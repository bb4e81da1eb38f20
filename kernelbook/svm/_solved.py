"""What a solver hands to an estimator: one machine, or many in a few arrays."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from kernelbook._typing import Array, Indices
from kernelbook.svm._certificate import Certificate


class Machine(NamedTuple):
    """One solved dual. `support` indexes the caller's rows; `complaint` is a pending warning."""

    support: Indices
    coefficients: Array
    bias: float
    sum_multiplier: float
    certificate: Certificate
    n_iter: int
    complaint: str | None


class Machines(NamedTuple):
    """Many solved duals, since an object for each would take longer than solving a small one.

    The first three fields list every machine's support vectors; `owners` says whose each is. The
    others have a row for each machine.
    """

    owners: Indices
    support: Indices
    coefficients: Array
    biases: Array
    sum_multipliers: Array
    certificates: Array
    n_iter: Indices
    complaints: NDArray[Any]

    def first(self, count: int) -> Self:
        """Keep this many machines, of those whose support vectors are listed in order."""
        listed = self.owners.searchsorted(count)
        fields: Any = (x[: listed if n < 3 else count].copy() for n, x in enumerate(self))
        return type(self)(*fields)

    @classmethod
    def joined(cls, parts: Sequence[Self], places: Indices) -> Self:
        """Put the parts' machines, taken in turn, at these `places`."""
        if len(parts) == 1:  # whose machines are in order already
            return parts[0]
        owners, support, coefficients, *rest = map(np.concatenate, zip(*parts, strict=True))
        firsts = np.cumsum([0] + [len(part.biases) for part in parts[:-1]])
        owners += firsts.repeat([len(part.owners) for part in parts])
        rows: Any = (x[places.argsort()] for x in rest)
        return cls(places[owners], support, coefficients, *rows)
