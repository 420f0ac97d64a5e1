"""Writes a Harbor dataset: a task for each world, and the build contexts of the images that they share."""

import hmac
import json
import re
import secrets
import shlex
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from hashlib import pbkdf2_hmac
from pathlib import Path

from pydantic import SecretStr

from ...errors import OptionsError, quoted
from ...evaluation.plans import reset_row
from ...evaluation.recording import PACKAGE_VERSION
from ...evaluation.workers import in_parallel
from ...models import ResetOptions, TaskInfo
from ...systems import kind_of
from ...universes.secret import refuse_short_secret
from ...universes.settings import WorldSettings
from .lab_image import refuse_installed_tasks, write_lab_context
from .layout import AGENT_CONTEXT, LAB_CONTEXT, SECRET_FILE, TASKS, WORLD_FILE
from .remote import RemoteServer
from .rendering import render, verifier_files, write_files

_IMAGE_NAME = re.compile(r"[a-z0-9][\w.:/@-]*", re.ASCII)
_SECRET_BYTES = 16
_NAME_DIGITS = 16
_NAME_KEY_ROUNDS = 100_000


def _named(plan: Sequence[ResetOptions], secret: str) -> dict[str, ResetOptions]:
    """Name each world so that only the secret ties the name to a seed and a level. An agent may see it."""
    # The key is slow to derive, or a name would be a quick test of guesses at the secret.
    key = pbkdf2_hmac("sha256", secret.strip().encode(), b"science_env.harbor", _NAME_KEY_ROUNDS)

    def name(options: ResetOptions) -> str:
        digest = hmac.digest(key, json.dumps(reset_row(options), sort_keys=True).encode(), "sha256")
        # Docker names a project and an image after it, and allows few characters there.
        stem = "_".join(re.findall("[a-z0-9]+", options.task_id)) or "task"
        return f"{stem}-{digest.hex()[:_NAME_DIGITS]}"

    return {name(options): options for options in plan}


def _solution_files(settings: WorldSettings, options: ResetOptions, is_remote: bool) -> dict[str, str]:
    """What Harbor's oracle agent runs. A law without equations, such as a Python function, has none."""
    world = settings.shared_registry().world(options)
    if not world.law.written(world.names):
        return {}
    submit = {"action_type": "submit", **kind_of(world).exact_submit(world)}
    return {
        "solution/solve.sh": render("solve.sh", is_remote=is_remote),
        "solution/submit.json": json.dumps(submit, ensure_ascii=False) + "\n",
    }


@contextmanager
def _new_folder(path: Path) -> Iterator[Path]:
    """A scratch folder, whose content moves into the new or empty folder `path` once it is whole."""
    try:
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise OptionsError(f"{path} exists and is not an empty folder. Name a new one with --out.")
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A second export into the same folder fails here.
        (partial := path / ".partial").mkdir()
        try:
            yield partial
            for each in list(partial.iterdir()):
                each.rename(path / each.name)
        finally:
            shutil.rmtree(partial)
    except OSError as error:
        raise OptionsError(f"Cannot write {path}: {error.strerror or error}.") from None


class HarborExport:
    """Exports the worlds of `SCIENCE_ENV_SECRET` and `SCIENCE_ENV_WORLDS`. Without a secret it makes one.

    Args:
        url: A server that the tasks point at. Without one, each trial has its laboratory as a sidecar.
        agent_timeout: The seconds that an agent gets.
        agent_image, lab_image: The names under which the user will build the images.
    """

    def __init__(
        self,
        *,
        agent_timeout: int,
        url: str | None = None,
        agent_image: str | None = None,
        lab_image: str | None = None,
    ) -> None:
        for image in (agent_image, lab_image):
            if image is not None and not _IMAGE_NAME.fullmatch(image):
                raise OptionsError(f"An image's name looks like example.org/team/lab:1, not {quoted(image)}.")
        if url is not None and lab_image:
            raise OptionsError("With --url the server is the laboratory, so leave out --lab-image.")
        if lab_image and lab_image == agent_image:
            raise OptionsError("The laboratory's image holds the secret, so the agent's needs another name.")
        self._agent_timeout, self._agent_image, self._lab_image = agent_timeout, agent_image, lab_image
        self._settings = WorldSettings.load()
        self._server = None if url is None else RemoteServer(url, self._settings, agent_timeout)
        self._is_secret_new = not self._settings.secret.get_secret_value().strip()
        if self._is_secret_new:
            self._settings.secret = SecretStr(secrets.token_hex(_SECRET_BYTES))
        self._registry = self._settings.shared_registry()
        refuse_short_secret(self._registry)

    @property
    def tasks(self) -> list[TaskInfo]:
        """The tasks to choose from."""
        return self._server.tasks if self._server else self._registry.infos()

    def write(self, plan: Sequence[ResetOptions], out: Path, workers: int = 1) -> str:
        """Write the dataset into a new or empty folder, and return what its user should do next."""
        self._check_tasks(plan)
        named = _named(plan, self._settings.secret.get_secret_value())
        is_remote, lab_image = self._server is not None, None
        shared = verifier_files(is_remote=is_remote) | {
            "instruction.md": render("instruction.md", is_remote=is_remote),
            "environment/Dockerfile": render("agent.Dockerfile"),
        }
        with _new_folder(out) as folder:
            # The folder holds the laws and the secret, which must not be committed by accident.
            write_files(folder, {".gitignore": "*\n"})
            write_files(folder / AGENT_CONTEXT, {"Dockerfile": shared["environment/Dockerfile"]})
            if not is_remote:
                rows = {name: reset_row(options) for name, options in named.items()}
                default_name = write_lab_context(folder / LAB_CONTEXT, self._settings, rows)
                lab_image = self._lab_image or default_name
            jobs = ((self._settings, options, is_remote) for options in named.values())
            solutions = in_parallel(_solution_files, jobs, workers)
            for (name, options), solution in zip(named.items(), solutions, strict=True):
                own = self._task_files(name, options, lab_image)
                write_files(folder / TASKS / name, shared | own | solution)
        return self._next_steps(out, len(named), {AGENT_CONTEXT: self._agent_image, LAB_CONTEXT: lab_image})

    def _check_tasks(self, plan: Sequence[ResetOptions]) -> None:
        versions = dict.fromkeys((each.task_id, each.task_version) for each in plan)
        if missing := [task_id for task_id, _ in versions if task_id not in self._registry.tasks]:
            raise OptionsError(
                f"The task {missing[0]} is only on the server, and its solution is written here. "
                "Set SCIENCE_ENV_WORLDS to its world files, or install its package."
            )
        tasks = [self._registry.task(*each) for each in versions]
        if self._server:
            self._server.refuse_different_tasks(tasks, self._registry)
        else:
            refuse_installed_tasks(tasks)

    def _task_files(self, name: str, options: ResetOptions, lab_image: str | None) -> dict[str, str]:
        """The files that differ from task to task, but for the solution."""
        row, task = reset_row(options), self._registry.task(options.task_id, options.task_version)
        # These are the fields that a transcript needs if the trial meets an outage.
        world = {
            "options": row,
            "secret_fingerprint": self._registry.fingerprint,
            "task_fingerprint": self._registry.task_fingerprint(task),
            "has_splits": task.has_splits,
            "package_version": self._server.metadata.version if self._server else PACKAGE_VERSION,
        }
        files = {WORLD_FILE: json.dumps(world) + "\n"}
        values = {"task": task, "agent_timeout": self._agent_timeout, "agent_image": self._agent_image}
        if self._server:
            access = self._server.template_values(row)
            values |= access | {"open_episode": render("open_episode.sh", **access)}
            return files | {"task.toml": render("remote.toml", **values)}
        return files | {
            "task.toml": render("sidecar.toml", lab_image=lab_image, **values),
            "environment/docker-compose.yaml": render("docker-compose.yaml", lab_image=lab_image, name=name),
        }

    def _next_steps(self, out: Path, count: int, images: Mapping[str, str | None]) -> str:
        lines = [f"Wrote {count} Harbor tasks. The folder holds their laws, so keep it private."]
        if not self._server:
            secret = "A new secret" if self._is_secret_new else "Your secret"
            lines.append(
                f"{secret} is in {out / LAB_CONTEXT / SECRET_FILE}, and goes into the laboratory's image."
            )
        if self._is_secret_new:
            lines.append(
                "Set SCIENCE_ENV_SECRET to it to replay episodes, or to export the same worlds again."
            )
        if self._server and self._server.is_loopback:
            lines.append(
                f"A container with a network of its own cannot reach {self._server.url}. "
                "Export with another --url, or give the server SCIENCE_ENV_PUBLIC_URL."
            )
        commands = [["docker", "build", "-t", name, str(out / each)] for each, name in images.items() if name]
        commands.append(["harbor", "run", "-p", str(out / TASKS), "-a", "oracle"])
        return "\n".join([*lines, "To try them:", *(f"  {shlex.join(each)}" for each in commands)])
