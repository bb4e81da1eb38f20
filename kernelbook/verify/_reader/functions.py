"""The functions that text may call, by every name that people give them."""

import inspect
from collections.abc import Callable, Sequence
from functools import reduce

from kernelbook.verify._language import applied, functions, products, symbols
from kernelbook.verify._language.formula import Formula, Statement
from kernelbook.verify._reader.atoms import Atom, quoted, spelt, split
from kernelbook.verify._reader.cursor import Cursor, Said, unbound_in
from kernelbook.verify._reader.indexed import Value, free_indices, shape_of
from kernelbook.verify._reader.scripts import constant_of, power, with_scripts
from kernelbook.verify._reader.tokens import Ambiguous
from kernelbook.verify._syntax import tree
from kernelbook.verify._syntax.tree import Node, node

_SYNONYMS = {
    **{"ln": "log", "expit": "sigmoid", "sigma": "sigmoid", "maximum": "max", "minimum": "min"},
    **{"tr": "trace", "Tr": "trace", "fabs": "abs", "sgn": "sign", "ceiling": "ceil"},
    **{"binomial": "binom", "comb": "binom", "choose": "binom", "power": "pow"},
    **{"grad": "gradient", "diff": "derivative", "identity": "eye", "Diag": "diag"},
    "Vec": "vec",
}
# These have a value, but the prover knows nothing of them. Each has one argument, or two.
NUMERICAL = {
    **dict.fromkeys(("sin", "cos", "tan", "arcsin", "arccos", "arctan", "arctanh"), 1),
    **dict.fromkeys(("floor", "ceil", "factorial"), 1),
    **dict.fromkeys(("binom", "root"), 2),
}
_log, _exp = functions.log, functions.exp
# What the language can say in other words, entry by entry.
_DEFINED: dict[str, Callable[..., Formula]] = {
    "square": lambda x: x**2,
    "log1p": lambda x: _log(1 + x),
    "expm1": lambda x: _exp(x) - 1,
    "logit": lambda p: _log(p / (1 - p)),
    "sinh": lambda x: (_exp(x) - _exp(-x)) / 2,
    "cosh": lambda x: (_exp(x) + _exp(-x)) / 2,
    "sign": lambda x: functions.indicator(x > 0) - functions.indicator(x < 0),
}
# The language's own builders, which text calls as Python does.
_BUILDERS: dict[str, Callable[..., Formula | Statement]] = {
    name: builder
    for module in (functions, products)
    for name, builder in vars(module).items()
    if inspect.isfunction(builder) and builder.__module__ == module.__name__ and name[0] != "_"
}
_BUILDERS |= {name: getattr(symbols, name) for name in ("eye", "ones", "zeros", "stack")}
_BUILDERS["normal"] = applied.normal
_OWN = ("sqnorm", "norm", "dot", "inner", "outer", "transpose", "pow", "tril")
NAMES = frozenset({*tree.FUNCTIONS, *_SYNONYMS, *NUMERICAL, *_DEFINED, *_BUILDERS, *_OWN})


def function_called(word: str) -> str:
    """The function's own name; empty if there is none. SymPy writes Max and Abs."""
    known = next((name for name in (word, word.lower()) if name in NAMES), "")
    return "" if word == "Sigma" else _SYNONYMS.get(known, known)


def numerical(cursor: Cursor, name: str, *arguments: Value) -> Value:
    if not cursor.context.is_numerical:
        raise ValueError(f"The prover's language has no {name}.")
    return cursor.algebra.entrywise(
        lambda *arrays: node("call", *arrays, shape=arrays[0].shape, data=name), *arguments
    )


def squared_norm(cursor: Cursor, value: Value) -> Value:
    algebra = cursor.algebra
    if shape_of(value)[0] == 1:
        value = algebra.transpose(value)
    if isinstance(value, Node):
        return node("sqnorm", value)
    return inner_product(cursor, value, value)


def norm(cursor: Cursor, value: Value) -> Value:
    squared = squared_norm(cursor, value)
    if isinstance(squared, Node) and squared.op == "sqnorm":
        return node("norm", *squared.args)
    return call(cursor, "sqrt", [squared])


def inner_product(cursor: Cursor, left: Value, right: Value) -> Value:
    product = cursor.algebra.matmul(cursor.algebra.transpose(left), right)
    return product if shape_of(product) == tree.SCALAR else call(cursor, "trace", [product])


def _entrywise(cursor: Cursor, name: str, values: list[Value]) -> Value | None:
    algebra = cursor.algebra
    if name in ("max", "min") and values[1:]:
        return reduce(
            lambda a, b: algebra.entrywise(lambda x, y: tree.function(name, x, y), a, b), values
        )
    if name == "log" and len(values) == 2:
        return algebra.divide(*(call(cursor, "log", [value]) for value in values))
    if len(values) == NUMERICAL.get(name) or (
        name == "sign" and cursor.context.is_numerical and not values[1:]
    ):
        return numerical(cursor, name, *values)
    if name in _DEFINED and not values[1:]:
        return algebra.entrywise(lambda x: _DEFINED[name](Formula(x))._node, *values)
    if name in tree.FUNCTIONS - {"max", "min"} and not values[1:]:
        if 1 not in shape_of(values[0]) and name in ("exp", "log", "sqrt"):
            raise Ambiguous(f"{name} of a matrix", "a matrix function", "that of each entry, A_ij")
        return algebra.entrywise(lambda x: tree.function(name, x), *values)
    return None


def _of_arrays(cursor: Cursor, name: str, values: list[Value]) -> Value | None:
    algebra = cursor.algebra
    if name in ("trace", "det", "inv", "diagonal"):
        algebra.sizes.agree(*shape_of(values[0]))
    match name, values:
        case "sqnorm", [value]:
            return squared_norm(cursor, value)
        case "tril", [Node() as square]:
            return node("tril", tree.of_square("take tril of", square), shape=square.shape)
        case "norm", [value]:
            return norm(cursor, value)
        case "transpose", [value]:
            return algebra.transpose(value)
        case "pow", [base, _] if 1 not in shape_of(base):
            raise Ambiguous("power() of a matrix", "a matrix power, A^2", "that of each entry")
        case "inner" | "outer", _ if any(shape_of(value)[1] != 1 for value in values):
            raise ValueError(f"{name}() takes two columns.")
        case "pow", [base, exponent]:
            return power(cursor, base, exponent)
        case "dot" | "inner", [left, right]:
            is_column = shape_of(left)[1] == 1
            return inner_product(cursor, left, right) if is_column else algebra.matmul(left, right)
        case "outer", [left, right]:
            return algebra.matmul(left, algebra.transpose(right))
        case "diag", [Node() as square] if not square.is_column:
            algebra.sizes.agree(*square.shape)
            return functions.diagonal(Formula(square))._node
        case "trace", [value] if free_indices(value):
            diagonal = algebra.at(algebra.at(value, "<rows>", "<k>"), "<columns>", "<k>")
            return algebra.total(diagonal, "<k>")
    return None


def _built(name: str, arguments: Sequence[Value | Said]) -> Value | Said:
    if any(not isinstance(each, Node | Said) for each in arguments):
        raise ValueError(f"{name} takes whole arrays, with no free index.")
    wrapped = [Statement(a.root) if isinstance(a, Said) else Formula(a) for a in arguments]  # type: ignore[arg-type]
    try:
        inspect.signature(_BUILDERS[name]).bind(*wrapped)
    except (KeyError, TypeError):
        raise ValueError(f"{name} does not take {len(arguments)} arguments.") from None
    try:
        built = _BUILDERS[name](*wrapped)._node
    except TypeError as error:
        raise ValueError(f"The arguments of {name} do not fit. {error}") from None
    parts = [each for each in arguments if isinstance(each, Said)]
    if len(unbound := unbound_in(parts)) > 1 or any(p.is_whole and p.letter for p in parts):
        raise ValueError(f"{name} joins statements about one index, with no 'for all'.")
    said = Said(built, "".join(unbound), built.shape == tree.WHOLE, unbound=unbound)
    return said if built.is_statement else built


def call(cursor: Cursor, name: str, arguments: Sequence[Value | Said]) -> Value:
    return cursor.as_value(_call(cursor, name, arguments))


def _call(cursor: Cursor, name: str, arguments: Sequence[Value | Said]) -> Value | Said:
    if name == "indicator" and len(arguments) == 1 and isinstance(said := arguments[0], Said):
        return cursor.as_value(said._replace(is_whole=said.is_whole and bool(said.letter)))
    if name in ("implies", "iff"):
        return _built(name, arguments)
    values = [cursor.as_value(each) for each in arguments]
    found = _entrywise(cursor, name, values)
    found = _of_arrays(cursor, name, values) if found is None else found
    return _built(name, values) if found is None else found


def arguments_in(cursor: Cursor, group: Atom) -> list[Value | Said]:
    return [cursor.read(piece) for piece in split(group.parts[0], ",")]


def applied_function(cursor: Cursor, head: Atom, name: str) -> Value | Said:
    """Read the arguments of the function that `head` names, which has just been taken."""
    base, above = head.script("_"), head.script("^")
    is_entry = cursor.peek().is_group("[]") and cursor.peek().script("_")
    is_bracketed = cursor.peek().is_group("()", "[]", "{}", "⦃⦄") and not is_entry
    if base and name in ("max", "min"):
        raise ValueError(f"The language has no {name} over entries. State a bound on each entry.")
    if base and base[0].fonts and name != "log" and is_bracketed:
        raise ValueError(f"{quoted([head])} is not a function that the checker knows.")
    if base and base[0].fonts and (head.text != "log" or not is_bracketed or spelt(base) == "1"):
        # As in ln2 and sqrt2.
        if name != "sqrt" and cursor.operand_follows():
            text = quoted([head, cursor.peek()])
            raise Ambiguous(text, "a function of the number alone", "one of what follows too")
        return with_scripts(cursor, call(cursor, name, [cursor.formula(base)]), head.scripts[1:])
    if base and name != "log":
        raise ValueError(f"{quoted([head])} has a subscript that the language cannot express.")
    is_product = all(map(cursor.context.vocabulary.is_name, head.text))
    if is_product and not (is_bracketed or head.fonts or cursor.context.is_tex):
        raise Ambiguous(quoted([head]), "a function, with brackets", "a product, with spaces")
    group = cursor.advance() if is_bracketed else None
    if group:
        arguments = arguments_in(cursor, group)
    else:
        arguments = [cursor.factor() if name == "sqrt" else cursor.bare_argument()]
    found = _call(cursor, name, [*arguments, *([cursor.formula(base)] if base else [])])
    if above:
        if (constant_of(exponent := cursor.formula(above)) or 0) < 0:
            raise Ambiguous(quoted([head]), "the inverse function", "a power")
        found = power(cursor, cursor.as_value(found), exponent)
    if not (group and group.scripts):
        return found
    if cursor.context.is_tex and name == "log" and group.script("^"):
        raise Ambiguous(quoted([head, group]), r"(\ln x)^2", r"\ln(x^2)")
    if head.text.lower() == "tr" and group.script("^") and group.parts[0][1:]:
        raise Ambiguous(quoted([head, group]), "(tr(A B))^2", "tr((A B)^2)")
    return with_scripts(cursor, cursor.as_value(found), group.scripts)
