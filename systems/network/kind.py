"""The `Kind` of networks. An experiment clamps some species, and reads others at chosen times."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...equations import Names
from ...errors import MistakeError, OptionsError
from ...fitting.clamp_designs import MAX_HELD, MAX_MEASURED, MAX_STARTED, MAX_TIMES, clamp_design
from ...models import Action, Experiment, Observation, Range
from ..apparatus import Apparatus, greek_outputs
from ..dice import Dice
from ..evidence import FULL_CREDIT_ERROR, NO_CREDIT_ERROR, RECOVERY_ERROR, Measurement, Support
from ..formula.kind import FORMULA
from ..instruments import Instrument
from ..kind import Fitted, Kind
from ..kind.experiments import SettingsReader
from ..motion.kind import MOTION, as_lines
from ..motion.scoring.support import support
from ..motion.system.law import TIME, left_sides, observables_of
from ..panels import Comparison, Focus, Panel, typeset_claim
from ..system import Log, Probe, System
from ..world import World
from . import briefing, experiments
from .checks import unfairness
from .clamps import HOLD, START, Clamps
from .conditions import Conditions
from .fitting import MAX_CONSTANTS, fit_network
from .parsing import MAX_CHARACTERS, read_network
from .plots import WORDING, against_the_law, influence_diagrams, over_the_readings
from .scoring.accuracy import INFLUENCES, PREDICTION, measure
from .scoring.influences import CLEAR
from .system import Network


def _network(system: System | None) -> Network | None:
    return system if isinstance(system, Network) else None


class NetworkKind(Kind[Network, Network]):
    name = "network"
    fits = sets_outputs = has_lines = True
    max_constants, max_characters = MAX_CONSTANTS, MAX_CHARACTERS
    prediction_cost = MAX_TIMES
    max_tested_hypotheses = 2
    ignored_fields = MOTION.ignored_fields
    syntax_help = FORMULA.syntax_help
    experiment_rule = (
        f"may hold up to {MAX_HELD} species at fixed levels (0 is a knockout) and start up to {MAX_STARTED} "
        f"others at other levels. It measures up to {MAX_MEASURED} outputs at up to {MAX_TIMES} times,"
    )
    relative_error_rule = ""  # The prediction points say how errors are measured.
    recovery_rule = f"the mean error is within {RECOVERY_ERROR:.0%} and every influence is right"
    components = {  # noqa: RUF012
        PREDICTION: "for each species that the clamps move, the error in log level as a share of its change, "
        f"on a log scale: full at {FULL_CREDIT_ERROR:.0%} and none at {NO_CREDIT_ERROR:.0%}",
        INFLUENCES: "the F1 score of the signed direct influences of one visible species on another, with "
        "no points up to the F1 score of guessing one influence or all. An influence means that, with all "
        f"others held, some graded level of the source changes the target by {CLEAR:.0%} at a graded time",
    }

    def read(self, apparatus: Apparatus, action: Action, log: Log | None = None) -> Network:
        if not (text := "\n".join(filter(None, (action.get("equation"), action.get("equation_secondary"))))):
            others = " or a hypothesis_id" if action["action_type"] == "submit" else ""
            advice = f"{action['action_type']} needs an equation{others}. {self.how_to_submit(apparatus)}."
            raise MistakeError("missing_field", advice)
        constants = {name: value or 0.0 for name, value in action.get("constants", {}).items()}
        conditions = Conditions.of(apparatus)
        # An input that is no species comes from `with_unknowns`, and is typeset by its name.
        unknowns = {name: 0.0 for name in apparatus.names.inputs if name not in apparatus.names.outputs}
        return read_network(text, conditions, unknowns | constants).with_constants(constants)

    def read_back(self, names: Names, claim: Network) -> tuple[str | None, str | None]:
        return as_lines(claim.written(names)), None

    def fit(self, apparatus: Apparatus, action: Action, log: Log, instrument: Instrument) -> Fitted:
        return fit_network(self.read(apparatus, action), action["constants"], log, instrument)

    def anonymous_names(self, names: Names) -> Names:
        species = tuple(f"X{number}" for number in range(1, len(names.inputs) + 1))
        return Names(species, (*species, *(each.name for each in greek_outputs(len(observables_of(names))))))

    def question(self, apparatus: Apparatus, inputs: str, outputs: str) -> str:
        return briefing.question(apparatus, inputs)

    def metadata(self, apparatus: Apparatus) -> dict[str, Any]:
        experiment = experiments.described(Conditions.of(apparatus))
        return {
            "left_sides": left_sides(apparatus.names),
            "experiment": experiment,
            "max_constants": MAX_CONSTANTS,
        }

    def how_to_submit(self, apparatus: Apparatus) -> str:
        return briefing.how_to_submit(Conditions.of(apparatus))

    def graded_on(self, apparatus: Apparatus) -> str:
        return briefing.graded_on(Conditions.of(apparatus))

    def read_probe(
        self, apparatus: Apparatus, sent: object, read_settings: SettingsReader
    ) -> dict[str, float]:
        return experiments.read_clamps(apparatus, sent, read_settings).probe(apparatus.names.outputs)

    def setting_names(self, apparatus: Apparatus) -> Sequence[str]:
        return [f"{part} {name}" for part in (HOLD, START) for name in apparatus.names.inputs]

    def design(self, apparatus: Apparatus, key: bytes, count: int) -> Iterator[dict[str, float]]:
        """The wiring is unknown, so any species may regulate any other."""
        conditions, outputs = Conditions.of(apparatus), Dice(key).shuffled(apparatus.names.outputs)
        typical = {name: conditions.typical[name] for name in outputs if name in conditions.species}
        regulators = {name: [other for other in typical if other != name] for name in outputs}
        for each in clamp_design(typical, regulators, count, conditions.duration):
            yield Clamps(**each).probe(apparatus.names.outputs)

    def position(self, apparatus: Apparatus, probe: Probe) -> tuple[float, ...]:
        conditions, run = Conditions.of(apparatus), Clamps.of(probe)
        pairs = zip(run.initial(conditions.initial).values(), conditions.typical.values(), strict=True)
        levels = (level / (abs(level) + abs(typical)) for level, typical in pairs)
        return (*levels, *(float(name in run.measure) for name in conditions.initial))

    def sample_counts(self, apparatus: Apparatus, probe: Probe) -> Sequence[int]:
        run = Clamps.of(probe)
        return [len(run.times) * (name in run.measure) for name in apparatus.names.outputs]

    def row(self, apparatus: Apparatus, probe: Probe, reading: Sequence[float]) -> dict[str, Any]:
        series = self.by_output(apparatus, probe, reading)
        last = {name: values[-1] for name, values in series.items()}
        return {"outputs": last, "series": {TIME: Clamps.of(probe).times, **series}}

    def reading_message(self, apparatus: Apparatus, probe: Probe, reading: Sequence[float]) -> str:
        series = {TIME: Clamps.of(probe).times, **self.by_output(apparatus, probe, reading)}
        return "; ".join(
            f"{name} = {' '.join(f'{each:.12g}' for each in values)}" for name, values in series.items()
        )

    def null_reading(self, apparatus: Apparatus, probe: Probe) -> Sequence[float]:
        """Every species stays where it starts."""
        run = Clamps.of(probe)
        initial = run.initial(Conditions.of(apparatus).initial)
        return [initial[name] for name in run.measure for _ in run.times]

    def exact_submit(self, world: World[Network]) -> Mapping[str, str | float]:
        return {"equation": as_lines(world.law.written(world.names))}

    def measure(self, world: World[Network], claim: System) -> Measurement:
        return measure(world, claim)

    def unfairness(self, world: World[Network]) -> Iterator[str]:
        return unfairness(world)

    def support(self, world: World[Network], opening: Observation, log: Sequence[Experiment]) -> Support:
        return support(world, opening, log, fit_network)

    def sketch(
        self, apparatus: Apparatus, log: Sequence[Experiment], claim: System, focus: Focus | None = None
    ) -> list[Panel]:
        return over_the_readings(Conditions.of(apparatus), log, _network(claim))

    def compare(
        self,
        apparatus: Apparatus,
        graded: Mapping[str, Range],
        written: Mapping[str, str],
        law: System | None,
    ) -> Comparison:
        if not set(apparatus.names.inputs) <= set(apparatus.names.outputs):
            raise OptionsError("A network's inputs must be among its outputs.")
        claim = self.reread(apparatus, written)
        return Comparison(
            claim=typeset_claim(apparatus.names, written, claim),
            law=law.typeset(apparatus.names) if law else None,
            panels=list(against_the_law(_network(claim), _network(law))),
            log_log=False,
            diagrams=influence_diagrams(apparatus.names.outputs, _network(claim), _network(law)),
            wording=WORDING,
        )


NETWORK = NetworkKind()
Network.kind = NETWORK
