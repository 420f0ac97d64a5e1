"""Builds the data of one episode's page in a report, and classifies why the episode succeeded or failed."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Literal, TypeAlias, cast

from ...equations import Names
from ...errors import MistakeError, OptionsError
from ...models import GRADING, Action, Hypothesis, Observation, Result
from ...systems import Apparatus, Kind, System, World, kind_of
from ...systems.evidence import Support
from ...systems.formula.kind import FORMULA
from ...systems.system import Typeset
from ...universes import Registry
from ..support import readings_support
from ..transcripts import Step, Transcript
from .probes import probe_of

Outcome: TypeAlias = Literal["recovered", "lucky", "missed", "thin", "failed", "unfinished", "outage"]
OUTCOMES: dict[Outcome, tuple[str, str]] = {
    "recovered": ("Recovered", "The claim is close to the law on everything that was held out."),
    "lucky": ("Lucky", "Recovered, although the law's own form fitted to these readings would not be."),
    "missed": ("Wrong inference", "The readings were enough for someone who knew the law's form."),
    "thin": ("Too little evidence", "Even given the law's form, these readings do not pin it down."),
    "failed": (
        "Not recovered",
        "Without a fit of the true law, the report cannot say if the readings were enough.",
    ),
    "unfinished": ("Never submitted", "The agent stopped, or its steps ran out."),
    "outage": (
        "Outage",
        "A server or a model did not answer, or the episode crashed. It counts in no figure.",
    ),
}
_SHOWN_METADATA = ("experiment", "archive")


def world_of(transcript: Transcript, registry: Registry) -> World | str:
    """The world that was played, or why it cannot be made here."""
    if transcript.secret_fingerprint != registry.fingerprint:
        return "It was played with another secret."
    options = transcript.resolved_options
    try:
        world = registry.world(options)
    except OptionsError as error:
        return f"Its world cannot be made here. {error}"
    task = registry.task(options.task_id, options.task_version)
    if transcript.task_fingerprint not in (None, registry.task_fingerprint(task)):
        return "Its task has been edited since."
    if transcript.opening and not _gives_readings(world, transcript.opening, transcript):
        return "The world of that name here does not give these readings."
    return world


def _gives_readings(world: World, opening: Observation, transcript: Transcript) -> bool:
    """Whether the world has the transcript's names, and would give its readings at its inputs."""
    if world.names != Names(tuple(opening.available_inputs), tuple(opening.available_outputs)):
        return False
    log = []
    for row in transcript.experiments:
        if (probe := probe_of(world.apparatus, row)) is None:
            return False
        log.append((probe, kind_of(world).reading_in(world.apparatus, row)))
    return world.gives(world.instrument_at(transcript.options.noise), log)


def _outcome(result: Result, can_fit: bool, support: Support | None) -> Outcome:
    """Classify by whether the claim, and a fit of the true form to the readings, recover the law."""
    if not result.submitted:
        return "unfinished"
    if not can_fit:
        return "recovered" if result.recovered else "failed"
    if support is None or not support.would_recover:
        return "lucky" if result.recovered else "thin"
    if result.recovered:
        return "recovered"
    return "thin" if support.undetermined else "missed"


def _read(apparatus: Apparatus, fields: Mapping[str, Any]) -> System | None:
    """Parse the fields of a submit, or return None if they cannot be parsed."""
    given = {name: value for name, value in fields.items() if value is not None}
    with suppress(MistakeError):
        system: System = apparatus.kind.read(apparatus, cast(Action, {**given, "action_type": "submit"}))
        return system
    return None


def _support_data(apparatus: Apparatus, support: Support) -> dict[str, Any]:
    in_unknowns = apparatus.with_unknowns(support.constants)
    form = apparatus.kind.reread(in_unknowns, support.form)
    return {
        "form": [each.model_dump() for each in form.typeset(in_unknowns.names)],
        "constants": {
            name: {"value": value, "error": support.errors[name]} for name, value in support.constants.items()
        },
        "chi_square": support.chi_square,
        "dof": max(0, support.dof),
        "undetermined": support.undetermined,
        "extrapolation_error": support.extrapolation_error,
        "would_recover": support.would_recover,
    }


def _hypothesis_data(apparatus: Apparatus, hypothesis: Hypothesis) -> dict[str, Any]:
    fields = {"equation": hypothesis.read_as, "equation_secondary": hypothesis.read_as_secondary}
    if claim := _read(apparatus, fields):
        equations = [each.model_dump() for each in claim.typeset(apparatus.names)]
    else:
        texts = zip(apparatus.names.outputs, fields.values(), strict=False)
        equations = [{"output": output, "read_as": text} for output, text in texts if text]
    return hypothesis.model_dump(include={"id", "fit", "constants"}) | {"equations": equations}


def _step_data(apparatus: Apparatus, step: Step) -> dict[str, Any]:
    shown = step.model_dump(exclude={"hypothesis", "message", "reward"}, exclude_defaults=True)
    return shown | {"hypothesis": _hypothesis_data(apparatus, step.hypothesis)} if step.hypothesis else shown


def _law(apparatus: Apparatus, result: Result, world: World | str) -> System | None:
    if isinstance(world, World):
        return world.law
    return _read(apparatus, result.law) if result.law and not result.secret_fingerprint else None


def _rubric(transcript: Transcript, registry: Registry) -> dict[str, float]:
    """The most that each component could give. It is empty if that episode's rules are not known here."""
    options = transcript.resolved_options
    with suppress(OptionsError):
        task = registry.task(options.task_id, options.task_version)
        is_same_task = transcript.task_fingerprint in (None, registry.task_fingerprint(task))
        if is_same_task and transcript.grading == GRADING:
            return dict(task.rules.rubric)
    return {}


def describe(transcript: Transcript, registry: Registry) -> tuple[Outcome, dict[str, Any]]:
    """Return the episode's outcome and the data of its page. `registry` must have no secret."""
    opening, result = transcript.opening, transcript.result
    page: dict[str, Any] = {
        "outage": transcript.outage,
        "verdict": transcript.verdict and transcript.verdict.reason,
        "messages": [each.model_dump() for each in transcript.messages],
        "steps": [],
    }
    if opening is None:
        return "outage", page
    # A tool may have sorted the file's keys, so the order is taken from the list of names.
    ranges = {name: opening.input_ranges[name] for name in opening.available_inputs}
    task = registry.tasks.get(transcript.options.task_id)
    # An unknown task is probably a world file that is not here. Its equations can still be shown as formulas.
    kind = task.kind if task else FORMULA
    apparatus = Apparatus.of(kind, ranges, opening.available_outputs, metadata=opening.metadata)
    told = opening.model_dump(include={"description", "available_outputs", "experiment_log"})
    metadata = {"inputs": apparatus.scales, **{name: opening.metadata.get(name) for name in _SHOWN_METADATA}}
    page["opening"] = told | {"input_ranges": ranges, "metadata": metadata}
    page["given"] = [Typeset.of(*each).model_dump() for each in kind.shorthands(apparatus).items()]
    page["steps"] = [_step_data(apparatus, step) for step in transcript.steps]
    if result is None:
        return "outage", page
    world: World | str = "It was played with a secret, so the law is left out."
    if not (transcript.secret_fingerprint or result.secret_fingerprint):
        world = world_of(transcript, registry)
    has_world = isinstance(world, World)
    support = readings_support(transcript, registry) if has_world else None
    law = _law(apparatus, result, world)
    comparison = kind.compare(apparatus, result.graded_ranges, result.claim, law)
    sketch = kind.sketch(apparatus, transcript.experiments, kind.reread(apparatus, result.claim))
    # A kind may fit an agent's hypotheses and yet have no fit of the law.
    has_support = kind.fits and type(kind).support is not Kind.support
    can_fit = has_world and has_support and bool(law and law.form(apparatus.outputs))
    return _outcome(result, can_fit, support), page | {
        "result": result.model_dump(exclude={"law", "claim"}),
        "rubric": _rubric(transcript, registry),
        "message": transcript.steps[-1].message if transcript.steps else "",
        "comparison": comparison.model_dump(),
        "sketch": [each.model_dump() for each in sketch],
        "support": support and _support_data(apparatus, support),
        "has_support": has_support,
        "can_fit": can_fit,
        "no_world": None if has_world else world,
    }
