"""A best-first search for one output's law, which carries on as readings arrive."""

from collections import Counter
from collections.abc import Hashable, Iterable
from itertools import chain, islice

import numpy as np

from ...equations import Array
from ..readings import Readings
from .evidence import Evidence, Fitted
from .laws import Law, Term
from .screening import Screen
from .simplify import each_input, first_laws, linked_laws, pruned, reductions
from .thresholds import on_both_sides, threshold_moves
from .vocabulary import Sheet, Vocabulary, vocabulary_of

_PROPOSALS = 20
_KEPT = 8
_CARRIED = 24
_RIVALS = 8
_STEPS = 5
_CLOSE = 5.0  # in score: a rival this near the leader is explored too
_FATIGUE = 8.0  # in score, for each look at laws with the same outline
_WIDE_AFTER = 5
_WIDE_EVERY = 3


class Search:
    """Holds the laws that are still in the running, best first."""

    def __init__(self, readings: Readings, output: int) -> None:
        self._output = output
        self._readings = readings
        self._pool: dict[Hashable, Fitted] = {}
        self._tried: dict[Hashable, float] = {}
        self._explored: dict[Hashable, int] = {}
        self._fatigue = Counter[Hashable]()
        self._evidence: dict[bool, Evidence] = {}
        self._is_wide = False
        self._turns = 0
        self.hints: list[Law] = []
        self.update(readings)

    @property
    def words(self) -> Vocabulary:
        return self.evidence.words

    @property
    def evidence(self) -> Evidence:
        return self._judge(self._is_wide)

    def _judge(self, wide: bool) -> Evidence:
        if wide not in self._evidence:
            readings = self._readings
            ranges = tuple(zip(readings.low.tolist(), readings.high.tolist(), strict=True))
            words = vocabulary_of(readings.names.inputs, ranges, wide)
            self._evidence[wide] = Evidence(readings, self._output, words)
        return self._evidence[wide]

    @property
    def leader(self) -> Fitted:
        return min(self._pool.values(), key=lambda fit: fit.score)

    def _ranked(self) -> list[Fitted]:
        return sorted(self._pool.values(), key=lambda fit: fit.score)

    def _key(self, law: Law) -> Hashable:
        return law.form, law.gate and int(
            np.count_nonzero(self._readings.x[law.gate.input] < law.gate.threshold)
        )

    def _outline(self, law: Law) -> Hashable:
        factors = self.words.factors
        inputs = {
            frozenset(index for each in term.factors for index in factors[each].inputs) for term in law.terms
        }
        return frozenset(inputs - {frozenset()}), law.form[1:]

    def _is_plain(self, law: Law) -> bool:
        return not law.link and all(
            number < self.words.plain for term in law.terms for number in term.factors
        )

    def _fit(self, laws: Iterable[Law], keep: int, steps: int = _STEPS) -> list[Fitted]:
        """Fit the laws, and put the best few in the pool."""
        evidence = self.evidence
        usable = {self._key(law): law for law in laws if law.link < len(evidence.targets)}
        if not usable:
            return []
        fits, scores = evidence.fit(list(usable.values()), steps, keep)
        for key, score in zip(usable, scores.tolist(), strict=True):
            self._tried[key] = min(score, self._tried.get(key, score))
        for fit in fits:
            key = self._key(fit.law)
            known = self._pool.get(key)
            if known is None or fit.score < known.score:
                self._pool[key] = fit
                if known and fit.score < known.score - _CLOSE:
                    self._explored.pop(fit.law.form, None)
        return fits

    def _new(self, laws: Iterable[Law]) -> Iterable[Law]:
        return (law for law in laws if self._key(law) not in self._tried)

    def _consider(self, laws: Iterable[Law]) -> None:
        """Fit the laws, and then simpler versions of the best of them."""
        fits = self._fit(laws, _KEPT)
        for _ in range(2):
            simpler = self._new(law for fit in fits for law in pruned(fit, self.evidence))
            fits = self._fit(simpler, _KEPT)[:2]

    @np.errstate(all="ignore")
    def update(self, readings: Readings) -> None:
        """Judge the leading laws again on all readings, and forget the rest."""
        seen = Counter[Hashable]()

        def crowded(fit: Fitted) -> float:
            seen[outline := self._outline(fit.law)] += 1
            return fit.score + _FATIGUE / 4 * seen[outline]

        laws = [fit.law for fit in sorted(self._ranked()[: 8 * _CARRIED], key=crowded)[:_CARRIED]]
        newest = readings.x[:, len(self._readings) :]
        self._readings, self._evidence, self._pool, self._tried = readings, {}, {}, {}
        if not laws:
            self._consider(first_laws(self.evidence))
        self._fit([Law((Term(),)), *(each for law in laws for each in _around(law, newest))], 2 * _CARRIED)

    def _next(self, wide: bool) -> Fitted | None:
        """The law most worth a closer look, or None if the leader fits and its near rivals have had theirs."""
        ranked = self._ranked()
        is_settled = ranked[0].agrees
        stale = len(self._readings) / (1.5 if is_settled else 1.1)
        best, least = None, ranked[0].score + _CLOSE if is_settled else np.inf
        for fit in ranked:
            if fit.score >= least:
                break
            if self._explored.get((fit.law.form, wide), 0) > stale or not (wide or self._is_plain(fit.law)):
                continue
            priority = fit.score + (
                0 if fit is ranked[0] else _FATIGUE * self._fatigue[self._outline(fit.law), wide]
            )
            if priority < least:
                best, least = fit, priority
        return best

    def _expand(self, fit: Fitted, wide: bool) -> None:
        self._explored[fit.law.form, wide] = len(self._readings)
        self._fatigue[self._outline(fit.law), wide] += 1
        screen = Screen(self._judge(wide), fit)
        promising = (
            law
            for estimate, law in screen.proposals(searching=not fit.agrees)
            if estimate < self._tried.get(self._key(law), np.inf) - 3 * _CLOSE
        )
        gated = threshold_moves(screen) if fit.law.gate or not (fit.agrees or wide) else ()
        others = self._new(chain(reductions(fit.law), gated))
        self._consider([fit.law, *others, *list(islice(promising, _PROPOSALS))[::-1]])

    @np.errstate(all="ignore")
    def explore(self, effort: int) -> int:
        """Look at the neighbours of up to `effort` laws. Returns the effort spent."""
        self._fatigue.clear()
        for spent in range(effort):
            leader = self.leader
            if not leader.agrees and spent == 2:
                self._consider(
                    self._new([*on_both_sides(self.evidence, each_input(self.words)), *self.hints])
                )
            wide = not self._is_plain(leader.law)
            if not leader.agrees and self._turns >= _WIDE_AFTER and spent % _WIDE_EVERY == _WIDE_EVERY - 1:
                wide = not wide
            if wide and not self._fatigue["linked"]:
                self._is_wide = True
                self._fatigue["linked"] = 1
                self._consider(self._new(linked_laws(self.evidence)))
            fit = self._next(wide)
            if fit is None:
                return spent
            self._turns += 1
            self._expand(fit, wide)
        return effort

    @np.errstate(all="ignore")
    def rivals(self, points: Array) -> tuple[Array, Array]:
        """The best laws' scores behind the leader's, and their values at the points in units of the noise."""
        fits = self._ranked()[:_RIVALS]
        behind = np.array([fit.score - fits[0].score for fit in fits])
        return behind, self.evidence.predict(fits, Sheet(self.words, points))


def _around(law: Law, newest: Array) -> list[Law]:
    """The law, and where it has a threshold, the same with the newest reading on the other side of it."""
    if law.gate is None or newest.shape[1] != 1:
        return [law]
    setting = float(newest[law.gate.input, 0])
    return [
        law,
        *(
            law._replace(gate=law.gate._replace(threshold=at))
            for at in (setting, np.nextafter(setting, np.inf))
        ),
    ]
