"""Hold one verdict to brute force, with the checker's own numerical tests switched off."""

from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from itertools import product
from unittest.mock import patch

from fuzz import arithmetic as ar
from fuzz import points
from fuzz.arithmetic import NoValue, TooFar
from fuzz.meaning import holds, is_symmetric, value
from fuzz.printed import Misprint, Reader
from fuzz.terms import Typist
from kernelbook import verify as kv

_TRIES, _DIGITS = 60, 100
_NET = ("gather", "compare", "require_no_counterexample", "require_no_doubt", "refute_variants")


class FalseVerdict(Exception):
    pass


@contextmanager
def bare_checker(budget, searches):
    """The prover alone, with at most `budget` attempts at a certificate."""
    proofs, loops, evidence, cases = (
        import_module(f"kernelbook.verify.{name}")
        for name in ("_proofs", "_induction", "_testing.evidence", "_prover.reals.cases")
    )
    start = cases.CaseSearch.__init__

    def frugal(self, budget=None, degree=3, most=budget):
        start(self, min(budget, most), degree)

    with ExitStack() as undo, ExitStack() as net:
        undo.enter_context(patch.object(cases.CaseSearch, "__init__", frugal))
        undo.enter_context(patch.object(proofs, "advised", lambda stuck, problem: stuck))
        if not searches:
            undo.enter_context(patch.object(proofs, "search_for_proof", lambda problem: None))
        net.enter_context(patch.object(loops, "require_no_failing_run", lambda *_: 0, create=True))
        for name in _NET:
            net.enter_context(patch.object(evidence.Evidence, name, lambda *_, **__: 0))
        yield net


class Trial:
    """One statement's test. Its methods are called once the checker has accepted something."""

    def __init__(self, rng, net):
        self.rng, self.typist, self._net = rng, Typist(), net
        self.is_accepted = self.is_tested = False
        # Formulas that move a random point onto the hypotheses.
        self.adjustments = {}

    digits = _DIGITS

    def accepted(self):
        self.is_accepted = True

    @contextmanager
    def with_numbers(self):
        """For a verb that has no prover behind it."""
        self._net.close()
        yield

    def fail(self, fault, point):
        raise FalseVerdict(f"{fault}\n    at {points.described(point)}")

    def points(self, terms, given, count=16, least=1, largest=None):
        """Points that meet the hypotheses."""
        terms = [*terms, *given, *self.adjustments.values()]
        solved = [h for h in given if h.data == "eq" and h.args[0].op == "symbol"]
        changes = [*self.adjustments.items(), *((h.args[0].name, h.args[1]) for h in solved)]
        for _ in range(_TRIES):
            with suppress(TooFar, NoValue), ar.digits(self.digits):
                point = points.draw(terms, self.rng, least)
                for name, formula in changes:
                    point[name] = value(formula, point) + 0 * point[name]
                is_small = not largest or max(point[name] for name in "NMK") <= largest
                if not (is_small and points.meets_declarations(terms, point)):
                    continue
                if not all(holds(hypothesis, point) for hypothesis in given):
                    continue
                self.is_tested, count = True, count - 1
                yield point
            if not count:
                return

    def require(self, goals, given):
        self.accepted()
        for point in self.points(goals, given):
            self._require_at(point, goals, given)

    def _require_at(self, point, goals, given):
        for goal in goals:
            with suppress(TooFar), ar.digits(self.digits):
                if not holds(goal, point):
                    self.fail(f"false: {goal!r}\n    given {given!r}", point)

    def require_of_loop(self, goals, start, update, each_step):
        self.accepted()
        changing = [*update.values(), *each_step]
        lasting = {
            p.name for root in (*goals, *start.values()) for p in root.parts() if p.op == "symbol"
        }
        terms = [*goals, *start, *start.values(), *changing]
        for point in self.points(terms, [], count=3, largest=3):
            with suppress(TooFar, NoValue), ar.digits(self.digits):
                point |= {s.name: value(first, point) for s, first in start.items()}
                lasting |= {s.name for s in start}
                for _ in range(min(int(max(points.constants(terms), default=3)) + 3, 110)):
                    self._require_at(point, goals, "some steps of the loop")
                    fixed = {k: x for k, x in point.items() if k in lasting or k in "NMK"}
                    inputs = (points.draw(terms, self.rng, sizes=fixed) | fixed for _ in range(12))
                    allowed = (at for at in inputs if all(holds(h, at) for h in each_step))
                    if (point := next(allowed, None)) is None:
                        break
                    point |= {s.name: value(new, point) for s, new in update.items()}

    def require_denial(self, check, denied, point):
        self.accepted()
        for statement in denied:
            with suppress(TooFar), ar.digits(self.digits):
                if holds(statement, point):
                    self.fail(f"refuted, though it holds: {statement!r}", point)

    def require_display(self, check, terms, given, shown=None):
        """What the verdict prints must be true, and so must the displayed equation."""
        made = kv.claim("a.b", "So", check, show=shown is None or self.typist(shown))
        metadata = made._repr_mimebundle_()[1]
        if shown is not None and shown is not terms[0] and any(shown is h for h in given):
            concluded = check._theorems[0].goals[0]
            is_definition = shown.data == "eq" and any(
                name.op == "named" and name.args[0] is body
                for name, body in (shown.args, shown.args[::-1])
            )
            # x ≥ y is the conclusion y ≤ x, and may be displayed for it.
            is_mirrored = shown.args == terms[0].args[::-1] and {shown.data, terms[0].data} in (
                {"ge", "le"},
                {"gt", "lt"},
                {"eq"},
                {"ne"},
            )
            is_allowed = is_definition or is_mirrored
            if not (is_allowed or self.typist(shown).latex() in kv.Statement(concluded).latex()):
                self.fail(f"a hypothesis is displayed as the result: {shown!r}", {})
        parts = (p for root in terms for p in root.parts() if p.op in ("named", "called"))
        if len({p.shape == (1, 1) for p in parts if p.name == "h"}) > 1:
            return  # Only bold tells the two apart, and our reader of print does not see it.
        known = _names(terms)
        for part in metadata["kernelbook_claim"]["parts"]:
            self._require_printed(terms, [], known, **part)
        if given is not None and "kernelbook_equation" in metadata:
            tex = metadata["kernelbook_equation"]["tex"]
            self._require_printed(terms, given, known, [], [], [tex])

    def _require_printed(self, terms, given, known, definitions, hypotheses, conclusions):
        known, facts = dict(known), []
        # The functions of `meaning.unknown` are all that their declarations say.
        hypotheses = [tex for tex in hypotheses if r"\colon \mathbb{R}" not in tex]
        try:
            for tex in definitions:
                name, _, body = tex.partition(" = ")
                if name in ("L", r"\tilde{L}"):
                    known["L" + "~" * (name != "L")] = Reader(body.removeprefix("&"), known).sum()
                elif "k_" not in tex and "aligned" not in tex:
                    facts.append(Reader(tex, known).statements())
            assumed, concluded = (
                [Reader(tex, known).statements() for tex in each]
                for each in (hypotheses, conclusions)
            )
        except Misprint as fault:
            self.fail(f"misprinted, since {fault}: {[*definitions, *hypotheses, *conclusions]}", {})
        for point in self.points(terms, given, count=6, least=2, largest=60):
            with suppress(TooFar), ar.digits(self.digits):
                if not _has_true_reading(point, assumed, concluded, facts):
                    self.fail(
                        f"printed falsely: {definitions}, if {hypotheses} then {conclusions}", point
                    )


def _names(terms):
    known = {}
    for part in (part for root in terms for part in root.parts()):
        if part.op == "index":
            known[part.name] = part.shape[0]
        elif part.op == "unknown":
            known["unknown", part.name] = part.shape[0] if part.name == "G" else 1
        elif part.op == "symbol" and is_symmetric(part):
            known["symmetric", part.name] = True
        elif part.op in ("named", "called"):

            def body(at, part=part):
                return value(part.args[0], at | _sums(part, at))

            known.setdefault(part.name, body if part.op == "named" else (part.args[1].name, body))
    return known


def _sums(root, at):
    """A name for a random sum takes its value from the positions that the reader has drawn."""
    drawn = next((each for each in at.values() if isinstance(each, tuple)), ())
    sums = (part for part in root.parts() if part.op == "draws")
    return {s.data: ar.grid(sum(value(s.args[0], at)[k, 0] for k in drawn)) for s in sums}


def _has_true_reading(point, assumed, concluded, definitions):
    """A bare 1 or I takes whichever size fits."""

    def is_true(statement, at):
        try:
            return statement(at)
        except NoValue:
            return None

    sizes = {point[name] for name in "NMK"} | {2, 3}
    # A vec or a Kronecker product has a product of sizes for its length.
    for ones, identity in product([*sizes, *{a * b for a in sizes for b in sizes} - sizes], sizes):
        at = point | {"1": ones, "I": identity}
        with suppress(Misprint, ValueError, IndexError):
            if not all(is_true(hypothesis, at) for hypothesis in assumed):
                return True
            if all(is_true(c, at) for c in concluded) and False not in [
                is_true(d, at) for d in definitions
            ]:
                return True
    return False
