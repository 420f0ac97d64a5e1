"""Plots a claim against the law as their differences from the theory, with a panel for each departure."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from ...equations import Array, Node, evaluate, to_text, variables
from ...equations.tree_utils import unsigned
from ...models import Range
from ..apparatus import Apparatus
from ..dice import uniforms
from ..panels import Panel, Wording, curve
from .plots import FINE, archive_columns, closer_where_steep, departure_label, minus
from .scoring.terms import claimed_terms, summands

WORDING = Wording(held="The other inputs are set so that each panel passes through what its caption names.")

_CANDIDATES = 1024  # Points that are searched for a term's largest value, besides the archive's.
_MOST_TERMS = 3  # So many true terms get a panel, and so many false ones.
# These two are shares of the largest departure. The second is about the noise, below which a term is free.
_MIN_SHOWN_ERROR = 0.02
_MIN_SHOWN_TERM = 0.005
_FALSE_SHARE = 0.5  # A term looks false if, at its peak, the claim is off by over this share of its size.


def _size(tree: Node, points: Mapping[str, Array | float]) -> Array:
    return np.nan_to_num(np.abs(evaluate(tree, points)), nan=0.0, posinf=0.0)


@dataclass(frozen=True)
class _Slice:
    """A line along one input, and the point on it where a term is largest."""

    along: str
    peak: dict[str, float]
    sweep: Array

    @property
    def held(self) -> dict[str, float]:
        return {name: value for name, value in self.peak.items() if name != self.along}


@dataclass(frozen=True)
class _Search:
    """Where a term's peak is looked for."""

    archive: dict[str, Array]
    points: dict[str, Array]
    graded: Mapping[str, Range]

    @classmethod
    def of(cls, apparatus: Apparatus, graded: Mapping[str, Range]) -> Self:
        draws, archive = (
            uniforms(b"departures", len(apparatus.inputs), _CANDIDATES),
            archive_columns(apparatus),
        )
        # A term that follows a glitch can be so narrow that it shows only at that row of the archive.
        points = {
            each.name: np.array(
                [*(each.nearest(value, 3) for value in each.spread(row).tolist()), *archive[each.name]]
            )
            for each, row in zip(apparatus.inputs, draws, strict=True)
        }
        return cls(archive, points, graded)

    def slice_through(self, term: Node) -> _Slice:
        """The slice through the term's largest value, along its steepest input."""
        best = _size(term, self.points).argmax()
        through = {name: float(values[best]) for name, values in self.points.items()}
        used = [name for name in through if name in variables(term)] or through
        sweeps = {name: np.union1d(np.linspace(*self.graded[name], FINE), through[name]) for name in used}
        sizes = {name: _size(term, {**through, name: sweep}) for name, sweep in sweeps.items()}
        along = max(sizes, key=lambda name: np.abs(np.diff(sizes[name])).max())
        return _Slice(along, through | {along: float(sweeps[along][sizes[along].argmax()])}, sweeps[along])

    def departure_name(self, term: Node) -> str:
        """Name a departure as the closing message does, by the archive's row that shows it."""
        sizes = _size(term, self.archive)
        return f"The departure of row {sizes.argmax() + 1}" if sizes.any() else "A departure"


def _added_terms(tree: Node, theory: Node) -> list[Node]:
    known = {to_text(unsigned(term)[1]) for term in summands(theory)}
    return [term for term in summands(tree) if to_text(unsigned(term)[1]) not in known][:_MOST_TERMS]


def _mistakes(search: _Search, theory: Node, claim: Node, law: Node) -> Iterator[tuple[_Slice, str]]:
    """Slices through the claim's largest false terms and through its largest error, with their captions."""
    error, largest = minus(claim, law), _size(minus(law, theory), search.points).max()
    false: list[tuple[float, _Slice]] = []
    for term in claimed_terms(claim, theory, search.points)[0]:
        line = search.slice_through(term.tree)
        size = float(_size(term.tree, line.peak))
        if size > _MIN_SHOWN_TERM * largest and _size(error, line.peak) > _FALSE_SHARE * size:
            false.append((size, line))
    for _, line in sorted(false, key=lambda each: -each[0])[:_MOST_TERMS]:
        yield line, "A claimed term that the law does not bear out"
    if _size(error, search.points).max() > _MIN_SHOWN_ERROR * largest:
        yield search.slice_through(error), "The claim's largest error"


def _slices(
    search: _Search, theory: Node, claim: Node | None, law: Node | None
) -> list[tuple[_Slice, str, bool]]:
    """What deserves a panel, with its caption and whether it is about the claim rather than the law."""
    if law is None:
        terms = [] if claim is None else _added_terms(claim, theory) or [claim]
        return [(search.slice_through(term), "A claimed term", True) for term in terms]
    true = _added_terms(law, theory) or [law]
    mistakes = _mistakes(search, theory, claim, law) if claim else ()
    return [
        *((search.slice_through(term), search.departure_name(term), False) for term in true),
        *((line, subject, True) for line, subject in mistakes),
    ]


@np.errstate(all="ignore")
def departure_panels(
    apparatus: Apparatus, graded: Mapping[str, Range], theory: Node, claim: Node | None, law: Node | None
) -> list[Panel]:
    """A panel for each true departure, for each false one, and for the claim's largest error."""
    pair = [tree and minus(tree, theory) for tree in (claim, law)]
    panels: list[Panel] = []
    for line, subject, spans_claim in _slices(_Search.of(apparatus, graded), theory, claim, law):
        if same := next((each for each in panels if each.held == line.held), None):
            same.spans_claim |= spans_claim
            continue
        fine = [evaluate(tree, {**line.held, line.along: line.sweep}) for tree in pair if tree]
        x = np.union1d(closer_where_steep(line.sweep, fine), line.peak[line.along])
        claimed, true = (
            curve(evaluate(tree, {**line.held, line.along: x})) if tree else None for tree in pair
        )
        panel = Panel(
            input=line.along,
            output=departure_label(apparatus),
            subject=subject,
            held=line.held,
            probed=apparatus.ranges[line.along],
            spans_claim=spans_claim,
            x=curve(x),
            claim=claimed,
            law=true,
        )
        panels.append(panel)
    return panels
