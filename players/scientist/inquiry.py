"""An adaptive player with no model: it probes, theorises, tests its best law, and stops when it is sure."""

from itertools import islice

import numpy as np

from ...environment import Environment
from ...fitting import designs
from ...fitting.forms import FormFit, fit_trees, robustly
from ...fitting.optimum import Effort
from ...fitting.readings import Readings
from ...models import Observation
from ..base import Player, Verdict
from ..bench import Bench
from ..verdicts import conclude, give_up
from .insights import insights
from .planning import Planner, local_prediction
from .theorists import Searching, Theorist, Told

_EFFORT = 120  # turns of the search in a whole episode
_OPENING = 0.6  # of par, spread evenly before any law is tried
_LEAST_EFFORT = 3
_CONFIRMATIONS = 3
_WELL_TESTED = 12  # readings beyond its constants, which excuse a law from tests that would pass par
_SURPRISE = 3.5  # standard deviations
_RISK_WITHIN_PAR, _RISK_PAST_PAR = 0.005, 0.03  # a probe past par costs points, so more doubt is borne
_MOST_PROBES = 120  # whatever the budget: more would slow the search and not help it
_TRUST_IN_A_MISFIT = 0.05  # a law that the readings contradict is seldom close beyond them
_MOST_FLAGS = 4
_MOST_HYPOTHESES = 5


def _foresaw(fit: FormFit, readings: Readings) -> bool:
    """Whether a law that fitted went on to predict the newest reading."""
    values, variances, units = local_prediction(fit, readings.x[:, -1:])
    misses = np.abs(readings.y[:, -1:] / fit.readings.sigma[:, None] / units - values)
    return fit.agrees_with_noise and bool((misses < _SURPRISE * np.sqrt(1 + variances)).all())


class _Inquiry:
    """One episode, from its first readings on."""

    def __init__(self, bench: Bench, par: int) -> None:
        self._bench = bench
        self._theorist: Theorist = Told(bench.told) if bench.told else Searching()
        self._planner = Planner(bench.readings)
        self._par = par
        self._effort = _EFFORT
        self._stated: list[FormFit] = []
        self._confirmed = 0
        self._glitches: list[int] = []
        self._is_exhausted = False
        """Whether it has read every setting that there is, and a repeat tells nothing."""

    @property
    def _probes_left(self) -> int:
        bench = self._bench
        return max(0, min(bench.probes_left, _MOST_PROBES - len(bench.readings) - bench.blind.shape[1]))

    def _milestones(self) -> list[int]:
        """The numbers of readings still to come at which a search that has found nothing tries again."""
        taken, par = len(self._bench.readings), self._par
        last = taken + self._probes_left
        marks = {round(0.8 * par), par - 1, (par + last) // 2, last - _CONFIRMATIONS}
        return sorted({mark for mark in marks if taken + 1 < mark < last} | ({last} - {taken}))

    def _think(self) -> FormFit:
        share = self._effort // max(1, len(self._milestones()))
        readings = self._bench.readings
        for _ in range(2):
            fit, spent = self._theorist.think(readings.without(self._glitches), max(_LEAST_EFFORT, share))
            self._effort -= spent
            if not readings.instrument.get("glitches"):
                break
            # Each is judged anew, since a reading that a poor law could not explain may be sound.
            before, whole = (
                self._glitches,
                fit_trees(fit.templates, readings, fit.constants, Effort(rounds=0)),
            )
            self._glitches = robustly(whole)[1]
            if self._glitches == before:
                break
        return fit

    def _state(self, fit: FormFit) -> None:
        """Put a new form on record, if that takes no step that an experiment is likely to need."""
        bench, stated = self._bench, self._stated
        if stated and stated[-1].templates == fit.templates:
            return
        room = _MOST_HYPOTHESES if fit.agrees_with_noise else 1
        if len(stated) < room and bench.spare_steps > max(0, self._par - len(bench.readings)) + 2:
            kind = "revise_hypothesis" if stated else "form_hypothesis"
            bench.act(kind, hypothesis_id="law", **bench.equations(fit.trees))
            if not bench.observation.error:
                stated.append(fit)

    def _objection(self, fit: FormFit) -> str | None:
        if not fit.agrees_with_noise:
            return "no law that it found explains the readings"
        if self._planner.open_bracket(fit):
            return "the threshold is not pinned down"
        if self._planner.second_looks(fit).size:
            return "it rests on single readings, which may be glitches"
        is_past_par = len(fit.readings) >= self._par
        is_excused = is_past_par and fit.dof >= _WELL_TESTED * len(fit.templates)
        if self._confirmed < _CONFIRMATIONS and not is_excused:
            return "too few new readings have tested it"
        if self._planner.risk(fit, self._theorist) > (_RISK_PAST_PAR if is_past_par else _RISK_WITHIN_PAR):
            return "the laws that fit the readings still differ beyond the ranges"
        return None

    def _confidence(self, fit: FormFit) -> float:
        trust = 1.0 if fit.agrees_with_noise else _TRUST_IN_A_MISFIT
        return round(trust * (1 - self._planner.risk(fit, self._theorist)), 2)

    def _experiment(self, fit: FormFit) -> None:
        bench, planner = self._bench, self._planner
        bracket = planner.open_bracket(fit)
        points = planner.bisection(fit, bracket) if bracket and fit.agrees_with_noise else None
        if (doubted := planner.second_looks(fit)).size:
            points = doubted[:, :1]
        if points is None or (points == bench.blind).all(axis=0).any():
            count = 1 if fit.agrees_with_noise else self._milestones()[0] - len(bench.readings)
            points = planner.probes(fit, self._theorist, count, bench.blind)
        taken = len(bench.readings)
        bench.probe(points)
        if len(bench.readings) > taken:
            self._confirmed = self._confirmed + 1 if _foresaw(fit, bench.readings) else 0
        elif not bench.observation.error and all(each.is_discrete for each in bench.readings.axes):
            self._is_exhausted = True

    # Most candidate laws overflow or are undefined somewhere, which only costs them their place.
    @np.errstate(all="ignore")
    def run(self) -> Verdict:
        bench = self._bench
        fit = self._think()
        while (objection := self._objection(fit)) and self._probes_left and not self._is_exhausted:
            self._state(fit)
            self._experiment(fit)
            fit = self._think()
        if not objection:
            for text, insight in islice(insights(fit), min(_MOST_FLAGS, bench.spare_steps)):
                bench.act("flag_observation", observation_text=text, insight=insight.model_dump())
        method = "the form that it was told" if bench.told else "the best law that it found"
        return conclude(bench, fit, method, objection, self._confidence(fit))


class Scientist(Player):
    name = "scientist"
    needs = ("formula",)

    def play(self, env: Environment, observation: Observation) -> Verdict:
        bench = Bench(env, observation)
        par = min(int(observation.metadata["par"]), 2 * _MOST_PROBES // 3)
        opening = min(bench.probes_left, max(bench.inputs + 3, round(_OPENING * par)) - len(bench.readings))
        if opening > 0:
            bench.probe_shares(designs.spread(bench.inputs, opening))
        return _Inquiry(bench, par).run() if len(bench.readings) else give_up(bench)
