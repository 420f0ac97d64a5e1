"""`Blueprint`: a parsed world file, from which worlds are drawn. Each kind of file has a subclass.

Making one is quick, so that a folder of many files starts quickly. All slow work waits for `verify`.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from pydantic import BaseModel

from ...systems import Kind, System, World, kind_of
from ...systems.dice import Dice, digest
from ...systems.panels import Panel
from ..base import STANDARD_RUBRIC, Task
from .document import Document
from .schema import TaskFields

_Law = TypeVar("_Law", bound=System)


def _stated(value: object) -> object:
    """A file's entries without the fields that are at their defaults, which a later release may add to."""
    if isinstance(value, BaseModel):
        fields = type(value).model_fields
        return {name: _stated(each) for name, each in value if each != fields[name].default}
    return {name: _stated(each) for name, each in value.items()} if isinstance(value, dict) else value


class Link(NamedTuple):
    """A field that names another file, whose content enters the task's fingerprint."""

    field: str
    name: str
    max_bytes: int


class Blueprint(ABC, Generic[_Law]):
    """A subclass is made from a `Document`, and raises `WorldFileError` if a field is wrong."""

    kind: ClassVar[Kind[Any, Any]]
    samples: ClassVar[int]
    """How many worlds are drawn to look for unfairness."""
    rubric = STANDARD_RUBRIC
    fit = False

    def __init__(
        self, document: Document, file: TaskFields, max_steps: int, link: Link | None = None
    ) -> None:
        self.document, self.file, self.max_steps, self._link = document, file, max_steps, link
        self._link_hash = sha256(document.linked(*link)[1]).hexdigest() if link else ""

    @property
    def par(self) -> int:
        """Two thirds of the possible experiments."""
        return max(1, 2 * (self.max_steps - 1) // 3)

    def _linked_file(self) -> tuple[Path, bytes]:
        """The linked file. It is read again when needed, so that a folder's are not all in memory."""
        assert self._link
        path, data = self.document.linked(*self._link)
        if sha256(data).hexdigest() != self._link_hash:
            raise self.document.fault(
                (self._link.field,), f"{path} has changed since this process started. Restart it"
            )
        return path, data

    @abstractmethod
    def _prepare(self) -> None:
        """Do the slow work that drawing needs. Raises `WorldFileError` if no world could be played."""

    @abstractmethod
    def _drawn(self, dice: Dice) -> World[_Law]: ...

    @abstractmethod
    def _reference(self) -> World[_Law]: ...

    @property
    @abstractmethod
    def has_splits(self) -> bool:
        """Whether seeds draw enough different worlds. It is asked before `verify`, so it must be quick."""

    def advice(self) -> Iterator[str]:
        """Suggestions for improving the file."""
        return iter(())

    @cached_property
    def _prepared(self) -> None:
        self._prepare()

    def verify(self) -> None:
        """Raises `WorldFileError` if no world could be played. The work is done once."""
        return self._prepared

    def draw(self, dice: Dice, level: int = 0) -> World[_Law]:
        self.verify()
        return self._drawn(dice)

    def reference(self) -> World[_Law]:
        self.verify()
        return self._reference()

    def warnings(self) -> list[str]:
        """Why its worlds would be unfair, from a sample of them."""
        worlds = (replace(self.draw(Dice(key)), key=key) for key in self._sample_keys)
        counts = Counter(reason for world in worlds for reason in set(kind_of(world).unfairness(world)))
        return [f"In {n} of {self.samples} sampled worlds, {reason}" for reason, n in sorted(counts.items())]

    @property
    def _sample_keys(self) -> list[bytes]:
        return [digest("sample", index) for index in range(self.samples)]

    def panels(self) -> list[Panel]:
        """Plots of the reference world, for `science-env check`."""
        world = self.reference()
        graded = {each.name: each.graded_range for each in world.inputs}
        return kind_of(world).compare(world.apparatus, graded, {}, world.law).panels

    def task(self) -> Task:
        return Task(
            id=self.file.id,
            version=self.file.version,
            name=self.file.id,
            difficulty="custom",
            description=self.file.setting or "A law from a world file.",
            max_steps=self.max_steps,
            draw=self.draw,
            reference=self.reference,
            rubric=self.rubric,
            declared_kind=self.kind,
            fit=self.fit,
            named=True,
            screened=False,
            has_splits=self.has_splits,
            # As it was read, so that comments and layout do not count. The order of names decides the draws.
            source=repr(_stated(self.file)) + self._link_hash,
        )
