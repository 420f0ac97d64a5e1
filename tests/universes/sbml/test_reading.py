"""SBML's mathematics against exact solutions, and what is refused."""

import math
import sys

import libsbml
import numpy as np
import pytest

from science_env import Registry
from science_env.errors import WorldFileError

from ...playing import law_of, play, started, submit
from .models import chain, document, folder_of, readings, registry_of

T = np.array([0.5, 1.0, 2.0, 4.0])
DECAY = [({"A": 1}, {}, "A")]
AMOUNT = {"initialAmount": 6, "hasOnlySubstanceUnits": True}
SOURCE = [({}, {"A": 1}, "1")]

EXACT = {
    "a concentration": (document({"A": 3}, reactions=DECAY, size=2), 3 * np.exp(-T / 2)),
    "a concentration from an amount": (
        document({"A": {"initialAmount": 6}}, reactions=DECAY, size=2),
        3 * np.exp(-T / 2),
    ),
    "an amount": (document({"A": AMOUNT}, reactions=DECAY, size=2), 6 * np.exp(-T)),
    "an amount from a concentration": (
        document({"A": {"initialConcentration": 3, "hasOnlySubstanceUnits": True}}, reactions=DECAY, size=2),
        6 * np.exp(-T),
    ),
    "a boundary species": (
        document({"A": {"initialAmount": 3, "boundaryCondition": True}}, reactions=DECAY),
        3 + 0 * T,
    ),
    "stoichiometry on both sides": (
        document({"A": 1}, reactions=[({"A": 3}, {}, "A"), ({}, {"A": 2.5}, "A")]),
        np.exp(-T / 2),
    ),
    "stoichiometry by a rule": (document({"A": 0}, reactions=SOURCE, rules={"r0_A": "2*time"}), T**2),
    "stoichiometry by an initial assignment": (
        document({"A": 0}, reactions=SOURCE, initial={"r0_A": "7"}),
        7 * T,
    ),
    "a conversion factor": (
        document({"A": {"initialAmount": 0, "conversionFactor": "f"}}, reactions=SOURCE, parameters={"f": 5}),
        5 * T,
    ),
    "a local parameter that hides another": (
        document({"A": 1}, reactions=[({"A": 1}, {}, "k*A", {"k": 0.5})], parameters={"k": 9}),
        np.exp(-T / 2),
    ),
    "a compartment with a rate": (
        document({"A": 2}, reactions=SOURCE, rates={"cell": "3"}),
        (2 + T) / (1 + 3 * T),
    ),
    "a compartment with a rule": (
        document({"A": 2}, parameters={"p": 1}, rates={"p": "1"}, rules={"cell": "p^2*exp(time)/2"}),
        2 / ((1 + T) ** 2 * np.exp(T)),
    ),
    "a rate rule, which no compartment dilutes": (
        document({"A": 2}, rates={"A": "-3", "cell": "1"}),
        2 - 3 * T,
    ),
    "rules out of order": (
        document({"A": 9}, parameters={"p": 0, "q": 0}, rules={"A": "2*p", "p": "q + 1", "q": "time"}),
        2 * T + 2,
    ),
    "initial assignments, which hold at time 0 only": (
        document(
            {"A": 9, "B": 2},
            parameters={"k": 9, "p": 0},
            rules={"p": "B + time"},
            initial={"k": "p", "A": "k*cell"},
            rates={"A": "k", "B": "1"},
            size=3,
        ),
        6 + 2 * T,
    ),
    "a reaction's id": (
        document({"A": 0, "B": 1}, reactions=[({"B": 1}, {}, "B")], rates={"A": "r0"}),
        1 - np.exp(-T),
    ),
    "rateOf": (document({"A": 0, "B": 1}, rates={"B": "-B", "A": "2*rateOf(B)"}), 2 * np.exp(-T) - 2),
    "a function called with its arguments swapped": (
        document(
            {"A": 0},
            parameters={"x": 2, "y": 5},
            functions={"f": "lambda(x, y, x - y)"},
            rates={"A": "f(y, x)"},
        ),
        3 * T,
    ),
    "a pulse": (document({"A": 0}, rates={"A": "piecewise(10, 0.6 < time < 0.7, 0)"}), [0, 1, 1, 1]),
}


@pytest.mark.parametrize("case", EXACT)
def test_a_reading_is_the_value_of_its_id(tmp_path, case):
    model, expected = EXACT[case]
    found = readings(registry_of(tmp_path, model), "A", T.tolist())
    assert found == pytest.approx(expected, rel=1e-4, abs=1e-9)


FUNCTIONS = {
    "log(2, 8) + log10(100) + ln(exponentiale)": 6,
    "root(3, 27) + sqrt(16) + 2^-1": 7.5,
    "factorial(4) + ceil(0.2) + floor(-0.2) + abs(-2)": 26,
    "sec(1) + csc(1) + cot(1)": 1 / math.cos(1) + 1 / math.sin(1) + 1 / math.tan(1),
    "arcsec(2) + arccot(2) + arccoth(2) + sech(1)": math.acos(0.5)
    + math.atan(0.5)
    + math.atanh(0.5)
    + 1 / math.cosh(1),
    "rem(-7, 2) + 10*quotient(-7, 2) + max(1, 5, 2) + min(3)": -23,
    "piecewise(1, xor(true, true, true), 2) + piecewise(10, implies(true, false), 20, !false)": 21,
    "avogadro/1e23 + pi + plus() + times()": 6.02214179 + math.pi + 1,
}


@pytest.mark.parametrize("formula", FUNCTIONS)
def test_mathml_has_its_standard_meaning_and_the_law_can_be_submitted(tmp_path, formula):
    registry = registry_of(tmp_path, document({"A": 0}, rates={"A": f"{formula} - A"}))
    assert readings(registry, "A", [1]) == pytest.approx([FUNCTIONS[formula] * (1 - math.exp(-1))], rel=1e-4)
    assert play("mine", submit(**law_of("mine", registry)), registry=registry).result.score == 1


@pytest.mark.parametrize(
    "ids",
    [
        ("t", "duration", "time_"),
        ("E", "e", "pi_"),
        ("lambda_", "gamma", "beta"),
        ("S_1", "S1", "s1"),
        ("_x", "a__b", "x_"),
        ("and_", "if", "with"),
        ("X", "X0", "X_0"),
        ("dXdt", "X", "Xdot"),
        ("sin_", "exp_", "I"),
        ("a_b_c_d_e_f_g", "k" * 90, "_1"),
        ("in", "is", "for"),
        ("alpha", "Alpha", "d"),
        ("N", "O", "C"),
        ("null", "empty", "none"),
    ],
    ids=" ".join,
)
@pytest.mark.parametrize("hidden", [False, True])
def test_any_ids_give_a_law_that_can_be_submitted(tmp_path, ids, hidden):
    first, second, third = ids
    model = document(
        {first: 2, second: 1, third: 0.5},
        rates={first: f"-{first}", second: f"{first} - 2*{second}", third: f"{second} - {third}"},
    )
    registry = registry_of(tmp_path, model, "duration: 4" + f'\nhidden: ["{second}"]' * hidden)
    assert len(started("mine", registry)[1].available_outputs) == 3 - hidden
    assert play("mine", submit(**law_of("mine", registry)), registry=registry).result.score == 1


def edited(old, new):
    text = libsbml.writeSBMLToString(chain())
    assert old in text
    return text.replace(old, new, 1)


MATH = '<math xmlns="http://www.w3.org/1998/Math/MathML">{}</math>'
FBC = 'xmlns:fbc="http://www.sbml.org/sbml/level3/version1/fbc/version2" fbc:required="false"'
REFUSED = {
    "events": edited(
        "</model>", '<listOfEvents><event useValuesFromTriggerTime="true"/></listOfEvents></model>'
    ),
    "algebraic rules": edited(
        "</model>",
        f"<listOfRules><algebraicRule>{MATH.format('<ci>A</ci>')}</algebraicRule></listOfRules></model>",
    ),
    "constraints": edited(
        "</model>",
        f"<listOfConstraints><constraint>{MATH.format('<true/>')}</constraint></listOfConstraints></model>",
    ),
    "fast reactions": edited("version2", "version1")
    .replace('version="2"', 'version="1"')
    .replace("reversible=", 'fast="true" reversible='),
    "delays": chain(rules={"k1": "delay(A, 1)"}),
    "the package 'fbc'": edited("level=", f"{FBC} level="),
    "the package 'new'": edited(
        "level=",
        'xmlns:new="http://www.sbml.org/sbml/level3/version1/new/version1" new:required="true" level=',
    ),
    "'r0' has no kinetic law": document({"A": 1}, [({"A": 1}, {}, None)]),
    "'k9' has no value": chain(rules={"k1": "k9"}),
    "'A' has no value": document({"A": {}}, DECAY),
    "'k1' depends on itself": chain(rules={"k1": "k2", "k2": "k1"}),
    "derivative of a step": chain(rules={"cell": "1 + floor(time)"}),
    "rules are too long": document(
        {"A": 0},
        parameters={f"p{n}": 1 for n in range(41)},
        rates={"A": "p0"},
        rules={f"p{n}": f"p{n + 1} + p{n + 1}" for n in range(40)},
    ),
    "not finite, or cannot be followed, by time 0.5": document({"A": 2}, rates={"A": "A^2"}),
    "it has 41 outputs": document({f"S{n}": 1 for n in range(41)}),
    "not valid SBML": edited('constant="false"', 'constant="perhaps"'),
    "not XML": "id,value\n1,2",
    "not UTF-8": edited("<model", "<!-- µ --><model").encode("latin-1"),
    "nested too deeply": edited("<ci> A </ci>", "<apply><minus/>" * 5000 + "<ci>A</ci>" + "</apply>" * 5000),
    "larger than 5,000,000 bytes": " " * 5_000_001,
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_cannot_be_held_is_refused_by_name(tmp_path, cause):
    with pytest.raises(WorldFileError, match=f"mine.yaml, line [23]: .*{cause}"):
        registry_of(tmp_path, REFUSED[cause])


def test_an_external_entity_is_never_read(tmp_path):
    (tmp_path / "private.txt").write_text("1")
    entity = f'<!DOCTYPE sbml [<!ENTITY x SYSTEM "{(tmp_path / "private.txt").as_uri()}">]><sbml'
    with pytest.raises(WorldFileError, match="DOCTYPE"):
        registry_of(tmp_path, edited("<sbml", entity).replace("<ci> k1 </ci>", "<cn>&x;</cn>"))


def test_a_model_as_windows_saves_it_is_the_same(tmp_path):
    plain = readings(registry_of(tmp_path, chain()), "B", [1])
    text = "\ufeff\n" + libsbml.writeSBMLToString(chain()).replace("\n", "\r\n")
    assert readings(registry_of(tmp_path, text), "B", [1]) == plain


def test_level_2_has_the_same_meaning(tmp_path):
    model = chain(size=2.5)
    assert model.setLevelAndVersion(2, 4, False)
    assert readings(registry_of(tmp_path, model), "A", [1]) == pytest.approx([2 / math.e], rel=1e-5)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ("", "duration: it is missing"),
        ("duration: 4\nhidden: [C]", "line 4: hidden.0: the model has A, B, not 'C'"),
        ("duration: 4\nhidden: [A, B]", "it has 0 outputs"),
        ("duration: 4\nobservables: {A: B}", "observables.A: the model has a species of that name"),
        ("duration: 4\nobservables: {total: A + Z}", "observables.total: .*Z"),
        ("duration: 4\nperturbation: 0.5", "perturbation: .* 1"),
    ],
)
def test_a_wrong_field_is_named(tmp_path, fields, cause):
    with pytest.raises(WorldFileError, match=cause):
        registry_of(tmp_path, chain(), fields)


def test_without_the_extra_the_message_says_what_to_install(tmp_path, monkeypatch):
    folder_of(tmp_path, chain())
    monkeypatch.setitem(sys.modules, "libsbml", None)
    with pytest.raises(WorldFileError, match="extra `sbml`"):
        Registry(tmp_path)
