"""The `Kind` of tables. Claims are formulas, so parsing and fitting are those of formulas."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ...models import Experiment, Observation, Range
from ..apparatus import Apparatus, Input
from ..dice import Dice, digest, rounded
from ..evidence import Measurement, Support
from ..formula.kind import FormulaClaims
from ..formula.system import Claim
from ..panels import Comparison, slices
from ..system import System
from ..world import World
from .checks import unfairness
from .plots import WORDING, with_rows
from .scoring import TOLERANCE, measure, support
from .system import Rows, Table

_UNIT_DECADES = 0.5, 2.5  # How far the prior `none` moves a unit, up or down.
_ZERO_SPREADS = 2.0, 20.0  # How far it moves an output's zero, in standard deviations of its values.
_MOVED_ZERO = "arbitrary_zero"  # The entry of `metadata` that says so.


def fitted_to_rows(world: World[Table]) -> World[Table]:
    """The world with the ranges and the scatter that its rows have."""
    table = world.law

    def ranged(each: Input, seen: list[float], graded: list[float]) -> Input:
        low, high = min(seen), max(seen)
        stretches = (min(graded), low), (high, max(graded))
        return replace(
            each, low=low, high=high, beyond=tuple(ends for ends in stretches if ends[0] < ends[1])
        )

    columns = (rows.x.T.tolist() for rows in (table.visible, Rows.joined(table.inside, table.beyond)))
    instrument = table.instrument()
    typical = instrument.deviation(float(sorted(table.visible.y.flat)[table.visible.y.size // 2]))
    inputs = tuple(map(ranged, world.inputs, *columns))
    return replace(world, inputs=inputs, noise=rounded(typical, 1), instrument=instrument)


class TableKind(FormulaClaims[Table]):
    name = "table"
    also_offers = ("formula",)
    substitutes_probes = True
    experiment_rule = "sets every input, moves to the nearest row of the table that is still unused,"
    log_scale_rule = ""
    recovery_rule = "both errors earn all their points"
    components = {  # noqa: RUF012
        "inside": (
            f"the RMS error, on a log scale from none at that of a constant to full at {TOLERANCE:g} times "
            "the best that can be expected"
        ),
        "beyond": "likewise, but never a larger share than inside",
        "brevity": "few numbers, inputs and functions, in a claim that is accurate",
    }

    def question(self, apparatus: Apparatus, inputs: str, outputs: str) -> str:
        text = f"Find a short law that gives {outputs} from the inputs {inputs}, in a table of measurements."
        is_moved = apparatus.given.get(_MOVED_ZERO)
        return f"{text} An output's zero is arbitrary, so allow for an offset." if is_moved else text

    def graded_on(self, apparatus: Apparatus) -> str:
        return super().graded_on(apparatus).replace("unseen points", "held-out rows")

    def disguised(self, world: World[Table]) -> World[Table]:
        """Every seed has the same rows, so their units change, or a remembered law would fit them all."""
        dice = Dice(digest(world.key, "units"))
        inputs, outputs = (
            [rounded(10 ** (dice.sign() * dice.uniform(*_UNIT_DECADES))) for _ in each]
            for each in (world.inputs, world.outputs)
        )
        # The stated scatter gives an output's factor away, unless it is relative. So the zero moves too.
        moves = not world.law.is_log
        spreads = (world.law.visible.y.std(axis=0) * outputs).tolist()
        zeros = [rounded(moves * dice.sign() * dice.uniform(*_ZERO_SPREADS) * each) for each in spreads]
        law = world.law.rescaled(inputs, outputs, zeros)
        return fitted_to_rows(replace(world, law=law, given={_MOVED_ZERO: moves}))

    def measure(self, world: World[Table], claim: Claim) -> Measurement:
        return measure(world.law, claim)

    def unfairness(self, world: World[Table]) -> Iterator[str]:
        return unfairness(world)

    def support(self, world: World[Table], opening: Observation, log: Sequence[Experiment]) -> Support | None:
        return support(world, opening, log)

    def compare(
        self,
        apparatus: Apparatus,
        graded: Mapping[str, Range],
        written: Mapping[str, str],
        law: System | None,
    ) -> Comparison:
        """The rows are drawn too if the law is the table itself, and not only its revealed reference."""
        claim = self.reread(apparatus, written)
        drawn = slices(apparatus, graded, written, claim, law if law and law.covers(0) else None)
        panels = [*with_rows(apparatus, drawn.panels, claim, law)] if isinstance(law, Table) else drawn.panels
        return drawn.model_copy(update={"panels": panels, "wording": WORDING, "log_log": False})


TABLE = TableKind()
Table.kind = TABLE
