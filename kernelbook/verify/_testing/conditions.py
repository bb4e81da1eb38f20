"""Read the conditions of a call from its source, to say which one failed and with what values."""

import ast
import linecache
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from dis import Positions
from itertools import islice
from types import FrameType
from typing import Any

import numpy as np


def written_arguments(caller: FrameType) -> list[ast.expr] | None:
    """The positional arguments of the call that a frame is making; None if its source is lost."""
    # inspect.getframeinfo gives the same, but first searches every loaded module.
    span = Positions(*next(islice(caller.f_code.co_positions(), caller.f_lasti // 2, None)))
    lines = linecache.getlines(caller.f_code.co_filename, caller.f_globals)
    if span.lineno is None or span.end_lineno is None:
        return None
    chosen = [line.encode() for line in lines[span.lineno - 1 : span.end_lineno]]
    with suppress(IndexError, SyntaxError, UnicodeDecodeError):
        chosen[-1] = chosen[-1][: span.end_col_offset]
        chosen[0] = chosen[0][span.col_offset :]
        call = ast.parse(b"(" + b"".join(chosen) + b")", mode="eval").body
        if isinstance(call, ast.Call):
            return call.args
    return None


def is_literal(expression: ast.expr) -> bool:
    """Whether an expression reads no variable, so that no model can have a say in it."""
    names = {part.id for part in ast.walk(expression) if isinstance(part, ast.Name)}
    return names <= {"close", "np", "math", "abs", "all", "any", "bool", "len", "max", "min", "sum"}


def brief(value: Any) -> str:
    with np.printoptions(precision=6, threshold=12):
        return textwrap.shorten(str(value), 200, placeholder=" …")


def _operands(expression: ast.expr) -> Iterator[ast.expr]:
    """The sides of each comparison in an expression, or else its variables."""
    comparisons = [part for part in ast.walk(expression) if isinstance(part, ast.Compare)]
    for comparison in comparisons:
        yield from (comparison.left, *comparison.comparators)
    if not comparisons:
        yield from getattr(expression, "args", [expression])


def values_in(expression: ast.expr, caller: FrameType) -> list[str]:
    """Say what each side of a failed condition comes to."""
    found, names = dict[str, None](), caller.f_globals | caller.f_locals
    for operand in _operands(expression):
        # A side may use a comprehension's own variable, or fail in any other way.
        with suppress(Exception):
            if not isinstance(operand, ast.Constant):
                text = ast.unparse(operand)
                found[f"{text} is {brief(eval(text, names))}"] = None
    return list(found)
