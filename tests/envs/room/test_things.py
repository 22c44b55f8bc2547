import copy
import json
import math
import pickle

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from PIL import Image

from gym_visualrl.oracle import Oracle
from tests.helpers import assert_same, roll
from tests.reference.things import Room

LEGEND = {
    "+": {"kind": "item", "colour": "lime"},
    "-": {"kind": "item", "colour": [170, 0, 230], "reward": -0.5},
    "k": {"kind": "key", "colour": "red"},
    "K": {"kind": "door", "colour": "red"},
    "b": {"kind": "key", "colour": "blue"},
    "B": {"kind": "door", "colour": "blue"},
    "~": {"kind": "hazard"},
    "W": {"kind": "wall", "colour": "yellow"},
    "P": {"kind": "landmark", "colour": "cyan"},
}
HOUSE = """
    ##########
    #.S..#...#
    #....K...#
    #.k..K..G#
    #..+.#.~.#
    ##WW######
"""
TINY = {"width": 4, "height": 4}


def make(layout=HOUSE, **changes):
    return gym.make("PhotoRoom-v0", **{"layout": layout, "legend": LEGEND, "action_noise": 0, **changes})


def random_map(seed, extras):
    """7 × 7 cells inside the border, with `extras` strewn over them and the start in the middle."""
    rng, cells = np.random.default_rng(seed), np.full((9, 9), "#")
    cells[1:-1, 1:-1] = "."
    for character in extras:
        cells[tuple(rng.integers(1, 8, 2))] = character
    cells[4:6, 4:6] = "."
    cells[4, 4] = "S"
    return "\n".join(map("".join, cells))


@settings(max_examples=60)
@given(st.integers(0, 10**6), st.sampled_from([0.1, 0.35]))
def test_touches_doors_and_hazards_match_the_reference(seed, stride):
    text, rng = random_map(seed, "++++---kkbKKB~W#PG"), np.random.default_rng(seed)
    env = make(text, check_map=False, continuous=True, stride=stride, **TINY)
    room, pose = Room(text, LEGEND, stride), env.reset(options={"pose": (0.77, 0.63, seed)})[1]["pose"]
    for _ in range(40):
        action = (rng.uniform(-0.5, 1), rng.uniform(-1, 1))
        _, reward, terminated, _, info = env.step(action)
        pose, *expected = room.step(pose, *action)
        if room.close_call:
            break
        np.testing.assert_allclose(info["pose"][:2], pose[:2], atol=1e-9)
        assert math.remainder(info["pose"][2] - pose[2], math.tau) == pytest.approx(0, abs=1e-9)
        assert [reward, info["bumped"], terminated, info.get("is_success", False)] == pytest.approx(expected)
        if terminated:
            break


@settings(max_examples=150)
@given(st.integers(0, 10**6), st.sampled_from(["####~~+G", "#KKKBkbG", "~~~~~~##GG"]))
def test_a_map_is_accepted_if_and_only_if_it_can_be_solved(seed, extras):
    text = random_map(seed, extras)
    try:
        env = make(text, **TINY)
    except ValueError as error:
        assume("cannot be reached" in str(error))
        assert not Room(text, LEGEND).solvable((0.7, 0.7))
    else:
        assert Room(text, LEGEND).solvable((0.7, 0.7))
        env.reset()


def test_a_key_opens_only_its_own_doors_and_a_reset_shuts_them():
    text = "#########\n#.S..K..#\n#....K.G#\n#.k..####\n#....B..#\n#....B..#\n#########\n"
    env = make(text)
    env.reset()
    assert env.unwrapped.map_text() == text
    assert [env.step(0)[1] for _ in range(3)] == [0, 0, 0]
    assert env.unwrapped.map_text() == text.replace("k", ".").replace("K", ".")
    env.reset()
    assert env.unwrapped.map_text() == text


def test_slots_do_not_share_doors_or_items():
    envs = gym.make_vec("PhotoRoom-v0", 2, layout=HOUSE, legend=LEGEND, action_noise=0)
    envs.reset()
    for _ in range(3):
        envs.step([0, 1])
    assert ["K" in text for text in envs.call("map_text")] == [False, True]


def test_two_hazards_leave_no_line_between_them():
    env = make("######\n#.S..#\n#....#\n#.~~.#\n#...G#\n######", check_map=False)
    env.reset(options={"pose": (0.4, 0.55, -math.pi / 2)})
    assert [env.step(0)[1:3] for _ in range(2)] == [(0, False), (-1, True)]


def test_any_start_is_drawn_and_any_goal_ends_the_episode():
    envs = gym.make_vec(
        "PhotoRoom-v0", 200, layout="########\n#.S..S.#\n#......#\n#G....G#\n########", **TINY
    )
    starts = envs.reset(seed=0)[1]["pose"][:, 0].round(6)
    assert set(starts) == {0.3, 0.9} and 70 < (starts == 0.3).sum() < 130
    envs.step(np.zeros(200, int))
    assert envs.step(np.zeros(200, int))[4]["is_success"].all()


def test_a_map_of_items_alone_has_no_goal():
    env = make("######\n#.S..#\n#....#\n#.+.+#\n######", max_episode_steps=20)
    oracle, (_, info) = Oracle(env), env.reset()
    assert not env.unwrapped.has_goal and "is_success" not in info and oracle.shortest_steps() is None
    assert sum(env.step(oracle.act())[1] for _ in range(20)) == 2


@pytest.mark.parametrize("renderer", ["raycast", "pybullet"])
def test_things_are_seen_in_colour_depth_and_on_the_map_until_they_are_taken(renderer):
    if renderer == "pybullet":
        pytest.importorskip("pybullet")
    env = make(
        "#######\n#..S..#\n#.....#\n#..+..#\n#G...~#\n###W###",
        depth=True,
        renderer=renderer,
        render_mode="rgb_array",
    )

    def on_map(colour):
        return (env.render()[:, 384:] == colour).all(axis=2).any()

    red, green, blue, depth = env.reset()[0][35, 48].tolist()
    assert green > 3 * max(red, blue) and 30 < depth < 40
    assert on_map((0, 255, 0)) and on_map((255, 90, 0)) and on_map((255, 255, 0))
    red, green, blue, depth = [env.step(0) for _ in range(3)][-1][0][35, 48].tolist()
    assert min(red, green) > 3 * blue and depth == 40 and not on_map((0, 255, 0))


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_copies_and_states_hold_open_doors_and_taken_things(clone):
    env = make(action_noise=0.1)
    env.reset(seed=0)
    shut = env.unwrapped.get_state()
    roll(env, [0] * 3)
    twin, actions = clone(env), [1, 1, 0, 0, 1, 0, 2, 0, 0, 0, 0]
    assert "K" not in twin.unwrapped.map_text()
    assert_same(roll(twin, actions), roll(env, actions))
    env.unwrapped.set_state(shut)
    assert env.unwrapped.map_text().split() == HOUSE.split()


def test_a_wall_shows_the_users_photo_and_settings_notice_when_it_changes(tmp_path):
    Image.new("RGB", (9, 9), (0, 0, 255)).save(tmp_path / "cue.png")
    env = make(legend=LEGEND | {"W": {"kind": "wall", "photo": tmp_path / "cue.png"}})
    red, green, blue = env.reset(options={"pose": (0.3, 0.1, -math.pi / 2)})[0][32, 48].tolist()
    assert blue > 150 and red == green == 0
    stored, pickled = json.loads(json.dumps(env.unwrapped.settings)), pickle.dumps(env)
    assert_same(gym.make("PhotoRoom-v0", **stored).reset(seed=0), env.reset(seed=0))
    Image.new("RGB", (9, 9), (255, 0, 0)).save(tmp_path / "cue.png")
    with pytest.raises(ValueError, match=r"cue\.png has changed"):
        gym.make("PhotoRoom-v0", **stored)
    assert_same(pickle.loads(pickled).reset(seed=0), env.reset(seed=0))


def test_a_legend_may_use_the_letters_that_would_be_capitals():
    env = make("######\n#.S.s#\n#....#\n#...g#\n######", legend={"s": LEGEND["+"]})
    env.reset()
    assert env.unwrapped.map_text().split()[1:4] == ["#.S.s#", "#....#", "#...G#"]


@pytest.mark.parametrize(
    ("legend", "message"),
    [
        ("k: key", "legend must be a dict"),
        ({"ab": LEGEND["+"]}, "'ab': a map character is one"),
        ({" ": LEGEND["+"]}, "' ': a map character is one"),
        ({3: LEGEND["+"]}, "3: a map character is one"),
        ({"S": LEGEND["+"]}, "'S': .* keep their meaning"),
        ({"G": LEGEND["+"]}, "'G': .* always of the kind 'goal'"),
        ({"x": "item"}, "'x': an entry is a dict"),
        ({"x": {"kind": "lava"}}, "'x': kind must be one of"),
        ({"x": {"kind": ["item"]}}, "'x': kind must be one of"),
        ({"x": {"kind": "item"}}, "'x': .* needs a colour"),
        ({"x": {"kind": "item", "color": "red"}}, "'x': .* takes colour, reward, not 'color'"),
        ({"x": {"kind": "item", "colour": "reddish"}}, "'x': colour must be"),
        ({"x": {"kind": "item", "colour": (1.0, 0.0, 0.0)}}, "'x': colour must be"),
        ({"x": {"kind": "item", "colour": (0, 0, 256)}}, "'x': colour must be"),
        ({"x": {"kind": "item", "colour": None}}, "'x': colour must be"),
        ({"x": {"kind": "hazard", "reward": math.nan}}, "'x': reward must be"),
        ({"x": {"kind": "wall", "photo": "nowhere.png"}}, "'x': cannot read the photo .*nowhere.png"),
        ({"x": {"kind": "wall", "photo": "a.png", "colour": "red"}}, "not both"),
        ({"x": {"kind": "wall", "colour": "red", "pattern": "door"}}, "'x': pattern must be"),
        ({str(k): {"kind": "door", "colour": (k, 0, 0)} for k in range(7)}, "more than 6 colours"),
        ({chr(k): LEGEND["+"] for k in range(33, 127)}, "the limit is 60"),
    ],
)
def test_bad_legends_are_refused_with_their_character(legend, message):
    with pytest.raises(ValueError, match=message):
        gym.make("PhotoRoom-v0", legend=legend)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HOUSE.replace(".k..K..", "....K.k"), "line 5, column 12: the key cannot be reached.*door"),
        (HOUSE.replace("k", "b"), "line 5, column 13: the goal cannot be reached.*door"),
        (HOUSE.replace("K", "~"), "line 5, column 13: the goal cannot be reached"),
        (HOUSE.replace("##WW", "##KK"), "line 7, column 7: the map is open"),
        (HOUSE.replace("#.S..#...#", "#.S..#.#+#"), "line 3, column 13: the item cannot be reached"),
        (HOUSE.replace("#.S..#...#", "#.S..#S..#"), "line 5, column 7: the key cannot be reached"),
        ("#" * 20 + "\n#S" + "." * 17 + "#\n" + ("#" + "+" * 18 + "#\n") * 15 + "#" * 20, "may have 256"),
    ],
)
def test_maps_that_cannot_be_solved_are_refused_with_their_place(text, message):
    with pytest.raises(ValueError, match=message):
        make(text)


def test_the_plain_style_refuses_what_it_would_not_draw():
    with pytest.raises(ValueError, match="draws no things"):
        make(style="plain")
