"""Threads for the rows of one large kernel product. Each row is computed as it would be alone."""

import multiprocessing
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from kernelbook._typing import Array

_LEAST_SHARE = 2**22  # operations, below which waking a thread costs more than it saves
_SPANS_PER_THREAD = 2  # each takes the next, so a late or slow thread holds up little
_ALIGNMENT = 16  # rows, so that each keeps its place in the compiled tile
_helpers: ContextVar[tuple[ThreadPoolExecutor, int] | None] = ContextVar("helpers", default=None)


@contextmanager
def threads(n_jobs: int | None) -> Iterator[None]:
    """Let `share_rows` use `n_jobs` threads, unless this is already a worker of a parallel call."""
    count = 1
    if n_jobs not in (None, 1) and not multiprocessing.parent_process():
        from joblib import cpu_count, effective_n_jobs
        from joblib.parallel import get_active_backend

        is_nested = get_active_backend()[0].nesting_level
        count = 1 if is_nested else min(effective_n_jobs(n_jobs), cpu_count())
    if count == 1:
        yield
        return
    with ThreadPoolExecutor(count - 1) as pool:
        token = _helpers.set((pool, count))
        try:
            yield
        finally:
            _helpers.reset(token)


def share_rows(
    fill: Callable[[slice], None], top: int, end: int, row_cost: int, is_triangle: bool = False
) -> None:
    """Call `fill` on spans of equal cost that cover the rows from `top` to `end`."""
    count = (_helpers.get() or (None, 1))[1]
    n_spans = min(_SPANS_PER_THREAD * count, (end - top) * row_cost // _LEAST_SHARE)
    if count == 1 or n_spans < 2:
        fill(slice(top, end))
        return
    n_spans -= n_spans % count if n_spans > count else 0
    parts = (1 - (1 - k / n_spans) ** (0.5 if is_triangle else 1) for k in range(n_spans))
    tops = [*(top + int((end - top) * part / _ALIGNMENT + 0.5) * _ALIGNMENT for part in parts), end]
    share(lambda k: fill(slice(min(tops[k], end), min(tops[k + 1], end))), range(n_spans))


def share(do: Callable[[int], None], tasks: range) -> None:
    """Call `do` on each task, in any order."""
    (pool, count), waiting = _helpers.get() or (None, 1), iter(tasks)

    def work() -> None:
        token = _helpers.set(None)  # the other threads are busy
        try:
            for task in waiting:
                do(task)
        finally:
            deque(waiting, maxlen=0)  # after an error or Ctrl-C, no thread takes another
            _helpers.reset(token)

    pending = [pool.submit(work) for _ in range(min(count, len(tasks)) - 1)] if pool else []
    work()
    for job in pending:
        if not job.cancel():
            job.result()


def dot(a: Array, b: Array) -> float:
    """Return ``a @ b`` without BLAS, whose threads would wake and then spin on our cores."""
    return float(np.einsum("n,n", a, b))
