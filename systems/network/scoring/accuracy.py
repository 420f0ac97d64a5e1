"""Measures a claimed network: each species' error under unseen clamps, and its influences."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from ...evidence import FULL_CREDIT_ERROR, RECOVERY_ERROR, Measurement, error_credit
from ...system import System
from ...world import World
from ..system import Network
from .influences import Tally, tally
from .predictions import graded_clamps, log_levels, tolerance_of

PREDICTION, INFLUENCES = "prediction", "influences"
RUBRIC: Mapping[str, float] = {PREDICTION: 0.55, INFLUENCES: 0.35, "efficiency": 0.10, "calibration": 0.0}
_WELL_PREDICTED = 0.1
_EXACT = 1e-3  # Integration and rounded constants leave a smaller error.


@dataclass(frozen=True, slots=True, kw_only=True)
class NetworkMeasurement(Measurement):
    """Its errors inside and beyond are both the mean of the species' errors."""

    errors: Mapping[str, float]
    influences: Tally

    @property
    def shares(self) -> dict[str, float]:
        prediction, counts = fmean(map(error_credit, self.errors.values())), self.influences
        # If the law has no influence, an empty claim would have them all right.
        return {PREDICTION: prediction, INFLUENCES: counts.f1 * (1.0 if counts.found else prediction)}

    def cause(self, component: str) -> str:
        if component == INFLUENCES:
            return _counted(self.influences)
        worst = max(self.errors, key=self.errors.__getitem__)
        largest = f"the largest error is {self.errors[worst]:.1%}, in {worst}"
        return f"{largest}, and {FULL_CREDIT_ERROR:.0%} earns it all" if component == PREDICTION else ""

    @property
    def is_close(self) -> bool:
        return self.inside_error <= RECOVERY_ERROR and not (
            self.influences.missed or self.influences.invented
        )


def _counted(counts: Tally) -> str:
    return f"influences: {counts.found} found, {counts.missed} missed and {counts.invented} invented"


def _finding(errors: Mapping[str, float], counts: Tally) -> str:
    """It names species and counts influences, and never names a mechanism."""
    well = ", ".join(name for name, error in errors.items() if error <= _WELL_PREDICTED) or "no species"
    return (
        f"a mean error of {fmean(errors.values()):.1%}; of the {len(errors)} species that respond, {well} "
        f"predicted within {_WELL_PREDICTED:.0%}; {_counted(counts)}"
    )


@np.errstate(all="ignore")
def measure(world: World[Network], claim: System) -> NetworkMeasurement:
    graded, network = graded_clamps(world), claim if isinstance(claim, Network) else None
    claimed = np.full_like(graded.levels, np.nan)
    if network and graded.runs:
        claimed = log_levels(network.conditions, network.courses(graded.runs, tolerance_of(network))[:, 0])
    found = graded.errors((claimed - graded.levels) ** 2).tolist()
    by_output = zip(world.law.outputs, found, graded.is_graded, strict=True)
    # Where nothing responds there is nothing to discover, so no claim earns anything.
    errors = {name: error for name, error, counts in by_output if counts} or dict.fromkeys(
        world.law.outputs, 1.0
    )
    counts, mean, is_same = tally(world, network), fmean(errors.values()), max(errors.values()) <= _EXACT
    return NetworkMeasurement(
        [[1 - min(1.0, error) ** 2] for error in errors.values()],
        mean,
        mean,
        exact_form=is_same,
        near_form=is_same,
        # A run that cannot be followed has the largest loss of a test, so the errors stay finite.
        is_finite=network is not None,
        finding=_finding(errors, counts),
        errors=errors,
        influences=counts,
    )
