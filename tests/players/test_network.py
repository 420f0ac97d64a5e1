"""The players of `network_world`."""

import numpy as np
import pytest

from science_env.models import Experiment, Form
from science_env.players.network.baselines import _regulators_in
from science_env.players.network.courses import Courses
from science_env.players.network.terms import Rate, Shape, Term

from ..player_support import play

TASK = "network_world"


def test_the_search_recovers_a_cell_that_a_linear_network_cannot():
    search, linear = (play(name, TASK, level=1, seed=1) for name in ("scientist", "linear_network"))
    assert "common mechanisms" in search.verdict.reason
    assert search.result.recovered and search.verdict.claims_success
    assert 0 < linear.result.score < 0.8 and linear.verdict.claims_success is False
    assert search.result.refused == linear.result.refused == 0


def test_the_search_adapts_its_last_experiments_to_the_cell():
    first, second = (
        [
            (set(each["inputs"]["hold"]), set(each["inputs"]["measure"]))
            for each in play("mechanism_search", TASK, level=1, seed=seed).of_type("run_experiment")
        ]
        for seed in (0, 2)
    )
    assert first[:4] == second[:4] and first != second


def test_the_form_of_a_large_cell_is_fitted_at_once_without_guesses():
    played = play("mechanism_search", TASK, level=8, seed=0, prior="full")
    assert len(played.of_type("form_hypothesis")) == 1
    assert played.verdict.claims_success and played.result.score > 0.9


@pytest.mark.parametrize("options", [{"fit": False}, {"passive": True}, {"noise": 0}], ids=str)
def test_the_search_plays_under_other_options(options):
    result = play("mechanism_search", TASK, level=1, seed=1, **options).result
    assert result.score > 0.7 and result.refused == 0


def test_regulators_are_traced_through_hidden_species():
    rates = {"dA/dt": "c1*Q - A", "dB/dt": "1 - B", "dC/dt": "A - C", "dP/dt": "B - P", "dQ/dt": "P - Q"}
    form = Form(equations=rates | {"P(0)": "2"}, constants=["c1"])
    assert _regulators_in(form, "ABC") == {"A": ["B"], "B": [], "C": ["A"]}


def test_an_unmeasured_species_is_estimated_from_its_rate():
    row = Experiment(inputs={"hold A": 0}, outputs={}, step=1, series={"t": [0.3, 0.6], "C": [1, 1]})
    courses = Courses({"A": 1.0, "B": 2.0, "C": 1.0}, [row])
    courses.estimate({"B": Rate((Term(Shape("S"), ("A",)),), np.array([0.5, 1.0]))})
    assert courses.levels["B"][0] == pytest.approx(2 * np.exp(-0.5 * np.arange(0.05, 0.6, 0.1)), rel=1e-3)
