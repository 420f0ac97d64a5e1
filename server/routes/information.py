"""The routes that describe the server. None of them needs the key."""

import asyncio
from bisect import bisect
from contextlib import suppress
from functools import cache, lru_cache
from importlib.metadata import metadata as package_metadata
from itertools import accumulate
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from orjson import Fragment
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import BaseModel, Field

from ...actions.tools import action_schema
from ...codec import dumps
from ...errors import OutageError
from ...models import Observation, State, TaskInfo
from ...universes import Registry
from ..calls import MAX_REPLY_BYTES, JsonResponse, sessions_of
from ..openapi import answers

NAME = "science_env"
_PACKAGE = package_metadata("science-env")
VERSION: str = _PACKAGE["Version"]
DESCRIPTION: str = _PACKAGE["Summary"]
_TASK_BYTES = MAX_REPLY_BYTES - 20_000  # The rest of a page is the actions' schema.

router = APIRouter(tags=["Information"])


class Health(BaseModel):
    status: Literal["healthy"] = "healthy"


class Metadata(BaseModel):
    name: str = NAME
    description: str = DESCRIPTION
    version: str = VERSION
    secret_fingerprint: str | None = Field(
        description="Null if there is no secret. Only then is `reveal` allowed."
    )
    api_key_required: bool
    idle_seconds: float


class Schemas(BaseModel):
    action: dict[str, Any]
    observation: dict[str, Any]
    state: dict[str, Any]


class Tasks(BaseModel):
    tasks: list[TaskInfo]
    action_schema: dict[str, Any]
    next: int | None = Field(description="The `start` of the next page, if there is one.")


@router.get("/health", responses=answers(None, 503))
async def health(request: Request) -> Health:
    """Whether to send calls to this server: 503 while it is stopping or Redis is down."""
    sessions = sessions_of(request)
    sessions.refuse_if_stopping()
    await sessions.store.census()
    return Health()


@router.get("/metadata")
async def metadata(request: Request) -> Metadata:
    """What this server is, and how it is set up."""
    sessions = sessions_of(request)
    return Metadata(
        secret_fingerprint=sessions.registry.fingerprint,
        api_key_required=bool(sessions.settings.required_key),
        idle_seconds=sessions.settings.idle_seconds,
    )


@router.get("/schema")
async def schema() -> Schemas:
    """JSON Schemas, the same for every task."""
    return _schemas()


@router.get("/tasks", responses=answers(Tasks, 422, 503))
async def tasks(request: Request, start: Annotated[int, Query(ge=0)] = 0) -> Response:
    """The tasks that a reset can name, from `start` on, as far as they fit in a reply."""
    # The first listing reads the catalogues of laws, which would stall the event loop.
    listed = await asyncio.to_thread(_listing, sessions_of(request).registry)
    sizes = accumulate(len(each) + 1 for each in listed[start:])
    end = start + max(1, bisect(list(sizes), _TASK_BYTES))
    page = {"tasks": [*map(Fragment, listed[start:end])], "action_schema": _schemas().action}
    return JsonResponse(dumps(page | {"next": end if end < len(listed) else None}))


@lru_cache(maxsize=1)
def _listing(registry: Registry) -> list[bytes]:
    return [each.model_dump_json().encode() for each in registry.infos()]


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def metrics(request: Request) -> Response:
    """The counters of this server, over all its workers, for Prometheus."""
    sessions = sessions_of(request)
    has_redis, in_redis = sessions.store is not sessions.memory, None
    if has_redis:
        with suppress(OutageError):
            in_redis = await sessions.store.census()
    await sessions.metrics.measure_load(sessions.memory, sessions.pool.jobs)
    is_store_up = not has_redis or in_redis is not None
    text = sessions.metrics.scrape(sessions.settings.max_sessions, in_redis, is_store_up=is_store_up)
    return Response(text, media_type=CONTENT_TYPE_LATEST)


@cache
def _schemas() -> Schemas:
    return Schemas(
        action=action_schema(), observation=Observation.model_json_schema(), state=State.model_json_schema()
    )
