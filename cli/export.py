"""`science-env export` writes datasets for trainers."""

import sys
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, BinaryIO

import typer
from typer import Argument, Option

from .. import codec
from ..errors import OptionsError, quoted
from ..models import GRADING
from ._options import Fitting, Passive
from ._output import replacing

if TYPE_CHECKING:
    from ..evaluation.transcripts import Transcript

# These flags choose episodes to play, so they make no sense with --from.
_PLAN_FLAGS = ("task", "seeds", "levels", "prior", "noise", "fit", "passive", "agent")
# A Harbor dataset and a file of rows each have flags that mean nothing to the other.
_HARBOR_FLAGS = ("suite", "agent_timeout", "agent_image", "lab_image")
_ROW_FLAGS = ("style", "keep_failures", "agent", "run", "keep_old_rules")
_HARBOR_PANEL = "For harbor"


class _Kind(StrEnum):
    PROMPTS = "prompts"
    EPISODES = "episodes"
    HARBOR = "harbor"


class _Format(StrEnum):
    TRL = "trl"
    OPENAI = "openai"
    NEMO = "nemo"
    TEXT = "text"
    NEMO_TEXT = "nemo-text"


def _given(context: typer.Context, names: Iterable[str]) -> list[str]:
    """The flags of those parameters that the command line sets."""
    flags = {each.name: each.opts[0] for each in context.command.params}
    sources = {name: context.get_parameter_source(name) for name in names}
    return [flags[name] for name, source in sources.items() if source and source.name != "DEFAULT"]


def _write(rows: Iterable[dict[str, Any]], file: BinaryIO) -> int:
    count = 0
    for row in rows:
        file.write(codec.dumps(row) + b"\n")
        count += 1
    file.flush()
    return count


def _played_in(path: Path, split: str) -> list["Transcript"]:
    """A run's graded episodes of one split, so that test worlds are not trained on by accident."""
    from ..evaluation.transcripts import read_transcripts

    graded = [each for each in read_transcripts(path) if each.result]
    chosen = [each for each in graded if each.options.split == split.strip().casefold()]
    if not chosen:
        held = " and ".join(sorted({each.options.split for each in graded}))
        others = f" It has some of {held}, which --split chooses." if held else ""
        raise OptionsError(f"{path} has no graded episode of the split {quoted(split)}.{others}")
    return chosen


def _under_todays_rules(transcripts: list["Transcript"]) -> list["Transcript"]:
    """Drop episodes whose briefings and scores follow other rules, which a model should not be taught."""
    current = [each for each in transcripts if each.grading == GRADING]
    if others := len(transcripts) - len(current):
        notice = (
            f"{others} of {len(transcripts)} episodes were played under other rules than today's grading "
            f"{GRADING}. --keep-old-rules writes them too, with the briefings and scores that they had."
        )
        if not current:
            raise OptionsError(notice)
        typer.echo(notice, err=True)
    return current


def command(
    context: typer.Context,
    kind: Annotated[
        _Kind, Argument(case_sensitive=False, help="Prompts for RL, an agent's episodes, or Harbor tasks.")
    ],
    task: Annotated[list[str] | None, Option("--task", "--tasks", "-t", show_default="all")] = None,
    seeds: Annotated[str, Option("--seeds", "--seed", help="Such as 0-999 or 3,7.")] = "0-99",
    levels: Annotated[str | None, Option("--levels", "--level", show_default="one level a seed")] = None,
    prior: Annotated[list[str] | None, Option("--prior", "--priors", show_default="the task's own")] = None,
    split: Annotated[str, Option(help="train, validation or test.")] = "train",
    noise: Annotated[float, Option(help="A multiple of the task's own noise.")] = 1.0,
    url: Annotated[str | None, Option(help="Use this server's worlds.", show_default="in-process")] = None,
    out: Annotated[
        Path | None,
        Option("--out", "-o", help="A file, or for harbor a new folder.", show_default="standard output"),
    ] = None,
    style: Annotated[_Format, Option("--format", case_sensitive=False)] = _Format.TRL,
    keep_failures: Annotated[
        bool, Option("--keep-failures", help="Also write episodes that did not recover the law.")
    ] = False,
    workers: Annotated[int, Option("--workers", "-j", min=1, help="Episodes at once.")] = 1,
    fit: Fitting = None,
    passive: Passive = False,
    agent: Annotated[str, Option(help="Who plays the episodes, such as teacher.")] = "scientist",
    run: Annotated[
        Path | None,
        Option("--from", help="Take the episodes of this file of transcripts that are in --split."),
    ] = None,
    keep_old_rules: Annotated[
        bool, Option("--keep-old-rules", help="With --from, also write episodes of an earlier grading.")
    ] = False,
    suite: Annotated[
        str | None, Option(help="A frozen set of test worlds, such as core-2.", rich_help_panel=_HARBOR_PANEL)
    ] = None,
    agent_timeout: Annotated[
        int, Option(min=1, help="The seconds that an agent gets.", rich_help_panel=_HARBOR_PANEL)
    ] = 3600,
    agent_image: Annotated[
        str | None,
        Option(
            help="The name under which you will build the agent's image.",
            show_default="Harbor builds it",
            rich_help_panel=_HARBOR_PANEL,
        ),
    ] = None,
    lab_image: Annotated[
        str | None,
        Option(
            help="The name under which you will build the laboratory's image.",
            show_default="science-env-laboratory:HASH",
            rich_help_panel=_HARBOR_PANEL,
        ),
    ] = None,
) -> None:
    """Write for trainers: prompts with their reset options, episodes for a warm start, or Harbor tasks."""
    from ..evaluation.export import episode_rows, prompt_rows, transcript_rows
    from ..evaluation.factory import EnvFactory
    from ..evaluation.plans import parse_numbers, plan_episodes, plan_resets
    from ..evaluation.suites import suite_plan

    def choices() -> dict[str, Any]:
        return {
            "tasks": task or (),
            "seeds": parse_numbers(seeds, "--seeds"),
            "levels": [] if levels is None else parse_numbers(levels, "--levels"),
            "priors": prior or (),
            "split": split,
            "noise": noise,
            "fit": fit,
            "passive": passive,
        }

    if foreign := _given(context, _ROW_FLAGS if kind is _Kind.HARBOR else _HARBOR_FLAGS):
        raise OptionsError(f"`export {kind}` takes no {foreign[0]}.")
    if kind is _Kind.HARBOR:
        from ..integrations.harbor.dataset import HarborExport

        if out is None:
            raise OptionsError("A Harbor dataset is a folder, so name a new one with --out.")
        is_other_split = _given(context, ["split"]) and split.strip().casefold() != "test"
        if suite is not None and (_given(context, _PLAN_FLAGS) or is_other_split):
            raise OptionsError(
                "--suite fixes the worlds and how they are played, so it takes no flag for those."
            )
        export = HarborExport(
            url=url, agent_timeout=agent_timeout, agent_image=agent_image, lab_image=lab_image
        )
        worlds = plan_episodes(export.tasks, **choices()) if suite is None else suite_plan(suite)
        typer.echo(export.write(worlds, out, workers), err=True)
        return

    factory = EnvFactory(url)
    rows: Iterable[dict[str, Any]]
    if run is not None:
        given = _given(context, _PLAN_FLAGS)
        if kind is _Kind.PROMPTS or given:
            unused = given[0] if given else "prompts"
            raise OptionsError(
                f"--from exports the episodes of a file as they were played. Leave out {unused}."
            )
        transcripts = _played_in(run, split)
        if not keep_old_rules:
            transcripts = _under_todays_rules(transcripts)
        rows, total = transcript_rows(factory, transcripts, style), len(transcripts)
    else:
        if agent.strip().casefold() == "teacher":
            if fit is False or passive:
                raise OptionsError("The teacher runs experiments and fits. Leave out --no-fit and --passive.")
            fit = True
        plan = plan_resets(factory.tasks, **choices())
        total = len(plan)
        if kind is _Kind.PROMPTS:
            rows = prompt_rows(factory, plan, style)
        else:
            rows = episode_rows(factory, plan, style, workers, agent)
    if kind is _Kind.EPISODES and not keep_failures:
        rows = (row for row in rows if row["recovered"])
    if out is None:
        count = _write(rows, sys.stdout.buffer)
    else:
        with replacing(out) as file:
            count = _write(rows, file)
    left_out = f" {total - count} more did not recover the law." if count < total else ""
    typer.echo(f"Wrote {count} {kind}.{left_out}", err=True)
