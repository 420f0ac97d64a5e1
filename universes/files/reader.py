"""Finds world files in a folder, and reads each into the blueprint of its kind."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ...errors import WorldFileError
from .blueprint import Blueprint
from .document import Document
from .formulas import FormulaBlueprint
from .motions import MotionBlueprint
from .sbml.blueprint import SbmlBlueprint
from .table.blueprint import TableBlueprint

_SUFFIXES = (".yaml", ".yml")
_BY_FIELD: Mapping[str, Callable[[Document], Blueprint[Any]]] = {
    "variables": MotionBlueprint,
    "sbml": SbmlBlueprint,
    "data": TableBlueprint,
}
"""The field that marks each kind of file. One with none of them has formulas."""


def read_world_file(path: Path) -> Blueprint[Any]:
    """Check the file's fields. Whether it can be played is left to the blueprint's `verify`."""
    document = Document(path)
    fields = map(str.casefold, document.data) if isinstance(document.data, dict) else ()
    return next((_BY_FIELD[name] for name in fields if name in _BY_FIELD), FormulaBlueprint)(document)


def world_files(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise WorldFileError(f"{folder}: not a folder. SCIENCE_ENV_WORLDS names a folder of .yaml files.")
    paths = (path for path in folder.iterdir() if path.suffix.lower() in _SUFFIXES)
    return sorted((path for path in paths if not path.name.startswith(".")), key=lambda path: path.name)
