"""The server as an operator meets it: settings, the key, capacity, pings, metrics and stopping."""

import json
import signal
import subprocess
import sys
import time
from socket import create_connection

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from science_env.client import ScienceEnvClient
from science_env.errors import ScienceEnvError
from science_env.universes import Registry

from ..server_play import SUBMIT, eventually, metric, observed, probe, refused, socket
from ..servers import APP, environment, http, server

SERVE = (sys.executable, "-m", "science_env.cli", "serve")
UVICORN = (sys.executable, "-m", "uvicorn", "science_env.app:app", "--port", "0")
UNFAIR_WORLD = """
id: faint
inputs: {x: {range: [1, 2]}}
outputs: {y: {law: "k*x"}}
constants: {k: 2}
noise: 1000
"""
# Every route but these must ask for the key.
OPEN_ROUTES = {"/health", "/metadata", "/schema", "/tasks", "/metrics", "/list_environments", "/", "/web"}


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    worlds = tmp_path_factory.mktemp("worlds")
    (worlds / "faint.yaml").write_text(UNFAIR_WORLD)
    with server((*SERVE, "--worlds", str(worlds)), api_key="sésame", secret="hush-hush-hush-hush") as running:
        yield running


@pytest.mark.parametrize(
    ("command", "settings", "cause"),
    [
        (APP, {"workers": 2}, "2 workers need SCIENCE_ENV_REDIS_URL"),
        ((*UVICORN, "--workers", "2"), {}, "2 workers need SCIENCE_ENV_REDIS_URL"),
        (SERVE, {"max_sessions": "many"}, "max_sessions"),
        (APP, {"redis_url": "user:hunter2@localhost"}, "redis://"),
        (APP, {"worlds": "."}, "torn.yaml"),
    ],
)
@pytest.mark.long
def test_a_server_that_cannot_work_says_why_and_stops(tmp_path, command, settings, cause):
    (tmp_path / "torn.yaml").write_text("id: [")
    run = subprocess.run(
        command, env=environment(**settings), cwd=tmp_path, capture_output=True, text=True, timeout=90
    )
    assert cause in run.stderr
    assert "hunter2" not in run.stderr
    if "uvicorn" not in command:
        assert (run.returncode != 0, "Traceback" in run.stderr) == (True, False)


def test_serving_loads_no_heavy_library():
    heavy = {"sympy", "scipy", "openai", "plotly", "rich", "redis", "openenv", "numba"}
    code = "import sys, science_env.app; science_env.Registry().infos(); print(*sys.modules)"
    assert not heavy & set(
        subprocess.check_output([sys.executable, "-c", code], env=environment(), text=True).split()
    )


def test_an_unfair_world_is_served_with_a_warning(private):
    assert any("WARNING" in line and "faint" in line for line in private.log().splitlines())
    with ScienceEnvClient(private.url, api_key="sésame") as client:
        assert client.reset(task_id="faint").available_outputs == ["y"]


def test_a_secret_shows_only_as_its_fingerprint_and_forbids_reveal(private):
    with http(private.url) as client:
        metadata = client.get("/metadata").json()
    assert metadata["secret_fingerprint"] == Registry(secret="hush-hush-hush-hush").fingerprint
    assert metadata["api_key_required"]
    with (
        ScienceEnvClient(private.url, api_key="sésame") as client,
        pytest.raises(ScienceEnvError, match="secret"),
    ):
        client.reset(reveal=True)


@pytest.mark.parametrize("header", [b"", b"Bearer", b"Bearer wrong", b"Bearer \xff", "Basic sésame".encode()])
def test_every_route_that_plays_needs_the_key(private, header):
    with http(private.url) as client:
        routes = client.get("/openapi.json").json()["paths"]
        for route in routes.keys() - OPEN_ROUTES:
            for method in routes[route] if not route.startswith("/science_env/") else ():
                response = client.request(method, route, json={}, headers={"authorization": header})
                if route.startswith("/agent/"):
                    # An agent's token stands in for the key, and this one is wrong.
                    assert response.status_code == 404, route
                    continue
                assert refused(response) == (401, "unauthorized"), route
                assert response.headers["www-authenticate"] == "Bearer"
        assert all(client.get(route).is_success for route in OPEN_ROUTES & routes.keys())


def test_a_socket_needs_the_key(private):
    with socket(private.url) as ws:
        assert json.loads(ws.connection.recv(60))["data"]["reason"] == "unauthorized"
        with pytest.raises(ConnectionClosed):
            ws.call("reset")
    header = "bearer  sésame".encode().decode("latin-1")
    with socket(private.url, additional_headers={"Authorization": header}) as ws:
        assert ws.call("reset")["done"] is False


def test_at_capacity_only_finished_episodes_give_way():
    with server(max_sessions=2) as running, http(running.url) as client, socket(running.url) as late:
        with socket(running.url) as early:
            early.call("reset")
            client.post("/reset?session_id=a", json={"reference": True})
            full = client.post("/reset?session_id=b")
            assert (*refused(full), full.headers["retry-after"]) == (503, "capacity_reached", "1")
            assert late.call("reset")["code"] == "CAPACITY_REACHED"
            assert early.call("step", probe())["observation"]["steps_used"] == 1
            assert observed(client.post("/step?session_id=a", json=SUBMIT))["result"]["score"] == 0.9
            assert late.call("reset")["done"] is False
            assert metric(client, "sockets") == metric(client, 'sessions{state="live",store="memory"}') == 2
        eventually(lambda: client.post("/reset?session_id=b").is_success)
        assert metric(client, 'refusals_total{code="capacity_reached"}') >= 2
        assert metric(client, 'call_seconds_count{call="step"}') == 2
        assert metric(client, 'score_sum{task="harmonic_world"}') == 0.9
        assert metric(client, 'recovered_total{task="harmonic_world"}') == 1
        assert "WebSocket" not in running.log()


@pytest.mark.long
def test_a_silent_socket_lives_on_and_a_dead_one_is_reaped():
    handshake = (
        "GET /ws HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
        f"Sec-WebSocket-Key: {'A' * 22}==\r\nSec-WebSocket-Version: 13\r\n\r\n"
    )
    reset = b'{"type":"reset"}'
    with (
        server(ping_interval_seconds=0.1, ping_timeout_seconds=3) as running,
        http(running.url) as client,
        socket(running.url) as silent,
        create_connection(("127.0.0.1", running.port)) as dead,
    ):
        silent.call("reset")
        dead.sendall(handshake.encode())
        assert b" 101 " in dead.recv(4096)
        dead.sendall(bytes([0x81, 0x80 | len(reset), 0, 0, 0, 0]) + reset)
        for live in (2, 1):
            eventually(lambda live=live: metric(client, 'sessions{state="live",store="memory"}') == live)
        assert silent.call("step", probe())["observation"]["steps_used"] == 1


def test_a_stopping_server_lets_its_episodes_end():
    with server(drain_seconds=60) as running, http(running.url) as client, socket(running.url) as ws:
        ws.call("reset", {"reference": True})
        running.popen.send_signal(signal.SIGTERM)
        eventually(lambda: client.get("/health").status_code == 503)
        assert refused(client.post("/reset")) == (503, "outage")
        with pytest.raises(InvalidStatus, match="503"), socket(running.url):
            pass
        time.sleep(0.5)
        assert ws.call("step", SUBMIT)["observation"]["result"]["recovered"]
        with pytest.raises(ConnectionClosed, match="1012"):
            ws.connection.recv(30)
        running.popen.wait(30)
        assert "Traceback" not in running.log()


def test_the_wait_for_episodes_has_an_end():
    with server(drain_seconds=0.2) as running, http(running.url) as client:
        client.post("/reset")
        running.popen.send_signal(signal.SIGTERM)
        running.popen.wait(30)
        assert "1 unfinished" in running.log()


WITH_MIDDLEWARE = """
from starlette.middleware.cors import CORSMiddleware
from science_env.app import app
from science_env.server.launch import serve
app.add_middleware(CORSMiddleware, allow_origins=["*"])
serve(app)
"""


def test_added_middleware_sees_the_routes_that_play():
    with server((sys.executable, "-c", WITH_MIDDLEWARE)) as running:
        with http(running.url) as client:
            response = client.post("/reset", headers={"Origin": running.url})
        assert (response.status_code, response.headers["access-control-allow-origin"]) == (200, "*")
        with socket(running.url) as ws:
            ws.call("reset", {"reference": True})
            assert ws.call("step", SUBMIT)["observation"]["result"]["recovered"]


@pytest.mark.parametrize("command", [APP, (sys.executable, "-c", WITH_MIDDLEWARE)], ids=["plain", "wrapped"])
def test_a_socket_that_leaves_before_its_answers_is_freed_without_a_trace(command):
    with server(command) as running, http(running.url) as client:
        for is_abrupt in (True, False) * 5:
            with socket(running.url, max_queue=None) as ws:
                for _ in range(50):
                    ws.connection.send('{"type": "reset"}')
                if is_abrupt:
                    ws.connection.close_socket()
        eventually(lambda: metric(client, "sockets") == 0)
        assert metric(client, 'sessions{state="live",store="memory"}') == 0
        assert "Traceback" not in running.log()
