"""Examples of an unknown function, on which statements about it are tested. No proof reads them.

An "apply" node holds an example's formula and then its arguments. The example's coefficients are
symbols, so they are drawn like any other. Its label holds the declared value and the parameters.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import combinations_with_replacement, count

from kernelbook.verify._syntax import tree
from kernelbook.verify._syntax.tree import Label, Node, add, matmul, mul, node, transpose


def is_coefficient(symbol: Node) -> bool:
    return symbol.data.family[:1] == ("example",)


def _example(head: Label, arguments: Sequence[Node]) -> Node:
    """A smooth function that has every declared property, whatever its coefficients are."""
    value, *parameters = head.arguments
    traits, serial = head.traits, count()

    def coefficient(shape: tree.Shape, assumed: Iterable[str] = ()) -> Node:
        name, family = f"{head.name}_{next(serial)}", ("example", head.function[1], head.name)
        return node("symbol", shape=shape, data=Label(name, frozenset(assumed), family=family))

    if "increasing" in traits:
        (x,) = arguments
        slopes = [coefficient(tree.SCALAR, ["positive"]) for _ in range(2)]
        cubic = add(mul(slopes[0], x), mul(slopes[1], tree.power(x, tree.number(3))))
        whole = add(coefficient(tree.SCALAR), cubic)
        is_signed = traits & {"positive", "nonnegative"}
        return tree.function("sigmoid", whole) if is_signed else whole
    numbers, lengths = [], []
    for parameter, argument in zip(parameters, arguments, strict=True):
        if parameter.is_scalar:
            numbers.append(argument)
        else:
            numbers.append(matmul(transpose(coefficient(parameter.shape)), argument))
            lengths.append(node("sqnorm", argument))
    products = [mul(*pair) for pair in combinations_with_replacement(numbers, 2)]
    shared = traits & {"symmetric"}
    terms = (mul(x, coefficient(value.shape, shared)) for x in (*numbers, *products, *lengths))
    whole = tree.fold(add, [coefficient(value.shape, shared), *terms], value)
    if signs := traits & {"positive", "nonnegative"}:
        return add(coefficient(value.shape, signs), tree.power(whole, tree.TWO))
    if not traits & tree.MATRIX_PROPERTIES:
        return whole
    floor = coefficient(
        value.shape, ["symmetric", "psd" if traits & tree.MATRIX_PROPERTIES == {"psd"} else "pd"]
    )
    whole = add(floor, matmul(whole, transpose(whole)))
    return whole if shared else matmul(whole, coefficient(value.shape, ["invertible"]))


def applied(head: Label, arguments: Sequence[Node]) -> Node:
    """An unknown function at its arguments."""
    example = _example(head, arguments)
    return node("apply", example, *arguments, shape=example.shape, data=head)


def as_examples(root: Node) -> Node:
    """The formula with each unknown function replaced by its example."""

    @cache
    def visit(current: Node) -> Node:
        if current.op == "apply":
            return visit(current.args[0])
        return current.with_args(map(visit, current.args))

    return visit(root)
