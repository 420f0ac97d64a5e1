"""A kind of system and an instrument that the package has never heard of work everywhere."""

import gzip
import json
import re
import shutil
import subprocess
import sys
from base64 import b64decode

import pytest

from science_env.client import ScienceEnvClient
from science_env.evaluation.factory import EnvFactory
from science_env.evaluation.plans import plan_episodes
from science_env.evaluation.runs import Run
from science_env.evaluation.transcripts import read_transcripts
from science_env.players import make_player

from ..playing import experiment, hypothesis, submit
from ..programs.knots import Surveyor
from ..servers import APP, Process, environment, free_port, http
from ..trainers import PROGRAMS


def installed(folder, entry_point):
    """The process environment in which a package with that entry point is installed."""
    shutil.copy(PROGRAMS / "knots.py", folder)
    (info := folder / "knots-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: knots\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[science_env.tasks]\nknots = {entry_point}\n")
    variables = environment(free_port())
    return variables | {"PYTHONPATH": ":".join(filter(None, (str(folder), variables.get("PYTHONPATH"))))}


@pytest.fixture(scope="module")
def variables(tmp_path_factory):
    return installed(tmp_path_factory.mktemp("site"), "knots:TASK")


@pytest.fixture(scope="module")
def url(variables):
    with Process(APP, int(variables["PORT"]), env=variables) as running:
        yield running.url


def command(variables, *words):
    program = [sys.executable, "-m", "science_env.cli", *map(str, words)]
    return subprocess.run(program, env=variables, capture_output=True, text=True)


def test_it_is_played_over_http(url):
    with ScienceEnvClient(url) as env:
        listed = {task.task_id: (task.kind, task.offers) for task in env.tasks()}
        assert listed["knotted_world"] == ("knots", ["knots"])
        told = env.reset(task_id="knotted_world", reference=True, reveal=True).description
        assert "a reading with ticks of 0.25" in told and '"knots 1 2 3 4"' in told
        assert env.step(experiment(x=0.1)).message == "y = 1.5"
        assert env.step(submit("y = 2*x")).error.message.startswith("Write four heights")
        shown = env.step(hypothesis("knots 0 5 2 8")).hypotheses[0]
        assert (shown.read_as, shown.fit.rmse) == ("knots 0 5 2 8", 1.0)
        result = env.step(submit("knots 1 5 2 8")).result
        assert (result.score, result.law) == (1, {"equation": "y = knots 1 5 2 8"})

        env.reset(task_id="knotted_world", reference=True)
        result = env.step(submit("knots 1 5 2 7")).result
        assert (result.recovered, result.exact_form, result.extrapolation_error) == (False, False, 0.125)

        env.reset(task_id="knotted_world", reference=True)
        last = [env.step(experiment(x=1)) for _ in range(8)][-1]
        assert last.result.score == 0 and "no hypothesis to grade" in last.message


def test_it_is_run_replayed_and_reported_on(url, variables, tmp_path):
    factory, path = EnvFactory(url), tmp_path / "run.jsonl"
    plan = plan_episodes(factory.tasks, tasks=["knotted_world"], seeds=[0, 1])
    run = Run([Surveyor(), make_player("scientist")], plan, path, factory)
    run.play(workers=1)
    assert list(run.skipped) == [("scientist", "knotted_world")]
    assert run.skipped["scientist", "knotted_world"].startswith(
        "scientist plays only tasks that offer formula"
    )
    assert (len(run), [each.result.score for each in run.transcripts]) == (2, [1, 1])

    replayed = command(variables, "replay", path)
    assert "Episodes that match: 2. That differ: 0." in replayed.stdout, replayed.stderr
    assert "Law:   y = knots " in replayed.stdout

    assert command(variables, "report", path).returncode == 0
    episodes = re.findall(r'"outcome":"(\w+)".*?"page":"(.*?)"', path.with_suffix(".html").read_text())
    assert [outcome for outcome, _ in episodes] == ["recovered"] * 2
    comparison = json.loads(gzip.decompress(b64decode(episodes[0][1])))["comparison"]
    assert comparison["law"][0]["read_as"] == read_transcripts(path)[0].result.claim["y"]
    (panel,) = comparison["panels"]
    assert panel["claim"] == panel["law"] and len(set(panel["law"])) > 50


def test_the_page_reads_it_and_the_scientist_declines(url):
    query = {"kind": "knots", "inputs": ["x"], "outputs": ["y"], "points": {"x": [0.5]}}
    with http(url) as client:
        answer = client.post("/lab/equation", json=query | {"equation": "knots 1 5 2 8"}).json()
        assert answer["values"] == {"y": [3.0]}
        for route in ("/lab/scientist", "/baseline"):
            refusal = client.post(route, json={"task_id": "knotted_world"})
            assert refusal.status_code == 422 and "only tasks that offer formula" in refusal.text


def test_eval_and_the_audit_skip_what_a_player_cannot_play_and_say_so(variables, tmp_path):
    words = ["eval", "-a", "grid_lsq", "-t", "knotted_world,force_lab", "--seeds", "0", "-j", "1", "-o"]
    ran = command(variables, *words, tmp_path / "run.jsonl")
    assert ran.returncode == 0 and "force_lab" in ran.stdout and "knotted_world" not in ran.stdout
    assert "Skipping knotted_world: grid_lsq plays only tasks that offer formula." in ran.stderr

    audit = command(variables, "audit", "-t", "knotted_world", "--seeds", 3).stdout
    assert re.search(r"honest scientist +\| cannot play", audit)
    assert re.search(r"true law, honest evidence +\| 1.000", audit)


@pytest.mark.parametrize(
    ("entry_point", "words"), [("knots:PLACES", "must name a Task"), ("nowhere:TASK", "ModuleNotFoundError")]
)
def test_a_broken_entry_point_is_named(entry_point, words, tmp_path):
    ran = command(installed(tmp_path, entry_point), "tasks")
    assert ran.returncode == 2 and f"knots = {entry_point}" in ran.stderr and words in ran.stderr
