"""Motion players that run one space-filling batch of experiments, and fit rate equations to it.

If the task gives the law's form, the server's fitter finds its constants, with random restarts. Otherwise the
rates come from regression on a library of terms (see `integrals.py`).
"""

from collections.abc import Callable
from dataclasses import dataclass

from ...environment import Environment
from ...fitting import designs
from ...models import MAX_CONSTANTS, Hypothesis, Observation
from ..active_episode import ActiveEpisode
from ..base import Verdict
from ..hypotheses import fit_given_form, submit_best, try_hypothesis
from .integrals import (
    DURATION,
    TIME,
    IntegralRegression,
    LibraryTerm,
    libraries,
    linear_observable,
    monomials,
    trajectories,
)

SHORT_RUNS = 0.4  # Regression uses this fraction of the range of durations, since it needs close samples.


def survey(episode: ActiveEpisode, longest: float) -> None:
    """Run `par` space-filling experiments, with durations up to the fraction `longest` of their range."""
    if count := min(episode.probes_left, episode.observation.metadata["par"]):
        shares = designs.spread(episode.input_count, count)
        shares[episode.observation.available_inputs.index(DURATION)] *= longest
        episode.probe_shares(shares)


def _fit_library(episode: ActiveEpisode, is_sparse: bool) -> tuple[list[Hypothesis], dict[str, str]]:
    """Find the rates by regression, and have the server refine as many constants as it allows.

    Returns the hypotheses that were accepted, and the equations with the regression's own numbers.
    """
    observation, values = episode.observation, trajectories(episode.observation, episode.log)
    rates = []
    for name in observation.available_outputs:
        if name not in values:
            rates.append(linear_observable(name, values, episode.log))
            continue
        regression = IntegralRegression(values[name], values[TIME], observation.noise)
        terms = (
            regression.best_terms(libraries(observation, values)) if is_sparse else [*monomials(values, 1)]
        )
        rates.append(list(zip(regression.coefficients(terms), terms, strict=True)))
    guesses: dict[str, float] = {}

    def as_free_constant(value: float) -> str:
        if len(guesses) == MAX_CONSTANTS:
            return f"{value:.6g}"
        guesses[name := f"k_{len(guesses)}"] = float(f"{value:.6g}")
        return name

    def sides(written: Callable[[float], str]) -> dict[str, str]:
        def term(value: float, each: LibraryTerm) -> str:
            return f"{written(value)}*{each.text.format(each.constant and written(each.constant))}"

        sums = (" + ".join(term(*each) for each in rate) for rate in rates)
        return dict(zip(observation.metadata["left_sides"], sums, strict=True))

    numbers = sides("{:.6g}".format)
    may_fit = observation.metadata.get("fit")
    found = try_hypothesis(episode, sides(as_free_constant), constants=guesses) if may_fit else []
    return found or try_hypothesis(episode, numbers), numbers


@dataclass(frozen=True)
class RateFitter:
    """A player that fits either a linear system or, if `is_sparse`, a sparse choice of nonlinear terms."""

    name: str
    is_sparse: bool
    method: str
    needs = ("motion",)

    def play(self, env: Environment, observation: Observation) -> Verdict:
        episode = ActiveEpisode(env, observation)
        form = episode.given_form if observation.metadata.get("fit") else None
        given_form = form if form and len(form.constants) <= MAX_CONSTANTS else None
        survey(episode, 1.0 if given_form else SHORT_RUNS)
        if not episode.log:
            return submit_best(
                episode, [], dict.fromkeys(observation.metadata["left_sides"], "0"), "no motion"
            )
        if given_form and (found := fit_given_form(episode, given_form)):
            return submit_best(episode, found, {}, "the form that it was told")
        return submit_best(episode, *_fit_library(episode, self.is_sparse), self.method)


PLAYERS = (
    RateFitter("linear_system", is_sparse=False, method="a linear system"),
    RateFitter("integral_sindy", is_sparse=True, method="a sparse choice of terms"),
)
