"""Read a printed statement as a person would, and evaluate what it says.

Each piece is read into a function of a point. A bold letter is a whole array, and an index that
nothing binds stands for every position. Sizes must be at least 2, to tell |A| from |x|.
"""

import re
from decimal import Decimal
from functools import reduce
from itertools import pairwise

import numpy as np

from fuzz import arithmetic as ar
from fuzz import meaning
from fuzz.arithmetic import grid
from fuzz.meaning import applied

_TOKEN = re.compile(r"\\text\{[^{}]*\}|\\(?:begin|end)\{\w+\}|\\[a-zA-Z]+|\\.|\d+(?:\.\d+)?|\S")
_LAYOUT = re.compile(
    r"\[0.5ex\]|\\left\b(?!\.)|\\right\b|\\big[lr]|\\q?quad|(?<!\\)\\[ ,]"
    r"|\\underline|\\(begin|end)\{(aligned|gathered)\}"
)
_RELATIONS = {"=": "eq", "<": "lt", ">": "gt", r"\le": "le", r"\ge": "ge", r"\ne": "ne"}
_FUNCTIONS = {r"\exp": "exp", r"\sigma": "sigmoid", r"\tanh": "tanh", r"\det": "det"}
_FUNCTIONS[r"\abs"] = "abs"
_FUNCTIONS |= {r"\max": "maximum", r"\min": "minimum", r"\Tr": "trace", r"\vec": "vec"}
_CONNECTIVES = {
    r"\iff": lambda p, q: lambda at: p(at) == q(at),
    r"\implies": lambda p, q: lambda at: not p(at) or q(at),
    r"\text{ or }": lambda p, q: lambda at: p(at) or q(at),
    r"\text{ and }": lambda p, q: lambda at: p(at) and q(at),
}
_ENDS = {*_RELATIONS, *_CONNECTIVES, *"+-)]},&|.;", "", r"\\", r"\rvert", r"\rVert", r"\mid"}
_ENDS |= {r"\succ", r"\succeq", r"\in", r"\end{pmatrix}"}


class Misprint(Exception):
    """No reader could make sense of it."""


def _lifted(op, *parts):
    return lambda at: applied(op, *(part(at) for part in parts))


def _times(left, right):
    return applied("mul" if 1 in (left.size, right.size) else "matmul", left, right)


def _bars(X):
    return applied("abs" if X.shape[1] == 1 else "det", X)


def _raised(X, exponent):
    return applied("pow", X, exponent) if X.shape[1] == 1 else applied("matrix_power", X, exponent)


def _plus(op, left, right):
    is_zero = any(side.size == 1 and side.item() is ar.ZERO for side in (left, right))
    if left.shape != right.shape and not is_zero:
        raise Misprint(f"it adds arrays of shapes {left.shape} and {right.shape}")
    return applied(op, left, right)


def _related(name, left, right):
    if left.shape != right.shape and 1 not in (left.size, right.size):
        raise Misprint("it compares arrays of different shapes")
    return bool(np.all(meaning.compared(name, left, right)))


class Reader:
    """`known` gives the functions of the point that defined names stand for."""

    def __init__(self, tex, known):
        tex = re.sub(r"(?<![\w}^_])\{(\w)\}\(", r"\1(", tex)  # a name that has lost its bold
        tex = _LAYOUT.sub(" ", re.sub(r"\\operatorname\{(\w+)\}", r"\\\1 ", tex))
        self.tokens, self.place, self.known = [*_on_one_line(_TOKEN.findall(tex)), ""], 0, known
        # For each index that is still free, a function that gives its range.
        self.ranges = {}

    def peek(self):
        return self.tokens[self.place]

    def take(self, *wanted):
        if self.tokens[self.place : self.place + len(wanted)] != list(wanted):
            return False
        self.place += len(wanted)
        return True

    def need(self, *wanted):
        if not self.take(*wanted):
            raise Misprint(f"expected {wanted} before {self.tokens[self.place :][:6]}")

    def next(self):
        self.place += 1
        return self.tokens[self.place - 1]

    def braced(self, read):
        self.need("{")
        inside = read()
        self.need("}")
        return inside

    def letter(self):
        name = self.next()
        while self.take("'"):
            name += "'"
        return name

    def limits(self):
        self.need("_", "{")
        letter = self.letter()
        has_limit = self.take("=", "1", "}", "^") or self.need("}")
        return letter, has_limit and self.braced(self.sum)

    def over(self, letter, limit=None):
        """Bind an index. The result gives the points at each of its values."""
        extent = self.ranges.pop(letter, None)
        extent = (lambda at: int(limit(at).item())) if limit else extent
        if extent is None:
            raise Misprint(f"nothing says where {letter} ranges")
        return lambda at: (at | {letter: k} for k in range(extent(at)))

    def for_all(self, letter, body):
        points = self.over(letter) if letter in self.ranges else lambda at: [at]
        return lambda at: all(map(body, points(at)))

    def statements(self):
        found = [self.closed()]
        while self.take(","):
            found.append(self.closed())
        self.take(".")
        self.need("")
        return lambda at: all(each(at) for each in found)

    def closed(self):
        body = self.statement()
        for letter in list(self.ranges):
            every = self.for_all(letter, body)
            body = lambda at, k=letter, one=body, every=every: (one if k in at else every)(at)  # noqa: E731
        return body

    def statement(self):
        body = self.joined(list(_CONNECTIVES))
        return self.for_all(self.letter(), body) if self.take(r"\text{for all }") else body

    def joined(self, words):
        if not words:
            return self.clause()
        parts = [self.joined(words[1:])]
        while self.take(words[0]):
            parts.append(self.joined(words[1:]))
        return reduce(_CONNECTIVES[words[0]], parts)

    def clause(self):
        if self.take(r"\text{not }"):
            inside = self.clause()
            return lambda at: not inside(at)
        if self.take(r"\text{for each }"):
            letter = self.letter()
            self.need(r"\colon", "[")
            body = self.statement()
            self.need("]")
            return self.for_all(letter, body)
        start, ranges = self.place, dict(self.ranges)
        try:
            return self.comparison()
        except Misprint:
            if self.tokens[start] != "(":
                raise
        self.place, self.ranges = start + 1, ranges
        inside = self.statement()
        self.need(")")
        return inside

    def comparison(self):
        sides, names = [self.sum()], []
        first = sides[0]
        for words, name in {
            (r"\succ", "0"): "positive_definite",
            (r"\succeq", "0"): "positive_semidefinite",
            (r"\text{ is invertible}",): "invertible",
            (r"\text{ is lower triangular}",): "lower_triangular",
        }.items():
            if self.take(*words):
                return lambda at, name=name: meaning.PROPERTIES[name](first(at))
        if self.take("=", r"\pm", "1"):
            return lambda at: abs(first(at).item()) == 1
        if self.take(r"\in", r"\mathbb", "{", "Z", "}"):
            return lambda at: first(at).item() % 1 == 0
        while self.peek() in _RELATIONS:
            names.append(_RELATIONS[self.next()])
            sides.append(self.sum())
        if not names:
            raise Misprint(f"expected a comparison before {self.tokens[self.place :][:6]}")
        links = list(zip(names, pairwise(sides), strict=True))
        return lambda at: all(_related(name, a(at), b(at)) for name, (a, b) in links)

    def sum(self):
        total = self.signed()
        while self.peek() in ("+", "-"):
            op, a = "add" if self.next() == "+" else "sub", total
            total = lambda at, op=op, a=a, b=self.signed(): _plus(op, a(at), b(at))  # noqa: B008, E731
        return total

    def signed(self):
        return _lifted("neg", self.signed()) if self.take("-") else self.product()

    def product(self):
        if self.take("-"):  # after a sum sign
            return _lifted("neg", self.product())
        result = self.power()
        while self.peek() not in _ENDS and not self.peek().startswith(r"\text"):
            if self.take("/"):
                result = _lifted("truediv", result, self.power())
            elif self.take(r"\otimes"):
                result = _lifted("kron", result, self.product())
            elif self.take(r"\odot"):
                # It binds more loosely than a matrix product.
                result = _lifted("mul", result, self.product())
            else:
                self.take(r"\cdot")
                result = lambda at, a=result, b=self.power(): _times(a(at), b(at))  # noqa: B008, E731
        return result

    def power(self):
        base = self.atom()
        while self.peek() in ("^", "_"):
            if self.next() == "_":
                base = self.subscripted(base)
            elif self.take("{", r"\mathsf", "{", "T", "}", "}"):
                base = _lifted("T", base)
            else:
                base = lambda at, a=base, b=self.braced(self.sum): _raised(a(at), b(at))  # noqa: B008, E731
        return base

    def subscripted(self, array):
        self.need("{")
        keys = []
        while not self.take("}"):
            if not self.take(","):
                key = self.letter()
                keys += key if key.isdigit() else [(key, self.letter()) if self.take("_") else key]
        for side, key in enumerate(keys):
            if isinstance(key, str) and key[0].isalpha():
                self.ranges.setdefault(key, lambda at, side=side: array(at).shape[side])

        def place(key, at):
            if isinstance(key, tuple):
                return at[key[0]][at[key[1]]]
            return slice(None) if key == ":" else int(key) - 1 if key.isdigit() else at[key]

        def entry(at):
            found = grid(array(at)[tuple(place(key, at) for key in keys)])
            return found.T if keys[0] == ":" else found

        return entry

    def listed(self, *separators):
        self.need("(")
        items = [self.sum()]
        while any(self.take(separator) for separator in separators):
            items.append(self.sum())
        self.need(")")
        return items

    def atom(self):
        token = self.peek()
        if token == "(":
            items = self.listed(",")
            has_index = self.peek() == "_" and self.tokens[self.place + 3] != ","
            if len(items) == 1 and self.tokens[self.place - 2] == "]" and has_index:
                points = self.over(*self.limits())
                return lambda at: np.vstack([items[0](each) for each in points(at)])
            return lambda at: np.vstack([item(at) for item in items])
        self.next()
        if token[:1].isdigit():
            return lambda at: grid(Decimal(token))
        if token in (r"\mathbf", r"\tilde", r"\mathcal", r"\mathbb"):
            return self.named(token, self.braced(self.next))
        if token in _FUNCTIONS:
            return _lifted(_FUNCTIONS[token], *self.listed(","))
        return self.notation(token) or self.named("", token)

    def notation(self, token):
        match token:
            case "{" if ("unknown", self.peek()) in self.known and self.tokens[
                self.place + 1
            ] == "}":
                self.place -= 1
                return self.named("", self.braced(self.next))
            case "{":
                self.place -= 1
                return self.braced(self.sum)
            case "[":
                return self.bracketed()
            case r"\frac" | r"\tfrac" if self.tokens[self.place + 1] == r"\partial":
                return self.partial()
            case r"\frac" | r"\tfrac":
                return _lifted("truediv", self.braced(self.sum), self.braced(self.sum))
            case r"\sqrt":
                return _lifted("sqrt", self.braced(self.sum))
            case r"\ln":
                return _lifted("log", self.atom() if self.peek() == "(" else self.product())
            case "e" if "e" not in self.known:
                exponent = self.braced(self.sum) if self.take("^") else lambda at: grid(ar.ONE)
                return _lifted("exp", exponent)
            case r"\Pr":
                return self.mean(is_probability=True)
            case r"\diag":
                (X,) = self.listed()
                return lambda at: applied("diag" if X(at).shape[1] == 1 else "diagonal", X(at))
            case r"\pi":
                return _lifted("pi")
            case r"\lvert" | r"\lVert":
                inside = self.sum()
                self.need(token.replace("l", "r"))
                self.take("_", "{", "F", "}")
                if "V" in token and self.take("^", "{", "2", "}"):
                    return _lifted("sqnorm", inside)
                return _lifted("norm", inside) if "V" in token else lambda at: _bars(inside(at))
            case r"\sum":
                (letter, limit), outer = self.limits(), dict(self.ranges)
                body = self.product()
                points = self.over(letter, limit)
                self.ranges |= outer
                return lambda at: sum(map(body, points(at)))
            case r"\lim":
                return self.limit()
            case r"\nabla":
                return self.nabla()
            case r"\left":
                return self.evaluated_at()
            case r"\begin{pmatrix}":
                rows = [[self.sum()]]
                while (separator := self.next()) != r"\end{pmatrix}":
                    rows += [[]] * (separator != "&")
                    rows[-1].append(self.sum())
                return lambda at: np.block([[part(at) for part in row] for row in rows])
        return None

    def bracketed(self):
        start, ranges = self.place, dict(self.ranges)
        try:
            inside = self.sum()
            self.need("]")
            return inside
        except Misprint:
            self.place, self.ranges = start, ranges
        condition = self.statement()
        self.need("]")
        return lambda at: grid(Decimal(condition(at)))

    def variable(self):
        """A symbol's name, and a function that gives the place of the entry that is meant."""
        name = self.braced(self.next) if self.take(r"\mathbf") else self.next()
        if not self.take("_"):
            return name, lambda at: (0, 0)
        self.need("{")
        keys = []
        while not self.take("}"):
            key = self.letter()
            keys += key if key.isdigit() else [key]
        for side, key in enumerate(keys):
            if not key.isdigit():
                self.ranges.setdefault(key, lambda at, side=side: at[name].shape[side])
        return name, lambda at: (*(int(k) - 1 if k.isdigit() else at[k] for k in keys), 0)[:2]

    def partial(self):
        self.need("{", r"\partial")
        order = 2 if self.take("^", "{", "2", "}") else 1
        body = None if self.peek() == "}" else self.sum()
        self.need("}", "{", r"\partial")
        name, place = self.variable()
        if self.take("^", "{", r"\mathsf", "{", "T", "}", "}", "}"):
            column = body or self.product()
            return lambda at: meaning.slopes(column, at, name)
        self.need(*("^", "{", "2", "}") * (order - 1), "}")

        def slope(f):
            return lambda at: meaning.rate(f, at, name, meaning.axis(at[name], place(at)))

        body = slope(body or self.product())
        return slope(body) if order == 2 else body

    def nabla(self):
        self.need("_")
        name, _ = self.braced(self.variable)
        is_second, body = self.take("^", "{", "2", "}"), self.product()

        def first(at):
            return meaning.slopes(body, at, name, ("symmetric", name) in self.known)

        return (lambda at: meaning.slopes(first, at, name)) if is_second else first

    def limit(self):
        self.need("_", "{")
        name = self.next()
        is_at_infinity = self.take(r"\to", r"\infty") or self.need(r"\to", *"0^{+}")
        self.need("}")
        body = self.product()
        return lambda at: meaning.limit(body, at, name, is_at_infinity)

    def gaussian_mean(self):
        name, _ = self.variable()
        self.need(r"\sim", r"\mathcal", "{", "N", "}")
        mean, covariance = self.listed(",")
        self.need("}", "[")
        body = self.sum()
        self.need("]")
        return lambda at: meaning.gaussian_mean(body, at, name, mean(at), covariance(at))

    def evaluated_at(self):
        self.need(".")
        body, changes = self.sum(), {}
        self.need("|", "_", "{")
        while not self.take("}"):
            self.take(",")
            name, _ = self.variable()
            self.need("=")
            changes[name] = self.sum()
        return lambda at: body(at | {name: value(at) for name, value in changes.items()})

    def mean(self, is_probability):
        self.need("_", "{")
        if self.tokens[self.place + 1] != "_":
            return self.gaussian_mean()
        positions = self.next()
        self.need("_")
        self.letter()
        self.need(r"\sim")
        weights = self.sum()
        self.need("}", "(" if is_probability else "[")
        body = self.statement() if is_probability else self.sum()
        self.need(")" if is_probability else "]")

        def mean(at):
            drawn = meaning.samples(weights(at), at["N"])
            return grid(sum(body(at | {positions: places}) * weight for places, weight in drawn))

        return mean

    def named(self, font, name):
        match font, name:
            case r"\mathbb", "E":
                return self.mean(is_probability=False)
            case r"\mathcal", "N":
                return _lifted("normal", *self.listed(",", r"\mid"))
            case r"\mathbf", "e":
                self.need("_")
                index = self.braced(self.next)
                return lambda at: ar.identity(at[self.known[index]])[:, at[index], None]
            case r"\mathbf", "I" | "1" | "0":
                return self.unsized(name)
        name = name + "~" * (font == r"\tilde")
        if (side := self.known.get(("unknown", name))) is not None:
            (inside,) = self.listed()
            return lambda at: meaning.unknown(name, inside(at), meaning.length(side, at))
        if isinstance(function := self.known.get(name), tuple):
            (argument,), (parameter, body) = self.listed(), function
            return lambda at: np.vstack(
                [body(at | {parameter: grid(x)}) for x in argument(at).flat]
            )
        if not name[0].isalpha():
            raise Misprint(f"{name} stands where a formula should")

        def value(at):
            if callable(self.known.get(name)):
                return self.known[name](at)
            return grid(Decimal(at[name])) if isinstance(at[name], int) else at[name]

        return value

    def unsized(self, name):
        """An identity, ones or zero. Without a subscript, the point says which size is meant."""
        if name == "0":
            if self.take("_"):
                self.braced(self.sum)
            return lambda at: grid(ar.ZERO)
        limit = self.braced(self.sum) if self.take("_") else lambda at: grid(at[name])

        def value(at):
            n = int(limit(at).item())
            return ar.identity(n) if name == "I" else np.full((n, 1), ar.ONE)

        return value


def _on_one_line(tokens):
    """Without the marks of rows and columns, except in matrices."""
    depth = 0
    for token in tokens:
        depth += (token == r"\begin{pmatrix}") - (token == r"\end{pmatrix}")
        if depth or token not in ("&", "\\\\"):
            yield token
