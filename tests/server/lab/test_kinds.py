"""Laws of motion and anomalies on the page, long laws, and the page of the API."""

import re

import pytest
from playwright.sync_api import expect

from science_env import ScienceEnvironment

from ... import browsers
from ...browsers import PHONE, assert_equations_are_whole, assert_fits_the_width, traces, visit
from ...laboratory import ready, rows, score, space, submit
from ...server_play import eventually

browser, page = browsers.browser, browsers.page


def law_of(**options):
    env = ScienceEnvironment()
    seen = env.reset(**options, reveal=True)
    while not seen.done:
        seen = env.step({})
    return seen.result.law["equation"]


def test_a_law_of_motion_is_fitted_drawn_and_submitted(page, server_url):
    ready(page, server_url, "task_id=moving_world&seed=0&level=3&split=test&prior=full", plots=True)
    for count, along in ((5, "α"), (10, "u")):
        page.select_option("#x-axis", along)
        page.click("#sweep")
        expect(rows(page).nth(count - 1)).to_be_attached()
    expect(page.locator("#sketch .plot")).to_have_count(3)
    expect(page.locator("#runs")).to_contain_text("step 10")
    over_time, portrait = (page.locator("#sketch .plot").nth(place) for place in (0, 2))
    # The list of runs is drawn at once, and the plots when the server has sent their panels.
    eventually(lambda: all("step 10" in traces(each) for each in (over_time, portrait)))
    assert traces(over_time)["step 10"]["y"] == traces(portrait)["step 10"]["x"]
    assert len(traces(over_time)["step 10"]["x"]) == 11

    page.fill("#equation", "alpha' = k")
    page.press("#equation", "Enter")
    page.keyboard.type("beta' = 1")
    expect(page.locator("#preview")).to_contain_text("Or list them under Fit")
    page.get_by_role("button", name="Edit the form").click()
    page.get_by_role("button", name="Replace it").click()
    expect(page.locator("#preview math")).to_have_count(2)
    page.click("#submit")
    expect(page.locator("#theory-reply")).to_contain_text("Fit the constants first")
    page.press("#equation", "Control+Enter")
    expect(page.locator("#theory-reply")).to_have_text("Recorded as h1. Fits left: 11.")
    expect(page.locator("#hypotheses .chip")).to_have_text([re.compile(r"c\d = −?\d\.\d+ ± 0\.0\d+")] * 6)
    expect(page.locator("#preview .good")).to_contain_text("times the noise")
    drawn = traces(portrait)
    assert drawn["claim"]["y"][::10] == pytest.approx(drawn["step 10"]["y"], abs=0.05)

    page.get_by_label("Confidence").fill("60")
    page.click("#submit")
    assert score(page) == 1 - 0.05 * 0.4**2
    expect(page.locator("#result")).to_contain_text("Confidence 60%")
    drawn = traces(page.locator("#result").get_by_role("img", name="β against α").first)
    assert drawn["claim"]["x"] == pytest.approx(drawn["law"]["x"], abs=0.1)
    assert not [fault for fault in page.faults if "422" not in fault]


def test_an_anomaly_is_drawn_as_its_departure_beside_the_archive(page, server_url):
    ready(page, server_url, "task_id=anomaly_lab&seed=3&level=1", plots=True)
    archive = page.locator("#old-readings tbody tr")
    expect(archive).to_have_count(4)
    _, _, difference, *settings, _, theory = archive.first.locator("td").all_inner_texts()
    page.get_by_role("button", name="Set the dials").first.click()
    for count in (1, 2):
        page.get_by_role("button", name="Run experiment").click()
        expect(rows(page)).to_have_count(count)
    _, *repeated, _, beside, _ = rows(page).first.locator("td").all_inner_texts()
    assert repeated == settings and float(beside) == pytest.approx(float(theory), abs=0.01)

    page.fill("#equation", "theory + 2")
    expect(page.locator("#sketch-key")).to_contain_text("predictions")
    drawn = traces(page.get_by_role("img", name="ω − theory against α"))
    assert drawn["archive"]["y"][0] == pytest.approx(float(difference.replace("−", "-")), abs=0.02)
    assert drawn["readings"]["x"] == [float(settings[0])] * 2
    assert drawn["claim"]["y"] == pytest.approx([2] * len(drawn["claim"]["x"]))
    assert submit(page, law_of(task_id="anomaly_lab", seed=3, level=1)) == 1
    drawn = traces(page.locator("#result .plot").first)
    assert drawn["claim"]["y"] == drawn["law"]["y"]
    assert page.faults == []


@pytest.mark.parametrize(
    ("task", "screen"), [("open_world", PHONE), ("anomaly_lab", PHONE), ("open_world", {})]
)
def test_long_laws_wrap_at_their_full_size(browser, server_url, task, screen):
    with visit(browser, **screen) as page:
        ready(page, server_url, f"task_id={task}&seed=3&level=10&prior=full")
        expect(page.locator("#given-form math").first).to_be_visible()
        if page.is_visible("#secondary"):
            page.fill("#secondary", "1")
        submit(
            page, " + ".join(f"{index}.12345 alpha^{index}" for index in range(2, 14)) + " if beta < 3 else 1"
        )
        expect(page.locator("#result .claim .cases")).to_be_visible()
        assert (
            page.inner_text("#result .claim").count(".1234")
            + page.inner_text("#result .claim").count(".1235")
            == 12
        )
        assert_equations_are_whole(page)
        assert_fits_the_width(page)


def test_a_product_that_wraps_has_a_sign_before_each_factor(browser, server_url):
    with visit(browser, **PHONE) as page:
        ready(page, server_url, "task_id=force_lab&seed=0")
        page.fill("#equation", "*".join(f"sin({index}.2345*mass)" for index in range(1, 6)))
        expect(page.locator(".equation .wrapped math", has_text="×sin")).to_have_count(4)


def test_the_page_of_the_api_needs_no_other_host_and_plays_behind_a_prefix(page, server_url):
    with space(server_url) as url:
        page.goto(f"{url}a/b/docs")
        page.locator(".opblock-summary", has_text="/reset").click()
        page.get_by_role("button", name="Try it out").click()
        page.get_by_placeholder("X-Session-Id").fill("from the docs")
        page.get_by_role("button", name="Execute").click()
        expect(page.locator(".live-responses-table")).to_contain_text("Harmonic World")
    assert all(address.startswith((f"{url}a/b/", "data:")) for address in page.addresses)
    assert page.faults == []


def test_saturated_readings_are_marked_and_a_fit_says_that_it_left_them_out(page, server_url):
    ready(page, server_url, "task_id=anomaly_lab&task_version=1&level=8&seed=0&passive=true")
    expect(rows(page).filter(has_text="(saturated)")).to_have_count(2)
    expect(page.locator("#sketch-key")).to_contain_text("saturated")
    page.fill("#equation", "theory")
    expect(page.locator("#preview")).to_contain_text("Left out as saturated")
    page.fill("#equation", "k*theory")
    page.fill("#constants", "k")
    page.click("#record")
    expect(page.locator("#hypotheses")).to_contain_text("The fit left out saturated values of")
