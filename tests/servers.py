"""Real server processes on free loopback ports."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

ROOT = Path(__file__).parents[1]
APP = (sys.executable, str(ROOT / "app.py"))


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def environment(port=0, **settings):
    """This process's environment, with only the given settings: `secret="x"` sets SCIENCE_ENV_SECRET."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("SCIENCE_ENV_")}
    given = {f"SCIENCE_ENV_{name.upper()}": str(value) for name, value in settings.items()}
    return inherited | given | {"HOST": "127.0.0.1", "PORT": str(port)}


class Process:
    """A program that listens on a port. It has `url`, `ws_url`, `popen` and `log()`."""

    def __init__(self, command, port, **popen):
        self.port = port
        self.url = f"http://127.0.0.1:{port}"
        self.ws_url = f"ws://127.0.0.1:{port}/ws"
        self._command = command
        self._options = popen
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115

    def start(self, seconds=90):
        self.popen = subprocess.Popen(self._command, stdout=self._log, stderr=self._log, **self._options)
        deadline = time.monotonic() + seconds
        while self.popen.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return self
            time.sleep(0.02)
        self.kill()
        raise RuntimeError(f"{self._command} did not start:\n{self.log()}")

    def kill(self):
        self.popen.kill()
        self.popen.wait()

    def log(self):
        self._log.seek(0)
        return self._log.read().decode(errors="replace")

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        self.popen.terminate()
        try:
            self.popen.wait(15)
        except subprocess.TimeoutExpired:
            self.kill()
        self._log.close()


def server(command=APP, **settings):
    """`with server(api_key="k") as running:` serves at `running.url` with those SCIENCE_ENV_ settings."""
    port = free_port()
    return Process(command, port, env=environment(port, **settings))


@contextmanager
def http(url, session=None, **options):
    """A plain HTTP client, in the named session if one is given."""
    headers = {"X-Session-Id": session} if session else {}
    with httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False, **options) as client:
        yield client
