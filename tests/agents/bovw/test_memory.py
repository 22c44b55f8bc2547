"""Each equation and memory rule, on cases small enough to work out by hand."""

import math

import numpy as np
import pytest

from visualrl_agents.bovw.config import BovwConfig
from visualrl_agents.bovw.distances import euclidean_distance, intersection_distance
from visualrl_agents.bovw.memory import Memory, State
from visualrl_agents.bovw.random_walk import RandomWalk

A, B, C, D = np.eye(4)
NEAR_A = np.array([0.5, 0, 0, 0.5])


def memory_of(*states):
    memory = Memory(BovwConfig(), intersection_distance)
    memory.states = [State(*state) for state in states]
    return memory


def values(memory):
    return [state.value for state in memory.states]


def test_the_intersection_distance():
    others = np.array([(0.5, 0.3, 0.2, 0), (0.2, 0.2, 0, 0.6), D])
    assert intersection_distance(others[0], others) == pytest.approx([0, 0.6 / 0.4, math.inf])


def test_the_euclidean_distance():
    assert euclidean_distance(A, np.array([A, B, NEAR_A])) == pytest.approx([0, 2**0.5, 0.5**0.5])


def test_equation_1():
    assert memory_of((A, 0, 2.0), (B, 0, 9.0)).scores(NEAR_A) == pytest.approx([2 * math.exp(-1 / 0.98), 0])


def test_the_highest_score_wins_not_the_nearest_state():
    assert memory_of((NEAR_A, 1, 1.0), (A, 2, 2.0)).act(NEAR_A, 0) == 1
    assert memory_of((NEAR_A, 1, 1.0), (A, 2, 3.0)).act(NEAR_A, 0) == 2


def test_a_states_region_grows_with_its_value():
    at_distance_3 = np.array([0.25, 0.75, 0, 0])  # exp(-9 / 0.98) is 1.03e-4.
    assert memory_of((A, 1, 9.0)).match(at_distance_3) is None
    assert memory_of((A, 1, 10.0)).match(at_distance_3).action == 1


def test_the_goal_rewards_every_step_with_its_discount():
    memory = memory_of((A, 0, 1.0), (C, 0, 5.0))
    for seen in (A, B, None, A):
        memory.act(seen, 2)
    memory.reached_goal()
    assert values(memory) == pytest.approx([1 + 0.99**3 + 1, 5, 0.1 + 0.99**2])
    assert memory.states[2].action == 2


def test_temporary_states_are_not_matched_and_die_with_a_failed_episode():
    memory = memory_of()
    assert [memory.act(A, 1), memory.act(A, 2)] == [1, 2]
    memory.begin_episode()
    memory.act(B, 0)
    memory.reached_goal()
    assert memory.match(A) is None and len(memory.states) == 1


def test_of_two_near_states_the_one_closer_to_the_goal_is_kept():
    memory = memory_of()
    for seen, action in ((A, 0), (B, 1), (NEAR_A, 2), (C, 0)):
        memory.act(seen, action)
    memory.reached_goal()
    assert [(state.born[1], state.action) for state in memory.states] == [(1, 1), (2, 2), (3, 0)]


def test_a_bump_penalises_and_then_removes():
    memory = memory_of((A, 0, 5.0))
    memory.act(A, 1), memory.bumped()
    assert values(memory) == pytest.approx([0.4]) and memory.removed == 0
    memory.act(A, 1), memory.bumped()
    assert memory.match(A) is None and memory.removed == 1


def test_a_temporary_state_that_bumps_is_dropped():
    memory = memory_of()
    memory.act(A, 0), memory.act(B, 0), memory.bumped(), memory.reached_goal()
    assert memory.match(A) and not memory.match(B) and memory.removed == 0


def test_a_fourth_visit_penalises_states_with_three_or_more_and_resets_their_counts():
    memory = memory_of((A, 0, 50.0), (B, 0, 1.0), (C, 0, 7.0))
    for seen in (A, B, C, A, B, C, A, B):
        memory.act(seen, 0)
    assert values(memory) == [50, 1, 7]
    memory.act(A, 0)
    assert values(memory) == pytest.approx([4.8, 7]) and memory.removed == 1
    for _ in range(3):
        memory.act(A, 0)
    assert values(memory) == pytest.approx([4.8, 7])


def test_the_random_walk_keeps_successes_until_it_has_enough_and_remembers_the_shortest():
    walk = RandomWalk(6)
    for episode, (length, success) in enumerate([(9, False), (3, True), (2, True), (4, True)], start=1):
        assert not walk.is_done
        walk.begin_episode()
        for _ in range(length):
            walk.add(np.full((1, 1), episode), 0)
        if success:
            walk.reached_goal(episode)
    assert walk.is_done and np.ravel(walk.pictures).tolist() == [2, 2, 2, 3, 3, 4]
    assert (walk.shortest_episode, len(walk.shortest)) == (3, 2)
