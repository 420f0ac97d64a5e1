"""From a claim and its evidence to points. Each component is a share, from 0 to 1, of its points."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from ..universes import Task, World
from ..universes.base import Component
from .accuracy import RECOVERY_ERROR, THRESHOLD_TOLERANCE, Measurement, measure
from .claim import Claim, Evidence
from .insights import insight_credit, was_varied
from .jumps import RESOLUTION
from .structure import effect, interaction, kinds_of, sweep

_WORTHLESS_ERROR = 0.25
_WORTHLESS_THRESHOLD = 0.10
_TOKEN_SHARE = 0.1  # an interaction this much smaller than the law's shows nothing
_IDLE_SHARE = 0.02  # an input that moves the claim this little is irrelevant to it
_EARNED_OUTRIGHT = frozenset({"r2", "r2_below", "r2_above", "extrapolation"})


def _falling(value: float, full_until: float, gone_at: float) -> float:
    if value <= full_until:
        return 1.0
    return (gone_at - value) / (gone_at - full_until) if value < gone_at else 0.0


@dataclass(frozen=True, slots=True)
class Grade:
    task: Task
    world: World
    claim: Claim
    evidence: Evidence
    measured: Measurement

    @property
    def recovered(self) -> bool:
        return self.evidence.submitted and self.measured.is_close

    def components(self) -> dict[str, float]:
        """The points. All but R² and extrapolation are multiplied by accuracy, so saying so earns nothing."""
        points, accuracy = {}, self.measured.accuracy
        with np.errstate(all="ignore"):
            for name, weight in self.task.rubric.items():
                worth = weight if name in _EARNED_OUTRIGHT else weight * accuracy
                points[str(name)] = round(worth and worth * _SHARES[name](self), 6)
        return points

    def noted(self, kind: str, name: str | None = None) -> bool:
        return any(each.kind == kind and name in (None, each.input) for each in self.evidence.statements)

    def probes_in(self, regime: int) -> list[Mapping[str, float]]:
        edge = self.world.law.threshold
        return [each for each in self.evidence.probes if edge and (each[edge.input] >= edge.value) == regime]


def _form(grade: Grade) -> float:
    return grade.measured.exact_form and (grade.recovered or not grade.task.form_needs_recovery)


def _efficiency(grade: Grade) -> float:
    world, evidence = grade.world, grade.evidence
    return evidence.submitted and _falling(len(evidence.probes), world.par, world.probe_budget)


def _coupling(grade: Grade) -> float:
    world, first = grade.world, grade.world.inputs[0].name
    if grade.claim.noted_coupling or grade.noted("interaction"):  # noqa: SIM102
        if all(was_varied(grade.evidence.probes, each) for each in world.inputs):
            return 1.0
    for claimed, true in zip(grade.claim.trees, world.law.trees, strict=True):
        shown, real = (np.abs(interaction(sweep(world, tree, first))).max() for tree in (claimed, true))
        if shown > _TOKEN_SHARE * real:
            return 1.0
    return 0.0


def _transition(grade: Grade) -> float:
    claim = grade.claim
    is_claimed = grade.measured.shows_jump or claim.noted_transition or claim.threshold is not None
    return (is_claimed or grade.noted("threshold")) and all(grade.probes_in(side) for side in (0, 1))


def _threshold(grade: Grade) -> float:
    error = grade.measured.threshold_error
    return _transition(grade) * _falling(error, THRESHOLD_TOLERANCE + RESOLUTION, _WORTHLESS_THRESHOLD)


def _irrelevant_input(grade: Grade) -> float:
    """The claim ignores just what the lower regime ignores, or a note with evidence names just that."""
    world = grade.world
    law = world.law.filled(world.law.regimes[0][0])
    sweeps = {name: sweep(world, law, name) for name in world.names.inputs}
    idle = {name for name, table in sweeps.items() if "irrelevant" in kinds_of(table)}
    limit = _IDLE_SHARE * max(np.abs(effect(table)).max() for table in sweeps.values())
    shown = {
        name for name in sweeps if np.abs(effect(sweep(world, grade.claim.trees[0], name))).max() <= limit
    }
    noted = {name for name in sweeps if grade.noted("irrelevant", name)}
    return idle == shown or (
        idle == noted and all(was_varied(grade.probes_in(0), world.input(name)) for name in idle)
    )


_SHARES: Mapping[Component, Callable[[Grade], float]] = {
    "r2": lambda grade: grade.measured.r2,
    "r2_below": lambda grade: grade.measured.r2_by_piece[0][0],
    "r2_above": lambda grade: grade.measured.r2_by_piece[0][-1],
    "extrapolation": lambda grade: _falling(grade.measured.beyond_error, RECOVERY_ERROR, _WORTHLESS_ERROR),
    "form": _form,
    "coupling": _coupling,
    "transition": _transition,
    "threshold": _threshold,
    "irrelevant_input": _irrelevant_input,
    "efficiency": _efficiency,
    "insight": lambda grade: insight_credit(grade.world, grade.evidence),
}


def grade(task: Task, world: World, claim: Claim, evidence: Evidence) -> Grade:
    return Grade(task, world, claim, evidence, measure(world, claim.trees, claim.threshold))
