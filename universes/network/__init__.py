"""The task `network_world`: a cell at rest, whose network is wired at random from a library of mechanisms.

Every number here and the order of the random draws are part of the task's version.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from typing import NamedTuple

from ...models import SPLITS, Split
from ...systems.apparatus import Input, Output
from ...systems.dice import Dice, rounded
from ...systems.instruments import Fresh, Gaussian
from ...systems.network.kind import NETWORK
from ...systems.network.scoring.accuracy import RUBRIC
from ...systems.network.system import Network
from ...systems.world import World
from ..base import Task
from .cell import Cell, sources_of
from .mechanisms import COMMON, UNUSUAL, Mechanism

_SPECIES = "ABCDEFGHIJ"
_WIRING_ATTEMPTS = 2000
_HIGHEST_LEVEL = 20.0
_RESTING_LEVELS = (0.4, 2.5)
_TIME_SCALES = (0.7, 5.0)  # Of a whole cell.
_TIME_SCALE_SPREAD = 2.5  # Each species is faster or slower than its cell by up to this factor.
_RELATIVE_NOISE, _NOISE_FLOOR = 0.03, 0.003
_SPARE_PROBES, _STEPS_BESIDE_PROBES = 3, 16
_REFERENCE_LEVEL = 1


@dataclass(frozen=True, slots=True)
class Level:
    """The settings of one level."""

    species: int
    mechanisms: int
    par: int
    unusual: int = 0
    """How many of the mechanisms are unusual. From the first, the briefing lists none."""
    hidden: int = 0
    most_sources: int = 2
    """Of one mechanism."""


LEVELS = (
    # With only three species, a guessed chain would be right too often.
    Level(4, 3, par=10, most_sources=1),
    Level(4, 4, par=12, most_sources=1),
    Level(4, 4, par=12),
    Level(5, 5, par=13, unusual=1, hidden=0),
    Level(5, 5, par=13, unusual=2, hidden=1),
    Level(6, 7, par=15, unusual=3, hidden=1),
    Level(7, 9, par=18, unusual=5, hidden=2),
    Level(8, 11, par=14, unusual=7, hidden=2),
    Level(9, 12, par=14, unusual=8, hidden=2),
    Level(10, 12, par=14, unusual=9, hidden=2),
)


class Link(NamedTuple):
    """A mechanism in its place."""

    mechanism: Mechanism
    target: str
    sources: Sequence[str]


def _mechanisms(dice: Dice, level: Level, split: Split | None) -> list[Mechanism]:
    """Outside `train`, at least one of the unusual ones occurs in no other split."""
    allowed, unusual = [each for each in UNUSUAL if each.only in (None, split)], list[Mechanism]()
    while level.unusual and not (
        sum(len(each.hidden) for each in unusual) == level.hidden
        and any(each.only == split or split == "train" for each in unusual)
    ):
        unusual = dice.shuffled(allowed)[: level.unusual]
    common = [each for each in COMMON if len(sources_of(each)) <= level.most_sources]
    return dice.shuffled([*unusual, *(dice.pick(common) for _ in range(level.mechanisms - level.unusual))])


def _is_connected(species: Sequence[str], links: Sequence[Link]) -> bool:
    reached = {species[0]}
    for _ in species:
        reached = reached.union(*(ends for each in links if reached & (ends := {each.target, *each.sources})))
    return len(reached) == len(species)


def _wiring(dice: Dice, species: Sequence[str], mechanisms: Sequence[Mechanism]) -> list[Link] | None:
    """Every species is a target before any is twice, and none is the same target's source twice.

    None if no wiring is found, as when two mechanisms of one target need more sources than the cell has.
    """
    for _ in range(_WIRING_ATTEMPTS):
        links = []
        for mechanism, target in zip(mechanisms, dice.shuffled(species) * 2, strict=False):
            others = dice.shuffled(name for name in species if name != target)
            links.append(Link(mechanism, target, others[: len(sources_of(mechanism))]))
        pairs = [(source, each.target) for each in links for source in each.sources]
        if len(set(pairs)) == len(pairs) and _is_connected(species, links):
            return links
    return None


def _signature(species: Sequence[str], links: Sequence[Link]) -> str:
    """A text that equal wirings of equal mechanisms share, whatever their species are called."""
    numberings = (dict(zip(order, range(len(order)), strict=True)) for order in permutations(species))
    return repr(
        min(
            sorted(
                (each.mechanism.name, number[each.target], sorted(map(number.__getitem__, each.sources)))
                for each in links
            )
            for number in numberings
        )
    )


def world_of(dice: Dice, species: Sequence[str], links: Sequence[Link], par: int) -> World[Network]:
    """The world of some mechanisms in their places, with drawn levels, time scales and constants."""
    rest, scale = (
        {name: rounded(dice.log_uniform(*_RESTING_LEVELS), 2) for name in species},
        dice.log_uniform(*_TIME_SCALES),
    )
    cell = Cell(
        dice,
        rest,
        {name: scale * dice.log_uniform(1 / _TIME_SCALE_SPREAD, _TIME_SCALE_SPREAD) for name in species},
    )
    for each in links:
        cell.add(*each)
    names = sorted({each.mechanism.name for each in links})
    law = cell.network()
    return World(
        tuple(Input(name, 0.0, _HIGHEST_LEVEL) for name in species),
        tuple(map(Output, species)),
        law,
        noise=_RELATIVE_NOISE,
        max_steps=par + _SPARE_PROBES + _STEPS_BESIDE_PROBES,
        par=par,
        max_probes=par + _SPARE_PROBES,
        instrument=Fresh(Gaussian(_NOISE_FLOOR, _RELATIVE_NOISE)),
        given=law.conditions.metadata,
        hint=f"The cell has these kinds of mechanism: {'; '.join(names)}.",
    )


def _draw(dice: Dice, number: int) -> World[Network]:
    level = LEVELS[number - 1]
    species, split = _SPECIES[: level.species], dice.pick(SPLITS) if level.unusual else None
    links = None
    while links is None:
        links = _wiring(dice, species, _mechanisms(dice, level, split))
    # Without unusual mechanisms, a hash of the wiring decides the split.
    return replace(
        world_of(dice, species, links, level.par),
        split=split,
        identity="" if split else _signature(species, links),
    )


_EVERY_SPECIES = (
    "Each species is made at some rate, which may be regulated, and decays in proportion to its level."
)
TASK = Task(
    id="network_world",
    name="Network World",
    difficulty="by level",
    description="A cell's network, found by clamps and knockouts. From level 4 its mechanisms are unlisted.",
    max_steps=max(each.par for each in LEVELS) + _SPARE_PROBES + _STEPS_BESIDE_PROBES,
    draw=_draw,
    reference=lambda: _draw(Dice(b"reference cell"), _REFERENCE_LEVEL),
    declared_kind=NETWORK,
    rubric=RUBRIC,
    levels=len(LEVELS),
    fit=True,
    vocabulary=(
        f"{_EVERY_SPECIES} No species is hidden. A source S may multiply a target X's production by b + S, "
        "b + h(S) or b + 1 - h(S), where h(S) = (S/K)^n/(1 + (S/K)^n) and n is 2, 3 or 4. Two sources may "
        "do so by b + h(S)*h(R), or by b + y/(1 + y) with y = (S/K)^n + (R/L)^n. The reactions are "
        "S -> X: k*S or k*S/(K + S); S + R -> X: k*S*R; and X -> : k*S*X. Each uses up its left side."
    ),
    vocabulary_by_level=dict.fromkeys(
        (number for number, each in enumerate(LEVELS, 1) if each.unusual),
        f"{_EVERY_SPECIES} Unfamiliar mechanisms may occur, which may change its decay too, and up to two "
        "species may be hidden.",
    ),
)
