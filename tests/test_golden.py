"""A task version with a seed gives the same world in every release.

If this fails, the change moves released worlds: keep the old version's draw, and give the new one a new
version. `python -m tests.test_golden` adds the worlds of tasks and versions that have none yet.
"""

import json
from hashlib import sha256
from pathlib import Path

import pytest

from science_env import Registry
from science_env.equations import to_text
from science_env.models import SPLITS, ResetOptions

from .playing import play, submit

GOLDEN = Path(__file__).with_name("data") / "golden_worlds.jsonl"
SECRETS = {secret: Registry(secret=secret) for secret in ("", "golden")}


def observed(options, secret=""):
    """The world's constants, a reading, and a grade that depends on its held-out points."""
    registry = SECRETS[secret]
    world = registry.world(ResetOptions(**options))
    others = {key: value for key, value in options.items() if key != "task_id"}
    nearly = [f"1.1*({text})" for text in map(to_text, world.law.trees)]
    claim = submit(nearly[0] + " + 0.1", equation_secondary=nearly[1] if len(nearly) > 1 else None)
    seen = play(options["task_id"], claim, probes=1, registry=registry, **others)
    return {
        "law": list(map(to_text, world.law.trees)),
        "steps": [world.max_steps, world.par],
        "reading": list(seen.experiment_log[0].outputs.values()),
        "r2": round(seen.result.r2, 4),
    }


def fingerprint(task_id):
    """Of many worlds, so that a change to one catalogue law or one rare branch shows too."""
    rows = SECRETS[""].rows("train", 0, 300, task_id=task_id)
    worlds = [SECRETS[""].world(ResetOptions(**row)) for row in rows]
    text = repr(
        [(each.law.identity, each.noise, [(i.low, i.high, i.beyond) for i in each.inputs]) for each in worlds]
    )
    return sha256(text.encode()).hexdigest()[:16]


def pinned():
    return [json.loads(line) for line in GOLDEN.read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize("task", SECRETS[""].tasks.values(), ids=lambda task: task.id)
def test_worlds_stay_as_they_were(task):
    rows = [row for row in pinned() if row["options"]["task_id"] == task.id]
    assert task.version in {row["options"]["task_version"] for row in rows}
    for row in rows:
        if "fingerprint" in row:
            assert fingerprint(task.id) == row["fingerprint"]
        else:
            assert observed(row["options"], row["secret"]) == row["world"], row["options"]


def new_rows(task):
    base = {"task_id": task.id, "task_version": task.version}
    resets = [
        ({"reference": True}, ""),
        ({"seed": 1}, "golden"),
        *(({"seed": 7, "split": s}, "") for s in SPLITS),
    ]
    resets += [({"seed": 2**40, "level": level + 1}, "") for level in range(task.levels)]
    rows = [
        {"options": base | each, "secret": secret, "world": observed(base | each, secret)}
        for each, secret in resets
    ]
    return [*rows, {"options": base, "fingerprint": fingerprint(task.id)}]


if __name__ == "__main__":
    known = {(row["options"]["task_id"], row["options"]["task_version"]) for row in pinned()}
    with GOLDEN.open("a", encoding="utf-8") as file:
        for task in SECRETS[""].tasks.values():
            if (task.id, task.version) not in known:
                file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in new_rows(task))
