import gymnasium as gym
import numpy as np
import pytest
from scipy import ndimage

from gym_visualrl.oracle import Oracle
from gym_visualrl.room.scene import OPEN, exposed_faces
from tests.helpers import assert_same

MAP = "########\n#S.....#\n#......#\n#..#...#\n#..#..G#\n########\n"


def first_view(**settings):
    return gym.make("PhotoRoom-v0", **settings).reset(seed=0)


def hung(scene):
    return scene[tuple(exposed_faces(scene).T)]


@pytest.mark.parametrize(
    "text",
    [
        MAP.replace("\n", "\r\n"),
        MAP.replace("\n", "\r"),
        "\ufeff" + MAP,
        "\n\n" + MAP.replace("\n", "\n \n"),
        MAP.replace("\n", " \t\n").rstrip("\n"),
        MAP.lower(),
        "    " + MAP.replace("\n", "\n    "),
    ],
)
def test_ways_of_saving_a_map_change_nothing(text, tmp_path):
    file = tmp_path / "plan é #1.txt"
    file.write_bytes(text.encode())
    for layout in (text, file, str(file)):
        assert_same(first_view(layout=layout), first_view(layout=MAP))


def test_the_map_reads_as_it_looks():
    env = gym.make("PhotoRoom-v0", layout=MAP)
    np.testing.assert_allclose(env.reset()[1]["pose"][:2], (0.1, 0.7))
    env.reset(options={"pose": (0.9, 0.3, 0)})
    assert env.step(1)[2]
    with pytest.raises(ValueError, match="inside a wall"):
        env.reset(options={"pose": (0.5, 0.3, 0)})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MAP.replace("#......#", "#.....#"), "line 3, column 8: the map is ragged"),
        ("\n" + MAP.replace("#......#", "#......."), "line 4, column 8: the map is open"),
        (MAP.replace("#......#", "#.x....#"), "line 3, column 3: 'x' is not"),
        (MAP.replace("#......#", "#..#...#"), "line 5, column 7: the goal cannot be reached.*two cells wide"),
        (MAP.replace("#......#", "##.....#"), "line 2, column 2: the robot has no room"),
        (MAP.replace("G", "."), "no goal"),
        ("\n \n", "empty"),
        ("#" * 129 + "\n", "128 × 128"),
        pytest.param("#\n" * 10**6, "128 × 128", id="huge"),
        ("no-such-file.txt", "readable file"),
    ],
)
def test_bad_maps_are_refused_with_their_place(text, message):
    with pytest.raises(ValueError, match=message):
        gym.make("PhotoRoom-v0", layout=text)


def test_a_map_in_another_encoding_is_refused_by_cause(tmp_path):
    (tmp_path / "map.txt").write_text(MAP, encoding="utf-16")
    with pytest.raises(ValueError, match="not UTF-8"):
        gym.make("PhotoRoom-v0", layout=tmp_path / "map.txt")


def test_the_largest_map_works():
    rows = [
        "#" * 128,
        "#S" + "." * 125 + "#",
        *["#" + "." * 126 + "#"] * 124,
        "#" + "." * 125 + "G#",
        "#" * 128,
    ]
    seen, info = first_view(layout="\n".join(rows))
    assert info["pose"][1] == pytest.approx(25.1) and seen.std() > 10


def test_the_papers_room_shows_each_photo_once_shuffled_or_not():
    env = gym.make("PhotoRoom-v0", shuffle_photos=True)
    orders = [hung(gym.make("PhotoRoom-v0").unwrapped.simulation.scenes[0])]
    for seed in range(3):
        env.reset(seed=seed)
        orders.append(hung(env.unwrapped.simulation.scenes[0]))
    assert all(sorted(order) == list(range(32)) for order in orders)
    assert len({order.tobytes() for order in orders}) == 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("#######\n#S....#\n#.....#\n#....##\n#...#G#\n#######", "line 5, column 6: .* across a corner"),
        ("########\n#S.....#\n#......#\n#..#...#\n###G#..#\n###....#\n###....#\n########", "across a corner"),
        ("######\n#....#\n#.S..#\n#..G.#\n######", "line 3, column 3: the start is inside the goal"),
    ],
)
def test_a_task_that_is_not_what_its_map_shows_is_refused_unless_checks_are_off(text, message):
    with pytest.raises(ValueError, match=message):
        gym.make("PhotoRoom-v0", layout=text)
    assert first_view(layout=text, check_map=False)[0].std() > 10


def test_a_room_that_would_lie_inside_every_drawn_goal_is_refused():
    with pytest.raises(ValueError, match="too small"):
        gym.make("PhotoImageGoal-v0", layout="#####\n#S.##\n#..G#\n#####")
    with pytest.raises(ValueError, match="too small"):
        gym.make("PhotoRoomRandomStart-v0", layout="####\n#S.#\n#.G#\n####")
    gym.make("PhotoRoomRandomStart-v0", layout="######\n#S...#\n#.G..#\n######").reset()  # S is not used.


@pytest.mark.parametrize("size", [3, 8, 42])
def test_a_maze_is_one_tree_with_a_marked_goal(size):
    env = gym.make("PhotoMaze-v0", maze_size=size)
    env.reset(seed=size)
    simulation = env.unwrapped.simulation
    floor = simulation.scenes[0, :, :, 0] == OPEN
    assert ndimage.label(floor)[1] == 1 and floor.sum() == 4 * size**2 + 2 * (size**2 - 1)
    signs = exposed_faces(simulation.scenes[0])[hung(simulation.scenes[0]) == 32]
    assert len(signs) == 6
    assert abs(
        (signs[:, :2] - 0.5) * 0.2 - simulation.things[["x", "y"]][0, 0].tolist()
    ).max() == pytest.approx(0.3)
    assert Oracle(env).shortest_steps() > 2
