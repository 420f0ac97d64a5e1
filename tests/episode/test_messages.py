"""How a reply's message abridges series and long fits, which the observation keeps whole."""

import re
from statistics import fmean

import pytest

from science_env import Registry
from science_env.episode.messages import reading_message
from science_env.fitting.clamp_designs import clamp_design
from science_env.models import ResetOptions
from science_env.systems import Gaussian, Saturating
from science_env.systems.network.clamps import Clamps

from ..playing import experiment, experiments, hypothesis, play, started

NETWORK = {"task_id": "network_world", "seed": 0, "level": 6}


def world_of(options):
    return Registry().world(ResetOptions(**options))


@pytest.mark.parametrize(
    ("instrument", "values", "shown"),
    [
        (Gaussian(0.003, 0.03), [14.868, 1.0997, 0.24677, 0.02208, -0.00004], "14.9 1.1 0.247 0.022 0"),
        (Gaussian(400.0), [123456.0, -7.0], "123500 0"),
        (Gaussian(0.0, 0.01), [1.23456e-9, 0.0], "1.235e-09 0"),
        (Gaussian(0.0), [1.23456789, 2.5], "1.23456789 2.5"),
        (Saturating(Gaussian(0.5), high=2.125), [1.234, 2.125], "1.2 2.125 (saturated at 2.125)"),
        (Gaussian(0.003, 0.03), [float("nan"), float("inf")], "nan inf"),
    ],
)
def test_a_series_loses_only_the_digits_that_noise_hides(instrument, values, shown):
    apparatus = world_of(NETWORK).apparatus
    probe = Clamps({}, {}, ["A"], [*range(1, len(values) + 1)]).probe(apparatus.names.outputs)
    assert reading_message(apparatus, instrument, probe, values).endswith(f"; A = {shown}")


@pytest.mark.parametrize("task_id", ["network_world", "moving_world"])
def test_rounding_a_series_adds_under_a_hundredth_to_its_variance(task_id):
    options = NETWORK | {"task_id": task_id}
    (env, seen), deviation, misses = started(**options), world_of(options).instrument_at(1).deviation, []
    for action in experiments(seen, 5):
        seen = env.step(action)
        for name, texts in re.findall(r"(\w+) = ([^;]+)", seen.message):
            pairs = zip(texts.split(), seen.experiment_log[-1].series[name], strict=True)
            misses += [(float(text) - value) / deviation(value) for text, value in pairs if name != "t"]
    assert 0 < fmean(each**2 for each in misses) < 0.01


def test_a_single_value_is_stated_as_the_log_has_it():
    seen = play("harmonic_world", probes=1)
    assert seen.message == f"ω = {seen.experiment_log[0].outputs['ω']}"


def test_a_long_fit_lists_every_constant_but_only_the_large_errors_and_not_its_equations():
    law, (env, seen) = world_of(NETWORK).law, started(**NETWORK, prior="full")
    for inputs in clamp_design(law.rest, law.regulators, 8):
        env.step(experiment(**inputs))
    seen = env.step(hypothesis(seen.metadata["form"]["equations"], constants=dict(law.constants)))
    (fitted,) = seen.hypotheses
    listed = {name: rest for name, *rest in re.findall(r"(c\d+) = (\S+?)(?: ± (\S+?))?[, ]", seen.message)}
    assert {name: float(value) for name, (value, _) in listed.items()} == {
        name: each.value for name, each in fitted.constants.items()
    }
    large = {name: each.error for name, each in fitted.constants.items() if each.error > abs(each.value) / 20}
    assert {name: float(error) for name, (_, error) in listed.items() if error} == large
    assert 0 < len(large) < len(listed) and "errors within 5% are not listed" in seen.message
    assert "dA/dt" not in seen.message and "dA/dt" in fitted.read_as


def test_a_short_fit_lists_its_equation_and_every_error():
    seen = play("harmonic_world", hypothesis("a*α + b*β^2", constants=["a", "b"]), probes=8, fit=True)
    assert seen.hypotheses[0].read_as in seen.message and seen.message.count(" ± ") == 2
