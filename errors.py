"""What can go wrong: the caller's errors, which are raised, and the agent's mistakes, which are replied."""

from collections.abc import Sequence
from typing import Any, Protocol

_LONGEST_QUOTE = 60


class ScienceEnvError(Exception):
    """An error whose message is fit to show to whoever called."""

    code = "error"


class OptionsError(ScienceEnvError, ValueError):
    """A reset or a setting that cannot be honoured, such as an unknown task."""

    code = "invalid_options"


class NoEpisodeError(ScienceEnvError):
    """A call that needs an episode, before any reset."""

    code = "no_episode"


class OutageError(ScienceEnvError):
    """A server, store or model that did not answer. It says nothing about the agent, so it is no score."""

    code = "outage"
    extras: dict[str, object] | None = None
    """What a player had counted by then, such as tokens."""


class LawError(OutageError):
    """A world's law, a Python function, failed or hung. The episode is as it was before the call."""

    code = "law_failed"


class WorldFileError(ScienceEnvError):
    """A world file that cannot be read."""

    code = "invalid_world_file"


class RecordError(ScienceEnvError):
    """A stored episode that cannot be opened here: damaged, too new, or made with another secret."""

    code = "unreadable_record"


class MistakeError(Exception):
    """The agent's own mistake. The episode turns it into an observation's `error`."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message


def quoted(value: object) -> str:
    """Someone else's value, short and on one line, for use in a message."""
    if isinstance(value, dict | list | tuple):
        return "an object" if isinstance(value, dict) else "a list"
    if isinstance(value, int) and value.bit_length() > 128:
        return "a very large number"
    text = repr(value[:_LONGEST_QUOTE] if isinstance(value, str) else value)
    return text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "…"


class _ValidationError(Protocol):
    """Pydantic's or FastAPI's."""

    def errors(self) -> Sequence[Any]: ...


def explain(error: _ValidationError) -> str:
    """A validation error as `field: fault (got value)`, one for each field."""
    return "; ".join(
        f"{'.'.join(map(str, fault['loc']))}: {fault['msg'].removeprefix('Value error, ')} "
        f"(got {quoted(fault['input'])})"
        for fault in error.errors()
    )
