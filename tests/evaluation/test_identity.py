"""Episodes of different agents or worlds are never averaged, and no run is overwritten."""

# Fixtures are imported and then named as arguments.
# ruff: noqa: F811
import json
from datetime import date
from html import unescape
from importlib.metadata import version

import pytest

from science_env.evaluation.transcripts import exclusive_lock, read_transcripts

from ..chat_server import Answer, ChatServer, call, fail
from ..evaluation_support import LAW, no_settings, science_env  # noqa: F401

MODEL = ("eval", "-a", "model:m", "-t", "harmonic_world", "-j", 1)
GRID = ("eval", "-a", "grid_lsq", "-j", 1)
RIGHT, WRONG = call("submit", equation=LAW), call("submit", equation="α")
SPRING = """
id: spring
inputs: {x: {range: [1, 2]}}
outputs: {F: {law: "k*x"}}
constants: {k: {range: [1, 50]}}
"""


def rows(ran):
    scores = json.loads(ran.out)["scores"]
    return [(each["group"]["agent"], each["episodes"]) for each in scores]


def served_as(model):
    message = {"role": "assistant", "content": '{"action_type": "submit", "equation": "α"}'}
    return Answer(body={"model": model, "choices": [{"message": message, "finish_reason": "stop"}]})


def joined(folder, *names):
    (folder / "all").write_bytes(b"".join((folder / name).read_bytes() for name in names))
    return "all"


def test_a_transcript_says_who_played_and_holds_no_credential(science_env, monkeypatch, tmp_path):
    with ChatServer([served_as("m-2026-11")]) as chat:
        monkeypatch.setenv("API_BASE_URL", chat.url.replace("//", "//me:password1@") + "?key=password2")
        monkeypatch.setenv("SCIENCE_ENV_MODEL_EXTRA_BODY", '{"api_key": "password3", "top_k": 20}')
        assert science_env(*MODEL, "--seeds", 0, "-o", "run").status == 0
    (played,) = read_transcripts(tmp_path / "run")
    assert (played.endpoint, played.served_model) == (chat.url, "m-2026-11")
    assert played.settings["extra_body"]["top_k"] == 20
    assert played.package_version == version("science-env")
    assert abs((date.fromisoformat(played.date) - date.today()).days) <= 1
    assert "password" not in (tmp_path / "run").read_text()


def test_a_run_is_not_resumed_on_another_server(science_env, monkeypatch, tmp_path):
    with ChatServer([WRONG]) as first, ChatServer([RIGHT]) as second:
        monkeypatch.setenv("API_BASE_URL", first.url)
        science_env(*MODEL, "--seeds", "0-1", "-o", "run")
        before = (tmp_path / "run").read_bytes()
        monkeypatch.setenv("API_BASE_URL", second.url)
        ran = science_env(*MODEL, "--seeds", "0-3", "-o", "run")
        assert ran.status == 2 and first.url in ran.err and second.url in ran.err
        assert (tmp_path / "run").read_bytes() == before and not second.requests
        monkeypatch.setenv("API_BASE_URL", first.url + "/")
        ran = science_env(*MODEL, "--seeds", "0-3", "-o", "run", "--format", "json")
    assert "Episodes: 4. Already in run and reused: 2." in ran.err
    assert rows(ran) == [("model:m", 4)]


def test_a_run_is_not_resumed_when_the_server_has_another_model(science_env, monkeypatch):
    with ChatServer([served_as("step-100")]) as chat:
        monkeypatch.setenv("API_BASE_URL", chat.url)
        science_env(*MODEL, "--seeds", 0, "-o", "run")
        chat.script = [served_as("step-200")]
        ran = science_env(*MODEL, "--seeds", "0-1", "-o", "run")
    assert ran.status == 2 and "step-100" in ran.err and "step-200" in ran.err


def test_a_model_that_changes_during_a_run_gets_a_row_of_its_own(science_env, monkeypatch):
    with ChatServer([served_as("step-100"), served_as("step-200")]) as chat:
        monkeypatch.setenv("API_BASE_URL", chat.url)
        ran = science_env(*MODEL, "--seeds", "0-2", "-o", "run", "--format", "json")
    assert rows(ran) == [("model:m (served model step-100)", 1), ("model:m (served model step-200)", 2)]


def test_a_run_of_another_release_is_not_resumed(science_env, tmp_path):
    words = (*GRID, "-t", "force_lab", "-o", "run")
    science_env(*words, "--seeds", 0)
    line = json.loads((tmp_path / "run").read_text()) | {"package_version": "1.9.0"}
    (tmp_path / "run").write_text(json.dumps(line) + "\n")
    ran = science_env(*words, "--seeds", "0-1")
    assert ran.status == 2 and "science-env 1.9.0" in ran.err


@pytest.mark.parametrize("later_seeds", ["0-1", "2-3"])
def test_two_temperatures_in_one_file_are_two_rows(science_env, monkeypatch, tmp_path, later_seeds):
    with ChatServer([WRONG]) as chat:
        monkeypatch.setenv("API_BASE_URL", chat.url)
        for temperature, seeds in (("0.1", "0-1"), ("0.9", later_seeds)):
            monkeypatch.setenv("SCIENCE_ENV_MODEL_TEMPERATURE", temperature)
            science_env(*MODEL, "--seeds", seeds, "-o", temperature)
    ran = science_env("compare", joined(tmp_path, "0.1", "0.9"), "--format", "json")
    assert rows(ran) == [("model:m (temperature 0.1)", 2), ("model:m (temperature 0.9)", 2)]


def test_an_edited_world_file_is_another_task(science_env, monkeypatch, tmp_path):
    (tmp_path / "worlds").mkdir()
    monkeypatch.setenv("SCIENCE_ENV_WORLDS", "worlds")
    spring, words = tmp_path / "worlds/spring.yaml", (*GRID, "-t", "spring")
    spring.write_text(SPRING)
    science_env(*words, "--seeds", 0, "-o", "old")
    spring.write_text(f"# Only a comment is new.\n{SPRING}")
    assert science_env(*words, "--seeds", "0-1", "-o", "old").status == 0
    spring.write_text(SPRING.replace("k*x", "k*x**2"))
    ran = science_env(*words, "--seeds", "0-3", "-o", "old")
    assert ran.status == 2 and "spring is not the one" in ran.err
    science_env(*words, "--seeds", "1-3", "-o", "new")
    ran = science_env("compare", joined(tmp_path, "old", "new"), "--format", "json")
    assert rows(ran) == [("grid_lsq", 2), ("grid_lsq", 3)]


def test_report_and_compare_show_the_same_agents_and_warnings(science_env, tmp_path):
    for name, seeds in (("old.jsonl", "0-1"), ("new.jsonl", "0-2")):
        science_env(*GRID, "-t", "force_lab", "--seeds", seeds, "-o", name)
    ran = science_env("compare", "old.jsonl", "new.jsonl", "--format", "json")
    assert rows(ran) == [("grid_lsq (old.jsonl)", 2), ("grid_lsq (new.jsonl)", 3)]
    (warning,) = json.loads(ran.out)["warnings"]
    assert warning.startswith("The worlds differ between agents in force_lab") and warning in ran.err
    assert science_env("report", "old.jsonl", "new.jsonl", "--no-baselines").status == 0
    page = unescape((tmp_path / "old.html").read_text())
    assert all(words in page for words in (warning, "grid_lsq (old.jsonl)", "grid_lsq (new.jsonl)"))


def test_a_file_joined_to_itself_counts_once_and_says_so(science_env, tmp_path):
    science_env(*GRID, "-t", "force_lab", "--seeds", "0-1", "-o", "run")
    ran = science_env("compare", joined(tmp_path, "run", "run"), "--format", "json")
    assert rows(ran) == [("grid_lsq", 2)] and "are left out: 2." in ran.err


def test_the_table_counts_outages_that_were_played_again(science_env, monkeypatch):
    monkeypatch.setenv("SCIENCE_ENV_MODEL_RETRIES", "0")
    words = (*MODEL, "--seeds", 0, "-o", "run")
    with ChatServer([fail(503)]) as chat:
        monkeypatch.setenv("API_BASE_URL", chat.url)
        assert [science_env(*words).status for _ in range(2)] == [1, 1]
        chat.script = [WRONG]
        resumed = science_env(*words, "--format", "json")
    for ran in (resumed, science_env("compare", "run", "--format", "json")):
        (row,) = json.loads(ran.out)["scores"]
        assert (row["episodes"], row["outages"], row["retried_outages"]) == (1, 0, 2)
    assert "retried outages" in science_env("compare", "run", "--format", "markdown").out


@pytest.mark.parametrize(
    "command",
    [
        ("export", "prompts", "-t", "force_lab", "--seeds", 0),
        ("export", "episodes", "--from", "run.jsonl"),
        ("report", "run.jsonl"),
    ],
    ids=["prompts", "episodes", "report"],
)
def test_no_command_overwrites_a_run(science_env, tmp_path, command):
    science_env(*GRID, "-t", "force_lab", "--seeds", 0, "--split", "train", "-o", "run.jsonl")
    kept = (tmp_path / "run.jsonl").read_bytes()
    (tmp_path / "link").symlink_to("run.jsonl")
    (tmp_path / "damaged").write_bytes(b"torn\n" + kept)
    for target in ("run.jsonl", "link", "damaged"):
        ran = science_env(*command, "--out", target)
        assert ran.status == 2 and "overwrite transcripts" in ran.err
        assert (tmp_path / target).read_bytes().endswith(kept)
    with exclusive_lock(tmp_path / "starting"):
        assert science_env(*command, "--out", "starting").status == 2
    # Its own earlier output is replaced.
    assert [science_env(*command, "--out", "made").status for _ in range(2)] == [0, 0]
