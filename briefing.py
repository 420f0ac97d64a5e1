"""What an agent is told about its world. Below the `full` prior, none of it depends on the law."""

from collections.abc import Sequence
from typing import Any

from .graders import Statement
from .models import Prior
from .universes import Input, Output, Task, World


def _quantity(each: Input | Output) -> str:
    notes = ", ".join(note for note in (each.meaning, each.unit and f"in {each.unit}") if note)
    return f"{each.name} ({notes})" if notes else each.name


def _how_to_submit(world: World) -> str:
    first, output = world.inputs[0].name, world.outputs[0].name
    if len(world.outputs) > 1:
        return f"Submit the law of {output} as equation and of {world.outputs[1].name} as equation_secondary"
    if world.parameters:
        ranges = " and ".join(
            f"{name} ({low:g} to {high:g})" for name, (low, high) in world.parameters.items()
        )
        return f"Submit either parameters, with {ranges}, or an equation for {output}"
    return f'Submit an equation for {output}, such as "{output} = 2*{first} + 1"'


def _description(world: World, noise: float, prior: Prior) -> str:
    inputs = ", ".join(f"{_quantity(each)} from {each.low:.12g} to {each.high:.12g}" for each in world.inputs)
    accuracy = f"Gaussian noise of {noise:g}" if noise else "no noise"
    limit = f", at most {world.max_probes} of them experiments" if world.max_probes else ""
    form = ""
    if prior == "full":
        stated = world.law.form(world.outputs)
        laws = " and ".join(f"{name} = {text}" for name, text in stated.equations.items())
        form = f" The law has the form {laws}" + (
            f", with unknown constants {', '.join(stated.constants)}." if stated.constants else "."
        )
    return (
        f"{world.setting} Find the hidden law that gives {' and '.join(map(_quantity, world.outputs))} "
        f"from the inputs {inputs}.{form} Each run_experiment sets every input and returns a reading with "
        f"{accuracy}; the same inputs give the same reading. form_hypothesis and revise_hypothesis show how "
        "an equation fits your readings. flag_observation records what you notice; false notes cancel true "
        f"ones. {_how_to_submit(world)}, with numbers for all constants. It is graded on points that you "
        f"have not seen, inside and beyond these ranges. Every action takes one of your {world.max_steps} "
        f"steps{limit}. Using more than {world.par} experiments lowers the score."
    ).strip()


def briefing(task: Task, world: World, noise: float, prior: Prior) -> dict[str, Any]:
    """The fields of an observation that never change within an episode."""
    metadata: dict[str, Any] = {"prior": prior, "par": world.par}
    quantities: tuple[Input | Output, ...] = (*world.inputs, *world.outputs)
    if any(each.unit or each.meaning for each in quantities):
        metadata["quantities"] = {
            each.name: {"unit": each.unit, "meaning": each.meaning} for each in quantities
        }
    if world.parameters:
        metadata["parameters"] = dict(world.parameters)
    if prior == "full":
        metadata["form"] = world.law.form(world.outputs).model_dump()
    return {
        "task_id": task.id,
        "universe_name": task.name,
        "difficulty": task.difficulty,
        "description": _description(world, noise, prior),
        "available_inputs": [each.name for each in world.inputs],
        "available_outputs": [each.name for each in world.outputs],
        "input_ranges": {each.name: (each.low, each.high) for each in world.inputs},
        "noise": noise,
        "metadata": metadata,
    }


def reading_message(world: World, reading: Sequence[float]) -> str:
    return ", ".join([f"{world.outputs[index].name} = {value!r}" for index, value in enumerate(reading)])


def hypothesis_message(shown: dict[str, Any]) -> str:
    """From a hypothesis as the observation shows it."""
    fit = shown["fit"]
    read_as = " and ".join(text for text in (shown["read_as"], shown["read_as_secondary"]) if text)
    if not fit["readings"]:
        verdict = "There are no readings to test it on yet."
    elif fit["rmse"] is None:
        verdict = "It is not finite at some of your readings."
    else:
        r2 = "" if fit["r2"] is None else f", R² {fit['r2']:g}"
        verdict = f"On your readings: RMS error {fit['rmse']:.3g}{r2}."
    return f"Hypothesis {shown['id']} is read as {read_as}. {verdict}"


def flag_message(statements: Sequence[Statement]) -> str:
    if not statements:
        return 'Noted. It makes no statement that can be checked, such as "linear in" an input.'
    parts = (
        " ".join(filter(None, (each.output, each.kind, each.input and f"in {each.input}")))
        for each in statements
    )
    return f"Noted as: {'; '.join(parts)}."
