"""Calls that must not overlap, such as those of one session, wait for each other in order."""

import asyncio
from collections import deque
from collections.abc import Hashable

from ..refusals import BusyError

_MOST_IN_LINE = 100


class Turns:
    """Like a lock for each name, but one that nobody holds costs no memory."""

    def __init__(self) -> None:
        self._lines: dict[Hashable, deque[asyncio.Future[None]] | None] = {}

    def at(self, name: Hashable, most: int = _MOST_IN_LINE) -> "Place":
        """`async with` this. BusyError if `most` calls are there already."""
        return Place(self._lines, name, most)


class Place:
    __slots__ = ("_lines", "_most", "_name")

    def __init__(
        self, lines: dict[Hashable, deque[asyncio.Future[None]] | None], name: Hashable, most: int
    ) -> None:
        self._lines, self._name, self._most = lines, name, most

    async def __aenter__(self) -> None:
        if self._name not in self._lines:
            self._lines[self._name] = None
            return
        line = self._lines[self._name] = self._lines[self._name] or deque()
        if len(line) + 1 >= self._most:
            raise BusyError(f"{self._most} calls are in line for the same thing.")
        line.append(called := asyncio.get_running_loop().create_future())
        try:
            await called
        except asyncio.CancelledError:
            if not called.cancelled():
                await self.__aexit__()
            raise

    async def __aexit__(self, *_: object) -> None:
        line = self._lines[self._name]
        while line:
            if not (called := line.popleft()).cancelled():
                return called.set_result(None)
        del self._lines[self._name]
