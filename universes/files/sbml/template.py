"""Writes a world file to start from for an SBML model, with a duration that suits it."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from ....equations import Num, variables
from ....errors import WorldFileError
from ....systems.dice import rounded
from ....systems.motion.system.law import WORK
from ..document import Document, read_limited
from ..schema import suggested_id
from .blueprint import SbmlBlueprint, undisturbed_course
from .model import Model
from .source import MAX_BYTES

# The duration is a multiple of the time by which the median output has made most of its movement.
_SURVEYED_TIMES, _MOVED_SHARE, _DURATION_MULTIPLE = np.geomspace(1e-6, 1e7, 261), 0.9, 3.0


@np.errstate(all="ignore")
def _suggested_duration(blueprint: SbmlBlueprint) -> float:
    law = replace(blueprint.translation.law(blueprint.translation.constants, 1.0), work=WORK)
    initial = np.array([*law.conditions.initial.values()])[:, None]
    moved = np.nan_to_num(np.abs(undisturbed_course(law, _SURVEYED_TIMES) - initial), posinf=0.0)
    times = [_SURVEYED_TIMES[(row >= _MOVED_SHARE * row.max()).argmax()] for row in moved if row.max() > 0]
    return rounded(_DURATION_MULTIPLE * float(np.median(times or [1.0])), 1)


def starting_file(path: Path) -> str:
    """The YAML of a world file that is to be saved beside the model. Raises `WorldFileError`."""
    data = read_limited(path, MAX_BYTES)
    try:
        model = Model(data)
        rates = [*map(model.rate, model.variables), *map(model.value, model.derived)]
    except WorldFileError as error:
        raise WorldFileError(f"{path}: {error}.") from None
    head = f"id: {suggested_id(path)}\nsbml: {json.dumps(path.name, ensure_ascii=False)}\n"
    duration = _suggested_duration(SbmlBlueprint(Document(path, f"{head}duration: 1")))
    used = {name for rate in rates for name in variables(rate)}
    idle = [name for name in model.variables if name not in used and model.rate(name) == Num(0.0)]
    others = [name for name in (*model.variables, *model.derived) if name not in idle]
    return (
        f"{head}duration: {duration:g}  # The longest experiment, in the model's unit of time.\n"
        f"hidden: {json.dumps(idle if others else [])}  # Or any of {', '.join(others or idle)}.\n"
        f'observables: {{}}  # Further outputs, such as {{total: "{" + ".join((others or idle)[:2])}"}}.\n'
    )
