"""Normalizing a random formula never changes its value."""

from functools import cache

import numpy as np
import pytest

from kernelbook.verify import Undecided, size
from kernelbook.verify._core.lower import lower
from kernelbook.verify._language.formula import as_node
from kernelbook.verify._prover.derive import Problem, Proof
from kernelbook.verify._prover.explicit import spell_out
from kernelbook.verify._readback import Reader
from kernelbook.verify._syntax.tree import relation, unknowns

N, M = size("N"), size("M")
KINDS = {
    "algebra": (70, lambda grammar, seed: grammar.formula(2 + (seed % 3 == 0))),
    "blocks": (5, lambda grammar, seed: grammar.blocks(0)),
    "calculus": (16, lambda grammar, seed: grammar.calculus(1)),
}


def assert_close(found, expected, kind, formula):
    # The evaluator takes derivatives by finite differences.
    tolerance = (1e-5 if kind == "calculus" else 1e-9) * max(1, np.abs(expected).max())
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance, err_msg=repr(formula))


@pytest.mark.parametrize("kind", KINDS)
def test_the_normal_form_has_the_value_of_the_formula(kind, make_grammar):
    count, draw = KINDS[kind]
    n_refused = 0
    for seed in range(count):
        grammar = make_grammar(seed, (N, M), is_smooth=kind == "calculus")
        formula = draw(grammar, seed)
        root = as_node(formula)
        state = Proof(Problem((root, as_node(N)))).state
        try:
            normal = Reader(state).form(state.form(lower(root)), root.shape)
        except Undecided:
            n_refused += 1
            continue
        for lengths in ((3, 2), (2, 4)):
            values = grammar.numbers(lengths, np.random.default_rng(seed))
            assert_close(values[normal], values[root], kind, formula)
    assert n_refused <= count // 10


@pytest.mark.parametrize("kind", KINDS)
def test_spelling_out_fixed_sizes_keeps_every_entry(kind, make_grammar):
    count, draw = KINDS[kind]
    for seed in range(count):
        grammar = make_grammar(seed, (3, 2), is_smooth=kind == "calculus")
        formula = draw(grammar, seed)
        root, values = as_node(formula), grammar.numbers((3, 2), np.random.default_rng(seed))
        expected = values[root].ravel()
        entries = [part.args[0] for part in spell_out(lower(relation("==", root, root)))]
        arrays = {symbol.data.name: value for symbol, value in values.given.items()}
        for component in (symbol for symbol in unknowns(*entries) if symbol.data.family):
            name, position = component.data.name.split("_")
            values.assign(component, arrays[name][tuple(int(k) - 1 for k in position.split(","))])
        found = [values[without_guards(entry)].item() for entry in entries]
        assert_close(found, expected, kind, formula)


@cache
def without_guards(root):
    if root.op == "guarded":
        return without_guards(root.args[0])
    return root.with_args(map(without_guards, root.args))
