"""`network_world` level by level: `python -m benchmarks.network SEEDS [PART ...]`.

It exits with 1 if a figure misses its bar. The part `tokens` needs the package `tokenizers<1`, and
TOKENIZER must name a tokenizer.json.
"""

import argparse
import importlib
import json
import os
import random
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import fmean, median
from typing import Any, NamedTuple

from science_env import Observation, Result, ScienceEnvironment
from science_env.actions.tools import opening, outcome
from science_env.equations import Num, Op, Var, substitute
from science_env.evaluation.audit.game import Game, PriorKnowledge
from science_env.evaluation.audit.ladder import SLACK, Ladder, nearer_constants_never_score_lower
from science_env.evaluation.audit.network import (
    AUDIT,
    an_invented_influence_lowers_the_score,
    partial_laws,
    the_law_earns_everything_however_it_is_written,
)
from science_env.evaluation.audit.ranking import MIN_SHARE_OF_WORLDS
from science_env.evaluation.plans import parse_numbers
from science_env.fitting.clamp_designs import clamp_design
from science_env.models import MAX_BATCH, SPLITS, ResetOptions
from science_env.players import make_player
from science_env.systems.network.conditions import Conditions
from science_env.systems.network.fitting import MAX_CONSTANTS
from science_env.systems.network.system import Network
from science_env.universes.registry import CachingRegistry

_REGISTRY = CachingRegistry()
_ENV = ScienceEnvironment(_REGISTRY)
_MAX_BLIND_MEAN = 0.05
_FAIR_GUESS = 2.0  # A fair guess is within this factor of the constant.
_LARGE_FIT = range(35, 46)  # These numbers of constants count as 40.
_FITS_IN_AN_EPISODE = 4
_TOKEN_LEVEL = 5
_Options = dict[str, Any]


class Row(NamedTuple):
    """A row of the table: how a level's figures are summed up, and the bars that this must meet."""

    what: str
    summary: Callable[[Sequence[float]], float] = fmean
    at_least: float = -float("inf")
    at_most: float = float("inf")
    is_pooled: bool = False
    """Whether the bars are for all levels together, and not for each."""

    def misses(self, figures: Sequence[float]) -> bool:
        return not self.at_least <= self.summary(figures) <= self.at_most


Figures = Iterator[tuple[Row, float]]


def _law(options: _Options) -> Network:
    law = _REGISTRY.world(ResetOptions(**options)).law
    assert isinstance(law, Network)
    return law


def _result() -> Result:
    result = _ENV.step("pass").result
    assert result is not None
    return result


def truth(options: _Options) -> Figures:
    holds = the_law_earns_everything_however_it_is_written(Ladder(_REGISTRY, options))
    yield Row("the true law earns 1.0, rescaled and as reactions too", at_least=1), holds


def ladder(options: _Options) -> Figures:
    """The audit's other rules, with every step from no mechanism to all."""

    def rule(what: str) -> Row:
        return Row(what, at_least=MIN_SHARE_OF_WORLDS, is_pooled=True)

    own = Ladder(_REGISTRY, options)
    yield rule("nearer constants never score lower"), nearer_constants_never_score_lower(own)
    if (holds := an_invented_influence_lowers_the_score(own)) is not None:
        yield rule("an invented influence costs"), holds
    for before, after in pairwise(own.points(own.stated(each)) for each in partial_laws(own)):
        yield rule("a true mechanism does not lower the score"), after >= before - SLACK


def _moved(law: Network, rest: Mapping[str, float]) -> Network:
    """The law with each visible species rescaled, so that it rests at these levels."""
    old = {name: Op("mul", (Num(law.rest[name] / level), Var(name))) for name, level in rest.items()}
    rates = {name: substitute(rate, old) for name, rate in law.motion.rates.items()}
    rates |= {name: Op("mul", (Num(level / law.rest[name]), rates[name])) for name, level in rest.items()}
    return replace(law, motion=replace(law.motion, rates=rates), conditions=Conditions.at_rest(rest))


def blind(options: _Options) -> Figures:
    """The returns of the audit's blind policies for networks, and of another law moved to this rest."""
    for name, policy in AUDIT.policies.items():
        policy.play(game := Game(_ENV, _ENV.reset(**options), PriorKnowledge({}, {}, {}), AUDIT))
        yield Row(f"blind: {name}", at_most=_MAX_BLIND_MEAN), game.total
    own, other = Ladder(_REGISTRY, options), _law(options | {"split": "train", "seed": options["seed"] + 1})
    score = own.result(own.stated(_moved(other, own.world.law.rest))).score
    yield Row("blind: another law of the level", at_most=_MAX_BLIND_MEAN), score


def _played(name: str, options: _Options) -> tuple[float, float]:
    """A player's score, and its seconds."""
    seen, began = _ENV.reset(**options), time.process_time()
    make_player(name).play(_ENV, seen)
    return _result().score, time.process_time() - began


def told(options: _Options) -> Figures:
    yield Row("the told-form fit", at_least=0.9), _played("mechanism_search", options | {"prior": "full"})[0]


def baselines(options: _Options) -> Figures:
    for name in ("mechanism_search", "linear_network"):
        score, seconds = _played(name, options)
        yield Row(name), score
        yield Row(f"{name}: median seconds", median), seconds


def _timed(call: Callable[..., Observation], *action: object, **options: Any) -> tuple[float, Observation]:
    began = time.process_time()
    seen = call(*action, **options)
    return time.process_time() - began, seen


def _experiments(law: Network, number: int) -> list[dict[str, Any]]:
    return [
        {"action_type": "run_experiment", "inputs": each}
        for each in clamp_design(law.rest, law.regulators, number)
    ]


def _fit_and_submit(law: Network) -> list[dict[str, Any]]:
    """A fit of the law's form from fair guesses, and its submit."""
    luck, lines = random.Random(0), "; ".join(map(" = ".join, law.form(()).equations.items()))
    guesses = {
        name: float(f"{each * _FAIR_GUESS ** luck.uniform(-1, 1):.2g}")
        for name, each in law.constants.items()
    }
    return [
        {"action_type": "form_hypothesis", "equation": lines, "constants": guesses},
        {"action_type": "submit", "hypothesis_id": "h1"},
    ]


def costs(options: _Options) -> Figures:
    """In CPU time. It runs before the other parts, which would leave the world in a cache."""

    def cost(what: str, bar: float) -> Row:
        return Row(f"{what}: median ms", median, at_most=bar, is_pooled=True)

    seconds, seen = _timed(_ENV.reset, **options)
    law = _law(options)
    yield cost("a reset", 300), 1e3 * seconds
    *experiments, fit, submit = (
        _timed(_ENV.step, each) for each in (*_experiments(law, seen.metadata["par"]), *_fit_and_submit(law))
    )
    yield from ((cost("an experiment", 5), 1e3 * each) for each, _ in experiments)
    yield Row("a fit from fair guesses gives constants", at_least=1, is_pooled=True), fit[1].error is None
    if submit[1].result:
        yield cost("a submit", 200), 1e3 * submit[0]
    yield Row("a fit: median ms", median), 1e3 * fit[0]
    if len(law.constants) in _LARGE_FIT:
        yield cost(f"a fit of {_LARGE_FIT[0]} to {_LARGE_FIT[-1]} constants", 1000), 1e3 * fit[0]


def tokens(options: _Options) -> Figures:
    """The briefing, par experiments one at a time, several fits of the law's form, and a submit."""
    if options["level"] != _TOKEN_LEVEL:
        return
    law, seen = _law(options), _ENV.reset(**options)
    fit, submit = _fit_and_submit(law)
    actions = [*_experiments(law, seen.metadata["par"]), *[fit] * _FITS_IN_AN_EPISODE, submit]
    texts = [opening(seen), *(json.dumps(each) + outcome(_ENV.step(each)) for each in actions)]
    tokenizer = importlib.import_module("tokenizers").Tokenizer.from_file(os.environ["TOKENIZER"])
    counts = [len(tokenizer.encode(each)) for each in texts]
    yield Row("tokens: median", median, at_most=8000), sum(counts)
    yield Row("tokens of one fit: median", median), counts[-2]


# Each is the rate of every species X, whose neighbour is S. Every k is another constant.
_HOSTILE = {
    "blows up": "k*X**3 + k*exp(S) + k",
    "is NaN": "sqrt(k - 9 - X**2) + k*log(S)",
    "is stiff": "-1e9*k*(X - cos(k*S)) + 1e3*k*(1 - S**2)*X + k*P + k*S + k",
    "rings": "1e4*k*cos(1e3*k*t + k) + k*S - k*X + k*P + k",
    "chatters": "-9*k*sign(X - k*S) + k*sign(sin(1e3*k*t)) + k*P + k",
    "is the largest": "1e2*k*sin(k*S + k*P) + k*abs(X)**k*tanh(k*S) - 1e2*k*X + cos(1e2*t)",
    "calls numpy": "k*gamma(k + abs(sin(S))) - 1e3*k*X + 1e3*k*asinh(k*S) + k*P + k",
    "never fits": "k + k*S/(k + S) + k/(1 + (S/k)**2) + k*P - k*X",
}
_HOSTILE_HIDDEN = "P' = 1e3*Q + A - 1; Q' = -1e3*P"


def _hostile_claim(rate: str, species: Sequence[str], hidden: str) -> tuple[str, dict[str, float]]:
    """The claim's lines, and its constants."""
    pairs = zip(species, [*species[1:], species[0]], strict=True)
    first, *parts = "; ".join(f"{x}' = {rate.replace('X', x).replace('S', s)}" for x, s in pairs).split("k")
    names = [f"k{number % MAX_CONSTANTS}" for number in range(len(parts))]
    lines = first + "".join(map("".join, zip(names, parts, strict=True)))
    return f"{lines}; {hidden}", dict.fromkeys(names, 1.0)


def hostile(options: _Options) -> Figures:
    """The longest of a fit, hypotheses, a batch of experiments that test them, and a submit, in one world."""
    if options["seed"] or options["level"] != _REGISTRY.task(options["task_id"]).levels:
        return
    law = _law(options)
    for what, rate in _HOSTILE.items():
        for hidden in ("P' = A - P", _HOSTILE_HIDDEN):
            runs = _experiments(law, _ENV.reset(**options).probes_remaining)
            lines, constants = _hostile_claim(rate, [*law.rest], hidden)
            plain = lines
            for name in sorted(constants, key=len, reverse=True):
                plain = plain.replace(name, "1.1")
            batch = {
                "action_type": "run_experiment",
                "inputs": [each["inputs"] for each in runs[-MAX_BATCH:]],
            }
            actions = [
                *runs[:-MAX_BATCH],
                *[{"action_type": "form_hypothesis", "equation": plain}] * 2,
                batch,
                {"action_type": "form_hypothesis", "equation": lines, "constants": constants},
                {"action_type": "submit", "equation": plain},
            ]
            for seconds, seen in (_timed(_ENV.step, each) for each in actions):
                assert seen.error is None or seen.error.code == "no_fit", (what, seen.error)
                yield Row(f"a claim that {what}: longest step in seconds", max, at_most=5), seconds


PARTS: dict[str, Callable[[_Options], Figures]] = {
    part.__name__: part for part in (costs, truth, ladder, blind, told, baselines, tokens, hostile)
}
_Table = dict[Row, dict[int, list[float]]]


def _pooled(found: dict[int, list[float]]) -> list[float]:
    return [each for own in found.values() for each in own]


def _print(table: _Table, levels: Sequence[int], seeds: int) -> None:
    print(
        f"\n| {seeds} seeds a level | {' | '.join(map(str, levels))} | all |\n|{'---|' * (len(levels) + 2)}"
    )
    for row, found in table.items():
        columns = [*(found.get(level) for level in levels), _pooled(found)]
        figures = (row.summary(each) if each else None for each in columns)
        cells = ("" if each is None else f"{each:.{0 if each >= 100 else 3}f}" for each in figures)
        print(f"| {row.what} | {' | '.join(cells)} |", flush=True)


def _missed(table: _Table) -> Iterator[str]:
    for row, found in table.items():
        groups = (
            {"all levels": _pooled(found)}
            if row.is_pooled
            else {f"level {n}": each for n, each in found.items()}
        )
        yield from (f"Missed at {where}: {row.what}" for where, each in groups.items() if row.misses(each))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=int, help="For each level.")
    parser.add_argument("parts", nargs="*", help=f"Of {', '.join(PARTS)}. Default: all that can run.")
    parser.add_argument("--levels", default="1-10")
    parser.add_argument("--split", default="test", choices=SPLITS)
    asked = parser.parse_args()
    names = asked.parts or [name for name in PARTS if name != "tokens" or "TOKENIZER" in os.environ]
    if unknown := set(names) - set(PARTS):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    levels = parse_numbers(asked.levels, "--levels")
    table: _Table = defaultdict(lambda: defaultdict(list))
    for seed in range(asked.seeds):
        for level in levels:
            options = {"task_id": "network_world", "split": asked.split, "seed": seed, "level": level}
            for row, figure in (
                each for name, part in PARTS.items() if name in names for each in part(options)
            ):
                table[row][level].append(figure)
        # A long run can be stopped early.
        if (seed + 1) % 10 == 0 or seed + 1 == asked.seeds:
            _print(table, levels, seed + 1)
    if missed := "\n".join(_missed(table)):
        sys.exit(missed)


if __name__ == "__main__":
    main()
