"""Suggestions that `science-env check` prints for a world file: log scales and relative noise."""

import json
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

from ...equations import Array
from ...systems.dice import rounded
from .equations import EquationBlueprint
from .schema import InputEntry, RelativeNoise

_WIDE = 100.0  # With this ratio of a range's ends, evenly spread probes all but miss its lowest decade.
_RELATIVE = 0.01  # The relative noise that is suggested.
_FLOOR_QUANTILE = 0.05  # The suggested floor is the noise of a reading at this quantile of their sizes.
# Relative noise is suggested if over `_MAX_FAINT` of the readings are under `_FAINT` standard deviations.
_FAINT, _MAX_FAINT = 3.0, 0.2
# Each decade of a log scale is graded to a few percent of its own size, so the limits are stricter there.
_FAINT_ON_LOG, _MAX_FAINT_ON_LOG = 20.0, 0.05


def spans_decades(low: float, high: float) -> bool:
    return low > 0 and high >= _WIDE * low * (1 - 1e-9)


def wants_log(entry: InputEntry) -> bool:
    """Whether a linear input spans so many decades that it should have a log scale."""
    low, high = entry.range
    is_positive = min([low, *chain(*entry.stretches())]) > 0
    return entry.scale == "linear" and not entry.values and is_positive and spans_decades(low, high)


def _written(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_written, value))}]"
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return json.dumps(value, ensure_ascii=False)


def _noise_line(values: Array) -> str:
    """The suggested entry. A law that reaches 0 needs a floor, or readings there would be exact."""
    if values.min() > 0 or values.max() < 0:
        return f"noise: {{relative: {_RELATIVE}}}"
    floor = rounded(_RELATIVE * float(np.quantile(np.abs(values[values != 0]), _FLOOR_QUANTILE)), 1)
    return f"noise: {{relative: {_RELATIVE}, floor: {floor:g}}}"


def on_noise(blueprint: EquationBlueprint[Any]) -> Iterator[str]:
    """Suggest relative noise if many readings are lost in the absolute noise."""
    if isinstance(blueprint.file.noise, RelativeNoise):
        return
    noise, is_log = blueprint.noise, any(each.is_log for each in blueprint.inputs)
    limit, most = (_FAINT_ON_LOG, _MAX_FAINT_ON_LOG) if is_log else (_FAINT, _MAX_FAINT)
    outputs = blueprint.sampled_values()
    shares = [float(np.mean((np.abs(each) < limit * noise) & (each != 0))) for each in outputs]
    if max(shares) <= most:
        return
    name = blueprint.outputs[shares.index(max(shares))].name
    yield (
        f"{max(shares):.0%} of the readings of {name} are less than {limit:g} times the noise of {noise:g}. "
        f"Make the noise relative:\n  {_noise_line(outputs[shares.index(max(shares))])}"
    )


def on_scale(name: str, entry: InputEntry) -> str:
    """Suggest a log scale for an input, and show its whole entry with that scale."""
    fields = entry.model_dump(exclude_unset=True, exclude={"scale"})
    written = ", ".join(f"{key}: {_written(value)}" for key, value in fields.items())
    return (
        f"{name} spans {entry.built(name).decades:.2g} decades, and on a linear scale the lower ones are "
        f"hardly graded. Give it a log scale:\n  {name}: {{{written}, scale: log}}"
    )
