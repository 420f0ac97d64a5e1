"""One process under many sessions: its start, its memory, its cost for each step and its latency."""

import asyncio
import random
from collections.abc import Sequence
from contextlib import AsyncExitStack
from statistics import median
from time import perf_counter

import numpy as np
import psutil

from science_env.tests.servers import Process

from .findings import Findings
from .load import BUILDS, Line, SocketLine, build, cpu_seconds, lines, play, resident_bytes
from .scripts import EXPERIMENTS, Script, scripts

_FEW, _MANY = 1000, 10_000
_CALLS = EXPERIMENTS + 2
_STARTS = 3
_EPISODES = 100_000
_LATENCY_SECONDS = 10
_CALLS_A_SECOND = (1000, 5000)


async def start(findings: Findings) -> None:
    """From launch to an open port, and memory at rest."""
    seconds: dict[str, list[float]] = {name: [] for name in BUILDS}
    memory = {}
    for _ in range(_STARTS):
        for name in BUILDS:
            began = perf_counter()
            with build(name) as running:
                seconds[name].append(perf_counter() - began)
                memory[name] = resident_bytes(running)
    for name in BUILDS:
        findings.note(f"{name}, start", median(seconds[name]), "s")
        findings.note(
            f"{name}, idle memory", memory[name] / 1e6, "MB", at_most=100 if name == "ours" else None
        )
    findings.note(
        "ours / obvious, start", median(seconds["ours"]) / median(seconds["obvious"]), at_most=1 / 3
    )


async def sessions(findings: Findings) -> None:
    """10,000 open sockets, all stepping, beside a server with 1,000."""
    played = scripts(_FEW)
    async with AsyncExitStack() as stack:
        crowds = {}
        for count in (_MANY, _FEW):
            running = stack.enter_context(build("ours"))
            crowds[count] = running, await _crowd(findings, stack, f"ours, {count:,}", running, count, played)
        cost = dict.fromkeys(crowds, 0.0)
        # Both take the same number of calls, in turn, and the same mix of them.
        for turn in range(_CALLS):
            for count, (running, opened) in crowds.items():
                began = cpu_seconds(running)
                for repeat in range(_MANY // count):
                    await _in_lockstep(opened, played, turn * (_MANY // count) + repeat - 1)
                cost[count] += (cpu_seconds(running) - began) / (_MANY * _CALLS)
    for count, seconds in cost.items():
        findings.note(f"ours, {count:,} sessions, CPU for a call", seconds * 1e6, "µs")
    findings.note("10,000 / 1,000 sessions, CPU for a call", cost[_MANY] / cost[_FEW], at_most=1.25)
    for name in BUILDS[1:]:
        async with AsyncExitStack() as stack:
            await _crowd(findings, stack, f"{name}, {_FEW:,}", stack.enter_context(build(name)), _FEW, played)


async def soak(findings: Findings) -> None:
    """Memory over 100,000 episodes, each in a new world, on sockets that come and go."""
    played, memory = scripts(100), []
    with build("ours") as running:
        for batch in range(_EPISODES // 1000):
            fresh = [
                Script({"seed": 1000 * batch + number}, script.experiments, script.submit)
                for number, script in enumerate(played * 10)
            ]
            async with lines(SocketLine.open, running, 200) as opened:
                await play(running, opened, fresh, len(fresh))
            memory.append(resident_bytes(running) / 1e6)
    findings.note("memory after 10,000 episodes", memory[9], "MB")
    findings.note("memory after 100,000 episodes", memory[-1], "MB")
    findings.note("highest later memory / that after 10,000", max(memory[9:]) / memory[9], at_most=1.05)


async def latency(findings: Findings) -> None:
    """Round trips of 1,000 sessions that call at random times, as a trainer's rollouts do."""
    played = scripts(_FEW)
    with build("ours") as running:
        async with lines(SocketLine.open, running, _FEW) as opened:
            for rate in _CALLS_A_SECOND:
                paced = (
                    _paced(line, script, _FEW / rate) for line, script in zip(opened, played, strict=True)
                )
                waits = np.concatenate(await asyncio.gather(*paced))
                middle, tail = np.percentile(waits, (50, 99)) * 1e3
                findings.note(f"{rate:,} calls a second, median", middle, "ms")
                findings.note(f"{rate:,} calls a second, 99th percentile", tail, "ms")


async def _crowd(
    findings: Findings,
    stack: AsyncExitStack,
    name: str,
    running: Process,
    count: int,
    played: Sequence[Script],
) -> list[Line]:
    """Open sessions and take each through its 12 experiments."""
    async with lines(SocketLine.open, running, 1) as first:
        await play(running, first, played, 1)
    process = psutil.Process(running.popen.pid)
    memory, threads = resident_bytes(running), process.num_threads()
    opened = await stack.enter_async_context(lines(SocketLine.open, running, count))
    for turn in range(_CALLS - 1):
        await _in_lockstep(opened, played, turn)
    held = count == _MANY
    each = (resident_bytes(running) - memory) / count / 1e3
    findings.note(f"{name} sessions, memory for each", each, "kB", at_most=55 if held else None)
    findings.note(
        f"{name} sessions, more threads", process.num_threads() - threads, at_most=0 if held else None
    )
    return opened


async def _in_lockstep(opened: Sequence[Line], played: Sequence[Script], turn: int) -> None:
    """Every session makes the same call of its episode at once, as a batch of rollouts does."""
    calls = [script.calls[turn % _CALLS] for script in played]
    await asyncio.gather(*(line.call(*calls[number % len(calls)]) for number, line in enumerate(opened)))


async def _paced(line: Line, script: Script, mean_pause: float) -> list[float]:
    dice, calls = random.Random(script.options["seed"]), script.calls
    waits: list[float] = []
    end = perf_counter() + _LATENCY_SECONDS
    while perf_counter() + (pause := dice.expovariate(1 / mean_pause)) < end:
        await asyncio.sleep(pause)
        began = perf_counter()
        await line.call(*calls[len(waits) % len(calls)])
        waits.append(perf_counter() - began)
    return waits
