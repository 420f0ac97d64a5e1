"""Runs jobs in parallel with joblib. Worker processes leave Ctrl-C to their parent, and do not outlive it."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from multiprocessing import resource_tracker
from typing import Any, TypeVar

_Result = TypeVar("_Result")
_POLL_SECONDS = 0.5  # How often a worker checks that its parent is alive.


def follow_parent(parent_pid: int) -> None:
    """Initialise a worker process: it ignores Ctrl-C, and exits once that process is no longer its parent."""

    def watch() -> None:
        while os.getppid() == parent_pid:
            time.sleep(_POLL_SECONDS)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _interrupts_deferred() -> Iterator[None]:
    """Hold Ctrl-C and SIGTERM back while workers start, and deliver them afterwards."""
    if not hasattr(signal, "pthread_sigmask") or threading.current_thread() is not threading.main_thread():
        yield
        return
    # Any thread can receive a signal for the main one, so blocking it here is not enough.
    received: list[int] = []
    handlers = {
        each: signal.signal(each, lambda number, _: received.append(number))
        for each in (signal.SIGINT, signal.SIGTERM)
    }
    # Starting this helper process unblocks SIGINT, so it must be running before the workers ask for it.
    resource_tracker.ensure_running()
    # The workers inherit the mask, which keeps them safe while they still import.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for each in received:
            signal.raise_signal(each)


def in_parallel(
    function: Callable[..., _Result],
    jobs: Iterable[Sequence[Any]],
    workers: int,
    *,
    threads: bool = False,
    ordered: bool = True,
) -> Iterator[_Result]:
    """Yield `function(*job)` for each job. At most one job for each worker is drawn ahead of its turn.

    `threads` suit jobs that mostly wait. Unless `ordered`, results come as they finish.
    """
    # Processes that need only `follow_parent` should not pay for loading joblib.
    from joblib import Parallel, delayed

    processes = {"backend": "loky", "initializer": follow_parent, "initargs": (os.getpid(),)}
    parallel = Parallel(
        workers,
        return_as="generator" if ordered else "generator_unordered",
        batch_size=1,
        pre_dispatch="n_jobs",
        **({"backend": "threading"} if threads else processes),
    )
    results: Generator[_Result, None, None] | None = None
    try:
        with nullcontext() if threads or workers == 1 else _interrupts_deferred():
            results = parallel(delayed(function)(*job) for job in jobs)
        yield from results
    finally:
        if results is not None:
            with warnings.catch_warnings(action="ignore"):  # joblib warns of the results that were not used.
                results.close()
