"""Many runs and many hypotheses about a law of motion, on the page."""

from playwright.sync_api import expect

from ... import browsers
from ...browsers import PHONE, assert_fits_the_width, traces, visit
from ...evaluation import reports
from ...evaluation.reports import Script, build, play
from ...laboratory import from_elsewhere, ready

browser, page = browsers.browser, browsers.page
run, no_settings = reports.run, reports.no_settings
WORLD = "task_id=moving_world&seed=0&level=3&split=test"


def runs(count):
    starts = [{"α": 0.5 + index / 20, "β": 0.5, "u": 0.5, "duration": 2} for index in range(count)]
    return [{"action_type": "run_experiment", "inputs": each} for each in starts]


def test_a_hypothesis_that_observations_abridge_is_edited_whole(page, server_url):
    ready(page, server_url, WORLD)
    small = " + ".join(f"0.00{power}123*α**{power}" for power in range(2, 9))
    fit = {"action_type": "form_hypothesis", "constants": ["k"]}
    fits = [fit | {"equation": f"α' = k*α + {small}\nβ' = -{rate}*β"} for rate in (1, 2, 3)]
    last = from_elsewhere(page, server_url, *runs(1), *fits)
    assert last["hypotheses"][0]["read_as"].endswith("…")
    page.get_by_role("button", name="Edit h1").click()
    expect(page.locator("#preview math").last).to_have_text("dβ/dt=−1β")
    expect(page.locator("#preview")).to_contain_text("0.008123")
    expect(page.locator("#hypotheses .chip")).to_have_count(3)
    expect(page.locator("#hypotheses")).not_to_contain_text("…")


def test_the_page_says_how_many_runs_are_plotted_and_any_can_be_chosen(browser, server_url):
    with visit(browser, **PHONE) as page:
        ready(page, server_url, WORLD, plots=True)
        from_elsewhere(page, server_url, *runs(12))
        chooser, plot = page.get_by_role("group", name="Runs to plot"), page.locator("#sketch .plot").first

        def plots(*steps):
            names = [f"step {step}" for step in steps]
            script = "([node, names]) => String(node.data?.map((each) => each.name)) === String(names)"
            page.wait_for_function(script, arg=[plot.element_handle(), names])

        expect(chooser).to_contain_text("Plotted: 10 of 12 runs")
        plots(*range(3, 13))
        chooser.get_by_role("button", name="None").click()
        chooser.get_by_label("step 2", exact=True).check()
        plots(2)
        assert traces(plot)["step 2"]["y"][0] == 0.55
        expect(chooser).to_contain_text("Plotted: 1 of 12 runs")
        assert_fits_the_width(page)
        assert page.faults == []


def test_a_report_has_the_same_choice_of_runs(page, run):
    submit = {"action_type": "submit", "equation": "α' = -α\nβ' = -β"}
    play(run, Script("agent", *runs(12), submit), task_id="moving_world", seed=0, level=3, split="test")
    page.goto(f"file://{build(run, '--no-baselines')}#episode-1")
    chooser = page.get_by_role("group", name="Runs to plot")
    plot = page.locator("#episode .panels").last.locator(".plot").first
    expect(chooser).to_contain_text("Plotted: 10 of 12 runs")
    assert set(traces(plot)) == {"claim", *(f"step {step}" for step in range(3, 13))}
    chooser.get_by_label("step 1", exact=True).check()
    assert traces(plot)["step 1"]["y"][0] == 0.5
    assert page.faults == []
