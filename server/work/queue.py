"""Keeps slow work off the event loop, and keeps slow work from holding up quick work.

The caller names the *sort* of each job, and the time that such jobs took decides where the next one runs.
There is a lane for each order of magnitude, with one thread. More threads would compute no faster.
The lanes take turns by a baton, which the event loop passes on.
"""

import asyncio
import sys
import weakref
from collections import Counter, deque
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from queue import SimpleQueue
from statistics import median_high
from threading import Lock, Thread
from time import perf_counter, process_time, thread_time
from typing import Any, TypeVar

from ...pacing import PAUSE
from ..refusals import BusyError
from .baton import PASS_SECONDS, Baton

T = TypeVar("T")

_ON_THE_LOOP_SECONDS = 0.0025
_LANE_SECONDS = (0.004, 0.03, 0.4, 2.5)
"""The longest job that each lane is meant for. The last also takes all longer ones."""
_SPARE_THREADS = (3, 1, 1, 1)
_LEAST_PATIENCE_SECONDS = 0.02
_MOST_SORTS = 4096
_FIRST_DOUBT, _MOST_DOUBT = 3.0, 1000
# How long a thread keeps the interpreter's lock from one that wants it. A call needs the lock many times.
_SWITCH_SECONDS_BESIDE_SLOW_WORK = 0.0001
_SWITCH_SECONDS = sys.getswitchinterval()
_HANDOVER = Lock()


class _Pace:
    """What is known of one sort of job."""

    def __init__(self) -> None:
        self.seconds = _ON_THE_LOOP_SECONDS
        self.doubt = _FIRST_DOUBT
        """How many more must be quick in a thread before one may run on the loop."""
        self.overdue = 0
        """The first lane that a job now running has not outlasted."""
        self._latest = deque([self.seconds], maxlen=5)
        self._asleep = 0.0

    @property
    def lane(self) -> int:
        return max(self.overdue, sum(self.seconds > each for each in _LANE_SECONDS[:-1]))

    def learn(self, computing: float, asleep: float) -> None:
        # A law may wait on another program. A single wait is more likely a busy machine.
        seconds, self._asleep = computing + min(asleep, self._asleep), asleep
        self._latest.append(seconds)
        self.seconds = median_high(self._latest)
        if seconds > _ON_THE_LOOP_SECONDS:
            self.distrust(seconds)
        else:
            self.doubt = max(0.0, self.doubt - 1)

    def distrust(self, seconds: float) -> None:
        """In proportion, so that no mix of quick and slow jobs costs the loop more than quick ones may."""
        self.doubt = min(max(self.doubt, seconds / _ON_THE_LOOP_SECONDS), _MOST_DOUBT)


def _wake(awaited: asyncio.Future[None]) -> None:
    if not awaited.done():
        awaited.set_result(None)


class _Job:
    def __init__(self, do: Callable[[], Any], pace: _Pace) -> None:
        self._do, self.pace = do, pace
        self.began = 0.0
        self.is_overdue = False
        self._is_unwanted = self._is_over = False
        self._value: Any = None
        self._error: BaseException | None = None
        self._awaited: asyncio.Future[None] | None = None
        self.unfinished = Lock()
        self.unfinished.acquire()

    def run(self) -> None:
        self.began, own, everyones = perf_counter(), thread_time(), process_time()
        try:
            if not self._is_unwanted:
                self._value = self._do()
                asleep = (perf_counter() - self.began) - (process_time() - everyones)
                self.pace.learn(thread_time() - own, max(0.0, asleep))
        except BaseException as error:
            self._error = error
        self._is_over = True
        self.unfinished.release()
        if awaited := self._awaited:
            with suppress(RuntimeError):  # The loop has closed.
                awaited.get_loop().call_soon_threadsafe(_wake, awaited)

    async def end(self) -> None:
        try:
            await self._over()
        except asyncio.CancelledError:
            self._is_unwanted = True
            if self.began:
                await self._over()  # It may be changing an episode, so its session's next call must wait.
            raise

    async def _over(self) -> None:
        # Each thread writes its own field before it reads the other's, so one of them sees both.
        self._awaited = asyncio.get_running_loop().create_future()
        if not self._is_over:
            await self._awaited

    def outcome(self) -> Any:
        try:
            if self._error:
                raise self._error
            return self._value
        finally:
            self._error = (
                None  # Its traceback holds this job, and the cycle would keep a whole call in memory.
            )


@dataclass(slots=True)
class _Lane:
    waiting: SimpleQueue[_Job | None] = field(default_factory=SimpleQueue)
    running: _Job | None = None
    overdue: int = 0
    """Its jobs that ran too long. Each keeps its thread to itself, and a new one has taken over the lane."""


def _serve(lanes: list[_Lane], number: int, baton: Baton) -> None:
    PAUSE.set(baton.wait)
    lane = lanes[number]
    while job := lane.waiting.get():
        if (better := job.pace.lane) > number:
            lanes[better].waiting.put(job)
            continue
        lane.running = job
        baton.begin()
        job.run()
        with _HANDOVER:
            if job.is_overdue:
                lane.overdue -= 1
                job.pace.overdue = 0
                return
            lane.running = None
        del job


def _start_thread(lanes: list[_Lane], number: int, baton: Baton) -> None:
    Thread(target=_serve, args=(lanes, number, baton), name=f"lane {number}", daemon=True).start()


def _stop_threads(lanes: list[_Lane]) -> None:
    for lane in lanes:
        lane.waiting.put(None)


class Work:
    """The bounded queue of one server."""

    def __init__(self, most_seconds: float, most_jobs: int) -> None:
        self._most_seconds, self._most_jobs = most_seconds, most_jobs
        self._paces: dict[Hashable, _Pace] = {}
        self._unfinished: Counter[_Pace] = Counter()
        self._lanes: list[_Lane] = []
        self._baton = Baton()
        self._watching: asyncio.AbstractEventLoop | None = None

    def __len__(self) -> int:
        return self._unfinished.total()

    async def run(self, sort: Hashable, do: Callable[[], T], *, is_routine: bool = False) -> T:
        """What `do` returns. BusyError, with nothing done, if it would wait too long.

        A job is routine if nothing that the caller wrote can make it far slower than the others of its sort.
        Only those may stay on the loop, where nothing can interrupt them.
        """
        pace = self._paces.get(sort) or self._new_pace(sort)
        if not is_routine or pace.doubt:
            return await self._in_thread(pace, do)  # type: ignore[no-any-return]
        # The wall clock also runs while another thread computes, but a thread's own costs a system call.
        clock = thread_time if self._unfinished else perf_counter
        began = clock()
        try:
            return do()
        finally:
            if (seconds := clock() - began) > 2 * _ON_THE_LOOP_SECONDS:
                pace.distrust(seconds)

    def distrust(self, sort: Hashable) -> None:
        """Its latest job was quick only because it did not do its work, which proves nothing."""
        if pace := self._paces.get(sort):
            pace.doubt = max(pace.doubt, _FIRST_DOUBT)

    def _new_pace(self, sort: Hashable) -> _Pace:
        if len(self._paces) == _MOST_SORTS:
            del self._paces[next(iter(self._paces))]
        return self._paces.setdefault(sort, _Pace())

    async def _in_thread(self, pace: _Pace, do: Callable[[], Any]) -> Any:
        lane, loop = pace.lane, asyncio.get_running_loop()
        ahead = [(each, count) for each, count in self._unfinished.items() if each.lane == lane]
        seconds = sum(each.seconds * count for each, count in ahead)
        if seconds > self._most_seconds or sum(count for _, count in ahead) >= self._most_jobs:
            raise BusyError("Too much slow work is waiting (see SCIENCE_ENV_QUEUE_SECONDS).")
        if not self._lanes:
            self._open_lanes()
        job = _Job(do, pace)
        self._lanes[lane].waiting.put(job)
        # Standing still for a quick job costs far less than taking turns with it at the interpreter's lock.
        if (
            seconds + pace.seconds < _LANE_SECONDS[0]
            and not lane
            and job.unfinished.acquire(timeout=_LANE_SECONDS[0])
        ):
            return job.outcome()
        self._unfinished[pace] += 1
        if self._watching is not loop:
            self._watching = loop
            loop.call_later(PASS_SECONDS, self._watch)
        try:
            await job.end()
        finally:
            self._unfinished[pace] -= 1
            if not self._unfinished[pace]:
                del self._unfinished[pace]
        return job.outcome()

    def _open_lanes(self) -> None:
        self._lanes += [_Lane() for _ in _LANE_SECONDS]
        for number in range(len(self._lanes)):
            _start_thread(self._lanes, number, self._baton)
        weakref.finalize(self, _stop_threads, self._lanes)

    def _watch(self) -> None:
        """While there is work: let the jobs behind one that was misjudged pass it."""
        self._baton.pass_on()
        for number, lane in enumerate(self._lanes):
            patience = max(2 * _LANE_SECONDS[number], _LEAST_PATIENCE_SECONDS)
            with _HANDOVER:
                job = lane.running
                is_late = job and job.began and perf_counter() - job.began > patience
                if not (job and is_late and lane.overdue < _SPARE_THREADS[number]):
                    continue
                job.is_overdue, lane.running = True, None
                job.pace.overdue = min(number + 1, len(self._lanes) - 1)
                lane.overdue += 1
            _start_thread(self._lanes, number, self._baton)
        is_slow = any(pace.lane for pace in self._unfinished)
        sys.setswitchinterval(_SWITCH_SECONDS_BESIDE_SLOW_WORK if is_slow else _SWITCH_SECONDS)
        self._watching = asyncio.get_running_loop() if self._unfinished else None
        if self._watching:
            self._watching.call_later(PASS_SECONDS, self._watch)
