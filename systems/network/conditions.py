"""`Conditions`: where a network's experiments begin, and its scales of level and time. All are public."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from ...errors import OptionsError
from ...fitting.clamp_designs import STEADY_DURATION
from ..apparatus import Apparatus
from ..dice import rounded
from ..motion.system.law import observables_of

REST = "rest"
"""The key in `metadata` of a steady cell's resting levels."""
INITIAL, TYPICAL, DURATION = "initial", "typical", "duration"
"""The keys that a transient has in its place."""
_GRADED_SHARES = tuple(0.5**halvings for halvings in reversed(range(8)))  # Of the duration.


def _levels(apparatus: Apparatus, key: str) -> dict[str, float]:
    given, outputs = apparatus.given.get(key), apparatus.names.outputs
    if not (isinstance(given, Mapping) and all(isinstance(given.get(name), int | float) for name in outputs)):
        raise OptionsError(f"A network needs metadata.{key}, with a level for each output.")
    return {name: given[name] for name in outputs}


@dataclass(frozen=True)
class Conditions:
    """A cell is either steady, and rests until it is disturbed, or a transient that moves from its start."""

    initial: Mapping[str, float]
    """Each output's level as an experiment begins that sets nothing."""
    typical: Mapping[str, float]
    """Graded clamps are multiples of these levels, none of which is 0."""
    duration: float
    """The last graded time."""
    is_steady: bool = False
    observables: tuple[str, ...] = ()

    @classmethod
    def at_rest(cls, rest: Mapping[str, float]) -> Self:
        return cls(rest, rest, STEADY_DURATION, is_steady=True)

    @classmethod
    def of(cls, apparatus: Apparatus) -> Self:
        if INITIAL not in apparatus.given:
            return cls.at_rest(_levels(apparatus, REST))
        duration, typical = apparatus.given.get(DURATION), _levels(apparatus, TYPICAL)
        if not (isinstance(duration, int | float) and duration > 0 and all(typical.values())):
            raise OptionsError(f"A network's metadata.{DURATION} must be above 0, and no {TYPICAL} level 0.")
        return cls(_levels(apparatus, INITIAL), typical, duration, False, observables_of(apparatus.names))

    @property
    def metadata(self) -> dict[str, Any]:
        """What `of` reads."""
        if self.is_steady:
            return {REST: self.initial}
        return {INITIAL: self.initial, TYPICAL: self.typical, DURATION: self.duration}

    @property
    def species(self) -> dict[str, float]:
        """The typical level of each output that an experiment can set."""
        return {name: level for name, level in self.typical.items() if name not in self.observables}

    @property
    def graded_times(self) -> tuple[float, ...]:
        return tuple(rounded(self.duration * share, 12) for share in _GRADED_SHARES)

    def renamed(self, names: Mapping[str, str]) -> Self:
        initial, typical = (
            {names[name]: each[name] for name in each} for each in (self.initial, self.typical)
        )
        observables = tuple(names[name] for name in self.observables)
        return type(self)(initial, typical, self.duration, self.is_steady, observables)
