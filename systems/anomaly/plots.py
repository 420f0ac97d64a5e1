"""Plots the readings and the archive as their differences from the theory."""

from collections.abc import Iterator, Sequence

import numpy as np
from pydantic import BaseModel, TypeAdapter, ValidationError

from ...equations import Array, Node, Op, Var, evaluate
from ...errors import OptionsError, explain
from ...models import Experiment
from ..apparatus import Apparatus
from ..panels import Focus, Panel, Role, Trace, curve
from .system.law import THEORY

FINE, _SHOWN = 2001, 161  # A curve is computed at the first number of points, and drawn at the second.


class _Row(BaseModel):
    inputs: dict[str, float]
    outputs: dict[str, float]


_ARCHIVE = TypeAdapter(list[_Row])


def departure_label(apparatus: Apparatus) -> str:
    return f"{apparatus.outputs[0].name} − {THEORY}"


def minus(tree: Node, other: Node) -> Node:
    return Op("add", (tree, Op("neg", (other,))))


def closer_where_steep(fine: Array, curves: list[Array]) -> Array:
    """Places on a fine sweep, half of them even and half by how fast the curves change."""
    change = sum(np.nan_to_num(np.abs(np.diff(each)), nan=0.0, posinf=0.0) for each in curves)
    weights = 1 + np.nan_to_num(change / np.mean(change))
    length = np.concatenate([[0.0], np.cumsum(weights)])
    return np.interp(np.linspace(0, length[-1], _SHOWN), length, fine)


def _columns(apparatus: Apparatus, rows: Sequence[_Row | Experiment]) -> dict[str, Array]:
    names = (*apparatus.names.inputs, *apparatus.names.outputs)
    return {name: np.array([(row.inputs | row.outputs).get(name, np.nan) for row in rows]) for name in names}


def archive_columns(apparatus: Apparatus) -> dict[str, Array]:
    try:
        return _columns(apparatus, _ARCHIVE.validate_python(apparatus.given.get("archive", [])))
    except ValidationError as error:
        raise OptionsError(f"metadata.archive is wrong. {explain(error)}") from None


@np.errstate(all="ignore")
def reading_panels(
    apparatus: Apparatus, log: Sequence[Experiment], theory: Node, claim: Node | None, focus: Focus | None
) -> Iterator[Panel]:
    """Every reading along the focus's input, with the claim's slice. Without a focus, along each input."""
    archive = archive_columns(apparatus)
    own, measured = _columns(apparatus, log), minus(Var(apparatus.outputs[0].name), theory)
    dots: list[tuple[Role, dict[str, Array], Node]] = [
        ("archive", archive, measured),
        ("readings", own, measured),
    ]
    departure = claim and minus(claim, theory)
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
        panel = Panel(
            input=name, output=departure_label(apparatus), log=apparatus.input(name).is_log, traces=traces
        )
        if departure and focus:
            panel.held = {other: value for other, value in focus.at.items() if other != name}
            sweep = np.linspace(*apparatus.ranges[name], FINE)
            x = closer_where_steep(sweep, [evaluate(departure, {**panel.held, name: sweep})])
            panel.x, panel.claim = curve(x), curve(evaluate(departure, {**panel.held, name: x}))
        yield panel
