"""OpenEnv's own client and validator, against the real server."""

import pytest
import yaml
from openenv import AutoAction, AutoEnv
from openenv.cli.__main__ import app as openenv
from openenv.core.generic_client import GenericEnvClient
from typer.testing import CliRunner

from science_env.actions.tools import TOOLS
from science_env.models import SPLITS
from science_env.universes import Registry

from ..servers import ROOT, http

REGISTRY = Registry()


def test_the_running_server_validates(server_url):
    run = CliRunner().invoke(openenv, ["validate", "--url", server_url])
    assert (run.exit_code, "Verdict: PASS" in run.output) == (0, True), run.output


def test_autoenv_plays_without_installing_anything(server_url):
    action = AutoAction.from_env("science_env", skip_install=True)
    with AutoEnv.from_env("science_env", base_url=server_url, skip_install=True).sync() as env:
        env.reset(task_id="harmonic_world", reference=True)
        ended = env.step(action(action_type="submit", equation="-3.7*α + 0.5*β**2"))
    assert ended.done and ended.observation["result"]["recovered"]


@pytest.mark.long
def test_the_manifest_validates():
    run = CliRunner().invoke(openenv, ["validate", str(ROOT), "--level", "static", "--skip-build"])
    assert (run.exit_code, "Verdict: PASS" in run.output) == (0, True), run.output


def test_the_manifest_declares_what_is_served(server_url):
    manifest = yaml.safe_load((ROOT / "openenv.yaml").read_text())
    declared = manifest["validation"]["capabilities"]
    assert declared["declared_tools"] == [tool.name for tool in TOOLS]
    assert declared["declared_task_count"] == {split: REGISTRY.count(split) for split in SPLITS}
    with http(server_url) as client:
        served = client.get("/metadata").json()
    assert (served["name"], served["version"]) == (manifest["name"], manifest["version"])


@pytest.mark.parametrize("task_id", REGISTRY.tasks)
def test_the_generic_client_plays_to_the_end_both_ways(server_url, task_id):
    options = {"task_id": task_id, "seed": 3, "reveal": True}
    with GenericEnvClient(server_url).sync() as client:
        step = client.reset(**options, episode_id="by the budget")
        budget, ranges = step.observation["steps_remaining"], step.observation["input_ranges"]
        for number in range(budget):
            assert not step.done
            inputs = {name: low + (high - low) * number / budget for name, (low, high) in ranges.items()}
            step = client.step({"action_type": "run_experiment", "inputs": inputs})
        assert step.done
        assert client.state().items() >= {"episode_id": "by the budget", "step_count": budget}.items()
        client.reset(**options)
        step = client.step({"action_type": "submit", **step.observation["result"]["law"]})
    result = step.observation["result"]
    assert (step.done, result["recovered"], step.reward) == (True, True, result["score"])
