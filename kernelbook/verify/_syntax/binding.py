"""What a name refers to: the one check of names, and the one substitution."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cache

from kernelbook.verify._syntax import tree
from kernelbook.verify._syntax.names import look
from kernelbook.verify._syntax.plain import plain
from kernelbook.verify._syntax.tree import Node, node

# In these, the second argument is a variable of the first, and means nothing outside.
_BINDERS = frozenset({"expect", "linear", "gaussian", "limit"})
# These vary a symbol and then use its value, so a replacement waits outside them.
_CLOSED = tree.DERIVATIVES | {"at"}
# An operation that is in none of the three sets is refused, so none can capture by oversight.
_OPEN = frozenset(
    {"add", "neg", "mul", "div", "matmul", "T", "inv", "trace", "det", "diag", "diagonal"}
    | {"total", "norm", "sqnorm", "entry", "row", "column", "block", "spread", "named", "draws"}
    | {"relation", "guarded", "blocks", "provided", "apply", "opaque"}
    | {"hadamard", "kron", "vec", "tril", "mpow"}
    | tree.ENTRYWISE
    | tree.CONNECTIVES
    | tree.MATRIX_PROPERTIES
)


def _meanings(part: Node) -> Iterator[tuple[Hashable, str, Hashable]]:
    """Each way in which a reader would know this part, the words for that, and what it means."""
    if part.op == "symbol" and part.data.family:
        return  # the prover's own, which no author can declare
    if part.op in ("symbol", "unit"):
        yield ("name", part.data.name), f"symbols are called {part.data.name}", part
    if part.op == "unit" or (part.op == "symbol" and part.is_scalar):
        yield ("number", part.data.name), f"numbers are called {part.data.name}", part
    if part.op == "unit" and part.data.name.isdecimal():  # which a reader takes to be distinct
        yield (
            ("numerals", part.shape),
            "calls of index() name positions by numerals",
            part.data.family,
        )
    for length in (dim for dim in tree.simple_dims(part.shape) if isinstance(dim, str)):
        yield ("number", length), f"numbers are called {length}", length
    if part.op in ("symbol", "size", "pi", "named"):
        yield ("look", look(part)), f"things print as {plain(look(part))}", part
    if part.op in ("named", "apply") and part.data.function:
        template, definition = part.data.function
        yield ("function", template), f"functions are called {part.data.name}", definition


def require_one_meaning(*roots: Node) -> None:
    """Refuse formulas in which one name stands for two things."""
    known: dict[Hashable, Hashable] = {}
    for part in tree.walk(*roots):
        for key, words, meaning in _meanings(part):
            if known.setdefault(key, meaning) != meaning:
                raise ValueError(
                    f"Two different {words}. Rename one; or, if a later cell declared it again, "
                    "build every formula from the new declaration."
                )


def free(root: Node) -> list[Node]:
    """The parts of a formula, without the variables that it binds itself."""

    @cache
    def visit(current: Node) -> dict[Node, None]:
        found = {part: None for arg in current.args for part in visit(arg)}
        if current.op in _BINDERS:
            del found[current.args[1]]
        return found | {current: None}

    is_binding = any(part.op in _BINDERS for part in tree.walk(root))
    return list(visit(root)) if is_binding else tree.walk(root)


def require_no_condition_on_bound(goals: Sequence[Node], given: Sequence[Node]) -> None:
    """A condition such as y = 2x would seem to hold inside a mean or a limit over x, and cannot."""
    parts = tree.walk(*goals, *given)
    bound = {part.args[1] for part in parts if part.op in ("gaussian", "limit")}
    conditions = [*given, *(part for part in parts if part.op in ("implies", "iff", "or", "not"))]
    for symbol in (part for each in conditions if bound for part in free(each) if part in bound):
        raise ValueError(
            f"{symbol.data.name} is the variable of a mean or a limit, so no condition can hold "
            "of it. Define what depends on it as an abbreviation, or rename one of the two."
        )


def random_sums(root: Node) -> list[Node]:
    """The sums made by `draws` that stand outside every expectation."""
    return [part for part in free(root) if part.op == "draws"]


def substitute(root: Node, values: Mapping[Node, Node], keeps_names: bool = False) -> Node:
    """Replace symbols all at once. A column in place of a scalar applies to every entry.

    A defined name whose formula changes gives way to that formula, unless `keeps_names`.
    """
    require_one_meaning(root, *values)
    # What has become a column. Only operations on single numbers may hold such a part.
    lifted = {symbol for symbol, value in values.items() if symbol.shape != value.shape}

    @cache
    def visit(current: Node) -> Node:
        if current in values:
            return values[current]
        if not current.args:
            return current
        if current.op in _CLOSED:
            return _evaluated_at(current, values)
        if current.op in _BINDERS and current.args[1] in values:
            others = {key: value for key, value in values.items() if key is not current.args[1]}
            return substitute(current, others, keeps_names)
        if current.op not in _OPEN | _BINDERS:
            raise ValueError(f"There is no rule for replacing a symbol inside '{current.op}'.")
        args = tuple(map(visit, current.args))
        if args == current.args:
            return current
        if current.op in _BINDERS:
            _require_uncaptured(current, values)
        if lifted.intersection(current.args):
            lifted.add(current)
            return _for_each_entry(current, args)
        return args[0] if current.op == "named" and not keeps_names else current.with_args(args)

    return visit(root)


def undeclared(roots: Iterable[Node], symbols: Iterable[Node]) -> tuple[Node, ...]:
    """The formulas, with nothing assumed of these symbols."""
    bare = {
        symbol: node("symbol", shape=symbol.shape, data=symbol.data._replace(traits=frozenset()))
        for symbol in symbols
        if symbol.data.traits
    }
    return tuple(substitute(root, bare) for root in roots)


def _evaluated_at(root: Node, values: Mapping[Node, Node]) -> Node:
    used = [symbol for symbol in free(root) if symbol in values]
    if any(symbol.shape != values[symbol].shape for symbol in used):
        raise _not_entrywise()
    pairs = [part for symbol in used for part in (symbol, values[symbol])]
    return node("at", root, *pairs, shape=root.shape) if used else root


def _require_uncaptured(binder: Node, values: Mapping[Node, Node]) -> None:
    arriving = [part for key in free(binder) if key in values for part in free(values[key])]
    if (variable := binder.args[1]).op == "symbol":
        if any(part.op == "symbol" and part.data.name == variable.data.name for part in arriving):
            raise ValueError(
                f"{variable.data.name} is the variable of an expectation or a limit, so it cannot "
                "replace another symbol there. Rename it."
            )
    elif any(part.op == variable.op for part in arriving):
        raise ValueError(
            "A random sum cannot replace a symbol inside an expectation, where the symbol is a "
            "constant. Write the new expectation out."
        )


def _for_each_entry(scalar: Node, args: tuple[Node, ...]) -> Node:
    is_of_numbers = all(part.is_scalar for part in (scalar, *scalar.args))
    lifted = tree.entrywise(scalar, *args) if is_of_numbers else None
    if lifted is None:
        raise _not_entrywise()
    return lifted


def _not_entrywise() -> ValueError:
    return ValueError(
        "A column can replace a scalar only inside arithmetic, functions and comparisons."
    )


def laws_of_weights(*roots: Node) -> list[Node]:
    """The statements that the weights of every mean in these formulas are a distribution."""

    @cache
    def weights(part: Node) -> tuple[Node, ...]:
        found = [weights(arg) for arg in part.args]
        if part.op == "at":
            values = dict(zip(part.args[1::2], part.args[2::2], strict=True))
            found[0] = tuple(substitute(p, values) for p in found[0])
        own = part.args[1].args[1:2] if part.op == "expect" else ()
        return tuple(dict.fromkeys(sum(found, own)))

    laws = []
    for p in dict.fromkeys(p for root in roots for p in weights(root)):
        laws += [
            tree.relation(">=", p, tree.ZERO),
            tree.relation("==", tree.node("total", p), tree.ONE),
        ]
    return laws
