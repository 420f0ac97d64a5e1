"""Designs of clamp experiments on a network, for whoever knows its species and perhaps its wiring."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import cycle
from typing import Any

MAX_HELD, MAX_STARTED, MAX_MEASURED, MAX_TIMES = 2, 2, 3, 8
"""The limits of one experiment."""
STEADY_DURATION = 64.0
"""The last graded time in a cell at rest. The times here suit it, and are stretched for other durations."""
# The multiples of its typical level that a species is set to, in turn.
_MULTIPLES = (0.0, 6.0, 0.35, 2.5, 0.12, 4.0, 0.6, 1.7)
_TIMES = (0.3, 0.8, 1.8, 3.6, 7.0, 14.0, 28.0, 60.0)
_RELEASED_FROM = (5.0, 0.0)
_DECIMALS = 2  # Of a level of about 1.


def stretched(times: Iterable[float], duration: float) -> list[float]:
    """Times that suit a cell at rest, at the same shares of another duration."""
    return [float(f"{each * duration / STEADY_DURATION:.2g}") for each in times]


def regulators_of(uses: Mapping[str, Iterable[str]], visible: Collection[str]) -> dict[str, list[str]]:
    """For each visible species, the others that its rate depends on, directly or through hidden ones.

    `uses` has the names in the rate of each species, visible or hidden.
    """
    reach = {name: set(own) for name, own in uses.items()}
    for hidden in reach.keys() - visible:
        reach = {name: own | reach[hidden] if hidden in own else own for name, own in reach.items()}
    return {name: [each for each in visible if each in reach[name] and each != name] for name in visible}


def clamp_design(
    typical: Mapping[str, float],
    regulators: Mapping[str, Sequence[str]],
    count: int,
    duration: float = STEADY_DURATION,
) -> Iterator[dict[str, Any]]:
    """Yield the `inputs` of experiments that move each regulator over its range and measure its target.

    Each holds the two species whose influences have been seen least, and measures the targets that need it
    most. Two of those start away from rest, which shows their own decay.

    Args:
        typical: The resting or typical level of each species that can be set.
        regulators: Of each output that is to be measured.
    """
    seen = Counter({(source, target): 0 for target, sources in regulators.items() for source in sources})
    measured = Counter(dict.fromkeys(regulators, 0))
    multiples = {name: cycle(_MULTIPLES[at % 2 :] + _MULTIPLES[: at % 2]) for at, name in enumerate(typical)}
    releases = {name: cycle(_RELEASED_FROM) for name in typical}

    def need(sources: Sequence[str], target: str) -> float:
        return sum(0.5 ** seen[source, target] for source in sources if (source, target) in seen)

    def targets_of(sources: Sequence[str]) -> list[str]:
        free = (name for name in regulators if name not in sources)
        return sorted(free, key=lambda name: (-need(sources, name), measured[name]))[:MAX_MEASURED]

    def level(name: str, multiple: float) -> float:
        return round(typical[name] * multiple, _DECIMALS - round(math.log10(abs(typical[name])))) + 0.0

    for _ in range(count):
        held: list[str] = []
        for _ in range(min(MAX_HELD, len(typical) - 2) or 1):
            choices = ([*held, name] for name in typical if name not in held)
            held = max(choices, key=lambda each: sum(need(each, target) for target in targets_of(each)))
        targets = targets_of(held)
        started = sorted((name for name in targets if name in typical), key=measured.__getitem__)[
            :MAX_STARTED
        ]
        seen.update(pair for pair in [*seen] if pair[0] in held and pair[1] in targets)
        measured.update(targets)
        yield {
            "hold": {name: level(name, next(multiples[name])) for name in held},
            "start": {name: level(name, next(releases[name])) for name in started},
            "measure": targets,
            "times": stretched(_TIMES, duration),
        }
