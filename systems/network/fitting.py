"""Fits the free constants of a claimed network to the agent's own experiments, with standard errors.

Misses are taken on a scale that is logarithmic well above the noise's floor, and constants move on such a
scale too. Both keep the problem close to linear far from its minimum.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...equations import Array, variables
from ...errors import MistakeError
from ...fitting.solver import Linearised, Solution, agrees, solve
from ..dice import uniforms
from ..instruments import Instrument
from ..kind import Fitted
from ..motion.fitting.constants import fit_report
from ..motion.fitting.sizes import typical_values
from ..motion.system.integrator import ComputeBudget, Tolerance
from ..motion.system.law import DURATION, SAMPLES
from ..system import Log
from .clamps import Clamps
from .conditions import Conditions
from .system import Network

MAX_CONSTANTS = 80
_REST_TIMES = (1.0, 3.0, 10.0, 30.0)
_WORK = 1.2e9
_WORK_AN_EVALUATION = 0.2e9  # So a start that cannot be followed leaves work for other starts.
_TOLERANCE = Tolerance(1e-3, steps=3000, is_relative=True, difference_error=1e-2)
_NUDGE = 1e-6
_LEAST_RELATIVE_NOISE, _LEAST_FLOOR = 1e-3, 1e-4  # Noiseless readings are weighted as if they had this much.
_LINEAR_BELOW = 0.02  # Of its start. A smaller constant moves on a linear scale, and so may change its sign.
_UNGUESSED = 0.7  # Where a constant without a guess starts.
# In a transient it is sized for these multiples of the typical levels, and this share of the duration.
_SIZING_LEVELS, _SIZING_SHARE = (0.1, 2.0), 0.5
_FARTHEST = 4.0  # The miss in log level of a value that cannot be followed.
_BRAKE = 3.0  # A step that changes a constant by a factor of e costs the square of this in chi-square.
# Each early stage fits a share of the readings, and pulls the constants to their starts with a weight.
_EARLY_STAGES, _EARLY_STEPS = ((0.4, 10.0), (0.7, 5.0), (1.0, 2.0)), 5
_STEPS, _ATTEMPTS = 40, 6
_SCATTER = 3.0  # Later attempts start up to this factor from the guesses.
_SAME_MINIMUM = 0.03


def with_rest(conditions: Conditions, runs: Sequence[Clamps]) -> list[Clamps]:
    """The runs, and in a steady cell one that disturbs nothing. That makes its rest a constraint."""
    return [*runs, *[Clamps({}, {}, [*conditions.initial], _REST_TIMES)] * conditions.is_steady]


@dataclass(frozen=True)
class _Problem:
    """Least squares in `places`, where a constant is its scale times the sinh of its place."""

    network: Network
    runs: Sequence[Clamps]
    readings: Array
    relative: float
    floor: float
    scales: Array
    budget: ComputeBudget

    def _scaled(self, levels: Array) -> Array:
        """Levels on a scale on which the noise has a standard deviation of 1."""
        return np.arcsinh(levels * self.relative / self.floor) / self.relative

    def linearised(self, places: Array) -> tuple[Array, Array]:
        """The misses, and the predictions' derivatives by each place."""
        variants = self.scales[:, None] * np.sinh(
            places[:, None] + _NUDGE * np.eye(len(places), len(places) + 1, 1)
        )
        own = ComputeBudget(allowed := min(self.budget.work, _WORK_AN_EVALUATION))
        courses = self.network.courses(self.runs, _TOLERANCE, own, variants)
        self.budget.work -= allowed - own.work
        predicted = self._scaled(self.network.measured(self.runs, courses))
        is_finite = np.isfinite(predicted).all(axis=0)
        misses = np.where(is_finite, self._scaled(self.readings) - predicted[0], _FARTHEST / self.relative)
        return misses, np.where(is_finite, predicted[1:] - predicted[0], 0.0) / _NUDGE

    def _model(self, places: Array, start: Array, pull: float = 0.0) -> Linearised:
        misses, jacobian = self.linearised(places[0])
        identity = np.eye(len(jacobian))
        # The brake's rows have no miss, so they only keep a constant from leaping on weak evidence.
        rows = np.hstack([jacobian, pull * identity, _BRAKE * identity])[None]
        misses = np.concatenate([misses, pull * (start - places)[0], np.zeros(len(jacobian))])[None]
        return Linearised(np.zeros((1, 0, misses.shape[1])), misses, lambda _: rows)

    def _until(self, horizon: float) -> "_Problem":
        """The same problem with only the readings up to that time."""
        runs = [each._replace(times=[time for time in each.times if time <= horizon]) for each in self.runs]
        is_kept = [time <= horizon for each in self.runs for _ in each.measure for time in each.times]
        return replace(self, runs=[each for each in runs if each.times], readings=self.readings[is_kept])

    def solved(self, start: Array) -> Solution:
        """Fit the early readings first, before a wrong guess has tipped the cell into another state.

        A fading pull to the start keeps a constant from straying to where no reading can bring it back.
        """
        places = first = np.arcsinh(start / self.scales)[None]
        times = [time for each in self.runs for time in each.times]
        for share, pull in _EARLY_STAGES:
            if self.budget.work <= 0:
                break  # No run can be followed any more, so the pull alone would undo the earlier stages.
            early = self._until(float(np.quantile(times, share)))
            places = solve(partial(early._model, start=first, pull=pull), places, _EARLY_STEPS).parameters
        return solve(partial(self._model, start=first), places, _STEPS)


def _starts(guesses: Array) -> Iterator[Array]:
    yield guesses
    yield from guesses * _SCATTER ** (2 * uniforms(b"starts", _ATTEMPTS - 1, len(guesses)) - 1)


def _search(problem: _Problem, guesses: Array) -> Solution:
    """The best minimum. It stops when noise explains the misses, two attempts agree, or work runs out."""
    found: list[Solution] = []
    for start in _starts(guesses):
        found = sorted([*found, problem.solved(start)], key=lambda each: each.chi_square[0])
        best, second, *_ = [*(each.chi_square[0] for each in found), np.inf]
        is_settled = agrees(best, len(problem.readings) - len(guesses)) or second < best * (1 + _SAME_MINIMUM)
        if is_settled or problem.budget.work <= 0:
            break
    return found[0]


def _sized(claim: Network, guesses: Mapping[str, float | None]) -> dict[str, float]:
    """The guesses, and for the other constants values that suit a transient's own levels and duration."""
    typical, duration = np.array([*claim.conditions.typical.values()]), claim.conditions.duration
    levels = typical[:, None, None] * np.linspace(*_SIZING_LEVELS, SAMPLES)
    sizes, _ = typical_values(claim.motion, {DURATION: np.array([duration * _SIZING_SHARE])}, levels, guesses)
    return {name: guesses[name] or size for name, size in zip(claim.constants, sizes.tolist(), strict=True)}


@np.errstate(all="ignore")
def fit_network(
    claim: Network, guesses: Mapping[str, float | None], log: Log, instrument: Instrument
) -> Fitted:
    """Fit the constants that `guesses` names, from any values there. Raises `MistakeError` if that fails."""
    used = {name for tree in claim.motion.sides.values() for name in variables(tree)}
    claim = claim.with_constants(
        {name: guess or _UNGUESSED for name, guess in guesses.items() if name in used}
    )
    if not (claim.conditions.is_steady or all(guesses.values())):
        claim = claim.with_constants(_sized(claim, guesses))
    if not claim.constants:
        return {"constants": {}, "errors": {}, "glitches": []}
    start, conditions = np.array([*claim.constants.values()]), claim.conditions
    resting = np.repeat([*conditions.initial.values()], len(_REST_TIMES) * conditions.is_steady)
    problem = _Problem(
        claim,
        with_rest(conditions, [*map(Clamps.of, log[0])]),
        np.concatenate([*log[1], resting]),
        max(instrument.facts.get("relative", 0.0), _LEAST_RELATIVE_NOISE),
        max(instrument.deviation(0.0), _LEAST_FLOOR * min(map(abs, conditions.typical.values()))),
        _LINEAR_BELOW * np.abs(start),
        ComputeBudget(_WORK),
    )
    (places,) = _search(problem, start).parameters
    misses, jacobian = replace(problem, budget=ComputeBudget(_WORK_AN_EVALUATION)).linearised(places)
    if not jacobian.any():
        raise MistakeError(
            "no_fit", "No constants were found at which its runs can be followed. Give starting guesses."
        )
    by_constant = jacobian / (problem.scales * np.cosh(places))[:, None]
    return fit_report([*claim.constants], problem.scales * np.sinh(places), misses, by_constant)
