"""`World`: one hidden universe, made of an apparatus, a law and an instrument."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Generic, Self

from typing_extensions import TypeVar

from ..equations import Names
from ..models import Range, Split
from .apparatus import Apparatus, Input, Output
from .dice import digest
from .instruments import Gaussian, Instrument, Occasion
from .system import Probe, System

_Law = TypeVar("_Law", bound=System, default=System, covariant=True)

# A stored reading may differ from a fresh one by this much, since maths libraries differ in the last digit.
_RELATIVE_TOLERANCE = 1e-9
_TOLERANCES_PER_DEVIATION = 50


def reading_slack(instrument: Instrument, reading: float) -> float:
    """How far a stored reading may be from a fresh one. A better integrator can change the last digit."""
    return instrument.deviation(reading) / _TOLERANCES_PER_DEVIATION


def _index_bytes(index: int) -> bytes:
    """As few bytes as hold the index, and at least one. Released readings depend on this encoding."""
    return index.to_bytes(max(1, math.ceil(index.bit_length() / 8)), "big")


@dataclass(frozen=True)
class World(Generic[_Law]):
    """The law, `identity` and `key` are hidden from the agent, and the other fields must not hint at them."""

    inputs: tuple[Input, ...]
    outputs: tuple[Output, ...]
    law: _Law
    noise: float
    """The standard deviation of a reading: a typical one, if there is an `instrument`."""
    max_steps: int
    par: int
    """The most experiments that still earn all the efficiency points."""
    max_probes: int | None = None
    setting: str = ""
    """What the agent is told about the apparatus, from the `partial` prior on."""
    parameters: Mapping[str, Range] = field(default_factory=dict)
    """Constants that a submit may give in place of an equation."""
    identity: str = ""
    """Worlds with the same identity are in the same split. The default is the law's."""
    key: bytes = b""
    """Seeds the noise and the held-out points. The registry sets it."""
    instrument: Instrument | None = None
    """In place of Gaussian noise."""
    split: Split | None = None
    """The one split that holds it, in a family that deals its laws out itself and not by `identity`."""
    given: Mapping[str, Any] = field(default_factory=dict)
    """What else the agent starts with. It joins the observation's `metadata`."""
    hint: str = ""
    """What the priors `partial` and `full` tell of the law."""

    @cached_property
    def apparatus(self) -> Apparatus:
        form = self.law.form(self.outputs) if self.parameters else None
        budget = self.max_steps, self.par, self.max_probes
        return Apparatus(
            self.law.kind,
            self.inputs,
            self.outputs,
            *budget,
            self.setting,
            self.parameters,
            form,
            self.given,
            has_relative_noise=bool(self.noise_parts[0]),
        )

    @property
    def names(self) -> Names:
        return self.apparatus.names

    @property
    def probe_budget(self) -> int:
        return self.apparatus.probe_budget

    def input(self, name: str) -> Input:
        return self.apparatus.input(name)

    @property
    def fingerprint(self) -> str:
        """A hash that changes with anything that could change a reading or a score."""
        inputs = [(each.name, each.low, each.high, each.beyond, *each.facts.items()) for each in self.inputs]
        rules = inputs, self.max_steps, self.par, self.max_probes, self.noise
        instrument = self.instrument.fingerprint if self.instrument else None
        return digest(self.key, self.law.fingerprint(self.names), repr(rules), instrument).hex()[:16]

    @property
    def noise_parts(self) -> tuple[float, float]:
        """The relative part of the noise, and its absolute floor."""
        facts = self.instrument.facts if self.instrument else {}
        return facts.get("relative", 0.0), facts.get("floor", self.noise)

    def instrument_at(self, multiple: float) -> Instrument:
        """The instrument of a reset that asks for a multiple of the noise."""
        return (self.instrument or Gaussian(self.noise)).scaled(multiple)

    def actual_probes(self, asked: Iterable[Probe], earlier: Sequence[Probe]) -> list[Probe]:
        """The experiments that are run and logged when these are asked for after the `earlier` ones."""
        probes = list(earlier)
        for each in asked:
            probes.append(self.law.actual_probe(each, probes))
        return probes[len(earlier) :]

    def read(self, instrument: Instrument, settings: Probe, earlier: Sequence[Probe]) -> list[float]:
        """Run an experiment after the `earlier` ones, and return its noisy reading.

        The settings are in the order of the inputs.
        """
        return [
            instrument.read(value, Occasion(self.key + _index_bytes(index), settings, len(earlier)))
            for index, value in enumerate(self.law.observed(settings, earlier))
        ]

    def gives(self, instrument: Instrument, log: Iterable[tuple[Probe, Sequence[float]]]) -> bool:
        """Whether this world reproduces an episode's stored readings, up to rounding."""
        rows = list(log)
        probes = [settings for settings, _ in rows]
        return all(
            math.isclose(
                stored,
                fresh,
                rel_tol=_RELATIVE_TOLERANCE,
                abs_tol=reading_slack(instrument, fresh),
            )
            for place, (settings, reading) in enumerate(rows)
            for stored, fresh in zip(reading, self.read(instrument, settings, probes[:place]), strict=True)
        )

    def anonymous(self) -> "World[_Law]":
        """The world under Greek letters, with no units or meanings, and in any disguise that its kind has."""
        world: World[_Law] = self.law.kind.disguised(self)
        names = self.law.kind.anonymous_names(self.names)
        letters = dict(zip(self.names.inputs, names.inputs, strict=True))
        inputs = tuple(replace(each, name=letters[each.name], unit="", meaning="") for each in world.inputs)
        outputs, law = tuple(map(Output, names.outputs)), world.law.renamed(dict(letters))
        letters |= zip(self.names.outputs, names.outputs, strict=True)
        given = {
            key: {letters.get(name, name): each[name] for name in each} if isinstance(each, Mapping) else each
            for key, each in world.given.items()
        }
        return replace(world, inputs=inputs, outputs=outputs, law=law, setting="", parameters={}, given=given)


@dataclass(frozen=True)
class WorldKey(Generic[_Law]):
    """A world as the key of a cache."""

    fingerprint: str
    world: World[_Law] = field(compare=False)

    @classmethod
    def of(cls, world: World[_Law]) -> Self:
        return cls(world.fingerprint, world)
