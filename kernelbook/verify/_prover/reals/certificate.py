"""Show that polynomial conditions cannot all hold, by a certificate checked in exact arithmetic.

The certificate is a combination of the conditions, nonnegative on the inequalities, that reads
0 > 0. A floating-point linear programme suggests it; only the exact check is trusted.
"""

from collections import Counter
from collections.abc import Iterable
from fractions import Fraction
from itertools import combinations, combinations_with_replacement
from math import gcd, lcm
from typing import TypeAlias

import numpy as np
from sympy import QQ
from sympy.polys.matrices import DomainMatrix

from kernelbook.verify._prover.reals.clauses import Compare
from kernelbook.verify._search.simplex import feasible_support

# A monomial lists its variables in order, with repeats.
Monomial: TypeAlias = tuple[int, ...]
Polynomial: TypeAlias = dict[Monomial, Fraction | int]

_UNIT = Compare({(): 1}, ">")
_MOST_PRODUCTS = 2500
_MOST_TERMS = 400


def _collect(terms: Iterable[tuple[Monomial, Fraction | int]]) -> Polynomial:
    total: Polynomial = {}
    for monomial, coefficient in terms:
        total[monomial] = total[monomial] + coefficient if monomial in total else coefficient
    return {monomial: coefficient for monomial, coefficient in total.items() if coefficient}


def _times(p: Polynomial, q: Polynomial) -> Polynomial:
    return _collect((tuple(sorted(m + n)), c * d) for m, c in p.items() for n, d in q.items())


def _product(first: Compare, second: Compare) -> Compare:
    ops = {first.op, second.op}
    op = "==" if "==" in ops else ">" if ops == {">"} else ">="
    return Compare(_times(first.value, second.value), op)


def _replace(p: Polynomial, variable: int, value: Polynomial) -> Polynomial:
    terms: list[tuple[Monomial, Fraction | int]] = []
    for monomial, coefficient in p.items():
        term: Polynomial = {tuple(v for v in monomial if v != variable): coefficient}
        for _ in range(monomial.count(variable)):
            term = _times(term, value)
        terms += term.items()
    return _collect(terms)


def _solve(condition: Compare) -> tuple[int, Polynomial] | None:
    """A variable that an equation gives outright, and its value."""
    if condition.op != "==":
        return None
    p = condition.value
    counts = Counter(variable for monomial in p for variable in monomial)
    alone = [m[0] for m in p if len(m) == 1 and counts[m[0]] == 1]
    if not alone:
        return None
    variable = max(alone)
    return variable, {m: Fraction(-c, p[variable,]) for m, c in p.items() if m != (variable,)}


def _eliminate(conditions: list[Compare]) -> list[Compare]:
    while solved := next(filter(None, map(_solve, conditions)), None):
        conditions = [Compare(_replace(c.value, *solved), c.op) for c in conditions]
    return conditions


def _in_whole_numbers(condition: Compare) -> Compare:
    """A positive multiple of the condition. Integers are far quicker than fractions."""
    terms = condition.value.items()
    scale = lcm(*(c.denominator for _, c in terms))
    return Compare({m: c.numerator * (scale // c.denominator) for m, c in terms}, condition.op)


def _is_false(condition: Compare) -> bool:
    value = condition.value.get((), 0)
    return not (
        value > 0 if condition.op == ">" else value >= 0 if condition.op == ">=" else not value
    )


def _monomial_signs(conditions: list[Compare]) -> list[Compare]:
    """The signs that monomials inherit from their variables and from even powers."""
    known: dict[int, tuple[int, bool]] = {}
    for condition in sorted(conditions, key=lambda c: c.op == ">"):
        offset = condition.value.get((), 0)
        terms = [(m, c) for m, c in condition.value.items() if m]
        if len(terms) == 1 and len(terms[0][0]) == 1 and offset <= 0 and condition.op != "==":
            known[terms[0][0][0]] = (
                1 if terms[0][1] > 0 else -1,
                condition.op == ">" or offset < 0,
            )
    found = []
    for monomial in dict.fromkeys(m for c in conditions for m in c.value if len(m) > 1):
        odd = [v for v, power in Counter(monomial).items() if power % 2]
        if all(v in known for v in odd):
            sign = (-1) ** sum(known[v][0] < 0 for v in odd)
            is_strict = all(v in known and known[v][1] for v in monomial)
            found.append(Compare({monomial: sign}, ">" if is_strict else ">="))
    return found


def _consequences(conditions: list[Compare], degree: int) -> list[Compare]:
    """Products of up to `degree` conditions, and squares, which are never negative."""
    monomials = dict.fromkeys(m for c in conditions for m in c.value)
    variables = sorted({v for monomial in monomials for v in monomial})
    linear: list[Polynomial] = [{(v,): 1} for v in variables]
    linear += [
        {(u,): 1, (v,): sign}
        for u, v in combinations(variables, 2)
        if (u, v) in monomials and (u, u) in monomials and (v, v) in monomials
        for sign in (1, -1)
    ]
    squares = [Compare(_times(p, p), ">=") for p in linear]
    small = [c for c in conditions if len(c.value) ** degree <= _MOST_TERMS * degree]
    found = squares + [
        Compare(_times(c.value, {(v,): 1}), "==")
        for c in conditions
        if c.op == "=="
        for v in variables
    ]
    if len(small) ** 2 > 2 * _MOST_PRODUCTS:
        return found
    pairs = list(combinations_with_replacement(range(len(small)), 2))
    products = [_product(small[i], small[j]) for i, j in pairs]
    if degree > 2 and len(small) ** 3 <= 6 * _MOST_PRODUCTS:
        found += [
            _product(p, c) for (_, j), p in zip(pairs, products, strict=True) for c in small[j:]
        ]
        found += [_product(square, c) for square in squares for c in small]
    return found + products


def _useful(conditions: list[Compare]) -> list[Compare]:
    """Drop the conditions with a monomial that nothing can cancel."""
    while True:
        rising = {m for c in conditions for m, k in c.value.items() if k > 0 or c.op == "=="}
        falling = {m for c in conditions for m, k in c.value.items() if k < 0 or c.op == "=="}
        cancellable = rising & falling
        kept = [c for c in conditions if cancellable.issuperset(c.value)]
        if len(kept) == len(conditions):
            return kept
        conditions = kept


def is_certificate(conditions: list[Compare], weights: list[Fraction]) -> bool:
    """Whether the weighted conditions add up to 0 > 0."""
    pairs = list(zip(conditions, weights, strict=True))
    return (
        all(weight >= 0 or c.op == "==" for c, weight in pairs)
        and any(weight > 0 and c.op == ">" for c, weight in pairs)
        and not _collect((m, weight * k) for c, weight in pairs for m, k in c.value.items())
    )


def _exact_weights(conditions: list[Compare]) -> list[Fraction]:
    """A combination that cancels every monomial and puts weight 1 on the strict conditions."""
    monomials = dict.fromkeys(m for c in conditions for m in c.value)
    rows = [[c.value.get(m, 0) for c in conditions] + [0] for m in monomials]
    rows.append([int(c.op == ">") for c in conditions] + [1])
    entries = [[QQ(x.numerator, x.denominator) for x in row] for row in rows]
    reduced, pivots = DomainMatrix(entries, (len(rows), len(rows[0])), QQ).to_sparse().rref()
    weights = [Fraction(0)] * (len(conditions) + 1)
    for row, pivot in zip(reduced.to_list(), pivots, strict=False):
        weights[pivot] = Fraction(int(row[-1].numerator), int(row[-1].denominator))
    return weights[:-1]


def _has_certificate(conditions: list[Compare]) -> bool:
    conditions = _useful([_UNIT, *conditions, *_monomial_signs(conditions)])
    if not any(c.op == ">" for c in conditions):
        return False
    rows = {m: k for k, m in enumerate(dict.fromkeys(m for c in conditions for m in c.value))}
    system = np.zeros((len(rows) + 1, len(conditions)))
    for column, condition in enumerate(conditions):
        largest = max(map(abs, condition.value.values()), default=1)
        for monomial, coefficient in condition.value.items():
            system[rows[monomial], column] = coefficient / largest
        system[-1, column] = condition.op == ">"
    used = feasible_support(system, np.array([c.op == "==" for c in conditions]))
    if used is None:
        return False
    support = [conditions[k] for k in used]
    return is_certificate(support, _exact_weights(support))


def _has_opposed_pair(conditions: list[Compare]) -> bool:
    """Whether two conditions leave no room between them, however little they miss by."""
    lowest: dict[frozenset[tuple[Monomial, int]], Fraction] = {}
    for condition in map(_in_whole_numbers, conditions):
        terms = {m: c for m, c in condition.value.items() if m}
        scale = gcd(*terms.values())
        offset = Fraction(condition.value.get((), 0), scale)
        opposite = frozenset((m, -c // scale) for m, c in terms.items())
        if opposite in lowest and lowest[opposite] + offset < 0:
            return True
        own = frozenset((m, c // scale) for m, c in terms.items())
        lowest[own] = min(offset, lowest.get(own, offset))
    return False


def contradictory(conditions: list[Compare], degree: int = 1) -> bool:
    """Whether products of up to `degree` of the conditions show that they cannot all hold."""
    conditions = _eliminate(conditions)
    if any(_is_false(c) for c in conditions if not any(c.value)):
        return True
    distinct = {(frozenset(c.value.items()), c.op): c for c in conditions if any(c.value)}
    conditions = list(map(_in_whole_numbers, distinct.values()))
    if _has_opposed_pair(conditions):
        return True
    if degree > 1:
        conditions += _consequences(conditions, degree)
    return _has_certificate(conditions)
