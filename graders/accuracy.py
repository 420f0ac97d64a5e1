"""A claim against the law on the held-out points."""

import math
from dataclasses import dataclass

import numpy as np

from ..equations import Array, Node, evaluate
from ..equations.fit import lift, refit
from ..universes import Threshold, World
from ..universes.sampling import Piece, held_out
from .jumps import RESOLUTION, find_jump

RECOVERY_ERROR = 0.05
THRESHOLD_TOLERANCE = 0.02  # of the input's range
_FORM_DRIFT = 0.25
_FIRST_FIT_POINTS = 48
_MIN_POINTS = 16


@dataclass(frozen=True, slots=True)
class Measurement:
    """Errors are relative RMS errors in the worst output and regime, and may be infinite."""

    r2_by_piece: list[list[float]]
    """For each output, for each regime."""
    inside_error: float
    beyond_error: float
    exact_form: bool
    is_finite: bool
    shows_jump: bool
    threshold_error: float
    """As a share of the input's range: 0 if the law has no threshold, infinite if only the claim has none."""

    @property
    def r2(self) -> float:
        return sum(sum(each) / len(each) for each in self.r2_by_piece) / len(self.r2_by_piece)

    @property
    def accuracy(self) -> float:
        """R² in the worse regime, averaged over the outputs."""
        return sum(map(min, self.r2_by_piece)) / len(self.r2_by_piece)

    @property
    def extrapolation_error(self) -> float | None:
        return self.beyond_error if math.isfinite(self.beyond_error) else None

    @property
    def is_close(self) -> bool:
        """Whether a submit of this claim recovers the law."""
        errors = max(self.inside_error, self.beyond_error)
        return errors <= RECOVERY_ERROR and self.threshold_error <= THRESHOLD_TOLERANCE + RESOLUTION


def _error(claimed: Array, truth: Array, centre: float = 0.0) -> float:
    """RMS error over the law's RMS distance from `centre`. One point that is not finite makes it infinite."""
    miss, spread = claimed - truth, truth - centre if centre else truth
    error, size = float(miss.dot(miss)), float(spread.dot(spread))
    if error == 0:
        return 0.0
    return math.sqrt(error / size) if math.isfinite(error) and size > 0 else math.inf


def _r2(piece: Piece, claimed: Array) -> float:
    if not piece.inside:
        return 0.0
    truth = piece.truth[: piece.inside]
    # A regime that is constant has no variance to explain, so its size stands in.
    centre = float(truth.sum()) / len(truth) if truth.max() > truth.min() else 0.0
    return 1 - min(1.0, _error(claimed[: piece.inside], truth, centre)) ** 2


def _has_form(world: World, piece: Piece, claimed: Array) -> bool:
    tree, constants = lift(piece.tree, world.law.constants)
    # Inside the range first, where the law is tamest and a wrong form is cheap to turn away.
    first = min(piece.inside, _FIRST_FIT_POINTS + len(constants))
    change = refit(tree, piece.points, constants, piece.truth, claimed, first)
    return change is not None and all(abs(each) <= _FORM_DRIFT for each in change.tolist())


def _outside_gap(world: World, piece: Piece, claimed_threshold: float | None, reach: float) -> Piece:
    """The piece without the points between the two thresholds, up to `reach` from the true one."""
    threshold = world.law.threshold
    if threshold is None or claimed_threshold is None:
        return piece
    width = world.input(threshold.input).width
    gap = max(-reach * width, min(reach * width, claimed_threshold - threshold.value))
    offsets = piece.points[threshold.input] - threshold.value
    margin = RESOLUTION * width
    kept = piece.where((offsets < min(gap, 0) - margin) | (offsets > max(gap, 0) + margin))
    # A threshold so wrong that it hides a whole regime excuses nothing.
    return kept if kept.inside >= _MIN_POINTS else piece


def _is_main_jump(world: World, threshold: Threshold) -> bool:
    """A world file's threshold may be a mere kink, or one of several. Then values alone judge a claim."""
    along = world.input(threshold.input)
    jump = find_jump(world, world.law.trees, along)
    return jump is not None and abs(jump - threshold.value) <= RESOLUTION * along.width


def measure(world: World, trees: tuple[Node, ...], claimed_threshold: float | None = None) -> Measurement:
    """Judge a tree for each output. A jump in the trees counts before `claimed_threshold`."""
    jump, threshold_error = None, 0.0
    if threshold := world.law.threshold:
        along = world.input(threshold.input)
        jump = find_jump(world, trees, along)
        claimed_threshold = claimed_threshold if jump is None else jump
        distance = math.inf if claimed_threshold is None else abs(claimed_threshold - threshold.value)
        threshold_error = distance / along.width
        if threshold_error > THRESHOLD_TOLERANCE and not _is_main_jump(world, threshold):
            claimed_threshold, threshold_error = None, 0.0
    r2_by_piece: list[list[float]] = [[] for _ in trees]
    inside_error = beyond_error = 0.0
    exact_form = is_finite = True
    with np.errstate(all="ignore"):
        for whole in held_out(world):
            tree = trees[whole.output]
            near = _outside_gap(world, whole, claimed_threshold, THRESHOLD_TOLERANCE)
            claimed = evaluate(tree, near.points)
            r2_by_piece[whole.output].append(_r2(near, claimed))
            is_finite = is_finite and bool(np.isfinite(claimed).all())
            piece = near
            if threshold_error > THRESHOLD_TOLERANCE:
                piece = _outside_gap(world, whole, claimed_threshold, 1.0)
                claimed = evaluate(tree, piece.points)
            cut = piece.inside
            inside_error = max(inside_error, _error(claimed[:cut], piece.truth[:cut]))
            beyond_error = max(beyond_error, _error(claimed[cut:], piece.truth[cut:]))
            exact_form = exact_form and _has_form(world, piece, claimed)
    return Measurement(
        r2_by_piece, inside_error, beyond_error, exact_form, is_finite, jump is not None, threshold_error
    )
