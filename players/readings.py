"""An episode's readings as arrays, and the bench at which a player takes them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..environment import Environment
from ..equations import Array, Names, Node, to_text
from ..models import Experiment, Form, Observation

# Noise-free readings are taken to be this exact, which leaves room for rounding in the fits.
_FINEST = 1e-6


@dataclass(frozen=True)
class Readings:
    """`x` has a row for each input and `y` a row for each output. Each column is one experiment."""

    names: Names
    low: Array
    high: Array
    noise: float
    x: Array
    y: Array

    @classmethod
    def of(cls, observation: Observation, log: Sequence[Experiment] | None = None) -> "Readings":
        """The readings of the log, by default the observation's own. A repeated probe counts once."""
        inputs, outputs = tuple(observation.available_inputs), tuple(observation.available_outputs)
        rows = {
            tuple(row.inputs[name] for name in inputs): [row.outputs[name] for name in outputs]
            for row in (observation.experiment_log if log is None else log)
        }
        low, high = np.array([observation.input_ranges[name] for name in inputs], dtype=float).T
        x = np.array(list(rows), dtype=float).reshape(-1, len(inputs)).T
        y = np.array(list(rows.values()), dtype=float).reshape(-1, len(outputs)).T
        return cls(Names(inputs, outputs), low, high, observation.noise, x, y)

    def __len__(self) -> int:
        return int(self.x.shape[1])

    @cached_property
    def sigma(self) -> Array:
        """The standard deviation of a reading of each output, never 0."""
        size = np.abs(self.y).max(axis=1, initial=0.0)
        sigma: Array = np.maximum(self.noise, _FINEST * np.where(size > 0, size, 1.0))
        return sigma

    def only(self, output: int) -> "Readings":
        """The readings of one output."""
        names = Names(self.names.inputs, self.names.outputs[output : output + 1])
        return replace(self, names=names, y=self.y[output : output + 1])

    def short_of(self, blind: Array) -> "Readings":
        """The same with a range cut back to its readings, if that leaves out every point that gave none."""
        if not (blind.size and len(self)):
            return self
        first, last = self.x.min(axis=1), self.x.max(axis=1)
        under, over = blind < first[:, None], blind > last[:, None]
        is_cut = (under | over).all(axis=1) & (first < last)
        low, high = (
            np.where(is_cut & under.any(axis=1), first, self.low),
            np.where(is_cut & over.any(axis=1), last, self.high),
        )
        return replace(self, low=low, high=high)

    def named(self, points: Array) -> dict[str, Array]:
        return dict(zip(self.names.inputs, points, strict=True))


class Bench:
    """An episode under way. It keeps its own log, so that it works under `log=latest` too."""

    def __init__(self, env: Environment, observation: Observation) -> None:
        self._env = env
        self._log = {row.step: row for row in observation.experiment_log}
        self.observation = observation
        self.blind = np.zeros((len(observation.available_inputs), 0))
        """The points where the instruments gave no reading."""
        self.readings = Readings.of(observation)
        self.inputs = len(observation.available_inputs)
        form = observation.metadata.get("form")
        self.told = Form.model_validate(form) if form else None

    @property
    def spare_steps(self) -> int:
        """The steps that may be spent before the one that submits."""
        return 0 if self.observation.done else self.observation.steps_remaining - 1

    @property
    def probes_left(self) -> int:
        return min(self.observation.probes_remaining, self.spare_steps)

    def act(self, action_type: str, **fields: Any) -> None:
        self.observation = self._env.step({"action_type": action_type, **fields})
        self._log |= {row.step: row for row in self.observation.experiment_log}

    def probe(self, points: Array) -> None:
        """Run an experiment at each column, as far as the budget goes."""
        for point in points.T[: self.probes_left].tolist():
            self.act("run_experiment", inputs=dict(zip(self.readings.names.inputs, point, strict=True)))
            if self.observation.error:
                self.blind = np.column_stack([self.blind, point])
        self.readings = Readings.of(self.observation, list(self._log.values())).short_of(self.blind)

    def equations(self, trees: Sequence[Node]) -> Mapping[str, str]:
        """The fields of an action that states one tree for each output."""
        lines = [
            f"{name} = {to_text(tree)}" for name, tree in zip(self.readings.names.outputs, trees, strict=True)
        ]
        if len(lines) == 2:
            return {"equation": lines[0], "equation_secondary": lines[1]}
        return {"equation": "; ".join(lines)}

    def submit(self, trees: Sequence[Node]) -> str | None:
        """End the episode. Returns why the claim was refused, if it was."""
        self.act("submit", **self.equations(trees))
        return self.observation.error.message if self.observation.error else None
