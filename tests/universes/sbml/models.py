"""Writes small SBML models for the tests, with formulas in libsbml's own infix syntax."""

import libsbml

from science_env import Registry

from ...playing import experiment, started


def _add(create, math=None, **attributes):
    element = create()
    for name, value in attributes.items():
        assert getattr(element, f"set{name[0].upper()}{name[1:]}")(value) == 0, name
    if math:
        assert element.setMath(libsbml.parseL3Formula(math)) == 0, math
    return element


def document(
    species, reactions=(), *, size=1.0, parameters=None, rates=None, rules=None, initial=None, functions=None
):
    """`species` has initial concentrations or attributes. A reaction is (used, made, flux, locals)."""
    made = libsbml.SBMLDocument(3, 2)
    model, varying = made.createModel(), {*(rates or ()), *(rules or ())}
    for name, math in (functions or {}).items():
        _add(model.createFunctionDefinition, math, id=name)
    _add(model.createCompartment, id="cell", size=size, spatialDimensions=3, constant="cell" not in varying)
    plain = {
        "compartment": "cell",
        "hasOnlySubstanceUnits": False,
        "boundaryCondition": False,
        "constant": False,
    }
    for name, each in species.items():
        _add(
            model.createSpecies,
            id=name,
            **plain | (each if isinstance(each, dict) else {"initialConcentration": each}),
        )
    for name, value in (parameters or {}).items():
        _add(model.createParameter, id=name, value=value, constant=name not in varying)
    for create, formulas in ((model.createRateRule, rates), (model.createAssignmentRule, rules)):
        for name, math in (formulas or {}).items():
            _add(create, math, variable=name)
    for name, math in (initial or {}).items():
        _add(model.createInitialAssignment, math, symbol=name)
    for index, (used, products, flux, *own) in enumerate(reactions):
        reaction = _add(model.createReaction, id=f"r{index}", reversible=False)
        for create, side in ((reaction.createReactant, used), (reaction.createProduct, products)):
            for name, count in side.items():
                _add(
                    create,
                    id=f"r{index}_{name}",
                    species=name,
                    stoichiometry=count,
                    constant=f"r{index}_{name}" not in varying,
                )
        law = _add(reaction.createKineticLaw, flux)
        for name, value in (own[0] if own else {}).items():
            _add(law.createLocalParameter, id=name, value=value)
    return made


def chain(**changes):
    """A turns into B, and B decays."""
    reactions = [({"A": 1}, {"B": 1}, "cell*k1*A"), ({"B": 1}, {}, "cell*k2*B")]
    return document(
        **{"species": {"A": 2, "B": 0}, "reactions": reactions, "parameters": {"k1": 1, "k2": 0.25}} | changes
    )


def folder_of(folder, model, fields="duration: 4"):
    """`model` is a libsbml document, or the file's text or bytes."""
    text = model if isinstance(model, str | bytes) else libsbml.writeSBMLToString(model)
    (folder / "model.xml").write_bytes(text if isinstance(text, bytes) else text.encode())
    (folder / "mine.yaml").write_text(f"id: mine\nsbml: model.xml\n{fields}\n", encoding="utf-8")
    return folder


def registry_of(folder, model, fields="duration: 4"):
    return Registry(folder_of(folder, model, fields))


def readings(registry, name, times, **clamps):
    """Without noise, in the reference world."""
    env, _ = started("mine", registry, noise=0)
    seen = env.step(experiment(measure=[name], times=list(times), **clamps))
    assert seen.error is None, seen.message
    return seen.experiment_log[0].series[name]
