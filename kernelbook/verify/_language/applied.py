"""Functions that print as f(x): those with a definition, and those of which little is known."""

from collections.abc import Sequence
from typing import Any

from kernelbook.verify._language.formula import Formula, Operand, as_node, as_replacements
from kernelbook.verify._language.functions import det, exp, inv, log
from kernelbook.verify._syntax import examples, tree
from kernelbook.verify._syntax.binding import free, require_one_meaning, substitute
from kernelbook.verify._syntax.latex import latex
from kernelbook.verify._syntax.names import filled, require_own_name, typeset
from kernelbook.verify._syntax.theorem import digest
from kernelbook.verify._syntax.tree import Label, Node, node


def _applied(head: Label, value: Node, arguments: Sequence[Node], lifted: str = "") -> Node:
    """A name for the value, written from the arguments so that it cannot misstate them.

    `lifted` lists the places, such as "#1", at which a column stands for a scalar.
    """
    label = head._replace(family=tree.APPLIED, arguments=tuple(arguments), entry=lifted or None)
    # The bare name is never printed, so it must not be underlined for a size of its letter.
    alone = latex(
        node("named", value, shape=value.shape, data=label._replace(tex=head.function[0]))
    )
    return node("named", value, shape=value.shape, data=label._replace(tex=alone))


def _depending(value: Node, ignored: Node, is_lifted: bool) -> Node:
    """The same value, but defined only where an ignored argument is, and once for each entry."""
    if value.is_column and (ignored.is_scalar or is_lifted):
        return tree.add(value, tree.mul(tree.ZERO, ignored))
    return tree.mul(tree.add(tree.ONE, tree.mul(tree.ZERO, node("sqnorm", ignored))), value)


class Function(Formula):
    """A name with parameters. As a formula, it is the function's value at those."""

    def __init__(self, label: Label, body: Node, parameters: list[Formula]) -> None:
        symbols = list(map(as_node, parameters))
        if len(set(symbols)) < len(symbols):
            raise ValueError(f"The parameters of {label.name} must be different symbols.")
        if len(symbols) > 9:
            raise ValueError("A function has at most nine parameters. Gather some in a vector.")
        require_one_meaning(body, *symbols)
        self._body, self._parameters = body, parameters
        places = ", ".join(f"#{k + 1}" for k in range(len(parameters)))
        is_template = label.tex is not None and "#" in label.tex
        head = typeset(label, bold=not body.is_scalar)
        template = head if is_template else f"{head}({places})"
        require_own_name(template)
        self._head = Label(label.name, function=(template, digest(node("of", body, *symbols))))
        super().__init__(self(*parameters)._node)

    def __call__(self, *arguments: Operand) -> Formula:
        if len(arguments) != len(self._parameters):
            raise TypeError(f"{self._head.name} takes {len(self._parameters)} formulas.")
        # An array has no room for a value at each entry of a column.
        lifts = self._body.is_scalar
        values = as_replacements(dict(zip(self._parameters, arguments, strict=True)), lifts)
        changes = {symbol: value for symbol, value in values.items() if value is not symbol}
        places = enumerate(values.items(), 1)
        lifted = "".join(f"#{k}" for k, (old, new) in places if old.shape != new.shape)
        value = substitute(self._body, changes)
        for old, new in changes.items():
            if old not in free(self._body) and (new.args or new.shape != old.shape):
                value = _depending(value, new, is_lifted=new.shape != old.shape)
        return Formula(_applied(self._head, value, [*values.values()], lifted))


class Unknown(Formula):
    """A function without a definition. As a formula, it is its value at its parameters."""

    def __init__(self, head: Label) -> None:
        self._head = head
        super().__init__(examples.applied(head, head.arguments[1:]))

    def __call__(self, *arguments: Operand) -> Formula:
        value, *parameters = self._head.arguments
        if len(arguments) != len(parameters):
            raise TypeError(f"{self._head.name} takes {len(parameters)} formulas.")
        lifts = all(symbol.is_scalar for symbol in (value, *parameters))
        values = as_replacements(dict(zip(map(Formula, parameters), arguments, strict=True)), lifts)
        return Formula(examples.applied(self._head, [*values.values()]))


def function(
    value: Formula, *, of: Sequence[Formula], smooth: bool = True, increasing: bool = False
) -> Any:
    r"""Declare an unknown function. What is proved of it holds for every such function.

    Parameters
    ----------
    value : symbol
        Gives the function's name and shape. What is declared of it holds at all real arguments.
    of : list of scalar or vector symbols
        The parameters. A scalar function of scalars also applies to each entry of a column.
    smooth : bool
        It has derivatives of every order. Without this it has none.
    increasing : bool
        It is a strictly increasing function of one scalar.

    Returns
    -------
    Formula
        Its value at the parameters. Call it on other formulas.

    Examples
    --------
    >>> from kernelbook.verify import matrix, scalar, size
    >>> N, theta = size("N"), scalar("theta")
    >>> function(matrix("K", N, N, pd=True), of=[theta])(2 * theta)
    \mathbf{K}(2 \theta)
    """
    declared, *parameters = symbols = [as_node(value), *map(as_node, of)]
    is_plain = all(symbol.op == "symbol" for symbol in symbols) and len(set(symbols)) == len(
        symbols
    )
    if not (is_plain and 0 < len(parameters) < 10 and all(p.is_column for p in parameters)):
        raise ValueError("function() takes a symbol, and of= lists other scalar or vector symbols.")
    if declared.data.traits & {"sign", "integer"}:
        raise ValueError("The value of a function cannot be declared a sign or an integer.")
    if increasing and not (len(parameters) == 1 and all(s.is_scalar for s in symbols)):
        raise ValueError("increasing= is for a scalar function of one scalar.")
    require_one_meaning(*symbols)
    chosen = {"smooth": smooth, "increasing": increasing}
    traits = declared.data.traits | {trait for trait, is_on in chosen.items() if is_on}
    places = ", ".join(f"#{k + 1}" for k in range(len(parameters)))
    template = f"{typeset(declared.data, bold=not declared.is_scalar)}({places})"
    require_own_name(template)
    identity = digest(node("of", *symbols, data=traits))
    name, naming = declared.data.name, (template, identity)
    tex = filled(template, list(map(latex, parameters)))
    return Unknown(Label(name, traits, tex, function=naming, arguments=tuple(symbols)))


def _length(dim: tree.Dim) -> Formula:
    if isinstance(dim, tuple):
        return sum(map(_length, dim[1:]), start=_length(dim[0]))
    return Formula(node("size", data=dim) if isinstance(dim, str) else tree.number(dim))


def normal(x: Formula, mean: Operand, covariance: Formula) -> Formula:
    r"""Return the Gaussian density, which prints as N(x | mean, covariance).

    Parameters
    ----------
    x : Formula of shape (M, 1), or a scalar
    mean : Formula of the shape of `x`, or 0
    covariance : Formula of shape (M, M), or a scalar variance

    Returns
    -------
    Formula

    Examples
    --------
    >>> from kernelbook.verify import scalar
    >>> normal(scalar("x"), 0, scalar("v", positive=True))
    \mathcal{N}(x \mid 0, v)
    """
    point, centre = tree.alike(
        "centre", tree.of_column("take a density of", x._node), as_node(mean)
    )
    spread, two_pi = as_node(covariance), 2 * Formula(node("pi"))
    if spread.shape != (point.shape[0],) * 2:
        raise tree.mismatch("pair a point and a covariance of shapes", point, spread)
    offset = x if as_node(mean) is tree.ZERO else x - mean
    if point.is_scalar:
        exponent = log(two_pi) + log(covariance) + offset**2 / covariance
    else:
        volume = _length(point.shape[0]) * log(two_pi) + log(det(covariance))
        exponent = volume + offset.T @ inv(covariance) @ offset
    head = Label("N", function=(r"\mathcal{N}(#1 \mid #2, #3)", "normal"))
    value = as_node(exp(-(exponent / 2)))
    return Formula(_applied(head, value, [point, centre, spread]))
