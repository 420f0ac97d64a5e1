"""The fields of a table's world file, and the worlds that seeds deal out of its rows."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from hashlib import sha256
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from ....equations import Names, Node, variables
from ....errors import OptionsError, quoted
from ....fitting.axes import Axis
from ....fitting.optimum import Effort
from ....systems import Input, Output, World
from ....systems.dice import Dice
from ....systems.formula.system import THRESHOLD, Law
from ....systems.table import TABLE
from ....systems.table.kind import fitted_to_rows
from ....systems.table.splitting import Measurements
from ....systems.table.system import Rows, Table
from ..advice import spans_decades
from ..blueprint import Blueprint, Link
from ..document import MAX_NAME_LENGTH, Document, Location
from ..schema import MAX_INPUTS, MAX_OUTPUTS, Entry, MaxSteps, Number, ScaleWord, TaskFields, Text, listed
from .cells import Mark
from .delimited import MAX_TABLE_BYTES, DelimitedFile, name_and_unit

RUBRIC = {"inside": 0.25, "beyond": 0.35, "brevity": 0.30, "efficiency": 0.10, "calibration": 0.0}
_BASE_STEPS, _STEPS_AN_INPUT = 50, 10  # Real scatter takes more readings than a formula's noise does.
_FEW_SETTINGS = 30
_SEARCH_WORK = 2e9  # For the reference's first fit, in additions of single numbers. It is a few seconds.
_MAX_CONSTANTS = 30
_MAX_LINES_SHOWN = 5
# A word that is not called, nor part of a number, nor Euler's number under an exponent.
_WORD = re.compile(r"(?<![\w.\\])(?!e\s*(?:\^|\*\*))[^\W\d]\w*\b(?!\s*\()")
_KEYWORDS = frozenset({"pi", "π", "if", "else", "and", "or", "not", "True"})


def identifier(header: str) -> str:
    """A name for a column: its header without the unit, and with _ for whatever a name cannot hold."""
    letters = (each if f"_{each}".isidentifier() else " " for each in name_and_unit(header)[0])
    name = "_".join("".join(letters).split())
    return (name if name.isidentifier() and name != THRESHOLD else f"x_{name}")[:MAX_NAME_LENGTH].rstrip("_")


class ColumnEntry(Entry):
    column: Text = ""
    """Its header. The default is its name."""
    scale: ScaleWord = "linear"
    unit: Text = ""
    meaning: Text = ""


def _by_name(value: Any) -> Any:
    """Accept one header, a list of them, or a mapping from names to entries."""
    if isinstance(value, dict):
        return {name: {} if entry is None else entry for name, entry in value.items()}
    headers = listed(value)
    if not all(isinstance(each, str) for each in headers):
        raise ValueError("Expected a list of the columns' headers, or a mapping from names to entries")
    entries = {identifier(each): {"column": each, "unit": name_and_unit(each)[1]} for each in headers}
    if len(entries) < len(headers):
        raise ValueError("Two of these give the same name. Use a mapping, as in {a: {column: its header}}")
    return entries


def _mark(value: Any) -> Any:
    return {".": "point", ",": "comma"}.get(value, value.casefold()) if isinstance(value, str) else value


def _guesses(value: Any) -> Any:
    return dict.fromkeys(map(str, value)) if isinstance(value, list) else value


_Columns = Annotated[dict[str, ColumnEntry], BeforeValidator(_by_name)]


class TableFile(TaskFields):
    data: Text = Field(min_length=1)
    inputs: _Columns = Field(min_length=1, max_length=MAX_INPUTS)
    outputs: _Columns = Field(min_length=1, max_length=MAX_OUTPUTS)
    reference: dict[str, Text] | Text | None = None
    constants: Annotated[dict[str, Number | None], BeforeValidator(_guesses)] = Field(
        {}, max_length=_MAX_CONSTANTS
    )
    decimal: Annotated[Mark | None, BeforeValidator(_mark)] = None
    encoding: Text = "utf-8"
    max_steps: MaxSteps = None


def _reference_texts(document: Document, file: TableFile) -> list[tuple[Location, str]]:
    """The reference of each output, with where it stands."""
    if isinstance(file.reference, str) and len(file.outputs) == 1:
        return [(("reference",), file.reference)]
    if not isinstance(file.reference, dict) or file.reference.keys() != file.outputs.keys():
        raise document.fault(("reference",), f"it needs a formula for each of {', '.join(file.outputs)}")
    return [(("reference", name), file.reference[name]) for name in file.outputs]


def _reference_form(document: Document, file: TableFile) -> Law | None:
    """Every name in it but the inputs is a constant. One that has no starting guess is NaN."""
    if file.reference is None:
        if file.constants:
            raise document.fault(("constants",), "they are starting guesses for a reference, and it has none")
        return None
    texts, own = _reference_texts(document, file), Names(tuple(file.inputs), tuple(file.outputs))
    words = (word for _, text in texts for word in _WORD.findall(text) if word not in _KEYWORDS)
    unknown = (word for word in words if not own.candidates(word, any_case=len(word) > 1))
    names = replace(own, constants=tuple(dict.fromkeys([*file.constants, *unknown])))
    trees: list[Node] = []
    for output, (place, text) in zip(file.outputs, texts, strict=True):
        equation = document.equation(place, text, names)
        if equation.output not in (None, output):
            raise document.fault(place, f"its left side is {equation.output}")
        if file.inputs.keys().isdisjoint(variables(equation.tree)):
            raise document.fault(place, f"it uses none of the inputs, which are {', '.join(file.inputs)}")
        trees.append(equation.tree)
    used = [name for name in names.constants if any(name in variables(tree) for tree in trees)]
    if unused := [name for name in file.constants if name not in used]:
        raise document.fault(("constants", unused[0]), "the reference does not use it")
    if len(used) > _MAX_CONSTANTS:
        raise document.fault(("reference",), f"it may have {_MAX_CONSTANTS} constants")
    guesses = {name: guess for name, guess in file.constants.items() if guess is not None}
    return Law((tuple(trees),), {name: guesses.get(name, math.nan) for name in used})


class TableBlueprint(Blueprint[Table]):
    kind = TABLE
    samples = 6
    rubric = RUBRIC
    fit = True
    file: TableFile

    def __init__(self, document: Document) -> None:
        file = document.validated(TableFile)
        sections = {name: getattr(file, name) for name in ("inputs", "outputs", "constants")}
        document.check_names(sections, {THRESHOLD: "where a claim changes regime"})
        if len({each.scale for each in file.outputs.values()}) > 1:
            raise document.fault(("outputs",), "all must have the same scale. Give each a world file")
        self._form = _reference_form(document, file)
        self._entries = file.inputs | file.outputs
        steps = file.max_steps or _BASE_STEPS + _STEPS_AN_INPUT * len(file.inputs)
        super().__init__(document, file, steps, Link("data", file.data, MAX_TABLE_BYTES))

    @property
    def has_splits(self) -> bool:
        """Every seed deals out the same rows, so what one world holds out another shows."""
        return False

    def _read(self) -> Rows:
        file = self.file
        path, data = self._linked_file()
        headers = [entry.column or name for name, entry in self._entries.items()]
        values, self._incomplete = DelimitedFile(path, data, file.encoding).columns(headers, file.decimal)
        for (name, entry), column in zip(self._entries.items(), values.T, strict=True):
            place = "inputs" if name in file.inputs else "outputs", name
            if entry.scale == "log" and (column <= 0).any():
                raise self.document.fault(place, f"a log scale needs values above 0, not {column.min():g}")
            if name in file.outputs and len(column) > 1 and not np.ptp(column):
                raise self.document.fault(place, "it has the same value in every row")
        return Rows(*np.split(values, [len(file.inputs)], axis=1))

    def _prepare(self) -> None:
        try:
            self._measurements = Measurements(self._read(), list(self.file.inputs))
        except OptionsError as error:
            raise self.document.fault(("data",), str(error)) from None
        self._content = sha256(np.hstack(self._measurements.rows).astype("<f8").tobytes()).digest()
        table = self._table(Dice(b"reference"), None, at_high_end=True)
        # One search here lets each world's own fit be a short descent.
        rows = Rows.joined(table.visible, table.inside, table.beyond)
        self._start = self._form and table.fitted(self._form, rows, Effort(_SEARCH_WORK))
        if self._start and not np.isfinite(table.misses(self._start, rows)).all():
            problem = "no constants were found that give it a value at every row"
            raise self.document.fault(("reference",), f"{problem}. Give starting guesses as `constants`")

    def _table(self, dice: Dice, reference: Law | None, *, at_high_end: bool = False) -> Table:
        try:
            split = self._measurements.split(dice, at_high_end=at_high_end)
        except OptionsError as error:
            raise self.document.fault(("data",), str(error)) from None
        columns = zip(self.file.inputs.items(), split.visible.x.T.tolist(), strict=True)
        axes = tuple(Axis(name, min(own), max(own), scale=entry.scale) for (name, entry), own in columns)
        is_log = any(each.scale == "log" for each in self.file.outputs.values())
        return Table(axes, *split, is_log, self._content, reference)

    def _world(self, table: Table) -> World[Table]:
        inputs = tuple(
            Input(axis.name, axis.low, axis.high, (), entry.unit, entry.meaning, scale=axis.scale)
            for axis, entry in zip(table.axes, self.file.inputs.values(), strict=True)
        )
        outputs = tuple(Output(name, each.unit, each.meaning) for name, each in self.file.outputs.items())
        rows = len(table.visible.x)
        # With few rows, none is spare, so par is all of them.
        par = min(rows, self.par)
        max_probes = rows if rows < self.max_steps else None
        return fitted_to_rows(
            World(inputs, outputs, table, 0.0, self.max_steps, par, max_probes, self.file.setting)
        )

    def _drawn(self, dice: Dice) -> World[Table]:
        return self._world(self._table(dice, self._start))

    def _reference(self) -> World[Table]:
        return self._world(self._table(Dice(b"reference"), self._start, at_high_end=True))

    def warnings(self) -> list[str]:
        found = super().warnings()
        if (settings := len(self._measurements.settings)) < _FEW_SETTINGS:
            found.append(
                f"It has only {settings} different settings, so a score rests on a few held-out rows."
            )
        if self._incomplete:
            lines = ", ".join(map(str, self._incomplete[:_MAX_LINES_SHOWN]))
            more = len(self._incomplete) - _MAX_LINES_SHOWN
            rest = f" and {more:,} more" if more > 0 else ""
            found.append(
                f"Rows with a missing value are left out: line {lines}{rest} of {quoted(self.file.data)}."
            )
        if self._form:
            used = {name for tree in self._form.regimes[0] for name in variables(tree)}
            found += [
                f"The reference does not use the input {name}."
                for name in self.file.inputs
                if name not in used
            ]
        return found

    def advice(self) -> Iterator[str]:
        self.verify()
        for (name, entry), column in zip(
            self.file.inputs.items(), self._measurements.settings.T, strict=True
        ):
            if entry.scale == "linear" and spans_decades(column.min(), column.max()):
                yield f"{name} spans two decades or more. If its rows go by decades, give it `scale: log`."
