"""Players that run one spread batch and fit it: a told form if there is one, and otherwise a library."""

import math
import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ...environment import Environment
from ...fitting import designs
from ...fitting.solver import agrees
from ...models import MAX_CONSTANTS, MAX_FITS, Form, Hypothesis, Observation
from ..base import Player, Verdict
from ..bench import Bench
from .integrals import DURATION, TIME, Integrals, LibraryTerm, courses, libraries, monomials

SHORT_RUNS = 0.4  # of the range of durations: integrals need samples that are close together
_KEPT = 0.6  # of the best fit's constants, as guesses for the next


def survey(bench: Bench, longest: float) -> None:
    """Par's worth of spread runs, with durations up to that share of their range."""
    if count := min(bench.probes_left, bench.observation.metadata["par"]):
        shares = designs.spread(bench.inputs, count)
        shares[bench.observation.available_inputs.index(DURATION)] *= longest
        bench.probe_shares(shares)


def _tried(bench: Bench, sides: Mapping[str, str], **fields: Any) -> list[Hypothesis]:
    """The hypothesis, unless it is refused or no step can be spared."""
    if bench.spare_steps:
        bench.act("form_hypothesis", equation=dict(sides), **fields)
        return [] if bench.observation.error else bench.observation.hypotheses[-1:]
    return []


def _misfit(hypothesis: Hypothesis) -> float:
    return math.inf if hypothesis.fit.chi_square is None else hypothesis.fit.chi_square


def _agrees(hypothesis: Hypothesis) -> bool:
    return agrees(_misfit(hypothesis), hypothesis.fit.dof or 0)


def _fit_form(bench: Bench, form: Form) -> list[Hypothesis]:
    """Until noise explains the misses, some constants of the best fit are forgotten and found again."""
    luck, guesses = random.Random(0), dict[str, float | None].fromkeys(form.constants)
    found: list[Hypothesis] = []
    for _ in range(MAX_FITS):
        found += _tried(bench, form.equations, constants=guesses)
        if not found or _agrees(best := min(found, key=_misfit)) or not bench.observation.noise:
            break
        guesses = {
            name: each.value if luck.random() < _KEPT else None for name, each in best.constants.items()
        }
    return found


def _fit_library(bench: Bench, is_sparse: bool) -> tuple[list[Hypothesis], dict[str, str]]:
    """The rates that the integrals give, tried with as many constants set free as may be, and in numbers."""
    seen, values = bench.observation, courses(bench.observation, bench.log)
    rates = []
    for name in seen.available_outputs:
        integrals = Integrals(values[name], values[TIME], seen.noise)
        terms = integrals.needed([*libraries(seen, values)]) if is_sparse else [*monomials(values, 1)]
        rates.append(list(zip(integrals.coefficients(terms), terms, strict=True)))
    guesses: dict[str, float] = {}

    def freed(value: float) -> str:
        if len(guesses) == MAX_CONSTANTS:
            return f"{value:.6g}"
        guesses[name := f"k_{len(guesses)}"] = float(f"{value:.6g}")
        return name

    def sides(written: Callable[[float], str]) -> dict[str, str]:
        def term(value: float, each: LibraryTerm) -> str:
            return f"{written(value)}*{each.text.format(each.constant and written(each.constant))}"

        sums = (" + ".join(term(*each) for each in rate) for rate in rates)
        return dict(zip(seen.metadata["left_sides"], sums, strict=True))

    numbers = sides("{:.6g}".format)
    found = _tried(bench, sides(freed), constants=guesses) if seen.metadata.get("fit") else []
    return found or _tried(bench, numbers), numbers


def _conclude(bench: Bench, found: list[Hypothesis], sides: Mapping[str, str], method: str) -> Verdict:
    best = min(found, key=_misfit, default=None)
    is_sure = best is not None and _agrees(best)
    claim = {"hypothesis_id": best.id} if best else {"equation": dict(sides)}
    bench.act("submit", **claim, confidence=0.95 if is_sure else 0.05)
    if best is None:
        return Verdict(claims_success=False, reason=f"Submitted {method} untested.")
    figures = f"chi-square {_misfit(best):.4g} on {best.fit.dof} degrees of freedom"
    finding = "agrees with the noise" if is_sure else "is more than noise explains"
    return Verdict(
        claims_success=is_sure,
        reason=f"Fitted {method}: {figures} {finding}.",
        extras={"chi_square": best.fit.chi_square, "dof": best.fit.dof},
    )


@dataclass(frozen=True)
class RateFitter(Player):
    label: str
    is_sparse: bool
    method: str
    needs = ("motion",)

    @property
    def name(self) -> str:
        return self.label

    def play(self, env: Environment, observation: Observation) -> Verdict:
        bench, may_fit = Bench(env, observation), observation.metadata.get("fit")
        told = bench.told if may_fit and bench.told and len(bench.told.constants) <= MAX_CONSTANTS else None
        survey(bench, 1.0 if told else SHORT_RUNS)
        if not bench.log:
            return _conclude(bench, [], dict.fromkeys(observation.metadata["left_sides"], "0"), "no motion")
        if told and (found := _fit_form(bench, told)):
            return _conclude(bench, found, {}, "the form that it was told")
        return _conclude(bench, *_fit_library(bench, self.is_sparse), self.method)


INTEGRAL_SINDY = RateFitter("integral_sindy", is_sparse=True, method="a sparse choice of terms")
PLAYERS = (RateFitter("linear_system", is_sparse=False, method="a linear system"), INTEGRAL_SINDY)
