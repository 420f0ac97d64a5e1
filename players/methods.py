"""The agent that is named `scientist`: for each kind of task, the adaptive player that suits it."""

from collections.abc import Mapping

from ..environment import Environment
from ..models import Observation
from .anomaly.players import ClueFollower
from .base import Player, Verdict
from .motion.baselines import INTEGRAL_SINDY
from .scientist.inquiry import Scientist

METHODS: Mapping[str, Player] = {
    "formula": Scientist(),
    "anomaly": ClueFollower(),
    "motion": INTEGRAL_SINDY,
}
"""By what a task offers."""


class Generalist(Player):
    name = "scientist"
    needs = (" or ".join(METHODS),)

    def play(self, env: Environment, observation: Observation) -> Verdict:
        offers = [each for task in env.tasks() if task.task_id == observation.task_id for each in task.offers]
        method = next((METHODS[each] for each in offers if each in METHODS), Scientist())
        return method.play(env, observation)


PLAYERS = (Generalist(),)
