"""The held-out clamps that a claim must predict, and each species' error under them."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ....equations import Array
from ...dice import Dice, digest, rounded, uniforms
from ...motion.system.integrator import Tolerance
from ...world import World, WorldKey
from ..clamps import Clamps
from ..system import Network

GRADED_TIMES = (0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0)
GRADED_FACTOR = 6.0  # A graded clamp is a knockout, or within this factor of the resting level.
TOLERANCE = Tolerance(1e-4, is_relative=True, difference_error=1e-2)
_LEAST_FACTOR = 1.5  # A clamp nearer to rest would change too little to test anything.
_KNOCKOUT_CHANCE = 0.25
_SINGLES_A_SPECIES, _DOUBLES = 3, 24
_FLOOR = 0.05  # Levels are compared as log(level + this share of the resting level).
_LEAST_CHANGE = 0.02  # A species whose RMS change in log level is smaller has nothing to predict.
# A test is near a tipping point if constants that are off by the first move a log level by over the second.
_SLIP, _TIPPING = 0.005, 0.1


def log_change(network: Network, levels: Array) -> Array:
    """Each level's logarithm relative to rest. The first axis is the species."""
    rest = np.reshape([*network.rest.values()], (-1,) + (1,) * (levels.ndim - 1))
    change: Array = np.log((np.maximum(levels, 0) / rest + _FLOOR) / (1 + _FLOOR))
    return change


def _clamps(world: World[Network]) -> list[Clamps]:
    rest, dice = world.law.rest, Dice(digest(world.key, "held out"))

    def level(name: str, side: float) -> float:
        if side < 0 and dice.chance(2 * _KNOCKOUT_CHANCE):
            return 0.0
        return rounded(rest[name] * dice.log_uniform(_LEAST_FACTOR, GRADED_FACTOR) ** side)

    held = [{name: level(name, side)} for name in rest for side in (1, -1, dice.sign())[:_SINGLES_A_SPECIES]]
    for _ in range(_DOUBLES if len(rest) > 2 else 0):
        held.append({name: level(name, dice.sign()) for name in dice.shuffled(rest)[:2]})
    return [Clamps(each, {}, (), GRADED_TIMES) for each in held]


@dataclass(frozen=True, slots=True)
class GradedClamps:
    """The tests of one world."""

    runs: list[Clamps]
    changes: Array
    """The law's `log_change` as (species, run, time). It is 0 where a test does not count."""
    counts: NDArray[np.bool_]
    """As (species, run): the species is free, and the run is far from a tipping point."""

    def every(self, stride: int) -> Self:
        """A sample of the tests."""
        return type(self)(self.runs[::stride], self.changes[:, ::stride], self.counts[:, ::stride])

    @property
    def _sizes(self) -> Array:
        """The mean square of each change, as (species, run)."""
        sizes: Array = (self.changes**2).mean(axis=2)
        return sizes

    @property
    def is_graded(self) -> NDArray[np.bool_]:
        """For each species, whether any clamp changes it."""
        return np.asarray(self._sizes.sum(axis=1) > _LEAST_CHANGE**2 * np.maximum(self.counts.sum(axis=1), 1))

    @np.errstate(all="ignore")
    def errors(self, squared_misses: Array) -> Array:
        """Each species' RMS miss over its RMS change, from mean squared misses as (species, run).

        A test's loss is capped at its own change plus the species' mean one. So a few tests that a partial
        claim gets wildly wrong do not undo the many that it gets right.
        """
        sizes = self._sizes
        caps = sizes + (sizes.sum(axis=1) / np.maximum(self.counts.sum(axis=1), 1))[:, None]
        losses = np.fmin(squared_misses, caps) * self.counts
        errors: Array = np.sqrt(losses.sum(axis=1) / sizes.sum(axis=1))
        return errors


@lru_cache(maxsize=32)
@np.errstate(all="ignore")
def _graded(key: WorldKey[Network]) -> GradedClamps:
    law, runs = key.world.law, _clamps(key.world)
    signs = np.sign(uniforms(b"slips", len(law.constants), 2) - 0.5)
    slips = 1 + _SLIP * np.hstack([np.zeros((len(signs), 1)), signs])
    courses = law.courses(runs, TOLERANCE, variants=np.array([*law.constants.values()])[:, None] * slips)
    changes = log_change(law, courses)
    is_steady = np.abs(changes[:, 1:] - changes[:, :1]).max(axis=(0, 1, 3)) <= _TIPPING
    counts = is_steady & np.array([[name not in each.hold for each in runs] for name in law.rest])
    return GradedClamps(runs, np.where(counts[:, :, None], changes[:, 0], 0.0), counts)


def graded_clamps(world: World[Network]) -> GradedClamps:
    """The world's held-out clamps. They are cached, since the fairness checks of a reset need them too."""
    return _graded(WorldKey.of(world))
