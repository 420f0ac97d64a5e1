"""Plots of runs over time and as phase portraits: a claim against the law, or over the readings."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ...equations import Array
from ...errors import OptionsError
from ...models import Experiment, Range
from ..apparatus import Apparatus, Input
from ..dice import rounded, uniforms
from ..panels import Panel, Trace, curve
from .system.law import DURATION, TIME, Motion, columns

_SAMPLES = 100
_CANDIDATES = 8  # Starts that are tried, to find where claim and law differ most.
_MARGIN = 0.05  # They keep this share of a range away from its ends.
_TOLERANCE = 1e-6


def _settings(along: Input, ends: Range, shares: Array) -> Array:
    """Allowed settings between the `ends`, in short decimals."""
    axis = along if along.values else along.over(*ends)
    values = axis.spread(shares)
    return values if axis.is_discrete else np.array([*map(rounded, values.tolist())])


def _candidates(apparatus: Apparatus, ranges: Mapping[str, Range]) -> dict[str, Array]:
    shares = _MARGIN + (1 - 2 * _MARGIN) * uniforms(b"runs", len(ranges), _CANDIDATES)
    return {
        name: _settings(apparatus.input(name), ends, row)
        for (name, ends), row in zip(ranges.items(), shares, strict=True)
    }


def _courses(motion: Motion, points: dict[str, Array]) -> Array:
    """The runs as (measured variable, run, time), including their starts."""
    runs = motion.runs(points, replace(motion.tolerance, error=_TOLERANCE), samples=_SAMPLES)[:, 0]
    return np.dstack([np.array([*motion.initial(points).values()]), runs])[: len(motion.measured)]


def _planes(apparatus: Apparatus) -> list[tuple[str, str]]:
    """The pairs of variables that get a phase portrait."""
    return list(pairwise(apparatus.names.outputs))


def _most_apart(claimed: Array, true: Array) -> int:
    gaps = np.where(np.isfinite(true), np.nan_to_num(np.abs(claimed - true), nan=math.inf), 0.0)
    return int(gaps.sum(axis=(0, 2)).argmax())


@np.errstate(all="ignore")
def against_the_law(
    apparatus: Apparatus, graded: Mapping[str, Range], claim: Motion | None, law: Motion | None
) -> Iterator[Panel]:
    """Two runs: where the two differ most among starts inside the ranges, and among all that are graded."""
    outputs, longest = apparatus.names.outputs, graded[DURATION][1]
    for ranges in (apparatus.ranges, graded) if claim or law else ():
        points = _candidates(apparatus, ranges) | {DURATION: np.full(_CANDIDATES, longest)}
        courses = [_courses(each, points) if each else None for each in (claim, law)]
        run = 0 if courses[0] is None or courses[1] is None else _most_apart(courses[0], courses[1])
        claimed, true = (
            {} if each is None else dict(zip(outputs, map(curve, each[:, run]), strict=True))
            for each in courses
        )
        held = {name: float(values[run]) for name, values in points.items() if name != DURATION}
        for name in outputs:
            yield Panel(
                input=TIME,
                output=name,
                held=held,
                probed=(0.0, apparatus.ranges[DURATION][1]),
                x=curve(np.linspace(0, longest, _SAMPLES + 1)),
                claim=claimed.get(name),
                law=true.get(name),
            )
        for x, y in _planes(apparatus):
            traces = [Trace(role="law", x=true[x], y=true[y])] if true else []
            traces += [Trace(role="claim", x=claimed[x], y=claimed[y])] if claimed else []
            yield Panel(input=x, output=y, held=held, traces=traces)


@np.errstate(all="ignore")
def over_the_readings(apparatus: Apparatus, log: Sequence[Experiment], claim: Motion | None) -> list[Panel]:
    """Draw every run with the claim's prediction."""
    outputs = apparatus.names.outputs
    courses = _courses(claim, columns([each.inputs for each in log])) if claim and log else None
    axes = [*((TIME, name) for name in outputs), *_planes(apparatus)]
    panels = [Panel(input=x, output=y) for x, y in axes]
    for row, experiment in enumerate(log):
        starts, series = {**experiment.inputs, TIME: 0.0}, experiment.series or {}
        if series.keys() != {TIME, *outputs}:
            raise OptionsError(f"Each row of the log needs a series of {TIME} and of every output.")
        read = {name: curve([starts.get(name, math.nan), *values]) for name, values in series.items()}
        for panel in panels:
            panel.traces.append(Trace(role="readings", x=read[panel.input], y=read[panel.output], run=row))
        if courses is not None:
            claimed = dict(zip(outputs, map(curve, courses[:, row]), strict=True))
            claimed[TIME] = curve(np.linspace(0, starts[DURATION], _SAMPLES + 1))
            for panel in panels:
                panel.traces.append(
                    Trace(role="claim", x=claimed[panel.input], y=claimed[panel.output], run=row)
                )
    return panels
