"""`science-env eval`: plans, parallel play, outages and resuming."""

# Fixtures are imported and then named as arguments.
# ruff: noqa: F811
import json
import re
import subprocess
import sys
import threading

import pytest

from science_env.environment import ScienceEnvironment
from science_env.errors import OptionsError
from science_env.evaluation.plans import parse_numbers, plan_episodes
from science_env.evaluation.recording import record_episode
from science_env.evaluation.transcripts import numbered_transcripts, read_transcripts
from science_env.models import ResetOptions
from science_env.players import BUILT_IN
from science_env.universes import Registry

from ..chat_server import ChatServer, call, fail, hang
from ..evaluation_support import HARMONIC, KEY, Scripted, no_settings, science_env, without_settings  # noqa: F401
from ..servers import server

GRID = ("eval", "-a", "grid_lsq", "-t", "harmonic_world", "-j", 1, "-o", "run.jsonl")
MODEL = ("eval", "-a", "model:m", "-t", "harmonic_world", "-o", "run.jsonl")
SUBMIT = call("submit", equation="α")


def lines_of(path):
    """A run's lines, without the date, which may change while a test runs."""
    return sorted(re.sub(rb'"date":"[^"]*",', b"", path.read_bytes()).splitlines())


def test_processes_and_a_server_write_the_same_transcripts(science_env, server_url, tmp_path):
    tasks = ("-t", "harmonic_world", "-t", " Force_Lab")
    words = ("eval", "-a", "grid_lsq,Random-LSQ", *tasks, "--seeds", "0-1")
    places = {"one": ("-j", 1), "two": ("-j", 2), "url": ("-j", 1, "--url", server_url)}
    runs = [science_env(*words, *place, "-o", name) for name, place in places.items()]
    assert [each.status for each in runs] == [0] * 3 and len({each.out for each in runs}) == 1
    assert lines_of(tmp_path / "one") == lines_of(tmp_path / "two") == lines_of(tmp_path / "url")
    assert science_env("replay", "url", "--explain", 0).out.endswith(
        "match: 8. That differ: 0. Outages: 0.\n"
    )


def test_the_summary_is_that_of_the_transcripts(science_env, tmp_path):
    words = (*GRID, "-t", "force_lab", "--seeds", "3,5", "--noise", 2, "--split", "Validation")
    summary = json.loads(science_env(*words, "--format", "json").out)["scores"][1]
    results = [each.result for each in read_transcripts(tmp_path / "run.jsonl")][2:]
    worlds = [(each.seed, each.split, each.noise) for each in results]
    assert worlds == [(3, "validation", 2), (5, "validation", 2)]
    assert summary["score"]["mean"] == pytest.approx((results[0].score + results[1].score) / 2)
    table = science_env(*words, "--format", "Markdown").out.splitlines()
    assert table[2] == "| task | agent | episodes | score (95% CI) | recovered (95% CI) | probes | Brier |"
    assert table[5].startswith(f"| force_lab | grid_lsq | 2 | {summary['score']['mean']:.3f} (")


def test_levels_and_priors_get_tables_of_their_own(science_env):
    words = ("-t", "open_world", "--seeds", "0-1", "--levels", "1,2", "--priors", "none,full", "-j", 1)
    summary = json.loads(science_env("eval", "-a", "polynomial", *words, "--format", "json").out)
    assert [each["episodes"] for each in summary["scores"]] == [4, 4]
    levels = [(each["group"]["prior"], each["group"]["level"]) for each in summary["levels"]]
    assert levels == [("none", 1), ("none", 2), ("full", 1), ("full", 2)]
    priors = [(each["less"], each["more"], each["pairs"]) for each in summary["priors"]]
    assert priors == [("none", "full", 4)]


def test_a_plan_without_levels_is_the_rows_of_the_split():
    registry = Registry()
    plan = plan_episodes(registry.infos(), tasks=["open_world"], seeds=range(12))
    rows = registry.rows("test", 0, 12, task_id="open_world")
    assert plan == [ResetOptions(**row, prior="none", fit=False) for row in rows]


@pytest.mark.parametrize("kept", [0, 1, 20, 900, -1])
def test_a_run_cut_anywhere_resumes_to_the_same_file(science_env, tmp_path, kept):
    whole = science_env(*GRID, "--seeds", "0-2")
    path = tmp_path / "run.jsonl"
    content = path.read_bytes()
    first, second, _ = content.splitlines(keepends=True)
    path.write_bytes(first + second[:kept])
    resumed = science_env(*GRID, "--seeds", "0-2")
    assert f"reused: {2 if kept == -1 else 1}." in resumed.err
    assert resumed.out == whole.out and path.read_bytes() == content


def test_outages_are_counted_apart_and_played_again(science_env, monkeypatch, tmp_path):
    with ChatServer([SUBMIT, fail(401, KEY), SUBMIT]) as chat:
        monkeypatch.setenv("API_BASE_URL", chat.url)
        monkeypatch.setenv("API_KEY", KEY)
        words = (*MODEL, "--seeds", "0-2", "-j", 1, "--format", "json")
        first, second = science_env(*words), science_env(*words)
        assert len(chat.requests) == 5, "three episodes, the question for the model's id, and the retry"
        monkeypatch.setenv("SCIENCE_ENV_MODEL_TEMPERATURE", "1")
        changed = science_env(*words)
    counts = [json.loads(each.out)["scores"][0] for each in (first, second)]
    figures = [(each["episodes"], each["outages"], each["tokens"]) for each in counts]
    assert figures == [(2, 1, 110), (3, 0, 110)]
    assert (first.status, second.status) == (1, 0) and "1 of 3 episodes have no score" in first.err
    assert changed.status == 2 and "temperature" in changed.err
    path = tmp_path / "run.jsonl"
    assert (len(list(numbered_transcripts(path))), len(read_transcripts(path))) == (4, 3)
    assert KEY not in path.read_text("utf-8") + first.err


def test_a_wrong_key_stops_the_agent_early(science_env, monkeypatch):
    with ChatServer([fail(401)]) as chat:
        monkeypatch.setenv("API_BASE_URL", chat.url)
        ran = science_env(*MODEL, "--seeds", "0-199", "-j", 2)
    assert 5 <= len(chat.requests) < 50 and ran.status == 1 and "0.000" not in ran.out


def test_model_episodes_run_at_the_same_time(science_env, monkeypatch):
    together = threading.Barrier(4, timeout=120)

    def script(request):
        together.wait()
        return SUBMIT

    with ChatServer(script) as chat:
        monkeypatch.setenv("API_BASE_URL", chat.url)
        assert science_env(*MODEL, "--seeds", "0-3").status == 0


def test_an_interruption_keeps_what_was_finished_and_waits_for_no_model(tmp_path):
    def script(request):
        if len(chat.requests) < 3:
            return SUBMIT
        process.terminate()
        return hang()

    with ChatServer(script) as chat:
        process = subprocess.Popen(
            [sys.executable, "-m", "science_env.cli", *MODEL, "-j", "1"],
            env=without_settings() | {"API_BASE_URL": chat.url},
            cwd=tmp_path,
            stderr=subprocess.PIPE,
            text=True,
        )
        _, err = process.communicate(timeout=240)
    assert process.returncode == 130 and "8 of 10 episodes have no score" in err and "Traceback" not in err
    assert len(read_transcripts(tmp_path / "run.jsonl")) == 2


def test_a_secret_is_known_by_its_fingerprint_alone(science_env, monkeypatch, tmp_path):
    with server(secret="hush-hush-hush-hush") as running:
        assert science_env(*GRID, "--seeds", 0, "--url", running.url).status == 0
    (transcript,) = read_transcripts(tmp_path / "run.jsonl")
    assert transcript.secret_fingerprint == Registry(secret="hush-hush-hush-hush").fingerprint
    assert transcript.result.law is None
    assert b"hush-hush-hush-hush" not in (tmp_path / "run.jsonl").read_bytes()
    for refused in (science_env(*GRID), science_env("replay", "run.jsonl")):
        assert refused.status == 2 and "SCIENCE_ENV_SECRET" in refused.err
    monkeypatch.setenv("SCIENCE_ENV_SECRET", "hush-hush-hush-hush")
    replayed = science_env("replay", "run.jsonl")
    assert replayed.status == 0 and "Law:" not in replayed.out


def test_a_player_sees_neither_seed_nor_law_and_cannot_reset():
    seen = []

    class Curious(Scripted):
        def play(self, env, observation):
            stepped = env.step({"action_type": "flag_observation", "observation_text": "Hm."})
            seen.extend(each.model_dump_json() for each in (observation, stepped, env.state()))
            with pytest.raises(OptionsError):
                env.reset(reveal=True)
            return super().play(env, observation)

    options = ResetOptions(seed=918273645, reveal=True)
    law = record_episode(Curious(), ScienceEnvironment(), options).result.law["equation"]
    assert len(seen) == 3 and not any("918273645" in text or law[4:] in text for text in seen)


def test_a_crash_is_no_score():
    class Broken(Scripted):
        def play(self, env, observation):
            return 1 / 0

    transcript = record_episode(Broken(), ScienceEnvironment(), HARMONIC)
    assert transcript.result is None and "ZeroDivisionError" in transcript.outage


def test_a_worker_can_follow_its_parent_without_loading_joblib():
    program = (
        "import sys; from science_env.evaluation.workers import follow_parent; print('joblib' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b"False"


def test_numbers_may_be_spaced_and_repeated():
    assert parse_numbers(" 3 - 5, 4,9..10, -2 ,", "--seeds") == [3, 4, 5, 9, 10, -2]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("-a", "oracle"), "Unknown agent 'oracle'"),
        (("-a", "model"), "API_BASE_URL"),
        (("-t", "nowhere"), "Unknown task 'nowhere'"),
        (("--seeds", "9-1"), "rising ranges"),
        (("--seeds", ""), "rising ranges"),
        (("--seeds", "0-99999999999"), "at most 1,000,000"),
        (("--seeds", "9" * 20), "seed"),
        (("--levels", "2"), "none of the chosen tasks has levels"),
        (("-t", "open_world", "--levels", "11"), "1 to 10, not 11"),
        (("--prior", "some"), "prior"),
        (("--split", "dev"), "split"),
        (("--noise", "nan"), "noise"),
        (("--reference", "--seeds", "1"), "no --seeds"),
        (("-o", "."), "Cannot write"),
    ],
)
def test_a_wrong_flag_is_named_before_anything_is_written(science_env, tmp_path, words, cause):
    ran = science_env(*GRID, *words)
    assert ran.status == 2 and cause in ran.err and not list(tmp_path.iterdir())


def test_a_file_of_another_kind_is_left_alone(science_env, tmp_path):
    (tmp_path / "run.jsonl").write_bytes(b'my notes\n{"format')
    ran = science_env(*GRID)
    assert ran.status == 2 and "line 1" in ran.err
    assert (tmp_path / "run.jsonl").read_bytes() == b'my notes\n{"format'


def test_the_help_names_every_agent(science_env):
    shown = science_env("eval", "--help").out
    assert [name for name in BUILT_IN if name not in shown] == []
