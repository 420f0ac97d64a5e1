"""Hunting for departures from a theory on the page."""

from playwright.sync_api import expect

from science_env import Registry
from science_env.models import ResetOptions

from ... import browsers
from ...browsers import PHONE, traces, visit
from ...laboratory import from_elsewhere, probe, ready

browser, page = browsers.browser, browsers.page
WORLD = {"task_id": "anomaly_lab", "task_version": 2, "seed": 3, "level": 6}
LINK = "&".join(f"{name}={value}" for name, value in WORLD.items())
# The last of these readings is a glitch.
SETTINGS = [{"α": alpha, "β": 2, "γ": 2, "δ": 2} for alpha in (1.5, 2, 3, 4.5, 5, 6.8)]


def test_a_glitch_is_set_apart_from_the_true_laws_error(page, server_url):
    world = Registry().world(ResetOptions(**WORLD))
    ready(page, server_url, LINK)
    from_elsewhere(page, server_url, {"action_type": "run_experiment", "inputs": SETTINGS})
    page.fill("#equation", world.law.written(world.names)["ω"])
    preview = page.locator("#preview")
    expect(preview).to_contain_text("Left out as far off: step 6")
    expect(preview).to_contain_text("on 5 readings")
    # It may as well be a departure, until it has been repeated.
    expect(preview.locator(".good")).to_have_count(0)
    page.click("#record")
    expect(page.locator("#hypotheses")).to_contain_text("count step 6, which alone is far off")
    probe(page, *SETTINGS[-1].values())
    expect(preview).to_contain_text("Left out as a glitch, since a repeat agrees")
    expect(preview.locator(".good")).to_contain_text("on 6 readings")


def test_a_phone_shows_the_shapes_a_readings_difference_and_the_way_to_fit(browser, server_url):
    with visit(browser, **PHONE) as page:
        ready(page, server_url, LINK)
        expect(page.get_by_text("h*exp(-z^2)").locator("visible=true")).to_have_count(1)
        # The archive's second row has a departure of −6.3.
        departure = (5.4, 4.4, 2.3, 9.2)
        probe(page, *departure)
        expect(page.locator("#bench-reply")).to_contain_text("Difference −6.")
        page.fill("#equation", "theory + height*exp(-alpha)")
        expect(page.locator("#preview .bad")).to_contain_text("list them under Fit")
        page.click("#record")
        expect(page.locator("#theory-reply")).to_contain_text("list them under Fit")

        # A miss that comes back is no glitch, and counts against the equation.
        quiet = {"action_type": "run_experiment", "inputs": [{"α": 3.2, "β": 6.1, "γ": 5.2, "δ": 3.2}] * 5}
        from_elsewhere(page, server_url, quiet)
        page.fill("#equation", "theory")
        expect(page.locator("#preview")).to_contain_text("Left out as far off: step 1")
        probe(page, *departure)
        expect(page.locator("#preview")).to_contain_text("on 7 readings")
        expect(page.locator("#preview .good")).to_have_count(0)


def test_a_zoom_outlasts_a_dial_and_ends_with_a_double_click_or_another_axis(page, server_url):
    ready(page, server_url, LINK, plots=True)
    page.fill("#equation", "theory + 20 beta")
    expect(page.locator("#sketch figcaption")).to_contain_text("β = 7.3")
    plot = page.locator("#sketch .plot")
    plot.scroll_into_view_if_needed()

    def ranges():
        traces(plot)
        return plot.evaluate("node => [node.layout.xaxis.range, node.layout.yaxis.range]")

    def zoom():
        box = plot.bounding_box()
        page.mouse.move(box["x"] + 150, box["y"] + 100)
        page.mouse.down()
        page.mouse.move(box["x"] + 400, box["y"] + 250, steps=2)
        page.mouse.up()
        return ranges()

    whole, near = ranges(), zoom()
    assert near[0][0] > whole[0][0]
    page.get_by_label("β, slider").evaluate(
        "node => { node.value = 0; node.dispatchEvent(new Event('input')) }"
    )
    expect(page.locator("#sketch figcaption")).to_contain_text("β = 1,")
    assert ranges() == near
    expect(plot).to_contain_text("Zoomed in")
    plot.dblclick()
    expect(plot).not_to_contain_text("Zoomed in")
    assert ranges()[0] == whole[0]
    zoom()
    expect(plot).to_contain_text("Zoomed in")
    page.select_option("#x-axis", "γ")
    expect(plot).not_to_contain_text("Zoomed in")
    assert page.faults == []
