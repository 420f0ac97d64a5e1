"""How a kind shapes its experiments, their readings, and their rows in the log.

Inside the package an experiment is a flat `Probe` of named numbers, and its reading is a flat list of values.
These methods say what both mean. By default a probe sets every input, and a reading has one value for each
output. A kind may give each experiment its own keys, outputs and number of values.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeAlias

from ...fitting.axes import Axis
from ...models import Experiment
from ..apparatus import Apparatus
from ..dice import uniforms
from ..system import Probe

SettingsReader: TypeAlias = Callable[[object, str, Sequence[Axis]], dict[str, float]]
"""Reads an allowed number for each axis from what was sent. The string names the field in its errors."""

_DESIGN_DIGITS = 3  # Significant digits of an input's scale.


class Experiments:
    """What an experiment sets and returns, and what it costs to predict one."""

    sets_outputs = False
    """Whether an output is an input too, as where an experiment sets a variable's start."""
    substitutes_probes = False
    """Whether its laws may run another probe than was asked for, so that a reply must state which."""
    is_cheap = False
    """Whether an experiment takes well under a millisecond, so that a server needs no worker for it."""
    can_stall = False
    """Whether its laws may suddenly take seconds, so that a server must not wait for one in its loop."""
    prediction_cost = 1
    """The work of predicting a reading, relative to a formula's. If it is high, fewer are tested."""
    max_tested_hypotheses: int | None = None
    """If set, only so many of the newest hypotheses are tested on new experiments."""

    def read_probe(
        self, apparatus: Apparatus, sent: object, read_settings: SettingsReader
    ) -> dict[str, float]:
        """Turn the `inputs` of one experiment into a probe, or raise `MistakeError`.

        Equal experiments must give equal probes with their keys in the same order, since noise is a hash of
        the values. Clean actions are replayed, so a probe must also be accepted as `sent`.
        """
        return read_settings(sent, "inputs", apparatus.inputs)

    def setting_names(self, apparatus: Apparatus) -> Sequence[str]:
        """The keys that a probe may have, but for those which only say what is measured."""
        return apparatus.names.inputs

    def design(self, apparatus: Apparatus, key: bytes, count: int) -> Iterator[dict[str, float]]:
        """Yield `count` well-spread probes that depend only on the key. The default is a Latin hypercube."""
        inputs = apparatus.inputs
        table = uniforms(key, 2 * len(inputs), count)
        shares = (table[::2].argsort(axis=1, kind="stable") + table[1::2]) / count
        columns = [each.spread(row).tolist() for each, row in zip(inputs, shares, strict=True)]
        for point in zip(*columns, strict=True):
            pairs = zip(inputs, point, strict=True)
            yield {each.name: each.nearest(value, _DESIGN_DIGITS) for each, value in pairs}

    def position(self, apparatus: Apparatus, probe: Probe) -> tuple[float, ...]:
        """The probe as a point in a unit cube of fixed dimension. Novelty is measured by distance there."""
        return tuple([each.place(probe[each.name]) for each in apparatus.inputs])

    def sample_counts(self, apparatus: Apparatus, probe: Probe) -> Sequence[int]:
        """How many values the probe's reading has for each output, with 0 for one that is not measured."""
        return [1] * len(apparatus.outputs)

    def by_output(
        self, apparatus: Apparatus, probe: Probe, reading: Sequence[float]
    ) -> dict[str, list[float]]:
        """Split a reading or a prediction into the values of each measured output, by `sample_counts`."""
        values = iter(reading)
        counts = zip(apparatus.names.outputs, self.sample_counts(apparatus, probe), strict=True)
        return {name: list(islice(values, count)) for name, count in counts if count}

    def row(self, apparatus: Apparatus, probe: Probe, reading: Sequence[float]) -> dict[str, Any]:
        """The fields of a log row besides `inputs` and `step`: its `outputs`, and any of the kind's own."""
        return {"outputs": dict(zip(apparatus.names.outputs, reading, strict=True))}

    def reading_in(self, apparatus: Apparatus, row: Experiment) -> list[float]:
        """The inverse of `row`. By default an output's values are its `series`, or else its one value."""
        series = row.series or {}
        measured = (name for name in apparatus.names.outputs if name in row.outputs)
        return [value for name in measured for value in series.get(name) or [row.outputs[name]]]

    def reading_message(self, apparatus: Apparatus, probe: Probe, reading: Sequence[float]) -> str:
        """The reading as the reply's message states it."""
        pairs = zip(apparatus.names.outputs, reading, strict=True)
        return ", ".join([f"{name} = {value!r}" for name, value in pairs])

    def null_reading(self, apparatus: Apparatus, probe: Probe) -> Sequence[float]:
        """What the probe would read if there were nothing to find, or nothing if the kind cannot say.

        With one, shaping pays for readings that differ from it, and for predictions that beat it.
        """
        return ()
