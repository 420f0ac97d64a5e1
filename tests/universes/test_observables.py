"""`observables` in a world file with `variables`."""

import numpy as np
import pytest

from science_env import Registry
from science_env.errors import WorldFileError
from science_env.players import make_player

from ..playing import experiment, experiments, hypothesis, law_of, play, started, submit

FILE = """
id: mine
variables:
  A: {range: [0.5, 3], rate: "-k*A"}
  B: {hidden: true, start: 0, rate: "k*A - m*B"}
observables: {total: "A + 2*B + t/10"}
constants: {k: {range: [0.5, 1.5]}, m: {range: [0.2, 0.3]}}
duration: 8
noise: 0.005
"""


def registry_of(folder, text=FILE):
    (folder / "mine.yaml").write_text(text, encoding="utf-8")
    return Registry(folder)


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    return registry_of(tmp_path_factory.mktemp("worlds"))


def test_an_observable_is_read_and_cannot_be_set(registry):
    env, seen = started("mine", registry, noise=0)
    assert (seen.available_inputs, seen.metadata["left_sides"]) == (["A", "duration"], ["dA/dt", "total"])
    series = env.step(experiment(A=3, duration=5)).experiment_log[0].series
    t = np.array(series["t"])
    assert series["total"] == pytest.approx(3 * np.exp(-t) + 8 * (np.exp(-t / 4) - np.exp(-t)) + t / 10)


def test_the_law_earns_everything_in_any_units_of_its_hidden_variable_and_under_any_prior(registry):
    rescaled = submit("A' = -A; w' = 2*A - w/4; w(0) = 0; total = A + w + 0.1*t")
    assert play("mine", rescaled, registry=registry).result.score == 1
    options = {"seed": 1, "prior": "none"}
    claim = law_of("mine", registry, **options)
    assert (
        "ω = " in claim["equation"]
        and play("mine", submit(**claim), registry=registry, **options).result.score == 1
    )


def test_a_wrong_observable_costs_form_points(registry):
    result = play(
        "mine", submit("A' = -A; w' = A - w/4; w(0) = 0; total = A + 2*w"), registry=registry
    ).result
    assert 0.15 < result.components["form"] < 0.3 and not result.recovered


def test_its_constants_are_fitted(registry):
    env, seen = started("mine", registry)
    for each in experiments(seen, 8):
        env.step(each)
    lines = "A' = -a*A; w' = a*A - b*w; w(0) = 0; total = A + c*w + d*t"
    constants = env.step(hypothesis(lines, constants=[*"abcd"])).hypotheses[0].constants
    assert [each.value for each in constants.values()] == pytest.approx([1, 0.25, 2, 0.1], rel=0.03)


@pytest.mark.parametrize(
    ("text", "cause"), [("A' = -A", "Add: total = …"), ("A' = -A; total' = A", "has no rate")]
)
def test_a_claim_must_give_it_a_formula(registry, text, cause):
    assert cause in play("mine", submit(text), registry=registry).error.message


@pytest.mark.parametrize(("prior", "is_recovered"), [("partial", False), ("full", True)])
def test_a_baseline_plays_it(registry, prior, is_recovered):
    env, seen = started("mine", registry, prior=prior)
    make_player("linear_system").play(env, seen)
    result = env.step("pass").result
    assert (result.refused, result.recovered) == (0, is_recovered) and "A" in result.claim["total"]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [("{A: B}", "'A' is used twice"), ("{total: A + C}", "line 6: observables.total: .*C")],
)
def test_a_wrong_one_is_refused(tmp_path, entry, cause):
    with pytest.raises(WorldFileError, match=cause):
        registry_of(tmp_path, FILE.replace('{total: "A + 2*B + t/10"}', entry))
