"""What an agent has to work with. It holds no law, so whatever is made from it gives none away."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..equations import Names
from ..fitting.axes import Axis
from ..models import Form, Range

if TYPE_CHECKING:
    from .kind import Kind

GREEK_INPUTS = ("α", "β", "γ", "δ", "ε", "ζ", "η", "θ", "κ", "λ")


@dataclass(frozen=True)
class Input(Axis):
    """A control: the settings that may be probed, and the stretches outside them that are graded too."""

    beyond: tuple[Range, ...] = ()
    unit: str = ""
    meaning: str = ""

    def __post_init__(self) -> None:
        super().__post_init__()
        for stretch in self.beyond:
            self.over(*stretch)  # refuses one that does not suit the scale

    @cached_property
    def graded_range(self) -> Range:
        ends = [self.low, self.high, *(end for stretch in self.beyond for end in stretch)]
        return min(ends), max(ends)


@dataclass(frozen=True, slots=True)
class Output:
    name: str
    unit: str = ""
    meaning: str = ""


def greek_outputs(count: int) -> tuple[Output, ...]:
    return (Output("ω"),) if count == 1 else tuple(Output(f"ω_{index + 1}") for index in range(count))


@dataclass(frozen=True)
class Apparatus:
    """The controls, what is measured, and the budget. One that only reads claims needs no budget."""

    kind: "Kind[Any, Any]"
    inputs: tuple[Input, ...]
    outputs: tuple[Output, ...]
    max_steps: int = 0
    par: int = 0
    max_probes: int | None = None
    setting: str = ""
    parameters: Mapping[str, Range] = field(default_factory=dict)
    parameter_form: Form | None = None
    """The equations that `parameters` are the constants of."""
    given: Mapping[str, Any] = field(default_factory=dict)
    """What else the agent starts with, such as a standing theory. It joins the observation's `metadata`."""

    @classmethod
    def of(
        cls,
        kind: "Kind[Any, Any]",
        ranges: Mapping[str, Range],
        outputs: list[str],
        metadata: Mapping[str, Any] | None = None,
    ) -> "Apparatus":
        """From what an observation shows."""
        given = metadata or {}
        return cls(
            kind, Input.told(ranges, given.get("inputs", {})), tuple(map(Output, outputs)), given=given
        )

    @cached_property
    def names(self) -> Names:
        return Names(tuple(each.name for each in self.inputs), tuple(each.name for each in self.outputs))

    @cached_property
    def ranges(self) -> dict[str, Range]:
        return {each.name: (each.low, each.high) for each in self.inputs}

    @cached_property
    def scales(self) -> dict[str, dict[str, Any]]:
        """`metadata.inputs`: what there is to say of each input besides its range."""
        return {each.name: each.facts for each in self.inputs if each.facts}

    @property
    def probe_budget(self) -> int:
        """The most experiments that leave a step to submit."""
        return self.max_probes or self.max_steps - 1

    def with_unknowns(self, names: Iterable[str]) -> "Apparatus":
        """One that reads these names as further inputs, to show an equation in unknown constants."""
        return replace(self, inputs=(*self.inputs, *(Input(name, -math.inf, math.inf) for name in names)))

    def input(self, name: str) -> Input:
        return next(each for each in self.inputs if each.name == name)
