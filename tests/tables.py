"""Tables of measurements with their world files."""

import random

from science_env import Registry

PLAIN = "id: own\ndata: own.csv\ninputs: [x]\noutputs: [y]\n"
REFERENCE = "reference: a*x/(b + x)\n"
LAW = "8*x/(3 + x)"


def measured(settings=40, replicates=1):
    """Rows of `LAW` with a scatter of 0.05."""
    dice = random.Random(1)
    xs = [0.5 * (1 + index) for index in range(settings) for _ in range(replicates)]
    return [(x, round(8 * x / (3 + x) + dice.gauss(0, 0.05), 5)) for x in xs]


def as_csv(rows, header="x,y"):
    return "".join(f"{line}\n" for line in (header, *(",".join(map(str, row)) for row in rows)))


def write(folder, table=None, world=PLAIN + REFERENCE):
    """Returns the world file. The table is rows, text or bytes."""
    table = measured() if table is None else table
    table = as_csv(table) if isinstance(table, list) else table
    (folder / "own.csv").write_bytes(table.encode() if isinstance(table, str) else table)
    (folder / "own.yaml").write_text(world, encoding="utf-8")
    return folder / "own.yaml"


def registry_of(folder, table=None, world=PLAIN + REFERENCE, secret=""):
    return Registry(write(folder, table, world).parent, secret)
