"""The parts of the agent's briefing that depend on the kind of system."""

from typing import Any

from ...equations import Names
from ...models import Range
from ..apparatus import Apparatus, greek_inputs, greek_outputs
from ..evidence import RECOVERY_ERROR


class Briefing:
    """Sentences and parts of sentences, which `episode/briefing.py` and `graders/explanation.py` join."""

    syntax_help = ""
    """The sentence on what a claim may be written with."""
    form_rule = "predictions within the noise"
    """What earns the form points."""
    recovery_rule = f"the errors are within {RECOVERY_ERROR:.0%}"
    """When the law counts as found. It completes "give your confidence that …"."""
    relative_error_rule = "A miss counts as a share of the true value."
    """How errors are measured when the noise is relative."""
    log_scale_rule = "The law must hold in every decade of a log scale."
    """How errors are measured when an input has a log scale."""
    experiment_rule = "sets every input"
    """Completes "Each run_experiment … and returns a reading"."""

    def anonymous_names(self, names: Names) -> Names:
        """What the prior `none` calls each input and output."""
        outputs = greek_outputs(len(names.outputs))
        return Names(greek_inputs(len(names.inputs)), tuple(each.name for each in outputs))

    def question(self, apparatus: Apparatus, inputs: str, outputs: str) -> str:
        """The opening sentence, given descriptions of the inputs and the outputs."""
        return f"Find the hidden law that gives {outputs} from the inputs {inputs}."

    def metadata(self, apparatus: Apparatus) -> dict[str, Any]:
        """The entries that the kind adds to an observation's `metadata`."""
        return {}

    def how_to_submit(self, apparatus: Apparatus) -> str:
        """The sentence on how to submit, without its full stop."""
        first, *others = outputs = apparatus.names.outputs
        if len(others) > 1:
            rest = ", ".join(outputs[1:])
            return f'Submit the law of {first} as equation and of {rest} as equation_secondary, parted by ";"'
        if others:
            return f"Submit the law of {first} as equation and of {others[0]} as equation_secondary"
        if apparatus.parameters:
            ranges = (f"{name} ({low:g} to {high:g})" for name, (low, high) in apparatus.parameters.items())
            return f"Submit either parameters, with {' and '.join(ranges)}, or an equation for {first}"
        return f'Submit an equation for {first}, such as "{first} = 2*{apparatus.inputs[0].name} + 1"'

    def graded_on(self, apparatus: Apparatus) -> str:
        """Completes "It is graded on …"."""
        alike: dict[Range, list[str]] = {}
        for each in apparatus.inputs:
            if each.beyond:
                alike.setdefault(each.graded_range, []).append(each.name)
        reach = " and ".join(
            f"{', '.join(names)} from {low:.12g} to {high:.12g}" for (low, high), names in alike.items()
        )
        return "unseen points inside these ranges" + (reach and f" and beyond them, with {reach}")
