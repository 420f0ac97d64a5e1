"""A run's figures as one CSV table, with the ends of each interval in columns of their own."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, get_args

from .intervals import Estimate
from .overview import Overview
from .statistics import Facet
from .suites import SuiteScore
from .tables import one_line

_FORMULA_SIGNS = ("=", "+", "-", "@")  # A spreadsheet runs a cell that starts with one of these.
_DIGITS = 6
_HEADLINE = "all"


def _columns(name: str) -> list[str]:
    return [name, f"{name}_low", f"{name}_high"]


def _figures(**estimates: Estimate | None) -> dict[str, float | None]:
    return {
        column: value
        for name, each in estimates.items()
        if each
        for column, value in zip(_columns(name), (each.mean, each.low, each.high), strict=True)
    }


def _cell(value: object) -> object:
    if isinstance(value, str):
        return "'" * value.lstrip().startswith(_FORMULA_SIGNS) + one_line(value)
    return round(value, _DIGITS) + 0.0 if isinstance(value, float) else value


def _written(columns: Sequence[str], rows: Iterable[Mapping[Any, object]]) -> str:
    writer = csv.DictWriter(text := io.StringIO(), columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows({name: _cell(value) for name, value in row.items()} for row in rows)
    return text.getvalue()


def _run_rows(run: Overview, details: bool) -> Iterator[Mapping[Any, object]]:
    for each in (*run.scores, *(run.levels if details else ())):
        counts = {name: getattr(each, name) for name in ("episodes", "outages", "probes", "tokens")}
        yield {
            **each.group,
            **counts,
            **_figures(score=each.score, recovered=each.recovered, brier=each.brier),
        }
    for pair in run.agents if details else ():
        sides = {"agent": pair.agent, "minus_agent": pair.other, "pairs": pair.pairs}
        yield {**pair.group, **sides, **_figures(score=pair.score, recovered=pair.recovered)}
    for effect in run.priors if details else ():
        sides = {"prior": effect.more, "minus_prior": effect.less, "pairs": effect.pairs}
        yield {**effect.group, **sides, **_figures(score=effect.score, recovered=effect.recovered)}


def run_csv(run: Overview, *, details: bool) -> str:
    """A row for each agent and task. `details` adds rows for levels and for paired differences."""
    facets = [name for name in get_args(Facet) if details or name != "level"]
    differences = ["minus_agent", "minus_prior", "pairs"] if details else []
    figures = [*_columns("score"), *_columns("recovered"), *_columns("brier"), "probes", "tokens"]
    return _written([*facets, *differences, "episodes", "outages", *figures], _run_rows(run, details))


def suite_csv(scores: Sequence[SuiteScore], *, details: bool) -> str:
    """A row for each agent's headline and skills. `details` adds rows for paired differences."""
    own = ["suite", "agent", "has_code", "secret_fingerprint", "grading"]
    rows = (
        {name: getattr(each, name) for name in own}
        | ({"minus_agent": each.other} if details else {})
        | {"skill": skill, **_figures(score=figure)}
        for each in scores
        if details or not each.other
        for skill, figure in {_HEADLINE: each.headline, **each.skills}.items()
    )
    return _written([*own, *["minus_agent"] * details, "skill", *_columns("score")], rows)
