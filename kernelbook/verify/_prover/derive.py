"""Derive statements from hypotheses."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from kernelbook.verify._core.lower import lower
from kernelbook.verify._prover.axioms import stated
from kernelbook.verify._prover.explicit import is_always_defined, spell_out
from kernelbook.verify._prover.instances import applied
from kernelbook.verify._prover.matrices.letters import Form
from kernelbook.verify._prover.normalize import Normalizer
from kernelbook.verify._prover.reals.atoms import Index
from kernelbook.verify._prover.reals.clauses import NOT_SHOWN, PROVED, Answer, Compare, all_proved
from kernelbook.verify._syntax import tree
from kernelbook.verify._syntax.binding import laws_of_weights, substitute
from kernelbook.verify._syntax.errors import Stuck, Undecided
from kernelbook.verify._syntax.latex import inline
from kernelbook.verify._syntax.problem import Application, Axiom, Lemma, Problem, Step
from kernelbook.verify._syntax.tree import Label, Node, node

# Attempts at a certificate, for one statement.
BUDGET = 4000
_MOST_DERIVATIVES = 5
_SHORT_SEARCH = 6


def has_fixed_sizes(statements: Iterable[Node]) -> bool:
    return all(isinstance(dim, int) for dim in tree.dims(*statements))


def require_no_new_assumption(hints: Iterable[Node], stated: Iterable[Node]) -> None:
    """Refuse hints that assume more than the statement does.

    Any new symbol or size has some value. But two distinct indices need a size of at least 2.
    """
    claimed = tree.unknowns(*stated)
    for unit in (u for u in tree.unknowns(*hints) if u.op == "unit"):
        if len(unit.data.family) > 1 and unit not in claimed:
            raise ValueError(
                f"The index {unit.data.name} is in a step, an anchor or a guess, but not in the "
                "claim. Declare it by itself, or state the claim with it."
            )


class Proof:
    """Hypotheses, and the means to show what follows from them.

    The steps of `problem` are statements and lemmas only.
    """

    def __init__(self, problem: Problem, complete: bool = False, budget: int = BUDGET) -> None:
        statements = problem.statements()
        self.is_explicit = has_fixed_sizes(statements)
        units = [found for found in tree.unknowns(*statements) if found.op == "unit"]
        self.state = Normalizer([Index(unit.shape[0], unit.data) for unit in units], complete)
        self.state.facts.budget = budget
        self._constrained = set(tree.walk(*problem.given))
        declared = [
            statement
            for symbol in tree.unknowns(*statements)
            if self.is_explicit and not symbol.is_column
            for statement in tree.trait_statements(symbol, symbol)
        ]
        parts = [
            part for statement in (*declared, *problem.given) for part in self._parts(statement)
        ]
        # Equations first, to simplify the rest; but what can be undefined keeps its place.
        for part in sorted(
            parts, key=lambda p: (0, p.data != "==") if is_always_defined(p) else (1, 0)
        ):
            self._assume(part)
        for step in problem.steps:
            self._take(step)
        for law in laws_of_weights(*statements):  # without which a mean over draws has no value
            self.establish(law, "step")

    def _parts(self, statement: Node) -> list[Node]:
        core = lower(statement)
        return spell_out(core) if self.is_explicit else tree.conjuncts(core)

    def _take(self, step: Step) -> None:
        assert isinstance(step, Lemma | Node)
        conditions, conclusions = step if isinstance(step, Lemma) else ((step,), (step,))
        for condition in conditions:
            self.establish(condition, "lemma" if isinstance(step, Lemma) else "step")
        for conclusion in conclusions:
            for part in self._parts(conclusion):
                self._assume(part)

    def establish(self, statement: Node, role: str) -> None:
        if self.shows(statement) is not PROVED:
            raise Stuck(f"Could not prove {inline(statement)}.", statement, role)

    def require_reachable(self, goal: Node) -> None:
        """Refuse an implication whose conditions a short search shows to be impossible."""
        conditions = []
        while goal.op == "implies":
            condition, goal = goal.args
            conditions.append(condition)
        if not conditions:
            return
        facts, together = self.state.facts, tree.connective("and", *conditions)
        budget, facts.budget = facts.budget, _SHORT_SEARCH
        is_impossible = self.shows(tree.connective("not", together)) is PROVED
        facts.budget = budget
        if is_impossible:
            raise Undecided(f"This condition contradicts the hypotheses:\n    {inline(together)}")

    def _gap(self, equation: Node) -> Form:
        return self.state.form(tree.sub(*equation.args))

    def _assume(self, statement: Node) -> None:
        state = self.state
        if statement.op in tree.MATRIX_PROPERTIES:
            self._assume_property(statement.op, statement.args[0])
            return
        dim = statement.shape[0]
        if statement.data != "==":
            state.learn(state.clause(statement), dim)
            return
        left, right = statement.args
        if statement.is_column:
            clause = state.clause(statement)
            assert isinstance(clause, Compare)
            preferred, generic = state.generic_entry(left), None if dim == 1 else Index(dim)
            state.learn(clause, dim)
            if state.equations.solve(clause.value, preferred, generic) or dim == 1:
                return
        elif left.shape[0] == left.shape[1]:
            self._gap(statement)  # first, or A = A⁻¹ would vouch for its own inverse
            state.definiteness.share(left, right)
        gap, words = self._gap(statement), list(state.form(left))
        state.equations.relate(gap, words[0] if len(words) == 1 and len(words[0]) == 1 else None)

    def _assume_property(self, name: str, matrix: Node) -> None:
        if matrix.is_scalar:
            op = {"pd": ">", "psd": ">=", "invertible": "!="}[name]
            self._assume(tree.relation(op, matrix, tree.ZERO))
            return
        self.state.form(matrix)  # which shows that it is defined
        self.state.definiteness.declare(matrix, name)
        if name != "invertible":
            self.state.equations.relate(self.state.form(tree.sub(matrix, tree.transpose(matrix))))

    def shows(self, statement: Node) -> Answer:
        """Search for a proof that the statement follows."""
        return all_proved(map(self._shows, self._parts(statement)))

    def _shows(self, goal: Node) -> Answer:
        facts = self.state.facts
        if goal.op in tree.MATRIX_PROPERTIES:
            return self._has_property(goal.op, goal.args[0])
        if goal.data != "==":
            return facts.entails(self.state.clause(goal))
        gap = self._gap(goal)
        if not gap or (not goal.is_scalar and self._vanishes(gap)):
            return PROVED
        if not goal.is_column:
            return NOT_SHOWN
        if (answer := facts.entails(self.state.clause(goal))) is PROVED or goal.is_scalar:
            return answer
        length = lower(node("sqnorm", tree.sub(*goal.args)))
        return facts.entails(self.state.clause(tree.relation("<=", length, tree.ZERO)))

    def _vanishes(self, gap: Form, depth: int = 3) -> bool:
        """Whether multiplying through by invertible matrices leaves nothing."""
        if not gap or depth == 0:
            return not gap
        words, inverses = self.state.words, self.state.inverses
        for end in (0, -1):
            for letter in dict.fromkeys(w[end] for w in gap if w and w[end].kind == "inverse"):
                matrix = inverses.matrix_of(letter)
                cleared = words.product(matrix, gap) if end == 0 else words.product(gap, matrix)
                if self._vanishes(cleared, depth - 1):
                    return True
        return False

    def _has_property(self, name: str, matrix: Node) -> Answer:
        self.state.form(matrix)
        if name in self.state.definiteness.of(matrix):
            return PROVED
        if name == "invertible" or isinstance(matrix.shape[0], tuple):
            return NOT_SHOWN
        v = tree.any_vector(matrix.shape[0])
        if v in self._constrained or v in tree.walk(matrix):
            return NOT_SHOWN
        quadratic = tree.matmul(tree.matmul(tree.transpose(v), matrix), v)
        sign = tree.relation(">=", quadratic, tree.ZERO)
        if name == "pd":
            is_zero = tree.relation("==", node("sqnorm", v), tree.ZERO)
            sign = tree.connective("or", tree.relation(">", quadratic, tree.ZERO), is_zero)
        symmetry = tree.relation("==", matrix, tree.transpose(matrix))
        return all_proved(map(self.shows, (symmetry, sign)))


@dataclass
class Prover:
    """Proves problems, and remembers those that it has proved."""

    budget: int = BUDGET
    _proved: set[Problem] = field(default_factory=set)

    def derive(self, problem: Problem) -> None:
        """Prove the goals, or raise `Undecided`."""
        if problem in self._proved:
            return
        plain = []
        for goal in problem.goals:
            if goal.op == "implies" and goal.args[0].is_scalar:
                # The conclusion need only be defined where the condition holds.
                if not all(is_always_defined(lower(each)) for each in problem.given):
                    # But the hypotheses must be defined without it.
                    Proof(problem._replace(steps=()), budget=self.budget)
                given = (*problem.given, goal.args[0])
                self.derive(problem._replace(goals=goal.args[1:], given=given))
            elif problem.anchor:
                for part in tree.conjuncts(goal):
                    self._by_slope(self.flattened(problem), part, 1)
            else:
                plain.append(goal)
        if plain:
            self._direct(self.flattened(problem)._replace(goals=tuple(plain)))
        self._proved.add(problem)

    def flattened(self, problem: Problem) -> Problem:
        """The problem with only statements and lemmas as steps. What stood there is proved."""
        flat = problem._replace(steps=tuple(self._lemma(s, problem.given) for s in problem.steps))
        require_no_new_assumption([*flat.statements(), *(flat.anchor or ())], flat.stated())
        return flat

    def _lemma(self, step: Step, given: tuple[Node, ...]) -> Lemma | Node:
        if isinstance(step, Axiom):
            return stated(step)
        if isinstance(step, Application):
            self.derive(step.problem)
            return applied(Lemma(step.problem.given, step.problem.goals), dict(step.changes))
        if isinstance(step, Problem):
            self.derive(step._replace(given=given + step.given))
            return Lemma(step.given, step.goals)
        return step

    def _direct(self, problem: Problem) -> None:
        def attempt(complete: bool) -> None:
            proof = Proof(problem, complete, self.budget)
            for goal in problem.goals:
                for part in tree.conjuncts(goal):
                    proof.require_reachable(part)
                    proof.establish(part, "claim")
            # Beyond an anchor, the range of the variable may rightly be empty.
            if problem.given and problem.anchor is None:
                proof.state.facts.require_consistent()

        try:
            attempt(complete=False)
        except Undecided as failure:
            parts = tree.walk(*map(lower, problem.statements()))
            if not any(part.op == "inv" or part.shape == tree.WHOLE for part in parts):
                raise
            try:
                attempt(complete=True)
            except Undecided:
                raise failure from None

    def _shows(self, problem: Problem, statement: Node) -> Answer:
        return Proof(problem._replace(goals=(statement,)), budget=self.budget).shows(statement)

    def _by_slope(self, problem: Problem, goal: Node, depth: int) -> None:
        """Prove a comparison at the anchor, and that moving away from it cannot spoil that."""
        assert problem.anchor is not None
        variable, start = problem.anchor
        if goal.op != "relation" or not goal.is_scalar or goal.data == "!=":
            raise ValueError("anchor= proves equations and inequalities between scalars.")
        if variable.op != "symbol" or not variable.is_scalar or variable in tree.walk(start):
            raise ValueError("anchor= maps one scalar symbol to a value that does not contain it.")
        left, right = goal.args[::-1] if "<" in goal.data else goal.args
        gap, op = tree.sub(left, right), goal.data.replace("<", ">")
        base = substitute(gap, {variable: start})
        # A strict comparison comes from the anchor, or else from a strict slope away from it.
        is_apart = tree.relation(">", base, tree.ZERO)
        is_steep = op == ">" and self._shows(problem, is_apart) is not PROVED
        starts = [
            tree.relation("==", gap, gap),
            tree.relation(">=" if is_steep else op, base, tree.ZERO),
        ]
        starts += [tree.relation("!=", variable, start)] if is_steep else []
        self._direct(problem._replace(goals=tuple(starts)))
        known = tree.unknowns(*problem.statements(), goal, start)
        family = ("between", str(sum(len(unknown.data.family) + 1 for unknown in known)))
        between = node("symbol", data=Label(variable.data.name + "'", family=family))
        assert between not in known
        slope = substitute(node("derivative", gap, variable), {variable: between})
        for side in "><":
            beyond = tree.relation(side, variable, start)
            if self._shows(problem, tree.connective("not", beyond)) is PROVED:
                continue
            inside = (tree.relation(side, between, start), tree.relation(side, variable, between))
            slope_op = "==" if op == "==" else side if is_steep else side + "="
            claim = tree.relation(slope_op, slope, tree.ZERO)
            given = (*problem.given, beyond, *inside)
            inner = Problem((claim,), given, problem.steps, (between, start))
            try:
                self._direct(inner)
            except Undecided:
                if depth == _MOST_DERIVATIVES:
                    raise
                self._by_slope(inner, claim, depth + 1)


def derive(problem: Problem) -> None:
    """Prove the goals, or raise `Undecided`."""
    Prover().derive(problem)
