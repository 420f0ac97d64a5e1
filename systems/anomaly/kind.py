"""The `Kind` of a theory with departures. Claims are formulas, and may use the word `theory`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import starmap
from typing import Any, cast

from ...equations import Node
from ...errors import MistakeError
from ...models import Experiment, Observation, Range
from ..apparatus import Apparatus
from ..evidence import FORM_DRIFT, RECOVERY_ERROR, Credit, Measurement, Support
from ..formula.kind import FormulaClaims
from ..formula.system import Claim, Formula
from ..panels import Comparison, Focus, Panel
from ..system import Probe, System
from ..world import World
from .checks import unfairness
from .comparison import WORDING, departure_panels
from .parsing import theory_at, theory_of
from .plots import reading_panels
from .scoring.accuracy import AnomalyMeasurement, measure
from .scoring.support import support
from .system.law import THEORY, AmendedLaw
from .system.world import AnomalyWorld


def _tree(system: System | None) -> Node | None:
    return system.trees[0] if isinstance(system, Formula) and system.covers(0) else None


def _readable_theory(apparatus: Apparatus) -> Node | None:
    with suppress(MistakeError):
        return theory_of(apparatus)
    return None


def _archive_line(number: int, row: Mapping[str, Any]) -> str:
    (reading,) = row["outputs"].values()
    numbers = [f"{each:g}" for each in (*row["inputs"].values(), reading, row[THEORY])]
    return " ".join([f"{number}:", *numbers, f"{reading - row[THEORY]:+.2f}"])


def _theory_and_archive(apparatus: Apparatus) -> str:
    """The opening of the briefing."""
    given, (output,) = apparatus.given, apparatus.names.outputs
    return "\n".join(
        [
            f"The standing theory is {output} = {given[THEORY]}. It is right almost everywhere. "
            f"An archive holds old readings, with noise of {given['archive_noise']:g}:",
            " ".join(["row:", *apparatus.names.inputs, output, THEORY, "difference"]),
            *starmap(_archive_line, enumerate(given["archive"], 1)),
            "Every departure of nature from the theory shows there, but so may the instrument's faults. "
            "Fits use only your own readings.",
        ]
    )


class AnomalyKind(FormulaClaims[AmendedLaw]):
    name = "anomaly"
    is_cheap = True
    ignored_fields = (
        "equation_secondary",
        "claimed_threshold",
        "noted_phase_transition",
        "noted_coupling",
        "parameters",
    )
    form_rule = f"each departure's form with constants within {FORM_DRIFT:.0%} earns a share"
    recovery_rule = f"every departure is found, which means within {RECOVERY_ERROR:.0%}, and no term is false"

    def shorthands(self, apparatus: Apparatus) -> Mapping[str, Node]:
        theory = theory_of(apparatus)
        return {THEORY: theory} if theory else {}

    def question(self, apparatus: Apparatus, inputs: str, outputs: str) -> str:
        return f"{_theory_and_archive(apparatus)} {super().question(apparatus, inputs, outputs)}"

    def how_to_submit(self, apparatus: Apparatus) -> str:
        output, first = apparatus.outputs[0].name, apparatus.inputs[0].name
        example = f"{output} = {THEORY} + 2*{first}"
        return f'Submit the law of nature without the faults of the instrument, such as "{example}"'

    def graded_on(self, apparatus: Apparatus) -> str:
        return (
            f"each departure alike, at {super().graded_on(apparatus)}. Write each as a term of a sum. "
            "The theory alone earns nothing, a rough term earns in part and never costs, and a term that "
            "matches no departure counts as one more that is missed"
        )

    def row(self, apparatus: Apparatus, probe: Probe, reading: Sequence[float]) -> dict[str, Any]:
        return super().row(apparatus, probe, reading) | {THEORY: theory_at(apparatus, probe)}

    def reading_message(self, apparatus: Apparatus, probe: Probe, reading: Sequence[float]) -> str:
        plain, value = super().reading_message(apparatus, probe, reading), theory_at(apparatus, probe)
        return f"{plain} ({THEORY} {value:.2f}, {reading[0] - value:+.2f})"

    def null_reading(self, apparatus: Apparatus, probe: Probe) -> Sequence[float]:
        return [theory_at(apparatus, probe)]

    def measure(self, world: World[AmendedLaw], claim: Claim) -> Measurement:
        return measure(cast(AnomalyWorld, world), claim.trees[0])

    def form_credit(self, world: World[AmendedLaw], claim: Claim, measured: Measurement) -> Credit:
        return cast(AnomalyMeasurement, measured).form_credit

    def unfairness(self, world: World[AmendedLaw]) -> Iterator[str]:
        return unfairness(cast(AnomalyWorld, world))

    def support(self, world: World[AmendedLaw], opening: Observation, log: Sequence[Experiment]) -> Support:
        return support(cast(AnomalyWorld, world), opening, log)

    def sketch(
        self, apparatus: Apparatus, log: Sequence[Experiment], claim: System, focus: Focus | None = None
    ) -> list[Panel]:
        theory = _readable_theory(apparatus)
        return list(reading_panels(apparatus, log, theory, _tree(claim), focus)) if theory else []

    def compare(
        self,
        apparatus: Apparatus,
        graded: Mapping[str, Range],
        written: Mapping[str, str],
        law: System | None,
    ) -> Comparison:
        whole, theory = super().compare(apparatus, graded, written, law), _readable_theory(apparatus)
        if theory is None:
            return whole
        panels = departure_panels(
            apparatus, graded, theory, _tree(self.reread(apparatus, written)), _tree(law)
        )
        return whole.model_copy(update={"panels": panels, "log_log": False, "wording": WORDING})


ANOMALY = AnomalyKind()
AmendedLaw.kind = ANOMALY
