"""Random programs over every public method of the three interfaces, with good and bad input.

Two copies of an environment get the same calls, except that only one gets those that it refuses. Their
results must stay equal, so a refused call has changed nothing. `test_stateful.py` runs this under Numba's
bounds checks, where a kernel that leaves an array raises `IndexError`.
"""

import contextlib
import copy
import dataclasses
import pickle
import sys
import tempfile
from pathlib import Path

import gymnasium as gym
import numpy as np
from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from gym_visualrl.oracle import Oracle
from gym_visualrl.sb3 import VisualVecEnv, make_vec_env
from gym_visualrl.single import VisualEnv
from gym_visualrl.vector import VisualVectorEnv
from tests.helpers import assert_same

COUNT, LIMIT = 3, 9
REFUSALS = (ValueError, AttributeError, gym.error.ResetNeeded)
FACTS = (
    "settings", "photo_files", "photo_checksums", "signature", "splits", "reset_options", "has_goal",
    "can_be_copied", "elapsed_steps",
)  # fmt: skip

numbers = st.sampled_from([0, 1, -1, 2, 3, 0.3, 0.7, -0.5, 64, 254, 255, 1e9, 2**62, 1e300, np.nan, np.inf])
junk = st.one_of(
    numbers, st.sampled_from([None, "left", 1j, 2**70, {}, [[0], [1, 2]]]), st.lists(numbers, max_size=4)
)
seeds = st.one_of(st.none(), st.integers(0, 2**70), junk)
places = st.floats(-0.5, 3)
options = st.one_of(
    st.none(),
    st.fixed_dictionaries({"pose": st.tuples(places, places, places)}),
    st.fixed_dictionaries({"target": st.tuples(places, places)}),
    st.dictionaries(st.sampled_from(["pose", "target", "obstacle", "spread", "colour"]), junk, max_size=2),
)
masks = st.one_of(st.lists(st.booleans(), min_size=COUNT, max_size=COUNT), junk)
names = st.sampled_from(
    [
        "action_noise",
        "cells",
        "render_mode",
        "np_random",
        "label",
        "action_space",
        "render",
        "map_text",
        "step",
    ]
)


class Machine(RuleBasedStateMachine):
    """The calls that all three interfaces have."""

    def __init__(self, env):
        super().__init__()
        self.env = env
        env.np_random = np.random.default_rng(0)
        self.twin = copy.deepcopy(env)

    def call(self, function, refusals=REFUSALS):
        try:
            result = function(self.env)
        except refusals:
            return
        assert_same(result, function(self.twin))

    @initialize(start=st.integers(0, 7))
    def mostly_start_with_a_reset(self, start):
        if start < 7:
            self.call(self.start, ())

    def start(self, env):
        return env.reset()

    def take_step(self, env, action):
        return env.step(action)

    def actions(self, seed, count):
        space = copy.deepcopy(self.env.action_space)
        space.seed(seed)
        return [space.sample() for _ in range(count)]

    @rule(seed=st.integers(0, 99))
    def step(self, seed):
        for action in self.actions(seed, 6):
            self.call(lambda env, action=action: self.take_step(env, action), gym.error.ResetNeeded)

    @rule(action=st.one_of(junk, st.lists(junk, min_size=COUNT, max_size=COUNT)))
    def step_anyhow(self, action):
        self.call(lambda env: self.take_step(env, action))

    @rule()
    def render(self):
        self.call(lambda env: env.render(), gym.error.ResetNeeded)

    @rule(name=names, value=junk)
    def assign(self, name, value):
        if name in (*self.env.settings, "render_mode", "np_random"):
            self.call(lambda env: setattr(env, name, value))

    @rule(pickled=st.booleans())
    def go_on_with_a_copy(self, pickled):
        self.env = pickle.loads(pickle.dumps(self.env)) if pickled else copy.deepcopy(self.env)

    @rule(index=st.integers(-1, COUNT))
    def ask_the_oracle(self, index):
        self.call(lambda env: (Oracle(env, index).shortest_steps(), Oracle(env, index).act()))

    @rule()
    def close(self):
        self.env.close()  # Some libraries go on using an environment after that.

    def teardown(self):
        if sys.exc_info()[0] is None:
            self.call(lambda env: [getattr(env, name) for name in FACTS], ())
            self.step(0)
            self.call(self.start, ())


class WithStates(Machine):
    """The calls of the single env and the vector env."""

    @rule(seed=seeds, options=options)
    def reset(self, seed, options):
        self.call(lambda env: env.reset(seed=seed, options=options))

    @rule(seed=st.integers(0, 99))
    def go_back(self, seed):
        state = self.env.get_state()
        self.step(seed)
        self.call(lambda env: env.set_state(state), ())

    @rule(data=st.data(), value=numbers, everywhere=st.booleans())
    def set_an_edited_state(self, data, value, everywhere):
        state = self.env.get_state()
        parts = [array[field] for array in state.arrays.values() for field in array.dtype.names or [...]]
        part = data.draw(st.sampled_from([part for part in parts if part.size]))
        with np.errstate(all="ignore"):
            part.flat[slice(None) if everywhere else data.draw(st.integers(0, part.size - 1))] = np.array(
                value
            ).astype(part.dtype)
        self.call(lambda env: env.set_state(state), ValueError)
        self.step(0)

    @rule(part=st.sampled_from(["config", "arrays", "started", "checksum", None]), value=junk | st.booleans())
    def set_a_broken_state(self, part, value):
        state = dataclasses.replace(self.env.get_state(), **{part: value}) if part else value
        self.call(lambda env: env.set_state(state), ValueError)


class Single(WithStates):
    def __init__(self, env_id):
        super().__init__(gym.make(env_id, render_mode="rgb_array", **small(env_id)).unwrapped)

    @rule()
    def map_text(self):
        self.call(lambda env: env.map_text())

    @rule(count=st.sampled_from([2, 0, -1, 0.5, None]), limit=st.sampled_from([None, -1, 0, 3]))
    def make_others(self, count, limit):
        self.call(lambda env: env.make_twin().reset(seed=0), ())
        self.call(lambda env: env.make_vec(count, limit).reset(seed=0))
        self.call(lambda env: env.make_sb3_vec_env(count, limit).num_envs)


class Vector(WithStates):
    def __init__(self, env_id, mode, copied):
        keywords = {"max_episode_steps": LIMIT, "autoreset_mode": mode, "copy": copied, **small(env_id)}
        super().__init__(gym.make_vec(env_id, COUNT, render_mode="rgb_array", **keywords))

    @rule(mask=masks, seed=seeds)
    def reset_some(self, mask, seed):
        self.call(lambda env: env.reset(seed=seed, options={"reset_mask": mask}))

    @rule(seed=st.integers(0, 99), size=st.integers(-1, COUNT + 1) | junk)
    def step_in_two_parts(self, seed, size):
        self.call(lambda env: env.advance(self.actions(seed, 1)[0]), gym.error.ResetNeeded)
        self.call(lambda env: [copy.deepcopy(stretch) for _, stretch in env.observe(size)])

    @rule(mask=masks)
    def retire(self, mask):
        self.call(lambda env: env.retire(mask))

    @rule(name=names, value=junk)
    def attributes(self, name, value):
        self.call(lambda env: env.set_attr(name, value))
        self.call(lambda env: (len(env.get_attr(name)), len(env.call(name))))


class Sb3(Machine):
    def __init__(self, env_id, copied):
        keywords = {"max_episode_steps": LIMIT, "copy_infos": copied, **small(env_id)}
        super().__init__(make_vec_env(env_id, COUNT, **keywords))

    def actions(self, seed, count):
        return np.reshape(super().actions(seed, count * COUNT), (count, COUNT, *self.env.action_space.shape))

    def take_step(self, env, action):
        result = env.step(action)  # That is `step_async` and `step_wait`.
        for info in result[3]:
            info.get("episode", {}).pop("t", None)
        return result

    @rule(seed=st.integers(-1, 2**70), options=options | st.lists(options, max_size=COUNT))
    def reset(self, seed, options):
        self.call(lambda env: (env.seed(seed), env.set_options(options), env.reset(), env.reset_infos))

    @rule(name=names, value=junk, indices=st.sampled_from([None, 0, [-1, 1], COUNT]))
    def attributes(self, name, value, indices):
        refusals = (*REFUSALS, TypeError, IndexError) if indices == COUNT else (*REFUSALS, TypeError)
        self.call(lambda env: env.set_attr(name, value, indices), refusals)
        self.call(lambda env: (env.has_attr(name), len(env.get_attr(name, indices))), refusals)
        self.call(lambda env: env.env_method(name, indices=indices), refusals)
        self.call(lambda env: env.env_is_wrapped(gym.Wrapper, indices), refusals)

    @rule(count=st.sampled_from([COUNT, 1]))
    def log_episodes(self, count):
        with tempfile.TemporaryDirectory() as folder, contextlib.suppress(ValueError):
            self.env.write_episodes_to([Path(folder, str(index)) for index in range(count)])
            self.step(0)
            self.env.close()


def small(env_id):
    """Small frames keep the test quick. Their odd size and depth take the painters' rarer paths."""
    return {"width": 37, "height": 21, "depth": "Maze" in env_id} if env_id.startswith("Photo") else {}


def check_coverage():
    """Each public method must be named in this file, so that a new one gets a rule."""
    source = Path(__file__).read_text("utf-8")
    called_by_others = {"close_extras", "get_images", "client", "observation_space"}
    for interface in (VisualEnv, VisualVectorEnv, VisualVecEnv):
        ours = [base for base in interface.__mro__ if base.__module__.startswith("gym_visualrl")]
        public = {name for base in ours for name in vars(base) if not name.startswith("_")}
        missing = [
            name for name in public - called_by_others - {"spec", "metadata", "closed"} if name not in source
        ]
        assert not missing, missing


def run(env_ids, examples):
    options = settings(
        max_examples=examples, stateful_step_count=20, deadline=None, database=None,
        suppress_health_check=list(HealthCheck), phases=["generate"],
    )  # fmt: skip
    modes = list(gym.vector.AutoresetMode)
    for number, env_id in enumerate(env_ids):
        machines = [(Single,), (Vector, modes[number % 3], number % 2 == 0), (Sb3, number % 2 == 0)]
        for machine, *arguments in machines:
            factory = seed(number)(lambda machine=machine, given=(env_id, *arguments): machine(*given))
            run_state_machine_as_test(factory, settings=options)
        print(env_id, flush=True)
