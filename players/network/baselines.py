"""Network players that choose each species' terms by stepwise selection, and have the server fit the whole.

If the task gives the law's form, they design their experiments for it and only fit its constants.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from ...environment import Environment
from ...fitting.clamp_designs import clamp_design, regulators_of
from ...models import Form, Observation
from ..active_episode import ActiveEpisode
from ..base import Verdict
from ..hypotheses import fit_given_form, submit_best, try_hypothesis
from .courses import Courses
from .search import RateSearch
from .terms import COMMON, LINEAR, Rate, Shape
from .units import Units

_FIRST_DECAY = 0.5
_LEAST_BASAL = 0.02  # The guess of a basal production is at least this share of the species' decay at rest.
_PASSES = 2  # The second search over all the readings has better estimates of the unmeasured species.


def _experiment(episode: ActiveEpisode, regulators: Mapping[str, Sequence[str]], share: float) -> None:
    """Go on with the design for these regulators, until this share of par is spent."""
    metadata, done = episode.observation.metadata, len(episode.log)
    units = Units(episode.observation)
    design = clamp_design(units.typical, regulators, round(share * metadata["par"]), units.duration)
    for inputs in islice(design, done, done + episode.probes_left):
        episode.act("run_experiment", inputs=inputs)


def _regulators_in(form: Form, species: Sequence[str]) -> dict[str, list[str]]:
    rates = ((re.fullmatch(r"d(\w+)/dt", left), right) for left, right in form.equations.items())
    return regulators_of({match[1]: re.findall(r"\w+", right) for match, right in rates if match}, species)


def _regulators_found(rates: Mapping[str, Rate]) -> dict[str, list[str]]:
    return {
        name: [each for each in rates if each != name and any(each in term.species for term in rate.terms)]
        for name, rate in rates.items()
    }


@dataclass(frozen=True)
class NetworkFitter:
    """A player that builds each rate from the `shapes`."""

    name: str
    shapes: Sequence[Shape]
    method: str
    survey_share: float = 1.0
    """The share of par that tries every pair of species. The rest tests the influences that were found."""
    needs = ("network",)

    def _improve(self, episode: ActiveEpisode, rates: dict[str, Rate]) -> Courses:
        """Search once for each species' rate, in place."""
        units = Units(episode.observation)
        courses = Courses(units.rest, units.converted(episode.log))
        # The basal production is one more constant of each species.
        most_constants = episode.observation.metadata["max_constants"] // len(rates) - 1
        for name in rates:
            courses.estimate(rates)
            rates[name] = RateSearch(courses, name, self.shapes, most_constants).improved(rates[name])
        return courses

    def _search(self, episode: ActiveEpisode, rates: dict[str, Rate]) -> Verdict:
        if self.survey_share < 1:
            self._improve(episode, rates)
            _experiment(episode, _regulators_found(rates), 1.0)
        for _ in range(_PASSES):
            courses = self._improve(episode, rates)
        sides, guesses, units = dict[str, str](), dict[str, float](), Units(episode.observation)
        # The last left sides are those of any observables, which the claim leaves where they start.
        for left, (name, rate) in zip(
            episode.observation.metadata["left_sides"], rates.items(), strict=False
        ):
            least = _LEAST_BASAL * rate.constants[0] * courses.rest[name]
            text, own = rate.written(name, max(float(courses.basal(name, rate)), least))
            sides[left], guesses = units.restored(name, text), guesses | own
        numbers = sides | {name: str(value) for name, value in guesses.items()}
        may_fit = episode.observation.metadata.get("fit")
        found = try_hypothesis(episode, sides, constants=guesses) if may_fit else []
        return submit_best(episode, found or try_hypothesis(episode, numbers), numbers, self.method)

    def play(self, env: Environment, observation: Observation) -> Verdict:
        episode, species = ActiveEpisode(env, observation), observation.available_inputs
        if form := episode.given_form if observation.metadata.get("fit") and species else None:
            _experiment(episode, _regulators_in(form, species), 1.0)
            if found := fit_given_form(episode, form):
                return submit_best(episode, found, {}, "the form that it was told")
        everyone = {name: [each for each in species if each != name] for name in species}
        _experiment(episode, everyone, self.survey_share * bool(species))
        if not episode.log:
            return submit_best(
                episode, [], dict.fromkeys(observation.metadata["left_sides"], "0"), "no change"
            )
        return self._search(episode, dict.fromkeys(species, Rate((), np.array([_FIRST_DECAY]))))


PLAYERS = (
    NetworkFitter("linear_network", LINEAR, "a sparse linear network"),
    NetworkFitter("mechanism_search", COMMON, "a network of common mechanisms", survey_share=0.7),
)
