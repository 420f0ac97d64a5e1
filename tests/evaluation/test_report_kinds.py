"""What a report shows of anomalies and of observables."""

import pytest
from playwright.sync_api import expect

from science_env import Registry
from science_env.models import ResetOptions

from .. import browsers
from ..browsers import PHONE, assert_fits_the_width, traces, visit
from ..playing import experiment, submit
from ..universes.sbml import models
from ..universes.test_observables import FILE
from .reports import Script, build, contents, play

browser = browsers.browser

ANOMALY = {"task_id": "anomaly_lab", "seed": 0, "level": 6}
CLUE_ROWS, SATURATED_ROW, GLITCH_ROW = (1, 4), 6, 8
FALSE_HEIGHT = -4.3


@pytest.fixture(scope="module")
def archive():
    return Registry().world(ResetOptions(**ANOMALY)).archive


@pytest.fixture(scope="module")
def path(tmp_path_factory, archive):
    folder = tmp_path_factory.mktemp("kinds")
    (folder / "motion.yaml").write_text(FILE.replace("id: mine", "id: motion"), encoding="utf-8")
    models.folder_of(folder, models.chain(), 'duration: 4\nobservables: {both_species: "A + B"}')
    run, registry = folder / "run.jsonl", Registry(folder)
    repeats = [experiment(**archive[row - 1]["inputs"]) for row in (SATURATED_ROW, GLITCH_ROW)]
    # It is far narrower than any search of the ranges could find.
    spike = " + ".join(f"({name} - {at})**2" for name, at in archive[GLITCH_ROW - 1]["inputs"].items())
    play(run, Script("agent", *repeats, submit(f"theory + {FALSE_HEIGHT}*exp(-1e6*({spike}))")), **ANOMALY)
    script = Script("agent", experiment(A=2, duration=6), submit("A' = -A; total = A"))
    play(run, script, registry, task_id="motion", seed=0)
    claim = submit("A' = -A; B' = A - 0.3*B; both_species = A + B")
    script = Script("agent", experiment(measure=["B", "both_species"], times=[1, 4]), claim)
    play(run, script, registry, task_id="mine", seed=0)
    play(run, Script("agent", submit("mass")), task_id="force_lab", seed=0, passive=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SCIENCE_ENV_WORLDS", str(folder))
        return build(run, "--no-baselines")


@pytest.fixture(scope="module")
def episode(browser, path):
    """Opens an episode. The tests share one page, because Plotly takes a second to start."""
    with visit(browser, **PHONE) as page:

        def opened(number):
            page.goto(f"file://{path}#episode-{number}")
            return page.locator("#episode")

        yield opened
        assert page.faults == []


def test_saturated_readings_are_marked_wherever_they_are_shown(episode):
    shown = episode(1)
    for part in (shown.locator(".probes tbody tr"), shown.get_by_label("Steps").locator("code")):
        expect(part.nth(0)).to_contain_text("(saturated)")
        expect(part.nth(1)).not_to_contain_text("saturated")
    drawn = traces(shown.locator(".part").get_by_role("img", name="ω − theory against α"))
    assert [y is None for role in ("saturated", "readings") for y in drawn[role]["y"]] == [0, 1, 1, 0]
    expect(shown).to_contain_text("✕ saturated")


def test_the_theory_and_the_archive_are_shown_with_the_rows_that_the_score_names(episode, archive):
    shown = episode(1)
    expect(shown.locator(".equation", has_text="theory=").locator("msqrt")).to_be_visible()
    numbers = shown.get_by_role("region", name="The archive").locator("td:first-child")
    expect(numbers).to_have_text([str(row + 1) for row in range(len(archive))])
    for row in CLUE_ROWS:
        expect(shown.locator(".outcome")).to_contain_text(f"row {row} missed")
        expect(shown.locator("figure", has_text=f"The departure of row {row}")).to_have_count(1)
    assert_fits_the_width(shown.page)


def test_a_false_departure_is_drawn_whole_beside_larger_ones_that_were_missed(episode):
    plot = episode(1).locator("figure", has_text="the law does not bear out").locator(".plot")
    drawn = traces(plot)
    assert min(drawn["claim"]["y"]) == pytest.approx(FALSE_HEIGHT)
    assert plot.evaluate("node => node.layout.yaxis.range[0]") < FALSE_HEIGHT


def test_the_last_value_of_an_observable_is_called_so(episode):
    shown = episode(2)
    expect(shown.locator(".probes th")).to_have_text(["Step", "A", "duration", "Last A", "Last total"])
    expect(shown.get_by_label("Steps")).to_contain_text("→  last A =")


def test_a_long_name_of_a_species_covers_no_number_and_stays_in_its_diagram(episode):
    shown = episode(3)
    name = shown.locator(".series b", has_text="both_species")
    assert name.evaluate("node => node.scrollWidth <= node.clientWidth")
    diagram = shown.get_by_role("img", name="The true network")
    label, frame = diagram.locator("text", has_text="both_species").bounding_box(), diagram.bounding_box()
    for start, size in (("x", "width"), ("y", "height")):
        assert frame[start] <= label[start] <= frame[start] + frame[size] - label[size]


def test_a_small_error_is_drawn_under_a_clamp_that_shows_it(path):
    panels = contents(path)[1][2]["comparison"]["panels"]
    assert len(panels) == 3 and all(each["claim"] != each["law"] for each in panels)


def test_the_readings_of_a_passive_episode_are_plotted_in_order(episode):
    shown = episode(4)
    expect(shown.locator("h2")).to_contain_text("passive")
    places = traces(shown.locator(".probes .plot"))["mass"]["x"]
    assert len(places) > 1 and places == list(range(1, len(places) + 1))
