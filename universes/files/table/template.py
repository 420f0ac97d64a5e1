"""Writes a world file to start from, for a table of measurements."""

from pathlib import Path

import numpy as np
import yaml

from ....errors import OptionsError
from ....systems.dice import Dice
from ....systems.table.splitting import Measurements
from ....systems.table.system import Rows
from ..document import MAX_NAME_LENGTH, read_limited
from ..schema import MAX_INPUTS, suggested_id
from .blueprint import identifier
from .delimited import MAX_TABLE_BYTES, DelimitedFile, name_and_unit

_ROW_NUMBERS = frozenset({"id", "index", "no", "no.", "nr", "row", "#"})  # Headers that are no quantities.
_OPENING = "# The last column of numbers is taken as the output. Move or delete entries as you need.\n"
_CLOSING = '# reference: "a + b*{}"  # The published form, if there is one.\n'


def _entries(headers: list[str]) -> dict[str, dict[str, str]]:
    entries: dict[str, dict[str, str]] = {}
    for number, header in enumerate(headers, 1):
        name, unit = identifier(header), name_and_unit(header)[1]
        while name in entries:
            name = f"x{number}_{name}"[:MAX_NAME_LENGTH]
        entries[name] = {"column": header} | ({"unit": unit} if unit else {})
    return entries


def starting_file(path: Path) -> str:
    """The YAML of a world file that is valid beside the table. Raises `WorldFileError` if none could be."""
    table = DelimitedFile(path, read_limited(path, MAX_TABLE_BYTES))
    headers = table.numeric_headers()
    if len(quantities := [each for each in headers if each.casefold() not in _ROW_NUMBERS]) > 1:
        headers = quantities
    if len(headers) > 1:
        values = table.columns(headers).values
        if len(values):
            headers = [each for each, span in zip(headers, np.ptp(values, axis=0), strict=True) if span]
    if len(headers) < 2:
        raise table.fault("it needs a row of headers above two or more columns of numbers that vary")
    headers = [*headers[:-1][:MAX_INPUTS], headers[-1]]
    *inputs, output = _entries(headers).items()
    rows = Rows(*np.split(table.columns(headers).values, [-1], axis=1))
    try:
        Measurements(rows, headers[:-1]).split(Dice(b"reference"))
    except OptionsError as error:
        raise table.fault(str(error)) from None
    fields = {"id": suggested_id(path), "data": path.name, "inputs": dict(inputs), "outputs": dict([output])}
    written = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, default_flow_style=None)
    return _OPENING + written + _CLOSING.format(inputs[0][0])
