"""An episode of `network_world` in a report, and in `replay --explain`."""

import json
import re

from playwright.sync_api import expect

from science_env import Registry
from science_env.evaluation import explanation
from science_env.evaluation.report import build as report
from science_env.evaluation.transcripts import Transcript
from science_env.models import ResetOptions

from .. import browsers
from ..browsers import PHONE, assert_fits_the_width, visit
from . import reports
from .reports import Script, build, contents, play

browser = browsers.browser
run, no_settings = reports.run, reports.no_settings

WORLD = {"task_id": "network_world", "seed": 0, "level": 3}
CLAMP = {
    "action_type": "run_experiment",
    "inputs": {"hold": {"A": 0}, "start": {"B": 4}, "measure": ["B", "C"], "times": [1, 4]},
}
GUESS = {"action_type": "submit", "equation": "B' = C - B"}


def exact():
    world = Registry().world(ResetOptions(**WORLD))
    return {"action_type": "submit", **world.law.kind.exact_submit(world)}


def test_a_report_shows_the_clamps_the_components_and_both_networks(browser, run, monkeypatch):
    monkeypatch.setattr(report, "_packed_plotly", lambda: report._packed(b""))
    play(run, Script("guess", CLAMP, GUESS), **WORLD)
    play(run, Script("exact", CLAMP, exact()), **WORLD)
    # A tool that sorts the keys changes the order of a probe, and the world must still be recognised.
    lines = run.read_text(encoding="utf-8").splitlines()
    run.write_text("".join(json.dumps(json.loads(each), sort_keys=True) + "\n" for each in lines))
    path = build(run, "--no-baselines")
    guess, right = contents(path)[1]
    assert (guess["outcome"], right["outcome"], right["no_world"]) == ("thin", "recovered", None)
    counts = re.search(r"influences: (\d+) found, (\d+) missed and (\d+) invented", guess["message"]).groups()

    with visit(browser, **PHONE) as page:
        page.goto(f"file://{path}#episode-1")
        episode = page.locator("#episode")
        key = "{} found,{} missed,{} invented".format(*counts).split(",")
        expect(episode.locator(".diagram-key span")).to_contain_text(key)
        missed = episode.get_by_role("img", name="The true network").locator(".missed .badge")
        expect(missed).to_have_text(["?"] * int(counts[1]))
        expect(episode.locator(".components")).to_contain_text(re.compile(r"Influences0\.\d+ of 0\.35"))
        expect(episode.locator(".probes tbody tr")).to_contain_text("hold A = 0start B = 4t 1 4")
        assert_fits_the_width(page)
        page.get_by_role("link", name="Next →").click()
        expect(episode).to_contain_text("Exact match")
        expect(page.locator("main")).not_to_contain_text(re.compile("beyond|Exact form"), use_inner_text=True)
        assert page.faults == []


def test_under_a_secret_only_the_claimed_network_is_drawn(run):
    play(run, Script("guess", CLAMP, GUESS), Registry(None, "a secret of this test only"), **WORLD)
    (episode,) = contents(build(run, "--no-baselines"))[1]
    (diagram,) = episode["comparison"]["diagrams"]
    assert diagram["edges"] == [{"source": "C", "target": "B", "sign": 1, "verdict": None}]


def test_an_explanation_calls_the_error_held_out(run, capsys, monkeypatch):
    monkeypatch.setattr(explanation, "baselines_on", lambda *_: [])
    transcript = Transcript.model_validate_json(
        play(run, Script("guess", CLAMP, GUESS), **WORLD).read_bytes()
    )
    explanation.print_explanation(transcript, transcript.result, Registry())
    printed = capsys.readouterr().out
    assert "held-out" in printed and "extrapolation" not in printed
