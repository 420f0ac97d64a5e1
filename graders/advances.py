"""Step rewards: an advance on the score, computed from the agent's own readings and never from the law."""

import math
from collections.abc import Sequence
from itertools import repeat

EXPERIMENT_CAP = 0.04
PREDICTION_CAP = 0.06
FOR_SUBMITTING = 0.01  # under grading 2, for a claim that is finite
_PER_PREDICTION = 0.01
_NEAR = 0.15  # of the ranges


def novelty(place: Sequence[float], earlier: Sequence[Sequence[float]]) -> float:
    """From 0 on an earlier probe to 1 far from all of them. Places are scaled to the unit cube."""
    nearest = min(map(math.dist, repeat(place), earlier)) if earlier else math.inf
    return 1 - math.exp(-((nearest / _NEAR) ** 2))


def skill(predicted: float, reading: float, mean: float) -> float:
    """1 for an exact prediction, and 0 from half the miss of guessing zero or the mean reading."""
    allowed = min(abs(reading), abs(reading - mean)) / 2
    miss = abs(predicted - reading)
    return 1 - miss / allowed if miss < allowed else 0.0


class Advances:
    """Pays for experiments, within the two caps."""

    __slots__ = ("_for_experiments", "_for_predictions", "_par")

    def __init__(self, par: int) -> None:
        self._par = par
        self._for_experiments = self._for_predictions = 0.0

    def pay(self, novelty: float, skill: float) -> int:
        """The reward for one experiment, in millionths, given how well the latest hypothesis predicted it."""
        experiment = min(EXPERIMENT_CAP * novelty / self._par, EXPERIMENT_CAP - self._for_experiments)
        prediction = min(_PER_PREDICTION * novelty * skill, PREDICTION_CAP - self._for_predictions)
        self._for_experiments += experiment
        self._for_predictions += prediction
        # Rounded down, so that the sum stays within the caps.
        return max(0, math.floor((experiment + prediction) * 1e6))
