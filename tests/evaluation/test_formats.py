"""What `eval` and `compare` print for a suite, as CSV and as LaTeX, and what they keep in memory."""

import csv
import io
import json
import shutil
import subprocess
from hashlib import sha256

import pytest

from science_env import Registry
from science_env.evaluation.overview import overview
from science_env.evaluation.runs import Run
from science_env.evaluation.suites import suite_plan
from science_env.evaluation.transcripts import read_transcripts, transcript_line

from .. import evaluation_support
from .test_comparing import Reporter, episode, plan

science_env, no_settings = evaluation_support.science_env, evaluation_support.no_settings
NAME = r"=a_b & 100% {\input{x}} #1 $^~<|>"


def saved(path, transcripts):
    path.write_bytes(b"".join(map(transcript_line, transcripts)))
    return path


def rows_of(ran):
    return list(csv.DictReader(io.StringIO(ran.out)))


@pytest.fixture
def run(tmp_path):
    agents = {"a": 0.25, NAME: 0.0}
    return saved(
        tmp_path / "run", [episode(name, n, gain + n / 8) for name, gain in agents.items() for n in range(4)]
    )


@pytest.fixture(scope="module")
def suite_run(tmp_path_factory):
    """The same model without code and with it, as Harbor plays it."""
    tracks = {0.3: {}, 0.5: {"has_code": True, "log": "latest", "conceal": True}}
    transcripts = [
        episode("m", None, score, options=each.model_copy(update=options))
        for score, options in tracks.items()
        for each in suite_plan("core-2")
    ]
    return saved(tmp_path_factory.mktemp("suite") / "run", transcripts)


def test_csv_has_the_figures_of_json_and_a_name_is_no_formula(science_env, run):
    summaries = json.loads(science_env("compare", run, "--format", "json").out)["scores"]
    rows = rows_of(science_env("compare", run, "--format", "csv"))
    assert [row["agent"] for row in rows] == ["a", f"'{NAME}"]
    for row, each in zip(rows, summaries, strict=True):
        found = [float(row[name]) for name in ("score", "score_low", "score_high")]
        assert found == pytest.approx([*each["score"].values()], abs=1e-6)
    *_, difference = rows_of(science_env("compare", run, "--format", "CSV", "--details"))
    assert (difference["minus_agent"], difference["pairs"], difference["score"]) == ("a", "4", "-0.25")


def test_latex_escapes_a_name_and_has_true_minus_signs(science_env, run):
    text = science_env("compare", run, "--format", "latex").out
    assert r"=a\_b \& 100\% \{\textbackslash{}input\{x\}\} \#1 \$" in text and "& $-$0.250 (" in text
    assert text.count(r"\begin{tabular}") == text.count(r"\bottomrule") == 2


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(science_env, run, tmp_path):
    tables = science_env("compare", run, "--format", "latex").out
    page = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{tables}\end{{document}}"
    (tmp_path / "paper.tex").write_text(page, encoding="utf-8")
    assert subprocess.run(["pdflatex", "-halt-on-error", "paper"], capture_output=True).returncode == 0


def test_a_suite_prints_its_headline_and_skills_on_two_tracks(science_env, suite_run):
    title, header, *rows = science_env("compare", suite_run, "--suite", "core-2").out.strip().splitlines()
    assert title == "Suite core-2" and "large networks" in header
    assert [row.split("  ")[0] for row in rows] == ["m", "m (with code)", "m (with code) - m"]
    assert all("320 of 320" in row for row in rows) and "+0.200 (+0.1" in rows[-1]
    assert "By level" in science_env("compare", suite_run, "--suite", "core-2", "--details").out
    found = rows_of(science_env("compare", suite_run, "--suite", "core-2", "--format", "csv"))
    headlines = [(row["has_code"], row["score"]) for row in found if row["skill"] == "all"]
    assert headlines == [("False", "0.3"), ("True", "0.5")] and len(found) == 12


def test_core_2_is_frozen():
    worlds = suite_plan("core-2")
    assert {each.task_id for each in worlds} < Registry().tasks.keys() and all(each.fit for each in worlds)
    named = [(each.task_id, each.task_version, each.seed, each.level, each.prior) for each in worlds]
    assert sha256(repr(named).encode()).hexdigest()[:12] == "a43dad8a5b3d"


def test_a_run_keeps_no_steps_in_memory_and_has_the_figures_of_its_file(tmp_path):
    run = Run([Reporter(prompt_tokens=5, completion_tokens=2)], plan(3), tmp_path / "run")
    run.play(workers=1)
    whole, resumed = read_transcripts(tmp_path / "run"), Run([Reporter()], plan(3), tmp_path / "run")
    assert all(each.steps for each in whole) and not any(
        each.steps for each in run.transcripts + resumed.transcripts
    )
    assert overview(run.transcripts) == overview(resumed.transcripts) == overview(whole)
