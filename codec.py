"""JSON in and out."""

import json
import re
from typing import Any

import orjson

dumps = orjson.dumps

# An escaped backslash and a whole pair are matched only to be stepped over.
_SURROGATE = re.compile(
    r"(\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})|\\ud[89a-f][0-9a-f]{2}|[\ud800-\udfff]", re.IGNORECASE
)
_LONE_SURROGATE = re.compile(r"[\ud800-\udfff]")


def _integer(digits: str) -> int | float:
    return int(digits) if len(digits) < 19 else float(digits)


def loads(data: bytes | str) -> Any:
    """JSON text as a value, or a ValueError that names the fault.

    A BOM, NaN and half an emoji are let through: Python's own `json` writes them, and whether they
    are a mistake is for the episode to say.
    """
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        pass
    try:
        text = data if isinstance(data, str) else data.decode()
        text = _SURROGATE.sub(lambda match: match[1] or "\ufffd", text.removeprefix("\ufeff"))
        return json.loads(text, parse_int=_integer, strict=False)
    except UnicodeDecodeError as error:
        raise ValueError(f"not UTF-8 at byte {error.start}") from None
    except json.JSONDecodeError as error:
        raise ValueError(f"not JSON: {error}") from None
    except RecursionError:
        raise ValueError("JSON nested too deeply") from None


def dumps_to_keep(value: object) -> bytes:
    """orjson's bytes hold on to a buffer of 4 kB or more. This copy is only as large as its text."""
    return b"".join((dumps(value), b""))


def well_formed(text: str) -> str:
    """The text with any lone surrogate replaced, so that it can be written as UTF-8."""
    return text if text.isascii() else _LONE_SURROGATE.sub("\ufffd", text)
