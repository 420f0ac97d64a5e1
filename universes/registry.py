"""`Registry`: the tasks on offer, and the drawing of one world from a reset's options.

It also lists resets as the rows of a dataset. A secret enters every hash, so that nobody without it can
draw the same worlds.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from hashlib import pbkdf2_hmac
from pathlib import Path
from typing import Any

from ..errors import OptionsError, WorldFileError, quoted
from ..models import SPLITS, ResetOptions, Split, TaskInfo
from ..systems import Kind, World, kind_of
from ..systems.dice import Dice, digest
from . import anomaly, broken, drift, force, harmonic, moving, named, named_motion, network, open
from .base import Task
from .files.reader import read_world_file, world_files
from .plugins import installed_tasks

# A new task goes last, so that the rows of a split keep their indices.
BUILT_IN = (
    harmonic.TASK,
    drift.TASK,
    broken.TASK,
    force.TASK,
    named.TASK,
    open.TASK,
    anomaly.VERSION_1,
    moving.TASK,
    named_motion.TASK,
    named.VERSION_2,
    named_motion.VERSION_2,
    anomaly.VERSION_2,
    network.TASK,
)
ROWS: Mapping[Split, int] = {"train": 10_000, "validation": 200, "test": 1_000}
_SPLIT_ODDS: tuple[Split, ...] = ("train", "train", "train", "validation", "test")
_MAX_DRAWS = 5000  # A world that is unfair or in another split is drawn again, up to so many times.
_SECRET_HASH_ROUNDS = 100_000
_MAX_VERIFIED_AT_START = 25  # Verifying a world file takes from 0.03 to 1 second.
_CACHED_WORLDS = 4096


def split_of(world: World) -> Split:
    """The one split that may hold a world. No seed or secret has a say in it."""
    return world.split or Dice(digest("split", world.identity or world.law.identity)).pick(_SPLIT_ODDS)


def _checked_split(split: str) -> Split:
    for known in SPLITS:
        if known == split.strip().casefold():
            return known
    raise OptionsError(f"Unknown split {quoted(split)}. The splits are {', '.join(SPLITS)}.")


class Registry:
    """The built-in tasks, one for each world file in the folder `worlds`, and those of other packages."""

    def __init__(self, worlds: Path | str | None = None, secret: str = "") -> None:
        self.tasks: dict[str, Task] = {}
        """The newest version of each."""
        self._added: dict[tuple[str, int], Task] = {}
        self.warnings: list[str] = []
        self._secret = secret.strip()
        # The fingerprint is public, so it is made slow to test guesses against.
        self.fingerprint = (
            pbkdf2_hmac("sha256", digest(self._secret), b"science_env", _SECRET_HASH_ROUNDS, dklen=8).hex()
            if self._secret
            else None
        )

        for task in BUILT_IN:
            self.add(task)
        if worlds is not None:
            self._add_folder(Path(worlds))
        for task in installed_tasks():
            self._add_foreign(task)

    def add(self, task: Task) -> None:
        """Offer a task, or another version of one. A new task's dataset rows go last."""
        if self._added.setdefault((task.id, task.version), task) is not task:
            raise OptionsError(f"there is already a task with the id {task.id} and version {task.version}.")
        if task.id not in self.tasks or task.version > self.tasks[task.id].version:
            self.tasks[task.id] = task

    def _add_foreign(self, task: Task) -> None:
        """Offer a user's task. It hides a built-in one of its id, even one of a higher version."""
        if any(self.tasks.get(task.id) is each for each in BUILT_IN):
            self.warnings.append(f"Your task {task.id} hides the built-in one of that name.")
            del self.tasks[task.id]
            self._added = {key: each for key, each in self._added.items() if each.id != task.id}
        self.add(task)

    def _add_folder(self, folder: Path) -> None:
        paths = world_files(folder)
        if is_large := len(paths) > _MAX_VERIFIED_AT_START:
            self.warnings.append(
                f"{folder} has over {_MAX_VERIFIED_AT_START} world files, so each is tried only at its first "
                "reset. `science-env check` tries a whole folder."
            )
        for path in paths:
            blueprint = read_world_file(path)
            try:
                self._add_foreign(blueprint.task())
            except OptionsError as error:
                raise WorldFileError(f"{path}: {error}") from None
            if not is_large:
                self.warnings += [f"{path}: {warning}" for warning in blueprint.warnings()]

    def _listed(self) -> list[Task]:
        """Every version of every task, including any assigned to `tasks` directly."""
        every = self._added | {(task.id, task.version): task for task in self.tasks.values()}
        return [task for task in every.values() if task.id in self.tasks]

    def versions(self, task_id: str) -> dict[int, Task]:
        return dict(sorted((task.version, task) for task in self._listed() if task.id == task_id))

    def task(self, task_id: str, version: int | None = None) -> Task:
        """Look a task up, by default in its newest version. Raises `OptionsError` if there is none."""
        task = self.tasks.get(task_id.strip().casefold())
        if task is None:
            raise OptionsError(f"Unknown task_id {quoted(task_id)}. The tasks are {', '.join(self.tasks)}.")
        if version is None or version == task.version:
            return task
        if version not in (versions := self.versions(task.id)):
            raise OptionsError(
                f"{task.id} has version {' and '.join(map(str, versions))}, not {quoted(version)}."
            )
        return versions[version]

    def kind(self, name: str) -> Kind[Any, Any]:
        """The kind of system of that name, among those of the tasks."""
        for task in self._listed():
            if task.kind.name == name.strip().casefold():
                return task.kind
        raise OptionsError(f"No task has the kind {quoted(name)}.")

    def task_fingerprint(self, task: Task) -> str | None:
        """A hash that changes when a user's task is edited, or None for a built-in task."""
        return None if any(task is each for each in BUILT_IN) else task.fingerprint

    def level(self, task: Task, options: ResetOptions) -> int | None:
        """The level that the options play. Where they name none, the seed picks it."""
        if not task.levels or options.reference:
            return None
        if options.level is None:
            return Dice(digest("level", task.id, options.seed, self._secret)).between(1, task.levels)
        if not 1 <= options.level <= task.levels:
            raise OptionsError(f"level must be from 1 to {task.levels} in {task.id}.")
        return options.level

    def _drawn(self, task: Task, options: ResetOptions) -> World:
        level = self.level(task, options)
        key = digest(task.id, task.version, options.seed, level, options.split, self._secret)
        dice = Dice(key)
        for _ in range(_MAX_DRAWS):
            world = task.draw(dice, level or 0)
            if task.has_splits and split_of(world) != options.split:
                continue
            world = replace(world, key=key)
            if not (task.screened and any(kind_of(world).unfairness(world))):
                return world
        raise OptionsError(f"{task.id} has no fair world in the split {options.split}.")

    def world(self, options: ResetOptions) -> World:
        """The world that the options name, under the names that their prior shows."""
        task = self.task(options.task_id, options.task_version)
        if options.reference:
            world = replace(task.reference(), key=digest(task.id, task.version, "reference"))
        elif options.seed is None:
            raise OptionsError("A world is named by a seed, or by reference.")
        else:
            world = self._drawn(task, options)
        return world.anonymous() if task.named and options.prior == "none" else world

    def infos(self) -> list[TaskInfo]:
        """The newest version of each task, as `/tasks` lists it."""
        versions = defaultdict(list)
        for task in self._listed():
            versions[task.id].append(task.version)
        return [
            TaskInfo(
                task_id=task.id,
                version=task.version,
                name=task.name,
                difficulty=task.difficulty,
                description=task.description,
                max_steps=task.max_steps,
                rubric=dict(task.rules.rubric),
                levels=list(range(1, task.levels + 1)),
                default_prior=task.default_prior,
                splits=dict(ROWS),
                family=task.family(),
                max_messages=task.max_messages,
                max_calls_per_message=task.max_calls_per_message,
                versions=sorted(versions[task.id]),
                default_fit=task.fit,
                kind=task.kind.name,
                offers=task.offers,
                fingerprint=self.task_fingerprint(task),
                has_splits=task.has_splits,
            )
            for task in self.tasks.values()
        ]

    def count(self, split: str) -> int:
        """How many rows a split lists, over all tasks."""
        return ROWS[_checked_split(split)] * len(self.tasks)

    def rows(
        self, split: str, start: int | None = 0, stop: int | None = None, *, task_id: str | None = None
    ) -> list[dict[str, Any]]:
        """A slice of a split, task by task. Each row is the options of a reset.

        Only the newest version of a task is listed, since an older one may train on the newest's test laws.
        """
        split = _checked_split(split)
        tasks = list(self.tasks.values()) if task_id is None else [self.task(task_id)]
        rows = []
        for index in range(ROWS[split] * len(tasks))[start:stop]:
            task, seed = tasks[index // ROWS[split]], index % ROWS[split]
            row = {"task_id": task.id, "task_version": task.version, "seed": seed, "split": split}
            rows.append(row | {"level": 1 + seed % task.levels} if task.levels else row)
        return rows

    def row(self, split: str, index: int) -> dict[str, Any]:
        if not 0 <= index < self.count(split):
            raise OptionsError(f"index must be from 0 to {self.count(split) - 1} in this split.")
        return self.rows(split, index, index + 1)[0]


class CachingRegistry(Registry):
    """Draws each world once, for work that resets to the same worlds many times."""

    def __init__(self, worlds: Path | str | None = None, secret: str = "") -> None:
        super().__init__(worlds, secret)
        self._cached_world = lru_cache(maxsize=_CACHED_WORLDS)(super().world)

    def world(self, options: ResetOptions) -> World:
        return self._cached_world(options)
