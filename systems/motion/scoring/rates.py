"""Compares a claim's rates with the law's, once both are written in the same variables."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ....equations import Array, Node, Num, Values, evaluate, variables
from ....fitting.refit import name_numbers, refit
from ...dice import uniforms
from ...evidence import FORM_DRIFT
from ...formula.scoring.linear_algebra import rms
from ...formula.scoring.terms import Match, match_terms
from ...held_out import held_out_points
from ...world import World
from ..system.law import DURATION, TIME, Motion
from .equivalence import SAME_RUNS, UNSEEN
from .runs import graded_runs

_POINTS = 128
_POINTS_A_PULSE_PROBE = 4  # One point in so many follows the switches of the law, and one those of the claim.
_FIRST_FIT_POINTS = 48
_SAME_DEGREE = 1e-6
_TELLING_TIME = 1 / 8  # A difference in a rate shows if it moves a reading in this share of the longest run.


class Term(NamedTuple):
    """A term of the law, or the start of a hidden variable, as a claim has it."""

    variable: str
    """The variable whose rate or start it is in."""
    names: frozenset[str]
    """The variables, controls and time that it depends on."""
    ratio: float
    """The claim's coefficient over the law's. It is 0 if the term is missing."""
    shape: float
    """1 if all but its coefficient is right, falling to 0."""
    powers: Mapping[str, float]
    """The power of each hidden variable's scale that the ratio varies with, or NaN if there is none."""
    is_start: bool = False


def _times(world: World[Motion], claim: Motion, points: dict[str, Array]) -> Array:
    """A time in each run. A random one would miss a short pulse, so some lie midway between two switches."""
    draws = uniforms(world.key + b"times", 1, 2 * _POINTS)[0]
    times: Array = points[DURATION] * draws
    for first, motion in enumerate((world.law, claim)):
        if motion.tape.has_time_switches:
            runs = np.arange(first, len(times), _POINTS_A_PULSE_PROBE)
            switches = motion.switch_times({name: values[runs] for name, values in points.items()})
            for run, row in zip(runs, switches, strict=True):
                edges = [0.0, *row[np.isfinite(row)], points[DURATION][run]]
                stretch = int(draws[run] * (len(edges) - 1))
                times[run] = (edges[stretch] + edges[stretch + 1]) / 2
    return times


class Rates:
    """The law's rates at held-out points. Hidden variables take values from their `courses` at random."""

    def __init__(self, world: World[Motion], claim: Motion, courses: Mapping[str, Array]) -> None:
        self._world, self._law, self._courses = world, world.law, courses
        self.points = points = held_out_points(world, _POINTS)
        points[TIME] = _times(world, claim, points)
        draws = uniforms(world.key + b"hidden", len(courses), 2 * _POINTS) if courses else ()
        for (name, course), row in zip(courses.items(), draws, strict=True):
            points[name] = course[(row * len(course)).astype(int)]
        del points[DURATION]
        self._matches: dict[tuple[str, Node], Match] = {}

    def _truth(self, name: str) -> tuple[Array, dict[str, Array]]:
        """A true rate's values where it is finite, and those points."""
        truth = evaluate(self._law.rates[name], {**self.points, **self._law.constants})
        is_finite = np.isfinite(truth)
        return truth[is_finite], {each: values[is_finite] for each, values in self.points.items()}

    def _tolerance(self, name: str, truth: Array) -> float:
        """The least difference in a rate that shows. For a hidden variable it scales with its size."""
        world = self._world
        unseen = UNSEEN * world.noise / (_TELLING_TIME * world.input(DURATION).high)
        if name in self._law.observables:
            unseen = UNSEEN * world.noise
        elif name in self._law.starts:
            graded = graded_runs(world)
            unseen *= rms(self._courses[name]) / (rms(graded.truth[:, graded.is_safe]) or 1.0)
        return unseen + SAME_RUNS * rms(truth) or 1e-100

    def match(self, name: str, claim: Motion) -> Match:
        """The terms of one rate in the claim, which may lack that variable."""
        claimed = claim.rates.get(name, Num(0.0))
        if (name, claimed) not in self._matches:
            (truth, points), law = self._truth(name), self._law
            self._matches[name, claimed] = (
                match_terms(law.rates[name], law.constants, claimed, points, self._tolerance(name, truth))
                if truth.size
                else Match([], [], 0.0)
            )
        return self._matches[name, claimed]

    def _degree(self, tree: Node, name: str) -> float:
        """The degree to which a term is homogeneous in a variable, or NaN if it is not."""
        if name not in variables(tree):
            return 0.0
        values: Values = {**self.points, **self._law.constants}
        degrees = np.log2(evaluate(tree, {**values, name: 2 * self.points[name]}) / evaluate(tree, values))
        degrees = degrees[np.isfinite(degrees)]
        return float(degrees[0]) if degrees.size and np.ptp(degrees) < _SAME_DEGREE else math.nan

    def _start(self, name: str, claim: Motion) -> Term:
        law, powers = self._law, dict.fromkeys(self._law.starts, 0.0)
        if name not in claim.starts:
            return Term(name, frozenset(), 0.0, 0.0, powers, is_start=True)
        values: Values = {**self.points, **law.constants, TIME: 0.0}
        true, claimed = (evaluate(each.starts[name], values) for each in (law, claim))
        ratio, size = 1.0, rms(self._courses[name])
        # A start of 0 has no ratio, so it is judged against the variable's size.
        if true.any():
            ratio, powers[name] = float(claimed @ true / (true @ true)), 1.0
            size = rms(ratio * true)
        is_alike = rms(claimed - ratio * true) <= FORM_DRIFT * size
        return Term(name, frozenset(), ratio, float(is_alike), powers, is_start=True)

    def terms(self, claim: Motion) -> list[Term]:
        """Every visible term of the law, and every start."""
        law = self._law
        return [
            Term(
                name,
                frozenset(variables(tree)) - law.constants.keys(),
                ratio,
                shape,
                {each: (each == name) - self._degree(tree, each) for each in law.starts},
            )
            for name in law.rates
            for tree, ratio, shape in self.match(name, claim).terms
        ] + [self._start(name, claim) for name in law.starts]

    def _is_exact(self, true: Node, claimed: Node, points: Mapping[str, Array]) -> bool:
        tree, constants = name_numbers(true, self._law.constants)
        truth, target = evaluate(tree, {**points, **constants}), evaluate(claimed, points)
        found = refit(tree, points, constants, truth, target, _FIRST_FIT_POINTS + len(constants))
        return found.is_exact and bool((np.abs(found.change) <= FORM_DRIFT).all())

    def are_exact(self, claim: Motion) -> bool:
        """Whether the law's rates and starts are the claim's, once no constant has moved by over 25%."""
        law = self._law
        if not law.rates.keys() <= claim.rates.keys():
            return False
        starts = (self._start(name, claim) for name in law.starts)
        if not all(each.shape and abs(each.ratio - 1) <= FORM_DRIFT for each in starts):
            return False
        truths = ((name, *self._truth(name)) for name in law.rates)
        return all(
            self._is_exact(law.rates[name], claim.rates[name], points)
            for name, truth, points in truths
            if truth.size
        )
