"""The tasks on offer, and the way from a reset's options to one world."""

from collections.abc import Mapping
from dataclasses import replace
from hashlib import pbkdf2_hmac
from pathlib import Path
from typing import Any

from ..errors import OptionsError, WorldFileError, quoted
from ..models import SPLITS, ResetOptions, Split, TaskInfo
from . import broken, drift, force, harmonic, named, open
from .base import Task, World
from .dice import Dice, digest
from .fairness import unfairness
from .files import read_world_file, world_files

# New tasks go at the end, so that no row of a split changes its index.
BUILT_IN = (
    harmonic.TASK,
    drift.TASK,
    broken.TASK,
    force.TASK,
    named.TASK,
    open.TASK,
)
ROWS: Mapping[Split, int] = {"train": 10_000, "validation": 200, "test": 1_000}
_SHARES: tuple[Split, ...] = ("train", "train", "train", "validation", "test")
_MAX_DRAWS = 5000


def split_of(world: World) -> Split:
    """The one split that may hold a world. No seed or secret has a say in it."""
    return Dice(digest("split", world.identity or world.law.identity)).pick(_SHARES)


def _checked_split(split: str) -> Split:
    for known in SPLITS:
        if known == split.strip().casefold():
            return known
    raise OptionsError(f"Unknown split {quoted(split)}. The splits are {', '.join(SPLITS)}.")


class Registry:
    """The built-in tasks, and a task for each world file in the folder `worlds`."""

    def __init__(self, worlds: Path | str | None = None, secret: str = "") -> None:
        self.tasks: dict[str, Task] = {task.id: task for task in BUILT_IN}
        self.warnings: list[str] = []
        self._secret = secret.strip()
        # The fingerprint is public, so it is made slow to test guesses against.
        self.fingerprint = (
            pbkdf2_hmac("sha256", digest(self._secret), b"science_env", 100_000, 8).hex()
            if self._secret
            else None
        )

        for path in [] if worlds is None else world_files(Path(worlds)):
            self._add(path)

    def _add(self, path: Path) -> None:
        blueprint = read_world_file(path)
        if blueprint.file.id in self.tasks:
            raise WorldFileError(f"{path}: there is already a task with the id {blueprint.file.id}.")
        self.tasks[blueprint.file.id] = blueprint.task()
        self.warnings += [f"{path}: {warning}" for warning in blueprint.warnings()]

    def task(self, task_id: str) -> Task:
        task = self.tasks.get(task_id.strip().casefold())
        if task is None:
            raise OptionsError(f"Unknown task_id {quoted(task_id)}. The tasks are {', '.join(self.tasks)}.")
        return task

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
            if not (task.screened and any(unfairness(world))):
                return world
        raise OptionsError(f"{task.id} has no fair world in the split {options.split}.")

    def world(self, options: ResetOptions) -> World:
        """The world that the options name, under the names that their prior shows."""
        task = self.task(options.task_id)
        if options.task_version not in (None, task.version):
            raise OptionsError(f"{task.id} has version {task.version}, not {quoted(options.task_version)}.")
        if options.reference:
            world = replace(task.reference(), key=digest(task.id, task.version, "reference"))
        elif options.seed is None:
            raise OptionsError("A world is named by a seed, or by reference.")
        else:
            world = self._drawn(task, options)
        return world.anonymous() if task.named and options.prior == "none" else world

    def infos(self) -> list[TaskInfo]:
        return [
            TaskInfo(
                task_id=task.id,
                version=task.version,
                name=task.name,
                difficulty=task.difficulty,
                description=task.description,
                max_steps=task.max_steps,
                rubric={str(name): points for name, points in task.rubric.items()},
                levels=list(range(1, task.levels + 1)),
                default_prior=task.default_prior,
                splits=dict(ROWS),
                family=task.family(),
                max_messages=task.max_messages,
                max_calls_per_message=task.max_calls_per_message,
            )
            for task in self.tasks.values()
        ]

    def count(self, split: str) -> int:
        """How many rows a split lists, over all tasks."""
        return ROWS[_checked_split(split)] * len(self.tasks)

    def rows(
        self, split: str, start: int | None = 0, stop: int | None = None, *, task_id: str | None = None
    ) -> list[dict[str, Any]]:
        """A slice of a split, task by task. Each row is the options of a reset."""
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
