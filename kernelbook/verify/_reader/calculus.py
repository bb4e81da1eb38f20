"""Notation that binds a variable: sums, products, limits and derivatives."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import dropwhile, takewhile

from kernelbook.verify._language.chance import draws
from kernelbook.verify._language.formula import Formula
from kernelbook.verify._language.functions import derivative, gradient, hessian, jacobian
from kernelbook.verify._reader.atoms import Atom, quoted, require_no_script, spelt, split
from kernelbook.verify._reader.cursor import Cursor
from kernelbook.verify._reader.functions import call, function_called
from kernelbook.verify._reader.indexed import (
    ROWS,
    Algebra,
    Indexed,
    Value,
    as_array,
    free_indices,
    indexed,
    shape_of,
    transposed,
)
from kernelbook.verify._reader.layout import RELATIONS
from kernelbook.verify._reader.names import arguments_of, is_greek, words_in
from kernelbook.verify._reader.scripts import index_items, with_scripts
from kernelbook.verify._reader.tokens import THIN, TIMES, Ambiguous
from kernelbook.verify._syntax import tree
from kernelbook.verify._syntax.binding import substitute
from kernelbook.verify._syntax.latex import latex
from kernelbook.verify._syntax.names import is_call, is_elsewhere, look, visible
from kernelbook.verify._syntax.plain import plain
from kernelbook.verify._syntax.tree import Dim, Node, node


def _summation_indices(sign: Atom) -> tuple[list[str], bool]:
    """The indices below a sum sign, and whether the terms with equal ones are left out."""
    letters, *start = split(sign.script("_"), "=")
    pieces = split(letters, "!=")
    words = [atom for atom in letters if atom.text[1:] and atom.kind == "word"]
    for word in (word for word in words if not is_greek(word.text)):
        if word.fonts or word.text[3:] or len(set(word.text)) < len(word.text):
            raise ValueError(f"A sum runs over every position, and {quoted([word])} is no index.")
    count = 1 if any(is_greek(word.text) for word in words) else 99
    items = [item for piece in pieces for item in index_items(piece, count)]
    require_no_script(*items, where="^")
    is_from_one = [*map(spelt, start)] in ([], ["1"])
    if not is_from_one or any(item.kind != "word" or item.script("_") for item in items):
        raise ValueError(
            f"A sum runs over every position, from 1, and not over {quoted(sign.script('_'))}. "
            "Multiply by an indicator to leave terms out."
        )
    if pieces[1:] and not len(pieces) == len(items) == 2:
        raise ValueError(f"≠ below a sum stands between its two indices; got {quoted(letters)}.")
    return [spelt([item]) for item in items], len(pieces) == 2


def _draws(cursor: Cursor, term: Value, count: Dim) -> Node:
    """A sum at random positions. Equal sums in one text are the same sample."""
    context, law = cursor.context, cursor.context.law
    values = as_array(term, *free_indices(term))
    known = [part for part in context.vocabulary.parts if part.op == "draws"]
    for part in [*known, *context.draws.values()]:
        spread = tree.alike("draw", values, part.args[0])[0] if values.is_scalar else values
        is_same = latex(part.args[0]) == latex(spread) and part.args[2].data == count
        if is_same and (law is None or part.args[1] is law[1]):
            return part
    if law is None:
        raise ValueError(r"A sum of draws stands inside E_{k_n \sim p}, which gives their weights.")
    parts = (tree.alike("draw", values, law[1])[0], law[1], node("size", data=count))
    return context.draws.setdefault((str(len(context.draws)),), draws(*map(Formula, parts))._node)


def _over_what_is_free(cursor: Cursor, term: Value, is_call: bool) -> Value:
    if isinstance(term, Node) and (is_call or not term.is_scalar):
        return node("total", tree.of_column("take the sum of", term))
    if len(free := [i for i in free_indices(term) if i not in cursor.context.bound]) != 1:
        raise ValueError("Say which index the sum runs over, as in sum_n.")
    cursor.context.summed += free
    cursor.implied.update(free if is_call else ())
    return cursor.algebra.total(term, *free)


def _require_index_alone(term: Value, indices: list[str]) -> None:
    """Refuse a name that is an index of the sum, or carries one, and yet stays the same."""
    arrays = [term] if isinstance(term, Node) else [f.array for each in term.terms for f in each]
    for unit in (p for p in visible(*arrays) if p.op == "unit" and not indices):
        raise ValueError(f"{unit.data.name} is one position. Say which index the sum runs over.")
    hidden = [*(p.data.name for p in tree.walk(*arrays) if p.op == "unit"), *tree.dims(*arrays)]
    for index in set(indices).intersection(hidden):
        raise ValueError(f"{index} is the index of a sum, and the declared one does not vary.")
    for part in (p for p in visible(*arrays) if p.op in ("symbol", "size", "named", "apply")):
        name = getattr(part.data, "name", part.data)
        if part.is_scalar and name in indices:
            raise ValueError(f"{name} is the index of a sum, and cannot stand in it as a number.")
        head = part.data.function[0].partition("(")[0] if is_call(part) else look(part)
        below = re.search(r"_\{?([a-z](?:,?[a-z\d])?)\b", head)
        is_implied = not indices and part.is_scalar and shape_of(term) == tree.SCALAR
        if below and (set(below[1]) & set(indices) or (is_implied and isinstance(term, Node))):
            raise ValueError(
                f"{name} is one symbol, the same in every term of the sum. For its entries, "
                "declare a vector, as in 'x ∈ R^N', or a matrix 'with rows x'."
            )


def _factors(cursor: Cursor, sign: Atom, indices: list[str]) -> Value:
    """What a sign applies to, where it matters whether it swallows a constant factor."""
    start, term = cursor.at, cursor.term()
    atoms = cursor.atoms[start : cursor.at]
    for k, atom in enumerate(atoms[1:], 1):
        is_joint = atom.is_sign("/", *TIMES)
        if is_joint or atom.text in ("∏", "∑", "Pi", "Sigma", "prod", "sum"):
            rest = free_indices(cursor.formula(atoms[k + is_joint :]))
            if not set(rest).intersection(indices or rest):
                text = quoted([sign, *atoms])
                raise Ambiguous(text, "one sum or product of it all", "one that ends sooner")
    return term


def _are_both_summed(cursor: Cursor, term: Value, indices: list[str]) -> bool:
    """Whether i ≠ j below a sum can only mean all pairs. With j ≠ i, the i is usually fixed."""
    is_declared = cursor.inside([Atom("word", indices[1])]).name()
    are_free = set(indices) <= set(free_indices(term)) - set(cursor.context.bound)
    return are_free and indices in (sorted(indices), ["n", "m"]) and not is_declared


def summed(cursor: Cursor, sign: Atom, is_product: bool = False) -> Value:
    """Read the terms of a sum or product whose sign has just been taken."""
    context, algebra = cursor.context, cursor.algebra
    indices, skips_equal = _summation_indices(sign) if sign.script("_") else ([], False)
    is_function = sign.text in ("sum", "total", "prod") and not indices
    before = cursor.peek(-2)
    is_inside = before.is_sign("/", "√") or function_called(before.text) not in ("", "trace")
    is_linear = not (is_product or is_inside)
    group = cursor.advance() if is_function and cursor.peek().is_group("()") else None
    dim = cursor.size(sign.script("^")) if sign.script("^") else None
    with context.binding(indices):
        if group:
            term = cursor.formula(group.parts[0])
        else:
            term = cursor.term() if is_linear else _factors(cursor, sign, indices)
    if group and group.script("^") and free_indices(term) and group.is_spaced:
        raise Ambiguous(quoted([sign, group]), "a sum of powers", "a power of the sum")
    if dim and not indices:
        raise ValueError(f"Say which index runs up to {quoted(sign.script('^'))}.")
    _require_index_alone(term, indices)
    context.summed += indices
    is_random = any("_" in index for index in free_indices(term))
    if dim and (is_random or (context.law and indices == [context.law[0]])):
        return _draws(cursor, term, dim)
    # A product is the exponential of a sum, so a proof must show that its factors are positive.
    term = call(cursor, "log", [term]) if is_product else term

    def total(value: Value) -> Value:
        for index in reversed(indices):
            is_sized = dim is not None or index in free_indices(value)
            value = algebra.total(
                value, index, dim if is_sized else algebra.sizes.of((sign, index))
            )
        return value

    if not skips_equal:
        term = total(term)
    elif _are_both_summed(cursor, term, indices):
        context.paired.add(indices[1])
        equal = indexed(tree.eye(algebra.axes(term)[indices[0]]), *indices)
        term = algebra.add(total(term), algebra.negative(total(algebra.times(term, equal))))
    else:
        raise Ambiguous(quoted([sign]), "a sum over both indices", "a sum over the first")
    term = term if indices else _over_what_is_free(cursor, term, bool(group))
    term = call(cursor, "exp", [term]) if is_product else term
    return with_scripts(cursor, term, group.scripts) if group else term


def limit_of(cursor: Cursor, sign: Atom) -> Value:
    if (limit := cursor.context.vocabulary.limit) is None:
        raise ValueError("A limit cannot stand here. Give its value.")
    require_no_script(sign, where="^")
    name, *end = split(sign.script("_"), "→")
    ends = {"inf": float("inf"), "+inf": float("inf"), "0": 0, "0^+": 0, "0+": 0}
    if len(end) != 1 or spelt(end[0]) not in ends:
        raise ValueError(r"A limit is written \lim_{x \to \infty} or \lim_{x \to 0^+}.")
    variable, to = Formula(cursor.array(name)), ends[spelt(end[0])]
    body = cursor.term()
    ends_here = (*RELATIONS, ",", ";", "lim", "and", "or", "⟹", "⟺")
    later = takewhile(lambda atom: atom.text not in ends_here, cursor.atoms[cursor.at :])
    if name[0].text in words_in([*later]):
        raise Ambiguous(quoted(cursor.atoms), "the limit of the whole sum", "that of one term")
    return cursor.algebra.entrywise(lambda f: limit(Formula(f), variable, to)._node, body)


def _by(body: Value, variable: Value) -> Value:
    """The derivative by a number, an entry, a vector or a row."""
    if isinstance(variable, Indexed):
        sides = list(variable.axes)
        slopes = _by(body, as_array(variable, *sides))
        if isinstance(slopes, Node):
            return indexed(slopes, *sides)
        return Algebra().at(slopes, ROWS, *sides)
    if variable.op == "T":
        if isinstance(body, Node) and body.is_column and not body.is_scalar:
            return jacobian(Formula(body), Formula(variable.args[0]))._node
        return tree.transpose(as_array(_by(body, variable.args[0])))
    if variable.is_scalar:
        sides = list(body.axes) if isinstance(body, Indexed) else []
        found = derivative(Formula(as_array(body, *sides[:2])), Formula(variable))._node
        return indexed(found, *sides) if sides else found
    if isinstance(body, Indexed) and variable.is_column and len(body.axes) == 1:
        slopes = jacobian(Formula(as_array(body, *body.axes)), Formula(variable))._node
        return indexed(slopes, next(iter(body.axes)), ROWS)
    if (array := as_array(body)).is_scalar or not variable.is_column:
        return gradient(Formula(array), Formula(variable))._node
    if array.is_column:
        raise Ambiguous("The derivative of a vector by a vector", "∂f/∂xᵀ", "its transpose, ∂fᵀ/∂x")
    return tree.transpose(jacobian(Formula(transposed(array)), Formula(variable))._node)


def _differentiated(body: Value, variables: Sequence[Value]) -> Value:
    first, *rest = variables
    if isinstance(first, Node) and not first.is_scalar and len(rest) == 1:
        (symbol, *others) = dict.fromkeys(
            v.args[0] if v.op == "T" else v for v in map(as_array, variables)
        )
        if not others:
            return hessian(Formula(as_array(body)), Formula(symbol))._node
    for variable in reversed(variables):
        body = _by(body, variable)
    return body


def _is_d(cursor: Cursor, atom: Atom) -> bool:
    if atom.is_sign("∂"):
        return True
    is_declared = cursor.context.vocabulary.is_name("d") and not atom.fonts
    return atom.kind == "word" and atom.text == "d" and not is_declared and not atom.script("_")


def _order(atom: Atom) -> int:
    return int(text) if (text := spelt(atom.script("^"))) in ("2", "3", "4") else 1


def is_derivative(cursor: Cursor, fraction: Atom) -> bool:
    if all(part and _is_d(cursor, part[0]) for part in fraction.parts):
        return True
    top, bottom = fraction.parts
    are_letters = top and bottom[1:] and all(atom.kind == "word" for atom in bottom)
    if are_letters and all(
        part[0].text == "d" and not part[0].script("_") for part in (top, bottom)
    ):
        raise Ambiguous(quoted([fraction]), "a derivative, with ∂", "a ratio with the symbol d")
    return False


def refuse_point(cursor: Cursor, fits: bool = False) -> None:
    """A bracket that follows a function or a derivative may say where it is taken."""
    group = cursor.peek()
    pieces = split(group.parts[0], ",") if group.is_group("()") else []
    is_bare = all(len(p) == 1 + p[0].is_sign("-") and not p[-1].script("^") for p in pieces if p)
    is_evaluated = pieces and any("=" in spelt(atom.script("_")) for atom in pieces[0])
    if pieces and (fits or is_bare) and not (is_evaluated or ":" in spelt(group.script("_"))):
        raise Ambiguous(quoted([group]), "a factor, with · before it", "a point, as in |_{x = 0}")


def _is_operator(cursor: Cursor, atom: Atom) -> bool:
    is_sign = atom.is_sign("∇") or (atom.is_sign("∂") and bool(atom.script("_")))
    return is_sign or (atom.kind == "frac" and is_derivative(cursor, atom))


def _is_lettered(cursor: Cursor, atom: Atom) -> bool:
    """Whether a formula in letters stands here, and no number or operator."""
    is_operator = _is_operator(cursor, atom) or (atom.is_group("()") and operator_in(cursor, atom))
    return any(words_in([atom], has_scripts=False)) and not is_operator


def _operand(cursor: Cursor, variables: Sequence[Value]) -> Value:
    """What a derivative applies to: the product that follows."""
    first, after = cursor.peek(), cursor.peek(1)
    name, start = cursor.name(), cursor.at
    if first.kind == "group" and "=" in spelt(first.script("_")):
        raise Ambiguous(
            quoted([first]), "that the derivative comes first", "the value, in brackets"
        )
    if name and cursor.peek(name.length).is_sign("/"):
        text = f"The derivative of {quoted(cursor.atoms[start : start + name.length + 2])}"
        raise Ambiguous(text, "that of the first part, divided", "that of the whole product")
    body = cursor.term()
    is_closed = first.is_group("()", "[]") and not first.scripts and after.kind != "group"
    # A number, such as (1/2), and an operator, such as (∂/∂x), belong to what follows.
    is_closed = is_closed and any(words_in([first])) and not operator_in(cursor, first)
    length = name.length if name and is_call(name.name.meaning) and not name.scripts else 0
    # A visible gap, a dot or another derivative, may end the operand too.
    rest = dropwhile(lambda atom: not _is_lettered(cursor, atom), cursor.atoms[start : cursor.at])
    goes_on = any(
        a.is_spaced == THIN or a.is_sign("·", "•", "×") or _is_operator(cursor, a)
        for a in [*rest][1:]
    )
    if goes_on or ((is_closed or length) and cursor.at > start + (length or 1)):
        text = f"The derivative of {quoted(cursor.atoms[start : cursor.at])}"
        raise Ambiguous(text, "that of the first part, times the rest", "that of the whole product")
    _refuse_other_point(first, body, variables)
    return body


def _refuse_other_point(first: Atom, body: Value, variables: Sequence[Value]) -> None:
    symbols = (each for each in variables if isinstance(each, Node))
    if isinstance(body, Node) and first.kind != "group":
        for symbol in (each for each in symbols if is_elsewhere(body, each)):
            text = f"The derivative of {plain(latex(body))} by {plain(latex(symbol))}"
            raise Ambiguous(text, "0, that of a constant", "one at a point, as in |_{x = 0}")


def leibniz(cursor: Cursor, fraction: Atom) -> Value:
    """Read a derivative that is written as a fraction, which has just been taken."""
    (sign, *operand), bottom = fraction.parts
    starts = [k for k, atom in enumerate(bottom) if _is_d(cursor, atom)]
    for each in (sign, *(bottom[k] for k in starts)):
        require_no_script(each, where="_" if _order(each) > 1 else "_^")
    variables: list[Value] = []
    for start, end in zip(starts, [*starts[1:], len(bottom)], strict=True):
        *name, last = bottom[start + 1 : end] or [bottom[start]]
        repeats = _order(last) if _order(sign) > 1 else 1
        kept = [s for s in last.scripts if s[0] == "_" or repeats == 1]
        variable = cursor.formula([*name, replace(last, scripts=kept)])
        variables += [variable] * repeats * _order(bottom[start])
    if len(variables) != _order(sign):
        raise ValueError(f"The orders above and below differ in {quoted([fraction])}.")
    if not operand:
        return _differentiated(_operand(cursor, variables), variables)
    seen = cursor.context.functions_named
    _refuse_other_point(operand[0], body := cursor.formula(operand), variables)
    is_function = cursor.context.functions_named > seen
    refuse_point(cursor, is_function and could_be_arguments(cursor, variables[:1]))
    cursor.context.functions_named += 1
    return _differentiated(body, variables)


def could_be_arguments(cursor: Cursor, parameters: Sequence[Value]) -> bool:
    """Whether the bracket that comes next holds formulas of these shapes."""
    pieces = split(group.parts[0], ",") if (group := cursor.peek()).is_group("()") else []
    shapes = (shape_of(cursor.formula(piece)) for piece in pieces)
    return len(pieces) == len(parameters) and [*shapes] == [*map(shape_of, parameters)]


def slashed_derivative(cursor: Cursor) -> Atom | None:
    """Take ∂f/∂x, (∂² f)/∂x² or d/dx as the fraction that it is."""
    atoms, start = cursor.atoms, cursor.at
    slash = next((k for k in range(start + 1, len(atoms)) if atoms[k].kind == "sign"), None)
    if slash is None or not atoms[slash].is_sign("/") or not atoms[slash + 1 :]:
        return None
    is_bracketed = slash == start + 1 and atoms[start].is_group("()") and not atoms[start].scripts
    top = atoms[start].parts[0] if is_bracketed else atoms[start:slash]
    if not top or not (top[0].is_sign("∂") or top[0].text == "d") or split(top, "/")[1:]:
        return None
    end = slash + 1
    if atoms[end].is_group("()"):
        bottom, end = atoms[end].parts[0], end + 1
    else:
        while atoms[end + 1 :] and atoms[end].text == top[0].text:
            end += 2
            if (end - slash) // 2 * _order(atoms[end - 1]) >= _order(top[0]):
                break
        bottom = atoms[slash + 1 : end]
    if not is_derivative(cursor, fraction := Atom("frac", "frac", [top, bottom])):
        return None
    cursor.at = end
    return fraction


def operator_in(cursor: Cursor, group: Atom) -> Atom | None:
    """The fraction in a bracket such as (∂/∂x), which acts on what follows."""
    inner = cursor.inside(group.parts[0])
    fraction = slashed_derivative(inner)
    if not (fraction and inner.is_done and not fraction.parts[0][1:]):
        return None
    require_no_script(group)
    return fraction


def nabla(cursor: Cursor, sign: Atom) -> Value:
    """Read a gradient or a Hessian, or ∂ with its variable below."""
    order, below = _order(sign), sign.script("_")
    if (sign.script("^") and order != 2) or (sign.text == "∂" and not below):
        raise ValueError(f"{quoted([sign])} is out of place in {quoted(cursor.atoms)}.")
    is_repeated = cursor.peek().is_sign("∇") and sign.text == "∇"
    if is_repeated and spelt(cursor.peek().script("_")) in ("", spelt(below)):
        require_no_script(cursor.peek(), where="^")
        order += _order(cursor.advance())
    variables = [cursor.formula(below)] * order if below else []
    if (name := cursor.name()) and is_call(name.name.meaning):
        for script in (s for _, s in name.scripts if re.match("[-Tᵀ′]", spelt(s))):
            text = f"^{spelt(script)} after {quoted([sign])}"
            raise Ambiguous(text, "that of the derivative, (∇f)", "that of the function, ∇(…)")
    body = _operand(cursor, variables)
    if below:
        return _differentiated(body, variables)
    array, point = as_array(body), dict[Node, Node]()
    under = arguments_of(array) if is_call(array) else [array]
    if is_call(array) and any(part.args for part in under):
        text = f"∇{plain(latex(array))}"
        raise Ambiguous(text, "the gradient at that point", "that of the whole, as in ∇_x")
    if is_call(array):
        # The gradient is taken first: the point may also stand in the function's definition.
        if (function := cursor.context.vocabulary.functions.get(array.data.function)) is None:
            raise ValueError(r"Say by what the gradient is taken, as in \nabla_w.")
        body = function._node
        point = {
            old: new for old, new in zip(arguments_of(body), under, strict=True) if old is not new
        }
        under = arguments_of(body)
    vectors = [s for s in tree.unknowns(*under) if s.op == "symbol" and s.is_column]
    vectors = [s for s in vectors if not s.is_scalar] or vectors
    holds_call = not is_call(array) and any(map(is_call, visible(array)))
    if len(vectors) != 1 or shape_of(body) != tree.SCALAR or holds_call:
        raise ValueError(r"Say by what the gradient is taken, as in \nabla_w.")
    return substitute(as_array(_differentiated(body, vectors * order)), point)


def evaluated(cursor: Cursor, body: Value, bar: Atom) -> Value:
    """A formula at the values that stand below its bar or bracket."""
    if bar.script("^"):
        raise Ambiguous(f"^{spelt(bar.script('^'))} on a bar", "an upper limit", "a power")
    pairs: list[list[Atom]] = []
    for piece in split(cursor.inside(bar.script("_")).atoms, ",", ";"):
        pairs += split(piece, "=")
        if len(pairs) % 2:
            raise ValueError(f"Below a bar stands 'x = value', and not {quoted(piece)}.")
    values = {}
    for name, text in zip(pairs[::2], pairs[1::2], strict=True):
        if (symbol := cursor.array(name)).op != "symbol" or symbol in values:
            raise ValueError(f"{quoted(name)} is not a symbol that can take a value.")
        _, (_, value) = cursor.algebra.aligned(symbol, cursor.array(text))
        values[symbol] = tree.alike("give a value with shapes", symbol, value)[1]
        if values[symbol].shape != symbol.shape:
            raise tree.mismatch("give a value with shapes", symbol, value)
    return cursor.algebra.entrywise(lambda array: substitute(array, values), body)
