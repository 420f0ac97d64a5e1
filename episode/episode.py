"""One episode: reset, step, state. Every transport reaches `Episode.step`."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple, Self

from orjson import Fragment

from ..actions import read_action
from ..actions.fields import in_batch
from ..codec import dumps, dumps_to_keep, loads
from ..errors import LawError, MistakeError, RecordError
from ..graders.rubric import Grade, grade
from ..graders.shaping import Shaping
from ..graders.summary import summarise
from ..models import CONCEALED, MAX_FITS, Action, Result, State
from ..systems import System
from ..systems.evidence import Evidence
from ..systems.kind import Fitted
from ..universes import Registry
from ..universes.secret import refuse_short_secret
from . import briefing, messages
from .notebook import Notebook
from .passive import Given, given_readings
from .records import Opening, Turn, changed, open_new, open_stored
from .results import result_of
from .review import Call, Review, review_of
from .table import readings_csv
from .upgrade import upgrade, with_recorded_score

_BYTES_EMPTY = 12_000
_BYTES_A_CALL = 500
_MAX_QUICK_SUBMIT_CHARACTERS = 128
_MAX_LIGHT_TEST_COST = 1000


class FitNeededError(Exception):
    """The step asks for a fit, and its caller wanted to know that first. Nothing has changed."""


class _Snapshot(NamedTuple):
    """What the reply to a call holds besides the notebook."""

    message: str
    steps: int = 0
    rows: int = 0
    new_rows: int = 0
    reward: float = 0.0
    paid: float = 0.0
    error: dict[str, str] | None = None
    result: Result | None = None


class Episode:
    """An episode from its reset to its result. Replies are UTF-8 JSON, in the shape of `models.Reply`."""

    def __init__(self, opening: Opening, given: Given | None = None) -> None:
        self._opening = opening
        self.options, self._world = options, world = opening.options, opening.world
        self.apparatus = world.apparatus
        self._instrument = world.instrument_at(options.noise)
        self._offered = briefing.offered_fields(self.apparatus, options)
        told = briefing.briefing(opening, self._instrument, self._offered)
        self._notebook = notebook = Notebook(self.apparatus, self._instrument)
        self._shaping = Shaping(world.par, opening.rules.shaping_scale)
        self._requests = {} if options.request_id is None else {options.request_id: 0}
        self._steps = self._refused = self._fits = 0
        self._message = messages.PASSIVE_START if options.passive else messages.START
        self._given: Given = given or (
            list(given_readings(world, self._instrument)) if options.passive else []
        )
        if options.passive:
            for probe, values in self._given:
                notebook.record(probe, values, step=0)
            told["description"] += "\n" + messages.given_message(
                self.apparatus, self._instrument, notebook.log
            )
        # Every reply repeats the briefing, so it is encoded once.
        self._told = {name: Fragment(dumps_to_keep(value)) for name, value in told.items()}
        self._history = [_Snapshot(self._message, rows=len(notebook.rows), new_rows=len(notebook.rows))]
        self.result: Result | None = None
        self._graded: tuple[System, Evidence] | None = None
        self._calls_weight = _BYTES_A_CALL  # the reset's
        self.records = [opening.header()]
        """The whole episode in its stored form. It only ever grows."""

    @classmethod
    def start(
        cls,
        registry: Registry,
        options: object,
        *,
        reference_by_default: bool = False,
        for_replay: bool = False,
    ) -> Self:
        """Open an episode. A secret that is too short is refused, except `for_replay` of a transcript."""
        if not for_replay:
            refuse_short_secret(registry)
        return cls(open_new(registry, options, reference_by_default=reference_by_default))

    @classmethod
    def restore(cls, registry: Registry, records: Sequence[bytes]) -> Self:
        """Open a stored episode. Raises RecordError if it is damaged, or its world is not the same here."""
        try:
            header = upgrade(loads(records[0]))
            opening = open_stored(registry, header)
        except (ValueError, KeyError, TypeError) as error:
            raise RecordError(f"The stored episode cannot be opened: {error}") from None
        episode = cls(opening)
        episode.records[0] = records[0]
        episode.follow(records[1:])
        # Without a fingerprint of the whole world, only the readings can show that the law has changed.
        log = zip(*episode._notebook.log, strict=True)
        if not (header["whole"] or opening.world.gives(episode._instrument, log)):
            raise changed(opening.options)
        if episode.result and "result" not in loads(records[-1]):
            episode._restate(
                with_recorded_score(episode.result, [*map(loads, records[1:])], header["grading"])
            )
        return episode

    def _restate(self, result: Result) -> None:
        """Replace the result of a finished episode with one that earlier rules gave."""
        if self.result and result.score != self.result.score:
            self._message = f"Score {result.score:.3f}, under grading {result.grading}."
        self.result = result
        self._history[-1] = self._history[-1]._replace(message=self._message, result=result)

    @property
    def done(self) -> bool:
        return self.result is not None

    @property
    def steps_remaining(self) -> int:
        return 0 if self.done else self.apparatus.max_steps - self._steps

    @property
    def vocabulary(self) -> str:
        """The part of the briefing that says what a law may be made of. Some tasks have none."""
        return self._opening.rules.vocabulary

    @property
    def request_ids(self) -> Collection[str]:
        return self._requests

    @property
    def is_light(self) -> bool:
        """Whether an experiment, with the tests of the hypotheses, takes well under a millisecond."""
        return self.apparatus.kind.is_cheap and self._notebook.test_cost <= _MAX_LIGHT_TEST_COST

    def is_quick(self, action: object) -> bool:
        """Whether a light episode is sure to take this step in about a millisecond, judged by its look."""
        if not isinstance(action, dict):
            return False
        if action.get("action_type") == "run_experiment":
            inputs = action.get("inputs")
            return (len(inputs) if isinstance(inputs, list) else 1) < self.steps_remaining
        if action.get("action_type") != "submit" or not self._opening.is_quick:
            return False
        size = sum([len(each) for each in action.values() if isinstance(each, str)])
        return size < _MAX_QUICK_SUBMIT_CHARACTERS

    @property
    def weight(self) -> int:
        """Roughly how many bytes of memory it holds."""
        fixed = _BYTES_EMPTY + len(self.records[0]) + self._world.law.weight
        return fixed + self._calls_weight + self._notebook.weight

    def follow(self, records: Sequence[bytes]) -> None:
        """Catch up with steps taken elsewhere. Their readings, fits and rewards stand as recorded."""
        for record in records:
            try:
                turn: Turn = loads(record)
                self._take(turn)
                self._close(turn, record)
            except LawError:
                self._roll_back()
                raise
            except (ValueError, KeyError, TypeError, MistakeError) as error:
                raise RecordError(f"Stored step {len(self.records)} cannot be opened: {error}") from None

    def state(self) -> State:
        return State(
            episode_id=self.options.episode_id,
            step_count=self._steps,
            task_id=self.options.task_id,
            cumulative_reward=self._history[-1].paid,
            done=self.done,
        )

    def step(
        self,
        action: object,
        request_id: str | None = None,
        fitted: Fitted | None = None,
        *,
        free_mistakes: bool = False,
        may_fit: bool = True,
    ) -> bytes:
        """Take whatever the agent sent. Its mistakes are part of the reply, never exceptions.

        Args:
            action: Anything at all.
            request_id: If an earlier call had it, that call's reply is returned and nothing is done.
            fitted: A fit's recorded outcome, which a replay gives so that it holds under a better fitter.
            free_mistakes: Raise a MistakeError that tells nothing of the law, and charge no step for it.
            may_fit: If False, a step that needs a fit raises FitNeededError.
        """
        if request_id is not None and (repeated := self.repeat(request_id)):
            return repeated
        if self.done:
            return self._render(self._history[-1]._replace(new_rows=0, reward=0.0, error=None))
        try:
            turn = self._turn(action, fitted, free_mistakes, may_fit)
        except LawError:
            self._roll_back()
            raise
        if request_id is not None:
            turn["request_id"] = request_id
        self._close(turn, dumps_to_keep(turn))
        return self.reply()

    def _turn(self, action: object, fitted: Fitted | None, free_mistakes: bool, may_fit: bool) -> Turn:
        turn: Turn = {"reward": 0.0, "fit": fitted} if fitted else {"reward": 0.0}
        try:
            turn["action"] = read_action(action, self.apparatus, self._offered)
            if "constants" in turn["action"] and not may_fit:
                raise FitNeededError
            turn["reward"] = self._take(turn)
        except MistakeError as mistake:
            if free_mistakes and mistake.code != "no_reading":
                raise MistakeError(mistake.code, self._advice(mistake)) from None
            tried = turn.get("action")
            turn = {"reward": 0.0, "error": {"code": mistake.code, "message": self._advice(mistake)}}
            if tried and mistake.code == "no_reading":
                # Where there was no reading is a finding, so the journal must be able to show and repeat it.
                turn["action"] = tried
            turn["reward"] = self._take(turn)
        return turn

    def _roll_back(self) -> None:
        """Forget a call that the law broke off. A last step is noted before it is graded."""
        before = Episode(self._opening, self._given)
        before.records[0] = self.records[0]
        before.follow(self.records[1:])
        vars(self).update(vars(before))

    def repeat(self, request_id: str) -> bytes | None:
        """The reply that this request got before, if it is one of this episode's."""
        call = self._requests.get(request_id)
        return None if call is None else self._render(self._history[call])

    def reply(self) -> bytes:
        """The reply to the latest step, or to the reset."""
        return self._render(self._history[-1])

    def snapshot(self) -> bytes:
        """The latest reply with the whole log, whatever the reset asked for."""
        return self._render(self._history[-1], full_log=True)

    def replies(self) -> Iterator[bytes]:
        """The reply to each call so far, from the reset on."""
        return map(self._render, self._history)

    def readings_csv(self) -> str:
        return readings_csv(self.apparatus, self._instrument, self._notebook.log)

    def calls(self, after: int) -> Iterator[Call]:
        """Those after the reset and the first `after`."""
        for record, snapshot in zip(self.records[after + 1 :], self._history[after + 1 :], strict=True):
            action = loads(record).get("action", {})
            hypothesis = None
            if action.get("action_type") in ("form_hypothesis", "revise_hypothesis"):
                hypothesis = self._notebook.hypotheses(snapshot.steps, snapshot.rows)[-1]
            yield Call(
                step=snapshot.steps,
                action=action,
                reward=snapshot.reward,
                error=snapshot.error,
                hypothesis=hypothesis,
            )

    def review(self) -> Review | None:
        """Why a finished episode scored as it did. It grades the claim again."""
        return review_of(self._grade(*self._graded), self._notebook.noted) if self._graded else None

    def _grade(self, claim: System, evidence: Evidence) -> Grade:
        return grade(self._opening.rules, self._world, claim, evidence)

    def _advice(self, mistake: MistakeError) -> str:
        if mistake.code != "unfitted_constant":
            return mistake.message
        if self.options.fit:
            return f"{mistake.message} Or list them as a hypothesis's constants, to have them fitted."
        return f"{mistake.message} This episode does not fit constants."

    def _take(self, turn: Turn) -> float:
        """Carry a call out and return its reward. A MistakeError leaves everything as it was."""
        step, reward = self._steps + 1, 0.0
        if "error" in turn:
            self._refused += 1
            self._message = turn["error"]["message"]
        elif (action := turn["action"])["action_type"] == "run_experiment":
            reward, step = self._experiment(turn, action["inputs"], step)
        elif action["action_type"] == "flag_observation":
            noted = self._notebook.flag(action, step)
            self._message = messages.flag_message(*noted)
        elif action["action_type"] == "submit":
            reward = self._finish(turn, self._notebook.claim_of(action), action)
            self._steps = step
            return reward
        else:
            self._hypothesise(turn, action, step)
        if step >= self.apparatus.max_steps:
            reward = max(reward, self._finish(turn, self._notebook.standing_claim(), submit=None))
        self._steps = step
        return reward

    def _probes_left(self, steps: int, rows: int) -> int:
        apparatus = self.apparatus
        left = min(apparatus.max_steps - steps, (apparatus.max_probes or apparatus.max_steps) - rows)
        return 0 if self.options.passive else left

    def _read(self, probes: Sequence[Mapping[str, float]]) -> list[list[float]]:
        taken = len(self._notebook.probes)
        if self.options.passive:
            raise MistakeError(
                "no_probes_left", "This episode has no experiments. Use the readings that you have."
            )
        if not (left := self._probes_left(self._steps, taken)):
            raise MistakeError("no_probes_left", f"All {taken} experiments are used. Submit now.")
        if len(probes) > left:
            raise MistakeError(
                "no_probes_left", f"That is {len(probes)} experiments, and there was room for {left}."
            )
        every = [*self._notebook.probes, *probes]
        readings = [
            self._world.read(self._instrument, probe, every[:place])
            for place, probe in enumerate(probes, taken)
        ]
        for number, values in enumerate(readings, 1):
            if not all(map(math.isfinite, values)):
                mistake = MistakeError(
                    "no_reading", "The instruments give no reading at these inputs. Try others."
                )
                raise in_batch(mistake, number) if len(probes) > 1 else mistake
        return readings

    def _experiment(
        self, turn: Turn, inputs: dict[str, float] | list[dict[str, float]], first: int
    ) -> tuple[float, int]:
        """Run one experiment or a batch from that step on. Returns the reward and the last step."""
        probes = self._world.actual_probes(
            inputs if isinstance(inputs, list) else [inputs], self._notebook.probes
        )
        if isinstance(inputs, list):
            readings = turn.get("readings") or self._read(probes)
            turn["readings"] = readings
            taken = len(self._notebook.rows)
            self._message = messages.batch_message(self.apparatus, self._instrument, probes, readings, taken)
        else:
            turn["reading"] = turn.get("reading") or self._read(probes)[0]
            readings = [turn["reading"]]
            self._message = messages.reading_message(self.apparatus, self._instrument, probes[0], readings[0])
        millionths = 0
        for step, (probe, values) in enumerate(zip(probes, readings, strict=True), first):
            millionths += self._shaping.pay(*self._notebook.record(probe, values, step))
        return millionths / 1e6 if self.options.reward_mode == "shaped" else 0.0, first + len(probes) - 1

    def _hypothesise(self, turn: Turn, action: Action, step: int) -> None:
        if "constants" in action:
            if self._fits == MAX_FITS:
                raise MistakeError(
                    "no_fits_left", f"All {MAX_FITS} fits are used. Write numbers for the constants."
                )
            turn["fit"] = turn.get("fit") or self._notebook.fit(action)
        shown = self._notebook.hypothesise(action, step, turn["fit"] if "constants" in action else None)
        self._message = messages.hypothesis_message(shown)
        self._message += messages.residuals_message(
            self.apparatus, self._instrument, shown, self._notebook.probes
        )
        if "constants" in shown:
            self._fits += 1
            self._message += f" Fits left: {MAX_FITS - self._fits}."

    def _finish(self, turn: Turn, claim: System, submit: Action | None) -> float:
        """Grade the claim, unless the turn was stored with its result. Returns the rest of the score."""
        confidence = submit.get("confidence") if submit else None
        evidence = Evidence(self._notebook.probes, self._notebook.statements, submit is not None, confidence)
        self._graded = claim, evidence
        if "result" in turn:
            self.result, self._message = Result.model_validate(turn["result"]), turn["message"]
            return turn["reward"]
        graded = self._grade(claim, evidence)
        self.result = result = result_of(graded, self._opening, self._refused)
        self._message = summarise(graded, result.components, result.score)
        turn["result"], turn["message"] = vars(result), self._message
        is_paid = submit and self.options.reward_mode == "shaped" and graded.measured.is_finite
        least = self._shaping.for_submitting if is_paid else 0.0
        return max(least, round(result.score - self._history[-1].paid, 6))

    def _close(self, turn: Turn, record: bytes) -> None:
        if "request_id" in turn:
            self._requests[turn["request_id"]] = len(self.records)
        before, rows, reward = self._history[-1], len(self._notebook.rows), turn["reward"]
        paid, error = round(before.paid + reward, 6), turn.get("error")
        self._history.append(
            _Snapshot(self._message, self._steps, rows, rows - before.rows, reward, paid, error, self.result)
        )
        self.records.append(record)
        self._calls_weight += _BYTES_A_CALL + len(record)

    def _shown(self, result: Result) -> dict[str, object]:
        if self.options.conceal:
            return {name: value for name, value in vars(result).items() if name not in CONCEALED}
        return vars(result)

    def _render(self, snapshot: _Snapshot, full_log: bool = False) -> bytes:
        notebook, steps, rows, done = (
            self._notebook,
            snapshot.steps,
            snapshot.rows,
            snapshot.result is not None,
        )
        first_row = 0 if self.options.log == "full" else rows - snapshot.new_rows
        observation = {
            **self._told,
            "experiment_log": notebook.rows[:rows]
            if full_log
            else notebook.shown_rows(first_row, rows, snapshot.new_rows),
            "hypotheses": notebook.hypotheses(steps, rows),
            "flags": notebook.flags(steps),
            "steps_used": steps,
            "steps_remaining": 0 if done else self.apparatus.max_steps - steps,
            "probes_remaining": 0 if done else self._probes_left(steps, rows),
            "last_reward": snapshot.reward,
            "cumulative_reward": snapshot.paid,
            "message": snapshot.message,
            "error": snapshot.error,
            "result": snapshot.result and self._shown(snapshot.result),
        }
        return dumps({"observation": observation, "reward": snapshot.reward, "done": done})
