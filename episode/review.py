"""The page's review of an episode: each call, and why the episode scored as it did."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel, Field

from ..graders.explanation import counts_notes
from ..graders.losses import causes
from ..graders.rubric import Grade
from ..systems import kind_of
from ..systems.evidence import Statement


class Call(BaseModel):
    step: int = Field(description="The steps used, once it was taken.")
    action: dict[str, Any] = Field(
        description="As it was read. Empty if it was refused, except for `no_reading`."
    )
    reward: float
    error: dict[str, str] | None
    hypothesis: dict[str, Any] | None = Field(
        description="The one that it recorded, in full. Later observations may abridge it."
    )


class Review(BaseModel):
    causes: dict[str, str] = Field(description="For each component that lost points, why.")
    notes: list[list[Literal["true", "false", "unproven", "withdrawn"]]] = Field(
        description="For each note, a verdict on each of its statements. Empty where notes are not graded."
    )


def review_of(grade: Grade, notes: Sequence[Sequence[Statement]]) -> Review:
    """Explain the points that were lost, and give a verdict on each statement of the `notes`."""
    verdicts = kind_of(grade.world).verdicts(grade.world, grade.evidence) if counts_notes(grade.rules) else {}

    def word(statement: Statement) -> str:
        if statement not in verdicts:
            return "withdrawn"
        if verdicts[statement] > 0:
            return "true"
        return "false" if verdicts[statement] and statement.can_be_false else "unproven"

    judged = [list(map(word, note)) for note in notes] if verdicts else []
    return Review.model_validate({"causes": causes(grade), "notes": judged})
