"""`Clamps`: one experiment on a network, and its flat form as a probe."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

from ..system import Probe

HOLD, START, MEASURE, TIMES = "hold", "start", "measure", "times"


class Clamps(NamedTuple):
    """Species that neither `hold` nor `start` names begin at their initial levels."""

    hold: Mapping[str, float]
    start: Mapping[str, float]
    measure: Sequence[str]
    times: Sequence[float]
    """In rising order."""

    @classmethod
    def of(cls, probe: Probe) -> Self:
        parts: dict[str, dict[str, float]] = {HOLD: {}, START: {}, MEASURE: {}, TIMES: {}}
        for key, value in probe.items():
            part, _, name = key.partition(" ")
            parts[part][name] = value
        return cls(parts[HOLD], parts[START], [*parts[MEASURE]], [*parts[TIMES].values()])

    def probe(self, species: Sequence[str]) -> dict[str, float]:
        """Keys such as `hold A`, `measure C` and `times 1`, with the species in their order."""
        parts = {HOLD: self.hold, START: self.start, MEASURE: dict.fromkeys(self.measure, 1.0)}
        named = {
            f"{part} {name}": own[name] for part, own in parts.items() for name in species if name in own
        }
        return named | {f"{TIMES} {number}": time for number, time in enumerate(self.times, 1)}

    def initial(self, undisturbed: Mapping[str, float]) -> dict[str, float]:
        """Each visible species' level as the experiment begins."""
        return {**undisturbed, **self.start, **self.hold}
