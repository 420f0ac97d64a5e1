"""The page of plain text from which an agent with a shell plays its episode."""

import shlex
from collections.abc import Iterator

from ..actions.text import as_text
from ..actions.tools import INSTRUCTIONS, Tool, example_inputs, tools_for
from ..models import Observation
from .mcp.tools import briefing

_POST = """curl -s "$LAB/step" -H 'Accept: text/plain'"""


def _action_lines(tool: Tool) -> Iterator[str]:
    yield f"- {tool.name}: {tool.description}"
    for name, schema in tool.parameters["properties"].items():
        keys = ", ".join(schema.get("properties", ()))
        yield f"    {name}: {schema['description']}" + (keys and f" (an object with {keys})")


def _experiment(seen: Observation) -> list[str]:
    if not seen.probes_remaining:
        return []
    inputs, request_id = example_inputs(seen), f"step-{seen.steps_used + 1}"
    action = as_text({"action_type": "run_experiment", "inputs": inputs, "request_id": request_id})
    return ["Run an experiment:", "", f"    {_POST} -d {shlex.quote(action)}", ""]


def agent_page(seen: Observation, url: str) -> str:
    """The task, the work so far, and how to act."""
    submit = as_text({"action_type": "submit", "equation": "YOUR LAW"})
    tools = tools_for(seen)
    has_noted_fields = any(
        name.startswith("noted_") for each in tools for name in each.parameters["properties"]
    )
    lines = [
        INSTRUCTIONS,
        "",
        "# Your task",
        "",
        briefing(seen),
        "",
        "# How to act",
        "",
        "Each action is one JSON object, sent by POST. The address of this page is all that you need:",
        "",
        f"    LAB={shlex.quote(url)}",
        "",
        *_experiment(seen),
        "Submit your law, which ends the episode. This way of sending keeps quotes in an equation safe:",
        "",
        f"{_POST} -d @- <<'END'\n{submit}\nEND",
        "",
        "These take no step:",
        "",
        """    curl -s "$LAB/readings.csv"    # every reading so far, for your own code""",
        """    curl -s "$LAB/observation"     # the task, your readings and your hypotheses, as JSON""",
        """    curl -s "$LAB"                 # this page, with your work so far""",
        "",
        "The values of action_type, and their fields:",
        "",
        *(line for tool in tools for line in _action_lines(tool)),
        "",
        "- Without the Accept header, a step answers in JSON. Greek letters may be spelled out, as alpha.",
        "- The first line of readings.csv names its columns. saturated is 1 where the instrument was at the "
        "end of its scale.",
        "- Send only the fields that you need."
        + (" Any that starts with noted_ counts as a note." if has_noted_fields else ""),
        "- A mistake in an action costs a step. The reply says what was wrong.",
        "- request_id is optional. If no reply came, or a 503, send the same action with the same "
        "request_id: it then counts once. Give each new action a new one.",
        "- If you stop without a submit, your latest hypothesis is graded, and efficiency earns nothing.",
        "- An MCP client can use $LAB/mcp instead.",
    ]
    return "\n".join(lines) + "\n"
