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

REST = "rest"
"""The key of the visible species' resting levels, in `metadata`."""
HIDDEN_START = 1.0  # Where a hidden species begins to settle, unless its start is given.
_SETTLING_TIME = 2000.0
_PADDING = 1e-3  # A run with fewer times than others of its batch goes on in gaps of this length.
_ACCURATE = Tolerance(1e-6, is_relative=True)
# It is not relative, since a hidden species may come to rest at 0.
_SETTLING = Tolerance(1e-7, difference_error=1e-2)


def _is_free(name: str) -> str:
    return f"free {name}"


@dataclass(frozen=True)
class Network(System):
    """A law or a claim. Before each experiment its hidden species settle while the visible ones rest."""

    motion: Motion
    """The rates of the visible species and then of the hidden ones, without any clamp."""
    rest: Mapping[str, float]
    work: float = WORK
    """The compute budget of one batch of experiments. That of a single one is its motion's."""

    @property
    def constants(self) -> Mapping[str, float]:
        return self.motion.constants

    def with_constants(self, constants: Mapping[str, float]) -> "Network":
        return replace(self, motion=replace(self.motion, constants=constants))

    @cached_property
    def regulators(self) -> dict[str, list[str]]:
        """For each visible species, the others that its rate depends on, directly or through hidden ones."""
        return regulators_of({name: variables(rate) for name, rate in self.motion.rates.items()}, self.rest)

    @cached_property
    def _tape(self) -> Tape:
        rates = [
            Op("where", (Var(_is_free(name)), rate, Num(0.0))) if name in self.rest else rate
            for name, rate in self.motion.rates.items()
        ]
        return Tape([*self.motion.rates, TIME], [*rates, Num(1.0)])

    def _followed(
        self,
        runs: Sequence[Clamps],
        hidden: Array,
        constants: Values,
        tolerance: Tolerance,
        budget: ComputeBudget,
    ) -> Array:
        """Every species as (species, variant, run, time). `hidden` starts are as (species, variant)."""
        gaps = np.full((len(runs), max(len(each.times) for each in runs)), _PADDING)
        for row, each in zip(gaps, runs, strict=True):
            row[: len(each.times)] = np.diff(each.times, prepend=0.0)
        start = np.zeros((len(self.motion.rates) + 1, hidden.shape[1], len(runs)))
        start[: len(self.rest)] = np.array([[*each.initial(self.rest).values()] for each in runs]).T[:, None]
        start[len(self.rest) : -1] = hidden[:, :, None]
        free = {
            _is_free(name): np.array([float(name not in each.hold) for each in runs]) for name in self.rest
        }
        return integrate(self._tape, {**constants, **free}, start, gaps, tolerance, budget).states

    @cached_property
    def _hidden_tape(self) -> Tape:
        hidden = [*self.motion.starts]
        return Tape([*hidden, TIME], [*(self.motion.rates[name] for name in hidden), Num(1.0)])

    def _settled(self, constants: Values, budget: ComputeBudget) -> Array:
        """The hidden species at rest, as (species, variant)."""
        variants = np.broadcast_shapes((1, 1), *{np.shape(each) for each in constants.values()})[0]
        values, start = {**self.rest, **constants}, np.zeros((len(self.motion.starts) + 1, variants, 1))
        if not self.motion.starts:
            return start[:-1, :, 0]
        for row, tree in zip(start[:-1], self.motion.starts.values(), strict=True):
            row[:] = tree.compute({**values, TIME: 0.0}, OPERATIONS)
        gaps = np.array([[_SETTLING_TIME]])
        return integrate(self._hidden_tape, values, start, gaps, _SETTLING, budget).states[:, :, 0, 0]

    @property
    @np.errstate(all="ignore")
    def hidden_rest(self) -> Array:
        return self._settled(self.constants, ComputeBudget(self.work))[:, 0]

    @np.errstate(all="ignore")
    def courses(
        self,
        runs: Sequence[Clamps],
        tolerance: Tolerance = _ACCURATE,
        budget: ComputeBudget | None = None,
        variants: Array | None = None,
    ) -> Array:
        """The visible species as (species, variant, run, time), with NaN where a run cannot be followed.

        `variants` has a row of values for each constant, in place of the network's own. They must be close
        together, since all take the steps of the first.
        """
        budget, constants = budget or ComputeBudget(self.work), dict[str, float | Array](self.constants)
        if variants is not None:
            constants = dict(zip(self.constants, variants[:, :, None], strict=True))
        hidden = self._settled(constants, budget)
        return self._followed(runs, hidden, constants, tolerance, budget)[: len(self.rest)]

    def measured(self, runs: Sequence[Clamps], courses: Array) -> Array:
        """The values that the runs read of those `courses`, one run after another, as (variant, value)."""
        index = {name: place for place, name in enumerate(self.rest)}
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
        return self.motion.fingerprint(names) + repr(dict(self.rest)).encode()
