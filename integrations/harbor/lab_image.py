"""Writes the build context of the laboratory's image, which all the tasks of a dataset share."""

import json
import re
import shutil
from collections.abc import Iterable, Mapping
from hashlib import sha256
from importlib.metadata import requires, version
from pathlib import Path
from typing import Any

from ...errors import OptionsError, ScienceEnvError
from ...universes import Registry, Task
from ...universes.files.reader import read_world_file, world_files
from ...universes.plugins import installed_tasks
from ...universes.settings import WorldSettings
from .layout import OPTIONS_FILE, SECRET_FILE, WORLDS_FOLDER
from .rendering import render, verifier_files, write_files

_PACKAGE = Path(__file__).parents[2]
# In a clone, these packages lie among those that are shipped.
_NOT_SHIPPED = ("tests", "benchmarks")
_REQUIREMENT = re.compile(r"([\w.-]+)(\[[^\]]*\])?")
_TAG_LENGTH = 12


def _copy_package(target: Path) -> None:
    target.mkdir(parents=True)
    for path in _PACKAGE.iterdir():
        if path.suffix == ".py":
            shutil.copyfile(path, target / path.name)
        elif (path / "__init__.py").is_file() and path.name not in _NOT_SHIPPED:
            shutil.copytree(path, target / path.name, ignore=shutil.ignore_patterns("__pycache__", ".*"))


def _pins() -> list[str]:
    """The package's own dependencies, in the versions that are installed here."""
    needed = (_REQUIREMENT.match(each) for each in requires("science-env") or () if "extra ==" not in each)
    return [f"{each[0]}=={version(each[1])}" for each in needed if each]


def _copy_worlds(source: Path, target: Path) -> None:
    target.mkdir()
    for path in world_files(source):
        for name in (Path(path.name), *read_world_file(path).document.links):
            if name.is_absolute() or ".." in name.parts:
                raise OptionsError(
                    f"{path} names {name}, which the laboratory's image would lack. Name a file inside "
                    f"{source} by a relative path, or use --url."
                )
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source / name, target / name)
    try:
        Registry(target)
    except ScienceEnvError as error:
        raise OptionsError(
            f"The world files of {source} do not load apart from their folder, so use --url. {error}"
        ) from None


def refuse_installed_tasks(tasks: Iterable[Task]) -> None:
    """Raise OptionsError for a task of another package, since the image holds only this one."""
    for task in tasks:
        if any(task is each for each in installed_tasks()):
            raise OptionsError(
                f"{task.id} comes from another package, which the laboratory's image would lack. "
                "Choose other tasks with --task, or serve it yourself and use --url."
            )


def write_lab_context(folder: Path, settings: WorldSettings, options: Mapping[str, Mapping[str, Any]]) -> str:
    """Write the context, and return a name for its image that changes whenever the content does.

    Args:
        options: The reset options of each Harbor task, by the task's name.
    """
    _copy_package(folder / "package" / "science_env")
    files = {
        "Dockerfile": render("laboratory.Dockerfile", has_worlds=bool(settings.worlds)),
        "requirements.txt": "\n".join(_pins()) + "\n",
        "package/pyproject.toml": render("package.toml"),
        OPTIONS_FILE: json.dumps(options),
    }
    write_files(folder, files | verifier_files(is_remote=False))
    if settings.worlds:
        _copy_worlds(settings.worlds, folder / WORLDS_FOLDER)
    # The tasks' names depend on the secret, so the hash does without it.
    content = sha256()
    for path in sorted(each for each in folder.rglob("*") if each.is_file()):
        content.update(path.relative_to(folder).as_posix().encode() + path.read_bytes())
    (folder / SECRET_FILE).touch(mode=0o600)
    write_files(folder, {SECRET_FILE: settings.secret.get_secret_value().strip() + "\n"})
    return f"science-env-laboratory:{content.hexdigest()[:_TAG_LENGTH]}"
