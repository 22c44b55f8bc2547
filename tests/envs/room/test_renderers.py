import gc

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from gym_visualrl.room.renderers.columns import COLUMNS
from gym_visualrl.room.renderers.rays import cast
from gym_visualrl.room.scene import CEILING_COLOUR, FLOOR_COLOUR
from tests.helpers import assert_same, random_actions, roll
from tests.reference import room as reference


def shrunk(frames):
    return frames.reshape(-1, 64, 5, 96, 5, 3).mean(axis=(2, 4))


def median_psnr(a, b):
    return np.median(10 * np.log10(255**2 / ((a - b.astype(float)) ** 2).mean(axis=(1, 2, 3))))


def random_views(count, name="PhotoRoomRandomStart-v0", **options):
    env = gym.make(name, **options)
    return np.array([env.reset(seed=seed)[0] for seed in range(count)])


@pytest.mark.parametrize("poses", [11, pytest.param(100, marks=pytest.mark.slow)])
def test_picture_quality_at_random_poses(poses):
    large = shrunk(random_views(poses, width=480, height=320))
    assert median_psnr(large, shrunk(random_views(poses, width=480, height=320, renderer="pybullet"))) >= 30
    assert median_psnr(large, random_views(poses)) >= 27


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("PhotoMaze-v0", {}),
        ("PhotoFourRooms-v0", {"shuffle_photos": True, "random_start": True, "height": 63}),
    ],
)
def test_the_renderers_agree_on_changing_scenes_and_on_depth(name, options):
    cast_views, bullet_views = (
        random_views(8, name, depth=True, renderer=r, **options) for r in ("raycast", "pybullet")
    )
    assert median_psnr(cast_views[..., :3], bullet_views[..., :3]) > 22
    assert np.mean(abs(cast_views[..., 3].astype(int) - bullet_views[..., 3]) <= 1) > 0.99


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.sampled_from([1, 2, 31, 48]))
def test_rays_match_the_reference(seed, width):
    env = gym.make("PhotoFourRooms-v0", random_start=True)
    pose, scene = env.reset(seed=seed)[1]["pose"], env.unwrapped.simulation.scenes[0]
    columns = np.recarray(1, COLUMNS)[0]
    cast(scene, pose, 1.0, width, columns)
    photo, depth, u = columns.photo[:width], columns.depth[:width], columns.u[:width]
    np.testing.assert_allclose([depth * 0.2, photo, u], reference.columns(scene, pose, width), atol=1e-5)


@pytest.mark.parametrize("renderer", ["raycast", "pybullet"])
@pytest.mark.parametrize("quarter", range(4))
def test_photos_are_upright_unmirrored_and_the_right_size(renderer, quarter, tmp_path):
    corners = np.array([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 0)]], np.uint8)
    for number in range(32):
        Image.fromarray(corners.repeat(64, 0).repeat(64, 1)).save(tmp_path / f"{number}.png")
    env, heading = (
        gym.make("PhotoRoom-v0", photos=tmp_path, renderer=renderer, depth=True),
        quarter * np.pi / 2,
    )
    seen = env.reset(options={"pose": (0.7 - 0.3 * np.cos(heading), 0.7 - 0.3 * np.sin(heading), heading)})[0]
    # From 0.2 away, the block's face is 48 pixels wide and 64 / 2 / tan(33.75°) = 47.9 high.
    np.testing.assert_allclose(seen[np.ix_([9, 54], [25, 70])][..., :3], corners, atol=2)
    np.testing.assert_allclose(seen[[7, 56], 48, :3], [CEILING_COLOUR, FLOOR_COLOUR], atol=1)
    assert seen[32, 48, 3] == 20


@given(st.integers(1, 40), st.integers(1, 40), st.integers(0, 1000), st.sampled_from([3, 4]))
@settings(max_examples=40)
def test_the_ray_caster_writes_every_byte_of_a_frame_and_no_other(width, height, seed, channels):
    simulation = gym.make("PhotoRoomRandomStart-v0").unwrapped.simulation
    simulation.reset(simulation.everyone, [seed])
    buffers = (
        np.array([0, 255], np.uint8)
        .repeat(3 * height * width * channels)
        .reshape(2, 3, height, width, channels)
    )
    for frames in buffers:
        simulation.renderer.draw(simulation.poses, simulation.everyone, frames[1:2])
    assert np.array_equal(buffers[0, 1], buffers[1, 1])
    assert not buffers[0, [0, 2]].any() and (buffers[1, [0, 2]] == 255).all()


@pytest.mark.parametrize("name", ["PhotoMaze-v0", "PhotoForage-v0"])
def test_threads_change_no_pixel(name):
    views = [gym.make_vec(name, 101, num_threads=threads).reset(seed=0) for threads in (1, 3)]
    assert_same(*views)


def test_poses_and_rewards_do_not_depend_on_the_renderer():
    runs = []
    for name in ("PhotoRoom-v0", "PhotoRoomBullet-v0"):
        env = gym.make(name)
        env.reset(seed=0)
        runs.append([result[1:] for result in roll(env, random_actions(env.action_space, 40))])
    assert_same(*runs)


def test_pybullet_envs_do_not_disturb_each_other():
    first, second, third = (gym.make("PhotoMaze-v0", renderer="pybullet") for _ in range(3))
    solo = [first.reset(seed=0), first.step(1), first.step(0)]
    together = [second.reset(seed=0)]
    third.reset(seed=1)
    first.close()
    fourth = gym.make("PhotoRoomBullet-v0")  # It gets the connection number that `first` had.
    first.close()
    together.append(second.step(1))
    del first, third
    gc.collect()
    assert_same([*together, second.step(0)], solo)
    assert fourth.reset()[0].std() > 10


def test_pybullet_built_without_numpy_gives_the_same_frames(monkeypatch):
    from gym_visualrl.room.renderers.bullet_client import pybullet

    expected, real = random_views(1, renderer="pybullet", depth=True), pybullet.getCameraImage

    def as_tuples(**arguments):
        width, height, colours, depths, _ = real(**arguments)
        return width, height, tuple(np.ravel(colours).tolist()), tuple(np.ravel(depths).tolist()), ()

    monkeypatch.setattr(pybullet, "getCameraImage", as_tuples)
    assert_same(random_views(1, renderer="pybullet", depth=True), expected)


def test_a_second_pybullet_window_is_refused_clearly(monkeypatch):
    from gym_visualrl.room.renderers.bullet_client import pybullet

    def connect(mode):
        raise pybullet.error("Only one local in-process GUI/GUI_SERVER connection allowed.")

    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setattr(pybullet, "connect", connect)
    with pytest.raises(OSError, match="one window in a process"):
        gym.make("PhotoRoomBullet-v0", render_mode="human")


def test_a_users_prop_is_seen_and_survives_resets():
    pybullet_data = pytest.importorskip("pybullet_data")
    env = gym.make("PhotoRoomBullet-v0", shuffle_photos=True)
    before = env.reset(seed=0)[0]
    assert env.unwrapped.can_be_copied
    env.unwrapped.client.loadURDF(f"{pybullet_data.getDataPath()}/cube_small.urdf", (0.3, 0.8, 0.025))
    assert not env.unwrapped.can_be_copied
    env.reset(seed=1)
    changed = (env.reset(seed=0)[0] != before).any(axis=2)
    assert changed[36:50, 42:54].any() and not changed[:, :36].any()
