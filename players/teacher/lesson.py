"""The teacher's method: vary each input alone, fit a sum, test it on joint settings, revise, and submit."""

from collections import Counter
from typing import Any

from ...environment import Environment
from ...errors import OptionsError
from ...fitting import designs
from ...models import MAX_BATCH, MAX_CONSTANTS, MAX_FITS, Observation
from ..base import Player, Verdict
from ..bench import Bench
from .forms import Idea, Proposal, Spelling, Trend, curves_in, sum_of
from .review import FormReview
from .sweeps import Sweep, impression
from .working import shown

_SWEPT = 0.6  # of par
_FITS_AFTER_THE_TEST = 4
_WELL_TESTED = 2  # readings beyond the constants


class _Lesson:
    def __init__(self, env: Environment, observation: Observation) -> None:
        self._bench = bench = Bench(env, observation)
        self._inputs, self._outputs = observation.available_inputs, observation.available_outputs
        self._par: int = observation.metadata["par"]
        count = 1 + min(7, max(4, int(_SWEPT * self._par / bench.inputs)))
        self._sweeps = [Sweep.along(axis, count) for axis in bench.readings.axes]
        self._rest = {sweep.axis.name: sweep.settings[0] for sweep in self._sweeps}
        self._ideas: dict[tuple[str, str], list[Idea]] = {}
        self._tries: Counter[tuple[str, str]] = Counter()
        self._with_products: set[str] = set()
        self._is_tested = False
        self._reviews: list[FormReview] = []
        self._fits = 0
        self._thoughts: list[str] = []
        self._messages: list[dict[str, Any]] = []

    def _say(self, *sentences: str) -> None:
        self._thoughts += filter(None, sentences)

    def _act(self, action_type: str, **fields: Any) -> None:
        text, self._thoughts = " ".join(self._thoughts), []
        self._messages.append({"after_step": self._bench.observation.steps_used, "text": text})
        self._bench.act(action_type, **fields)

    def _probe(self, why: str, probes: list[dict[str, float]]) -> bool:
        # One step stays for a fit.
        room = min(MAX_BATCH, self._bench.probes_left, self._bench.spare_steps - 1)
        if not (probes := probes[: max(0, room)]):
            return False
        self._say(why)
        self._act("run_experiment", inputs=probes)
        return self._bench.observation.error is None

    def _varied(self, probe: dict[str, float]) -> list[str]:
        return [name for name in self._inputs if probe[name] != self._rest[name]]

    def _sweep(self) -> Proposal:
        curves: dict[str, dict[str, tuple[Trend, ...]]] = {output: {} for output in self._outputs}
        for sweep in self._sweeps:
            name, done = sweep.axis.name, [row.inputs for row in self._bench.log]
            probes = [self._rest | {name: setting} for setting in sorted(sweep.settings)]
            self._probe(f"I vary {name} alone.", [each for each in probes if each not in done])
            rows = [row for row in self._bench.log if self._varied(row.inputs) in ([], [name])]
            for output in self._outputs:
                readings = {row.inputs[name]: row.outputs[output] for row in rows}
                seen = impression(sweep, output, readings, self._bench.observation.noise)
                curves[output][name], self._ideas[output, name] = seen.curves, seen.next_ideas
                self._say(seen.words)
        return tuple(term for each in curves.items() for term in sum_of(*each, with_products=False))

    def _spelled(self, form: Proposal) -> Spelling:
        """The form, less its last terms if it has more constants than can be fitted."""
        most = max(len(self._outputs), min(MAX_CONSTANTS, len(self._bench.log) * len(self._outputs)))
        while len((spelling := Spelling(form, [*self._inputs, *self._outputs])).constants) > most:
            last = max(reversed(form), key=lambda term: len(term.factors))
            form = tuple(term for term in form if term != last)
        return spelling

    def _fit(self, form: Proposal) -> FormReview:
        spelling = self._spelled(form)
        is_first = not self._bench.observation.hypotheses
        self._act("form_hypothesis" if is_first else "revise_hypothesis", **spelling.fields())
        self._fits += 1
        seen = self._bench.observation
        self._reviews.append(review := FormReview(spelling, None if seen.error else seen.hypotheses[-1]))
        self._say(review.words)
        return review

    def _may_fit(self, reserve: int) -> bool:
        return min(MAX_FITS - self._fits, self._bench.spare_steps) > reserve

    def _worst(self, review: FormReview) -> tuple[list[str], list[str]]:
        """The outputs and the inputs to suspect first, by the largest residual."""
        if not (review.hypothesis and review.hypothesis.fit.residuals):
            return [], []
        miss = review.hypothesis.fit.residuals[0]
        probe = self._bench.log[miss.row].inputs
        where = ", ".join(f"{name} = {shown(setting)}" for name, setting in probe.items())
        self._say(f"The largest residual is at {where}.")
        return [miss.output], self._varied(probe)

    def _revised(self, review: FormReview) -> Proposal | None:
        """The next form to try in place of one that fails."""
        form, (outputs, inputs) = review.spelling.form, self._worst(review)
        for output in outputs or self._outputs:
            curves = curves_in(form, output, self._inputs)
            # A miss in one input's sweep points to that input. Otherwise they take turns.
            blamed = inputs if len(inputs) == 1 and not self._is_tested else []
            in_turn = sorted(self._inputs, key=lambda name: (self._tries[output, name], bool(curves[name])))
            suspects = [name for name in [*blamed, *in_turn] if self._ideas[output, name]]
            may_interact = self._is_tested and sum(map(bool, curves.values())) > 1
            if may_interact and output not in self._with_products:
                self._with_products.add(output)
                self._say("The inputs may interact, so I add their products.")
            elif suspects:
                idea = self._ideas[output, suspects[0]].pop(0)
                curves[suspects[0]] = idea.curves
                self._tries[output, suspects[0]] += 1
                self._say(f"I try {idea.words} in {suspects[0]}.")
            else:
                continue
            own = sum_of(output, curves, with_products=output in self._with_products)
            terms = (*own, *(term for term in form if term.output != output))
            return tuple(sorted(terms, key=lambda term: self._outputs.index(term.output)))
        return None

    def _best(self) -> FormReview:
        return min(self._reviews, key=lambda each: (max(1, each.misfit), len(each.spelling.constants)))

    def _search(self, form: Proposal, reserve: int) -> FormReview:
        review = self._fit(form)
        while not review.holds and self._may_fit(reserve) and (revised := self._revised(self._best())):
            review = self._fit(revised)
        return self._best()

    def _test(self, review: FormReview) -> None:
        """Spend the rest of par where no reading has been, and fit again."""
        count = min(MAX_BATCH, max(2, self._par - len(self._bench.log)))
        axes = self._bench.readings.axes
        # The ends of the ranges have been read. Lying between them, these are new settings of every input.
        unit = 0.05 + 0.9 * designs.spread(len(axes), count)
        probes = [
            {axis.name: axis.nearest(axis.at(share), 3) for axis, share in zip(axes, point, strict=True)}
            for point in unit.T.tolist()
        ]
        form, why = review.simpler(cautiously=False) if review.holds else (review.spelling.form, "")
        together = ", with the inputs varied together" if len(axes) > 1 else ""
        if self._may_fit(reserve=0):
            self._is_tested = self._probe(f"I take new readings to test it{together}.", probes)
        if self._is_tested:
            self._reviews.clear()
            self._say(why, "I fit all the readings.")
            self._search(form, reserve=1)

    def _tidy(self) -> None:
        cautiously = False
        while (best := self._best()).holds and self._may_fit(reserve=1):
            form, why = best.simpler(cautiously=cautiously)
            if any(form == each.spelling.form for each in self._reviews):
                return
            self._say(why)
            cautiously = not self._fit(form).holds or cautiously

    def _submit(self) -> Verdict:
        best = self._best()
        if best is not self._reviews[-1] and self._may_fit(reserve=0):
            self._say("I go back to the best form so far.")
            self._fit(best.spelling.form)
        last = self._reviews[-1]
        if not last.holds:
            confidence, reason = 0.3, "No form of mine explains the readings, so I doubt this one."
        elif self._is_tested and last.spare_readings >= _WELL_TESTED:
            confidence, reason = 0.95, "It explains new readings too, so I am confident."
        else:
            confidence, reason = 0.6, "Few readings have tested it, so I am unsure."
        self._say(reason)
        if hypotheses := self._bench.observation.hypotheses:
            self._act("submit", hypothesis_id=hypotheses[-1].id, confidence=confidence)
        return Verdict(claims_success=confidence > 0.9, reason=reason, extras={"messages": self._messages})

    def give(self) -> Verdict:
        form = self._sweep()
        self._say("I add these up, and let the fit find the numbers.")
        self._test(self._search(form, reserve=_FITS_AFTER_THE_TEST))
        self._tidy()
        return self._submit()


class Teacher(Player):
    """Its reasons are in the transcript's messages. It plays to be learned from, not to win."""

    name = "teacher"
    needs = ("formula",)

    def play(self, env: Environment, observation: Observation) -> Verdict:
        if not observation.metadata.get("fit") or observation.metadata.get("passive"):
            raise OptionsError("The teacher runs experiments and fits: play with fit on and passive off.")
        return _Lesson(env, observation).give()


PLAYERS = (Teacher(),)
