"""All that one clue may be a sign of: many guesses at its departure, each fitted to the readings.

Each guess is fitted to its own noisy copy of the readings and drawn toward its own random start, so that
together they are as unsure as the readings leave them.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from ...equations import Array
from ...fitting.solver import Linearised, solve
from .guesses import HEIGHT, PLACE, STEEPNESS, Guesses, J, P
from .patterns import CONTOURS, Pattern, Route

STRIKING = 8.0  # standard deviations
_LEEWAY = np.array([np.inf, 3.0, 0.7, 0.7, 0.7, 0.7])  # how far each number may stray from its random start
_SIZE, _KEPT, _VOTERS = 96, 32, 32
_STEPS = 4
_SOFT = 3.0  # standard deviations, from which on a miss pulls less
_CONSTANT_COST = 4.0
_TAKEN_COST = 30.0
_TEMPER = 6.0


class Target(NamedTuple):
    """The readings, less the theory and all else that is known."""

    x: Array
    y: Array
    sigma: Array
    wild: Array
    """The chi-square that it costs to call each a glitch."""


class Swarm:
    def __init__(
        self, clue: Array, size: float, patterns: Sequence[Pattern], luck: np.random.Generator
    ) -> None:
        self.clue, self._size, self._luck = clue, size, luck
        self._by_parts: dict[tuple[int, Route], list[Pattern]] = {}
        for each in patterns:
            self._by_parts.setdefault((each.contour, each.route), []).append(each)
        self._families, self._allowed = list(self._by_parts.values()), set(patterns)
        self._guesses, self._numbers = self._drawn([self._any_pattern() for _ in range(_KEPT)])
        self.scores = np.zeros(_KEPT)
        self.voters = self._guesses, self._numbers
        """A sample of the guesses by their odds, with the best first."""

    def _any_pattern(self) -> Pattern:
        family = self._families[int(self._luck.random() * len(self._families))]
        return family[int(self._luck.random() * len(family))]

    def _varied(self, pattern: Pattern) -> Pattern:
        """Perhaps with one part of another pattern: its contour, its height, or its argument."""
        other, choice = self._any_pattern(), self._luck.random()
        own = pattern.inputs[: len(pattern.route.powers)]
        spare = tuple(each for each in self._luck.permutation(len(self.clue)).tolist() if each not in own)
        if choice < 0.2:
            varied = pattern._replace(contour=other.contour)
        elif choice < 0.4:
            varied = pattern._replace(height=other.height, inputs=own + spare[: other.height != 0])
        elif choice < 0.65:
            count, scaled = len(other.route.powers), pattern.inputs[len(own) :]
            order = [*self._luck.permutation(own).tolist(), *(each for each in spare if each not in scaled)]
            varied = pattern._replace(route=other.route, inputs=(*order[:count], *scaled))
        else:
            return pattern
        needed = len(varied.route.powers) + (varied.height != 0)
        return varied if len(varied.inputs) == needed and varied in self._allowed else pattern

    def _drawn(self, patterns: list[Pattern]) -> tuple[Guesses, Array]:
        """Guesses that pass through the clue, and know nothing else."""
        luck, count = self._luck, len(patterns)
        contours = [CONTOURS[each.contour] for each in patterns]
        is_sharp = np.array([each.is_sharp for each in contours])
        guesses = Guesses(self.clue, patterns, np.where(is_sharp, luck.choice([-1.0, 1.0], count), 1.0))
        numbers = luck.choice([-1.0, 1.0], (count, 6)) * luck.uniform(0.3, 1.8, (count, 6))
        numbers[:, PLACE] = luck.uniform(*np.array([each.clues for each in contours]).T)
        numbers[:, STEEPNESS] = luck.normal(np.where(is_sharp, 3.6, 2.0), np.where(is_sharp, 0.8, 0.3))
        numbers[:, HEIGHT] = self._size / guesses.curve(numbers[:, PLACE, None])[:, 0]
        return guesses, numbers

    def _brood(self, hits: Array) -> tuple[Guesses, Array, Array]:
        """The best so far, variations and strangers: where each starts, and what it is drawn toward."""
        luck = self._luck
        parents = [*range(_KEPT), *self._sampled(_KEPT)]
        patterns = [self._guesses.patterns[each] for each in parents]
        patterns[_KEPT:] = [
            *map(self._varied, patterns[_KEPT:]),
            *(self._any_pattern() for _ in range(_SIZE - 2 * _KEPT)),
        ]
        guesses, anchors = self._drawn(patterns)
        guesses.sides[: len(parents)] = self._guesses.sides[parents]
        starts = anchors.copy()
        is_inherited = luck.random((len(parents), 6)) < np.repeat([1.0, 0.75], _KEPT)[:, None]
        starts[: len(parents)] = np.where(is_inherited, self._numbers[parents], anchors[: len(parents)])
        # A narrow ridge has no slope to follow from afar, so some start on one through readings that show it.
        weights = luck.random((_SIZE, hits.shape[1])) < luck.random((_SIZE, 1))
        is_aligned = (np.arange(_SIZE) >= _KEPT) & (luck.random(_SIZE) < 0.6)
        starts[is_aligned, J:P] = guesses.aligned(starts, hits, weights.astype(float))[is_aligned]
        curve = guesses.curve(starts[:, PLACE, None])[:, 0]
        starts[_KEPT:, HEIGHT] = (self._size / curve)[_KEPT:]
        return guesses, np.nan_to_num(starts, posinf=0.0, neginf=0.0), anchors

    def _sampled(self, count: int) -> list[int]:
        odds = np.exp(-(self.scores - self.scores[0]) / _TEMPER)
        return list(self._luck.choice(len(odds), count, p=odds / odds.sum()))

    def learn(self, target: Target, taken: Collection[Pattern] = ()) -> None:
        """One generation. Patterns that are `taken` by other clues are less likely."""
        guesses, starts, anchors = self._brood(target.x[:, np.abs(target.y) > STRIKING * target.sigma])
        copies = target.y + target.sigma * self._luck.normal(size=(_SIZE, len(target.y)))
        copies[0], anchors[0] = target.y, starts[0]
        is_open_ended = np.array([CONTOURS[each.contour].clues[1] > 3 for each in guesses.patterns])[:, None]
        leeway = _LEEWAY * np.where(is_open_ended, [1, 4, 1, 1, 1, 1], 1)
        pulls = np.eye(6) / leeway[:, None, :]

        def models(numbers: Array) -> Linearised:
            values, slopes = guesses.at(numbers, target.x, with_slopes=True)
            misses = (copies - values) / (_SOFT * target.sigma)
            slopes = slopes / (target.sigma * np.sqrt(1 + misses * misses))[:, None]
            residuals = np.hstack([_SOFT * np.arcsinh(misses), (anchors - numbers) / leeway])
            rows = np.concatenate([slopes, pulls], axis=2)
            return Linearised(np.zeros((_SIZE, 0, residuals.shape[1])), residuals, lambda _: rows)

        numbers = solve(models, starts, _STEPS).parameters
        misses = (target.y - guesses.at(numbers, target.x)[0]) / target.sigma
        scores = np.fmin(misses * misses, target.wild + np.log1p(np.abs(misses))).sum(axis=1)
        scores = np.nan_to_num(scores + self._oddness(guesses, numbers), nan=1e9, posinf=1e9)
        scores += [_TAKEN_COST * (each in taken) for each in guesses.patterns]
        best = np.argsort(scores, kind="stable")[:_KEPT].tolist()
        self._guesses, self._numbers, self.scores = guesses.only(best), numbers[best], scores[best]
        voters = [0, *self._sampled(_VOTERS - 1)]
        self.voters = self._guesses.only(voters), self._numbers[voters]

    def _oddness(self, guesses: Guesses, numbers: Array) -> Array:
        """What it costs to state a guess: its inputs, its constants, and numbers that no world would have."""
        layout = guesses.layout
        free = layout[:, [1, 2, 4]].sum(axis=2)
        parts = free.sum(axis=1) + np.count_nonzero(layout, axis=(1, 2)) / 2
        exponents = (free * np.maximum(0, np.abs(numbers[:, J:]) - 2.5) ** 2).sum(axis=1)
        steepness = np.maximum(0, numbers[:, STEEPNESS] - 5) ** 2
        tallness = np.maximum(0, np.log(np.abs(numbers[:, HEIGHT] / self._size)) - 2.5) ** 2
        oddness: Array = _CONSTANT_COST * parts + 10 * (exponents + steepness + tallness)
        return oddness

    @property
    def steep_inputs(self) -> Array:
        """For each input, the share of the voters that have it in their argument."""
        shares: Array = self.voters[0].is_in_argument.mean(axis=0)
        return shares

    def votes(self, x: Array) -> Array:
        """Each voter's value at each point."""
        guesses, numbers = self.voters
        return np.nan_to_num(guesses.at(numbers, x)[0], posinf=0.0, neginf=0.0)
