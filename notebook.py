"""The agent's laboratory notebook: its readings, hypotheses and notes. It knows nothing of the law."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, cast

from orjson import Fragment

from .actions import Action
from .actions.claims import filled_in, read_claim, submitted
from .actions.notes import statements_in
from .codec import dumps_to_keep
from .equations import evaluate_at, to_text
from .equations.shapes import is_op
from .errors import MistakeError, quoted
from .graders import NO_CLAIM, Claim, Statement
from .graders.advances import novelty, skill
from .models import InsightKind
from .universes import World
from .universes.dice import rounded

_PARTS = {"equation_secondary", "claimed_threshold"}


def _figure(value: float) -> float | None:
    return rounded(value, 5) if math.isfinite(value) else None


class Hypothesis:
    """A claim, with running sums of its misses on the readings."""

    __slots__ = ("_misses", "_shown", "action", "claim", "id")

    def __init__(self, name: str, action: Action, claim: Claim, step: int) -> None:
        self.id, self.action, self.claim = name, action, claim
        self._misses = {index: 0.0 for index, tree in enumerate(claim.trees) if tree is not NO_CLAIM}
        read_as = {index: to_text(claim.trees[index]) for index in self._misses}
        self._shown = {
            "id": name,
            "equation": action.get("equation"),
            "equation_secondary": action.get("equation_secondary"),
            "step_formed": step,
            "read_as": read_as.get(0),
            "read_as_secondary": read_as.get(1),
        }

    def test(self, probe: Mapping[str, float], reading: Sequence[float]) -> dict[int, float]:
        """Count one more reading, and return what was predicted for each output that is claimed."""
        predicted = {index: evaluate_at(self.claim.trees[index], probe) for index in self._misses}
        for index, value in predicted.items():
            self._misses[index] += (value - reading[index]) * (value - reading[index])
        return predicted

    def view(self, count: int, variation: Sequence[float]) -> dict[str, Any]:
        """As an observation shows it. `variation` is each output's sum of squares about its mean."""
        misses = self._misses
        rmse = math.sqrt(sum(misses.values()) / (count * len(misses))) if count else math.nan
        shares = [miss / variation[index] if variation[index] else math.nan for index, miss in misses.items()]
        r2 = 1 - sum(shares) / len(shares)
        return {**self._shown, "fit": {"readings": count, "rmse": _figure(rmse), "r2": _figure(r2)}}


class Notebook:
    __slots__ = (
        "_hypotheses",
        "_means",
        "_places",
        "_variation",
        "_world",
        "flags",
        "probes",
        "readings",
        "rows",
        "statements",
    )

    def __init__(self, world: World) -> None:
        self._world = world
        self.probes: list[dict[str, float]] = []
        self.readings: list[Sequence[float]] = []
        self.statements: list[Statement] = []
        # Rows and flags are sent again at every step, so each is encoded once.
        self.rows: list[Fragment] = []
        self.flags: list[Fragment] = []
        self._hypotheses: dict[str, Hypothesis] = {}
        self._places: list[tuple[float, ...]] = []
        self._means = [0.0] * len(world.outputs)
        self._variation = [0.0] * len(world.outputs)

    def view(self, hypothesis: Hypothesis) -> dict[str, Any]:
        return hypothesis.view(len(self.probes), self._variation)

    def hypotheses(self) -> list[dict[str, Any]]:
        return list(map(self.view, self._hypotheses.values())) if self._hypotheses else []

    def record(self, probe: dict[str, float], reading: Sequence[float], step: int) -> tuple[float, float]:
        """Log an experiment. Returns its novelty, and the latest hypothesis's skill in predicting it."""
        world, means = self._world, self._means
        place = tuple([(probe[each.name] - each.low) / each.width for each in world.inputs])
        newness = novelty(place, self._places)
        skills = 0.0
        if self._hypotheses:
            *_, latest = [each.test(probe, reading) for each in self._hypotheses.values()]
            skills = sum([skill(value, reading[index], means[index]) for index, value in latest.items()])
        self._places.append(place)
        self.probes.append(probe)
        self.readings.append(reading)
        outputs = {}
        for index, value in enumerate(reading):
            outputs[world.outputs[index].name] = value
            surprise = value - means[index]
            means[index] += surprise / len(self.probes)
            self._variation[index] += surprise * (value - means[index])
        self.rows.append(Fragment(dumps_to_keep({"inputs": probe, "outputs": outputs, "step": step})))
        return newness, skills / len(reading)

    def _find(self, name: str | None) -> Hypothesis:
        latest = next(reversed(self._hypotheses.values()), None)
        found = latest if name is None else self._hypotheses.get(name.casefold())
        if found is None:
            known = ", ".join(quoted(each.id) for each in self._hypotheses.values())
            which = "There is no hypothesis" + (" yet." if name is None else f" {quoted(name)}.")
            advice = f"Yours are {known}." if known else "Use form_hypothesis first."
            raise MistakeError("unknown_hypothesis", f"{which} {advice}")
        return found

    def _unused_id(self) -> str:
        ids = (f"h{number}" for number in range(1, len(self._hypotheses) + 2))
        return next(name for name in ids if name not in self._hypotheses)

    def _revised(self, earlier: Hypothesis, action: Action) -> tuple[Action, Claim]:
        """A revision keeps the output, the regime or the threshold that it does not mention."""
        world, readings = self._world, (self.probes, self.readings)
        if len(world.outputs) > 1:
            return action, filled_in(read_claim(world, action, readings), earlier.claim)
        if "equation" in action:
            claim = read_claim(world, action, readings)
            is_whole_law = "equation_secondary" not in action and is_op(claim.trees[0], "where")
            if is_whole_law or "equation_secondary" not in earlier.action:
                return action, claim
        elif "equation_secondary" not in earlier.action | action or not action.keys() & _PARTS:
            raise MistakeError(
                "missing_field", f"Give the whole equation that replaces {quoted(earlier.id)}."
            )
        action = earlier.action | action
        return action, read_claim(world, action, readings)

    def hypothesise(self, action: Action, step: int) -> Hypothesis:
        """Form a hypothesis, or revise one."""
        name = action.get("hypothesis_id")
        earlier = self._find(name) if action["action_type"] == "revise_hypothesis" else None
        if earlier:
            action, claim = self._revised(earlier, action)
        else:
            claim = read_claim(self._world, action, (self.probes, self.readings))
        hypothesis = Hypothesis(earlier.id if earlier else name or self._unused_id(), action, claim, step)
        for probe, reading in zip(self.probes, self.readings, strict=True):
            hypothesis.test(probe, reading)
        self._hypotheses.pop(hypothesis.id.casefold(), None)
        self._hypotheses[hypothesis.id.casefold()] = hypothesis
        return hypothesis

    def flag(self, action: Action, step: int) -> list[Statement]:
        """Log a note, and return its structured statement or else those in its words."""
        note = action["observation_text"]
        if insight := action.get("insight"):
            found = [Statement(cast(InsightKind, insight["kind"]), insight["input"], insight["output"])]
        else:
            found = statements_in(note, self._world.names)
        self.statements += found
        self.flags.append(
            Fragment(dumps_to_keep({"text": note, "step": step, "read_as": [s._asdict() for s in found]}))
        )
        return found

    def claim_of(self, action: Action) -> Claim:
        """What a submit claims. With a `hypothesis_id`, its own equations are a last revision."""
        name = action.get("hypothesis_id")
        is_own = "equation" in action or "parameters" in action
        if name is None or "parameters" in action or (is_own and name.casefold() not in self._hypotheses):
            return submitted(self._world, read_claim(self._world, action), action)
        hypothesis = self._find(name)
        claim = hypothesis.claim
        moves_threshold = "claimed_threshold" in action and "equation_secondary" in hypothesis.action
        if is_own or "equation_secondary" in action or (moves_threshold and len(claim.trees) == 1):
            claim = self._revised(hypothesis, action)[1]
        return submitted(self._world, claim, action)

    def standing_claim(self) -> Claim:
        """The latest hypothesis about each output, which is graded when the steps run out."""
        claim = Claim((NO_CLAIM,) * len(self._world.outputs))
        for hypothesis in self._hypotheses.values():
            claim = filled_in(hypothesis.claim, claim)
        return claim
