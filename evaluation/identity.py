"""Keeps different agents of one name apart.

An agent's identity is its settings, its model's server and id, and the package's version.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from ..errors import RecordError
from .transcripts import Transcript, read_transcripts

Identity: TypeAlias = Mapping[str, Any]


def differing(identities: Sequence[Identity]) -> list[str]:
    """The names of the entries on which the identities do not all agree."""
    names = dict.fromkeys(name for each in identities for name in each)
    return [name for name in names if any(each.get(name) != identities[0].get(name) for each in identities)]


def describe(identity: Identity, names: Iterable[str]) -> str:
    """Some entries of an identity in words, such as `temperature 0.7, endpoint unset`."""

    def shown(value: Any) -> str:
        return "unset" if value is None else value if isinstance(value, str) else json.dumps(value)

    return ", ".join(f"{name} {shown(identity.get(name))}" for name in names)


def _is_compatible(transcript: Transcript, identity: Identity) -> bool:
    """Whether the transcript can be that agent's. An outage may precede the server's naming of its model."""
    differences = set(differing([transcript.identity, identity]))
    if transcript.outage is not None and transcript.served_model is None:
        differences.discard("served model")
    return not differences


def with_distinct_names(transcripts: Iterable[Transcript]) -> list[Transcript]:
    """Give different agents that share a name distinct shown names, such as `m (temperature 0.7)`.

    Every figure is computed by shown name, so none is an average over two agents.
    """
    listed = list(transcripts)
    identities: dict[str, list[Identity]] = defaultdict(list)
    for each in sorted(listed, key=lambda each: each.result is None):
        known = identities[each.shown_name]
        if not any(_is_compatible(each, identity) for identity in known):
            known.append(each.identity)

    def named(transcript: Transcript) -> Transcript:
        known = identities[transcript.shown_name]
        if len(known) == 1:
            return transcript
        own = next(identity for identity in known if _is_compatible(transcript, identity))
        return transcript.qualified(describe(own, differing(known)))

    return list(map(named, listed))


def read_runs(paths: Sequence[Path], *, for_statistics: bool = False) -> list[Transcript]:
    """Read the episodes of several files. Raises RecordError if there is none.

    Checkpoints are often served alike and under one name, so agents in different files are never pooled.
    """
    distinct = {each.resolve(): each for each in paths}.values()
    files = {path: read_transcripts(path, for_statistics=for_statistics) for path in distinct}
    uses = Counter(agent for episodes in files.values() for agent in {each.agent for each in episodes})
    transcripts = [
        each.qualified(str(path)) if uses[each.agent] > 1 else each
        for path, episodes in files.items()
        for each in episodes
    ]
    if not transcripts:
        raise RecordError(f"There is no episode in {', '.join(map(str, paths))}.")
    return with_distinct_names(transcripts)
