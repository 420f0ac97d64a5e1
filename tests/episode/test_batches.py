"""Several experiments in one call, and episodes that allow none."""

import json
import re

import pytest

from science_env import Registry
from science_env.episode.episode import Episode
from science_env.models import ResetOptions

from ..playing import TASKS, experiment, experiments, hypothesis, law_of, play, started, submit


def batch(actions):
    return {"action_type": "run_experiment", "inputs": [each["inputs"] for each in actions]}


@pytest.mark.parametrize("task_id", TASKS)
def test_a_batch_reads_costs_and_earns_what_its_experiments_would_alone(task_id):
    options = {"seed": 4, "level": 2}
    (one, opening), (other, _) = started(task_id, **options), started(task_id, **options)
    probes, law = experiments(opening, 10), law_of(task_id, **options)
    for env in (one, other):
        env.step(hypothesis(**law))
    alone, together = [one.step(each) for each in probes], other.step(batch(probes))
    assert together.reward == pytest.approx(sum(each.reward for each in alone)) and together.reward > 0
    apart = {"message", "reward", "last_reward"}
    assert together.model_dump(exclude=apart) == alone[-1].model_dump(exclude=apart)
    assert all(each.message in together.message for each in alone)
    assert other.state().step_count == 11
    assert one.step(submit(**law)) == other.step(submit(**law))


@pytest.mark.parametrize(
    ("inputs", "code", "words"),
    [
        ([{"α": 1, "β": 1}, {"α": 9, "β": 1}], "out_of_range", "Experiment 2: α must be"),
        ([{"α": 1, "β": 1}, {"α": 1}], "missing_field", "None of them was run"),
        ([1, 2], "invalid_field", "Experiment 1"),
        ([{"α": 1, "β": 1}] * 11, "too_large", "1 to 10 experiments, not 11"),
    ],
)
def test_a_batch_runs_whole_or_not_at_all(inputs, code, words):
    seen = play("harmonic_world", {"action_type": "run_experiment", "inputs": inputs})
    assert (seen.error.code, seen.experiment_log, seen.steps_used, seen.reward) == (code, [], 1, 0)
    assert words in seen.error.message


def test_a_batch_may_come_as_text_and_the_latest_log_has_all_of_it():
    text = json.dumps([{"alpha": 1, "beta": "2"}, {"α": 2, "β": 0}])
    seen = play("harmonic_world", {"action_type": "measure", "inputs": text}, probes=1, log="latest")
    assert seen.message.startswith("2) ω = ")
    assert [(row.step, row.inputs) for row in seen.experiment_log] == [
        (2, {"α": 1, "β": 2}),
        (3, {"α": 2, "β": 0}),
    ]


def test_a_batch_needs_room_and_may_end_the_episode():
    three = batch([experiment(distance=2, mass=1)] * 3)
    seen = play("force_lab", three, probes=18)
    assert (seen.error.code, len(seen.experiment_log)) == ("no_probes_left", 18)

    env, opening = started("harmonic_world")
    env.step(hypothesis("-3.7*α + 0.5*β**2"))
    probes = experiments(opening, 24)
    last = [env.step(batch(probes[at : at + 8])) for at in (0, 8, 16)][-1]
    assert last.done and last.result.experiments == 24 and last.cumulative_reward == last.result.score > 0.5


def test_a_batch_with_a_probe_that_has_no_reading_runs_none(tmp_path):
    (tmp_path / "w.yaml").write_text("id: w\ninputs: {x: {range: [0, 4]}}\noutputs: {y: {law: log(x)}}")
    seen = play("w", batch([experiment(x=1), experiment(x=0)]), registry=Registry(tmp_path))
    assert (seen.error.code, seen.experiment_log) == ("no_reading", [])


@pytest.mark.parametrize("task_id", TASKS)
def test_a_passive_episode_opens_with_par_readings_and_allows_no_more(task_id):
    options = {"seed": 4, "level": 2, "passive": True, "log": "latest"}
    env, opening = started(task_id, **options)
    log = opening.experiment_log
    assert (len(log), opening.steps_used, opening.probes_remaining) == (opening.metadata["par"], 0, 0)
    deviation = Registry().world(ResetOptions(task_id=task_id, **options)).instrument_at(1).deviation
    for row, line in zip(log, opening.description.splitlines()[-len(log) :], strict=True):
        for name, value in row.outputs.items():
            last = re.search(rf"{re.escape(name)} = (?:[^;,(]* )?([-+.\de]+)", line.rpartition(": ")[2])[1]
            # A series is rounded to a third of its noise or finer.
            assert abs(float(last) - value) <= (deviation(value) / 6 if row.series else 0)
    for name, (low, high) in opening.input_ranges.items():
        if name not in log[0].inputs:
            continue  # A network's experiments are clamps, whose design its own tests check.
        settings = [row.inputs[name] for row in log]
        assert (
            low <= min(settings)
            and max(settings) <= high
            and max(settings) - min(settings) > (high - low) / 2
        )
    refused = env.step(experiments(opening, 1)[0])
    assert (refused.error.code, refused.reward) == ("no_probes_left", 0)
    last = env.step(submit(**law_of(task_id, **options)))
    assert last.result.recovered and last.result.passive and last.reward == last.result.score


def test_passive_readings_are_the_worlds_own_and_a_replica_has_the_same():
    episode = Episode.start(Registry(), {"seed": 4, "passive": "TRUE"})
    episode.step(hypothesis("α"))
    assert Episode.restore(Registry(), episode.records).reply() == episode.reply()
    row = json.loads(episode.reply())["observation"]["experiment_log"][0]
    assert (
        play("harmonic_world", experiment(**row["inputs"]), seed=4).experiment_log[0].outputs
        == row["outputs"]
    )
