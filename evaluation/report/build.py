"""Assembles a report: it plays missing baselines, computes the figures, and embeds all data and scripts."""

import gzip
import re
from base64 import b64encode
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import jinja2
from joblib import cpu_count

from ... import codec
from ...errors import RecordError
from ...models import GRADING, ResetOptions
from ...players import BASELINES
from ...universes import Registry, World
from ...universes.registry import CachingRegistry
from ...universes.settings import WorldSettings
from ..identity import with_distinct_names
from ..overview import overview
from ..plans import COLUMNS
from ..statistics import compare_agents, facets_of
from ..suites import played_suites
from ..support import baselines_for, baselines_on, is_graded_beyond
from ..tables import suite_table
from ..transcripts import Transcript
from ..workers import in_parallel
from . import summary
from .assets import PLOTLY, TEMPLATES, package_file
from .episodes import OUTCOMES, Outcome, describe, world_of

FEW_WORLDS = 100  # Up to this many worlds that lack a baseline, playing the baselines takes only seconds.
_EPISODES_PER_WORKER = 200  # Fewer do not repay the start of a process.
_BATCH = 20  # How many episodes a worker is sent at once.
_GZIP_LEVEL = 5
_WORLD_OPTIONS = {*COLUMNS, "reference"} - {"fit", "split"}
_RELATIVE_IMPORT = re.compile(rb'from "\./')


_registry = lru_cache(maxsize=2)(CachingRegistry)


def _world_key(transcript: Transcript) -> Hashable:
    """Episodes with the same key had the same world, noise, prior and rules."""
    played = transcript.result or transcript.options
    # In a task that has no splits the result names none, but the reset's still helps to draw the world.
    split = {} if played.reference else {"split": transcript.options.split}
    options = ResetOptions(**played.model_dump(include=_WORLD_OPTIONS, exclude_none=True) | split)
    return options, transcript.grading, transcript.secret_fingerprint, transcript.task_fingerprint


def _missing_baselines(
    transcripts: Sequence[Transcript], registry: Registry
) -> list[tuple[Transcript, list[str]]]:
    """Find an episode on each world that some baselines have not played, with their names.

    Baselines can be played only under today's rules, so an episode under other rules lacks none.
    """
    finished = [(_world_key(each), each) for each in transcripts if each.result and each.grading == GRADING]
    played = {(key, each.agent) for key, each in finished}
    others = {key: each for key, each in finished if each.agent not in BASELINES}
    lacking = [
        (each, [name for name in baselines_for(each.options.task_id, registry) if (key, name) not in played])
        for key, each in others.items()
    ]
    return [(each, names) for each, names in lacking if names]


def _play_baselines(
    missing: Sequence[tuple[Transcript, list[str]]], settings: WorldSettings
) -> list[Transcript]:
    played = []
    for transcript, names in missing:
        secret = settings.secret.get_secret_value() if transcript.secret_fingerprint else ""
        registry = _registry(settings.worlds, secret)
        if isinstance(world_of(transcript, registry), World):
            # An older transcript has no fingerprint, but its readings have shown that the world is the same.
            same_task = {"task_fingerprint": transcript.task_fingerprint}
            baselines = baselines_on(transcript, registry, names)
            played += [each.model_copy(update=same_task) for each in baselines]
    return played


def _packed(content: bytes) -> str:
    """Encode as gzipped base64, which is inert inside HTML. The browser unpacks it only when needed."""
    return b64encode(gzip.compress(content, _GZIP_LEVEL, mtime=0)).decode()


@cache
def _packed_plotly() -> str:
    return _packed(package_file(PLOTLY).read_bytes())


def _pages(transcripts: Sequence[Transcript], worlds: Path | None) -> list[tuple[Outcome, str]]:
    """Compute each episode's outcome, and the packed data of its page."""
    pages = []
    for transcript in transcripts:
        try:
            outcome, page = describe(transcript, _registry(worlds, ""))
            pages.append((outcome, _packed(codec.dumps(page))))
        except (LookupError, ValueError, TypeError, ArithmeticError) as error:
            raise RecordError(
                f"The episode of {transcript.agent!r} on {transcript.label!r} does not hold together "
                f"({error!r}). `science-env replay` names its first fault."
            ) from None
    return pages


def _all_pages(transcripts: Sequence[Transcript], worlds: Path | None) -> list[tuple[Outcome, str]]:
    workers = max(1, min(cpu_count(), len(transcripts) // _EPISODES_PER_WORKER))
    batches = (transcripts[start : start + _BATCH] for start in range(0, len(transcripts), _BATCH))
    finished = in_parallel(_pages, ((each, worlds) for each in batches), workers)
    return [page for batch in finished for page in batch]


def _import_map() -> dict[str, Any]:
    """Embed the scripts as `data:` URLs. Those cannot import by a relative path, so each gets a bare name."""
    sources = {
        path.name: _RELATIVE_IMPORT.sub(b'from "', path.read_bytes())
        for path in sorted(TEMPLATES.glob("*.js"))
    }
    start = "data:text/javascript;charset=utf-8;base64,"
    return {"imports": {name: start + b64encode(source).decode() for name, source in sources.items()}}


def _index(
    transcripts: Sequence[Transcript], pages: Sequence[tuple[Outcome, str]], boards: Sequence[summary.Board]
) -> list[dict[str, Any]]:
    """Build the entries of the page's list of episodes."""
    places = {each.key: place for place, each in enumerate(boards, 1)}
    worlds: dict[object, int] = {}
    return [
        {
            "agent": each.shown_name,
            "task": each.options.task_id,
            "table": places[summary.board_key(facets_of(each))],
            "label": each.label,
            "world": worlds.setdefault(_world_key(each), len(worlds)),
            "outcome": outcome,
            "score": each.result and each.result.score,
            "error": each.result and each.result.extrapolation_error,
            "probes": len(each.experiments),
            "page": page,
        }
        for each, (outcome, page) in zip(transcripts, pages, strict=True)
    ]


def build_report(
    transcripts: Sequence[Transcript], title: str, settings: WorldSettings, *, baselines: bool | None = None
) -> str:
    """Return the report's HTML. `baselines` plays the missing ones; by default, only if they are few."""
    registry = _registry(settings.worlds, "")
    missing = _missing_baselines(transcripts, registry)
    is_wanted = len(missing) <= FEW_WORLDS if baselines is None else baselines
    added = _play_baselines(missing, settings) if is_wanted else []
    everything = with_distinct_names([*transcripts, *added])
    pages = _all_pages(everything, settings.worlds)
    outcomes = [outcome for outcome, _ in pages]
    # A baseline's claim would give away a secret law that the run itself did not.
    listed = [
        at for at, each in enumerate(everything) if at < len(transcripts) or not each.secret_fingerprint
    ]
    baseline_names = [*dict.fromkeys(each.shown_name for each in everything if each.agent in BASELINES)]
    # With the baselines first, each difference is what an agent gains over one of them.
    baselines_first = sorted(everything, key=lambda each: each.agent not in BASELINES)
    run = replace(overview(everything), agents=compare_agents(baselines_first))
    boards = summary.boards(run.scores, zip(everything, outcomes, strict=True), baseline_names)
    data = {
        "episodes": _index([everything[at] for at in listed], [pages[at] for at in listed], boards),
        "tables": [f"{each.task} · {each.conditions}" for each in boards],
        "agents": list(dict.fromkeys(each.shown_name for each in everything)),
        "outcomes": OUTCOMES,
        "is_beyond": all(is_graded_beyond(each) for each in everything if each.result),
        "baselines": baseline_names,
        "levels": summary.level_charts(run.levels),
        "priors": summary.prior_charts(run.scores),
        "calibration": summary.calibration_charts(everything),
    }
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES), autoescape=True, undefined=jinja2.StrictUndefined
    )
    templates.policies["json.dumps_function"] = lambda value, **_: codec.dumps(value).decode()
    return templates.get_template("report.html").render(
        title=title,
        episodes=len(transcripts),
        agents=len({each.shown_name for each in everything[: len(transcripts)]}),
        tasks=len({each.options.task_id for each in transcripts}),
        added=len(added),
        lacking=len(_missing_baselines(everything, registry)),
        was_asked=is_wanted,
        counts=Counter(outcomes),
        boards=boards,
        suites=[(scores, suite_table(scores)) for scores in played_suites(everything[: len(transcripts)])],
        tables=summary.comparisons(run, baseline_names),
        warnings=run.warnings,
        data=data,
        import_map=_import_map(),
        plotly=_packed_plotly(),
    )
