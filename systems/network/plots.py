"""Draws a claim against the law or over the readings: time courses under clamps, and influences."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ...equations import Array
from ...errors import OptionsError
from ...models import Experiment
from ..dice import rounded
from ..motion.system.law import TIME
from ..panels import Diagram, Edge, Panel, Trace, Wording, curve
from .clamps import Clamps
from .conditions import Conditions
from .scoring.influences import Influence, clear_ones, strengths, verdicts
from .scoring.predictions import GRADED_FACTOR, log_levels, tolerance_of
from .system import Network

WORDING = Wording(
    error="Mean error",
    exact="Exact match",
    panels="Each species over time, with another held at the level below its plot.",
    held="That is the clamp under which the claim and the law differ most.",
)
_POINTS = 80
_VISIBLE_GAP = 0.01  # A smaller mean difference of log levels does not show in a plot.


def _times(last: float) -> list[float]:
    """Closer together early on, where most of a response happens."""
    times: list[float] = (last * np.linspace(0, 1, _POINTS + 1)[1:] ** 2).tolist()
    return times


def _from_the_start(network: Network, runs: Sequence[Clamps]) -> Array:
    """The outputs as (output, run, time), with time 0."""
    return np.dstack([network.starts(runs), network.courses(runs, tolerance_of(network))[:, 0]])


@np.errstate(all="ignore")
def against_the_law(claim: Network | None, law: Network | None) -> Iterator[Panel]:
    """For each output, the single clamp under which the two differ most, or else which moves it most."""
    if not (guide := law or claim):
        return
    conditions = guide.conditions
    times = _times(conditions.duration)
    holds = [
        {name: rounded(level * multiple)}
        for name, level in conditions.species.items()
        for multiple in (0.0, GRADED_FACTOR)
    ]
    runs = [Clamps(each, {}, (), times) for each in (*holds, {})]
    claimed, true = (_from_the_start(each, runs) if each else None for each in (claim, law))
    logs = [np.nan_to_num(log_levels(conditions, each)) for each in (claimed, true) if each is not None]
    gaps, moves = (np.abs(logs[-1] - other).mean(axis=2) for other in (logs[0], logs[-1][:, -1:]))
    interest = np.where(gaps.max(axis=1, keepdims=True) > _VISIBLE_GAP, gaps, moves)
    for at, name in enumerate(guide.outputs):
        run = int(np.where([name in each.hold for each in runs], -1.0, interest[at]).argmax())
        shown = [each if each is None else curve(each[at, run]) for each in (claimed, true)]
        yield Panel(
            input=TIME,
            output=name,
            held=dict(runs[run].hold),
            from_zero=True,
            x=curve([0.0, *times]),
            claim=shown[0],
            law=shown[1],
        )


@np.errstate(all="ignore")
def undisturbed(law: Network) -> list[Panel]:
    """Each output's course in an experiment that sets nothing."""
    times = _times(law.conditions.duration)
    courses = zip(law.outputs, _from_the_start(law, [Clamps({}, {}, (), times)])[:, 0], strict=True)
    return [Panel(input=TIME, output=name, x=curve([0.0, *times]), law=curve(each)) for name, each in courses]


@np.errstate(all="ignore")
def influence_diagrams(species: Sequence[str], claim: Network | None, law: Network | None) -> list[Diagram]:
    """The claim's direct influences, and the law's if it may be shown, judged as they are scored."""
    claimed, true = (strengths(each) if each else {} for each in (claim, law))
    judged = verdicts(true, claimed) if law else {}

    def edges(influences: Iterable[Influence]) -> list[Edge]:
        return [Edge(**each._asdict(), verdict=judged.get(each)) for each in sorted(influences)]

    def hidden(network: Network | None) -> list[str]:
        return [*network.motion.starts] if network else []

    # A faint influence of the claim is drawn only if it earns a find.
    stated = {*clear_ones(claimed), *(each for each, verdict in judged.items() if verdict == "found")}
    diagrams = [Diagram(role="claim", nodes=[*species], edges=edges(stated), hidden=hidden(claim))]
    if law:
        diagrams.append(
            Diagram(role="law", nodes=[*species], edges=edges(clear_ones(true)), hidden=hidden(law))
        )
    return diagrams


@np.errstate(all="ignore")
def over_the_readings(
    conditions: Conditions, log: Sequence[Experiment], claim: Network | None
) -> list[Panel]:
    """For each species that was measured, every run's readings with the claim's prediction."""
    try:
        runs = [Clamps.of(row.inputs) for row in log]
        read = [
            {name: (row.series or {})[name] for name in run.measure}
            for row, run in zip(log, runs, strict=True)
        ]
        smooth = [run._replace(times=_times(run.times[-1])) for run in runs]
        courses = _from_the_start(claim, smooth) if claim and runs else None
    except (KeyError, IndexError, ValueError):
        raise OptionsError(
            "Each row of the log needs the inputs and the series that the server gave it."
        ) from None
    panels = {name: Panel(input=TIME, output=name, from_zero=True) for name in conditions.initial}
    for row, run in enumerate(runs):
        for at, name in ((at, name) for at, name in enumerate(panels) if name in run.measure):
            start = np.nan if name in conditions.observables else run.initial(conditions.initial)[name]
            values = curve([start, *read[row][name]])
            panels[name].traces.append(Trace(role="readings", x=curve([0.0, *run.times]), y=values, run=row))
            if claim and courses is not None:
                predicted = curve(courses[at, row])
                panels[name].traces.append(
                    Trace(role="claim", x=curve([0.0, *smooth[row].times]), y=predicted, run=row)
                )
    return [each for each in panels.values() if each.traces]
