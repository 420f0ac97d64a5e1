"""Stepwise selection of one species' terms, with the other species' courses taken as given.

A score test screens every term that could be added, and only the most promising are fitted.
"""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from ...equations import Array
from ...fitting.solver import Linearised, inverse_gram, solve
from .courses import Courses, follow
from .terms import Rate, Shape, Term, terms_of

_FLOOR = 0.15  # A miss counts as a share of the reading plus this share of the resting level.
_LEAST_MISS = 0.02  # Interpolation leaves misses of this share, so a closer fit is no better.
_PENALTY = 6.0  # For each constant, in twice the log likelihood.
_ADDED, _SWAPPED = 6, 2  # How many screened terms are fitted as an addition, and in place of each term.
_MOVES, _FIT_STEPS = 4, 8
_NUDGE = 1e-5
_BRAKE = 0.03  # It keeps a constant from leaping on weak evidence.
_SMALLEST, _LARGEST = 1e-3, 1e3  # Of a constant.


class RateSearch:
    """Searches for the rate of `target`, among sums of the `shapes` with at most `most_constants`."""

    def __init__(self, courses: Courses, target: str, shapes: Sequence[Shape], most_constants: int) -> None:
        self._courses, self._target, self._most_constants = courses, target, most_constants
        runs = np.isfinite(courses.readings[target]).any(axis=1)
        self._levels = {name: each[runs] for name, each in courses.levels.items()}
        self._starts = courses.starts[target][runs]
        self._is_read = np.isfinite(courses.readings[target][runs])
        self._readings = courses.readings[target][runs][self._is_read]
        self._weights = 1 / (np.abs(self._readings) + _FLOOR * courses.rest[target])
        self._library = {
            term: np.array([*product(*term.guesses(courses.rest))])
            for term in terms_of(shapes, target, [*courses.rest])
        }
        self._changes = np.concatenate([self._change(*each) for each in self._library.items()])

    @np.errstate(all="ignore")
    def _change(self, term: Term, guesses: Array) -> Array:
        """What the term adds to the rate beyond what it adds at rest, as (guess, run, step)."""
        resting = {name: np.array(level) for name, level in self._courses.rest.items()}
        now, at_rest = (
            term.at(levels, guesses.T[:, :, None, None])
            * (-levels[self._target] if term.shape.is_loss else 1)
            for levels in (self._levels, resting)
        )
        change: Array = now - at_rest
        return change

    def _followed(self, start: Array, production: Array, decay: Array) -> Array:
        """The weighted values at the readings."""
        values: Array = follow(start, production, decay, self._courses.steps)[..., self._is_read]
        return values * self._weights

    def _linearised(self, rates: Sequence[Rate], logs: Array) -> tuple[Array, Array]:
        """Each rate's misses at these logarithms of its constants, and its predictions' derivatives."""
        count = logs.shape[1]
        variants = np.exp(logs[:, :, None] + _NUDGE * np.eye(count, count + 1, 1))
        production, decay = np.empty((2, len(rates), count + 1, *self._is_read.shape))
        for at, rate in enumerate(rates):
            varied = Rate(rate.terms, variants[at, :, :, None, None])
            production[at], decay[at] = varied.flows(self._levels)
            production[at] += self._courses.basal(self._target, varied)
        predicted = self._followed(self._starts, production, decay)
        return self._readings * self._weights - predicted[:, 0], (
            predicted[:, 1:] - predicted[:, :1]
        ) / _NUDGE

    def _best_fit(self, rates: Sequence[Rate]) -> Rate:
        """Fit them all, and return the one with the least information criterion."""
        sizes = np.array([len(each.constants) for each in rates])
        start, count = np.zeros((len(rates), sizes.max())), len(self._readings)
        for row, rate in zip(start, rates, strict=True):
            row[: len(rate.constants)] = np.log(rate.constants)
        brakes = np.tile(_BRAKE * np.eye(sizes.max()), (len(rates), 1, 1))

        def models(logs: Array) -> Linearised:
            misses, jacobian = self._linearised(rates, logs)
            # The solver takes misses in units of their noise.
            misses = np.hstack([misses, np.zeros_like(logs)]) / _LEAST_MISS
            rows = np.concatenate([jacobian, brakes], axis=2) / _LEAST_MISS
            return Linearised(np.zeros((len(rates), 0, misses.shape[1])), misses, lambda _: rows)

        fits = solve(models, start, _FIT_STEPS, (np.log([_SMALLEST]), np.log([_LARGEST])))
        criteria = count * np.log(np.maximum(fits.chi_square / count, 1.0)) + _PENALTY * sizes
        best = int(criteria.argmin())
        return Rate(rates[best].terms, np.exp(fits.parameters[best, : sizes[best]]))

    def _extended(self, rate: Rate, count: int) -> list[Rate]:
        """The rate with each of the `count` further terms that promise most."""
        (misses,), (jacobian,) = self._linearised([rate], np.log(rate.constants)[None])
        decay = np.broadcast_to(rate.flows(self._levels)[1], self._is_read.shape)
        effects = self._followed(np.zeros_like(self._starts), self._changes, decay)
        effects -= effects @ jacobian.T @ inverse_gram(jacobian) @ jacobian
        coefficients = np.nan_to_num(effects @ misses / (effects**2).sum(axis=1), posinf=0.0)
        gains = np.maximum(coefficients, 0.0) * (effects @ misses)
        found, end = [], 0
        for term, guesses in self._library.items():
            own = slice(end, end := end + len(guesses))
            at = int(gains[own].argmax())
            is_allowed = term not in rate.terms and len(rate.constants) + term.size <= self._most_constants
            if is_allowed and gains[own][at] > 0:
                constants = np.array([*rate.constants, coefficients[own][at], *guesses[at, 1:]])
                found.append((gains[own][at], Rate((*rate.terms, term), constants)))
        return [each for _, each in sorted(found, key=lambda each: -each[0])[:count]]

    def _neighbours(self, rate: Rate) -> Iterator[Rate]:
        """The rate itself, and with a term added, dropped or replaced."""
        yield rate
        yield from self._extended(rate, _ADDED)
        for term, own in rate.parts():
            yield (
                less := Rate(
                    tuple(each for each in rate.terms if each != term), np.delete(rate.constants, own)
                )
            )
            yield from self._extended(less, _SWAPPED)

    @np.errstate(all="ignore")
    def improved(self, rate: Rate) -> Rate:
        """Take the best move from the rate, for as long as one changes its terms."""
        if not self._readings.size:
            return rate
        rate = self._best_fit([rate])
        for _ in range(_MOVES):
            before, rate = rate, self._best_fit([*self._neighbours(rate)])
            if set(rate.terms) == set(before.terms):
                break
        return rate
