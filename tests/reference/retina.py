"""The retina task, slowly and plainly."""

import math

import numpy as np


def retina(target, eye_x, cells=24, radius=0.5):
    x, y = target[0] - eye_x, target[1]
    distance = math.hypot(x, y)
    if distance <= radius:
        return [1.0] * cells
    middle, half, width = math.atan2(y, -x), math.asin(radius / distance), math.pi / cells
    return [
        sum(
            max(0.0, min(middle + turn + half, (cell + 1) * width) - max(middle + turn - half, cell * width))
            for turn in (-math.tau, 0, math.tau)
        )
        / width
        for cell in range(cells)
    ]


def observation(target, cells=24, radius=0.5):
    return retina(target, -1, cells, radius) + retina(target, 1, cells, radius)


def path_of(point, left, right, pieces=4000):
    """Where a fixed point is in the robot's frame, as the wheels roll in many tiny, straight pieces."""
    turn, forward = (right - left) / 2 / pieces, (left + right) / 2 / pieces
    headings = turn * np.arange(pieces + 1)
    middles = headings[:-1] + turn / 2
    x = point[0] - np.append(0, np.cumsum(-forward * np.sin(middles)))
    y = point[1] - np.append(0, np.cumsum(forward * np.cos(middles)))
    return np.column_stack(
        [x * np.cos(headings) + y * np.sin(headings), y * np.cos(headings) - x * np.sin(headings)]
    )


def crossing(path):
    """The x at which a path meets the axle's line, or None."""
    for k in np.flatnonzero(np.sign(path[:-1, 1]) != np.sign(path[1:, 1])):
        return path[k, 0]
    return None


def normal_pair(key, index):
    """Marsaglia's polar method, on the points that SplitMix64 gives for a key."""
    increment, whole = 0x9E3779B97F4A7C15, 2**64
    bits = key + index * increment
    while True:
        bits = (bits + increment) % whole
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % whole
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % whole
        bits ^= bits >> 31
        x, y = ((half + 0.5) / 2**31 - 1 for half in divmod(bits, 2**32))
        if (square := x * x + y * y) < 1:
            return [value * math.sqrt(-2 * math.log(square) / square) for value in (x, y)]
