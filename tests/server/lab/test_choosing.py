"""Opening another world, by the form or by a link, and watching the scientist."""

import json
import time

import pytest
from playwright.sync_api import expect

from ... import browsers
from ...browsers import PHONE, visit
from ...laboratory import enter, probe, ready, rows, score, session, steps_taken, submit

browser, page = browsers.browser, browsers.page
COVER = """() => {
  const cover = Object.assign(document.createElement("div"), { id: "cover", onclick: () => cover.remove() });
  cover.style = "position: fixed; inset: 0; z-index: 9999";
  document.body.append(cover);
  if (!window.clicks) addEventListener("click", () => { window.clicks = (window.clicks ?? 0) + 1 }, true);
}"""


def test_an_unfinished_episode_is_left_only_on_request_and_can_be_gone_back_to(page, server_url):
    ready(page, server_url)
    probe(page, 1, 2)
    page.fill("#equation", "3 alpha")
    page.uncheck("#reference")
    leavings = (
        lambda: page.press("#seed", "Enter"),
        lambda: page.get_by_role("button", name="New world").click(),
        lambda: page.goto(f"{server_url}/?task_id=force_lab"),
    )
    for leave in leavings:
        leave()
        page.get_by_role("button", name="Stay").click()
        expect(rows(page)).to_have_count(1)
    page.reload()
    probe(page, 2, 2)

    page.goto(f"{server_url}/?task_id=drift_world")
    page.get_by_role("button", name="Open the new world").click()
    expect(page.locator("#world-name")).to_have_text("Drift World")
    expect(page.locator("#equation")).to_have_value("")
    page.select_option("#task", "force_lab")
    expect(page.locator("#world-name")).to_have_text("Force Lab")
    submit(page, "mass")
    page.get_by_role("button", name="Play another world").click()
    expect(page.locator("#result")).to_be_hidden()
    page.get_by_role("button", name="Back to Harmonic World, 2 steps in").click()
    expect(page.locator("#equation")).to_have_value("3 alpha")
    probe(page, 3, 2)
    assert steps_taken(server_url, session(page)) == 3


def test_a_link_opens_what_it_names_or_says_why_not(page, server_url):
    faults = {
        "task_id=alchemy": "There is no task “alchemy”",
        "task_id=open_world&level=11": "There is no level “11”. Choose from: 1, 2",
        "task_id=open_world&level=-1": "There is no level “-1”",
        "level=3": "none in this task",
        "prior=some": "Choose from: none, partial, full",
        "reference=maybe": "There is no reference “maybe”",
        "seed=1.5": "A seed is a whole number",
        "split=secret": "Choose from: train",
        "tsak=force_lab": "There is no option “tsak”",
    }
    for query, cause in faults.items():
        enter(page, server_url, query)
        expect(page.locator("#notice")).to_contain_text(cause)
        expect(page.locator("#laboratory")).to_be_hidden()
    enter(page, server_url, "Task-ID=+Force-Lab&seed=007&noise=0,5&__theme=dark")
    expect(page.locator("#bench .row").first).to_have_text("Force Labseed 7 · noise 0.5")
    page.check("#fit")
    expect(page.locator("#constants")).to_be_visible()
    expect(page.locator("#world-facts")).to_have_text("seed 7 · noise 0.5")


@pytest.mark.parametrize("task", [None, "force_lab"])
def test_the_scientist_plays_the_world_on_screen_unless_another_is_chosen(page, server_url, task):
    ready(page, server_url, "")
    probe(page, 1, 2)
    seed = int(page.inner_text("#world-facts").removeprefix("seed "))
    if task:
        page.select_option("#task", task)
    with page.expect_request("**/scientist") as asked:
        page.click("#watch")
    sent = json.loads(asked.value.post_data)
    assert (sent["task_id"], sent["seed"]) == (task or "harmonic_world", seed)


def test_watching_keeps_what_is_typed_and_what_is_being_revised(page, server_url):
    ready(page, server_url)
    for count, equation in enumerate(("alpha", "beta"), 1):
        page.fill("#equation", equation)
        page.click("#record")
        expect(page.locator("#hypotheses li")).to_have_count(count)
    page.get_by_role("button", name="Edit h1").click()
    page.fill("#note", "not yet sent")
    page.fill("#input-0", "1,25")
    page.click("#watch")
    page.click("#watch-end")
    page.click("#watch-leave")
    expect(page.locator("#revise")).to_have_text("Revise h1")
    expect(page.locator("#equation")).to_have_value("alpha")
    expect(page.locator("#note")).to_have_value("not yet sent")
    expect(page.locator("#input-0")).to_have_value("1.25")


def test_leaving_a_scientist_that_cannot_be_reached_ends_its_retries(page, server_url):
    page.clock.install()
    ready(page, server_url)
    page.route("**/scientist", lambda route: route.fulfill(status=503, json={"detail": "Busy."}))
    page.click("#watch")
    expect(page.locator("#notice")).to_contain_text("Busy.")
    page.click("#watch-leave")
    expect(page.locator("#notice")).to_be_hidden()
    tries = sum(address.endswith("scientist") for address in page.addresses)
    page.clock.run_for(60_000)
    probe(page, 1, 2)
    assert sum(address.endswith("scientist") for address in page.addresses) == tries


def test_another_option_keeps_the_seed_for_one_new_world(page, server_url):
    ready(page, server_url, "seed=123456")
    facts, new_world = page.locator("#world-facts"), page.get_by_role("button", name="New world")
    probe(page, 1, 2)
    page.check("#fit")
    new_world.click()
    page.get_by_role("button", name="Open the new world").click()
    expect(page.locator("#constants")).to_be_visible()
    expect(facts).to_have_text("seed 123456")
    # With nothing to lose the box takes effect at once, and New world is pressed out of habit.
    page.uncheck("#fit")
    expect(page.locator("#constants")).to_be_hidden()
    with page.expect_request("**/reset") as reset:
        new_world.click()
    assert json.loads(reset.value.post_data)["seed"] == 123456
    new_world.click()
    expect(facts).not_to_have_text("seed 123456")


@pytest.mark.parametrize("screen", [{}, PHONE], ids=["mouse", "finger"])
def test_the_second_half_of_a_double_click_presses_nothing_new(browser, server_url, screen):
    with visit(browser, **screen) as page:
        ready(page, server_url)
        probe(page, 1, 2)
        page.goto(f"{server_url}/?task_id=force_lab")
        page.get_by_role("button", name="Open the new world").click()
        expect(page.locator("#world-name")).to_have_text("Force Lab")
        shown = submit(page, "mass")
        page.evaluate("document.getElementById('chooser').open = true")
        resets = sum(address.endswith("/reset") for address in page.addresses)
        touchscreen = page.context.new_cdp_session(page)
        for count, name in enumerate(("Play another world", "Back to Harmonic World"), 1):
            button = page.get_by_role("button", name=name)
            button.scroll_into_view_if_needed()
            button.evaluate("node => node.addEventListener('click', () => { window.pressed = true })")
            box = button.bounding_box()
            x, y = box["x"] + 10, box["y"] + 10
            # The first half lands on a cover, as it would on whatever stood there before the button.
            page.evaluate(COVER)
            if screen:
                # The events carry their own times, so a slow machine cannot part the two taps.
                start = time.time()
                for index, kind in enumerate(["touchStart", "touchEnd"] * 2):
                    points = [{"x": x, "y": y}] if kind == "touchStart" else []
                    touch = {"type": kind, "touchPoints": points, "timestamp": start + 0.05 * index}
                    touchscreen.send("Input.dispatchTouchEvent", touch)
                    if kind == "touchEnd":
                        expect(page.locator("#cover")).to_have_count(0)
            else:
                page.mouse.dblclick(x, y)
            page.wait_for_function("(clicks) => window.clicks === clicks", arg=2 * count)
            assert page.evaluate("window.pressed") is None
        assert sum(address.endswith("/reset") for address in page.addresses) == resets
        expect(page.locator("#world-name")).to_have_text("Force Lab")
        assert score(page) == shown
        page.get_by_role("button", name="Play another world").click()
        expect(page.locator("#result")).to_be_hidden()
