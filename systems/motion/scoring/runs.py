"""The held-out runs that a claim is graded on.

A run is halved in length until a slight error in the constants would barely change it. This keeps chaos and
blow-ups out of the grade.
"""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ....equations import Array, Node, Num, Var, substitute
from ....equations.tree_utils import negated
from ....fitting.refit import name_numbers
from ...held_out import held_out_points
from ...world import World, WorldKey
from ..system.integrator import Tolerance
from ..system.law import DURATION, Motion
from ..system.lockstep import screening_runs

RUNS = 24
"""So many inside the ranges, and then as many beyond them."""
INSIDE, BEYOND = PARTS = slice(RUNS), slice(RUNS, None)
_TOLERANCE = 1e-6
_NUDGE = 1e-5  # The relative step of a finite difference.
# A "slip" moves every constant by `_SLIP` in its worst direction. It may cause a run an error of `_HARMLESS`.
_SLIP, _HARMLESS = 0.002, 0.04
_HALVINGS = 8
_LAW_WORK = 5e9  # A stiff law with many constants needs a far larger compute budget than any claim gets.


def tolerance_of(world: World[Motion]) -> Tolerance:
    """How accurately the law and a claim are integrated for grading."""
    return Tolerance(_TOLERANCE, is_relative=world.apparatus.spans_decades)


def lifted(law: Motion) -> Motion:
    """The law with each of its numbers as a named constant, a start of 0 too."""
    constants = dict(law.constants)

    def named(tree: Node) -> Node:
        tree, numbers = (Var("#"), {"#": 0.0}) if tree == Num(0.0) else name_numbers(tree, law.constants)
        own = {name: f"{name}.{len(constants)}" for name in numbers if name not in law.constants}
        constants.update({own[name]: numbers[name] for name in own})
        return substitute(tree, {old: Var(new) for old, new in own.items()})

    rates, starts = ({name: named(tree) for name, tree in each.items()} for each in (law.rates, law.starts))
    return replace(law, rates=rates, starts=starts, constants=constants)


def _with_shared_constants(law: Motion) -> Motion:
    """The lifted law with one constant for equal numbers, so that a slip breaks no conservation law."""
    law = lifted(law)
    first = {abs(value): name for name, value in reversed([*law.constants.items()])}
    shared: dict[str, Node] = {}
    for name, value in law.constants.items():
        same = Var(first[abs(value)])
        shared[name] = same if law.constants[same.name] == value else negated(same)
    constants = {name: value for name, value in law.constants.items() if name in first.values()}
    return replace(law.substituted(shared), constants=constants)


def units(law: Motion) -> Array:
    """What a constant's relative change is relative to. One of 0 moves as 1 would."""
    return np.array([value or 1.0 for value in law.constants.values()])


def _explored(law: Motion, points: dict[str, Array], tolerance: Tolerance) -> tuple[Array, Array, Array]:
    """Every variable's runs, their Jacobian by the constants' relative changes, and a slip's RMS miss."""
    count = len(law.constants)
    # Derivatives miss a run that a slip just tips over an edge, so a few whole slips are tried as well.
    signs = np.array([np.ones(count), (-1.0) ** np.arange(count)])
    moves = np.vstack([_NUDGE * np.eye(count + 1, count, -1), _SLIP * signs, -_SLIP * signs])
    table = np.array(list(law.constants.values())) + units(law) * moves
    constants = {name: table[:, index, None] for index, name in enumerate(law.constants)}
    runs = screening_runs(law, points, tolerance, _LAW_WORK, constants)
    states, *others = runs.swapaxes(0, 1)
    changes = np.array(others) - states
    jacobian = changes[:count] / _NUDGE
    worst = np.maximum(_SLIP * np.abs(jacobian).sum(axis=0), np.abs(changes[count:]).max(axis=0))
    return states, jacobian, np.sqrt((worst**2).mean(axis=2))


def deviations(world: World[Motion], values: Array) -> Array:
    relative, floor = world.noise_parts
    found: Array = np.hypot(floor, relative * values)
    return found


def _spread_and_movement(truth: Array, starts: Array) -> tuple[Array, Array]:
    """Each variable's RMS distance from its mean, and from its starts. The second is infinite if it is 0."""
    if not truth.shape[1]:
        return np.ones(len(truth)), np.full(len(truth), math.inf)
    movement = np.sqrt(((truth - starts[:, :, None]) ** 2).mean(axis=(1, 2)))
    return truth.std(axis=(1, 2)), np.where(movement > 0, movement, math.inf)


@dataclass(frozen=True, slots=True)
class GradedRuns:
    """Arrays run over (variable, run, sample). All but `hidden` hold the measured variables."""

    points: dict[str, Array]
    starts: Array
    truth: Array
    hidden: Array
    jacobian: Array
    """One such array for each of the law's constants."""
    is_safe: NDArray[np.bool_]
    """For each run, whether it counts."""

    def part(self, part: slice) -> NDArray[np.intp]:
        """The indices of the runs that count."""
        return np.arange(2 * RUNS)[part][self.is_safe[part]]

    def sizes(self, runs: NDArray[np.intp]) -> Array:
        """What each variable's misses count against, so that neither its mean nor its start earns much."""
        found: Array = np.minimum(*_spread_and_movement(self.truth[:, runs], self.starts[:, runs]))
        return found


@lru_cache(maxsize=32)
@np.errstate(all="ignore")
def _graded(key: WorldKey[Motion]) -> GradedRuns:
    world, tolerance = key.world, tolerance_of(key.world)
    law = world.law if world.law.constants else _with_shared_constants(world.law)
    points, count = held_out_points(world, RUNS), len(law.measured)
    starts = np.array([*law.initial(points).values()][:count])
    states, jacobian, slips = _explored(law, points, tolerance)
    truth, misses = states[:count], slips[:count]
    whole_movement: dict[int, Array] = {}
    for halvings in range(_HALVINGS + 1):
        is_safe = np.isfinite(misses + truth.sum(axis=2)).all(axis=0)
        for index, part in enumerate(PARTS):
            finite = np.arange(2 * RUNS)[part][is_safe[part]]
            spread, movement = _spread_and_movement(truth[:, finite], starts[:, finite])
            # The movement is that of the whole runs, or shortening would lower the limit with the misses.
            limits = _HARMLESS * np.minimum(spread, whole_movement.setdefault(index, movement))
            is_safe[finite] = (misses[:, finite] <= limits[:, None]).all(axis=0)
        if is_safe.all() or halvings == _HALVINGS:
            break
        points[DURATION][~is_safe] /= 2
        shorter = {name: each[~is_safe] for name, each in points.items()}
        states[:, ~is_safe], jacobian[:, :, ~is_safe], slips[:, ~is_safe] = _explored(law, shorter, tolerance)
    return GradedRuns(
        points, starts, truth.copy(), states[count:].copy(), jacobian[:, :count].copy(), is_safe
    )


def graded_runs(world: World[Motion]) -> GradedRuns:
    """The world's held-out runs. They are cached, since the fairness checks of a reset need them too."""
    return _graded(WorldKey.of(world))


def errors(misses: Array, against: Array) -> Array:
    """Each variable's RMS miss over its size. One value that is not finite makes it infinite."""
    rms = np.sqrt((misses**2).mean(axis=(1, 2))) if misses.size else np.zeros(len(misses))
    return np.where(rms == 0, 0.0, np.nan_to_num(rms / against, nan=math.inf, posinf=math.inf))
