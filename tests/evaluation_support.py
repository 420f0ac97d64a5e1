"""What the tests of the model agent, `eval`, `replay` and `inference.py` share."""

import os
import sys
from dataclasses import dataclass

import pytest

from science_env import cli
from science_env.environment import ScienceEnvironment
from science_env.evaluation.recording import record_episode
from science_env.models import ResetOptions
from science_env.players import Verdict

KEY = "sk-test-0123456789abcdef"
LAW = "ω = -3.7*α + 0.5*β**2"
HARMONIC = ResetOptions(task_id="harmonic_world", reference=True)
FORCE = ResetOptions(task_id="force_lab", reference=True)
_SETTINGS = ("SCIENCE_ENV_", "API_", "OPENAI_", "HF_TOKEN", "MODEL_NAME", "ENV_URL")


def without_settings():
    return {name: value for name, value in os.environ.items() if not name.upper().startswith(_SETTINGS)}


@pytest.fixture(autouse=True)
def no_settings(monkeypatch):
    """No test may reach the model or the server of whoever runs it."""
    for name in os.environ.keys() - without_settings().keys():
        monkeypatch.delenv(name)


@dataclass
class Ran:
    status: int
    out: str
    err: str


@pytest.fixture
def science_env(monkeypatch, capsys, tmp_path):
    """Runs the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["science-env", *map(str, words)])
        with pytest.raises(SystemExit) as ended:
            cli.main()
        return Ran(ended.value.code or 0, *capsys.readouterr())

    return run


class Scripted:
    name = "scripted"

    def __init__(self, *actions):
        self.actions = actions

    def play(self, env, observation):
        for action in self.actions:
            env.step(action)
        return Verdict(claims_success=None, reason="It followed its script.")


def probe(**inputs):
    return {"action_type": "run_experiment", "inputs": inputs}


def played(*actions, options=HARMONIC, env=None):
    return record_episode(Scripted(*actions), env or ScienceEnvironment(), options)
