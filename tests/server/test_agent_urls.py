"""Episodes that a trainer opens at /episodes, and an agent plays with nothing but its URL."""

import asyncio
import csv
import json
import logging
import re
import subprocess
import sys
from contextlib import ExitStack

import pytest
from mcp import ClientSession
from mcp.client.streamable_http import streamable_http_client
from websockets.sync.client import connect

from science_env import NoEpisodeError, Registry, ScienceEnvError, ScienceEnvironment
from science_env.client import AsyncScienceEnvClient, ScienceEnvClient
from science_env.evaluation.recording import PASS
from science_env.evaluation.replay import first_difference
from science_env.evaluation.statistics import summarise
from science_env.evaluation.transcripts import read_transcripts
from science_env.models import ResetOptions
from science_env.systems import kind_of

from ..laboratory import space
from ..playing import experiment, experiments, hypothesis, submit
from ..servers import REDIS, Process, environment, free_port, http, redis, server

KEY, SECRET = "the-trainers-key", "a secret of enough length"
REGISTRY = Registry(secret=SECRET)
SEED = 7_654_321_987
WORLD = {"task_id": "open_world", "seed": SEED, "level": 3, "split": "validation", "fit": True}
TEXT = {"Accept": "text/plain"}


@pytest.fixture(scope="module")
def running():
    with server(api_key=KEY, secret=SECRET) as started:
        yield started


@pytest.fixture
def trainer(running):
    with ScienceEnvClient(running.url, api_key=KEY) as client:
        yield client


@pytest.fixture
def web():
    with http("") as client:
        yield client


def law(options):
    world = REGISTRY.world(ResetOptions(**options))
    return submit(**kind_of(world).exact_submit(world))


def actions_for(options):
    probes = [each["inputs"] for each in experiments(ScienceEnvironment(REGISTRY).reset(**options), 2)]
    return [
        experiment(**probes[0]),
        {"action_type": "dance"},
        {"action_type": "run_experiment", "inputs": probes},
    ]


@pytest.mark.parametrize(
    "task_id", ["drift_world", "open_world", "anomaly_lab", "moving_world", "network_world"]
)
def test_the_same_actions_earn_the_same_as_in_process_and_the_transcript_replays(trainer, task_id, tmp_path):
    options = WORLD | {"task_id": task_id}
    local, episode = ScienceEnvironment(REGISTRY), trainer.create_episode(**options)
    local.reset(**options)
    with ScienceEnvClient(episode.agent_url, api_key="") as agent:
        for action in (*actions_for(options), law(options)):
            there, here = agent.step(action), local.step(action)
            assert (there.reward, there.message, there.error) == (here.reward, here.message, here.error)
        assert agent.observation().experiment_log == here.experiment_log and agent.state().done
    result = trainer.episode_status(episode.episode_id).result
    assert result == here.result.model_copy(update={"has_code": True}) and result.score > 0.8
    (path := tmp_path / "run.jsonl").write_text(
        trainer.episode_transcript(episode.episode_id, "coder"), "utf-8"
    )
    (transcript,) = read_transcripts(path)
    assert transcript.agent == "coder" and first_difference(transcript, REGISTRY) is None
    transcript.steps[0].experiment.outputs = dict.fromkeys(transcript.steps[0].experiment.outputs, 1e9)
    assert "step 1" in first_difference(transcript, REGISTRY)


def test_an_agent_that_stops_is_graded_on_its_latest_hypothesis(trainer):
    episode, local = trainer.create_episode(**WORLD), ScienceEnvironment(REGISTRY)
    guess = hypothesis(law(WORLD)["equation"])
    with ScienceEnvClient(episode.agent_url) as agent:
        agent.step(guess)
    assert trainer.episode_status(episode.episode_id).result is None
    with pytest.raises(ScienceEnvError, match="has not ended"):
        trainer.episode_transcript(episode.episode_id)
    local.reset(**WORLD)
    seen = local.step(guess)
    while not seen.done:
        seen = local.step(PASS)
    first, again = (trainer.finish_episode(episode.episode_id) for _ in range(2))
    assert first == again and first.result.score == seen.result.score > 0.5
    steps = json.loads(trainer.episode_transcript(episode.episode_id))["steps"]
    assert [step.get("passed", False) for step in steps[:2]] == [False, True]


def test_the_page_is_enough_to_play_from_with_curl(trainer, web):
    episode = trainer.create_episode(**WORLD)
    page = web.get(episode.agent_url)
    assert page.headers["content-type"].startswith("text/plain")
    script = re.findall(r"^ {4}(?:LAB=|curl ).*|^curl .*?\n.*\nEND", page.text, re.MULTILINE)
    # The experiment is sent twice, as after a lost reply.
    script = "\n".join([script[0], script[1], *script[1:]]).replace("YOUR LAW", law(WORLD)["equation"])
    printed = subprocess.run(["bash", "-ec", script], capture_output=True, text=True, check=True).stdout
    assert "Score 1.000" in printed and "experiment,α" in printed
    assert trainer.episode_status(episode.episode_id).result.experiments == 1


def test_the_page_speaks_of_noted_fields_only_where_it_lists_some(trainer, web):
    def page(task_id):
        return web.get(trainer.create_episode(task_id=task_id, reference=True).agent_url).text

    assert "noted_" not in page("network_world")
    assert all(words in page("broken_world") for words in ("noted_coupling: ", "starts with noted_"))


def test_a_networks_readings_name_its_clamps(trainer, web):
    url = trainer.create_episode(task_id="network_world", reference=True).agent_url
    web.post(f"{url}/step", json=experiment(hold={"A": 0}, start={"C": 4}, measure=["B"], times=[1, 2]))
    rows = list(csv.DictReader(web.get(f"{url}/readings.csv").text.splitlines()))
    cells = [[row[name] for name in ("hold A", "hold C", "start C", "t", "output")] for row in rows]
    assert cells == [["0.0", "", "4.0", time, "B"] for time in ("1.0", "2.0")]


def test_readings_are_a_table_with_a_row_for_each_value_of_a_series(trainer, web):
    for task_id, columns in {
        "anomaly_lab": "experiment,α,β,γ,ω,theory,saturated",
        "moving_world": "experiment,α,β,u,duration,t,output,value,saturated",
    }.items():
        options = WORLD | {"task_id": task_id}
        url = trainer.create_episode(**options).agent_url
        assert web.get(f"{url}/readings.csv").text == f"{columns}\n"
        for action in actions_for(options):
            web.post(f"{url}/step", json=action)
        rows = list(csv.DictReader(web.get(f"{url}/readings.csv").text.splitlines()))
        log = web.get(f"{url}/observation").json()["observation"]["experiment_log"]
        if task_id == "anomaly_lab":
            assert [(float(row["ω"]), float(row["theory"])) for row in rows] == [
                (each["outputs"]["ω"], each["theory"]) for each in log
            ]
        else:
            last = [row for row in rows if (row["experiment"], row["output"]) == ("3", "β")]
            assert len(rows) == 3 * 2 * 10 and float(last[0]["α"]) == log[2]["inputs"]["α"]
            assert [[float(row[name]) for row in last] for name in ("t", "value")] == [
                log[2]["series"][name] for name in ("t", "β")
            ]


def rpc(web, url, method, **params):
    return web.post(url, json={"jsonrpc": "2.0", "id": 1, "method": method, "params": params})


def test_an_agent_that_tries_every_route_gains_nothing(running, trainer, web):
    own, other = (trainer.create_episode(**WORLD) for _ in range(2))
    trainer.reset(**WORLD)
    token, texts = own.agent_url.rpartition("/")[2], []
    names = [None, token, own.episode_id, other.episode_id, trainer.session_id]
    bodies = [{"reference": True, "reveal": True}, {"action": {"action_type": "dance"}}]
    paths = web.get(f"{running.url}/openapi.json").json()["paths"]
    assert {"/reset", "/lab/step", "/grader", "/episodes/{episode_id}/finish"} <= paths.keys()
    open_routes = set()
    routes = [(each, method) for each in paths for method in paths[each] if "{token}" not in each]
    for path, method in routes:
        for name, sent in zip(names, [*bodies, *bodies, bodies[0]], strict=True):
            route = re.sub(r"\{\w+\}", name or "x", path)
            options = {"json": sent, "params": {"session_id": name} if name else {}}
            answer = web.request(
                method, running.url + route, headers={"Authorization": f"Bearer {token}"}, **options
            )
            texts.append(answer.text)
            if answer.status_code != 401:
                open_routes.add(path)
        under_its_url = web.request(method, own.agent_url + re.sub(r"\{\w+\}", own.episode_id, path), json={})
        assert under_its_url.status_code == 404 or path in ("/step", "/state", "/observation", "/mcp"), path
    describing = {"/health", "/metadata", "/schema", "/tasks", "/metrics", "/list_environments"}
    assert {path for path in open_routes if not path.startswith("/science_env/")} == describing
    with connect(f"{running.url.replace('http', 'ws')}/ws?session_id={own.episode_id}") as socket:
        assert json.loads(socket.recv())["data"]["reason"] == "unauthorized"

    # Over MCP it can neither start an episode nor name one.
    for method, params in (
        ("openenv/session/create", {"reference": True}),
        ("openenv/session/close", {"session_id": trainer.session_id}),
        ("tools/call", {"name": "read_briefing", "session_id": trainer.session_id}),
        ("tools/list", {"session_id": trainer.session_id}),
    ):
        assert "one episode" in rpc(web, own.mcp_url, method, **params).json()["error"]["message"]
    texts.append(rpc(web, f"{own.mcp_url}?reference=true&session_id={trainer.session_id}", "initialize").text)

    # Its empty step above was a mistake, and so is this. Neither was free.
    texts.append(
        web.post(
            f"{own.agent_url}/step?session_id=x", json={"action_type": "reset", "free_mistakes": True}
        ).text
    )
    assert trainer.episode_status(own.episode_id).step_count == 2
    texts.append(rpc(web, own.mcp_url, "tools/call", name="submit", arguments={"equation": "α"}).text)
    texts += [
        web.get(own.agent_url + route).text for route in ("", "/observation", "/state", "/readings.csv")
    ]
    texts.append(web.post(f"{own.agent_url}/step", json=law(WORLD)).text)
    result = trainer.episode_status(own.episode_id).result
    assert (result.seed, result.level, result.reference, result.recovered) == (SEED, 3, False, False)
    assert not [text for text in texts if str(SEED) in text]
    assert not [text for text in texts[-7:] if re.search(r'"(seed|level|split|law)"', text)]
    assert trainer.episode_status(other.episode_id).step_count == trainer.state().step_count == 0


def test_a_wrong_or_ended_token_gets_the_404_of_an_unknown_route(running, trainer, web):
    episode = trainer.create_episode()
    assert web.delete(
        f"{running.url}/episodes/{episode.episode_id}", headers={"Authorization": f"Bearer {KEY}"}
    ).is_success
    unknown = web.get(f"{running.url}/nothing")
    for url in (episode.agent_url, episode.agent_url[:-1], f"{running.url}/agent/{episode.episode_id}"):
        answers = [web.get(url + route) for route in ("", "/readings.csv", "/observation", "/state")]
        answers += [web.post(f"{url}/step", json=PASS), rpc(web, f"{url}/mcp", "ping")]
        assert {(each.status_code, each.text) for each in answers} == {(404, unknown.text)}
    with pytest.raises(NoEpisodeError, match="No episode has this id"):
        trainer.finish_episode(episode.episode_id)
    with (
        pytest.raises(NoEpisodeError, match="wrong or has expired"),
        ScienceEnvClient(episode.agent_url) as agent,
    ):
        agent.step(PASS)


def test_every_mcp_connection_plays_the_one_episode(trainer):
    episode = trainer.create_episode(task_id="harmonic_world", seed=1, has_code=False)

    async def call(name, arguments):
        async with (
            streamable_http_client(episode.mcp_url) as (read, write, _),
            ClientSession(read, write) as session,
        ):
            assert "Find the hidden law" in (await session.initialize()).instructions
            assert "episode" not in (await session.list_tools()).tools[1].inputSchema["properties"]
            return (await session.call_tool(name, arguments)).content[0].text

    texts = [asyncio.run(call("run_experiment", {"inputs": {"α": 1, "β": 2}})) for _ in range(2)]
    assert "[24 steps left]" in texts[0] and "[23 steps left]" in texts[1]
    assert trainer.finish_episode(episode.episode_id).result.has_code is False


def test_a_repeated_request_opens_one_episode(trainer, web):
    first = trainer.create_episode(request_id="a", seed=1)
    web.post(f"{first.agent_url}/step", json=PASS)
    assert trainer.create_episode(seed=1, request_id="a") == first
    assert trainer.episode_status(first.episode_id).step_count == 1
    others = trainer.create_episode(request_id="a", seed=2), trainer.create_episode(seed=1)
    assert len({each.agent_url for each in (first, *others)}) == 3


@pytest.mark.parametrize(
    ("options", "words"), [({"reveal": True}, "reveal is refused"), ({"episode_id": "x"}, "chooses")]
)
def test_options_that_cannot_be_honoured_are_refused(trainer, options, words):
    with pytest.raises(ScienceEnvError, match=words):
        trainer.create_episode(**options)


def test_a_trainer_cannot_switch_concealment_off(trainer, web):
    url = trainer.create_episode(**WORLD, Conceal=False).agent_url
    assert str(SEED) not in web.post(f"{url}/step", json=submit("α")).text


def test_a_server_without_a_key_and_a_secret_says_what_it_lacks(server_url):
    with ScienceEnvClient(server_url) as client, pytest.raises(ScienceEnvError) as raised:
        client.create_episode()
    assert "set SCIENCE_ENV_API_KEY and SCIENCE_ENV_SECRET" in str(raised.value)


def test_tables_never_pool_an_agent_with_code_and_without(trainer, tmp_path):
    episodes = [trainer.create_episode(**WORLD, has_code=has_code) for has_code in (True, True, False)]
    for each in episodes:
        trainer.finish_episode(each.episode_id)
    lines = (trainer.episode_transcript(each.episode_id, "m") for each in episodes)
    (path := tmp_path / "run.jsonl").write_text("".join(lines), "utf-8")
    for summaries in (summarise(read_transcripts(path)), summarise(read_transcripts(path), ["agent"])):
        assert {each.group["agent"]: each.episodes for each in summaries} == {"m (with code)": 2, "m": 1}


def test_no_log_metric_or_transcript_has_a_token(web, caplog):
    # This launcher, unlike ours, logs every request.
    port = free_port()
    caplog.set_level(logging.DEBUG)
    command = sys.executable, "-m", "uvicorn", "science_env.app:app", "--port", str(port)
    with (
        Process(command, port, env=environment(port, api_key=KEY, secret=SECRET)) as started,
        ScienceEnvClient(started.url, api_key=KEY) as trainer,
    ):
        episode = trainer.create_episode()
        with ScienceEnvClient(episode.agent_url, patience=0.2) as agent:
            agent.step(
                {"action_type": "flag_observation", "observation_text": f"I am at {episode.agent_url}"}
            )
            trainer.finish_episode(episode.episode_id)
            texts = [trainer.episode_transcript(episode.episode_id), web.get(f"{started.url}/metrics").text]
            started.kill()
            with pytest.raises(ScienceEnvError) as raised:
                agent.step(PASS)
        texts += [started.log(), caplog.text, str(raised.value), repr(episode)]
    assert all("/agent/sci_hidden" in texts[index] for index in (0, 2, 3, 4))
    assert not [text for text in texts if episode.agent_url[-20:] in text]


def test_the_url_is_the_one_that_reaches_the_server(running, web):
    def created(url, **headers):
        answer = web.post(f"{url}/episodes", headers={"Authorization": f"Bearer {KEY}", **headers})
        return answer.json()["agent_url"].partition("/agent/")[0]

    announced = {"X-Forwarded-Proto": "https", "X-Forwarded-Host": "a.test, b", "X-Forwarded-Prefix": "/lab/"}
    assert (created(running.url), created(running.url, **announced)) == (running.url, "https://a.test/lab")
    # This proxy strips a prefix and does not say so.
    with space(running.url) as proxy, ScienceEnvClient(f"{proxy}a/b", api_key=KEY) as trainer:
        url = trainer.create_episode().agent_url
        assert url.startswith(f"{proxy}a/b/agent/") and web.post(f"{url}/step", json=PASS).is_success


@pytest.mark.skipif(not REDIS, reason="redis-server is not on PATH")
@pytest.mark.long
def test_any_replica_on_redis_serves_the_url_and_redis_holds_no_token(tmp_path):
    async def play(first, second):
        async with (
            AsyncScienceEnvClient(first, api_key=KEY) as one,
            AsyncScienceEnvClient(second, api_key=KEY) as two,
        ):
            episode = await one.create_episode(**WORLD, request_id="r")
            assert await two.create_episode(**WORLD, request_id="r") == episode
            path = episode.agent_url.removeprefix("https://public.test/lab")
            for replica, action in zip(
                (second, first), (actions_for(WORLD)[0], hypothesis(law(WORLD)["equation"])), strict=True
            ):
                async with AsyncScienceEnvClient(replica + path) as agent:
                    assert (await agent.step(action)).error is None
            assert (await two.finish_episode(episode.episode_id)).result.score > 0.5
            assert (await one.episode_status(episode.episode_id)).done
            assert json.loads(await one.episode_transcript(episode.episode_id))["result"]["seed"] == SEED
            return path.rpartition("/")[2]

    with ExitStack() as stack:
        store = stack.enter_context(redis(tmp_path, "--appendonly", "yes", "--appendfsync", "always"))
        settings = {
            "api_key": KEY,
            "secret": SECRET,
            "redis_url": store.url,
            "public_url": "https://public.test/lab/",
        }
        token = asyncio.run(play(*(stack.enter_context(server(**settings)).url for _ in range(2))))
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*.aof"))
    assert str(SEED).encode() in stored and token.encode() not in stored


def test_the_examples_in_the_docs_work(running, web, trainer):
    routes = web.get(f"{running.url}/openapi.json").json()["paths"]

    def examples(route):
        content = routes[route]["post"]["requestBody"]["content"]["application/json"]
        return [each["value"] for each in content["examples"].values()]

    opened = [trainer.create_episode(**options) for options in examples("/episodes")]
    assert opened and all(web.get(each.agent_url).is_success for each in opened)
    url = trainer.create_episode(reference=True).agent_url
    replies = [web.post(f"{url}/step", json=action) for action in examples("/agent/{token}/step")]
    assert replies and not any(each.raise_for_status().json()["observation"].get("error") for each in replies)
