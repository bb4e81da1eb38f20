"""How far the active variables are from optimal, and which of them to optimize next."""

from typing import NamedTuple

import numpy as np

from kernelbook._typing import Array, Indices, Mask
from kernelbook.svm._solver.active import ActiveSet


class Survey(NamedTuple):
    """The KKT conditions of the active variables.

    `rise` and `fall` are how much each variable wants to move either way, measured from its
    group's entry in `biases`; they are minus infinity where it cannot.
    """

    gap: float
    rise: Array
    fall: Array
    biases: list[float]

    @property
    def sum_multiplier(self) -> float:
        return (self.biases[-1] - self.biases[0]) / 2


def survey(active: ActiveSet) -> Survey:
    """Measure the violation of the KKT conditions."""
    rise, fall = active.no_rise + active.v, active.no_fall - active.v
    gap, biases = 0.0, []
    for group in active.groups:
        top, bottom = rise[group].max(initial=-np.inf), -fall[group].max(initial=-np.inf)
        ends = [end for end in (top, bottom) if abs(end) < np.inf]
        b = sum(ends) / max(len(ends), 1)
        rise[group] -= b
        fall[group] += b
        gap = max(gap, top - bottom)
        biases.append(b)
    return Survey(gap, rise, fall, biases)


def working_set(
    active: ActiveSet, state: Survey, retained: Mask, size: int, rng: np.random.Generator
) -> Indices:
    """Fill `retained` up to `size` variables with violators, as many that rise as that fall.

    Few free variables mean a smooth model, whose worst violators huddle in one place and mostly
    repeat each other. So the fewer are free, the more the ranking is left to chance. The worst
    pair is always taken, which is what guarantees convergence.
    """
    chosen = retained.copy()
    chance = round(3 * max(0.0, 1 - active.n_free / size))
    luck = rng.random(len(chosen) if chance else 0)
    for _ in range(chance - 1):
        luck *= luck
    quota = max(1, (size - int(np.count_nonzero(chosen))) // (2 * len(active.groups)))
    for wish in (state.rise, state.fall):
        for group in active.groups:
            candidates = ((wish > -np.inf) & ~chosen)[group].nonzero()[0]
            if isinstance(group, np.ndarray):
                candidates = group[candidates]
            if len(candidates) > quota:
                rank = wish[candidates]
                worst = rank.argmax()
                if chance:
                    rank = np.minimum(rank, rank * luck[candidates])
                rank[worst] = np.inf
                candidates = candidates[np.argpartition(rank, -quota)[-quota:]]
            chosen[candidates] = True
    return chosen.nonzero()[0]
