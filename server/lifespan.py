"""What a serving process does as it starts and as it stops, whichever launcher runs it."""

import asyncio
import gc
import logging
import os
import signal
import sys
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from types import FrameType

from fastapi import FastAPI

from .connections.crowd import Crowd
from .sessions import Sessions

logger = logging.getLogger(__name__)

_DRAIN_POLL_SECONDS = 0.1


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[dict[str, Crowd]]:
    sessions: Sessions = app.state.sessions
    sessions.settings.check_workers(_launcher_workers())
    for warning in sessions.registry.warnings:
        logger.warning("%s", warning)
    _allow_open_files()
    _collect_garbage_rarely()
    if sessions.settings.drain_seconds and threading.current_thread() is threading.main_thread():
        _drain_on_sigterm(sessions)
    yield {"crowd": Crowd(sessions)}
    await sessions.store.close()


def _launcher_workers() -> int:
    """How many workers the `uvicorn` command was asked for, if that is what started this process."""
    program = Path(sys.argv[0])
    if "uvicorn" not in (program.stem, program.parent.name):
        return 1
    words = [word for argument in sys.argv for word in argument.split("=")]
    if "--workers" in words:
        return int(words[words.index("--workers") + 1])
    return int(os.environ.get("UVICORN_WORKERS") or os.environ.get("WEB_CONCURRENCY") or 1)


def _allow_open_files() -> None:
    """Every socket is a file, and the usual soft limit is 1,024."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        # macOS reports no hard limit and refuses more than this.
        wanted = 24_576 if hard == resource.RLIM_INFINITY else hard
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def _collect_garbage_rarely() -> None:
    """A collection stops every thread. So young ones stay small, and one of every session is rare."""
    gc.freeze()
    gc.set_threshold(4000, 2, 40)


def _drain_on_sigterm(sessions: Sessions) -> None:
    """Hold SIGTERM back from the launcher until the episodes that live only in this process have ended."""
    stop = signal.getsignal(signal.SIGTERM)
    if not callable(stop):
        return
    loop = asyncio.get_running_loop()

    def on_sigterm(number: int, frame: FrameType | None) -> None:
        signal.signal(signal.SIGTERM, stop)  # A second one stops at once.
        sessions.stopping = True
        asyncio.run_coroutine_threadsafe(_drain(sessions, lambda: stop(number, None)), loop)

    signal.signal(signal.SIGTERM, on_sigterm)


async def _drain(sessions: Sessions, stop: Callable[[], object]) -> None:
    seconds = sessions.settings.drain_seconds
    logger.info("Starting no more episodes, and waiting up to %g s for those in memory.", seconds)
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while (await sessions.memory.census()).live:
                await asyncio.sleep(_DRAIN_POLL_SECONDS)
    if lost := (await sessions.memory.census()).live:
        logger.warning("Stopping with %d unfinished episodes in memory.", lost)
    stop()
