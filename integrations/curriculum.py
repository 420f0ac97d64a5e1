"""Which world to train on next: mostly levels at which the learner is between failing and succeeding."""

import os
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from pathlib import Path
from random import Random
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError

from ..errors import OptionsError, RecordError, explain, quoted
from ..evaluation.plans import plan_resets
from ..evaluation.runs import Venue
from ..models import ResetOptions

__all__ = ["Curriculum"]

_MASTERED = 0.9  # a mean score, short of 1 because the last points are for thrift
_MEMORY = 32  # episodes, about, in a level's running mean
_HOPE = 0.1  # keeps a level that has never paid in play
_REVIEW = 0.1  # the share of worlds drawn evenly from all levels, which shows forgetting and leaps


class _Rung(BaseModel):
    """A level of a task under a prior, and how the learner does there."""

    options: ResetOptions
    mean: float = Field(0.0, ge=0, le=1)
    episodes: int = Field(0, ge=0)


class _State(BaseModel):
    version: Literal[1]
    seed: int
    worlds: int = Field(ge=1, le=2**63)
    drawn: int = Field(0, ge=0)
    rungs: list[_Rung] = Field(min_length=1)


class Curriculum:
    """Draws worlds of the `train` split. The same seed and the same outcomes give the same worlds.

    Args:
        task_id: One task, or several in a list or with commas.
        levels: Those to use, in tasks that have levels. Default: all.
        priors: Each climbs the levels on its own. Default: each task's own.
        worlds: World seeds are drawn from below this number.
        url: A server whose tasks these are. It is asked once.
        noise, grading, fit, passive: As in a reset.
    """

    def __init__(
        self,
        task_id: str | Sequence[str],
        seed: int = 0,
        *,
        levels: Iterable[int] = (),
        priors: str | Sequence[str] = (),
        worlds: int = 2**31,
        url: str | None = None,
        noise: float = 1.0,
        grading: int = 2,
        fit: bool | None = None,
        passive: bool = False,
    ) -> None:
        infos = Venue(url).tasks
        plan = plan_resets(
            infos,
            tasks=task_id,
            # Where no levels are named, seeds take them in turn, so this many reach every one.
            seeds=range(max(len(task.levels) for task in infos) or 1),
            levels=levels,
            priors=priors,
            split="train",
            noise=noise,
            grading=grading,
            fit=fit,
            passive=passive,
        )
        distinct = dict.fromkeys(ResetOptions(**row | {"seed": None}) for row in plan)
        rungs = [_Rung(options=each) for each in sorted(distinct, key=lambda each: each.level or 0)]
        try:
            self._state = _State(version=1, seed=seed, worlds=worlds, rungs=rungs)
        except ValidationError as error:
            raise OptionsError(explain(error)) from None

    def next(self) -> dict[str, Any]:
        """A reset's options. Give the same ones to every rollout of a group."""
        state = self._state
        dice = Random(f"{state.seed}/{state.drawn}")
        state.drawn += 1
        (rung,) = dice.choices(state.rungs, self._shares())
        return rung.options.model_dump(exclude_unset=True) | {"seed": dice.randrange(state.worlds)}

    def record(self, options: Mapping[str, Any], score: float) -> None:
        """Learn from one episode, in any order. Other keys than a reset's are ignored."""
        if not (isinstance(score, Real) and 0 <= round(float(score), 6) <= 1):
            raise OptionsError(f"A score is a number from 0 to 1, not {quoted(score)}.")
        rung = self._rung_of(options)
        rung.episodes += 1
        rung.mean += (min(max(float(score), 0), 1) - rung.mean) / min(rung.episodes, _MEMORY)

    def progress(self) -> list[dict[str, Any]]:
        """For each task, level and prior: its `episodes`, their recent `mean` and its `share` of worlds."""
        return [
            rung.options.model_dump(include={"task_id", "level", "prior"})
            | {"episodes": rung.episodes, "mean": rung.mean, "share": share}
            for rung, share in zip(self._state.rungs, self._shares(), strict=True)
        ]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write all of it as JSON. A crash leaves the earlier file whole."""
        draft = Path(f"{os.fspath(path)}.part")
        draft.write_text(self._state.model_dump_json(exclude_unset=True), encoding="utf-8")
        draft.replace(path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """The saved curriculum, which goes on as if it had never stopped."""
        curriculum = cls.__new__(cls)
        try:
            curriculum._state = _State.model_validate_json(Path(path).read_text(encoding="utf-8-sig"))
        except (OSError, ValueError) as error:
            cause = explain(error) if isinstance(error, ValidationError) else error
            raise RecordError(f"{path} cannot be read as a curriculum: {cause}") from None
        return curriculum

    def _rung_of(self, options: Mapping[str, Any]) -> _Rung:
        given = {name: options.get(name) for name in ("task_id", "level", "prior")}
        for rung in self._state.rungs:
            if all(getattr(rung.options, name) == value for name, value in given.items()):
                return rung
        named = ", ".join(f"{name} {quoted(value)}" for name, value in given.items())
        raise OptionsError(f"This curriculum has no world with {named}. Record what next() gave.")

    def _shares(self) -> list[float]:
        weights = []
        readiness: dict[tuple[str, str | None], float] = {}
        for rung in self._state.rungs:
            ladder, mastery = (rung.options.task_id, rung.options.prior), min(rung.mean / _MASTERED, 1)
            ready = readiness.get(ladder, 1.0)
            weights.append(ready * ((mastery + _HOPE) * (1 - mastery)) ** 2)
            # A hard level pays something for a rough answer, so it opens only as the easier ones are learned.
            readiness[ladder] = ready * mastery**2
        even, total = 1 / len(weights), sum(weights)
        return [_REVIEW * even + (1 - _REVIEW) * (weight / total if total else even) for weight in weights]
