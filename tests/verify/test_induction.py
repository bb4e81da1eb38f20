"""Induction over steps and over draws proves what is so, and nothing else."""

from itertools import product

import numpy as np
import pytest

from kernelbook import verify as kv
from kernelbook.verify import CheckFailed, draw_by_draw, draws, expectation, induction, total

K, N = kv.size("K"), kv.size("N")
p, f, g = kv.vector("p", K, nonnegative=True), kv.vector("f", K), kv.vector("g", K)
s, x, n = kv.scalar("s"), kv.scalar("x"), kv.scalar("n", nonnegative=True)
kept = kv.scalar("r", nonnegative=True)
S, mean, weights = draws(f, p, N), total(p * f), total(p) == 1


def test_the_verdict_shows_the_start_the_step_and_the_consequence():
    check = induction(
        s <= n, count=n, start={s: 0}, update={s: s + x}, each_step=x <= 1, then=s < n + 1
    )
    lines = repr(check).splitlines()
    assert lines[0].startswith("Proved by induction for all values")
    assert [line for line in lines[1:] if line[0] != " "] == [
        "At the start, with s ← 0, n ← 0:",
        "At each step, with s ← s + x, n ← n + 1:",
        "So after any number of steps:",
    ]
    assert "  if n ≥ 0; x ≤ 1; s ≤ n" in lines


@pytest.mark.parametrize(
    ("invariant", "options"),
    [
        (s == n + 1, {}),
        (s == 2 * n, {}),
        (s <= 100, {}),
        (n**2 <= n, {}),
        (s == n, {"then": s >= 1}),
        (s <= n, {"update": {s: s + x}}),
        # These would hold if a hypothesis or a declaration could stop the state from moving.
        (s <= 2, {"given": s <= 1}),
        (s <= 2, {"given": n <= 1, "each_step": s == n}),
        (kept >= 0, {"start": {kept: 0}, "update": {kept: kept - kept - 1}}),
        (kept <= 1, {"start": {kept: 1}, "update": {kept: -kept}}),
        (s >= n, {"start": {s: n}}),
        (s == n, {"count": kv.scalar("m", positive=True)}),
    ],
)
def test_a_false_induction_is_rejected(invariant, options):
    with pytest.raises((CheckFailed, ValueError)):
        induction(invariant, **{"count": n, "start": {s: 0}, "update": {s: s + 1}} | options)


def test_an_expectation_is_the_sum_over_all_sequences():
    values, chances = np.array([-1.0, 0.5, 2.0]), np.array([0.2, 0.5, 0.3])
    sequences = list(map(list, product(range(3), repeat=4)))
    for formula, function in [(kv.exp(S), np.exp), (kv.indicator(S >= 2), lambda z: z >= 2)]:
        expected = sum(chances[k].prod() * function(values[k].sum()) for k in sequences)
        found = expectation(formula).evaluate({f: values, p: chances, N: 4})
        assert found == pytest.approx(expected)


def test_the_mean_square_of_a_random_walk_serves_as_a_lemma():
    square, given = total(p * f**2), [weights, mean == 0]
    walk = draw_by_draw(
        expectation(S**2) == N * square, guess=s**2 + n * square, so_far=s, left=n, given=given
    )
    assert kv.prove(expectation(S**2) <= 2 * N, given=[*given, square <= 2], steps=[walk])
    with pytest.raises(kv.Undecided, match="may be true"):
        kv.prove(expectation(S) == N * mean, given=weights)


@pytest.mark.parametrize(
    ("statement", "guess", "given"),
    [
        # As if every draw were the first one again.
        (expectation(S**2) == N**2 * total(p * f**2), s**2 + n**2 * total(p * f**2), mean == 0),
        # As if a quantity were independent of itself.
        (expectation(S**2) == (N * mean) ** 2, (s + n * mean) ** 2, []),
        (expectation(kv.exp(S)) <= kv.exp(N * mean), kv.exp(s + n * mean), []),
        (expectation(S) == N * mean + 1, s + n * mean, []),
        (expectation(S) <= 0, s - s, s <= 0),
    ],
)
def test_false_independence_is_rejected(statement, guess, given):
    with pytest.raises((kv.Refuted, ValueError)):
        draw_by_draw(statement, guess=guess, so_far=s, left=n, given=[weights, given])


def test_the_argument_needs_a_right_guess_and_weights_that_are_not_negative():
    with pytest.raises(CheckFailed):
        draw_by_draw(expectation(S) == N * mean, guess=n * mean, so_far=s, left=n, given=weights)
    signed = kv.vector("q", K)
    with pytest.raises(CheckFailed):
        draw_by_draw(expectation(draws(f, signed, N) ** 2) >= 0, guess=0 * s, so_far=s, left=n)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: expectation(S * draws(g, p, N)), "exactly one sum"),
        (lambda: expectation(S - expectation(S)), "exactly one sum"),
        (lambda: expectation(total(S * f)), "only in arithmetic"),
        (lambda: kv.prove(S**2 >= 0), "inside expectation"),
        (lambda: draws(f, p, 3), "count such as"),
        (lambda: draws(S * f, p, N), "fixed values"),
    ],
)
def test_a_random_sum_stands_alone_inside_one_expectation(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()


def test_the_values_of_a_draw_may_be_a_formula():
    drawn = expectation(draws((f + g) / 2, p, N))
    assert drawn.evaluate({f: [0, 2], g: [2, 4], p: [0.5, 0.5], N: 3}) == pytest.approx(6)
