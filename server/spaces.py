"""/grader and /baseline, which the checkers of OpenEnv submissions call with GET or POST."""

import asyncio
from concurrent.futures import Future, ThreadPoolExecutor
from statistics import fmean
from typing import Any
from weakref import WeakKeyDictionary

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from ..environment import ScienceEnvironment
from ..errors import OutageError, quoted
from ..models import ResetOptions, Result
from ..universes import Registry
from ..universes.registry import BUILT_IN
from .calls import JsonResponse, authorize, read_model, session_name
from .openapi import PLAYS, answers, body
from .refusals import InvalidRequestError

router = APIRouter(tags=["Scores"])

BASELINE_AGENT = "scientist"
BASELINE_EPISODES = 3


class TaskChoice(BaseModel):
    task_id: str | None = None


class EpisodeChoice(TaskChoice):
    session_id: str | None = None


class Grade(BaseModel):
    task_id: str
    done: bool
    score: float | None = Field(description="Null until the episode is done.")
    cumulative_reward: float
    result: Result | None


class BaselineEpisode(BaseModel):
    reset: dict[str, Any]
    score: float
    recovered: bool


class Baseline(BaseModel):
    agent: str
    scores: dict[str, float] = Field(description="Each task's mean over its episodes.")
    mean_score: float
    episodes: list[BaselineEpisode]


_GRADER = answers(Grade, 400, 401, 409, 413, 422, 503)
_BASELINE = answers(Baseline, 400, 401, 413, 422, 503)
_NO_CHOICE: dict[str, Any] = {"The default": {}}


@router.get("/grader", responses=_GRADER, openapi_extra=PLAYS)
@router.post(
    "/grader",
    responses=_GRADER,
    openapi_extra=PLAYS | body(EpisodeChoice, examples=_NO_CHOICE, required=False),
)
async def grader(request: Request, task_id: str | None = None) -> Response:
    """The result of the session's episode. With `task_id`, an episode of another task is refused."""
    sessions = authorize(request)
    choice = await read_model(request, EpisodeChoice)
    name = _either("session_id", session_name(request), choice.session_id)
    episode = await (sessions.shared() if name is None else sessions.named(name)).episode()
    state, result = episode.state(), episode.result
    asked = _either("task_id", task_id, choice.task_id)
    if asked and sessions.registry.task(asked).id != state.task_id:
        raise InvalidRequestError(f"This session is playing {state.task_id}, not {quoted(asked)}.")
    grade = Grade(
        task_id=state.task_id or "",
        done=state.done,
        score=result.score if result else None,
        cumulative_reward=state.cumulative_reward,
        result=result,
    )
    return JsonResponse(grade.model_dump())


# One thread plays each task once, so no number of calls can make the server do more than that.
_worker = ThreadPoolExecutor(1, "baseline")
_played: WeakKeyDictionary[Registry, dict[str, Future[list[BaselineEpisode]]]] = WeakKeyDictionary()


@router.get("/baseline", responses=_BASELINE)
@router.post(
    "/baseline", responses=_BASELINE, openapi_extra=body(TaskChoice, examples=_NO_CHOICE, required=False)
)
async def baseline(request: Request, task_id: str | None = None) -> Response:
    """The built-in scientist's scores on the first test worlds of every built-in task, or of `task_id`."""
    registry = authorize(request).registry
    asked = _either("task_id", task_id, (await read_model(request, TaskChoice)).task_id)
    tasks = [registry.task(asked)] if asked else BUILT_IN
    played = {task.id: await _episodes(registry, task.id) for task in tasks}
    scores = {task: round(fmean(each.score for each in episodes), 6) for task, episodes in played.items()}
    reply = Baseline(
        agent=BASELINE_AGENT,
        scores=scores,
        mean_score=round(fmean(scores.values()), 6),
        episodes=[each for episodes in played.values() for each in episodes],
    )
    return JsonResponse(reply.model_dump())


async def _episodes(registry: Registry, task_id: str) -> list[BaselineEpisode]:
    futures = _played.setdefault(registry, {})
    if task_id not in futures:
        futures[task_id] = _worker.submit(_play, registry, task_id)
    # Shielded, because other callers wait for the same work.
    return await asyncio.shield(asyncio.wrap_future(futures[task_id]))


def _play(registry: Registry, task_id: str) -> list[BaselineEpisode]:
    # The solver takes long to import, and most servers never need it.
    from ..evaluation.recording import record_episode
    from ..players import make_player

    episodes = []
    for row in registry.rows("test", 0, BASELINE_EPISODES, task_id=task_id):
        played = record_episode(
            make_player(BASELINE_AGENT), ScienceEnvironment(registry), ResetOptions(**row)
        )
        if played.result is None:
            raise OutageError(f"The {BASELINE_AGENT} did not finish {played.label}. {played.outage}")
        episodes.append(
            BaselineEpisode(reset=row, score=played.result.score, recovered=played.result.recovered)
        )
    return episodes


def _either(field: str, first: str | None, second: str | None) -> str | None:
    if first is not None and second is not None and first != second:
        raise InvalidRequestError(f"The call gives {field} twice, as {quoted(first)} and {quoted(second)}.")
    return second if first is None else first
