"""What the server's tests send, and small ways to send it."""

import json
import time
from contextlib import contextmanager

import pytest
from websockets.sync.client import connect

from .servers import REDIS

SUBMIT = {"action_type": "submit", "equation": "ω = -3.7*α + 0.5*β**2"}
needs_redis = pytest.mark.skipif(not REDIS, reason="redis-server is not installed")


def probe(alpha=2.0, beta=3.0):
    return {"action_type": "run_experiment", "inputs": {"α": alpha, "β": beta}}


def observed(response):
    assert response.status_code == 200, response.text
    return response.json()["observation"]


def refused(response):
    return response.status_code, response.json()["code"]


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def metric(client, series):
    values = dict(line.rsplit(" ", 1) for line in client.get("/metrics").text.splitlines())
    return float(values[f"science_env_{series}"])


class Socket:
    def __init__(self, connection):
        self.connection = connection

    def raw(self, frame, **how):
        self.connection.send(frame, **how)
        answer = self.connection.recv(60)
        assert isinstance(answer, str)
        return json.loads(answer)

    def call(self, kind, data=None, **envelope):
        return self.raw(json.dumps({"type": kind, "data": data, **envelope}))["data"]


@contextmanager
def socket(url, query="", **options):
    with connect(
        f"{url.replace('http', 'ws', 1)}/ws{query}", proxy=None, open_timeout=60, **options
    ) as opened:
        yield Socket(opened)
