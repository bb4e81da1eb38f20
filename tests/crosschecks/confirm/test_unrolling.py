"""The second checker takes neither induction nor independence on trust."""

import pytest

from kernelbook import verify as kv
from kernelbook.verify._confirm.judge import judge
from kernelbook.verify._syntax.theorem import Theorem

n, s = kv.scalar("n", nonnegative=True), kv.scalar("s")


def loop(invariant, first, following, each_step=()):
    state, start, update = [s, n], [kv.constant(first), kv.constant(0)], [following, n + 1]
    fields = [invariant], [], [], state, start, update, each_step
    return Theorem(*(tuple(each._node for each in field) for field in fields))


@pytest.mark.parametrize(
    ("theorem", "status"),
    [
        (loop(s == n**2, 0, s + 2 * n + 1), "confirmed"),
        (loop(s >= n, 0, s + kv.scalar("x"), [kv.scalar("x") >= 1]), "confirmed"),
        (loop(s + n >= 0, -5, s + 9), "false"),
        (loop(s <= 2, 0, s + 1), "false"),
        # An input may differ from step to step.
        (
            loop(
                (s != 1) | (n != 2), 0, s + kv.scalar("x"), [kv.scalar("x") ** 2 == kv.scalar("x")]
            ),
            "false",
        ),
    ],
)
def test_a_loop_is_unrolled(theorem, status):
    assert judge(theorem).status == status


@pytest.mark.parametrize(("power", "status"), [(1, "confirmed"), (2, "false")])
def test_a_mean_is_added_up_over_the_draws(power, status):
    K, N = kv.size("K"), kv.size("N")
    f, p = kv.vector("f", K), kv.vector("p", K, nonnegative=True)
    goal = kv.expectation(kv.draws(f, p, N) ** 2) == N**power * kv.total(p * f**2)
    given = (kv.total(p) == 1, kv.total(p * f) == 0)
    assert judge(Theorem((goal._node,), tuple(each._node for each in given))).status == status


def test_what_has_no_value_is_not_confirmed(ask):
    x, N, M = kv.scalar("x"), kv.size("N"), kv.size("M")
    f, p = kv.vector("f", N), kv.vector("p", N, nonnegative=True)
    chance = kv.expectation(kv.indicator(kv.draws(f, p, M) ** 2 >= 0))
    assert ask(chance == 1, kv.total(p) == 1)
    assert not ask(chance > 1, kv.total(p) == 2)
    traced = kv.trace(kv.block([[1, 1 / x], [0, 1]])) == 2
    assert ask(traced, x > 0)
    assert not ask(traced)
