"""Plots of the difference from the theory: of a claim and the law, or of the readings and the archive."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from pydantic import BaseModel, TypeAdapter, ValidationError

from ...equations import Array, Node, Op, Var, evaluate, to_text, variables
from ...equations.tree_utils import unsigned
from ...errors import OptionsError, explain
from ...models import Experiment, Range
from ..apparatus import Apparatus
from ..dice import uniforms
from ..panels import Focus, Panel, Role, Trace, curve
from .scoring.terms import summands
from .system.law import THEORY

_CANDIDATES = 1024  # Points that are searched for a departure's largest value.
_FINE, _SHOWN = 2001, 161  # A curve is computed at the first number of points, and drawn at the second.
_MOST_TERMS = 3
_MIN_SHOWN_ERROR = 0.02  # A claim's error gets a panel if it is over this share of the largest departure.


class _Row(BaseModel):
    inputs: dict[str, float]
    outputs: dict[str, float]


_ARCHIVE = TypeAdapter(list[_Row])


def _label(apparatus: Apparatus) -> str:
    return f"{apparatus.outputs[0].name} − {THEORY}"


def _size(tree: Node, points: Mapping[str, Array | float]) -> Array:
    return np.nan_to_num(np.abs(evaluate(tree, points)), nan=0.0, posinf=0.0)


def _minus(tree: Node, other: Node) -> Node:
    return Op("add", (tree, Op("neg", (other,))))


def _subjects(theory: Node, claim: Node | None, law: Node | None, points: Mapping[str, Array]) -> list[Node]:
    """What deserves a panel: each term that the theory lacks, and what the claim has wrong."""
    known = {to_text(unsigned(term)[1]) for term in summands(theory)}
    guide = law or claim or theory
    terms = [term for term in summands(guide) if to_text(unsigned(term)[1]) not in known][:_MOST_TERMS]
    if claim and law:
        least = _MIN_SHOWN_ERROR * _size(_minus(law, theory), points).max()
        terms += [_minus(claim, law)] if _size(_minus(claim, law), points).max() > least else []
    return terms or [guide]


def _closer_where_steep(fine: Array, curves: list[Array]) -> Array:
    """Places on a fine sweep, half of them even and half by how fast the curves change."""
    change = sum(np.nan_to_num(np.abs(np.diff(each)), nan=0.0, posinf=0.0) for each in curves)
    weights = 1 + np.nan_to_num(change / np.mean(change))
    length = np.concatenate([[0.0], np.cumsum(weights)])
    return np.interp(np.linspace(0, length[-1], _SHOWN), length, fine)


@np.errstate(all="ignore")
def departure_panels(
    apparatus: Apparatus, graded: Mapping[str, Range], theory: Node, claim: Node | None, law: Node | None
) -> Iterator[Panel]:
    """A panel for each departure, through its largest value and along its steepest input."""
    draws = uniforms(b"departures", len(apparatus.inputs), _CANDIDATES)
    points = {
        each.name: np.array([each.nearest(value, 3) for value in each.spread(row).tolist()])
        for each, row in zip(apparatus.inputs, draws, strict=True)
    }
    sweeps = {name: np.linspace(*graded[name], _FINE) for name in points}
    pair = [tree and _minus(tree, theory) for tree in (claim, law)]
    drawn: list[dict[str, float]] = []
    for subject in _subjects(theory, claim, law, points) if claim or law else ():
        through = {name: float(each[_size(subject, points).argmax()]) for name, each in points.items()}
        steepness = {
            name: np.abs(np.diff(_size(subject, {**through, name: sweeps[name]}))).max()
            for name in variables(subject) or points
        }
        name = max(steepness, key=steepness.__getitem__)
        held = {other: value for other, value in through.items() if other != name}
        if held in drawn:
            continue
        drawn.append(held)
        fine = [evaluate(tree, {**held, name: sweeps[name]}) for tree in pair if tree]
        x = _closer_where_steep(sweeps[name], fine)
        claimed, true = (curve(evaluate(tree, {**held, name: x})) if tree else None for tree in pair)
        yield Panel(
            input=name,
            output=_label(apparatus),
            held=held,
            probed=apparatus.ranges[name],
            x=curve(x),
            claim=claimed,
            law=true,
        )


def _columns(apparatus: Apparatus, rows: Sequence[_Row | Experiment]) -> dict[str, Array]:
    names = (*apparatus.names.inputs, *apparatus.names.outputs)
    return {name: np.array([(row.inputs | row.outputs).get(name, np.nan) for row in rows]) for name in names}


@np.errstate(all="ignore")
def reading_panels(
    apparatus: Apparatus, log: Sequence[Experiment], theory: Node, claim: Node | None, focus: Focus | None
) -> Iterator[Panel]:
    """Every reading along the focus's input, with the claim's slice. Without a focus, along each input."""
    try:
        archive = _columns(apparatus, _ARCHIVE.validate_python(apparatus.given.get("archive", [])))
    except ValidationError as error:
        raise OptionsError(f"metadata.archive is wrong. {explain(error)}") from None
    own, measured = _columns(apparatus, log), _minus(Var(apparatus.outputs[0].name), theory)
    dots: list[tuple[Role, dict[str, Array], Node]] = [
        ("archive", archive, measured),
        ("readings", own, measured),
    ]
    departure = claim and _minus(claim, theory)
    if departure:
        every = {name: np.concatenate([archive[name], own[name]]) for name in own}
        dots.append(("predictions", every, departure))
    heights = [(role, rows, curve(evaluate(tree, rows))) for role, rows, tree in dots]
    if any(row.saturated for row in log):
        # A saturated reading is only a bound, and must not look like a departure.
        is_saturated, values = np.array([row.saturated for row in log]), evaluate(measured, own)
        heights[1:2] = [
            ("readings", own, curve(np.where(is_saturated, np.nan, values))),
            ("saturated", own, curve(np.where(is_saturated, values, np.nan))),
        ]
    for name in [focus.along] if focus else apparatus.names.inputs:
        traces = [Trace(role=role, x=curve(rows[name]), y=y) for role, rows, y in heights]
        panel = Panel(input=name, output=_label(apparatus), log=apparatus.input(name).is_log, traces=traces)
        if departure and focus:
            panel.held = {other: value for other, value in focus.at.items() if other != name}
            sweep = np.linspace(*apparatus.ranges[name], _FINE)
            x = _closer_where_steep(sweep, [evaluate(departure, {**panel.held, name: sweep})])
            panel.x, panel.claim = curve(x), curve(evaluate(departure, {**panel.held, name: x}))
        yield panel
