"""Summarises the model's results on held-out worlds, and scores other players there for comparison."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

from scipy.stats import ttest_1samp

from science_env import Result, ScienceEnvironment
from science_env.evaluation.audit.prior_knowledge import GuessTuner
from science_env.evaluation.audit.returns import audited_worlds
from science_env.evaluation.recording import record_episode
from science_env.models import ResetOptions
from science_env.players import make_player


def summary(results: Sequence[Result]) -> dict[str, Any]:
    levels = sorted({each.level or 0 for each in results})
    return {
        "score": round(fmean(each.score for each in results), 4),
        "by_level": [round(fmean(r.score for r in results if r.level == level), 4) for level in levels],
        "recovered": round(fmean(each.recovered for each in results), 4),
        "submitted": round(fmean(each.submitted for each in results), 4),
        "refused": round(fmean(each.refused for each in results), 4),
    }


def lift(before: Sequence[Result], after: Sequence[Result]) -> dict[str, float]:
    """The mean gain, world by world, with its 95% t interval."""
    gains = [new.score - old.score for old, new in zip(before, after, strict=True)]
    low, high = ttest_1samp(gains, 0).confidence_interval()
    return {"mean": round(fmean(gains), 4), "low": round(float(low), 4), "high": round(float(high), 4)}


def _blind(plan: Sequence[dict[str, Any]]) -> Iterator[Result | None]:
    """The audit's blind guess: the law that scores best on `train` worlds with the same briefing."""
    env = ScienceEnvironment()
    task_id = plan[0]["task_id"]
    tuner = GuessTuner(env, task_id, audited_worlds(task_id, "train", len(plan)))
    for world in plan:
        guess = tuner.knowledge_of(**world | {"fit": None}).guess
        env.reset(**world)
        yield env.step({"action_type": "submit", **guess, "confidence": 0}).result


def others(plan: Sequence[dict[str, Any]]) -> dict[str, float]:
    """The mean scores of the scientist, the teacher and blind play on these worlds."""
    env = ScienceEnvironment()
    results = {
        name: [record_episode(make_player(name), env, ResetOptions(**world)).result for world in plan]
        for name in ("scientist", "teacher")
    } | {"blind play": list(_blind(plan))}
    return {
        name: round(fmean(each.score if each else 0.0 for each in played), 4)
        for name, played in results.items()
    }
