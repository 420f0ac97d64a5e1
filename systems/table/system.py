"""`Table`: the rows of one world, which stand in for its law, and the instrument that hands them out."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ...equations import Array, Names, Num, Op, Var, substitute
from ...errors import MistakeError, OptionsError
from ...fitting.axes import Axis
from ...fitting.forms import fit_trees
from ...fitting.optimum import Effort
from ...fitting.readings import Readings
from ...models import Form
from ..apparatus import Output
from ..dice import digest, rounded
from ..formula.system import Law
from ..instruments import Gaussian, Occasion
from ..system import Probe, System, Typeset
from .scatter import interior, rms, scatter_residuals

_DIGITS = 12  # A rescaled value keeps so many, which drops the dust of floating point.
_REFIT_WORK = 3e8  # In additions of single numbers. It takes about half a second at most.
_LEAST_SCATTER = 1e-6  # As a share of an output's spread. It stands in where the rows are exact.
_BYTES_A_VALUE = 24


class Rows(NamedTuple):
    """Measurements, one in each row. `x` has a column for each input, and `y` for each output."""

    x: Array
    y: Array

    @classmethod
    def joined(cls, *parts: "Rows") -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


@dataclass(frozen=True)
class Scatter(Gaussian):
    """Returns a measurement as it is. Its noise only tells the agent and the fitter what to expect."""

    @property
    def accuracy(self) -> str:
        size = f"{100 * self.relative:g}% of its value" if self.relative else f"{self.noise:g}"
        return f"a scatter of about {size}"

    @property
    def description(self) -> str:
        return f"{self.accuracy}; each reading is a real measurement, and none is returned twice"

    @property
    def facts(self) -> dict[str, object]:
        return super().facts | {"fresh_noise": True, "measured": True}

    def read(self, value: float, occasion: Occasion) -> float:
        return value

    def scaled(self, multiple: float) -> Self:
        if multiple != 1:
            raise OptionsError("This task's readings are real measurements, so noise can only be 1.")
        return self


@dataclass(frozen=True, eq=False)
class Table(System):
    """Experiments read its `visible` rows. As a system it is its reference, and without one has no values."""

    axes: tuple[Axis, ...]
    """The inputs, over the visible rows."""
    visible: Rows
    inside: Rows
    beyond: Rows
    is_log: bool
    """Whether the outputs are compared by their logarithms."""
    content: bytes
    """A hash of the whole table that the rows are from."""
    reference: Law | None = None
    """The published form. Its constants are where a fit starts."""

    @property
    def constants(self) -> Mapping[str, float]:
        """None, since stored sessions hash them, and a fit's last digits differ between processors."""
        return {}

    @property
    def weight(self) -> int:
        return _BYTES_A_VALUE * sum(each.size for each in (*self.visible, *self.inside, *self.beyond))

    def points(self, rows: Rows) -> dict[str, Array]:
        return {each.name: column for each, column in zip(self.axes, rows.x.T, strict=True)}

    def places(self, x: Array) -> Array:
        """Settings along their scales, on which the visible rows run from 0 to 1."""
        return np.column_stack([each.place(column) for each, column in zip(self.axes, x.T, strict=True)])

    @np.errstate(all="ignore")
    def compared(self, values: Array) -> Array:
        """Outputs on the scale on which their differences count."""
        return np.log(values) if self.is_log else values

    def misses(self, system: System, rows: Rows) -> Array:
        """A system's residuals at the rows."""
        values = [system.over(output, self.points(rows)) for output in range(rows.y.shape[1])]
        return self.compared(np.column_stack(values)) - self.compared(rows.y)

    @cached_property
    def scatter(self) -> Array:
        """Of each output, in the visible rows alone. With `is_log` it is relative."""
        places, values = self._visible_places, self.compared(self.visible.y)
        found = rms(scatter_residuals(places, values)[interior(places)])
        spread = values.std(axis=0)
        return np.maximum(found, _LEAST_SCATTER * np.where(spread > 0, spread, 1.0))

    def instrument(self) -> Scatter:
        """It states the least scatter of any output, since a fit drops digits that are finer than that."""
        size = rounded(float(self.scatter.min()), 1)
        return Scatter(0.0, size) if self.is_log else Scatter(size)

    @np.errstate(all="ignore")
    def fitted(self, form: Law, rows: Rows, effort: Effort) -> Law:
        """Fit a form to rows, from those of its constants that are not NaN."""
        names = Names(tuple(self.points(rows)), tuple(map(str, range(rows.y.shape[1]))))
        deviations = self.scatter * (rows.y if self.is_log else np.ones_like(rows.y))
        ends, noise = (rows.x.min(axis=0), rows.x.max(axis=0)), float(np.median(deviations))
        readings = Readings(names, *ends, noise, rows.x.T, rows.y.T, deviations.T, self.axes)
        start = {name: value for name, value in form.constants.items() if not math.isnan(value)}
        numbers = fit_trees(form.regimes[0], readings, start, effort).numbers if form.constants else {}
        return replace(form, constants={name: numbers[name] for name in form.constants})

    @cached_property
    def refitted(self) -> Law | None:
        """The reference, fitted to the visible rows."""
        return self.reference and self.fitted(self.reference, self.visible, Effort(_REFIT_WORK, rounds=0))

    def _setting(self, probe: Probe) -> tuple[float, ...]:
        return tuple([probe[each.name] for each in self.axes])

    @cached_property
    def _visible_places(self) -> Array:
        return self.places(self.visible.x)

    def actual_probe(self, asked: Probe, earlier: Sequence[Probe]) -> Probe:
        used = Counter(map(self._setting, earlier))
        offsets = self._visible_places - self.places(np.array([self._setting(asked)]))
        for row in np.argsort((offsets**2).sum(axis=1), kind="stable"):
            setting = tuple(self.visible.x[row].tolist())
            if not used[setting]:
                return {each.name: value for each, value in zip(self.axes, setting, strict=True)}
            used[setting] -= 1
        raise MistakeError(
            "no_probes_left", f"There are only {len(self.visible.x)} measurements, and that would take more."
        )

    def observed(self, probe: Probe, earlier: Sequence[Probe]) -> list[float]:
        """The next of the replicates at a setting."""
        setting = self._setting(probe)
        replicates = self.visible.y[(self.visible.x == setting).all(axis=1)]
        unused = replicates[[*map(self._setting, earlier)].count(setting) :]
        values: list[float] = unused[0].tolist() if len(unused) else [math.nan] * replicates.shape[1]
        return values

    def at(self, point: Mapping[str, float]) -> list[float]:
        return self.refitted.at(point) if self.refitted else [math.nan] * self.visible.y.shape[1]

    def over(self, output: int, points: Mapping[str, Array]) -> Array:
        return self.refitted.over(output, points) if self.refitted else super().over(output, points)

    def covers(self, output: int) -> bool:
        return self.reference is not None

    def written(self, names: Names) -> dict[str, str]:
        return self.refitted.written(names) if self.refitted else {}

    def typeset(self, names: Names) -> list[Typeset]:
        return self.refitted.typeset(names) if self.refitted else []

    def form(self, outputs: tuple[Output, ...]) -> Form | None:
        return self.reference.form(outputs) if self.reference else None

    def fingerprint(self, names: Names) -> bytes:
        form = self.form(tuple(map(Output, names.outputs)))
        rows = (each.tobytes().hex() for each in (*self.visible, *self.inside, *self.beyond))
        return digest(self.content, repr(form), self.is_log, *rows)

    def renamed(self, inputs: Mapping[str, str]) -> Self:
        axes = tuple(replace(each, name=inputs[each.name]) for each in self.axes)
        return replace(self, axes=axes, reference=self.reference and self.reference.renamed(inputs))

    def rescaled(self, inputs: Sequence[float], outputs: Sequence[float], zeros: Sequence[float]) -> Self:
        """The same in other units. Inputs and outputs are multiplied by their factors, and `zeros` added."""
        shortened = np.vectorize(lambda value: rounded(value, _DIGITS), otypes=[float])
        visible, inside, beyond = (
            Rows(shortened(each.x * inputs), shortened(each.y * outputs + zeros))
            for each in (self.visible, self.inside, self.beyond)
        )
        columns = zip(self.axes, visible.x.T.tolist(), strict=True)
        axes = tuple(replace(each, low=min(column), high=max(column)) for each, column in columns)
        if reference := self.reference:
            old = {
                each.name: Op("div", (Var(each.name), Num(factor)))
                for each, factor in zip(axes, inputs, strict=True)
            }
            pairs = zip(outputs, reference.regimes[0], strict=True)
            scaled = (Op("mul", (Num(factor), substitute(tree, old))) for factor, tree in pairs)
            trees = tuple(
                Op("add", (tree, Num(zero))) if zero else tree
                for tree, zero in zip(scaled, zeros, strict=True)
            )
            reference = replace(reference, regimes=(trees,))
        return replace(self, axes=axes, visible=visible, inside=inside, beyond=beyond, reference=reference)
