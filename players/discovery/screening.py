"""Which changes to one term of a law are worth a fit. Matrix products estimate thousands of them at once."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ...equations import Array
from .evidence import Evidence, Fitted, misfit
from .laws import ABOVE, BELOW, EVERYWHERE, Law, Term
from .shapes import LINEAR
from .vocabulary import Indices, is_power

_PER_STEM = 3
_PAIRS = 3
_PARALLEL = 1e-10


class Stem(NamedTuple):
    """A term that may take one more factor, and the term of the law that it would replace, or -1."""

    term: Term
    replaces: int = -1


def orthonormal(rows: Array) -> Array:
    """Orthonormal rows that span each set of rows. A row of zeros stays one."""
    rows = rows / (np.sqrt((rows * rows).sum(axis=-1, keepdims=True)) + 1e-300)
    gram = rows @ rows.swapaxes(-1, -2) + 1e-12 * np.eye(rows.shape[-2])
    axes: Array = np.linalg.inv(np.linalg.cholesky(gram)) @ rows
    return axes


def leftovers(
    stems: Array, axes: Array, target: Array, values: Array, slopes: Array | None = None, reach: float = 1.0
) -> tuple[Array, Array]:
    """The chi-square left if stem × atom joins the axes, and the move along the atom's slope that gives it.

    Both are (stems, atoms). `axes` are orthonormal rows, for all stems or for each.
    """
    residuals = target - ((axes @ target)[..., None, :] @ axes)[..., 0, :]
    before = (residuals * residuals).sum(axis=-1, keepdims=True)
    pull, squares = stems * residuals, stems * stems
    reaching = stems[:, None] * axes
    shape = (*reaching.shape[:2], len(values))
    reaching = reaching.reshape(-1, len(target))
    along = (reaching @ values.T).reshape(shape)
    whole = squares @ (values * values).T
    top, size = pull @ values.T, whole - np.einsum("ska,ska->sa", along, along)
    move = np.zeros_like(top)
    if slopes is not None:
        turning = (reaching @ slopes.T).reshape(shape)
        cross = squares @ (values * slopes).T - np.einsum("ska,ska->sa", along, turning)
        bend = squares @ (slopes * slopes).T - np.einsum("ska,ska->sa", turning, turning)
        side = pull @ slopes.T
        move = np.clip((size * side - cross * top) / (bend * top - cross * side + 1e-300), -reach, reach)
        top, size = top + move * side, size + move * (2 * cross + move * bend)
    return np.maximum(before - top * top / (np.maximum(size, 0) + _PARALLEL * whole + 1e-300), 0), move


class Screen:
    """A fitted law, linearised at the readings."""

    def __init__(self, evidence: Evidence, fit: Fitted) -> None:
        self.evidence, self.law, self._fit = evidence, fit.law, fit
        law, words = fit.law, evidence.words
        batch = evidence.batch([law])
        columns, _, slopes = batch(batch.start)
        self.columns: Array = columns[0]
        self.weights, self.target = evidence.weights[law.link], evidence.targets[law.link]
        coefficients = fit.coefficients[None, : len(law.terms)]
        self._squares = (self.target - coefficients[0] @ self.columns) ** 2
        self._sides = np.array([np.ones(evidence.count), ~batch.above[0], batch.above[0]])
        # An offset is always on offer, as a new term often helps only beside one. Pruning takes it out again.
        self.offset = [] if Term() in law.terms or law.gate or self._is_plain_product() else [Term()]
        self.rows = np.vstack([self.columns, slopes(coefficients)[0], *(self.weights for _ in self.offset)])
        self._owners = [(at, -1) for at in range(len(law.terms))] + [
            (at, number)
            for at, term in enumerate(law.terms)
            for number in term.factors
            if words.factors[number].shape.curve
        ]

    def _is_plain_product(self) -> bool:
        return len(self.law.terms) == 1 and self.evidence.is_wide and not self.law.link

    def _values(self, term: Term) -> Array:
        values: Array = self.weights * self._sides[term.side] * self.evidence.sheet.fixed_part(term.factors)
        for number, parameter in zip(term.factors, term.parameters, strict=True):
            if self.evidence.words.factors[number].shape.curve:
                values = values * self.evidence.sheet.factor(number, parameter)
        return values

    def axes(self, stems: list[Stem]) -> Array:
        """What stays free to move: the other terms, and the parameters of the factors that the stem keeps."""
        kept = [
            [at != replaces or number in term.factors for at, number in self._owners]
            + [True] * len(self.offset)
            for term, replaces in stems
        ]
        return orthonormal(np.array(kept)[:, :, None] * self.rows)

    def _needy_sides(self) -> list[int]:
        if not self.law.gate:
            return [EVERYWHERE]
        needy = [
            side for side in (BELOW, ABOVE) if self._squares @ self._sides[side] > 2 * self._sides[side].sum()
        ]
        return needy if len(needy) == 1 else [EVERYWHERE, BELOW, ABOVE]

    def _atom(self, atom: int, move: float = 0.0) -> tuple[int, float]:
        words = self.evidence.words
        return int(words.atom_factor[atom]), float(words.atom_start[atom] + move * words.atom_reach[atom])

    def _pair_stems(self, blank: Stem) -> Iterator[Stem]:
        """Halves and wholes of the best products of two atoms. Neither half need help by itself."""
        words = self.evidence.words
        atoms = words.coarse_atoms
        values, inputs = self.evidence.sheet.atoms[0][atoms], words.atom_argument[atoms]
        axes, stems = self.axes([blank])[0], values * self._values(blank.term)
        found = []
        for first in range(len(words.names) - 1):
            own, later = (
                slice(*np.searchsorted(inputs, ends)) for ends in ((first, first + 1), (first + 1, 99))
            )
            left = leftovers(stems[own], axes, self.target, values[later])[0]
            edges = np.searchsorted(inputs[later], np.arange(first + 1, len(words.names) + 1))
            for start, end in zip(edges, edges[1:], strict=False):
                row, column = divmod(int(left[:, start:end].argmin()), end - start)
                found.append((left[row, start + column], atoms[own][row], atoms[later][start + column]))
        for _, one, other in sorted(found)[:_PAIRS]:
            halves = [blank.term.times(*self._atom(atom)) for atom in (one, other)]
            yield from (Stem(term, blank.replaces) for term in (*halves, halves[0].times(*self._atom(other))))

    def stems(self, *, searching: bool) -> list[Stem]:
        """Each term with up to two factors taken out, and new terms. `searching` looks further afield."""
        law, words = self.law, self.evidence.words
        blanks = [Stem(Term(side=side)) for side in self._needy_sides()]
        stems = list(blanks)
        for at, term in enumerate(law.terms):
            count = len(term.factors)
            trimmed = [term, *(term.without(first) for first in range(count))]
            stems += [Stem(each, at) for each in trimmed]
            if searching:
                pairs = combinations(range(count), 2) if count <= 4 else ()
                stems += [Stem(term.without(last).without(first), at) for first, last in pairs]
                stems += [Stem(each) for each in trimmed]
        if searching:
            linear = [words.number[LINEAR, index] for index in range(min(5, len(words.names)))]
            for blank, pair in ((blank, pair) for blank in blanks for pair in combinations(linear, 2)):
                stems.append(Stem(Term(pair, blank.term.side, (0.0, 0.0))))
            if not self.evidence.is_wide:
                blanks += [
                    Stem(Term(side=term.side), at) for at, term in enumerate(law.terms) if term.factors
                ]
                stems += [stem for blank in blanks for stem in self._pair_stems(blank)]
        return list(dict.fromkeys(stems))

    def _clashes(self, term: Term) -> Array:
        """The atoms that may not join the term: one input has one factor, or in a wide search one power."""
        words = self.evidence.words
        taken = np.zeros((len(words.arguments), 2), dtype=bool)
        for factor in (words.factors[number] for number in term.factors):
            taken[factor.argument, int(is_power(factor.shape)) if self.evidence.is_wide else slice(None)] = (
                True
            )
        return taken[words.atom_argument, words.atom_is_power]

    def _changes(self, stems: list[Stem], left: Array) -> Array:
        """From chi-squares to about how far the score would move."""
        evidence, law = self.evidence, self.law
        words, rows = evidence.words, []
        bill = evidence.bill(law)
        for term, replaces in stems:
            constants, cost = evidence.price(term)
            old_constants, old_cost = evidence.price(law.terms[replaces]) if replaces >= 0 else (0, 0.0)
            side = self._sides[term.side]
            dof = side.sum() - (bill[term.side] if term.side else sum(bill[:3]))
            rows.append((dof, constants - old_constants, cost - old_cost, self._squares @ side))
        dof, constants, cost, own = np.array(rows).T[:, :, None]
        after = misfit(
            np.maximum(left - (self._squares.sum() - own), 0), dof - constants - words.atom_is_free
        )
        changes: Array = after - misfit(own, dof) + cost + words.atom_cost
        return changes + evidence.constant_cost * words.atom_is_free

    def proposals(self, *, searching: bool) -> Iterator[tuple[float, Law]]:
        """Laws that differ in one term, most promising first, each with its estimated score."""
        words, stems = self.evidence.words, self.stems(searching=searching)
        values = np.array([self._values(stem.term) for stem in stems])
        left, moves = leftovers(values, self.axes(stems), self.target, *self.evidence.sheet.atoms)
        changes = np.fmin(self._changes(stems, left), np.inf)
        changes[np.array([self._clashes(stem.term) for stem in stems])] = np.inf
        by_factor = np.minimum.reduceat(changes, words.first_atom[:-1], axis=1)
        best: Indices = np.argpartition(by_factor, _PER_STEM, axis=1)[:, : _PER_STEM + 1]
        estimates = np.take_along_axis(by_factor, best, axis=1)
        for flat in np.argsort(estimates, axis=None, kind="stable").tolist():
            row, rank = divmod(flat, best.shape[1])
            if estimates[row, rank] == np.inf:
                return
            start, end = words.first_atom[best[row, rank] : best[row, rank] + 2]
            atom = start + int(changes[row, start:end].argmin())
            term, replaces = stems[row]
            new = (term.times(*self._atom(atom, moves[row, atom])), *self.offset)
            law = self.law.but(replaces, *new) if replaces >= 0 else self.law.plus(*new)
            yield self._fit.score + estimates[row, rank], law
