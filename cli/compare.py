"""`science-env compare` prints the statistics of runs that were saved earlier."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from ._summary import Details, Layout, LayoutFlag, show


def command(
    runs: Annotated[list[Path], Argument(metavar="RUN...", help="Transcripts from `science-env eval`.")],
    suite: Annotated[str | None, Option(help="Print this suite's scores, such as core-2.")] = None,
    style: LayoutFlag = Layout.TABLE,
    details: Details = False,
) -> None:
    """Print runs' scores, and every two agents' difference on the worlds that both played."""
    from ..evaluation.identity import read_runs

    run = show(read_runs(runs, for_statistics=True), style, suite, every_pair=True, details=details)
    if len({each.group["agent"] for each in run.scores}) > 1 and not run.agents:
        echo("No two agents finished a world under the same conditions, so none are compared.", err=True)
