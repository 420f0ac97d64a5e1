"""Follows the Dockerfile's own steps without a Docker engine, then plays an episode on the result.

An empty folder stands in for /home/user, and a Python of this machine for the base image. Run as root, the
steps are taken as the Dockerfile's user; otherwise as whoever runs this. It downloads the pinned packages.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from science_env.client import ScienceEnvClient
from science_env.tests.servers import ROOT, Process, free_port

HOME = "/home/user"
# How this machine reaches its package index.
_INHERITED = re.compile(r"PIP_.*|SSL_CERT_.*|REQUESTS_CA_BUNDLE|.*_proxy", re.IGNORECASE)


class Image:
    def __init__(self, folder: Path, python: Path) -> None:
        folder.chmod(0o755)
        self.home, base = folder / "home", folder / "bin"
        base.mkdir()
        (base / "python").symlink_to(python)
        self.variables = {name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)}
        self.variables["PATH"] = f"{base}:/usr/bin:/bin"
        self.workdir = folder
        self.uid = 0
        self.command: list[str] = []
        self.health_check = ""

    def follow(self, instruction: str, rest: str) -> None:
        rest = rest.replace(HOME, str(self.home))
        match instruction:
            case "FROM" | "EXPOSE":
                pass
            case "RUN" if made := re.fullmatch(r"useradd --create-home --uid (\d+) user", rest):
                self.home.mkdir()
                _give(self.home, int(made[1]))
            case "RUN":
                subprocess.run(rest, shell=True, check=True, **self.process_options())
            case "USER":
                self.uid = int(rest)
            case "ENV":
                pairs = shlex.split(rest.replace("$PATH", self.variables["PATH"]))
                self.variables.update(pair.partition("=")[::2] for pair in pairs)
            case "WORKDIR":
                self.workdir = Path(rest)
            case "COPY":
                self._copy(*rest.split())
            case "HEALTHCHECK":
                self.health_check = rest.partition(" CMD ")[2]
            case "CMD":
                self.command = json.loads(rest)
            case _:
                sys.exit(f"This check cannot follow {instruction}.")

    def process_options(self) -> dict[str, Any]:
        if self.uid == 0:
            sys.exit("The Dockerfile runs a step as root.")
        user = {"user": self.uid, "group": self.uid, "extra_groups": []} if os.geteuid() == 0 else {}
        return {"cwd": self.workdir, "env": self.variables, **user}

    def _copy(self, owner: str, source: str, target: str) -> None:
        patterns = (ROOT / ".dockerignore").read_text().split()
        ignored = {path for pattern in patterns for path in ROOT.glob(pattern)}
        if (ROOT / source).is_dir():
            shutil.copytree(
                ROOT / source,
                self.workdir / target,
                ignore=lambda folder, names: [name for name in names if Path(folder, name) in ignored],
                dirs_exist_ok=True,
            )
        else:
            shutil.copy(ROOT / source, self.workdir / target)
        _give(self.workdir, int(owner.rpartition(":")[2]))


def _give(folder: Path, uid: int) -> None:
    if os.geteuid() == 0:
        for path in (folder, *folder.rglob("*")):
            os.chown(path, uid, uid, follow_symlinks=False)


def _play(image: Image) -> None:
    port = free_port()
    image.variables |= {"HOST": "127.0.0.1", "PORT": str(port)}
    options = image.process_options()
    with Process(image.command, port, **options) as running, ScienceEnvClient(running.url) as client:
        subprocess.run(image.health_check, shell=True, check=True, **options)
        for task in client.tasks():
            client.reset(task_id=task.task_id)
        client.reset(reference=True)
        client.step({"action_type": "run_experiment", "inputs": {"α": 2.0, "β": 3.0}})
        result = client.step({"action_type": "submit", "equation": "ω = -3.7*α + 0.5*β**2"}).result
        uid = Path(f"/proc/{running.popen.pid}").stat().st_uid
    if not (result and result.recovered):
        sys.exit(f"The episode went wrong: {result}")
    if subprocess.run(image.health_check, shell=True, capture_output=True, **options).returncode == 0:
        sys.exit("The health check passes with no server.")
    print(f"Built and served as uid {uid}. The episode scored {result.score:.3f}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--python", type=Path, default=Path(sys.executable), help="One with venv, that uid 1000 may run."
    )
    python = parser.parse_args().python.resolve()
    text = re.sub(r"(?m)^#.*$", "", (ROOT / "Dockerfile").read_text()).replace("\\\n", "")
    with tempfile.TemporaryDirectory() as folder:
        image = Image(Path(folder), python)
        for step in filter(None, text.splitlines()):
            print(step, flush=True)
            image.follow(*step.split(maxsplit=1))
        _play(image)


if __name__ == "__main__":
    main()
