"""`System`: a noise-free map from settings to readings. The hidden law and the agent's claim are both one."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeAlias

import numpy as np
from pydantic import BaseModel, Field

from ..equations import Array, Names, Node, Num, Op, to_mathml, to_text
from ..errors import OptionsError
from ..models import Form
from .apparatus import Output
from .dice import digest, rounded

Probe: TypeAlias = Mapping[str, float]
"""The settings of one experiment."""
Log: TypeAlias = tuple[Sequence[Probe], Sequence[Sequence[float]]]
"""The agent's own probes, and the reading of each."""

_SHOWN_DIGITS = 6


def _shortened(node: Node) -> Node:
    if isinstance(node, Op):
        return Op(node.name, tuple(map(_shortened, node.args)))
    if isinstance(node, Num) and math.isfinite(node.value) and abs(node.value) not in (math.pi, math.e):
        return Num(rounded(node.value, _SHOWN_DIGITS))
    return node


class Typeset(BaseModel):
    """One equation, ready to show."""

    output: str
    read_as: str = Field(description="The right side in sympy syntax, with every digit.")
    mathml: str | None = Field(description="With six digits a number. Null if it cannot be typeset.")

    @classmethod
    def of(cls, left: str, tree: Node) -> Self:
        return cls(output=left, read_as=to_text(tree), mathml=to_mathml(_shortened(tree), left))


class System(ABC):
    """A subclass supplies `at` and `written`. One that serves as a law also has `kind` and `constants`."""

    __slots__ = ()

    kind: ClassVar[Any]
    """Its `Kind`, which `kind_of` gives with its type. A built-in system gets it from its `kind.py`."""

    if TYPE_CHECKING:
        # This is for the type checker alone, so that a subclass may make it a field or a property.
        @property
        def constants(self) -> Mapping[str, float]: ...

    @abstractmethod
    def at(self, point: Mapping[str, float]) -> list[float]:
        """The true reading at a probe: each output's values in turn, with NaN where there is none."""

    @abstractmethod
    def written(self, names: Names) -> dict[str, str]:
        """The system as equations with numbers for constants, as a map from left side to right side."""

    def at_each(self, points: Sequence[Mapping[str, float]]) -> list[list[float]]:
        """`at` for several settings. Override it where that is quicker together."""
        return [self.at(point) for point in points]

    def over(self, output: int, points: Mapping[str, Array]) -> Array:
        """One output at every point that the arrays broadcast to. Override it where arrays are quicker."""
        grid = np.broadcast(*points.values())
        values = [self.at(dict(zip(points, map(float, point), strict=True)))[output] for point in grid]
        return np.reshape(values, grid.shape)

    def actual_probe(self, asked: Probe, earlier: Sequence[Probe]) -> Probe:
        """The experiment that is run when one is asked for. A table of data gives its nearest unused row."""
        return asked

    def observed(self, probe: Probe, earlier: Sequence[Probe]) -> list[float]:
        """What an experiment gives the instrument to read. A table of data gives its next replicate."""
        return self.at(probe)

    def regime_at(self, point: Mapping[str, float]) -> int | None:
        """The index of the regime that holds at a point, or None if the system has only one."""
        return None

    def covers(self, output: int) -> bool:
        """Whether it predicts that output. A hypothesis may leave an output out."""
        return True

    def typeset(self, names: Names) -> list[Typeset]:
        """Its equations for display. By default they are plain text."""
        return [
            Typeset(output=left, read_as=right, mathml=None) for left, right in self.written(names).items()
        ]

    def fingerprint(self, names: Names) -> bytes:
        """A hash that differs for any two systems that differ, in their form or in a number."""
        return digest(repr(self.written(names)))

    @property
    def source(self) -> str:
        """Any code that defines it and that `written` cannot show. It enters its task's fingerprint."""
        return ""

    @property
    def weight(self) -> int:
        """Roughly how many bytes of data it holds, besides its equations."""
        return 0

    @property
    def identity(self) -> str:
        """A text that equal laws of one family share. It decides their split."""
        return repr(sorted(self.constants.values()))

    def form(self, outputs: tuple[Output, ...]) -> Form | None:
        """The law with its constants left unknown, if the `full` prior can tell it."""
        return None

    def renamed(self, inputs: Mapping[str, str]) -> Self:
        """The same system with other names for its inputs, and with constants whose names say nothing."""
        raise OptionsError("This task's quantities cannot be renamed, so it has no prior none.")


@dataclass(frozen=True, slots=True)
class NoClaim(System):
    """The claim of an agent that has made none."""

    outputs: int

    def at(self, point: Mapping[str, float]) -> list[float]:
        return [math.nan] * self.outputs

    def written(self, names: Names) -> dict[str, str]:
        return {}

    def covers(self, output: int) -> bool:
        return False
