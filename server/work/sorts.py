"""Which jobs can be expected to take about as long as each other. `Work` learns how long that is."""

from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from ... import codec
from ...episode.episode import Episode
from ...models import ACTION_TYPES

_CHOOSE_A_WORLD = ("taskid", "taskversion", "level", "reference", "passive")
_SHORT_TEXT = 128


def size_class(size: int) -> int:
    """One for each factor of four."""
    return size.bit_length() // 2


def of_reset(options: Mapping[str, object], *, is_shared: bool) -> Hashable:
    """The options are under their `key_of`. The shared session plays the reference unless it has a seed."""
    given = (options.get(name) for name in _CHOOSE_A_WORLD)
    return "reset", is_shared and "seed" not in options, *map(_short, given)


def of_step(episode: Episode, action: object) -> tuple[Hashable, bool]:
    """The step's sort, and whether it is routine: an experiment or short submit with no hypotheses."""
    fields: dict[str, Any] = action if isinstance(action, dict) else {}
    verb, inputs = fields.get("action_type"), fields.get("inputs")
    count = len(inputs) if isinstance(inputs, list) else 1
    is_last, has_hypotheses = count >= episode.steps_remaining, episode.has_hypotheses
    size = sum([len(each) for each in fields.values() if isinstance(each, str)])
    sort = (
        episode.options.task_id,
        episode.options.level,
        verb if verb in ACTION_TYPES else None,
        bool(fields.get("constants")),
        is_last,
        has_hypotheses and size_class(episode.weight),
        size_class(count),
        size_class(size),
    )
    is_plain = (verb == "run_experiment" and not is_last) or (verb == "submit" and size < _SHORT_TEXT)
    return sort, is_plain and not has_hypotheses


def of_reopening(records: Sequence[bytes], known: int = 0) -> Hashable:
    """Of following the records after the first `known`."""
    task = None
    with suppress(ValueError, LookupError, TypeError):
        task = _short(codec.loads(records[0])["options"]["task_id"])
    return "reopen", task, known > 0, size_class(sum(map(len, records[known:])))


def _short(value: object) -> object:
    if isinstance(value, str):
        return value[:64]
    return value if isinstance(value, int) else None
