"""A second opinion on theorems, from z3 and FLINT. It shares only the trees with our prover.

The two run in worker processes, so the caller need not load them, and outlives a hang or a crash.
"""

import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from importlib.util import find_spec
from queue import SimpleQueue
from typing import Any

from kernelbook.verify._confirm.opinion import Opinion
from kernelbook.verify._syntax.theorem import Theorem

# Only a guard. The limits that decide an answer count work, and are reached long before.
_SECONDS = 180


def _judged(stored: dict[str, Any]) -> Opinion:
    from kernelbook.verify._confirm.judge import judge

    try:
        return judge(Theorem.from_json(stored))
    except Exception as error:
        # One theorem that it stumbles on must not cost the others their answers.
        return Opinion("open", reason=f"the second checker failed with {error!r}")


def require_tools() -> None:
    if not (find_spec("z3") and find_spec("flint")):
        raise ImportError(
            "The second checker needs z3-solver and python-flint. Install them with "
            "`pip install z3-solver python-flint`, or run `make confirm` in the book's folder."
        )


def opinions(
    theorems: Sequence[Theorem],
    jobs: int = 1,
    seconds: float = _SECONDS,
    judge: Callable[[dict[str, Any]], Opinion] = _judged,
) -> list[Opinion]:
    """Judge each theorem, `jobs` at a time."""
    require_tools()
    # Unlike the standard pools, this one can kill its worker, and needs no guard in the script.
    from joblib.externals.loky import ProcessPoolExecutor

    idle: SimpleQueue[Any] = SimpleQueue()
    for _ in range(jobs):
        idle.put(ProcessPoolExecutor(1))

    def guarded(theorem: Theorem) -> Opinion:
        worker = idle.get()
        try:
            return worker.submit(judge, theorem.to_json()).result(seconds)
        except (TimeoutError, BrokenExecutor) as failure:
            worker.shutdown(kill_workers=True)
            worker = ProcessPoolExecutor(1)
            is_late = isinstance(failure, TimeoutError)
            reason = f"there was no answer in {seconds:g} s" if is_late else "its process crashed"
            return Opinion("open", reason=reason)
        finally:
            idle.put(worker)

    try:
        with warnings.catch_warnings(), ThreadPoolExecutor(jobs) as threads:
            # The pool replaces a worker that has grown large, between jobs, and loses no answer.
            warnings.filterwarnings("ignore", "A worker stopped while")
            return list(threads.map(guarded, theorems))
    finally:
        while not idle.empty():
            idle.get().shutdown(kill_workers=True)
