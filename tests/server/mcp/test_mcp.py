import asyncio
import json
import shutil
import sys
from contextlib import ExitStack
from urllib.parse import urlencode
from uuid import uuid4

import pytest
from openenv.core.env_server.mcp_types import CallToolAction, ListToolsAction
from openenv.core.mcp_client import MCPToolClient
from websockets.sync.client import connect

from science_env.actions.tools import outcome
from science_env.models import ACTION_TYPES

from ...servers import Process, free_port, http, server
from ...trainers import PROGRAMS, calls_for, in_process, run, venv_python

WORLD = {"task_id": "drift_world", "seed": 11}
CALLS = calls_for(**WORLD)
EXPECTED = in_process(CALLS, **WORLD)
TOOL_NAMES = ["read_briefing", *ACTION_TYPES]


def message(method, **params):
    return {"jsonrpc": "2.0", "id": 7, "method": method, "params": params}


class Connection:
    """A bare MCP client."""

    def __init__(self, client, **query):
        self.client, self.query, self.headers = client, query, {}

    def post(self, method, **params):
        return self.client.post(
            "/mcp", params=self.query, headers=self.headers, json=message(method, **params)
        )

    def initialize(self):
        response = self.post("initialize", protocolVersion="2025-06-18")
        self.headers = {key: value for key, value in response.headers.items() if key == "mcp-session-id"}
        return response.json()

    def call(self, name, arguments=None, **params):
        return self.post("tools/call", name=name, arguments=arguments, **params).json()["result"]

    def text(self, *call, **params):
        return self.call(*call, **params)["content"][0]["text"]

    def handle(self):
        return handle_in(self.post("tools/list").json()["result"])

    def __enter__(self):
        self.initialize()
        return self

    def __exit__(self, *exception):
        assert self.client.delete("/mcp", params=self.query, headers=self.headers).status_code == 204


def handle_in(listing):
    schemas = [tool["inputSchema"] for tool in listing["tools"]]
    assert all("episode" in schema.get("required", ()) for schema in schemas)
    (handle,) = {value for schema in schemas for value in schema["properties"]["episode"]["enum"]}
    return handle


def handle_from(client, **query):
    with Connection(client, **query) as connection:
        return connection.handle()


def call_once(client, name, arguments, query=WORLD, **more):
    """A call on a connection of its own, which the SDK follows with a listing."""
    with Connection(client, **query) as connection:
        result = connection.call(name, arguments | more)
        if not result["isError"]:
            connection.handle()
        return result


@pytest.fixture
def client(server_url):
    with http(server_url) as opened:
        # The server remembers which User-Agent reconnects, and the tests share it.
        opened.headers["User-Agent"] = uuid4().hex
        yield opened


@pytest.fixture
def connection(client):
    opened = Connection(client, **WORLD)
    opened.initialize()
    return opened


@pytest.mark.parametrize("major", ["1", "2"])
def test_the_official_client_plays_an_episode_on_each_connection(server_url, tmp_path, major):
    python = sys.executable if major == "1" else venv_python("mcp2")
    url = f"{server_url}/mcp?{urlencode(WORLD)}"
    told = json.loads(run(python, PROGRAMS / "mcp_player.py", url, json.dumps(CALLS), cwd=tmp_path))
    assert told["version"].split(".")[0] == major
    assert told["tools"] == TOOL_NAMES
    assert EXPECTED[0].description in told["instructions"]
    for pair, expected in zip(told["results"], EXPECTED, strict=True):
        for result in pair:
            assert result["content"][0]["text"] == outcome(expected)
            assert result["isError"] == (expected.error is not None)
            assert (result["_meta"]["reward"], result["_meta"]["done"]) == (expected.reward, expected.done)
    assert result["_meta"]["result"]["score"] == expected.result.score > 0.85


def test_openenvs_tool_client_plays_over_http_and_the_socket_in_one_episode(server_url, client):
    async def play():
        async with MCPToolClient(base_url=server_url) as env:
            assert [tool.name for tool in await env.list_tools()] == TOOL_NAMES
            assert [tool.name for tool in (await env.step(ListToolsAction())).observation.tools] == TOOL_NAMES
            assert "Find the hidden law" in await env.call_tool("read_briefing")
            assert (await env.reset(**WORLD)).observation.description == EXPECTED[0].description
            for index, ((name, arguments), expected) in enumerate(zip(CALLS, EXPECTED, strict=True)):
                if index % 2:
                    assert await env.call_tool(name, **arguments) == outcome(expected)
                else:
                    step = await env.step(CallToolAction(tool_name=name, arguments=arguments))
                    assert (step.reward, step.done) == (expected.reward, expected.done)
                    assert step.observation.result["data"] == outcome(expected)
            assert step.observation.metadata["result"]["score"] == expected.result.score
            return env._production_session_id

    name = asyncio.run(play())
    assert client.get("/grader", params={"session_id": name}).status_code == 409


def test_a_socket_carries_json_rpc_frames(server_url):
    with connect(server_url.replace("http", "ws") + "/ws", proxy=None) as socket:

        def ask(kind, data):
            socket.send(json.dumps({"type": kind, "data": data}))
            return json.loads(socket.recv())

        assert ask("step", {"type": "call_tool", "tool_name": "submit"})["data"]["reason"] == "no_episode"
        ask("reset", WORLD)
        answer = ask("mcp", message("tools/call", name=CALLS[0][0], arguments=CALLS[0][1]))
        assert (answer["type"], answer["data"]["result"]["data"]) == ("mcp", outcome(EXPECTED[0]))
        assert ask("step", {"type": "call_tool", "tool_name": [1]})["data"]["observation"]["result"][
            "isError"
        ]
        assert ask("step", {"type": ["list_tools"]})["data"]["observation"]["error"]
        assert ask("state", None)["data"]["step_count"] == 3


def test_the_briefing_is_free_and_holds_the_work_so_far(connection):
    assert connection.text("read_briefing") == EXPECTED[0].description
    for call in CALLS[:3]:
        connection.call(*call)
    result = connection.call(" Read_Briefing ")
    text = result["content"][0]["text"]
    assert all(each in text for each in (EXPECTED[0].message, EXPECTED[1].hypotheses[0].read_as))
    assert text.endswith(outcome(EXPECTED[2]))
    assert result["_meta"]["reward"] == 0 < EXPECTED[2].reward
    assert connection.text(*CALLS[3]) == outcome(EXPECTED[3])


def test_no_tool_resets_or_reveals(client):
    connection = Connection(client, task_id="broken_world", seed=987654321, reveal="true")
    said = [connection.initialize(), connection.call("read_briefing")]
    for name in ("reset", "state", "reveal"):
        said.append(connection.call(name, {"action_type": "submit", "equation": "0", "seed": 1}))
        assert said[-1]["isError"]
    assert "42 steps left" in said[-1]["data"]
    assert "987654321" not in json.dumps(said)
    said += [connection.call("submit", {"equation": "0"}), connection.call("read_briefing")]
    assert said[-2]["_meta"]["done"]
    law = client.get("/grader", params={"session_id": connection.headers["mcp-session-id"]}).json()["result"][
        "law"
    ]
    assert law["equation"] not in json.dumps(said, ensure_ascii=False)


def test_only_the_envelope_repeats_a_call_or_names_a_session(connection):
    name, arguments = CALLS[0]
    first = connection.call(name, arguments, _meta={"request_id": "a"})
    assert connection.call(name, arguments, _meta={"request_id": "a"}) == first
    assert "33 steps left" in connection.text(name, arguments | {"request_id": "a", "session_id": "other"})


def test_connections_without_a_seed_get_fresh_worlds(client):
    readings = set()
    for _ in range(3):
        connection = Connection(client)
        connection.initialize()
        readings.add(connection.text("run_experiment", {"inputs": {"α": 4, "β": 3}}))
    assert len(readings) == 3


def test_a_named_session_keeps_its_episode_until_the_url_changes(client):
    name = uuid4().hex
    for call, expected in zip(CALLS, EXPECTED, strict=True):
        connection = Connection(client, session_id=name, **WORLD)
        connection.initialize()
        assert not connection.headers
        assert connection.text(*call) == outcome(expected)
    assert "Submitted" in Connection(client, session_id=name).initialize()["result"]["instructions"]
    assert client.get("/grader", params={"session_id": name}).json()["score"] == expected.result.score
    Connection(client, session_id=name, **WORLD | {"seed": 12}).initialize()
    assert client.get("/state", params={"session_id": name}).json()["step_count"] == 0


def test_an_ended_session_is_a_404(connection, client):
    assert connection.post("ping").json()["result"] == {}
    assert client.delete("/mcp", headers=connection.headers).status_code == 204
    assert [connection.post(method).status_code for method in ("ping", "tools/call")] == [404, 404]
    assert "result" in connection.initialize()
    assert connection.text(*CALLS[0]) == outcome(EXPECTED[0])


def test_the_transport_follows_the_specification(connection, client):
    assert client.get("/mcp").status_code == 405
    assert client.delete("/mcp").status_code == 422
    notification = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    assert client.post("/mcp", json=notification).status_code == 202
    batch = client.post("/mcp", json=[message("ping"), notification, 3]).json()
    assert [("result" in each, each["id"]) for each in batch] == [(True, 7), (False, None)]
    for asked, agreed in (("2025-03-26", "2025-03-26"), ("2099-01-01", "2025-11-25"), ([], "2025-11-25")):
        assert (
            connection.post("initialize", protocolVersion=asked).json()["result"]["protocolVersion"] == agreed
        )
    refused = client.post("/mcp", json=message("tools/list"), headers={"MCP-Protocol-Version": "2099-01-01"})
    assert (refused.status_code, refused.json()["error"]["code"]) == (400, -32022)


@pytest.mark.parametrize(
    ("query", "sent", "code", "words"),
    [
        ("", {}, -32600, "looks like"),
        ("", [], -32600, "batch"),
        ("", [message("ping")] * 101, -32600, "100"),
        ("", "{", -32700, "not JSON"),
        ("", "", -32700, "not JSON"),
        ("", {"method": "tools/call", "params": {"name": "submit"}}, -32600, "needs an id"),
        ("", message("tools/reset"), -32601, "tools/reset"),
        ("", message("ping") | {"params": [1]}, -32602, "params"),
        ("", message("tools/call"), -32602, "name"),
        ("", message("tools/call", name="submit", session_id=3), -32602, "session_id"),
        ("", message("tools/call", name="submit", session_id="never made"), -32000, "no episode"),
        ("", message("openenv/session/close"), -32602, "session_id"),
        ("seed=1", message("tools/call", name="submit"), -32602, "initialize"),
        ("task_id=moon", message("initialize"), -32602, "moon"),
        ("seed=many", message("initialize"), -32602, "seed"),
    ],
)
def test_a_callers_error_is_named(client, query, sent, code, words):
    response = client.post(f"/mcp?{query}", content=sent if isinstance(sent, str) else json.dumps(sent))
    answer = response.json()
    assert (response.status_code, answer["jsonrpc"], answer["error"]["code"]) == (200, "2.0", code)
    assert words in answer["error"]["message"]


def test_the_instructions_are_those_of_the_world_that_is_played(client):
    connection = Connection(client, task_id="open_world")
    assert connection.initialize()["result"]["instructions"].endswith(connection.text("read_briefing", {}))


def test_limits_are_refused_before_json_rpc(client):
    assert client.post("/mcp", content=b" " * (2**20 + 1)).status_code == 413
    assert "two values" in client.post("/mcp?seed=1&seed=2", json=message("initialize")).json()["detail"]


@pytest.mark.parametrize("arguments", [None, 3, "text", [1], {"inputs": {"α": float("nan")}}, {"\ud800": 1}])
def test_any_arguments_are_the_agents_mistake(connection, client, arguments):
    sent = json.dumps(message("tools/call", name="run_experiment", arguments=arguments))
    result = client.post("/mcp", content=sent, headers=connection.headers).json()["result"]
    assert result["isError"]
    assert "34 steps left" in result["data"]


def test_a_call_without_a_session_plays_the_shared_one_and_needs_the_key():
    with server(api_key="k") as running, http(running.url) as stranger:
        for route in ("/mcp", "/grader", "/baseline"):
            assert stranger.post(route, json=message("tools/list")).status_code == 401
        assert stranger.delete("/mcp", headers={"Mcp-Session-Id": "a"}).status_code == 401
        stranger.headers["Authorization"] = "Bearer k"
        stranger.post("/reset")
        Connection(stranger).call("submit", {"equation": "ω = -3.7*α + 0.5*β**2"})
        assert stranger.get("/grader").json()["result"]["recovered"]


@pytest.mark.skipif(not shutil.which("redis-server"), reason="needs redis-server")
@pytest.mark.long
def test_a_session_moves_between_replicas_on_redis(tmp_path):
    port = free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with ExitStack() as stack:
        redis = stack.enter_context(Process(command, port, cwd=tmp_path))
        replicas = [stack.enter_context(server(redis_url=f"redis://127.0.0.1:{port}")) for _ in range(2)]
        clients = [stack.enter_context(http(replica.url)) for replica in replicas]
        connection = Connection(clients[1], **WORLD)
        connection.initialize()
        for index, (call, expected) in enumerate(zip(CALLS, EXPECTED, strict=True)):
            connection.client = clients[index % 2]
            assert connection.text(*call) == outcome(expected)
        handle = handle_from(clients[0], **WORLD)
        for index, (call, expected) in enumerate(zip(CALLS, EXPECTED, strict=True)):
            assert call_once(clients[index % 2], *call, episode=handle)["data"] == outcome(expected)
        clients[1].delete("/mcp", headers=connection.headers)
        assert connection.post("ping").status_code == 404
        redis.kill()
        error = connection.post("ping").json()["error"]
        assert (error["code"], error["data"]["code"]) == (-32603, "outage")
