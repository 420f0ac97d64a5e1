"""What the routes that typeset and draw equations share. They know no law and spend nothing."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from fastapi import Request, Response
from pydantic import AfterValidator, BaseModel, Field, FiniteFloat

from ... import codec
from ...actions import read_action
from ...models import Range
from ...systems import Apparatus, System
from ...universes import Registry
from ..calls import MAX_REPLY_BYTES, JsonResponse, sessions_of
from ..openapi import PLAYS
from ..refusals import InvalidRequestError, TooLargeError

MAX_NAMES = 64
_LARGEST = 1e150

NEEDS_KEY = {"security": PLAYS["security"]}


def _rising(ends: Range) -> Range:
    if not (-_LARGEST < ends[0] < ends[1] < _LARGEST and ends[1] - ends[0] > 1 / _LARGEST):
        raise ValueError("A range must run from a lower to a higher number")
    return ends


Name = Annotated[str, Field(min_length=1, max_length=100)]
Ranges = Annotated[
    dict[Name, Annotated[Range, AfterValidator(_rising)]], Field(min_length=1, max_length=MAX_NAMES)
]


def check_distinct(names: list[str]) -> None:
    if len(set(names)) < len(names):
        raise InvalidRequestError("Every input and output needs a name of its own.")


class EquationFields(BaseModel):
    """As in a submit."""

    equation: str | None = None
    equation_secondary: str | None = None
    claimed_threshold: FiniteFloat | None = None

    def given(self) -> dict[str, object]:
        return self.model_dump(include=set(EquationFields.model_fields), exclude_none=True)


class Query(BaseModel):
    outputs: list[Name] = Field(min_length=1, max_length=MAX_NAMES)
    kind: Name = Field("formula", description="The task's, as /tasks lists it.")
    metadata: dict[str, Any] = Field(
        {}, description="The observation's, for what it gives, such as a theory."
    )


def read_fields(apparatus: Apparatus, fields: EquationFields) -> System:
    """By the very way that a step takes. Raises MistakeError."""
    action = read_action({**fields.given(), "action_type": "form_hypothesis"}, apparatus)
    system: System = apparatus.kind.read(apparatus, action)
    return system


_Query = TypeVar("_Query", bound=Query)


def _written(
    registry: Registry,
    answer: Callable[[Apparatus, _Query], BaseModel],
    query: _Query,
    ranges: dict[str, Range],
) -> bytes:
    kind = registry.kind(query.kind)
    check_distinct(query.outputs if kind.sets_outputs else [*ranges, *query.outputs])
    apparatus = Apparatus.of(kind, ranges, query.outputs, metadata=query.metadata)
    return codec.dumps(answer(apparatus, query).model_dump())


async def reply(
    request: Request,
    answer: Callable[[Apparatus, _Query], BaseModel],
    query: _Query,
    ranges: dict[str, Range],
) -> Response:
    """Have a worker answer the query, for an apparatus with these ranges of inputs."""
    written = await sessions_of(request).pool.run("laboratory", _written, answer, query, ranges)
    if len(written) > MAX_REPLY_BYTES:
        raise TooLargeError(
            f"The answer would pass {MAX_REPLY_BYTES:,} bytes. Ask for fewer outputs or points."
        )
    return JsonResponse(written)
