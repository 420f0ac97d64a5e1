"""From readings to departures: a lead for each clue, with a swarm of guesses at what it means."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...equations import Array, Node, Op
from ...fitting.forms import FormFit, fit_trees, read_form
from ...fitting.optimum import Effort
from ..base import Verdict
from ..bench import Bench
from ..verdicts import conclude
from .casebook import Casebook
from .patterns import every_pattern, patterns_in
from .probing import doubt
from .swarm import STRIKING, Swarm, Target

SHOWING = 5.0  # standard deviations
_WILD, _WILD_CLUE = 16.0, 300.0  # the chi-square of a glitch, and of denying the clue itself
_FIRST_STRIDE, _LONGEST_STRIDE, _GROWTH = 0.06, 2.0, 6.0  # in the logarithms of the settings
MOST_DEPARTURES = 3
SURE = 0.04  # the doubt that is borne where a probe would cost points
_MATERIAL = 0.05  # the error at which a departure is not recovered
_UNDERRATED = 1.5  # a swarm's doubt, by about this factor
_BEST_CHANCE = 0.95
_HANDFUL = 5
_MUSINGS = 8  # generations, where no new reading comes between them


@dataclass
class Lead:
    row: int
    swarm: Swarm
    probes: int = 0
    foreseen: int = 0
    """How many of its latest readings the best guess predicted."""
    doubt: float = 1.0
    stride: float = _FIRST_STRIDE

    @property
    def is_settled(self) -> bool:
        return self.foreseen > 1 and self.doubt < _MATERIAL

    def note(self, distance: float, *, is_on_it: bool, is_foreseen: bool) -> None:
        self.probes += 1
        self.foreseen = self.foreseen + is_on_it if is_foreseen else 0
        stride = max(self.stride, _GROWTH * distance) if is_on_it else min(self.stride, distance / 2)
        self.stride = min(_LONGEST_STRIDE, max(_FIRST_STRIDE / 2, stride))


class Investigation:
    """Each lead is fitted to what the other leads and the zero leave unexplained."""

    def __init__(self, bench: Bench) -> None:
        self._bench, self._book = bench, Casebook(bench)
        self._ends = bench.readings.low, bench.readings.high
        self._luck = np.random.default_rng(0)
        self._leads: list[Lead] = []
        names = self._book.names
        self._told = patterns_in(next(read_form(bench.told, names))[0], names.inputs) if bench.told else []

    def _account(self, x: Array, but: Lead | None = None) -> tuple[Array, Array]:
        """What the other leads expect at the points, and the variance of that."""
        total, variance = np.zeros((2, x.shape[1]))
        for votes in (each.swarm.votes(x) for each in self._leads if each is not but):
            total, variance = total + votes[0], variance + np.mean((votes - votes[0]) ** 2, axis=0)
        return total, variance

    def _zero(self) -> tuple[Array, Array, NDArray[np.bool_]]:
        """The zero, its variance, and the readings that showed it."""
        book = self._book
        expected, variance = self._account(book.x)
        is_quiet = (np.abs(expected) < 3 * book.sigma) & (variance < book.sigma**2)
        return *book.zero(book.differences - expected, is_quiet), is_quiet

    def _learn(self, lead: Lead, generations: int = 1) -> None:
        book, (offsets, unsteadiness, _) = self._book, self._zero()
        others, variance = self._account(book.x, lead)
        kept = book.is_valid.copy()
        for other in self._leads:
            kept &= other is lead or ~book.same_setting(other.row)
        sigma = np.sqrt(book.sigma**2 + unsteadiness + variance * ~book.same_setting(lead.row))
        others = others * (lead.probes > 0)
        wild = np.where(book.same_setting(lead.row), _WILD_CLUE, _WILD)
        target = Target(book.x[:, kept], (book.differences - offsets - others)[kept], sigma[kept], wild[kept])
        settled = [
            each.swarm.voters[0].patterns[0] for each in self._leads if each is not lead and each.is_settled
        ]
        taken = [each for each in settled if settled.count(each) >= self._told.count(each)]
        for _ in range(generations):
            lead.swarm.learn(target, taken)
        lead.doubt = doubt(lead.swarm, *self._ends, self._luck)

    def _open(self, row: int) -> Lead:
        book = self._book
        patterns = self._told or every_pattern(len(book.x))
        self._leads.append(
            lead := Lead(row, Swarm(book.x[:, row], book.differences[row], patterns, self._luck))
        )
        return lead

    def _striking(self, misses: Array) -> list[int]:
        book = self._book
        return np.flatnonzero((np.abs(misses) > STRIKING * book.sigma) & book.is_valid).tolist()

    def muse(self) -> None:
        """Opens a lead at each striking reading, and keeps it if it explains more than it costs."""
        book, tried = self._book, set[int]()
        while len(self._leads) < (len(self._told) or MOST_DEPARTURES):
            misses = book.differences - self._account(book.x)[0]
            before = self._striking(misses)
            row = next((each for each in before if each not in tried and each < book.old), None)
            if row is None:
                return
            tried.add(row)
            lead = self._open(row)
            lead.probes = 1
            self._learn(lead, _MUSINGS)
            if len(self._striking(book.differences - self._account(book.x)[0])) > len(before) - 2:
                self._leads.pop()

    def _fit(self) -> FormFit:
        book = self._book
        terms: list[Node] = [book.theory]
        start: dict[str, float] = {}
        for number, lead in enumerate(self._leads, 1):
            guesses, numbers = lead.swarm.voters
            term, constants = guesses.stated(numbers, book.names.inputs, str(number))
            terms.append(term)
            start |= constants
        offsets, unsteadiness, _ = self._zero()
        expected, variance = self._account(book.x)
        sigma = np.sqrt(book.sigma**2 + unsteadiness)
        kept = book.is_valid & ((book.differences - offsets - expected) ** 2 < _WILD * (sigma**2 + variance))
        tree = Op("add", tuple(terms)) if self._leads else book.theory
        return fit_trees([tree], book.readings(offsets, sigma, kept), start, Effort(rounds=0))

    def conclude(self) -> Verdict:
        for lead in self._leads * 2:
            self._learn(lead)
        for lead in self._leads:
            # Any guess fits a handful of readings, however sure the swarm has become.
            showing = np.abs(lead.swarm.votes(self._book.x)[0]) > SHOWING * self._book.sigma
            lead.doubt = lead.doubt if showing.sum() > _HANDFUL else 1.0
        is_unsure = not self._leads or any(each.doubt > SURE for each in self._leads)
        objection = "the departures that fit the readings still differ" if is_unsure else None
        fit, doubts = self._fit(), [each.doubt for each in self._leads] or [1.0]
        chances = [math.erf(_MATERIAL / (_UNDERRATED * each + 1e-9)) for each in doubts]
        confidence = round(math.prod(chances) * (_BEST_CHANCE if fit.agrees_with_noise else 0.5), 2)
        method = f"the theory and {len(self._leads)} of its departures"
        return conclude(self._bench, fit, method, objection, confidence)
