"""A run plays agents on many worlds in parallel, saves each episode as it ends, and can be resumed."""

import threading
from collections.abc import Callable, Iterator, Sequence, Set
from itertools import takewhile
from pathlib import Path

from joblib import cpu_count

from ..errors import OptionsError, RecordError
from ..models import ResetOptions
from ..players.base import Player, trait, unsupported_reason
from ..universes.settings import WorldSettings
from .factory import EnvFactory
from .identity import describe, differing
from .plans import MAX_EPISODES
from .recording import agent_fields, record_episode
from .transcripts import Transcript, append_transcript, deduplicate, exclusive_lock, prepare_to_append
from .workers import in_parallel

OUTAGES_IN_A_ROW = 5
"""After this many, an agent's other episodes wait for the next run: a wrong key fails them all."""
_REMOTE_PLAYER_THREADS = 8


def _play(player: Player, factory: EnvFactory, options: ResetOptions, repeat: int) -> Transcript:
    task = factory.task_of(options)
    with factory.open() as env:
        transcript = record_episode(
            player,
            env,
            options,
            fingerprint=factory.secret_fingerprint,
            task_fingerprint=task.fingerprint if task else None,
            grading=factory.grading,
        )
    return transcript.model_copy(update={"repeat": repeat, "has_splits": task.has_splits if task else True})


def _check_same_worlds(
    path: Path, earlier: Sequence[Transcript], tasks: Set[str], factory: EnvFactory
) -> None:
    """Refuse a file with another secret, or with scores in these tasks from another edit or other rules."""
    for transcript in earlier:
        if transcript.secret_fingerprint != factory.secret_fingerprint:
            raise RecordError(
                f"{path} was played with another SCIENCE_ENV_SECRET (fingerprint "
                f"{transcript.secret_fingerprint or 'none'}, now {factory.secret_fingerprint or 'none'}). "
                "Use a new file."
            )
        if not (transcript.result and transcript.options.task_id in tasks):
            continue
        if transcript.grading != factory.grading:
            raise RecordError(
                f"{path} has scores under grading {transcript.grading}, and the rules are now grading "
                f"{factory.grading}. Use a new file; `science-env compare` reads both."
            )
        task = factory.task_of(transcript.options)
        if task and transcript.task_fingerprint != task.fingerprint:
            raise RecordError(
                f"The task {task.task_id} is not the one that {path} was played on (fingerprint "
                f"{transcript.task_fingerprint or 'none'}, now {task.fingerprint or 'none'}). Use a new file."
            )


def _check_same_agent(path: Path, earlier: Sequence[Transcript], player: Player) -> None:
    """Refuse a file in which another agent has scores under the player's name."""
    fields = agent_fields(player)
    own = [each for each in earlier if each.result and each.agent == fields["agent"]]

    def refuse_unless_same(then: Transcript, now: Transcript) -> None:
        if names := differing([then.identity, now.identity]):
            raise RecordError(
                f"{path} holds {then.agent} with {describe(then.identity, names)}, and now it has "
                f"{describe(now.identity, names)}. Use a new file; `science-env compare` reads both."
            )

    for transcript in own:
        refuse_unless_same(transcript, transcript.model_copy(update=fields))
    # A router may answer with several models, so any that the file has will do.
    models = {model for each in own if each.served_model for model in each.served_model.split(", ")}
    ask_server = getattr(player, "served_model", None)
    model = ask_server() if models and ask_server else None
    if model not in (None, *models):
        refuse_unless_same(own[-1], own[-1].model_copy(update={"served_model": model}))


class Run:
    """Plays every player on every episode of a plan, `repeats` times, and appends the transcripts to `path`.

    An episode that already has a score in that file is not played again. Once the run's episodes have used
    `token_budget` tokens, no further one is started.
    """

    def __init__(
        self,
        players: Sequence[Player],
        plan: Sequence[ResetOptions],
        path: Path,
        factory: EnvFactory | None = None,
        *,
        repeats: int = 1,
        token_budget: int | None = None,
    ) -> None:
        if not 1 <= repeats <= MAX_EPISODES // max(1, len(plan)):
            raise OptionsError(
                f"repeats must be at least 1, and leave an agent {MAX_EPISODES:,} episodes at most."
            )
        self._factory = factory or EnvFactory(settings=WorldSettings.load())
        self._players = list({player.name: player for player in players}.values())
        self._path, self._token_budget, self._counting = path, token_budget, threading.Lock()
        # The law comes with the result, after the player's last step. A server with a secret withholds it.
        reveal = self._factory.secret_fingerprint is None
        revealing = [options.model_copy(update={"reveal": reveal}) for options in plan]
        # Every world is played once before any is repeated, so that a run that is cut short is still broad.
        self._plan = [(options, repeat) for repeat in range(repeats) for options in revealing]
        planned = {options.task_id for options in plan}
        self.skipped = {
            (player.name, task.task_id): reason
            for task in self._factory.tasks
            for player in self._players
            if task.task_id in planned and (reason := unsupported_reason(player, task.offers))
        }
        """Why an agent does not play a task. Those episodes are no part of the run."""
        with exclusive_lock(path):
            self._read()

    def _read(self) -> None:
        earlier = prepare_to_append(self._path)
        _check_same_worlds(self._path, earlier, {options.task_id for options, _ in self._plan}, self._factory)
        for player in self._players:
            _check_same_agent(self._path, earlier, player)
        current = (each for each in earlier if each.grading == self._factory.grading)
        self._recorded = {(each.agent, each.options, each.repeat): each for each in current}
        self._size = self._path.stat().st_size
        self.tokens = sum(each.tokens or 0 for each in self.transcripts)
        """The tokens that the run's episodes have used, as the models' servers reported them."""
        self.reused = self.finished  # How many of the run's episodes already had a score in the file.

    def __len__(self) -> int:
        return sum(len(self._plan_of(player)) for player in self._players)

    def _plan_of(self, player: Player) -> list[tuple[ResetOptions, int]]:
        return [each for each in self._plan if (player.name, each[0].task_id) not in self.skipped]

    @property
    def transcripts(self) -> list[Transcript]:
        """The episodes so far and their outages, in the order of the plan. Only the file has their steps."""
        keys = ((player.name, *episode) for episode in self._plan for player in self._players)
        return [self._recorded[key] for key in keys if key in self._recorded]

    @property
    def finished(self) -> int:
        """How many of the episodes have a result."""
        return sum(each.result is not None for each in self.transcripts)

    @property
    def is_out_of_tokens(self) -> bool:
        return self._token_budget is not None and self.tokens >= self._token_budget

    def play(
        self, workers: int | None = None, on_episode: Callable[[Transcript], None] | None = None
    ) -> None:
        """Play what has no result yet, one agent after the other."""
        if workers is not None and workers < 1:
            raise OptionsError("workers must be at least 1.")
        with exclusive_lock(self._path):
            if self._path.stat().st_size != self._size:
                self._read()
            for player in self._players:
                for transcript in self._episodes(player, workers):
                    append_transcript(self._path, transcript)
                    key = transcript.agent, transcript.options, transcript.repeat
                    attempts = filter(None, (self._recorded.get(key), transcript.for_statistics()))
                    self._recorded[key] = deduplicate(attempts)[-1]
                    if on_episode:
                        on_episode(transcript)

    def _play_within_budget(
        self, player: Player, factory: EnvFactory, options: ResetOptions, repeat: int
    ) -> Transcript | None:
        # Jobs are queued ahead of their turn, so the budget is checked here and not where they are drawn.
        if self.is_out_of_tokens:
            return None
        transcript = _play(player, factory, options, repeat)
        with self._counting:
            self.tokens += transcript.tokens or 0
        return transcript

    def _episodes(self, player: Player, workers: int | None) -> Iterator[Transcript]:
        recorded = {episode: self._recorded.get((player.name, *episode)) for episode in self._plan_of(player)}
        # Earlier outages go last, so that a few episodes which always fail cannot hold up the rest.
        waiting = [episode for episode, each in recorded.items() if each is None]
        waiting += [episode for episode, each in recorded.items() if each and not each.result]
        if not waiting:
            return
        is_remote, outages = trait(player, "is_remote"), 0
        count = min(len(waiting), workers or (_REMOTE_PLAYER_THREADS if is_remote else cpu_count()))

        def may_start(_: object) -> bool:
            return outages < OUTAGES_IN_A_ROW and not (is_remote and self.is_out_of_tokens)

        jobs = ((player, self._factory, *episode) for episode in takewhile(may_start, waiting))
        play = self._play_within_budget if is_remote else _play
        for transcript in filter(None, in_parallel(play, jobs, count, threads=is_remote, ordered=False)):
            if not is_remote:  # A remote player's thread has counted its own.
                self.tokens += transcript.tokens or 0
            outages = 0 if transcript.result else outages + 1
            yield transcript
