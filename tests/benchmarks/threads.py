"""The five SVMs on one thread and on two, by the clock. BLAS keeps its threads, as for a user."""

import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.workloads import friedman, parabola, ten_classes, warm_up
from kernelbook import svm

_N_ROWS, _N_FEATURES, _REPEATS = 20_000, 23, 3
_WORKLOADS = (
    ("svc", svm.SVC, parabola),
    ("nusvc", svm.NuSVC, parabola),
    ("svr", svm.SVR, friedman),
    ("nusvr", svm.NuSVR, friedman),
    ("oneclasssvm", svm.OneClassSVM, parabola),
    ("ten-classes", svm.SVC, ten_classes),
)


@threadpool_limits.wrap(1)  # BLAS's own threads would take the second core in both
def _measure(build: Any, X: Any, y: Any) -> list[dict[str, Any]]:
    """Time one thread and two in turn, so that a passing load falls on both."""
    rows: list[dict[str, Any]] = [{}, {}]
    models = build(n_jobs=1), build(n_jobs=2)
    for _ in range(_REPEATS):
        for model, row in zip(models, rows, strict=True):
            steps = {"fit": partial(model.fit, X, y), "predict": partial(model.predict, X[:10_000])}
            for name, step in steps.items():
                start, work = time.perf_counter(), time.process_time()
                step()
                seconds = time.perf_counter() - start
                if seconds < row.get(f"{name}_seconds", np.inf):
                    row[f"{name}_seconds"] = seconds
                    row[f"{name}_cores"] = (time.process_time() - work) / seconds
    rows[1]["is_identical"] = np.array_equal(*(model.dual_coef_ for model in models))
    return rows


def run() -> Iterator[dict[str, Any]]:
    """Yield each step's best time, and the cores that it kept busy, for each number of threads."""
    warm_up()
    for name, build, recipe in _WORKLOADS:
        X, _, y, _ = recipe(_N_ROWS, _N_FEATURES)
        labels = {"group": "threads", "workload": f"threads-{name}", "n_rows": _N_ROWS}
        for solver, row in zip(("one-thread", "two-threads"), _measure(build, X, y), strict=True):
            yield labels | {"solver": solver} | row
