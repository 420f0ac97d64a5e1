"""The five actions, checked against what the agent has been told about its world."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NotRequired, TypedDict

from ..equations import Names
from ..errors import MistakeError, quoted
from ..models import ACTION_TYPES, INSIGHT_KINDS, ActionType, Range
from ..universes import World
from . import values
from .notes import WHOLE_LAW_KINDS
from .prose import MAX_PROSE, as_action, find_actions, objects_in
from .values import Fields, key_of

_MAX_HYPOTHESIS_ID = 64
_ALIASES: Mapping[ActionType, str] = {
    "run_experiment": "measure experiment probe",
    "form_hypothesis": "hypothesis hypothesize hypothesise",
    "revise_hypothesis": "revise",
    "flag_observation": "flag note",
    "submit": "submit_answer submit_equation",
}
_TYPES = {key_of(word): name for name in ACTION_TYPES for word in (name, *_ALIASES[name].split())}
# What is left of \alpha, \beta, \frac, \times, \right and the like once JSON has read their first letter.
_EATEN_COMMAND = re.compile(r"[\a\x08\f\v](?=[a-z]{2})|\t(?=imes|ext|anh?\b|heta|frac|au\b)|\r(?=ight|ho\b)")
_ESCAPES = {"\a": r"\a", "\b": r"\b", "\f": r"\f", "\v": r"\v", "\t": r"\t", "\r": r"\r"}


class Action(TypedDict):
    """A clean action: plain JSON, bounded in size, under the world's own names."""

    action_type: ActionType
    inputs: NotRequired[dict[str, float]]
    hypothesis_id: NotRequired[str]
    equation: NotRequired[str]
    equation_secondary: NotRequired[str]
    claimed_threshold: NotRequired[float]
    noted_phase_transition: NotRequired[bool]
    noted_coupling: NotRequired[bool]
    parameters: NotRequired[dict[str, float]]
    observation_text: NotRequired[str]
    insight: NotRequired[dict[str, str | None]]


def _object(value: object, name: str, example: str) -> Mapping[Any, Any]:
    if isinstance(value, str) and len(value) <= values.MAX_TEXT and len(found := objects_in(value)) == 1:
        value = found[0]
    if not isinstance(value, Mapping):
        raise MistakeError(
            "invalid_field", f"{name} must be an object such as {example}, not {quoted(value)}."
        )
    return values.bounded(value, name)


def _numbers(fields: Fields, field: str, ranges: Mapping[str, Range]) -> dict[str, float]:
    """A number for every one of `ranges`, from an object in the field or from beside it."""
    names = Names(tuple(ranges), ())
    given = fields.get(field, field.removesuffix("s"), "controls", "parameters", "params")
    if given is None:
        given = {key: each for key, each in fields.raw.items() if isinstance(key, str) and names.resolve(key)}
    if type(given) is not dict:
        given = _object(given, field, _example(ranges))
    found: dict[str, float] = {}
    for key, value in values.bounded(given, field).items():
        if value is None:
            continue
        name = key if key in ranges else names.resolve(str(key))
        if name is None:
            raise MistakeError("unknown_name", f"{field} takes {', '.join(ranges)}, not {quoted(key)}.")
        result = values.number_within(value, name, *ranges[name])
        if found.setdefault(name, result) != result:
            raise MistakeError("ambiguous", f"{field} gives {name} twice, with different values.")
    if len(found) < len(ranges):
        missing = ", ".join(name for name in ranges if name not in found)
        raise MistakeError("missing_field", f'{field} lacks {missing}. Send "{field}": {_example(ranges)}.')
    return {name: found[name] for name in ranges}


def _example(ranges: Mapping[str, Range]) -> str:
    return (
        "{" + ", ".join(f'"{name}": {(low + 3 * high) / 4:.3g}' for name, (low, high) in ranges.items()) + "}"
    )


def _experiment(action: Action, fields: Fields, world: World) -> None:
    action["inputs"] = _numbers(fields, "inputs", {each.name: (each.low, each.high) for each in world.inputs})


def _equation(value: object, name: str) -> str:
    if isinstance(value, str) and len(value) <= values.MAX_TEXT:
        value = _EATEN_COMMAND.sub(lambda match: _ESCAPES[match[0]], value)
    return values.text(value, name)


def _hypothesis(action: Action, fields: Fields, world: World) -> None:
    if (value := fields.get("hypothesis_id", "id")) is not None:
        action["hypothesis_id"] = values.text(value, "hypothesis_id", _MAX_HYPOTHESIS_ID)
    if (value := fields.get("equation", "hypothesis", "formula", "expression", "law")) is not None:
        action["equation"] = _equation(value, "equation")
    if (value := fields.get("equation_secondary", "secondary_equation")) is not None:
        action["equation_secondary"] = _equation(value, "equation_secondary")
    if (value := fields.get("claimed_threshold", "threshold")) is not None:
        action["claimed_threshold"] = values.number(value, "claimed_threshold")


def _submit(action: Action, fields: Fields, world: World) -> None:
    _hypothesis(action, fields, world)
    if (value := fields.get("noted_phase_transition")) is not None:
        action["noted_phase_transition"] = values.truth(value, "noted_phase_transition")
    if (value := fields.get("noted_coupling")) is not None:
        action["noted_coupling"] = values.truth(value, "noted_coupling")
    gives_parameters = fields.get("parameters", "params", *map(key_of, world.parameters)) is not None
    if gives_parameters and "equation" not in action:
        if world.parameters:
            action["parameters"] = _numbers(fields, "parameters", world.parameters)
        elif "hypothesis_id" not in action:
            raise MistakeError("invalid_field", "This task takes no parameters. Submit an equation.")
    elif gives_parameters and world.parameters:
        # Beside an equation they matter only if it names them, and then its own refusal says what is missing.
        with suppress(MistakeError):
            action["parameters"] = _numbers(fields, "parameters", world.parameters)


def _one_of(value: object, field: str, options: tuple[str, ...]) -> str | None:
    if value is None:
        return None
    name = Names(options, ()).resolve(values.text(value, field))
    if name is None:
        raise MistakeError(
            "unknown_name", f"{field} must be one of {', '.join(options)}, not {quoted(value)}."
        )
    return name


def _insight(value: object, names: Names) -> dict[str, str | None]:
    fields = Fields(_object(value, "insight", f'{{"kind": "linear", "input": "{names.inputs[0]}"}}'))
    kind = key_of(fields.get("kind"))
    if kind not in INSIGHT_KINDS:
        raise MistakeError("invalid_field", f"insight.kind must be one of {', '.join(INSIGHT_KINDS)}.")
    name = _one_of(fields.get("input"), "insight.input", names.inputs)
    if name is None and kind not in WHOLE_LAW_KINDS:
        raise MistakeError("missing_field", f"An insight of kind {kind} needs an input.")
    return {
        "kind": kind,
        "input": name,
        "output": _one_of(fields.get("output"), "insight.output", names.outputs),
    }


def _flag(action: Action, fields: Fields, world: World) -> None:
    note, insight = fields.get("observation_text", "observation", "text", "note"), fields.get("insight")
    if note is None and isinstance(insight, str) and "{" not in insight:
        note, insight = insight, None
    if note is None and insight is None:
        raise MistakeError("missing_field", "flag_observation needs observation_text: what you noticed.")
    action["observation_text"] = "" if note is None else values.text(note, "observation_text")
    if insight is not None:
        action["insight"] = _insight(insight, world.names)


_READERS: Mapping[ActionType, Callable[[Action, Fields, World], None]] = {
    "run_experiment": _experiment,
    "form_hypothesis": _hypothesis,
    "revise_hypothesis": _hypothesis,
    "flag_observation": _flag,
    "submit": _submit,
}


def _from_prose(prose: str) -> dict[str, Any] | None:
    if len(prose) > MAX_PROSE:
        raise MistakeError("too_large", f"action_type has more than {MAX_PROSE:,} characters.")
    found = find_actions(prose)
    if any(action != found[0] for action in found[1:]):
        raise MistakeError("ambiguous", "The text holds several different actions. Send one action a step.")
    return found[0] if found else None


def _typed(raw: object, world: World) -> tuple[ActionType, Mapping[Any, Any]]:
    action = {"action_type": raw} if isinstance(raw, str) else raw
    name = None
    if isinstance(action, Mapping):
        name = values.bounded(action, "The action").get("action_type")
        if name in ACTION_TYPES:
            return name, action
        action = as_action(dict(action)) or {}
        name = action.get("action_type")
        if isinstance(name, str) and key_of(name) not in _TYPES and (inner := _from_prose(name)):
            action, name = values.bounded(inner, "The action"), inner["action_type"]
        if known := _TYPES.get(key_of(name)):
            return known, action
    ranges = {each.name: (each.low, each.high) for each in world.inputs}
    code, instead = ("missing_field", "") if name is None else ("unknown_action", f", not {quoted(name)}")
    raise MistakeError(
        code,
        f"action_type must be one of {', '.join(ACTION_TYPES)}{instead}. "
        f'Send one JSON object, such as {{"action_type": "run_experiment", "inputs": {_example(ranges)}}}.',
    )


def _clean_probe(raw: object, world: World) -> dict[str, float] | None:
    """The inputs of an experiment that needs no tolerance. Most steps are one, so they take a short cut."""
    if type(raw) is not dict or len(raw) != 2 or raw.get("action_type") != "run_experiment":
        return None
    given = raw.get("inputs")
    if type(given) is not dict or len(given) != len(world.inputs):
        return None
    probe = {}
    for each in world.inputs:
        value: Any = given.get(each.name)
        if type(value) not in (float, int) or not each.low <= value <= each.high:
            return None
        probe[each.name] = value + 0.0
    return probe


def read_action(raw: object, world: World) -> Action:
    """The action that was meant. Fields that it does not use are ignored, whatever they hold."""
    if probe := _clean_probe(raw, world):
        return {"action_type": "run_experiment", "inputs": probe}
    action_type, body = _typed(raw, world)
    action: Action = {"action_type": action_type}
    _READERS[action_type](action, Fields(body), world)
    return action
