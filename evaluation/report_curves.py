"""Equations typeset, and a claim drawn against a law. The report and the laboratory both show these."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeAlias, cast

import numpy as np
from pydantic import BaseModel, Field

from ..actions import Action
from ..actions.claims import read_claim
from ..equations import (
    Array,
    EquationError,
    Names,
    Node,
    Num,
    Op,
    evaluate,
    read_equation,
    to_mathml,
    to_text,
)
from ..graders import NO_CLAIM
from ..models import Range
from ..universes import Input, Output, World
from ..universes.base import Law
from ..universes.dice import rounded, uniforms

TEMPLATES = Path(__file__).with_name("templates")
_SHOWN_DIGITS = 6
_CURVE_POINTS = 121
_CANDIDATES = 24
_STRAIGHT = 1e-6

Trees: TypeAlias = Mapping[str, Node]
Curve: TypeAlias = list[float | None]


class Typeset(BaseModel):
    """One output's equation."""

    output: str
    read_as: str = Field(description="The right side in sympy syntax, with every digit.")
    mathml: str | None = Field(description="With six digits a number. Null if it is too long to read again.")


class Panel(BaseModel):
    """One output along one input. A value is null where it is not finite."""

    input: str
    output: str
    held: dict[str, float] = Field(description="The other inputs.")
    probed: Range = Field(description="The part of `x` in which experiments were allowed.")
    x: Curve
    claim: Curve | None
    law: Curve | None


class Comparison(BaseModel):
    claim: list[Typeset]
    law: list[Typeset] | None
    panels: list[Panel]
    log_log: bool = Field(description="Whether the law, or without one the claim, is a power law.")


def plotly_script() -> bytes:
    """The plotly.js of the installed `plotly`, which is found without being imported."""
    spec = find_spec("plotly")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("plotly is not installed")
    return (Path(spec.origin).parent / "package_data" / "plotly.min.js").read_bytes()


def read_fields(names: Names, fields: Mapping[str, Any]) -> Trees:
    """What a submit's equation fields claim, by output, read as a step reads them. Raises MistakeError."""
    inputs = tuple(Input(name, 0.0, 1.0) for name in names.inputs)
    lawless = World(inputs, tuple(map(Output, names.outputs)), Law((), {}), noise=0.0, max_steps=0, par=0)
    trees = read_claim(lawless, cast(Action, {**fields, "action_type": "form_hypothesis"})).trees
    return {name: tree for name, tree in zip(names.outputs, trees, strict=True) if tree is not NO_CLAIM}


def _shortened(node: Node) -> Node:
    if isinstance(node, Op):
        return Op(node.name, tuple(map(_shortened, node.args)))
    if isinstance(node, Num) and math.isfinite(node.value) and abs(node.value) not in (math.pi, math.e):
        return Num(rounded(node.value, _SHOWN_DIGITS))
    return node


def typeset(trees: Trees) -> list[Typeset]:
    return [
        Typeset(output=name, read_as=to_text(tree), mathml=to_mathml(_shortened(tree), name))
        for name, tree in trees.items()
    ]


def _curve(values: Array) -> Curve:
    """Digits that a plot cannot show are dropped, because they would double the size of a report."""
    finite = values[np.isfinite(values)]
    with np.errstate(all="ignore"):
        ripple = np.ptp(finite) / np.abs(finite).max() if len(finite) else 0.0
    style = ".5g" if ripple > 0.1 else ".12g"
    return [float(format(value, style)) if math.isfinite(value) else None for value in values.tolist()]


@cache
def _shares(inputs: int) -> Array:
    # The first is off the middle, which is often 0. None is so near an end that the shading hides its effect.
    shares = 0.1 + 0.8 * uniforms(b"slices", inputs, _CANDIDATES)
    shares[:, 0] = 0.7
    return shares


def _candidates(ranges: Mapping[str, Range]) -> dict[str, Array]:
    """Points inside the ranges, in short decimals, at which a slice may hold the other inputs."""
    points = {}
    for (name, (low, high)), shares in zip(ranges.items(), _shares(len(ranges)), strict=True):
        decimals = 1 - math.floor(math.log10(high - low) - 0.01)
        points[name] = np.array([round(low + share * (high - low), decimals) for share in shares.tolist()])
    return points


def _is_power_law(tree: Node, points: Mapping[str, Array]) -> bool:
    """Whether the tree is a straight line on log-log axes."""
    with np.errstate(all="ignore"):
        logs = np.log([evaluate(tree, points), *points.values()])
    if not np.isfinite(logs).all():
        return False
    basis = np.column_stack([np.ones(_CANDIDATES), *logs[1:]])
    return bool(np.abs(basis @ np.linalg.lstsq(basis, logs[0])[0] - logs[0]).max() < _STRAIGHT)


def _slices(sweeps: Mapping[str, Array], held: Mapping[str, Array]) -> dict[str, Array]:
    """Points by (input that varies, choice of the others, place along it), for one evaluation."""
    along = np.array(list(sweeps.values()))[:, None, :]
    varies = np.eye(len(sweeps), dtype=bool)[:, :, None, None]
    return {
        name: np.where(mask, along, held[name][..., None]) for name, mask in zip(sweeps, varies, strict=True)
    }


def _worst(
    claim: Node | None, law: Node | None, sweeps: Mapping[str, Array], points: Mapping[str, Array]
) -> list[int]:
    """For each input, the candidate through which the slices of the two differ most."""
    if claim is None or law is None:
        return [0] * len(sweeps)
    slices = _slices({name: x[::8] for name, x in sweeps.items()}, points)
    with np.errstate(all="ignore"):
        truth = evaluate(law, slices)
        gaps = np.nan_to_num(np.abs(evaluate(claim, slices) - truth), nan=np.inf, posinf=np.inf)
        return list(np.where(np.isfinite(truth), gaps, 0.0).sum(axis=2).argmax(axis=1))


def _panels(
    output: str,
    pair: tuple[Node | None, Node | None],
    ranges: Mapping[str, Range],
    sweeps: Mapping[str, Array],
    points: Mapping[str, Array],
) -> Iterator[Panel]:
    worst = _worst(*pair, sweeps, points)
    slices = _slices(sweeps, {name: values[worst, None] for name, values in points.items()})
    claim, law = (None if tree is None else evaluate(tree, slices)[:, 0] for tree in pair)
    for index, (name, x) in enumerate(sweeps.items()):
        yield Panel(
            input=name,
            output=output,
            held={each: float(values[worst[index]]) for each, values in points.items() if each != name},
            probed=ranges[name],
            x=_curve(x),
            claim=None if claim is None else _curve(claim[index]),
            law=None if law is None else _curve(law[index]),
        )


def compare(
    ranges: Mapping[str, Range],
    graded_ranges: Mapping[str, Range],
    outputs: Sequence[str],
    claim: Mapping[str, str],
    law: Trees | None,
) -> Comparison:
    """A result's `claim` against the law, along each input as far as it is graded."""
    names = Names(tuple(ranges), tuple(outputs))
    claimed, unread = {}, []
    for output, text in claim.items():
        try:
            claimed[output] = read_equation(text, names).tree
        except EquationError:
            # An equation near the length limit can grow past it when it is written out.
            unread.append(Typeset(output=output, read_as=text, mathml=None))
    points = _candidates(ranges)
    guides = (law or claimed).values()
    is_positive = all(low > 0 for low, _ in graded_ranges.values())
    log_log = is_positive and bool(guides) and all(_is_power_law(tree, points) for tree in guides)
    spread = np.geomspace if log_log else np.linspace
    sweeps = {name: spread(*graded_ranges[name], _CURVE_POINTS) for name in ranges}
    panels = [
        panel
        for output in outputs
        if any(pair := (claimed.get(output), law.get(output) if law else None))
        for panel in _panels(output, pair, ranges, sweeps, points)
    ]
    stated = typeset(law) if law else None
    return Comparison(claim=[*typeset(claimed), *unread], law=stated, panels=panels, log_log=log_log)
