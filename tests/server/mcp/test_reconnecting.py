"""Clients that keep no connection: those that reconnect for each call, and the 2026 revision's."""

import asyncio
import json
import time
from urllib.parse import urlencode
from uuid import uuid4

import pytest
from langchain_mcp_adapters.client import MultiServerMCPClient

from science_env.actions.tools import outcome

from ...servers import http, server
from ...trainers import PROGRAMS, run, venv_python
from .test_mcp import CALLS, EXPECTED, WORLD, Connection, call_once, handle_from, handle_in, message

REVISION = "2026-07-28"
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
META = {VERSION_KEY: REVISION, "io.modelcontextprotocol/clientCapabilities": {}}
LOOK = ("read_briefing", {})


@pytest.fixture
def client(server_url):
    with http(server_url) as opened:
        opened.headers["User-Agent"] = uuid4().hex
        yield opened


def stateless(client, method, query=WORLD, headers=None, **params):
    usual = {"MCP-Protocol-Version": REVISION, "Mcp-Method": method, "Mcp-Name": params.get("name", "")}
    sent = message(method, **{"_meta": META} | params)
    return client.post("/mcp", params=query, json=sent, headers=usual | (headers or {}))


def text(result):
    return " ".join(block["text"] for block in result["content"])


async def langchain_player(url):
    """Calls tools as a model does that follows their schemas."""
    config = {"transport": "streamable_http", "url": url, "headers": {"User-Agent": uuid4().hex}}
    tools = {tool.name: tool for tool in await MultiServerMCPClient({"science": config}).get_tools()}

    async def call(name, arguments):
        fixed = {key: each["enum"][0] for key, each in tools[name].args.items() if key == "episode"}
        (block,) = await tools[name].ainvoke(arguments | fixed)
        return block["text"]

    return call


def test_langchain_keeps_one_budget_for_each_client_of_a_url(server_url):
    async def play():
        players = [await langchain_player(f"{server_url}/mcp?{urlencode(WORLD)}") for _ in range(2)]
        for call, expected in zip(CALLS, EXPECTED, strict=True):
            assert [await player(*call) for player in players] == [outcome(expected)] * 2

    asyncio.run(play())


def test_langchain_keeps_one_world_without_a_seed(server_url):
    async def play():
        player = await langchain_player(f"{server_url}/mcp")
        reading = await player("run_experiment", {"inputs": {"α": 4, "β": 3}})
        assert (await player(*LOOK)).endswith(reading)

    asyncio.run(play())


@pytest.mark.long
def test_only_an_episode_takes_a_place_and_an_expired_one_is_not_replaced():
    with server(max_sessions=1, idle_seconds=3) as running, http(running.url) as client:
        handle = handle_from(client, **WORLD)
        for call, expected in zip(CALLS[:3], EXPECTED, strict=False):
            assert text(call_once(client, *call, episode=handle)) == outcome(expected)
            assert stateless(client, "tools/list").json()["result"]["tools"]
        assert 'call_seconds_count{call="reset"} 1.0' in client.get("/metrics").text
        time.sleep(3.1)
        result = call_once(client, *CALLS[3], episode=handle)
        assert result["isError"]
        assert "expired" in text(result)


def test_a_connection_has_one_handle_that_outlives_it(client):
    with Connection(client, **WORLD) as connection:
        handle = connection.handle()
        assert connection.text(CALLS[0][0], CALLS[0][1] | {"episode": handle}) == outcome(EXPECTED[0])
        assert connection.handle() == handle != handle_from(client, **WORLD)
    assert connection.post("ping").status_code == 404
    assert text(call_once(client, *CALLS[1], Episode=f" {handle.upper()}")) == outcome(EXPECTED[1])


def test_a_connection_that_did_without_its_handle_takes_its_episode_with_it(client):
    with Connection(client, **WORLD) as connection:
        handle = connection.handle()
        connection.call(*CALLS[0])
    assert "ended" in text(call_once(client, *CALLS[1], episode=handle))


def test_a_handle_opens_nothing_else_and_nothing_else_is_a_handle(client):
    name, handle = uuid4().hex[:24], handle_from(client, **WORLD)
    call_once(client, *CALLS[0], episode=handle)
    for each in (name, handle):
        client.post("/reset", params={"session_id": each}, json=WORLD)
    for wrong in (name, handle[:-1], "", None, 7, [handle], "é" * 9999):
        result = call_once(client, *CALLS[1], episode=wrong)
        assert result["isError"]
        assert "exactly as the list of tools" in text(result)
    assert client.get("/state", params={"session_id": name}).json()["step_count"] == 0
    assert text(call_once(client, *CALLS[1], episode=handle)) == outcome(EXPECTED[1])


def test_a_reconnecting_client_gets_no_free_step_by_leaving_its_handle_out(client):
    handle = handle_from(client, **WORLD)
    call_once(client, *CALLS[0], episode=handle)
    assert "has no `episode`" in text(call_once(client, *CALLS[1]))
    assert text(call_once(client, *CALLS[1], episode=handle)) == outcome(EXPECTED[1])
    with Connection(client, **WORLD) as lasting:
        lasting.handle()
        assert lasting.text(*CALLS[0]) == outcome(EXPECTED[0])


def test_a_client_that_never_sends_its_handle_is_told_and_then_refused(client):
    handle_from(client, **WORLD)
    assert "started a new one" in text(call_once(client, *CALLS[0]))
    assert "has no `episode`" in text(call_once(client, *CALLS[0]))


def test_scripts_that_never_list_the_tools_play_one_after_another(client):
    for _ in range(3):
        assert text(call_once(client, *CALLS[0])) == outcome(EXPECTED[0])


def test_the_official_client_plays_in_the_2026_revision(server_url, tmp_path):
    program, url = PROGRAMS / "mcp_stateless_player.py", f"{server_url}/mcp?{urlencode(WORLD)}"
    told = json.loads(run(venv_python("mcp2"), program, url, json.dumps(CALLS), cwd=tmp_path))
    (first, again), (second, _) = told["handles"]
    assert first == again != second
    for pair, expected in zip(told["results"], EXPECTED, strict=True):
        for result in pair:
            assert (text(result), result["_meta"]["reward"]) == (outcome(expected), expected.reward)
    assert "has no `episode`" in text(told["without"])


def test_discovery_offers_the_2026_revision_and_nothing_is_cached_for_others(client):
    found, listed = (
        stateless(client, method).json()["result"] for method in ("server/discover", "tools/list")
    )
    assert REVISION in found["supportedVersions"]
    assert {(each["resultType"], each["cacheScope"]) for each in (found, listed)} == {("complete", "private")}
    result = stateless(client, "tools/call", name=LOOK[0], arguments={"episode": handle_in(listed)}).json()
    assert text(result["result"]) == EXPECTED[0].description


def test_a_named_session_needs_no_handle_in_the_2026_revision(client):
    query = WORLD | {"session_id": uuid4().hex}
    for (name, arguments), expected in zip(CALLS, EXPECTED, strict=True):
        assert '"episode"' not in stateless(client, "tools/list", query).text
        answer = stateless(client, "tools/call", query, name=name, arguments=arguments).json()
        assert text(answer["result"]) == outcome(expected)


@pytest.mark.parametrize(
    ("method", "headers", "params", "status", "code"),
    [
        ("tools/list", {}, {"_meta": {}}, 400, -32602),
        ("tools/list", {"MCP-Protocol-Version": "2025-11-25"}, {}, 400, -32020),
        ("tools/list", {"Mcp-Method": "ping"}, {}, 400, -32020),
        ("tools/call", {"Mcp-Name": "read_briefing"}, {"name": "submit"}, 400, -32020),
        ("ping", {}, {}, 404, -32601),
    ],
)
def test_a_fault_in_a_2026_request_has_its_code(client, method, headers, params, status, code):
    response = stateless(client, method, headers=headers, **params)
    assert (response.status_code, response.json()["error"]["code"]) == (status, code)


def test_an_unknown_revision_is_told_the_known_ones(client):
    asked = {"headers": {"MCP-Protocol-Version": "2099-01-01"}, "_meta": META | {VERSION_KEY: "2099-01-01"}}
    error = stateless(client, "server/discover", **asked).json()["error"]
    assert (error["code"], error["data"]["requested"]) == (-32022, "2099-01-01")
    assert REVISION in error["data"]["supported"]
