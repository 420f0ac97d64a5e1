"""World files with `outputs`, which give a formula for each output."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain

import numpy as np

from ...equations import Array, Names, Node, Op, Var, evaluate_at, variables
from ...systems import Output
from ...systems.formula import FORMULA
from ...systems.formula.scoring.pieces import Piece, held_out
from ...systems.formula.system import THRESHOLD, Law, Threshold
from ...systems.held_out import MIN_DEFINED
from .advice import on_noise, on_scale, wants_log
from .document import Document, with_variants
from .equations import EquationBlueprint
from .schema import WorldFile

_BASE_STEPS, _STEPS_AN_INPUT = 20, 10


def _regimes(
    trees: tuple[Node, ...], constants: dict[str, float]
) -> tuple[list[tuple[Node, ...]], Threshold | None]:
    """Split laws that all switch where one input passes a value into two regimes and a threshold."""
    switches = [tree.args for tree in trees if isinstance(tree, Op) and tree.name == "where"]
    if len(switches) == len(trees) and len({args[0] for args in switches}) == 1:
        match switches[0][0]:
            case Op("lt" | "le" | "gt" | "ge" as test, (Var(name), edge)) if (
                name not in constants and set(variables(edge)) <= constants.keys()
            ):
                value = evaluate_at(edge, constants)
                sides = [tuple(args[side] for args in switches) for side in (1, 2)]
                value = math.nextafter(value, math.inf) if test in ("le", "gt") else value
                return sides if test in ("lt", "le") else sides[::-1], Threshold(name, value)
    return [trees], None


def _laws(document: Document, file: WorldFile) -> Iterator[list[Node]]:
    names = Names(tuple(file.inputs), tuple(file.outputs), tuple(file.constants))
    for name, entry in file.outputs.items():
        trees = []
        for place, text in with_variants(("outputs", name), "law", entry.law, entry.variants):
            equation = document.equation(place, text, names)
            if equation.output not in (None, name):
                raise document.fault(place, f"its left side is {equation.output}")
            trees.append(equation.tree)
        yield trees


class FormulaBlueprint(EquationBlueprint[Law]):
    kind = FORMULA
    samples = 12
    file: WorldFile

    def __init__(self, document: Document, file: WorldFile | None = None) -> None:
        """`file` stands in for the document's own fields."""
        file = file or document.validated(WorldFile)
        sections = {name: getattr(file, name) for name in ("inputs", "outputs", "constants")}
        document.check_names(sections, {THRESHOLD: "where a law changes regime"})
        if all(entry.beyond == [] for entry in file.inputs.values()):
            raise document.fault(("inputs",), "at least one input needs a stretch beyond its range")
        inputs = tuple(each.built(name) for name, each in file.inputs.items())
        outputs = tuple(Output(name, each.unit, each.meaning) for name, each in file.outputs.items())
        # The steps go by the number of inputs alone, which the agent sees anyway.
        steps = _BASE_STEPS + _STEPS_AN_INPUT * len(inputs)
        super().__init__(document, file, inputs, outputs, list(_laws(document, file)), steps)

    def _prepare(self) -> None:
        if problem := self._unplayable():
            raise self.document.fault(("outputs",), problem)

    def _law(self, trees: tuple[Node, ...], constants: dict[str, float]) -> Law:
        regimes, threshold = _regimes(trees, constants)
        used = {name for regime in regimes for tree in regime for name in variables(tree)}
        constants = {name: each for name, each in constants.items() if name in used}
        return Law(tuple(regimes), constants, threshold)

    @cached_property
    def _sampled_pieces(self) -> list[list[Piece]]:
        return [held_out(world) for world in self._noiseless_samples()]

    def sampled_values(self) -> list[Array]:
        pieces = list(chain(*self._sampled_pieces))
        return [
            np.concatenate([each.truth[: each.inside] for each in pieces if each.output == output])
            for output in range(len(self.outputs))
        ]

    def _spreads(self) -> Iterable[float]:
        return (
            float(each.truth[: each.inside].std()) for each in chain(*self._sampled_pieces) if each.inside
        )

    def _unplayable(self) -> str | None:
        """Why nothing could be graded, if that is so."""
        for pieces in self._sampled_pieces:
            if any(piece.inside < MIN_DEFINED for piece in pieces):
                wide = [name for name, each in self.file.inputs.items() if wants_log(each)]
                hint = f"; try `scale: log` for {', '.join(wide)}" if wide else ""
                return f"the law, or one of its regimes, has a value at almost no point of the ranges{hint}"
            for output in range(len(self.outputs)):
                beyond = sum(len(each.truth) - each.inside for each in pieces if each.output == output)
                if beyond < MIN_DEFINED:
                    return "the law has a value at almost no point beyond the ranges; set `beyond`"
        return None

    def advice(self) -> Iterator[str]:
        """Suggest log scales, and then the noise that would suit the file once it has them."""
        wide = {name: each for name, each in self.file.inputs.items() if wants_log(each)}
        yield from (on_scale(name, each) for name, each in wide.items())
        logs = {name: each.model_copy(update={"scale": "log"}) for name, each in wide.items()}
        rescaled = self.file.model_copy(update={"inputs": self.file.inputs | logs})
        yield from on_noise(FormulaBlueprint(self.document, rescaled))
