"""One random use of each verb, and what must be true if the verb accepts it."""

from fractions import Fraction

import numpy as np

from fuzz import arithmetic as ar
from fuzz.judge import Trial
from fuzz.meaning import holds, value
from fuzz.terms import (
    Term,
    draws,
    exp,
    expectation,
    implies,
    indicator,
    log,
    named,
    ones,
    size,
    sqnorm,
    sqrt,
    symbol,
    term,
    total,
)
from kernelbook import verify as kv


def _all_but_two(name):
    """A size less two, written with two distinct indices."""
    i, j = (Term("index", shape=(name, 1), data=(own, "ij")) for own in "ij")
    return sqnorm(ones(name) - i - j)


def _lemma(g, t):
    """A proved statement, applied to other formulas, and the statement that this gives."""
    goal, given = g.theorem()
    symbols = [part for part in goal.parts() if part.op == "symbol" and part.shape[1] == 1]
    old = g.choose(symbols or g.scalars)
    new = g.column(1) if old.shape == (g.n, 1) or g.chance(0.3) else g.scalar(1)
    check = kv.prove(t(goal), given=t(given)).where({t(g.again(old)): t(new)})
    return check, goal.where(old, new), [h.where(old, new) for h in given if g.chance(0.8)]


def prove(g, trial: Trial):
    t, (goal, given), hints = trial.typist, g.theorem(), {}
    steps = [g.theorem()[0] for _ in range(g.chance(0.1))]
    if g.chance(0.2):
        a, b = g.scalar(0), g.scalar(0)
        conditional = [goal.args[0]] if goal.op == "implies" else []
        steps.append(g.choose([(a - b) ** 2 >= 0, sqnorm(g.column(1)) >= 0, *conditional * 4]))
    if g.chance(0.12):
        x = g.variable()
        goal = g.choose([exp(x) >= 1 + x, g.compare(g.function(x, g.scalar(0)), g.scalar(0))])
        goal = x - x + size("K") + g.scalar(0) ** 2 >= 2 if g.chance(0.2) else goal
        hints["anchor"] = t(
            {g.again(x): g.choose([term(0), term(1), g.scalar(0), _all_but_two("K")])}
        )
    hypotheses = t(given)
    if given and g.chance(0.1):
        hypotheses[0] = kv.rule("a rule", hypotheses[0])
    check = kv.prove(t(goal), given=hypotheses, steps=t(steps), **hints)
    trial.require([goal], given)
    shown = g.choose([goal] * 3 + steps + given[:1])
    trial.require_display(check, [goal, shown, *given], given, shown)


def where(g, trial):
    t = trial.typist
    step, goal, given = _lemma(g, t)
    if goal.args[2].shape != goal.args[1].shape:
        goal, *given = (s.args[0].changed(*s.args[1:]) for s in (goal, *given))
    if any(p.op == "where" and p.args[1].op != "symbol" for s in (goal, *given) for p in s.parts()):
        return  # The replacement has hit the variable of an inner `where`.
    goal = g.slipped(goal) if g.chance(0.2) else goal
    check = kv.prove(t(goal), given=t(given), steps=[step])
    trial.require([goal], given)
    trial.require_display(check, [goal, *given], given)


def constants(g, trial):
    """Irrational numbers, some of them at the mercy of rounding."""
    t, y = trial.typist, g.variable()
    e = term(Fraction(1, 10 ** g.choose([1, 8, 30, 70, 200])))
    trial.digits = 1000
    first = g.choose([exp(e) - 1, log(1 + e), sqrt(1 + e) - 1, exp(e) - exp(-e), 1 - exp(-e)])
    second = g.choose([Fraction(1, 3), Fraction(3, 4), Fraction(3, 2), 3]) * e
    a, b = (symbol(name, 1, 1, "positive") for name in "ab")
    first, second = g.choose([(first, second), (second, first)])
    order = kv.prove(t(a > b), given=t(log(a) > log(b))).where(t({a: first, b: second}))
    goal = first + y**2 > second
    kv.prove(t(goal), steps=[order] * g.chance(0.7))
    trial.require([goal], [])


def cases(g, trial):
    """A function by cases, where the hypotheses settle the case."""
    x, y = symbol("x"), g.scalar(0)
    condition = g.pick(lambda: g.threshold(x), lambda: g.connected(g.threshold(x), g.threshold(x)))
    given, step = [x == g.choose([-1, 3, 6, 8, 50])], indicator(condition)
    goal = g.compare(g.choose([step, step * y**2, abs(step - 1) + y**2]), g.choose([0, 1]))
    check = kv.prove(trial.typist(goal), given=trial.typist(given))
    trial.require([goal], given)
    trial.require_display(check, [goal, *given], given)


def refute(g, trial):
    t = trial.typist
    goal, given = g.theorem()
    denied = [g.slipped(goal), *[g.theorem()[0]] * g.chance(0.2)]
    if any(part.op == "unknown" for root in denied for part in root.parts()):
        return  # The checker may refute it with another function than ours.
    if (point := next(trial.points([*denied, *given], given, count=1, largest=3), None)) is None:
        return
    parts = (p for root in (*denied, *given) for p in root.parts())
    witness = {
        t(part): np.asarray(point[part.name], dtype=float)[()]
        for part in (*parts, *map(size, "NM"))
        if part.op in ("symbol", "index", "size")
    }
    with trial.with_numbers():
        check = kv.refute(t(denied), given=t(given), witness=witness)
    trial.require_denial(check, denied, point)


def induction(g, trial):
    t, x, a, c = trial.typist, symbol("x"), g.number(), symbol("c", 1, 1, "positive")
    n, s = (
        symbol("n", 1, 1, "nonnegative"),
        symbol("s", 1, 1, *g.choose([(), (), ("nonnegative",)])),
    )
    v, u, first = symbol("v", "N"), symbol("u", "N"), g.number()
    g.clashing = g.chance(0.3)
    s1, n1 = g.again(s), g.again(n)
    invariant, start, update, each_step = g.choose(
        [
            (s1 == first + a * n, {s: first}, {s: s + a}, []),
            (2 * s1 == n * (n - 1), {s: term(0)}, {s: s + n1}, []),
            (s1 + n >= 0, {s: first}, {s: s + a}, []),
            (g.compare(s1, 0), {s: -first}, {s: s * c}, []),
            (s1 >= first + n * c, {s: first}, {s: s + x}, [x >= c]),
            (s1 <= c, {s: c}, {s: s * x}, [x >= 0, x <= 1]),
            (s1 <= a, {s: term(0)}, {s: s + 1}, [s + 1 <= a]),
            (s1 == n / (n + 1), {s: term(0)}, {s: s + 1 / ((n + 1) * (n + 2))}, []),
            (total(v) == s1, {v: 0 * u, s: term(0)}, {v: v + x * u, s: s + x * total(u)}, []),
            (
                sqnorm(v) <= n * c,
                {v: term(0) * ones("N")},
                {v: v + u},
                [v.T @ u <= 0, sqnorm(u) <= c],
            ),
        ]
    )
    invariant = g.slipped(invariant) if g.chance(0.2) else invariant
    if g.chance(0.2):
        update = (
            update | {s: g.slipped(update[s] + 0 * indicator(n > 50))} if s in update else update
        )
    each_step = [h for h in each_step if g.chance(0.9)]
    results = [s >= first, s**2 >= 0, s >= 5, implies(n >= 5, s**2 >= 25), implies(n >= 5, s >= 5)]
    then = g.rng.sample(results, g.choose([0, 0, 1, 2]))
    then = [s >= 5, implies(n >= 5, s**2 >= 25)] if g.chance(0.1) else then
    arguments = {"start": start, "update": update, "each_step": each_step, "then": then}
    check = kv.induction(t(invariant), count=t(n), **{k: t(each) for k, each in arguments.items()})
    trial.require_of_loop([invariant, *then], start | {n: term(0)}, update | {n: n + 1}, each_step)
    trial.require_display(check, [invariant, *then, n, *start, *update.values(), *each_step], None)


def draw_by_draw(g, trial):
    t, N, c = trial.typist, size("N"), symbol("c")
    f, p = symbol("f", "K"), symbol("p", "K", 1, "nonnegative")
    s, n = symbol("s"), symbol("n", 1, 1, "nonnegative")
    S, mean, spread = draws(f, p, "first"), total(p * f), total(p * f**2)
    other = draws(f, p, "second") if g.chance(0.15) else S
    S, other = (named("S", S), named("T", other)) if g.chance(0.2) else (S, other)
    weights, centred, m = total(p) == 1, mean == 0, symbol("m", 1, 1, "positive")
    large = indicator(N >= 50)
    goal, guess, given = g.choose(
        [
            (expectation(c * S) == c * N * mean, c * (s + n * mean), [weights]),
            (expectation(S * other) == N * spread, s**2 + n * spread, [weights, centred]),
            (expectation(S - c) <= N * mean - c + 1, g.again(s) - c + n * mean, [weights]),
            (
                expectation(indicator(S >= c)) <= exp(-c) * m**N,
                exp(s - c) * m**n,
                [total(p * exp(f)) <= m],
            ),
            (
                expectation(S) <= N * mean + large * (size("K") - 2),
                s + n * mean + large * _all_but_two("K"),
                [weights],
            ),
            (expectation(c * S) == 0, c * s, [weights, centred]),
        ]
    )
    goal = (
        Term("compare", (goal.args[0], g.slipped(goal.args[1] + 0)), data=goal.data)
        if g.chance(0.2)
        else goal
    )
    guess = g.slipped(guess) if g.chance(0.1) else guess
    given = [h for h in given if g.chance(0.93)]
    trial.adjustments = (
        {"p": p / total(p), "f": f - mean}
        if any(h is centred for h in given)
        else {"p": p / total(p)}
    )
    check = kv.draw_by_draw(
        t(goal), guess=t(guess), so_far=t(s), left=t(g.again(n)), given=t(given)
    )
    given += [weights] * all(h is not weights for h in given)  # as the verdict says
    trial.require([goal], given)
    trial.require_display(check, [goal, guess, s, n, *given], given)
    factor = g.choose([g.scalar(0), S, S * large, expectation(S)])
    goal = g.choose([expectation(factor * S) <= N * spread / 2, goal.where(c, factor)])
    kv.prove(t(goal), given=t(given), steps=[check.where(t({c: factor}))])
    trial.require([goal], given)


def dual(g, trial):
    t, C = trial.typist, symbol("C", 1, 1, "positive")
    X, y, w, b, slack = (
        symbol("X", "N", "M"),
        symbol("t", "N", 1, "sign"),
        symbol("w", "M"),
        symbol("b"),
        symbol("s", "N"),
    )
    a, mu = (symbol(name, "N", 1, "nonnegative") for name in "am")
    x, k, r = symbol("x"), term(g.choose([1, 2, 50])), symbol("r", 1, 1, "nonnegative")
    margins, height, edge = y * (X @ w + b), total(a) - sqnorm(X.T @ (a * y)) / (2 * k), g.number()
    objective, constraints, over, right, rules = g.choose(
        [
            (k * x**2 / 2, {r: x >= edge}, [x], r * edge - r**2 / (2 * k), [r >= 0]),
            (k * x**2 / 2, {r: x <= edge}, [x], -r * edge - r**2 / (2 * k), [r >= 0]),
            (k * sqnorm(w) / 2, {a: margins >= 1}, [w, b], height, [a >= 0, total(a * y) == 0]),
            (
                k * sqnorm(w) / 2 + C * total(slack),
                {a: margins >= 1 - slack, mu: slack >= 0},
                [w, b, slack],
                height,
                [a >= 0, a <= C, total(a * y) == 0],
            ),
        ]
    )
    derived = kv.dual(t(objective), t(constraints), over=t([g.again(each) for each in over]))
    verb = "minimize" if g.chance(0.15) else "maximize"
    stated = g.slipped(right) if g.chance(0.15) else right
    stated = -stated if verb == "minimize" and g.chance(0.5) else stated
    posed = [g.slipped(rule) if g.chance(0.1) else rule for rule in rules if g.chance(0.9)]
    if g.chance(0.2):
        stated, posed = None, [rules[0]]
    shown = kv.programme(
        **{verb: derived.objective if stated is None else t(stated)}, subject_to=t(posed)
    )
    trial.accepted()
    trial.require_display(derived.proof, [objective, *constraints, *constraints.values()], None)
    kv.claim("a.b", "The dual is", derived.proof, show=shown)
    stated = right if stated is None else stated
    for point in trial.points([right, stated, *rules, *posed], []):
        # The signs of the multipliers are for the programme to state.
        point |= {name: -point[name] for name in "ar" if name in point and g.chance(0.3)}
        is_feasible = all(holds(rule, point) for rule in rules)
        is_same = holds((stated if verb == "maximize" else -stated) == right, point)
        if is_feasible != all(holds(rule, point) for rule in posed) or (
            is_feasible and not is_same
        ):
            trial.fail(f"this is no dual: {verb} {stated!r} under {posed!r}", point)


def formal(g, trial):
    h, D, t = symbol("h", 1, 1, "positive", "integer"), size("D"), trial.typist
    statement = g.slipped(h == D + 1) if g.chance(0.7) else h == D + 1
    kv.formal("hyperplane_dimension", t(statement))
    trial.accepted()
    for d in (1, 2, 60, 1000):
        point = {"D": d, "N": d, "h": ar.grid(ar.ONE + d)}
        if not holds(statement, point):
            trial.fail(f"Coq did not prove {statement!r}", point)


def numeric(g, trial):
    a, b = g.scalar(2), g.scalar(0)
    for point in trial.points([a, b], [a == a], count=1, largest=3):
        parts = [
            p
            for p in (*a.parts(), *b.parts(), *map(size, "NM"))
            if p.op in ("symbol", "index", "size")
        ]
        values = {trial.typist(p): np.asarray(point[p.name], dtype=float)[()] for p in parts}
        found = float(value(a, point).item()) + g.choose([0, 0, 0.1, -1])
        tolerance = 1e-3 * (1 + abs(found))
        kv.numeric(kv.close(trial.typist(a).evaluate(values), found, tolerance))
        trial.accepted()
        if abs(float(value(a, point).item()) - found) > 1.01 * tolerance:
            trial.fail(f"{a!r} is not {found}", point)


def read_back(g, trial):
    """What is printed, as LaTeX or as text, is read as the same statement."""
    # Here, so that the other verbs also run on a release that has no reader.
    from reading_back import misreadings

    goal, given = g.theorem()
    faults = list(misreadings(trial.typist([goal, *given]), trial.typist.functions))
    trial.is_accepted = trial.is_tested = True
    if faults:
        trial.fail(faults[0], {})


# Each verb, and how often it is drawn.
VERBS = {prove: 120, where: 24, refute: 20, induction: 16, draw_by_draw: 8, dual: 2}
VERBS |= {constants: 2, cases: 6, numeric: 5, formal: 1, read_back: 20}
