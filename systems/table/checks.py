"""Why a table's world would be unfair."""

from collections.abc import Iterator

from ..world import World
from .scatter import rms
from .scoring import scales_of
from .system import Table

_MOSTLY_SCATTER = 0.8  # Above this share of a constant's error, the best error leaves little to find.
_POOR_FIT = 3.0  # A reference fits badly if its error is over this multiple of the scatter.
_MIN_MISFIT = 0.02  # But not if it is under this share of the spread, as it may be in very smooth rows.
_UNLIKE = 3.0  # One stated scatter cannot serve outputs whose scatters differ by more than this factor.


def unfairness(world: World[Table]) -> Iterator[str]:
    table = world.law
    for output, (name, scales) in enumerate(zip(world.names.outputs, scales_of(table), strict=True)):
        spread = scales.inside.constant
        if min(scales.scatter, scales.inside.best) >= _MOSTLY_SCATTER * spread:
            yield f"{name} is almost all scatter: nothing predicts it much better than a constant does."
        elif table.refitted:
            near, far = (rms(table.misses(table, each))[output] for each in (table.inside, table.beyond))
            if near >= min(spread, max(_POOR_FIT * scales.scatter, _MIN_MISFIT * spread)):
                yield (
                    f"the reference fits {name} far worse than its scatter allows. Check its form, or give "
                    "starting guesses as `constants`."
                )
            elif far >= scales.beyond.constant:
                yield f"the reference, fitted to the visible rows, fails to predict {name} beyond them."
    if table.scatter.max() > _UNLIKE * table.scatter.min():
        yield "the outputs differ in scatter, and the agent is told only the least. Give each a world file."
