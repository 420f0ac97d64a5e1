"""How a long computation stands aside for a server's event loop. Python's threads have no priorities."""

from collections.abc import Callable
from contextvars import ContextVar

PAUSE: ContextVar[Callable[[], None] | None] = ContextVar("pause", default=None)
"""Set by a server in the threads that do its slow work."""


def give_way() -> None:
    """A loop that can run long calls this every millisecond or so. Outside a server it does nothing."""
    if pause := PAUSE.get():
        pause()
