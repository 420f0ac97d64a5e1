"""A world's values: noisy readings for the agent, and held-out points for the grader."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ..equations import Array, Node, evaluate
from ..models import Range
from .base import Input, World
from .dice import Gaussian, rounded, uniforms

HELD_OUT = 256
_OVERSAMPLING = 16


class Instruments:
    """A world's outputs as the agent sees them, with noise of the given size."""

    __slots__ = ("_decimals", "_errors", "_law", "_noise")

    def __init__(self, world: World, noise: float) -> None:
        self._law, self._noise = world.law, noise
        self._errors = [Gaussian(world.key + bytes([index])) for index in range(len(world.outputs))]
        # Digits far below the noise would only cost the agent tokens.
        self._decimals = 2 - math.floor(math.log10(noise or 1.0))

    def read(self, point: Mapping[str, float]) -> list[float]:
        """The reading at a point, whose values are in the order of the world's inputs."""
        values = self._law.at(point)
        if not self._noise:
            return [rounded(value, 12) for value in values]
        for index, error in enumerate(self._errors):
            values[index] = (
                round(values[index] + self._noise * error.at(point.values()), self._decimals) + 0.0
            )
        return values


@dataclass(frozen=True, slots=True)
class Piece:
    """The held-out points of one output in one regime. The first `inside` lie within the ranges."""

    output: int
    regime: int
    tree: Node
    points: dict[str, Array]
    truth: Array
    inside: int
    undefined: int = 0
    """How many points were left out because the law itself has no value there."""

    def where(self, keep: NDArray[np.bool_]) -> "Piece":
        points = {name: values[keep] for name, values in self.points.items()}
        inside = int(np.count_nonzero(keep[: self.inside]))
        return Piece(self.output, self.regime, self.tree, points, self.truth[keep], inside, self.undefined)


@lru_cache(maxsize=1024)
def _stretches(low: float, high: float, beyond: tuple[Range, ...]) -> tuple[Array, Array]:
    """Knots that map a draw under a half into the range, and one over a half into a stretch beyond it."""
    stretches = [(low, high)] * len(beyond) + list(beyond)
    knots = [(index + side) / len(stretches) for index in range(len(stretches)) for side in (0, 1)]
    return np.array(knots), np.ravel(stretches)


def _points(inputs: tuple[Input, ...], key: bytes, count: int) -> dict[str, Array]:
    """`count` points inside, then as many where each input is beyond by even odds and at least one is."""
    table = uniforms(key, len(inputs), 2 * count)
    extending = [each.name for each in inputs if each.beyond]
    points = {}
    for each, draws in zip(inputs, table, strict=True):
        values = each.low + each.width * draws
        if each.beyond:
            # One draw serves twice: which stretch it falls in, and where in that stretch.
            forced = draws[count + extending.index(each.name) :: len(extending)]
            forced[:] = 0.5 + forced / 2
            values[count:] = np.interp(draws[count:], *_stretches(each.low, each.high, each.beyond))
        points[each.name] = values
    return points


def _pieces(world: World, count: int) -> list[Piece]:
    law = world.law
    points = _points(world.inputs, world.key + b"held out", count)
    pieces = []
    for regime, trees in enumerate(law.regimes):
        for output, tree in enumerate(trees):
            piece = Piece(output, regime, tree, points, evaluate(tree, {**points, **law.constants}), count)
            if law.threshold:
                piece = piece.where((points[law.threshold.input] >= law.threshold.value) == regime)
            pieces.append(piece)
    return pieces


def _defined(piece: Piece) -> Piece:
    finite = np.isfinite(piece.truth)
    inside, beyond = finite[: piece.inside], finite[piece.inside :]
    keep = np.concatenate([part & (np.cumsum(part) <= HELD_OUT) for part in (inside, beyond)])
    kept = piece.where(keep)
    undefined = int(np.count_nonzero(~finite))
    return Piece(kept.output, kept.regime, kept.tree, kept.points, kept.truth, kept.inside, undefined)


def held_out(world: World) -> list[Piece]:
    """The noise-free points that a claim is graded on."""
    pieces = _pieces(world, HELD_OUT)
    if all(np.isfinite(piece.truth).all() for piece in pieces):
        return pieces
    return [_defined(piece) for piece in _pieces(world, HELD_OUT * _OVERSAMPLING)]
