"""Routes that typeset and evaluate equations for the laboratory. They know no law and spend nothing."""

import math
import operator
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Annotated, Any, Self, cast

import numpy as np
from fastapi import APIRouter, Request, Response
from pydantic import AfterValidator, BaseModel, Field, FiniteFloat, model_validator

from ... import codec
from ...actions import read_action
from ...actions.constants import read_constants
from ...errors import MistakeError, NoEpisodeError, OutageError, RecordError
from ...models import Experiment, Mistake, Range
from ...systems import Apparatus, System
from ...systems.panels import Comparison, Curve, Focus, Panel
from ...systems.system import Silence, Typeset
from ..calls import MAX_REPLY_BYTES, JsonResponse, authorize, read_model, session_of, sessions_of
from ..openapi import PLAYS, answers, body
from ..refusals import InvalidRequestError, TooLargeError
from ..work.sorts import size_class

MAX_POINTS = 2000
_MAX_NAMES = 64
_MAX_INPUTS = 11  # ten, and a run's duration
_MAX_ROWS = 1000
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


def _check_distinct(names: list[str]) -> None:
    if len(set(names)) < len(names):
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
    constants: str | list[str] | None = Field(
        None, description="Names to typeset. Nothing is then evaluated."
    )
    log: list[Experiment] = Field([], max_length=_MAX_ROWS, description="Readings to lay the equation over.")
    focus: Focus | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        _check_distinct(self.inputs)
        if not set(self.input_ranges or ()) <= set(self.inputs):
            raise InvalidRequestError("input_ranges may name only the inputs.")
        points = self.points
        if points is not None and (
            set(points) != set(self.inputs) or len(set(map(len, points.values()))) > 1
        ):
            raise InvalidRequestError("points needs a list for each input and no other, all of one length.")
        if any(
            set(row.inputs) != set(self.inputs) or set(row.outputs) != set(self.outputs) for row in self.log
        ):
            raise InvalidRequestError("Each row of the log needs every input and output, and no other.")
        if self.focus and not (
            self.focus.along in (self.input_ranges or ()) and set(self.focus.at) == set(self.inputs)
        ):
            raise InvalidRequestError(
                "focus needs to be along one of input_ranges, and at a setting of each input."
            )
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


def _finite(values: Iterable[float]) -> Curve:
    return [value if math.isfinite(value) else None for value in values]


def _residuals(claim: System, query: EquationQuery, samples: int) -> dict[str, list[Curve]]:
    predictions = claim.at_each([row.inputs for row in query.log])

    def misses(output: int, name: str) -> Iterator[Curve]:
        for row, predicted in zip(query.log, predictions, strict=True):
            yield _finite(
                map(operator.sub, row.samples(name), predicted[output * samples : (output + 1) * samples])
            )

    return {
        name: list(misses(output, name)) for output, name in enumerate(query.outputs) if claim.covers(output)
    }


def _answer(apparatus: Apparatus, query: EquationQuery) -> EquationAnswer:
    answer, claim = EquationAnswer(), cast(System, Silence(len(query.outputs)))
    try:
        if unknowns := read_constants(query.constants or [], apparatus.names):
            in_unknowns = apparatus.with_unknowns(unknowns)
            answer.equations = _read(in_unknowns, query).typeset(in_unknowns.names)
            if unknowns.keys().isdisjoint(
                re.findall(r"\w+", " ".join(each.read_as for each in answer.equations))
            ):
                raise MistakeError(
                    "invalid_field", "The equation has none of the constants that are to be fitted."
                )
        else:
            claim = _read(apparatus, query)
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
        answer.residuals = _residuals(claim, query, apparatus.kind.samples)
        answer.panels = apparatus.kind.sketch(apparatus, query.log, claim, query.focus)
    return answer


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


def _apparatus(
    request: Request, query: EquationQuery | ComparisonQuery, ranges: dict[str, Range]
) -> Apparatus:
    kind, inputs = sessions_of(request).registry.kind(query.kind), list(ranges)
    _check_distinct(query.outputs if kind.sets_outputs else inputs + query.outputs)
    return Apparatus.of(kind, ranges, query.outputs, metadata=query.metadata)


async def _reply(
    request: Request, query: EquationQuery | ComparisonQuery, answer: Callable[[], BaseModel]
) -> Response:
    sort = type(query), query.kind, size_class(int(request.headers.get("content-length", 0)))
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
    authorize(request)
    query = await read_model(request, EquationQuery)
    apparatus = _apparatus(request, query, await _ranges(request, query))
    return await _reply(request, query, lambda: _answer(apparatus, query))


@router.post(
    "/comparison",
    responses=answers(Comparison, 400, 401, 413, 422, 503),
    openapi_extra=NEEDS_KEY | body(ComparisonQuery, examples={"A wrong exponent": _COMPARISON}),
)
async def comparison(request: Request) -> Response:
    """A result's claim and law as curves along each input, inside and beyond the probed range."""
    authorize(request)
    query = await read_model(request, ComparisonQuery)
    apparatus = _apparatus(request, query, query.input_ranges)
    return await _reply(request, query, lambda: _comparison(apparatus, query))
