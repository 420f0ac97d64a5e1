"""The coverage of the intervals, and the power and cost of `core-2`: `python -m benchmarks.intervals [RUN]`.

With a run of the suite, it also measures how the agents' paired differences vary, and the memory that `eval`
keeps for an episode. It counts tokens if TOKENIZER names a tokenizer.json and `tokenizers<1` is installed.
"""

import importlib
import json
import os
import sys
import tracemalloc
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations
from pathlib import Path
from statistics import fmean, stdev
from typing import NamedTuple

import numpy as np

from science_env.equations import Array
from science_env.evaluation.intervals import stratified_interval
from science_env.evaluation.statistics import gains
from science_env.evaluation.transcripts import Transcript, read_transcripts

from .findings import Findings

_TRIALS = 2000
_SIZES = ([2], [5], [10], [30], [100], [64] * 5, [10, 10, 20, 20, 25])
_CORE_2 = [64] * 5
_GAP = 0.05
_LEAST_COVERAGE = 0.94  # It allows for the noise of the simulation.


class Shape(NamedTuple):
    """A distribution of scores, or of their paired differences."""

    draw: Callable[[np.random.Generator, int], Array]
    mean: float
    floor: float = 0.0


def _levels(values: Sequence[float], chances: Sequence[float], floor: float = 0.0) -> Shape:
    return Shape(
        lambda dice, count: dice.choice(values, count, p=chances), float(np.dot(values, chances)), floor
    )


SHAPES: Mapping[str, Shape] = {
    "even": Shape(lambda dice, count: dice.random(count), 0.5),
    "mostly at both ends": Shape(lambda dice, count: dice.beta(0.3, 0.2, count), 0.6),
    "mostly near 0": Shape(lambda dice, count: dice.beta(0.2, 2, count), 1 / 11),
    "solved but for rare failures": _levels([1.0, 0.1], [0.95, 0.05]),
    "equal but for rare outliers": _levels([0.8, 0.0, 1.0], [0.9, 0.07, 0.03]),
    "differences that are mostly 0": _levels([0.0, 0.9, -0.3], [0.85, 0.1, 0.05], -1.0),
}


def coverage(shape: Shape, strata: Sequence[int], trials: int = _TRIALS) -> float:
    """The share of simulated samples, with strata of these sizes, whose interval holds the true mean."""
    dice, held = np.random.default_rng(0), 0
    for _ in range(trials):
        found = stratified_interval([shape.draw(dice, each).tolist() for each in strata], shape.floor)
        assert found.low is not None and found.high is not None
        held += found.low <= shape.mean <= found.high
    return held / trials


def power(spread: float) -> float:
    """How often `core-2` shows the gap, if a world's paired difference has this standard deviation."""
    dice, shown = np.random.default_rng(0), 0
    for _ in range(_TRIALS):
        strata = [dice.normal(_GAP, spread, each).clip(-1, 1).tolist() for each in _CORE_2]
        shown += (stratified_interval(strata, -1.0).low or 0.0) > 0
    return shown / _TRIALS


def _text(transcript: Transcript) -> str:
    """The briefing, the actions and their replies."""
    steps = (json.dumps(each.action) + each.message for each in transcript.steps)
    return "".join([transcript.opening.description if transcript.opening else "", *steps])


def _of_a_run(findings: Findings, path: Path) -> None:
    tracemalloc.start()
    kept = read_transcripts(path, for_statistics=True)
    findings.note(
        "memory kept for an episode", tracemalloc.get_traced_memory()[0] / len(kept) / 1e3, "kB", at_most=10
    )
    tracemalloc.stop()
    agents = {
        name: [each.result for each in kept if each.agent == name] for name in (each.agent for each in kept)
    }
    for first, second in combinations(agents, 2):
        if len(paired := gains(agents[first], agents[second], lambda result: result.score)) > 1:
            findings.note(f"deviation of {second} - {first}, {len(paired)} worlds", stdev(paired.values()))
    if name := os.environ.get("TOKENIZER"):
        tokenizer = importlib.import_module("tokenizers").Tokenizer.from_file(name)
        own = [each for each in read_transcripts(path) if each.agent == kept[0].agent]
        findings.note(
            f"tokens an episode of {kept[0].agent}", fmean(len(tokenizer.encode(_text(each))) for each in own)
        )


def main() -> None:
    findings = Findings()
    for name, shape in SHAPES.items():
        least = min(coverage(shape, each) for each in _SIZES)
        findings.note(f"least coverage: {name}", least, at_least=_LEAST_COVERAGE)
    for spread in (0.2, 0.25, 0.3, 0.4):
        findings.note(f"power for a gap of {_GAP} at a deviation of {spread}", power(spread))
    for path in sys.argv[1:]:
        _of_a_run(findings, Path(path))
    if findings.missed:
        sys.exit(f"Missed: {'; '.join(findings.missed)}")


if __name__ == "__main__":
    main()
