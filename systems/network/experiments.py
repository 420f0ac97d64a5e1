"""Reads an experiment on a network as an agent sends it, and describes what may be sent."""

import json
from collections.abc import Mapping
from typing import Any

from ...equations import Names
from ...errors import MistakeError, quoted
from ...fitting.axes import Axis
from ...fitting.clamp_designs import MAX_HELD, MAX_MEASURED, MAX_STARTED, MAX_TIMES, stretched
from ..apparatus import Apparatus
from ..dice import rounded
from ..kind.experiments import SettingsReader
from .clamps import HOLD, MEASURE, START, TIMES, Clamps
from .conditions import Conditions

_STEADY_TIMES = Axis("time", 0.01, 100.0)
_EARLIEST = 1e-4  # Of a transient's duration.
_FIELDS = (HOLD, START, MEASURE, TIMES)
_MAX_KEYS = len(_FIELDS) + MAX_HELD + MAX_STARTED + MAX_MEASURED + MAX_TIMES
_EXAMPLE_TIMES, _EXAMPLE_START = (0.5, 1, 2, 4, 8, 20), 4


def time_range(conditions: Conditions) -> Axis:
    if conditions.is_steady:
        return _STEADY_TIMES
    return Axis(_STEADY_TIMES.name, rounded(_EARLIEST * conditions.duration, 1), conditions.duration)


def _example(conditions: Conditions) -> dict[str, Any]:
    held, started = [*conditions.species][:1], [*conditions.species][1:2]
    if not started:
        held, started = started, held
    return {
        HOLD: dict.fromkeys(held, 0),
        START: {
            name: _EXAMPLE_START if conditions.is_steady else conditions.typical[name] for name in started
        },
        MEASURE: [name for name in conditions.initial if name not in held][:2],
        TIMES: [
            int(each) if each.is_integer() else each
            for each in stretched(_EXAMPLE_TIMES, conditions.duration)
        ],
    }


def _schema(conditions: Conditions) -> dict[str, Any]:
    numbers = {name: {"type": "number"} for name in conditions.species}
    levels = {"type": "object", "properties": numbers, "required": []}
    properties = {
        HOLD: levels | {"description": f"Up to {MAX_HELD} species, clamped at these levels"},
        START: levels | {"description": f"Up to {MAX_STARTED} others, released from these levels"},
        MEASURE: {"type": "array", "items": {"type": "string", "enum": [*conditions.initial]}},
        TIMES: {"type": "array", "items": {"type": "number"}},
    }
    return {"type": "object", "properties": properties, "required": [MEASURE, TIMES]}


def described(conditions: Conditions) -> dict[str, Any]:
    """`metadata.experiment`. The limits are not in its JSON schema, as strict tools allow few keywords."""
    times = time_range(conditions)
    limits = {
        HOLD: {"most": MAX_HELD},
        START: {"most": MAX_STARTED},
        MEASURE: {"most": MAX_MEASURED},
        TIMES: {"most": MAX_TIMES, "range": [times.low, times.high]},
    }
    return {"schema": _schema(conditions), "example": _example(conditions), "limits": limits}


def example_text(apparatus: Apparatus) -> str:
    return json.dumps(_example(Conditions.of(apparatus)))


def _usage(apparatus: Apparatus) -> str:
    return f'Send "inputs": {example_text(apparatus)}.'


def _nested(apparatus: Apparatus, sent: object) -> dict[str, Any]:
    """The four fields, from what was sent or from the flat probe that a log row shows."""
    if not isinstance(sent, Mapping) or len(sent) > _MAX_KEYS:
        raise MistakeError("invalid_field", f"An experiment is a small object. {_usage(apparatus)}")
    fields: dict[str, Any] = {}
    for key, value in sent.items():
        field, _, name = str(key).strip().partition(" ")
        if (field := field.casefold()) not in _FIELDS or not isinstance(fields.get(field, {}), dict):
            raise MistakeError(
                "unknown_name",
                f"An experiment has {', '.join(_FIELDS)}, not {quoted(key)}. {_usage(apparatus)}",
            )
        if value is not None:
            fields[field] = {**fields.get(field, {}), name: value} if name else value
    if isinstance(fields.get(TIMES), dict):
        fields[TIMES] = [*fields[TIMES].values()]
    return fields


def _listed(value: object, field: str, most: int) -> list[Any]:
    """A list's items, an object's keys, the parts of a text, or one value."""
    items = value.replace(",", " ").split(maxsplit=most) if isinstance(value, str) else value
    items = [*items] if isinstance(items, list | tuple | Mapping) else [items]
    if len(items) > most:
        raise MistakeError("too_large", f"{field} takes at most {most}.")
    return items


def _species(apparatus: Apparatus, spelled: object, field: str) -> str:
    species = apparatus.names.outputs if field == MEASURE else apparatus.names.inputs
    if (name := Names(species, ()).resolve(spelled) if isinstance(spelled, str) else None) is None:
        raise MistakeError("unknown_name", f"{field} takes {', '.join(species)}, not {quoted(spelled)}.")
    return name


def _levels(
    apparatus: Apparatus, given: object, field: str, most: int, read: SettingsReader
) -> dict[str, float]:
    if given == []:
        return {}
    if not isinstance(given, Mapping):
        raise MistakeError(
            "invalid_field", f"{field} gives a level for each of some species. {_usage(apparatus)}"
        )
    # Strict tool schemas make a model send null for every species that it leaves alone.
    named = {key: value for key, value in given.items() if value is not None}
    axes = {_species(apparatus, key, field) for key in _listed(named, field, most)}
    return read(named, field, [each for each in apparatus.inputs if each.name in axes])


def read_clamps(apparatus: Apparatus, sent: object, read: SettingsReader) -> Clamps:
    """Raises `MistakeError` for anything that is not a legal experiment."""
    fields = _nested(apparatus, sent)
    hold = _levels(apparatus, fields.get(HOLD, {}), HOLD, MAX_HELD, read)
    start = _levels(apparatus, fields.get(START, {}), START, MAX_STARTED, read)
    if both := [name for name in hold if name in start]:
        raise MistakeError("ambiguous", f"{both[0]} is in both {HOLD} and {START}.")
    measure = {
        _species(apparatus, each, MEASURE) for each in _listed(fields.get(MEASURE, []), MEASURE, MAX_MEASURED)
    }
    asked = _listed(fields.get(TIMES, []), TIMES, MAX_TIMES)
    if not (measure and asked) or None in asked:
        raise MistakeError("missing_field", f"An experiment needs {MEASURE} and {TIMES}. {_usage(apparatus)}")
    axis = time_range(Conditions.of(apparatus))
    times = {read({axis.name: each}, TIMES, [axis])[axis.name] for each in asked}
    return Clamps(hold, start, [*measure], sorted(times))
