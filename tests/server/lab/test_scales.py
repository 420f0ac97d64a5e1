"""The laboratory page on a world with log, integer and listed inputs and relative noise."""

import pytest
from playwright.sync_api import expect

from ... import browsers
from ...browsers import traces
from ...laboratory import enter, from_elsewhere, probe, ready, rows, session, submit
from ...servers import http, server
from ...systems.test_scales import ENZYME, MIXED, text

browser, page = browsers.browser, browsers.page
LAW = f"n*gas*{ENZYME}"


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("worlds")
    (folder / "mine.yaml").write_text(text(MIXED, LAW), encoding="utf-8")
    (folder / "root.yaml").write_text("id: root\ninputs: {x: {range: [-1, 9]}}\noutputs: {y: {law: sqrt(x)}}")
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


def test_each_input_is_drawn_on_its_own_scale_and_only_at_its_settings(page, url):
    ready(page, url, "task_id=mine&reference=true", plots=True)
    plot = page.locator("#plot")
    expect(page.locator("#log-x")).to_be_checked()
    page.check("#log-y")
    page.fill("#equation", "gas*(-1)^n")
    for name, settings in (("gas", [1, 1.4, 1.67]), ("n", [*range(1, 9)])):
        page.select_option("#x-axis", name)
        script = "([node, last]) => node.data?.[0].x.at(-1) === last"
        page.wait_for_function(script, arg=[plot.element_handle(), settings[-1]])
        drawn, axes = traces(plot)["hypothesis"], plot.evaluate("node => node.layout")
        assert (axes["xaxis"]["type"], axes["yaxis"]["type"]) == ("linear", "linear")
        assert (drawn["x"], drawn["mode"], axes["xaxis"]["tickvals"]) == (settings, "markers", settings)
    assert drawn["y"] == [-1.4, 1.4] * 4
    submit(page, "gas*(-1)^n")
    drawn = traces(page.locator("#result").get_by_role("img", name="y against gas"))
    assert [(drawn[role]["x"], drawn[role]["mode"]) for role in ("law", "claim")] == [
        ([1, 1.4, 1.67], "markers")
    ] * 2


def test_a_restore_keeps_the_steps_that_had_no_reading_or_were_refused(page, url):
    ready(page, url, "task_id=root&reference=true")
    page.fill("#input-0", "-1")
    page.press("#input-0", "Enter")
    expect(page.locator("#bench-reply")).to_contain_text("That took a step")
    from_elsewhere(page, url, {"action_type": "dance"})
    probe(page, 4)
    before = page.inner_text("#journal")
    with http(url, session(page)) as client:
        client.delete("/session").raise_for_status()
    page.reload()
    page.get_by_role("button", name="Restore the episode").click()
    expect(page.locator("#notice")).to_be_hidden()
    assert page.inner_text("#journal") == before
    assert "x\u00a0=\u00a0−1" in before
    with http(url, session(page)) as client:
        assert client.get("/lab/journal").json()["calls"][0]["error"]["code"] == "no_reading"


def test_a_law_of_motion_is_compared_only_at_settings_that_its_controls_have(url):
    ranges = {"x": [1, 2], "n": [1, 3], "gas": [1, 1.67], "duration": [1, 2]}
    query = {
        "kind": "motion",
        "outputs": ["x"],
        "input_ranges": ranges,
        "graded_ranges": ranges | {"n": [1, 6]},
        "metadata": {"inputs": {"n": {"integer": True}, "gas": {"values": [1, 1.4, 1.67]}}},
        "claim": {"dx/dt": "-n*gas*x"},
    }
    with http(url) as client:
        inside, beyond = (
            each["held"] for each in client.post("/lab/comparison", json=query).json()["panels"]
        )
    assert inside["n"] in range(1, 4) and beyond["n"] in range(1, 7)
    assert {inside["gas"], beyond["gas"]} <= {1, 1.4, 1.67}


@pytest.mark.parametrize(
    "inputs", [7, {"S": {"scale": "cubic"}}, {"S": {"values": [2]}}, {"S": {"scale": "log"}}]
)
def test_scales_that_make_no_sense_are_refused(url, inputs):
    ranges = {"input_ranges": {"S": [0, 1]}, "graded_ranges": {"S": [0, 2]}}
    with http(url) as client:
        query = ranges | {"outputs": ["y"], "claim": {"y": "S"}, "metadata": {"inputs": inputs}}
        assert client.post("/lab/comparison", json=query).status_code == 422
