"""Builds the FastAPI application from the routers, and gives every error response the same JSON form."""

from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection

from ..errors import ScienceEnvError, explain
from ..tokens import hide_tokens_in
from ..universes.secret import refuse_short_secret
from . import openapi
from .calls import JsonResponse, sessions_of
from .lab import page
from .lifespan import lifespan
from .mcp import transport
from .refusals import InvalidRequestError, look_of
from .routes import agent, baseline, episodes, grader, information, play, sockets, task_api, tickets
from .sessions import Sessions
from .settings import ServerSettings
from .shortcut import Shortcut

_HEADERS_BY_STATUS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}
_DESCRIPTION = """An agent experiments on a hidden universe and submits its law.

To play here, run `POST /reset` with its first example, then the examples of `POST /step` in order.
The WebSocket at `/ws` takes the same options and actions, in OpenEnv's frames."""


def create_app(settings: ServerSettings | None = None) -> FastAPI:
    """Build the server's ASGI app. Without settings, they are read from the environment variables."""
    app = FastAPI(
        title="Science Environment",
        description=_DESCRIPTION,
        version=information.VERSION,
        lifespan=lifespan,
        docs_url=None,  # FastAPI's page needs the internet.
        redoc_url=None,
    )
    app.state.sessions = sessions = Sessions(settings or ServerSettings.load())
    if sessions.store is sessions.memory:
        # A short secret starts no episode, so the server is of use only if Redis holds sessions to finish.
        refuse_short_secret(sessions.registry)
    playing = play, sockets, episodes, tickets, agent
    for module in (*playing, information, transport, grader, baseline, task_api, page):
        app.include_router(module.router)
    hide_tokens_in("uvicorn.access", "uvicorn.error")
    app.add_middleware(Shortcut, handlers=app.exception_handlers)
    app.exception_handler(ScienceEnvError)(_error_response)
    app.exception_handler(RequestValidationError)(_parameter_error_response)
    app.exception_handler(HTTPException)(_routing_error_response)
    app.openapi = openapi.completed(app)  # type: ignore[method-assign]
    return app


async def _error_response(call: HTTPConnection, error: ScienceEnvError) -> Response:
    sessions_of(call).metrics.refusals.labels(error.code).inc()
    status = look_of(error).status
    return JsonResponse({"detail": str(error), "code": error.code}, status, _HEADERS_BY_STATUS.get(status))


async def _parameter_error_response(request: Request, error: RequestValidationError) -> Response:
    return await _error_response(request, InvalidRequestError(explain(error)))


async def _routing_error_response(request: Request, error: HTTPException) -> Response:
    status = HTTPStatus(error.status_code)
    detail = error.detail
    if detail == status.phrase:
        detail += ". The routes are listed at /docs."
    return JsonResponse({"detail": detail, "code": status.name.lower()}, status, error.headers)
