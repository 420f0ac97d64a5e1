"""Transcript files, `science-env replay`, and what readings support."""

# Fixtures are imported and then named as arguments.
# ruff: noqa: F811
import json
import math

import numpy as np
import pytest

from science_env.client import ScienceEnvClient
from science_env.environment import ScienceEnvironment
from science_env.errors import RecordError
from science_env.evaluation.recording import record_episode
from science_env.evaluation.replay import first_difference
from science_env.evaluation.support import baselines_for, readings_support
from science_env.evaluation.transcripts import append_transcript, prepare_to_append, read_transcripts
from science_env.evaluation.upgrade import VERSION
from science_env.models import Experiment, ResetOptions, ScienceAction
from science_env.players import make_player
from science_env.universes import Registry

from ..evaluation_support import FORCE, LAW, no_settings, played, probe, science_env  # noqa: F401
from ..servers import ROOT

ACTIONS = (
    probe(α=2, β=3),
    {"action_type": "form_hypothesis", "equation": "ω = α"},
    probe(α=99, β=0),
    probe(α=-1, β=4),
    {"action_type": "flag_observation", "observation_text": "quadratic in β \u2028\x85"},
    {"action_type": "submit", "equation": LAW},
)


@pytest.fixture
def path(tmp_path):
    """Two episodes."""
    append_transcript(tmp_path / "run.jsonl", played(probe(distance=1, mass=1), options=FORCE))
    append_transcript(tmp_path / "run.jsonl", played(*ACTIONS))
    return tmp_path / "run.jsonl"


def edit(path, change):
    first, second = path.read_bytes().splitlines()
    change(fields := json.loads(second))
    path.write_bytes(first + b"\n" + json.dumps(fields).encode())


def test_a_file_of_the_first_format_still_replays(science_env):
    ran = science_env("replay", ROOT / "tests/data/transcripts_v1.jsonl", "--explain", 0)
    assert ran.status == 0 and ran.out.endswith("match: 5. That differ: 0. Outages: 1.\n")


@pytest.mark.parametrize("task", Registry().tasks)
def test_every_task_replays_and_is_explained(science_env, tmp_path, task):
    options = ResetOptions(task_id=task, seed=4, prior="none", level=1)
    baselines = baselines_for(task, Registry())
    transcript = record_episode(make_player(baselines[0]), ScienceEnvironment(), options)
    append_transcript(tmp_path / "run.jsonl", transcript)
    assert read_transcripts(tmp_path / "run.jsonl") == [transcript]
    ran = science_env("replay", "run.jsonl")
    assert ran.status == 0 and f"score of {transcript.result.score:.3f}" in ran.out
    assert all(part in ran.out for part in (" ± ", "held out", *baselines))


def test_odd_actions_played_on_a_server_replay_in_process(server_url, tmp_path):
    actions = (
        probe(α=math.nan, β=1),
        probe(α=np.float32(1.5), β=2**70),
        probe(α=np.float64(1.5), β=np.int64(2)),
        'I try {"action_type": "measure", "inputs": {"alpha": 1, "beta": 2}} \ud83d',
        "Only prose.",
        ScienceAction(action_type="form_hypothesis", equation="α"),
        {"action_type": "flag_observation", "observation_text": "half \ud83d"},
        None,
        [probe(α=1, β=1)],
    )
    with ScienceEnvClient(server_url) as env:
        append_transcript(tmp_path / "run.jsonl", played(*actions, env=env))
    (transcript,) = read_transcripts(tmp_path / "run.jsonl")
    assert transcript.result.experiments >= 2 and first_difference(transcript, Registry()) is None


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (
            lambda t: t["steps"][3]["experiment"]["outputs"].update(ω=11.7),
            "step 4: experiment.outputs.ω is 11.7",
        ),
        (lambda t: t["steps"][0]["action"]["inputs"].update(α=2.5), "step 1: experiment.inputs.α is 2.0"),
        (lambda t: t["steps"][0].pop("experiment"), "step 1: experiment is nothing"),
        (lambda t: t["steps"][0].update(reward=0.5), "step 1: reward is 0.5"),
        (lambda t: t["steps"][0].update(passed=True), "step 1: action"),
        (lambda t: t["steps"][1]["hypothesis"].update(read_as="β"), "step 2: hypothesis.read_as"),
        (lambda t: t["steps"][2].pop("error"), "step 3: error is nothing"),
        (lambda t: t["steps"][5]["action"].update(equation="α"), "step 6: reward"),
        (lambda t: t["steps"].pop(), "the replay is still open"),
        (lambda t: t["steps"].append(t["steps"][0]), "step 7 is in the file"),
        (lambda t: t["result"].update(score=0.123), "result.score is 0.123"),
        (lambda t: t["result"].update(experiments=1), "result.experiments is 1"),
        (lambda t: t["result"].update(seed=3), "result.seed is 3"),
        (lambda t: t["result"]["components"].update(bonus=1.0), "result.components.bonus"),
        (lambda t: t["opening"].update(noise=5.0), "opening.noise is 5.0"),
        (lambda t: t["options"].update(noise=0), "opening.noise"),
    ],
)
def test_an_edit_is_caught_and_named(science_env, path, change, named):
    edit(path, change)
    ran = science_env("replay", path, "--explain", 0)
    first, second, total = ran.out.splitlines()
    assert ran.status == 1 and "replays to" in first and "differ: 1" in total
    assert second.startswith("line 2:") and named in second


@pytest.mark.parametrize(
    "save",
    [
        lambda text: ("\ufeff" + text).encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("\n", "\n\ufeff").encode(),
        lambda text: ("\n" + text.replace("\n", " \t\n\n")).encode(),
        lambda text: text.removesuffix("\n").encode(),
        lambda text: text.replace(f'"version":{VERSION}', f'"version":{VERSION}.0').encode(),
    ],
)
def test_however_a_file_was_saved_it_reads_the_same(path, save):
    clean = read_transcripts(path)
    path.write_bytes(save(path.read_bytes().decode()))
    assert len(clean) == 2 and read_transcripts(path) == clean


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("cp1253", "replace"),
        # One line without a line break must not pass for a write that was interrupted.
        lambda text: text.split("\n")[1].encode("cp1253", "replace"),
    ],
)
def test_a_file_that_is_not_utf8_is_refused_with_advice_and_left_alone(science_env, path, save):
    path.write_bytes(content := save(path.read_text("utf-8")))
    for words in (
        ("replay", path),
        ("eval", "-a", "grid_lsq", "-t", "force_lab", "-o", path),
        ("export", "prompts", "-t", "force_lab", "--seeds", 0, "-o", path),
    ):
        ran = science_env(*words)
        assert ran.status == 2 and "not UTF-8" in ran.err and "Set-Content -Encoding utf8" in ran.err
        assert path.read_bytes() == content


def test_a_write_that_ended_inside_a_character_is_dropped(path):
    first, second = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(first + second[: second.index("α".encode()) + 1])
    assert len(prepare_to_append(path)) == 1 and path.read_bytes() == first


def test_a_truncated_file_replays_up_to_the_line_that_it_names(science_env, path):
    content = path.read_bytes()
    for end in range(content.index(b"\n") + 2, len(content) - 1, 97):
        path.write_bytes(content[:end])
        with pytest.raises(RecordError, match="line 2: cut short"):
            read_transcripts(path)
    ran = science_env("replay", path, "--explain", 0)
    assert ran.status == 2 and ran.out.startswith("line 1:") and "line 2: cut short" in ran.err


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda t: t.update(version=99), "version is 99"),
        (lambda t: t.pop("format"), "not a transcript"),
        (lambda t: t.pop("result"), "either a result or an outage"),
        (lambda t: t["steps"][0].update(reward="much"), "steps[0].reward"),
        (lambda t: t["options"].update(reference=False), "need a seed"),
        (lambda t: t["options"].update(task_version=99), "not 99"),
        (lambda t: t["options"].update(task_id="mine"), "Unknown task_id 'mine'"),
    ],
)
def test_what_cannot_be_replayed_is_refused_by_line_and_cause(science_env, path, change, cause):
    edit(path, change)
    ran = science_env("replay", path, "--explain", 0)
    assert ran.status == 2 and "line 2: " in ran.err and cause in ran.err


def test_one_line_can_be_chosen_and_nothing_is_no_success(science_env, path, tmp_path):
    assert science_env("replay", path, "--line", 2).out.startswith("line 2: scripted on harmonic_world")
    (tmp_path / "empty").touch()
    for words in ((path, "--line", 3), ("empty",), ("missing",), (".",)):
        assert science_env("replay", *words).status == 2


def test_a_files_text_cannot_drive_the_terminal(science_env, path):
    edit(path, lambda t: t.update(agent="[bold]\x1b[2J\nline 3: ok"))
    out = science_env("replay", path).out
    assert "\x1b" not in out and "\nline 3" not in out and out.count("[bold]") == 2


def test_the_fit_reproduces_a_published_case():
    transcript = played(*[probe(distance=1, mass=1)] * 4, options=FORCE)
    readings = [(1, 1, 20.0041), (2, 1, 5.00673), (4, 1, 1.2573), (2, 4, 19.9597)]
    for step, (distance, mass, force) in zip(transcript.steps, readings, strict=False):
        step.experiment = Experiment(
            inputs={"distance": distance, "mass": mass}, outputs={"force": force}, step=1
        )
    support = readings_support(transcript, Registry())
    assert f"{support.constants['strength']:.2f} {support.errors['strength']:.2f}" == "20.00 0.02"
    assert f"{support.constants['exponent']:.3f} {support.errors['exponent']:.3f}" == "2.003 0.002"
    assert support.would_recover and not support.undetermined and 0 < support.extrapolation_error < 0.01


def test_a_lucky_guess_is_not_what_the_readings_support():
    guess = {"action_type": "submit", "parameters": {"strength": 20, "exponent": 2}}
    transcript = played(*(probe(distance=1, mass=mass) for mass in (1, 2, 3, 4)), guess, options=FORCE)
    support = readings_support(transcript, Registry())
    assert transcript.result.recovered and support.undetermined == ["exponent"] and not support.would_recover
    assert readings_support(played(guess, options=FORCE), Registry()) is None


@pytest.mark.parametrize(("deviations", "differs"), [(0.01, False), (0.05, True)])
def test_only_a_readings_last_digit_may_differ(path, deviations, differs):
    def nudge(fields):
        fields["steps"][0]["experiment"]["outputs"]["ω"] += deviations * fields["opening"]["noise"]

    edit(path, nudge)
    assert bool(first_difference(read_transcripts(path)[1], Registry())) == differs
