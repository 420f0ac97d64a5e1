"""Routes that typeset and evaluate equations for the laboratory. They know no law and spend nothing."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any, Self

import numpy as np
from fastapi import APIRouter, Request, Response
from pydantic import AfterValidator, BaseModel, Field, FiniteFloat, model_validator

from ... import codec
from ...actions import read_action
from ...errors import MistakeError, NoEpisodeError, OutageError, RecordError
from ...models import Mistake, Range
from ...systems import Apparatus, Kind, System
from ...systems.panels import Comparison, Curve
from ...systems.system import Typeset
from ..calls import MAX_REPLY_BYTES, JsonResponse, authorize, read_model, session_of, sessions_of
from ..openapi import PLAYS, answers, body
from ..refusals import InvalidRequestError, TooLargeError
from ..work.sorts import size_class

MAX_POINTS = 2000
_MAX_NAMES = 64
_MAX_INPUTS = 11  # ten, and a run's duration
_LARGEST = 1e150

NEEDS_KEY = {"security": PLAYS["security"]}

router = APIRouter()


def _rising(ends: Range) -> Range:
    if not (-_LARGEST < ends[0] < ends[1] < _LARGEST and ends[1] - ends[0] > 1 / _LARGEST):
        raise ValueError("A range must run from a lower to a higher number")
    return ends


_Name = Annotated[str, Field(min_length=1, max_length=100)]
_Outputs = Annotated[list[_Name], Field(min_length=1, max_length=_MAX_NAMES)]
_Kind = Annotated[_Name, Field(description="The task's, as /tasks lists it.")]
_Metadata = Annotated[
    dict[str, Any], Field(description="The observation's, for what it gives, such as a theory.")
]
_Ranges = Annotated[
    dict[_Name, Annotated[Range, AfterValidator(_rising)]], Field(min_length=1, max_length=_MAX_INPUTS)
]


def _check_distinct(kind: Kind[Any, Any], inputs: list[str], outputs: list[str]) -> None:
    groups = (inputs, outputs) if kind.sets_outputs else (inputs + outputs,)
    if any(len(set(names)) < len(names) for names in groups):
        raise InvalidRequestError("Every input and output needs a name of its own.")


class EquationFields(BaseModel):
    """As in a submit."""

    equation: str | None = None
    equation_secondary: str | None = None
    claimed_threshold: FiniteFloat | None = None

    def given(self) -> dict[str, object]:
        return self.model_dump(include=set(EquationFields.model_fields), exclude_none=True)


class EquationQuery(EquationFields):
    inputs: list[_Name] = Field(min_length=1, max_length=_MAX_NAMES)
    outputs: _Outputs
    kind: _Kind = "formula"
    metadata: _Metadata = {}
    input_ranges: _Ranges | None = Field(
        None,
        description="They tell a case's bound from a range's end. Default: those of the session's episode.",
    )
    points: dict[str, Annotated[list[FiniteFloat], Field(max_length=MAX_POINTS)]] | None = Field(
        None, max_length=_MAX_NAMES, description="For each input, its value at every point."
    )

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not set(self.input_ranges or ()) <= set(self.inputs):
            raise InvalidRequestError("input_ranges may name only the inputs.")
        points = self.points
        if points is not None and (
            set(points) != set(self.inputs) or len(set(map(len, points.values()))) > 1
        ):
            raise InvalidRequestError("points needs a list for each input and no other, all of one length.")
        return self


class EquationAnswer(BaseModel):
    equations: list[Typeset] = []
    values: dict[str, Curve] = Field({}, description="By output; null where it is not finite.")
    error: Mistake | None = Field(None, description="The refusal that a step would give.")


class ComparisonQuery(BaseModel):
    """`input_ranges` and `outputs` come from an observation, and the rest from its result."""

    input_ranges: _Ranges
    outputs: _Outputs
    graded_ranges: _Ranges
    claim: dict[str, str]
    law: EquationFields | None = None
    kind: _Kind = "formula"
    metadata: _Metadata = {}

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if set(self.graded_ranges) != set(self.input_ranges):
            raise InvalidRequestError("graded_ranges must name the inputs.")
        return self


def _read(apparatus: Apparatus, fields: EquationFields) -> System:
    """By the very way that a step takes. Raises MistakeError."""
    action = read_action({**fields.given(), "action_type": "form_hypothesis"}, apparatus)
    system: System = apparatus.kind.read(apparatus, action)
    return system


def _answer(apparatus: Apparatus, query: EquationQuery) -> EquationAnswer:
    try:
        claim = _read(apparatus, query)
    except MistakeError as error:
        return EquationAnswer(error=Mistake(code=error.code, message=error.message))
    points = {name: np.array(values, dtype=np.float64) for name, values in (query.points or {}).items()}
    values = {
        name: [value if math.isfinite(value) else None for value in claim.over(output, points).tolist()]
        for output, name in enumerate(query.outputs)
        if points and claim.covers(output)
    }
    return EquationAnswer(equations=claim.typeset(apparatus.names), values=values)


def _comparison(apparatus: Apparatus, query: ComparisonQuery) -> Comparison:
    try:
        law = _read(apparatus, query.law) if query.law else None
    except MistakeError as error:
        raise InvalidRequestError(f"law: {error.message}") from None
    return apparatus.kind.compare(apparatus, query.graded_ranges, query.claim, law)


async def _ranges(request: Request, query: EquationQuery) -> dict[str, Range]:
    """The query's, or those of the caller's episode if it has these inputs. The others have no ends."""
    known = query.input_ranges or {}
    if not known:
        with suppress(NoEpisodeError, OutageError, RecordError):
            apparatus = (await session_of(request).episode()).apparatus
            known = apparatus.ranges if list(apparatus.ranges) == query.inputs else {}
    return {name: known.get(name, (-math.inf, math.inf)) for name in query.inputs}


async def _reply(
    request: Request, query: EquationQuery | ComparisonQuery, answer: Callable[[], BaseModel]
) -> Response:
    sort = type(query), query.kind, size_class(len(query.model_dump_json()))
    reply = await sessions_of(request).work.run(sort, lambda: codec.dumps(answer().model_dump()))
    if len(reply) > MAX_REPLY_BYTES:
        raise TooLargeError(
            f"The answer would pass {MAX_REPLY_BYTES:,} bytes. Ask for fewer outputs or points."
        )
    return JsonResponse(reply)


_EQUATION = {"inputs": ["α", "β"], "outputs": ["ω"], "equation": "2α + β²", "points": {"α": [1], "β": [3]}}
_COMPARISON = {
    "input_ranges": {"r": [1, 4]},
    "outputs": ["F"],
    "graded_ranges": {"r": [1, 12]},
    "claim": {"F": "20/r**2.2"},
    "law": {"equation": "F = 20/r**2"},
}


@router.post(
    "/equation",
    responses=answers(EquationAnswer, 400, 401, 413, 422, 503),
    openapi_extra=PLAYS | body(EquationQuery, examples={"At one point": _EQUATION}),
)
async def equation(request: Request) -> Response:
    """Read an equation as a step would, typeset it, and evaluate it at the points. It spends nothing."""
    registry = authorize(request).registry
    query = await read_model(request, EquationQuery)
    ranges = await _ranges(request, query)
    kind = registry.kind(query.kind)
    _check_distinct(kind, query.inputs, query.outputs)
    apparatus = Apparatus.of(kind, ranges, query.outputs, metadata=query.metadata)
    return await _reply(request, query, lambda: _answer(apparatus, query))


@router.post(
    "/comparison",
    responses=answers(Comparison, 400, 401, 413, 422, 503),
    openapi_extra=NEEDS_KEY | body(ComparisonQuery, examples={"A wrong exponent": _COMPARISON}),
)
async def comparison(request: Request) -> Response:
    """A result's claim and law as curves along each input, inside and beyond the probed range."""
    registry = authorize(request).registry
    query = await read_model(request, ComparisonQuery)
    kind = registry.kind(query.kind)
    _check_distinct(kind, list(query.input_ranges), query.outputs)
    apparatus = Apparatus.of(kind, query.input_ranges, query.outputs, metadata=query.metadata)
    return await _reply(request, query, lambda: _comparison(apparatus, query))
