"""Tables of measurements as tasks: `python -m benchmarks.tables NIST.jsonl`.

It scores claims on NIST's observed data sets with one input and at least 35 rows, and then measures how time
and memory grow with a table's length. It exits with 1 if a figure misses its bar.
"""

import argparse
import json
import pickle
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import yaml

from science_env import Observation, Registry, ScienceEnvironment
from science_env.equations import Names, Num, Op, Var, read_equation, substitute, to_text
from science_env.models import ResetOptions
from science_env.players import make_player
from science_env.universes.registry import CachingRegistry

from .findings import Findings

MIN_ROWS = 35
MIN_SCORE, MIN_LEAD, MIN_SETS = 0.6, 0.2, 7
HIGH_DEGREES = (5, 6, 8, 10, 12, 15)
_LOW_DEGREES = (2, 3, 4)
_MAX_BLIND_SCORE = 0.02
_LENGTHS = 10_000, 100_000
_EXPERIMENTS = 40
_MAX_GROWTH = 13  # Ten times the rows, and room for sorting and for a noisy clock.

Record = Mapping[str, Any]


def observed_sets(path: Path) -> list[Record]:
    records = map(json.loads, path.read_text("utf-8").splitlines())
    return [each for each in records if each["observed"] and len(each.get("x", ())) >= MIN_ROWS]


def write_world(folder: Path, record: Record, *, has_reference: bool) -> None:
    """The task `set`. A reference starts from NIST's second guess, and never sees the certified values."""
    rows = (f"{x!r},{y!r}\n" for x, y in zip(record["x"], record["y"], strict=True))
    (folder / "set.csv").write_text("x,y\n" + "".join(rows))
    fields = {"id": "set", "data": "set.csv", "inputs": ["x"], "outputs": ["y"]}
    reference = {"reference": record["form"], "constants": record["start2"]} if has_reference else {}
    (folder / "set.yaml").write_text(yaml.safe_dump(fields | reference))


def certified(record: Record, name: str = "x", x_factor: float = 1.0, y_factor: float = 1.0) -> str:
    """The certified law with its constants as published, and in other units if there are factors."""
    tree = read_equation(record["form"], Names(("x",), (), tuple(record["certified"]))).tree
    x = Var(name) if x_factor == 1 else Op("div", (Var(name), Num(x_factor)))
    text = to_text(substitute(tree, {key: Num(each) for key, each in record["certified"].items()} | {"x": x}))
    return text if y_factor == 1 else f"{y_factor!r}*({text})"


def _score(env: ScienceEnvironment, equation: str) -> float:
    result = env.step({"action_type": "submit", "equation": equation}).result
    assert result, equation
    return result.score


def _polynomial(env: ScienceEnvironment, seen: Observation, degree: int) -> float:
    """Par experiments spread evenly, and a least-squares polynomial in Horner's form, its shortest."""
    low, high = seen.input_ranges["x"]
    for x in np.linspace(low, high, seen.metadata["par"]).tolist():
        seen = env.step({"action_type": "run_experiment", "inputs": {"x": x}})
    xs, ys = np.array([(row.inputs["x"], row.outputs["y"]) for row in seen.experiment_log]).T
    degree = min(degree, len(set(xs)) - 1)
    fit = np.polynomial.Polynomial.fit(xs, ys, degree)
    plain = fit.convert()
    # Plain powers are shorter, but rounding ruins them where the range is far from 0.
    is_sound = np.allclose(plain(xs), fit(xs), rtol=0, atol=1e-4 * ys.std())
    shift, factor = map(float, fit.mapparms())
    variable, (*lower, top) = ("x", plain.coef) if is_sound else (f"({shift!r} + {factor!r}*x)", fit.coef)
    text = repr(float(top))
    for each in reversed(lower):
        text = f"{float(each)!r} + {variable}*({text})"
    return _score(env, text)


def scores(env: ScienceEnvironment, record: Record, world: Mapping[str, Any]) -> dict[str, float]:
    """The certified law, submitted as it is, and polynomials fitted to an agent's own readings."""

    def best(*degrees: int) -> float:
        return max(_polynomial(env, env.reset(task_id="set", **world), each) for each in degrees)

    env.reset(task_id="set", **world)
    found = {"certified": _score(env, certified(record))}
    return found | {"line": best(1), "degree 2-4": best(*_LOW_DEGREES), "degree 5-15": best(*HIGH_DEGREES)}


def meets_the_bar(found: Mapping[str, float]) -> bool:
    return found["certified"] >= max(MIN_SCORE, found["line"] + MIN_LEAD, found["degree 5-15"])


def _blind(env: ScienceEnvironment, record: Record, world: Mapping[str, Any]) -> dict[str, float]:
    """Claims under the prior `none` with no experiment.

    One remembers the law, or guesses 0. The other also works the units out from the briefing's ranges and
    scatter, which it knows for the same world in the table's own units.
    """
    plain = env.reset(task_id="set", **world)

    def score(equation: Callable[[Observation], str]) -> float:
        return _score(env, equation(env.reset(task_id="set", prior="none", **world)))

    def converted(seen: Observation) -> str:
        x_factor = seen.input_ranges["α"][1] / plain.input_ranges["x"][1]
        return certified(record, "α", x_factor, seen.noise / plain.noise)

    remembered = max(score(lambda _: certified(record, "α")), score(lambda _: "0"))
    return {"blind": remembered, "blind, converted": score(converted)}


def _scientist(env: ScienceEnvironment, world: Mapping[str, Any]) -> float:
    make_player("scientist").play(env, env.reset(task_id="set", **world))
    result = env.step({}).result
    assert result
    return result.score


def _means(rows: list[dict[str, float]]) -> dict[str, float]:
    return {name: fmean(row[name] for row in rows) for name in rows[0]}


def _nist(findings: Findings, records: list[Record], seeds: int, plays: int, *, has_reference: bool) -> None:
    label = f"{'with' if has_reference else 'without'} a reference"
    print(f"\n{label}: the reference world / the mean of {seeds} seeds ({plays} for the scientist)")
    worlds: list[dict[str, Any]] = [{"reference": True}, *({"seed": seed} for seed in range(seeds))]
    held, blind = [], []
    for record in records:
        with tempfile.TemporaryDirectory() as folder:
            write_world(Path(folder), record, has_reference=has_reference)
            env = ScienceEnvironment(CachingRegistry(folder))
            first, *drawn = (scores(env, record, each) | _blind(env, record, each) for each in worlds)
            means = _means(drawn)
            if plays:
                first["scientist"], *played = (_scientist(env, each) for each in worlds[: plays + 1])
                means["scientist"] = fmean(played)
        held.append((meets_the_bar(first), meets_the_bar(means), sum(map(meets_the_bar, drawn))))
        blind.append(max(means["blind"], means["blind, converted"]))
        figures = ", ".join(f"{name} {first[name]:.2f}/{means[name]:.2f}" for name in first)
        print(f"  {record['name']:<9}{figures}; the bar holds in {held[-1][2]} seeds", flush=True)
    in_reference, in_mean, in_seeds = np.sum(held, axis=0).tolist()
    findings.note(f"sets that meet the bar {label}, reference world", in_reference, at_least=MIN_SETS)
    findings.note(f"sets that meet the bar {label}, mean of seeds", in_mean, at_least=MIN_SETS)
    findings.note(f"single worlds that meet it, of {seeds * len(records)}", in_seeds)
    findings.note(f"the best mean of a blind claim {label}", max(blind), at_most=_MAX_BLIND_SCORE)


def _costs(rows: int) -> Iterator[tuple[str, str, float]]:
    x = np.random.default_rng(0).uniform(1, 10, (rows, 2))
    y = x[:, 0] / (2 + x[:, 1]) + np.random.default_rng(1).normal(0, 0.02, rows)
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(f"{folder}/long.csv", np.c_[x, y], "%.6g", ",", header="u,v,y", comments="")
        text = "id: long\ndata: long.csv\ninputs: [u, v]\noutputs: [y]\nreference: a*u/(b + v)\n"
        Path(folder, "long.yaml").write_text(text)
        start = time.process_time()
        registry = Registry(folder)
        yield "time to load and check", "s", time.process_time() - start
        env, start = ScienceEnvironment(registry), time.process_time()
        for seed in range(10):
            env.reset(task_id="long", seed=seed)
            for _ in range(_EXPERIMENTS):
                assert not env.step({"action_type": "run_experiment", "inputs": {"u": 5, "v": 5}}).error
            _score(env, "u/(2 + v)")
        yield "time for an episode", "ms", 100 * (time.process_time() - start)
        yield (
            "a pickled world",
            "kB",
            len(pickle.dumps(registry.world(ResetOptions(task_id="long", seed=0)))) / 1e3,
        )
        tracemalloc.start()
        Registry(folder)
        yield "peak memory to load", "MB", tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()


def _growth(findings: Findings) -> None:
    print(f"\nfrom {_LENGTHS[0]:,} to {_LENGTHS[1]:,} rows")
    for (what, unit, short), (*_, long) in zip(*(list(_costs(each)) for each in _LENGTHS), strict=True):
        findings.note(f"{what}: {short:.3g} to {long:.3g} {unit}", long / short, "×", at_most=_MAX_GROWTH)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.tables", description=__doc__)
    parser.add_argument("nist", type=Path, nargs="?", help="Without it, only the growth is measured.")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--plays", type=int, default=2, help="The seeds that the scientist plays.")
    arguments, findings = parser.parse_args(), Findings()
    for has_reference in (True, False) if arguments.nist else ():
        records = observed_sets(arguments.nist)
        _nist(findings, records, arguments.seeds, arguments.plays, has_reference=has_reference)
    _growth(findings)
    if findings.missed:
        sys.exit(f"\nMissed: {'; '.join(findings.missed)}")


if __name__ == "__main__":
    main()
