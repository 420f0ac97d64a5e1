"""A world of an SBML model, as an agent and a trainer meet it."""

import json
import math

import numpy as np
import pytest
from playwright.sync_api import expect

from science_env import ScienceEnvironment
from science_env.episode.episode import Episode
from science_env.errors import RecordError
from science_env.evaluation.audit.game import Game, PriorKnowledge
from science_env.evaluation.audit.network import AUDIT
from science_env.models import ResetOptions

from ... import browsers, evaluation_support
from ...laboratory import enter, rows, score
from ...playing import experiment, hypothesis, law_of, play, started, submit
from ...servers import server
from .models import chain, document, folder_of, readings, registry_of

browser, page = browsers.browser, browsers.page
science_env = evaluation_support.science_env
OBSERVED = "duration: 8\nhidden: B\nobservables: {total: {value: A + B, meaning: all of it}}"
TIMES = [0.25, 0.5, 1, 2, 4, 8]


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    return registry_of(tmp_path_factory.mktemp("worlds"), chain(), OBSERVED)


def test_experiments_begin_at_the_models_own_state_and_an_observable_follows_them(registry):
    seen = started("mine", registry)[1]
    assert (seen.available_inputs, seen.available_outputs) == (["A"], ["A", "total"])
    assert (
        seen.metadata["initial"] == {"A": 2, "total": 2} and "total (all of it) can only" in seen.description
    )
    t = np.array(TIMES)
    made = 4 / 3 * (np.exp(-t / 4) - np.exp(-t))
    assert readings(registry, "total", TIMES) == pytest.approx(2 * (np.exp(-t) + made), rel=1e-4)
    assert readings(registry, "total", TIMES, start={"A": 5}) == pytest.approx(
        5 * (np.exp(-t) + made), rel=1e-4
    )
    assert readings(registry, "total", TIMES, hold={"A": 1}) == pytest.approx(
        5 - 4 * np.exp(-t / 4), rel=1e-4
    )


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        (experiment(hold={"total": 1}, measure=["A"], times=[1]), "hold takes A, not 'total'"),
        (experiment(measure=["B"], times=[1]), "measure takes A, total, not 'B'"),
        (experiment(measure=["A"], times=[9]), "time must be from 0.0008 to 8"),
        (submit("total' = -total"), "total is a function of the variables"),
        (submit("A -> total: A"), "total is a function of the variables"),
    ],
)
def test_a_mistake_names_its_cause(registry, action, cause):
    assert cause in play("mine", action, registry=registry).error.message


def test_a_fit_without_guesses_finds_the_perturbed_constants_at_any_scale(tmp_path):
    model = chain(species={"A": 2e-7, "B": 0}, parameters={"k1": 1e-3, "k2": 2.5e-4})
    registry = registry_of(tmp_path, model, OBSERVED.replace("8", "8000"))
    env, _ = started("mine", registry, seed=3)
    for clamps in ({}, {"hold": {"A": 1e-7}}, {"start": {"A": 6e-7}}) * 2:
        env.step(experiment(measure=["A", "total"], times=[1000 * each for each in TIMES], **clamps))
    fitted = env.step(hypothesis("A -> h: a*A; h -> : b*h; h(0) = 0; total = A + h", constants=["a", "b"]))
    true = registry.world(ResetOptions(task_id="mine", seed=3)).law.constants
    assert [each.value for each in fitted.hypotheses[0].constants.values()] == pytest.approx(
        [*true.values()], rel=0.04
    )
    assert env.step(submit(hypothesis_id="h1")).result.recovered


def test_a_seed_perturbs_the_constants_but_no_exponent_and_shuffles_the_species(tmp_path):
    model = chain(rules={"k1": "k/(1 + B^n)"}, parameters={"k": 1, "k1": 0, "k2": 0.25, "n": 2})
    registry = registry_of(tmp_path, model, "duration: 8")
    laws = [registry.world(ResetOptions(task_id="mine", seed=seed)).law for seed in range(8)]
    assert all({*law.constants} == {"k", "k2"} and 0.5 <= law.constants["k"] <= 2 for law in laws)
    assert len({law.identity for law in laws}) == 8
    remembered = submit(**law_of("mine", registry))
    shares = [
        play("mine", remembered, registry=registry, seed=seed).result.components["prediction"]
        for seed in range(8)
    ]
    assert np.mean(shares) < 0.55 / 2
    assert {law.outputs for law in laws} == {("A", "B"), ("B", "A")}


def test_a_model_without_parameters_still_has_many_worlds_unless_it_is_not_perturbed(tmp_path):
    model = document({"A": 1}, rates={"A": "-A"})
    registry = registry_of(tmp_path, model)
    assert law_of("mine", registry, seed=1) != law_of("mine", registry, seed=2)
    fixed = registry_of(tmp_path, model, "duration: 4\nperturbation: 1")
    assert law_of("mine", fixed, seed=1) == law_of("mine", fixed) and not fixed.task("mine").has_splits
    # It has no influences, so those points must not come free.
    assert play("mine", submit("A' = 0"), registry=registry, seed=1).result.score == 0


def test_the_prior_none_hides_every_name(tmp_path):
    model = chain(species={"A": {"initialAmount": 2, "name": "Cyclin"}, "B": 0, "Kinase": 1})
    registry = registry_of(tmp_path, model, f"{OBSERVED}\nsetting: A mitotic clock.")
    named, (env, seen) = started("mine", registry, seed=1)[1], started("mine", registry, seed=1, prior="none")
    for word in ("Cyclin", "Kinase", "total", "all of it", "mitotic"):
        assert word in named.description and word not in seen.model_dump_json()
    assert seen.metadata["initial"] in ({"X1": 2, "X2": 1, "ω": 2}, {"X1": 1, "X2": 2, "ω": 2})
    assert env.step(submit(**law_of("mine", registry, seed=1, prior="none"))).result.score == 1


@pytest.mark.parametrize("policy", AUDIT.policies)
def test_blind_play_earns_little(registry, policy):
    env = ScienceEnvironment(registry)
    AUDIT.policies[policy].play(
        game := Game(env, env.reset(task_id="mine", seed=0), PriorKnowledge({}, {}, {}), AUDIT)
    )
    assert game.seen.result.refused == 0 and game.total < 0.15


def test_copying_the_undisturbed_course_earns_nothing(tmp_path):
    claim = submit("A' = -2*exp(-t); B' = 8/3*(exp(-t) - exp(-t/4)/4)", confidence=0)
    result = play("mine", claim, registry=registry_of(tmp_path, chain())).result
    assert result.score < 0.03


def test_a_variable_below_zero_is_graded(tmp_path):
    registry = registry_of(
        tmp_path, document({"A": 1}, parameters={"V": -60}, rates={"A": "-A", "V": "-70 - 30*A - V"})
    )
    low, high = started("mine", registry)[1].input_ranges["V"]
    right, wrong = (
        play("mine", submit(f"A' = -A; V' = {rest} - 30*A - V"), registry=registry).result
        for rest in (-70, -40)
    )
    assert low < -100 and high == 0 and right.score == 1 and wrong.score < 0.8


def test_an_edit_to_the_model_changes_the_fingerprints_and_stops_a_stored_episode(tmp_path):
    before = registry_of(tmp_path, chain())
    episode = Episode.start(before, {"task_id": "mine", "seed": 1})
    episode.step(experiment(measure=["A"], times=[1]))
    assert Episode.restore(registry_of(tmp_path, chain()), episode.records).reply() == episode.reply()
    after = registry_of(tmp_path, chain(species={"A": 2, "B": 0.01}))
    assert before.task("mine").fingerprint != after.task("mine").fingerprint
    with pytest.raises(RecordError):
        Episode.restore(after, episode.records)


def test_a_passive_episode_reads_every_output(registry):
    seen = started("mine", registry, seed=0, passive=True)[1]
    assert {name for row in seen.experiment_log for name in row.outputs} == {"A", "total"}


def test_from_a_model_to_a_report(science_env, tmp_path, monkeypatch):
    (folder := tmp_path / "worlds").mkdir()
    folder_of(folder, chain(species={"A": 2, "B": 0, "sink": 0}))
    (folder / "mine.yaml").write_text(science_env("check", folder / "model.xml").out, encoding="utf-8")
    checked = science_env("check", folder / "mine.yaml")
    assert checked.status == 0 and "B against t" in checked.out and "sink" not in checked.out
    monkeypatch.setenv("SCIENCE_ENV_WORLDS", str(folder))
    assert (
        science_env("eval", "-t", "model", "-a", "scientist", "--seeds", "0", "--out", "run.jsonl").status
        == 0
    )
    assert json.loads((tmp_path / "run.jsonl").read_text(encoding="utf-8"))["result"]["score"] > 0.9
    assert "match: 1." in science_env("replay", "run.jsonl").out
    assert science_env("report", "run.jsonl", "--no-baselines").status == 0


def test_the_page_plays_it(page, tmp_path):
    with server(worlds=folder_of(tmp_path, chain(), OBSERVED)) as running:
        enter(page, running.url, "task_id=mine&reference=true", plots=True)
        expect(page.locator("#protocol thead")).to_contain_text("InitialTypical")
        expect(page.get_by_label("Hold total")).to_have_count(0)
        page.get_by_role("button", name="Run experiment").click()
        expect(rows(page)).to_contain_text("total")
        page.fill("#equation", "A -> h: A\nh -> : h/4\nh(0) = 0\ntotal = A + h")
        expect(page.locator("#preview .good")).to_contain_text("times the noise")
        page.click("#submit")
        assert math.isclose(score(page), 1) and page.faults == []
