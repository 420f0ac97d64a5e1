"""Real server processes on free loopback ports. The benchmarks use them too."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import httpx
import psutil

ROOT = Path(__file__).parents[1]
APP = (sys.executable, str(ROOT / "app.py"))
REDIS = shutil.which("redis-server") or shutil.which("valkey-server")


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def environment(port: int = 0, **settings: object) -> dict[str, str]:
    """This process's environment, with only the given settings: `secret="x"` sets SCIENCE_ENV_SECRET."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("SCIENCE_ENV_")}
    given = {f"SCIENCE_ENV_{name.upper()}": str(value) for name, value in settings.items()}
    return inherited | given | {"HOST": "127.0.0.1", "PORT": str(port)}


class Process:
    """A program that listens on a port. It has `url`, `popen` and `log()`."""

    def __init__(self, command: Sequence[str], port: int, **popen: Any) -> None:
        self.port = port
        self.url = f"http://127.0.0.1:{port}"
        self._command = command
        self._options = popen
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115

    def start(self, seconds: float = 90) -> Self:
        self.popen = subprocess.Popen(self._command, stdout=self._log, stderr=self._log, **self._options)
        deadline = time.monotonic() + seconds
        while self.popen.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return self
            time.sleep(0.02)
        self.kill()
        raise RuntimeError(f"{self._command} did not start:\n{self.log()}")

    def kill(self) -> None:
        if self.popen.poll() is None:
            parent = psutil.Process(self.popen.pid)
            for process in (parent, *parent.children(recursive=True)):
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        self.popen.wait()

    def log(self) -> str:
        self._log.seek(0)
        return self._log.read().decode(errors="replace")

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *exception: object) -> None:
        self.popen.terminate()
        try:
            self.popen.wait(15)
        except subprocess.TimeoutExpired:
            self.kill()
        self._log.close()


def server(command: Sequence[str] = APP, **settings: object) -> Process:
    """`with server(api_key="k") as running:` serves at `running.url` with those SCIENCE_ENV_ settings."""
    port = free_port()
    return Process(command, port, env=environment(port, **settings))


def redis(folder: Path, *flags: str) -> Process:
    """Redis, or Valkey where only that is installed, with its files in the folder."""
    port = free_port()
    where = ("--bind", "127.0.0.1", "--port", str(port), "--dir", str(folder), "--save", "")
    running = Process((REDIS or "redis-server", *where, *flags), port)
    running.url = f"redis://127.0.0.1:{port}"
    return running


@contextmanager
def http(url: str, session: str | None = None, **options: Any) -> Iterator[httpx.Client]:
    """A plain HTTP client, in the named session if one is given."""
    headers = {"X-Session-Id": session} if session else {}
    with httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False, **options) as client:
        yield client
