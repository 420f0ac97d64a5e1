"""A folder of many world files, and the size of the replies that large files lead to."""

import json

import pytest

from science_env import Registry
from science_env.client import ScienceEnvClient
from science_env.episode.episode import Episode
from science_env.errors import WorldFileError
from science_env.server.calls import MAX_REPLY_BYTES

from .. import evaluation_support
from ..playing import experiment, started
from ..servers import http, server

science_env = evaluation_support.science_env
FILE = "id: w{0}\ninputs: {{x: {{range: [1, 2]}}}}\noutputs: {{y: {{law: '{1}'}}}}\nsetting: {2}"


def fill(folder, count, setting="A line."):
    for index in range(count):
        (folder / f"{index:04}.yaml").write_text(FILE.format(index, "2*x" if index else "sqrt(-x)", setting))
    return folder


def test_a_small_folder_is_tried_at_the_start_and_a_large_one_file_by_file(tmp_path, science_env):
    with pytest.raises(WorldFileError, match="almost no point"):
        Registry(fill(tmp_path, 25))
    registry = Registry(fill(tmp_path, 26))
    assert "first reset" in registry.warnings[0] and started("w1", registry)[1].available_inputs == ["x"]
    with pytest.raises(WorldFileError, match=r"0000\.yaml, line 3: .*almost no point"):
        started("w0", registry)
    checked = science_env("check", tmp_path)
    assert checked.status != 0 and "error: " in checked.out and "1 of the 26" in checked.err


def test_the_tasks_come_in_pages_that_the_client_joins(tmp_path):
    with server(worlds=fill(tmp_path, 300, "word " * 399)) as running, http(running.url) as client:
        first = client.get("/tasks")
        assert len(first.content) <= MAX_REPLY_BYTES and first.json()["next"] == len(first.json()["tasks"])
        with ScienceEnvClient(running.url) as env:
            assert [each.task_id for each in env.tasks()] == [
                *Registry().tasks,
                *(f"w{n}" for n in range(300)),
            ]
        for start in ("-1", "first"):
            answer = client.get("/tasks", params={"start": start}).json()
            assert answer["code"] == "invalid_request" and answer["detail"].startswith("query.start: ")
        refused = client.post("/reset", json={"task_id": "w0"})
        assert (refused.status_code, refused.json()["code"]) == (422, "invalid_world_file")


def test_a_long_log_of_runs_fits_in_a_reply_and_nothing_is_lost(tmp_path):
    variables = "\n".join(f"  x{n}: {{range: [1, 2], rate: -x{n}}}" for n in range(10))
    (tmp_path / "wide.yaml").write_text(f"id: wide\nduration: 2\nmax_steps: 500\nvariables:\n{variables}")
    episode = Episode.start(Registry(tmp_path), {"task_id": "wide", "reference": True, "noise": 0})
    run = experiment(**{f"x{n}": 1 + n / 11 for n in range(10)}, duration=1 / 0.7)
    replies = [episode.step(run | {"inputs": [run["inputs"]] * 10}) for _ in range(49)]
    assert max(map(len, replies)) <= MAX_REPLY_BYTES
    shown, whole = (
        json.loads(each)["observation"]["experiment_log"] for each in (replies[-1], episode.snapshot())
    )
    assert "series" not in shown[0] and shown[-20:] == whole[-20:] and all("series" in row for row in whole)
    assert [row["outputs"] for row in shown] == [row["outputs"] for row in whole]
