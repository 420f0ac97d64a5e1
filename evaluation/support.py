"""What an episode's readings were worth: the law's form fitted to them, and the baselines on its world."""

from dataclasses import dataclass

from ..environment import ScienceEnvironment
from ..equations import Node, to_text
from ..graders import measure
from ..players import BASELINES, make_player
from ..players.fitting import fit_trees, read_form
from ..players.readings import Readings
from ..universes import Registry
from ..universes.base import THRESHOLD
from .recording import record_episode
from .replay import check_secret
from .transcripts import Transcript

_AS_GOOD = 4.0  # in chi-square


@dataclass(frozen=True)
class Support:
    """The best that someone who knew the law's form could have made of the agent's readings."""

    form: dict[str, str]
    """Each output's right side, in the names of `constants`."""
    constants: dict[str, float]
    errors: dict[str, float]
    """Standard errors, infinite where the readings say nothing."""
    trees: tuple[Node, ...]
    chi_square: float
    dof: int
    undetermined: list[str]
    """Constants that the readings leave open. With any, the held-out figures are those of one fit of many."""
    r2: float
    extrapolation_error: float | None
    would_recover: bool

    @property
    def equations(self) -> dict[str, str]:
        return {output: to_text(tree) for output, tree in zip(self.form, self.trees, strict=True)}


def readings_support(transcript: Transcript, registry: Registry) -> Support | None:
    """The fit to the transcript's readings as they are written, or None if it has none."""
    if not (transcript.opening and transcript.experiments):
        return None
    check_secret(transcript, registry)
    world = registry.world(transcript.options)
    law, form = world.law, world.law.form(world.outputs)
    readings = Readings.of(transcript.opening, transcript.experiments)
    trees = next(read_form(form, world.names))
    truth = {**law.constants, **({THRESHOLD: law.threshold.value} if law.threshold else {})}
    fit = fit_trees(trees, readings, truth)
    if fit.dof < 0 or fit.undetermined:
        # A start at the truth saves the search, but would leave an open constant at its true value.
        blind = fit_trees(trees, readings)
        fit = blind if blind.chi_square < fit.chi_square + _AS_GOOD else fit
    measured = measure(world, fit.trees)
    return Support(
        form=form.equations,
        constants=dict(fit.constants),
        errors=fit.errors,
        trees=fit.trees,
        chi_square=fit.chi_square,
        dof=fit.dof,
        undetermined=fit.undetermined,
        r2=measured.r2,
        extrapolation_error=measured.extrapolation_error,
        would_recover=measured.is_close,
    )


def baselines_on(transcript: Transcript, registry: Registry) -> list[Transcript]:
    """The three baselines on the transcript's world, with its noise and prior."""
    check_secret(transcript, registry)
    env = ScienceEnvironment(registry)
    return [record_episode(make_player(name), env, transcript.options) for name in BASELINES]
