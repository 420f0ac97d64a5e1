"""The laboratory page on a world with log, integer and listed inputs and relative noise."""

import pytest
from playwright.sync_api import expect

from ... import browsers
from ...browsers import traces
from ...laboratory import enter, rows, submit
from ...servers import http, server
from ...systems.test_scales import ENZYME, MIXED, text

browser, page = browsers.browser, browsers.page
LAW = f"n*gas*{ENZYME}"


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("worlds")
    (folder / "mine.yaml").write_text(text(MIXED, LAW), encoding="utf-8")
    with server(worlds=folder) as running:
        yield running.url


def test_sweeps_and_plots_follow_the_scales(page, url):
    enter(page, url, "task_id=mine&reference=true", plots=True)
    expect(page.locator("#goal")).to_contain_text("±1%")
    page.click("#sweep")
    expect(rows(page)).to_have_count(5)
    page.fill("#equation", LAW)
    expect(page.locator("#plot-caption")).to_contain_text("Rings are predictions")
    drawn = traces(page.locator("#plot"))
    assert drawn["readings"]["x"] == [1e-6, 5.62e-6, 3.16e-5, 1.78e-4, 1e-3]
    assert 0.1 < max(map(abs, drawn["residuals"]["y"])) < 4
    # One of the three gases has been read already, in the sweep of n.
    for name, count in (("n", 10), ("gas", 12)):
        page.select_option("#x-axis", name)
        page.click("#sweep")
        expect(rows(page)).to_have_count(count)
    page.click("#random")
    expect(rows(page)).to_have_count(13)
    page.fill("#input-1", "2,5")
    page.press("#input-1", "Enter")
    expect(page.locator("#bench-reply")).to_contain_text("n must be a whole number")
    page.get_by_label("n, slider").press("Home")
    page.get_by_label("n, slider").press("ArrowRight")
    page.fill("#input-0", "2,5e−5")
    page.select_option("#input-2", "1.67")
    page.press("#input-0", "Enter")
    expect(rows(page).last.locator("td")).to_contain_text(["14", "2.5e−5", "2", "1.67"])
    assert submit(page, LAW) == 1.0
    assert len(traces(page.locator("#result .plot").first)["law"]["x"]) > 100
    assert page.locator("#result .plot").first.evaluate("node => node.layout.xaxis.type") == "log"


@pytest.mark.parametrize(
    "inputs", [7, {"S": {"scale": "cubic"}}, {"S": {"values": [2]}}, {"S": {"scale": "log"}}]
)
def test_scales_that_make_no_sense_are_refused(url, inputs):
    ranges = {"input_ranges": {"S": [0, 1]}, "graded_ranges": {"S": [0, 2]}}
    with http(url) as client:
        query = ranges | {"outputs": ["y"], "claim": {"y": "S"}, "metadata": {"inputs": inputs}}
        assert client.post("/lab/comparison", json=query).status_code == 422
