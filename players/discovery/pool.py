"""The laws that are in the running for one output, and the memory of those that were tried."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator

import numpy as np

from ...equations import Array
from .evidence import Evidence, Fitted
from .laws import Law, Term
from .simplify import pruned

_KEPT = 6
_CARRIED = 24
_STEPS = 4
_CROWDING = 2.0  # in score, for each better law with the same outline


class Pool:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self._fits: dict[Hashable, Fitted] = {}
        self._tried: dict[Hashable, float] = {}
        self._fit([Law((Term(),))], 1)

    @property
    def leader(self) -> Fitted:
        return min(self._fits.values(), key=lambda fit: fit.score)

    def ranked(self) -> list[Fitted]:
        return sorted(self._fits.values(), key=lambda fit: fit.score)

    def outline(self, law: Law) -> Hashable:
        """Which inputs share a term. Laws with one outline tend to lead to the same places."""
        factors = self.evidence.words.factors
        inputs = {frozenset(at for each in term.factors for at in factors[each].inputs) for term in law.terms}
        return frozenset(inputs - {frozenset()}), law.gate and law.gate.input, law.link

    def _key(self, law: Law) -> Hashable:
        x = self.evidence.readings.x
        return law.form, law.gate and int(np.count_nonzero(x[law.gate.input] < law.gate.threshold))

    def best_score(self, law: Law) -> float:
        """Of all tries of the law's form, or infinity if there was none."""
        return self._tried.get(self._key(law), np.inf)

    def untried(self, laws: Iterable[Law]) -> list[Law]:
        return [law for law in laws if self._key(law) not in self._tried]

    def _fit(self, laws: Iterable[Law], keep: int) -> list[Fitted]:
        usable: dict[Hashable, Law] = {}
        for law in laws:
            if law.link < len(self.evidence.targets):
                usable.setdefault(self._key(law), law)
        if not usable:
            return []
        fits, scores = self.evidence.fit(list(usable.values()), _STEPS, keep)
        for key, score in zip(usable, scores.tolist(), strict=True):
            self._tried[key] = min(score, self._tried.get(key, score))
        for fit in fits:
            key = self._key(fit.law)
            if fit.score <= self._fits.get(key, fit).score:
                self._fits[key] = fit
        return fits

    def consider(self, laws: Iterable[Law]) -> list[Fitted]:
        """Fit the laws, and then simpler versions of the best. Returns those that were kept, best first."""
        kept = fits = self._fit(laws, _KEPT)
        for count in (_KEPT, 1):
            fits = self._fit(
                self.untried(law for fit in fits[:count] for law in pruned(fit, self.evidence)), _KEPT
            )
            kept = kept + fits
        return sorted(kept, key=lambda fit: fit.score)

    def carried_to(self, evidence: Evidence) -> "Pool":
        """A varied few of the best laws, judged again on more readings."""
        seen = Counter[Hashable]()

        def crowded(fit: Fitted) -> float:
            seen[outline := self.outline(fit.law)] += 1
            return fit.score + _CROWDING * seen[outline]

        fits = sorted(self.ranked()[: 8 * _CARRIED], key=crowded)[
            : _CARRIED // (2 if self.leader.agrees else 1)
        ]
        newest = evidence.readings.x[:, self.evidence.count :]
        pool = Pool(evidence)
        pool._fit((law for fit in fits for law in _around(fit.law, newest)), 2 * _CARRIED)
        return pool


def _around(law: Law, newest: Array) -> Iterator[Law]:
    """The law, and where it has a threshold, the same with the nearest new reading on the other side."""
    yield law
    if law.gate and newest.size:
        index, threshold = law.gate
        nearest = float(newest[index, np.abs(newest[index] - threshold).argmin()])
        moved = nearest if nearest < threshold else float(np.nextafter(nearest, np.inf))
        yield law._replace(gate=law.gate._replace(threshold=moved))
