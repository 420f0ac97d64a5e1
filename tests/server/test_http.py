import json
import shutil
import subprocess
from uuid import uuid4

import pytest
from jsonschema import Draft202012Validator

from science_env.universes import Registry

from ..server_play import SUBMIT, observed, probe, refused
from ..servers import http

PROBE = json.dumps(probe(), ensure_ascii=False)


@pytest.fixture
def client(server_url):
    with http(server_url, uuid4().hex) as opened:
        yield opened


@pytest.fixture
def playing(client):
    observed(client.post("/reset", json={"reference": True}))
    return client


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_three_bare_curl_calls_earn_a_high_score(server_url):
    for route, body in (
        ("reset", '{"task_id": "harmonic_world"}'),
        ("step", '{"action_type": "run_experiment", "inputs": {"α": 2.0, "β": 3.0}}'),
        ("step", '{"action_type": "submit", "equation": "ω = -3.7*α + 0.5*β**2"}'),
    ):
        reply = subprocess.check_output(
            ["curl", "-fsS", "--noproxy", "*", f"{server_url}/{route}", "-d", body]
        )
    assert "ω".encode() in reply
    assert json.loads(reply)["observation"]["result"]["score"] >= 0.85


@pytest.mark.parametrize(
    ("session", "options", "is_reference"),
    [
        (None, {}, True),
        (None, {"seed": 0}, False),
        (None, {"split": "test"}, False),
        (None, {"reference": False}, False),
        ("a name", {}, False),
    ],
)
def test_only_the_shared_session_defaults_to_the_reference_world(server_url, session, options, is_reference):
    with http(server_url, session) as client:
        client.post("/reset", json=options)
        assert observed(client.post("/step", json=SUBMIT))["result"]["reference"] is is_reference


@pytest.mark.parametrize("body", [b"", b" \r\n", b"null", b"{}", b"\xef\xbb\xbf", b"\xef\xbb\xbf{}"])
def test_a_reset_needs_no_body(client, body):
    assert observed(client.post("/reset", content=body))["task_id"] == "harmonic_world"


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        (PROBE.encode(), "application/x-www-form-urlencoded"),
        (PROBE.encode(), "text/plain"),
        (PROBE.encode(), ""),
        (PROBE.encode("utf-8-sig"), "application/json"),
        (json.dumps(probe(), indent=2).replace("\n", "\r\n").encode(), "application/json; charset=utf-8"),
        (f'{{"action": {PROBE}, "timeout_s": 30}}'.encode(), "application/json"),
        (iter([PROBE.encode()[:46], PROBE.encode()[46:]]), "application/json"),
    ],
)
def test_every_way_to_send_an_action_gives_the_same_reply(client, body, content_type):
    client.post("/reset", json={"seed": 1})
    clean = client.post("/step", json=probe()).content
    client.post("/reset", json={"seed": 1})
    assert client.post("/step", content=body, headers={"content-type": content_type}).content == clean


def test_the_header_and_the_query_name_the_same_session(server_url):
    name = f"α β/{uuid4().hex}"
    with http(server_url) as client:
        client.post("/reset", json={"episode_id": "mine"}, headers={"x-session-id": name.encode()})
        assert client.get("/state", params={"session_id": name}).json()["episode_id"] == "mine"


@pytest.mark.parametrize("query", ["=", "=%00", "=a%0Ab", "=" + "x" * 257, "=a&session_id=b"])
def test_a_bad_session_name_is_refused_rather_than_shared(server_url, query):
    with http(server_url) as client:
        assert refused(client.post(f"/reset?session_id{query}")) == (422, "invalid_request")


def test_a_session_without_an_episode_says_so(client):
    assert client.get("/state").json()["episode_id"] is None
    assert refused(client.post("/step", json=probe())) == (409, "no_episode")
    client.post("/reset")
    assert client.delete("/session").status_code == 204
    assert refused(client.get("/observation")) == (409, "no_episode")


def test_the_observation_route_has_the_full_log_and_spends_nothing(client):
    client.post("/reset", json={"log": "latest"})
    rows = [observed(client.post("/step", json=probe(alpha)))["experiment_log"][0] for alpha in range(3)]
    assert observed(client.get("/observation"))["experiment_log"] == rows
    assert client.get("/state").json()["step_count"] == 3


@pytest.mark.parametrize("reset_key", ["request_id", "requestId"])
def test_any_repeated_request_id_gets_its_own_reply_again(client, reset_key):
    calls = [("/reset", {reset_key: 0})]
    calls += [
        ("/step", {"action": action, "request_id": n + 1}) for n, action in enumerate((probe(), {}, SUBMIT))
    ]
    first = [client.post(route, json=body).content for route, body in calls]
    assert [client.post(route, json=body).content for route, body in calls] == first
    assert client.get("/state").json()["step_count"] == 3


@pytest.mark.parametrize(
    "body",
    [
        probe() | {"request_id": "same", "session_id": "other"},
        {"action": probe() | {"request_id": "same"}},
        probe() | {"action": {}, "request_id": "same"},
        {"action": probe(), "request_id": " "},
    ],
)
def test_a_request_id_that_a_model_could_write_counts_for_nothing(playing, body):
    assert [observed(playing.post("/step", json=body))["steps_used"] for _ in range(2)] == [1, 2]


@pytest.mark.parametrize(
    "body",
    [
        "{}",
        '{"action_type": "I think I will probe next."}',
        '{"action_type": "run_experiment", "inputs": {"α": NaN, "β": 1}}',
        '{"action_type": "run_experiment", "inputs": {"α": 1e999, "β": 1}}',
        '{"action_type": "run_experiment", "inputs": {"α": 6, "β": 1}}',
        '{"action_type": "run_experiment", "inputs": [true]}',
        '{"action_type": "submit", "equation": "\\ud83d"}',
        json.dumps({"action_type": "submit", "equation": "α+" * 1000 + "1"}),
    ],
    ids=lambda body: body[:70],
)
def test_the_agents_mistakes_are_replies_that_cost_a_step(playing, body):
    reply = playing.post("/step", content=body).json()
    assert reply["observation"]["error"]["message"]
    assert (reply["reward"], reply["done"], reply["observation"]["steps_used"]) == (0, False, 1)


@pytest.mark.parametrize(
    ("route", "body", "status", "cause"),
    [
        ("/step", b"{'action_type': 'submit'}", 400, "not JSON"),
        ("/step", b'{"action_type": "\xe1"}', 400, "not UTF-8"),
        ("/step", b"", 422, "needs an action"),
        ("/step", b"[1]", 422, "JSON object"),
        ("/step", b'{"action": {}, "request_id": []}', 422, "request_id"),
        ("/step", b'{"action": {}, "request_id": "%b"}' % (b"x" * 257), 422, "256"),
        ("/reset", b'{"task_id": "nowhere"}', 422, "harmonic_world"),
        ("/reset", b'{"seed": "soon"}', 422, "seed"),
        ("/reset", b'{"noise": NaN}', 422, "noise"),
        ("/reset", b"7", 422, "JSON object"),
        ("/nowhere", b"", 404, "/docs"),
        ("/state", b"", 405, "/docs"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_the_callers_mistakes_name_the_cause_and_change_nothing(playing, route, body, status, cause):
    before = playing.get("/observation").content
    response = playing.post(route, content=body)
    assert (response.status_code, cause in response.json()["detail"]) == (status, True), response.text
    assert playing.get("/observation").content == before


def test_a_step_after_the_end_repeats_the_result_for_nothing(playing):
    ended = playing.post("/step", json=SUBMIT).json()
    again = playing.post("/step", json=probe()).json()
    assert (again["reward"], again["done"]) == (0, True)
    assert again["observation"]["result"] == ended["observation"]["result"]


@pytest.mark.long
def test_every_example_in_the_docs_works(client):
    assert "openapi.json" in client.get("/docs").text
    sent = set()
    for route, methods in client.get("/openapi.json").json()["paths"].items():
        if route.startswith(("/episodes", "/agent/")):
            continue  # These need a server with a key, so the tests of agents' URLs send their examples.
        content = methods.get("post", {}).get("requestBody", {}).get("content", {})
        client.post("/reset", json={"reference": True})
        if route == "/grader":
            client.post("/step", json=SUBMIT)
        for title, example in content.get("application/json", {}).get("examples", {}).items():
            response = client.post(route, json=example["value"])
            assert response.is_success, title
            assert not (response.content and response.json().get("observation", {}).get("error")), title
            sent.add(route)
    assert {"/reset", "/step", "/science_env/task"} <= sent


def test_what_is_sent_fits_the_published_schemas(playing):
    schemas = playing.get("/schema").json()
    assert schemas["action"].get("title") != "Action"
    for action in (probe(), SUBMIT):
        Draft202012Validator(schemas["action"]).validate(action)
        Draft202012Validator(schemas["observation"]).validate(observed(playing.post("/step", json=action)))
    Draft202012Validator(schemas["state"]).validate(playing.get("/state").json())


def test_the_task_api_lists_rows_that_reset_takes_as_they_are(client):
    def ask(route, **query):
        return client.post(f"/science_env/{route}", json={"split": " Validation", **query}).json()

    assert client.get("/list_environments").json() == ["science_env"]
    assert [each["name"] for each in client.get("/science_env/splits").json()] == [
        "train",
        "validation",
        "test",
    ]
    rows = ask("tasks")["tasks"]
    assert rows == Registry().rows("validation")
    assert ask("num_tasks") == {"num_tasks": len(rows)}
    assert ask("task", index=3) == {"task": rows[3]}
    assert ask("task_range", start=-2, stop=10**15) == {"tasks": rows[-2:]}
    assert ask("task", index=len(rows))["code"] == "invalid_options"
    assert "'train'" in ask("num_tasks", split="dev")["detail"]
    by_task = {row["task_id"]: row for row in rows}
    assert list(by_task) == [task["task_id"] for task in client.get("/tasks").json()["tasks"]]
    for task_id, row in by_task.items():
        observation = observed(client.post("/reset", json=row))
        assert (observation["task_id"], observation["metadata"]["ignored"]) == (task_id, [])
