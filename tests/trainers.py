"""What the tests of the integrations share: an episode to play, and the libraries' own environments."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from science_env import ScienceEnvironment

from .servers import ROOT, environment

PROGRAMS = Path(__file__).with_name("programs")
SCIENCE_ENV = (sys.executable, "-m", "science_env.cli")
UV = shutil.which("uv", path=os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]))
# No telemetry, no update checks, and no hub.
OFFLINE = {
    "DO_NOT_TRACK": "1",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "GRADIO_ANALYTICS_ENABLED": "False",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_UPDATE_CHECK": "1",
    "HF_HUB_OFFLINE": "1",
}
# uv installs no bytecode, and without it these libraries are compiled anew by every process.
QUICK = {"OMP_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": ""}


def calls_for(**options):
    """Tool calls for that world: experiments, a hypothesis, a mistake, and the hidden law."""
    env = ScienceEnvironment()
    ranges = env.reset(**options, reveal=True).input_ranges
    law = env.step({"action_type": "submit", "equation": "0"})
    while not law.done:
        law = env.step("pass")

    def experiment(share):
        inputs = {name: low + share * (high - low) for name, (low, high) in ranges.items()}
        return "run_experiment", {"inputs": inputs}

    return [
        experiment(0.125),
        ("form_hypothesis", law.result.law),
        experiment(0.875),
        experiment(2),
        ("submit", law.result.law),
    ]


def in_process(calls, **options):
    """The observation after each call, which every integration must agree with."""
    env = ScienceEnvironment()
    env.reset(**options)
    return [env.step({**arguments, "action_type": name}) for name, arguments in calls]


def venv_python(name):
    """The interpreter of a library that needs an environment of its own. Skips if there is none."""
    # `openenv validate` refuses a root that holds links anywhere but under .venv.
    python = Path(
        os.environ.get("TRAINER_VENVS", ROOT / ".venv" / "trainers"), name, "bin", "python"
    ).absolute()
    if not python.exists():
        pytest.skip(f"needs {python.parents[1]}, which `make trainers` builds")
    return python


def run(*command, cwd, seconds=300, **variables):
    """A program's output. It finds its neighbours and this environment's programs on the PATH."""
    folders = (Path(command[0]).parent, Path(sys.executable).parent, os.environ["PATH"])
    path = {"PATH": os.pathsep.join(map(str, folders))}
    finished = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=environment() | OFFLINE | QUICK | path | variables,
        capture_output=True,
        encoding="utf-8",
        timeout=seconds,
    )
    assert finished.returncode == 0, finished.stdout[-4000:] + finished.stderr[-4000:]
    return finished.stdout
