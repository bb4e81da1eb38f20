"""Expectations, variances and probabilities, and integrals against a Gaussian density."""

from kernelbook.verify._language.applied import normal
from kernelbook.verify._language.chance import expectation
from kernelbook.verify._language.formula import Formula
from kernelbook.verify._reader.atoms import Atom, quoted, spelt, split
from kernelbook.verify._reader.cursor import Cursor
from kernelbook.verify._reader.indexed import Value
from kernelbook.verify._reader.names import is_density
from kernelbook.verify._reader.scripts import with_scripts
from kernelbook.verify._reader.tokens import Ambiguous
from kernelbook.verify._syntax import tree
from kernelbook.verify._syntax.binding import free
from kernelbook.verify._syntax.tree import Node

WORDS = ("E", "Pr", "P", "Var", "var", "Cov", "cov")


def density_in(cursor: Cursor, atoms: list[Atom]) -> Node:
    """The density that "x ~ N(m, S)" names."""
    name, *law = split(atoms, "~")
    if (
        len(law) != 1
        or [atom.text for atom in law[0]] != ["N", "()"]
        or any(a.scripts for a in law[0])
    ):
        raise ValueError(f"A law is written x ~ N(m, S); got {quoted(atoms)}.")
    x, moments = cursor.array(name), [*map(cursor.array, split(law[0][1].parts[0], ","))]
    if len(moments) != 2:
        raise ValueError("A Gaussian has a mean and a covariance, with a comma between.")
    return gaussian(cursor, x, *moments)


def gaussian(cursor: Cursor, point: Node, centre: Node, spread: Node) -> Node:
    point, centre = cursor.algebra.aligned(point, centre)[1]
    cursor.algebra.sizes.agree(spread.shape[0], point.shape[0])
    return normal(Formula(point), Formula(centre), Formula(spread))._node


def _declared_law(cursor: Cursor, sign: Atom, bodies: list[Node]) -> Node:
    wanted = [cursor.array(sign.script("_"))] if sign.script("_") else tree.walk(*bodies)
    laws = [law for law in cursor.context.vocabulary.laws if law.data.arguments[0] in wanted]
    if len(laws) != 1:
        raise ValueError(
            f"Say what {quoted([sign])} averages over, as in E_{{x ~ N(m, S)}}, or declare "
            "'x ~ N(m, S)' and write E_x."
        )
    others = {law.data.arguments[0] for law in cursor.context.vocabulary.laws if law is not laws[0]}
    if not sign.script("_") and not others.isdisjoint(tree.walk(laws[0])):
        raise Ambiguous(quoted([sign]), "a mean over both variables", "one over the last, E_y")
    return laws[0]


def _averaged_part(cursor: Cursor, sign: Atom) -> Atom:
    """The bracket after the sign. Bars, as in E‖x‖², are part of what is averaged."""
    group = cursor.advance()
    is_bracket = group.is_group("()", "[]", "{}", "⦃⦄")
    is_sum = any(atom.is_sign("+", "-") for atom in group.parts[0][1:])
    is_raised = spelt(group.script("^")) not in ("", "T", "ᵀ", "′")
    is_raised |= spelt(group.script("_")) == "+"
    goes_on = cursor.operand_follows() and cursor.peek().text not in WORDS
    is_open = is_raised or (goes_on and group.is_group("()"))
    if (is_sum and is_open) if is_bracket else goes_on:
        text = quoted([sign, group, *[cursor.peek()] * goes_on])
        raise Ambiguous(text, "the mean of it all, E[…]", "a mean taken first, (E[…])")
    return group if is_bracket else Atom("group", "[]", [[group]])


def mean(cursor: Cursor, sign: Atom) -> Value:
    """Read the bracket that follows E, Pr, Var or Cov."""
    context, group, below = cursor.context, _averaged_part(cursor, sign), sign.script("_")
    position, *law = split(below, "~")
    is_finite = len(law) == len(position) == 1 and [a.text for a in law[0]] != ["N", "()"]
    outer = context.law
    if is_finite:
        context.law = (spelt(position[0].script("_")), cursor.array(law[0]))
    try:
        bodies = [cursor.array(piece) for piece in split(group.parts[0], ",")]
    finally:
        context.law = outer
    is_spread = sign.text.lower() in ("var", "cov")
    if len(bodies) > 1 + is_spread or sign.script("^"):
        raise ValueError(f"{quoted([sign, group])} is not a mean that the language has.")
    if sign.text[0] == "P" and bodies[0].op != "indicator":
        raise ValueError(f"{quoted([group])} is not an event.")
    if is_finite:
        density = None
    else:
        density = Formula(density_in(cursor, below) if law else _declared_law(cursor, sign, bodies))

    def averaged(body: Node) -> Node:
        return expectation(Formula(body), density)._node

    def outer_product(left: Node, right: Node) -> Node:
        is_scaling = left.is_scalar or right.is_scalar
        return (tree.mul if is_scaling else tree.matmul)(left, tree.transpose(right))

    first, last = bodies[0], bodies[-1]
    found = averaged(outer_product(first, last) if is_spread else first)
    if is_spread:
        found = tree.sub(found, outer_product(averaged(first), averaged(last)))
    return with_scripts(cursor, found, group.scripts)


def _without(product: Node, density: Node) -> Node | None:
    """The product with that factor taken out, if it is one."""
    if product is density:
        return tree.ONE
    places = {"mul": (0, 1), "matmul": (0, 1), "neg": (0,), "div": (0,)}.get(product.op, ())
    for place in places:
        if (rest := _without(product.args[place], density)) is not None:
            return product.with_args([*product.args[:place], rest, *product.args[place + 1 :]])
    return None


def integral(cursor: Cursor, sign: Atom) -> Value:
    """Read an integral over all of space, of a formula times a Gaussian density."""
    start, atoms = cursor.at, cursor.atoms
    end = next((k for k in range(start, len(atoms) - 1) if spelt([atoms[k]]) == "d"), 0)
    ranges = spelt(sign.script("_")), spelt(sign.script("^")).lstrip("+")
    if not end or ranges not in (("", ""), ("-inf", "inf")):
        raise ValueError("An integral runs over all of space, and ends in dx.")
    body, x = cursor.array(atoms[start:end]), cursor.array(atoms[end + 1 : end + 2])
    cursor.at = end + 2
    for density in (p for p in free(body) if is_density(p) and p.data.arguments[0] is x):
        if (rest := _without(body, density)) is not None:
            return expectation(Formula(rest), Formula(density))._node
    raise ValueError("The language has integrals only against a density N(x | m, S).")
