"""The `Kind` of laws of motion. An experiment is a run over time, sampled at even intervals."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...equations import Names
from ...errors import MistakeError, OptionsError
from ...models import Action, Experiment, Observation, Range
from ..apparatus import Apparatus, greek_inputs, greek_outputs
from ..dice import rounded
from ..evidence import Credit, Measurement, Support
from ..formula.kind import FORMULA
from ..instruments import Instrument
from ..kind import Fitted, Kind
from ..panels import Comparison, Focus, Panel, typeset_claim
from ..system import Log, Probe, System
from ..world import World
from .checks import unfairness
from .fitting.constants import fit_motion
from .parsing.reader import read_motion
from .plots import against_the_law, over_the_readings
from .scoring.accuracy import MotionMeasurement, measure
from .scoring.form import FORM_RULE
from .scoring.support import support
from .system.law import (
    DURATION,
    SAMPLES,
    TIME,
    Motion,
    left_sides,
    observables_of,
    rate_of,
    start_of,
    variables_of,
)


def as_lines(written: Mapping[str, str]) -> str:
    return "; ".join(f"{left} = {right}" for left, right in written.items())


def observables_rule(apparatus: Apparatus) -> str:
    """The briefing's sentence on observables, with a space before it, if there are any."""
    if not (observables := observables_of(apparatus.names)):
        return ""
    meanings = {each.name: each.meaning and f" ({each.meaning})" for each in apparatus.outputs}
    listed = ", ".join(name + meanings[name] for name in observables)
    return (
        f" {'Each of ' * (len(observables) > 1)}{listed} can only be read: it is a function of the others "
        f'and of any that are hidden, so give it a line such as "{observables[0]} = …" in place of a rate.'
    )


class MotionKind(Kind[Motion, Motion]):
    name = "motion"
    fits = True
    sets_outputs = True
    prediction_cost = SAMPLES
    max_tested_hypotheses = 2
    has_lines = True
    form_rule = FORM_RULE
    syntax_help = FORMULA.syntax_help
    ignored_fields = (
        "equation_secondary",
        "claimed_threshold",
        "parameters",
        "noted_phase_transition",
        "noted_coupling",
    )

    def read(self, apparatus: Apparatus, action: Action, log: Log | None = None) -> Motion:
        names = apparatus.names
        is_ordered = names.outputs == (*variables_of(names), *observables_of(names))
        if not (is_ordered and DURATION in names.inputs) or {TIME, DURATION} & set(names.outputs):
            raise OptionsError(f"In a law of motion, the inputs include {DURATION} and the first outputs.")
        text = "\n".join(filter(None, (action.get("equation"), action.get("equation_secondary"))))
        if not text:
            others = " or a hypothesis_id" if action["action_type"] == "submit" else ""
            raise MistakeError(
                "missing_field",
                f"{action['action_type']} needs an equation{others}. {self.how_to_submit(apparatus)}.",
            )
        constants = {name: value or 0.0 for name, value in action.get("constants", {}).items()}
        claim = read_motion(text, names, constants)
        if apparatus.spans_decades:
            return replace(claim, tolerance=replace(claim.tolerance, is_relative=True))
        return claim

    def fit(self, apparatus: Apparatus, action: Action, log: Log, instrument: Instrument) -> Fitted:
        return fit_motion(self.read(apparatus, action), action["constants"], log, instrument)

    def anonymous_names(self, names: Names) -> Names:
        renamed = [name for name in names.inputs if name != DURATION]
        letters = dict(zip(renamed, greek_inputs(len(renamed)), strict=True))
        observables = observables_of(names)
        letters |= zip(observables, (each.name for each in greek_outputs(len(observables))), strict=True)
        return Names(
            *(tuple(letters.get(name, name) for name in each) for each in (names.inputs, names.outputs))
        )

    def metadata(self, apparatus: Apparatus) -> dict[str, Any]:
        return {"left_sides": left_sides(apparatus.names)}

    def how_to_submit(self, apparatus: Apparatus) -> str:
        first, (left, *others) = apparatus.names.outputs[0], left_sides(apparatus.names)
        rates = [f"{left} = -0.5*{first} + h", *(f"{each} = …" for each in others)]
        example = "; ".join([*rates, f"{rate_of('h')} = {first} - h", f"{start_of('h')} = 1"])
        return (
            "There may be hidden variables, which start the same in every run. To postulate one, give a new "
            f'name a rate and a start. Submit all rates in equation, as in "{example}"'
        )

    def question(self, apparatus: Apparatus, inputs: str, outputs: str) -> str:
        return (
            f"Find the differential equations in time {TIME} that move {outputs}. The inputs are their "
            f"starts, any controls, which stay constant, and the run's duration: {inputs}. A reading is "
            f"a run, sampled at {SAMPLES} even times after its start.{observables_rule(apparatus)}"
        )

    def graded_on(self, apparatus: Apparatus) -> str:
        return super().graded_on(apparatus).replace("unseen points", "unseen runs", 1)

    def sample_counts(self, apparatus: Apparatus, probe: Probe) -> Sequence[int]:
        return [SAMPLES] * len(apparatus.outputs)

    def row(self, apparatus: Apparatus, probe: Probe, reading: Sequence[float]) -> dict[str, Any]:
        series = self.by_output(apparatus, probe, reading)
        times = [rounded(probe[DURATION] * (index + 1) / SAMPLES, 12) for index in range(SAMPLES)]
        return {
            "outputs": {name: values[-1] for name, values in series.items()},
            "series": {TIME: times, **series},
        }

    def reading_message(self, apparatus: Apparatus, probe: Probe, reading: Sequence[float]) -> str:
        series = self.by_output(apparatus, probe, reading)
        lines = (f"{name} = {' '.join(map(repr, values))}" for name, values in series.items())
        return f"Every {probe[DURATION] / SAMPLES:.12g}: {'; '.join(lines)}"

    def null_reading(self, apparatus: Apparatus, probe: Probe) -> Sequence[float]:
        """Every variable stays at its start. Where an observable starts is not known."""
        if observables_of(apparatus.names):
            return ()
        return [probe[name] for name in apparatus.names.outputs for _ in range(SAMPLES)]

    def read_back(self, names: Names, claim: Motion) -> tuple[str | None, str | None]:
        return as_lines(claim.written(names)), None

    def exact_submit(self, world: World[Motion]) -> Mapping[str, str | float]:
        return {"equation": as_lines(world.law.written(world.names))}

    def measure(self, world: World[Motion], claim: System) -> Measurement:
        return measure(world, claim)

    def form_credit(self, world: World[Motion], claim: System, measured: Measurement) -> Credit:
        return (measured if isinstance(measured, MotionMeasurement) else measure(world, claim)).form

    def unfairness(self, world: World[Motion]) -> Iterator[str]:
        return unfairness(world)

    def support(self, world: World[Motion], opening: Observation, log: Sequence[Experiment]) -> Support:
        return support(world, opening, log, fit_motion)

    def sketch(
        self, apparatus: Apparatus, log: Sequence[Experiment], claim: System, focus: Focus | None = None
    ) -> list[Panel]:
        return over_the_readings(apparatus, log, claim if isinstance(claim, Motion) else None)

    def compare(
        self,
        apparatus: Apparatus,
        graded: Mapping[str, Range],
        written: Mapping[str, str],
        law: System | None,
    ) -> Comparison:
        claim = self.reread(apparatus, written)
        pair = (each if isinstance(each, Motion) else None for each in (claim, law))
        return Comparison(
            claim=typeset_claim(apparatus.names, written, claim),
            law=law.typeset(apparatus.names) if law else None,
            panels=list(against_the_law(apparatus, graded, *pair)),
            log_log=False,
        )


MOTION = MotionKind()
Motion.kind = MOTION
