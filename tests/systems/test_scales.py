"""Log, integer and listed inputs and relative noise, from a world file to a score."""

import math

import numpy as np
import pytest
from typer.testing import CliRunner

from science_env import OptionsError, Registry, ScienceEnvironment
from science_env.cli import build
from science_env.errors import WorldFileError
from science_env.evaluation.recording import record_episode
from science_env.evaluation.replay import first_difference
from science_env.fitting.axes import Axis
from science_env.fitting.readings import Readings
from science_env.models import ResetOptions
from science_env.players import make_player
from science_env.systems import Input
from science_env.systems.formula.scoring.dependence import kinds_along
from science_env.systems.formula.scoring.insights import was_varied
from science_env.systems.held_out import HELD_OUT, held_out_points
from science_env.universes.files.reader import read_world_file

from .. import player_support
from ..player_support import FORMULA_PLAYERS
from ..playing import experiment, hypothesis, play, started, submit

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

S = "S: {range: [1e-6, 1e-3], scale: log}"
MIXED = f"{S}, n: {{range: [1, 8], integer: true}}, gas: {{values: [1, 1.4, 1.67]}}"
ENZYME = "3*S/(4e-5 + S)"
RELATIVE = "noise: {relative: 0.01}"


def text(inputs, law, rest=RELATIVE):
    return f'id: mine\ninputs: {{{inputs}}}\noutputs: {{y: {{law: "{law}"}}}}\n{rest}\n'


@pytest.fixture
def written(tmp_path):
    def write(*parts):
        (path := tmp_path / "mine.yaml").write_text(text(*parts), encoding="utf-8")
        return path

    return write


@pytest.fixture
def mine(written):
    return lambda *parts: Registry(written(*parts).parent)


def graded(registry, equation, **options):
    return play("mine", submit(equation), registry=registry, **options).result


def world_in(registry):
    return registry.world(ResetOptions(task_id="mine", reference=True))


def test_the_agent_is_told_and_is_refused_what_is_not_allowed(mine):
    rest = "noise: {relative: 0.01, floor: 1e-12}\nfresh_noise: true\nglitches: 0.03"
    env, seen = started("mine", mine(MIXED, f"n*gas*{ENZYME}", rest))
    told = ["S from 1e-06 to 0.001 on a log scale", "n a whole number from 1 to 8", "one of {1, 1.4, 1.67}"]
    assert all(each in seen.description for each in (*told, "1% of its value", "a new reading", "3% of"))
    assert seen.metadata["inputs"] == {
        "S": {"scale": "log"},
        "n": {"integer": True},
        "gas": {"values": [1, 1.4, 1.67]},
    }
    assert seen.metadata["instrument"] == {
        "relative": 0.01,
        "floor": 1e-12,
        "fresh_noise": True,
        "glitches": 0.03,
    }
    for wrong, words in [
        ({"n": 2.5}, "n must be a whole number from 1 to 8, not 2.5."),
        ({"n": 9}, "n must be a whole number from 1 to 8, not 9.0."),
        ({"gas": 1.5}, "gas must be one of {1, 1.4, 1.67}, not 1.5."),
        ({"S": 0}, "S must be from 1e-06 to 0.001, not 0.0."),
    ]:
        error = env.step(experiment(**{"S": 1e-4, "n": 2, "gas": 1.4} | wrong)).error
        assert (error.code, error.message) == ("out_of_range", words)
    example = env.step(experiment(S=1e-4)).error.message.partition('Send "inputs": ')[2][:-1]
    assert env.step({"action_type": "run_experiment", "inputs": example}).error is None


def test_a_plain_file_says_nothing_new(mine):
    _, seen = started("mine", mine("x: {range: [1, 2]}", "x", "noise: 0.01"))
    assert not seen.metadata.keys() & {"inputs", "instrument"}


def test_held_out_points_are_allowed_and_miss_no_decade(mine):
    inputs = (
        MIXED.replace("[1e-6, 1e-3]", "[1e-30, 1e30]") + ", N: {range: [1, 1000], integer: true, scale: log}"
    )
    points = held_out_points(world_in(mine(inputs, "S*n*gas*N")))
    inside = {name: values[:HELD_OUT] for name, values in points.items()}
    assert set(np.floor(np.log10(inside["S"]))) == set(range(-30, 30))
    assert (set(inside["n"]), set(points["n"])) == (set(range(1, 9)), set(range(1, 17)))
    assert set(points["gas"]) == {1, 1.4, 1.67} and (points["N"] % 1 == 0).all()
    assert np.mean(inside["N"] < 10) == pytest.approx(1 / 3, abs=0.01)


@pytest.mark.parametrize("noise", [RELATIVE, "", "noise: 0"])
def test_a_claim_that_is_wrong_over_any_decade_is_not_recovered(mine, noise):
    registry = mine(S, ENZYME, noise)
    truth = graded(registry, "1/(1/3 + 4e-5/(3*S))")
    assert (truth.score, truth.recovered, truth.exact_form) == (1, True, True)
    for low in (1e-6, 3e-6, 1e-5, 1e-4):
        for factor in (0, 1.07):
            wrong = f"{ENZYME}*Piecewise(({factor}, (S >= {low}) & (S <= {10 * low})), (1, True))"
            result = graded(registry, wrong)
            assert not result.recovered and not result.exact_form and result.score < 0.95


def test_one_wrong_decade_in_sixty_counts(mine):
    registry = mine("x: {range: [1e-30, 1e30], scale: log}", "7*x**3")
    assert graded(registry, "7.1*x**3").recovered
    for power in range(-30, 30, 7):
        result = graded(registry, f"7*x**3*(1.1 if 1e{power} <= x <= 1e{power + 1} else 1)")
        assert not result.recovered and not result.exact_form


def test_a_close_claim_is_not_failed_where_the_law_passes_through_zero(mine):
    registry = mine("x: {range: [0, 6]}, z: {range: [-1, 1]}", "z*sin(x)")
    assert all(graded(registry, "z*sin(1.0005*x)", seed=seed).recovered for seed in range(10))
    assert not graded(registry, "z*sin(1.02*x)").recovered
    registry = mine("x: {range: [0, 6]}", "3*max(0, x - 2)")
    assert all(graded(registry, "3*max(0, x - 1.99)", seed=seed).recovered for seed in range(10))
    assert not graded(registry, "3*max(0, x - 1.8)").recovered


def test_without_noise_misses_still_count_as_shares_and_the_agent_is_told(mine):
    env, seen = started("mine", mine("x: {range: [1, 9]}", "x**4"), noise=0)
    assert "no noise" in seen.description and "share of the true value" in seen.description
    assert not env.step(submit("x**4 + 1")).result.recovered


def test_a_threshold_is_placed_on_its_inputs_scale(mine):
    law = "Piecewise((2*x, x < {}), (7*x, True))".format
    registry = mine("x: {range: [1e-12, 1e6], scale: log}", law(3e-9))
    assert [graded(registry, law(at)).recovered for at in (3.3e-9, 6e-9, 1e-3, -1)] == [True] + [False] * 3
    registry = mine("x: {range: [1, 8], integer: true}", law(5))
    assert [graded(registry, law(at)).recovered for at in (4.2, 5, 5.01, 4)] == [True, True, False, False]


@pytest.mark.parametrize(
    ("inputs", "law", "true", "false"),
    [
        (S, "S/(2e-6 + S)", {"increasing", "nonpolynomial"}, {"linear"}),
        (S, "S/(2e-6 + S)**2", {"nonlinear"}, {"increasing", "decreasing"}),
        (S, "5 + 1e9*S**2", {"quadratic", "increasing"}, {"nonpolynomial"}),
        ("S: {range: [1e-30, 1e30], scale: log}", "3*S + 1", {"linear", "increasing"}, {"nonlinear"}),
        ("S: {values: [1, 2, 7, 30, 31]}", "2*S", {"linear"}, {"nonlinear"}),
        ("S: {range: [1, 8], integer: true}", "S*(-1)**S", {"nonlinear"}, {"irrelevant", "increasing"}),
    ],
)
def test_insights_are_judged_on_the_settings_that_an_input_has(mine, inputs, law, true, false):
    world = world_in(mine(inputs, law))
    kinds = kinds_along(world, world.law.trees[0], "S")
    assert true <= kinds and not false & kinds


def test_probes_a_decade_apart_are_new_and_count_as_varied(mine):
    registry = mine(S, ENZYME)
    env, _ = started("mine", registry)
    first, second, near = (env.step(experiment(S=each)).reward for each in (1e-6, 1e-5, 1.01e-5))
    assert second > 0.9 * first and near < 0.001 * first
    assert was_varied([{"S": each} for each in (1e-6, 2e-6, 4e-6)], world_in(registry).input("S"), 3)


def test_replicates_are_evidence_and_earn_no_step_reward(mine):
    errors = {}
    for fresh in ("true", "false"):
        env, _ = started("mine", mine(S, "5*S", f"{RELATIVE}\nfresh_noise: {fresh}"), fit=True)
        env.step(hypothesis("5*S"))
        replies = [env.step(experiment(S=1e-4)) for _ in range(16)]
        assert replies[0].reward > 0 and {each.reward for each in replies[1:]} == {0}
        assert len(Readings.of(replies[-1])) == (16 if fresh == "true" else 1)
        errors[fresh] = env.step(hypothesis("a*S", constants=["a"])).hypotheses[-1].constants["a"].error
    assert errors == pytest.approx({"true": 0.0125, "false": 0.05}, rel=0.06)


def test_a_passive_design_is_spread_by_decades_over_allowed_settings(mine):
    _, seen = started("mine", mine(MIXED, f"n*gas*{ENZYME}"), passive=True)
    probes = [row.inputs for row in seen.experiment_log]
    assert {each["n"] for each in probes} == set(range(1, 9))
    assert {each["gas"] for each in probes} == {1, 1.4, 1.67}
    assert sum(each["S"] < 1e-5 for each in probes) == pytest.approx(len(probes) / 3, abs=1)
    assert all(len(f"{each['S']:.12g}".strip("0.").partition("e")[0]) <= 5 for each in probes)


@pytest.mark.parametrize(
    ("ends", "law", "form"),
    [
        ("[1e-30, 1e-26]", "2e-30*x/(3e-28 + x)", "a*x/(b + x)"),
        ("[1e26, 1e30]", "4e30*exp(-x/3e29)", "a*exp(-x/b)"),
        ("[1e-30, 1e30]", "1e30*x**0.5 + 3e25*x", "a*x**0.5 + b*x"),
        ("[1e-30, 1e-20]", "1e-30*x**-1.3", "a*x**b"),
        ("[1e-3, 1e3]", "1e30/x + 5e29*x + 2e30", "1e30/x + a*x + b"),
        ("[1e-3, 1e3]", "1e-30/x + 5e-31*x + 2e-30", "1e-30/x + a*x + b"),
        ("[1e-9, 1e-5]", "0.9*x**2.8/(3e-20 + x**2.8)", "a*x**p/(b + x**p)"),
        ("[0.01, 5]", "2 + cos(3*x)", "a + b*cos(p*x)"),
    ],
)
def test_a_fit_finds_constants_of_any_size_past_glitches(mine, ends, law, form):
    registry = mine(f"x: {{range: {ends}, scale: log}}", law, f"{RELATIVE}\nglitches: 0.05\nmax_steps: 50")
    env, _ = started("mine", registry, passive=True, fit=True)
    names = [name for name in "abp" if name in form.replace("exp", "")]
    assert env.step(hypothesis(form, constants=names)).error is None
    result = env.step(submit(hypothesis_id="h1")).result
    assert result.recovered and graded(registry, result.claim["y"]).recovered


@pytest.mark.parametrize("prior", ["none", "full"])
@pytest.mark.parametrize(
    "world",
    [
        (MIXED, f"n*gas*{ENZYME}", f"{RELATIVE}\nfresh_noise: true\nglitches: 0.05"),
        ("m: {range: [1e-30, 1e-20], scale: log}, v: {range: [1, 1e6], scale: log}", "6.6e-34/(m*v)"),
        ("x: {range: [1e-6, 1e6], scale: log}", "Piecewise((2*x, x < 3e-3), (7*x, True))"),
    ],
    ids=["enzyme", "de Broglie", "threshold"],
)
def test_the_scientist_recovers_and_its_episode_replays(mine, world, prior):
    registry = mine(*world)
    options = ResetOptions(task_id="mine", seed=1, prior=prior)
    transcript = record_episode(make_player("scientist"), ScienceEnvironment(registry), options)
    assert transcript.result.recovered and transcript.result.refused == 0
    assert first_difference(transcript, registry) is None


@pytest.mark.parametrize("name", FORMULA_PLAYERS)
@pytest.mark.parametrize(
    "inputs", [MIXED, "S: {values: [1, 2, 5]}, n: {values: [1, 3]}, gas: {values: [2, 3]}"]
)
def test_every_player_keeps_to_allowed_settings(mine, inputs, name):
    played = player_support.play(name, "mine", mine(inputs, "2*n*gas*S"), seed=1)
    assert played.result.refused == 0
    assert played.result.recovered or name in ("polynomial", "grid_lsq", "random_lsq")


def test_plots_follow_the_scales(mine):
    world = world_in(mine(MIXED, f"n*gas*{ENZYME}"))
    graded_ranges = {each.name: each.graded_range for each in world.inputs}
    wide, whole, listed = world.law.kind.compare(world.apparatus, graded_ranges, {"y": "S"}, world.law).panels
    assert wide.log and wide.x[60] == pytest.approx(math.sqrt(wide.x[0] * wide.x[-1]), rel=1e-3)
    assert (set(whole.x), set(listed.x)) == (set(range(1, 17)), {1, 1.4, 1.67})
    assert wide.held["n"] % 1 == 0 and wide.held["gas"] in listed.x


@pytest.mark.parametrize(
    ("inputs", "rest", "words"),
    [
        ("S: {range: [0, 1], scale: log}", "", "inputs.S: a log scale needs values above 0"),
        ("S: {range: [1, 2], scale: log, beyond: [-1, 0.5]}", "", "a log scale needs values above 0"),
        ("S: {range: [1, 2], scale: ln2}", "", "inputs.S.scale: Input should be 'linear' or 'log'"),
        ("S: {range: [0.5, 2], integer: true}", "", "an integer input needs whole numbers"),
        ("S: {range: [1, 2], values: [1, 2]}", "", "either a range or values"),
        ("S: {values: [3, 3.0]}", "", "two or more different numbers"),
        ("S: {values: [air, argon]}", "", "inputs.S.values.0: Input should be a valid number"),
        (S, "noise: {relative: 5}", "line 4: noise.relative: Input should be less than or equal to 1"),
        (S, "noise: {relative: 0.01, flor: 1}", "noise.flor: there is no such field"),
        (S, "noise: 1%", "For relative noise, write {relative: 1%}"),
        (S, "glitches: 0.5", "glitches: Input should be less than or equal to 0.3"),
    ],
)
def test_a_faulty_entry_is_named(written, inputs, rest, words):
    with pytest.raises(WorldFileError) as refusal:
        read_world_file(written(inputs, "S", rest)).verify()
    assert words in str(refusal.value)


def test_a_regime_that_a_linear_scale_all_but_misses_asks_for_a_log_one(written):
    with pytest.raises(WorldFileError, match="try `scale: log` for x"):
        read_world_file(written("x: {range: [1, 1e9]}", "Piecewise((x, x < 1000), (3*x, True))")).verify()


def test_ordinary_spellings_give_the_same_world(written):
    clean = read_world_file(written(MIXED, "S*n*gas", f"{RELATIVE}\nglitches: 0.03")).reference()
    varied = (
        MIXED.replace("scale: log", "Scale: ' LOG'")
        .replace("true", "Yes")
        .replace("1, 1.4, 1.67", "1.67, 1, '1.4', 1")
    )
    assert (
        read_world_file(written(varied, "S*n*gas", "Noise: {Relative: 1 %}\nglitches: 3%")).reference()
        == clean
    )


def test_a_python_family_is_refused_an_impossible_input():
    with pytest.raises(OptionsError, match="x: values must be two or more, rising"):
        Input("x", 1, 3, values=(3, 1))
    along = Axis("x", 1e-30, 1e30, scale="log")
    assert along.at(along.place(3e-7)) == pytest.approx(3e-7, rel=1e-12) and along.place(1.0) == 0.5


def test_check_prints_lines_that_mend_the_file(written):
    def advice(*parts):
        ran = CliRunner().invoke(build(), ["check", str(written(*parts))])
        assert ran.exit_code == 0
        return [each.splitlines()[1].strip() for each in ran.stdout.split("advice: ")[1:]]

    scale, noise = advice("r: {range: [0.01, 10], unit: m, meaning: 'far, 1.0, or near'}", "3*r**4", "")
    assert scale == 'r: {range: [0.01, 10], unit: "m", meaning: "far, 1.0, or near", scale: log}'
    assert noise == RELATIVE and advice(scale, "3*r**4", noise) == []
    assert advice("x: {range: [-1, 9]}", "x*exp(-x**2)", "")[0].startswith("noise: {relative: 0.01, floor: ")
    assert advice("x: {range: [-1, 9]}", "x", "") == []
