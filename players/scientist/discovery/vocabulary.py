"""Every factor that suits a world's ranges, and the factors' values at a set of points."""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from ....equations import Array, Node, Num, Op, Var, evaluate, substitute
from ....equations.shapes import is_op, joined
from .shapes import ANGULAR, COMPOUND, PLAIN, SIGNED, Response

_MAX_ARGUMENTS = 130
_LARGEST = 1e150
_NOT_PLAIN = tuple(shape for shape in COMPOUND if shape.text not in {each.text for each in PLAIN})


class Argument(NamedTuple):
    """What a shape is applied to: an input, or a product of powers of inputs."""

    tree: Node
    inputs: tuple[int, ...]
    low: float
    high: float
    cost: float

    @property
    def size(self) -> float:
        return max(-self.low, self.high)


class Factor(NamedTuple):
    shape: Response
    argument: int
    inputs: tuple[int, ...]
    cost: float
    unit: float
    """What turns the shape's `tries` and `limits` into values of this factor's parameter."""


class Vocabulary:
    """The factors, by number. The first `plain` are shapes of one input, and the rest make a search wide."""

    def __init__(self, names: tuple[str, ...], ranges: tuple[tuple[float, float], ...]) -> None:
        self.names, self._ranges = names, ranges
        self._choice = 2 * math.log(len(names))
        self.arguments = [self._monomial({index: 1}) for index in range(len(names))]
        self.factors: list[Factor] = []
        for index in range(len(names)):
            self._add(PLAIN, index)
        self.plain = len(self.factors)
        self._widen()
        self.number = {(each.shape, each.argument): index for index, each in enumerate(self.factors)}

    def _add(self, shapes: tuple[Response, ...], index: int) -> None:
        argument = self.arguments[index]
        self.factors += [
            Factor(shape, index, argument.inputs, shape.cost + argument.cost, argument.size**shape.scaling)
            for shape in shapes
            if shape.suits(argument.low, argument.high)
        ]

    def _monomial(self, powers: dict[int, int]) -> Argument:
        ends = [
            [end**power for end in (*self._ranges[index], float(np.clip(0, *self._ranges[index])))]
            for index, power in powers.items()
        ]
        corners = [math.prod(corner) for corner in product(*ends)]
        parts = [raised(Var(self.names[index]), power) for index, power in powers.items()]
        cost = self._choice * len(powers) + 2 * (sum(map(abs, powers.values())) - 1)
        return Argument(multiplied(parts), tuple(powers), min(corners), max(corners), cost)

    def _monomials(self) -> Iterator[dict[int, int]]:
        """Powers of inputs, simplest first."""
        for size, scale in ((1, 1), (1, 2), (2, 1), (2, 2), (3, 1), (4, 1)):
            for inputs in combinations(range(len(self.names)), size):
                signs = [(1, -1) if math.prod(self._ranges[index]) > 0 else (1,) for index in inputs]
                for chosen in product(*signs):
                    if (size, scale, chosen) != (1, 1, (1,)) and (size == 1 or max(chosen) > 0):
                        yield {index: sign * scale for index, sign in zip(inputs, chosen, strict=True)}

    def _widen(self) -> None:
        for index in range(len(self.names)):
            self._add(ANGULAR if self.arguments[index].size < 7 else (), index)
            self._add(SIGNED if self.arguments[index].low < 0 else (), index)
            self._add(_NOT_PLAIN, index)
        for powers, _ in zip(self._monomials(), range(_MAX_ARGUMENTS), strict=False):
            argument = self._monomial(powers)
            if 1 / _LARGEST < argument.size < _LARGEST:
                self.arguments.append(argument)
                self._add(COMPOUND, len(self.arguments) - 1)

    def tree(self, number: int, parameter: Node) -> Node:
        factor = self.factors[number]
        return substitute(factor.shape.tree, {"u": self.arguments[factor.argument].tree, "k": parameter})


def raised(base: Node, power: int) -> Node:
    size = base if abs(power) == 1 else Op("pow", (base, Num(float(abs(power)))))
    return size if power > 0 else Op("div", (Num(1.0), size))


def multiplied(parts: list[Node]) -> Node:
    """A product with whatever divides gathered at its end, as people write it."""
    above: list[Node] = []
    below: list[Node] = []
    for part in parts:
        if is_op(part, "div"):
            part, divisor = part.args
            below.append(divisor)
        above += [] if part == Num(1.0) else [part]
    top = joined("mul", above or [Num(1.0)])
    return Op("div", (top, joined("mul", below))) if below else top


vocabulary_of = lru_cache(maxsize=64)(Vocabulary)


class Sheet:
    """A vocabulary at some points."""

    def __init__(self, vocabulary: Vocabulary, points: Array) -> None:
        self.vocabulary, self.points = vocabulary, points
        self._named = dict(zip(vocabulary.names, points, strict=True))
        self._arguments: dict[int, Array] = dict(enumerate(points))
        self._fixed: dict[int, Array] = {}
        self._products: dict[tuple[int, ...], Array] = {(): np.ones(points.shape[1])}

    def argument(self, index: int) -> Array:
        if index not in self._arguments:
            self._arguments[index] = evaluate(self.vocabulary.arguments[index].tree, self._named)
        return self._arguments[index]

    def factor(self, number: int, parameter: float = 0.0) -> Array:
        factor = self.vocabulary.factors[number]
        shape, argument = factor.shape, factor.argument
        if shape.curve:
            return shape.curve(self.argument(argument), np.array(parameter))[0]
        if number not in self._fixed:
            self._fixed[number] = shape.fixed(self.argument(argument))
        return self._fixed[number]

    def fixed_part(self, numbers: tuple[int, ...]) -> Array:
        """The product of those of the factors that have no parameter."""
        if numbers not in self._products:
            rest = self.fixed_part(numbers[1:])
            is_free = self.vocabulary.factors[numbers[0]].shape.curve
            self._products[numbers] = rest if is_free else rest * self.factor(numbers[0])
        return self._products[numbers]
