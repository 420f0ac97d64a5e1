import re
import runpy
import sys
from itertools import groupby

import pytest

from science_env import ScienceEnvironment

from ..servers import ROOT


@pytest.mark.long
def test_the_reward_rises_by_training_on_the_train_split_alone(monkeypatch, capsys):
    splits, reset = [], ScienceEnvironment.reset

    def watched(env, **options):
        splits.append(options["split"])
        return reset(env, **options)

    monkeypatch.setattr(ScienceEnvironment, "reset", watched)
    monkeypatch.setattr(sys, "argv", ["numpy_policy.py", "--rounds", "6", "--tests", "30"])
    runpy.run_path(str(ROOT / "examples" / "numpy_policy.py"), run_name="__main__")

    before, *training, after = map(float, re.findall(r"\d\.\d{3}", capsys.readouterr().out))
    assert after > before + 0.05
    assert training[-1] > 1.5 * training[0]
    assert [(split, len(list(run))) for split, run in groupby(splits)] == [
        ("test", 30),
        ("train", 6 * 192),
        ("test", 30),
    ]
