"""Equations whose cases do not cover everything, such as "2α for 0 ≤ α < 6.5" with no `otherwise`."""

from typing import TypeGuard

import numpy as np

from ..equations import Array, Node, Num, Op, Var, evaluate, switch, variables
from ..equations.shapes import GAP, branches, is_op
from ..graders.jumps import anchors
from ..universes import World

# Odd steps, so that the single point between `α < 6.5` and `α > 6.5` is no gap.
_STEPS = (np.arange(997) + 0.4142) / 997


def _is_open(tree: Node) -> TypeGuard[Op]:
    """Whether the tree is a list of cases with no `otherwise`."""
    return is_op(tree, "where") and branches(tree)[-1][1] is not None


def _is_range_end(world: World, test: Node) -> bool:
    """Whether a test compares an input with a number and holds throughout the input's range."""
    if not (isinstance(test, Op) and test.name in ("lt", "le", "gt", "ge")):
        return False
    names = variables(test)
    if len(names) != 1 or Var(names[0]) not in test.args or all(map(variables, test.args)):
        return False
    along = world.input(names[0])
    just_inside = along.low + along.width * np.array([1e-9, 0.5, 1 - 1e-9])
    return bool(evaluate(test, {along.name: just_inside}).all())


def _without_range_ends(world: World, tree: Op) -> Node:
    """Whoever writes "for 1 ≤ distance ≤ 4" repeats the probed range, and does not end the law there."""
    result: Node = GAP
    for value, test in reversed(branches(tree)):
        parts = () if test is None else test.args if test.name == "and" else (test,)
        kept = tuple(part for part in parts if not _is_range_end(world, part))
        result = Op("where", (Op("and", kept) if kept[1:] else kept[0], value, result)) if kept else value
    return result


def _holds(world: World, test: Node, name: str) -> Array:
    along = world.input(name)
    return np.atleast_2d(evaluate(test, {**anchors(world.inputs), name: along.low + along.width * _STEPS}))


def gap_in(world: World, tree: Node) -> str | None:
    """An input along which the tree's cases leave part of the range without a value."""
    if not _is_open(tree):
        return None
    covered = Op("or", (Num(0.0), *(test for _, test in branches(tree) if test)))
    return next((name for name in variables(covered) if not _holds(world, covered, name).all()), None)


def closed(world: World, tree: Node, threshold: float | None) -> Node:
    """The tree without the gaps that its author did not mean."""
    if not _is_open(tree):
        return tree
    tree = _without_range_ends(world, tree)
    cases = branches(tree) if _is_open(tree) else []
    if threshold is not None and len(cases) == 2 and (name := gap_in(world, tree)):
        # Two cases that stop short of each other, and a threshold that says where they meet.
        holds = [_holds(world, test or GAP, name) for _, test in cases]
        for low, high in ((0, 1), (1, 0)):
            if holds[low][:, 0].all() and holds[high][:, -1].all():
                return switch(name, Num(threshold), cases[low][0], cases[high][0])
    return tree
