"""The readings that a passive episode opens with."""

import math
from collections.abc import Iterator
from typing import TypeAlias

from ..systems import Instrument, Probe, World, kind_of

_MAX_DESIGNS = 8

Given: TypeAlias = list[tuple[dict[str, float], list[float]]]


def given_readings(world: World, instrument: Instrument) -> Iterator[tuple[dict[str, float], list[float]]]:
    """Yield par probes with their readings. Further designs replace probes at which the law has no value."""
    taken: list[Probe] = []
    for design in range(_MAX_DESIGNS):
        key = world.key + b"passive" + bytes([design])
        for asked in kind_of(world).design(world.apparatus, key, world.par):
            probe = dict(world.law.actual_probe(asked, taken))
            values = world.read(instrument, probe, taken)
            if all(map(math.isfinite, values)):
                yield probe, values
                taken.append(probe)
                if len(taken) == world.par:
                    return
