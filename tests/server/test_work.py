"""The queue for slow work, and the order of a session's calls."""

import asyncio
import contextvars
import json
import threading
import time
from dataclasses import replace
from functools import partial

import pytest

from science_env import ScienceEnvironment, codec
from science_env.episode.episode import Episode
from science_env.equations import Names, evaluate_at, read_equation
from science_env.pacing import PAUSE, give_way
from science_env.server.refusals import BusyError
from science_env.server.sessions import Sessions
from science_env.server.settings import ServerSettings
from science_env.server.work import baton
from science_env.server.work.queue import Work
from science_env.server.work.turns import Turns
from science_env.systems import World
from science_env.universes import harmonic

from ..server_play import SUBMIT, probe

pytestmark = pytest.mark.anyio


@pytest.fixture(scope="module")
def anyio_backend():
    return "asyncio"


@pytest.fixture
def gate():
    opened = threading.Event()
    yield opened
    opened.set()


def is_on_the_loop():
    return threading.current_thread() is threading.main_thread()


def compute(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        pass


async def trusted(work, sort):
    for _ in range(2000):
        if await work.run(sort, is_on_the_loop, is_routine=True):
            return True
    return False


async def test_only_routine_work_that_has_proved_quick_stays_on_the_loop():
    work = Work(60, 100)
    assert not await work.run("sort", is_on_the_loop, is_routine=True)
    assert await trusted(work, "sort")
    assert not await work.run("sort", is_on_the_loop)
    await work.run("sort", lambda: compute(0.04), is_routine=True)
    assert not any([await work.run("sort", is_on_the_loop, is_routine=True) for _ in range(10)])
    assert await trusted(work, "sort")


@pytest.mark.parametrize("slow", [compute, time.sleep])
async def test_slow_work_is_never_trusted_whether_it_computes_or_waits(slow):
    work = Work(60, 100)
    for _ in range(8):
        assert not await work.run("slow", lambda: slow(0.005) or is_on_the_loop(), is_routine=True)


async def test_quick_work_passes_any_amount_of_slow_work(gate):
    work = Work(60, 100)
    stuck = [asyncio.create_task(work.run("slow", gate.wait)) for _ in range(30)]
    await asyncio.sleep(0)
    assert await asyncio.wait_for(work.run("quick", lambda: 7), 30) == 7
    gate.set()
    assert await asyncio.gather(*stuck) == [True] * 30
    assert len(work) == 0


async def test_a_full_lane_refuses_slow_work_and_takes_quick_work(gate):
    work = Work(0.01, 100)
    for _ in range(3):
        await work.run("slow", lambda: compute(0.02))
    stuck = asyncio.create_task(work.run("slow", gate.wait))
    await asyncio.sleep(0)
    with pytest.raises(BusyError, match="QUEUE_SECONDS"):
        await work.run("slow", lambda: pytest.fail("It was refused."))
    assert await work.run("quick", lambda: 7) == 7
    gate.set()
    await stuck
    assert await work.run("slow", lambda: 8) == 8


async def test_a_cancelled_call_waits_for_its_running_job_and_drops_its_waiting_one(gate):
    work, began, done = Work(60, 100), threading.Event(), []
    running = asyncio.create_task(work.run("a", lambda: (began.set(), gate.wait(), done.append("running"))))
    waiting = asyncio.create_task(work.run("a", lambda: done.append("waiting")))
    await asyncio.sleep(0)
    began.wait()
    running.cancel(), waiting.cancel()
    await asyncio.wait([waiting])
    assert not running.done()
    gate.set()
    await asyncio.wait([running])
    await work.run("a", lambda: None)
    assert done == ["running"]


async def test_slow_work_stands_still_while_the_loop_is_busy_and_all_of_it_moves_on(gate, monkeypatch):
    monkeypatch.setattr(baton, "_MOST_WAIT_SECONDS", 60)
    work, counts = Work(60, 100), [0, 0]

    def count(place):
        while not gate.is_set():
            give_way()
            counts[place] += 1

    async def both_move_on():
        before = counts.copy()
        while not all(map(int.__gt__, counts, before)):
            await asyncio.sleep(0.01)

    jobs = [asyncio.create_task(work.run(place, partial(count, place))) for place in (0, 1)]
    await asyncio.wait_for(both_move_on(), 30)
    time.sleep(0.05)
    stopped = counts.copy()
    time.sleep(0.05)
    assert max(map(int.__sub__, counts, stopped)) <= 1
    await asyncio.wait_for(both_move_on(), 30)
    gate.set()
    await asyncio.gather(*jobs)


def fit(task_id, equation):
    env = ScienceEnvironment()
    ranges = env.reset(task_id=task_id, reference=True, fit=True).input_ranges
    for share in (0.3, 0.6, 0.9):
        inputs = {name: low + share * (high - low) for name, (low, high) in ranges.items()}
        env.step({"action_type": "run_experiment", "inputs": inputs})
    action = {"action_type": "form_hypothesis", "equation": equation, "constants": ["k"]}
    return partial(env.step, action)


@pytest.mark.parametrize(
    "prepare",
    [
        lambda: fit("harmonic_world", "sin(k*α)"),
        lambda: fit("moving_world", "α' = -k*α; β' = α"),
        lambda: partial(evaluate_at, read_equation("+".join("α" * 50), Names(("α",), ())).tree, {"α": 1}),
        lambda: partial(codec.loads_yielding, json.dumps([[], {}, "", 1, 1.5] * 4)),
    ],
    ids=["fit", "motion", "long sum", "json"],
)
def test_what_can_run_long_gives_way(prepare):
    slow, pauses, context = prepare(), [], contextvars.copy_context()
    context.run(PAUSE.set, lambda: pauses.append(1))
    context.run(slow)
    assert len(pauses) >= 20


async def test_turns_are_taken_in_order_and_a_long_line_is_refused():
    turns, order = Turns(), []

    async def call(number):
        async with turns.at("name", 4):
            await asyncio.sleep(0.001)
            order.append(number)

    calls = [asyncio.create_task(call(number)) for number in range(5)]
    await asyncio.sleep(0)
    calls[1].cancel()
    ends = await asyncio.gather(*calls, return_exceptions=True)
    await call(5)
    assert (order, type(ends[4])) == ([0, 2, 3, 5], BusyError)


async def test_refused_submits_earn_no_place_on_the_loop(monkeypatch):
    session, step, places = Sessions(ServerSettings()).named("s"), Episode.step, []
    monkeypatch.setattr(
        Episode, "step", lambda *given, **more: places.append(is_on_the_loop()) or step(*given, **more)
    )
    await session.reset({})
    for equation in ["α+"] * 20 + ["α+1"]:
        await session.step({"action_type": "submit", "equation": equation})
    assert places == [False] * 21


async def test_a_slow_law_holds_up_its_own_session_in_order_and_no_other(gate, monkeypatch):
    sessions, read = Sessions(ServerSettings()), World.read
    sessions.registry.add(replace(harmonic.TASK, id="slow_world"))
    slow, other = sessions.named("slow"), sessions.named("other")
    await slow.reset({"task_id": "slow_world"})
    monkeypatch.setattr(
        World,
        "read",
        lambda world, dial, at, *rest: (at["β"] or gate.wait(30)) and read(world, dial, at, *rest),
    )
    calls = [slow.step(probe(1, 0)), slow.state(), slow.step(probe(2))]
    calls = [asyncio.create_task(call) for call in calls]
    await other.reset({})
    await other.step(probe())
    assert json.loads(await other.step(SUBMIT))["done"]
    assert not any(call.done() for call in calls)
    gate.set()
    _, state, second = await asyncio.gather(*calls)
    assert state.step_count == 1
    assert [row["inputs"]["α"] for row in json.loads(second)["observation"]["experiment_log"]] == [1, 2]
