"""How a kind compares a claim with the law. This is the only interface that is given the world."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Generic, TypeVar

from ...errors import OptionsError, quoted
from ...models import Experiment, Observation, equation_fields
from ..evidence import Credit, Evidence, Measurement, Statement, Support
from ..held_out import measure_predictions
from ..system import System
from ..world import World

_Law = TypeVar("_Law", bound=System)
_Claim = TypeVar("_Claim", bound=System)


class Scoring(Generic[_Law, _Claim]):
    """It measures, and `graders/` turns the measurements into points."""

    name: str
    """The kind's name, as `/tasks` lists it."""
    also_offers: tuple[str, ...] = ()
    """The names of other kinds whose players can play it too."""

    components: Mapping[str, str] = {}
    """Its own components of a standard rubric, with the briefing's words for each. `share` gives them."""

    def measure(self, world: World[_Law], claim: _Claim) -> Measurement:
        """Measure the claim's errors on held-out points."""
        return measure_predictions(world, claim)

    def form_credit(self, world: World[_Law], claim: _Claim, measured: Measurement) -> Credit:
        """The share of the standard rubric's form points that the claim earns."""
        return Credit(1.0) if measured.near_form else Credit(0.0, "the predictions are not within the noise")

    def share(
        self, component: str, world: World[_Law], claim: _Claim, evidence: Evidence, measured: Measurement
    ) -> float:
        """The share, from 0 to 1, of a rubric's component that only this kind has."""
        if component in measured.shares:
            return measured.shares[component]
        raise OptionsError(f"A rubric has the component {quoted(component)}, which {self.name} does not.")

    def verdicts(self, world: World[_Law], evidence: Evidence) -> Mapping[Statement, int]:
        """Check the statements in the agent's notes: 1 if true, -1 if false, and 0 if true but untested."""
        return {}

    def disguised(self, world: World[_Law]) -> World[_Law]:
        """What the prior `none` changes in a world besides its names, such as its units."""
        return world

    def unfairness(self, world: World[_Law]) -> Iterator[str]:
        """Yield the reasons why an honest player could not find the law. A fair world has none."""
        return iter(())

    def support(self, world: World[_Law], opening: Observation, log: Sequence[Experiment]) -> Support | None:
        """Fit the law's own form to an episode's readings. Returns None if the kind has no form to fit."""
        return None

    def exact_submit(self, world: World[_Law]) -> Mapping[str, str | float]:
        """The fields of a submit that states the law."""
        lines = [f"{left} = {right}" for left, right in world.law.written(world.names).items()]
        return {field: str(text) for field, text in equation_fields(lines).items()}
