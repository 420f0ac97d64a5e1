"""Keeps a reply small, however much an agent has written."""

from collections.abc import Sequence

LONGEST_EQUATION = 10_000
"""Characters that are shown of an equation as it was read. Named parts can make it far longer."""
BRIEF = 80
"""Characters that are shown of the oldest texts, once the newer ones fill the room."""
ROOM = 64_000
"""Bytes of a reply for the newest hypotheses in full, and as many for the newest notes."""
LOG_ROOM = 320_000
"""Bytes of a reply for the log. Past this, the oldest rows are shown without their series."""


def cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length] + "…"


def how_many_fit(sizes: Sequence[int]) -> int:
    """How many of the last items fit in `ROOM` together. The very last one always counts."""
    total = 0
    for count, size in enumerate(reversed(sizes)):
        total += size
        if count and total > ROOM:
            return count
    return len(sizes)
