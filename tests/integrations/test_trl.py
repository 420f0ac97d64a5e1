import gc
import inspect
import json
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from science_env import NoEpisodeError, OptionsError, OutageError, ScienceEnvironment
from science_env.actions.tools import action_of, outcome
from science_env.integrations.curriculum import Curriculum
from science_env.integrations.trl import ScienceToolEnv
from science_env.models import ACTION_TYPES

from ..servers import ROOT, free_port, http, server
from ..trainers import PROGRAMS, SCIENCE_ENV, calls_for, in_process, run, venv_python

WORLD = {"task_id": "harmonic_world", "seed": 0}
CALLS = calls_for(**WORLD)
EXPECTED = in_process(CALLS, **WORLD)


def play(env, calls):
    return [getattr(env, name)(**arguments) for name, arguments in calls]


@pytest.fixture(params=["in-process", "remote"])
def env(request):
    return ScienceToolEnv(request.getfixturevalue("server_url") if request.param == "remote" else None)


def test_the_public_methods_are_the_actions():
    public = {name for name, _ in inspect.getmembers(ScienceToolEnv, inspect.isfunction) if name[0] != "_"}
    assert public == {"reset", "get_reward", *ACTION_TYPES}


def test_a_reused_instance_earns_what_the_environment_pays(env):
    row = {"prompt": [{"role": "user", "content": ""}], "level": None, "request_id": "same", "self_note": 1}
    for _ in range(2):
        assert env.reset(**WORLD, **row) == EXPECTED[0].description
        assert env.get_reward() == 0
        results = play(env, CALLS[:3])
        assert env.get_reward() > 0.5
        assert 0 < env.observation.cumulative_reward == EXPECTED[2].cumulative_reward <= 0.1
        results += play(env, CALLS[3:])
        assert results == [outcome(each) for each in EXPECTED]
        assert set(play(env, CALLS)) == {"The episode has ended."}
        assert env.get_reward() == pytest.approx(env.observation.result.score) == EXPECTED[-1].result.score
    assert len(results[0]) < 40


def test_wrong_arguments_are_the_agents_mistake(env):
    env.reset(**WORLD)
    results = [
        env.run_experiment(),
        env.submit(self=1, action_type="run_experiment"),
        env.form_hypothesis(x=[]),
    ]
    assert all(result.startswith("Error") for result in results)
    assert env.observation.steps_used == 3
    assert env.get_reward() == 0


def test_the_task_is_appended_to_a_prompt_once():
    task = EXPECTED[0].description
    for said, added in (("Go.", f"\n\n{task}"), (f"Go. {task}", None)):
        assert ScienceToolEnv().reset(**WORLD, prompt=[{"role": "user", "content": said}]) == added


def test_a_failed_reset_leaves_no_old_reward(env):
    env.reset(**WORLD)
    play(env, CALLS)
    with pytest.raises(OptionsError, match="moon"):
        env.reset(task_id="moon", seed=1)
    with pytest.raises(NoEpisodeError):
        env.get_reward()


@pytest.mark.long
def test_an_outage_raises_from_get_reward_and_is_waited_out_once(monkeypatch):
    with server() as running:
        envs = finished, first, second = [ScienceToolEnv(running.url, patience=0.2) for _ in range(3)]
        for env in envs:
            env.reset(**WORLD)
        play(finished, CALLS)
        running.kill()
        assert "unreachable" in play(first, CALLS)[-1]
        pauses = []
        with monkeypatch.context() as patch:
            patch.setattr(time, "sleep", pauses.append)
            play(second, CALLS)
        assert not pauses
        for env in (first, second):
            with pytest.raises(OutageError, match="no reward"):
                env.get_reward()
        assert finished.get_reward() == EXPECTED[-1].cumulative_reward

        running.start()
        second.reset(**WORLD)
        play(second, CALLS)
        assert second.get_reward() == EXPECTED[-1].cumulative_reward


def test_a_lost_session_is_no_score_and_a_dropped_instance_frees_its_own(server_url):
    env = ScienceToolEnv(server_url)
    with http(server_url, env._env.session_id) as client:
        env.reset(**WORLD)
        client.delete("/session")
        play(env, CALLS)
        with pytest.raises(OutageError, match="no episode"):
            env.get_reward()
        env.reset(**WORLD)
        assert client.get("/observation").status_code == 200
        del env
        gc.collect()
        assert client.get("/observation").status_code == 409


def test_no_trainer_library_is_loaded_on_import():
    code = "import sys, science_env.app, science_env.integrations.trl; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"trl", "torch", "transformers", "datasets", "inspect_ai", "mcp", "openenv"} & set(
        loaded.split()
    )


def export_episodes(folder, seeds):
    flags = f"--task harmonic_world --seeds {seeds} --out episodes.jsonl"
    run(*SCIENCE_ENV, "export", "episodes", *flags.split(), cwd=folder)


@pytest.mark.long
def test_a_real_trainer_reads_the_tools_and_collects_our_rewards(server_url, tmp_path):
    python = venv_python("trl")
    export_episodes(tmp_path, "0-2")
    scripts = [[*CALLS, CALLS[0]], CALLS[:3], []]
    run(python, PROGRAMS / "trl_scripted.py", server_url, json.dumps(scripts), cwd=tmp_path)
    seen = json.loads((tmp_path / "seen.json").read_text())

    worlds = [(row["task_id"], row["seed"], row["level"]) for row in seen["rows"]]
    assert worlds == [
        ("harmonic_world", 0, None),
        ("harmonic_world", 1, None),
        ("open_world", 0, 1),
        ("open_world", 1, 2),
    ]
    assert seen["warm_start"].startswith(seen["prompts"][0])
    assert "null" not in seen["warm_start"]
    for seed, (batch, log) in enumerate(zip(seen["batches"], seen["log"], strict=True)):
        expected = in_process(CALLS, **WORLD | {"seed": seed})
        texts = [outcome(each) for each in expected]
        stopped = in_process([*CALLS[:3], *[("", {})] * 80], **WORLD | {"seed": seed})
        rewards = [expected[-1].cumulative_reward, stopped[-1].cumulative_reward, 0]
        assert batch == {
            "seeds": [seed] * 3,
            "results": [[*texts, "The episode has ended."], texts[:3], []],
            "rewards": rewards,
        }
        assert log["rewards/ScienceToolEnv/mean"] == pytest.approx(statistics.mean(rewards))
        assert (log["step"], log["tools/failure_frequency"]) == (seed + 1, 0)
        assert log["grad_norm"] > 0

    # The trainer looks at one row first, then reads a batch ahead of the scores. Each reward counts once.
    mean = statistics.mean(seen["batches"][0]["rewards"])
    assert seen["known"] == [0, 0, 0, 3]
    assert (seen["progress"][0]["episodes"], seen["progress"][0]["mean"]) == (6, pytest.approx(mean))
    assert seen["reward"] == pytest.approx(mean)


@pytest.mark.long
def test_two_processes_agree_on_the_worlds_and_count_each_score_once(tmp_path):
    python = venv_python("trl")
    export_episodes(tmp_path, "0")
    job = {
        "WORLD_SIZE": "2",
        "LOCAL_WORLD_SIZE": "2",
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": str(free_port()),
    }
    job["GLOO_SOCKET_IFNAME"] = "lo0" if sys.platform == "darwin" else "lo"

    def train(rank):
        run(python, PROGRAMS / "trl_ranks.py", cwd=tmp_path, RANK=rank, LOCAL_RANK=rank, **job)
        return json.loads((tmp_path / f"{rank}.json").read_text())

    with ThreadPoolExecutor() as pool:
        first, second = pool.map(train, "01")
    assert first["seeds"] == second["seeds"] and len(set(first["seeds"])) == 3
    assert first["rewards"] != second["rewards"]
    mean = statistics.mean(first["rewards"] + second["rewards"])
    for seen in (first, second):
        assert (seen["processes"], seen["progress"]["episodes"]) == (2, 6)
        assert seen["progress"]["mean"] == pytest.approx(mean)
        # TRL's default is to shuffle, which must not draw ahead of the scores.
        assert seen["known"] == [0, 0, 0, 2, 4]


_READ_RUN = """
import glob, json, torch
from pyarrow.parquet import read_table
from safetensors.torch import load_file
before, after = (load_file(f"{folder}/model.safetensors") for folder in ("warm", "grpo"))
steps = [read_table(path).to_pylist() for path in sorted(glob.glob("grpo/completions/*"))]
print(json.dumps({"steps": steps, "moved": any(not torch.equal(before[key], after[key]) for key in before)}))
"""


def replayed(completion):
    """The last observation of a logged rollout. The log's table gives a call every key of every other."""

    def given(value):
        return (
            {key: given(each) for key, each in value.items() if each is not None}
            if isinstance(value, dict)
            else value
        )

    env = ScienceEnvironment()
    observation = env.reset(**WORLD)
    for call in (call["function"] for message in completion for call in message.get("tool_calls") or []):
        if call["name"] in ACTION_TYPES:
            observation = env.step(action_of(call["name"], given(call["arguments"])))
    while not observation.done:
        observation = env.step("pass")
    return observation


@pytest.mark.slow
def test_the_training_script_takes_two_steps_on_rewards_from_our_grader(tmp_path):
    python = venv_python("trl")
    # It learns this one world nearly by heart, so that its samples earn scores, and not all the same.
    export_episodes(tmp_path, "0")
    run(python, PROGRAMS / "warm_start.py", cwd=tmp_path, seconds=1800)
    flags = (
        "--model warm --worlds 1 --output_dir grpo --max_steps 2 --use_cpu --bf16 false "
        "--learning_rate 1e-4 --logging_steps 1 --log_completions --report_to none "
        "--max_completion_length 4096"
    )
    run(python, ROOT / "examples" / "train_grpo.py", *flags.split(), cwd=tmp_path, seconds=1800)
    trained = json.loads(run(python, "-c", _READ_RUN, cwd=tmp_path))

    assert trained["moved"]
    assert len(trained["steps"]) == 2
    for rollouts in trained["steps"]:
        rewards = [each["ScienceToolEnv"] for each in rollouts]
        ends = [replayed(each["completion"]) for each in rollouts]
        assert rewards == pytest.approx([end.cumulative_reward for end in ends], abs=1e-6)
        assert len(set(rewards)) > 1
        assert any(end.result and end.result.score > 0.5 for end in ends)


_WITHOUT_TOOLS = """
from datasets import load_dataset
from tiny_model import build
model, tokenizer = build(load_dataset("json", data_files="episodes.jsonl", split="train", cache_dir="cache"))
tokenizer.chat_template = "{% for each in messages %}{{ each.content }}<|im_end|>{% endfor %}"
for part in (model, tokenizer):
    part.save_pretrained("plain")
"""


@pytest.mark.slow
def test_a_template_without_tools_is_told_its_options_and_trains_passively_with_a_resume(tmp_path):
    python = venv_python("trl")
    export_episodes(tmp_path, "0")
    run(python, "-c", f"import sys; sys.path.append({str(PROGRAMS)!r}){_WITHOUT_TOOLS}", cwd=tmp_path)
    flags = (
        "--model plain --tasks open_world --levels 2-3 --priors partial --fit --worlds 1 --output_dir grpo "
        "--use_cpu --bf16 false --report_to none --max_completion_length 4 --num_generations 2 "
        "--per_device_train_batch_size 2 --num_train_epochs 2"
    )
    script = (python, ROOT / "examples" / "train_grpo.py", *flags.split())
    with pytest.raises(AssertionError, match="add --passive"):
        run(*script, cwd=tmp_path)
    run(*script, "--passive", cwd=tmp_path)
    run(*script, "--passive", "--max_steps", 3, "--resume_from_checkpoint", "grpo/checkpoint-2", cwd=tmp_path)

    curriculum = Curriculum.load(tmp_path / "grpo" / "checkpoint-3" / "curriculum.json")
    assert [(each["level"], each["prior"]) for each in curriculum.progress()] == [
        (2, "partial"),
        (3, "partial"),
    ]
    assert sum(each["episodes"] for each in curriculum.progress()) == 6
    assert curriculum.next().items() >= {"fit": True, "passive": True}.items()
