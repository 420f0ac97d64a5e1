"""Episodes on tables of measurements."""

import json
import math
import pickle
import random

import pytest

from science_env import Registry, ScienceEnvironment
from science_env.benchmarks import tables as benchmark
from science_env.benchmarks.curves import NIST
from science_env.episode.episode import Episode
from science_env.errors import OptionsError
from science_env.evaluation.recording import record_episode
from science_env.evaluation.replay import first_difference
from science_env.evaluation.report.episodes import describe
from science_env.models import ResetOptions
from science_env.players import make_player
from science_env.universes.registry import CachingRegistry

from ..harbor_tasks import SECRET, export, options_of
from ..playing import experiment, hypothesis, submit
from ..tables import LAW, PLAIN, REFERENCE, as_csv, measured, registry_of, write

REPLICATED = measured(12, replicates=3)


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    return registry_of(tmp_path_factory.mktemp("table"))


@pytest.fixture(scope="module")
def replicated(tmp_path_factory):
    return registry_of(tmp_path_factory.mktemp("table"), REPLICATED, PLAIN)


def opened(registry, **options):
    env = ScienceEnvironment(registry)
    return env, env.reset(**{"task_id": "own", "seed": 0} | options)


def result_of(registry, equation, **options):
    return opened(registry, **options)[0].step(submit(equation)).result


def batch(seen, count):
    (name, (low, _)), *_ = seen.input_ranges.items()
    return {"action_type": "run_experiment", "inputs": [{name: low}] * count}


def rows_of(seen):
    return [(*row.inputs.values(), *row.outputs.values()) for row in seen.experiment_log]


def test_an_experiment_returns_the_nearest_unused_row(registry):
    env, _ = opened(registry)
    visible = registry.world(ResetOptions(task_id="own", seed=0)).law.visible.x.ravel().tolist()
    for x in sorted(visible, key=lambda x: abs(x - 9.1))[:3]:
        assert env.step(experiment(x=9.1)).message == f"At x = {x:g}: y = {dict(measured())[x]}"


def test_each_replicate_comes_once_and_then_the_rows_run_out(replicated):
    env, seen = opened(replicated)
    count = seen.probes_remaining
    for _ in range(count - 2):
        env.step(batch(seen, 1))
    assert env.step(batch(seen, 3)).error.code == "no_probes_left"
    rows = rows_of(env.step(batch(seen, 2)))
    assert sorted(rows) == sorted(row for row in REPLICATED if row[0] in dict(rows))
    assert f"only {count} measurements" in env.step(batch(seen, 1)).error.message


def test_only_a_new_setting_earns_a_shaping_reward(replicated):
    env, seen = opened(replicated)
    assert [env.step(batch(seen, 1)).reward > 0 for _ in range(4)] == [True, False, False, True]


def test_replicates_survive_a_restore(replicated):
    episode, action = (
        Episode.start(replicated, {"task_id": "own", "seed": 0}),
        batch(opened(replicated)[1], 2),
    )
    episode.step(action)
    assert Episode.restore(replicated, episode.records).step(action) == episode.step(action)


@pytest.mark.parametrize("options", [{}, {"passive": True}, {"prior": "none"}])
def test_a_baseline_plays_and_its_episode_replays_and_is_reported(replicated, options):
    options = ResetOptions(task_id="own", seed=1, reveal=True, **options)
    transcript = record_episode(make_player("polynomial"), ScienceEnvironment(replicated), options)
    assert transcript.result.components["inside"] > 0.15 and transcript.result.law == {}
    assert first_difference(transcript, replicated) is None
    page = describe(transcript, replicated)[1]
    assert page["no_world"] is None
    assert sum(len(each["x"]) for each in page["comparison"]["panels"][0]["traces"]) == len(REPLICATED)


def test_seeds_hold_out_other_rows_and_either_end(registry):
    worlds = [registry.world(ResetOptions(task_id="own", seed=seed)) for seed in range(8)]
    for world in worlds:
        (along,), table = world.inputs, world.law
        visible, inside, beyond = ({*each.x.flat} for each in (table.visible, table.inside, table.beyond))
        assert sorted([*visible, *inside, *beyond]) == [x for x, _ in measured()]
        assert all(along.low < x < along.high for x in inside)
        assert len(beyond) == 6 and not any(along.low <= x <= along.high for x in beyond)
    assert len({world.law.inside.x.tobytes() for world in worlds}) == 8
    assert {world.inputs[0].beyond[0] for world in worlds} == {(0.5, 3.5), (17, 20)}


@pytest.mark.parametrize("prior", ["partial", "none"])
def test_the_agent_reads_nothing_of_held_out_outputs_or_the_reference(registry, prior, tmp_path):
    visible = {*registry.world(ResetOptions(task_id="own", seed=0)).law.visible.x.flat}
    other = registry_of(tmp_path, [(x, y if x in visible else 100 * x) for x, y in measured()], PLAIN)
    replies = []
    for each in (registry, other):
        env, seen = opened(each, prior=prior)
        guess = hypothesis(f"a + b*{seen.available_inputs[0]}", constants=["a", "b"])
        replies.append([seen, env.step(batch(seen, 10)), env.step(guess)])
    assert replies[0] == replies[1] and replies[0][-1].hypotheses[0].constants
    assert opened(registry, prior="full")[1].metadata["form"]["constants"] == ["a", "b"]


def test_a_fit_of_the_right_form_recovers_the_law(registry):
    env, _ = opened(registry, passive=True)
    env.step(hypothesis("a*x/(b + x)", constants=["a", "b"]))
    result = env.step(submit(hypothesis_id="h1")).result
    assert (result.score, result.recovered) == (1, True)


@pytest.mark.parametrize("prior", ["partial", "none"])
def test_the_revealed_reference_earns_everything(registry, prior):
    law = result_of(registry, "1", reveal=True, prior=prior).law
    assert result_of(registry, law["equation"], prior=prior).score == 1


@pytest.mark.parametrize("world", [PLAIN, PLAIN + REFERENCE])
def test_claims_rank_by_accuracy_and_then_by_brevity(world, tmp_path):
    registry = registry_of(tmp_path, world=world)
    padded = LAW + "".join(f" + 1e-9*sin({each}*x)" for each in range(2, 8))
    claims = LAW, padded, "7.3*x/(3 + x)", "3.5 + 0.2*x", "5.6", "sqrt(-x)"
    true, long, rough, line, flat, undefined = (result_of(registry, each, reference=True) for each in claims)
    assert 1 == true.score > long.score > rough.score > line.score > flat.score == undefined.score == 0
    assert long.recovered and long.components["inside"] == 0.25 and long.components["brevity"] < 0.15
    assert line.components["brevity"] == 0


def test_a_remembered_law_earns_nothing_under_the_prior_none(registry):
    for seed in range(8):
        plain, hidden = (opened(registry, seed=seed, prior=prior)[1] for prior in ("partial", "none"))
        x = f"(α/{hidden.input_ranges['α'][1] / plain.input_ranges['x'][1]})"
        converted = f"{hidden.noise / plain.noise}*{LAW.replace('x', x)}"
        for claim in (LAW.replace("x", "α"), converted):
            assert result_of(registry, claim, seed=seed, prior="none").score == 0


def test_noise_cannot_be_scaled_and_a_secret_deals_other_rows(registry, tmp_path):
    with pytest.raises(OptionsError, match="real measurements, so noise can only be 1"):
        opened(registry, noise=0)
    secret = registry_of(tmp_path, secret="a secret of enough length")
    assert rows_of(opened(secret, passive=True)[1]) != rows_of(opened(registry, passive=True)[1])


def test_several_inputs_and_outputs_on_log_scales(tmp_path):
    dice = random.Random(0)
    grid = [(10.0**power, v) for power in range(-3, 5) for v in range(1, 7)]
    rows = [(u, v, *(each * math.exp(dice.gauss(0, 0.02)) for each in (3 * u / v, u**0.5))) for u, v in grid]
    world = (
        "id: own\ndata: own.csv\ninputs: {u: {scale: log}, v: }\n"
        "outputs: {p: {scale: log}, q: {scale: log}}\nreference: {p: a*u/v, q: u^b}"
    )
    registry = registry_of(tmp_path, as_csv(rows, "u,v,p,q"), world)
    for seed in range(4):
        assert result_of(registry, "p = 3*u/v; q = sqrt(u)", seed=seed).score > 0.95
        assert result_of(registry, "p = 3*u/v + 1; q = sqrt(u)", seed=seed).score < 0.8
    assert "relative" in opened(registry)[1].metadata["instrument"]


def test_a_world_of_a_long_table_is_small_and_keeps_replicates(tmp_path):
    world = registry_of(tmp_path, measured(2000, replicates=5), PLAIN).world(
        ResetOptions(task_id="own", seed=0)
    )
    assert len(pickle.dumps(world)) < 40_000
    assert len(world.law.visible.x) == 2 * len({*world.law.visible.x.flat})


def test_a_harbor_dataset_takes_the_table_along(tmp_path):
    (worlds := tmp_path / "worlds").mkdir()
    write(worlds)
    (task,) = export(tmp_path / "out", "--task", "own", "--seeds", "1", worlds=worlds)
    (copy,) = (tmp_path / "out").rglob("own.csv")
    env = ScienceEnvironment(Registry(copy.parent, SECRET))
    env.reset(**options_of(task))
    assert env.step(json.loads((task / "solution/submit.json").read_text())).result.score == 1


@pytest.mark.skipif(not NIST.exists(), reason="NIST's problems are not in ../shared")
@pytest.mark.long
@pytest.mark.parametrize("has_reference", [True, False])
def test_certified_laws_outrank_lines_and_polynomials(has_reference, tmp_path):
    held = []
    for record in benchmark.observed_sets(NIST):
        benchmark.write_world(tmp_path, record, has_reference=has_reference)
        env = ScienceEnvironment(CachingRegistry(tmp_path))
        held.append(benchmark.meets_the_bar(benchmark.scores(env, record, {"reference": True})))
    assert len(held) == 8 and sum(held) >= benchmark.MIN_SETS
