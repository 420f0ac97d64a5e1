"""A report in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from science_env.environment import ScienceEnvironment
from science_env.errors import OutageError
from science_env.evaluation import suites
from science_env.evaluation.recording import record_episode
from science_env.evaluation.report import build as report
from science_env.evaluation.transcripts import append_transcript
from science_env.models import GRADING, ResetOptions
from science_env.players import make_player

from .. import browsers
from ..browsers import (
    MARKUP,
    PHONE,
    assert_equations_are_whole,
    assert_fits_the_width,
    assert_markup_is_inert,
    traces,
    visit,
)
from ..player_support import FORMULA_BASELINES
from . import reports
from .reports import FORCE, PROBES, Script, build, contents, play, power

browser, page = browsers.browser, browsers.page
run, no_settings = reports.run, reports.no_settings


@pytest.fixture
def no_plots(monkeypatch):
    """Plotly takes a second to start."""
    monkeypatch.setattr(report, "_packed_plotly", lambda: report._packed(b""))


def test_a_report_opens_with_nothing_but_itself(page, run):
    hypothesis = {"action_type": "form_hypothesis", "equation": "20*mass/distance"}
    play(run, Script("agent", *PROBES, hypothesis, power(2.2)), **FORCE)
    for seed in range(4):
        for prior in ("none", "full"):
            play(
                run, make_player("grid_lsq"), task_id="open_world", seed=seed, level=1 + seed % 2, prior=prior
            )
    page.goto(f"file://{build(run)}")
    expect(page.locator("#caveat")).to_contain_text("one lucky round number looks the same as a measurement")
    expect(page.locator(".board").first.locator("tbody th")).to_contain_text(["agent", *FORMULA_BASELINES])
    expect(page.locator(".board").last).to_contain_text("100% 51% to 100%")
    assert traces(page.locator("#levels .plot").last)["grid_lsq"]["y"] == [1, 1]
    assert traces(page.locator("#priors .plot").last)["grid_lsq"]["y"][1] == 1
    expect(page.locator("#effects tbody tr")).to_contain_text("full − none")

    page.get_by_role("link", name="Wrong inference: 1").first.click()
    expect(page.locator("#list tbody tr")).to_have_count(1)
    page.click("#list a")
    episode = page.locator("#episode")
    expect(episode).to_be_focused()
    expect(episode.locator(".support")).to_contain_text(re.compile(r"exponent = [12]\.\d+ ± 0\.00"))
    expect(episode.locator(".probes tbody tr")).to_have_count(4)
    expect(episode.get_by_label("Hypotheses").locator("mfrac")).to_have_count(1)
    along_distance = episode.locator(".panels .plot").first
    drawn = traces(along_distance)
    assert drawn["claim"]["y"][-1] / drawn["law"]["y"][-1] == pytest.approx(12**-0.2, rel=1e-3)
    layout = along_distance.evaluate("node => node.layout")
    assert (layout["xaxis"]["type"], layout["yaxis"]["type"], layout["shapes"][1]["x0"]) == ("log", "log", 4)
    assert traces(episode.locator(".probes .plot"))["distance"]["y"] == pytest.approx([0, 1 / 3, 1, 1 / 3])
    episode.get_by_role("link", name="grid_sindy").click()
    expect(episode.locator("h2")).to_contain_text("grid_sindy on force_lab")
    assert page.faults == []
    assert {address.split(":")[0] for address in page.addresses} <= {"file", "data", "blob"}


def test_markup_from_an_agent_is_text_on_a_dark_phone(browser, run):
    actions = [
        {"action_type": "flag_observation", "observation_text": MARKUP},
        {"action_type": "form_hypothesis", "equation": MARKUP},
        {"action_type": "form_hypothesis", "hypothesis_id": "<img src=x>", "equation": "1"},
        {"action_type": MARKUP, "inputs": [MARKUP]},
        MARKUP,
    ]
    for prior in ("none", "full"):
        messages = [{"after_step": 0, "text": f"Said {MARKUP}", "reasoning": MARKUP}]
        play(run, Script(MARKUP, *actions, messages=messages), **FORCE, prior=prior)
    play(run, Script("down", OutageError(MARKUP)), **FORCE)
    named = run.rename(run.with_name("<img src=x>.jsonl"))
    with visit(browser, color_scheme="dark", **PHONE) as page:
        page.goto(f"file://{build(named, '--no-baselines', '-o', run.with_name('r.html'))}#episode-2")
        expect(page.locator("#episode h2")).to_contain_text("prior full")
        expect(page.locator(".said").last).to_have_text(f"Said {MARKUP}")
        expect(page.get_by_label("Steps").locator("code", has_text=MARKUP)).to_have_count(4)
        expect(page.locator(".board th", has_text=MARKUP)).to_have_count(2)
        expect(page.locator("#priors .legendtext").first).to_have_text(MARKUP)
        assert_markup_is_inert(page)
        assert_fits_the_width(page)
        page.get_by_role("link", name="Next →").click()
        expect(page.locator("#episode .bad")).to_have_text([MARKUP])
        assert page.faults == []


def test_a_thousand_episodes_leave_the_document_small(page, run, no_plots):
    line = play(run, Script("agent", power(2)), task_id="force_lab", seed=0).read_text(encoding="utf-8")
    run.write_text(
        "".join(line.replace('"seed":0', f'"seed":{seed}') for seed in range(1000)), encoding="utf-8"
    )
    page.goto(f"file://{build(run)}#episode-1000")
    expect(page.locator("#episode h2")).to_contain_text("seed 999")
    expect(page.locator("#position")).to_have_text("997 to 1000 of 1000")
    page.click("#earlier")
    expect(page.locator("#position")).to_have_text("985 to 996 of 1000")
    assert page.locator("*").count() < 2000
    assert page.faults == []


def test_points_under_other_rules_are_shown_without_todays_maxima(page, run, no_plots):
    half = {"action_type": "submit", "equation": "-0.987*exp(0.575*β)"}
    line = play(run, Script("agent", half), task_id="open_world", reference=True).read_text(encoding="utf-8")
    run.write_text(line.replace(f'"grading":{GRADING}', '"grading":1') + line, encoding="utf-8")
    path = build(run, "--no-baselines")
    page.goto(f"file://{path}#episode-1")
    expect(page.locator(".components")).to_contain_text("Form0.150")
    expect(page.locator(".components")).not_to_contain_text(" of ")
    page.goto(f"file://{path}#episode-2")
    expect(page.locator(".components")).to_contain_text("0.150 of 0.30")
    expect(page.locator(".components")).to_contain_text("Calibrationdeducted−0.050")


@pytest.mark.parametrize(
    ("task", "panel"), [("moving_world", "β against α"), ("anomaly_lab", "ω − theory against α")]
)
def test_the_new_kinds_are_drawn_and_judged(page, run, task, panel):
    play(
        run,
        make_player("scientist"),
        task_id=task,
        task_version=1,
        seed=0,
        level=3 if task == "moving_world" else 1,
        split="test",
    )
    page.goto(f"file://{build(run, '--no-baselines')}#episode-1")
    episode = page.locator("#episode")
    expect(episode.locator(".support")).to_contain_text("That fit would have recovered the law")
    against_the_law, over_the_readings = (
        traces(each.get_by_role("img", name=panel).first) for each in episode.locator(".panels").all()
    )
    assert against_the_law["claim"]["y"] == pytest.approx(against_the_law["law"]["y"], abs=0.2)
    assert {"claim", "step 10"} <= set(over_the_readings) or {"archive", "readings", "predictions"} == set(
        over_the_readings
    )
    assert page.faults == []


def test_a_bar_lists_its_own_episodes_and_each_view_has_an_address(page, run, no_plots):
    for prior in ("none", "full"):
        for seed in (1, 2):
            play(
                run,
                Script("agent", {"action_type": "submit", "equation": "1"}),
                task_id="force_lab",
                seed=seed,
                prior=prior,
            )
    address, title = f"file://{build(run, '--no-baselines')}", page.locator("#episode h2")
    page.goto(address)
    page.get_by_role("link", name="Too little evidence: 2").last.click()
    expect(page.locator("#list a")).to_contain_text(["seed 1 prior full", "seed 2 prior full"])
    page.locator("#list a").first.click()
    expect(title).to_contain_text("seed 1 prior full")
    page.get_by_role("link", name="Next →").click()
    expect(title).to_contain_text("seed 2 prior full")
    page.go_back()
    expect(title).to_contain_text("seed 1 prior full")
    page.reload()
    expect(title).to_contain_text("seed 1 prior full")
    expect(page.locator("#list a")).to_have_count(2)
    page.go_back()
    expect(title).to_be_hidden()
    expect(page.locator("#list a")).to_have_count(2)
    page.go_back()
    expect(page.locator("#list a")).to_have_count(4)
    page.goto(f"{address}#episode-999")
    expect(page.locator("#episode")).to_have_text("There is no episode 999This report has episodes 1 to 4.")


def test_calibration_tokens_repeats_and_pairs(page, run):
    tokens = {"prompt_tokens": 1200, "completion_tokens": 34}
    for repeat, (exponent, confidence) in enumerate([(2, 0.9), (3, 0.9), (3, 0.1)]):
        script = Script("model", *PROBES, power(exponent) | {"confidence": confidence}, **tokens)
        played = record_episode(script, ScienceEnvironment(), ResetOptions(**FORCE))
        append_transcript(run, played.model_copy(update={"repeat": repeat}))
    page.goto(f"file://{build(run)}")
    drawn = traces(page.locator("#calibration .plot"))
    assert (drawn["model"]["x"], drawn["model"]["y"]) == ([0.1, 0.9], [0, 0.5])
    row = page.locator(".board .agent")
    expect(row.locator("[data-name=Tokens]")).to_have_text("1,234")
    expect(row.locator("[data-name=Brier]")).to_have_text(f"{(0.1**2 + 0.9**2 + 0.1**2) / 3:.3f}")
    expect(page.locator("[data-name^=pass]")).to_have_text(["33.3%", "66.7%", "100.0%"])
    expect(page.locator("#pairs [data-name=agents]")).to_have_text(
        [f"model − {name}" for name in FORMULA_BASELINES]
    )


def test_a_suite_has_its_headline(page, run, no_plots, monkeypatch):
    blocks = {
        "forces": [suites._Block("force_lab", 2, "partial")],
        "waves": [suites._Block("harmonic_world", 2)],
    }
    monkeypatch.setattr(suites, "_SUITES", {"small-1": blocks})
    player = make_player("grid_sindy")
    played = [
        record_episode(player, ScienceEnvironment(), options) for options in suites.suite_plan("small-1")
    ]
    for count, each in enumerate(played, 1):
        append_transcript(run, each)
        assert ("Suite small-1" in contents(build(run))[0]) == (count > 2)
    page.goto(f"file://{build(run)}")
    expect(page.locator(".suite .score")).to_have_text(f"{sum(each.result.score for each in played) / 4:.3f}")


def test_on_a_phone_every_figure_and_law_is_in_view_and_baselines_differ(browser, run):
    for name in ("grid_lsq", "random_lsq", "grid_sindy"):
        for level, prior in ((10, "none"), (10, "full"), (1, "none")):
            play(
                run,
                Script(name, {"action_type": "submit", "equation": "α"}),
                task_id="open_world",
                seed=3,
                level=level,
                prior=prior,
            )
    with visit(browser, **PHONE) as page:
        page.goto(f"file://{build(run)}#episode-1")
        drawn = traces(page.locator("#levels").get_by_role("img", name="score against level"))
        assert len({each["line"]["color"] for each in drawn.values()}) == 3
        cells = page.locator("#effects td").evaluate_all(
            "all => all.map((each) => each.getBoundingClientRect().right)"
        )
        assert cells and max(cells) <= PHONE["viewport"]["width"]
        expect(page.locator("#episode .law .wrapped").first).to_be_visible()
        assert_equations_are_whole(page)
        assert_fits_the_width(page)
