"""`science-env check` validates world files, and writes one to start from for a model or a table."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from ..errors import WorldFileError
from ..evaluation.tables import one_line
from ..universes.files.blueprint import Blueprint
from ..universes.files.reader import read_world_file, world_files
from ..universes.files.sbml.template import starting_file as file_for_model
from ..universes.files.table.template import starting_file as file_for_table
from ._plots import drawn

_STARTING_FILES: Mapping[str, Callable[[Path], str]] = {
    **dict.fromkeys((".xml", ".sbml"), file_for_model),
    **dict.fromkeys((".csv", ".tsv"), file_for_table),
}


def _show_reference(blueprint: Blueprint[Any]) -> None:
    world = blueprint.reference()
    noise = world.instrument.description if world.instrument else f"noise {world.noise:g}"
    print(f"{blueprint.file.id}: {world.max_steps} steps, {noise}. Its reference world:")
    for each in world.inputs:
        beyond = " and ".join(f"{low:g} to {high:g}" for low, high in each.beyond)
        scale = " on a log scale" if each.is_log else ""
        print(f"  {each.name} {each.description}{scale}{beyond and f', and also graded at {beyond}'}")
    for left, right in world.law.written(world.names).items():
        print(f"  {left} = {right}")


def _check_file(path: Path, plots: int) -> list[str]:
    """Print all about one file, and return its warnings."""
    blueprint = read_world_file(path)
    _show_reference(blueprint)
    panels = blueprint.panels() if plots else []
    for panel in panels[:plots]:
        print(f"\n{drawn(panel)}")
    if panels:
        print(f"\n--plots {len(panels)} shows all the plots." if panels[plots:] else "")
    warnings = blueprint.warnings()
    print("\n".join(f"warning: {warning}" for warning in warnings) or "No unfairness was found.")
    for line in blueprint.advice():
        print(f"advice: {line}")
    return warnings


def _check_folder(folder: Path) -> list[str]:
    """Print only what is wrong with each file, and return the warnings. Raises at the end for any fault."""
    paths, warnings, faults = world_files(folder), list[str](), 0
    for path in paths:
        try:
            own = read_world_file(path).warnings()
        except WorldFileError as error:
            print(f"error: {one_line(str(error))}")
            faults += 1
            continue
        print("".join(f"warning: {path}: {each}\n" for each in own), end="")
        warnings += own
    if faults:
        raise WorldFileError(f"{faults} of the {len(paths)} world files cannot be played.")
    print(f"All {len(paths)} world files can be played.")
    return warnings


def command(
    file: Annotated[
        Path, typer.Argument(help="A world file or a folder of them, an SBML model, or a table.")
    ],
    strict: Annotated[bool, typer.Option(help="Exit with 1 if there are warnings.")] = False,
    plots: Annotated[int, typer.Option(min=0, help="The most plots of the reference world to show.")] = 4,
) -> None:
    """Say what is wrong with a world file and where, why its worlds would be unfair, and what to add.

    For a model (.xml) or a table (.csv, .tsv), print a world file to save beside it.
    """
    if starting_file := _STARTING_FILES.get(file.suffix.lower()):
        print(starting_file(file), end="")
    elif (_check_folder(file) if file.is_dir() else _check_file(file, plots)) and strict:
        raise typer.Exit(1)
