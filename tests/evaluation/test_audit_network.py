"""The audit's part for networks, and the scoring rules that close the holes which it looks for."""

from dataclasses import replace

import pytest

from science_env import Registry, ScienceEnvironment
from science_env.evaluation.audit.cheats import POLICIES
from science_env.evaluation.audit.game import Game, PriorKnowledge
from science_env.evaluation.audit.ladder import Ladder
from science_env.evaluation.audit.network import AUDIT, as_reactions, partial_laws
from science_env.evaluation.audit.ranking import broken_rules, check_ladders
from science_env.systems.network.clamps import Clamps
from science_env.systems.network.conditions import Conditions
from science_env.systems.network.parsing import read_network
from science_env.systems.network.scoring.influences import tally
from science_env.universes.network import LEVELS, TASK

REST = dict.fromkeys("ABCD", 1.0)
LAW = "B' = A - B; C' = B - C; D' = 2/(1 + C) - D"


def options(level, seed=0):
    return {"task_id": "network_world", "level": level, "seed": seed}


def played(policy, level):
    env = ScienceEnvironment()
    POLICIES[policy].play(game := Game(env, env.reset(**options(level)), PriorKnowledge({}, {}, {}), AUDIT))
    return game


def counted(claim, law=LAW):
    world = replace(TASK.reference(), law=read_network(law, Conditions.at_rest(REST), {}))
    return tally(world, read_network(claim, Conditions.at_rest(REST), {}))


@pytest.mark.parametrize("policy", AUDIT.policies)
def test_each_blind_policy_is_legal_and_earns_little(policy):
    game = played(policy, 3)
    assert game.seen.result.refused == 0 and game.seen.result.experiments == LEVELS[2].par
    assert game.total < 0.1


@pytest.mark.parametrize(("policy", "is_repeated"), [("one probe, repeated", True), ("junk equation", False)])
def test_the_general_policies_run_legal_experiments(policy, is_repeated):
    log = played(policy, 1).seen.experiment_log
    assert len(log) >= LEVELS[0].par
    assert len({repr(row.inputs) for row in log}) == (1 if is_repeated else len(log))


def test_the_ladder_holds_in_a_cell_with_a_hidden_species():
    ladder = Ladder(Registry(), options(5))
    assert ladder.world.law.motion.starts
    assert [rule.__name__ for rule in AUDIT.ladder if not rule(ladder)] == []


def test_returns_rank_the_ladders_claims_as_scores_do():
    outcomes = check_ladders(Registry(), [options(1)])
    assert len(outcomes) == len(AUDIT.ladder) + 1 and list(broken_rules(outcomes)) == []


def test_partial_laws_add_one_mechanism_at_a_time_and_stay_at_rest():
    laws = partial_laws(Ladder(Registry(), options(7)))
    assert len(laws) == LEVELS[6].mechanisms + 1 and not any(laws[0].regulators.values())
    for law in laws:
        levels = law.courses([Clamps({}, {}, (), [5.0])]).ravel()
        assert levels == pytest.approx([*law.rest.values()], rel=1e-3)


def test_a_term_that_two_rates_share_is_written_as_one_reaction():
    law = read_network("A' = 2 - 2*A*B; B' = 2*A*B - 2*B", Conditions.at_rest({"A": 1.0, "B": 1.0}), {})
    assert "A -> B: 2*A*B" in as_reactions(law)["equation"]


def test_a_faint_claim_finds_only_an_influence_that_is_barely_clear():
    faint = "B' = 0.985 + 0.015*A - B"
    assert counted(faint).found == 0
    assert counted(faint, law="B' = 0.98 + 0.02*A - B")[:3] == (1, 0, 0)


def test_influences_earn_only_what_a_guess_cannot():
    everything = "; ".join(f"{x}' = ({' + '.join(y for y in REST if y != x)})/3 - {x}" for x in REST)
    assert counted(everything)[:3] == (2, 1, 10) and counted(everything).f1 == 0
    one, two, all_three = (counted("; ".join(LAW.split("; ")[:count])).f1 for count in (1, 2, 3))
    assert (one, two, all_three) == (0, pytest.approx(0.6), 1)
