"""An SBML model as differential equations. Each id has the value that it has in SBML's own mathematics.

So a species is a concentration, unless it has only substance units or its compartment has no dimensions.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

from ....equations import Node, Num, Op, Var
from ....equations.algebra import NoDerivativeError, derivative, product, quotient, total
from ....equations.errors import MAX_NODES
from ....equations.tree_utils import negated
from ....errors import WorldFileError, quoted
from .mathml import CLOCK, RATE_OF, tree_of
from .source import open_document

_MAX_EXPANSIONS = 50 * MAX_NODES  # Rules that use each other can multiply a formula's size without end.


def _math(element: Any) -> Node | None:
    return tree_of(element.getMath()) if element is not None and element.isSetMath() else None


def _formulas(elements: Any, key: Callable[[Any], str]) -> dict[str, Node]:
    return {key(each): tree for each in elements if (tree := _math(each)) is not None}


class Model:
    """Its trees are in the `variables`, the `parameters` and `CLOCK`. Its methods raise `WorldFileError`."""

    def __init__(self, data: bytes) -> None:
        # libsbml frees the model with its document.
        self._document = open_document(data)
        self._model = model = self._document.getModel()
        rules, variable = model.getListOfRules(), lambda rule: rule.getVariable()
        self._assigned = _formulas((each for each in rules if each.isAssignment()), variable)
        self._ruled = _formulas((each for each in rules if each.isRate()), variable)
        self._initial = _formulas(model.getListOfInitialAssignments(), lambda each: each.getSymbol())
        self._fluxes = {each.getId(): _math(each.getKineticLaw()) for each in model.getListOfReactions()}
        self._species = {each.getId(): each for each in model.getListOfSpecies()}
        self._open: list[tuple[str, str]] = []
        self._expansions = 0
        self.variables = [*(name for name in self._species if name not in self._assigned)]
        """The ids that have a rate: the species, and then whatever else has a rate rule."""
        self.variables += [name for name in self._ruled if name not in self._species]
        self.derived = [name for name in self._species if name in self._assigned]
        """The species that an assignment rule gives."""
        self.parameters = {
            each.getId(): float(each.getValue())
            for each in model.getListOfParameters()
            if each.isSetValue()
            and each.getValue()
            and each.getId() not in {*self._assigned, *self._ruled, *self._initial}
        }
        """The constants with a value of their own. One of 0 only switches a term off, so it is left out."""

    @property
    def ids(self) -> list[str]:
        """Those of everything that has a value."""
        others = (*self._model.getListOfParameters(), *self._model.getListOfCompartments())
        return [*dict.fromkeys([*self.variables, *self.derived, *(each.getId() for each in others)])]

    def meaning(self, name: str) -> str:
        """The name that the model's authors gave an id, if it is another."""
        given = str(self._model.getElementBySId(name).getName())
        return "" if given == name else " ".join(given.split())

    def _expanded(self, tree: Node, lookup: Callable[[str], Node]) -> Node:
        self._expansions += 1
        if self._expansions > _MAX_EXPANSIONS:
            raise WorldFileError("written out, its rules are too long")
        if not isinstance(tree, Op):
            return lookup(tree.name) if isinstance(tree, Var) else tree
        if tree.name == RATE_OF:
            return self._expanded(self._derivative(tree.args[0]), lookup)
        args = [self._expanded(each, lookup) for each in tree.args]
        if tree.name in ("add", "mul"):
            return total(args) if tree.name == "add" else product(args)
        return quotient(*args) if tree.name == "div" else Op(tree.name, tuple(args))

    def _resolved(self, what: str, name: str, find: Callable[[], Node]) -> Node:
        if (what, name) in self._open:
            raise WorldFileError(f"the {what} of {quoted(name)} depends on itself")
        self._open.append((what, name))
        found = find()
        self._open.pop()
        return found

    def value(self, name: str) -> Node:
        """What an id stands for at any time."""
        if name == CLOCK or name in self.variables:
            return Var(name)
        if tree := self._assigned.get(name) or self._fluxes.get(name):
            return self._resolved("value", name, lambda: self._expanded(tree, self.value))
        return self.start(name)

    def start(self, name: str) -> Node:
        """An id's value at time 0, in the parameters alone."""
        if name == CLOCK or name in self.parameters:
            return Num(0.0) if name == CLOCK else Var(name)
        tree = (
            self._assigned.get(name)
            or self._initial.get(name)
            or self._fluxes.get(name)
            or self._declared(name)
        )
        return self._resolved("initial value", name, lambda: self._expanded(tree, self.start))

    def _is_concentration(self, species: Any) -> bool:
        if (compartment := self._model.getCompartment(species.getCompartment())) is None:
            raise WorldFileError(f"the compartment of {quoted(species.getId())} does not exist")
        return not species.getHasOnlySubstanceUnits() and compartment.getSpatialDimensionsAsDouble() != 0

    def _declared(self, name: str) -> Node:
        """The initial value that an element's own attributes give."""
        if (species := self._species.get(name)) is not None:
            size, is_concentration = Var(species.getCompartment()), self._is_concentration(species)
            if species.isSetInitialAmount():
                amount = Num(species.getInitialAmount())
                return quotient(amount, size) if is_concentration else amount
            if species.isSetInitialConcentration():
                concentration = Num(species.getInitialConcentration())
                return concentration if is_concentration else product([concentration, size])
        elif (compartment := self._model.getCompartment(name)) is not None:
            # Simulators agree on 1 for a size that is left out.
            return Num(compartment.getSize() if compartment.isSetSize() else 1.0)
        elif (parameter := self._model.getParameter(name)) is not None and parameter.isSetValue():
            return Num(parameter.getValue())
        elif (reference := self._model.getSpeciesReference(name)) is not None:
            return self._declared_count(reference)
        raise WorldFileError(f"{quoted(name)} has no value")

    def _declared_count(self, reference: Any) -> Node:
        if reference.getLevel() >= 3 and not reference.isSetStoichiometry():
            raise WorldFileError(f"the stoichiometry of {quoted(reference.getSpecies())} has no value")
        return Num(reference.getStoichiometry() / reference.getDenominator())

    def _count(self, reference: Any) -> Node:
        formula = _math(reference.getStoichiometryMath())
        return formula or (Var(reference.getId()) if reference.isSetId() else self._declared_count(reference))

    @cached_property
    def _changes(self) -> dict[str, list[Node]]:
        """For each species, the amount a unit of time that each reaction adds to it."""
        changes: dict[str, list[Node]] = {name: [] for name in self._species}
        for reaction in self._model.getListOfReactions():
            if (flux := self._fluxes[reaction.getId()]) is None:
                raise WorldFileError(f"the reaction {quoted(reaction.getId())} has no kinetic law")
            for side, is_used in (
                (reaction.getListOfReactants(), True),
                (reaction.getListOfProducts(), False),
            ):
                for reference in side:
                    if (name := reference.getSpecies()) not in changes:
                        raise WorldFileError(f"the species {quoted(name)} of a reaction does not exist")
                    change = product([self._count(reference), flux])
                    changes[name].append(negated(change) if is_used else change)
        return changes

    def _terms(self, name: str) -> Iterator[Node]:
        species = self._species[name]
        size = Var(species.getCompartment()) if self._is_concentration(species) else Num(1.0)
        if not (species.getBoundaryCondition() or species.getConstant()):
            factor = species.getConversionFactor() or self._model.getConversionFactor()
            for change in self._changes[name]:
                yield quotient(product([Var(factor), change]) if factor else change, size)
        # A compartment that grows dilutes what is in it.
        yield negated(quotient(product([Var(name), self._derivative(size)]), size))

    def rate(self, name: str) -> Node:
        """The derivative in time of one of the `variables`."""

        def find() -> Node:
            terms = [self._ruled[name]] if name in self._ruled else self._terms(name)
            return total([self._expanded(each, self.value) for each in terms])

        return self._resolved("rate", name, find)

    def _derivative(self, tree: Node) -> Node:
        def of_name(name: str) -> Node:
            return self.rate(name) if name in self.variables else Num(float(name == CLOCK))

        try:
            return derivative(self._expanded(tree, self.value), of_name)
        except NoDerivativeError as error:
            raise WorldFileError(f"it needs the derivative of {error}, which is not supported") from None
