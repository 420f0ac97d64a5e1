"""Repeats, paired differences, the suite, and what can go wrong with a run."""

import json
import os
import signal
import subprocess
import sys
import threading
from hashlib import sha256
from itertools import combinations

import numpy as np
import psutil
import pytest
from scipy import stats

from science_env import Registry
from science_env.errors import OutageError, RecordError
from science_env.evaluation.intervals import mean_interval, pass_at, share_interval, stratified_interval
from science_env.evaluation.overview import overview
from science_env.evaluation.plans import plan_episodes
from science_env.evaluation.runs import Run
from science_env.evaluation.statistics import compare_agents, summarise
from science_env.evaluation.suites import suite_plan, suite_scores
from science_env.evaluation.tables import run_tables, to_markdown
from science_env.evaluation.transcripts import append_transcript, read_transcripts
from science_env.players import Verdict

from ..evaluation_support import HARMONIC, LAW, no_settings, played, science_env  # noqa: F401
from ..playing import submit
from ..server_play import eventually

TEMPLATE = played(submit(LAW))


def episode(agent, seed, score, repeat=0, options=None):
    options = options or HARMONIC.model_copy(update={"seed": seed, "reference": False})
    world = options.model_dump(include={"task_id", "seed", "level", "split"})
    result = TEMPLATE.result.model_copy(
        update={**world, "reference": False, "score": score, "recovered": score > 0.5}
    )
    return TEMPLATE.model_copy(
        update={"agent": agent, "options": options, "result": result, "repeat": repeat}
    )


class Reporter:
    name, is_remote = "reporter", True

    def __init__(self, reason="", **extras):
        self.verdict = {"claims_success": None, "reason": reason, "extras": extras}

    def play(self, env, observation):
        env.step(submit(LAW))
        return Verdict(**self.verdict)


def plan(seeds):
    return plan_episodes(Registry().infos(), tasks=["harmonic_world"], seeds=range(seeds))


def test_pass_at_k_is_the_share_of_subsets_with_a_success():
    attempts = [True, False, False, True, False, False, False]
    for k in range(1, 8):
        share = np.mean([any(each) for each in combinations(attempts, k)])
        assert pass_at(k, attempts) == pytest.approx(share)
        assert pass_at(k, attempts) == pytest.approx(stats.hypergeom.sf(0, 7, 2, k))


def test_the_intervals_of_pass_at_k_and_of_a_suite_cover_the_truth():
    dice, passes, suites = np.random.default_rng(0), [], []
    for _ in range(400):
        worlds = dice.random((30, 8)) < dice.random((30, 1))
        interval = share_interval([pass_at(4, each) for each in worlds.tolist()])
        passes.append(interval.low <= 0.8 <= interval.high)
        strata = [dice.beta(a, b, size).tolist() for a, b, size in ((9, 1, 10), (1, 1, 10), (0.3, 0.7, 20))]
        interval = stratified_interval(strata)
        suites.append(interval.low <= 1.7 / 3 <= interval.high)
    assert np.mean(passes) >= 0.95 and 0.95 <= np.mean(suites) < 1


def test_repeats_show_whether_a_group_has_signal():
    scores = {0: (0.9, 0.1, 0.1, 0.1), 1: (0.2, 0.2, 0.2, 0.2)}
    run = [episode("a", seed, score, at) for seed, each in scores.items() for at, score in enumerate(each)]
    (summary,) = summarise(run)
    assert {k: each.mean for k, each in summary.repeats.pass_at.items()} == {"1": 0.125, "2": 0.25, "4": 0.5}
    assert (summary.repeats.spread, summary.repeats.with_signal) == (pytest.approx(0.2), 0.5)
    assert summary.score.mean == pytest.approx(0.25)
    assert "pass@4" in to_markdown(run_tables(overview(run))[-1])


def test_agents_are_compared_on_the_worlds_that_both_played():
    """b is better on every common world, and only looks worse for the hard ones that a did not play."""
    a, b = [0.5, 0.7, 0.6, 0.8], [0.6, 0.75, 0.8, 0.9, 0.0, 0.0, 0.0]
    run = [episode(name, *each) for name, scores in (("a", a), ("b", b)) for each in enumerate(scores)]
    first, second = summarise(run)
    assert first.score.mean > second.score.mean and first.has_other_worlds and second.has_other_worlds
    assert "differ between agents" in to_markdown(run_tables(overview(run))[0])
    (effect,) = compare_agents(run)
    assert (effect.agent, effect.other, effect.pairs) == ("b", "a", 4)
    assert effect.score == mean_interval(np.subtract(b[:4], a).tolist(), floor=-1)
    assert not summarise(run[:8])[0].has_other_worlds


def test_checkpoints_of_one_name_are_told_apart_by_their_files(science_env):  # noqa: F811
    for file, gain in (("old", 0.0), ("new", 0.25)):
        for seed in range(3):
            append_transcript(file, episode("model:policy", seed, 0.1 * seed + gain))
    (effect,) = json.loads(science_env("compare", "old", "new", "--format", "json").out)["agents"]
    assert (effect["agent"], effect["score"]["mean"]) == ("model:policy (new)", pytest.approx(0.25))


def test_compare_says_if_its_agents_share_no_world_but_not_if_there_is_only_one(science_env):  # noqa: F811
    append_transcript("run", episode("first", 0, 0.5))
    assert science_env("compare", "run").err == ""
    append_transcript("run", episode("second", 1, 0.5))
    assert "none are compared" in science_env("compare", "run").err


def test_repeats_are_played_stored_and_resumed(science_env):  # noqa: F811
    words = ("eval", "-a", "grid_lsq", "-t", "force_lab", "-j", 1, "-o", "run")
    assert "unless you add --repeats" in science_env(*words, "--seeds", "0,0,0").err
    ran = science_env(*words, "--seeds", "0", "--repeats", 3)
    assert "Episodes: 3." in ran.err and "reused: 1." in ran.err and "pass@3" in ran.out
    assert [each.repeat for each in read_transcripts("run")] == [0, 1, 2]


def test_a_suite_weighs_its_skills_alike_and_has_no_headline_until_it_is_whole():
    worlds = suite_plan(" Core-1")
    run = [
        episode(name, None, gain + 0.5 * (each.task_id == "named_world"), options=each)
        for name, gain in (("a", 0), ("b", 0.1))
        for each in worlds
    ]
    a, b, difference = suite_scores("core-1", [*run, episode("a", 77, 1.0)])
    assert a.headline.mean == pytest.approx(0.5 / len(a.skills)) and a.skills["named laws"].mean == 0.5
    assert (difference.agent, difference.other, difference.headline.mean) == ("b", "a", pytest.approx(0.1))
    a, b, difference = suite_scores("core-1", run[1:])
    assert a.worlds == len(worlds) - 1
    assert (a.headline, a.skills["basics"], difference.headline) == (None, None, None)
    assert a.skills["named laws"] and b.headline


def test_the_suite_is_frozen_and_has_every_level():
    worlds = suite_plan("core-1")
    named = {"task_id", "task_version", "seed", "level", "split", "noise", "prior", "fit", "passive"}
    text = json.dumps([each.model_dump(include=named) for each in worlds], sort_keys=True)
    assert sha256(text.encode()).hexdigest()[:16] == "77b44e45d66c0190"
    for task in Registry().infos()[:9]:
        assert {each.level for each in worlds if each.task_id == task.task_id} == set(task.levels or [None])


def test_the_suite_is_played_by_name_and_takes_no_other_worlds(science_env):  # noqa: F811
    ran = science_env("eval", "--suite", "core-1", "-a", "polynomial", "-j", 1, "--format", "json")
    (score,) = json.loads(ran.out)["suite"]
    assert ran.status == 0 and 0 < score["skills"]["open laws"]["mean"] < 1
    assert (score["worlds"], score["headline"]) == (40, None) and "Skipping moving_world" in ran.err
    assert "takes no flag" in science_env("eval", "--suite", "core-1", "--seeds", 3).err
    assert "The suites are core-1" in science_env("eval", "--suite", "core").err


def test_a_run_stops_at_its_token_budget_and_shows_a_models_counts(tmp_path):
    model = Reporter(
        prompt_tokens=90, completion_tokens=10, truncated_messages=2, cached_tokens=70, tools="text"
    )
    run = Run([model], plan(9), tmp_path / "run", token_budget=250)
    run.play(workers=1)
    assert (run.finished, run.tokens, run.is_out_of_tokens) == (3, 300, True)
    assert to_markdown(run_tables(overview(run.transcripts))[-1]).endswith(
        "| 70 | - | 2.00 | - | - | text 3 |"
    )
    resumed = Run([model], plan(9), tmp_path / "run", token_budget=500)
    resumed.play(workers=1)
    assert resumed.finished == 5


def test_no_queued_episode_starts_past_the_token_budget(tmp_path):
    all_started = threading.Barrier(4, timeout=30)

    class Parallel(Reporter):
        def play(self, env, observation):
            all_started.wait()
            return super().play(env, observation)

    run = Run([Parallel(prompt_tokens=90, completion_tokens=10)], plan(20), tmp_path / "run", token_budget=1)
    run.play(workers=4)
    assert (len(run.transcripts), run.tokens) == (4, 400)


def test_tokens_that_a_local_player_reports_count_too(tmp_path):
    class Local(Reporter):
        is_remote = False

    run = Run([Local(prompt_tokens=90, completion_tokens=10)], plan(2), tmp_path / "run")
    run.play(workers=1)
    assert run.tokens == 200


def test_tokens_that_an_outage_used_count_too(tmp_path):
    class Failing(Reporter):
        def play(self, env, observation):
            error = OutageError("It went away \ud83d.")
            error.extras = {"prompt_tokens": 90, "completion_tokens": 10}
            raise error

    run = Run([Failing()], plan(9), tmp_path / "run", token_budget=150)
    run.play(workers=1)
    assert (len(run.transcripts), run.finished) == (2, 0)


def test_whatever_a_verdict_holds_is_stored(tmp_path):
    loop = []
    loop.append(loop)
    odd = {
        "huge": 10**5000,
        "nan": float("nan"),
        "array": np.arange(2),
        "keys": {3: {1}},
        "loop": loop,
        "messages": 7,
    }
    Run([Reporter("half \ud83d", **odd)], plan(1), tmp_path / "run").play(workers=1)
    (stored,) = read_transcripts(tmp_path / "run")
    extras = stored.verdict.extras
    assert stored.result and stored.verdict.reason == "half \ufffd" and extras["huge"].endswith("e+5000")
    assert [extras[name] for name in ("nan", "array", "keys", "messages")] == [None, [0, 1], {"3": "{1}"}, 7]


def test_a_second_run_on_a_file_is_refused_and_a_later_one_plays_nothing_twice(tmp_path):
    first, second = (Run([Reporter()], plan(2), tmp_path / "run") for _ in range(2))

    def meanwhile(transcript):
        with pytest.raises(RecordError, match="Another run is writing"):
            second.play()
        with pytest.raises(RecordError, match="Another run is writing"):
            Run([Reporter()], plan(2), tmp_path / "run")

    first.play(1, meanwhile)
    second.play()
    assert second.finished == len((tmp_path / "run").read_text().splitlines()) == 2


def heed_interrupts():
    """A shell starts its background jobs with Ctrl-C ignored, and their children inherit that."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.mark.parametrize("ending", ["Ctrl-C as the workers start", "a kill"])
@pytest.mark.long
def test_workers_end_with_their_run_and_say_nothing(ending, tmp_path):
    words = "-m science_env.cli eval -a scientist -t open_world --seeds 0-999 -j 2 -o run"
    run = psutil.Popen(
        [sys.executable, *words.split()],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=heed_interrupts,
    )
    try:
        eventually(lambda: sum("popen_loky" in " ".join(each.cmdline()) for each in run.children()) == 2)
        children = run.children(recursive=True)
        if ending == "a kill":
            eventually(lambda: (tmp_path / "run").stat().st_size)
            run.kill()
        else:
            os.killpg(run.pid, signal.SIGINT)
        # The pipe closes only when every worker has gone.
        assert b"Traceback" not in run.communicate(timeout=60)[1]
        assert run.returncode == (-signal.SIGKILL if ending == "a kill" else 130)
    finally:
        for each in (run, *children):
            if each.is_running():
                each.kill()


@pytest.mark.skipif(not hasattr(signal, "pthread_sigmask"), reason="needs signal masks")
def test_workers_cannot_be_interrupted_while_they_import():
    """The mask that they inherit protects them until they ignore Ctrl-C."""
    program = (
        "import signal; from science_env.evaluation.workers import in_parallel\n"
        "masks = in_parallel(signal.pthread_sigmask, [(signal.SIG_BLOCK, ())] * 4, 2)\n"
        "print(all(signal.SIGINT in each for each in masks))"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True).stdout.strip() == b"True"
