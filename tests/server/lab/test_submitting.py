"""What Submit sends and what the last step grades are what the page says they are."""

import pytest
from playwright.sync_api import expect

from ... import browsers
from ...laboratory import HARMONIC, experiments, from_elsewhere, ready, rows, score

browser, page = browsers.browser, browsers.page
FORM = "a alpha + b beta^2"
SPREAD = {"action_type": "run_experiment", "inputs": [{"α": 1, "β": beta} for beta in range(-1, 4)]}


def type_form(page, constants):
    page.fill("#equation", FORM)
    page.fill("#constants", constants)


def test_recording_on_the_last_step_grades_what_the_dialog_names(page, server_url):
    ready(page, server_url)
    from_elsewhere(page, server_url, *experiments(23), {"action_type": "form_hypothesis", "equation": "α"})
    expect(page.locator("#submit")).to_have_text("Submit h1")
    page.fill("#equation", HARMONIC)
    dialog = page.get_by_role("dialog")
    page.click("#random")
    expect(dialog).to_contain_text("Your latest hypothesis, h1, is then graded")
    page.keyboard.press("Escape")
    page.click("#record")
    expect(dialog).to_contain_text("The equation that you have typed is then graded")
    expect(dialog).not_to_contain_text("h1")
    page.get_by_role("button", name="Use the step anyway").click()
    expect(page.locator("#result .claim math")).to_have_text("ω=−3.7α+0.5β2")


def test_on_the_last_step_submit_and_fit_do_not_point_to_each_other(page, server_url):
    ready(page, server_url, "reference=true&fit=true")
    from_elsewhere(page, server_url, *experiments(24))
    type_form(page, "a, b")
    page.click("#submit")
    expect(page.locator("#theory-reply")).to_contain_text("no step for both a fit and a submit")
    page.click("#record")
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("is then fitted and graded")
    expect(dialog.get_by_role("button")).to_have_text(["Cancel", "Use the step anyway"])
    page.get_by_role("button", name="Use the step anyway").click()
    assert score(page) > 0


def test_an_old_fit_is_submitted_only_after_a_question(page, server_url):
    ready(page, server_url, "reference=true&fit=true")
    from_elsewhere(page, server_url, SPREAD)
    type_form(page, "a, b")
    page.click("#record")
    expect(page.locator("#hypotheses li")).to_have_count(1)
    page.click("#random")
    expect(rows(page)).to_have_count(6)
    page.click("#submit")
    expect(page.get_by_role("dialog")).to_contain_text("h1 was fitted before your last reading")
    page.keyboard.press("Escape")
    expect(page.locator("#submit-hint")).to_contain_text("h1 was fitted before your last reading")
    page.click("#submit")
    page.get_by_role("button", name="Submit h1 as it is").click()
    assert score(page) > 0.8


def test_a_running_fit_shows_and_a_constant_listed_twice_is_submitted(page, server_url):
    ready(page, server_url, "reference=true&fit=true")
    from_elsewhere(page, server_url, SPREAD)
    type_form(page, "b, a, b")
    held = []
    page.route("**/lab/step", lambda route: held.append(route), times=1)
    with page.expect_request("**/lab/step"):
        page.click("#record")
    expect(page.locator("#working")).to_have_text("Fitting the constants…")
    held[0].continue_()
    expect(page.locator("#submit")).to_have_text("Submit h1")
    expect(page.locator("#working")).to_be_empty()
    page.click("#submit")
    assert score(page) > 0.8


@pytest.mark.parametrize("task", ["harmonic_world", "drift_world", "broken_world", "force_lab"])
def test_a_task_that_does_not_score_confidence_still_takes_it(page, server_url, task):
    ready(page, server_url, f"task_id={task}&reference=true")
    page.get_by_label("Confidence").fill("35")
    expect(page.locator("#confidence-hint")).to_contain_text("does not score it")
    page.fill("#equation", "1")
    if task == "drift_world":
        page.fill("#secondary", "1")
    page.click("#submit")
    expect(page.locator("#result")).to_contain_text("Confidence 35%")
