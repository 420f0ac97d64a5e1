"""`network_world` as an agent meets it: its briefing, experiments, claims and grade."""

import re
from functools import cache

import pytest
from jsonschema import validate

from science_env import Registry, ScienceAction, ScienceEnvironment
from science_env.actions.provider_schemas import portable_tools, strict_tools
from science_env.actions.tools import tools_for
from science_env.fitting.clamp_designs import clamp_design
from science_env.models import SPLITS, ResetOptions
from science_env.systems.dice import Dice, digest
from science_env.systems.network.scoring.influences import tally
from science_env.universes.network import LEVELS, TASK
from science_env.universes.network.mechanisms import COMMON, UNUSUAL
from science_env.universes.registry import split_of

from ...playing import experiment, hypothesis, law_of, play, started, submit

REGISTRY = Registry()
RUN = {"hold": {"A": 0}, "start": {"B": 4}, "measure": ["C", "D"], "times": [0.5, 1, 2, 4, 8, 20]}


@cache
def world(seed, level):
    return REGISTRY.world(ResetOptions(task_id=TASK.id, seed=seed, level=level))


def test_an_experiment_reads_the_chosen_species_at_the_chosen_times():
    env, seen = started(TASK.id, noise=0)
    rest = seen.metadata["rest"]
    assert seen.available_outputs == [*rest] == [*"ABCD"] and f"A = {rest['A']:g}" in seen.description
    (row,) = env.step(ScienceAction(action_type="run_experiment", inputs=RUN)).experiment_log
    assert [*row.series] == ["t", "C", "D"] and row.series["t"] == RUN["times"] and len(row.series["D"]) == 6
    held, resting = env.step(
        {
            "action_type": "run_experiment",
            "inputs": [RUN | {"measure": ["A"]}, {"measure": ["B"], "times": [50]}],
        }
    ).experiment_log[1:]
    assert held.series["A"] == [0] * 6 and resting.outputs["B"] == pytest.approx(rest["B"], rel=1e-3)
    # A row's own inputs repeat it.
    assert env.step(experiment(**row.inputs)).experiment_log[-1].series == row.series


@pytest.mark.parametrize(
    "changes",
    [
        {"measure": "d, c", "times": "20 8 4 2 1 0.5"},
        {"measure": ["D", "C", "D"], "hold": {"a": "0", "C": None, "D": None}},
        {"hold": None, "Hold": {"A": 0.0}},
    ],
)
def test_an_experiment_may_be_spelled_in_other_ways(changes):
    plain, other = (play(TASK.id, experiment(**RUN | each)).experiment_log for each in ({}, changes))
    assert other == plain != []


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"hold": {"A": 0, "C": 1, "D": 1}}, "hold takes at most 2"),
        ({"hold": {"B": 1}}, "B is in both hold and start"),
        ({"hold": {"P": 1}}, "hold takes A, B, C, D, not 'P'"),
        ({"hold": ["A"]}, "gives a level"),
        ({"start": {"B": -1}}, "B must be from 0 to 20"),
        ({"measure": [*"ABCD"]}, "measure takes at most 3"),
        ({"measure": []}, "needs measure and times"),
        ({"measure": [["A"]]}, "not a list"),
        ({"times": [*range(1, 10)]}, "times takes at most 8"),
        ({"times": [0]}, "time must be from 0.01 to 100"),
        ({"times": ["soon"]}, "must be a number"),
        ({"A": 2}, "has hold, start, measure, times, not 'A'"),
    ],
)
def test_a_wrong_experiment_is_a_mistake_that_names_its_cause(changes, words):
    seen = play(TASK.id, experiment(**RUN | changes))
    assert words in seen.error.message and seen.experiment_log == []


def test_every_form_of_the_tools_takes_an_experiment():
    env, seen = started(TASK.id)
    unset = dict.fromkeys("ABCD")
    strict = RUN | {"hold": unset | RUN["hold"], "start": None}
    for tools, inputs in (
        (tools_for, RUN),
        (portable_tools, [{"measure": ["A"], "times": [1]}]),
        (strict_tools, [strict]),
    ):
        validate({"inputs": inputs}, tools(seen)[0].parameters)
        assert env.step({"action_type": "run_experiment", "inputs": inputs}).error is None


@pytest.mark.parametrize(
    ("text", "rates"),
    [
        ("A + B -> C: 2*A*B", {"A": "-2*A*B", "B": "-2*A*B", "C": "2*A*B", "D": "0"}),
        ("2 A → ∅: A^2\n -> A: 3; dA/dt = D", {"A": "D - 2*A**2 + 3", "B": "0"}),
        ("k = 4; A <-> X: k*A - X", {"A": "-(4*A - X)", "X": "4*A - X"}),
        (["B' = Z - B", "Z' = A - Z"], {"B": "Z - B", "Z": "A - Z", "A": "0"}),
    ],
)
def test_a_claim_is_rates_or_reactions_and_may_leave_species_out(text, rates):
    claim = play(TASK.id, submit(text)).result.claim
    assert {name: claim[f"d{name}/dt"] for name in rates} == rates


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("A -> B", "needs its flux"),
        ("A*B -> C: 1", "is no species"),
        ("A -> B: k*A", "k"),
        ("A'' = -A", "first derivative"),
    ],
)
def test_a_wrong_claim_is_a_mistake_that_names_its_cause(text, words):
    message = play(TASK.id, submit(text)).error.message
    assert words in message and "flux_of" not in message


@pytest.mark.parametrize("level", [1, 5, 8])
def test_the_true_law_earns_everything_and_no_change_nothing(level):
    options = {"seed": 0, "level": level}
    law = law_of(TASK.id, **options)["equation"]
    renamed = re.sub(r"(?<![A-Za-ce-z])P\b", "carrier", law)
    assert play(TASK.id, submit(renamed), **options).result.components == {
        "prediction": 0.55, "influences": 0.35, "efficiency": 0.1, "calibration": 0,
    }  # fmt: skip
    assert play(TASK.id, submit("A' = 0", confidence=0), **options).result.score == 0


def test_a_partial_claim_earns_for_what_it_has_and_the_message_counts_it():
    options = {"seed": 0, "level": 8}
    lines = law_of(TASK.id, **options)["equation"].split("; ")
    seen = play(TASK.id, submit([*lines[:4], *lines[-2:]], confidence=0), **options)
    found, missed = map(
        int, re.search(r"influences: (\d+) found, (\d+) missed and 0 invented", seen.message).groups()
    )
    assert found and missed
    guessed = tally(world(**options), None).guessed_f1
    skill = (2 * found / (2 * found + missed) - guessed) / (1 - guessed)
    assert seen.result.components["influences"] == pytest.approx(0.35 * skill, abs=1e-6)
    assert not [each.name for each in (*COMMON, *UNUSUAL) if each.name in seen.message]


def test_a_fit_of_more_constants_than_other_tasks_allow_recovers_the_law():
    drawn, (env, seen) = world(2, 8), started(TASK.id, seed=2, level=8, prior="full")
    for inputs in clamp_design(drawn.law.rest, drawn.law.regulators, drawn.par):
        env.step(experiment(**inputs))
    guesses = {name: 1.3 * value for name, value in drawn.law.constants.items()}
    fit = env.step(hypothesis(seen.metadata["form"]["equations"], constants=guesses)).hypotheses[0].fit
    assert len(guesses) > 25 and fit.chi_square < 1.3 * fit.dof
    assert env.step(submit(hypothesis_id="h1")).result.score > 0.85
    assert (
        "At most 80"
        in play(TASK.id, hypothesis("A' = 0", constants=[f"k{n}" for n in range(81)])).error.message
    )


def test_the_briefing_names_mechanisms_only_as_far_as_the_level_and_the_prior_allow():
    def told(level, prior):
        return started(TASK.id, seed=0, level=level, prior=prior)[1].description

    names = re.search("mechanism: (.*)\\.", world(0, 5).hint)[1].split("; ")
    assert "S/(K + S)" in told(3, "none") and "S/(K + S)" not in told(5, "none")
    assert "Unfamiliar mechanisms may occur" in told(4, "none")
    assert not any(name in told(5, "none") for name in names)
    assert all(name in told(5, "partial") for name in names) and "has the form" not in told(5, "partial")
    assert "has the form dA/dt" in told(5, "full")


def test_splits_share_no_reserved_mechanism_and_no_wiring():
    reserved = {each.name: each.only for each in UNUSUAL if each.only}
    wirings = {split: set() for split in SPLITS}
    for index in range(400):
        level = LEVELS[index % 10]
        drawn = TASK.draw(Dice(digest(index)), 1 + index % 10)
        owners = {split for name, split in reserved.items() if name in drawn.hint}
        assert owners == ({split_of(drawn)} - {"train"} if level.unusual else set())
        assert (len(drawn.law.rest), len(drawn.law.motion.starts)) == (level.species, level.hidden)
        wirings[split_of(drawn)] |= {drawn.identity} - {""}
    assert min(map(len, wirings.values())) > 10
    assert sum(map(len, wirings.values())) == len(set().union(*wirings.values()))


def test_a_passive_episode_opens_with_readings_of_every_species():
    seen = started(TASK.id, seed=0, level=5, passive=True)[1]
    assert len(seen.experiment_log) == seen.metadata["par"] and "hold " in seen.description
    assert {name for row in seen.experiment_log for name in row.outputs} == {*seen.available_outputs}


def test_a_hidden_species_that_rests_at_zero_can_be_fitted():
    env, seen = started(TASK.id)
    rest = seen.metadata["rest"]
    for inputs in clamp_design(rest, dict.fromkeys(rest, "A"), 3):
        env.step(experiment(**inputs))
    lines = "B' = a*P - b*B; P' = c*Q; Q' = d*(A - P) - f*Q"
    seen = env.step(hypothesis(lines, constants={"a": 1, "b": 1, "c": 1.1, "d": 0.9, "f": 0.1}))
    assert seen.error is None and seen.hypotheses[0].fit.chi_square > 0


def test_mechanisms_that_no_wiring_can_hold_are_drawn_again():
    # This seed draws two mechanisms for one target, which together need six sources in a cell of six species.
    seen = ScienceEnvironment().reset(task_id="network_world", seed=181, level=6, split="train")
    assert seen.available_outputs == [*"ABCDEF"]
