"""A kind decides which outputs an experiment reads and how many values, and a law which probe is run."""

import pickle
from dataclasses import dataclass

import pytest

from science_env import Registry
from science_env.models import ResetOptions
from science_env.systems import Gaussian, Input, Kind, Occasion, Output, System, World, kind_of
from science_env.universes import Law, Task, Threshold, template

from ..playing import TASKS, experiment, hypothesis, play, started, submit


class Counts(Kind):
    """An experiment reads `a` values of the output y, and `b` values of z."""

    name = "counts"

    def read(self, apparatus, action, log=None):
        return Ramp({"slope": float(action["equation"])})

    def sample_counts(self, apparatus, probe):
        return int(probe["a"]), int(probe["b"])

    def row(self, apparatus, probe, reading):
        series = self.by_output(apparatus, probe, reading)
        outputs = {name: values[-1] for name, values in series.items()}
        return {"outputs": outputs, "series": series, "length": len(reading)}

    def reading_message(self, apparatus, probe, reading):
        return f"{len(reading)} values"


@dataclass
class Ramp(System):
    constants: dict
    kind = Counts()

    def at(self, point):
        return [self.constants["slope"] * (step + 1) for name in "ab" for step in range(int(point[name]))]

    def written(self, names):
        return {"y": str(self.constants["slope"])}


class Table(Ramp):
    def actual_probe(self, asked, earlier):
        unused = (row for row in ({"a": float(a), "b": 1.0} for a in range(1, 50)) if row not in earlier)
        return min(unused, key=lambda row: abs(row["a"] - asked["a"]))


def offering(world):
    registry = Registry()
    fields = {"id": "own", "name": "Own", "difficulty": "easy", "description": "", "max_steps": 20}
    registry.add(Task(**fields, draw=lambda dice, level: world, reference=lambda: world, named=True))
    return registry


def ramp(noise=0.0, law=Ramp):
    inputs = tuple(Input(name, 0, 600, integer=True) for name in "ab")
    return World(inputs, (Output("y"), Output("z")), law({"slope": 2.0}), noise, max_steps=20, par=3)


def test_a_hypothesis_is_tested_on_readings_of_different_lengths_and_outputs():
    env, _ = started("own", offering(ramp()))
    env.step(experiment(a=0, b=3))
    fit = env.step(hypothesis("3")).hypotheses[0].fit
    # z reads 2, 4 and 6, and is missed by 1, 2 and 3. y has not been measured.
    assert (fit.dof, fit.r2, fit.rmse) == (3, 1 - 14 / 8, pytest.approx((14 / 3) ** 0.5, abs=1e-4))
    seen = env.step(experiment(a=4, b=1))
    fit = seen.hypotheses[0].fit
    assert (fit.dof, fit.r2) == (8, pytest.approx(1 - (30 / 20 + 15 / 11) / 2, abs=1e-4))
    worst = [(each.row, each.output, each.sample, each.residual) for each in fit.residuals]
    assert worst == [(1, "y", 3, -4), (0, "z", 2, -3), (1, "y", 2, -3)]
    first, second = seen.experiment_log
    assert (first.outputs, first.length) == ({"z": 6}, 3)
    assert Counts().reading_in(ramp().apparatus, second) == [2, 4, 6, 8, 2]


def test_every_value_of_a_long_reading_has_noise_of_its_own():
    values = play("own", experiment(a=600, b=0), registry=offering(ramp(1.0))).experiment_log[0].series["y"]
    noise = [round(value - 2 * step, 2) for step, value in enumerate(values, 1)]
    assert len(noise) == 600 and 0.9 < (sum(each**2 for each in noise) / 600) ** 0.5 < 1.1
    assert sum(first == later for first, later in zip(noise, noise[256:], strict=False)) < 10


def test_the_first_256_values_keep_the_noise_that_they_were_released_with():
    world, probe, instrument = ramp(), {"a": 300.0, "b": 0.0}, Gaussian(1.0)
    released = [instrument.read(2.0 * (at + 1), Occasion(bytes([at]), probe, 0)) for at in range(256)]
    assert world.read(instrument, probe, ())[:256] == released


def test_a_law_may_have_more_inputs_than_there_are_letters():
    inputs = tuple(Input(f"x{index}", 0, 10, ((10, 20),)) for index in range(12))
    regimes = tuple((template(text, inputs),) for text in ("x11", "x11 + 50"))
    registry = offering(World(inputs, (Output("y"),), Law(regimes, {}, Threshold("x0", 5)), 0.1, 20, 10))
    seen = play("own", submit("α_12 if α < 5 else α_12 + 50"), registry=registry, prior="none")
    assert seen.result.recovered and seen.available_inputs[9:] == ["λ", "α_11", "α_12"]


def test_the_log_holds_the_probe_that_the_law_ran():
    registry = offering(ramp(law=Table))
    batch = {"action_type": "run_experiment", "inputs": [{"a": 5, "b": 9}] * 2}
    log = play("own", experiment(a=5, b=9), batch, registry=registry).experiment_log
    assert [(*row.inputs.values(), row.length) for row in log] == [(5, 1, 6), (4, 1, 5), (6, 1, 7)]
    given = started("own", registry, passive=True)[1].experiment_log
    assert len({row.inputs["a"] for row in given if row.inputs["b"] == 1}) == 3


@pytest.mark.parametrize("task_id", TASKS)
def test_a_world_and_its_claims_survive_pickling(task_id):
    world = Registry().world(ResetOptions(task_id=task_id, reference=True))
    action = {"action_type": "submit", **kind_of(world).exact_submit(world)}
    copy, claim = pickle.loads(pickle.dumps((world, world.apparatus.kind.read(world.apparatus, action))))
    assert kind_of(copy).name == copy.apparatus.kind.name == kind_of(world).name
    assert kind_of(copy).measure(copy, claim).is_close
