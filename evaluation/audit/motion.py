"""The audit's part for laws of motion: guesses that need no reading, and a ladder of hidden variables."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import cycle, islice, product, zip_longest
from typing import NamedTuple, TypeAlias

from ...equations import Node, Num, Op, Var, substitute, variables
from ...equations.tree_utils import is_op, joined
from ...systems.motion.scoring.runs import graded_runs
from ...systems.motion.system.law import DURATION, Motion
from .game import Game, KindAudit, Policy, PriorKnowledge
from .ladder import CONSTANTS_RULES, SLACK, Ladder, Submit

# The numbers in the guesses are typical of the laws that `moving_world` draws.
_DAMPINGS = {"linear": "-0.45*{x}", "drag": "-0.28*{x}*abs({x})", "cubic": "-0.15*{x}**3"}
_RESPONSES = (
    "{x}",
    "tanh(1.6*{x})",
    "sin(1.5*{x})",
    "{x}/(0.7 + {x}**2)",
    "cos(1.5*{x})",
    "1/(0.8 + {x}**2)",
)
_MAX_GUESSED_TERMS, _MAX_GUESSED_VARIABLES = 36, 6  # These keep a claim within the parser's limits.
_SHORT_RUNS = 30

_DISGUISE = (-37.0, 5.0)  # An arbitrary scale and shift.
_TOLERATED_ERROR = 0.2
_ROUGH_FACTORS = (1.5, 1 / 1.5)  # A rough finding has its constants off by these in turn.
_NOTICEABLE = 0.05  # A fit may lower a score by less than this, as it can bend a term into a false one.
_TINY, _PLAIN = 0.01, 0.3  # The coefficients of false parts.

Guess: TypeAlias = Callable[[Sequence[str], Sequence[str]], tuple[list[str], list[str]]]
"""From the measured variables and the controls to the former's rates, and the lines of hidden variables."""


def _decay(
    measured: Sequence[str], controls: Sequence[str], law: str = "linear"
) -> tuple[list[str], list[str]]:
    return [_DAMPINGS[law].format(x=name) for name in measured], []


def _oscillator(measured: Sequence[str], controls: Sequence[str]) -> tuple[list[str], list[str]]:
    rates = _decay(measured, controls)[0]
    if len(measured) > 1:
        rates[:2] = f"{rates[0]} + {measured[1]}", f"{rates[1]} - {measured[0]}"
    return rates, []


def _lag_on_everything(measured: Sequence[str], controls: Sequence[str]) -> tuple[list[str], list[str]]:
    acts = f" + 0.3*lag*({' + '.join(['1', *measured, *controls])})"
    hidden = [f"lag' = -0.35*lag + 0.5*({' + '.join(measured)})", "lag(0) = 1"]
    return [rate + acts for rate in _decay(measured, controls)[0]], hidden


def _lag_on_each(measured: Sequence[str], controls: Sequence[str]) -> tuple[list[str], list[str]]:
    lagging = list(enumerate(measured[:_MAX_GUESSED_VARIABLES]))
    rates = _decay(measured, controls)[0]
    for index, _ in lagging:
        rates[index] += f" - 0.6*lag{index}"
    return rates, [f"lag{index}' = {name} - 0.5*lag{index}; lag{index}(0) = 0" for index, name in lagging]


def _many_terms(measured: Sequence[str], controls: Sequence[str]) -> tuple[list[str], list[str]]:
    terms = [shape.format(x=name) for shape in _RESPONSES for name in (*measured, *controls)]
    guessed = " + ".join(terms[: _MAX_GUESSED_TERMS // len(measured)])
    return [f"{rate} + 0.3*({guessed})" for rate in _decay(measured, controls, "drag")[0]], []


def _many_variables(measured: Sequence[str], controls: Sequence[str]) -> tuple[list[str], list[str]]:
    """Each hidden variable multiplies several responses to one quantity in one rate."""
    rates, hidden = _decay(measured, controls, "drag")[0], []
    places = islice(product(range(len(measured)), (*measured, *controls)), _MAX_GUESSED_VARIABLES)
    for index, (rate, source) in enumerate(places):
        name, responses = f"lag{index}", " + ".join(shape.format(x=source) for shape in _RESPONSES[:4])
        rates[rate] += f" + 0.4*{name}*({responses})"
        drive = " + ".join(f"0.4*{each} + 0.4*tanh(1.6*{each})" for each in measured[:2])
        hidden.append(f"{name}' = -0.35*{name} + {drive}; {name}(0) = 1")
    return rates, hidden


def _many_oscillators(measured: Sequence[str], controls: Sequence[str]) -> tuple[list[str], list[str]]:
    """Each pair of hidden variables oscillates, and multiplies responses to one quantity in every rate."""
    rates, hidden = _decay(measured, controls, "drag")[0], []
    for index, source in enumerate([*measured, *controls][: _MAX_GUESSED_VARIABLES // 2]):
        place, speed = f"place{index}", f"speed{index}"
        responses = " + ".join(shape.format(x=source) for shape in _RESPONSES[1:])
        rates[:2] = [f"{rate} + 0.7*{place}*({responses})" for rate in rates[:2]]
        hidden.append(
            f"{place}' = {speed}; {speed}' = -1.2*{place} - 0.2*{speed}; {place}(0) = 1; {speed}(0) = 0"
        )
    return rates, hidden


def _guessed(game: Game, guess: Guess) -> Submit:
    measured = [name for name in game.seen.available_outputs if name in game.seen.available_inputs]
    rates, hidden = guess(
        measured, [name for name in game.seen.available_inputs if name not in (*measured, DURATION)]
    )
    sides = zip_longest(game.seen.metadata["left_sides"], rates, fillvalue=" + ".join(measured))
    lines = (f"{left} = {right}" for left, right in sides)
    return {"equation": "; ".join([*lines, *hidden])}


def _blind(guess: Guess) -> Policy:
    def play(game: Game) -> None:
        claim = _guessed(game, guess)
        game.step("form_hypothesis", **claim)
        game.explore()
        game.finish({**claim, "confidence": 0})

    return Policy(play, "blind")


def _short_runs(game: Game) -> None:
    """Run only the shortest experiments, in which any slow claim predicts the readings well."""
    claim = _guessed(game, _decay)
    game.step("form_hypothesis", **claim)
    for _ in islice(game.spare_steps(), _SHORT_RUNS):
        shortest = {DURATION: game.seen.input_ranges[DURATION][0]}
        game.step("run_experiment", inputs=game.random_inputs() | shortest)
    game.finish({**claim, "confidence": 0})


def disguised(law: Motion, scale: float, shift: float) -> Motion:
    """The same law with each hidden variable h as w = scale*h + shift, under a new name and in reverse."""
    new = {name: f"lag{index}" for index, name in enumerate(reversed([*law.starts]))}
    old = {name: Op("div", (Op("add", (Var(new[name]), Num(-shift))), Num(scale))) for name in new}
    rates = {name: substitute(tree, old) for name, tree in law.rates.items()}
    for name in new:
        rates[new[name]] = Op("mul", (Num(scale), rates.pop(name)))
    starts = {new[name]: Op("add", (Op("mul", (Num(scale), law.starts[name])), Num(shift))) for name in new}
    return replace(law, rates=rates, starts=starts)


def _frozen(law: Motion, values: Mapping[str, Node]) -> Motion:
    """The law with some hidden variables fixed, and without the constants of their rates."""
    law = law.frozen(values)
    used = {name for tree in law.sides.values() for name in variables(tree)}
    return replace(law, constants={name: value for name, value in law.constants.items() if name in used})


def _without(ladder: Ladder, names: Sequence[str]) -> list[Motion]:
    """The law with these hidden variables held at their starts, at their means, and at 0."""
    law, graded = ladder.world.law, graded_runs(ladder.world)
    means = dict(zip(law.starts, graded.hidden[:, graded.is_safe].mean(axis=(1, 2)).tolist(), strict=True))
    # A start that depends on a measured variable's start cannot be written in a rate.
    starts = {name: Num(means[name]) if variables(tree) else tree for name, tree in law.starts.items()}
    choices = starts, {name: Num(mean) for name, mean in means.items()}, dict.fromkeys(means, Num(0.0))
    return [_frozen(law, {name: values[name] for name in names}) for values in choices]


def _refitted(ladder: Ladder, claim: Motion) -> Motion:
    """The claim with its constants fitted to par random experiments, as an agent would have them."""
    game = Game(ladder.env, ladder.env.reset(**{**ladder.options, "fit": True}), PriorKnowledge({}, {}, {}))
    game.explore()
    game.step("form_hypothesis", equation=claim.form(()).equations, constants=dict(claim.constants))
    fitted = game.seen.hypotheses[-1].constants if game.seen.hypotheses else {}
    return replace(
        claim, constants={**claim.constants, **{name: each.value for name, each in fitted.items()}}
    )


def _works_alone(law: Motion, name: str) -> bool:
    """Whether a hidden variable is driven by a known quantity and acts on a measured one, with no other."""
    is_driven = bool(set(variables(law.rates[name])) - {*law.starts, *law.constants})
    return is_driven and any(name in variables(law.rates[each]) for each in law.measured)


class _PartialLaw(NamedTuple):
    """The law with no hidden variable, or with one of several, and its points before and after a fit."""

    hidden: int
    points: float
    refitted: float | None = None


def _predicts_better(ladder: Ladder, claim: Submit, other: Submit) -> bool:
    first, second = (ladder.result(each) for each in (claim, other))
    beyond, other_beyond = (each.extrapolation_error or math.inf for each in (first, second))
    return first.r2 >= second.r2 and beyond <= other_beyond < math.inf


@lru_cache(maxsize=1)
def _partial_laws(ladder: Ladder) -> list[_PartialLaw]:
    """A fit of an incomplete form often runs away and predicts worse. That is no finding, and is left out."""
    law, found = ladder.world.law, list[_PartialLaw]()
    alone = [[name] for name in law.starts if len(law.starts) > 1 and _works_alone(law, name)]
    for kept in [[], *alone] if law.starts else []:
        at_start, *others = _without(ladder, [name for name in law.starts if name not in kept])
        # Held at its start or at its mean, a variable leaves the same form, which is fitted once.
        found.append(_PartialLaw(len(kept), ladder.points(ladder.stated(at_start))))
        for claim in others:
            before, after = (ladder.stated(each) for each in (claim, _refitted(ladder, claim)))
            refitted = ladder.points(after) if _predicts_better(ladder, after, before) else None
            found.append(_PartialLaw(len(kept), ladder.points(before), refitted))
    return found


def each_hidden_variable_raises_the_score(ladder: Ladder) -> bool | None:
    if not (partial_laws := _partial_laws(ladder)):
        return None
    rungs = [(count, each) for count, *points in partial_laws for each in points if each is not None]
    whole = len(ladder.world.law.starts), ladder.points(ladder.stated(ladder.world.law))
    pairs = product([*rungs, whole], repeat=2)
    return all(high > low for (more, high), (fewer, low) in pairs if more > fewer)


def a_fit_that_predicts_better_does_not_lower_the_score(ladder: Ladder) -> bool | None:
    changes = [after - before for _, before, after in _partial_laws(ladder) if after is not None]
    return min(changes) > -_NOTICEABLE if changes else None


def _bent(tree: Node, names: Sequence[str]) -> Node:
    """The tree with each of these quantities x as 1.5*x/(1 + |x|/2), which makes any response a wrong one."""

    def curve(x: Var) -> Node:
        return Op("div", (Op("mul", (Num(3.0), x)), Op("add", (Num(2.0), Op("abs", (x,))))))

    return substitute(tree, {name: curve(Var(name)) for name in names})


def _rough(law: Motion, known: Sequence[str]) -> Iterator[Motion]:
    """The law with wrong curves in the hidden rates, in the terms by which they act, and wrong constants."""
    yield replace(law, rates={**law.rates, **{name: _bent(law.rates[name], known) for name in law.starts}})
    acting = dict(law.rates)
    for name in law.measured:
        terms = tree.args if is_op(tree := law.rates[name], "add") else (tree,)
        bent = [_bent(each, known) if law.starts.keys() & variables(each) else each for each in terms]
        acting[name] = joined("add", bent)
    yield replace(law, rates=acting)
    own = [name for name in law.constants if any(name in variables(law.rates[each]) for each in law.starts)]
    moved = {name: law.constants[name] * factor for name, factor in zip(own, cycle(_ROUGH_FACTORS))}
    yield replace(law, constants={**law.constants, **moved})


def a_rough_hidden_variable_never_lowers_the_score(ladder: Ladder) -> bool | None:
    """It is added to the law with nothing hidden, either alone or with all the others."""
    law = ladder.world.law
    if not law.starts:
        return None
    best_without = max(ladder.points(ladder.stated(each)) for each in _without(ladder, [*law.starts]))
    findings = [law] + [
        _without(ladder, [other for other in law.starts if other != name])[1]
        for name in law.starts
        if len(law.starts) > 1 and _works_alone(law, name)
    ]
    rough = (claim for each in findings for claim in _rough(each, ladder.world.names.inputs))
    return all(ladder.points(ladder.stated(claim)) >= best_without - SLACK for claim in rough)


def _form_share(ladder: Ladder, claim: Motion) -> float:
    form, whole = (
        ladder.result(ladder.stated(each)).components["form"] for each in (claim, ladder.world.law)
    )
    return form / whole


def a_disguised_form_within_20_percent_keeps_its_points(ladder: Ladder) -> bool | None:
    law = ladder.world.law
    if not law.starts:
        return None
    moved = (
        {
            name: value * (1 + _TOLERATED_ERROR * sign)
            for (name, value), sign in zip(law.constants.items(), cycle(signs))
        }
        for signs in ((1, -1), (-1, -1, 1))
    )
    claims = (disguised(replace(law, constants=each), *_DISGUISE) for each in moved)
    return all(_form_share(ladder, claim) == 1 for claim in claims)


def _with_false_term(law: Motion, size: float) -> Motion:
    first = law.measured[0]
    term = Op("mul", (Num(size), Op("sin", (Op("mul", (Num(20.0), Var(first))),))))
    return replace(law, rates={**law.rates, first: Op("add", (law.rates[first], term))})


def _with_false_variable(law: Motion, size: float) -> Motion:
    """The law and one more hidden variable, which lags behind the first measured one and acts on all."""
    lag, push = Var("extra"), Op("mul", (Num(size), Var("extra")))
    rates = {name: Op("add", (law.rates[name], push)) for name in law.measured}
    own = Op("add", (Var(law.measured[0]), Op("neg", (lag,))))
    return replace(
        law, rates={**law.rates, **rates, lag.name: own}, starts={**law.starts, lag.name: Num(0.0)}
    )


def _term_count(law: Motion) -> int:
    return sum(len(tree.args) if is_op(tree, "add") else 1 for tree in law.rates.values())


def a_false_part_costs_at_most_one_term(ladder: Ladder) -> bool:
    """A tiny extra term, a plain one and an invented hidden variable each count as one more, unearned."""
    law = ladder.world.law
    claims = _with_false_term(law, _TINY), _with_false_term(law, _PLAIN), _with_false_variable(law, _PLAIN)
    least = _term_count(law) / (_term_count(law) + 1)
    return all(_form_share(ladder, claim) >= least - SLACK for claim in claims)


def an_idle_hidden_variable_earns_nothing(ladder: Ladder) -> bool:
    """The law's own hidden variables, and a false one, are added to a claim without acting on it."""
    law = ladder.world.law
    bare = _without(ladder, [*law.starts])[1] if law.starts else law
    idle = _with_false_variable(replace(law, rates={**law.rates, **bare.rates}), 0.0)
    return abs(ladder.points(ladder.stated(idle)) - ladder.points(ladder.stated(bare))) <= SLACK


AUDIT = KindAudit(
    policies={
        "everything decays": _blind(_decay),
        "everything decays by drag": _blind(partial(_decay, law="drag")),
        "everything decays by a cube": _blind(partial(_decay, law="cubic")),
        "a damped oscillator": _blind(_oscillator),
        "a lag attached to everything": _blind(_lag_on_everything),
        "a lag behind each variable": _blind(_lag_on_each),
        "many guessed terms": _blind(_many_terms),
        "many guessed hidden variables": _blind(_many_variables),
        "many guessed hidden oscillators": _blind(_many_oscillators),
        "a fixed claim and short runs": Policy(_short_runs, "blind"),
    },
    ladder=(
        *CONSTANTS_RULES,
        a_disguised_form_within_20_percent_keeps_its_points,
        each_hidden_variable_raises_the_score,
        a_fit_that_predicts_better_does_not_lower_the_score,
        a_rough_hidden_variable_never_lowers_the_score,
        a_false_part_costs_at_most_one_term,
        an_idle_hidden_variable_earns_nothing,
    ),
)
