"""The original Memory Maze, stepped on request: each line of input is a count, and is answered when done.

It is a script of its own because labmaze, which Memory Maze needs, has no build for our Python.
"""

import itertools
import sys

import numpy as np
from memory_maze import tasks

# Through dm_env, since its Gym wrapper needs the old Gym. It resets by itself.
env = tasks.memory_maze_9x9(image_only_obs=True, seed=0)
actions = itertools.cycle(np.random.default_rng(0).integers(6, size=1000).tolist())
print(env.reset().observation.tolist(), flush=True)
for line in sys.stdin:
    for action in itertools.islice(actions, int(line)):
        env.step(action)
    print(line.strip(), flush=True)
