"""What every route needs from a call: its key, its session, its JSON, and a way to answer."""

from codecs import BOM_UTF8
from collections.abc import Callable
from hmac import compare_digest
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from starlette.requests import ClientDisconnect, HTTPConnection, Request
from starlette.responses import Response
from starlette.types import Scope

from .. import codec
from ..errors import explain, quoted
from .refusals import BusyError, InvalidJsonError, InvalidRequestError, TooLargeError, UnauthorizedError
from .sessions import Session, Sessions
from .work.sorts import size_class

MAX_BYTES = 2**20
MAX_REPLY_BYTES = 500_000
_SMALL_BYTES = 8192
# Once read, a megabyte of empty lists takes thirty.
_BYTES_A_VALUE = 64
_ORDINARY_WEIGHT = 2**17
_MANY_VALUES = 20_000
_BULK = "science_env.bulk"

Model = TypeVar("Model", bound=BaseModel)


class JsonResponse(Response):
    """Takes JSON that is ready as bytes, or a value to write."""

    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return content if isinstance(content, bytes) else codec.dumps(content)


def sessions_of(call: HTTPConnection) -> Sessions:
    """The server's sessions, with their `registry` and `settings`. This checks no key."""
    sessions: Sessions = call.app.state.sessions
    return sessions


def authorize(call: HTTPConnection) -> Sessions:
    """The server's sessions, for a call that may play."""
    sessions = sessions_of(call)
    sessions.origins.check(call.scope)
    if key := sessions.settings.required_key:
        scheme, _, token = call.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not compare_digest(token.strip().encode("latin-1"), key.encode()):
            raise UnauthorizedError("This server needs its API key, as `Authorization: Bearer <key>`.")
    return sessions


def session_name(call: HTTPConnection) -> str | None:
    """The name in `X-Session-Id` or in the query's `session_id`."""
    names = {value.decode(errors="replace") for key, value in call.scope["headers"] if key == b"x-session-id"}
    if call.scope["query_string"]:
        names.update(call.query_params.getlist("session_id"))
    if len(names) > 1:
        first, second, *_ = sorted(names)
        raise InvalidRequestError(f"The call names two sessions, {quoted(first)} and {quoted(second)}.")
    return names.pop() if names else None


def session_of(call: HTTPConnection) -> Session:
    """The session that an HTTP call names, or else the shared one. This checks the key."""
    sessions = authorize(call)
    name = session_name(call)
    return sessions.shared() if name is None else sessions.named(name)


async def parse_json(call: HTTPConnection, text: bytes | str) -> Any:
    """A large call counts against the room for those until `release` is told that it has been answered."""
    if len(text) <= _SMALL_BYTES:
        return _loads(text)
    data, sessions = text.encode() if isinstance(text, str) else text, sessions_of(call)
    _check_size(len(data))
    values = sum(map(data.count, (b",", b"[", b"{")))
    weight = 4 * len(data) + _BYTES_A_VALUE * values
    if weight > _ORDINARY_WEIGHT:
        if sessions.bulk > sessions.plan.buffers // 2:
            raise BusyError("Too many large calls are being answered.")
        sessions.bulk += weight
        call.scope[_BULK] = weight
    loads = codec.loads_yielding if values > _MANY_VALUES else codec.loads
    return await sessions.work.run((loads, size_class(weight)), lambda: _loads(text, loads))


def release(scope: Scope) -> None:
    if _BULK in scope:
        scope["app"].state.sessions.bulk -= scope.pop(_BULK)


def _loads(text: bytes | str, loads: Callable[[bytes | str], Any] = codec.loads) -> Any:
    try:
        return loads(text)
    except ValueError as error:
        raise InvalidJsonError(f"What was sent cannot be read: {error}.") from None


async def read_body(request: Request) -> bytes:
    """The body, of which no more than the limit is ever held."""
    chunks: list[bytes] = []
    size = 0
    try:
        async for chunk in request.stream():
            size += len(chunk)
            _check_size(size)
            chunks.append(chunk)
    except ClientDisconnect:
        raise InvalidJsonError("The connection ended before the body did.") from None
    return b"".join(chunks)


async def read_object(request: Request) -> dict[str, Any] | None:
    """The body as a JSON object, whatever its content type says. None if it is empty or null."""
    body = await read_body(request)
    value = await parse_json(request, body) if body.removeprefix(BOM_UTF8).strip() else None
    return None if value is None else as_object(value, "The body")


async def read_model(request: Request, model: type[Model]) -> Model:
    try:
        return model.model_validate(await read_object(request) or {})
    except ValidationError as error:
        raise InvalidRequestError(explain(error)) from None


def as_object(value: object, what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InvalidRequestError(f"{what} must be a JSON object (got {quoted(value)}).")
    return value


def either(field: str, first: str | None, second: str | None) -> str | None:
    if first is not None and second is not None and first != second:
        raise InvalidRequestError(f"The call gives {field} twice, as {quoted(first)} and {quoted(second)}.")
    return second if first is None else first


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise TooLargeError(f"A body or frame may hold at most 1 MB ({MAX_BYTES:,} bytes).")
