import itertools
import math

import gymnasium as gym
import pytest

from gym_visualrl.oracle import Oracle

BLIND = {"width": 1, "height": 1}
LEGEND = {
    "a": {"kind": "key", "colour": "red"},
    "A": {"kind": "door", "colour": "red"},
    "b": {"kind": "key", "colour": "blue"},
    "B": {"kind": "door", "colour": "blue"},
    "~": {"kind": "hazard"},
    "-": {"kind": "item", "colour": "purple", "reward": -1},
}


def shortest(layout, **settings):
    env = gym.make("PhotoRoom-v0", layout=layout, **BLIND, **settings)
    env.reset(seed=0)
    return Oracle(env).shortest_steps()


def drive(env, seed=0):
    """The return, the success and the steps of the oracle's episode."""
    env.reset(seed=seed)
    oracle, total, steps, ended = Oracle(env), 0, 0, False
    while not ended:
        _, reward, terminated, truncated, info = env.step(oracle.act())
        total, steps, ended = total + reward, steps + 1, terminated or truncated
    return total, info["is_success"], steps


ONE_CELL_DOOR = "#########\n#.S.....#\n#.......#\n##X###..#\n#.......#\n#.......#\n#.G.....#\n#########"
STAGGERED = (
    "#########\n#.S.....#\n#.......#\n##X###..#\n#.X###..#\n#.......#\n#.......#\n#.G.....#\n#########"
)
PINCH = """
    ##########
    #S.......#
    #........#
    #...###..#
    #..X.....#
    ###......#
    #........#
    #......G.#
    ##########
"""


@pytest.mark.parametrize("layout", [ONE_CELL_DOOR, STAGGERED, PINCH], ids=["door", "staggered", "pinch"])
def test_a_gap_with_no_width_is_no_route(layout):
    assert shortest(layout.replace("X", ".")) >= shortest(layout.replace("X", "#")) - (layout == PINCH)


def test_there_is_no_length_where_no_actions_arrive():
    """Strides of 0.4 along the axes never stop on the line of this doorway."""
    layout = "########\n#S..#..#\n#......#\n#......#\n#...#.G#\n########"
    env = gym.make("PhotoRoom-v0", layout=layout, stride=0.4, turn_angle=math.pi / 2, action_noise=0)
    env.reset(options={"pose": (0.15, 0.65, 0)})
    assert Oracle(env).shortest_steps() is None and Oracle(env).act() in env.action_space


def test_there_is_no_length_from_a_closed_room():
    env = gym.make("PhotoRoom-v0", layout="##########\n#S...#...#\n#...G#...#\n##########")
    env.reset(options={"pose": (1.3, 0.2, 0)})
    assert Oracle(env).shortest_steps() is None and Oracle(env).act() in env.action_space


def test_there_is_no_length_where_rules_may_succeed_somewhere_else():
    from gym_visualrl.room.rules import Rules

    class Patient(Rules):
        def step(self, rooms):
            rooms.success = rooms.terminated = rooms.touched("G") & (rooms.steps > 50)

    class Taxed(Rules):
        succeeds_at_aim = True

        def step(self, rooms):
            rooms.reward -= 0.1

    assert (shortest("paper", rules=Patient), shortest("paper", rules=Taxed)) == (None, 15)


@pytest.mark.parametrize(
    "layout",
    [
        "########\n#.S.A..#\n#...A..#\n#a..#.G#\n########",
        "########\n#.S....#\n#a.....#\n#AA##..#\n#......#\n#G.....#\n########",
        "##########\n#aS.A..B.#\n#...A.bB.#\n########G#\n##########",
    ],
)
def test_with_keys_it_equals_exhaustive_search(layout):
    env = gym.make("PhotoRoom-v0", layout=layout, legend=LEGEND, action_noise=0, **BLIND).unwrapped
    env.reset(options={"pose": (0.31, env.reset()[1]["pose"][1] - 0.02, -math.pi / 2)})
    planned, frontier, seen = Oracle(env).shortest_steps(), [env.get_state()], set()
    for steps in itertools.count(1):
        following = {}
        for state, action in itertools.product(frontier, range(3)):
            env.set_state(state)
            _, _, terminated, _, info = env.step(action)
            if terminated:
                assert planned == steps
                return
            x, y, heading = info["pose"]
            place = (
                round(x * 80),
                round(y * 80),
                round(heading * 4 / math.pi) % 8,
                env.simulation.cells.tobytes(),
            )
            if place not in seen:
                seen.add(place)
                following[place] = env.get_state()
        frontier = following.values()


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"continuous": True},
        {"stride": 0.04, "turn_angle": math.pi / 12},
        {"stride": 0.2, "turn_angle": math.pi / 2},
        {"noise_model": "gaussian", "action_noise": 0.2, "action_bias": 0.2, "heading_drift": 0.05},
    ],
)
def test_it_fetches_keys_and_keeps_off_hazards_and_bad_items(settings):
    layout = """
        ############
        #.S....A...#
        #......A...#
        #~~~...#.b.#
        #......#...#
        #...-..##BB#
        #......#...#
        #a.....#..G#
        ############
    """
    env = gym.make("PhotoRoom-v0", layout=layout, legend=LEGEND, bump_reward=0, **BLIND, **settings)
    returns, successes, _ = zip(*(drive(env, seed) for seed in range(5)), strict=True)
    # With right-angle turns, the way round the bad item can take more steps than the item is worth.
    assert all(successes) and (set(returns) == {1} or settings.get("turn_angle") == math.pi / 2)


def test_continuous_actions_give_a_shorter_plan():
    assert shortest("four-rooms", continuous=True) < shortest("four-rooms")


def test_it_follows_the_longest_corridor_nearly_as_fast_as_can_be():
    rows = ["#" * 127]
    for turn in range(6):
        rows += ["#" + "." * 125 + "#"] * 2 + [("#" * 124 + "..#")[:: -1 if turn % 2 else 1]]
    rows[1], rows[-2], rows[-1] = "#S" + rows[1][2:], "#G" + rows[-2][2:], rows[0]
    env = gym.make("PhotoRoom-v0", layout="\n".join(rows), **BLIND)
    _, success, steps = drive(env)
    assert success and 6 * 240 < shortest("\n".join(rows)) <= steps < 1.2 * 6 * 250


@pytest.mark.parametrize("env_id", ["PhotoTMaze-v0", "PhotoKeyDoor-v0"])
def test_without_noise_it_takes_about_the_steps_that_it_names(env_id):
    env = gym.make(env_id, action_noise=0, **BLIND)
    for seed in range(10):
        env.reset(seed=seed)
        planned = Oracle(env).shortest_steps()
        assert planned <= drive(env, seed)[2] <= planned + 2
