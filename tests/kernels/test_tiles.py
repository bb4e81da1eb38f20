"""Every route to a block of kernel values, against the plain formula."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from kernelbook._shared.threads import threads
from kernelbook.kernels import Kernel, _tiles, gaussian_kernel, linear_kernel

rng = np.random.default_rng(0)
X = rng.normal(1, 0.3, size=(2200, 3))


def plain(kind, A, B):
    if kind == "sigmoid":
        return np.tanh(0.3 * A @ B.T + 2)
    return np.exp(-0.3 * cdist(A, B, "sqeuclidean")) if kind == "rbf" else (0.3 * A @ B.T + 2) ** 3


@pytest.mark.parametrize("numba", ["0", "1"])
@pytest.mark.parametrize("kind", ["rbf", "poly", "sigmoid"])
def test_tiles_of_chosen_rows_at_ragged_sizes(kind, numba, monkeypatch):
    monkeypatch.setenv("KERNELBOOK_NUMBA", numba)
    tiles, rng = _tiles.prepare(kind, 0.3, 2.0, 3, X), np.random.default_rng(1)
    for n in (1, 5, 17, 33, 257, 531):
        rows, stored = rng.permutation(2200)[:n], np.full((n, n), np.nan)
        tiles.gram(X, rows, stored)
        np.testing.assert_allclose(stored, plain(kind, X[rows], X[rows]), rtol=1e-13)
    monkeypatch.setattr(_tiles, "_CALL_OPERATIONS", 1)
    for n, m in [(2101, 35), (7, 2101), (0, 3), (3, 0)]:
        rows, columns, weights = rng.permutation(n), rng.permutation(m) + 9, rng.random((m, 2))
        expected = plain(kind, X[rows], X[columns]) @ weights
        np.testing.assert_allclose(tiles.times(X, rows, X, columns, weights), expected, rtol=1e-13)


@pytest.mark.parametrize("numba", ["0", "1"])
@pytest.mark.parametrize("kind", ["rbf", "poly", "sigmoid"])
@pytest.mark.parametrize(("n_rows", "operations"), [(5, 2**31), (601, 2**31), (1283, 2**19)])
def test_a_product_from_one_triangle(n_rows, operations, kind, numba, monkeypatch):
    monkeypatch.setenv("KERNELBOOK_NUMBA", numba)
    monkeypatch.setattr(_tiles, "_CALL_OPERATIONS", operations)
    tiles, rng = _tiles.prepare(kind, 0.3, 2.0, 3, X), np.random.default_rng(1)
    rows, weights = rng.permutation(2200)[:n_rows], rng.random(n_rows)
    product = tiles.square_times(X, rows, weights)
    np.testing.assert_allclose(product, plain(kind, X[rows], X[rows]) @ weights, rtol=1e-13)
    with threads(2):
        assert np.array_equal(tiles.square_times(X, rows, weights), product)


@pytest.mark.parametrize("numba", ["0", "1"])
@pytest.mark.parametrize(("n_rows", "n_features"), [(7000, 2), (2500, 700)])
def test_a_product_over_many_spans_of_rows(n_rows, n_features, numba, monkeypatch):
    monkeypatch.setenv("KERNELBOOK_NUMBA", numba)
    rng = np.random.default_rng(2)
    Z, weights = rng.normal(size=(n_rows, n_features)) / n_features**0.5, rng.random((5, 1))
    product = _tiles.prepare("rbf", 0.3, 0, 1, Z).times(
        Z, np.arange(n_rows), Z, np.arange(5), weights
    )
    np.testing.assert_allclose(product, plain("rbf", Z, Z[:5]) @ weights, rtol=1e-12)


def test_tanh_keeps_its_digits_at_every_scale():
    sizes = np.concatenate([np.logspace(-200, 90, 3000), np.linspace(0, 25, 3000)])
    Z, one = np.concatenate([sizes, -sizes])[:, None], np.ones((1, 1))
    values = np.empty((1, len(Z)))
    _tiles.prepare("sigmoid", 1, 0, 1, Z).store(one, np.arange(1), Z, np.arange(len(Z)), values)
    np.testing.assert_allclose(values, np.tanh(Z.T), rtol=2e-14)


def test_tiles_are_offered_only_where_they_keep_their_digits():
    for degree, offered in [(0, False), (1, True), (2.5, False), (16, True), (17, False)]:
        assert bool(_tiles.prepare("poly", 1, 0, degree, X)) == offered
    line = np.full((70_000, 1), 1e6)
    for gamma, offered in [(0, True), (0.9e5, True), (1.1e5, False)]:
        line[-1] = 1e6 + 1
        assert bool(_tiles.prepare("rbf", gamma, 0, 1, line)) == offered
    for kind, Z in [("cosine", X), ("rbf", X[:0]), ("poly", 1e101 * X), ("poly", -1e101 * X)]:
        assert _tiles.prepare(kind, 1, 0, 1, Z) is None


def test_wide_rows_are_copied_a_few_at_a_time():
    wide, rows = np.ones((1500, 4000)), np.arange(1500)
    tracemalloc.start()
    sums = _tiles.prepare("rbf", 1, 0, 1, wide).times(wide, rows, wide, rows[:3], np.ones((3, 1)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < wide.nbytes / 2
    np.testing.assert_allclose(sums, 3)


def test_power_is_numpys():
    for degree in (*range(19), 3.5):
        np.testing.assert_allclose(_tiles.power(abs(X[:5]), degree), abs(X[:5]) ** degree, 1e-14)


@pytest.mark.parametrize("left", [np.asarray, sparse.csr_array, sparse.coo_array])
@pytest.mark.parametrize("right", [np.asarray, sparse.csr_array])
def test_sparse_and_dense_rows_mix(left, right):
    A, B, weights = X[:1100], X[-530:], np.linspace(1, 2, 530)
    sums = Kernel("rbf", 0.3).apply(left(A), right(B), weights)
    np.testing.assert_allclose(sums, plain("rbf", A, B) @ weights)
    assert gaussian_kernel(left(A), right(A[:200]), 50).max() <= 1
    assert gaussian_kernel(left(A), right(B[:0])).shape == (1100, 0)


def test_wide_sparse_rows_are_never_filled():
    wide = sparse.eye_array(400, 10**7, format="csr")
    np.testing.assert_array_equal(linear_kernel(wide, wide), np.eye(400))


def test_a_function_is_called_on_small_blocks():
    sizes = []
    kernel = Kernel(lambda A, B: sizes.append(len(A) * len(B)) or A @ B.T)
    np.testing.assert_allclose(kernel.diagonal(X), np.sum(X**2, axis=1))
    np.testing.assert_allclose(kernel.apply(X, X[:600], np.ones(600)), X @ X[:600].sum(axis=0))
    assert kernel(X[:0], X).shape == (0, 2200) and 0 < min(sizes) <= max(sizes) <= 2**16


@pytest.mark.parametrize("centre", [0, 3e8])
def test_neighbours_far_from_the_centre_keep_their_distance(centre):
    points = centre + np.array([[-1e8 - 1], [-1e8], [1e8], [1e8 + 1]])
    expected = np.kron(np.eye(2), np.exp(-0.5 * (1 - np.eye(2))))
    np.testing.assert_allclose(gaussian_kernel(points, points, 0.5), expected)


def test_the_second_set_may_not_have_more_features():
    with pytest.raises(ValueError, match="2 and 3 features"):
        linear_kernel(X[:, :2], X)
