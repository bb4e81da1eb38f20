"""SVM workloads drawn at random, beside LIBSVM: ``python -m benchmarks.drawn [seed] [count]``.

A fixed list finds only the losses that its author thought of. Tune on any seed but `SEED`.
"""

import json
import sys
import warnings
from collections.abc import Iterator
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import sklearn.datasets
import sklearn.svm
from scipy import sparse
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.preprocessing import minmax_scale, normalize, scale
from threadpoolctl import threadpool_limits

from benchmarks.workloads import cpu_seconds, warm_up
from kernelbook import datasets, svm

SEED, COUNT = 2031, 200
_MACHINES = {"SVC": 0.55, "NuSVC": 0.1, "SVR": 0.2, "NuSVR": 0.07, "OneClassSVM": 0.08}
_KERNELS = {"rbf": 0.55, "linear": 0.22, "poly": 0.13, "sigmoid": 0.03, "precomputed": 0.07}
_SOURCES = {"dense": 0.55, "table": 0.3, "sparse": 0.15}
_SCALINGS = {"standard": 0.6, "unit": 0.2, "raw": 0.2}
_CLASSES = {2: 0.5, 3: 0.15, 5: 0.1, 10: 0.15, 40: 0.1}
_LABELLED = ("iris", "wine", "breast_cancer", "digits", "credit_default")
_MEASURED = ("diabetes", "california_housing")
# These keep the suite short: rows^2 times the cost of a kernel value, and rows times steps.
_MOST_KERNEL_WORK, _MOST_PEER_WORK = 3e9, 1e9


class Workload(NamedTuple):
    """A model's class and parameters, its data, and a description of the data."""

    machine: str
    settings: dict[str, Any]
    X: Any
    y: Any
    weights: Any
    X_test: Any
    data: str


def _pick(rng: np.random.Generator, chances: dict[Any, float]) -> Any:
    return list(chances)[rng.choice(len(chances), p=list(chances.values()))]


def _between(rng: np.random.Generator, low: float, high: float) -> float:
    return float(f"{low * (high / low) ** rng.random():.2g}")


@cache
def _table(name: str) -> Any:
    home = datasets if hasattr(datasets, f"load_{name}") else sklearn.datasets
    return getattr(home, f"load_{name}")(return_X_y=True)


def _dense(rng: np.random.Generator, N: int, D: int, n_classes: int, noise: float) -> Any:
    """Clouds or a wavy surface in up to 12 dimensions, mixed into D features of unequal scale."""
    rank = min(D, 12)
    hidden = rng.normal(size=(N, rank))
    if n_classes:
        y = rng.choice(n_classes, N, p=rng.dirichlet(np.full(n_classes, 8)))
        centres = rng.normal(size=(n_classes, 2, rank)) / np.sqrt(rank)
        hidden = noise * hidden + centres[y, rng.integers(rng.integers(1, 3), size=N)]
    else:
        a, b = rng.normal(size=(2, rank)) / np.sqrt(rank)
        y = hidden @ a + np.sin(2 * hidden @ b) + noise * rng.normal(size=N)
    X = hidden @ rng.normal(size=(rank, D))
    X += 0.3 * X.std() * rng.normal(size=(N, D)) * (rank < D)
    return (X + rng.normal(size=D)) * rng.lognormal(size=D), y


def _words(rng: np.random.Generator, N: int, n_classes: int, noise: float) -> Any:
    """Unit rows of words with Zipf's frequencies, some from a topic's own vocabulary."""
    n_words, length = int(_between(rng, 1000, 100_000)), int(_between(rng, 10, 100))
    topics = rng.integers(n_classes or 10, size=N)
    words = (n_words ** rng.random((N, length))).astype(np.int32) - 1
    is_own = rng.random((N, length)) < 0.1 / (0.2 + noise)
    words = np.where(is_own, words % 20 + 20 * topics[:, None] + 100, words).astype(np.int32)
    places = np.arange(N, dtype=np.int32).repeat(length), words.ravel()
    X = normalize(sparse.csr_array((np.ones(words.size), places), (N, n_words)))
    return X, topics if n_classes else topics / 3 + noise * rng.normal(size=N)


def draw(seed: int, number: int) -> Workload:
    """Return workload `number` of this seed. A fifth of its rows are kept for predicting."""
    rng = np.random.default_rng([seed, number])
    machine, kernel, source, scaling = (
        _pick(rng, chances) for chances in (_MACHINES, _KERNELS, _SOURCES, _SCALINGS)
    )
    is_classifier = machine.endswith("SVC")
    n_classes = _pick(rng, _CLASSES) if is_classifier else 0
    settings: dict[str, Any] = {"kernel": kernel}
    if is_classifier and rng.random() < 0.15:
        settings |= {"probability": True, "random_state": 0}
    D, noise = int(_between(rng, 2, 800)), _between(rng, 0.05, 1.5)
    cost = (40 + D * (source == "dense")) * (5 if "probability" in settings else 1)
    most = (
        4000
        if kernel == "precomputed"
        else np.sqrt(_MOST_KERNEL_WORK * max(1, n_classes / 4) / cost)
    )
    N = int(1.25 * max(10 * n_classes, _between(rng, 100, most)))
    if source == "table":
        source = rng.choice(_LABELLED if is_classifier else _MEASURED)
        rows = rng.permutation(len(_table(source)[1]))[:N]
        X, y = (part[rows] for part in _table(source))
    elif source == "dense":
        X, y = _dense(rng, N, D, n_classes, noise)
    else:
        (X, y), scaling = _words(rng, N, n_classes, noise), "raw"
    X = {"standard": scale, "unit": minmax_scale, "raw": lambda X: X}[scaling](X)
    X, N = X if sparse.issparse(X) else np.ascontiguousarray(X), 4 * len(y) // 5
    variance = X.multiply(X).mean() if sparse.issparse(X) else X.var()
    gamma = float(f"{_between(rng, 0.1, 10) / (X.shape[1] * variance):.2g}")
    if kernel == "precomputed":
        X = pairwise_kernels(
            X, X[:N], rng.choice(["rbf", "linear"]), filter_params=True, gamma=gamma
        )
    elif kernel != "linear" and rng.random() < 0.5:
        settings["gamma"] = gamma
    if kernel == "poly":
        settings |= {"degree": int(rng.integers(2, 4)), "coef0": float(rng.integers(2))}
    if machine in ("SVC", "SVR", "NuSVR"):
        settings["C"] = _between(rng, 0.01, 10_000)
    if machine in ("NuSVC", "NuSVR", "OneClassSVM"):
        sizes = np.unique(y[:N], return_counts=True)[1] if is_classifier else np.ones(1)
        feasible = 2 * sizes.min() / (sizes.min() + sizes.max())
        settings["nu"] = float(f"{feasible * rng.uniform(0.05, 0.7):.2g}")
    if machine == "SVC" and rng.random() < 0.15:
        settings["class_weight"] = "balanced"
    weights = rng.uniform(0.8, 1.25, N) ** (1 if "nu" in settings else 5)
    is_weighted = rng.random() < 0.15 and "class_weight" not in settings
    data = f"{source}, {scaling}, {N} x {X.shape[1]}" + ", weighted" * is_weighted
    data += f", {len(np.unique(y[:N]))} classes" * is_classifier
    return Workload(machine, settings, X[:N], y[:N], weights if is_weighted else None, X[N:], data)


def use(model: Any, workload: Workload) -> Any:
    """Fit, and predict the held-out rows."""
    model.fit(workload.X, workload.y, workload.weights)
    wants_chances = "probability" in workload.settings
    return (model.predict_proba if wants_chances else model.predict)(workload.X_test)


def measure(solver: str, workload: Workload) -> dict[str, Any]:
    """Time one solver. LIBSVM is stopped after some seconds' steps, which understates its time."""
    if solver == "kernelbook":
        model = getattr(svm, workload.machine)(**workload.settings)
    else:
        n_classes = len(np.unique(workload.y)) if workload.machine.endswith("SVC") else 2
        fits = (n_classes - 1) * (5 if "probability" in workload.settings else 1)
        steps = int(_MOST_PEER_WORK / (fits * (len(workload.y) + 200)))
        build = getattr(sklearn.svm, workload.machine)
        model = build(cache_size=2000, max_iter=steps, **workload.settings)
    try:
        with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
            seconds, _ = cpu_seconds(partial(use, model, workload), patience=0.15)
    except ValueError as error:
        return {"skipped": str(error)}
    return {"use_seconds": seconds, "converged": not model.fit_status_}


def run(seed: int = SEED, count: int = COUNT) -> Iterator[dict[str, Any]]:
    """Yield the CPU seconds of each solver, on one thread, to fit and predict."""
    warm_up()
    for number in range(count):
        with threadpool_limits(1):  # BLAS's idle threads would spin on the first solver's time
            workload = draw(seed, number)
        settings = ", ".join(f"{name}={value!r}" for name, value in workload.settings.items())
        labels = {"group": "drawn", "workload": f"drawn-{seed}-{number}"}
        story = {"model": f"{workload.machine}({settings})", "data": workload.data}
        story |= {"seed": seed, "is_kept_apart": seed == SEED}
        yield labels | {"solver": "kernelbook"} | story | measure("kernelbook", workload)
        yield labels | {"solver": "libsvm"} | measure("libsvm", workload)


if __name__ == "__main__":
    for measurement in run(*map(int, sys.argv[1:3])):
        print(json.dumps(measurement), flush=True)
