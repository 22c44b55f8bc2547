"""The paper's room, slowly and plainly."""

import math

import numpy as np


def depth_in_zone(x, y):
    """Positive inside a no-entry zone, negative outside."""
    from_centre = np.maximum(abs(x - 0.7), abs(y - 0.7))
    return np.maximum(from_centre - 0.6, 0.2 - from_centre)


def step(pose, action, scale=1.0):
    """The next pose, and how deep into a zone the move would have gone."""
    x, y, heading = pose
    if action:
        return (x, y, heading + scale * math.radians(45 if action == 1 else -45)), -1.0
    along = np.linspace(0, 0.1 * scale, 2001)
    xs, ys = x + along * math.cos(heading), y + along * math.sin(heading)
    deepest = depth_in_zone(xs, ys).max()
    return (pose if deepest > 1e-9 else (xs[-1], ys[-1], heading)), deepest


def at_goal(pose):
    return pose[0] >= 1.05 and pose[1] <= 0.35


def columns(scene, pose, width):
    """Each column's photo, depth and place across the photo, by trying every face of every wall."""
    found = []
    for column in range(width):
        sideways = 2 * (column + 0.5) / width - 1
        ray = np.array([math.cos(pose[2]), math.sin(pose[2])])
        ray += sideways * np.array([ray[1], -ray[0]])
        hits = []
        for i, j in np.argwhere(scene[:, :, 0] != 255):
            for side, normal in enumerate(np.array([(-1, 0), (1, 0), (0, -1), (0, 1)])):
                if ray @ normal < 0:
                    middle = 0.2 * np.array([i - 0.5, j - 0.5]) + 0.1 * normal
                    depth = (middle - pose[:2]) @ normal / (ray @ normal)
                    across = (pose[:2] + depth * ray - middle) @ (-normal[1], normal[0]) / 0.2 + 0.5
                    if depth > 0 and 0 <= across <= 1:
                        hits.append((depth, scene[i, j, side], across))
        found.append(min(hits))
    return np.array(found).T
