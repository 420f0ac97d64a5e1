"""Finds a network's signed direct influences from its behaviour, and compares a claim's with the law's.

To test whether a source influences a target, every other visible species is held at its typical level, the
source is held at a series of levels, and the target is watched. So a hidden species counts by what it does.
"""

from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np

from ...panels import Verdict
from ...world import World, WorldKey
from ..clamps import Clamps
from ..system import Network
from .predictions import GRADED_FACTOR, log_levels, tolerance_of

CLEAR = 0.1  # An influence changes the target's log level by at least this much.
_FAINT = CLEAR / 3  # A claimed influence is not invented if the law has this much of it.
_LEAST_SHARE = 0.5  # A barely clear influence is found by a claim that shows this share of it.
_MULTIPLES = (0.0, 0.2, 0.5, 1.0, 2.0, GRADED_FACTOR)


class Influence(NamedTuple):
    source: str
    target: str
    sign: int
    """1 if more of the source gives more of the target. A response that turns round has both signs."""


Strengths: TypeAlias = Mapping[Influence, float]


def strengths(network: Network) -> Strengths:
    """For each sign, the largest change in the target's log level between two levels of the source."""
    conditions, outputs = network.conditions, network.outputs
    pairs = [(source, target) for target, sources in network.regulators.items() for source in sources]
    if not pairs:
        return {}

    def run(source: str, target: str, multiple: float) -> Clamps:
        hold = conditions.species | {source: conditions.typical[source] * multiple}
        start = {target: hold.pop(target)} if target in hold else {}
        return Clamps(hold, start, (), conditions.graded_times)

    runs = [run(*pair, each) for pair in pairs for each in _MULTIPLES]
    changes = log_levels(conditions, network.courses(runs, tolerance_of(network))[:, 0])
    changes = changes.reshape(len(outputs), len(pairs), len(_MULTIPLES), -1)
    found = {}
    for at, (source, target) in enumerate(pairs):
        for sign in (1, -1):
            signed = sign * changes[outputs.index(target), at]
            rises = signed - np.fmin.accumulate(signed, axis=0)
            found[Influence(source, target, sign)] = float(np.nan_to_num(rises, posinf=0.0).max())
    return found


@lru_cache(maxsize=32)
def _true_strengths(key: WorldKey[Network]) -> Strengths:
    return strengths(key.world.law)


def true_strengths(world: World[Network]) -> Strengths:
    """The law's `strengths`. They are cached, since the fairness checks of a reset need them too."""
    return _true_strengths(WorldKey.of(world))


def clear_ones(found: Strengths) -> list[Influence]:
    return [each for each, strength in found.items() if strength >= CLEAR]


def verdicts(true: Strengths, claimed: Strengths) -> dict[Influence, Verdict]:
    """What a claim has made of each clear influence of the law, and which of its own the law lacks."""
    # Were a faint influence enough for a find, claiming all of them faintly would find all and invent none.
    judged: dict[Influence, Verdict] = {
        each: "found" if claimed.get(each, 0.0) >= min(CLEAR, _LEAST_SHARE * true[each]) else "missed"
        for each in clear_ones(true)
    }
    return judged | {each: "invented" for each in clear_ones(claimed) if true.get(each, 0.0) < _FAINT}


class Tally(NamedTuple):
    """How many of the law's influences a claim has found and missed, and how many it has invented."""

    found: int
    missed: int
    invented: int
    guessed_f1: float
    """The most that one lucky guess scores, or one sign claimed between every two species."""

    @property
    def f1(self) -> float:
        """The F1 score as a skill score, which is 0 at `guessed_f1`."""
        if not (self.missed or self.invented):
            return 1.0
        gain = _f1(self.found, self.found + self.missed, self.found + self.invented) - self.guessed_f1
        return gain / (1 - self.guessed_f1) if gain > 0 else 0.0


def _f1(found: int, true: int, claimed: int) -> float:
    return 2 * found / (true + claimed)


def tally(world: World[Network], claim: Network | None) -> Tally:
    law, true = world.law, true_strengths(world)
    counts = Counter(verdicts(true, strengths(claim) if claim else {}).values())
    signs, pairs = (
        Counter(each.sign for each in clear_ones(true)),
        len(law.conditions.species) * (len(law.outputs) - 1),
    )
    guessed = (max(_f1(1, signs.total(), 1), _f1(count, signs.total(), pairs)) for count in signs.values())
    return Tally(counts["found"], counts["missed"], counts["invented"], max(guessed, default=0.0))
