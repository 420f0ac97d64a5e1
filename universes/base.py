"""What every family is made of: inputs, a law, a world, and the task that draws worlds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, TypeAlias

from ..equations import Names, Node, Num, Var, evaluate_at, read_equation, substitute, switch, to_text
from ..models import Form, Prior, Range
from .dice import Dice

GREEK_INPUTS = ("α", "β", "γ", "δ", "ε", "ζ", "η", "θ", "κ", "λ")
THRESHOLD = "threshold"

Component: TypeAlias = Literal[
    "r2",
    "r2_below",
    "r2_above",
    "extrapolation",
    "form",
    "coupling",
    "transition",
    "threshold",
    "irrelevant_input",
    "efficiency",
    "insight",
]
STANDARD_RUBRIC: Mapping[Component, float] = {
    "r2": 0.30,
    "extrapolation": 0.40,
    "form": 0.20,
    "efficiency": 0.10,
}


@dataclass(frozen=True)
class Input:
    """A control: the range that may be probed, and the stretches outside it that are graded too."""

    name: str
    low: float
    high: float
    beyond: tuple[Range, ...] = ()
    unit: str = ""
    meaning: str = ""

    @cached_property
    def width(self) -> float:
        return self.high - self.low

    @cached_property
    def graded_range(self) -> Range:
        ends = [self.low, self.high, *(end for stretch in self.beyond for end in stretch)]
        return min(ends), max(ends)


@dataclass(frozen=True, slots=True)
class Output:
    name: str
    unit: str = ""
    meaning: str = ""


def greek_outputs(count: int) -> tuple[Output, ...]:
    return (Output("ω"),) if count == 1 else tuple(Output(f"ω_{index + 1}") for index in range(count))


@dataclass(frozen=True, slots=True)
class Threshold:
    input: str
    value: float


@dataclass(frozen=True, slots=True)
class Law:
    """A tree for each output, in named constants. With a threshold there are two regimes, else one."""

    regimes: tuple[tuple[Node, ...], ...]
    constants: Mapping[str, float]
    threshold: Threshold | None = None

    def at(self, point: Mapping[str, float]) -> list[float]:
        """The outputs at one point, without noise."""
        is_above = self.threshold is not None and point[self.threshold.input] >= self.threshold.value
        values = {**point, **self.constants}
        return [evaluate_at(tree, values) for tree in self.regimes[is_above]]

    @property
    def identity(self) -> str:
        """A text that equal laws of one family share."""
        return repr(sorted([*self.constants.values(), *([self.threshold.value] if self.threshold else [])]))

    def _joined(self) -> tuple[Node, ...]:
        if self.threshold is None:
            return self.regimes[0]
        pairs = zip(*self.regimes, strict=True)
        return tuple(switch(self.threshold.input, Var(THRESHOLD), *pair) for pair in pairs)

    def filled(self, tree: Node) -> Node:
        """One of the law's trees with numbers for its constants."""
        numbers = {name: Num(value) for name, value in self.constants.items()}
        return substitute(tree, numbers | ({THRESHOLD: Num(self.threshold.value)} if self.threshold else {}))

    @property
    def trees(self) -> tuple[Node, ...]:
        """The whole law of each output, in numbers."""
        return tuple(map(self.filled, self._joined()))

    def form(self, outputs: tuple[Output, ...]) -> Form:
        """The law with its constants left unknown."""
        texts = {output.name: to_text(tree) for output, tree in zip(outputs, self._joined(), strict=True)}
        return Form(equations=texts, constants=[*self.constants, *([THRESHOLD] if self.threshold else [])])


def template(text: str, inputs: tuple[Input, ...], constants: str = "c1 c2 c3 c4 c5 c6") -> Node:
    """A family's right side, written in its inputs and in named constants."""
    return read_equation(text, Names(tuple(each.name for each in inputs), (), tuple(constants.split()))).tree


@dataclass(frozen=True, slots=True)
class World:
    """One hidden universe. Only its law, `identity` and `key` are hidden; the rest must not hint at them."""

    inputs: tuple[Input, ...]
    outputs: tuple[Output, ...]
    law: Law
    noise: float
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

    @property
    def names(self) -> Names:
        return Names(tuple(each.name for each in self.inputs), tuple(each.name for each in self.outputs))

    @property
    def probe_budget(self) -> int:
        """The most experiments that leave a step to submit."""
        return self.max_probes or self.max_steps - 1

    def input(self, name: str) -> Input:
        return next(each for each in self.inputs if each.name == name)

    def anonymous(self) -> "World":
        """The same world and readings under Greek letters, with no units or meanings."""
        letters = dict(zip(self.names.inputs, GREEK_INPUTS, strict=False))
        numbered = {name: f"c{index + 1}" for index, name in enumerate(self.law.constants)}
        renamed = {old: Var(new) for old, new in (letters | numbered).items()}
        threshold = self.law.threshold
        law = Law(
            tuple(tuple(substitute(tree, renamed) for tree in regime) for regime in self.law.regimes),
            {numbered[name]: value for name, value in self.law.constants.items()},
            threshold and Threshold(letters[threshold.input], threshold.value),
        )
        inputs = tuple(Input(letters[each.name], each.low, each.high, each.beyond) for each in self.inputs)
        outputs = greek_outputs(len(self.outputs))
        return replace(self, inputs=inputs, outputs=outputs, law=law, setting="", parameters={})


@dataclass(frozen=True, slots=True, kw_only=True)
class Task:
    """A family of worlds. Any change to what a seed draws needs a new `version`."""

    id: str
    version: int = 1
    name: str
    difficulty: str
    description: str
    """For whoever chooses a task. The agent never sees it."""
    max_steps: int
    draw: Callable[[Dice, int], World]
    """A candidate world at a level (0 without levels). The registry asks again until one suits."""
    reference: Callable[[], World]
    rubric: Mapping[Component, float] = field(default_factory=lambda: STANDARD_RUBRIC)
    form_needs_recovery: bool = False
    levels: int = 0
    named: bool = False
    """Whether its quantities have real names. Then the default prior is `partial`, and `none` hides them."""
    screened: bool = True
    """Whether each draw is checked for fairness. A family that is fair by construction saves the time."""
    has_splits: bool = True
    family: Callable[[], list[Form]] = list
    max_messages: int | None = None
    max_calls_per_message: int | None = None

    @property
    def default_prior(self) -> Prior:
        return "partial" if self.named else "none"
