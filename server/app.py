"""The FastAPI application: every router, and one shape for every refusal."""

from http import HTTPStatus

from fastapi import FastAPI, Request, Response, WebSocket
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.types import Receive, Scope, Send

from ..errors import ScienceEnvError
from . import information, mcp, openapi, page, play, sockets, spaces, task_api
from .calls import JsonResponse, sessions_of
from .lifespan import lifespan
from .refusals import look_of
from .sessions import Sessions
from .settings import ServerSettings

_BUSY_ROUTES = {("POST", "/reset"), ("POST", "/step"), ("websocket", "/ws")}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}
_GUIDE = """An agent experiments on a hidden universe and submits its law.

To play here, run `POST /reset` with its first example, then the examples of `POST /step` in order.
The WebSocket at `/ws` takes the same options and actions, in OpenEnv's frames."""


class _Application(FastAPI):
    """Takes the calls of a training run straight to their routes, past layers that do nothing for them.

    Those layers cost every HTTP step CPU, and every open socket memory. Added middleware turns this off.
    """

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        route = (scope.get("method", scope["type"]), scope.get("path"))
        if route not in _BUSY_ROUTES or self.user_middleware:
            return await super().__call__(scope, receive, send)
        scope["app"] = self
        call = (Request if scope["type"] == "http" else WebSocket)(scope, receive, send)
        try:
            if isinstance(call, WebSocket):
                return await sockets.converse(call, receive, send)
            response = await (play.step if scope["path"] == "/step" else play.reset)(call)
        except ScienceEnvError as error:
            response = await _refuse(call, error)
        await response(scope, receive, send)


def create_app(settings: ServerSettings | None = None) -> FastAPI:
    """The server, set up from the process's environment unless settings are given."""
    app = _Application(
        title="Science Environment",
        description=_GUIDE,
        version=information.VERSION,
        lifespan=lifespan,
        redoc_url=None,
    )
    app.state.sessions = Sessions(settings or ServerSettings.load())
    app.include_router(play.router)
    app.include_router(sockets.router)
    app.include_router(information.router)
    app.include_router(mcp.router)
    app.include_router(spaces.router)
    app.include_router(task_api.router)
    app.include_router(page.router)
    app.exception_handler(ScienceEnvError)(_refuse)
    app.exception_handler(HTTPException)(_refuse_route)
    app.openapi = openapi.completed(app)  # type: ignore[method-assign]
    return app


async def _refuse(call: HTTPConnection, error: ScienceEnvError) -> Response:
    sessions_of(call).metrics.refusals.labels(error.code).inc()
    status = look_of(error).status
    return JsonResponse({"detail": str(error), "code": error.code}, status, _HEADERS.get(status))


async def _refuse_route(request: Request, error: HTTPException) -> Response:
    status = HTTPStatus(error.status_code)
    detail = (
        f"{error.detail}. The routes are listed at /docs." if error.detail == status.phrase else error.detail
    )
    return JsonResponse({"detail": detail, "code": status.name.lower()}, status, error.headers)
