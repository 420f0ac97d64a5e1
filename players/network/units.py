"""The units in which a network's levels and times are about 1, as the search assumes."""

import re
from collections.abc import Sequence

from ...fitting.clamp_designs import STEADY_DURATION
from ...models import Experiment, Observation

_TIME = "t"


class Units:
    """A cell at rest already has such units. A transient is searched as if its typical levels were rest."""

    def __init__(self, observation: Observation) -> None:
        metadata, species = observation.metadata, observation.available_inputs
        self._is_steady = "rest" in metadata
        levels = metadata["rest" if self._is_steady else "typical"]
        self.typical: dict[str, float] = {name: levels[name] for name in species}
        self.duration: float = metadata.get("duration", STEADY_DURATION)
        self.rest = self.typical if self._is_steady else dict.fromkeys(species, 1.0)
        """The typical levels in these units."""
        self._starts = {f"start {name}": metadata["initial"][name] for name in species if not self._is_steady}

    def _row(self, row: Experiment) -> Experiment:
        units = self.typical | {_TIME: self.duration / STEADY_DURATION}
        inputs = {
            key: value / units.get(key.split()[1], 1.0) for key, value in (self._starts | row.inputs).items()
        }
        series = {
            name: [each / units.get(name, 1.0) for each in own] for name, own in (row.series or {}).items()
        }
        return row.model_copy(update={"inputs": inputs, "series": series})

    def converted(self, log: Sequence[Experiment]) -> Sequence[Experiment]:
        return log if self._is_steady else [*map(self._row, log)]

    def restored(self, target: str, rate: str) -> str:
        """A rate that is written in these units, in the world's own."""
        if self._is_steady:
            return rate
        rate = re.sub(
            r"\w+",
            lambda word: f"({word[0]}/{self.typical[word[0]]})" if word[0] in self.typical else word[0],
            rate,
        )
        return f"{self.typical[target] * STEADY_DURATION / self.duration:.6g}*({rate})"
