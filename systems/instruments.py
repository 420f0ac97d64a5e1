"""Instruments, which turn a true value into the noisy reading that the agent sees.

Faults are wrappers, in any order: `Glitches(Fresh(Gaussian(1e-9, relative=0.01)), share=0.03)`.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from .dice import Dice, digest, normal, rounded, rounded_like

_DIGITS = 12  # The significant digits of a reading without noise.
_LEAST_GLITCH_UNIT = 0.01  # Without noise, glitches are measured in this share of the value.
# A wandering zero is a slow wave and a faster one. Each has a share of the size and a range of frequencies.
_SLOW_SHARE, _SLOW_FREQUENCIES = 0.8, (1.0, 1.5)
_FAST_SHARE, _FAST_FREQUENCIES = 0.2, (2.0, 4.0)


class Occasion(NamedTuple):
    """All that a reading's noise may depend on, so that an episode replays."""

    key: bytes
    """It is particular to the world, and to the value's index in the reading."""
    settings: Mapping[str, float]
    place: int
    """How many experiments came before it. Negative for a reading from before the episode."""


class Instrument(ABC):
    """A subclass supplies `accuracy`, `read` and `deviation`."""

    @property
    @abstractmethod
    def accuracy(self) -> str:
        """Completes "returns a reading with …" in the briefing."""

    @abstractmethod
    def read(self, value: float, occasion: Occasion) -> float: ...

    @abstractmethod
    def deviation(self, value: float) -> float:
        """The standard deviation of an ordinary reading of that value."""

    def is_saturated(self, reading: float) -> bool:
        """Whether a reading is an end of the scale, and so only a bound on the value."""
        return False

    def scaled(self, multiple: float) -> Self:
        """The same with a multiple of its noise."""
        return self

    @property
    def facts(self) -> dict[str, Any]:
        """`metadata.instrument`. The agent sees it, so it holds nothing that depends on the law."""
        return {}

    @property
    def warnings(self) -> tuple[str, ...]:
        """What the briefing says of its faults."""
        return ()

    @property
    def is_fresh(self) -> bool:
        return bool(self.facts.get("fresh_noise"))

    @property
    def description(self) -> str:
        repeats = "a repeat is a new reading" if self.is_fresh else "the same inputs give the same reading"
        is_unsteady = not self.is_fresh and self.facts.get("wandering_zero")
        return "; ".join([self.accuracy, *([] if is_unsteady else [repeats]), *self.warnings])

    @property
    def fingerprint(self) -> str:
        """Differs for instruments that differ, in what the agent is not told too."""
        return repr((type(self).__name__, self.accuracy))


@dataclass(frozen=True)
class Gaussian(Instrument):
    """Noise that is a function of the settings. With a `relative` part, `noise` is its floor."""

    noise: float
    relative: float | None = None

    @property
    def accuracy(self) -> str:
        if not self.relative:
            return f"Gaussian noise of {self.noise:g}" if self.noise else "no noise"
        floor = f", and of {self.noise:g} near zero" if self.noise else ""
        return f"Gaussian noise of {100 * self.relative:g}% of its value{floor}"

    @property
    def facts(self) -> dict[str, Any]:
        return {"relative": self.relative, "floor": self.noise} if self.relative is not None else {}

    @property
    def fingerprint(self) -> str:
        return f"Gaussian(noise={self.noise!r}, relative={self.relative or 0.0!r})"

    def read(self, value: float, occasion: Occasion) -> float:
        deviation = self.deviation(value)
        if not 0 < deviation < math.inf:
            return rounded(value, _DIGITS)
        reading = value + deviation * normal(occasion.key, occasion.settings.values())
        # Digits far below the noise would only cost the agent tokens. Their count must not show the value.
        return rounded_like(reading, self.deviation(reading), more_places=2)

    def deviation(self, value: float) -> float:
        return math.hypot(self.noise, self.relative * value) if self.relative else self.noise

    def scaled(self, multiple: float) -> Self:
        relative = self.relative and rounded(self.relative * multiple, _DIGITS)
        return replace(self, noise=rounded(self.noise * multiple, _DIGITS), relative=relative)


@dataclass(frozen=True)
class Wrapper(Instrument):
    """Behaves as the instrument inside it, until a subclass says otherwise."""

    inner: Instrument

    @property
    def accuracy(self) -> str:
        return self.inner.accuracy

    @property
    def facts(self) -> dict[str, Any]:
        return self.inner.facts

    @property
    def warnings(self) -> tuple[str, ...]:
        return self.inner.warnings

    @property
    def fingerprint(self) -> str:
        return repr((type(self).__name__, vars(self) | {"inner": self.inner.fingerprint}))

    def read(self, value: float, occasion: Occasion) -> float:
        return self.inner.read(value, occasion)

    def deviation(self, value: float) -> float:
        return self.inner.deviation(value)

    def is_saturated(self, reading: float) -> bool:
        return self.inner.is_saturated(reading)

    def scaled(self, multiple: float) -> Self:
        return replace(self, inner=self.inner.scaled(multiple))


def _afresh(occasion: Occasion) -> Occasion:
    """The place counts as one more setting, so whatever noise depends on the settings is new."""
    return occasion._replace(settings={**occasion.settings, "": occasion.place})


@dataclass(frozen=True)
class Fresh(Wrapper):
    """A repeated experiment is a replicate: its noise depends on its place in the episode."""

    @property
    def facts(self) -> dict[str, Any]:
        return self.inner.facts | {"fresh_noise": True}

    def read(self, value: float, occasion: Occasion) -> float:
        return self.inner.read(value, _afresh(occasion))


@dataclass(frozen=True)
class Glitches(Wrapper):
    """A `share` of the readings are wild, to either side."""

    share: float
    sizes: tuple[float, float] = (10.0, 100.0)
    """In standard deviations, drawn log-uniformly. The agent is not told."""

    @property
    def facts(self) -> dict[str, Any]:
        return self.inner.facts | {"glitches": self.share}

    @property
    def warnings(self) -> tuple[str, ...]:
        return *self.inner.warnings, f"about {100 * self.share:g}% of readings are glitches, far off"

    def read(self, value: float, occasion: Occasion) -> float:
        settings = (_afresh(occasion) if self.is_fresh else occasion).settings
        dice = Dice(digest(occasion.key, "glitch", repr([each + 0.0 for each in settings.values()])))
        if dice.chance(self.share):
            deviation = self.deviation(value)
            miss = (
                dice.sign() * dice.log_uniform(*self.sizes) * (deviation or _LEAST_GLITCH_UNIT * abs(value))
            )
            if deviation and miss * value < 0:
                # Relative noise divides instead, as a reading near 0 would outweigh all others in a fit.
                miss *= deviation / self.deviation(value - miss)
            value += miss
        return self.inner.read(value, occasion)


@dataclass(frozen=True)
class WanderingZero(Wrapper):
    """An offset that is 0 at the first experiment and moves smoothly with the count of them.

    The agent is told only that it may wander, so with a `size` of 0 a steady instrument looks the same.
    """

    size: float
    """The most that it strays, in the output's units."""
    pace: float = 20.0
    """Within this many experiments it strays by at least half of `size`."""

    @property
    def facts(self) -> dict[str, Any]:
        return self.inner.facts | {"wandering_zero": True}

    @property
    def warnings(self) -> tuple[str, ...]:
        return *self.inner.warnings, "its zero may wander from one experiment to the next"

    def offset(self, key: bytes, place: int) -> float:
        dice = Dice(digest(key, "zero"))
        phase = math.pi / 2 * place / self.pace
        slow = _SLOW_SHARE * math.sin(phase * dice.uniform(*_SLOW_FREQUENCIES))
        fast = _FAST_SHARE * dice.sign() * math.sin(phase * dice.uniform(*_FAST_FREQUENCIES))
        return self.size * dice.sign() * (slow + fast)

    def read(self, value: float, occasion: Occasion) -> float:
        return self.inner.read(value + self.offset(occasion.key, occasion.place), occasion)


@dataclass(frozen=True)
class Saturating(Wrapper):
    """A sensor that sticks at the ends of its scale, where its readings lose their noise.

    The agent is not told the ends, so a sound sensor looks the same until a reading is marked as saturated.
    """

    low: float = -math.inf
    high: float = math.inf

    @property
    def facts(self) -> dict[str, Any]:
        return self.inner.facts | {"saturates": True}

    @property
    def warnings(self) -> tuple[str, ...]:
        return *self.inner.warnings, "the sensor may saturate, and then shows the end of its scale"

    def is_saturated(self, reading: float) -> bool:
        return reading in (self.low, self.high) or self.inner.is_saturated(reading)

    def read(self, value: float, occasion: Occasion) -> float:
        reading = self.inner.read(value, occasion)
        return min(self.high, max(self.low, reading)) if math.isfinite(reading) else reading
