"""A defined function means its body, whatever it is applied to."""

import numpy as np
import pytest

from kernelbook import verify as kv

N = kv.size("N")
x, y = kv.scalar("x"), kv.scalar("y")
u, v, w = (kv.vector(name, N) for name in "uvw")
hinge = kv.define("h", kv.maximum(0, 1 - x) * x, of=[x])
kernel = kv.define("k", kv.exp(-kv.sqnorm(u - v)) + u.T @ u, of=[u, v])


def test_a_function_of_a_number_is_applied_to_each_entry_of_a_column(derives):
    assert hinge(2 * y).evaluate({y: -1}) == -6
    np.testing.assert_allclose(hinge(u).evaluate({u: [-2, 0.5, 3]}), [-6, 0.25, 0])
    assert derives(hinge(u) == kv.maximum(0, 1 - u) * u)


def test_arguments_are_replaced_all_at_once(derives):
    assert kernel(v, u).evaluate({u: [1, 0], v: [1, 2]}) == pytest.approx(np.exp(-4) + 5)
    assert derives(kernel(w, w) == 1 + kv.sqnorm(w))
    assert not derives(kernel(v, u) == kernel(u, v))


def test_the_number_of_arguments_is_checked():
    with pytest.raises(TypeError, match="k takes 2 formulas"):
        kernel(u)
