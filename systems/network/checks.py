"""Fairness checks of a network. Their limits are part of the task's version."""

from collections.abc import Iterator
from statistics import fmean

import numpy as np

from ...equations import Array, evaluate
from ...fitting.clamp_designs import clamp_design
from ..evidence import error_credit
from ..motion.system.integrator import ComputeBudget, Tolerance
from ..world import World
from .clamps import Clamps
from .fitting import MAX_CONSTANTS, with_rest
from .scoring.influences import CLEAR, true_strengths
from .scoring.predictions import GradedClamps, graded_clamps, log_levels
from .system import Network

_NUDGE = 1e-6  # The relative step of a finite difference.
_SLOWEST_RETURN = 0.015  # A disturbance of rest dies away at this rate or faster.
_LEAST_TRACE = 1.5 * CLEAR  # Each regulator changes its target's log level by this much.
_LEAST_TESTS = 0.7  # The share of the graded clamps that must be far from a tipping point.
_LEAST_EXPECTED_CREDIT = 0.86  # For prediction, in a fit that is told the form. It makes a score of 0.91.
_SCREENING = Tolerance(1e-3, is_relative=True, difference_error=1e-2)
_SCREENING_WORK = 3e9
_SCREENED_EVERY = 2  # The errors are estimated on one in so many of the graded clamps.
_PRIOR_SPREAD = 1.0  # A constant that the readings leave open is taken to be off by this share.


def _slowest_return(law: Network) -> float:
    """The least rate at which a small disturbance of rest dies away. It is negative if one grows."""
    rest = np.array([*law.conditions.initial.values(), *law.hidden_rest])
    nudged = rest[:, None] * (1 + _NUDGE * np.eye(len(rest), len(rest) + 1, 1))
    values = {**dict(zip(law.motion.rates, nudged, strict=True)), **law.constants}
    rates = np.array([evaluate(each, values) for each in law.motion.rates.values()])
    jacobian = (rates[:, 1:] - rates[:, :1]) / (_NUDGE * rest)
    return -float(np.linalg.eigvals(jacobian).real.max()) if np.isfinite(jacobian).all() else -np.inf


def expected_errors(world: World[Network], graded: GradedClamps) -> Array:
    """Each output's error after par experiments and a fit that is told the form, by a linearised estimate."""
    law, count, conditions = world.law, len(world.law.constants), world.law.conditions
    variants = np.array([*law.constants.values()])[:, None] * (1 + _NUDGE * np.eye(count, count + 1, 1))
    design = clamp_design(conditions.species, law.regulators, world.par, conditions.duration)
    runs, budget = with_rest(conditions, [Clamps(**each) for each in design]), ComputeBudget(_SCREENING_WORK)
    readings = law.measured(runs, law.courses(runs, _SCREENING, budget, variants))
    relative, floor = world.noise_parts
    rows = np.nan_to_num((readings[1:] - readings[0]) / _NUDGE / np.hypot(relative * readings[0], floor))
    covariance = np.linalg.pinv(rows @ rows.T + np.eye(count) / _PRIOR_SPREAD**2, rtol=0, hermitian=True)
    logs = log_levels(conditions, law.courses(graded.runs, _SCREENING, budget, variants))
    slopes = np.moveaxis(logs[:, 1:] - logs[:, :1], 1, -1) / _NUDGE
    return graded.errors(np.abs(((slopes @ covariance) * slopes).sum(axis=3)))


def _faults_of_rest(world: World[Network]) -> Iterator[str]:
    if not _slowest_return(world.law) >= _SLOWEST_RETURN:
        yield "its rest is not stable."
    found = true_strengths(world)
    if any(max(found[each], found[each._replace(sign=-each.sign)]) < _LEAST_TRACE for each in found):
        yield "a mechanism leaves no clear trace under any clamp."


@np.errstate(all="ignore")
def _faults_of_tests(world: World[Network]) -> list[str]:
    graded = graded_clamps(world)
    sample = graded.every(_SCREENED_EVERY)
    if not sample.is_graded.any():
        return ["no output responds to any graded experiment, so nothing can earn points."]
    if graded.counts.any(axis=0).mean() < _LEAST_TESTS:
        return ["too many graded runs tip over or drift out of phase. A shorter duration may help."]
    if len(world.law.constants) > MAX_CONSTANTS:
        return [f"it has over {MAX_CONSTANTS} constants, which is more than one fit takes."]
    if (
        not fmean(map(error_credit, expected_errors(world, sample)[sample.is_graded]))
        >= _LEAST_EXPECTED_CREDIT
    ):
        return [f"{world.par} experiments cannot pin it down, even given its form."]
    return []


def unfairness(world: World[Network]) -> Iterator[str]:
    """Yield the first reason why a world is unfair, if there is one. The cheaper checks come first."""
    with np.errstate(all="ignore"):
        fault = next(_faults_of_rest(world), None) if world.law.conditions.is_steady else None
    yield from [fault] if fault else _faults_of_tests(world)
