"""The experiment that would teach a swarm the most, and how unsure it still is."""

import numpy as np

from ...equations import Array
from .swarm import Swarm

_CANDIDATES = 160
_REACH = 0.22  # of a range: how far beyond it a claim is expected to be graded
_DECIMALS = 3


def _on_departure(swarm: Swarm, bases: Array, voters: list[int], luck: np.random.Generator) -> Array:
    """Each point, moved along one input to where a voter has its departure. Points are rows here."""
    guesses, numbers = swarm.voters
    guesses, numbers = guesses.only(voters), numbers[voters]
    chances = guesses.is_in_argument * luck.random(bases.shape)
    movers = chances == chances.max(axis=1, keepdims=True)
    moved = guesses.moved_to(numbers, bases, luck.uniform(-1.8, 1.8, len(bases)), movers)
    return np.where(guesses.is_sharp | (luck.random((len(bases), 1)) < 0.3), moved, bases)


def candidates(swarm: Swarm, known: Array, low: Array, high: Array, luck: np.random.Generator) -> Array:
    """Steps of every size from points on the departure. Most are then brought back to it."""
    shape = (_CANDIDATES, len(low))
    strides = (high - low) * 10 ** luck.uniform(-2.3, 0.4, (_CANDIDATES, 1))
    is_moved = luck.random(shape) < luck.uniform(0.3, 1.0, (_CANDIDATES, 1))
    origins = known.T[luck.integers(known.shape[1], size=_CANDIDATES)]
    bases = np.clip(origins + is_moved * strides * luck.normal(size=shape), low, high)
    moved = _on_departure(swarm, bases, luck.integers(len(swarm.voters[1]), size=_CANDIDATES).tolist(), luck)
    is_allowed = ((moved >= low) & (moved <= high)).all(axis=1) & (luck.random(_CANDIDATES) < 0.85)
    points: Array = np.where(is_allowed[:, None], moved, bases).round(_DECIMALS).clip(low, high).T
    return points


def information(votes: Array, sigma: Array) -> Array:
    """At each point, how well a reading would tell the voters apart."""
    scaled = (votes / sigma).astype(np.float32)
    alike = 1 / (1 + (scaled[:, None] - scaled) ** 2 / 8)
    gain: Array = -np.log(alike.mean(axis=1)).mean(axis=0)
    return gain


def doubt(swarm: Swarm, low: Array, high: Array, luck: np.random.Generator) -> float:
    """The voters' relative distance from the best of them, on its departure, inside and beyond the ranges."""
    far = high + _REACH * (high - low)
    points = _on_departure(swarm, luck.uniform(low, far, (_CANDIDATES, len(low))), [0] * _CANDIDATES, luck)
    votes = swarm.votes(points[((points >= low) & (points <= far)).all(axis=1)].T)
    return float(np.fmin(np.sqrt(np.sum((votes - votes[0]) ** 2) / len(votes) / np.sum(votes[0] ** 2)), 1.0))


def remoteness(points: Array, known: Array, weights: Array | float) -> Array:
    """How far each point lies from the nearest known one, in the logarithms of the weighted inputs."""
    apart = np.log(points[:, :, None] / known[:, None]) * np.reshape(weights, (-1, 1, 1))
    distances: Array = np.linalg.norm(apart, axis=0).min(axis=1) + 1e-9
    return distances
