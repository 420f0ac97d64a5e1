"""HTTP clients for a running server, with the interface of the in-process environment.

Every reset and step carries a `request_id`, so the server counts it once however often it is sent.
"""

import asyncio
import json
import logging
import os
import random
import ssl
import time
from base64 import b64encode
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from http.cookiejar import CookieJar
from typing import Any, Self, TypeVar
from urllib.parse import quote
from urllib.request import proxy_bypass
from uuid import uuid4

import httpx
from pydantic import BaseModel, ValidationError

from .errors import LawError, NoEpisodeError, OptionsError, OutageError, RecordError, ScienceEnvError, quoted
from .models import AgentEpisode, EpisodeStatus, Observation, Reply, ScienceAction, State, TaskInfo
from .tokens import PREFIX, hide_tokens_in, without_tokens

__all__ = ["AsyncScienceEnvClient", "ScienceEnvClient"]

logger = logging.getLogger(__name__)
hide_tokens_in("httpx")

_Model = TypeVar("_Model", bound=BaseModel)
_ERRORS = {error.code: error for error in (LawError, NoEpisodeError, OptionsError, RecordError)}
_ERRORS["unknown_episode"] = NoEpisodeError
# httpx lets some TLS errors through as OSError, and a host name that cannot be encoded as UnicodeError.
_NETWORK_ERRORS = (httpx.RequestError, OSError, UnicodeError)
_CONNECTION_LOST = (httpx.ReadError, httpx.WriteError, httpx.RemoteProtocolError)
_RETRIED_STATUSES = {408, 429, 502, 503, 504}
_FIRST_BACKOFF_SECONDS, _MAX_BACKOFF_SECONDS = 0.1, 4.0
_MAX_REDIRECTS = 10
_REDIRECTED = "science_env.redirected"  # It marks a request that follows a redirect.
_CLOSE_TIMEOUT_SECONDS = 2.0
# The server is asked to answer a queued call with a 202 this soon, which is before a proxy would time out.
_MAX_WAIT_SECONDS = 15.0
# No call waits for a connection. An idle one expires because a router may forget it without notice.
_POOL_LIMITS = httpx.Limits(max_connections=None, keepalive_expiry=60)
# Trainers seed the global generator alike on every rank, which would make all ranks retry in step.
_jitter = random.SystemRandom()


class _Tasks(BaseModel):
    tasks: list[TaskInfo]
    next: int | None = None


class _Call:
    """Decides whether, when and where to send one request again. It does no I/O, so both clients use it."""

    def __init__(self, server: str, request: dict[str, Any], patience: float) -> None:
        self._server, self._patience = server, patience
        self.request = self._original = request
        """The arguments of httpx's `request` for the next attempt."""
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._deadline: float | None = None
        self._backoff = _FIRST_BACKOFF_SECONDS
        self._redirects = 0
        self._has_reconnected = False

    def pause_after_response(self, response: httpx.Response) -> float | None:
        """Return the seconds to wait before the next attempt, or None if the response is final."""
        if response.next_request:
            self._follow(response.next_request)
            return 0
        if response.status_code == 202 and _refusal(response)[0] == "queued":
            self._start_afresh()
            return 0
        if response.status_code not in _RETRIED_STATUSES:
            return None
        header = response.headers.get("retry-after", "")
        retry_after = float(header) if header.isdecimal() else 0
        return self._back_off(_refusal(response)[1], response.status_code == 408, retry_after)

    def pause_after_error(self, error: Exception) -> float:
        """Return the seconds to wait before the next attempt."""
        cause = f"{type(error).__name__}: {error}".removesuffix(": ")
        return self._back_off(cause, isinstance(error, _CONNECTION_LOST))

    def _back_off(self, cause: str, was_disconnected: bool, retry_after: float = 0) -> float:
        """Return an exponential backoff with jitter, or raise OutageError once the patience has run out."""
        self.request, self._redirects = self._original, 0
        if was_disconnected and not self._has_reconnected:
            # The server may close a kept connection just as it is reused, which is no failure.
            self._has_reconnected = True
            return 0
        if self._deadline is None:
            self._deadline = time.monotonic() + self._patience
            if self._patience:
                logger.warning("Retrying %s for up to %g s. %s", self._server, self._patience, cause)
        left = self._deadline - time.monotonic()
        if left <= 0:
            raise OutageError(f"Gave up on the server at {self._server} after {self._patience:g} s. {cause}")
        pause = retry_after + _jitter.uniform(self._backoff / 2, self._backoff)
        self._backoff = min(2 * self._backoff, _MAX_BACKOFF_SECONDS)
        return min(pause, left)

    def _follow(self, redirect: httpx.Request) -> None:
        """Keep the method, body and session. httpx would turn a POST into a GET after a 301, 302 or 303."""
        self._redirects += 1
        if self._redirects > _MAX_REDIRECTS:
            raise OutageError(f"{self._server} redirects without end, last to {_shown(redirect.url)}.")
        url = redirect.url.copy_merge_params(self._original["url"].params)
        headers = dict(self.request["headers"])
        if "authorization" not in redirect.headers:  # httpx removes it for another origin.
            headers.pop("authorization", None)
        self.request = self.request | {"url": url, "headers": headers, "extensions": {_REDIRECTED: True}}


class _Client:
    """What the blocking client and the async client share."""

    def __init__(
        self,
        url: str = "http://localhost:7860",
        *,
        session_id: str | None = None,
        api_key: str | None = None,
        timeout: float = 30.0,
        patience: float = 30.0,
    ) -> None:
        """
        Args:
            url: Where the server is, or an `agent_url`, at which the client can only `step` and look.
            session_id: A session to join or resume, which `close` then leaves in place. Default: a new one.
            api_key: The server's key. Default: `SCIENCE_ENV_API_KEY`.
            timeout: Seconds to wait for one attempt. A call that the server has queued may take longer.
            patience: Seconds to go on retrying a call that fails, before it raises OutageError.
        """
        self.session_id = uuid4().hex if session_id is None else session_id
        self._url = _parse_url(url)
        self._server = _shown(self._url).rstrip("/")
        self._is_agent = PREFIX in self._url.path
        key = os.environ.get("SCIENCE_ENV_API_KEY", "") if api_key is None else api_key
        self._authorization = _authorization(self._url, key.strip())
        self._cookies = CookieJar()  # Some balancers keep a session on its replica by a cookie.
        self._owns_session = session_id is None
        self._must_delete_session = False
        self._timeout, self._patience = timeout, patience

    def _httpx_options(self) -> dict[str, Any]:
        # A proxy would look for a local server on its own machine.
        is_local = self._url.host in ("localhost", "127.0.0.1", "::1")
        return {
            "headers": {"content-type": "application/json", "user-agent": "science-env"},
            "cookies": self._cookies,
            "verify": _ssl_context(),
            "limits": _POOL_LIMITS,
            "trust_env": not is_local and not proxy_bypass(self._url.netloc.decode()),
        }

    def _call(self, method: str, route: str, body: object = None, **query: str) -> _Call:
        # Deleting the session is not worth waiting for, since it expires anyway.
        is_closing = method == "DELETE"
        base = _without_login(self._url).rstrip("/")
        request = {
            "method": method,
            "url": httpx.URL(f"{base}/{route}", params={"session_id": self.session_id, **query}),
            "headers": self._authorization,
            "timeout": _CLOSE_TIMEOUT_SECONDS if is_closing else self._timeout,
        }
        if body is not None:
            wait = min(self._timeout / 2, _MAX_WAIT_SECONDS)
            request["headers"] = {**self._authorization, "prefer": f"respond-async, wait={wait:g}"}
            # The standard encoder keeps NaN and lone surrogates, so the server sees the agent's mistake.
            request["content"] = json.dumps(body, default=_to_json, skipkeys=True).encode()
        return _Call(self._server, request, 0 if is_closing else self._patience)

    def _reset_call(self, options: Mapping[str, object]) -> _Call:
        self._must_delete_session = self._owns_session
        request_id = options.get("request_id") or uuid4().hex
        return self._call("POST", "reset", {**options, "request_id": request_id})

    def _step_call(self, action: object) -> _Call:
        if not isinstance(action, Mapping | BaseModel):
            action = {"action_type": action}
        return self._call("POST", "step", {"action": action, "request_id": uuid4().hex})

    def _create_call(self, options: Mapping[str, object]) -> _Call:
        call = self._call(
            "POST", "episodes", {**options, "request_id": options.get("request_id") or uuid4().hex}
        )
        # A proxy may strip a prefix without telling the server, which writes the agent's URL.
        reached = {
            "proto": self._url.scheme,
            "host": self._url.netloc,
            "prefix": self._url.raw_path.split(b"?")[0],
        }
        call.request["headers"] |= {f"x-forwarded-{name}": value for name, value in reached.items()}
        return call

    def _episode_call(self, method: str, episode_id: str, route: str = "", **query: str) -> _Call:
        body: object = {} if method == "POST" else None
        return self._call(method, f"episodes/{quote(episode_id, safe='')}{route}", body, **query)

    def _read(self, response: httpx.Response, model: type[_Model]) -> _Model:
        """Return the response's body as the model, or raise the error that the response stands for."""
        with suppress(ValidationError):
            return model.model_validate_json(self._text(response))
        url = _shown(response.url)
        raise OutageError(f"{url} did not answer as Science Environment does: {quoted(response.text)}")

    def _text(self, response: httpx.Response) -> str:
        if response.is_success:
            return response.text
        (code, message), url = _refusal(response), _shown(response.url)
        if code == "not_found" and self._is_agent:
            raise NoEpisodeError("This agent's URL is wrong or has expired, or has no such route.")
        if code and _REDIRECTED in response.request.extensions:
            message += f" The call was redirected to {url}."
        raise _ERRORS.get(code, OutageError if response.is_server_error else ScienceEnvError)(message)


class ScienceEnvClient(_Client):
    """One session on a server. Use one client for each rollout that runs at the same time."""

    _http: httpx.Client | None = None
    _pid: int | None = None

    def reset(self, **options: Any) -> Observation:
        """Start an episode."""
        return self._read(self._send(self._reset_call(options)), Reply).unwrap()

    def step(self, action: ScienceAction | Mapping[str, Any] | str) -> Observation:
        """Take one action. The agent's mistakes come back in `error`, and raise nothing."""
        return self._read(self._send(self._step_call(action)), Reply).unwrap()

    def state(self) -> State:
        return self._read(self._send(self._call("GET", "state")), State)

    def tasks(self) -> list[TaskInfo]:
        tasks, page = list[TaskInfo](), _Tasks(tasks=[], next=0)
        while page.next is not None:
            page = self._read(self._send(self._call("GET", "tasks", start=str(page.next))), _Tasks)
            tasks += page.tasks
        return tasks

    def observation(self) -> Observation:
        """The latest observation again, with the full log. It takes no step."""
        return self._read(self._send(self._call("GET", "observation")), Reply).unwrap()

    def create_episode(self, **options: Any) -> AgentEpisode:
        """Start an episode for an agent with a shell, which gets only its `agent_url` or `mcp_url`."""
        return self._read(self._send(self._create_call(options)), AgentEpisode)

    def episode_status(self, episode_id: str) -> EpisodeStatus:
        return self._read(self._send(self._episode_call("GET", episode_id)), EpisodeStatus)

    def finish_episode(self, episode_id: str) -> EpisodeStatus:
        """End the episode if its agent has not, which grades the latest hypothesis."""
        return self._read(self._send(self._episode_call("POST", episode_id, "/finish")), EpisodeStatus)

    def episode_transcript(self, episode_id: str, agent: str = "agent") -> str:
        """The finished episode as a line of a run's file, with its line break, under the name `agent`."""
        return self._text(self._send(self._episode_call("GET", episode_id, "/transcript", agent=agent)))

    def close(self) -> None:
        """Free the connection, and the session if this client made it. A later reset opens both anew."""
        if self._must_delete_session:
            self._must_delete_session = False
            with suppress(OutageError):
                self._send(self._call("DELETE", "session"))
        http, self._http = self._http, None
        if http and self._pid == os.getpid():
            http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _send(self, call: _Call) -> httpx.Response:
        http = self._http
        if http is None or self._pid != os.getpid():  # A forked child must not use its parent's connections.
            http = httpx.Client(**self._httpx_options())
            self._http, self._pid = http, os.getpid()
        while True:
            try:
                response = http.request(**call.request)
            except _NETWORK_ERRORS as error:
                time.sleep(call.pause_after_error(error))
                continue
            if (pause := call.pause_after_response(response)) is None:
                return response
            time.sleep(pause)


class AsyncScienceEnvClient(_Client):
    """`ScienceEnvClient` for asyncio."""

    _http: httpx.AsyncClient | None = None
    _loop: asyncio.AbstractEventLoop | None = None

    async def reset(self, **options: Any) -> Observation:
        return self._read(await self._send(self._reset_call(options)), Reply).unwrap()

    async def step(self, action: ScienceAction | Mapping[str, Any] | str) -> Observation:
        return self._read(await self._send(self._step_call(action)), Reply).unwrap()

    async def state(self) -> State:
        return self._read(await self._send(self._call("GET", "state")), State)

    async def tasks(self) -> list[TaskInfo]:
        tasks, page = list[TaskInfo](), _Tasks(tasks=[], next=0)
        while page.next is not None:
            page = self._read(await self._send(self._call("GET", "tasks", start=str(page.next))), _Tasks)
            tasks += page.tasks
        return tasks

    async def observation(self) -> Observation:
        return self._read(await self._send(self._call("GET", "observation")), Reply).unwrap()

    async def create_episode(self, **options: Any) -> AgentEpisode:
        return self._read(await self._send(self._create_call(options)), AgentEpisode)

    async def episode_status(self, episode_id: str) -> EpisodeStatus:
        return self._read(await self._send(self._episode_call("GET", episode_id)), EpisodeStatus)

    async def finish_episode(self, episode_id: str) -> EpisodeStatus:
        return self._read(await self._send(self._episode_call("POST", episode_id, "/finish")), EpisodeStatus)

    async def episode_transcript(self, episode_id: str, agent: str = "agent") -> str:
        return self._text(await self._send(self._episode_call("GET", episode_id, "/transcript", agent=agent)))

    async def close(self) -> None:
        if self._must_delete_session:
            self._must_delete_session = False
            with suppress(OutageError):
                await self._send(self._call("DELETE", "session"))
        http, self._http = self._http, None
        if http and self._loop is asyncio.get_running_loop():
            await http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def _send(self, call: _Call) -> httpx.Response:
        http, loop = self._http, asyncio.get_running_loop()
        if http is None or self._loop is not loop:  # A connection works only in the loop that opened it.
            http = httpx.AsyncClient(**self._httpx_options())
            self._http, self._loop = http, loop
        while True:
            try:
                response = await http.request(**call.request)
            except _NETWORK_ERRORS as error:
                await asyncio.sleep(call.pause_after_error(error))
                continue
            if (pause := call.pause_after_response(response)) is None:
                return response
            await asyncio.sleep(pause)


def _parse_url(url: str) -> httpx.URL:
    text = url.strip()
    with suppress(httpx.InvalidURL):
        parsed = httpx.URL(text if "://" in text else f"http://{text}")
        scheme = {"ws": "http", "wss": "https"}.get(parsed.scheme, parsed.scheme)
        if scheme in ("http", "https") and parsed.host and 0 <= (parsed.port or 0) < 2**16:
            return parsed.copy_with(scheme=scheme)
    raise OptionsError(
        f"A server's URL looks like http://localhost:7860 (got {quoted(without_tokens(url))})."
    )


def _without_login(url: httpx.URL) -> str:
    return str(url.copy_with(userinfo=b"", query=None, fragment=None))


def _shown(url: httpx.URL) -> str:
    """Return the URL without its login, query and token, which may be secret."""
    return without_tokens(_without_login(url))


def _authorization(url: httpx.URL, key: str) -> dict[str, bytes]:
    """Return the header for the URL's login, or else for the API key."""
    if not key.isprintable():
        raise OptionsError("The API key holds a control character.")
    if url.username or url.password:
        return {"authorization": b"Basic " + b64encode(f"{url.username}:{url.password}".encode())}
    return {"authorization": f"Bearer {key}".encode()} if key else {}


@cache
def _ssl_context() -> ssl.SSLContext:
    """Return the context that all clients share, since loading certificates takes longer than an episode."""
    try:
        return httpx.create_ssl_context()
    except OSError as error:  # httpx needs a context even for plain HTTP, which should still work.
        logger.warning("No certificate is trusted, because SSL_CERT_FILE cannot be loaded: %s", error)
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def _to_json(value: Any) -> object:
    """Convert a value that `json` cannot write."""
    if isinstance(value, BaseModel):
        return value.model_dump(exclude_none=True)
    if isinstance(value, Mapping):
        return dict(value)
    # numpy's and torch's numbers have `tolist`.
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _refusal(response: httpx.Response) -> tuple[str, str]:
    """Return the code and message of an error response. One from a proxy has no code."""
    with suppress(ValueError, KeyError, TypeError):
        refusal = response.json()
        return str(refusal["code"]), str(refusal["detail"])
    status = response.status_code
    return "", f"HTTP {status} {httpx.codes.get_reason_phrase(status)} from {_shown(response.url)}."
