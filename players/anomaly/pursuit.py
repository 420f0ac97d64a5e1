"""An investigation that chooses its experiments: it repeats the archive's clues, and then follows each."""

import numpy as np

from ...equations import Array
from .investigation import MOST_DEPARTURES, SHOWING, SURE, Investigation, Lead
from .probing import candidates, information, remoteness
from .swarm import STRIKING

_MOST_REPEATS = 3
_TESTED = 4  # readings foreseen in a row, before a swarm's certainty is believed
_RETHINKS = 3  # generations, after a reading that no voter foresaw
_CONTROL_EVERY = 7
_SURE_WITHIN_PAR = 0.008


class Pursuit(Investigation):
    def _probe(self, points: Array) -> None:
        self._bench.probe(points)
        self._book.update()

    def _confirmed(self) -> list[int]:
        """The archive's striking readings that a repeat bears out."""
        book = self._book
        suspects = pending = [row for row in self._striking(book.differences) if row < book.old]
        confirmed = []
        for _ in range(_MOST_REPEATS):
            self._probe(book.x[:, pending])
            unclear = []
            for row in pending:
                again, limit = book.differences[book.same_setting(row)][-1], STRIKING * book.sigma.max()
                if not book.is_valid[row]:
                    continue
                if abs(again - book.differences[row]) < min(limit, abs(again)):
                    confirmed.append(row)
                elif abs(again) > limit:
                    unclear.append(row)
            # Where fewer are borne out than a told form has, a repeat was the glitch.
            is_short = len(confirmed) + len(unclear) < len(self._told)
            pending = [row for row in suspects if row not in confirmed] if is_short else unclear
        return [row for row in suspects if row in confirmed][:MOST_DEPARTURES]

    def _experiment(self, lead: Lead) -> None:
        book, swarm = self._book, lead.swarm
        shown = book.differences - self._account(book.x, lead)[0] - self._zero()[0]
        own = swarm.votes(book.x)[0]
        is_on_it = (np.abs(own) > SHOWING * book.sigma) & (np.abs(shown - own) < np.abs(own) / 2)
        known = book.x[:, is_on_it | book.same_setting(lead.row)]
        points = candidates(swarm, known, *self._ends, self._luck)
        votes, (others, variance) = swarm.votes(points), self._account(points, lead)
        typical, distances = np.median(votes, axis=0), remoteness(points, known, swarm.steep_inputs)
        is_bold = np.abs(typical) > 2 * STRIKING * book.noise
        # The voters may all be wrong alike, so a ridge is followed in strides that grow while they hit it.
        novelty = (distances / lead.stride + np.minimum(1.0, remoteness(points, known, 1.0))) / 2
        daring = np.where(distances > lead.stride, lead.stride / distances, 1 + is_bold * novelty)
        is_readable = book.expected(points) + others + np.maximum(typical, 0) < book.ceiling
        chosen = (information(votes, np.sqrt(book.noise**2 + variance)) * daring * is_readable).argmax()
        self._probe(points[:, [chosen]])
        reading = book.differences[-1] - self._zero()[0][-1] - others[chosen]
        misses = np.abs(reading - votes[:, chosen]) / book.noise
        lead.note(
            distances[chosen], is_on_it=abs(reading) > SHOWING * book.noise, is_foreseen=misses[0] < SHOWING
        )
        self._learn(lead, _RETHINKS if misses.min() > SHOWING else 1)

    def _watch_the_zero(self) -> bool:
        """Repeats a dull reading of the archive, if none has shown the zero for a while."""
        book = self._book
        if not book.wanders:
            return False
        is_quiet = self._zero()[2] & book.is_valid & (np.abs(book.differences) < STRIKING * book.sigma)
        if is_quiet[-_CONTROL_EVERY:].any() or not is_quiet[: book.old].any():
            return False
        self._probe(book.x[:, [is_quiet.argmax()]])
        return True

    def _least_known(self, par: int) -> Lead | None:
        is_past_par = len(self._bench.log) >= par
        sure = SURE if is_past_par else _SURE_WITHIN_PAR
        unsure = [
            each for each in self._leads if each.doubt > sure or (each.foreseen < _TESTED and not is_past_par)
        ]
        return max(
            unsure,
            key=lambda each: min(each.doubt + 0.04 / (1 + each.foreseen), 0.15) / (4 + each.probes),
            default=None,
        )

    def follow_clues(self, par: int) -> None:
        for lead in [self._open(row) for row in self._confirmed()]:
            self._learn(lead, 2)
        while self._bench.probes_left and (unsure := self._least_known(par)):
            if not self._watch_the_zero():
                self._experiment(unsure)
