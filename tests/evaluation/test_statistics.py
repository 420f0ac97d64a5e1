"""Intervals against scipy's, and tables."""

import numpy as np
import pytest
from scipy import stats

from science_env.benchmarks.intervals import SHAPES, coverage
from science_env.evaluation.intervals import mean_interval
from science_env.evaluation.overview import overview
from science_env.evaluation.statistics import compare_priors, share_interval, summarise
from science_env.evaluation.tables import run_tables, to_markdown
from science_env.evaluation.transcripts import Transcript
from science_env.models import ResetOptions

from ..evaluation_support import played

SCORES = [0.42, 0.61, 0.35, 0.7, 0.55]


@pytest.fixture(scope="module")
def episode():
    model = played()

    def make(seed, score, prior="none", agent="a", noise=1.0):
        fields = {"seed": seed, "reference": False, "prior": prior, "noise": noise, "split": "test"}
        options = ResetOptions(**fields, task_version=model.result.task_version)
        if score is None:
            return Transcript(agent=agent, options=options, outage="Down.")
        result = model.result.model_copy(update={**fields, "score": score, "recovered": score > 0.5})
        return Transcript(agent=agent, options=options, opening=model.opening, result=result)

    return make


def bootstrapped(values, floor=0.0):
    """Gaffke's interval, by drawing the weights."""
    weights = np.random.default_rng(0).dirichlet(np.ones(len(values) + 1), 40_000)
    return np.quantile(weights @ [*values, floor], 0.025), np.quantile(weights @ [*values, 1], 0.975)


def test_the_interval_is_gaffkes_and_outages_stay_out_of_it(episode):
    (summary,) = summarise([*map(episode, range(5), SCORES), episode(9, None)])
    assert (summary.episodes, summary.outages, summary.recovered.mean) == (5, 1, 0.6)
    assert (summary.score.low, summary.score.high) == pytest.approx(bootstrapped(SCORES), abs=0.03)


@pytest.mark.parametrize(("hits", "count"), [(0, 10), (3, 10), (2, 2), (200, 200)])
def test_scores_of_0_and_1_have_the_exact_binomial_interval(hits, count):
    mean = mean_interval([1.0] * hits + [0.0] * (count - hits))
    assert (mean.low, mean.high) == pytest.approx(stats.binomtest(hits, count).proportion_ci())


def test_equal_scores_leave_doubt():
    mean, chance = mean_interval([0.8] * 10), 0.025 ** (1 / 10)
    assert (mean.low, mean.high) == pytest.approx((0.8 * chance, 1 - 0.2 * chance))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("worlds", [3, 30])
def test_the_interval_covers_the_true_mean(shape, worlds):
    assert coverage(SHAPES[shape], [worlds], trials=300) >= 0.93


@pytest.mark.parametrize(("hits", "count"), [(0, 10), (3, 10), (200, 200)])
def test_a_share_has_wilsons_interval(hits, count):
    share = share_interval([1] * hits + [0] * (count - hits))
    expected = stats.binomtest(hits, count).proportion_ci(method="wilson")
    assert (share.low, share.high) == pytest.approx(expected)


def test_one_world_gives_no_interval_however_often_it_is_played(episode):
    (summary,) = summarise([episode(0, 0.2), episode(0, 0.4, "full")], ["agent"])
    assert (summary.episodes, summary.score.mean, summary.score.low) == (2, pytest.approx(0.3), None)


def test_priors_are_compared_only_on_worlds_finished_under_both(episode):
    better = [0.5, 0.66, 0.47, 0.71, 0.65]
    run = [episode(seed, score, "full") for seed, score in enumerate(better)][::-1]
    run += map(episode, range(5), SCORES)
    run += [episode(8, 0.0), episode(8, None, "full"), episode(0, 1, agent="b")]
    (effect,) = compare_priors(run)
    assert (effect.less, effect.more, effect.pairs) == ("none", "full", 5)
    assert effect.score.mean == pytest.approx(0.072)
    expected = bootstrapped(np.subtract(better, SCORES), floor=-1)
    assert (effect.score.low, effect.score.high) == pytest.approx(expected, abs=0.03)
    assert (
        f"| full - none | 5 | +0.072 ({effect.score.low:+.3f} to {effect.score.high:+.3f}) |"
        in to_markdown(run_tables(overview(run))[-1])
    )


def test_a_few_pairs_that_all_agree_still_leave_doubt(episode):
    run = [episode(seed, *case) for seed in range(5) for case in ((0.1, "none"), (0.9, "full"))]
    recovered = compare_priors(run)[0].recovered
    # 5/7 - 1.96 * sqrt((1 - (5/7)**2) / 7)
    assert (recovered.mean, recovered.low, recovered.high) == (1, pytest.approx(0.1958, abs=1e-4), 1)


def test_unlike_conditions_are_not_pooled_and_names_stay_text(episode):
    (table,) = run_tables(overview([episode(0, 0.5, noise=2.0), episode(0, None, agent="a|<b>\n_c_")]))
    assert to_markdown(table).splitlines()[2:] == [
        "| task | noise | agent | episodes | score (95% CI) | recovered (95% CI) | probes | outages |",
        "| --- | --- | --- | --- | --- | --- | --- | --- |",
        r"| harmonic_world | 1.0 | a\|\<b\>\\n_c\_ | 0 | - | - | - | 1 |",
        "| harmonic_world | 2.0 | a | 1 | 0.500 | 0.0% | 0.0 | 0 |",
    ]
