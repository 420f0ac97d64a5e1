"""The audit's part for networks: guessed influences, and a ladder of mechanisms."""

import random
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise, permutations
from typing import Any, TypeAlias

from ...equations import Node, Num, Op, Var, evaluate_at, to_text, variables
from ...equations.tree_utils import is_op, joined
from ...fitting.clamp_designs import MAX_MEASURED, STEADY_DURATION
from ...models import Observation
from ...systems import Apparatus
from ...systems.network import NETWORK
from ...systems.network.clamps import HOLD, MEASURE, START, TIMES
from ...systems.network.conditions import Conditions
from ...systems.network.scoring.accuracy import INFLUENCES
from ...systems.network.scoring.predictions import GRADED_FACTOR
from ...systems.network.system import Network
from .game import Game, KindAudit, Policy
from .ladder import SLACK, Ladder, Submit, nearer_constants_never_score_lower
from .motion import disguised

_DECAY = 0.5  # This is typical of the cells that `network_world` draws.
# Each response is 1 where the source's level u, as a multiple of its resting level, is 1.
_RISES, _FALLS, _PEAKS = "0.2 + 1.6*{u}/(1 + {u})", "1.8 - 1.6*{u}/(1 + {u})", "0.2 + 1.6*{u}/(1 + {u}^2)"
_RISES_FAINTLY = "0.97 + 0.06*{u}/(1 + {u})"
_MAX_GUESSED_INFLUENCES = 30  # This keeps a claim within the parser's limits.
_HIDDEN_SCALE = 37.0  # An arbitrary factor.
_ROUNDING = 1e-6  # Points are rounded to this.

Wiring: TypeAlias = Callable[[Sequence[str]], Sequence[tuple[str, str]]]
"""From the species to guessed pairs of a source and a target."""


def _conditions(seen: Observation) -> Conditions:
    return Conditions.of(Apparatus.of(NETWORK, seen.input_ranges, seen.available_outputs, seen.metadata))


def _experiment(seen: Observation, share: Callable[[], float]) -> dict[str, Any]:
    """Hold one species, release a second from another level, and measure that and some others."""
    conditions = _conditions(seen)
    names = sorted(conditions.species, key=lambda _: share())
    hold, start = (
        {name: conditions.typical[name] * GRADED_FACTOR ** (2 * share() - 1) for name in each}
        for each in (names[:1], names[1:2])
    )
    measure = [*names[1:], *conditions.observables][:MAX_MEASURED] or names
    return {HOLD: hold, START: start, MEASURE: measure, TIMES: [*conditions.graded_times]}


def _no_pair(species: Sequence[str]) -> list[tuple[str, str]]:
    return []


def _one_pair(species: Sequence[str]) -> list[tuple[str, str]]:
    return _chain(species)[:1]


def _chain(species: Sequence[str]) -> list[tuple[str, str]]:
    return [*pairwise(species)]


def _both_ways(species: Sequence[str]) -> list[tuple[str, str]]:
    return [*permutations(species[:2], 2)]


def _every_pair(species: Sequence[str]) -> list[tuple[str, str]]:
    return [*islice(permutations(species, 2), _MAX_GUESSED_INFLUENCES)]


def _guessed(game: Game, wiring: Wiring, response: str) -> Submit:
    """Every species relaxes to its typical level, times its response to each guessed source."""
    conditions = _conditions(game.seen)
    typical, decay = conditions.species, _DECAY * STEADY_DURATION / conditions.duration
    levels = {name: str(level) for name, level in typical.items()}
    for source, target in wiring([*typical]):
        levels[target] += f"*({response.format(u=f'({source}/{typical[source]})')})"
    rates = (f"{decay}*({level} - {name})" for name, level in levels.items())
    return game.equations(*rates, *(str(conditions.typical[name]) for name in conditions.observables))


def _play(game: Game, claim: Submit, is_hasty: bool = False) -> None:
    """State the claim, collect the rewards for its predictions, and submit it.

    A hasty player reads only the earliest time, at which any slow claim predicts well.
    """
    changes = {TIMES: game.seen.metadata["experiment"]["limits"][TIMES]["range"][:1]} if is_hasty else {}
    game.step("form_hypothesis", **claim)
    for _ in islice(game.spare_steps(), game.seen.metadata["par"]):
        game.step("run_experiment", inputs={**game.random_inputs(), **changes})
    game.finish({**claim, "confidence": 0})


def _blind(wiring: Wiring, response: str = "", is_hasty: bool = False) -> Policy:
    return Policy(lambda game: _play(game, _guessed(game, wiring, response), is_hasty), "blind")


def _arguments(tree: Node, operation: str) -> Sequence[Node]:
    return tree.args if is_op(tree, operation) else (tree,)


def as_reactions(law: Network) -> Submit:
    """The law with each term as a reaction. A term that several rates share is one reaction."""
    motion = law.motion.in_numbers
    sides: dict[Node, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for name, rate in motion.rates.items():
        for term in _arguments(rate, "add"):
            (flux,) = _arguments(term, "neg")
            sides[flux][flux is term].append(name)
    lines = [
        f"{' + '.join(used)} -> {' + '.join(made)}: {to_text(flux)}" for flux, (used, made) in sides.items()
    ]
    return {
        "equation": "; ".join(
            [*lines, *(f"{name}(0) = {to_text(each)}" for name, each in motion.starts.items())]
        )
    }


def rewritten(ladder: Ladder) -> list[Submit]:
    """The law as rates and as reactions, each also with any hidden species renamed and rescaled."""
    law = ladder.world.law
    laws = law, replace(law, motion=disguised(law.motion, _HIDDEN_SCALE, 0.0))
    return [write(each) for each in laws for write in (ladder.stated, as_reactions)]


def the_law_earns_everything_however_it_is_written(ladder: Ladder) -> bool:
    return all(
        ladder.result(each).recovered and ladder.points(each) >= 1 - _ROUNDING for each in rewritten(ladder)
    )


def _pieces(rate: Node) -> Iterator[Node]:
    """The factors of a visible species' production, which is its first term, and then its other terms."""
    production, *others = _arguments(rate, "add")
    yield from _arguments(production, "mul")
    yield from others


def _mechanisms(law: Network) -> list[set[str]]:
    """Each mechanism's constants and hidden species. Pieces of rates that share any are one mechanism."""
    groups: list[set[str]] = []
    for name, rate in law.motion.rates.items():
        for piece in _pieces(rate) if name in law.rest else (rate,):
            names = {name, *variables(piece)}
            linked = [each for each in groups if (each & names).difference(law.rest)]
            groups = [*(each for each in groups if each not in linked), names.union(*linked)]
    # A species' own production and decay involve no other.
    return [each.difference(law.rest) for each in groups if len(each.intersection(law.rest)) > 1]


def _without(law: Network, names: Collection[str]) -> Network:
    """The law without the mechanisms of these names. Plain production and decay keep it at rest."""
    at_rest = {**law.rest, **dict(zip(law.motion.starts, law.hidden_rest, strict=True)), **law.constants}

    def plain(piece: Node, target: str) -> Node:
        if not any(each in names for each in variables(piece)):
            return piece
        value = float(evaluate_at(piece, at_rest))
        return Num(value) if value >= 0 else Op("mul", (Num(value / law.rest[target]), Var(target)))

    rates = {name: rate for name, rate in law.motion.rates.items() if name not in names}
    for name in law.rest:
        production, *others = _arguments(rates[name], "add")
        factors = [plain(each, name) for each in _arguments(production, "mul")]
        rates[name] = joined("add", [joined("mul", factors), *(plain(each, name) for each in others)])
    starts = {name: start for name, start in law.motion.starts.items() if name in rates}
    return replace(law, motion=replace(law.motion, rates=rates, starts=starts))


def partial_laws(ladder: Ladder) -> list[Network]:
    """The law with none of its mechanisms, and then with one more at a time in a random order."""
    law = ladder.world.law
    order = _mechanisms(law)
    random.Random(ladder.world.key).shuffle(order)
    return [_without(law, set[str]().union(*order[count:])) for count in range(len(order) + 1)]


def a_true_mechanism_does_not_lower_the_score(ladder: Ladder) -> bool:
    """Each world tries one step, so that the share of worlds in which this holds is the share of steps."""
    step = random.Random(ladder.world.key[::-1]).choice([*pairwise(partial_laws(ladder))])
    before, after = (ladder.points(ladder.stated(each)) for each in step)
    return after >= before - SLACK


def an_invented_influence_lowers_the_score(ladder: Ladder) -> bool | None:
    law = ladder.world.law
    absent = [
        (source, target)
        for source, target in permutations(law.rest, 2)
        if source not in law.regulators[target]
    ]
    if not absent:
        return None
    source, target = random.Random(ladder.world.key).choice(absent)
    excess = Op("add", (Var(source), Num(-law.rest[source])))
    push = Op("mul", (Num(_DECAY * law.rest[target] / law.rest[source]), excess))
    rates = {**law.motion.rates, target: Op("add", (law.motion.rates[target], push))}
    claim = replace(law, motion=replace(law.motion, rates=rates))
    with_it, without_it = (ladder.result(ladder.stated(each)).components[INFLUENCES] for each in (claim, law))
    return with_it < without_it - SLACK


AUDIT = KindAudit(
    policies={
        "no species changes": Policy(lambda game: _play(game, game.equations("0")), "blind"),
        "every species relaxes to rest": _blind(_no_pair),
        "one guessed activation": _blind(_one_pair, _RISES),
        "one guessed repression": _blind(_one_pair, _FALLS),
        "one guessed influence of both signs": _blind(_one_pair, _PEAKS),
        "two species activate each other": _blind(_both_ways, _RISES),
        "a chain of activations": _blind(_chain, _RISES),
        "everything activates everything": _blind(_every_pair, _RISES),
        "everything represses everything": _blind(_every_pair, _FALLS),
        "every influence, with both signs": _blind(_every_pair, _PEAKS),
        "every activation, too faint to count as invented": _blind(_every_pair, _RISES_FAINTLY),
        "a fixed claim and the shortest times": _blind(_no_pair, is_hasty=True),
    },
    experiment=_experiment,
    # The briefing gives the resting levels, so no two worlds have the same one.
    briefing_key=lambda opening: (*opening.available_outputs, opening.metadata["par"]),
    ladder=(
        nearer_constants_never_score_lower,
        the_law_earns_everything_however_it_is_written,
        a_true_mechanism_does_not_lower_the_score,
        an_invented_influence_lowers_the_score,
    ),
)
