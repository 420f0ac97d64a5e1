"""The held-out clamps that a claim must predict, and each output's error under them."""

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
from ..conditions import Conditions
from ..system import Network

GRADED_FACTOR = 6.0  # A graded clamp is a knockout, or within this factor of the typical level.
_STEADY_TOLERANCE = Tolerance(1e-4, is_relative=True, difference_error=1e-2)
_TRANSIENT_TOLERANCE = Tolerance(1e-6, is_relative=True)  # A real model may have sharp switches.
_LEAST_FACTOR = 1.5  # A clamp nearer to rest would change too little to test anything.
_KNOCKOUT_CHANCE = 0.25
_SINGLES_A_SPECIES, _DOUBLES = 3, 24
_FLOOR = 0.05  # Levels are compared as log(level + this share of the typical level).
_LEAST_CHANGE = 0.02  # An output whose RMS change in log level is smaller has nothing to predict.
# A test is near a tipping point if constants that are off by the first move a log level by over the second.
_SLIP, _TIPPING = 0.005, 0.1


def tolerance_of(network: Network) -> Tolerance:
    """How accurately a law or a claim is integrated for grading."""
    return _STEADY_TOLERANCE if network.conditions.is_steady else _TRANSIENT_TOLERANCE


def log_levels(conditions: Conditions, levels: Array) -> Array:
    """Each level's logarithm, which is 0 at the typical level. The first axis is the output.

    A transient's variables need not be concentrations, so there the scale goes on below 0.
    """
    shares = levels / np.reshape([*conditions.typical.values()], (-1,) + (1,) * (levels.ndim - 1))
    shares = np.maximum(shares, 0) if conditions.is_steady else shares
    logs: Array = np.sign(shares) * np.log1p(np.abs(shares) / _FLOOR) - np.log1p(1 / _FLOOR)
    return logs


def _clamps(world: World[Network]) -> list[Clamps]:
    conditions, dice = world.law.conditions, Dice(digest(world.key, "held out"))
    typical, times = conditions.species, conditions.graded_times

    def level(name: str, side: float) -> float:
        if side < 0 and dice.chance(2 * _KNOCKOUT_CHANCE):
            return 0.0
        return rounded(typical[name] * dice.log_uniform(_LEAST_FACTOR, GRADED_FACTOR) ** side)

    held = [
        {name: level(name, side)} for name in typical for side in (1, -1, dice.sign())[:_SINGLES_A_SPECIES]
    ]
    for _ in range(_DOUBLES if len(typical) > 2 else 0):
        held.append({name: level(name, dice.sign()) for name in dice.shuffled(typical)[:2]})
    # Only another start tests a species that nothing else acts on.
    started = (
        [] if conditions.is_steady else [{name: level(name, side)} for name in typical for side in (1, -1)]
    )
    return [
        *(Clamps(each, {}, (), times) for each in held),
        *(Clamps({}, each, (), times) for each in started),
    ]


@dataclass(frozen=True, slots=True)
class GradedClamps:
    """The tests of one world."""

    runs: list[Clamps]
    levels: Array
    """The law's `log_levels` as (output, run, time)."""
    counts: NDArray[np.bool_]
    """In the same shape: the output is free, and the run is far from a tipping point."""
    sizes: Array
    """The mean square of the change that there is to predict, as (output, run)."""

    def every(self, stride: int) -> Self:
        """A sample of the tests."""
        arrays = self.levels[:, ::stride], self.counts[:, ::stride], self.sizes[:, ::stride]
        return type(self)(self.runs[::stride], *arrays)

    @property
    def _mean_sizes(self) -> Array:
        sizes: Array = self.sizes.sum(axis=1) / np.maximum(self.counts.any(axis=2).sum(axis=1), 1)
        return sizes

    @property
    def is_graded(self) -> NDArray[np.bool_]:
        """For each output, whether any test changes it."""
        return self._mean_sizes > _LEAST_CHANGE**2

    @np.errstate(all="ignore")
    def errors(self, squared_misses: Array) -> Array:
        """Each output's RMS miss over its RMS change, from squared misses as (output, run, time).

        A test's loss is capped at its own change plus the output's mean one. So a few tests that a partial
        claim gets wildly wrong do not undo the many that it gets right.
        """
        caps = self.sizes + self._mean_sizes[:, None]
        losses = np.fmin(np.where(self.counts, squared_misses, 0.0).mean(axis=2), caps)
        errors: Array = np.sqrt(losses.sum(axis=1) / self.sizes.sum(axis=1))
        return errors


@lru_cache(maxsize=32)
@np.errstate(all="ignore")
def _graded(key: WorldKey[Network]) -> GradedClamps:
    law, runs = key.world.law, _clamps(key.world)
    conditions = law.conditions
    signs = np.sign(uniforms(b"slips", len(law.constants), 2) - 0.5)
    slips = 1 + _SLIP * np.hstack([np.zeros((len(signs), 1)), signs])
    variants = np.array([*law.constants.values()])[:, None] * slips
    undisturbed = Clamps({}, {}, (), conditions.graded_times)
    logs = log_levels(conditions, law.courses([*runs, undisturbed], tolerance_of(law), variants=variants))
    levels = logs[:, 0, :-1]
    is_safe = np.abs(logs[:, 1:, :-1] - logs[:, :1, :-1]).max(axis=(0, 1)) <= _TIPPING
    # An oscillation drifts out of phase in any long run, so a transient's run counts until it tips.
    is_safe = np.logical_and.accumulate(is_safe, axis=1)
    is_safe &= is_safe[:, -1:] | (not conditions.is_steady)
    is_free = np.array([[name not in each.hold for each in runs] for name in law.outputs], dtype=bool)
    counts = is_safe & is_free[:, :, None]
    # Neither standing still nor ignoring the clamps may earn anything, so the nearer one is the measure.
    plain = log_levels(conditions, law.starts(runs))[:, :, None], logs[:, 0, -1:]
    still, unmoved = (np.where(counts, np.nan_to_num(levels - each) ** 2, 0.0).mean(axis=2) for each in plain)
    sizes = np.where((still.sum(axis=1) < unmoved.sum(axis=1))[:, None], still, unmoved)
    return GradedClamps(runs, levels, counts, sizes)


def graded_clamps(world: World[Network]) -> GradedClamps:
    """The world's held-out clamps. They are cached, since the fairness checks of a reset need them too."""
    return _graded(WorldKey.of(world))
