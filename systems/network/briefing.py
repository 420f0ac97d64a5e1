"""What the agent is told of a network, which differs between a cell at rest and a transient."""

from collections.abc import Mapping

from ..apparatus import Apparatus
from ..motion.kind import observables_rule
from ..motion.system.law import rate_of
from .conditions import Conditions
from .experiments import example_text, time_range
from .scoring.predictions import GRADED_FACTOR


def _listed(levels: Mapping[str, float]) -> str:
    return ", ".join(f"{name} = {level:g}" for name, level in levels.items())


def question(apparatus: Apparatus, inputs: str) -> str:
    conditions = Conditions.of(apparatus)
    initial = _listed(conditions.initial)
    if conditions.is_steady:
        opening = (
            f"A cell rests at a steady state, with its visible species at exactly {initial}. "
            "Find the network of reactions and regulation behind it. A species can be set from 0 to "
            f"{apparatus.inputs[0].high:g}."
        )
    else:
        opening = (
            f"Every experiment starts a system afresh from {initial}, and it need not stay there. "
            f"Its typical levels are {_listed(conditions.typical)}. Find the network of reactions and "
            f"regulation behind it. The species that can be set are {inputs or 'none'}."
            f"{observables_rule(apparatus)}"
        )
    times = time_range(conditions)
    return (
        f"{opening} Times run from {times.low:g} to {times.high:g}. "
        f"An experiment looks like this: {example_text(apparatus)}."
    )


def how_to_submit(conditions: Conditions) -> str:
    first, second, *_ = *conditions.species, "P", "Q"
    reactions = f"{first} -> {second}: 0.5*{first}; {second} -> : {second}"
    example = f"{rate_of(first)} = 2/(1 + {second}^2) - {first}; {reactions}"
    hidden = (
        "which starts at 1 and settles before each experiment while the visible ones rest"
        if conditions.is_steady
        else 'which starts at 1 unless a line such as "h(0) = 5" says otherwise'
    )
    return (
        "A visible species that you leave out stays where it starts. "
        f"A new name with a rate is a hidden species, {hidden}. "
        f'Submit rates, reactions with their fluxes, or both in equation, as in "{example}"'
    )


def graded_on(conditions: Conditions) -> str:
    tests, levels = ("", "resting") if conditions.is_steady else (" and unseen starts", "typical")
    return (
        f"unseen clamps of one or two species{tests}, from 0 to {GRADED_FACTOR:g} times their {levels} "
        f"levels, at the times {', '.join(f'{each:g}' for each in conditions.graded_times)}"
    )
