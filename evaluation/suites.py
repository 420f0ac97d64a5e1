"""Named, frozen sets of test worlds, so that two people's numbers can be compared."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from operator import attrgetter
from typing import NamedTuple

from ..errors import OptionsError, quoted
from ..models import GRADING, Prior, ResetOptions, Result
from .identity import with_distinct_names
from .intervals import Estimate, mean_interval, stratified_interval
from .statistics import by_world, gains
from .transcripts import Transcript


class _Block(NamedTuple):
    """The first `worlds` seeds of a task's test split. Nothing is left to a default that could change."""

    task_id: str
    worlds: int
    prior: Prior = "none"
    levels: Sequence[int] = ()
    """The seeds take these in turn."""
    fit: bool = False
    version: int = 1

    def resets(self) -> Iterator[ResetOptions]:
        for seed in range(self.worlds):
            level = self.levels[seed % len(self.levels)] if self.levels else None
            yield ResetOptions(
                task_id=self.task_id, task_version=self.version, seed=seed, level=level, split="test",
                noise=1.0, prior=self.prior, fit=self.fit, passive=False,
            )  # fmt: skip


# These options change neither a world nor its rules. Agents with code are on a track of their own.
_NO_CONDITIONS = {
    name: ResetOptions.model_fields[name].default
    for name in ("reveal", "conceal", "log", "reward_mode", "episode_id", "request_id", "has_code")
}
# A released suite never changes. Other worlds need another name.
_SUITES: Mapping[str, Mapping[str, Sequence[_Block]]] = {
    "core-1": {
        "basics": (
            _Block("harmonic_world", 2),
            _Block("drift_world", 2),
            _Block("broken_world", 3),
            _Block("force_lab", 3, "partial"),
        ),
        "named laws": (_Block("named_world", 10, "partial"),),
        "open laws": (_Block("open_world", 20, levels=range(1, 11)),),
        "anomalies": (_Block("anomaly_lab", 20, levels=range(1, 11), fit=True),),
        "motion": (
            _Block("moving_world", 20, levels=range(1, 11), fit=True),
            _Block("named_motion", 5, "partial", fit=True),
        ),
    },
    # Strong models solve the lowest levels, and with code all but networks, so those weigh most.
    "core-2": {
        "formulas": (
            _Block("open_world", 48, levels=range(7, 11), fit=True),
            _Block("named_world", 16, "partial", fit=True, version=2),
        ),
        "anomalies": (_Block("anomaly_lab", 64, levels=range(3, 11), fit=True, version=2),),
        "motion": (
            _Block("moving_world", 48, levels=range(5, 11), fit=True),
            _Block("named_motion", 16, "partial", fit=True, version=2),
        ),
        "small networks": (_Block("network_world", 64, levels=range(3, 7), fit=True),),
        "large networks": (_Block("network_world", 64, levels=range(7, 11), fit=True),),
    },
}


@dataclass(frozen=True)
class SuiteScore:
    """An agent's figures, or with `other` what it gains over that one on the same worlds."""

    suite: str
    agent: str
    has_code: bool  # It says which of the suite's two tracks the agent is on.
    other: str | None
    worlds: int
    of: int
    secret_fingerprint: str | None  # With a secret, the worlds are not the public ones.
    grading: int
    headline: Estimate | None  # The mean of the skills. None until every world has a score.
    skills: dict[str, Estimate | None]

    @property
    def conditions(self) -> str:
        """What is unusual about these figures, such as `under grading 1`, or nothing."""
        secret = [f"secret {self.secret_fingerprint}"] if self.secret_fingerprint else []
        rules = [f"grading {self.grading}"] if self.grading != GRADING else []
        return f"under {' and '.join(secret + rules)}" if secret or rules else ""


class _Entrant(NamedTuple):
    """An agent under the conditions that must be equal for its scores to be pooled or paired."""

    agent: str
    has_code: bool
    secret_fingerprint: str | None
    grading: int


def _skills(name: str) -> dict[ResetOptions, str]:
    """Map each episode of a suite to the skill that it counts toward."""
    suite = _SUITES.get(name.strip().casefold())
    if suite is None:
        raise OptionsError(f"Unknown suite {quoted(name)}. The suites are {', '.join(_SUITES)}.")
    return {
        options: skill for skill, blocks in suite.items() for block in blocks for options in block.resets()
    }


def suite_plan(name: str) -> list[ResetOptions]:
    """The reset options of a suite's episodes. Raises OptionsError for an unknown name."""
    return list(_skills(name))


def suite_scores(name: str, transcripts: Iterable[Transcript]) -> list[SuiteScore]:
    """Each agent's figures on the suite's worlds, then every two agents' difference."""
    skills = _skills(name)
    played: dict[_Entrant, dict[str, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for each in with_distinct_names(transcripts):
        skill = skills.get(each.options.model_copy(update=_NO_CONDITIONS))
        # A task with a fingerprint is a user's own, even under a built-in task's name.
        if each.result and skill and not each.task_fingerprint:
            entrant = _Entrant(each.shown_name, each.options.has_code, each.secret_fingerprint, each.grading)
            played[entrant][skill].append(each.result)

    def row(entrant: _Entrant, other: _Entrant | None = None) -> SuiteScore:
        score = attrgetter("score")
        floor = -1.0 if other else 0.0
        values, by_skill = [], {}
        for skill, wanted in Counter(skills.values()).items():
            own = played[entrant][skill]
            figures = gains(played[other][skill], own, score) if other else by_world(own, score)
            values.append(list(figures.values()))
            # A skill has no figure until all of its worlds have a value.
            by_skill[skill] = mean_interval(values[-1], floor) if len(figures) == wanted else None
        return SuiteScore(
            suite=name.strip().casefold(),
            other=other.agent if other else None,
            worlds=sum(map(len, values)),
            of=len(skills),
            headline=stratified_interval(values, floor) if all(by_skill.values()) else None,
            skills=by_skill,
            **entrant._asdict(),
        )

    differences = [
        row(later, earlier)
        for earlier, later in combinations(played, 2)
        if (earlier.secret_fingerprint, earlier.grading) == (later.secret_fingerprint, later.grading)
    ]
    return [*map(row, sorted(played, key=attrgetter("has_code"))), *differences]


def played_suites(transcripts: Sequence[Transcript]) -> Iterator[list[SuiteScore]]:
    """Yield the scores on each suite of which some agent has played over half. Fewer may be coincidence."""
    for name in _SUITES:
        scores = suite_scores(name, transcripts)
        if any(2 * each.worlds > each.of for each in scores):
            yield scores
