"""The ids that draw their worlds: splits, levels, and what makes each task the test that it claims to be."""

import itertools

import gymnasium as gym
import numpy as np
import pytest
from scipy import ndimage

from gym_visualrl.oracle import Oracle
from tests.helpers import assert_same, roll

DRAWN = [f"Photo{name}-v0" for name in "Maze TMaze KeyDoor Forage WaterMaze MemoryMaze9 MemoryMaze15".split()]  # noqa: SIM905
BLIND = {"width": 1, "height": 1}


def grid(text):
    return np.array([list(row) for row in text.split()])


def maps(env_id, count, **settings):
    envs = gym.make_vec(env_id, count, **BLIND, **settings)
    envs.reset(seed=0)
    return [grid(text) for text in envs.call("map_text")]


def wall_plans(env_id, count, **settings):
    """The plans of `count` resets, each as the least of its turns and mirrors."""
    envs = gym.make_vec(env_id, count, **BLIND, **settings)
    envs.reset(seed=0)
    floors = {(scene == 255).tobytes(): scene == 255 for scene in envs.simulation.scenes[..., 0]}.values()
    return {min(np.rot90(side, k).tobytes() for side in (f, f.T) for k in range(4)) for f in floors}


def driven(env, seed):
    """The oracle's episode, a step's result at a time."""
    env.reset(seed=seed)
    oracle, ended = Oracle(env), False
    while not ended:
        result = env.step(oracle.act())
        ended = result[2] or result[3]
        yield result


@pytest.mark.parametrize(("size", "fewest"), [(3, 2), (4, 100), (5, 1000)])
def test_no_maze_is_in_both_splits_under_any_turn_or_mirror(size, fewest):
    train, test = (wall_plans("PhotoMaze-v0", 3000, maze_size=size, split=s) for s in ("train", "test"))
    assert not train & test and min(len(train), len(test)) >= fewest


@pytest.mark.parametrize("env_id", ["PhotoKeyDoor-v0", "PhotoForage-v0", "PhotoMemoryMaze9-v0"])
def test_no_other_plan_is_in_both_splits(env_id):
    train, test = (
        {min(np.rot90(side, k).tobytes() for side in (w, w.T) for k in range(4)) for w in walls}
        for walls in ([cells == "#" for cells in maps(env_id, 1500, split=s)] for s in ("train", "test"))
    )
    assert not train & test and len(test) > 200


@pytest.mark.parametrize("env_id", DRAWN)
def test_the_splits_share_no_photo(env_id):
    train, test = (gym.make(env_id, split=split).unwrapped for split in ("train", "test"))
    assert train.splits == ("train", "test") and test.settings["photos"] is None
    assert not {*train.simulation.config.photo_set.checksums} & {*test.simulation.config.photo_set.checksums}


@pytest.mark.parametrize("env_id", [*DRAWN, "PhotoRoomRandomStart-v0"])
def test_a_level_fixes_the_world_but_not_the_noise(env_id):
    env, worlds, turns = gym.make(env_id, num_levels=3, start_level=7), {}, set()
    for seed in range(20):
        picture, info = env.reset(seed=seed)
        world = picture, info, env.unwrapped.map_text()
        assert_same(worlds.setdefault(info["level"], world), world)
        turns.add(env.step(1)[4]["pose"][2])
    assert sorted(worlds) == [7, 8, 9] and len(turns) == 20
    assert len({picture.tobytes() for picture, _, _ in worlds.values()}) == 3


@pytest.mark.parametrize("env_id", DRAWN)
def test_any_episodes_world_can_be_called_back_by_its_level(env_id):
    picture, info = gym.make(env_id, split="test").reset(seed=5)
    again = gym.make(env_id, split="test", num_levels=1, start_level=info["level"])
    assert_same(again.reset(seed=99), (picture, info))


@pytest.mark.parametrize(
    ("env_id", "settings", "message"),
    [
        ("PhotoRoom-v0", {"num_levels": 5}, "always the same"),
        ("PhotoRoomRandomStart-v0", {"start_level": 5}, "needs num_levels"),
        ("PhotoMaze-v0", {"num_levels": -1}, "num_levels"),
        ("PhotoMaze-v0", {"corridor": 5}, "corridor does not apply"),
        ("PhotoMaze-v0", {"layout": "paper"}, "maze_size does not apply"),
        ("PhotoKeyDoor-v0", {"random_start": True}, "random_start does not apply"),
        ("PhotoTMaze-v0", {"corridor": 0}, "corridor"),
        ("PhotoMemoryMaze9-v0", {"maze_size": 10}, "maze_size"),
        ("PhotoForage-v0", {"legend": {"+": {"kind": "hazard"}}}, "always of the kind 'item'"),
    ],
)
def test_settings_that_would_do_nothing_are_refused(env_id, settings, message):
    with pytest.raises(ValueError, match=message):
        gym.make(env_id, **settings)


@pytest.mark.parametrize("env_id", DRAWN)
def test_every_drawn_world_passes_the_checks_on_maps(env_id):
    for cells in maps(env_id, 25):
        text = "\n".join(map("".join, cells)) + "\n"
        env = gym.make(
            env_id,
            layout=text,
            maze_size=None,
            rules=None if "Memory" not in env_id else "memory-maze",
            **BLIND,
        )
        env.reset()
        assert env.unwrapped.map_text() == text


def test_the_largest_maze_fits_its_time_limit():
    env = gym.make("PhotoMaze-v0", maze_size=42, **BLIND)
    lengths = [(env.reset(seed=seed), Oracle(env).shortest_steps())[1] for seed in range(6)]
    assert 200 < max(lengths) <= env.spec.max_episode_steps / 2


@pytest.mark.parametrize("corridor", [1, 10, 120])
def test_the_cue_names_the_arm_that_pays(corridor):
    env, sides = gym.make("PhotoTMaze-v0", corridor=corridor), set()
    for seed in range(6):
        red, _, blue = env.reset(seed=seed)[0].mean(axis=(0, 1))
        *_, (_, reward, _, _, info) = driven(env, seed)
        assert reward == 1 and info["is_success"] and (info["pose"][0] < 0.8) == (red > blue)
        sides.add(red > blue)
    assert len(sides) == 2


def test_the_other_arm_ends_the_episode_as_a_failure():
    envs = gym.make_vec("PhotoTMaze-v0", 400, action_noise=0, corridor=1, **BLIND)
    envs.reset(seed=0)
    results = [envs.step(np.full(400, "FLR".index(letter))) for letter in "FFFFFFFFLLFFFFF"]
    _, rewards, terminated, _, infos = next(result for result in results if result[2].any())
    assert terminated.all() and (rewards == infos["is_success"]).all() and 160 < rewards.sum() < 240


def test_after_the_start_neither_the_view_nor_the_pose_can_hold_the_cue():
    """The same world with either cue, driven along either wall, looks the same from the corridor on."""
    runs = []
    for cue, start, riding in itertools.product((0, 1), ([1, 0, 2], [2, 0, 1]), (1, 2)):
        env = gym.make("PhotoTMaze-v0", action_noise=0, corridor=3)
        env.reset(seed=0)
        rooms = env.unwrapped.simulation._referee._rooms
        rooms.replace("lr", "lr"[cue]), rooms.aim("LR"[cue])
        result = roll(env, start)[-1]
        while result[4]["pose"][1] < 0.4:
            result = env.step(0)
        runs.append([result, *roll(env, [riding] * 6), *roll(env, [0, 0, *[1] * 8])])
    assert runs[0][6][4]["pose"][1] == pytest.approx(1.0)
    for run in runs[1:]:
        assert_same(run, runs[0])


def test_the_goal_is_behind_the_door_and_the_key_is_not():
    for cells in maps("PhotoKeyDoor-v0", 200):
        (key,) = set(cells.flat) & set("ryb")
        rooms = ndimage.label(~np.isin(cells, ["#", key.upper()]))[0]
        assert rooms[cells == "S"] == rooms[cells == key] != rooms[cells == "G"]
        assert (cells == key.upper()).sum() == 2


def test_foraged_items_come_back_away_from_the_robot():
    env, total = gym.make("PhotoForage-v0", **BLIND), 0
    things = env.unwrapped.simulation.things[0]
    env.reset(seed=0)
    before = things.copy()
    for _, reward, terminated, _, info in driven(env, 0):
        moved = things[things["x"] != before["x"]]
        assert things["present"].all() and not terminated and bool(len(moved)) >= bool(reward)
        assert (np.hypot(moved["x"] - info["pose"][0], moved["y"] - info["pose"][1]) >= 0.6).all()
        before, total = things.copy(), total + reward
    assert total > 35


def test_the_platform_is_invisible_stays_put_and_sends_the_robot_away():
    env = gym.make("PhotoWaterMaze-v0")
    env.reset(seed=0)
    platform, text = env.unwrapped.simulation.things[["x", "y"]][0, 0].tolist(), env.unwrapped.map_text()
    results = list(driven(env, 0))
    starts = np.array([info["pose"][:2] for _, reward, _, _, info in results if reward == 1])
    assert len(results) == 500 and len(starts) > 20 and env.unwrapped.map_text() == text
    assert (abs(starts - platform).max(axis=1) > 0.65).all() and starts.std(axis=0).min() > 0.4

    seen = env.reset(seed=0, options={"pose": (0.2, 0.2, np.pi / 4)})[0]
    env.unwrapped.simulation.things["present"] = False
    assert np.array_equal(env.unwrapped.simulation.observe(np.array([0]))[0], seen)


@pytest.mark.parametrize(("size", "objects"), [(9, 3), (11, 4), (13, 5), (15, 6)])
def test_a_memory_maze_is_connected_with_at_most_one_object_to_a_room(size, objects):
    for cells in maps("PhotoMemoryMaze9-v0", 50, maze_size=size):
        floor = cells != "#"
        units = floor[1:-1:2, 1:-1:2]
        assert units.shape == (size, size) and np.array_equal(floor[1:-1, 1:-1], np.kron(units, [[1, 1]] * 2))
        assert ndimage.label(floor)[1] == 1
        rooms = ndimage.label(ndimage.binary_erosion(floor, np.ones((5, 5))))[0]
        owners = [ndimage.maximum_filter(rooms, 5)[cells == str(k + 1)].item() for k in range(objects)]
        assert 0 not in owners and len(set(owners)) == objects


def test_the_memory_mazes_rules_refuse_a_map_without_its_objects():
    env = gym.make("PhotoMemoryMaze9-v0", layout="######\n#S..1#\n#...3#\n######", maze_size=None)
    with pytest.raises(ValueError, match="two or more objects"):
        env.reset()


def test_the_border_shows_the_target_and_only_the_target_pays():
    env = gym.make("PhotoMemoryMaze9-v0")
    things = env.unwrapped.simulation.things[0]
    border, finds = env.reset(seed=0)[0][0, 0], 0
    for picture, reward, terminated, _, info in driven(env, 0):
        (target,) = things[(things["colour"] == border).all(axis=1)]
        gap = np.hypot(target["x"] - info["pose"][0], target["y"] - info["pose"][1])
        assert (gap < 0.2 if reward else gap > 0.16) and not terminated
        assert (picture[[0, -1]] == picture[0, 0]).all() and (picture[0, 0] != border).any() == bool(reward)
        border, finds = picture[0, 0], finds + reward
    assert picture.shape == (64, 64, 3) and finds > 20
