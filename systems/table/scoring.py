"""Grades a claim on held-out rows, between the error of a constant and the best that can be expected."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ...equations import Node, Op, variables
from ...fitting.forms import fit_trees
from ...fitting.readings import Readings
from ...models import Experiment, Observation
from ..evidence import Measurement, Support, linear_falloff
from ..formula.scoring.support import supported
from ..formula.system import Claim
from ..world import World
from .scatter import rms, scatter_residuals
from .system import Rows, Table

TOLERANCE = 1.5  # An error of up to this multiple of the best earns everything.
_FINEST = 1e-3  # No error under this share of a constant's is asked for, however exact the rows are.
# Brevity counts fully from the first of these shares of the points for the errors, and not under the second.
_ACCURATE, _INACCURATE = 0.85, 0.6
BASE_SYMBOLS, SYMBOLS_AN_INPUT = 8, 4  # Without a reference, a brief claim is no longer than this.
_SPARE_SYMBOLS = 1.25  # With one it may be longer by this factor, as the same law in another arrangement is.
_ARITHMETIC = frozenset({"add", "mul", "neg", "div", "pow"})
_CACHED_TABLES = 16


class Scale(NamedTuple):
    """The RMS errors that credit runs between, for one output in one part of the held-out rows."""

    best: float
    constant: float

    @property
    def full(self) -> float:
        """The largest error that earns everything. It stays clear of a constant's."""
        return min(TOLERANCE * self.best, math.sqrt(self.best * self.constant))

    def credit(self, error: float) -> float:
        """Each halving of the error gains the same. Where a constant is the best, nothing can be earned."""
        if max(error, self.best) >= self.constant:
            return 0.0
        return math.log(self.constant / max(error, self.full)) / math.log(self.constant / self.full)


class Scales(NamedTuple):
    inside: Scale
    beyond: Scale
    scatter: float
    """The error of local regression inside the ranges, which needs no law."""


@lru_cache(maxsize=_CACHED_TABLES)
def scales_of(table: Table) -> list[Scales]:
    """For each output. The reference sets the best error, unless it is no better than a constant."""
    rows = Rows.joined(table.inside, table.beyond, table.visible)
    cuts = np.cumsum([len(table.inside.x), len(table.beyond.x)])
    values = table.compared(rows.y)
    inside, beyond, visible = np.split(values, cuts)
    spread = inside.std(axis=0)
    # An end that happens to lie at the mean must not make a good claim look no better than a constant.
    constant = np.array([spread, np.maximum(spread, rms(beyond - visible.mean(axis=0)))])
    local = np.split(scatter_residuals(table.places(rows.x), values), cuts)[:2]
    best = scatter = np.array([rms(each) for each in local])
    if table.refitted:
        own = np.array([rms(table.misses(table.refitted, each)) for each in (table.inside, table.beyond)])
        best = np.where(own < constant, own, scatter)
    # Nobody is expected to extrapolate better than they interpolate.
    best = np.maximum.accumulate(np.maximum(best, _FINEST * constant))
    near, far = (map(Scale, best[part].tolist(), constant[part].tolist()) for part in range(2))
    return list(map(Scales, near, far, scatter[0].tolist()))


def symbols(tree: Node) -> int:
    """A formula's length: its numbers, inputs and functions. The numbers of one sum or product count once."""
    if not isinstance(tree, Op) or not variables(tree):
        return 1
    varying = [each for each in tree.args if variables(each)]
    return (tree.name not in _ARITHMETIC) + (len(varying) < len(tree.args)) + sum(map(symbols, varying))


def _allowed_symbols(table: Table, output: int) -> float:
    if table.refitted:
        return math.ceil(_SPARE_SYMBOLS * symbols(table.refitted.trees[output]))
    return BASE_SYMBOLS + SYMBOLS_AN_INPUT * len(table.axes)


@dataclass(frozen=True, slots=True)
class TableMeasurement(Measurement):
    """Its errors are shares of a constant's."""

    shares: dict[str, float] = field(default_factory=dict)
    causes: dict[str, str] = field(default_factory=dict)

    @property
    def is_close(self) -> bool:
        return self.shares["inside"] == self.shares["beyond"] == 1

    def cause(self, component: str) -> str:
        return self.causes.get(component, "")


def _multiple(errors: Sequence[float], scales: Sequence[Scale]) -> str:
    worst = max(error / (scale.best or math.inf) for error, scale in zip(errors, scales, strict=True))
    return f"{worst:.3g} times" if worst < 1000 else "over 1000 times"


def _relative(errors: Sequence[float], scales: Sequence[Scale]) -> list[float]:
    pairs = zip(errors, scales, strict=True)
    return [error / scale.constant if scale.constant else math.inf for error, scale in pairs]


@np.errstate(all="ignore")
def measure(table: Table, claim: Claim) -> TableMeasurement:
    near_scales, far_scales, _ = zip(*scales_of(table), strict=True)
    near, far = (rms(table.misses(claim, rows)).tolist() for rows in (table.inside, table.beyond))
    inside, reached = list(map(Scale.credit, near_scales, near)), list(map(Scale.credit, far_scales, far))
    # Otherwise a constant that suits a flat end would earn without any experiment.
    beyond = list(map(min, inside, reached))
    accurate = [
        1 - linear_falloff(fmean(pair), _INACCURATE, _ACCURATE) for pair in zip(inside, beyond, strict=True)
    ]
    lengths = list(map(symbols, claim.trees))
    brief = [min(1.0, _allowed_symbols(table, output) / each) for output, each in enumerate(lengths)]
    near_text, far_text = _multiple(near, near_scales), _multiple(far, far_scales)
    causes = {
        "inside": f"the error inside the range is {near_text} the best that can be expected",
        "beyond": f"the error beyond the range is {far_text} the best that can be expected",
        "brevity": f"the claim has {sum(lengths)} numbers, inputs and functions, which is more than it needs",
    }
    if all(each.best >= each.constant for each in near_scales):
        causes["inside"] = "the held-out rows are all scatter"
    if beyond == inside != reached:
        causes["beyond"] = "it earns no larger a share than the error inside the range does"
    if min(accurate) <= min(brief):
        causes["brevity"] = "it counts only for an accurate claim"
    relative = _relative(near, near_scales)
    return TableMeasurement(
        [[1 - min(1.0, each) ** 2] for each in relative],
        max(relative),
        max(_relative(far, far_scales)),
        exact_form=False,
        is_finite=math.isfinite(max(*near, *far)),
        finding=f"its error is {near_text} the best expected inside the range, and {far_text} beyond",
        shares={
            "inside": fmean(inside),
            "beyond": fmean(beyond),
            "brevity": fmean(np.multiply(accurate, brief)),
        },
        causes=causes,
    )


def support(world: World[Table], opening: Observation, log: Sequence[Experiment]) -> Support | None:
    """The reference fitted to an agent's readings, if there is one."""
    if not (reference := world.law.refitted):
        return None
    fit = fit_trees(reference.regimes[0], Readings.of(opening, log), reference.constants)
    return supported(reference.form(world.outputs), fit, measure(world.law, Claim(fit.trees)))
