"""One episode: reset, step, state. Every transport reaches `Episode.step`."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Protocol, Self, TypeAlias

from . import briefing
from .actions import Action, read_action
from .codec import dumps, dumps_to_keep, loads
from .errors import MistakeError, NoEpisodeError, RecordError
from .graders import Claim, Evidence, grade, summarise
from .graders.advances import Advances
from .models import Observation, Reply, Result, ScienceAction, State, TaskInfo
from .notebook import Notebook
from .records import Opening, Turn, open_new, open_stored
from .results import result_of
from .universes import Registry
from .universes.dice import rounded
from .universes.sampling import Instruments

AnyAction: TypeAlias = ScienceAction | Mapping[str, Any] | str


class Episode:
    """An episode from its reset to its result. Replies are UTF-8 JSON, in the shape of `models.Reply`."""

    def __init__(self, registry: Registry, opening: Opening) -> None:
        self._registry = registry
        self._options, self._world = options, world = opening.options, opening.world
        self._task = registry.task(options.task_id)
        noise = rounded(world.noise * options.noise, 12)
        told = briefing.briefing(self._task, world, noise, options.prior or self._task.default_prior)
        told["metadata"]["ignored"] = opening.ignored
        # The part that never changes is encoded once, and left open for the rest.
        self._opening = b'{"observation":' + dumps(told)[:-1] + b","
        self._full_log = options.log == "full"
        self._instruments = Instruments(world, noise)
        self._notebook = Notebook(world)
        self._advances = Advances(world.par)
        self._requests = {} if options.request_id is None else {options.request_id: 0}
        self._turn: Turn = {"reward": 0.0}
        self._message = "Run experiments to find the hidden law, then submit it."
        self._paid = 0.0
        self._refused = 0
        self.done = False
        self.result: Result | None = None
        self.records = [opening.header(registry)]
        """The whole episode in its stored form. It only ever grows."""

    @classmethod
    def start(cls, registry: Registry, options: object, *, reference_by_default: bool = False) -> Self:
        return cls(registry, open_new(registry, options, reference_by_default=reference_by_default))

    @classmethod
    def restore(cls, registry: Registry, records: Sequence[bytes]) -> Self:
        episode = cls(registry, open_stored(registry, records[0]))
        episode.records[0] = records[0]
        episode.follow(records[1:])
        return episode

    def follow(self, records: Sequence[bytes]) -> None:
        """Catch up with steps that were taken elsewhere. Their readings and rewards stand as recorded."""
        for record in records:
            try:
                turn: Turn = loads(record)
                self._take(turn)
                self._close(turn, record)
            except (ValueError, KeyError, TypeError, MistakeError) as error:
                raise RecordError(f"Stored step {len(self.records)} cannot be opened: {error}") from None

    def state(self) -> State:
        return State(
            episode_id=self._options.episode_id,
            step_count=len(self.records) - 1,
            task_id=self._task.id,
            cumulative_reward=self._paid,
            done=self.done,
        )

    def step(self, action: object, request_id: str | None = None) -> bytes:
        """Take whatever the agent sent. Its mistakes are part of the reply, never exceptions."""
        if request_id is not None and (repeated := self.repeat(request_id)):
            return repeated
        if self.done:
            return self._render({"reward": 0.0}, self._full_log)
        turn: Turn = {"reward": 0.0}
        try:
            turn["action"] = read_action(action, self._world)
            turn["reward"] = self._take(turn)
        except MistakeError as mistake:
            turn = {"reward": 0.0, "error": {"code": mistake.code, "message": mistake.message}}
            turn["reward"] = self._take(turn)
        if request_id is not None:
            turn["request_id"] = request_id
        self._close(turn, dumps_to_keep(turn))
        return self.reply()

    def repeat(self, request_id: str) -> bytes | None:
        """The reply that this request got before, if it is one of this episode's."""
        step = self._requests.get(request_id)
        if step is None:
            return None
        # Old replies are rarely asked for, so they are played again rather than kept.
        is_latest = step == len(self.records) - 1
        return (self if is_latest else self.restore(self._registry, self.records[: step + 1])).reply()

    def reply(self) -> bytes:
        """The reply to the latest step, or to the reset."""
        return self._render(self._turn, self._full_log)

    def snapshot(self) -> bytes:
        """The latest reply with the whole log, whatever the reset asked for."""
        return self._render(self._turn, full_log=True)

    def _take(self, turn: Turn) -> float:
        """Carry a step out and return its reward. A MistakeError leaves everything as it was."""
        step, advance = len(self.records), 0.0
        if "error" in turn:
            self._refused += 1
            self._message = turn["error"]["message"]
        elif (action := turn["action"])["action_type"] == "run_experiment":
            advance = self._experiment(turn, action, step)
        elif action["action_type"] == "flag_observation":
            self._message = briefing.flag_message(self._notebook.flag(action, step))
        elif action["action_type"] == "submit":
            return self._finish(self._notebook.claim_of(action), submitted=True)
        else:
            hypothesis = self._notebook.hypothesise(action, step)
            self._message = briefing.hypothesis_message(self._notebook.view(hypothesis))
        if step < self._world.max_steps:
            return advance
        return max(advance, self._finish(self._notebook.standing_claim(), submitted=False))

    def _experiment(self, turn: Turn, action: Action, step: int) -> float:
        world, probe = self._world, action["inputs"]
        if len(self._notebook.probes) == world.max_probes:
            raise MistakeError("no_probes_left", f"All {world.max_probes} experiments are used. Submit now.")
        values = turn["reading"] if "reading" in turn else self._instruments.read(probe)
        if not all(map(math.isfinite, values)):
            raise MistakeError("no_reading", "The instruments give no reading at these inputs. Try others.")
        turn["reading"] = values
        self._message = briefing.reading_message(world, values)
        advance = self._advances.pay(*self._notebook.record(probe, values, step))
        return advance if self._options.reward_mode == "shaped" else 0.0

    def _finish(self, claim: Claim, *, submitted: bool) -> float:
        evidence = Evidence(self._notebook.probes, self._notebook.statements, submitted)
        graded = grade(self._task, self._world, claim, evidence)
        self.result = result = result_of(graded, self._options, self._refused, self._registry.fingerprint)
        self.done = True
        self._message = summarise(graded, result.components, result.score)
        return max(0.0, round(result.score - self._paid, 6))

    def _close(self, turn: Turn, record: bytes) -> None:
        if "request_id" in turn:
            self._requests[turn["request_id"]] = len(self.records)
        self._paid = round(self._paid + turn["reward"], 6)
        self._turn = turn
        self.records.append(record)

    def _render(self, turn: Turn, full_log: bool) -> bytes:
        notebook, world, reward = self._notebook, self._world, turn["reward"]
        steps_used = len(self.records) - 1
        steps_remaining = 0 if self.done else world.max_steps - steps_used
        probes_left = (world.max_probes or world.max_steps) - len(notebook.probes)
        changing = {
            "experiment_log": notebook.rows if full_log else notebook.rows[-1:] * ("reading" in turn),
            "hypotheses": notebook.hypotheses(),
            "flags": notebook.flags,
            "steps_used": steps_used,
            "steps_remaining": steps_remaining,
            "probes_remaining": min(steps_remaining, probes_left),
            "last_reward": reward,
            "cumulative_reward": self._paid,
            "message": self._message,
            "error": turn.get("error"),
            "result": self.result and vars(self.result),
        }
        reply = dumps({"observation": changing, "reward": reward, "done": self.done})
        return self._opening + reply.removeprefix(b'{"observation":{')


class Environment(Protocol):
    """What the in-process environment and the HTTP client have in common."""

    def reset(self, **options: Any) -> Observation: ...
    def step(self, action: AnyAction) -> Observation: ...
    def state(self) -> State: ...
    def tasks(self) -> list[TaskInfo]: ...
    def close(self) -> None: ...
    def __enter__(self) -> Self: ...
    def __exit__(self, *_: object) -> None: ...


class ScienceEnvironment:
    """The environment in this process, one episode at a time."""

    def __init__(self, registry: Registry | None = None) -> None:
        self._registry = registry or Registry()
        self._episode: Episode | None = None

    def reset(self, **options: Any) -> Observation:
        """Start an episode. The options are the fields of `ResetOptions`; with none, the world is fresh."""
        self._episode = Episode.start(self._registry, options)
        return Reply.model_validate_json(self._episode.reply()).unwrap()

    def step(self, action: AnyAction) -> Observation:
        if self._episode is None:
            raise NoEpisodeError("There is no episode yet. Call reset first.")
        sent = action.model_dump(exclude_none=True) if isinstance(action, ScienceAction) else action
        return Reply.model_validate_json(self._episode.step(sent)).unwrap()

    def state(self) -> State:
        return self._episode.state() if self._episode else State()

    def tasks(self) -> list[TaskInfo]:
        return self._registry.infos()

    def close(self) -> None:
        self._episode = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
