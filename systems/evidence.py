"""The inputs of a grade: what the agent did (`Evidence`), and how near its claim is (`Measurement`)."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from ..equations import Node, to_text
from ..models import InsightKind
from .system import System

RECOVERY_ERROR = 0.05  # The largest relative error of a claim that recovers the law.
FULL_CREDIT_ERROR, NO_CREDIT_ERROR = 0.02, 1.0  # The ends of the standard scale of partial credit.
FORM_DRIFT = 0.25  # The largest relative error of a constant in a form that counts as right.
# These two are shares of the input's range.
THRESHOLD_TOLERANCE = 0.02  # How far off a recovered threshold may be.
THRESHOLD_RESOLUTION = 2.0**-18  # How finely the jump in a claim is located.


class Regime(NamedTuple):
    """Where a note says that a statement holds: its words, and the side (0 low, 1 high) of an input."""

    words: str
    input: str | None = None
    side: int | None = None


class Statement(NamedTuple):
    """One checkable statement from a note, such as "linear in α". A missing input or output means any."""

    kind: InsightKind
    input: str | None = None
    output: str | None = None
    regime: Regime | None = None
    doubtful: bool = False
    """Whether its note may have been misread."""

    @property
    def can_be_false(self) -> bool:
        """What fails over a whole regime may hold where the note said, so that is never false either."""
        return not (self.doubtful or self.regime)


@dataclass(frozen=True, slots=True)
class Evidence:
    """The episode's log: where the agent probed, what it noted, and whether it ended by `submit`."""

    probes: Sequence[Mapping[str, float]]
    statements: Sequence[Statement]
    submitted: bool
    confidence: float | None = None
    """The submit's probability that the law is recovered, if it stated one."""

    def noted(self, kind: str, name: str | None = None) -> bool:
        return any(each.kind == kind and name in (None, each.input) for each in self.statements)

    def probes_in(self, law: System, regime: int) -> list[Mapping[str, float]]:
        return [each for each in self.probes if law.regime_at(each) == regime]


class Credit(NamedTuple):
    """A share of some points, from 0 to 1, and in words why it is no more."""

    share: float
    cause: str = ""


@dataclass(frozen=True, slots=True)
class Measurement:
    """A claim's distance from the law. Errors are relative RMS errors in the worst output and regime."""

    r2_by_piece: list[list[float]]
    """For each output, for each regime."""
    inside_error: float
    beyond_error: float
    exact_form: bool
    is_finite: bool
    shows_jump: bool = False
    threshold_error: float = 0.0
    """As a share of the input's range: 0 if the law has no threshold, infinite if only the claim has none."""
    claimed_threshold: float | None = None
    near_form: bool = False
    """Whether the claim has the exact form, but for a difference that no reading could show."""
    beyond_errors: Sequence[float] = ()
    """For each output and regime, where they are told apart."""
    finding: str = ""
    """What the closing message says in place of R² and the errors."""

    def inside_share(self, credit: Callable[[float], float]) -> float:
        """The mean partial credit for the errors inside the ranges, against the law's spread."""
        return fmean(credit(math.sqrt(1 - r2)) for each in self.r2_by_piece for r2 in each)

    def beyond_share(self, credit: Callable[[float], float]) -> float:
        """The mean partial credit for the errors beyond the ranges."""
        return fmean(map(credit, self.beyond_errors or [self.beyond_error]))

    @property
    def shares(self) -> Mapping[str, float]:
        """The shares, from 0 to 1, of any components that were measured together with the errors."""
        return {}

    def cause(self, component: str) -> str:
        """Why a component lost points, in a kind where the usual words would mislead. Otherwise nothing."""
        return ""

    @property
    def r2(self) -> float:
        return sum(sum(each) / len(each) for each in self.r2_by_piece) / len(self.r2_by_piece)

    @property
    def accuracy(self) -> float:
        """R² in the worse regime, averaged over the outputs."""
        return sum(map(min, self.r2_by_piece)) / len(self.r2_by_piece)

    @property
    def extrapolation_error(self) -> float | None:
        return self.beyond_error if math.isfinite(self.beyond_error) else None

    @property
    def misses_threshold(self) -> bool:
        return self.threshold_error > THRESHOLD_TOLERANCE + THRESHOLD_RESOLUTION

    @property
    def is_close(self) -> bool:
        """Whether a submit of this claim recovers the law."""
        return max(self.inside_error, self.beyond_error) <= RECOVERY_ERROR and not self.misses_threshold


@dataclass(frozen=True)
class Support:
    """The law's own form fitted to the agent's readings, which shows whether they were enough to find it."""

    form: dict[str, str]
    """Each output's right side, in the names of `constants`."""
    constants: dict[str, float]
    errors: dict[str, float]
    """Standard errors, infinite where the readings say nothing."""
    trees: tuple[Node, ...]
    chi_square: float
    dof: int
    undetermined: list[str]
    """Constants that the readings leave open. With any, the held-out figures are those of one fit of many."""
    r2: float
    extrapolation_error: float | None
    would_recover: bool

    @property
    def equations(self) -> dict[str, str]:
        return {output: to_text(tree) for output, tree in zip(self.form, self.trees, strict=True)}


def error_credit(error: float) -> float:
    """1 for a small relative error and 0 for a large one. Between them, each halving gains the same."""
    if error <= FULL_CREDIT_ERROR:
        return 1.0
    if error < NO_CREDIT_ERROR:
        return math.log(error / NO_CREDIT_ERROR, FULL_CREDIT_ERROR / NO_CREDIT_ERROR)
    return 0.0


def linear_falloff(value: float, full_until: float, gone_at: float) -> float:
    """1 up to `full_until`, falling in a straight line to 0 at `gone_at`."""
    if value <= full_until:
        return 1.0
    return (gone_at - value) / (gone_at - full_until) if value < gone_at else 0.0
