"""Cases of the SBML Test Suite, and curated models of BioModels, where they lie beside the checkout."""

import csv

import libsbml
import numpy as np
import pytest

from science_env.errors import WorldFileError

from ...playing import law_of, play, started, submit
from ...servers import ROOT
from .models import readings, registry_of

SBML = ROOT.parent / "shared/sbml"
DURATIONS = {"BIOMD0000000003": 100, "BIOMD0000000005": 100, "BIOMD0000000010": 2000, "BIOMD0000000012": 1000}

pytestmark = pytest.mark.skipif(
    not SBML.exists(), reason="the SBML Test Suite and BioModels are not in ../shared"
)


def files(pattern):
    return [pytest.param(path, id=path.name[:5]) for path in sorted(SBML.glob(pattern))] or [None]


def courses(registry, name, times):
    return [
        value
        for start in range(0, len(times), 8)
        for value in readings(registry, name, times[start : start + 8])
    ]


@pytest.mark.parametrize("path", files("suite/*.xml"))
def test_a_case_agrees_with_its_expected_results(tmp_path, path):
    lines = path.with_name(f"{path.name[:5]}-settings.txt").read_text().splitlines()
    settings = {
        key: value.replace(",", " ").split() for key, _, value in (each.partition(":") for each in lines)
    }
    header, _, *rows = csv.reader(path.with_name(f"{path.name[:5]}-results.csv").read_text().splitlines())
    times, *columns = np.array(rows, dtype=float).T
    document = libsbml.readSBML(str(path))
    # The expected results may be amounts where the id is a concentration, and need not be of species.
    observables = {}
    for index, name in enumerate(map(str.strip, header[1:])):
        observables[f"o{index}"] = name
        if species := document.getModel().getSpecies(name):
            is_amount = (
                species.getHasOnlySubstanceUnits()
                or not document.getModel().getCompartment(species.getCompartment()).getSpatialDimensions()
            )
            observables[f"o{index}"] += (
                f"*{species.getCompartment()}^({(name in settings['amount']) - is_amount})"
            )
    registry = registry_of(tmp_path, path.read_bytes(), f"duration: {times[-1]}\nobservables: {observables}")
    absolute, relative = (float(settings[name][0]) for name in ("absolute", "relative"))
    for name, expected in zip(observables, columns, strict=True):
        misses = np.abs(courses(registry, name, times.tolist()) - expected)
        assert (misses <= absolute + relative * np.abs(expected)).all()


@pytest.mark.parametrize(
    ("case", "cause"), [("00026", "events"), ("00039", "algebraic"), ("00870", "fast"), ("00938", "delays")]
)
def test_an_unsupported_case_is_refused(tmp_path, case, cause):
    with pytest.raises(WorldFileError, match=cause):
        registry_of(tmp_path, (SBML / f"suite/unsupported/{case}-sbml-l3v1.xml").read_bytes())


def biomodel(folder, name):
    return registry_of(folder, (SBML / f"biomodels/{name}.xml").read_bytes(), f"duration: {DURATIONS[name]}")


@pytest.mark.long
@pytest.mark.parametrize("name", DURATIONS)
def test_the_true_law_of_a_biomodel_scores_1(tmp_path, name):
    registry = biomodel(tmp_path, name)
    for options in ({}, {"seed": 1, "prior": "none"}):
        assert (
            play(
                "mine", submit(**law_of("mine", registry, **options)), registry=registry, **options
            ).result.score
            == 1
        )


@pytest.mark.slow
@pytest.mark.parametrize("name", DURATIONS)
def test_a_biomodel_agrees_with_libroadrunner(tmp_path, name):
    roadrunner = pytest.importorskip("roadrunner", reason="needs libroadrunner")
    registry, runner = biomodel(tmp_path, name), roadrunner.RoadRunner(str(SBML / f"biomodels/{name}.xml"))
    runner.integrator.relative_tolerance, runner.integrator.absolute_tolerance = 1e-10, 1e-14
    outputs, document = (
        started("mine", registry)[1].available_outputs,
        libsbml.readSBMLFromString(runner.getSBML()),
    )
    selections = [
        each if document.getModel().getSpecies(each).getHasOnlySubstanceUnits() else f"[{each}]"
        for each in outputs
    ]
    times, *columns = np.array(runner.simulate(0, DURATIONS[name], 41, ["time", *selections]))[1:].T
    for output, expected in zip(outputs, columns, strict=True):
        assert courses(registry, output, times.tolist()) == pytest.approx(
            expected, abs=1e-3 * np.abs(expected).max()
        )
