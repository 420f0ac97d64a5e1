"""`Network`: the rates of a cell's species, and their time courses under clamps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...equations import Array, Names, Node, Num, Op, Values, Var, variables
from ...equations.tree import OPERATIONS
from ...fitting.clamp_designs import regulators_of
from ...models import Form
from ..apparatus import Output
from ..motion.system.integrator import ComputeBudget, Tolerance, integrate
from ..motion.system.law import TIME, WORK, Motion
from ..motion.system.tape import Tape
from ..system import Probe, System, Typeset
from .clamps import Clamps
from .conditions import Conditions

HIDDEN_START = 1.0  # Where a hidden species begins, unless its start is given.
TRANSIENT_WORK = 1.5e9
"""The compute budget of a transient, which may be stiff. A claim gets the same, so the law can be claimed."""
_SETTLING_TIME = 2000.0
_PADDING = 1e-5  # A run with fewer times than others of its batch goes on in this share of the duration.
_ACCURATE = Tolerance(1e-6, is_relative=True)
# It is not relative, since a hidden species may come to rest at 0.
_SETTLING = Tolerance(1e-7, difference_error=1e-2)


def _is_free(name: str) -> str:
    return f"free {name}"


@dataclass(frozen=True)
class Network(System):
    """A law or a claim. In a steady cell, its hidden species settle before each experiment."""

    motion: Motion
    """The right sides of the outputs and then of the hidden species, without any clamp."""
    conditions: Conditions
    work: float = WORK
    """The compute budget of one batch of experiments. That of a single one is its motion's."""

    @property
    def constants(self) -> Mapping[str, float]:
        return self.motion.constants

    def with_constants(self, constants: Mapping[str, float]) -> "Network":
        return replace(self, motion=self.motion.with_constants(constants))

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.motion.measured

    @property
    def rest(self) -> Mapping[str, float]:
        """The resting levels, if the cell is steady."""
        return self.conditions.initial

    @cached_property
    def regulators(self) -> dict[str, list[str]]:
        """For each output, the other visible species that it depends on, directly or through hidden ones."""
        uses = {name: variables(rate) for name, rate in self.motion.rates.items()}
        return regulators_of(uses, self.outputs)

    @cached_property
    def _tape(self) -> Tape:
        species = self.conditions.species
        rates = [
            Op("where", (Var(_is_free(name)), rate, Num(0.0))) if name in species else rate
            for name, rate in self.motion.derivatives.items()
        ]
        return Tape([*self.motion.rates, TIME], [*rates, Num(1.0)])

    @cached_property
    def _hidden_tape(self) -> Tape:
        hidden = [*self.motion.starts]
        return Tape([*hidden, TIME], [*(self.motion.rates[name] for name in hidden), Num(1.0)])

    def _hidden_starts(self, constants: Values, budget: ComputeBudget) -> Array:
        """The hidden species as an experiment begins, as (species, variant, 1)."""
        variants = np.broadcast_shapes((1, 1), *{np.shape(each) for each in constants.values()})[0]
        values = {**self.conditions.initial, **constants}
        start = np.zeros((len(self.motion.starts) + 1, variants, 1))
        for row, tree in zip(start[:-1], self.motion.starts.values(), strict=True):
            row[:] = tree.compute({**values, TIME: 0.0}, OPERATIONS)
        if not (self.motion.starts and self.conditions.is_steady):
            return start[:-1]
        gaps = np.array([[_SETTLING_TIME]])
        return integrate(self._hidden_tape, values, start, gaps, _SETTLING, budget).states[..., 0]

    @property
    @np.errstate(all="ignore")
    def hidden_rest(self) -> Array:
        return self._hidden_starts(self.constants, ComputeBudget(self.work))[:, 0, 0]

    def _starts(self, runs: Sequence[Clamps], hidden: Array) -> Array:
        """Every variable and then time, as (variable, variant, run)."""
        start, outputs = np.zeros((len(self.motion.rates) + 1, hidden.shape[1], len(runs))), len(self.outputs)
        for index, each in enumerate(runs):
            start[:outputs, :, index].T[:] = [*each.initial(self.conditions.initial).values()]
        start[outputs:-1] = hidden
        return start

    @np.errstate(all="ignore")
    def starts(self, runs: Sequence[Clamps]) -> Array:
        """The outputs as the runs begin, as (output, run). An observable follows what they set."""
        start = self._starts(runs, self._hidden_starts(self.constants, ComputeBudget(self.work)))
        self.motion.observe(start[:-1, ..., None], self.constants, np.zeros((len(runs), 1)))
        return start[: len(self.outputs), 0]

    @np.errstate(all="ignore")
    def courses(
        self,
        runs: Sequence[Clamps],
        tolerance: Tolerance = _ACCURATE,
        budget: ComputeBudget | None = None,
        variants: Array | None = None,
    ) -> Array:
        """The outputs as (output, variant, run, time), with NaN where a run cannot be followed.

        `variants` has a row of values for each constant, in place of the network's own. They must be close
        together, since all take the steps of the first.
        """
        budget, values = budget or ComputeBudget(self.work), dict[str, float | Array](self.constants)
        if variants is not None:
            values = dict(zip(self.constants, variants[:, :, None], strict=True))
        start = self._starts(runs, self._hidden_starts(values, budget))
        gaps = np.full(
            (len(runs), max(len(each.times) for each in runs)), _PADDING * self.conditions.duration
        )
        for row, each in zip(gaps, runs, strict=True):
            row[: len(each.times)] = np.diff(each.times, prepend=0.0)
        for name in self.conditions.species:
            values[_is_free(name)] = np.array([float(name not in each.hold) for each in runs])
        states = integrate(self._tape, values, start, gaps, tolerance, budget).states
        self.motion.observe(states, values, gaps)
        return states[: len(self.outputs)]

    def measured(self, runs: Sequence[Clamps], courses: Array) -> Array:
        """The values that the runs read of those `courses`, one run after another, as (variant, value)."""
        index = {name: place for place, name in enumerate(self.outputs)}
        return np.hstack(
            [
                courses[index[name], :, run, : len(each.times)]
                for run, each in enumerate(runs)
                for name in each.measure
            ]
        )

    def at_each(self, points: Sequence[Probe]) -> list[list[float]]:
        if not (runs := [*map(Clamps.of, points)]):
            return []
        ends = np.cumsum([len(each.measure) * len(each.times) for each in runs])
        courses = self.courses(runs, budget=ComputeBudget(min(self.work, self.motion.work * len(runs))))
        return [each.tolist() for each in np.split(self.measured(runs, courses)[0], ends[:-1])]

    def at(self, point: Probe) -> list[float]:
        return self.at_each([point])[0]

    @cached_property
    def _stated(self) -> Motion:
        """The rates, with only those starts that need stating."""
        starts = {name: tree for name, tree in self.motion.starts.items() if tree != Num(HIDDEN_START)}
        return replace(self.motion, starts=starts)

    @property
    def sides(self) -> dict[str, Node]:
        return self._stated.sides

    def written(self, names: Names) -> dict[str, str]:
        return self._stated.written(names)

    def typeset(self, names: Names) -> list[Typeset]:
        return self._stated.typeset(names)

    def form(self, outputs: tuple[Output, ...]) -> Form:
        return self._stated.form(outputs)

    def fingerprint(self, names: Names) -> bytes:
        return self.motion.fingerprint(names) + repr(self.conditions.metadata).encode()

    def renamed(self, inputs: Mapping[str, str]) -> "Network":
        motion = self.motion.renamed(inputs)
        names = dict(zip(self.outputs, motion.measured, strict=True))
        return replace(self, motion=motion, conditions=self.conditions.renamed(names))
