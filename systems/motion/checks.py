"""Fairness checks: whether an honest player could find a law of motion within the noise and the budget.

Expected errors come from the Fisher information of the runs, so that a better fitter never changes a world.
The limits are part of every screened task's version.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import combinations_with_replacement

import numpy as np

from ...equations import Array, Num, Values, evaluate, substitute
from ..dice import uniforms
from ..world import World, WorldKey
from .scoring.runs import INSIDE, PARTS, RUNS, GradedRuns, deviations, errors, graded_runs
from .system.integrator import Tolerance
from .system.law import DURATION, SAMPLES, TIME, Motion
from .system.lockstep import screening_runs

_ROUGH, _WORK = Tolerance(1e-4), 1e9
_CORNERS = 16  # Runs from the ends of the ranges and from 0, which must all be finite.
_LOW_END_BELOW, _HIGH_END_FROM = 0.4, 0.6  # A draw between these two sets an input to 0.
_MIN_SIZE = 10.0  # Each measured variable must move by this multiple of the noise.
_MAX_CARRIED = 0.6  # The largest share of a variable's variance that one run may carry.
# The expected errors of a fit that is told the form and has par runs.
_MAX_EXPECTED_ERROR = 0.015  # In its predictions. Recovery needs 0.05.
_MAX_CONSTANT_ERROR = 0.08  # In each constant. The exact form needs 0.25.
# The least error from freezing a hidden variable, from dropping a term, and from having nothing hidden.
_MIN_HIDDEN_EFFECT, _MIN_TERM_EFFECT, _MIN_UNEXPLAINED = 0.25, 0.06, 0.15
_FADINGS_A_RUN = 4  # A transient that imitates a hidden variable decays so many times in the longest run.
_RIDGE, _RELATIVE_RIDGE = 1e-6, 1e-12


def _error(graded: GradedRuns, misses: Array) -> float:
    """The worst relative error over the variables, inside and beyond the ranges."""
    return max(float(errors(misses[:, runs], graded.sizes(runs)).max()) for runs in map(graded.part, PARTS))


def _shape_faults(world: World[Motion], graded: GradedRuns) -> Iterator[str]:
    for name, size in zip(world.law.measured, graded.sizes(graded.part(INSIDE)), strict=True):
        if size < _MIN_SIZE * world.noise:
            yield f"{name} moves by only {size:.2g}, against noise of {world.noise:g}."
    for runs in map(graded.part, PARTS):
        truth = graded.truth[:, runs]
        squares = ((truth - truth.mean(axis=(1, 2), keepdims=True)) ** 2).sum(axis=2)
        for name, row in zip(world.law.measured, squares, strict=True):
            if row.max() > _MAX_CARRIED * row.sum():
                yield f"one graded run carries most of the variance of {name}."


def _covariance(world: World[Motion], graded: GradedRuns) -> Array:
    """The covariance of the constants' relative errors, after a fit to par runs spread over the ranges."""
    inside = graded.part(INSIDE)
    noise = deviations(world, graded.truth[:, inside])
    rows = (graded.jacobian[:, :, inside] / np.maximum(noise, 1e-100)).reshape(len(graded.jacobian), -1)
    information = rows @ rows.T * (world.par / len(inside))
    ridge = _RIDGE + _RELATIVE_RIDGE * information.diagonal()
    return np.asarray(np.linalg.inv(information + np.diag(ridge)), dtype=np.float64)


def _undetermined(world: World[Motion], graded: GradedRuns) -> Iterator[str]:
    spread = _covariance(world, graded)
    for name, row, variance in zip(world.law.constants, spread, spread.diagonal(), strict=False):
        # The runs' change when this constant is 0 and the others make up for it as well as they can.
        loss = np.tensordot(row / variance, graded.jacobian, 1)
        if variance > _MAX_CONSTANT_ERROR**2:
            yield f"{world.par} runs cannot pin down {name}."
        elif name in world.law.coefficients and _error(graded, loss) < _MIN_TERM_EFFECT:
            yield f"the law can be recovered without the term of {name}."
    variances = (graded.jacobian * np.tensordot(spread, graded.jacobian, 1)).sum(axis=0)
    if _error(graded, np.sqrt(np.abs(variances))) > _MAX_EXPECTED_ERROR:
        yield f"{world.par} runs cannot predict it beyond the ranges, even given its form."


def _idle_hidden(world: World[Motion], graded: GradedRuns) -> Iterator[str]:
    law = world.law
    if law.starts and _unexplained(world, graded) < _MIN_UNEXPLAINED:
        yield "rates without hidden variables come too near to it."
    for name in law.starts:
        frozen = replace(law, rates={**law.rates, name: Num(0.0)})
        misses = screening_runs(frozen, graded.points, _ROUGH, _WORK)[: len(law.measured), 0] - graded.truth
        if _error(graded, misses) < _MIN_HIDDEN_EFFECT:
            yield f"holding the hidden variable {name} at its start changes little."


def _unexplained(world: World[Motion], graded: GradedRuns) -> float:
    """The largest share of a measured rate that no claim without hidden variables could well give.

    Such a claim stands here as the rate with them frozen, any cubic, and a quadratic that fades with time.
    """
    law, runs = world.law, graded.is_safe
    states = {name: np.repeat(values[runs], SAMPLES) for name, values in graded.points.items()}
    states[TIME] = states.pop(DURATION) * np.tile(np.arange(1, SAMPLES + 1) / SAMPLES, runs.sum())
    courses = np.concatenate([graded.truth, graded.hidden])[:, runs].reshape(len(law.rates), -1)
    states |= zip(law.rates, courses, strict=True)
    fading = np.exp(-_FADINGS_A_RUN * states[TIME] / world.input(DURATION).high)
    shown = [states[name] for name in world.names.inputs if name != DURATION]
    factors = [np.ones_like(fading), *((each - each.mean()) / each.std() for each in shown)]
    library = [a * b * c for a, b, c in combinations_with_replacement(factors, 3)]
    library += [a * b * fading for a, b in combinations_with_replacement(factors, 2)]
    shares = []
    values: Values = {**states, **law.constants}
    for tree in (law.rates[name] for name in law.measured):
        rate = evaluate(tree, values)
        frozen = evaluate(substitute(tree, law.starts), values)
        basis = np.linalg.qr(np.nan_to_num(np.array([*library, frozen])).T)[0]
        shares.append(float(np.linalg.norm(rate - basis @ (rate @ basis)) / np.linalg.norm(rate)))
    return max(shares)


def _edge_faults(world: World[Motion]) -> Iterator[str]:
    # Agents like the ends of a range and 0, which random starts never hit.
    table = uniforms(b"corners", len(world.inputs), _CORNERS)
    points = {}
    for each, draws in zip(world.inputs, table, strict=True):
        middle = 0.0 if each.low < 0 < each.high else each.low
        points[each.name] = np.where(
            draws < _LOW_END_BELOW, each.low, np.where(draws < _HIGH_END_FROM, middle, each.high)
        )
    points[DURATION][:] = world.input(DURATION).high
    if not np.isfinite(screening_runs(world.law, points, _ROUGH, _WORK)).all():
        yield "a run from an end of the ranges, or from 0, is not finite."


def _faults(world: World[Motion]) -> Iterator[str]:
    yield from _edge_faults(world)
    graded = graded_runs(world)
    if not graded.is_safe.all():
        yield "some graded runs are not finite, or hang on the constants' last digits however short they are."
    if min(len(graded.part(part)) for part in PARTS) >= RUNS / 2:
        for check in (_shape_faults, _undetermined, _idle_hidden):
            yield from check(world, graded)


@lru_cache(maxsize=256)
@np.errstate(all="ignore")
def _first_fault(key: WorldKey[Motion]) -> str | None:
    """The first reason, if any. It is cached, since trainers and replicas reset to one world often."""
    return next(_faults(key.world), None)


def unfairness(world: World[Motion]) -> Iterator[str]:
    """The reasons why a world is unfair, the cheapest to find first. A fair world has none."""
    if first := _first_fault(WorldKey.of(world)):
        yield first
        with np.errstate(all="ignore"):
            others = list(_faults(world))[1:]
        yield from others
