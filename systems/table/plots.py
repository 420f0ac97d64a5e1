"""Adds a table's rows to the plots of a claim and a reference."""

import math
from collections.abc import Iterator

from ..apparatus import Apparatus
from ..panels import Panel, Role, Trace, Wording, curve
from ..system import System
from .system import Rows, Table

WORDING = Wording(
    error="Relative error beyond the range",
    panels="Shaded: the range that could be probed. The claim is graded on held-out rows, beyond it too.",
    held="The law is the published form, fitted to the rows that could be measured.",
    law="The reference",
    no_law="There is none: these are measurements without a published law.",
)
_MAX_DOTS = 200  # Of one role in one panel. More would only make a report large.


def _thinned(rows: Rows) -> Rows:
    stride = math.ceil(len(rows.x) / _MAX_DOTS)
    return Rows(rows.x[::stride], rows.y[::stride])


def with_rows(apparatus: Apparatus, curves: list[Panel], claim: System, table: Table) -> Iterator[Panel]:
    """A panel for each output and input.

    With several inputs no curve passes through the rows, so the claim, or else the reference, is drawn as its
    predictions of the held-out ones.
    """
    held_out = _thinned(Rows.joined(table.inside, table.beyond))
    parts: dict[Role, Rows] = {"visible": _thinned(table.visible), "held out": held_out}
    sliced = {each.output: each for each in curves if len(apparatus.inputs) == 1}
    for output, name in enumerate(apparatus.names.outputs):
        guide = claim if claim.covers(output) else table
        for at, along in enumerate(apparatus.inputs):
            traces = [
                Trace(role=role, x=curve(x[:, at]), y=curve(y[:, output])) for role, (x, y) in parts.items()
            ]
            if name not in sliced and guide.covers(output):
                predicted = guide.over(output, table.points(held_out))
                traces.append(Trace(role="predicted", x=curve(held_out.x[:, at]), y=curve(predicted)))
            bare = Panel(input=along.name, output=name, probed=(along.low, along.high), log=along.is_log)
            yield sliced.get(name, bare).model_copy(update={"traces": traces})
