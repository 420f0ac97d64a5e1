"""The fields of a world file, as pydantic models."""

import math
import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    TypeAdapter,
    model_validator,
)

from ...errors import OptionsError
from ...fitting.axes import Scale
from ...models import NOT_A_FLAG
from ...systems import Fresh, Gaussian, Glitches, Input, Instrument
from ...systems.dice import Dice, rounded
from .numerals import plain_number

MAX_INPUTS = 10
MAX_OUTPUTS = 10
MAX_VALUES = 100
_MAX_ID_LENGTH = 64


def _rising(pair: tuple[float, float]) -> tuple[float, float]:
    if pair[0] >= pair[1]:
        raise ValueError("A range is [low, high], with low below high")
    return pair


def _stretches(value: Any) -> Any:
    if value is False or (isinstance(value, str) and value.strip().casefold() in ("no", "off", "false")):
        return []
    is_one_stretch = isinstance(value, list) and value and not isinstance(value[0], list)
    return [value] if is_one_stretch else value


def _scale(value: Any) -> Any:
    word = value.strip().casefold() if isinstance(value, str) else None
    return "log" if word in ("log10", "logarithmic") else word or value


def _percentage(value: Any) -> Any:
    with suppress(ValueError):
        if isinstance(value, str) and value.strip().endswith("%"):
            return rounded(float(plain_number(value.strip()[:-1])) / 100, 12)
    return value


Number = Annotated[
    float, Field(allow_inf_nan=False, ge=-1e100, le=1e100), NOT_A_FLAG, BeforeValidator(plain_number)
]
_Size = Annotated[Number, Field(ge=0)]
_Span = Annotated[tuple[Number, Number], AfterValidator(_rising)]
Text = Annotated[str, Field(max_length=2000)]
ScaleWord = Annotated[Scale, BeforeValidator(_scale)]
MaxSteps = Annotated[int | None, Field(ge=2, le=500)]


class Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _any_case(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            fields = (name for name in cls.model_fields if name != "hidden")
            raise ValueError(f"Expected a mapping with {', '.join(fields)}")
        return {str(key).strip().casefold(): value for key, value in data.items() if value is not None}


class _VisibleEntry(Entry):
    """A quantity that the agent sets or measures."""

    hidden: bool = False

    @model_validator(mode="after")
    def _is_visible(self) -> Self:
        if self.hidden:
            raise ValueError("Only a variable with a rate can be hidden")
        return self


class InputEntry(_VisibleEntry):
    range: _Span = (0.0, 0.0)
    """With `values`, their ends."""
    scale: ScaleWord = "linear"
    integer: bool = False
    values: list[Number] = Field([], max_length=MAX_VALUES)
    beyond: Annotated[list[_Span] | None, BeforeValidator(_stretches), Field(max_length=2)] = None
    unit: Text = ""
    meaning: Text = ""

    @model_validator(mode="after")
    def _holds_together(self) -> Self:
        if len(self.model_fields_set & {"range", "values"}) != 1:
            raise ValueError("An input needs either a range or values")
        if "values" in self.model_fields_set:
            self.values = sorted(set(self.values))
            if len(self.values) < 2:
                raise ValueError("values needs two or more different numbers. Make a single one a constant")
            self.range = self.values[0], self.values[-1]
        if any(low < self.range[1] and high > self.range[0] for low, high in self.beyond or ()):
            raise ValueError("beyond must lie outside range")
        try:
            self.built("")
        except OptionsError as error:
            raise ValueError(str(error).removeprefix(": ")) from None
        return self

    def stretches(self) -> list[tuple[float, float]]:
        """Where it is graded beyond its range. The default is one range-width above."""
        low, high = self.range
        if self.beyond is not None or self.values:
            return self.beyond or []
        return [(high + 1, 2 * high - low + 1) if self.integer else (high, 2 * high - low)]

    def built(self, name: str) -> Input:
        (low, high), beyond, values = self.range, tuple(self.stretches()), tuple(self.values)
        return Input(
            name,
            low,
            high,
            beyond,
            self.unit,
            self.meaning,
            scale=self.scale,
            integer=self.integer,
            values=values,
        )


class OutputEntry(_VisibleEntry):
    law: Text
    variants: list[Text] = Field([], max_length=20)
    unit: Text = ""
    meaning: Text = ""


class DrawnConstant(Entry):
    """A constant that each seed draws from a range."""

    range: _Span
    log: bool = False
    signed: bool = False

    @model_validator(mode="after")
    def _log_is_positive(self) -> Self:
        if self.log and self.range[0] <= 0:
            raise ValueError("A log range must be above 0; add `signed: true` for both signs")
        return self

    def draw(self, dice: Dice) -> float:
        size = dice.log_uniform(*self.range) if self.log else dice.uniform(*self.range)
        return self._rounded(size) * (dice.sign() if self.signed else 1)

    def middle(self) -> float:
        return self._rounded(math.sqrt(math.prod(self.range)) if self.log else sum(self.range) / 2)

    def _rounded(self, size: float) -> float:
        low, high = self.range
        # A narrow range needs more digits to hold many different worlds.
        digits = max(3, 2 + math.ceil(math.log10(max(abs(low), abs(high)) / (high - low))))
        return min(high, max(low, rounded(size, digits)))


class RelativeNoise(Entry):
    relative: Annotated[Number, Field(gt=0, le=1), BeforeValidator(_percentage)]
    floor: _Size = 0.0


def _entry_or(entry: type[Entry], number: Any) -> PlainValidator:
    """Accept a mapping as the entry, or else a number. A plain union would report the faults of both."""
    plain = TypeAdapter(number)
    return PlainValidator(
        lambda value: entry.model_validate(value) if isinstance(value, dict) else plain.validate_python(value)
    )


_Constant = Annotated[DrawnConstant | float, _entry_or(DrawnConstant, Number)]


def _no_share(value: Any) -> Any:
    if _percentage(value) is not value:
        raise ValueError(f"For relative noise, write {{relative: {value.strip()}}}")
    return value


_Noise = Annotated[RelativeNoise | float | None, _entry_or(RelativeNoise, _Size), BeforeValidator(_no_share)]


class InstrumentFields(Entry):
    """The fields that say how a world is read."""

    noise: _Noise = None
    fresh_noise: bool = False
    glitches: Annotated[Number, Field(ge=0, le=0.3), BeforeValidator(_percentage)] = 0.0

    def instrument(self, noise: float) -> Instrument | None:
        """None for plain Gaussian noise. `noise` is its size, unless the file's is relative."""
        plain = Gaussian(noise)
        built: Instrument = plain
        if isinstance(self.noise, RelativeNoise):
            built = Gaussian(self.noise.floor, self.noise.relative)
        built = Fresh(built) if self.fresh_noise else built
        built = Glitches(built, self.glitches) if self.glitches else built
        return None if built is plain else built


def suggested_id(path: Path) -> str:
    """A task's id from the name of a file."""
    return "_".join(re.findall(r"[a-z0-9]+", path.stem.lower()))[:_MAX_ID_LENGTH] or "mine"


class TaskFields(Entry):
    """The fields that every kind of world file has."""

    id: Annotated[
        str,
        Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$", max_length=_MAX_ID_LENGTH),
        AfterValidator(str.lower),
    ]
    version: int = Field(1, ge=1, lt=2**31)
    field: Text = ""
    setting: Text = ""


class CommonFields(TaskFields, InstrumentFields):
    constants: dict[str, _Constant] = Field({}, max_length=30)
    max_steps: MaxSteps = None


class WorldFile(CommonFields):
    inputs: dict[str, InputEntry] = Field(min_length=1, max_length=MAX_INPUTS)
    outputs: dict[str, OutputEntry] = Field(min_length=1, max_length=MAX_OUTPUTS)


class MeasuredEntry(InputEntry):
    """Its range is that of its start."""

    rate: Text
    variants: list[Text] = Field([], max_length=20)


class HiddenEntry(Entry):
    hidden: bool
    start: Text
    rate: Text
    variants: list[Text] = Field([], max_length=20)
    unit: Text = ""
    meaning: Text = ""


def _variable(value: Any) -> MeasuredEntry | HiddenEntry:
    items = value.items() if isinstance(value, dict) else ()
    fields = {str(key).strip().casefold(): each for key, each in items}
    is_hidden = TypeAdapter(bool).validate_python(fields.get("hidden") or False)
    if "start" in fields and not is_hidden:
        raise ValueError("The agent chooses where a variable starts unless it is hidden. Give it a range")
    return (HiddenEntry if is_hidden else MeasuredEntry).model_validate(value)


def listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


class ObservableEntry(Entry):
    """A measured function of the variables."""

    value: Text
    unit: Text = ""
    meaning: Text = ""


def _observable(value: Any) -> Any:
    return value if isinstance(value, dict) else {"value": value}


Observables = Annotated[
    dict[str, Annotated[ObservableEntry, BeforeValidator(_observable)]], Field(max_length=MAX_OUTPUTS)
]


class MotionFile(CommonFields):
    variables: dict[str, Annotated[MeasuredEntry | HiddenEntry, PlainValidator(_variable)]] = Field(
        min_length=1, max_length=MAX_INPUTS
    )
    inputs: dict[str, InputEntry] = Field({}, max_length=MAX_INPUTS)
    terms: dict[str, Annotated[list[Text], BeforeValidator(listed), Field(min_length=1, max_length=21)]] = (
        Field({}, max_length=20)
    )
    duration: Annotated[Number, Field(gt=0)]
    observables: Observables = Field({})


class SbmlFile(TaskFields):
    sbml: Text
    duration: Annotated[Number, Field(gt=0)]
    hidden: Annotated[list[Text], BeforeValidator(listed)] = Field([])
    observables: Observables = Field({})
    perturbation: Annotated[Number, Field(ge=1, le=100)] = 2.0
    noise: _Noise = None
    max_steps: MaxSteps = None
