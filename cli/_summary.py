"""How `eval` and `compare` print a run's figures."""

from collections.abc import Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from typer import Option, echo

if TYPE_CHECKING:
    from ..evaluation.overview import Overview
    from ..evaluation.transcripts import Transcript


class Layout(StrEnum):
    TABLE = "table"
    MARKDOWN = "markdown"
    LATEX = "latex"
    CSV = "csv"
    JSON = "json"


LayoutFlag = Annotated[Layout, Option("--format", case_sensitive=False, help="How the summary is printed.")]
Details = Annotated[
    bool,
    Option(
        "--details", help="With --suite, print each task's tables too. In CSV, add levels and differences."
    ),
]


def show(
    transcripts: "Sequence[Transcript]", style: Layout, suite: str | None, *, every_pair: bool, details: bool
) -> "Overview":
    """Print a run's figures, and its warnings on standard error.

    Each agent is compared with the first, or with every other if `every_pair`.
    """
    # These load slowly, and `--help` needs none of them.
    from .. import codec
    from ..evaluation.csv_summary import run_csv, suite_csv
    from ..evaluation.identity import with_distinct_names
    from ..evaluation.overview import overview
    from ..evaluation.suites import suite_scores
    from ..evaluation.tables import one_line, print_table, run_tables, suite_table, to_latex, to_markdown

    run = overview(transcripts)
    scores = suite_scores(suite, transcripts) if suite else []
    baseline = None if every_pair or not transcripts else with_distinct_names(transcripts)[0].shown_name
    # The headline comes last, where a terminal leaves it in view.
    tables = run_tables(run, paired_with=baseline) if details or not scores else []
    tables += [suite_table(scores)] if scores else []
    if style is Layout.JSON:
        print(codec.dumps(vars(run) | ({"suite": scores} if suite else {})).decode())
    elif style is Layout.CSV:
        print(suite_csv(scores, details=details) if scores else run_csv(run, details=details), end="")
    elif style is not Layout.TABLE:
        print("\n\n".join(map(to_latex if style is Layout.LATEX else to_markdown, tables)))
    else:
        for table in tables:
            print_table(table)
    if suite and not scores:
        echo(f"No episode of the suite {one_line(suite)} has been played here.", err=True)
    for warning in run.warnings:
        echo(one_line(warning), err=True)
    return run
