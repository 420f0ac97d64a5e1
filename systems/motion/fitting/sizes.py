"""Estimates the size and sign of each constant in a law of motion from the runs, before any fit."""

from collections.abc import Iterator, Mapping
from typing import TypeAlias

import numpy as np

from ....equations import Array, Node, Op, Var, evaluate, variables
from ...dice import uniforms
from ..system.law import DURATION, SAMPLES, TIME, Motion

Guesses: TypeAlias = Mapping[str, float | None]

_DAMPING = 0.5  # A term that correlates more with its own variable starts with the sign that damps it.
_CHANGES_A_RUN = 4  # A typical term moves its variable by so many spreads in the longest run.
_HIDDEN_REACH = 1.5  # Hidden variables are assumed to lie within this of 0.
_MIN_SCALING_POWER = 0.1  # A constant sets its product's size if that grows at least as this power of it.


def _products(node: Node, name: str, parent: Op | None, top: Node) -> Iterator[tuple[Node, Op | None]]:
    """The largest products that hold the name as a factor, each with the operation that it feeds."""
    if node == Var(name):
        yield top, parent
    elif isinstance(node, Op):
        for index, arg in enumerate(node.args):
            within = node.name in ("mul", "div", "neg", "sqrt") or (node.name, index) == ("pow", 0)
            yield from _products(arg, name, *((parent, top) if within else (node, arg)))


def _median_size(node: Node, values: Mapping[str, float | Array]) -> float:
    sizes = np.abs(evaluate(node, values)).ravel()
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    return float(np.median(sizes)) if sizes.size else 1.0


def _plain_guess(motion: Motion, name: str, values: Mapping[str, float | Array]) -> float:
    """The value that makes the constant's product as large as what it is added to, or else about 1."""
    product, parent = next(use for tree in motion.sides.values() for use in _products(tree, name, None, tree))
    if parent and parent.name == "pow" and set(variables(product)) == {name}:
        return 1.0
    beside = [arg for arg in parent.args if arg is not product] if parent and parent.name == "add" else []
    wanted = max((_median_size(arg, values) for arg in beside), default=1.0)
    single, double = (_median_size(product, {**values, name: value}) for value in (1.0, 2.0))
    power = np.log2(double / single)
    return float((wanted / single) ** (1 / power)) if abs(power) > _MIN_SCALING_POWER else 1.0


def _rms(values: Array) -> float:
    return float(np.sqrt((values**2).mean()))


def _states(motion: Motion, points: Mapping[str, Array], target: Array) -> dict[str, Array]:
    """Where the runs have been, with hidden variables of about 1."""
    states = {name: np.repeat(values, SAMPLES) for name, values in points.items()}
    states[TIME] = states[DURATION] / 2
    hidden = 2 * _HIDDEN_REACH * uniforms(b"hidden", len(motion.starts), target[0].size) - _HIDDEN_REACH
    return states | dict(zip(motion.rates, [*target.reshape(len(target), -1), *hidden], strict=True))


def typical_values(
    motion: Motion, points: Mapping[str, Array], target: Array, guesses: Guesses
) -> tuple[Array, Array]:
    """Each constant's typical size, from its guess or else from the readings, and its likely sign or 0."""
    values: dict[str, float | Array] = {name: guesses[name] or 1.0 for name in motion.constants}
    values |= (states := _states(motion, points, target))
    unknown = [name for name in motion.constants if not guesses[name]]
    for name in unknown:
        if name not in motion.coefficients:
            values[name] = _plain_guess(motion, name, values)
    sizes = {name: abs(float(values[name])) for name in motion.constants}
    signs = {name: float(np.sign(values[name])) for name in motion.constants}
    for name in unknown:
        if variable := motion.coefficients.get(name):
            tree, own = motion.rates[variable], states[variable]
            term = np.nan_to_num(evaluate(tree, {**values, name: 2.0}) - evaluate(tree, values))
            if variable in motion.observables:
                sizes[name] = _rms(own) / np.float64(_rms(term))
                continue
            sizes[name] = _CHANGES_A_RUN / points[DURATION].max() * own.std() / np.float64(_rms(term))
            # A term that feeds its own variable would blow a run up before the first step.
            feeding = (term * own).mean() / np.float64(_rms(term) * _rms(own))
            signs[name] = -np.sign(feeding) if abs(feeding) > _DAMPING else 0.0
    usable = [size if 0 < size < np.inf else 1.0 for size in sizes.values()]
    return np.array(usable), np.nan_to_num([*signs.values()])
