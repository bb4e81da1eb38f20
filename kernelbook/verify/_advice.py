"""Say where a proof stuck, and what is likely to help."""

from contextlib import suppress

from kernelbook.verify._core.lower import lower
from kernelbook.verify._language.evaluate import TOLERANCE
from kernelbook.verify._solve import as_written, tidied
from kernelbook.verify._syntax import tree
from kernelbook.verify._syntax.errors import CheckFailed, Stuck, Undecided
from kernelbook.verify._syntax.latex import inline
from kernelbook.verify._syntax.problem import Problem
from kernelbook.verify._syntax.tree import Node
from kernelbook.verify._testing.evidence import Evidence, describe

_ROLES = {"claim": "the claim", "step": "the step", "lemma": "a lemma's hypothesis"}
_USES = {"log": "a logarithm", "sqrt": "a square root", "inv": "an inverse"}
_USES["provided"] = "a limit, a Gaussian mean or a derivative"
_LONGEST_DIFFERENCE = 600


def advised(stuck: Stuck, problem: Problem) -> Undecided:
    """The error for the author."""
    need = as_written(stuck.need, problem)
    known = set(tree.unknowns(*problem.statements()))
    is_foreign = need is None or not known >= set(tree.unknowns(need))
    if problem.anchor and is_foreign:
        variable, start = map(inline, problem.anchor)
        return Undecided(
            f"Could not find the sign of the derivative in {variable} on the way from {start}.\n"
            "Anchor where the two sides touch, and assume a range in which they are smooth."
        )
    if stuck.role not in _ROLES and _is_kink(stuck.need, problem):
        return Undecided(
            "Could not take a derivative: abs, maximum and minimum have none at their corner.\n"
            "Assume which side of the corner you are on. In dual(), replace |w| by a new "
            "variable s, with the constraints s >= w and s >= -w."
        )
    use = _USES.get(stuck.role, "a division")
    has_limit = any(part.op == "limit" for part in tree.walk(*problem.statements()))
    if (
        has_limit
        and stuck.role not in _ROLES
        and (need is None or is_foreign or not tree.unknowns(need))
    ):
        return Undecided(
            "Could not take a limit: algebra must give a formula that is defined and continuous "
            "at the end.\nThere is no rule for 0/0 in exponentials or logarithms."
        )
    if need is None or is_foreign:
        return Undecided(
            f"Could not show that {use} is defined where it is used.\n"
            "Assume that its denominators are not zero and its matrices invertible."
        )
    where = (
        f"Could not prove {_ROLES[stuck.role]}"
        if stuck.role in _ROLES
        else f"For {use}, could not show"
    )
    return Undecided(f"{where}\n    {inline(need)}\n{_remedy(need, stuck.role, problem)}")


def _is_kink(need: Node, problem: Problem) -> bool:
    has_derivative = any(p.op in tree.DERIVATIVES for p in tree.walk(*problem.statements()))
    return has_derivative and need.data == "!=" and need.args[0].op == "abs"


def _breaking(need: Node, problem: Problem) -> str | None:
    """Numbers that meet the hypotheses and break the statement."""
    with suppress(CheckFailed, ValueError):
        evidence = Evidence([need], list(problem.given), {}, TOLERANCE, lower)
        evidence.gather(None)
        if found := evidence.counterexample(effort=1):
            return describe(evidence.smallest(*found))
    return None


def _remedy(need: Node, role: str, problem: Problem) -> str:
    if role != "claim" and (numbers := _breaking(need, problem)):
        cure = "Correct it, or leave it out" if role == "step" else "Add it as a hypothesis"
        return f"It does not follow from the hypotheses: it fails at {numbers}.\n{cure}."
    if role not in _ROLES:
        return "Add it to given=, ahead of any hypothesis that needs it, or prove it in steps=."
    return "No counterexample was found, so it may be true.\n" + _hint(need, problem)


def _hint(need: Node, problem: Problem) -> str:
    parts = tree.walk(need)
    ops = {part.op for part in parts}
    if need.op in ("pd", "psd"):
        return "Show in steps= that it equals a sum of terms U.T @ P @ U, with each P semidefinite."
    if need.op == "invertible":
        return "Show in steps= that it is positive definite, or that its determinant is not zero."
    if "det" in ops:
        return (
            "Factor the matrix, and pass determinant_of_product(A, B) or sylvester(U, V) in "
            "steps=. For eigenvalues, assume U.T @ U == eye(N) and A == U @ diag(values) @ U.T."
        )
    if need.data == "==":
        return _difference(need, problem) + "Lead up to it with smaller equations in steps=."
    if need.op != "relation":
        return "Split it into cases, and prove each as implies(case, conclusion) in steps=."
    if "trace" in ops:
        return "Write each semidefinite matrix as R.T @ R, so that the trace is a sum of squares."
    if any(part.op == "total" for part in parts):
        return (
            "Prove the bound on one term as a lemma about numbers, and pass "
            "lemma.where({symbol: column}) in steps=. The prover adds it up over the entries."
        )
    if ops & {"exp", "log", "sigmoid", "tanh"} and any(u.is_scalar for u in tree.unknowns(need)):
        return (
            "Give anchor={symbol: value} where the two sides touch, after splitting the range "
            "wherever their difference turns."
        )
    return (
        "Give the squares that make it true, such as steps=[sqnorm(u - v) >= 0, (x - 1)**2 >= 0]."
    )


def _difference(equation: Node, problem: Problem) -> str:
    gap = tree.sub(*equation.args)
    # A stack's normal form has no notation of its own.
    if not any(isinstance(dim, tuple) for part in tree.walk(gap) for dim in part.shape):
        difference = tidied(gap, problem.given)
        if difference and len(tex := inline(difference)) < _LONGEST_DIFFERENCE:
            return f"The two sides differ by\n    {tex}\n"
    return ""
