"""What an agent is told about its world. Below the `full` prior, none of it depends on the law."""

from typing import Any

from ..actions.fields import READERS
from ..actions.table import USUAL_FIELDS
from ..graders.explanation import grading_rules, notes_rule, par_rule
from ..models import GRADING, MAX_BATCH, MAX_FITS, Form, ResetOptions
from ..systems import Apparatus, Input, Instrument, Output
from ..systems.dice import rounded
from ..universes.base import Rules
from .records import Opening


def _quantity(each: Input | Output) -> str:
    notes = ", ".join(note for note in (each.meaning, each.unit and f"in {each.unit}") if note)
    return f"{each.name} ({notes})" if notes else each.name


def _control(each: Input) -> str:
    return f"{_quantity(each)} {each.description}{' on a log scale' if each.is_log else ''}"


def _error_rules(apparatus: Apparatus, instrument: Instrument) -> str:
    """The sentences on how log scales and relative noise change the grade."""
    relative = apparatus.kind.relative_error_rule if "relative" in instrument.facts else ""
    is_log = any(each.is_log for each in apparatus.inputs)
    decades = apparatus.kind.log_scale_rule if is_log else ""
    return " ".join(filter(None, (relative, decades)))


def _form_sentence(form: Form | None) -> str:
    if form is None:
        return ""
    laws = " and ".join(f"{name} = {text}" for name, text in form.equations.items())
    unknown = f", with unknown constants {', '.join(form.constants)}" if form.constants else ""
    return f" The law has the form {laws}{unknown}."


def _experiments(apparatus: Apparatus, instrument: Instrument, options: ResetOptions) -> str:
    if options.passive:
        return f"You can run no experiments. The readings below have {instrument.description}."
    return (
        f"Each run_experiment {apparatus.kind.experiment_rule} and returns a reading with "
        f"{instrument.description}. Its inputs may list up to {MAX_BATCH} experiments, at a step each."
    )


def _hypotheses(apparatus: Apparatus, options: ResetOptions) -> str:
    text = "form_hypothesis and revise_hypothesis show how an equation fits your readings."
    if not options.fit:
        return text
    return (
        f'{text} With "constants": ["a", "b"], or starting guesses as {{"a": 2}}, they fit up to '
        f"{apparatus.kind.max_constants} such names for you, in at most {MAX_FITS} fits; submit the result "
        'by hypothesis_id. "experiments": [1, 2, 5] fits only those, counted from 1.'
    )


def _description(
    task: Rules, apparatus: Apparatus, instrument: Instrument, told_of_law: str, options: ResetOptions
) -> str:
    inputs = ", ".join(map(_control, apparatus.inputs))
    outputs = " and ".join(map(_quantity, apparatus.outputs))
    has_limit = apparatus.max_probes and not options.passive
    limit = f", at most {apparatus.max_probes} of them experiments" if has_limit else ""
    sentences = (
        apparatus.setting,
        apparatus.kind.question(apparatus, inputs, outputs) + told_of_law,
        _experiments(apparatus, instrument, options),
        _hypotheses(apparatus, options),
        f"flag_observation records what you notice; {notes_rule(task)}.",
        f"{apparatus.kind.how_to_submit(apparatus)}, with numbers for all constants.",
        grading_rules(task, apparatus),
        _error_rules(apparatus, instrument),
        f"Every action takes one of your {apparatus.max_steps} steps{limit}.",
        "" if options.passive else par_rule(task, apparatus),
    )
    return " ".join(filter(None, sentences))


def offered_fields(apparatus: Apparatus, options: ResetOptions) -> list[str]:
    """The fields of actions that the episode reads."""
    fields = [*USUAL_FIELDS, *(["constants", "experiments"] if options.fit else []), "confidence"]
    return [name for name in fields if name not in apparatus.kind.ignored_fields]


def briefing(opening: Opening, instrument: Instrument, offered: list[str]) -> dict[str, Any]:
    """The fields of an observation that never change within an episode."""
    task, world, options = opening.rules, opening.world, opening.options
    apparatus, prior = world.apparatus, options.prior
    form = world.law.form(apparatus.outputs) if prior == "full" else None
    hint = f" {world.hint}" if world.hint and prior != "none" else ""
    metadata: dict[str, Any] = {"prior": prior, "par": apparatus.par, **apparatus.given}
    metadata |= apparatus.kind.metadata(apparatus)
    quantities: tuple[Input | Output, ...] = (*apparatus.inputs, *apparatus.outputs)
    if any(each.unit or each.meaning for each in quantities):
        metadata["quantities"] = {
            each.name: {"unit": each.unit, "meaning": each.meaning} for each in quantities
        }
    if apparatus.parameters:
        metadata["parameters"] = dict(apparatus.parameters)
    if apparatus.scales:
        metadata["inputs"] = apparatus.scales
    if instrument.facts:
        metadata["instrument"] = instrument.facts
    if form:
        metadata["form"] = form.model_dump()
    metadata["ignored"] = opening.ignored
    metadata |= {"grading": GRADING, "fit": options.fit, "passive": options.passive}
    metadata["unused_fields"] = [name for name in READERS if name not in offered]
    return {
        "task_id": task.id,
        "universe_name": task.name,
        "difficulty": task.difficulty,
        "description": _description(task, apparatus, instrument, hint + _form_sentence(form), options),
        "available_inputs": apparatus.names.inputs,
        "available_outputs": apparatus.names.outputs,
        "input_ranges": apparatus.ranges,
        "noise": rounded(world.noise * options.noise, 12),
        "metadata": metadata,
    }
