"""Means: over independent draws from a finite distribution, or under a Gaussian."""

from itertools import count as counter

from kernelbook.verify._language.formula import Formula, as_node
from kernelbook.verify._syntax import tree
from kernelbook.verify._syntax.binding import random_sums, require_one_meaning, substitute
from kernelbook.verify._syntax.polynomials import degree

_SAMPLES = counter(1)


def draws(values: Formula, weights: Formula, count: Formula) -> Formula:
    """Return the sum of `count` entries of `values`, at positions that are drawn independently.

    The sum is random, so it may stand only inside `expectation`. Each call draws a sample of
    its own: give the result a name to use one sum twice.

    Parameters
    ----------
    values : Formula of shape (K, 1)
    weights : Formula of shape (K, 1)
        The chance of each position. A mean has a value only where they are nonnegative and sum
        to 1, and a proof must show that they do.
    count : size

    Returns
    -------
    Formula
    """
    f, p, n = map(as_node, (values, weights, count))
    if f.shape != p.shape or not f.is_column or not isinstance(f.shape[0], str):
        remedy = "Give two columns of one symbolic length."
        raise tree.mismatch("draw with values and weights of shapes", f, p, remedy=remedy)
    if n.op != "size" or any(part.op == "draws" for part in tree.walk(f, p)):
        raise ValueError("draws() takes fixed values and weights, and a count such as size('N').")
    return Formula(tree.node("draws", f, p, n, data=next(_SAMPLES)))


def _under_gaussian(body: tree.Node, density: tree.Node) -> Formula:
    if density.op != "named" or density.data.function[1:] != ("normal",):
        raise ValueError("The density of an expectation is normal(x, mean, covariance).")
    x, mean, covariance = density.data.arguments
    if x.op != "symbol" or x.data.traits or x in tree.walk(mean, covariance):
        raise ValueError(
            "A Gaussian's variable is a symbol, declared without a sign, which its mean and "
            "covariance do not hold."
        )
    require_one_meaning(body, density)
    degree(body, x)  # which refuses what has no rule
    return Formula(tree.node("gaussian", body, x, mean, covariance, shape=body.shape))


def expectation(formula: Formula, density: Formula | None = None) -> Formula:
    """Return the mean of a scalar function of one sum made by `draws`, or a Gaussian mean.

    The mean of an `indicator` is a probability, and is printed as one.

    Parameters
    ----------
    formula : Formula
    density : ``normal(x, mean, covariance)``, optional
        Average over the symbol x. The formula may then have any shape. It is a polynomial in x of
        degree at most 5, which may hold logarithms of Gaussian densities.

    Returns
    -------
    Formula of the shape of `formula`

    Examples
    --------
    >>> from kernelbook.verify import size, vector
    >>> f, p, N = vector("f", size("K")), vector("p", size("K")), size("N")
    >>> expectation(draws(f, p, N) ** 2).evaluate({f: [-1, 1], p: [0.5, 0.5], N: 4})
    4.0
    """
    body = as_node(formula)
    if density is not None:
        return _under_gaussian(body, as_node(density))
    parts = tree.walk(body)
    sums = random_sums(body)
    if len(sums) != 1 or any(part.op == "expect" for part in parts):
        raise ValueError(
            "expectation() takes a function of exactly one sum made by draws(). Each call of "
            "draws() is another sample: to use one sum twice, write S = draws(...) once."
        )
    for part in (part for part in parts if sums[0] in tree.walk(*part.args)):
        is_scalar = all(arg.is_scalar for arg in part.args)
        if not is_scalar or tree.entrywise(part, *part.args) is None:
            raise ValueError(
                "A random sum may stand only in arithmetic, functions and comparisons."
            )
    # The bound sum has no sample's number, so no sum from outside can be taken for it.
    bound = tree.node("draws", *sums[0].args)
    return Formula(tree.node("expect", substitute(body, {sums[0]: bound}, keeps_names=True), bound))
