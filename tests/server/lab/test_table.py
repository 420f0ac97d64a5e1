"""The laboratory page on a table of measurements."""

from playwright.sync_api import expect

from ... import browsers
from ...laboratory import probe, ready, submit
from ...servers import server
from ...tables import LAW, PLAIN, measured, write

browser, page = browsers.browser, browsers.page


def test_a_table_without_a_reference_is_played(page, tmp_path):
    write(tmp_path, measured(replicates=2), PLAIN)
    with server(worlds=tmp_path) as running:
        ready(page, running.url, "task_id=own&reference=true")
        expect(page.locator("#goal")).to_contain_text("nearest unused row")
        probe(page, 0.5)
        probe(page, 0.5)
        for _, y in measured(replicates=2)[:2]:
            expect(page.locator("#readings")).to_contain_text(str(y)[:4])
        assert submit(page, LAW) == 1
        expect(page.locator("#result")).to_contain_text("Brevity")
        expect(page.locator("#result .statement.law")).to_contain_text("without a published law")
    assert not page.faults
