"""Reads columns of numbers from a CSV or TSV file, as spreadsheets and instruments save one."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, zip_longest
from pathlib import Path
from typing import NamedTuple, TypeAlias

from ....equations import Array
from ....errors import WorldFileError, quoted
from .cells import LineError, Mark, is_missing, is_number, read_numbers

MAX_TABLE_BYTES = 20_000_000
MAX_TABLE_LINES = 200_000
_DELIMITERS = "\t;|,"  # The comma is last, since the cells between the others may hold commas.
_HEAD = 200  # The header is looked for in so many rows.
_FOOT = 5  # Totals are looked for in so many.
_MAX_LISTED = 12
_UNIT = re.compile(r"(.*\S)\s*[(\[]([^\[\]]*)[)\]]")
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt|mean|average|avg|median|sd|std|stdev)\W*", re.I)

_Row: TypeAlias = tuple[int, list[str]]
"""A row's last line, and its cells."""


class Columns(NamedTuple):
    values: Array
    """A row for each complete row of the file, and a column for each name."""
    incomplete: list[int]
    """The lines that were left out for a missing value."""


def name_and_unit(header: str) -> tuple[str, str]:
    """The parts of a header such as `Temperature (K)`."""
    header = " ".join(header.split())
    match = _UNIT.fullmatch(header)
    return (match[1], match[2].strip()) if match else (header, "")


def _loosely(text: str) -> str:
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", text)).casefold()


def _matches(name: str, header: Sequence[str]) -> list[int]:
    """The columns that a name may mean: as it is written, or else in any case and spacing, and any unit."""
    ways: tuple[Callable[[str], bool], ...] = (
        lambda cell: cell == name,
        lambda cell: name_and_unit(cell)[0] == name,
        lambda cell: _loosely(cell) == _loosely(name),
        lambda cell: _loosely(name_and_unit(cell)[0]) == _loosely(name),
    )
    return next(filter(None, ([at for at, cell in enumerate(header) if way(cell)] for way in ways)), [])


def _is_comment(cells: Sequence[str]) -> bool:
    """A first cell such as #12 or #N/A is data."""
    return cells[0].startswith("# ")


def _is_mostly_numbers(cells: Sequence[str]) -> bool:
    return 2 * sum(map(is_number, cells)) > sum(not is_missing(each) for each in cells)


def _refuse_totals(rows: Sequence[_Row]) -> None:
    """A last row that is labelled as a total has numbers too, and they are no measurement."""
    for line, cells in rows[-_FOOT:]:
        for label in filter(_TOTAL.fullmatch, cells):
            if not any(label in earlier for _, earlier in rows[:-_FOOT]):
                raise LineError(line, f"{quoted(label)} marks a summary of other rows. Delete the line")


class DelimitedFile:
    """A table's text. Its methods raise `WorldFileError`, with the line where there is one."""

    def __init__(self, path: Path, data: bytes, encoding: str = "utf-8") -> None:
        self._path = path
        try:
            self._text = data.decode(encoding).removeprefix("\ufeff")
        except (UnicodeError, LookupError) as error:
            raise self.fault(
                f"it is not {encoding} text ({error}). Save it as CSV in UTF-8, or name its encoding in the "
                "world file, as in `encoding: cp1252` or `encoding: utf-16`"
            ) from None
        if max(map(self._text.count, "\r\n")) > MAX_TABLE_LINES:
            raise self.fault(f"it has over {MAX_TABLE_LINES:,} lines. Keep a sample of them")

    def fault(self, problem: str, line: int | None = None) -> WorldFileError:
        return WorldFileError(f"{self._path}{f', line {line}' if line else ''}: {problem}.")

    def _rows(self, delimiter: str, after: int | None = None) -> Iterator[_Row]:
        """The rows that hold anything. Quotes must pair up `after` a line, but need not in a title."""
        skipped = last = after or 0
        lines = islice(io.StringIO(self._text, newline=""), skipped, None)
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=after is not None)
        try:
            for row in reader:
                last = skipped + reader.line_num
                if any(cells := [each.strip() for each in row]):
                    yield last, cells
        except csv.Error as error:
            if after is not None:
                fix = "Close the quote, or double one that is part of the text"
                raise LineError(last + 1, f"it cannot be split into cells ({error}). {fix}") from None

    def _heads(self) -> Iterator[tuple[str, list[_Row]]]:
        return ((each, list(islice(self._rows(each), _HEAD))) for each in _DELIMITERS)

    def numeric_headers(self) -> list[str]:
        """The headers of the columns of numbers, from the last row of text above the first numbers."""
        for _, rows in self._heads():
            header: list[str] = []
            for at, (_, cells) in enumerate(rows):
                numbers = sum(map(is_number, cells))
                if numbers > 1 and header:
                    columns = zip_longest(header, *(each for _, each in rows[at:]), fillvalue="")
                    return [name for name, *below in columns if name and _is_mostly_numbers(below)]
                if not numbers and sum(not is_missing(each) for each in cells) > 1:
                    header = cells
        return []

    def _header(self, names: Sequence[str]) -> tuple[str, _Row]:
        """The delimiter, and the first row that has all the names."""
        candidates = [(delimiter, row) for delimiter, rows in self._heads() for row in rows]
        lacking = list(names)
        for delimiter, (line, cells) in sorted(candidates, key=lambda each: each[1][0]):
            if not (absent := [name for name in names if not _matches(name, cells)]):
                return delimiter, (line, cells)
            lacking = min(lacking, absent, key=len)
        known = ", ".join(map(quoted, self.numeric_headers()[:_MAX_LISTED]))
        fix = f"Its columns of numbers are {known}. Name one as `column`"
        fallback = "It needs a row of headers, and commas, semicolons or tabs between the cells"
        raise self.fault(f"there is no column {quoted(lacking[0])}. {fix if known else fallback}")

    def columns(self, names: Sequence[str], decimal: Mark | None = None) -> Columns:
        try:
            return self._columns(names, decimal)
        except LineError as error:
            raise self.fault(error.problem, error.line) from None

    def _columns(self, names: Sequence[str], decimal: Mark | None) -> Columns:
        delimiter, (start, header) = self._header(names)
        places: list[int] = []
        for name in names:
            place, *others = _matches(name, header)
            if others:
                raise LineError(start, f"{len(others) + 1} columns could be {quoted(name)}. Rename one")
            if place in places:
                raise LineError(start, f"the column {quoted(header[place])} is used twice")
            places.append(place)
        rows = [row for row in self._rows(delimiter, start) if not _is_comment(row[1])]
        _refuse_totals(rows)
        complete, incomplete = [], []
        for line, cells in rows:
            if any(cells[len(header) :]):
                problem = f"it has {len(cells)} cells, and the header has {len(header)}"
                raise LineError(line, f"{problem}. Put quotes round a cell that holds {quoted(delimiter)}")
            if any(place >= len(cells) or is_missing(cells[place]) for place in places):
                incomplete.append(line)
            else:
                complete.append((line, cells))
        texts = {header[place]: [cells[place] for _, cells in complete] for place in places}
        # Programs that write decimal commas put something else between the cells.
        usual: Mark | None = "point" if delimiter == "," else None
        return Columns(read_numbers(texts, [line for line, _ in complete], decimal, usual), incomplete)
