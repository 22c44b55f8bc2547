from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image

from gym_visualrl.room.photos import SETS
from tests.helpers import ROOT
from visualrl_agents import BovwPathLearner, BovwPathLearner2014, load
from visualrl_agents.bovw.distances import intersection_distance
from visualrl_agents.bovw.features import Features, has_surf
from visualrl_agents.bovw.following import Follower
from visualrl_agents.experiments.evaluation import evaluate

SMALL_ROOM = {"layout": "######\n#....#\n#.S..#\n#....#\n#...G#\n######", "width": 240, "height": 160}
QUICK = {"vocabulary_images": 100, "words": 400}


def learner(kind=BovwPathLearner, env=None, **settings):
    return kind(gym.make("PhotoRoom-v0", **SMALL_ROOM | (env or {})), seed=0, **QUICK | settings)


def steps(agent):
    return [episode.steps for episode in agent.history.episodes]


@pytest.fixture(scope="module")
def trained():
    return learner().learn(episodes=20)


def test_it_settles_on_one_short_path_and_counts_21_frames_a_step(trained):
    before, last = trained.history.episodes[-2:]
    assert before.steps == last.steps < 20
    assert last.frames - before.frames == 21 * last.steps + 1


def test_the_cache_changes_no_result():
    cached, uncached = (learner(cache_size=size).learn(episodes=10) for size in (16_384, 0))
    assert steps(uncached) == steps(cached)
    assert [s.value for s in uncached.memory.states] == [s.value for s in cached.memory.states]
    assert uncached.encoder.extractions > cached.encoder.extractions and not uncached.encoder._cache


def test_it_is_scored_with_and_without_fine_control_after_loading(trained, tmp_path):
    trained.save(tmp_path)
    fine, coarse = evaluate(load(tmp_path), 3), evaluate(load(tmp_path), 3, fine_control=False)
    assert fine == evaluate(trained, 3)
    assert (fine.steps, fine.frames) == (steps(trained)[-1], 21 * steps(trained)[-1] + 1)
    assert coarse.frames == pytest.approx(coarse.steps + 1)


def test_a_run_saved_during_the_random_walk_goes_on(tmp_path):
    agent = learner(vocabulary_images=500).learn(episodes=1)
    agent.save(tmp_path)
    again = load(tmp_path)
    assert again.encoder is None and len(again._walk.pictures) == steps(agent)[0]
    assert again.learn(episodes=15).memory.states


def test_the_2014_version_looks_at_one_frame_a_step():
    history = learner(BovwPathLearner2014).learn(episodes=8).history
    assert history.frames == history.env_steps + 8


def test_fine_control_picks_the_nearest_stop_and_gives_up_once_off_the_path():
    shares = np.linspace(0, 1, 21)
    stops = []
    control = SimpleNamespace(
        preview=lambda action: np.column_stack([shares, 1 - shares]), stop_at=stops.append
    )
    path = np.array([(1, 0), (0.36, 0.64), (1, 0), (1, 0), (1, 0)])
    follower = Follower(control, lambda view: view, intersection_distance, 2.0, path)
    looked = [follower.steer(np.array(seen), 0) for seen in [(1, 0), (0.35, 0.65), (0.3, 0.7), (1, 0)]]
    assert (looked, stops) == ([20, 20, 0, 0], [7, 20])


@pytest.mark.parametrize("kind", ["orb", "sift", "mahotas-surf", *["surf"] * has_surf()])
def test_features_tell_photos_apart_and_handle_a_blank_view(kind):
    features = Features(kind, 240)
    koala, crab = (
        np.asarray(Image.open(SETS / "default" / name).resize((240, 240)))
        for name in ("koala.jpg", "crab.jpg")
    )
    own, shifted, other = (features.as_vectors(features(p, 50)) for p in (koala, koala[:, 4:] // 2, crab))
    gaps = [
        np.median(np.linalg.norm(own[:, None] - vectors, axis=2).min(axis=1)) for vectors in (shifted, other)
    ]
    assert 20 < len(own) <= 50 and gaps[0] < 0.6 * gaps[1]
    assert len(features(np.full((160, 240, 3), 90, np.uint8), 50)) == 0


def test_without_opencvs_surf_the_error_says_how_to_get_it(monkeypatch):
    monkeypatch.delattr("cv2.xfeatures2d", raising=False)
    with pytest.raises(ImportError, match="make surf"):
        learner(features="surf")


def test_a_stored_run_with_mahotas_surf_keeps_it():
    assert load(ROOT / "tests/agents/format_2/bovw-path-surf").config.features == "mahotas-surf"


def test_a_blank_view_gets_random_actions(trained):
    actions = trained.predict(np.zeros((400, 160, 240, 3), np.uint8))[0]
    np.testing.assert_allclose(np.bincount(actions) / 400, [0.5, 0.25, 0.25], atol=0.08)


def test_pictures_keep_fewer_features_when_there_are_fewer_words(trained):
    assert (
        learner(words=100).learn(episodes=8).encoder.vocabulary.features_kept
        < trained.encoder.vocabulary.features_kept
    )


def test_small_frames_are_refused_with_the_id_to_use():
    with pytest.raises(ValueError, match="PhotoRoomHD-v0"):
        BovwPathLearner("PhotoRoom-v0")
