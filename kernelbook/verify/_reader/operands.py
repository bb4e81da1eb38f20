"""Read one operand: a name, a number, a bracket, a fraction or a function's value."""

import re
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from kernelbook.verify._language.formula import Formula
from kernelbook.verify._language.functions import derivative
from kernelbook.verify._reader import arrays, calculus, means
from kernelbook.verify._reader.atoms import Atom, quoted, spelt, split
from kernelbook.verify._reader.cursor import Cursor, Said
from kernelbook.verify._reader.functions import (
    NAMES,
    applied_function,
    arguments_in,
    call,
    function_called,
    inner_product,
    norm,
    numerical,
    squared_norm,
)
from kernelbook.verify._reader.indexed import ROWS, Value, as_array, indexed, shape_of
from kernelbook.verify._reader.layout import KEYWORDS, RELATIONS
from kernelbook.verify._reader.names import TELLING_FONTS, Found, arguments_of, is_greek, words_in
from kernelbook.verify._reader.scripts import (
    Scripts,
    gathered,
    index_items,
    position,
    power,
    row_of,
    subscripted,
    with_scripts,
)
from kernelbook.verify._reader.tokens import TIMES, Ambiguous
from kernelbook.verify._syntax import tree
from kernelbook.verify._syntax.binding import substitute
from kernelbook.verify._syntax.latex import latex
from kernelbook.verify._syntax.names import is_call
from kernelbook.verify._syntax.tree import Node, node

_OWN_WORDS = frozenset(
    {"e", "d", "I", "sum", "prod", "inf", "oo", "lim", "lam", "lamda", "eps"}
) | {"Pr", "Var", "Cov", "var", "cov"}
_MOST_DIGITS = 400


def is_reserved(word: str) -> bool:
    """Whether a word has a meaning without being declared."""
    is_function = word in NAMES or (word.istitle() and word.lower() in NAMES)
    return is_function or word in KEYWORDS or word in _OWN_WORDS or is_greek(word)


def _above(scripts: Scripts) -> Scripts:
    return [script for script in scripts if script[0] == "^"]


def _applied(cursor: Cursor, found: Found) -> Value:
    """A declared function, at the arguments that the text gives it."""
    usual, vocabulary = found.name.meaning, cursor.context.vocabulary
    seen = cursor.context.functions_named
    values = [cursor.formula(found.places[place]) for place in sorted(found.places)]
    head, inside = found.name.pattern[0], next(iter(found.places.values()), [])
    pairs = pairwise([*inside, head])
    is_bare = any(atom.text == head.text and not after.is_group("()") for atom, after in pairs)
    if cursor.context.functions_named > seen and is_bare:
        raise Ambiguous(f"{head.text}({spelt(inside)})", "a product, with · between", "a value")
    sides = list(cursor.algebra.axes(*(value for value in values if not isinstance(value, Node))))
    if sides[1:]:
        raise ValueError(f"{usual.data.name} can be applied to the entries of one column only.")
    arguments = [as_array(value, *sides) for value in values]
    for ours, theirs in zip(arguments, arguments_of(usual), strict=True):
        if not (ours.is_scalar or theirs.is_scalar):
            cursor.algebra.sizes.agree(ours.shape[0], theirs.shape[0])
    if found.name.role == "slope":
        (parameter,), value = arguments_of(usual), usual
        for _ in range(spelt(found.name.pattern[:1]).count("′") - usual.data.name.count("'")):
            value = derivative(Formula(value), Formula(parameter))._node
        value = value if arguments == [parameter] else substitute(value, {parameter: arguments[0]})
    elif (function := vocabulary.functions.get(usual.data.function)) is not None:
        value = function(*map(Formula, arguments))._node
    else:
        value = _known_value(cursor, usual, arguments)
    return indexed(value, *sides) if sides else value


def _known_value(cursor: Cursor, usual: Node, arguments: list[Node]) -> Node:
    """Where only some values of a function are at hand, the one at these arguments."""
    for part in cursor.context.vocabulary.parts:
        if (
            part.op == "named"
            and part.data.function == usual.data.function
            and [*map(latex, part.data.arguments)] == [*map(latex, arguments)]
        ):
            return part
    raise ValueError(f"To apply {usual.data.name} to other formulas, list it among the symbols.")


def _refuse_call(cursor: Cursor, name: list[Atom], meaning: Node) -> None:
    """Nobody writes a product as f(x), k(x, z) or u(1); nor as y(t + 1), if y depends on t."""
    group = cursor.peek()
    if not group.is_group("()") or group.is_spaced or name[-1].script("^"):
        return
    pieces = split(group.parts[0], ",", "∣")
    is_names = [len(piece) == 1 and piece[0].kind == "word" for piece in pieces]
    is_value = any(is_names) if pieces[1:] else is_names[0] and not pieces[0][0].script("^")
    is_value = is_value or all(re.fullmatch(r"-?[\d.]+", spelt(piece)) for piece in pieces)
    own = {each.data.name for each in tree.unknowns(*meaning.args) if meaning.is_scalar}
    if is_value or own.intersection(words_in([group], has_scripts=False)):
        raise Ambiguous(quoted([*name, group]), "a product", "a function that is not declared")


def _is_python_index(cursor: Cursor, value: Node) -> bool:
    group = cursor.peek()
    if value.is_scalar or not group.is_group("[]") or group.is_spaced:
        return False
    pieces = split(group.parts[0], ",")
    if any(len(piece) != 1 for piece in pieces):
        return False
    found = (cursor.inside(piece).name() for piece in pieces)
    return all(not each or each.name.meaning.op == "unit" for each in found)


def _named(cursor: Cursor, found: Found) -> Value:
    name = cursor.atoms[cursor.at : cursor.at + found.length]
    cursor.at += found.length
    meaning, scripts = found.name.meaning, found.scripts
    below = [atoms for where, atoms in scripts if where == "_"]
    font = name[0].fonts & (TELLING_FONTS - {"bold"})
    if cursor.context.fonts.setdefault((meaning, name[0].text), font) != font:
        raise ValueError(f"{name[0].text} is written in two fonts, and declared once. Rename one.")
    match found.name.role:
        case "function" | "slope":
            return with_scripts(cursor, _applied(cursor, found), scripts)
        case "row":
            return with_scripts(cursor, row_of(cursor, meaning, below[0]), _above(scripts))
        case "entry":
            places = [("_", found.places[place]) for place in sorted(found.places)]
            return with_scripts(cursor, with_scripts(cursor, meaning, places), scripts)
    if not scripts and _is_python_index(cursor, meaning):
        group = cursor.advance()
        is_row = not meaning.is_column and not group.parts[0][1:]
        value = (row_of if is_row else subscripted)(cursor, meaning, group.parts[0], first=0)
        return with_scripts(cursor, value, group.scripts)
    neighbours = cursor.peek(-1 - found.length), cursor.peek()
    if meaning.op == "unit" and not all(atom.is_sign("", ",", ";") for atom in neighbours):
        raise ValueError(f"{quoted(name)} is a position, and can stand only in a subscript.")
    if is_call(meaning):
        return _by_name_alone(cursor, found)
    _refuse_call(cursor, name, meaning)
    return with_scripts(cursor, meaning, scripts)


def _by_name_alone(cursor: Cursor, found: Found) -> Value:
    """A function without its arguments, unless they follow its scripts, as in K⁻¹(θ)."""
    call, group = found.name.meaning, cursor.peek()
    cursor.context.functions_named += 1
    if group.is_group("[]", "⦃⦄") and not group.script("_"):
        raise Ambiguous(quoted([group]), "a factor, with · before it", "an argument, in ( )")
    is_applied = calculus.could_be_arguments(cursor, arguments_of(call))
    has_prime = any(where == "^" and "′" in spelt(script) for where, script in found.scripts)
    if has_prime and (is_applied or all(each.is_scalar for each in arguments_of(call))):
        raise Ambiguous(f"A prime on {call.data.name}", "a transpose, ᵀ", "a derivative, with ∂")
    if not is_applied and group.is_group("()") and not (group.is_spaced or found.scripts):
        raise Ambiguous(
            quoted([group]), "a factor, with · before it", "arguments, which do not fit"
        )
    if not is_applied:
        return with_scripts(cursor, call, found.scripts)
    pieces = split(group.parts[0], ",")
    is_plain = all(len(piece) == 1 and not piece[0].script("^") for piece in pieces)
    is_inverse = call.is_column and any(spelt(script) == "-1" for _, script in found.scripts)
    if is_inverse or not is_plain or group.scripts:
        text = quoted(cursor.atoms[cursor.at - found.length : cursor.at + 1])
        raise Ambiguous(text, "a product, with · between", "a value, with its scripts at the end")
    cursor.advance()
    places = {f"#{k}": piece for k, piece in enumerate(pieces, 1)}
    return with_scripts(cursor, _applied(cursor, found._replace(places=places)), found.scripts)


def _is_condition(group: Atom) -> bool:
    return group.kind == "group" and any(atom.is_sign(*RELATIONS) for atom in group.parts[0])


def _filled(cursor: Cursor, atom: Atom) -> Value:
    """I, or a bold 1 or 0, whose size is below it or follows from its neighbours."""
    if _is_condition(cursor.peek()) and atom.text != "0" and not atom.scripts:
        group = cursor.advance()
        return with_scripts(cursor, cursor.formula(group.parts[0]), group.scripts)
    sizes, below = cursor.algebra.sizes, atom.script("_")
    if _is_condition(Atom("group", "()", [below])):
        return with_scripts(cursor, cursor.formula(below), _above(atom.scripts))
    is_entry = len(index_items(below, 2)) == 2 and spelt(below).replace(",", "").islower()
    if below and not (is_entry and atom.text == "I"):
        dims = [cursor.size(side) for side in split(below, "×", ",")]
        scripts = _above(atom.scripts)
    else:
        dims, scripts = [sizes.of(atom)], atom.scripts
    if atom.text == "I" and len(set(dims)) > 1:
        raise ValueError(f"{quoted([atom])} is not square.")
    if atom.text == "I":
        return with_scripts(cursor, tree.eye(dims[0]), scripts)
    if atom.text == "0":
        cursor.context.lists[atom] = None
        width = sizes.of((atom, "columns")) if atom in cursor.context.turned else 1
        return with_scripts(cursor, tree.zeros((dims[0], dims[1] if dims[1:] else width)), scripts)
    filled = tree.ones(dims[0])
    if dims[1:]:
        filled = tree.matmul(filled, tree.transpose(tree.ones(dims[1])))
    return with_scripts(cursor, filled, scripts)


def _is_ones(cursor: Cursor, atom: Atom) -> bool:
    """Whether a 1 that has just been taken is a column of ones, though it is not bold."""
    before, after = cursor.peek(-2), cursor.peek()
    is_juxtaposed = (
        before.kind not in ("sign", "remark", "quantifier") and before.text not in KEYWORDS
    )
    is_factor = is_juxtaposed and not function_called(before.text) and before.kind != "number"
    is_factor = is_factor and not (before.text in ("Sigma", "sum", "lim") and before.script("_"))
    is_factor = is_factor and not after.is_sign("/")
    is_marked = atom.script("_") or spelt(atom.script("^")) in ("T", "ᵀ", "′")
    return bool(is_factor or is_marked or (after.text == "1" and after.scripts and not after.fonts))


def _number(cursor: Cursor, atom: Atom) -> Value:
    is_styled = atom.fonts & {"bold", "double"}
    if atom.text in ("0", "1") and (is_styled or spelt(atom.script("^")) in ("T", "ᵀ")):
        return _filled(cursor, atom)
    if atom.text == "1" and not cursor.context.is_numerical and _is_ones(cursor, atom):
        return _filled(cursor, atom)
    after = [cursor.peek(k) for k in range(3)]
    if re.fullmatch(r"[eE][-+]\d+", spelt(after)) and not any(a.is_spaced for a in after[1:]):
        text = quoted([atom, *after])
        raise Ambiguous(
            text, f"{atom.text}{spelt(after)}", f"{atom.text}·e {spelt(after[1:], ' ')}"
        )
    if any(letter in atom.text and cursor.context.vocabulary.is_name(letter) for letter in "eE"):
        raise Ambiguous(quoted([atom]), "a power of ten", "a product, with ·")
    digits, _, exponent = atom.text.lower().partition("e")
    if len(digits) > _MOST_DIGITS or len(exponent) > 4 or abs(int(exponent or 0)) > _MOST_DIGITS:
        raise ValueError(f"A number has more than {_MOST_DIGITS} digits, which is the limit.")
    return with_scripts(cursor, tree.number(Fraction(atom.text)), atom.scripts)


def _norm(cursor: Cursor, value: Value, group: Atom) -> Value:
    kind, scripts = spelt(below := group.script("_")), _above(group.scripts)
    is_matrix = 1 not in shape_of(value)
    if is_matrix and kind != "F":
        raise Ambiguous(quoted([group]), "the Frobenius norm, with F below", "an operator norm")
    if kind == "1" and shape_of(value) == tree.SCALAR:
        return with_scripts(cursor, call(cursor, "abs", [value]), scripts)
    if kind == "1":
        value = cursor.algebra.transpose(value) if shape_of(value)[0] == 1 else value
        entries = call(cursor, "abs", [cursor.algebra.at(value, ROWS, "<k>")])
        return with_scripts(cursor, cursor.algebra.total(entries, "<k>"), scripts)
    is_squared = bool(scripts) and spelt(scripts[0][1]) == "2"
    named = cursor.inside(below).name() if kind == "F" and shape_of(value)[1] == 1 else None
    if kind in ("", "2", "F") and (not named or named.name.meaning.is_column):
        found = squared_norm(cursor, value) if is_squared else norm(cursor, value)
    elif (metric := cursor.array(below)).is_column:
        raise ValueError(f"The language has no norm with {quoted(below)} below it.")
    else:
        found = inner_product(cursor, value, cursor.algebra.matmul(metric, value))
        found = found if is_squared else call(cursor, "sqrt", [found])
    return with_scripts(cursor, found, scripts[is_squared:])


def _between_bars(cursor: Cursor, value: Value, group: Atom) -> Value:
    if group.text == "‖‖":
        return _norm(cursor, value, group)
    if group.text in ("⌊⌋", "⌈⌉"):
        found = numerical(cursor, "floor" if group.text == "⌊⌋" else "ceil", value)
    elif group.script("_"):
        raise Ambiguous(quoted([group]), "a norm, between ‖ and ‖", "an entry, as in |u_1|")
    elif 1 not in shape_of(value):
        found = call(cursor, "det", [value])
    elif shape_of(value) != tree.SCALAR and spelt(group.script("^")) == "2":
        raise Ambiguous(quoted([group]), "a squared length, ‖v‖²", "the entries' squares, v²")
    else:
        found = call(cursor, "abs", [value])
    return with_scripts(cursor, found, group.scripts)


def _bracket(cursor: Cursor, group: Atom) -> Value | Said:
    (inside,) = group.parts
    if group.text == ".|":
        return calculus.evaluated(cursor, cursor.formula(inside), group)
    if group.text == "⟨⟩":
        if len(pair := arguments_in(cursor, group)) != 2:
            raise ValueError("An inner product holds two formulas, with a comma between.")
        product = inner_product(cursor, *map(cursor.as_value, pair))
        return with_scripts(cursor, product, group.scripts)
    if group.text in ("||", "‖‖", "⌊⌋", "⌈⌉"):
        return _between_bars(cursor, cursor.formula(inside), group)
    if group.text in ("(]", "[)"):
        raise ValueError(f"The brackets of {quoted([group])} do not match.")
    if fraction := calculus.operator_in(cursor, group):
        return calculus.leibniz(cursor, fraction)
    is_set = group.text in ("{}", "⦃⦄") and any(atom.is_sign(",") for atom in inside)
    if is_set and not cursor.context.is_numerical:
        raise ValueError(f"A set such as {quoted([group])} can stand only after ∈.")
    found = None if _is_condition(group) else arrays.listed(cursor, group)
    other = cursor.peek(int(cursor.sees(*TIMES)))
    is_turned = group in cursor.context.lists and spelt(group.script("^")) in ("T", "ᵀ", "′")
    if is_turned and group.is_group("[]") and other.is_group("[]"):
        raise Ambiguous(quoted([group, other]), "a product of rows", "one of columns, as in [a; b]")
    below = group.script("_")
    with cursor.context.binding([spelt(split(below, "=")[0])] if "=" in spelt(below) else []):
        value = cursor.read(inside) if found is None else found
    if isinstance(value, Said) and not group.scripts and not group.is_group("[]"):
        return value
    value = cursor.as_value(value)
    if below and (column := gathered(value, below)) is not None:
        scripts = list(_above(group.scripts))
        end = cursor.size(scripts.pop(0)[1]) if scripts and "=" in spelt(below) else column.shape[0]
        if not cursor.algebra.sizes.agree(end, column.shape[0]):
            raise ValueError(f"A family runs over every position, and {quoted([group])} does not.")
        return with_scripts(cursor, column, scripts)
    if "=" in spelt(below):
        return calculus.evaluated(cursor, value, group)
    return with_scripts(cursor, value, group.scripts)


def _density(cursor: Cursor) -> Value:
    group = cursor.advance()
    *place, last = split(group.parts[0], ",", "∣", ";")
    (point, centre), spread = map(cursor.formula, place), cursor.array(last)
    if isinstance(point, Node) and isinstance(centre, Node):
        return with_scripts(cursor, means.gaussian(cursor, point, centre, spread), group.scripts)
    # With a free index: the density at the mean, times its fall from there.
    algebra, origin = cursor.algebra, tree.zeros((spread.shape[0], 1))
    peak = means.gaussian(cursor, origin, origin, spread).args[0]
    offset = algebra.add(point, algebra.negative(centre))
    if shape_of(offset) != origin.shape:
        raise ValueError(f"The point and the covariance in {quoted([group])} differ in size.")
    scaled = (
        algebra.divide(offset, spread)
        if spread.is_scalar
        else algebra.matmul(tree.inverse(spread), offset)
    )
    exponent = algebra.divide(inner_product(cursor, offset, scaled), tree.number(-2))
    logarithm = algebra.add(peak.args[0], exponent)
    return with_scripts(cursor, call(cursor, "exp", [logarithm]), group.scripts)


def _arity(group: Atom) -> int:
    return len(split(group.parts[0], ",", "∣", ";")) if group.is_group("()") else 0


def _constant(cursor: Cursor, atom: Atom) -> Value | None:
    """A letter that everyone knows, if nothing is declared under it."""
    is_numerical, below = cursor.context.is_numerical, atom.script("_")
    if atom.text == "pi":
        return with_scripts(cursor, node("pi"), atom.scripts)
    if atom.text in ("inf", "oo") and is_numerical:
        return with_scripts(cursor, node("call", data="inf"), atom.scripts)
    if atom.text == "I" and not is_numerical:
        return _filled(cursor, atom)
    if atom.text == "e" and len(below) == 1 and not is_numerical:
        dim = cursor.algebra.sizes.of(atom)
        place = position(cursor, below[0], dim)
        unit = indexed(tree.eye(dim), place, ROWS) if isinstance(place, str) else place
        return with_scripts(cursor, unit, _above(atom.scripts))
    if atom.text == "delta" and below and not is_numerical:
        return with_scripts(cursor, tree.eye(cursor.algebra.sizes.of(atom)), atom.scripts)
    if (atom.text == "e" or (atom.text == "E" and is_numerical)) and not below:
        first, *rest = atom.scripts or [("^", [Atom("number", "1")])]
        return with_scripts(cursor, call(cursor, "exp", [cursor.formula(first[1])]), rest)
    return None


def _is_sum_sign(cursor: Cursor) -> bool:
    """Whether a Greek capital is meant as a sum or a product, as plain text prints them."""
    atom, after = cursor.peek(), cursor.peek(1)
    if atom.kind != "word" or atom.text not in ("Sigma", "Pi") or atom.fonts or atom.accents:
        return False
    below = spelt(atom.script("_"))
    has_terms = after.kind != "sign" or after.is_sign("∂", "√", "∇")
    has_terms = has_terms or (after.is_sign("-") and not cursor.name())
    is_index = re.fullmatch("[a-z]′*", below) and not cursor.context.vocabulary.has_suffix(
        atom.text, below
    )
    return has_terms and bool(not cursor.name() or "=" in below or is_index)


def _word(cursor: Cursor, atom: Atom) -> Value | Said:
    word, after = atom.text, cursor.peek()
    if not atom.accents:
        if word in ("sum", "total", "prod"):
            return calculus.summed(cursor, atom, is_product=word == "prod")
        if word == "lim":
            return calculus.limit_of(cursor, atom)
        if word == "int":
            return means.integral(cursor, atom)
        if word in means.WORDS and after.kind == "group" and not cursor.context.is_numerical:
            return means.mean(cursor, atom)
        if (name := function_called(word)) and (word != "sigma" or after.kind == "group"):
            return applied_function(cursor, atom, name)
        if (constant := _constant(cursor, atom)) is not None:
            return constant
    raise cursor.context.vocabulary.undeclared(atom, is_called=_arity(after) > 0)


def _root(cursor: Cursor, atom: Atom) -> Value:
    operand, *degree = map(cursor.formula, atom.parts)
    if not degree:
        return call(cursor, "sqrt", [operand])
    if cursor.context.is_numerical:
        return numerical(cursor, "root", degree[0], operand)
    return power(cursor, operand, cursor.algebra.divide(tree.ONE, degree[0]))


def operand(cursor: Cursor) -> Value | Said:
    first, after = cursor.peek(), cursor.peek(1)
    if _is_sum_sign(cursor):
        return calculus.summed(cursor, cursor.advance(), is_product=first.text == "Pi")
    found = cursor.name()
    if not (found and found.length > 1) and first.kind == "word" and not first.scripts:
        if first.text == "N" and _arity(after) == 3:
            cursor.advance()
            return _density(cursor)
        if first.text == "C" and _arity(after) == 2 and cursor.context.is_numerical:
            return applied_function(cursor, cursor.advance(), "binom")
    fraction = None if found and found.length > 1 else calculus.slashed_derivative(cursor)
    is_mean = first.text == "E" and after.is_group("[]") and cursor.context.vocabulary.laws
    if found and not (fraction or is_mean) and "double" not in found.wrong_fonts & first.fonts:
        return _named(cursor, found)
    if not (fraction or cursor.operand_follows()):
        raise cursor.out_of_place()
    atom = fraction or cursor.advance()
    match atom.kind:
        case "number" | "group" | "frac" | "binom" | "root" | "grid" if atom.accents:
            raise ValueError(f"{quoted([atom])} has an accent, and is no declared name.")
        case "number":
            return _number(cursor, atom)
        case "word":
            return _word(cursor, atom)
        case "group":
            return _bracket(cursor, atom)
        case "frac" if calculus.is_derivative(cursor, atom):
            value = calculus.leibniz(cursor, replace(atom, scripts=[]))
        case "frac":
            value = cursor.algebra.divide(*map(cursor.formula, atom.parts))
        case "binom":
            value = numerical(cursor, "binom", *map(cursor.formula, atom.parts))
        case "root":
            value = _root(cursor, atom)
        case "grid":
            value = arrays.grid(cursor, atom)
        case "sign" if atom.text == "√":
            return call(cursor, "sqrt", [cursor.factor()])
        case "sign" if atom.text in "∑∏":
            return calculus.summed(cursor, atom, is_product=atom.text == "∏")
        case "sign":
            return calculus.nabla(cursor, atom)
        case _:
            raise ValueError(f"{quoted([atom])} is out of place.")
    return with_scripts(cursor, value, atom.scripts)
