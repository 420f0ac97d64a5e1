"""What world files with `outputs` and with `variables` share: drawn variants, constants and noise."""

import math
from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from ...equations import Array, Node, Num, substitute, variables
from ...systems import Input, Output, System, World
from ...systems.dice import Dice, rounded
from .blueprint import Blueprint
from .document import Document
from .schema import CommonFields, DrawnConstant

_Law = TypeVar("_Law", bound=System)

_NOISE_SHARE = 0.003  # The default noise is this share of the smallest spread in the sampled worlds.
_MIN_WORLDS = 50  # With fewer distinct worlds, a file has no separate splits.


class EquationBlueprint(Blueprint[_Law]):
    """A seed picks one tree from each list of `choices`, and draws the constants."""

    file: CommonFields

    def __init__(
        self,
        document: Document,
        file: CommonFields,
        inputs: tuple[Input, ...],
        outputs: tuple[Output, ...],
        choices: list[list[Node]],
        max_steps: int,
    ) -> None:
        super().__init__(document, file, file.max_steps or max_steps)
        self.inputs, self.outputs = inputs, outputs
        self._ranges = {
            name: each for name, each in file.constants.items() if isinstance(each, DrawnConstant)
        }
        fixed = {name: Num(each) for name, each in file.constants.items() if isinstance(each, float)}
        self._choices = [[substitute(tree, fixed) for tree in trees] for trees in choices]

    @abstractmethod
    def _law(self, trees: tuple[Node, ...], constants: dict[str, float]) -> _Law:
        """Build the law from one tree of each choice, keeping only the constants that it uses."""

    @abstractmethod
    def sampled_values(self) -> list[Array]:
        """For each output, its values inside the ranges in all the sampled worlds."""

    @abstractmethod
    def _spreads(self) -> Iterable[float]:
        """How much each part of each sampled world varies."""

    def _world(self, trees: tuple[Node, ...], constants: dict[str, float], noise: float) -> World[_Law]:
        law, instrument = self._law(trees, constants), self.file.instrument(noise)
        return World(
            self.inputs,
            self.outputs,
            law,
            noise,
            self.max_steps,
            self.par,
            setting=self.file.setting,
            instrument=instrument,
        )

    def _picked(self, dice: Dice) -> tuple[tuple[Node, ...], dict[str, float]]:
        trees = tuple(dice.pick(variants) for variants in self._choices)
        return trees, {name: each.draw(dice) for name, each in self._ranges.items()}

    def _drawn(self, dice: Dice) -> World[_Law]:
        return self._world(*self._picked(dice), self.noise)

    def _reference(self) -> World[_Law]:
        """The plain law, with each constant in the middle of its range."""
        middles = {name: each.middle() for name, each in self._ranges.items()}
        return self._world(tuple(variants[0] for variants in self._choices), middles, self.noise)

    def _noiseless_samples(self) -> list[World[_Law]]:
        return [replace(self._world(*self._picked(Dice(key)), 0.0), key=key) for key in self._sample_keys]

    @cached_property
    def noise(self) -> float:
        """The standard deviation of a typical reading. It is the same in all of the file's worlds.

        Where the file states none, it is chosen to suit the worlds that vary least.
        """
        given = self.file.noise
        if isinstance(given, float):
            return given
        if given:
            sizes = np.abs(np.concatenate(self.sampled_values()))
            return rounded(math.hypot(given.floor, given.relative * float(np.median(sizes))), 1)
        with np.errstate(all="ignore"):
            spreads = [each for each in self._spreads() if 0 < each < math.inf]
        return float(f"{_NOISE_SHARE * min(spreads, default=1.0):.0e}")

    @cached_property
    def has_splits(self) -> bool:
        dice, seen = Dice(b"variety"), set[str]()
        for _ in range(2 * _MIN_WORLDS):
            seen.add(self._law(*self._picked(dice)).identity)
            if len(seen) == _MIN_WORLDS:
                return True
        return False

    def warnings(self) -> list[str]:
        found = super().warnings()
        used = {name for trees in self._choices for tree in trees for name in variables(tree)}
        found += [f"No law uses the constant {name}." for name in self._ranges if name not in used]
        if not self.has_splits:
            found.append(
                "Seeds draw few different worlds or one, so answers can be memorised and it has no splits."
            )
        return found
