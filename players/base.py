"""What a player is, and what it says for itself afterwards."""

from typing import TYPE_CHECKING, Any, Protocol

from pydantic import BaseModel, Field

from ..models import Observation

if TYPE_CHECKING:
    from ..environment import Environment


class Verdict(BaseModel):
    """A player's own account of an episode. The grade is in the last observation's `result`."""

    claims_success: bool | None = Field(description="Null if the player does not judge its own work.")
    reason: str
    extras: dict[str, Any] = Field(default_factory=dict, description="Such as token counts.")


class Player(Protocol):
    """An agent. It keeps nothing from one episode to the next."""

    @property
    def name(self) -> str: ...

    def play(self, env: "Environment", observation: Observation) -> Verdict:
        """Play the episode that `observation` opens. The player steps `env` and never resets it."""
        ...
