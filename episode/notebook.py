"""The agent's readings, hypotheses and notes within one episode. It knows nothing of the law."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise, starmap
from typing import Any, NamedTuple, cast

from orjson import Fragment

from ..actions.notes import NoteReading, read_note, retracted
from ..codec import dumps, dumps_to_keep, loads
from ..errors import MistakeError, quoted
from ..graders.shaping import novelty, skill, surprise
from ..models import Action, InsightKind
from ..systems import Apparatus, Instrument, Log, Probe, System
from ..systems.evidence import Statement
from ..systems.kind import Draft, Fitted
from .abridging import BRIEF, LOG_ROOM, cut, how_many_fit
from .trials import Reading, Trial

# Estimates of memory, for `weight`.
_BYTES_A_ROW = 700
_BYTES_A_NUMBER = 110


class _Note(NamedTuple):
    step: int
    size: int
    whole: Fragment
    brief: Fragment


class Notebook:
    """Entries are only ever added, so it can show what it held at any earlier step."""

    def __init__(self, apparatus: Apparatus, instrument: Instrument) -> None:
        self._apparatus, self._instrument = apparatus, instrument
        self.probes: list[Probe] = []
        self.statements: list[Statement] = []
        self.noted: list[list[Statement]] = []
        """What each note said, whether or not it still stands."""
        # Rows and notes are sent again at every step, so each is encoded once.
        self.rows: list[Fragment] = []
        self._log_sizes = [0]
        """The bytes of the first so many rows."""
        self._brief_rows: list[bytes] = []
        self._notes: list[_Note] = []
        self._values: list[Sequence[float]] = []
        self._positions: list[tuple[float, ...]] = []
        # Only hypotheses need these statistics, so they are not computed until there is one.
        self._readings: list[Reading] = []
        self._means = [0.0] * len(apparatus.outputs)
        self._counts = [0] * len(apparatus.outputs)
        self._trials: list[Trial] = []
        self._hypotheses: dict[str, Trial] = {}
        self._tested: list[Trial] = []
        self._weight = 0

    @property
    def log(self) -> Log:
        return self.probes, list(self._values)

    @property
    def test_cost(self) -> int:
        """A measure of the time that testing the hypotheses on one more experiment takes."""
        return sum([each.cost for each in self._tested])

    @property
    def weight(self) -> int:
        """Roughly how many bytes of memory it holds."""
        return self._weight + sum([each.weight for each in self._trials])

    def shown_rows(self, first: int, end: int, new: int) -> list[Fragment]:
        """Those rows of the log. If they would not fit in a reply, the oldest lose their series.

        The last `new` rows stay whole, since the agent has not seen them yet.
        """
        sizes, brief, whole_from = self._log_sizes, self._brief_rows, first
        excess = sizes[end] - sizes[first] - LOG_ROOM
        while excess > 0 and whole_from < end - new:
            while len(brief) <= whole_from:
                row = loads(dumps(self.rows[len(brief)]))
                brief.append(dumps_to_keep({name: row[name] for name in row if name != "series"}))
                self._weight += len(brief[-1])
            excess -= sizes[whole_from + 1] - sizes[whole_from] - len(brief[whole_from])
            whole_from += 1
        return [*map(Fragment, brief[first:whole_from]), *self.rows[whole_from:end]]

    def hypotheses(self, step: int, rows: int) -> list[dict[str, Any]]:
        """The hypotheses as the observation showed them after `step`, when the log had `rows` rows."""
        if not self._trials:
            return []
        standing = [each for each in self._trials if each.step <= step < each.replaced]
        readings = self._readings[:rows]
        return [each.view(readings, step) for each in standing]

    def flags(self, step: int) -> list[Fragment]:
        """The notes up to `step`, already encoded. The oldest are shortened if there are many."""
        if not self._notes:
            return []
        notes = [each for each in self._notes if each.step <= step]
        first_whole = len(notes) - how_many_fit([each.size for each in notes])
        return [each.brief if index < first_whole else each.whole for index, each in enumerate(notes)]

    def record(self, probe: Probe, values: Sequence[float], step: int) -> tuple[float, float]:
        """Log an experiment. Returns its information, and the latest hypothesis's skill in predicting it."""
        apparatus = self._apparatus
        position, null = (
            apparatus.kind.position(apparatus, probe),
            apparatus.kind.null_reading(apparatus, probe),
        )
        information = self._surprise(position, values, null) if null else novelty(position, self._positions)
        row = {"inputs": probe, **apparatus.kind.row(apparatus, probe, values), "step": step}
        if any(map(self._instrument.is_saturated, values)):
            row["saturated"] = True
        self._positions.append(position)
        self.probes.append(probe)
        self._values.append(values)
        self.rows.append(Fragment(encoded := dumps_to_keep(row)))
        self._log_sizes.append(self._log_sizes[-1] + len(encoded))
        self._weight += _BYTES_A_ROW + _BYTES_A_NUMBER * (len(probe) + len(values))
        return information, self._test_hypotheses(probe, values, null) if self._tested else 0.0

    def _effects(self, values: Sequence[float], null: Sequence[float]) -> list[float]:
        """How far each value is from the null reading. A saturated one shows nothing."""
        pairs = zip(values, null, strict=True)
        return [0.0 if self._instrument.is_saturated(value) else value - plain for value, plain in pairs]

    def _surprise(self, position: Sequence[float], values: Sequence[float], null: Sequence[float]) -> float:
        apparatus, nearest = self._apparatus, []
        if self.probes:
            # Of equally near experiments the latest counts, so that a glitch makes one repeat surprising.
            rows = reversed(range(len(self.probes)))
            row = min(rows, key=lambda each: math.dist(position, self._positions[each]))
            nearest = self._effects(
                self._values[row], apparatus.kind.null_reading(apparatus, self.probes[row])
            )
        return surprise(self._effects(values, null), [*map(self._instrument.deviation, values)], nearest)

    def _test_hypotheses(self, probe: Probe, values: Sequence[float], null: Sequence[float]) -> float:
        """Test the hypotheses on the newest experiment, and return the mean skill of the latest one."""
        earlier_means = self._means
        reading = self._count_next()
        *_, latest = [each.test(reading, each.draft.claim.at(probe)) for each in self._tested]
        skills = 0.0
        for mean, indices in zip(earlier_means, reading.indices, strict=True):
            for index in indices:
                if index in latest:
                    guesses = mean, *null[index : index + 1]
                    skills += min(skill(latest[index], values[index], guess) for guess in guesses)
        return skills / len(values)

    def _count_next(self) -> Reading:
        """Prepare the next experiment for the tests of hypotheses, and add it to each output's mean."""
        row = len(self._readings)
        probe, values = self.probes[row], self._values[row]
        ends = accumulate(self._apparatus.kind.sample_counts(self._apparatus, probe), initial=0)
        indices = tuple(starmap(range, pairwise(ends)))
        self._means = means = self._means.copy()
        for output, own in enumerate(indices):
            for index in own:
                self._counts[output] += 1
                means[output] += (values[index] - means[output]) / self._counts[output]
        deviations = [*map(self._instrument.deviation, values)]
        saturated = [index for index, value in enumerate(values) if self._instrument.is_saturated(value)]
        reading = Reading(values, deviations, indices, saturated)
        self._readings.append(reading)
        return reading

    def _find(self, name: str | None) -> Draft[Any]:
        latest = next(reversed(self._hypotheses.values()), None)
        found = latest if name is None else self._hypotheses.get(name.casefold())
        if found is None:
            known = ", ".join(quoted(each.draft.id) for each in self._hypotheses.values())
            which = "There is no hypothesis" + (" yet." if name is None else f" {quoted(name)}.")
            advice = f"Yours are {known}." if known else "Use form_hypothesis first."
            raise MistakeError("unknown_hypothesis", f"{which} {advice}")
        return found.draft

    def _unused_id(self) -> str:
        ids = (f"h{number}" for number in range(1, len(self._hypotheses) + 2))
        return next(name for name in ids if name not in self._hypotheses)

    def _named_log(self, action: Action) -> Log:
        """The log, or only the `experiments` that a hypothesis names."""
        if not (numbers := action.get("experiments")):
            return self.log
        if numbers[-1] > len(self.probes):
            raise MistakeError(
                "out_of_range", f"There is no experiment {numbers[-1]}. You have {len(self.probes)} so far."
            )
        return [self.probes[each - 1] for each in numbers], [self._values[each - 1] for each in numbers]

    def fit(self, action: Action) -> Fitted:
        """The values of a hypothesis's free constants."""
        if action["action_type"] == "revise_hypothesis":
            self._find(action.get("hypothesis_id"))
        if not self.probes:
            raise MistakeError("no_readings", "There are no readings to fit to. Run experiments first.")
        log = self._named_log(action)
        if all(self._instrument.is_saturated(value) for reading in log[1] for value in reading):
            raise MistakeError("no_fit", "The sensor was saturated in every one of these experiments.")
        fitted: Fitted = self._apparatus.kind.fit(self._apparatus, action, log, self._instrument)
        if numbers := action.get("experiments"):
            fitted["glitches"] = [numbers[row] - 1 for row in fitted["glitches"]]
        return fitted

    def hypothesise(self, action: Action, step: int, fitted: Fitted | None) -> dict[str, Any]:
        """Form a hypothesis, or revise one, and return it as an observation shows it."""
        apparatus, name, log = self._apparatus, action.get("hypothesis_id"), self._named_log(action)
        if fitted:
            action = {**action, "constants": dict(fitted["constants"])}
        if action["action_type"] == "revise_hypothesis":
            draft = apparatus.kind.revised(apparatus, action, self._find(name), log)
        else:
            draft = Draft(name or self._unused_id(), action, apparatus.kind.read(apparatus, action, log))
        trial = Trial(apparatus, self._instrument, draft, step, fitted, action.get("experiments"))
        while len(self._readings) < len(self.probes):
            self._count_next()
        trial.begin(self._readings, draft.claim.at_each(self.probes))
        self._admit(trial)
        return trial.view(self._readings, step)

    def _admit(self, trial: Trial) -> None:
        """Replace any hypothesis of the same name, and stop testing the oldest if there are too many."""
        key = trial.draft.id.casefold()
        if earlier := self._hypotheses.pop(key, None):
            earlier.replaced = trial.step
        self._hypotheses[key] = trial
        self._trials.append(trial)
        tested = [*(each for each in self._tested if each is not earlier), trial]
        kept = how_many_fit([each.cost for each in tested])
        kept = min(kept, self._apparatus.kind.max_tested_hypotheses or kept)
        for each in tested[:-kept]:
            each.retired = trial.step
        self._tested = tested[-kept:]

    def flag(self, action: Action, step: int) -> tuple[NoteReading, list[Statement]]:
        """Log a note. Return what it says, and the earlier statements that it takes back."""
        note = action["observation_text"]
        if insight := action.get("insight"):
            kind = cast(InsightKind, insight["kind"])
            reading = NoteReading([Statement(kind, insight["input"], insight["output"])])
        else:
            reading = read_note(note, self._apparatus.names)
        last = self.noted[-1] if self.noted and reading.withdraws_last_note else []
        withdrawn = list(dict.fromkeys(last + retracted(self.statements, reading.denied)))
        gone = set(withdrawn)
        self.statements = [each for each in self.statements if each not in gone] + reading.statements
        self.noted.append(reading.statements)
        read_as = [
            each._asdict() | {"regime": each.regime.words if each.regime else None}
            for each in reading.statements
        ]
        whole = dumps_to_keep({"text": note, "step": step, "read_as": read_as})
        brief = dumps_to_keep({"text": cut(note, BRIEF), "step": step, "read_as": []})
        self._weight += 2 * len(whole)
        self._notes.append(_Note(step, len(whole), Fragment(whole), Fragment(brief)))
        return reading, withdrawn

    def claim_of(self, action: Action) -> System:
        """What a submit claims. Beside an equation, a name that no hypothesis has is only a label."""
        name = action.get("hypothesis_id")
        is_label = "equation" in action and (name or "").casefold() not in self._hypotheses
        earlier = None if name is None or is_label or "parameters" in action else self._find(name)
        claim: System = self._apparatus.kind.submitted(self._apparatus, action, earlier, self.log)
        return claim

    def standing_claim(self) -> System:
        """What is graded when the steps run out."""
        claims = [each.draft.claim for each in self._hypotheses.values()]
        return self._apparatus.kind.fallback_claim(self._apparatus, claims)
