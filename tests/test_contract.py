"""What every registered task promises, checked on each of them."""

import json
import re
import uuid

import httpx
import pytest
from openenv import GenericEnvClient

from science_env import Registry, ScienceEnvironment
from science_env.actions.tools import outcome
from science_env.client import ScienceEnvClient
from science_env.models import PRIORS, Observation, ResetOptions

from .playing import TASKS, alike, experiments, hypothesis, law_of, note, play, seeds_for, started, submit

pytestmark = pytest.mark.parametrize("task_id", TASKS)
SEED = 987_654_321_987


def script(task_id, seed):
    """One of every kind of step, and the law."""
    opening = started(task_id, seed=seed)[1]
    first = opening.available_inputs[0]
    middle = [
        hypothesis(**alike(opening, f"2*{first}")),
        note(f"linear in {first}"),
        {"action_type": "dance"},
    ]
    return [
        *experiments(opening, 4),
        *middle,
        *experiments(opening, 4, 1),
        submit(**law_of(task_id, seed=seed)),
    ]


@pytest.mark.long
def test_a_seed_gives_the_same_episode_in_another_process_over_every_transport(task_id, server_url):
    options, actions = {"task_id": task_id, "seed": SEED}, script(task_id, SEED)

    def through(env):
        with env:
            return [env.reset(**options), *map(env.step, actions)]

    def unwrapped(observation, reward, done):
        return Observation.model_validate({**observation, "reward": reward, "done": done})

    expected = through(ScienceEnvironment())
    assert expected[-1].result.recovered
    assert through(ScienceEnvClient(server_url)) == expected

    with httpx.Client(base_url=server_url, headers={"X-Session-Id": uuid.uuid4().hex}) as http:
        replies = [http.post("/reset", json=options), *(http.post("/step", json=each) for each in actions)]
    assert [unwrapped(**reply.json()) for reply in replies] == expected

    replies = through(GenericEnvClient(base_url=server_url).sync())
    assert [unwrapped(each.observation, each.reward, each.done) for each in replies] == expected

    with httpx.Client(base_url=server_url, params=options) as http:

        def rpc(method, **params):
            return http.post("/mcp", json={"jsonrpc": "2.0", "id": 1, "method": method, "params": params})

        hello = rpc("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "test"})
        http.headers["Mcp-Session-Id"] = hello.headers["Mcp-Session-Id"]
        calls = [rpc("tools/call", name=each["action_type"], arguments=each).json() for each in actions]
    assert [call["result"]["content"][0]["text"] for call in calls] == list(map(outcome, expected[1:]))


@pytest.mark.parametrize("prior", PRIORS)
def test_the_revealed_law_is_recovered_and_exact(task_id, prior):
    for options in (
        {"reference": True},
        *({"seed": seed, "split": "test"} for seed in range(seeds_for(task_id, 15))),
    ):
        law = law_of(task_id, prior=prior, **options)
        result = play(task_id, submit(**law), prior=prior, **options).result
        assert (result.recovered, result.exact_form, result.r2, result.law) == (True, True, 1, None), law


def without_archive(observation):
    """An archive and resting levels are readings that the agent is handed, so they depend on the law."""
    handed = ("theory", "archive", "rest")
    metadata = {key: each for key, each in observation.metadata.items() if key not in handed}
    description = observation.description.splitlines()[-1].rpartition("Find the network")[2]
    return observation.model_copy(update={"description": description, "metadata": metadata})


def test_nothing_readable_holds_the_seed_or_a_constant(task_id):
    world = Registry().world(ResetOptions(task_id=task_id, seed=SEED))
    env, seen = started(task_id, seed=SEED, reveal=True, prior="full")
    observations = [seen, *map(env.step, script(task_id, SEED)[:-1])]
    assert all(each.result is None for each in observations)
    readable = "".join(each.model_dump_json() for each in (*map(without_archive, observations), env.state()))
    hidden = [
        SEED,
        *world.law.constants.values(),
        *([threshold.value] if (threshold := getattr(world.law, "threshold", None)) else []),
    ]
    numbers = {float(text) for text in re.findall(r"(?<![\w.])\d+(?:\.\d+)?(?![\w.])", readable)}
    rows = [row for row in observations[-1].experiment_log if row.theory is not None]
    numbers -= {abs(round(value - row.theory, 2)) for row in rows for value in row.outputs.values()}
    # Messages round a series, and a reading of three digits may happen to equal a constant.
    series = [each for row in observations[-1].experiment_log for each in (row.series or {}).values()]
    numbers -= {abs(round(value, 2)) for each in series for value in each}
    told = numbers & {abs(value) for value in hidden}
    # A constant may happen to be a step's number or the end of a range.
    assert {value for value in told if value > 100 or not (2 * value).is_integer()} == set()


def test_worlds_with_the_same_inputs_look_alike_until_they_are_probed(task_id):
    """Descriptions, budgets, refusals, rewards and feedback are the same whatever the law."""
    looks = {}
    # Among the catalogue's 25 systems it takes more seeds for two to meet.
    for seed in range(18 if task_id == "named_motion" else seeds_for(task_id, 80)):
        env, opening = started(task_id, seed=seed, level=9)
        first, count = opening.available_inputs[0], len(opening.available_outputs)
        asking = [
            hypothesis(**alike(opening, f"{first}**2", equation_secondary=first)),
            note(f"There is a threshold. It is linear in {first}, and the inputs interact."),
            submit(first, equation_secondary=first if count == 1 else None),
            submit("δ*ε*ζ"),
            submit(parameters={"strength": -1}),
        ]
        if "equation_secondary" in opening.metadata["unused_fields"]:
            del asking[2]  # It is refused only where that field is read.
        shown = [without_archive(each).model_dump() for each in (opening, *map(env.step, asking))]
        shown.append(env.step(experiments(opening, 1)[0]).probes_remaining)
        looks.setdefault(json.dumps([opening.input_ranges, opening.available_outputs]), []).append(shown)
    assert max(map(len, looks.values())) > 1
    assert all(shown == same[0] for same in looks.values() for shown in same)


def test_the_agent_is_not_told_of_a_transition_or_a_form(task_id):
    opening = without_archive(started(task_id, seed=SEED)[1])
    told = opening.model_dump_json(exclude={"metadata": {"unused_fields"}}).casefold()
    assert not re.search("threshold|transition|regime|coupl|quadratic|piecewise|\\*\\*", told)
