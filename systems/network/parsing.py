"""Reads a claimed network: rates as in a law of motion, reactions such as `A + B -> C: k*A*B`, or both."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

from ...equations import Names, Node, Num, Op, Var
from ...equations.errors import excerpt
from ...equations.tree_utils import joined, negated
from ...errors import MistakeError
from ..motion.parsing.reader import Reader, read_lines
from ..motion.parsing.statements import Sides, Symbol, plain_name
from .conditions import Conditions
from .system import HIDDEN_START, TRANSIENT_WORK, Network

MAX_CHARACTERS = 6000
_CLAIM_WORK = 3e8
_ARROW = re.compile(r"<?[-=]{1,2}>|[→⟶⇌↔⇄]|\\(?:to|(?:long)?rightarrow|rightleftharpoons)\b")
_LINE = re.compile(r"[^;\n]+")
_SPECIES = re.compile(r"(?P<count>\d{1,2})?\s*\*?\s*(?P<name>[^\W\d].*)")
_NOTHING = frozenset({"", "0", "∅", "ø", "null", "none", "nothing", "empty", r"\emptyset", r"\varnothing"})
_EXAMPLE = "A + B -> C: 0.5*A*B"


class Reaction(NamedTuple):
    line: str
    flux: str
    """The name that its flux is defined under."""
    changes: list[tuple[str, int]]
    """Each species as it was spelled, and how many the reaction makes or, if negative, uses."""


def _side(text: str, sign: int, line: str) -> Iterator[tuple[str, int]]:
    for part in map(str.strip, text.split("+")):
        if part.casefold() in _NOTHING:
            continue
        if not ((match := _SPECIES.fullmatch(part)) and (name := plain_name(match["name"]))):
            raise MistakeError(
                "not_an_equation",
                f"In '{excerpt(line)}', '{excerpt(part)}' is no species. Write a reaction as {_EXAMPLE}.",
            )
        yield name, sign * int(match["count"] or 1)


def _with_fluxes(text: str) -> tuple[str, list[Reaction]]:
    """The text with each reaction as a line that defines its flux, and those reactions."""
    reactions: list[Reaction] = []

    def defined(match: re.Match[str]) -> str:
        line = match[0].strip()
        if not (arrow := _ARROW.search(line)):
            return match[0]
        products, colon, flux = line[arrow.end() :].partition(":")
        if not (colon and flux.strip()):
            raise MistakeError(
                "missing_field", f"'{excerpt(line)}' needs its flux after a colon, as in {_EXAMPLE}."
            )
        changes = [*_side(line[: arrow.start()], -1, line), *_side(products, 1, line)]
        reactions.append(Reaction(line, f"flux_of_reaction_{len(reactions) + 1}", changes))
        return f"{reactions[-1].flux} = {flux}"

    return _LINE.sub(defined, text), reactions


class _NetworkReader(Reader):
    """Adds the reactions to the rates. An output that the claim leaves out stays where it starts."""

    def __init__(self, text: str, names: Names, conditions: Conditions) -> None:
        self._conditions = conditions
        text, self._reactions = _with_fluxes(text)
        super().__init__(text, names, [name for each in self._reactions for name, _ in each.changes])

    def quoted(self, line: Sides) -> str:
        written = (each.line for each in self._reactions if each.flux == line.left.strip())
        return excerpt(next(written, "")) or super().quoted(line)

    def complete(self) -> None:
        terms: dict[str, list[Node]] = {name: [] for name in self.orders}
        for _, flux, changes in self._reactions:
            for spelled, count in changes:
                term: Node = Var(flux) if abs(count) == 1 else Op("mul", (Num(abs(count)), Var(flux)))
                terms[self.variable(spelled)].append(term if count > 0 else negated(term))
        for name, own in terms.items():
            if self.orders[name] > 1:
                raise MistakeError("not_an_equation", f"Give {name} a first derivative only.")
            self.orders[name], rate = 1, Symbol(name, 1)
            self.given[rate] = joined("add", [*filter(None, [self.given.get(rate)]), *own] or [Num(0.0)])
            self.given.setdefault(Symbol(name, 0, is_start=True), Num(HIDDEN_START))
        for name in self.observables:
            self.given.setdefault(name, Num(self._conditions.initial[name]))


def read_network(text: str, conditions: Conditions, constants: Mapping[str, float]) -> Network:
    """The network that the text states. It may use the `constants` by name. Raises `MistakeError`."""
    names = Names(tuple(conditions.species), tuple(conditions.initial), tuple(constants))
    motion = read_lines(partial(_NetworkReader, conditions=conditions), text, names, constants)
    return Network(motion, conditions, _CLAIM_WORK if conditions.is_steady else TRANSIENT_WORK)
