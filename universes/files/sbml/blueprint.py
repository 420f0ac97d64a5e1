"""The worlds of an SBML model: networks that start from its initial state, with perturbed constants."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from statistics import median

import numpy as np

from ....equations import Array
from ....errors import MistakeError
from ....models import stating
from ....systems import Fresh, Gaussian, Input, Output, World
from ....systems.dice import Dice, rounded
from ....systems.network import NETWORK
from ....systems.network.clamps import Clamps
from ....systems.network.plots import undisturbed
from ....systems.network.scoring.accuracy import RUBRIC
from ....systems.network.system import Network
from ....systems.panels import Panel
from ..blueprint import Blueprint, Link
from ..document import Document
from ..schema import RelativeNoise, SbmlFile
from .law import Translation
from .source import MAX_BYTES

_STEPS = 40
_RELATIVE_NOISE = 0.03
_NOISE_FLOOR = 0.003  # Of the smallest typical level.
_HIGHEST = 20.0  # A species can be set to this multiple of its typical level.
_SAMPLED_TIMES = 200
_DIGITS = 4  # Of a perturbed constant.
_MAX_DRAWS = 20  # Constants under which the model blows up are drawn again.


def undisturbed_course(law: Network, times: Array) -> Array:
    """The outputs in an experiment that sets nothing, as (output, time)."""
    return law.courses([Clamps({}, {}, (), times.tolist())])[:, 0, 0]


def _typical_levels(course: Array) -> list[float]:
    """Each output's RMS, with the sign of its mean. One that stays at 0 gets the median of the others."""
    sizes = np.sqrt((course**2).mean(axis=1))
    usual = median(sizes[sizes > 0].tolist() or [1.0])
    return [
        rounded(math.copysign(size or usual, row.mean() + 0.0), 2)
        for size, row in zip(sizes, course, strict=True)
    ]


class SbmlBlueprint(Blueprint[Network]):
    kind = NETWORK
    samples = 3
    rubric = RUBRIC
    fit = True
    file: SbmlFile

    def __init__(self, document: Document) -> None:
        file = document.validated(SbmlFile)
        document.check_names({"observables": file.observables}, {})
        super().__init__(document, file, file.max_steps or _STEPS, Link("sbml", file.sbml, MAX_BYTES))

    @property
    def has_splits(self) -> bool:
        return self.file.perturbation > 1

    @cached_property
    def translation(self) -> Translation:
        return Translation(self._linked_file()[1], self.document, self.file)

    @cached_property
    def _times(self) -> Array:
        return np.linspace(0, self.file.duration, _SAMPLED_TIMES + 1)[1:]

    @cached_property
    def _published(self) -> World[Network]:
        """The world of the model's own constants. All the file's worlds share its ranges and its noise."""
        translation = self.translation
        law = translation.law(translation.constants, self.file.duration)
        course = np.column_stack([[*law.conditions.initial.values()], undisturbed_course(law, self._times)])
        if not np.isfinite(course).all():
            last = self._times[max(0, np.isfinite(course).all(axis=0).argmin() - 1)]
            raise self.document.fault(
                ("duration",), f"the model is not finite, or cannot be followed, by time {last:g}"
            )
        typical = dict(zip(law.outputs, _typical_levels(course), strict=True))
        law = replace(law, conditions=replace(law.conditions, typical=typical))
        inputs = []
        for (name, level), row in zip(law.conditions.species.items(), course, strict=False):
            ends = 0.0, _HIGHEST * level, 2 * row.min(), 2 * row.max()
            low, high = (rounded(float(end(ends)), 2) for end in (min, max))
            inputs.append(Input(name, low, high, meaning=translation.meanings[name]))
        noise = self.file.noise
        if noise is None:
            noise = RelativeNoise(
                relative=_RELATIVE_NOISE, floor=rounded(_NOISE_FLOOR * min(map(abs, typical.values())), 1)
            )
        gaussian = Gaussian(noise) if isinstance(noise, float) else Gaussian(noise.floor, noise.relative)
        return World(
            tuple(inputs),
            tuple(
                Output(name, translation.units.get(name, ""), translation.meanings[name])
                for name in law.outputs
            ),
            law,
            rounded(gaussian.deviation(median(map(abs, typical.values()))), 1),
            self.max_steps,
            self.par,
            setting=self.file.setting,
            instrument=Fresh(gaussian),
            given=law.conditions.metadata,
        )

    def _prepare(self) -> None:
        world = self._published
        try:
            NETWORK.read(world.apparatus, stating("submit", world.law.written(world.names)))
        except MistakeError as mistake:
            raise self.document.fault(
                ("sbml",), f"no agent could submit this model: {mistake.message}"
            ) from None

    def _reference(self) -> World[Network]:
        return self._published

    def _perturbed(self, dice: Dice, order: Sequence[str]) -> Network:
        published, factor = self._published.law, self.file.perturbation
        for _ in range(_MAX_DRAWS):
            constants = {
                name: rounded(value * dice.log_uniform(1 / factor, factor), _DIGITS)
                for name, value in published.constants.items()
            }
            law = self.translation.law(constants, self.file.duration, published.conditions.typical, order)
            if np.isfinite(undisturbed_course(law, self._times)).all():
                return law
        raise self.document.fault(("perturbation",), "with constants so far off, the model blows up")

    def _drawn(self, dice: Dice) -> World[Network]:
        """The species are shuffled, or their places would give away the names that the prior `none` hides."""
        published = self._published
        if not self.has_splits:
            return published
        inputs = tuple(dice.shuffled(published.inputs))
        law = self._perturbed(dice, [each.name for each in inputs])
        outputs = tuple(sorted(published.outputs, key=lambda each: law.outputs.index(each.name)))
        return replace(published, inputs=inputs, outputs=outputs, law=law, given=law.conditions.metadata)

    def panels(self) -> list[Panel]:
        return undisturbed(self.reference().law)
