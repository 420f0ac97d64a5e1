"""The route that reads an equation as a step would, typesets it, and lays it over the readings."""

import math
import operator
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Annotated, Self

import numpy as np
from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field, FiniteFloat, model_validator

from ...actions.constants import read_constants
from ...errors import MistakeError, NoEpisodeError, OutageError, RecordError
from ...evaluation.report.probes import probe_of
from ...models import Experiment, Mistake, Range
from ...systems import Apparatus, System
from ...systems.panels import Curve, Focus, Panel
from ...systems.system import NoClaim, Typeset
from ..calls import authorize, read_model, session_of
from ..openapi import PLAYS, answers, body
from ..refusals import InvalidRequestError
from .queries import (
    MAX_NAMES,
    EquationFields,
    Name,
    Query,
    Ranges,
    check_distinct,
    read_fields,
    reply,
)

MAX_POINTS = 2000
_MAX_ROWS = 1000
_MAX_INPUTS = 2 * MAX_NAMES  # The unknown constants of a given form are sent as inputs too.

router = APIRouter()


class EquationQuery(Query, EquationFields):
    inputs: list[Name] = Field(min_length=1, max_length=_MAX_INPUTS)
    input_ranges: Ranges | None = Field(
        None,
        description="They tell a case's bound from a range's end. Default: those of the session's episode.",
    )
    points: dict[str, Annotated[list[FiniteFloat], Field(max_length=MAX_POINTS)]] | None = Field(
        None, max_length=MAX_NAMES, description="For each input, its value at every point."
    )
    constants: str | list[str] | None = Field(
        None, description="Names to typeset. Nothing is then evaluated."
    )
    log: list[Experiment] = Field([], max_length=_MAX_ROWS, description="Readings to lay the equation over.")
    runs: list[int] | None = Field(
        None, max_length=_MAX_ROWS, description="The rows of the log that the panels draw. Default: all."
    )
    focus: Focus | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        check_distinct(self.inputs)
        if not set(self.input_ranges or ()) <= set(self.inputs):
            raise InvalidRequestError("input_ranges may name only the inputs.")
        points = self.points
        if points is not None and (
            set(points) != set(self.inputs) or len(set(map(len, points.values()))) > 1
        ):
            raise InvalidRequestError("points needs a list for each input and no other, all of one length.")
        if not set(self.runs or ()) <= set(range(len(self.log))):
            raise InvalidRequestError("runs must be rows of the log, counted from 0.")
        focus = self.focus
        if focus and (focus.along not in (self.input_ranges or ()) or set(focus.at) != set(self.inputs)):
            raise InvalidRequestError("focus must be along one of input_ranges, and set every input.")
        return self


class EquationAnswer(BaseModel):
    equations: list[Typeset] = []
    values: dict[str, Curve] = Field({}, description="By output; null where it is not finite.")
    residuals: dict[str, list[Curve]] = Field(
        {}, description="By output, for each row of the log and each of its samples."
    )
    panels: list[Panel] = Field(
        [], description="The log and the equation, if the kind draws them its own way."
    )
    error: Mistake | None = Field(None, description="The refusal that a step would give.")


def _finite(values: Iterable[float]) -> Curve:
    return [value if math.isfinite(value) else None for value in values]


def _is_row(apparatus: Apparatus, row: Experiment) -> bool:
    if (probe := probe_of(apparatus, row)) is None:
        return False
    counts = zip(apparatus.names.outputs, apparatus.kind.sample_counts(apparatus, probe), strict=True)
    return set(row.outputs) == {name for name, count in counts if count}


def _check_suits_the_kind(apparatus: Apparatus, query: EquationQuery) -> None:
    if not all(_is_row(apparatus, row) for row in query.log):
        raise InvalidRequestError(
            "Each row of the log needs every input and output of its experiment, and no other."
        )
    if query.points and set(apparatus.kind.setting_names(apparatus)) != set(query.inputs):
        raise InvalidRequestError(
            "An experiment of this kind is not a value for each input, so send no points."
        )


def _residuals(apparatus: Apparatus, claim: System, log: list[Experiment]) -> dict[str, list[Curve]]:
    kind, names = apparatus.kind, apparatus.names.outputs
    rows = [
        kind.by_output(apparatus, row.inputs, [*map(operator.sub, kind.reading_in(apparatus, row), values)])
        for row, values in zip(log, claim.at_each([row.inputs for row in log]), strict=True)
    ]
    claimed = (name for output, name in enumerate(names) if claim.covers(output))
    return {name: [_finite(row.get(name, ())) for row in rows] for name in claimed}


def _in_unknowns(apparatus: Apparatus, query: EquationQuery, unknowns: Collection[str]) -> list[Typeset]:
    wider = apparatus.with_unknowns(unknowns)
    typeset = read_fields(wider, query).typeset(wider.names)
    if not any(word in unknowns for each in typeset for word in re.findall(r"\w+", each.read_as)):
        raise MistakeError("invalid_field", "The equation has none of the constants that are to be fitted.")
    return typeset


def _sketch(apparatus: Apparatus, query: EquationQuery, claim: System) -> list[Panel]:
    """The panels of the chosen runs, each of which keeps its number in the whole log."""
    rows = range(len(query.log)) if query.runs is None else query.runs
    panels: list[Panel] = apparatus.kind.sketch(
        apparatus, [query.log[row] for row in rows], claim, query.focus
    )
    for trace in (trace for panel in panels for trace in panel.traces):
        trace.run = None if trace.run is None else rows[trace.run]
    return panels


def _answer(apparatus: Apparatus, query: EquationQuery) -> EquationAnswer:
    _check_suits_the_kind(apparatus, query)
    answer = EquationAnswer()
    claim: System = NoClaim(len(query.outputs))
    try:
        if unknowns := read_constants(query.constants or [], apparatus.names, apparatus.kind.max_constants):
            answer.equations = _in_unknowns(apparatus, query, unknowns)
        else:
            claim = read_fields(apparatus, query)
            answer.equations = claim.typeset(apparatus.names)
    except MistakeError as error:
        answer.error = Mistake(code=error.code, message=error.message)
    if points := {name: np.array(values, dtype=np.float64) for name, values in (query.points or {}).items()}:
        answer.values = {
            name: _finite(claim.over(output, points).tolist())
            for output, name in enumerate(query.outputs)
            if claim.covers(output)
        }
    if query.log or query.focus:
        # The sketch comes first, since it refuses a log that the claim cannot be run on.
        answer.panels = _sketch(apparatus, query, claim)
        answer.residuals = _residuals(apparatus, claim, query.log)
    return answer


async def _ranges(request: Request, query: EquationQuery) -> dict[str, Range]:
    """The query's, or those of the caller's episode if it has these inputs. The others have no ends."""
    known = query.input_ranges or {}
    if not known:
        with suppress(NoEpisodeError, OutageError, RecordError):
            ranges = (await session_of(request).summary()).ranges
            known = ranges if list(ranges) == query.inputs else {}
    return {name: known.get(name, (-math.inf, math.inf)) for name in query.inputs}


_EQUATION = {"inputs": ["α", "β"], "outputs": ["ω"], "equation": "2α + β²", "points": {"α": [1], "β": [3]}}


@router.post(
    "/equation",
    responses=answers(EquationAnswer, 400, 401, 413, 422, 503),
    openapi_extra=PLAYS | body(EquationQuery, examples={"At one point": _EQUATION}),
)
async def equation(request: Request) -> Response:
    """Read an equation as a step would, typeset it, and evaluate it at the points. It spends nothing."""
    authorize(request)
    query = await read_model(request, EquationQuery)
    return await reply(request, _answer, query, await _ranges(request, query))
