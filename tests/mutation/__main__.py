"""Try a seeded sample of mutants against the tests, in a copy of the tree. Needs `os.fork`."""

import argparse
import ast
import difflib
import functools
import gc
import hashlib
import json
import os
import shutil
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from itertools import accumulate
from pathlib import Path
from typing import Any

import forked
from sample import AREAS, Mutant, draw, matching, population, sources

CHECKOUT = Path(__file__).resolve().parents[2]
COPIED = "pyproject.toml _config.yml *.md kernelbook/**/* tests/**/* book/**/*"
COMPILED = "_compiled.py"
DEFAULTS = "tests/shared/test_parameters.py"  # reads signatures, which leaves no trace
OUTCOMES = ("caught", "timeout", "survived")
Kills = Counter[tuple[str, str]]  # by file and test


def copy_tree(copy: Path) -> None:
    """Mirror the checkout. Unchanged files keep their times, and so their caches."""

    def files(root: Path) -> set[Path]:
        paths = (path.relative_to(root) for path in matching(root, COPIED) if path.is_file())
        return {path for path in paths if "__pycache__" not in path.parts}

    wanted = files(CHECKOUT)
    for path in files(copy) - wanted:
        (copy / path).unlink()
    for path in wanted:
        if digest(copy / path) != digest(CHECKOUT / path):
            (copy / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(CHECKOUT / path, copy / path)


def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.exists() else ""


@functools.cache
def traced(target: str) -> dict[str, Any]:
    """Trace a file of tests, unless neither it nor the code that it ran has changed."""
    store = Path("traces", target + ".json")
    if store.exists():
        trace = json.loads(store.read_text(encoding="utf-8"))
        if all(digest(Path(path)) == known for path, known in trace["digests"].items()):
            return trace
    trace = forked.trace(target)
    if trace["failed"]:
        raise SystemExit(f"These tests fail without a mutant. Mend them first: {trace['failed']}")
    used = [target, *trace["lines"], *map(str, Path("tests").rglob("conftest.py"))]
    trace["digests"] = {path: digest(Path(path)) for path in used}
    store.parent.mkdir(parents=True, exist_ok=True)
    store.write_text(json.dumps(trace), encoding="utf-8")
    return trace


@functools.cache
def traces_of(area: str) -> list[dict[str, Any]]:
    files = matching(Path("tests"), AREAS[area][1])
    tests = [DEFAULTS, *(str(path) for path in files if path.name != "conftest.py")]
    own = [path for path, its_area in sources(Path()).items() if its_area == area]
    return [traced(p) for p in tests + [p for p in own if b">>>" in Path(p).read_bytes()]]


def tests_for(mutant: Mutant, source: str) -> dict[str, float]:
    """Return the CPU seconds of each test that can reach the mutant."""
    traces = traces_of(mutant.area)
    seconds = {test: cost for trace in traces for test, cost in trace["seconds"].items()}
    ran = {t: lines for trace in traces for t, lines in trace["lines"].get(mutant.path, {}).items()}
    in_file = {test: seconds[test] for test in ran}
    nodes = list(ast.walk(ast.parse(source)))
    bodies = [(n.body[0].lineno, n.end_lineno) for n in nodes if isinstance(n, ast.FunctionDef)]
    if mutant.path.endswith(COMPILED):
        return {test: seconds[test] for test in importers(mutant.path, traces)} or seconds
    if not any(first <= mutant.line <= (last or first) for first, last in bodies):
        return (in_file or seconds) | traced(DEFAULTS)["seconds"]
    spans = [range(n.lineno, (n.end_lineno or 0) + 1) for n in nodes if isinstance(n, ast.stmt)]
    statement = min((span for span in spans if mutant.line in span), key=len)
    # Code that runs inside a profiling hook leaves no trace either.
    return {test: seconds[test] for test in ran if set(statement) & set(ran[test])} or in_file


def importers(compiled: str, traces: list[dict[str, Any]]) -> Iterator[str]:
    """Yield the tests that call into a compiled module, whose own lines leave no trace."""
    twin = compiled.removesuffix(COMPILED) + ".py"
    lines = enumerate(Path(twin).read_text(encoding="utf-8").split("\n"), start=1)
    calls = {number for number, line in lines if "run_twin(" in line}
    for trace in traces:
        yield from (test for test, ran in trace["lines"].get(twin, {}).items() if calls & set(ran))


def likeliest_first(seconds: dict[str, float], path: str, kills: Kills) -> list[str]:
    """Prefer quick tests, those that caught a mutant of this file, and one case of each test."""
    cases: Counter[str] = Counter()
    cost = {}
    for test in sorted(seconds, key=seconds.__getitem__):
        function = test.partition("[")[0]
        cases[function] += 1
        cost[test] = (seconds[test] + 0.02) * cases[function] / (1 + 10 * kills[path, test])
    return sorted(cost, key=cost.__getitem__)


def try_mutant(mutant: Mutant, kills: Kills, budget: float) -> dict[str, Any]:
    path = Path(mutant.path)
    source, stat = path.read_text(encoding="utf-8"), path.stat()
    mutated, seconds = mutant.apply(source), tests_for(mutant, source)
    order = likeliest_first(seconds, mutant.path, kills)
    compiles = mutant.path.endswith(COMPILED)
    spent = zip(order, accumulate(seconds[test] for test in order), strict=True)
    affordable = order[:1] + [test for test, total in spent if total <= budget]
    limits = {test: (60 if compiles else 5) + 5 * seconds[test] for test in affordable}
    outcome, test = "survived", ""
    if compiles:
        shutil.copytree(path.with_name("__pycache__"), "numba-cache", dirs_exist_ok=True)
    try:
        path.write_text(mutated, encoding="utf-8")
        if limits:
            outcome, test = forked.attempt(limits)
    finally:
        path.write_text(source, encoding="utf-8")
        os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
        if compiles:
            shutil.copytree("numba-cache", path.with_name("__pycache__"), dirs_exist_ok=True)
    kills[mutant.path, test] += outcome == "caught"
    diff = list(difflib.unified_diff(source.split("\n"), mutated.split("\n"), n=0))[3:]
    change = [f"{line[0]} {line[1:].strip()}" for line in diff]
    untried = len(order) - len(limits)
    return asdict(mutant) | {"outcome": outcome, "test": test, "untried": untried, "change": change}


def read(log: Path) -> list[dict[str, Any]]:
    lines = log.read_text(encoding="utf-8").splitlines() if log.exists() else []
    return [json.loads(line) for line in lines]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python tests/mutation", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--size", type=int, default=200)
    parser.add_argument("--only", nargs="+", help="try only these areas or mutants of the sample")
    parser.add_argument(
        "--budget",
        type=float,
        default=float("inf"),
        help="count a mutant as surviving once it passes this many CPU seconds of tests",
    )
    parser.add_argument("--resume", action="store_true", help="keep this seed's logged results")
    parser.add_argument("--work", type=Path, default=CHECKOUT / "_build" / "mutants")
    options = parser.parse_args()

    copy = options.work.resolve() / "copy"
    copy_tree(copy)
    os.chdir(copy)
    sys.path.insert(0, str(copy))
    sys.dont_write_bytecode = False
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ.update(PYTHONPATH=str(copy), OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    mutants = list(population(copy))
    sample = draw(mutants, options.size, options.seed)
    sample = [m for m in sample if not options.only or {m.area, m.name} & set(options.only)]
    if not sample:
        parser.error(f"the sample holds no such mutant; the areas are {', '.join(AREAS)}")
    print(f"Trying {len(sample)} of {len(mutants)} mutants, with seed {options.seed}.")
    forked.warm_up()
    gc.freeze()

    results = (result for path in copy.parent.glob("*.jsonl") for result in read(path))
    kills = Counter((r["path"], r["test"]) for r in results if r["outcome"] == "caught")
    counts: Counter[tuple[str, str]] = Counter()
    logged = copy.parent / f"seed-{options.seed}.jsonl"
    known = {result["name"]: result for result in read(logged)} if options.resume else {}
    with logged.open("a", encoding="utf-8") as log:
        for mutant in sample:
            if not (result := known.get(mutant.name)):
                result = try_mutant(mutant, kills, options.budget)
                print(json.dumps(result), file=log, flush=True)
            counts.update([(mutant.area, result["outcome"]), ("all", result["outcome"])])
            if result["outcome"] != "caught":
                where = f"{mutant.name} {mutant.path}:{mutant.line}"
                print(f"{where} {result['outcome']}", *result["change"], sep="\n    ")
    print(f"\n{'':10}", *(f"{outcome:>9}" for outcome in OUTCOMES))
    for area in [*dict.fromkeys(mutant.area for mutant in sample), "all"]:
        print(f"{area:10}", *(f"{counts[area, outcome]:9}" for outcome in OUTCOMES))


if __name__ == "__main__":
    main()
