"""A dataset's row as a reset, and a reset as the start of a chat."""

from collections.abc import Mapping
from typing import Any

from ..actions.tools import INSTRUCTIONS
from ..errors import OptionsError
from ..models import ResetOptions

# A reused session would get the old reply to a row's request_id, in place of a new episode.
_COLUMNS = ResetOptions.model_fields.keys() - {"request_id"}


def options_in(row: Mapping[str, Any]) -> dict[str, Any]:
    """The columns that are named like reset options, and not empty."""
    return {name: row[name] for name in _COLUMNS if row.get(name) is not None}


def rows_in(columns: Mapping[str, Any], count: int) -> list[dict[str, Any]]:
    """The reset options of a batch that comes as a list for each column."""
    return [{name: columns[name][index] for name in _COLUMNS & columns.keys()} for index in range(count)]


def names_a_world(options: Mapping[str, Any]) -> bool:
    return "seed" in options or bool(options.get("reference"))


def world_of(row: Mapping[str, Any]) -> dict[str, Any]:
    """The options of a row that must mean one world each time it is played."""
    options = options_in(row)
    if not names_a_world(options):
        raise OptionsError("This row has no seed, so it names no world. Keep the columns of its reset.")
    return options


def sample_id(row: Mapping[str, Any]) -> str:
    """Such as `open_world/3/4/none`."""
    return "/".join(str(row[key]) for key in ("task_id", "seed", "level", "prior") if row[key] is not None)


def chat(task: str) -> list[dict[str, str]]:
    return [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": task}]
