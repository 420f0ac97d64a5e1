"""Reads the cells of a table as numbers, with a decimal point or a decimal comma, and never by a guess."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from ....equations import Array
from ....errors import quoted
from ..numerals import plain_number

Mark: TypeAlias = Literal["point", "comma"]
"""A decimal mark. The other one may group thousands."""

_MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—", "."})
_SPACERS = " '’\xa0\u2009\u202f"  # These only ever group thousands.
_LARGEST = 1e100


def _pattern(decimal: str, group: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{group}{_SPACERS}]\d{{3}})+)"
    return re.compile(rf"[-+]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?", re.ASCII)


_PATTERNS: Mapping[Mark, re.Pattern[str]] = {"point": _pattern(".", ","), "comma": _pattern(",", ".")}
_PLAIN = {"point": str.maketrans("", "", "," + _SPACERS), "comma": str.maketrans(",", ".", "." + _SPACERS)}


class LineError(Exception):
    """A problem on one line of a table."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(line, problem)
        self.line, self.problem = line, problem


class _Cell(NamedTuple):
    line: int
    column: str
    text: str

    def __str__(self) -> str:
        return f"{quoted(self.text)} in the column {quoted(self.column)}"


def is_missing(text: str) -> bool:
    return text.casefold() in _MISSING


def _readings(text: str) -> dict[Mark, float]:
    """A cell's value under each decimal mark that makes it a number."""
    if not text.isascii() or "^" in text:
        text = plain_number(text)
    patterns = _PATTERNS.items()
    return {mark: float(text.translate(_PLAIN[mark])) for mark, each in patterns if each.fullmatch(text)}


def is_number(text: str) -> bool:
    return bool(_readings(text))


class _Column:
    """A column's values under both marks, with the first cells that tell which is meant."""

    def __init__(self, name: str, lines: Sequence[int], texts: Sequence[str]) -> None:
        self.values = {mark: np.empty(len(texts)) for mark in _PATTERNS}
        self.proofs: dict[Mark, _Cell] = {}
        """Cells that are numbers under one mark only."""
        self.doubts: dict[Mark, _Cell] = {}
        """Cells such as 1,234, which are another number under each mark, by the one that they hold."""
        self.has_groups = False
        """Whether a cell such as 1,234.5 shows that thousands are grouped."""
        for row, (line, text) in enumerate(zip(lines, texts, strict=True)):
            found = _readings(text)
            if not found or max(map(abs, found.values())) > _LARGEST:
                problem = "is too large" if found else "is not a number"
                fix = "Write a plain number, empty the cell or delete the line"
                raise LineError(line, f"{_Cell(line, name, text)} {problem}. {fix}")
            for mark, value in found.items():
                self.values[mark][row] = value
            if len(found) == 1:
                if mark not in self.proofs:
                    self.proofs[mark] = _Cell(line, name, text)
                self.has_groups |= ("," if mark == "point" else ".") in text
            elif found["point"] != found["comma"]:
                self.doubts.setdefault("point" if "." in text else "comma", _Cell(line, name, text))


def read_numbers(
    columns: Mapping[str, Sequence[str]], lines: Sequence[int], stated: Mark | None, usual: Mark | None
) -> Array:
    """The cells as an array with a column for each name. Raises `LineError`.

    Args:
        stated: The decimal mark that the world file gives.
        usual: The one that the delimiter implies, which holds unless a cell shows the other.
    """
    read = [_Column(name, lines, texts) for name, texts in columns.items()]
    proofs = {mark: cell for each in reversed(read) for mark, cell in each.proofs.items()}
    shown = min(proofs, key=lambda each: proofs[each].line, default=None)
    mark = stated or shown or usual
    for other, cell in proofs.items():
        if other != mark:
            why = "the world file states" if stated else f"line {proofs[mark or other].line} has"
            raise LineError(
                cell.line, f"{cell} has a decimal {other}, but {why} a {mark}. Use one of the two"
            )
    for each in () if stated else read:
        for sign, cell in each.doubts.items():
            if sign != mark and not each.has_groups:
                both = " or ".join(f"{value:.12g}" for value in sorted(_readings(cell.text).values()))
                fix = "Add `decimal: point` or `decimal: comma` to the world file"
                raise LineError(cell.line, f"{cell} could be {both}. {fix}")
    return np.column_stack([each.values[mark or "point"] for each in read]) + 0.0
