"""How a task is graded, as the briefing says it. None of it depends on a law."""

from collections.abc import Mapping

from ..systems import Apparatus
from ..systems.evidence import RECOVERY_ERROR
from ..universes import Task
from .slopes import CALIBRATION, FULL_ERROR, WORTHLESS_ERROR

# Their own names would tell what the law is like.
_STRUCTURE = frozenset({"coupling", "transition", "threshold", "irrelevant_input"})
_PARTS = {
    **dict.fromkeys(("r2", "r2_below", "r2_above"), "R² inside the ranges"),
    **dict.fromkeys(_STRUCTURE, "structure that you show or note"),
    "extrapolation": "the error beyond",
    "form": "the exact form",
    "efficiency": "few experiments",
    "insight": "true notes",
}


def counts_notes(task: Task) -> bool:
    return bool({"insight", *_STRUCTURE} & task.rubric.keys())


def notes_rule(task: Task, grading: int) -> str:
    """Completes "flag_observation records what you notice; …"."""
    if grading == 1 or "insight" in task.rubric:
        return "false notes cancel true ones"
    return "notes can count" if counts_notes(task) else "notes are not graded"


def _by_accuracy(task: Task) -> str:
    weights: dict[str, float] = {}
    for name, weight in task.rubric.items():
        part = _PARTS.get(name, name.replace("_", " "))
        weights[part] = weights.get(part, 0.0) + weight
    parts = ", ".join([f"{part} {weight:g}" for part, weight in weights.items()])
    needs = f", and the form needs errors within {RECOVERY_ERROR:.0%}" if task.form_needs_recovery else ""
    return f"{parts}. A poor fit lowers every part{needs}"


def _on_slopes(rubric: Mapping[str, float], apparatus: Apparatus) -> str:
    return (
        f"the error inside {rubric['r2']:g} and beyond {rubric['extrapolation']:g} (on a log scale, full at "
        f"{FULL_ERROR:.0%} and none at {WORTHLESS_ERROR:.0%}), the form {rubric['form']:g} "
        f"({apparatus.kind.form_words}), few experiments {rubric['efficiency']:g}. With submit, give your "
        f"confidence (0 to 1, default 1) that the errors are within {RECOVERY_ERROR:.0%}: {CALIBRATION:g} "
        "times the square of its miss is deducted"
    )


def grading_rules(task: Task, apparatus: Apparatus, grading: int) -> str:
    if grading == 1:
        return "It is graded on points that you have not seen, inside and beyond these ranges."
    kind = apparatus.kind
    parts = (
        _on_slopes(task.rubric_under(grading), apparatus) if task.is_sloped(grading) else _by_accuracy(task)
    )
    sentences = (
        kind.writing,
        task.vocabulary,
        f"It is graded on {kind.graded_on(apparatus)}. Points: {parts}.",
    )
    return " ".join(filter(None, sentences))
