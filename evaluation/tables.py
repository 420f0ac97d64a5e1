"""A run's statistics as tables, for a terminal, or as Markdown or LaTeX."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TextIO

from rich.console import Console
from rich.table import Column
from rich.table import Table as RichTable
from rich.text import Text

from .intervals import Estimate
from .overview import Overview
from .statistics import COUNTS, AgentEffect, Facet, PriorEffect, Repeats, Summary
from .suites import SuiteScore
from .transcripts import NO_SPLIT

_ALWAYS_SHOWN = ("task_id", "agent", "level")
_UNLIMITED_WIDTH = 10_000
_MARKDOWN_SIGNS = re.compile(r"[\\`*|<>\[\]&]|(?<!\w)_|_(?!\w)")
_LATEX_WORDS = {
    "\\": "backslash",
    "~": "asciitilde",
    "^": "asciicircum",
    "<": "less",
    ">": "greater",
    "|": "bar",
}
_LATEX_ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: rf"\text{word}{{}}" for sign, word in _LATEX_WORDS.items()}
)
_MINUS = re.compile(r"(?<![\w.])-(?=\d)")


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def one_line(text: str) -> str:
    """Make untrusted text safe to print, by writing line breaks and terminal controls as JSON escapes."""
    return "".join(each if each.isprintable() else json.dumps(each)[1:-1] for each in text)


def _estimate(estimate: Estimate | None, style: str) -> str:
    if estimate is None:
        return "-"
    mean = format(estimate.mean, style)
    return mean if estimate.low is None else f"{mean} ({estimate.low:{style}} to {estimate.high:{style}})"


def _number(value: float | None, style: str) -> str:
    return "-" if value is None else format(value, style)


def _table(title: str, items: Sequence[Any], columns: dict[str, Callable[[Any], str]]) -> Table:
    """Build a table with a row for each item: the fields that it is grouped by, then the given columns."""
    groups: list[dict[Facet, Any]] = [item.group for item in items]
    tasks = {group["task_id"] for group in groups}

    def varies_within_a_task(name: Facet) -> bool:
        return len({(group["task_id"], group[name]) for group in groups}) > len(tasks)

    # A table without this column is taken to show held-out scores.
    required = [*_ALWAYS_SHOWN, *("split" for group in groups if group.get("split") == NO_SPLIT)]
    shown = [name for name in groups[0] if name in required or varies_within_a_task(name)]
    rows = []
    for item in items:
        facets = ["-" if item.group[name] is None else str(item.group[name]) for name in shown]
        rows.append([*facets, *(cell(item) for cell in columns.values())])
    return Table(title, [*(name.removesuffix("_id").replace("_", " ") for name in shown), *columns], rows)


def summary_table(title: str, summaries: list[Summary]) -> Table:
    columns: dict[str, Callable[[Summary], str]] = {
        "episodes": lambda each: str(each.episodes),
        "score (95% CI)": lambda each: _estimate(each.score, ".3f"),
        "recovered (95% CI)": lambda each: _estimate(each.recovered, ".1%"),
        "probes": lambda each: _number(each.probes, ".1f"),
    }
    if any(each.brier for each in summaries):
        columns["Brier"] = lambda each: _number(each.brier.mean if each.brier else None, ".3f")
    if any(each.tokens for each in summaries):
        columns["tokens"] = lambda each: _number(each.tokens, ",.0f")
    if any(each.has_other_worlds for each in summaries):
        columns["worlds"] = lambda each: "differ between agents" if each.has_other_worlds else "the same"
    if any(each.outages for each in summaries):
        columns["outages"] = lambda each: str(each.outages)
    if any(each.retried_outages for each in summaries):
        columns["retried outages"] = lambda each: str(each.retried_outages)
    return _table(title, summaries, columns)


def _repeats_table(summaries: list[Summary]) -> Table:
    def figure(of: Callable[[Repeats], str]) -> Callable[[Summary], str]:
        return lambda each: of(each.repeats) if each.repeats else "-"

    def passing(k: str) -> Callable[[Summary], str]:
        return figure(lambda each: _estimate(each.pass_at.get(k), ".1%"))

    # The spread is the standard deviation of a world's repeats. A world has signal if they differ.
    every_k = sorted({k for each in summaries if each.repeats for k in each.repeats.pass_at}, key=int)
    columns = {f"pass@{k} (95% CI)": passing(k) for k in every_k}
    columns["spread in a world"] = figure(lambda each: f"{each.spread:.3f}")
    columns["worlds with signal"] = figure(lambda each: f"{each.with_signal:.0%}")
    return _table("Repeats", summaries, columns)


def _model_table(summaries: list[Summary]) -> Table:
    def count(name: str) -> Callable[[Summary], str]:
        return lambda each: _number(each.counts.get(name), ",.0f" if name.endswith("tokens") else ".2f")

    columns = {name.replace("_", " "): count(name) for name in COUNTS}
    columns["mode"] = lambda each: ", ".join(f"{mode} {count}" for mode, count in each.modes.items()) or "-"
    return _table("Language models, mean per episode", summaries, columns)


def _effect_table(title: str, effects: Sequence[Any], sides: dict[str, Callable[[Any], str]]) -> Table:
    columns = sides | {
        "pairs": lambda each: str(each.pairs),
        "score (95% CI)": lambda each: _estimate(each.score, "+z.3f"),
        "recovered (95% CI)": lambda each: _estimate(each.recovered, "+z.1%"),
    }
    return _table(f"{title}, as differences on the same worlds", effects, columns)


def suite_table(scores: Sequence[SuiteScore]) -> Table:
    """A row for each agent, and for each difference of two that have all the worlds of some skill."""

    def row(each: SuiteScore) -> list[str]:
        style, who = ("+z.3f", f"{each.agent} - {each.other}") if each.other else (".3f", each.agent)
        figures = [_estimate(figure, style) for figure in (each.headline, *each.skills.values())]
        return [who, f"{each.worlds} of {each.of} {each.conditions}".rstrip(), *figures]

    header = ["agent", "worlds", "score (95% CI)", *scores[0].skills]
    shown = (each for each in scores if not each.other or any(each.skills.values()))
    return Table(f"Suite {scores[0].suite}", header, [*map(row, shown)])


def agents_table(effects: Sequence[AgentEffect]) -> Table:
    return _effect_table("Agents", effects, {"agents": lambda each: f"{each.agent} - {each.other}"})


def priors_table(effects: Sequence[PriorEffect]) -> Table:
    return _effect_table("Priors", effects, {"priors": lambda each: f"{each.more} - {each.less}"})


def detail_tables(summaries: Sequence[Summary]) -> Iterator[Table]:
    """Yield the table of repeats and the table of models' counts, where the run has data for them."""
    if repeated := [each for each in summaries if each.repeats]:
        yield _repeats_table(repeated)
    if models := [each for each in summaries if each.counts or each.modes]:
        yield _model_table(models)


def run_tables(run: Overview, *, paired_with: str | None = None) -> list[Table]:
    """Build every table that the run has data for. `paired_with` limits comparisons to that agent."""
    tables = []
    if run.scores:
        tables.append(summary_table("Scores", run.scores))
    if run.levels:
        tables.append(summary_table("By level", run.levels))
    if agents := [each for each in run.agents if paired_with in (None, each.other)]:
        tables.append(agents_table(agents))
    if run.priors:
        tables.append(priors_table(run.priors))
    return [*tables, *detail_tables(run.scores)]


def to_markdown(table: Table) -> str:
    rows = [table.header, ["---"] * len(table.header), *table.rows]
    escaped = [[_MARKDOWN_SIGNS.sub(r"\\\g<0>", one_line(cell)) for cell in row] for row in rows]
    return "\n".join([f"**{table.title}**", "", *(f"| {' | '.join(row)} |" for row in escaped)])


def _in_latex(text: str) -> str:
    escaped = one_line(text).translate(_LATEX_ESCAPES)
    # After a row's end, LaTeX would take these for an option of it.
    return "{}" + escaped if escaped.startswith(("[", "*")) else _MINUS.sub("$-$", escaped)


def to_latex(table: Table) -> str:
    """A float for a document that loads the package booktabs."""
    header, *rows = (" & ".join(map(_in_latex, row)) + r" \\" for row in (table.header, *table.rows))
    return "\n".join(
        [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{_in_latex(table.title)}}}",
            rf"\begin{{tabular}}{{{'l' * len(table.header)}}}",
            *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
            r"\end{tabular}",
            r"\end{table}",
        ]
    )


def print_table(table: Table, file: TextIO | None = None) -> None:
    columns = (Column(name, overflow="fold") for name in table.header)
    shown = RichTable(*columns, box=None, pad_edge=False)
    for row in table.rows:
        shown.add_row(*(Text(one_line(cell)) for cell in row))
    console = Console(file=file)
    parts = Text(one_line(table.title), "bold"), shown
    if console.is_terminal:
        console.print(*parts, "", sep="")
        return
    # In a pipe or a file each row stays on one line, and has no padding at its end.
    console.width = _UNLIMITED_WIDTH
    with console.capture() as captured:
        console.print(*parts, sep="")
    print(*(line.rstrip() for line in captured.get().splitlines()), "", sep="\n", file=file)
