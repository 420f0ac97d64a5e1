"""The default store, in this process's memory.

Episodes grow after they are admitted, so the budget has three marks. Past the first, no session is added.
Past the second, the episodes that have waited longest are packed down to their records, and opened again at
their next call. If that is not enough, those with more than their share of records may only submit.
"""

from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from time import monotonic

from ...episode.episode import Episode
from ...universes import Registry
from ..refusals import CapacityError
from ..work import sorts
from ..work.queue import Work
from .base import Census, Take

_ADMITTING, _PACKING = 0.45, 0.7
_BYTES_A_SESSION, _BYTES_A_RECORD = 600, 50
_MORE_MEMORY = "Try again when some have ended, or raise SCIENCE_ENV_MEMORY_MB."


@dataclass(slots=True)
class _Kept:
    records: list[bytes]
    weight: int
    expires: float

    @property
    def packed_weight(self) -> int:
        return _BYTES_A_SESSION + _BYTES_A_RECORD * len(self.records) + sum(map(len, self.records))


class MemoryStore:
    def __init__(
        self,
        registry: Registry,
        work: Work,
        limit: int,
        budget: int,
        idle_seconds: float,
        clock: Callable[[], float] = monotonic,
    ) -> None:
        self._registry, self._work = registry, work
        self._limit, self.budget = limit, budget
        self._idle_seconds = idle_seconds
        self._clock = clock
        self.weight = 0
        # Each in the order of last use.
        self._live: OrderedDict[str, _Kept] = OrderedDict()
        self._finished: OrderedDict[str, _Kept] = OrderedDict()
        self._open: OrderedDict[str, Episode] = OrderedDict()

    async def get(self, name: str) -> Episode | None:
        shelf = self._live if name in self._live else self._finished
        kept, now = shelf.get(name), self._clock()
        if kept is None or kept.expires <= now:
            return None
        kept.expires = now + self._idle_seconds
        shelf.move_to_end(name)
        if name in self._open:
            self._open.move_to_end(name)
            return self._open[name]
        records = kept.records
        episode = await self._work.run(
            sorts.of_reopening(records), lambda: Episode.restore(self._registry, records)
        )
        if self.weight > self.budget:
            raise CapacityError(f"The episodes that are being stepped fill the memory. {_MORE_MEMORY}")
        self._keep(name, episode)
        return episode

    def make_room_for(self, name: str) -> None:
        """For a reset, or CapacityError. A session that exists has its room."""
        self._expire()
        if name in self._live or name in self._finished:
            return
        while self._finished and (self._is_at_limit() or self.weight > _ADMITTING * self.budget):
            self._forget(next(iter(self._finished)))
        if self._is_at_limit():
            raise CapacityError.at_limit(self._limit)
        if self.weight > _ADMITTING * self.budget:
            raise CapacityError(f"{len(self._live):,} unfinished episodes fill the memory. {_MORE_MEMORY}")

    def may_grow(self, name: str) -> bool:
        if self.weight <= _PACKING * self.budget or name not in self._live:
            return True
        return self._live[name].packed_weight <= (1 - _PACKING) * self.budget / len(self._live)

    async def put(self, name: str, episode: Episode, request_id: str | None) -> bool:
        self.make_room_for(name)
        self._keep(name, episode)
        return True

    async def step(self, name: str, take: Take) -> bytes | None:
        if (episode := await self.get(name)) is None:
            return None
        # Packing it would free nothing while its step waits.
        self._open.pop(name, None)
        try:
            return await take(episode)
        finally:
            self._keep(name, episode)

    async def drop(self, name: str) -> None:
        self._forget(name)

    async def census(self) -> Census:
        self._expire()
        return Census(len(self._live), len(self._finished))

    async def close(self) -> None:
        for name in [*self._live, *self._finished]:
            self._forget(name)

    def _is_at_limit(self) -> bool:
        return len(self._live) + len(self._finished) >= self._limit

    def _forget(self, name: str) -> None:
        self._open.pop(name, None)
        if kept := self._live.pop(name, None) or self._finished.pop(name, None):
            self.weight -= kept.weight

    def _keep(self, name: str, episode: Episode) -> None:
        self._forget(name)
        kept = _Kept(episode.records, episode.weight, self._clock() + self._idle_seconds)
        self.weight += kept.weight
        while self.weight > _PACKING * self.budget and (self._finished or self._open):
            self._shed()
        (self._finished if episode.done else self._live)[name] = kept
        self._open[name] = episode

    def _shed(self) -> None:
        if not self._open:
            return self._forget(next(iter(self._finished)))
        name, _ = self._open.popitem(last=False)
        kept = self._live.get(name) or self._finished[name]
        self.weight -= kept.weight
        kept.weight = kept.packed_weight
        self.weight += kept.weight

    def _expire(self) -> None:
        now = self._clock()
        for shelf in (self._live, self._finished):
            while shelf and next(iter(shelf.values())).expires <= now:
                self._forget(next(iter(shelf)))
