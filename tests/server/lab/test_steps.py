"""The routes by which the page steps, looks back, and draws the readings."""

import uuid

import pytest

from science_env import Registry, ScienceEnvironment
from science_env.episode.episode import Episode
from science_env.server.calls import MAX_REPLY_BYTES

from ...server_play import probe
from ...servers import http


@pytest.fixture
def client(server_url):
    with http(server_url, uuid.uuid4().hex) as opened:
        yield opened


def noting(text):
    return {"action_type": "flag_observation", "observation_text": text}


def test_a_slip_is_refused_for_nothing_and_a_repeat_is_taken_once(client):
    client.post("/reset", json={})
    slip = client.post("/lab/step", json={"action": probe(99), "request_id": "a"})
    assert (slip.status_code, slip.json()["code"]) == (422, "out_of_range")
    replies = [
        client.post("/lab/step", json={"action": probe(1), "request_id": "a"}).json() for _ in range(2)
    ]
    assert replies[0] == replies[1] and replies[0]["observation"]["steps_used"] == 1


def test_where_the_law_has_no_value_is_never_learned_for_nothing(tmp_path):
    (tmp_path / "root.yaml").write_text(
        "id: root\ninputs:\n  x: {range: [-1, 9]}\noutputs:\n  y: {law: sqrt(x)}\n"
    )
    episode = Episode.start(Registry(tmp_path), {"task_id": "root"})
    reply = episode.step({"action_type": "run_experiment", "inputs": {"x": -1}}, free_mistakes=True)
    assert b'"no_reading"' in reply and episode.state().step_count == 1


def test_the_journal_replays_to_the_same_end_and_reviews_it(client):
    options = {"task_id": "harmonic_world", "reference": True}
    notes = ["linear in α", "cubic in α", "quadratic in β", "increasing in α", "α is not cubic"]
    sweep = {"action_type": "measure", "inputs": [{"alpha": each, "beta": 1} for each in (0, 1, 2)]}
    client.post("/reset", json=options)
    for action in (sweep, {"oops": 1}, *map(noting, notes)):
        client.post("/step", json=action)
    assert client.get("/lab/journal").json()["review"] is None
    last = client.post("/step", json={"action_type": "submit", "equation": "-3.7*α + 0.5*β**2"}).json()
    journal = client.get("/lab/journal").json()
    assert journal["review"]["notes"][:4] == [["true"], ["withdrawn"], ["unproven"], ["false"]]
    assert list(journal["review"]["causes"]) == ["insight"]
    assert client.get("/lab/journal?after=7").json()["calls"] == journal["calls"][7:]
    env = ScienceEnvironment()
    env.reset(**options)
    again = [env.step(call["action"]) for call in journal["calls"]]
    assert [each.steps_used for each in again] == [call["step"] for call in journal["calls"]]
    assert again[-1].result.model_dump(mode="json") == last["observation"]["result"]


def test_a_long_journal_comes_in_parts(client):
    client.post("/reset", json={"task_id": "open_world", "level": 10, "log": "latest"})
    for _ in range(70):
        client.post("/step", json=noting("🔬" * 2000))
    first = client.get("/lab/journal")
    count = len(first.json()["calls"])
    assert len(first.content) <= MAX_REPLY_BYTES
    assert 0 < len(client.get(f"/lab/journal?after={count}").json()["calls"]) == 70 - count
    for wrong in ("-1", "some", "1.5"):
        refused = client.get(f"/lab/journal?after={wrong}")
        assert refused.status_code == 422 and "after" in refused.json()["detail"]
    assert client.get(f"/lab/journal?after={10**30}").json()["calls"] == []


ROW = {"inputs": {"x": 1, "duration": 1}, "outputs": {"x": 2}, "step": 1}
MOTION = {"kind": "motion", "inputs": ["x", "duration"], "outputs": ["x"], "equation": "x' = -x"}
ANOMALY = {"kind": "anomaly", "inputs": ["x"], "outputs": ["y"], "input_ranges": {"x": [0, 1]}}
FOCUS = {"focus": {"along": "x", "at": {"x": 1}}}


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        (MOTION | {"log": [ROW]}, "series"),
        (MOTION | {"log": [ROW | {"inputs": {}}]}, "every input"),
        (MOTION | FOCUS, "focus"),
        (MOTION | {"runs": [0]}, "runs must be rows"),
        (
            MOTION
            | {
                "inputs": ["z"],
                "equation": None,
                "log": [ROW | {"inputs": {"z": 1}, "series": {"t": [1], "x": [1]}}],
            },
            "duration",
        ),
        (ANOMALY | FOCUS | {"metadata": {"theory": "x", "archive": 7}}, "archive"),
    ],
)
def test_readings_that_cannot_be_drawn_are_refused(client, query, cause):
    reply = client.post("/lab/equation", json=query)
    assert (reply.status_code, cause in reply.json()["detail"]) == (422, True)
