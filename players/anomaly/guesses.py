"""Many guesses at one departure, each a pattern with its numbers, worked out as one batch."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from ...equations import Array, Node
from .patterns import CONTOURS, FREE, Pattern

# A guess's numbers: its height, the clue's z, the log of its steepness, and the exponents j, k and p.
HEIGHT, PLACE, STEEPNESS, J, K, P = range(6)
_UNIT = 5.0  # a typical setting, which makes a sum as steep as a product
_NUDGE = 1e-6


@cache
def _layout(pattern: Pattern, inputs: int) -> Array:
    """Rows over the inputs: the argument's fixed powers, its j and k, the height's fixed power, and its p."""
    rows, free = np.zeros((5, inputs)), 0
    for index, power in zip(pattern.inputs, pattern.route.powers, strict=False):
        free += power is FREE
        rows[free if power is FREE else 0, index] = 1.0 if power is FREE else power
    rows[4 if pattern.height is FREE else 3, pattern.inputs[-1]] = (
        1.0 if pattern.height is FREE else pattern.height
    )
    return rows


class Guesses:
    """Patterns as one batch of models, each written about the clue, where its numbers are least entangled."""

    def __init__(self, clue: Array, patterns: Sequence[Pattern], sides: Array) -> None:
        self.clue, self.patterns, self.sides = clue, patterns, sides
        self.layout = np.array([_layout(each, len(clue)) for each in patterns])
        self.is_in_argument = self.layout[:, :3].any(axis=1)
        contours = np.array([each.contour for each in patterns])
        self._groups = [(CONTOURS[each].curve, contours == each) for each in np.unique(contours)]
        self.is_logarithmic = np.array([CONTOURS[each].is_logarithmic for each in contours])[:, None]
        self.is_sharp = np.array([CONTOURS[each].is_sharp for each in contours])[:, None]
        joins_by_sum = np.array([each.route.joins == "sum" for each in patterns])[:, None]
        self.is_sum = joins_by_sum & ~self.is_logarithmic

    def only(self, chosen: Sequence[int]) -> "Guesses":
        return Guesses(self.clue, [self.patterns[each] for each in chosen], self.sides[list(chosen)])

    def curve(self, z: Array) -> Array:
        values = np.empty_like(z)
        for curve, rows in self._groups:
            values[rows] = curve(z[rows])
        return values

    def powers(self, numbers: Array) -> Array:
        powers: Array = self.layout[:, 0] + np.einsum("gp,gpi->gi", numbers[:, J:P], self.layout[:, 1:3])
        return powers

    def _steepness(self, numbers: Array) -> Array:
        return (self.sides * np.exp(numbers[:, STEEPNESS]))[:, None]

    def _apart(self, x: Array) -> tuple[Array, Array]:
        """The points' distances from the clue, as products and as sums count them."""
        return np.log(x / self.clue[:, None]), (x - self.clue[:, None]) / _UNIT

    def at(self, numbers: Array, x: Array, *, with_slopes: bool = False) -> tuple[Array, Array]:
        """Values (guesses, points), and their slopes against the numbers if those are asked for."""
        logs, steps = self._apart(x)
        layout, powers, steepness = self.layout, self.powers(numbers), self._steepness(numbers)
        total = np.where(self.is_sum, powers @ steps, powers @ logs)
        is_straight = self.is_sum | self.is_logarithmic
        along = np.where(is_straight, total, np.expm1(total))
        z = numbers[:, PLACE, None] + steepness * along
        factor = np.exp((layout[:, 3] + numbers[:, P, None] * layout[:, 4]) @ logs)
        curve, height = self.curve(z), numbers[:, HEIGHT, None] * factor
        values = height * curve
        if not with_slopes:
            return values, z
        by_z = height * (self.curve(z + _NUDGE) - curve) / _NUDGE
        by_total = by_z * steepness * np.where(is_straight, 1.0, 1 + along)
        by_powers = [
            by_total * np.where(self.is_sum, layout[:, i] @ steps, layout[:, i] @ logs) for i in (1, 2)
        ]
        rows = [factor * curve, by_z, by_z * steepness * along, *by_powers, values * (layout[:, 4] @ logs)]
        return values, np.stack(rows, axis=1)

    def aligned(self, numbers: Array, x: Array, weights: Array) -> Array:
        """The exponents j and k that lay each guess's ridge through the points that it weighs."""
        logs, steps = self._apart(x)
        rows = np.where(self.is_sum[:, None], self.layout[:, :3] @ steps, self.layout[:, :3] @ logs)
        rows = rows * (weights * self._steepness(numbers))[:, None]
        gram = rows[:, 1:] @ rows[:, 1:].swapaxes(1, 2) + 4 * np.eye(2)
        pull = 4 * numbers[:, J:P, None] - rows[:, 1:] @ rows[:, 0, :, None]
        exponents: Array = np.linalg.solve(np.nan_to_num(gram), np.nan_to_num(pull))[:, :, 0]
        return exponents

    def moved_to(self, numbers: Array, x: Array, z: Array, movers: Array) -> Array:
        """A point for each guess, with the input that `movers` marks changed until it lies at that z."""
        powers, clue = self.powers(numbers), self.clue
        along = (z - numbers[:, PLACE])[:, None] / self._steepness(numbers)
        wanted = np.where(self.is_sum | self.is_logarithmic, along, np.log1p(along))
        places = np.where(self.is_sum, (x - clue) / _UNIT, np.log(x / clue))
        lacking = wanted - (powers * places).sum(axis=1, keepdims=True)
        places = places + movers * lacking / (powers * movers).sum(axis=1, keepdims=True)
        moved: Array = np.where(self.is_sum, clue + _UNIT * places, clue * np.exp(places))
        return moved

    def stated(self, numbers: Array, names: Sequence[str], mark: str) -> tuple[Node, dict[str, float]]:
        """The first guess as people write it, and its constants. The height is left for a fit to find."""
        powers, steepness, place = self.powers(numbers)[0], self._steepness(numbers)[0, 0], numbers[0, PLACE]
        u = powers @ self.clue if self.is_sum[0, 0] else np.prod(self.clue**powers)
        width = (_UNIT if self.is_sum[0, 0] else u) / steepness
        middle = u * np.exp(-place / steepness) if self.is_logarithmic[0, 0] else u - place * width
        values = dict(zip("jkpmwn", [*numbers[0, J:], middle, width, steepness], strict=True))
        return self.patterns[0].tree(names, mark), {name + mark: float(each) for name, each in values.items()}
