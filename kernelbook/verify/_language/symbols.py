"""Declare sizes, symbols, constants and abbreviations."""

import re
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from kernelbook.verify._language.applied import Function
from kernelbook.verify._language.formula import Formula, Operand, as_node
from kernelbook.verify._syntax import tree
from kernelbook.verify._syntax.tree import Dim, Label, Node, node

pi = Formula(node("pi"))


def as_dim(length: Any) -> Dim:
    if isinstance(length, int) and length >= 1:
        return length
    if isinstance(length, Formula):
        root = as_node(length)
        if root.op == "size":
            return root.data
        if root.op == "number" and root.data.denominator == 1:
            return as_dim(int(root.data))
        if root.op == "mul":
            return tree.times(*(as_dim(Formula(part)) for part in root.args))
        if root.op == "add":
            return tuple(as_dim(Formula(part)) for part in root.args)
    raise ValueError(f"A length is size('N') or a positive integer; got {length!r}.")


def _is_stem(text: str) -> bool:
    """Whether it is a word, with at most a star, primes, or a label such as ^{new} or ^{(1)}."""
    word, label = r"\\?(?![\d²³¹ᵀ⁰-⁹])(?:(?![²³¹ᵀ⁰-⁹])[\w\u0300-\u036f])*", r"[A-Za-z]{2,}|\(\w+\)"
    return bool(re.fullmatch(rf"{word}(?:\^?\*|\^\{{?(?:{label}|\*)\}}?)?['′]*", text))


def _name(name: Any) -> str:
    if not isinstance(name, str) or not name.strip("_' "):
        raise ValueError(f"A name is a string such as 'N' or 'alpha'; got {name!r}.")
    stem, _, below = name.partition("_")
    above = re.search("[\\^²³¹ᵀ⁰-⁹].*|$", below)[0]  # type: ignore[index]
    while (flat := re.sub(r"\{[^{}]*\}", "", below)) != below:
        below = flat
    if tree.TIMES in name or not (_is_stem(stem) and _is_stem(above)) or re.search("[{}]", below):
        raise ValueError(f"The name {name!r} would read as a formula. Use define() for one.")
    return name


def _entry(template: str | None, n_indices: int) -> str | None:
    places = [f"#{k + 1}" for k in range(n_indices)]
    if template is not None and set(re.findall("#.?", template)) != set(places):
        raise ValueError(f"entry= must hold {' and '.join(places)}, for the indices: {template!r}.")
    return template


def _symbol(name: str, lengths: tuple[Any, Any], label: Label, **traits: bool) -> Formula:
    shape = (as_dim(lengths[0]), as_dim(lengths[1]))
    if any(isinstance(dim, tuple) for dim in shape):
        raise ValueError(f"Build {name} from its blocks, with stack() or block().")
    if any(tree.TIMES in str(dim) for dim in shape):
        raise ValueError(f"Build {name} from its factors, with kron() or vec().")
    chosen = frozenset(trait for trait, wanted in traits.items() if wanted)
    return Formula(
        node("symbol", shape=shape, data=label._replace(name=_name(name), traits=chosen))
    )


def size(name: str) -> Formula:
    """Declare a size that stands for every positive integer.

    Parameters
    ----------
    name : str

    Returns
    -------
    Formula
        Usable as a length and as a scalar.
    """
    return Formula(node("size", data=_name(name)))


def scalar(
    name: str,
    *,
    positive: bool = False,
    nonnegative: bool = False,
    sign: bool = False,
    integer: bool = False,
    tex: str | None = None,
) -> Formula:
    r"""Declare a real number.

    Parameters
    ----------
    name : str
        Greek names, ``_hat``, ``_bar``, ``_tilde``, ``_star``, primes and subscripts are typeset.
    positive, nonnegative : bool
    sign : bool
        The value is -1 or +1.
    integer : bool
        Witnesses are whole numbers. A proof uses only that a positive one is at least 1.
    tex : str, optional
        LaTeX to print instead of the name.

    Returns
    -------
    Formula

    Examples
    --------
    >>> scalar("xi_hat") / 2
    \tfrac{1}{2} \hat{\xi}
    """
    traits = {"positive": positive, "nonnegative": nonnegative, "sign": sign, "integer": integer}
    return _symbol(name, (1, 1), Label(name, tex=tex), **traits)


def vector(
    name: str,
    length: Formula | int,
    *,
    positive: bool = False,
    nonnegative: bool = False,
    sign: bool = False,
    tex: str | None = None,
    entry: str | None = None,
) -> Formula:
    """Declare a column vector.

    Parameters
    ----------
    name : str
    length : size or int
    positive, nonnegative, sign : bool
        As for `scalar`, for every entry.
    tex : str, optional
    entry : str, optional
        LaTeX for an entry, with #1 for its index.

    Returns
    -------
    Formula of shape (length, 1)
    """
    traits = {"positive": positive, "nonnegative": nonnegative, "sign": sign}
    return _symbol(name, (length, 1), Label(name, tex=tex, entry=_entry(entry, 1)), **traits)


def matrix(
    name: str,
    rows: Formula | int,
    columns: Formula | int,
    *,
    symmetric: bool = False,
    psd: bool = False,
    pd: bool = False,
    invertible: bool = False,
    row: str | None = None,
    tex: str | None = None,
    entry: str | None = None,
) -> Formula:
    """Declare a matrix.

    Parameters
    ----------
    name : str
    rows, columns : size or int
    symmetric, psd, pd, invertible : bool
        `psd` and `pd` mean symmetric and positive semidefinite or definite.
    row : str, optional
        The name of a row: with "x", entry n of ``X @ w`` prints as an inner product with x_n.
    tex : str, optional
    entry : str, optional
        LaTeX for an entry, with #1 and #2 for its indices, such as ``k(x_{#1}, x_{#2})``.

    Returns
    -------
    Formula of shape (rows, columns)
    """
    traits = {"symmetric": symmetric or psd or pd, "psd": psd, "pd": pd, "invertible": invertible}
    label = Label(name, tex=tex, row=row, entry=_entry(entry, 2))
    declared = _symbol(name, (rows, columns), label, **traits)
    if any(traits.values()):
        tree.of_square("assume symmetry or an inverse of", as_node(declared))
    if as_node(declared).is_column:
        raise ValueError(f"{name} has one column: declare it with vector() or scalar().")
    return declared


def index(names: str, length: Formula) -> Any:
    """Declare an arbitrary position, or several distinct ones.

    Parameters
    ----------
    names : str
        One name, or several separated by spaces. Indices declared together are distinct.
    length : size

    Returns
    -------
    Formula of shape (length, 1), or a tuple of them
        Use it in ``v[i]``. As a formula it is the unit vector with a 1 at that position.
    """
    # A numeral names a position, as in "the pair 1 and 2".
    family = tuple(n if n.isdecimal() else _name(n) for n in names.replace(",", " ").split())
    dim = as_dim(length)
    if (
        not isinstance(dim, str)
        or tree.TIMES in dim
        or not family
        or len(set(family)) < len(family)
    ):
        raise ValueError("index() takes different names and one size, such as index('i j', N).")
    if (numerals := {*filter(str.isdecimal, family)}) - {str(k + 1) for k in range(len(numerals))}:
        raise ValueError("Numerals name positions from 1 without a gap, as in index('1 2', N).")
    found = [Formula(node("unit", shape=(dim, 1), data=Label(n, family=family))) for n in family]
    return found[0] if len(found) == 1 else tuple(found)


def define(
    name: str,
    formula: Operand,
    *,
    tex: str | None = None,
    entry: str | None = None,
    of: Sequence[Formula] = (),
) -> Any:
    """Name a formula. It prints as the name, and is proved and evaluated as the formula.

    Parameters
    ----------
    name : str
    formula : Formula
    tex : str, optional
        With `of`, it may place the arguments itself, as #1, #2 and so on.
    entry : str, optional
        As for `vector` and `matrix`.
    of : list of symbols
        Makes the name a function of these. Call it on other formulas. If its value is a scalar,
        a column in place of a scalar applies it to every entry.

    Returns
    -------
    Formula

    Examples
    --------
    >>> z = scalar("z")
    >>> define("E", z**2, of=[z])(1 - z)
    E(1 - z)
    """
    body = as_node(formula)
    if of:
        return Function(Label(_name(name), tex=tex), body, list(of))
    label = Label(_name(name), tex=tex, entry=_entry(entry, 2 - body.is_column))
    return Formula(node("named", body, shape=body.shape, data=label))


def _exact(value: Any) -> Fraction:
    try:
        exact = Fraction(str(value))
    except (ValueError, ZeroDivisionError):
        raise ValueError(f"{value!r} is not a finite decimal or a fraction like '2/3'.") from None
    if isinstance(value, float | np.floating) and float(f"{value:.10g}") != value:
        raise ValueError(f"{value!r} looks rounded. Give it as a string, such as '1/3'.")
    return exact


def constant(value: Any) -> Formula:
    r"""Make an exact number, column or matrix.

    Parameters
    ----------
    value : number, str, or array of shape (N,) or (N, M)
        A short decimal such as 0.1 means exactly that decimal; "2/3" is a fraction.

    Returns
    -------
    Formula

    Examples
    --------
    >>> constant(0.25)
    \tfrac{1}{4}
    """
    entries = np.asarray(value, dtype=object)
    if entries.ndim > 2 or entries.size == 0:
        raise ValueError(f"A constant is a number, a column or a matrix, not {entries.shape}.")
    if entries.size == 1:
        return Formula(tree.number(_exact(entries.item())))
    rows = tuple(tuple(map(_exact, row)) for row in entries.reshape(len(entries), -1))
    return Formula(node("literal", shape=(len(rows), len(rows[0])), data=rows))


def eye(length: Formula | int) -> Formula:
    """Return the identity matrix, of shape (length, length)."""
    return Formula(tree.eye(as_dim(length)))


def ones(length: Formula | int) -> Formula:
    """Return the column of ones, of shape (length, 1)."""
    return Formula(tree.ones(as_dim(length)))


def zeros(rows: Formula | int, columns: Formula | int = 1) -> Formula:
    """Return the zero matrix, of shape (rows, columns)."""
    return Formula(tree.zeros((as_dim(rows), as_dim(columns))))


def _joined(parts: list[Dim]) -> Dim:
    if len(parts) == 1:
        return parts[0]
    fixed = [part for part in parts if isinstance(part, int)]
    return sum(fixed) if len(fixed) == len(parts) else tuple(parts)


def block(rows: list[list[Operand]]) -> Formula:
    """Assemble a matrix from blocks.

    Parameters
    ----------
    rows : list of lists of Formula
        Blocks in one row have one height, and blocks in one column one width.

    Returns
    -------
    Formula
        Its lengths are sums, such as ``N + 1``, which `eye` and `ones` accept.
    """
    if not rows or not all(map(len, rows)):
        raise ValueError("Give at least one block in each row.")
    grid: list[list[Node]] = [[as_node(part) for part in row] for row in rows]
    heights, widths = [row[0].shape[0] for row in grid], [part.shape[1] for part in grid[0]]
    parts = [part for row in grid for part in row]
    if [[part.shape for part in row] for row in grid] != [
        [(h, w) for w in widths] for h in heights
    ]:
        raise tree.mismatch("assemble blocks of shapes", *parts)
    shape = (_joined(heights), _joined(widths))
    return Formula(node("block", *parts, shape=shape, data=(tuple(heights), tuple(widths))))


def stack(*parts: Operand) -> Formula:
    """Return the parts, which have one width, placed one above another."""
    return block([[part] for part in parts])
