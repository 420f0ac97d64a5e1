"""What is graded: a claim, and the evidence gathered for it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..equations import Node, Num
from ..models import InsightKind

NO_CLAIM = Num(math.nan)


@dataclass(frozen=True, slots=True)
class Claim:
    """A tree for each output; `NO_CLAIM` where the agent gave none."""

    trees: tuple[Node, ...]
    threshold: float | None = None
    noted_transition: bool = False
    noted_coupling: bool = False


class Statement(NamedTuple):
    """An insight. Without an input or output, it is about any of them."""

    kind: InsightKind
    input: str | None = None
    output: str | None = None


@dataclass(frozen=True, slots=True)
class Evidence:
    """The episode's log: where the agent probed, what it noted, and whether it ended by `submit`."""

    probes: Sequence[Mapping[str, float]]
    statements: Sequence[Statement]
    submitted: bool
