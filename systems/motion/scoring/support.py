"""Fits the law's own form to an episode's runs, to show whether they were enough to recover it."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ....equations import Num, substitute
from ....models import Experiment, Observation
from ...evidence import Support
from ...instruments import Instrument
from ...kind import Fitted, kind_of
from ...system import Log
from ...weights import stated_deviations
from ...world import World


def support(
    world: World[Any],
    opening: Observation,
    log: Sequence[Experiment],
    fit: Callable[[Any, Mapping[str, float], Log, Instrument], Fitted],
) -> Support:
    """For a law of differential equations, which has `sides` and `with_constants`."""
    law, instrument = world.law, world.instrument_at(opening.noise / world.noise if world.noise else 1.0)
    kind, probes = kind_of(world), [row.inputs for row in log]
    readings = [kind.reading_in(world.apparatus, row) for row in log]
    values = [value for each in readings for value in each]
    errors: dict[str, float | None] = dict.fromkeys(law.constants)
    fitted, chi_square = law.with_constants(dict.fromkeys(law.constants, 0.0)), 0.0
    if log:
        found = fit(law, law.constants, (probes, readings), instrument)
        fitted, errors = law.with_constants(found["constants"]), found["errors"]
        misses = values - np.concatenate(fitted.at_each(probes))
        chi_square = float(((misses / np.maximum(stated_deviations(instrument, values), 1e-100)) ** 2).sum())
    measured, numbers = (
        kind.measure(world, fitted),
        {name: Num(each) for name, each in fitted.constants.items()},
    )
    return Support(
        form=law.form(world.outputs).equations,
        constants=dict(fitted.constants),
        errors={name: math.inf if error is None else error for name, error in errors.items()},
        trees=tuple(substitute(each, numbers) for each in law.sides.values()),
        chi_square=chi_square,
        dof=max(0, len(values) - len(errors)),
        undetermined=[name for name, error in errors.items() if error is None],
        r2=measured.r2,
        extrapolation_error=measured.extrapolation_error,
        would_recover=measured.is_close,
    )
