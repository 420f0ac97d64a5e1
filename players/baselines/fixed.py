"""Players that fix their probes in advance, spend the whole budget, and fit once."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from ...environment import Environment
from ...fitting import designs
from ...fitting.forms import FormFit, allowing_for_glitches, best_fit
from ...fitting.readings import Readings
from ...models import Form, Observation
from ..base import Verdict
from ..bench import Bench
from ..verdicts import conclude, give_up
from .monomials import Powers, fit_terms, fractional_power, polynomial_terms, sparse_terms, untested_input


class Finding(NamedTuple):
    fit: FormFit
    method: str
    objection: str | None = None


def _of_terms(terms: list[list[Powers]], readings: Readings, method: str) -> Finding:
    untested = next(filter(None, (untested_input(each, readings) for each in terms)), None)
    objection = untested and f"it has as many powers of {untested} as there are settings to test them on"
    return Finding(fit_terms(terms, readings), method, objection)


def _polynomial(readings: Readings, family: list[Form]) -> Finding:
    terms = [polynomial_terms(readings, output) for output in range(len(readings.y))]
    degree = max(sum(powers) for each in terms for powers in each)
    return _of_terms(terms, readings, f"a polynomial of degree {degree}")


def _least_squares(readings: Readings, family: list[Form]) -> Finding:
    return Finding(best_fit(family, readings), "the public family") if family else _polynomial(readings, [])


def _sparse(readings: Readings, family: list[Form]) -> Finding:
    terms = [sparse_terms(readings, output) for output in range(len(readings.y))]
    finding = _of_terms(terms, readings, "a sparse sum of whole powers")
    for output, chosen in enumerate(terms if finding.fit.agrees_with_noise else []):
        if found := fractional_power(chosen, readings, output):
            objection = "fewer terms fit as well with {} to the power {:.3g}, which the library lacks"
            return finding._replace(objection=objection.format(*found))
    return finding


def _grid(bench: Bench) -> None:
    bench.probe_shares(designs.grid(bench.inputs, bench.probes_left))


def _spread(bench: Bench) -> None:
    bench.probe_shares(designs.spread(bench.inputs, bench.probes_left))


def _random(bench: Bench) -> None:
    # The first reading seeds the other probes, so they differ from world to world and a run still repeats.
    for count in (1, bench.probes_left):
        key = repr(bench.readings.y.tolist())
        bench.probe_shares(designs.scattered(bench.inputs, count, key))


@dataclass(frozen=True)
class Baseline:
    name: str
    design: Callable[[Bench], None]
    method: Callable[[Readings, list[Form]], Finding]
    uses_told_form: bool = True
    settings: ClassVar[Mapping[str, Any]] = {}
    is_remote = False
    needs = ("formula",)

    def play(self, env: Environment, observation: Observation) -> Verdict:
        bench = Bench(env, observation)
        if bench.probes_left:
            self.design(bench)
        if not len(bench.readings):
            return give_up(bench)
        if bench.told and self.uses_told_form:
            finding = Finding(best_fit([bench.told], bench.readings), "the form that it was told")
        else:
            family = [
                form for task in env.tasks() if task.task_id == observation.task_id for form in task.family
            ]
            finding = self.method(bench.readings, family)
        return conclude(bench, *finding._replace(fit=allowing_for_glitches(finding.fit)))


PLAYERS = (
    Baseline("grid_lsq", _grid, _least_squares),
    Baseline("random_lsq", _random, _least_squares),
    Baseline("grid_sindy", _grid, _sparse),
    Baseline("polynomial", _spread, _polynomial, uses_told_form=False),
)
