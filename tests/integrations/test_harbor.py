"""`export harbor` and `collect`, and the programs that an exported task runs. None of this needs Harbor."""

import json
import shutil
import subprocess
import sys
import tomllib
from dataclasses import replace

import pytest
import yaml

from science_env import Registry, ScienceEnvError
from science_env.client import ScienceEnvClient
from science_env.errors import OptionsError
from science_env.evaluation.replay import first_difference
from science_env.evaluation.suites import suite_plan
from science_env.evaluation.transcripts import read_transcripts
from science_env.integrations.harbor import dataset, lab_image, sidecar, verifier
from science_env.server.tickets import issue_ticket

from ..harbor_tasks import (
    KEY,
    REGISTRY,
    SECRET,
    SEED,
    SERVER,
    WORLD_FILE,
    export,
    options_of,
    science_env,
    unfinished_play,
)
from ..servers import Process, environment, free_port, http, server
from ..universes.sbml.models import chain, folder_of

WORLDS = "--task", "open_world", "--seeds", SEED, "--levels", "1,2", "--split", "test"
COMMON_FILES = {
    *("instruction.md", "task.toml", "world.json", "environment/Dockerfile"),
    *("solution/solve.sh", "solution/submit.json", "tests/test.sh", "tests/verifier.py"),
}


@pytest.fixture(scope="module")
def running():
    with server(**SERVER) as started:
        yield started


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    return export(tmp_path_factory.mktemp("sidecar"), *WORLDS)


@pytest.fixture(scope="module")
def remote(tmp_path_factory, running):
    return export(tmp_path_factory.mktemp("remote"), *WORLDS, "--url", running.url, api_key=KEY)


@pytest.fixture
def verify(tmp_path, monkeypatch):
    """Runs a task's verifier, with the variables that its task.toml gives it, and returns the reward."""

    def run(task, *arguments, **variables):
        out = tmp_path / "verifier"
        monkeypatch.setattr(sys, "argv", list(map(str, ["verifier", "--out", out, *arguments])))
        for name, value in (config_of(task)["verifier"].get("env", {}) | variables).items():
            monkeypatch.setenv(name, value)
        verifier.main()
        return json.loads((out / "reward.json").read_bytes())

    return run


def config_of(task):
    return tomllib.loads((task / "task.toml").read_text("utf-8"))


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text("utf-8") for path in paths}


def opened(task, url):
    with http(url) as web:
        ticket = config_of(task)["verifier"]["env"]["LAB_TICKET"]
        return web.post("/tickets/open", headers={"Authorization": f"Bearer {ticket}"}).text.strip()


def test_each_world_is_a_task_and_the_package_is_copied_once(local, remote):
    assert sorted(options_of(task)["level"] for task in local) == [1, 2]
    assert files_in(local[0]).keys() == COMMON_FILES | {"environment/docker-compose.yaml"}
    assert files_in(remote[0]).keys() == COMMON_FILES
    assert {config_of(task)["verifier"]["environment_mode"] for task in (*local, *remote)} == {"separate"}
    context = local[0].parents[1] / "laboratory"
    package = context / "package/science_env"
    assert (package / "integrations/harbor/sidecar.py").is_file() and not (package / "tests").exists()
    assert (context / "secret").read_text().strip() == SECRET and not (
        context / "secret"
    ).stat().st_mode & 0o77


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_git_would_not_commit_the_secret_or_the_laws(local, tmp_path):
    shutil.copytree(local[0].parents[1], tmp_path / "dataset")
    (tmp_path / "notes").touch()
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    assert subprocess.check_output(["git", "status", "--short"], cwd=tmp_path, text=True) == "?? notes\n"


def test_nothing_that_reaches_the_agent_names_the_world(local, remote):
    for first, second in (local, remote):
        texts = []
        for task in (first, second):
            config = config_of(task)
            assert "env" not in config["environment"]
            given = files_in(task / "environment"), (task / "instruction.md").read_text(), config["metadata"]
            texts.append(repr(given).replace(task.name, "NAME"))
            law = json.loads((task / "solution/submit.json").read_bytes())["equation"]
            assert not [each for each in (SECRET, KEY, str(SEED), law) if each in texts[-1] + task.name]
        assert texts[0] == texts[1] and "COPY" not in texts[0]
    assert not [text for text in files_in(remote[0].parents[1]).values() if KEY in text or SECRET in text]


def test_the_secret_alone_decides_the_worlds_and_their_names(local, remote, tmp_path):
    def solutions(tasks):
        return {task.name: (task / "solution/submit.json").read_text("utf-8") for task in tasks}

    fresh = solutions(export(tmp_path / "fresh", *WORLDS, secret=""))
    secret = (tmp_path / "fresh/laboratory/secret").read_text()
    assert solutions(export(tmp_path / "again", *WORLDS, secret=secret)) == fresh
    assert solutions(local) == solutions(remote) and not fresh.keys() & solutions(local).keys()
    assert not set(fresh.values()) & set(solutions(local).values())


def test_a_suite_exports_its_own_worlds(tmp_path, monkeypatch):
    plans = []
    monkeypatch.setattr(dataset.HarborExport, "write", lambda self, plan, *rest: plans.append(plan))
    science_env("export", "harbor", "--suite", "core-1", "--out", tmp_path, secret=SECRET)
    assert plans == [suite_plan("core-1")]


@pytest.mark.parametrize(
    ("flags", "settings", "words"),
    [
        (["--format", "nemo"], {}, "takes no --format"),
        (["--suite", "core-1", "--seeds", "1"], {}, "--suite fixes the worlds"),
        (["--task", "open_world", "--levels", "11"], {}, "has levels 1 to 10"),
        (["--lab-image", "a b"], {}, "An image's name"),
        (["--lab-image", "a", "--agent-image", "a"], {}, "needs another name"),
        ([], {"secret": "short"}, "fewer than 16 characters"),
        (["--url", "URL"], {}, "set SCIENCE_ENV_API_KEY"),
        (["--url", "URL"], {"api_key": "wrong"}, "needs its API key"),
        (["--url", "URL"], {"api_key": KEY, "secret": SECRET * 2}, "not the secret of the server"),
        (["--url", "URL", "--agent-timeout", "7000"], {"api_key": KEY}, "SCIENCE_ENV_IDLE_SECONDS=8800"),
        (["--url", "http://me:password@127.0.0.1"], {"api_key": KEY}, "no login"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(running, tmp_path, flags, settings, words):
    with pytest.raises(ScienceEnvError, match=words):
        export(tmp_path / "out", *(each.replace("URL", running.url) for each in flags), **settings)
    assert not list(tmp_path.iterdir())


def test_rows_take_no_flag_of_harbor():
    with pytest.raises(OptionsError, match="`export prompts` takes no --suite"):
        science_env("export", "prompts", "--suite", "core-1")


def test_nothing_is_overwritten_and_a_failed_export_leaves_nothing(tmp_path, monkeypatch):
    (notes := tmp_path / "notes.txt").write_text("mine")
    for out in (tmp_path, notes):
        with pytest.raises(OptionsError, match="not an empty folder"):
            export(out, *WORLDS)
    monkeypatch.setattr(dataset, "_solution_files", lambda *job: (tmp_path / "absent").read_text())
    with pytest.raises(OptionsError, match="Cannot write"):
        export(tmp_path / "out", *WORLDS)
    assert files_in(tmp_path) == {"notes.txt": "mine"}


def test_tasks_that_the_laboratory_would_lack_are_refused(running, tmp_path, monkeypatch):
    foreign = replace(REGISTRY.task("open_world"), id="foreign")
    monkeypatch.setattr(lab_image, "installed_tasks", lambda: (foreign,))
    with pytest.raises(OptionsError, match="foreign comes from another package"):
        lab_image.refuse_installed_tasks([REGISTRY.task("open_world"), foreign])
    (tmp_path / "own.yaml").write_text(WORLD_FILE.replace("spring", "force_lab"))
    with pytest.raises(OptionsError, match="The server's force_lab differs"):
        export(tmp_path / "out", "--task", "force_lab", "--url", running.url, api_key=KEY, worlds=tmp_path)


def test_a_sidecar_serves_one_episode_of_a_world_file_and_the_verifier_reads_its_score(tmp_path, verify):
    (worlds := tmp_path / "worlds").mkdir()
    (worlds / "spring.yaml").write_text(WORLD_FILE)
    (task,) = export(tmp_path / "out", "--task", "spring", "--seeds", 1, worlds=worlds)
    compose = yaml.safe_load((task / "environment/docker-compose.yaml").read_text())
    state, port = tmp_path / "episode", free_port()
    here = {"python": sys.executable, "/laboratory": str(tmp_path / "out/laboratory"), "/episode": str(state)}
    command = [here.get(word, word) for word in compose["services"]["laboratory"]["command"]]
    with Process(command, port, env=environment(port)) as lab, http(lab.url) as web:
        assert "# Your task" in web.get("/agent/episode").text
        assert {web.get(path).status_code for path in ("/tasks", "/metrics", "/state", "/docs")} == {404}
        assert web.get("/episodes/any").status_code == 401
        web.post("/agent/episode/step", content=(task / "solution/submit.json").read_bytes())
        with pytest.raises(SystemExit, match="no reward"):
            verify(task, "--transcript", state / "transcript.jsonl")
        sidecar.finish(state)
    assert verify(task, "--transcript", state / "transcript.jsonl") == {"reward": 1.0}
    (transcript,) = read_transcripts(tmp_path / "verifier/transcript.jsonl")
    assert first_difference(transcript, Registry(worlds, SECRET)) is None


def test_a_ticket_opens_an_episode_for_each_trial_and_grades_only_its_own(running, remote, verify, tmp_path):
    task, other = remote
    played, idle, foreign = (opened(each, running.url) for each in (task, task, other))
    actions, score = unfinished_play(task)
    with ScienceEnvClient(played) as agent:
        for action in actions:
            agent.step(action)
    url_file = tmp_path / "url"
    for text in (foreign, played[:-1], "", "π"):
        url_file.write_text(text, "utf-8")
        with pytest.raises(SystemExit, match="opened no episode with that URL"):
            verify(task, "--url-file", url_file)
    assert not (tmp_path / "verifier").exists()
    for url, expected in ((played, score), (idle, 0), (played, score)):
        url_file.write_text(f"{url}\n")
        assert verify(task, "--url-file", url_file) == {"reward": expected}
    assert score > 0.5


def test_only_a_ticket_of_this_server_opens_an_episode_and_it_is_no_key(running, remote, server_url):
    ticket, options = config_of(remote[0])["verifier"]["env"]["LAB_TICKET"], options_of(remote[0])
    easier = issue_ticket(options | {"noise": 0}, KEY, "").partition(".")[0] + ticket[ticket.index(".") :]
    token = opened(remote[0], running.url).rpartition("/")[2]

    def status(url, route, bearer):
        with http(url) as web:
            return web.post(route, headers={"Authorization": f"Bearer {bearer}".encode()}).status_code

    for wrong in (easier, token, "π.π", issue_ticket(options, "another key", SECRET)):
        assert status(running.url, "/tickets/open", wrong) == 401
    assert status(running.url, "/episodes", ticket) == status(running.url, "/reset", ticket) == 401
    assert status(server_url, "/tickets/open", issue_ticket(options, "", "")) == 403


def test_an_outage_or_a_lost_episode_leaves_no_reward(running, remote, verify, tmp_path):
    (url_file := tmp_path / "url").write_text(url := opened(remote[0], running.url))
    stopped = f"http://127.0.0.1:{free_port()}"
    with pytest.raises(SystemExit, match="does not answer"):
        verify(remote[0], "--url-file", url_file, "--patience", 0, LAB_SERVER=stopped)
    with ScienceEnvClient(url) as agent, http(running.url) as web:
        web.delete(f"/episodes/{agent.state().episode_id}", headers={"Authorization": f"Bearer {KEY}"})
    with pytest.raises(SystemExit, match="No episode has this id"):
        verify(remote[0], "--url-file", url_file)
    assert not (tmp_path / "verifier").exists()


def test_collect_numbers_repeats_and_keeps_outages_out_of_the_scores(running, remote, verify, tmp_path):
    task, job, out = remote[0], tmp_path / "job", tmp_path / "run.jsonl"
    (url_file := tmp_path / "url").write_text(opened(task, running.url))
    verify(task, "--url-file", url_file)
    failures = {"a": None, "b": "AgentTimeoutError", "c": "ApiRateLimitError", "d": "HealthcheckError"}
    for name, failure in failures.items():
        (job / name).mkdir(parents=True)
        (job / name / "config.json").write_text("{}")
        result = {
            "agent_info": {"name": "coder", "model_info": {"name": "m"}},
            "task_id": {"path": str(task)},
            "exception_info": failure and {"exception_type": failure},
            "reward_valid": name in "ab",
        }
        (job / name / "result.json").write_text(json.dumps(result))
        if name != "d":
            (job / name / "verifier").symlink_to(tmp_path / "verifier")
    (job / "running").mkdir()
    (job / "running/config.json").write_text("{}")
    assert f"Leaving out {job / 'running'}" in science_env("collect", job, job, "--out", out)
    transcripts = read_transcripts(out)
    assert [(each.repeat, each.result is None) for each in transcripts] == list(enumerate([0, 0, 1, 1]))
    assert len({(each.shown_name, each.options, str(each.identity)) for each in transcripts}) == 1
    assert transcripts[0].shown_name == "coder/m (with code)" and "ApiRateLimitError" in transcripts[2].outage
    with pytest.raises(ScienceEnvError, match="would overwrite transcripts"):
        science_env("collect", job, "--out", out)
    with pytest.raises(ScienceEnvError, match="holds no trial"):
        science_env("collect", tmp_path, "--out", tmp_path / "other.jsonl")


def test_the_image_gets_the_model_that_a_world_file_names(tmp_path):
    (worlds := tmp_path / "worlds").mkdir()
    export(tmp_path / "out", "--task", "mine", "--seeds", 1, worlds=folder_of(worlds, chain()))
    (copy,) = (tmp_path / "out").rglob("model.xml")
    assert Registry(copy.parent).task("mine").fingerprint == Registry(worlds).task("mine").fingerprint
    assert "python-libsbml==" in (copy.parents[1] / "requirements.txt").read_text()
    (worlds / "mine.yaml").write_text(f"id: mine\nsbml: {worlds / 'model.xml'}\nduration: 4")
    with pytest.raises(OptionsError, match="within its folder"):
        lab_image._copy_worlds(worlds, tmp_path / "other")
