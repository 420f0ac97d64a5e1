"""The manual's `python` and `bash` examples run as written, page by page, against a real server."""

import re
import shutil
import sys

import pytest

from .servers import ROOT, server
from .trainers import run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(python|bash)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def url():
    """A server of their own, because the examples play in its shared session."""
    with server() as running:
        yield running.url


@pytest.mark.skipif(not (shutil.which("bash") and shutil.which("curl")), reason="needs bash and curl")
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if BLOCK.search(text_of(page))],
    ids=lambda page: page.relative_to(ROOT).as_posix(),
)
@pytest.mark.long
def test_the_examples_run(page, url, tmp_path):
    blocks = BLOCK.findall(text_of(page).replace("http://localhost:7860", url))
    shell, python = (
        "\n".join(code for name, code in blocks if name == wanted) for wanted in ("bash", "python")
    )
    (tmp_path / "examples.sh").write_text('curl() { command curl --fail "$@"; }\n' + shell, encoding="utf-8")
    (tmp_path / "examples.py").write_text(python, encoding="utf-8")
    output = run("bash", "-euo", "pipefail", "examples.sh", cwd=tmp_path)
    output += run(sys.executable, "examples.py", cwd=tmp_path)
    # A comment of this kind promises what the example prints.
    for promised in re.findall(r"# prints: (.*)", shell + python):
        assert promised in output


def anchors(page):
    headings = re.findall(r"^#+ (.*)", text_of(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.casefold()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([\w./-]*)(?:#([\w-]+))?\)", text_of(page)):
            linked = page.parent / target if target else page
            assert linked.exists(), (page.name, target)
            assert not anchor or anchor in anchors(linked), (page.name, target, anchor)
    assert [
        page for page in PAGES[1:] if f"({page.relative_to(ROOT).as_posix()})" not in text_of(PAGES[0])
    ] == []
