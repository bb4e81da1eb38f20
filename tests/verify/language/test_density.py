"""The value of a Gaussian density, and how it prints."""

import numpy as np
import pytest
from scipy import stats

from kernelbook.verify import eye, matrix, normal, scalar, size, stack, vector


@pytest.mark.parametrize("is_centred", [False, True])
def test_a_density_is_scipys(is_centred):
    x, m, v = scalar("x"), scalar("m"), scalar("v", positive=True)
    value = normal(x, 0 if is_centred else m, v).evaluate({x: 0.3, m: -1.2, v: 2.5})
    assert value == pytest.approx(stats.norm(0 if is_centred else -1.2, 2.5**0.5).pdf(0.3))

    N = size("N")
    a, b, C = vector("a", N), vector("b", N), matrix("C", N, N, pd=True)
    values = {a: [0.3, -1, 2], b: [1, 0.5, -0.2], C: np.diag([1.0, 2, 3]) + 0.4}
    peer = stats.multivariate_normal(None if is_centred else values[b], values[C])
    value = normal(a, 0 if is_centred else b, C).evaluate(values)
    assert value == pytest.approx(peer.pdf(values[a]))


def test_the_brackets_of_a_density_grow_around_blocks():
    N = size("N")
    a, b = vector("a", N), vector("b", N)
    assert r"\mathcal{N}\left(" in normal(stack(a, b), 0, eye(N + N)).latex()
    assert r"\left" not in normal(a, 0, eye(N)).latex()
