import errno
import json
import os
import shutil
import zipfile
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from gym_visualrl.room.photos import SETS
from tests.helpers import assert_same
from visualrl_agents import TemporalSmoothing, ViewPlanner, agent_class, load
from visualrl_agents.experiments.evaluation import evaluate

HERE = Path(__file__).parent


@pytest.fixture
def run(tmp_path):
    TemporalSmoothing("RetinaRobot-v0").learn(episodes=5).save(tmp_path / "run")
    return tmp_path / "run"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def edit_config(run, change):
    config = json.loads((run / "config.json").read_text())
    change(config)
    (run / "config.json").write_text(json.dumps(config))


@pytest.mark.parametrize("folder", sorted(HERE.glob("format_*/*")), ids=lambda f: f"{f.parent.name}-{f.name}")
def test_stored_runs_still_open_and_succeed(folder):
    agent = load(folder)
    assert len(agent.history.episodes) == len((folder / "episodes.csv").read_text().splitlines()) - 1
    assert evaluate(agent, 3, time_limit=200).success == 1


@pytest.mark.parametrize(
    ("name", "added"),
    [
        ("temporal-smoothing", {"averaging": 0}),
        ("sac", {"action_noise": 0, "encoder": "mlp", "patience": None}),
        (
            "a2c",
            {"use_sde": False, "log_std_init": 0, "encoder": "mlp", "patience": None, "sde_sample_freq": -1},
        ),
    ],
)
def test_format_1_keeps_its_settings_and_trains_on(name, added, tmp_path):
    folder = HERE / "format_1" / name
    agent = load(folder).learn(32)
    agent.save(tmp_path)
    before, after = (json.loads((run / "config.json").read_text()) for run in (folder, tmp_path))
    assert after["settings"] == before["settings"] | added
    assert_same(load(tmp_path).get_arrays(), agent.get_arrays())


def test_fast_ppo_of_format_3_trains_on_with_its_square_patches_and_no_extras(tmp_path):
    folder = HERE / "format_3/fast-ppo-pictures"
    load(folder).learn(2000).save(tmp_path)
    before, after = (json.loads((run / "config.json").read_text()) for run in (folder, tmp_path))
    added = {"patch_size": [8, 8], "curiosity": 0, "foresight": 0, "cell": "gated"}
    assert after["settings"] == before["settings"] | added
    assert evaluate(load(tmp_path), 3, time_limit=200).success == 1


@pytest.mark.parametrize(
    ("name", "env_id"), [("fast-ppo", "RetinaRobot-v0"), ("fast-ppo-pictures", "PhotoRoom-v0")]
)
def test_fast_ppo_of_format_3_resumes_from_the_command_line(name, env_id, visualrl, tmp_path):
    run = shutil.copytree(HERE / "format_3" / name, tmp_path / "old")
    visualrl(f"train fast-ppo --env {env_id} --steps 102000 --resume --out", str(run))
    assert load(run).history.env_steps >= 102_000


def test_a_run_is_overwritten_only_on_request(run):
    (run / "notes.txt").write_text("mine")
    before, other = contents(run), TemporalSmoothing("RetinaRobot-v0", seed=1)
    with pytest.raises(FileExistsError, match="already holds"):
        other.save(run)
    assert contents(run) == before
    other.save(run, overwrite=True)
    assert load(run).seed == 1 and len(contents(run)) == 5 and contents(run)["notes.txt"] == b"mine"


@pytest.mark.parametrize("call", ["fsync", "replace"])
@pytest.mark.parametrize("survived", range(3))
def test_a_failure_at_any_point_of_saving_leaves_the_old_run(run, monkeypatch, call, survived):
    owner, before = os if call == "fsync" else Path, load(run)
    real, calls = getattr(owner, call), iter(range(survived))

    def fail_in_time(*arguments):
        if next(calls, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(*arguments)

    monkeypatch.setattr(owner, call, fail_in_time)
    with pytest.raises(OSError, match="No space"):
        TemporalSmoothing("RetinaRobot-v0", seed=1).save(run, overwrite=True)
    assert_same(load(run).get_arrays(), before.get_arrays())
    assert load(run).history.episodes == before.history.episodes and not list(run.glob(".*"))


@pytest.mark.parametrize("pattern", ["config.json", "agent-*.npz"])
def test_a_damaged_file_is_refused_by_name(run, pattern):
    (file,) = run.glob(pattern)
    file.write_bytes(file.read_bytes()[:-40])
    with pytest.raises(ValueError, match=file.name):
        load(run)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda config: config.update(format_version=99), "newer format 99"),
        (lambda config: config.update(arrays="../elsewhere.npz"), "damaged"),
        (lambda config: config.pop("seed"), "cannot load the run"),
        (lambda config: config["settings"].update(hidden=[5]), "cannot load the run"),
    ],
)
def test_an_altered_config_is_refused(run, change, message):
    edit_config(run, change)
    with pytest.raises(ValueError, match=message):
        load(run)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda config: config["env"].update(id="planted:Env-v0"), "not registered"),
        (lambda config: config["env"].update(rules="planted:Rules"), "names code to import"),
        (lambda config: config.update(agent="planted:Agent"), "not installed"),
    ],
)
def test_loading_imports_nothing_that_a_run_names(change, message, tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text(f"open({str(tmp_path / 'imported')!r}, 'w').close()")
    monkeypatch.syspath_prepend(tmp_path)
    ViewPlanner("PhotoRoom-v0").save(tmp_path / "run")
    edit_config(tmp_path / "run", change)
    with pytest.raises(ValueError, match=message):
        load(tmp_path / "run")
    assert not (tmp_path / "imported").exists()


def first_view(env):
    return env.reset(seed=0)[0]


@pytest.mark.parametrize("stored", [True, False])
@pytest.mark.parametrize(
    "changes", [{"split": "test"}, {"maze_size": 5}, {"split": "test", "photos": "default"}]
)
def test_a_changed_setting_gives_the_env_that_make_gives(stored, changes, tmp_path):
    agent_class("random")("PhotoMaze-v0").save(tmp_path)
    agent = load(HERE / "format_2/maze" if stored else tmp_path, env_kwargs=changes)
    assert_same(first_view(agent.env), first_view(gym.make("PhotoMaze-v0", **changes)))


def test_a_stored_room_can_become_a_maze():
    agent = load(HERE / "format_1/ppo-pictures", env_kwargs={"maze_size": 4})
    assert agent.env.unwrapped.splits == ("train", "test")


def as_format_2(run, **settings):
    shutil.copytree(HERE / "format_1/view-planner", run)
    edit_config(run, lambda config: config["env"].update(settings) or config.update(format_version=2))
    return run


def test_a_stored_run_hangs_the_photos_that_its_version_found(tmp_path):
    photos = shutil.copytree(SETS / "default", tmp_path / "photos")
    before = first_view(load(as_format_2(tmp_path / "run", photos=str(photos))).env)
    (photos / "linked").symlink_to(SETS / "heldout")
    assert_same(first_view(load(tmp_path / "run").env), before)


def test_a_stored_run_opens_on_a_map_that_is_refused_today(tmp_path):
    start_in_goal = "#####\n#SG.#\n#...#\n#####"
    with pytest.raises(ValueError, match="layout"):
        gym.make("PhotoRoom-v0", layout=start_in_goal)
    assert evaluate(load(as_format_2(tmp_path / "run", layout=start_in_goal)), 1).steps == 1


def test_a_run_keeps_its_room_whatever_happens_to_the_photos_names(tmp_path):
    photos = shutil.copytree(SETS / "default", tmp_path / "photos")
    ViewPlanner(env := gym.make("PhotoRoom-v0", photos=photos)).save(tmp_path / "run")
    (photos / "ajantaCave.jpg").rename(photos / "zebra.jpg")
    shutil.copy(SETS / "heldout/dragon.jpg", photos)
    assert_same(first_view(load(tmp_path / "run").env), first_view(env))

    moved = photos.rename(tmp_path / "moved")
    with pytest.raises(ValueError, match=r"ajantaCave\.jpg is missing"):
        load(tmp_path / "run")
    assert_same(first_view(load(tmp_path / "run", env_kwargs={"photos": moved}).env), first_view(env))
    for others in ("heldout", SETS / "heldout"):
        elsewhere = load(tmp_path / "run", env_kwargs={"photos": others}).env
        assert_same(first_view(elsewhere), first_view(gym.make("PhotoRoom-v0", photos="heldout")))

    shutil.copy(SETS / "heldout/dragon.jpg", moved.rename(photos) / "koala.jpg")
    with pytest.raises(ValueError, match=r"koala\.jpg is missing or has changed"):
        load(tmp_path / "run")


def test_a_run_holds_no_pickles(tmp_path):
    agent_class("ppo")("RetinaRobot-v0").save(tmp_path)
    (file,) = tmp_path.glob("*.npz")
    assert all(name.endswith(".npy") for name in zipfile.ZipFile(file).namelist())
    assert not any(array.dtype.hasobject for array in np.load(file).values())


def test_a_run_outlives_its_map_file_and_can_be_moved(tmp_path):
    (tmp_path / "map.txt").write_text("######\n#S...#\n#...G#\n######")
    ViewPlanner(gym.make("PhotoRoom-v0", layout=tmp_path / "map.txt")).save(tmp_path / "run")
    (tmp_path / "map.txt").unlink()
    assert load(shutil.move(tmp_path / "run", tmp_path / "moved é")).env.reset()[1]["pose"][0] == 0.1


def test_a_run_on_a_wrapped_env_asks_for_it(tmp_path):
    env = gym.wrappers.TimeAwareObservation(gym.make("RetinaRobot-v0"))
    TemporalSmoothing(env).save(tmp_path)
    with pytest.raises(ValueError, match=r"load\(folder, env\)"):
        load(tmp_path)
    assert load(tmp_path, env).env is env
