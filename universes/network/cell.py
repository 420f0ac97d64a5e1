"""`Cell`: builds a network's rates from mechanisms, so that it rests at levels that were drawn first."""

import re
from collections.abc import Mapping, Sequence
from functools import cache

from ...equations import Names, Node, Num, Op, Var, evaluate_at, read_equation, substitute, variables
from ...equations.tree_utils import is_op, joined, negated
from ...systems.dice import Dice, rounded
from ...systems.motion.system.law import Motion
from ...systems.network.conditions import Conditions
from ...systems.network.system import HIDDEN_START, Network
from .mechanisms import Mechanism

_LETTERS = ("X", "S", "R", "T", "H", "G", "n", "b", "K", "L", "M", "k", "r", "d", "h", "tau", "flow")
_HIDDEN_NAMES = "PQ"
_HILL_EXPONENTS = (2, 4)
_OWN_DECAY_BESIDE_A_LOSS = 0.3  # A mechanism that removes its target does most of the removing.
# A species' decay is raised until its production is this share of its flow, or the second if it is regulated.
_LEAST_PRODUCTION, _LEAST_REGULATED_PRODUCTION = 0.1, 0.5
_EXACT_DIGITS = 6  # For constants that are solved for, so that rounding leaves the cell at rest.


@cache
def _template(text: str) -> Node:
    return read_equation(text, Names(_LETTERS, ())).tree


def sources_of(mechanism: Mechanism) -> list[str]:
    """The letters of the sources that it needs."""
    texts = " ".join([mechanism.factor, *mechanism.reactions, *mechanism.reactions.values()])
    return [letter for letter in "SRT" if re.search(rf"\b{letter}\b", texts)]


class Cell:
    """Takes the visible species' resting levels and time scales, and then mechanisms one by one."""

    def __init__(self, dice: Dice, rest: Mapping[str, float], time_scales: Mapping[str, float]) -> None:
        self._dice, self._rest, self._time_scales = dice, rest, time_scales
        self._levels = dict(rest)
        self._constants: dict[str, float] = {}
        self._factors: dict[str, list[Node]] = {name: [] for name in rest}
        self._terms: dict[str, list[Node]] = {name: [] for name in rest}
        self._own_decay = dict.fromkeys(rest, 1.0)

    def _constant(self, value: float) -> Var:
        self._constants[name := f"c{len(self._constants) + 1}"] = value
        return Var(name)

    def _drawn(self, mechanism: Mechanism, species: Mapping[str, str]) -> dict[str, float]:
        """The value of every letter at rest."""
        values = {letter: self._rest[name] for letter, name in species.items()}
        tau = self._time_scales[species["X"]]
        values |= {"tau": tau, "flow": values["X"] / tau, "n": self._dice.between(*_HILL_EXPONENTS)}
        for letter, (scale, low, high) in mechanism.constants.items():
            value = evaluate_at(_template(scale), values) * self._dice.log_uniform(low, high)
            values[letter] = rounded(value, _EXACT_DIGITS) if low == high else rounded(value)
        return values | {
            letter: evaluate_at(_template(level), values) for letter, level in mechanism.hidden.items()
        }

    def add(self, mechanism: Mechanism, target: str, sources: Sequence[str]) -> None:
        species = {"X": target, **dict(zip(sources_of(mechanism), sources, strict=True))}
        values = self._drawn(mechanism, species)
        for letter in mechanism.hidden:
            species[letter] = name = _HIDDEN_NAMES[len(self._levels) - len(self._rest)]
            self._levels[name], self._terms[name] = values[letter], []
        nodes: dict[str, Node] = {
            "n": Num(values["n"]),
            **{letter: Var(name) for letter, name in species.items()},
        }

        def filled(text: str) -> Node:
            tree = _template(text)
            nodes.update(
                {letter: self._constant(values[letter]) for letter in variables(tree) if letter not in nodes}
            )
            return substitute(tree, nodes)

        if mechanism.factor:
            self._factors[target].append(filled(mechanism.factor))
        for reaction, text in mechanism.reactions.items():
            flux, (used, made) = filled(text), (re.findall(r"\w", side) for side in reaction.split("->"))
            for letter in used:
                self._terms[species[letter]].append(negated(flux))
            for letter in made:
                self._terms[species[letter]].append(flux)
            if "X" in used:
                self._own_decay[target] = _OWN_DECAY_BESIDE_A_LOSS

    def _at_rest(self, trees: Sequence[Node]) -> list[float]:
        return [evaluate_at(tree, self._levels | self._constants) for tree in trees]

    def _rate(self, name: str) -> Node:
        """Production, the mechanisms' terms, and decay. Production is what makes the rate 0 at rest."""
        level, terms, factors = self._rest[name], self._terms[name], self._factors[name]
        flow, net = level / self._time_scales[name], sum(self._at_rest(terms))
        least = _LEAST_REGULATED_PRODUCTION if factors else _LEAST_PRODUCTION
        decay = rounded(max(self._own_decay[name] * flow, net + least * flow) / level)
        (regulation,) = self._at_rest([joined("mul", [Num(1.0), *factors])])
        production = self._constant(rounded((decay * level - net) / regulation, _EXACT_DIGITS))
        parts = [
            joined("mul", [production, *factors]),
            *terms,
            negated(Op("mul", (self._constant(decay), Var(name)))),
        ]
        return joined(
            "add", [each for part in parts for each in (part.args if is_op(part, "add") else [part])]
        )

    def network(self) -> Network:
        hidden = [name for name in self._levels if name not in self._rest]
        rates = {name: self._rate(name) for name in self._rest} | {
            name: joined("add", self._terms[name]) for name in hidden
        }
        starts: dict[str, Node] = dict.fromkeys(hidden, Num(HIDDEN_START))
        return Network(Motion(rates, starts, self._constants), Conditions.at_rest(self._rest))
