"""`named_world`: a law from the catalogue, often altered, under its quantities' real names."""

from functools import cache
from pathlib import Path

from .base import Task, World
from .blueprint import Blueprint
from .dice import Dice
from .files import read_world_file, world_files

_CATALOGUE = Path(__file__).with_name("catalogue")
_REFERENCE = "damped_spring"


@cache
def law_ids() -> tuple[str, ...]:
    return tuple(path.stem for path in world_files(_CATALOGUE))


@cache
def blueprint(law_id: str) -> Blueprint:
    """Each file is read when it is first drawn, which keeps a server's start quick."""
    return read_world_file(_CATALOGUE / f"{law_id}.yaml")


def _draw(dice: Dice, level: int) -> World:
    return blueprint(dice.pick(law_ids())).draw(dice)


TASK = Task(
    id="named_world",
    name="Named World",
    difficulty="medium",
    description="A textbook law with drawn constants, more often than not altered by an exponent or a term.",
    max_steps=60,
    draw=_draw,
    reference=lambda: blueprint(_REFERENCE).reference(),
    named=True,
)
