import json

import pytest
from openai.types.chat import ChatCompletionFunctionToolParam, ChatCompletionMessageParam
from openai.types.responses import FunctionToolParam, ResponseInputItemParam
from pydantic import TypeAdapter
from typer.testing import CliRunner

from science_env import OptionsError, Registry, ScienceEnvironment, cli
from science_env.actions.tools import INSTRUCTIONS, action_of, outcome
from science_env.evaluation import export as rows_module


def export(flags, *more):
    return CliRunner().invoke(
        cli.build(), ["export", *flags.split(), *map(str, more)], catch_exceptions=False
    )


def rows(flags):
    return [json.loads(line) for line in export(flags).stdout_bytes.splitlines()]


def chat_of(row):
    """The opening messages, and each call with its result, from any format."""
    if request := row.get("responses_create_params"):
        TypeAdapter(list[ResponseInputItemParam]).validate_python(request["input"])
        TypeAdapter(list[FunctionToolParam]).validate_python(request["tools"])
        items = request["input"]
        pairs = zip(items[2::2], items[3::2], strict=True)
        return items[:2], [(call, told["output"], call["call_id"], told["call_id"]) for call, told in pairs]
    items = row.get("prompt") or row["messages"]
    pairs = zip((each["tool_calls"][0] for each in items[2::2]), items[3::2], strict=True)
    return items[:2], [
        (call["function"], told["content"], call["id"], told["tool_call_id"]) for call, told in pairs
    ]


@pytest.mark.parametrize("style", ["trl", "openai", "nemo"])
def test_a_prompt_is_the_opening_of_the_world_that_its_row_resets(style):
    registry = Registry()
    listed = [row for task in registry.tasks for row in registry.rows("train", 0, 2, task_id=task)]
    for row, options in zip(rows(f"prompts --seeds 0-1 --format {style}"), listed, strict=True):
        assert options.items() <= row.items()
        task = ScienceEnvironment().reset(**row).description
        assert chat_of(row) == (
            [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": task}],
            [],
        )


@pytest.mark.parametrize("style", ["trl", "openai", "nemo"])
def test_an_episode_replays_to_its_own_results_and_score(style):
    exported = rows(f"Episodes --task harmonic_world,force_lab --seeds 5 --format {style.upper()}")
    assert len(exported) == 2
    for row in exported:
        env = ScienceEnvironment()
        prompt, calls = chat_of(row)
        assert prompt[1]["content"] == env.reset(**row).description
        for call, result, call_id, answered_id in calls:
            assert isinstance(call["arguments"], dict if style == "trl" else str)
            observation = env.step(action_of(call["name"], call["arguments"]))
            assert (result, call_id) == (outcome(observation), answered_id)
        assert call["name"] == "submit"
        assert row["score"] == observation.result.score > 0.8
        if style == "openai":
            for message in TypeAdapter(list[ChatCompletionMessageParam]).validate_python(row["messages"]):
                list(message.get("tool_calls", ()))  # They are checked as they are read.
            TypeAdapter(list[ChatCompletionFunctionToolParam]).validate_python(row["tools"])


def test_failures_are_left_out_and_counted():
    flags = "episodes --task force_lab --seeds 0-1 --noise 1000"
    result = export(flags)
    assert (result.stdout, result.stderr) == ("", "Wrote 0 episodes. 2 more did not recover the law.\n")
    assert [row["recovered"] for row in rows(f"{flags} --keep-failures")] == [False, False]


@pytest.mark.long
def test_a_server_and_two_workers_give_the_same_rows(server_url):
    flags = "episodes --task force_lab --seeds 0-2"
    assert rows(f"{flags} --url {server_url} --workers 2") == rows(flags) != []


def test_a_file_is_replaced_only_by_a_whole_export(tmp_path, monkeypatch):
    path, flags = tmp_path / "new" / "rows.jsonl", "prompts --task open_world --seeds 1,2 --levels 3-4"
    export(flags, "--out", path)
    assert path.read_bytes() == (whole := export(flags).stdout_bytes)
    assert [(row["seed"], row["level"]) for row in rows(flags)] == [(1, 3), (1, 4), (2, 3), (2, 4)]

    def interrupted(*arguments):
        yield {"seed": 1}
        raise KeyboardInterrupt

    monkeypatch.setattr(rows_module, "prompt_rows", interrupted)
    assert export(flags, "--out", path).exit_code != 0
    assert [each.read_bytes() for each in path.parent.iterdir()] == [whole]
    for wrong, words in ((tmp_path, "not a file"), (path / "under", "Cannot write")):
        with pytest.raises(OptionsError, match=words):
            export(flags, "--out", wrong)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--task moon", "moon"),
        ("--seeds 9-1", "9-1"),
        ("--levels 11", "11"),
        ("--split dev", "dev"),
        ("--prior all", "all"),
    ],
)
def test_a_wrong_flag_is_named(flags, words):
    with pytest.raises(OptionsError, match=words):
        export(f"prompts {flags}")
