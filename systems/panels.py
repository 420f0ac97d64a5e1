"""The data of plots and diagrams, and the default plot: claim and law along one input at a time."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Literal, TypeAlias

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat

from ..equations import Array, Names
from ..models import Range
from .apparatus import Apparatus, Input
from .dice import uniforms
from .system import System, Typeset

_CURVE_POINTS = 121
_CANDIDATES = 24  # How many settings of the other inputs are tried, to find where claim and law differ most.
_COARSE_STRIDE = 8  # That search looks only at every so many points of a curve.
_STRAIGHT = 1e-6  # The largest residual of a power law on log-log axes.
_FLAT = 0.1  # A curve that varies by less than this share of its size needs more digits.
_MARGIN, _FIRST_SHARE = 0.1, 0.7

Curve: TypeAlias = list[float | None]
Role: TypeAlias = Literal[
    "law", "claim", "predictions", "readings", "saturated", "archive", "visible", "held out", "predicted"
]
Verdict: TypeAlias = Literal["found", "missed", "invented"]
_Pair: TypeAlias = tuple[System | None, System | None]


class Trace(BaseModel):
    """A curve or some dots, with an `x` of their own."""

    role: Role
    x: Curve
    y: Curve
    run: int | None = Field(None, description="The row of the log that it belongs to, if it is a run's.")


class Panel(BaseModel):
    """One quantity along another. A value is null where it is not finite."""

    input: str
    output: str
    subject: str = Field("", description="What the panel was chosen to show, for its caption.")
    held: dict[str, float] = Field({}, description="The other inputs.")
    probed: Range | None = Field(None, description="The part of `x` in which experiments were allowed.")
    log: bool = Field(False, description="Whether the input has a log scale.")
    discrete: bool = Field(False, description="Whether the input has no settings between those in `x`.")
    from_zero: bool = Field(False, description="Whether the y axis shows 0, so that noise does not fill it.")
    spans_claim: bool = Field(
        False, description="Whether the y axis shows all of the claim, however far off."
    )
    x: Curve = []
    claim: Curve | None = None
    law: Curve | None = None
    traces: list[Trace] = Field([], description="Whatever else is drawn.")


class Focus(BaseModel):
    """What a visitor is looking at."""

    along: str = Field(description="An input.")
    at: dict[str, FiniteFloat] = Field(description="A setting of every input.")


class Edge(BaseModel):
    """A direct influence of one node on another."""

    source: str
    target: str
    sign: int = Field(description="1 if more of the source gives more of the target, and -1 if less.")
    verdict: Verdict | None = Field(None, description="Null without a law, or if it counts neither way.")


class Diagram(BaseModel):
    """A claim or a law as a signed directed graph."""

    role: Literal["claim", "law"]
    nodes: list[str]
    edges: list[Edge]
    hidden: list[str] = Field([], description="Variables that are no nodes. The edges include their effects.")


class Wording(BaseModel):
    """What a result's figures are called in one kind of system."""

    error: str = Field("Error beyond the range", description="The result's `extrapolation_error`.")
    exact: str = Field("Exact form", description="The result's `exact_form`.")
    law: str = Field("The hidden law", description="The heading of the law.")
    no_law: str = Field("It cannot be written as an equation.", description="Said if it has no equations.")
    panels: str = "Shaded: the range that could be probed. The claim is graded beyond it too."
    held: str = Field(
        "The other inputs are set where the claim and the law differ most.",
        description="How each panel's `held` was chosen, if there is a law.",
    )


class Comparison(BaseModel):
    claim: list[Typeset]
    law: list[Typeset] | None
    panels: list[Panel]
    log_log: bool = Field(description="Whether the law, or without one the claim, is a power law.")
    diagrams: list[Diagram] = []
    wording: Wording = Wording()


def curve(given: Array | Sequence[float]) -> Curve:
    """Values as a JSON list. Digits that a plot cannot show are dropped, as they double a report's size."""
    values = np.asarray(given, dtype=np.float64)
    finite = values[np.isfinite(values)]
    with np.errstate(all="ignore"):
        ripple = np.ptp(finite) / np.abs(finite).max() if len(finite) else 0.0
    style = ".5g" if ripple > _FLAT else ".12g"
    return [float(format(value, style)) if math.isfinite(value) else None for value in values.tolist()]


@cache
def _shares(inputs: int) -> Array:
    # The first is off the middle, which is often 0. None is so near an end that the shading hides its effect.
    shares = _MARGIN + (1 - 2 * _MARGIN) * uniforms(b"slices", inputs, _CANDIDATES)
    shares[:, 0] = _FIRST_SHARE
    return shares


def _candidates(inputs: tuple[Input, ...]) -> dict[str, Array]:
    """Allowed settings, in short decimals, at which a slice may hold the other inputs."""

    def short(along: Input, value: float) -> float:
        if along.facts:
            return along.nearest(value, 3)
        return round(value, 1 - math.floor(math.log10(along.width) - 0.01))

    return {
        each.name: np.array([short(each, value) for value in each.spread(shares).tolist()])
        for each, shares in zip(inputs, _shares(len(inputs)), strict=True)
    }


def _sweep(along: Input, graded: Range, is_log: bool) -> Array:
    if along.values:
        return along.spread(np.linspace(0, 1, _CURVE_POINTS))
    spaced = np.geomspace if is_log or (along.is_log and graded[0] > 0) else np.linspace
    settings = spaced(*graded, _CURVE_POINTS)
    return np.round(settings) if along.integer else settings


def _is_power_law(values: Array, points: Mapping[str, Array]) -> bool:
    """Whether the values lie on a straight line on log-log axes."""
    with np.errstate(all="ignore"):
        logs = np.log([values, *points.values()])
    if not np.isfinite(logs).all():
        return False
    basis = np.column_stack([np.ones(_CANDIDATES), *logs[1:]])
    return bool(np.abs(basis @ np.linalg.lstsq(basis, logs[0])[0] - logs[0]).max() < _STRAIGHT)


def _cuts(sweeps: Mapping[str, Array], held: Mapping[str, Array]) -> dict[str, Array]:
    """Points by (input that varies, choice of the others, place along it), for one evaluation."""
    along = np.array(list(sweeps.values()))[:, None, :]
    varies = np.eye(len(sweeps), dtype=bool)[:, :, None, None]
    return {
        name: np.where(mask, along, held[name][..., None]) for name, mask in zip(sweeps, varies, strict=True)
    }


def _worst(
    output: int, pair: _Pair, sweeps: Mapping[str, Array], points: Mapping[str, Array], by_share: bool
) -> list[int]:
    """For each input, the candidate through which the slices of the two differ most."""
    claim, law = pair
    if claim is None or law is None:
        return [0] * len(sweeps)
    cuts = _cuts({name: x[::_COARSE_STRIDE] for name, x in sweeps.items()}, points)
    with np.errstate(all="ignore"):
        truth = law.over(output, cuts)
        gaps = np.nan_to_num(np.abs(claim.over(output, cuts) - truth), nan=np.inf, posinf=np.inf)
        if by_share:
            gaps = np.nan_to_num(gaps / np.abs(truth), posinf=1.0)
        return list(np.where(np.isfinite(truth), gaps, 0.0).sum(axis=2).argmax(axis=1))


def _panels(
    apparatus: Apparatus, output: int, pair: _Pair, sweeps: Mapping[str, Array], points: Mapping[str, Array]
) -> Iterator[Panel]:
    worst = _worst(output, pair, sweeps, points, any(each.is_log for each in apparatus.inputs))
    cuts = _cuts(sweeps, {name: values[worst, None] for name, values in points.items()})
    claim, law = (None if each is None else each.over(output, cuts)[:, 0] for each in pair)
    for index, (name, sweep) in enumerate(sweeps.items()):
        # All sweeps have one length, so that of a whole or listed input repeats its settings.
        x, places = np.unique(sweep, return_index=True)
        yield Panel(
            input=name,
            output=apparatus.outputs[output].name,
            held={each: float(values[worst[index]]) for each, values in points.items() if each != name},
            probed=apparatus.ranges[name],
            log=apparatus.input(name).is_log,
            discrete=apparatus.input(name).is_discrete,
            x=curve(x),
            claim=None if claim is None else curve(claim[index, places]),
            law=None if law is None else curve(law[index, places]),
        )


def typeset_claim(names: Names, written: Mapping[str, str], claim: System) -> list[Typeset]:
    """Typeset each of the `written` equations. One that the claim lacks is shown as plain text."""
    shown = {each.output: each for each in claim.typeset(names)}
    return [
        shown.get(left) or Typeset(output=left, read_as=text, mathml=None) for left, text in written.items()
    ]


def slices(
    apparatus: Apparatus,
    graded: Mapping[str, Range],
    written: Mapping[str, str],
    claim: System,
    law: System | None,
) -> Comparison:
    """A panel for each output and input."""
    names, outputs = apparatus.names, range(len(apparatus.outputs))
    points, guide = _candidates(apparatus.inputs), law or claim
    guides = [guide.over(output, points) for output in outputs if guide.covers(output)]
    is_positive = all(low > 0 for low, _ in graded.values())
    log_log = is_positive and bool(guides) and all(_is_power_law(values, points) for values in guides)
    sweeps = {each.name: _sweep(each, graded[each.name], log_log) for each in apparatus.inputs}
    panels: list[Panel] = []
    for output in outputs:
        claimed, true = (each if each and each.covers(output) else None for each in (claim, law))
        if claimed or true:
            panels += _panels(apparatus, output, (claimed, true), sweeps, points)
    return Comparison(
        claim=typeset_claim(names, written, claim),
        law=law.typeset(names) if law else None,
        panels=panels,
        log_log=log_log,
    )
