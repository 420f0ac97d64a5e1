"""World files with `variables`, which give a differential equation for each variable."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from ...equations import Array, Names, Node, substitute, variables
from ...errors import MistakeError
from ...models import stating
from ...systems import Input, Output, kind_of
from ...systems.dice import rounded
from ...systems.motion import MOTION
from ...systems.motion.scoring.runs import INSIDE, PARTS, RUNS, GradedRuns, graded_runs
from ...systems.motion.system.integrator import Tolerance
from ...systems.motion.system.law import DURATION, TIME, Motion
from .advice import on_noise
from .document import Document, Location, with_variants
from .equations import EquationBlueprint
from .schema import MAX_INPUTS, HiddenEntry, MeasuredEntry, MotionFile, ObservableEntry

_STEPS = 28
# The shortest run that is allowed and the longest that is graded, as multiples of the file's `duration`.
_SHORTEST, _FARTHEST = 0.05, 1.5
_TOLERANCES = (1e-8, 1e-10, 1e-12, 1e-14)
_NEGLIGIBLE = 0.01  # An error of integration under this share of the noise does not matter.
_MIN_RUNS = RUNS // 4


def _choices(document: Document, file: MotionFile) -> Iterator[list[Node]]:
    """Yield the trees that a seed picks from: for each term, rate, hidden variable's start and observable."""
    constants, moving = tuple(file.constants), (*file.variables, *file.inputs, TIME)

    def trees(texts: Iterable[tuple[Location, str]], known: tuple[str, ...]) -> list[Node]:
        return [document.equation(place, text, Names(known, (), constants)).tree for place, text in texts]

    for name, texts in file.terms.items():
        yield trees(((("terms", name, at), text) for at, text in enumerate(texts)), moving)
    for name, entry in file.variables.items():
        left = re.compile(rf"^\s*(?:d\s*{name}\s*/\s*d\s*{TIME}|{name}\s*')\s*=")
        rates = with_variants(("variables", name), "rate", entry.rate, entry.variants)
        yield trees(((place, left.sub("", text)) for place, text in rates), (*moving, *file.terms))
    for name, entry in file.variables.items():
        if isinstance(entry, HiddenEntry):
            yield trees([(("variables", name, "start"), entry.start)], ())
    for name, observable in file.observables.items():
        yield trees([(("observables", name), observable.value)], (*moving, *file.terms))


class MotionBlueprint(EquationBlueprint[Motion]):
    kind = MOTION
    samples = 4
    fit = True
    file: MotionFile
    _tolerance = _TOLERANCES[0]

    def __init__(self, document: Document) -> None:
        file = document.validated(MotionFile)
        sections = {
            name: getattr(file, name) for name in ("variables", "inputs", "terms", "constants", "observables")
        }
        document.check_names(sections, {TIME: "time", DURATION: "the length of a run"})
        measured = {name: each for name, each in file.variables.items() if isinstance(each, MeasuredEntry)}
        self._measured = list(measured)
        self._hidden = [name for name in file.variables if name not in measured]
        shortest, farthest = (rounded(share * file.duration, 12) for share in (_SHORTEST, _FARTHEST))
        inputs = [each.built(name) for name, each in (*measured.items(), *file.inputs.items())]
        inputs.append(Input(DURATION, shortest, file.duration, ((file.duration, farthest),)))
        read: list[tuple[str, MeasuredEntry | ObservableEntry]] = [
            *measured.items(),
            *file.observables.items(),
        ]
        outputs = tuple(Output(name, each.unit, each.meaning) for name, each in read)
        instrument = file.instrument(1.0)
        self._spans_decades = any(each.is_log for each in inputs) or bool(
            instrument and "relative" in instrument.facts
        )
        super().__init__(document, file, tuple(inputs), outputs, list(_choices(document, file)), _STEPS)

    def _prepare(self) -> None:
        if problem := self._unplayable():
            raise self.document.fault(("variables",), problem)
        self._tolerance = self._needed_tolerance()

    def _law(self, trees: tuple[Node, ...], constants: dict[str, float]) -> Motion:
        picked = iter(trees)
        terms = {name: next(picked) for name in self.file.terms}
        rates = {name: substitute(next(picked), terms) for name in self.file.variables}
        starts = {name: next(picked) for name in self._hidden}
        rates |= {name: substitute(next(picked), terms) for name in self.file.observables}
        used = {name for tree in (*rates.values(), *starts.values()) for name in variables(tree)}
        return Motion(
            {name: rates[name] for name in (*self._measured, *self.file.observables, *self._hidden)},
            starts,
            {name: value for name, value in constants.items() if name in used},
            Tolerance(self._tolerance, is_relative=self._spans_decades),
            observables=tuple(self.file.observables),
        )

    @cached_property
    def _sampled_runs(self) -> list[GradedRuns]:
        return [graded_runs(world) for world in self._noiseless_samples()]

    def sampled_values(self) -> list[Array]:
        inside = [each.truth[:, each.part(INSIDE)] for each in self._sampled_runs]
        return [values.ravel() for values in np.concatenate(inside, axis=1)]

    def _spreads(self) -> Iterable[float]:
        return (size for each in self._sampled_runs for size in each.sizes(each.part(INSIDE)).tolist())

    def _unplayable(self) -> str | None:
        if not self.outputs:
            return "at least one variable must not be hidden, or be part of an observable"
        if len(self.inputs) - 1 > MAX_INPUTS:
            return f"there may be {MAX_INPUTS} measured variables and inputs in all"
        for world in self._noiseless_samples():
            try:
                kind_of(world).read(world.apparatus, stating("submit", world.law.written(world.names)))
            except MistakeError as mistake:
                return f"no agent could submit this law: {mistake.message}"
        for inside, beyond in (map(len, map(each.part, PARTS)) for each in self._sampled_runs):
            if inside < _MIN_RUNS:
                return "almost no run from the ranges stays finite and can be followed, however short it is"
            if beyond < _MIN_RUNS:
                return "almost no run from beyond the ranges stays finite and can be followed; set `beyond`"
        return None

    @np.errstate(all="ignore")
    def _needed_tolerance(self) -> float:
        """The coarsest tolerance that a finer one would not improve on. Chaotic laws need a fine one."""
        law = self._noiseless_samples()[0].law
        points = {name: values[INSIDE] for name, values in self._sampled_runs[0].points.items()}
        points[DURATION] = np.full(RUNS, self.file.duration)

        def runs(tolerance: float) -> Array:
            return law.runs(points, replace(law.tolerance, error=tolerance))[: len(law.measured)]

        coarse = runs(_TOLERANCES[0])
        for tolerance, finer in pairwise(_TOLERANCES):
            fine = runs(finer)
            is_affordable = np.isfinite(fine).sum() >= np.isfinite(coarse).sum()
            if not (is_affordable and (np.abs(coarse - fine) > _NEGLIGIBLE * self.noise).any()):
                return tolerance
            coarse = fine
        return _TOLERANCES[-1]

    def advice(self) -> Iterator[str]:
        return on_noise(self)
