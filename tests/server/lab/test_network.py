"""Networks on the page: experiments with clamps, the time courses, and the diagrams."""

import re

import pytest
from playwright.sync_api import expect

from science_env import Registry, ScienceEnvironment
from science_env.models import ResetOptions
from science_env.systems.network.fitting import MAX_CONSTANTS
from science_env.systems.network.kind import NETWORK
from science_env.systems.network.scoring.influences import tally

from ... import browsers
from ...browsers import MARKUP, PHONE, assert_fits_the_width, assert_markup_is_inert, traces, visit
from ...laboratory import enter, rows, score, session, steps_taken
from ...servers import http

browser, page = browsers.browser, browsers.page

WORLD = {"task_id": "network_world", "seed": 1, "level": 1}
LINK = "task_id=network_world&seed=1&level=1"
SPECIES = ["A", "B", "C"]
QUERY = {
    "kind": "network",
    "inputs": SPECIES,
    "outputs": SPECIES,
    "input_ranges": dict.fromkeys(SPECIES, (0, 20)),
    "metadata": {"rest": dict.fromkeys(SPECIES, 1)},
    "equation": "B' = A - B",
}
ROW = {
    "inputs": {"hold A": 0, "measure B": 1, "times 1": 1},
    "outputs": {"B": 0.5},
    "series": {"t": [1], "B": [0.5]},
    "step": 1,
}


def control(page, name):
    return page.locator("#protocol").get_by_label(name, exact=True)


def run(page):
    page.get_by_role("button", name="Run experiment").click()


def test_a_network_is_probed_fitted_and_submitted(page, server_url):
    world = Registry().world(ResetOptions(**WORLD))
    enter(page, server_url, f"{LINK}&prior=full", plots=True)
    expect(page.locator("#protocol tbody td:first-of-type")).to_have_text(
        [f"{level:g}" for level in world.law.rest.values()]
    )
    expect(page.locator("#given-form math")).to_have_count(4)
    control(page, "Measure D").check()
    control(page, "Times").fill("0,25 0.5, 1;2 4,8,16")
    designs = [{"Hold A": "0"}, {"Hold A": "6", "Start B": "3"}, {"Start A": "6", "Start B": "0"}]
    for count, levels in enumerate([*designs, {"Hold A": "1.8", "Start B": "4"}], 1):
        for name in ("Hold A", "Hold B", "Start A", "Start B"):
            control(page, name).fill(levels.get(name, ""))
        run(page)
        expect(rows(page)).to_have_count(count)
    expect(rows(page).nth(1)).to_contain_text("hold A = 6start B = 3t 0.25 0.5 1 2 4 8 16")
    expect(page.locator("#journal")).to_contain_text("hold A = 0; measure B, C, D; times 0.25, 0.5, 1,")

    page.get_by_role("button", name="Edit the form").click()
    expect(page.locator("#preview math")).to_have_count(4)
    page.click("#record")
    expect(page.locator("#theory-reply")).to_contain_text("Recorded as h1")
    expect(page.locator("#preview .good")).to_contain_text("times the noise")
    drawn = traces(page.locator("#sketch").get_by_role("img", name="B against t"))
    assert drawn["step 4"]["x"] == [0, 0.25, 0.5, 1, 2, 4, 8, 16]
    assert drawn["claim"]["y"][-1] == pytest.approx(drawn["step 4"]["y"][-1], rel=0.15)

    page.click("#submit")
    assert score(page) > 0.8
    expect(page.locator(".diagram-key span")).to_contain_text(["found", "0 missed", "0 invented"])
    expect(page.locator("#result")).to_contain_text("Mean error")
    expect(page.locator("#result")).not_to_contain_text(re.compile(r"beyond|\bform\b"))
    assert page.faults == []


def test_on_a_phone_a_slip_costs_nothing_and_the_work_outlasts_a_reload_and_a_restore(browser, server_url):
    with visit(browser, color_scheme="dark", **PHONE) as page:
        enter(page, server_url, LINK)
        for typed, message in [
            ({"Hold B": "1", "Hold C": "1"}, "Hold takes at most 2, and you have 3."),
            ({"Hold C": ""}, "B is in both hold and start."),
            ({"Hold B": "21"}, "Hold B must be from 0 to 20, not 21."),
            ({"Hold B": MARKUP}, "Hold B must be a number"),
            ({"Hold B": "", "Times": "1 2 3 4 5 6 7 8 9"}, "Times takes at most 8, and you have 9."),
            ({"Times": "1, 200"}, "Times must be from 0.01 to 100, not 200."),
            ({"Times": "1,2"}, "could be one number or two"),
            ({"Times": ""}, "Times needs at least one number."),
        ]:
            for name, text in typed.items():
                control(page, name).fill(text)
            run(page)
            expect(page.locator("#bench-reply")).to_contain_text(message)
        control(page, "Times").fill("1, 3")
        run(page)
        expect(rows(page)).to_have_count(1)
        first, name = rows(page).text_content(), session(page)
        assert steps_taken(server_url, name) == 1

        control(page, "Hold A").fill("2,5")
        control(page, "Measure C").uncheck()
        with http(server_url, name) as client:
            client.delete("/session").raise_for_status()
        page.reload()
        expect(control(page, "Hold A")).to_have_value("2,5")
        page.get_by_role("button", name="Restore the episode").click()
        expect(page.locator("#notice")).to_be_hidden()
        run(page)
        expect(rows(page)).to_have_count(2)
        expect(rows(page).first).to_have_text(first)
        expect(page.locator("#bench-reply")).to_contain_text(
            "hold A = 2.5; start B = 4; measure B; times 1, 3"
        )

        page.fill("#equation", "A -> B")
        expect(page.locator("#preview .bad")).to_contain_text("needs its flux")
        page.fill("#equation", "-> B: C\nB -> : B")
        expect(page.locator("#preview")).to_contain_text("RMS error")
        page.click("#submit")
        expect(page.get_by_role("img", name="The claimed network: C raises B")).to_be_visible()
        expect(page.get_by_role("img", name="The true network")).to_be_visible()
        assert_fits_the_width(page)
        assert_markup_is_inert(page)
        assert not [fault for fault in page.faults if not re.search("409|422", fault)]


def test_the_scientist_is_watched_on_a_network(page, server_url):
    enter(page, server_url, LINK)
    page.click("#watch")
    page.click("#watch-next")
    expect(page.locator("#watch-caption")).to_contain_text("; times ")
    times = page.inner_text("#bench-reply").rpartition("times ")[2]
    expect(control(page, "Times")).to_have_value(times)
    page.click("#watch-end")
    assert score(page) > 0.5
    expect(page.get_by_role("img", name="The true network")).to_be_visible()
    page.click("#watch-leave")
    run(page)
    expect(rows(page)).to_have_count(1)
    assert page.faults == []


@pytest.mark.parametrize("level", [3, 10])
def test_the_diagrams_agree_with_the_score_and_a_long_form_is_typeset(server_url, level):
    options = WORLD | {"level": level, "prior": "full"}
    world, opening = Registry().world(ResetOptions(**options)), ScienceEnvironment().reset(**options)
    written, form = world.law.written(world.names), opening.metadata["form"]
    claim = written | {"dA/dt": "B*C - A", "dB/dt": "0"}
    shared = {"kind": "network", **opening.model_dump(include={"input_ranges", "metadata"})}
    shared["outputs"] = opening.available_outputs
    ended = shared | {"graded_ranges": opening.input_ranges, "claim": claim}
    told = {
        "inputs": [*opening.available_inputs, *form["constants"]],
        "equation": "\n".join(map(" = ".join, form["equations"].items())),
    }
    with http(server_url) as client:
        both = client.post("/lab/comparison", json=ended | {"law": NETWORK.exact_submit(world)}).json()
        alone = client.post("/lab/comparison", json=ended).json()
        typeset = client.post("/lab/equation", json=shared | told).json()
    claimed, true = ([edge["verdict"] for edge in each["edges"]] for each in both["diagrams"])
    counts = tally(world, NETWORK.reread(world.apparatus, claim))
    assert (claimed.count("found"), true.count("missed"), claimed.count("invented")) == counts[:3]
    assert true.count("found") == counts.found > 0
    (diagram,) = alone["diagrams"]
    assert (diagram["role"], {edge["verdict"] for edge in diagram["edges"]}) == ("claim", {None})
    shown = set(re.findall(r"\w+", " ".join(each["read_as"] for each in typeset["equations"])))
    assert shown >= set(form["constants"])


def test_the_preview_takes_as_many_constants_as_a_fit(server_url):
    names = [f"k{index}" for index in range(MAX_CONSTANTS + 1)]
    query = QUERY | {"equation": f"B' = {' + '.join(names[:-1])} - B"}
    with http(server_url) as client:
        most, more = (
            client.post(
                "/lab/equation", json=query | {"constants": ", ".join(f"{name} = 0.125" for name in each)}
            )
            for each in (names[:-1], names)
        )
    assert most.json()["error"] is None
    assert f"At most {MAX_CONSTANTS} constants" in more.json()["error"]["message"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"log": [ROW | {"inputs": {"A": 1}}]}, "every input"),
        ({"log": [ROW | {"inputs": ROW["inputs"] | {"hold Z": 1}}]}, "every input"),
        ({"log": [ROW | {"outputs": {"C": 1}}]}, "every input and output"),
        ({"log": [ROW | {"series": None}]}, "series"),
        ({"log": [ROW], "inputs": [*SPECIES, "k"], "equation": "B' = k"}, "inputs"),
        ({"points": {name: [1] for name in SPECIES}}, "no points"),
    ],
)
def test_what_cannot_be_drawn_of_a_network_is_refused(server_url, changes, cause):
    with http(server_url) as client:
        reply = client.post("/lab/equation", json=QUERY | changes)
    assert (reply.status_code, cause in reply.json()["detail"]) == (422, True)
