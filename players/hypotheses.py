"""For players that have the server fit their equations: forms hypotheses, and submits the best of them."""

import math
import random
from collections.abc import Mapping
from typing import Any

from ..fitting.solver import agrees
from ..models import MAX_FITS, Form, Hypothesis
from .active_episode import ActiveEpisode
from .base import Verdict

_KEEP_RATE = 0.6  # The chance that a restart keeps each constant of the best fit as its guess.
_FIT_CONFIDENCE, _MISFIT_CONFIDENCE = 0.95, 0.05  # Stated if the fit agrees with the noise, or does not.


def try_hypothesis(episode: ActiveEpisode, sides: Mapping[str, str], **fields: Any) -> list[Hypothesis]:
    """Form a hypothesis and return it in a list, which is empty if it is refused or no step can be spared."""
    if episode.spare_steps:
        episode.act("form_hypothesis", equation=dict(sides), **fields)
        return [] if episode.observation.error else episode.observation.hypotheses[-1:]
    return []


def _chi_square(hypothesis: Hypothesis) -> float:
    return math.inf if hypothesis.fit.chi_square is None else hypothesis.fit.chi_square


def _agrees(hypothesis: Hypothesis) -> bool:
    return agrees(_chi_square(hypothesis), hypothesis.fit.dof or 0)


def fit_given_form(episode: ActiveEpisode, form: Form) -> list[Hypothesis]:
    """Fit the given form, restarting with some constants unset until the fit agrees with the noise."""
    rng, guesses = random.Random(0), dict[str, float | None].fromkeys(form.constants)
    found: list[Hypothesis] = []
    for _ in range(MAX_FITS):
        found += try_hypothesis(episode, form.equations, constants=guesses)
        if not found or _agrees(best := min(found, key=_chi_square)) or not episode.observation.noise:
            break
        guesses = {
            name: each.value if rng.random() < _KEEP_RATE else None for name, each in best.constants.items()
        }
    return found


def submit_best(
    episode: ActiveEpisode, found: list[Hypothesis], sides: Mapping[str, str], method: str
) -> Verdict:
    """Submit the best hypothesis, or the untested equations `sides` if there is none."""
    best = min(found, key=_chi_square, default=None)
    is_sure = best is not None and _agrees(best)
    claim = {"hypothesis_id": best.id} if best else {"equation": dict(sides)}
    episode.act("submit", **claim, confidence=_FIT_CONFIDENCE if is_sure else _MISFIT_CONFIDENCE)
    if best is None:
        return Verdict(claims_success=False, reason=f"Submitted {method} untested.")
    figures = f"chi-square {_chi_square(best):.4g} on {best.fit.dof} degrees of freedom"
    finding = "agrees with the noise" if is_sure else "is more than noise explains"
    return Verdict(
        claims_success=is_sure,
        reason=f"Fitted {method}: {figures} {finding}.",
        extras={"chi_square": best.fit.chi_square, "dof": best.fit.dof},
    )
