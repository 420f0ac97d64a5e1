"""What a split holds out, and how a task without splits is shown."""

from collections import Counter, defaultdict
from dataclasses import replace

import pytest

from science_env import Registry
from science_env.evaluation.factory import EnvFactory
from science_env.evaluation.overview import overview
from science_env.evaluation.replay import first_difference
from science_env.evaluation.runs import Run
from science_env.evaluation.tables import run_tables
from science_env.evaluation.transcripts import read_transcripts
from science_env.models import SPLITS, ResetOptions
from science_env.players import make_player
from science_env.systems.dice import digest
from science_env.universes import Dice, Input, Law, Output, World, named, named_motion, template
from science_env.universes.settings import WorldSettings

from ..playing import play, submit
from .forms import form_of

MOST_SEEN = 0.10
DRAWS_A_LAW = 20
FAMILIES = pytest.mark.parametrize("family", [named, named_motion], ids=lambda each: each.TASK.id)


def form(text):
    inputs = tuple(Input(name, 1, 2) for name in "xyz")
    law = Law(((template(text, inputs),),), {"c1": 1, "c2": 2})
    return form_of(World(inputs, (Output("ω"),), law, noise=0.1, max_steps=5, par=2))


def test_the_canonical_form_ignores_names_and_numbers_and_nothing_else():
    assert form("c1*x*y/z**2") == form("-3*sqrt(z/x)*y**c2")
    assert form("c1*x*(1 + y)*exp(-c2*z)") == form("y*exp(z) - 2*exp(z)*y*x**2")
    others = (
        "x*y",
        "x*y*z",
        "x + y",
        "x*y + 1",
        "x*y + x",
        "x/(1 + y)",
        "x*exp(y)",
        "x*exp(x*y)",
        "x*log(y)",
    )
    assert len(set(map(form, others))) == len(others)


def forms_by_split(catalogue):
    forms = defaultdict(Counter)
    for law_id, split in catalogue.splits.items():
        dice = Dice(digest(law_id))
        forms[split].update(form_of(catalogue.blueprint(law_id).draw(dice)) for _ in range(DRAWS_A_LAW))
    return forms


@FAMILIES
def test_few_held_out_worlds_have_a_form_that_train_has(family):
    forms = forms_by_split(family.CATALOGUE)
    for split in ("validation", "test"):
        seen = sum(count for each, count in forms[split].items() if each in forms["train"])
        assert seen / forms[split].total() <= MOST_SEEN, split
    assert forms["test"].keys().isdisjoint(forms["validation"])


@FAMILIES
def test_version_2_draws_each_law_in_its_own_split_only(family):
    catalogue, registry = family.CATALOGUE, Registry()
    homes = {catalogue.blueprint(each).file.setting: split for each, split in catalogue.splits.items()}
    assert len(homes) == len(catalogue.ids) and set(family.CATALOGUE_1.ids) < set(catalogue.ids)
    assert registry.task(family.TASK.id) is family.VERSION_2
    for split in SPLITS:
        options = (ResetOptions(task_id=family.TASK.id, seed=seed, split=split) for seed in range(3))
        assert {homes[registry.world(each).setting] for each in options} == {split}


def test_every_split_of_named_world_has_every_field():
    fields = defaultdict(set)
    for law_id, split in named.CATALOGUE.splits.items():
        fields[split].add(named.CATALOGUE.blueprint(law_id).file.field)
    assert fields["train"] == fields["validation"] == fields["test"]


def test_every_split_of_named_motion_has_every_size_of_system():
    sizes = defaultdict(set)
    for law_id, split in named_motion.CATALOGUE.splits.items():
        law = named_motion.CATALOGUE.blueprint(law_id).reference().law
        sizes[split].add("hidden" if law.starts else len(law.rates))
    assert sizes == {split: {1, 2, 3, "hidden"} for split in SPLITS}


@pytest.fixture
def small(tmp_path):
    """A folder with one world file, which has two worlds."""
    law = "{law: 3*x, variants: [2*x**2]}"
    (tmp_path / "small.yaml").write_text(
        f"id: small\ninputs: {{x: {{range: [1, 4]}}}}\noutputs: {{y: {law}}}"
    )
    return tmp_path


def test_a_task_without_splits_says_so_in_its_listing_and_results(small):
    registry = Registry(small)
    registry.add(replace(registry.task("force_lab"), id="own", has_splits=False))
    assert [each.task_id for each in registry.infos() if not each.has_splits] == ["small", "own"]
    labels = {"small": (None, "test"), "own": (None, "test"), "force_lab": ("test", None)}
    for task_id, expected in labels.items():
        result = play(task_id, submit("1"), registry=registry, seed=0, split="test").result
        assert (result.split, result.requested_split) == expected


def test_tables_show_no_split_and_keep_its_worlds_apart(small):
    plan = [
        ResetOptions(task_id="small", task_version=1, seed=0, split=each, prior="partial") for each in SPLITS
    ]
    factory = EnvFactory(settings=WorldSettings(worlds=small))
    run = Run([make_player("grid_lsq")], plan, small / "run.jsonl", factory)
    run.play(workers=1)
    first, *_ = read_transcripts(small / "run.jsonl")
    outage = first.model_copy(update={"result": None, "outage": "gone", "repeat": 1})
    figures = overview([*run.transcripts, outage])
    (summary,), table = figures.scores, run_tables(figures)[0]
    assert (summary.episodes, summary.outages, summary.repeats) == (3, 1, None)
    assert table.rows[0][table.header.index("split")] == "no split"
    assert first.label == "small no split seed 0 prior partial"

    # An earlier release gave the result the reset's split.
    earlier = first.result.model_copy(update={"split": "train", "requested_split": None, "grading": 2})
    for each in (first, first.model_copy(update={"result": earlier})):
        assert first_difference(each, Registry(small)) is None
