"""What a report shows of one episode, and the reason that it gives for the outcome."""

import math
from contextlib import suppress
from typing import Any, Literal, TypeAlias

from ..equations import Names
from ..errors import MistakeError, OptionsError
from ..models import Hypothesis, Observation, Result
from ..universes import Registry, World
from ..universes.sampling import Instruments
from .report_curves import Trees, compare, read_fields, typeset
from .support import Support, readings_support
from .transcripts import Step, Transcript

Outcome: TypeAlias = Literal["recovered", "lucky", "missed", "thin", "failed", "unfinished", "outage"]
OUTCOMES: dict[Outcome, tuple[str, str]] = {
    "recovered": ("Recovered", "The claim is close to the law, inside and beyond the probed range."),
    "lucky": ("Lucky", "Recovered, although the law's own form fitted to these readings would not be."),
    "missed": ("Wrong inference", "The readings were enough for someone who knew the law's form."),
    "thin": ("Too little evidence", "Even given the law's form, these readings do not pin it down."),
    "failed": ("Not recovered", "Without the world, the report cannot say whether the readings were enough."),
    "unfinished": ("Never submitted", "The agent stopped, or its steps ran out."),
    "outage": ("Outage", "A server or a model did not answer. The episode counts in no figure."),
}


def world_of(transcript: Transcript, registry: Registry) -> World | str:
    """The world that was played, or why it cannot be made here."""
    if transcript.secret_fingerprint != registry.fingerprint:
        return "It was played with another secret."
    try:
        world = registry.world(transcript.options)
    except OptionsError as error:
        return f"Its world cannot be made here. {error}"
    opening = transcript.opening
    if opening and (_names(opening) != world.names or not _gives_readings(world, opening.noise, transcript)):
        return "The world of that name here does not give these readings."
    return world


def _names(opening: Observation) -> Names:
    return Names(tuple(opening.available_inputs), tuple(opening.available_outputs))


def _gives_readings(world: World, noise: float, transcript: Transcript) -> bool:
    names, instruments = world.names, Instruments(world, noise)
    for row in transcript.experiments:
        fresh = instruments.read({name: row.inputs[name] for name in names.inputs})
        for name, value in zip(names.outputs, fresh, strict=True):
            if not math.isclose(row.outputs[name], value, rel_tol=1e-9, abs_tol=noise / 50):
                return False
    return True


def _outcome(result: Result, has_world: bool, support: Support | None) -> Outcome:
    if not result.submitted:
        return "unfinished"
    if not has_world:
        return "recovered" if result.recovered else "failed"
    if support is None or not support.would_recover:
        return "lucky" if result.recovered else "thin"
    if result.recovered:
        return "recovered"
    return "thin" if support.undetermined else "missed"


def _typeset(names: Names, equation: str | None, secondary: str | None = None) -> list[dict[str, Any]]:
    fields = {"equation": equation, "equation_secondary": secondary}
    try:
        trees = read_fields(names, {name: text for name, text in fields.items() if text})
    except MistakeError:
        texts = zip(names.outputs, fields.values(), strict=False)
        return [{"output": output, "read_as": text} for output, text in texts if text]
    return [each.model_dump() for each in typeset(trees)]


def _support(names: Names, support: Support) -> dict[str, Any]:
    with_constants = Names((*names.inputs, *support.constants), names.outputs)
    return {
        "form": _typeset(with_constants, *support.form.values()),
        "constants": [(name, value, support.errors[name]) for name, value in support.constants.items()],
        "chi_square": support.chi_square,
        "dof": max(0, support.dof),
        "undetermined": support.undetermined,
        "extrapolation_error": support.extrapolation_error,
        "would_recover": support.would_recover,
    }


def _hypothesis(names: Names, hypothesis: Hypothesis) -> dict[str, Any]:
    equations = _typeset(names, hypothesis.read_as, hypothesis.read_as_secondary)
    return {"id": hypothesis.id, "fit": hypothesis.fit.model_dump(), "equations": equations}


def _step(names: Names, step: Step) -> dict[str, Any]:
    shown = step.model_dump(exclude={"hypothesis", "message", "reward"}, exclude_defaults=True)
    return shown | {"hypothesis": _hypothesis(names, step.hypothesis)} if step.hypothesis else shown


def _law(names: Names, result: Result, world: World | str) -> Trees | None:
    if isinstance(world, World):
        return dict(zip(names.outputs, world.law.trees, strict=True))
    if result.law and not result.secret_fingerprint:
        with suppress(MistakeError):
            return read_fields(names, result.law)
    return None


def describe(transcript: Transcript, registry: Registry) -> tuple[Outcome, dict[str, Any]]:
    """The outcome, and the episode's page as data. `registry` has no secret."""
    opening, result = transcript.opening, transcript.result
    page: dict[str, Any] = {
        "outage": transcript.outage,
        "verdict": transcript.verdict and transcript.verdict.reason,
        "messages": [each.model_dump() for each in transcript.messages],
        "steps": [],
    }
    if opening is None:
        return "outage", page
    names = _names(opening)
    # A tool may have sorted the file's keys, so the order is taken from the list of names.
    ranges = {name: opening.input_ranges[name] for name in names.inputs}
    told = opening.model_dump(include={"description", "available_outputs"})
    page["opening"] = told | {"input_ranges": ranges}
    page["steps"] = [_step(names, step) for step in transcript.steps]
    if result is None:
        return "outage", page
    is_secret = transcript.secret_fingerprint or result.secret_fingerprint
    world = (
        "It was played with a secret, so the law is left out."
        if is_secret
        else world_of(transcript, registry)
    )
    has_world = isinstance(world, World)
    support = readings_support(transcript, registry) if has_world else None
    law = _law(names, result, world)
    comparison = compare(ranges, result.graded_ranges, names.outputs, result.claim, law)
    return _outcome(result, has_world, support), page | {
        "result": result.model_dump(exclude={"law", "claim"}),
        "message": transcript.steps[-1].message if transcript.steps else "",
        "comparison": comparison.model_dump(),
        "support": support and _support(names, support),
        "no_world": None if has_world else world,
    }
