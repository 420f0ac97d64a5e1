"""A visitor's slips: each is read as it was meant, or is explained and spends nothing."""

import re

import pytest
from playwright.sync_api import expect

from ... import browsers
from ...laboratory import (
    HARMONIC,
    experiments,
    from_elsewhere,
    note,
    probe,
    ready,
    rows,
    score,
    session,
    set_inputs,
    steps_taken,
    submit,
)

browser, page = browsers.browser, browsers.page
API_WORDS = re.compile(r"\nequation:|_secondary|_threshold|_text|hypothesis_|_hypothesis|_observation")
NUMBERS = {
    **{"0,5": 0.5, "-0,3": -0.3, "−2": -2, "– 2": -2, " +1.5 ": 1.5, ",5": 0.5, "2.": 2, "１．５": 1.5},
    **{"2,62": 2.62, "-2,625": -2.625, "1E−1": 0.1, "6,000": 6, "1,500": "x could be 1.5 or 1500"},
    **dict.fromkeys(["1,2,3", "1.000,5", "1 2", "2²", "0x10", "Infinity", "five"], "must be a number"),
    **{"": "x needs a number", "-12": "must be from −5 to 5000", "1e999": "must be from"},
}


def refused(page, reply, cause):
    expect(page.locator(reply)).to_contain_text(cause)
    expect(page.locator(reply)).to_contain_text("No step was spent")
    assert not API_WORDS.search(page.inner_text("#laboratory .column >> nth=0"))


def test_numbers_are_read_as_meant_or_explained(page, server_url):
    ready(page, server_url)
    script = """async (texts) => {
      const { readNumber } = await import("./lab/static/words.js");
      const read = (text) => {
        try { return readNumber("x", text, [-5, 5000]) } catch (slip) { return slip.message }
      };
      return texts.map(read);
    }"""
    for wanted, found in zip(NUMBERS.values(), page.evaluate(script, list(NUMBERS)), strict=True):
        assert wanted in found if isinstance(wanted, str) else wanted == found


def test_the_bench_runs_what_its_boxes_say_and_only_once(page, server_url):
    ready(page, server_url)
    probe(page, "-0,3", "−2")
    expect(rows(page).locator("td")).to_contain_text(["1", "−0.3", "−2"])
    page.press("#input-0", "Enter")
    refused(page, "#bench-reply", "Step 1 had these settings")
    for typed, cause in (("12", "β must be from −5 to 5"), ("", "β needs a number")):
        set_inputs(page, 1, typed)
        page.click("#sweep")
        refused(page, "#bench-reply", cause)
    page.dblclick("#random", delay=150)
    page.focus("#random")
    page.keyboard.down("Enter")
    expect(rows(page)).to_have_count(3)
    page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    note(page, "done")
    assert steps_taken(server_url, session(page)) == 4


def test_a_missing_output_and_a_blank_note_cost_nothing(page, server_url):
    ready(page, server_url, "task_id=drift_world&seed=1")
    page.fill("#equation", "alpha")
    page.click("#submit")
    refused(page, "#theory-reply", "no equation for ω_β")
    page.fill("#secondary", "zeta")
    page.click("#record")
    refused(page, "#theory-reply", "In the second equation: ")
    for text, cause in (("  ", "Type what you noticed"), ("x" * 2001, "The note has 2,001 characters")):
        page.fill("#note", text)
        page.press("#note", "Enter")
        refused(page, "#note-reply", cause)
    assert steps_taken(server_url, session(page)) == 0


def test_a_probe_past_the_limit_costs_nothing(page, server_url):
    ready(page, server_url, "task_id=force_lab&seed=1")
    batch = {"action_type": "run_experiment", "inputs": [{"distance": 2, "mass": 1}] * 10}
    from_elsewhere(page, server_url, batch, batch)
    expect(page.locator("#budget")).to_contain_text(re.compile(r"20 probes, \d+ more than are penalty-free"))
    for button in ("#random", "#sweep"):
        page.click(button)
        refused(page, "#bench-reply", "All 20 experiments are used")
    assert steps_taken(server_url, session(page)) == 20


def test_a_threshold_is_recorded_as_the_preview_shows_it_or_not_at_all(page, server_url):
    ready(page, server_url, "task_id=broken_world&reference=true")
    page.fill("#equation", "2 alpha if alpha < 3")
    page.click("#submit")
    refused(page, "#theory-reply", "leave some values of α out")
    page.fill("#equation", "2 alpha")
    page.check("#split")
    page.fill("#threshold", "2,62")
    page.click("#submit")
    refused(page, "#theory-reply", "a law for each side")
    page.fill("#secondary", "gamma")
    page.click("#record")
    expect(page.locator("#hypotheses math")).to_have_text("ω={2αif α<2.62γotherwise")
    page.uncheck("#split")
    expect(page.locator("#preview math")).to_have_text("ω=2α")
    page.get_by_role("button", name="Revise h1").click()
    expect(page.locator("#hypotheses math")).to_have_text("ω=2α")
    assert steps_taken(server_url, session(page)) == 2


def test_a_fit_that_could_show_nothing_new_is_not_made(page, server_url):
    ready(page, server_url, "reference=true&fit=true")
    page.click("#sweep")
    page.fill("#equation", "2 alpha")
    page.fill("#constants", "k = -2,5")
    page.click("#record")
    refused(page, "#theory-reply", "none of the constants")
    page.fill("#equation", "k alpha + 2")
    page.click("#record")
    expect(page.locator("#hypotheses .chip")).to_contain_text("k = −3.")
    page.click("#record")
    refused(page, "#theory-reply", "That is h1 already")
    page.fill("#equation", "not yet recorded")
    page.get_by_role("button", name="Edit h1").click()
    page.get_by_role("button", name="Keep it").click()
    expect(page.locator("#equation")).to_have_value("not yet recorded")
    page.fill("#equation", "")
    page.click("#submit")
    expect(page.locator("#result .claim")).to_contain_text("−3.")
    expect(page.locator("#budget")).to_contain_text("Ended after 7")


@pytest.mark.parametrize(("answer", "points"), [("Submit my equation", 0.8), ("Use the step anyway", 0)])
def test_the_last_step_asks_first(page, server_url, answer, points):
    ready(page, server_url)
    from_elsewhere(page, server_url, *experiments(24))
    page.fill("#equation", HARMONIC)
    page.press("#equation", "Enter")
    expect(page.get_by_role("dialog")).to_contain_text("your last step")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_have_count(0)
    page.click("#random")
    page.get_by_role("button", name=answer).click()
    assert score(page) == points
    assert ("The steps ran out before a submit" in page.inner_text("#result")) == (points == 0)


def test_the_result_says_why_points_were_lost_and_which_note_was_false(page, server_url):
    ready(page, server_url, "task_id=broken_world&reference=true")
    page.click("#sweep")
    note(page, "linear in alpha")
    note(page, "cubic in gamma")
    page.check("#split")
    page.fill("#threshold", "6.5")
    page.fill("#secondary", "-50 gamma")
    submit(page, "2 alpha + 1.5 beta")
    page.reload()
    expect(page.locator(".components")).to_contain_text("Threshold0.000 of 0.15It is multiplied by the fit")
    expect(page.locator("#result .entries .chip")).to_have_text(["linear (α): true", "cubic (γ): false"])
    expect(page.locator("#budget")).to_contain_text("Ended after 8 of 45 steps")
