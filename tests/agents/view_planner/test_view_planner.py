import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.helpers import ROOT
from visualrl_agents import ViewPlanner, load
from visualrl_agents.experiments.evaluation import evaluate
from visualrl_agents.view_planner.config import ViewPlannerConfig
from visualrl_agents.view_planner.graph import ViewGraph
from visualrl_agents.view_planner.metric import STEP_DISTANCE, learn_metric

KERNEL = {"neighbours": 3, "strangeness": 0.25, "tolerance": 0.008, "sharpness": 2.7}


def random_graph(seed, steps, **options):
    rng, graph = np.random.default_rng(seed), ViewGraph(ViewPlannerConfig(**KERNEL, **options), 3, 2)
    ended = True
    for view in rng.normal(size=(steps, 3)).astype(np.float32):
        view /= np.linalg.norm(view)
        if ended:
            graph.add_view(view)
            ended = False
        else:
            ended = rng.random() < 0.1
            graph.add_step(rng.integers(2), 1.0 if ended else rng.choice([0, -0.1]), view, ended)
    return graph


@settings(max_examples=10)
@given(st.integers(0, 1000), st.integers(1, 40))
def test_links_and_values_match_plain_value_iteration(seed, steps):
    graph = random_graph(seed, steps, discount=0.7)
    views, values = graph.views[:steps].astype(float), np.zeros(steps + 1)
    weights = (0.25 / (1.008 - views @ views.T)) ** 2.7

    def action_value(view, action):
        tried = sorted(
            np.flatnonzero(graph.actions[:steps] == action), key=lambda other: -weights[view, other]
        )[:3]
        total = sum(
            weights[view, other] * (graph.rewards[other] + 0.7 * values[other + 1]) for other in tried
        )
        return total / (1 + sum(weights[view, other] for other in tried))

    for _ in range(40):
        graph.sweep()
        values[:steps] = [
            0 if graph.terminal[v] else max(action_value(v, 0), action_value(v, 1)) for v in range(steps)
        ]
    np.testing.assert_allclose(graph.values[:steps], values[:steps], atol=1e-4)
    np.testing.assert_allclose(
        graph.outlook(graph.views[0]).values, [action_value(0, a) for a in (0, 1)], atol=1e-4
    )


def test_a_full_memory_forgets_the_oldest_and_keeps_its_links_true():
    graph, whole = random_graph(0, 333, capacity=100), random_graph(0, 333)
    assert graph.count == 83 and np.array_equal(graph.views[:83], whole.views[250:333])
    view, action, k = np.nonzero(graph.weights[:83])
    linked = graph.links[view, action, k]
    assert np.array_equal(graph.actions[linked], action)
    distances = 1 - (graph.views[view] * graph.views[linked]).sum(axis=1)
    np.testing.assert_allclose(graph.weights[view, action, k], (0.25 / (0.008 + distances)) ** 2.7, rtol=1e-3)


def test_the_metric_finds_the_slow_features_among_louder_quick_ones():
    rng = np.random.default_rng(0)
    place = np.arange(500) * 0.2
    flicker = rng.normal(size=(500, 3))
    views = np.column_stack([np.cos(place), np.sin(place), flicker]).astype(np.float32)
    metric = learn_metric(views[:-1], views[1:])

    def error_of_the_nearest(points):
        points = points / np.linalg.norm(points, axis=1, keepdims=True)
        nearest = (points @ points.T - 2 * np.eye(500)).argmax(axis=1)
        return np.abs(np.angle(np.exp(1j * (place - place[nearest])))).mean()

    points = np.array([metric.point(view) for view in views])
    assert error_of_the_nearest(points) < 0.6 * error_of_the_nearest(views)
    steps = metric.scale * (1 - (points[1:] * points[:-1]).sum(axis=1))
    assert np.median(steps) == pytest.approx(STEP_DISTANCE, rel=1e-3)


@pytest.mark.parametrize("steps", [0, 10])
def test_steps_that_change_nothing_give_no_metric(steps):
    views = np.ones((steps, 4), np.float32)
    assert learn_metric(views, views) is None


@pytest.mark.parametrize("capacity", [2000, 800])
def test_under_a_learned_metric_links_lead_to_the_nearest_points_and_survive_saving(capacity):
    graph = random_graph(0, 900, capacity=capacity)
    points = np.array([graph.metric.point(view) for view in graph.views[: graph.count]], float)
    weights = (0.25 / (0.008 + graph.metric.scale * (1 - points @ points.T))) ** 2.7
    for action in (0, 1):
        nearest = -np.sort(-weights[:, graph.actions[: graph.count] == action])[:, :3]
        whole = slice(None) if capacity > 900 else slice(-50, None)  # Older views have lost links.
        np.testing.assert_allclose(graph.weights[: graph.count, action][whole], nearest[whole], rtol=1e-3)
    loaded = ViewGraph(graph.config, 3, 2)
    loaded.set_arrays(graph.get_arrays())
    np.testing.assert_array_equal(loaded.outlook(graph.views[5]), graph.outlook(graph.views[5]))
    assert random_graph(0, 900, metric_views=0).metric is None


def test_a_stored_run_values_views_as_it_did_when_it_was_saved():
    agent = load(ROOT / "tests/agents/format_1/view-planner")
    view = agent.describe(agent.env.reset(options={"pose": (0.3, 0.62, -1.5)})[0])
    np.testing.assert_allclose(agent.graph.outlook(view).values, [0.85871, 0.88274, 0.79442], rtol=1e-3)


class PicturesAndRewardsOnly(gym.Env):
    def __init__(self, env):
        self.observation_space, self.action_space = env.observation_space, env.action_space
        self.reset = lambda **arguments: (env.reset(**arguments)[0], {})
        self.step = lambda action: (*env.step(action)[:4], {})


@pytest.mark.parametrize(
    "frame", [{}, {"width": 24, "height": 16}, {"width": 480, "height": 320, "depth": True}]
)
def test_it_learns_the_room_from_pictures_and_rewards_at_any_frame_size(frame):
    env = gym.make("PhotoRoom-v0", **frame)
    agent = ViewPlanner(PicturesAndRewardsOnly(env)).learn(episodes=40)
    assert agent.history.episodes[19].env_steps < 4000
    assert evaluate(agent, 20, env=env).steps < 23
