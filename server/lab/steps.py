"""The routes by which the page steps its episode, and learns what else has happened to it."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

from ... import codec
from ...episode.episode import Episode
from ...episode.review import Call, Review
from ...errors import MistakeError
from ...models import Reply
from ..calls import MAX_REPLY_BYTES, JsonResponse, read_object, session_of
from ..openapi import PLAYS, answers, body
from ..routes.play import StepEnvelope

router = APIRouter()

_NOTE = {"action": {"action_type": "flag_observation", "observation_text": "ω is linear in α"}}


class Journal(BaseModel):
    episode_id: str | None
    vocabulary: str = Field(description="What the briefing says that a law may be made of, if anything.")
    calls: list[Call] = Field(description="As many as a reply has room for.")
    review: Review | None = Field(description="Once the episode has ended.")


@router.post(
    "/step",
    responses=answers(Reply, 400, 401, 409, 413, 422, 500, 503),
    openapi_extra=PLAYS | body(StepEnvelope, examples={"A note": _NOTE}),
)
async def careful_step(request: Request) -> Response:
    """A step, for people. A mistake gets a 422 with its code and costs nothing, unless it is `no_reading`."""
    session, sent = session_of(request), await read_object(request) or {}
    try:
        return JsonResponse(
            await session.step(sent.get("action"), sent.get("request_id"), free_mistakes=True)
        )
    except MistakeError as mistake:
        return JsonResponse({"detail": mistake.message, "code": mistake.code}, 422)


@router.get("/journal", responses=answers(Journal, 401, 409, 422, 503), openapi_extra=PLAYS)
async def journal(request: Request, after: Annotated[int, Query(ge=0)] = 0) -> Response:
    """The episode's calls after the first `after`, whoever sent them, and at its end why it scored so."""
    session = session_of(request)
    # The review of a finished episode grades its claim again.
    is_finished = (await session.state()).done
    return JsonResponse(await session.read(_journal, after, is_slow=is_finished))


def _journal(episode: Episode, after: int) -> bytes:
    shown = Journal(
        episode_id=episode.options.episode_id,
        vocabulary=episode.vocabulary,
        calls=[],
        review=episode.review(),
    )
    room = MAX_REPLY_BYTES - len(codec.dumps(shown.model_dump()))
    for call in episode.calls(after):
        room -= len(codec.dumps(call.model_dump())) + 1
        if room < 0:
            break
        shown.calls.append(call)
    return codec.dumps(shown.model_dump())
