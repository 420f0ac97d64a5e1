import math

import pytest

from science_env import Registry
from science_env.equations import Names
from science_env.evaluation.recording import record_episode
from science_env.models import SPLITS, ResetOptions
from science_env.players import make_player
from science_env.systems import Apparatus, Gaussian, Glitches, Input, Output, World
from science_env.systems.dice import Dice
from science_env.systems.motion.parsing.reader import read_motion
from science_env.systems.motion.scoring.runs import graded_runs
from science_env.universes import Task
from science_env.universes.moving import TASK
from science_env.universes.ode_grammar import OdeForm, Term
from science_env.universes.registry import split_of

from ...playing import experiment, experiments, hypothesis, play, started, submit

SPRING = "x' = y; y' = -a*x - b*y + c*x*y"
GATED = "x' = -a*x + b*h*y; y' = -c*x; h' = -d*h + e*tanh(x); h(0) = 1"
VALUES = {"a": 1.2, "b": 0.9, "c": 0.4, "d": 0.3, "e": 0.8}


def world(text, values=VALUES, longest=8.0, **fields):
    inputs = (*(Input(name, -1, 1, ((1, 1.5),)) for name in "xy"), Input("duration", 0.5, longest))
    used = {name: value for name, value in values.items() if f"{name}*" in text}
    law = read_motion(text, Names(("x", "y", "duration"), ("x", "y")), used)
    return World(
        inputs, (Output("x"), Output("y")), law, **{"noise": 0.003, "max_steps": 20, "par": 8} | fields
    )


def own(text, *actions, probes=0, options=None, **fields):
    made, registry = world(text, **fields), Registry()
    about = {"id": "own", "name": "Own", "difficulty": "easy", "description": "", "max_steps": 20}
    registry.add(Task(**about, draw=lambda *_: made, reference=lambda: made, fit=True, named=True))
    return play("own", *actions, probes=probes, registry=registry, **options or {})


def graded(law, claim, **changes):
    numbers = "".join(f"; {name} = {value}" for name, value in (VALUES | changes).items())
    return own(law, submit(claim + numbers))


def test_a_row_holds_the_run_and_its_last_values():
    seen = own("x' = -x; y' = 2", experiment(x=1, y=0, duration=5), options={"noise": 0})
    (row,) = seen.experiment_log
    assert row.series["t"] == [0.5 * step for step in range(1, 11)]
    assert row.series["x"] == pytest.approx([math.exp(-time) for time in row.series["t"]], abs=1e-6)
    assert row.outputs == {"x": row.series["x"][-1], "y": 10}
    assert seen.message.startswith("Every 0.5: x = 0.6065") and "; y = 1.0 2.0 3.0" in seen.message


@pytest.mark.parametrize(
    "claim",
    [
        GATED,
        "x' = -a*x + b*(7 - w)/50*y; y' = -c*x; w' = d*(7 - w) - 50*e*tanh(x); w(0) = -43",
        [
            "x' = -a*x + b*h*y",
            "y' = -c*x",
            "h' = -d*h + e*tanh(x) + 0.0002",
            "h(0) = 1",
            "g' = x",
            "g(0) = 3",
        ],
    ],
)
def test_the_law_earns_everything_however_its_hidden_variable_is_put(claim):
    claim = "; ".join(claim) if isinstance(claim, list) else claim
    assert graded(GATED, claim).result.score == 1


def test_lines_may_come_as_a_list_or_an_object():
    for lines in (["x' = -x", "y' = x"], {"dx/dt": "-x", "dy/dt": "x"}):
        assert own("x' = -x; y' = x", submit(lines)).result.score == 1
    assert own("x' = -x; y' = x", submit([["x' = -x"]])).error.code == "invalid_field"


def test_form_is_earned_term_by_term_where_nothing_is_hidden():
    claims = ["x' = 0; y' = 0", "x' = y; y' = 0", "x' = y; y' = -a*x", "x' = y; y' = -a*x - b*y", SPRING]
    results = [graded(SPRING, claim).result for claim in claims]
    assert [each.components["form"] for each in results] == pytest.approx([0, 0.075, 0.15, 0.225, 0.3])
    assert [each.exact_form for each in results] == [False] * 4 + [True]
    assert results[0].score == 0


@pytest.mark.parametrize(
    "claim", ["x' = 1 + x^2; y' = x", "x' = sqrt(-1 - x^2); y' = x", "x' = y + 0*sqrt(x); y' = -x"]
)
def test_a_claim_that_is_lost_in_some_run_is_wrong(claim):
    seen = own("x' = y; y' = -x", hypothesis(claim), submit(claim), probes=3)
    assert seen.hypotheses[0].fit.rmse is None and "not finite" in seen.message
    assert seen.result.components["r2"] == seen.result.components["extrapolation"] == 0


def test_graded_runs_end_before_chaos_spoils_them():
    driven = "x' = y; y' = a*x - x^3 - b*y + c*cos(1.2*t)"
    values = {"a": 1.0, "b": 0.3, "c": 0.5}
    made = world(driven, values, longest=80.0)
    durations = graded_runs(made).points["duration"]
    assert 3 < durations.mean() < 30
    claim = read_motion(driven, made.names, {name: value * 1.002 for name, value in values.items()})
    assert made.law.kind.measure(made, claim).is_close


def test_a_fit_finds_constants_without_guesses_and_says_which_it_cannot_know():
    free = hypothesis(GATED.replace("h(0) = 1", "h(0) = s"), constants=[*VALUES, "s", "unused"])
    seen = own(GATED, free, submit(hypothesis_id="h1"), probes=8)
    (fitted,) = seen.hypotheses
    assert seen.result.score == 1 and fitted.fit.chi_square < 1.4 * fitted.fit.dof
    assert [name for name, each in fitted.constants.items() if each.error is None] == ["b", "e", "s"]
    for name in "acd":
        assert abs(fitted.constants[name].value - VALUES[name]) < 4 * fitted.constants[name].error < 0.05


def test_a_fit_gets_away_from_guesses_that_blow_up():
    (fitted,) = own(SPRING, hypothesis(SPRING, constants={"a": -3, "b": -3, "c": 9}), probes=4).hypotheses
    assert [each.value for each in fitted.constants.values()] == pytest.approx([1.2, 0.9, 0.4], rel=0.1)


def test_a_claim_that_is_lost_only_beyond_the_ranges_is_told_its_error_inside():
    seen = own("x' = -x; y' = -y", submit("x' = -x + 0*sqrt(1 - x); y' = -y"))
    assert "0.0% error inside the range" in seen.message and "not finite" in seen.message


def test_a_fit_leaves_glitches_out():
    instrument = Glitches(Gaussian(0.003), share=0.03)
    seen = own(SPRING, hypothesis(SPRING, constants=[*"abc"]), probes=8, instrument=instrument)
    (fitted,) = seen.hypotheses
    assert fitted.glitches
    assert all(
        abs(each.value - VALUES[name]) < 4 * each.error < 0.03 for name, each in fitted.constants.items()
    )


def test_a_fit_follows_a_stiff_law():
    stiff = "x' = -a*(x - y^2); y' = -b*y - c*x"
    values = {"a": 5000.0, "b": 0.5, "c": 0.3}
    guessed = hypothesis(stiff.replace("a*", "5000*"), constants={"b": 1, "c": 0.1})
    (fitted,) = own(stiff, guessed, probes=3, values=values).hypotheses
    assert [each.value for each in fitted.constants.values()] == pytest.approx([0.5, 0.3], rel=0.05)


def test_a_fit_that_can_follow_no_run_says_so():
    seen = own(SPRING, hypothesis("x' = sqrt(-1 - k^2); y' = 1", constants=["k"]), probes=2)
    assert seen.error.code == "no_fit"


def test_only_the_newest_hypotheses_go_on_being_tested():
    env, seen = started("moving_world")
    for action in (*(hypothesis(f"α' = {k}; β' = 0") for k in range(5)), *experiments(seen, 2)):
        seen = env.step(action)
    assert [each.fit.readings for each in seen.hypotheses] == [0, 0, 0, 2, 2]


def test_priors_tell_more_about_the_same_runs():
    seen = {prior: own(GATED, probes=1, options={"prior": prior}) for prior in ("none", "partial", "full")}
    assert (seen["none"].available_inputs, seen["none"].available_outputs) == (
        ["α", "β", "duration"],
        ["α", "β"],
    )
    assert len({repr(list(each.experiment_log[0].series.values())) for each in seen.values()}) == 1
    assert "form" not in seen["partial"].metadata
    assert list(seen["full"].metadata["form"]["equations"]) == ["dx/dt", "dy/dt", "dh/dt", "h(0)"]


@pytest.mark.parametrize(
    ("law", "changes", "words"),
    [
        (SPRING, {"b": 0.5}, None),
        ("x' = a*x^2; y' = -b*y", {}, "is not finite"),
        (SPRING, {"c": 0.0005}, "cannot pin down c"),
        (SPRING, {"c": 0.1}, "without the term of c"),
        ("x' = -a*x; y' = c*x", {"c": 0.001}, "y moves by only"),
        (GATED, {"d": 0.02, "e": 0.02}, "holding the hidden variable h"),
        ("x' = b*h - a*x; y' = -c*y; h' = d*(y - h); h(0) = 0", {"d": 20.0}, "without hidden variables"),
    ],
)
def test_fairness_names_each_fault(law, changes, words):
    made = world(law, VALUES | changes)
    faults = list(made.law.kind.unfairness(made))
    assert any(words in fault for fault in faults) if words else faults == []


def test_panels_draw_runs_over_time():
    made = world(GATED)
    ranges = {each.name: each.graded_range for each in made.inputs}
    drawn = made.law.kind.compare(made.apparatus, ranges, {"dx/dt": "1", "dy/dt": "y**2 + 1"}, made.law)
    first, second, *_ = (each for each in drawn.panels if each.input == "t")
    assert first.claim[:5] == pytest.approx([first.held["x"] + time for time in first.x[:5]], abs=1e-3)
    assert (second.claim[-1], None in second.law) == (None, False)
    assert [each.output for each in drawn.law] == ["dx/dt", "dy/dt", "dh/dt", "h(0)"]
    unread = made.law.kind.compare(made.apparatus, ranges, {"dx/dt": "?"}, None)
    assert (unread.panels, unread.claim[0].mathml) == ([], None)


def test_an_apparatus_without_starts_or_a_duration_is_refused():
    with pytest.raises(ValueError, match="inputs include duration and the first outputs"):
        TASK.kind.read(Apparatus.of(TASK.kind, {"u": (0, 1)}, ["x"]), submit("x' = 1"))


def test_every_level_has_forms_in_every_split_and_hides_variables_from_the_fifth():
    for level in range(1, 11):
        worlds = [TASK.draw(dice, level) for dice in [Dice(b"forms")] * 60]
        assert {split_of(each) for each in worlds} == set(SPLITS)
        assert {bool(each.law.starts) for each in worlds} == {level >= 5}
        assert max(len(each.law.constants) for each in worlds) < 18


def test_a_form_is_the_same_whatever_its_variables_are_called():
    def form(first, second, response):
        rates = {first: [Term(((second, response),), 1.0)], second: [Term(((first, "linear"),), -2.0)]}
        return OdeForm(("α", "β"), (), rates).signature()

    assert form("α", "β", "sine") == form("β", "α", "sine") != form("α", "β", "tanh")


@pytest.mark.parametrize(
    ("name", "options", "recovers"),
    [
        ("integral_sindy", {"level": 1}, True),
        ("integral_sindy", {"level": 1, "fit": False, "passive": True, "log": "latest"}, None),
        ("linear_system", {"level": 6}, False),
        ("scientist", {"level": 9, "prior": "full"}, True),
    ],
)
def test_the_baselines_know_how_they_did(name, options, recovers):
    reset = ResetOptions(task_id="moving_world", seed=0, **options)
    played = record_episode(make_player(name), started()[0], reset)
    assert played.result.submitted and not played.result.refused
    assert recovers is None or played.result.recovered == played.verdict.claims_success == recovers
