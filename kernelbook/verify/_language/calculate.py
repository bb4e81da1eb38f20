"""The numbers that users are given or their code is held to. No exact check stands behind them.

So a derivative is taken by the prover's rules, and never guessed from nearby values.
"""

from typing import Any

import numpy as np

from kernelbook._typing import Array
from kernelbook.verify._core.differentiate import as_corner
from kernelbook.verify._core.lower import lower
from kernelbook.verify._language.evaluate import Values
from kernelbook.verify._syntax import examples, tree
from kernelbook.verify._syntax.errors import Undecided, Undefined
from kernelbook.verify._syntax.limits import require_room
from kernelbook.verify._syntax.tree import Node, unknowns

_ADVICE = "If the derivative exists there, simplify() it first"


class Calculator(Values):
    """Values that also follow the core operations. An indicator compares as NumPy does."""

    is_sharp = True

    @classmethod
    def at(cls, witness: Values) -> "Calculator":
        """Return one with the same numbers."""
        made = cls({}, witness.tolerance)
        made.sizes, made.given = witness.sizes, witness.given
        return made

    def _differentiate(self, root: Node) -> Array:
        self[root.args[0]]
        try:
            core = lower(root if self._functions else examples.as_examples(root))
        except Undecided as failure:
            raise Undefined(str(failure)) from None
        # Such a symbol stands in a condition that only a proof can meet.
        if not set(unknowns(core)) <= set(unknowns(root)):
            raise Undefined(f"A limit or a covariance is differentiated. {_ADVICE}.")
        try:
            return self[core]
        except Undefined as failure:
            raise Undefined(f"{failure}, as at a kink or a pole. {_ADVICE}.") from None

    def _compute(self, root: Node) -> Any:
        if corner := as_corner(root):  # whose sum would round the smaller number away
            return self[tree.function(*corner)]
        match root.op, root.args:
            case "guarded" | "blocks", parts:
                return [self[part] for part in parts][0]
            case "provided", (value, condition):
                if not self.holds(condition):
                    raise Undefined("a matrix is not symmetric, or not definite")
                return self[value]
            case "select", _:
                parts, k = root.data
                rows, columns = map(self.length, root.shape)
                return np.eye(rows, columns, -self.length(parts[:k]))
            case "linear", (body, direction):
                require_room(length := self.length(root.shape[1]), length)
                return np.hstack(
                    [self.changed({direction: a[:, None]})[body] for a in np.eye(length)]
                )
            case "direction", _:
                return self.given[root]
            case "opaque", arguments:
                head, *orders = root.data
                if any(orders):
                    raise ValueError(
                        f"A derivative of the unknown function {head.name} has no value. "
                        "Give the function a formula, with define()."
                    )
                return self[examples.applied(head, arguments)]
        return super()._compute(root)
