"""Links, Back and outages in a report. All the tests share one file, which has no plotting library."""

import pytest
from playwright.sync_api import expect

from science_env.errors import OutageError
from science_env.evaluation.recording import record_episode
from science_env.evaluation.report import build as report
from science_env.evaluation.transcripts import append_transcript
from science_env.models import ResetOptions

from .. import browsers
from ..browsers import PHONE, assert_equations_are_whole, visit
from .reports import Script, build, play, power

browser, page = browsers.browser, browsers.page

SEEDS = 14  # More than one page of the list.
LONG, DOWN = SEEDS + 1, SEEDS + 2
SUM = " + ".join(f"{index}.12345*mass^{index}" for index in range(2, 6))
PRODUCT = f"3.21*({SUM})*exp(-({SUM}))*sin(1.2345*mass)*cos(2.3456*distance)*tanh(3.4567*mass)"


class Unreachable:
    def reset(self, **options):
        raise OutageError("No answer.")


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    run = tmp_path_factory.mktemp("navigation") / "run.jsonl"
    line = play(run, Script("agent", power(3)), task_id="force_lab", seed=0).read_text(encoding="utf-8")
    run.write_text("".join(line.replace('"seed":0', f'"seed":{n}') for n in range(SEEDS)), encoding="utf-8")
    long = {"action_type": "submit", "equation": f"distance + {PRODUCT} + mass"}
    play(run, Script("long", long), task_id="force_lab", seed=0)
    options = ResetOptions(task_id="force_lab", seed=0)
    append_transcript(run, record_episode(Script("down"), Unreachable(), options))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(report, "_packed_plotly", lambda: report._packed(b""))
        return f"file://{build(run, '--no-baselines')}"


def bar(page):
    return page.get_by_role("link", name=f"Too little evidence: {SEEDS}")


def assert_at_the_top(page, selector):
    """It is measured after a few frames, in which long equations wrap."""
    top = page.locator(selector).evaluate(
        """async (node) => {
          for (let frame = 0; frame < 5; frame++) await new Promise(requestAnimationFrame);
          return node.getBoundingClientRect().top - visualViewport.offsetTop;
        }"""
    )
    assert top == pytest.approx(0, abs=2)


def test_back_from_an_episode_shows_the_list_as_it_was(page, address):
    page.goto(address)
    position, title = page.locator("#position"), page.locator("#episode h2")
    page.select_option("#by-agent", "agent")
    page.click("#later")
    page.locator("#list a").last.click()
    expect(title).to_contain_text(f"seed {SEEDS - 1}")
    for move in (page.go_back, page.reload):
        move()
        expect(position).to_have_text(f"13 to {SEEDS} of {SEEDS}")
        expect(position).to_be_in_viewport()
        expect(title).to_be_hidden()
    page.go_back()
    expect(position).to_have_text(f"1 to 12 of {SEEDS}")
    page.go_back()
    expect(position).to_have_text(f"1 to 12 of {DOWN}")
    expect(page.locator("#by-agent")).to_have_value("")
    page.goto(f"{address}#episodes?page=99&agent=nobody")
    expect(position).to_have_text(f"13 to {DOWN} of {DOWN}")


def test_the_first_row_of_a_bars_list_opens_its_episode_each_time(page, address):
    page.goto(address)
    bar(page).click()
    for _ in range(2):
        page.locator("#list a").first.click()
        expect(page.locator("#episode h2")).to_contain_text("seed 0")
        assert_at_the_top(page, "#episode")
    page.go_back()
    assert_at_the_top(page, "#episodes")
    page.go_back()
    expect(bar(page)).to_be_in_viewport()


def test_a_double_click_does_not_follow_the_link_that_comes_under_it(page, address):
    page.goto(address)
    bar(page).click()
    page.locator("#list a").nth(1).dispatch_event("click", {"detail": 2})
    assert "#episodes?" in page.url
    page.locator("#list a").first.click()
    for clicks in (1, 2):
        page.get_by_role("link", name="Next →").dispatch_event("click", {"detail": clicks})
        expect(page.locator("#episode h2")).to_contain_text(f"seed {clicks}")


def test_on_a_phone_each_link_lands_on_its_target(browser, address):
    with visit(browser, **PHONE) as page:
        page.goto(f"{address}#episode-{LONG}")
        assert_equations_are_whole(page)
        assert_at_the_top(page, "#episode")
        page.get_by_role("link", name="Calibration").click()
        assert_at_the_top(page, "#honesty")
        page.get_by_role("link", name="Too little evidence: 1", exact=True).click()
        assert_at_the_top(page, "#episodes")
        page.click("#list a")
        assert_equations_are_whole(page)
        assert_at_the_top(page, "#episode")


def test_an_outage_at_the_reset_has_its_own_page(page, address):
    page.goto(f"{address}#episode-{LONG}")
    page.get_by_role("link", name="Next →").click()
    expect(page.locator("#episode h2")).to_contain_text("down on force_lab")
    expect(page.locator("#episode .bad")).to_have_text("No answer.")
    expect(page.locator("#episode")).to_contain_text("It came at the reset")
    assert page.faults == []


def test_an_episode_that_cannot_be_shown_does_not_leave_another_on_screen(page, address):
    page.goto(f"{address}#episode-1")
    expect(page.locator("#episode .score")).to_be_visible()
    page.evaluate("async () => { (await import('run.js')).run.episodes[1].page = btoa('damaged'); }")
    page.get_by_role("link", name="Next →").click()
    expect(page.locator("#episode .bad")).to_contain_text("This episode cannot be shown")
    expect(page.locator("#episode .score")).to_be_hidden()


def test_a_wrapped_product_has_its_signs_and_is_indented_as_one_term(browser, address):
    with visit(browser, **PHONE) as page:
        page.goto(f"{address}#episode-{LONG}")
        assert_equations_are_whole(page)
        left, *pieces = page.locator(".claim math").evaluate_all(
            "all => all.map((each) => [each.textContent, each.getBoundingClientRect().left])"
        )
        assert left[0] == "force"
        assert "".join(text[0] for text, _ in pieces).strip("=+×−") == ""
        (_, start), *product, (last, end) = pieces[1:]
        assert [text[:4] for text, _ in product if text[0] == "×"][1:] == ["×e^(", "×sin", "×cos", "×tan"]
        assert last == "+mass" and all(place > start == end for _, place in product)
