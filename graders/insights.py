"""Insights, checked against the law at the end of an episode."""

from collections.abc import Mapping, Sequence
from functools import cache

from ..models import InsightKind
from ..universes import World
from .claim import Evidence, Statement
from .structure import kinds_of, sweep

# Two settings show that an input matters; a shape needs more.
_SETTINGS_NEEDED: Mapping[InsightKind, int] = {
    "linear": 3,
    "quadratic": 3,
    "nonlinear": 3,
    "cubic": 4,
    "nonpolynomial": 4,
}


def was_varied(probes: Sequence[Mapping[str, float]], name: str, settings: int = 2) -> bool:
    return len({probe[name] for probe in probes}) >= settings


def insight_credit(world: World, evidence: Evidence) -> float:
    """(true - false) / (true + false) over the distinct statements. A true one needs its input varied."""
    if not evidence.statements:
        return 0.0
    law, names = world.law, world.names

    @cache
    def facts(name: str, output: int) -> set[InsightKind]:
        trees = [law.filled(regime[output]) for regime in law.regimes]
        kinds = set().union(*(kinds_of(sweep(world, tree, name, side)) for side, tree in enumerate(trees)))
        return kinds | {"threshold"} if law.threshold and law.threshold.input == name else kinds

    def verdict(statement: Statement) -> int:
        inputs = [statement.input] if statement.input else names.inputs
        outputs = [index for index, name in enumerate(names.outputs) if statement.output in (None, name)]
        holding = [name for name in inputs if any(statement.kind in facts(name, each) for each in outputs)]
        if not holding or (statement.kind == "additive" and len(holding) < len(inputs)):
            return -1
        settings = _SETTINGS_NEEDED.get(statement.kind, 2)
        return int(any(was_varied(evidence.probes, name, settings) for name in holding))

    verdicts = [verdict(statement) for statement in set(evidence.statements)]
    return max(0, sum(verdicts)) / max(1, sum(map(abs, verdicts)))
