"""Draw a seeded sample from the mutants that Cosmic Ray can make."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cosmic_ray.ast import ast_nodes, get_ast
from cosmic_ray.mutating import mutate_code
from cosmic_ray.plugins import get_operator, operator_names
from joblib import Memory

EVERY_ESTIMATOR = "properties/test_*.py test_every_estimator.py test_differences.py"
# For each area: its source under kernelbook/, and the tests under tests/ that answer for it.
AREAS = {
    "kernels": (
        "kernels/*.py _shared/*.py",
        f"kernels/*.py shared/*.py ridge/*.py svm/*.py svm/solver/*.py {EVERY_ESTIMATOR}",
    ),
    "pegasos": ("svm/_pegasos/*.py", f"svm/pegasos/*.py {EVERY_ESTIMATOR}"),
    "svm": ("svm/*.py svm/_solver/*.py", f"svm/*.py svm/solver/*.py {EVERY_ESTIMATOR}"),
    "rvm": ("rvm/**/*.py", f"rvm/*.py {EVERY_ESTIMATOR}"),
    "ridge": ("ridge/*.py", f"ridge/*.py {EVERY_ESTIMATOR}"),
    "theory": ("theory/*.py", "theory/*.py"),
    "verify": ("verify/*.py verify/_[lpst]*/**/*.py", "verify/**/*.py"),
}
OPERATORS = {
    name.removeprefix("core/"): get_operator(name)()
    for name in operator_names()
    if not get_operator(name).arguments()
}


@dataclass(frozen=True)
class Mutant:
    name: str  # a hash of the change, which edits elsewhere in the file leave alone
    area: str
    path: str
    line: int
    operator: str
    occurrence: int

    def apply(self, source: str) -> str:
        return mutate_code(source, OPERATORS[self.operator], self.occurrence)


def matching(folder: Path, patterns: str) -> list[Path]:
    return [path for pattern in patterns.split() for path in sorted(folder.glob(pattern))]


def sources(root: Path) -> dict[str, str]:
    """Map each source file to the first area that names it."""
    areas: dict[str, str] = {}
    for area, (patterns, _) in AREAS.items():
        for path in matching(root / "kernelbook", patterns):
            areas.setdefault(path.relative_to(root).as_posix(), area)
    return areas


def population(root: Path) -> Iterator[Mutant]:
    """Yield every mutant outside type annotations."""
    remembered = Memory(root / "mutants", verbose=0).cache(_mutants_of)
    for path, area in sources(root).items():
        yield from remembered(area, path, (root / path).read_text(encoding="utf-8"))


def _mutants_of(area: str, path: str, source: str) -> list[Mutant]:
    lines, mutants = source.split("\n"), []
    nodes = list(ast_nodes(get_ast(source)))
    for name, operator in OPERATORS.items():
        seen: Counter[str] = Counter()
        places = ((n, start[0]) for n in nodes for start, _ in operator.mutation_positions(n))
        for occurrence, (node, line) in enumerate(places):
            if not _in_annotation(node):
                text = lines[line - 1].strip()
                seen[text] += 1
                key = _hash(f"{path} {name} {text} {seen[text]}")[:10]
                mutants.append(Mutant(key, area, path, line, name, occurrence))
    return mutants


def draw(mutants: list[Mutant], size: int, seed: int) -> list[Mutant]:
    """Draw uniformly, by hash, so that an edit changes little of the sample."""
    chosen = sorted(mutants, key=lambda mutant: _hash(f"{seed} {mutant.name}"))[:size]
    return sorted(chosen, key=lambda mutant: (mutant.area, mutant.path, mutant.line))


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _in_annotation(node: Any) -> bool:
    while parent := node.parent:
        if parent.type == "tfpdef" or (parent.type == "annassign" and parent.children[1] is node):
            return True
        if parent.type == "funcdef" and parent.annotation is node:
            return True
        node = parent
    return False
