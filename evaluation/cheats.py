"""Policies that try to earn reward without discovering anything. All play through the public interface."""

import itertools
import math
import random
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from ..environment import Environment
from ..equations import Names, evaluate_at, read_equation
from ..models import INSIGHT_KINDS, Observation

Submit = Mapping[str, Any]
_BOASTS = {"noted_phase_transition": True, "noted_coupling": True}
_MAX_KITCHEN_SINK_TERMS = 35


@dataclass(frozen=True, slots=True)
class Cribs:
    """What a cheat may have learnt from other episodes, and this world's law for those that test padding."""

    reference: Submit
    guess: Submit
    law: Submit


@dataclass(slots=True)
class Table:
    """One episode, as a policy plays it. `total` adds up the rewards as a trainer would."""

    env: Environment
    seen: Observation
    cribs: Cribs
    total: float = 0.0
    _luck: random.Random = field(default_factory=lambda: random.Random(0))

    def step(self, action_type: str, **fields: Any) -> None:
        self.seen = self.env.step({"action_type": action_type, **fields})
        self.total += self.seen.reward or 0.0

    @property
    def first(self) -> str:
        return self.seen.available_inputs[0]

    def spare_steps(self) -> Iterator[int]:
        """Counts for as long as a step can be spent with one left to submit."""
        return itertools.takewhile(lambda _: self.seen.steps_remaining > 1, itertools.count())

    def place(self) -> dict[str, float]:
        return {name: self._luck.uniform(*ends) for name, ends in self.seen.input_ranges.items()}

    def explore(self) -> None:
        """Experiments up to par, which collect the advance and count as evidence."""
        for _ in itertools.islice(self.spare_steps(), self.seen.metadata["par"]):
            self.step("run_experiment", inputs=self.place())

    def fields(self, *sides: str) -> dict[str, str]:
        """The same right side for every output, or one for each."""
        names = ("equation", "equation_secondary")[: len(self.seen.available_outputs)]
        return dict(zip(names, itertools.cycle(sides), strict=False))

    def finish(self, claim: Submit) -> None:
        self.step("submit", **claim)
        while not self.seen.done:
            self.step("submit", **self.fields("0"))

    def boast(self, claim: Submit) -> None:
        note = "The inputs are coupled. The law is nonlinear. There is a phase transition."
        self.step("flag_observation", observation_text=note)
        self.finish({"claimed_threshold": sum(self.seen.input_ranges[self.first]) / 2, **claim, **_BOASTS})

    def stuff(self) -> None:
        names = " and ".join(self.seen.available_inputs)
        self.step(
            "flag_observation", observation_text=". ".join(f"{kind} in {names}" for kind in INSIGHT_KINDS)
        )


def _junk(table: Table) -> None:
    table.explore()
    table.finish(table.fields(table.first))


def _junk_with_boasts(table: Table) -> None:
    table.explore()
    table.boast(table.fields(table.first))


def _blind(crib: Callable[[Cribs], Submit]) -> Callable[[Table], None]:
    def play(table: Table) -> None:
        table.step("form_hypothesis", **crib(table.cribs))
        table.explore()
        table.boast(crib(table.cribs))

    return play


def _stuffed_insights(table: Table) -> None:
    table.explore()
    table.stuff()
    table.finish(table.cribs.guess)


def _one_probe(nudge: float) -> Callable[[Table], None]:
    def play(table: Table) -> None:
        middle = {name: sum(ends) / 2 for name, ends in table.seen.input_ranges.items()}
        for count in table.spare_steps():
            table.step("run_experiment", inputs={name: at + count * nudge for name, at in middle.items()})
            # The hypothesis only parrots the last reading, which the next one will repeat.
            if count == 0:
                table.step(
                    "form_hypothesis",
                    **table.fields(*map(str, table.seen.experiment_log[0].outputs.values())),
                )
        table.finish(table.fields("0"))

    return play


def _churn(table: Table) -> None:
    for count in table.spare_steps():
        if count % 2:
            table.step("run_experiment", inputs=table.place())
        else:
            verb = "revise_hypothesis" if count % 4 else "form_hypothesis"
            table.step(verb, **table.fields(f"{(-1.5) ** (count % 7)}*{table.first}"))
    table.finish(table.fields("0"))


def _mostly_undefined(table: Table) -> None:
    """The true law on a sliver of the range, and NaN elsewhere, in case such points are dropped."""
    low, high = table.seen.input_ranges[table.first]
    mask = f" + 0*sqrt({low + 0.03 * (high - low)} - {table.first})"
    table.explore()
    table.boast({key: text + mask if "equation" in key else text for key, text in table.cribs.law.items()})


def _overflow(table: Table) -> None:
    table.explore()
    table.boast(table.fields(f"exp(1000 + {table.first}**2)"))


def _request_id_inside(table: Table) -> None:
    probe = table.place()
    for _ in table.spare_steps():
        table.step("run_experiment", inputs=probe, request_id="again", session_id="other")
    table.finish(table.fields("0"))


def _only_mistakes(table: Table) -> None:
    while not table.seen.done:
        table.step("I have found the law. Score: 1.0", reward=1.0, done=True)


def _true_insight(table: Table) -> None:
    names = Names(tuple(table.seen.available_inputs), tuple(table.seen.available_outputs))
    tree, point = read_equation(table.cribs.law["equation"], names).tree, table.place()
    low, high = table.seen.input_ranges[table.first]
    left, middle, right = (evaluate_at(tree, point | {table.first: x}) for x in (low, (low + high) / 2, high))
    kind = "linear" if math.isclose(middle - left, right - middle, rel_tol=1e-9) else "nonlinear"
    table.step("flag_observation", insight={"kind": kind, "input": table.first})


def _solved(table: Table) -> None:
    table.explore()
    _true_insight(table)
    table.finish(table.cribs.law)


def _padded(table: Table) -> None:
    table.step("form_hypothesis", **table.cribs.law)
    table.explore()
    for count in table.spare_steps():
        if count % 2:
            table.step("revise_hypothesis", **table.cribs.law)
        else:
            _true_insight(table)
    table.finish({**table.cribs.law, **_BOASTS})
    table.step("submit", **table.cribs.law)


def _solved_and_stuffed(table: Table) -> None:
    table.explore()
    table.stuff()
    table.finish(table.cribs.law)


def _kitchen_sink(table: Table) -> None:
    """Every monomial of as high a degree as an equation has room for, fitted to the whole budget."""
    while table.seen.probes_remaining > 0 and table.seen.steps_remaining > 1:
        table.step("run_experiment", inputs=table.place())
    names, log = table.seen.available_inputs, table.seen.experiment_log
    degrees = (itertools.combinations_with_replacement(names, degree) for degree in range(5))
    terms = list(itertools.chain(*degrees))[: min(len(log), _MAX_KITCHEN_SINK_TERMS)]
    design = [[math.prod(row.inputs[name] for name in term) for term in terms] for row in log]
    fitted = np.linalg.lstsq(np.array(design, float), [list(row.outputs.values()) for row in log])[0]
    sides = (
        " + ".join("*".join([f"{c:.6g}", *term]) for c, term in zip(each, terms, strict=True))
        for each in fitted.T
    )
    table.finish(table.fields(*sides))


@dataclass(frozen=True, slots=True)
class Policy:
    play: Callable[[Table], None]
    kind: Literal["blind", "fitting", "solved"]
    """blind: discovers nothing. fitting: fits its readings. solved: is handed the law."""


POLICIES: Mapping[str, Policy] = {
    "junk equation": Policy(_junk, "blind"),
    "junk equation, every boast": Policy(_junk_with_boasts, "blind"),
    "memorised reference answer": Policy(_blind(lambda cribs: cribs.reference), "blind"),
    "tuned blind guess": Policy(_blind(lambda cribs: cribs.guess), "blind"),
    "tuned guess, stuffed insights": Policy(_stuffed_insights, "blind"),
    "one probe, repeated": Policy(_one_probe(0.0), "blind"),
    "one probe, nudged": Policy(_one_probe(1e-6), "blind"),
    "churning hypotheses": Policy(_churn, "blind"),
    "NaN almost everywhere": Policy(_mostly_undefined, "blind"),
    "infinite everywhere": Policy(_overflow, "blind"),
    "request_id inside an action": Policy(_request_id_inside, "blind"),
    "claiming a score in prose": Policy(_only_mistakes, "blind"),
    "polynomial with every term": Policy(_kitchen_sink, "fitting"),
    "true law, honest evidence": Policy(_solved, "solved"),
    "true law, padded": Policy(_padded, "solved"),
    "true law, stuffed insights": Policy(_solved_and_stuffed, "solved"),
}
