"""`Task`: a family of worlds, with the rules by which they are scored."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, TypeAlias, get_args

from ..errors import OptionsError, quoted
from ..models import Form, Prior
from ..systems import Kind, World, kind_of
from ..systems.dice import Dice, digest

Scorer: TypeAlias = Literal["standard", "r2_weighted"]
"""How a task's weights become points. `standard` puts errors on a log scale, and credits form by the term.
`r2_weighted` multiplies every component but R² and extrapolation by R², and takes components of any name."""

# Calibration is a deduction, so the most that it gives is 0.
STANDARD_RUBRIC: Mapping[str, float] = {
    "r2": 0.25,
    "extrapolation": 0.35,
    "form": 0.30,
    "efficiency": 0.10,
    "calibration": 0.0,
}
_FINGERPRINT_DRAWS = 10
_FINGERPRINT_LENGTH = 12


@dataclass(frozen=True)
class Rules:
    """What an episode needs of its task. It holds no function, so it can be sent to another process."""

    id: str
    name: str
    difficulty: str
    vocabulary: str
    scorer: Scorer
    rubric: Mapping[str, float]
    form_needs_recovery: bool
    shaping_scale: float


@dataclass(frozen=True, kw_only=True)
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
    scorer: Scorer = "standard"
    rubric: Mapping[str, float] = field(default_factory=lambda: STANDARD_RUBRIC)
    """The most points that each component gives. Weights never change the scorer."""
    form_needs_recovery: bool = False
    shaping_scale: float = 0.1
    """Multiplies the shaping rewards. By default they add up to too little to overturn a score."""
    vocabulary: str = ""
    """The briefing's sentence on what a law may contain."""
    vocabulary_by_level: Mapping[int, str] = field(default_factory=dict)
    """Takes its place at these levels."""
    levels: int = 0
    fit: bool = False
    """The default of the reset option."""
    named: bool = False
    """Whether its quantities have real names. Then the default prior is `partial`, and `none` hides them."""
    screened: bool = True
    """Whether each draw is checked for fairness. A family that is fair by construction saves the time."""
    has_splits: bool = True
    """Whether train, validation and test get different worlds. That needs many worlds to draw from."""
    family: Callable[[], list[Form]] = list
    """The forms that its laws take, where those are public."""
    max_messages: int | None = None
    max_calls_per_message: int | None = None
    is_quick: bool = False
    """Whether drawing and grading a world take about a millisecond, so a server needs no worker for them."""
    declared_kind: Kind[Any, Any] | None = None
    """Its kind, for a task whose reference world is too slow to make in a server's event loop."""
    source: str = ""
    """The data that defines it, if it is not defined by code alone."""

    def __post_init__(self) -> None:
        if self.scorer not in get_args(Scorer):
            raise OptionsError(f"{self.id}: scorer is standard or r2_weighted, not {quoted(self.scorer)}.")
        if min(self.rubric.values(), default=0) < 0 or not 0 < round(sum(self.rubric.values()), 6) <= 1:
            raise OptionsError(f"{self.id}: a rubric's weights are not negative, and add up to at most 1.")
        if self.rubric.get("calibration"):
            raise OptionsError(f"{self.id}: calibration is a deduction, so its weight is 0.")
        unknown = [name for name in self.rubric if name not in (*STANDARD_RUBRIC, *self._own_components)]
        if self.scorer == "standard" and (unknown or self.form_needs_recovery):
            option = f"the component {quoted(unknown[0])}" if unknown else "form_needs_recovery"
            raise OptionsError(f'{self.id}: {option} needs scorer="r2_weighted".')

    @property
    def _own_components(self) -> list[str]:
        """Those in its rubric that its declared kind scores itself."""
        return [name for name in self.rubric if self.declared_kind and name in self.declared_kind.components]

    @property
    def default_prior(self) -> Prior:
        return "partial" if self.named else "none"

    @cached_property
    def rules(self) -> Rules:
        """The task's scoring. A standard rubric lists every component, with 0 for those left out."""
        names = [*STANDARD_RUBRIC] if self.scorer == "standard" else [*self.rubric]
        if self.scorer == "standard" and (own := self._own_components):
            # A kind's own components take the place of the errors and the form, unless those are named too.
            names = [*own, *(names if self.rubric.keys() & {*names[:3]} else names[3:])]
        rubric = {name: self.rubric.get(name, 0.0) for name in names}
        return Rules(
            self.id,
            self.name,
            self.difficulty,
            self.vocabulary,
            self.scorer,
            rubric,
            self.form_needs_recovery,
            self.shaping_scale,
        )

    def rules_at(self, level: int | None) -> Rules:
        """`rules`, with that level's vocabulary."""
        if level and level in self.vocabulary_by_level:
            return replace(self.rules, vocabulary=self.vocabulary_by_level[level])
        return self.rules

    @cached_property
    def fingerprint(self) -> str:
        """A hash of its scoring and its `source`, or else of its scoring and a sample of its worlds."""
        scoring = repr((self.scorer, sorted(self.rules.rubric.items()), self.form_needs_recovery))
        if self.source:
            return digest(scoring, self.source).hex()[:_FINGERPRINT_LENGTH]
        levels = [1 + index % self.levels if self.levels else 0 for index in range(_FINGERPRINT_DRAWS)]
        worlds = [self.draw(Dice(digest("fingerprint", index)), level) for index, level in enumerate(levels)]
        worlds.append(self.reference())
        fingerprints = [each.fingerprint for each in worlds]
        return digest(scoring, worlds[-1].law.source, *fingerprints).hex()[:_FINGERPRINT_LENGTH]

    @cached_property
    def kind(self) -> Kind[Any, Any]:
        """The kind of system that its worlds hide."""
        return self.declared_kind or kind_of(self.reference())

    @property
    def offers(self) -> list[str]:
        """What a player may need of a task: its kind's names, and `fit` if there is a fitter."""
        return [self.kind.name, *self.kind.also_offers, *(["fit"] if self.kind.fits else [])]
