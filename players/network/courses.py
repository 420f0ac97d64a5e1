"""The time courses of every species in every experiment, on which one rate at a time can be tried."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.interpolate import PchipInterpolator

from ...equations import Array
from ...models import Experiment
from .terms import Rate

_TIME = "t"
_STEPS_A_GAP = 3  # Between two times at which anything was read.
_SWEEPS = 2  # Estimates of unmeasured species pass this often through the network.


def follow(start: Array, production: Array, decay: Array, steps: Array) -> Array:
    """Solve dx/dt = production - decay*x, where both are constant in each step. Time is the last axis."""
    kept = np.exp(-decay * steps)
    levels: Array = production / decay * (1 - kept)
    for step in range(len(steps)):
        levels[..., step] += kept[..., step] * start
        start = levels[..., step]
    return levels


class Courses:
    """A measured species is interpolated, and any other is at rest until `estimate` knows better."""

    def __init__(self, rest: Mapping[str, float], log: Sequence[Experiment]) -> None:
        series = [row.series or {} for row in log]
        times = np.unique([0.0, *(time for each in series for time in each[_TIME])])
        places = np.arange((len(times) - 1) * _STEPS_A_GAP + 1) / _STEPS_A_GAP
        edges = np.interp(places, np.arange(len(times)), times)
        self.rest, self.steps = rest, np.diff(edges)
        self._resting = {name: np.array(level) for name, level in rest.items()}
        self.starts: dict[str, Array] = {}
        self.levels: dict[str, Array] = {}
        """As (run, step), in the middle of each step."""
        self.readings: dict[str, Array] = {}
        """As (run, step), at the end of each step, with NaN where there is none."""
        self._is_unknown = {}
        for name, level in rest.items():
            held = [row.inputs.get(f"hold {name}") for row in log]
            starts = [row.inputs.get(f"hold {name}", row.inputs.get(f"start {name}", level)) for row in log]
            self.starts[name] = np.array(starts)
            self.levels[name] = np.outer(starts, np.ones_like(self.steps))
            self.readings[name] = np.full_like(self.levels[name], np.nan)
            self._is_unknown[name] = np.array([each is None for each in held])
            for run, own in enumerate(series):
                if name in own and held[run] is None:
                    curve = PchipInterpolator([0.0, *own[_TIME]], [starts[run], *own[name]])
                    self.levels[name][run] = curve(np.minimum(edges[1:] - self.steps / 2, own[_TIME][-1]))
                    self.readings[name][run, np.searchsorted(edges, own[_TIME]) - 1] = own[name]
                    self._is_unknown[name][run] = False

    @np.errstate(all="ignore")
    def basal(self, target: str, rate: Rate) -> Array:
        """The production that keeps the target at rest."""
        production, decay = rate.flows(self._resting)
        return decay * self.rest[target] - production

    @np.errstate(all="ignore")
    def estimate(self, rates: Mapping[str, Rate]) -> None:
        """Fill in the species that were neither held nor measured, from their rates."""
        for name, rate in [*rates.items()] * _SWEEPS:
            production, decay, _ = np.broadcast_arrays(*rate.flows(self.levels), self.levels[name])
            ends = follow(self.starts[name], production + self.basal(name, rate), decay, self.steps)
            middles = (ends + np.column_stack([self.starts[name], ends[:, :-1]])) / 2
            is_unknown = self._is_unknown[name]
            self.levels[name][is_unknown] = np.maximum(middles[is_unknown], 0.0)
