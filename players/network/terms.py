"""The terms that a species' rate is built from, and that rate as an equation.

A reaction is a gain of one species and a loss of others, so each species' terms can be found on their own.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from ...equations import Array, Names, Node, Var, read_equation, substitute, to_text, variables
from ...equations.tree import OPERATIONS

_TARGET, _SOURCES, _THRESHOLDS, _EXPONENT = "X", ("S", "R"), ("K", "L"), "n"
_FIRST_EXPONENT = 3.0
_FIRST_THRESHOLDS = (0.4, 1.0, 2.5)  # As multiples of the resting level.


@dataclass(frozen=True)
class Shape:
    """A function of the target X or the sources S and R, with the thresholds K and L and the exponent n."""

    text: str
    is_loss: bool = False
    """Whether it adds to the target's rate of decay, and not to its production."""

    @cached_property
    def tree(self) -> Node:
        return read_equation(self.text, Names((_TARGET, *_SOURCES, *_THRESHOLDS, _EXPONENT), ())).tree

    @cached_property
    def species(self) -> list[str]:
        return [each for each in (_TARGET, *_SOURCES) if each in variables(self.tree)]

    @cached_property
    def constants(self) -> list[str]:
        return [each for each in (*_THRESHOLDS, _EXPONENT) if each in variables(self.tree)]


# A trial fit can take a level below 0, where `abs` keeps these defined.
_OFF_S, _OFF_R = "1/(1 + abs(S/K)^n)", "1/(1 + abs(R/L)^n)"
LINEAR = (Shape("S"), Shape("-S"))
COMMON = (
    Shape("S"),
    Shape("S/(K + abs(S))"),
    Shape(f"1 - {_OFF_S}"),
    Shape(_OFF_S),
    Shape("S*R"),
    Shape(f"(1 - {_OFF_S})*(1 - {_OFF_R})"),
    Shape("1 - 1/(1 + abs(S/K)^n + abs(R/L)^n)"),
    Shape("S", is_loss=True),
    Shape("1/(K + abs(X))", is_loss=True),
)
"""The gains and losses that make up the mechanisms which the first levels' briefing lists."""


class Term(NamedTuple):
    """A shape in its place. Its constants are a positive coefficient and then the shape's own."""

    shape: Shape
    species: tuple[str, ...]

    @property
    def size(self) -> int:
        return 1 + len(self.shape.constants)

    def at(self, levels: Mapping[str, Array], constants: Array) -> Array:
        coefficient, *own = constants
        names = [*self.shape.species, *self.shape.constants]
        values = dict(zip(names, [*(levels[each] for each in self.species), *own], strict=True))
        value: Array = coefficient * self.shape.tree.compute(values, OPERATIONS)
        return value

    def guesses(self, rest: Mapping[str, float]) -> list[list[float]]:
        """The values of each constant that are worth screening."""
        thresholds = [[rest[name] * each for each in _FIRST_THRESHOLDS] for name in self.species]
        choices = {**dict(zip(_THRESHOLDS, thresholds, strict=False)), _EXPONENT: [_FIRST_EXPONENT]}
        return [[1.0], *(choices[each] for each in self.shape.constants)]

    def written(self, target: str, constants: Sequence[str]) -> str:
        """The term with its sign, and with these names for its constants."""
        coefficient, *own = constants
        pairs = zip([*self.shape.species, *self.shape.constants], [*self.species, *own], strict=True)
        text = to_text(substitute(self.shape.tree, {letter: Var(name) for letter, name in pairs}))
        return f"- {coefficient}*({text})*{target}" if self.shape.is_loss else f"+ {coefficient}*({text})"


def terms_of(shapes: Sequence[Shape], target: str, species: Sequence[str]) -> Iterator[Term]:
    """Each shape with every choice of sources."""
    others = [name for name in species if name != target]
    for shape in shapes:
        places = [(target,)] if _TARGET in shape.species else combinations(others, len(shape.species))
        yield from (Term(shape, each) for each in places)


class Rate(NamedTuple):
    """One species' terms. Its basal production is whatever keeps it at rest."""

    terms: tuple[Term, ...]
    constants: Array
    """Its own rate of decay, and then each term's. Further axes hold variants."""

    def parts(self) -> Iterator[tuple[Term, slice]]:
        """Each term, and where its constants are."""
        end = 1
        for term in self.terms:
            yield term, slice(end, end := end + term.size)

    def flows(self, levels: Mapping[str, Array]) -> tuple[Array, Array]:
        """The production above the basal one, and the rate of decay."""
        production, decay = 0.0 * self.constants[0], self.constants[0]
        for term, own in self.parts():
            value = term.at(levels, self.constants[own])
            production, decay = (
                (production, decay + value) if term.shape.is_loss else (production + value, decay)
            )
        return production, decay

    def written(self, target: str, basal: float) -> tuple[str, dict[str, float]]:
        """The right side with free constants, and their values."""
        names = [f"k{number}_{target}" for number in range(len(self.constants) + 1)]
        terms = (term.written(target, names[own]) for term, own in self.parts())
        text = " ".join([f"{names[-1]} - {names[0]}*{target}", *terms])
        return text, {
            name: float(f"{each:.4g}") for name, each in zip(names, [*self.constants, basal], strict=True)
        }
