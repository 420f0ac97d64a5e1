"""Two players that reason alike. One follows the archive's clues, and one fixes its probes in advance."""

import numpy as np

from ...environment import Environment
from ...fitting import designs
from ...models import Observation
from ..base import Player, Verdict
from ..bench import Bench
from .investigation import Investigation
from .pursuit import Pursuit


class ClueFollower(Player):
    name = "clue_follower"
    needs = ("anomaly",)

    # Most guesses overflow or are undefined somewhere, which only costs them their place.
    @np.errstate(all="ignore")
    def play(self, env: Environment, observation: Observation) -> Verdict:
        bench = Bench(env, observation)
        investigation = Pursuit(bench)
        if bench.probes_left:
            investigation.follow_clues(observation.metadata["par"])
        else:
            investigation.muse()
        return investigation.conclude()


class FixedSurvey(Player):
    name = "fixed_survey"
    needs = ("anomaly",)

    @np.errstate(all="ignore")
    def play(self, env: Environment, observation: Observation) -> Verdict:
        bench = Bench(env, observation)
        if bench.probes_left:
            bench.probe_shares(designs.spread(bench.inputs, bench.probes_left))
        investigation = Investigation(bench)
        investigation.muse()
        return investigation.conclude()


PLAYERS = (ClueFollower(), FixedSurvey())
