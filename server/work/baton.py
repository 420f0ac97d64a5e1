"""Gives the event loop priority over the threads that do slow work.

Left alone, the loop gets one share of the interpreter and each thread another, so its rounds grow with their
number. Here one thread at a time computes, and only for a moment after each round in which the loop passed
the baton. An idle loop passes it all the time, and a busy one seldom but never stops.
"""

from threading import Condition, get_ident, local
from time import perf_counter

PASS_SECONDS = 0.002
_HOLD_SECONDS = 0.003
_MOST_WAIT_SECONDS = 0.25  # for a loop that has stopped


class Baton:
    def __init__(self) -> None:
        self._line = Condition()
        self._waiting = 0
        self._holder = 0
        self._until = 0.0
        self._own = local()

    def begin(self) -> None:
        """A job's first moment is free, so a quick one never waits."""
        self._own.until = perf_counter() + _HOLD_SECONDS

    def wait(self) -> None:
        now = perf_counter()
        if (self._holder == get_ident() and now < self._until) or now < self._own.until:
            return
        with self._line:
            self._waiting += 1
            self._line.wait(_MOST_WAIT_SECONDS)
            self._waiting -= 1
            self._holder, self._until = get_ident(), perf_counter() + _HOLD_SECONDS

    def pass_on(self) -> None:
        """To the thread that has waited longest. If none waits, the holder keeps it."""
        self._until = perf_counter() + _HOLD_SECONDS
        if self._waiting:
            with self._line:
                self._line.notify()
