"""The caller's errors that only a server has, and how each error looks on HTTP and on a socket."""

from typing import NamedTuple, Self

from pydantic import BaseModel, Field

from ..errors import (
    LawError,
    NoEpisodeError,
    OptionsError,
    OutageError,
    RecordError,
    ScienceEnvError,
    WorldFileError,
)


class InvalidJsonError(ScienceEnvError):
    code = "invalid_json"


class InvalidRequestError(ScienceEnvError):
    code = "invalid_request"


class UnknownTypeError(ScienceEnvError):
    code = "unknown_type"


class TooLargeError(ScienceEnvError):
    code = "too_large"


class UnauthorizedError(ScienceEnvError):
    code = "unauthorized"


class ForbiddenError(ScienceEnvError):
    code = "forbidden"


class UnprotectedError(ForbiddenError):
    code = "unprotected"


class UnknownEpisodeError(NoEpisodeError):
    code = "unknown_episode"


class UnfinishedError(ScienceEnvError):
    code = "unfinished"


class CapacityError(OutageError):
    code = "capacity_reached"

    @classmethod
    def at_limit(cls, limit: int) -> Self:
        return cls(
            f"All {limit:,} sessions hold an unfinished episode. Try again when one has ended, "
            "or raise SCIENCE_ENV_MAX_SESSIONS."
        )


class BusyError(CapacityError):
    code = "busy"

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause} Nothing was done, so send the call again.")


class Refusal(BaseModel):
    """The body of every refusal."""

    detail: str = Field(description="The cause, in words.")
    code: str = Field(description="The cause, for programs.")


class Look(NamedTuple):
    status: int
    socket_code: str
    """One of OpenEnv's."""


_LOOKS: dict[type, Look] = {
    InvalidJsonError: Look(400, "INVALID_JSON"),
    UnknownTypeError: Look(400, "UNKNOWN_TYPE"),
    UnauthorizedError: Look(401, "SESSION_ERROR"),
    ForbiddenError: Look(403, "SESSION_ERROR"),
    UnknownEpisodeError: Look(404, "SESSION_ERROR"),
    UnfinishedError: Look(409, "SESSION_ERROR"),
    NoEpisodeError: Look(409, "SESSION_ERROR"),
    RecordError: Look(409, "SESSION_ERROR"),
    TooLargeError: Look(413, "VALIDATION_ERROR"),
    InvalidRequestError: Look(422, "VALIDATION_ERROR"),
    OptionsError: Look(422, "VALIDATION_ERROR"),
    WorldFileError: Look(422, "VALIDATION_ERROR"),
    CapacityError: Look(503, "CAPACITY_REACHED"),
    # No 503, since a retry would only meet the same failure.
    LawError: Look(500, "EXECUTION_ERROR"),
    OutageError: Look(503, "SESSION_ERROR"),
    ScienceEnvError: Look(400, "EXECUTION_ERROR"),
}


def look_of(error: ScienceEnvError) -> Look:
    return next(_LOOKS[kind] for kind in type(error).__mro__ if kind in _LOOKS)
