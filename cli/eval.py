"""`science-env eval` plays agents on many worlds, saves the transcripts, and prints their statistics."""

import signal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from ..errors import OptionsError
from ..players import BASELINES, BUILT_IN, make_player
from ._options import Fitting, Passive
from ._summary import Details, Layout, LayoutFlag, show

if TYPE_CHECKING:
    from ..evaluation.runs import Run
    from ..evaluation.transcripts import Transcript

_INTERRUPTED = 128 + signal.SIGINT  # The exit status that a shell gives after Ctrl-C.


def _play(run: "Run", workers: int | None) -> None:
    """Play the run behind a progress bar, and report each outage as it happens."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from ..evaluation.tables import one_line

    console = Console(stderr=True)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=console, disable=not console.is_terminal) as progress:
        bar = progress.add_task("Episodes", total=len(run), completed=run.finished)

        def note(transcript: "Transcript") -> None:
            progress.advance(bar)
            if transcript.outage:
                line = f"Outage: {transcript.agent} on {transcript.label}. {transcript.outage}"
                console.out(one_line(line), highlight=False)

        run.play(workers, note)


def command(
    agent: Annotated[
        list[str] | None,
        Option(
            "--agent",
            "--agents",
            "-a",
            help=f"{', '.join(BUILT_IN)}, model or model:NAME. Repeat the flag or use commas.",
            show_default="the scientist and each task's baselines",
        ),
    ] = None,
    task: Annotated[
        list[str] | None, Option("--task", "--tasks", "-t", help="Task ids.", show_default="all")
    ] = None,
    seeds: Annotated[
        str | None, Option("--seeds", "--seed", help="Such as 0-199 or 3,7.", show_default="0-9")
    ] = None,
    levels: Annotated[
        str | None,
        Option(
            "--levels", "--level", help="Play each seed at each of these.", show_default="one level a seed"
        ),
    ] = None,
    prior: Annotated[
        list[str] | None,
        Option("--prior", "--priors", help="none, partial or full.", show_default="the task's own"),
    ] = None,
    split: Annotated[str, Option(help="train, validation or test.")] = "test",
    noise: Annotated[float, Option(help="A multiple of the task's own noise.")] = 1.0,
    reference: Annotated[bool, Option("--reference", help="Play each task's published world.")] = False,
    url: Annotated[str | None, Option(help="Play on this server.", show_default="in-process")] = None,
    out: Annotated[
        Path | None,
        Option(
            "--out",
            "-o",
            help="The transcripts. An existing file is resumed.",
            show_default="runs/TIME.jsonl; in a clone, .runs/TIME.jsonl",
        ),
    ] = None,
    workers: Annotated[
        int | None,
        Option("--workers", "-j", min=1, help="Episodes at once.", show_default="the cores; 8 for a model"),
    ] = None,
    style: LayoutFlag = Layout.TABLE,
    details: Details = False,
    fit: Fitting = None,
    passive: Passive = False,
    repeats: Annotated[int, Option(min=1, help="Play each world so many times.")] = 1,
    suite: Annotated[str | None, Option(help="A frozen set of test worlds, such as core-2.")] = None,
    token_budget: Annotated[
        int | None, Option(min=1, help="Start no model's episode once the run has used so many tokens.")
    ] = None,
) -> None:
    """Play agents on tasks and seeds, save the transcripts, and print scores with confidence intervals."""
    from ..evaluation.factory import EnvFactory
    from ..evaluation.plans import parse_numbers, plan_episodes, repeats_a_number, split_names
    from ..evaluation.run_folder import default_run_path, is_pushed
    from ..evaluation.runs import Run
    from ..evaluation.suites import suite_plan
    from ..universes.settings import WorldSettings

    if reference and (seeds or levels):
        raise OptionsError(
            "--reference plays one fixed world of each task, so it takes no --seeds or --levels."
        )
    choices = (task, seeds, levels, prior, reference, passive, fit is not None)
    if suite and (any(choices) or (split.strip().casefold(), noise) != ("test", 1.0)):
        raise OptionsError("--suite fixes the worlds and how they are played, so it takes no flag for those.")
    players = [make_player(name) for name in split_names(agent or []) or ("scientist", *BASELINES)]
    factory = EnvFactory(url=url) if url else EnvFactory(settings=WorldSettings.load())
    if suite:
        plan = suite_plan(suite)
    else:
        plan = plan_episodes(
            factory.tasks,
            tasks=task or (),
            seeds=parse_numbers("0-9" if seeds is None else seeds, "--seeds"),
            levels=[] if levels is None else parse_numbers(levels, "--levels"),
            priors=prior or (),
            split=split,
            noise=noise,
            reference=reference,
            fit=fit,
            passive=passive,
        )
    if seeds and repeats_a_number(seeds):
        typer.echo(
            "--seeds names a seed more than once. It is played once, unless you add --repeats.", err=True
        )
    path = out or default_run_path()
    if is_pushed(path):
        typer.echo(f"`openenv push` would publish {path}. It skips what is in .runs/.", err=True)
    run = Run(players, plan, path, factory, repeats=repeats, token_budget=token_budget)
    typer.echo(f"Episodes: {len(run)}. Already in {path} and reused: {run.reused}.", err=True)
    for (name, task_id), reason in run.skipped.items():
        # Nobody asked for the baselines of other kinds of task.
        if agent or name not in BASELINES:
            typer.echo(f"Skipping {task_id}: {reason}.", err=True)
    if not len(run):
        raise OptionsError("None of these agents can play these tasks.")
    status = 1
    # A scheduler's SIGTERM then stops the workers too, as Ctrl-C does.
    handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        _play(run, workers)
    except KeyboardInterrupt:
        status = _INTERRUPTED
    finally:
        signal.signal(signal.SIGTERM, handler)
    show(run.transcripts, style, suite, every_pair=False, details=details)
    if missing := len(run) - run.finished:
        if run.is_out_of_tokens:
            typer.echo(f"The run has used {run.tokens:,} tokens, which ends its --token-budget.", err=True)
        advice = f"To play them, run the same command with --out {path}"
        typer.echo(f"{missing} of {len(run)} episodes have no score. {advice}", err=True)
        raise typer.Exit(status)
