"""The variety and fairness of generated worlds: `python -m benchmarks.worlds [SEEDS]`."""

import sys
from collections import Counter, defaultdict

from science_env.models import ResetOptions
from science_env.universes import Registry, named
from science_env.universes.fairness import unfairness


def main() -> None:
    seeds = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000
    registry = Registry()
    forms: dict[int, set[str]] = defaultdict(set)
    unfair = 0
    for row in registry.rows("train", 0, seeds, task_id="open_world"):
        world = registry.world(ResetOptions(**row))
        forms[row["level"]].add(world.identity)
        unfair += any(unfairness(world))
    distinct = len(set().union(*forms.values()))
    print(f"open_world: {distinct:,} forms and {unfair} unfair worlds in {seeds:,} seeds")
    print("forms by level:", {level: len(found) for level, found in forms.items()})

    plain = {named.blueprint(law_id).reference().law.regimes for law_id in named.law_ids()}
    rows = registry.rows("train", 0, seeds // 5, task_id="named_world")
    altered = Counter(registry.world(ResetOptions(**row)).law.regimes not in plain for row in rows)
    print(f"named_world: {altered[True] / len(rows):.0%} of {len(rows):,} worlds are altered")


if __name__ == "__main__":
    main()
