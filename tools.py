"""The actions as tools, and observations as short texts, for everything that talks to a model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .models import ActionType, Observation, ScienceAction

INSTRUCTIONS = (
    "You are a scientist facing a hidden universe. Run experiments, work out the law behind the readings, "
    "and submit it as an equation with numbers for all constants. Choose experiments that tell you the most, "
    "and test your equation on new readings before you submit. The law need not be one that you know."
)


def _lean(schema: Any, definitions: Mapping[str, Any]) -> Any:
    """A JSON schema without titles, references and nulls, which cost tokens and confuse small models."""
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        return _lean(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    kept = {key: each for key, each in schema.items() if key not in ("title", "default", "anyOf", "$defs")}
    lean = {key: _lean(each, definitions) for key, each in kept.items()}
    return _lean(schema["anyOf"][0], definitions) | lean if "anyOf" in schema else lean


def action_schema() -> dict[str, Any]:
    """The schema of an action, which is the same for every task."""
    schema = ScienceAction.model_json_schema()
    return {"title": schema["title"], **_lean(schema, schema["$defs"])}


@dataclass(frozen=True, slots=True)
class Tool:
    name: ActionType
    description: str
    parameters: dict[str, Any]


def _tools() -> tuple[Tool, ...]:
    properties = action_schema()["properties"]

    def tool(name: ActionType, description: str, fields: str, *required: str) -> Tool:
        chosen = {field: properties[field] for field in fields.split()}
        return Tool(name, description, {"type": "object", "properties": chosen, "required": list(required)})

    claim = "equation equation_secondary claimed_threshold hypothesis_id"
    return (
        tool("run_experiment", "Set every input and read the outputs.", "inputs", "inputs"),
        tool("form_hypothesis", "State an equation and see how it fits your readings.", claim, "equation"),
        tool("revise_hypothesis", "Replace a hypothesis; the latest, without an id.", claim, "equation"),
        tool(
            "flag_observation",
            "Record how an output depends on an input. It is checked at the end.",
            "observation_text insight",
            "observation_text",
        ),
        tool(
            "submit",
            "End the episode with your law: an equation, a hypothesis_id, or the task's parameters.",
            f"{claim} parameters noted_phase_transition noted_coupling",
        ),
    )


TOOLS = _tools()


def openai_tools() -> list[dict[str, Any]]:
    return [
        {
            "type": "function",
            "function": {"name": tool.name, "description": tool.description, "parameters": tool.parameters},
        }
        for tool in TOOLS
    ]


def action_of(name: str, arguments: object) -> dict[str, Any]:
    """A tool call as an action. The arguments may be an object or its JSON text."""
    if isinstance(arguments, Mapping):
        return {**arguments, "action_type": name}
    return {"name": name, "arguments": arguments}


def opening(observation: Observation) -> str:
    """The task, as a prompt."""
    return observation.description


def outcome(observation: Observation) -> str:
    """What a step did, in few tokens."""
    if observation.result:
        return observation.message
    text = f"Error: {observation.error.message}" if observation.error else observation.message
    probes, steps = observation.probes_remaining, observation.steps_remaining
    return f"{text} [{steps} steps{f', {probes} experiments' if probes < steps else ''} left]"
