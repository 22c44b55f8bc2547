"""Things, floors, borders and the field of view, in worlds that are put together here."""

import math

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gym_visualrl.oracle import Oracle
from gym_visualrl.room.renderers import make_renderer
from gym_visualrl.room.renderers.surfaces import SHADED_CEILING, floor_tile
from gym_visualrl.room.scene import bare_scene
from gym_visualrl.room.world import BALL, CONE, KEY_SHAPE, PILLAR, THING, Look, World
from tests.reference import drawing as reference

SHAPES = (BALL, KEY_SHAPE, PILLAR, CONE)
PATCHES = (None, (255, 60, 0), (0, 40, 255))


@pytest.fixture(scope="module")
def photos():
    return gym.make("PhotoForage-v0").unwrapped.simulation.config.photo_set


def random_world(seed, count=8):
    """A room with blocks, hazards and things, and a pose in it."""
    rng = np.random.default_rng(seed)
    walls = np.pad(rng.random((7, 6)) < 0.12, 1, constant_values=True)
    scene = bare_scene(walls)
    scene[walls] = rng.integers(32, size=(walls.sum(), 4))
    cells = (rng.choice(3, walls.shape, p=(0.7, 0.15, 0.15)) * ~walls).astype(np.uint8)
    *places, eye = (rng.permutation(np.argwhere(~walls))[: count + 1] - 0.5) * 0.2
    things = np.zeros(count, THING)
    things["x"], things["y"] = np.reshape(places, (count, 2)).T
    things["present"], things["shape"] = rng.random(count) < 0.9, rng.choice(SHAPES, count)
    things["colour"] = rng.integers(256, size=(count, 3))
    heading = math.atan2(0.6 - eye[1], 0.7 - eye[0]) + rng.uniform(-1, 1)
    pose = np.array([*eye + rng.uniform(-0.09, 0.09, 2), heading])
    return World(scene[None], cells[None], things[None], np.zeros((1, 4), np.uint8)), pose


def view(world, photos, pose, width, height, renderer="raycast", channels=4, **look):
    look = Look(**{"shaded": True, "patches": PATCHES} | look)
    drawer = make_renderer(renderer, world, photos, look, num_envs=1, num_threads=1, window=False)
    frames = np.empty((1, height, width, channels), np.uint8)
    drawer.draw(pose[None], np.zeros(1, np.int64), frames)
    drawer.close()
    return frames[0].astype(int)


@settings(max_examples=12)
@given(seed=st.integers(0, 10**6), field_of_view=st.sampled_from([0.6, math.pi / 2, 2.6]))
def test_things_and_depth_match_the_reference(photos, seed, field_of_view):
    (world, pose), size, rng = random_world(seed), (1500, 1001), np.random.default_rng(seed)
    frame = view(world, photos, pose, *size, field_of_view=field_of_view)
    things = world.things[0].copy()
    world.things["present"] = False
    bare = view(world, photos, pose, *size, field_of_view=field_of_view)
    wrong = 0
    for x, y in zip(
        rng.integers(size[0], size=60), np.clip(rng.normal(520, 90, 60), 0, 1000).astype(int), strict=True
    ):
        direction = reference.ray(pose, x + 0.5, y + 0.5, *size, field_of_view)
        behind = min(
            reference.wall_depth(world.scenes[0], pose, direction), 0.1 / max(abs(direction[2]), 1e-9)
        )
        depth, colour = reference.first_thing(things, pose, direction)
        expected = [*(colour if depth < behind else bare[y, x, :3]), min(100 * min(depth, behind), 255)]
        wrong += not np.allclose(frame[y, x], expected, atol=(3, 3, 3, 0.6))
    assert wrong <= 1  # A ray can graze an outline.


@settings(max_examples=12)
@given(seed=st.integers(0, 10**6), field_of_view=st.sampled_from([1.0, math.pi / 2, 2.6]))
def test_the_floor_matches_the_reference(photos, seed, field_of_view):
    (world, pose), size, rng = random_world(seed, count=0), (1601, 1200), np.random.default_rng(seed)
    frame, wrong = view(world, photos, pose, *size, field_of_view=field_of_view), 0
    for x, y in zip(rng.integers(size[0], size=40), rng.integers(900, 1200, 40), strict=True):
        direction = reference.ray(pose, x + 0.5, y + 0.5, *size, field_of_view)
        if 0.101 / -direction[2] < reference.wall_depth(world.scenes[0], pose, direction):
            cell, within = np.divmod(reference.floor_point(pose, direction) / 0.2 + 1, 1)
            tile = floor_tile(PATCHES[world.cells[0][tuple(cell.astype(int))]])
            wrong += not np.array_equal(frame[y, x, :3], tile[tuple((within * len(tile)).astype(int))])
            assert tuple(frame[size[1] - 1 - y, x, :3]) == SHADED_CEILING
    assert wrong <= 1  # A point can lie on the line between two texels.


@pytest.mark.parametrize("field_of_view", [1.0, math.pi / 2, 2.2])
def test_the_renderers_agree_to_28_db_on_scenes_with_things(photos, field_of_view):
    for seed in range(3):
        world, pose = random_world(seed)
        cast, bullet = (
            view(world, photos, pose, 384, 256, name, field_of_view=field_of_view)
            for name in ("raycast", "pybullet")
        )
        error = (cast - bullet)[..., :3].reshape(64, 4, 96, 4, 3).mean(axis=(1, 3))
        assert 10 * np.log10(255**2 / np.mean(error**2)) >= 28
        assert np.mean(abs(cast - bullet)[..., 3] <= 1) > 0.99
        world.things["present"] = False
        assert np.mean(view(world, photos, pose, 384, 256, field_of_view=field_of_view) != cast) > 0.005


@pytest.mark.parametrize("name", ["PhotoForage-v0", "PhotoKeyDoor-v0"])
def test_pybullet_follows_a_world_that_changes(name):
    cast, bullet = (
        gym.make(name, renderer=r, depth=True, width=48, height=32) for r in ("raycast", "pybullet")
    )
    oracle, agreement = Oracle(cast), []
    for seed in (0, 1):
        cast.reset(seed=seed), bullet.reset(seed=seed)
        for _ in range(35):
            action = oracle.act()
            one, other = (env.step(action)[0].astype(int) for env in (cast, bullet))
            agreement.append(np.mean(abs(one - other)[..., 3] <= 2))
    assert min(agreement) > 0.97


def corridor(shape, distance):
    """A thing straight ahead, with a wall of photos behind it."""
    walls = np.pad(np.zeros((14, 5), bool), 1, constant_values=True)
    things = np.array([[(0.1 + distance, 0.5, True, 0, shape, (255, 0, 255))]], THING)
    return World(bare_scene(walls)[None], np.zeros((1, 16, 7), np.uint8), things, np.zeros((1, 4), np.uint8))


@pytest.mark.parametrize(("shape", "distance"), [(BALL, 1.5), (KEY_SHAPE, 1.0), (PILLAR, 2.0), (CONE, 1.5)])
def test_a_far_thing_shows_at_32_by_24_wherever_it_falls_between_pixels(photos, shape, distance):
    for heading in np.linspace(-0.1, 0.1, 9):
        frame = view(corridor(shape, distance), photos, np.array([0.1, 0.5, heading]), 32, 24)
        assert np.clip(frame[..., [0, 2]].min(axis=2) - frame[..., 1], 0, None).sum() > 100


def test_nothing_shows_through_a_wall(photos):
    world, pose = corridor(PILLAR, 1.0), np.array([0.1, 0.5, 0.05])
    world.scenes[0, 5] = 3
    world.cells[0, 6:-1, 1:-1] = 1
    hidden = view(world, photos, pose, 32, 24)
    world.cells[:], world.things["present"] = 0, False
    assert np.array_equal(hidden, view(world, photos, pose, 32, 24))


@pytest.mark.parametrize("renderer", ["raycast", "pybullet"])
@pytest.mark.parametrize("shaded", [False, True])
def test_a_border_covers_the_edge_and_leaves_depth_alone(photos, renderer, shaded):
    world, pose = random_world(0)
    expected = view(world, photos, pose, 64, 66, renderer, shaded=shaded, has_borders=True)
    expected[[0, 1, -2, -1], :, :3] = expected[:, [0, 1, -2, -1], :3] = (1, 2, 3)
    world.borders[0] = (1, 2, 3, 1)
    assert np.array_equal(
        view(world, photos, pose, 64, 66, renderer, shaded=shaded, has_borders=True), expected
    )


@settings(max_examples=60)
@given(
    width=st.integers(1, 70),
    height=st.integers(1, 40),
    seed=st.integers(0, 1000),
    channels=st.sampled_from([3, 4]),
)
def test_the_painter_writes_every_byte_of_a_frame_and_no_other(photos, width, height, seed, channels):
    world, pose = random_world(seed)
    drawer = make_renderer(
        "raycast", world, photos, Look(True, patches=PATCHES), num_envs=1, num_threads=1, window=False
    )
    dark, light = (np.full((3, height, width, channels), value, np.uint8) for value in (0, 255))
    for frames in (dark, light):
        drawer.draw(pose[None], np.zeros(1, np.int64), frames[1:2])
    assert np.array_equal(dark[1], light[1])
    assert not dark[[0, 2]].any() and (light[[0, 2]] == 255).all()
