"""Episodes played through the laboratory page, in Chromium."""

import json
import subprocess
import time
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from ... import browsers
from ...browsers import (
    MARKUP,
    PATIENCE_MS,
    PHONE,
    assert_fits_the_width,
    assert_markup_is_inert,
    traces,
    visit,
)
from ...firefox import firefox
from ...laboratory import HARMONIC, enter, from_elsewhere, note, probe, rows, score, set_inputs, space, submit

browser, page = browsers.browser, browsers.page


@pytest.fixture(params=["en-GB", "de-DE", "firefox"])
def visitor(request, browser, tmp_path):
    """A page in any browser, and how its visitor writes a half."""
    if request.param == "firefox":
        with firefox(tmp_path) as page:
            yield page, "0.5"
    else:
        with visit(browser, locale=request.param) as page:
            yield page, page.evaluate("(0.5).toLocaleString()")
            assert page.faults == []
            assert {urlsplit(address).hostname for address in page.addresses} == {"127.0.0.1"}


def sees(page, selector, wanted, of="textContent"):
    """Wait until the last element that matches has that value, and return it."""
    deadline = time.monotonic() + PATIENCE_MS / 1000
    script = f"[...document.querySelectorAll({json.dumps(selector)})].at(-1)?.{of}"
    while (found := page.evaluate(script)) != wanted and time.monotonic() < deadline:
        time.sleep(0.02)
    assert found == wanted


def test_harmonic_world_from_the_first_click_to_a_score(visitor, server_url):
    page, half = visitor

    def drawn(name, part):
        return f"data?.find((trace) => trace.name === '{name}')?.{part}"

    page.goto(f"{server_url}/?reference=true")
    sees(page, "#sweep", "Sweep α")
    page.click("#sweep")
    sees(page, "#readings td:first-child", "5")
    page.select_option("#x-axis", "β")
    sees(page, "#sweep", "Sweep β")
    page.click("#sweep")
    sees(page, "#plot", [-5, -2.5, 0, 2.5, 5], drawn("readings", "x.slice(5)"))

    page.fill("#equation", "-3.7 alpha + 0.4 beta^2")
    sees(page, "#preview math", "ω=−3.7α+0.4β2")
    sees(page, "#plot", pytest.approx(-3.7 * 2 + 0.4 * 25), drawn("hypothesis", "y[0]"))
    sees(page, "#plot", pytest.approx([2.5, 0.625, 0, 0.625, 2.5], abs=0.1), drawn("residuals", "y.slice(5)"))
    page.press("#equation", "Enter")
    sees(page, "#revise", "Revise h1")
    page.fill("#equation", HARMONIC)
    page.click("#revise")
    sees(page, "#hypotheses math", "ω=−3.7α+0.5β2")
    page.fill("#input-0", half)
    page.press("#input-0", "Enter")
    sees(page, "#readings td:nth-child(2)", "0.5")
    page.fill("#note", "ω is quadratic in beta")
    page.press("#note", "Enter")
    sees(page, "#flags .chip", "quadratic (β)")

    page.click("#submit")
    sees(page, "#result .score", "1.000")
    sees(page, "#result .statement.law math", "ω=−3.7α+0.5β2")
    sees(page, ".components .points", "0.100 of 0.10")
    sees(
        page,
        "#result figure:first-child .plot",
        [-10, 10],
        drawn("law", "x.filter((_, at) => at % 120 === 0)"),
    )
    sees(
        page,
        "#result figure:first-child .plot",
        [-5, 5],
        "layout.shapes.slice(0, 1).flatMap(({x0, x1}) => [x0, x1])",
    )
    sees(page, "#experiment fieldset", True, "disabled")

    page.click("#result .primary")
    sees(page, "#budget p", "25 of 25 steps left · 0 of 12 penalty-free probes")
    sees(page, "#world-facts", True, "textContent.startsWith('seed')")


def test_broken_world_on_a_dark_phone(browser, server_url):
    with visit(browser, color_scheme="dark", **PHONE) as page:
        enter(page, server_url, "", plots=True)
        expect(page.locator("#world-name")).to_have_text("Harmonic World")
        page.click("#chooser summary")
        page.select_option("#task", "broken_world")
        page.check("#reference")
        expect(page.locator("#world-name")).to_have_text("Broken World")
        expect(page.locator("#world-facts")).to_have_text("reference")
        for point in [(2, 1, 1), (2, 1, -3), (6.4, 2, 2), (6.6, 2, 2)]:
            probe(page, *point)
        page.check("#split")
        page.fill("#threshold", "6.5")
        page.fill("#secondary", r"0.4 \alpha \beta \gamma + 0.8 \gamma^2")
        assert submit(page, "2 alpha + 1.5 beta") == 1.0
        drawn = traces(page.locator("#result .plot").first)
        assert drawn["claim"]["y"] == drawn["law"]["y"]
        assert drawn["probes"]["x"] == [2, 2, 6.4, 6.6]
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(16, 22, 24)"
        assert_fits_the_width(page)
        assert page.faults == []


def test_the_keyboard_alone_plays_before_plotly_has_arrived(page, server_url):
    page.route("**/plotly.js", lambda route: None)
    page.goto(f"{server_url}/web?reference=true", wait_until="domcontentloaded")
    expect(page.locator("#input-0")).to_be_visible()

    def tab_to(name):
        for _ in range(30):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.id") == name:
                return
        pytest.fail(f"Tab never reaches {name}")

    tab_to("input-0")
    page.keyboard.type("1\n")
    expect(rows(page)).to_have_count(1)
    expect(page.locator("#input-0")).to_be_focused()
    tab_to("equation")
    page.keyboard.type(HARMONIC)
    tab_to("submit")
    page.keyboard.press("Enter")
    assert score(page) == 0.9
    expect(page.locator("#result")).to_be_focused()
    assert page.evaluate("window.Plotly") is None


def test_seed_level_and_prior_reach_the_reset(page, server_url):
    seed = 2**63 + 1
    with page.expect_request("**/reset") as reset:
        enter(page, server_url, f"task_id=Open_World&seed={seed}&level=9&prior=full")
    sent = json.loads(reset.value.post_data)
    assert [sent[name] for name in ("task_id", "seed", "level", "prior")] == ["open_world", seed, 9, "full"]
    expect(page.locator("#given-form math").first).to_be_visible()
    page.fill("#seed", "seven")
    page.get_by_role("button", name="New world").click()
    expect(page.locator("#notice")).to_contain_text("seed")
    expect(page.locator("#world-facts")).to_have_text(f"seed {seed} · level 9")


def test_two_outputs_have_a_field_and_a_residual_each(page, server_url):
    enter(page, server_url, "task_id=drift_world&seed=1")
    probe(page, 1, 2)
    page.fill("#equation", "alpha")
    page.click("#submit")
    expect(page.locator("#theory-reply")).to_contain_text("no equation for ω_β")
    page.fill("#secondary", "alpha beta")
    expect(page.locator("#readings th")).to_contain_text(["Residual ω_α", "Residual ω_β"])
    submit(page, "alpha")
    expect(page.locator("#result .plot")).to_have_count(4)


def test_watching_the_scientist_leaves_ones_own_episode_alone(page, server_url):
    enter(page, server_url, "task_id=force_lab&seed=3", plots=True)
    probe(page, 2, 1)
    page.click("#watch")
    page.click("#watch-next")
    expect(page.locator("#watch-pause")).to_have_text("Play")
    taken = page.locator("#journal li").count()
    page.click("#watch-next")
    expect(page.locator("#journal li")).to_have_count(taken + 1)
    page.click("#watch-pause")
    expect(page.locator("#journal li").nth(taken + 1)).to_be_attached()
    page.check("#log-x")
    page.check("#log-y")
    traces(page.locator("#plot"))
    axes = "node => [node.layout.xaxis.type, node.layout.yaxis.type]"
    assert page.locator("#plot").evaluate(axes) == ["log", "log"]
    page.locator("#watch-end").dispatch_event("click")
    assert score(page) > 0.9
    traces(page.locator("#result .plot").first)
    assert page.locator("#result .plot").first.evaluate(axes) == ["log", "log"]

    page.click("#watch-leave")
    expect(page.locator("#result")).to_be_hidden()
    probe(page, 3, 1)
    expect(rows(page)).to_have_count(2)
    assert page.faults == []


def test_copied_curl_commands_run_as_they_are(page, server_url):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])

    def paste(name):
        page.get_by_role("button", name=name).click()
        expect(page.locator("#copied")).to_contain_text("Copied.")
        script = page.evaluate("navigator.clipboard.readText()").replace("\n", "; echo\n")
        done = subprocess.run(["sh", "-ec", script], capture_output=True, encoding="utf-8", check=True)
        return json.loads(done.stdout.splitlines()[-1])["observation"]

    enter(page, server_url)
    probe(page, 1, 2)
    assert paste("Copy step 1 as curl")["steps_used"] == 2
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(rows(page)).to_have_count(2)

    text = 'it\'s "$(echo linear)" in `α` \\'
    note(page, text)
    true_note = {"action_type": "flag_observation", "observation_text": "ω is quadratic in β"}
    sweep = {"action_type": "run_experiment", "inputs": [{"α": 1, "β": beta} for beta in (-4, 0, 4)]}
    guess = {"action_type": "form_hypothesis", "equation": "α"}
    from_elsewhere(page, server_url, sweep, true_note, {"action_type": "dance"}, guess)
    shown = submit(page, HARMONIC)
    again = paste("Copy the episode as curl")
    assert [each["text"] for each in again["flags"]] == [text, true_note["observation_text"]]
    assert (again["steps_used"], again["result"]["refused"], len(again["hypotheses"])) == (10, 1, 1)
    assert again["result"]["score"] == shown == 1


def test_markup_in_an_equation_or_a_note_is_text(page, server_url):
    enter(page, server_url)
    page.fill("#note", MARKUP)
    page.press("#note", "Enter")
    expect(page.locator("#flags")).to_contain_text(MARKUP)
    expect(page.locator("#journal")).to_contain_text(MARKUP)
    page.get_by_role("button", name="Copy step 1").click()
    expect(page.locator("#copied")).to_contain_text("<img src=x")
    page.fill("#equation", MARKUP)
    expect(page.locator("#preview .bad")).to_contain_text("<")
    page.reload()
    expect(page.locator("#flags")).to_contain_text(MARKUP)
    expect(page.locator("#preview .bad")).to_contain_text("<")
    assert_markup_is_inert(page)


def test_a_refused_equation_or_setting_is_explained_and_costs_nothing(page, server_url):
    enter(page, server_url)
    probe(page, 1, 2)
    page.fill("#equation", "2 alpha + zeta")
    page.click("#submit")
    expect(page.locator("#theory-reply")).to_contain_text("No step was spent")
    expect(page.locator("#theory-reply")).to_contain_text("zeta")
    set_inputs(page, 7)
    page.press("#input-0", "Enter")
    probe(page, 2, 2)
    expect(page.locator("#budget")).to_contain_text("23 of 25 steps left")


def test_inside_another_sites_iframe_and_behind_a_prefix(page, server_url):
    with space(server_url) as url:
        page.goto(url)
        frame = page.frame_locator("iframe")
        probe(frame, 1, 2)
        assert len(traces(frame.locator("#plot"))["readings"]["x"]) == 1
        frame.get_by_role("button", name="Copy step 1").click()
        expect(frame.locator("#copied")).to_contain_text("/a/b/step")
        assert submit(frame, HARMONIC) == 0.9
    assert all("/a/b/" in address for address in page.addresses[1:])
    assert not [fault for fault in page.faults if "Clipboard" not in fault]
