"""Floors and things as the camera sees them, slowly and plainly: one ray at a time, in the room's frame."""

import math

import numpy as np

from gym_visualrl.room.renderers.solids import NEAREST, SHADOW, SOLIDS, light_on

EYE_HEIGHT = 0.1


def ray(pose, x, y, width, height, field_of_view):
    """The direction through a point of the frame, in pixels from the top left, per metre of depth."""
    zoom = math.tan(field_of_view / 2)
    right, up = (2 * x / width - 1) * zoom, (1 - 2 * y / height) * zoom * math.tan(math.radians(67.5 / 2))
    cosine, sine = math.cos(pose[2]), math.sin(pose[2])
    return np.array([cosine + right * sine, sine - right * cosine, up])


def wall_depth(scene, pose, direction):
    """By creeping along the ray, a tenth of a millimetre at a time."""
    depths = np.arange(0, 0.3 * max(scene.shape), 1e-4)
    cells = np.floor((pose[:2] + np.outer(depths, direction[:2])) / 0.2).astype(int) + 1
    cells = np.clip(cells, 0, np.array(scene.shape[:2]) - 1)
    return depths[np.argmax(scene[cells[:, 0], cells[:, 1], 0] != 255)]


def floor_point(pose, direction):
    return pose[:2] + direction[:2] * EYE_HEIGHT / -direction[2]


def first_thing(things, pose, direction):
    """The depth and colour at which a ray first meets any part of any thing, or infinity and None."""
    eye, hits = np.array([*pose[:2], EYE_HEIGHT]), [(math.inf, None)]
    for thing in things[things["present"]]:
        front = np.array([pose[0] - thing["x"], pose[1] - thing["y"], 0])
        if np.linalg.norm(front) <= NEAREST:
            continue
        front /= np.linalg.norm(front)
        right = np.array([-front[1], front[0], 0])
        for part in SOLIDS.get(thing["shape"], ()):
            start = eye - (thing["x"], thing["y"], 0) - part.right * right

            def outside(depth, start=start, part=part):
                x, y, z = start + depth * direction
                return x * x + y * y - (part.q0 + part.q1 * z + part.q2 * z * z)

            # That is a parabola in the depth, so three values fix it. The ray enters as it falls to 0.
            a, b, c = (outside(1) + outside(-1)) / 2 - outside(0), (outside(1) - outside(-1)) / 2, outside(0)
            if b * b <= 4 * a * c:
                continue
            depth = (-b - math.sqrt(b * b - 4 * a * c)) / (2 * a)
            x, y, z = start + depth * direction
            if depth > 0 and part.bottom <= z <= part.top:
                normal = np.array([x, y, -part.q1 / 2 - part.q2 * z])
                normal /= np.linalg.norm(normal)
                own, white = light_on(normal @ right, normal[2], abs(normal @ front))
                hits.append(
                    (depth, np.full(3, SHADOW) if part.is_shadow else own * thing["colour"] + 255 * white)
                )
    return min(hits, key=lambda hit: hit[0])
