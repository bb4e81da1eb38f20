"""Runs inside a page's kernel, and notes the files and folders that the page reads."""

import json
import os
import sys
from pathlib import Path

import psutil

_read: set[str] = set()
_started: set[str] = set()


def _note(event: str, arguments: tuple) -> None:
    if event in ("open", "os.listdir", "os.scandir") and not isinstance(arguments[0], int):
        _read.add(os.path.abspath(os.fsdecode(arguments[0] or ".")))  # noqa: PTH100
    elif event in {"subprocess.Popen", "os.system", "os.fork", "os.posix_spawn", "os.spawn"}:
        _started.add(event)


def start() -> None:
    sys.addaudithook(_note)


def report(path: str) -> None:
    """Write what was read, and whether the page started processes, whose reading is unseen."""
    # An import may open only the compiled copy of a module.
    modules = [vars(m).get("__file__") for m in list(sys.modules.values()) if type(m) is type(sys)]
    read = sorted(_read.union(filter(None, modules)))
    # A short process may end before the clock that counts children's time has ticked.
    has_helpers = bool(_started or psutil.Process().children() or os.times().children_user)
    Path(path).write_text(json.dumps([read, has_helpers]), encoding="utf-8")
