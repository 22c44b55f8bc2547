"""Which wall each column of a frame shows. The camera is level and walls are upright: one ray is exact."""

import math

import numpy as np

from gym_visualrl.core.compiled import Record, subroutine
from gym_visualrl.room.scene import CELL, EAST, NORTH, OPEN, SOUTH, WEST


@subroutine
def _first_face(scene: np.ndarray, eye: complex, ray: complex) -> tuple[int, int, int]:
    """Column, row and side of the face that a ray meets, walking the grid line by line. Units are cells."""
    column, row = int(eye.real), int(eye.imag)
    step_x, side_x = (1, WEST) if ray.real > 0 else (-1, EAST)
    step_y, side_y = (1, SOUTH) if ray.imag > 0 else (-1, NORTH)
    # The time to each next line, times |ray.real * ray.imag| to spare the divisions.
    between_x, between_y = abs(ray.imag), abs(ray.real)
    next_x = abs(column + (step_x > 0) - eye.real) * between_x
    next_y = abs(row + (step_y > 0) - eye.imag) * between_y
    while True:
        if next_x < next_y or between_x == 0.0:
            column, side, next_x = column + step_x, side_x, next_x + between_x
        else:
            row, side, next_y = row + step_y, side_y, next_y + between_y
        if scene[column, row, side] != OPEN:
            return column, row, side


@subroutine
def cast(scene: np.ndarray, pose: np.ndarray, tan_right: float, width: int, columns: Record) -> None:
    """Fill in what each column shows: the first fields of `COLUMNS`.

    No wall is narrow enough to hide between two rays that meet the same face, so it is enough to cast
    the first and the last ray of each face.
    """
    eye = complex(pose[0] / CELL + 1, pose[1] / CELL + 1)
    ahead = complex(math.cos(pose[2]), math.sin(pose[2]))
    per_column = ahead * complex(0, -2 * tan_right / width)
    leftmost = ahead - per_column * ((width - 1) / 2)
    first = 0
    while first < width:
        column, row, side = face = _first_face(scene, eye, leftmost + per_column * first)
        # In the face's own frame, real is towards the wall and imaginary is to the viewer's left.
        into_face = (1 + 0j, -1 + 0j, -1j, 1j)[side]
        left_edge = (complex(column + 0.5, row + 0.5) - eye) * into_face + (-0.5 + 0.5j)
        ray, change = leftmost * into_face, per_column * into_face

        right_edge = left_edge - 1j
        rate = (change * right_edge.conjugate()).imag
        leaves = -(ray * right_edge.conjugate()).imag / rate if rate < 0 else math.inf
        last = int(min(max(leaves, first), width - 1))
        if last > first and _first_face(scene, eye, leftmost + per_column * last) != face:
            last, hidden = first, last
            while last + 1 < hidden:
                middle = (last + hidden) // 2
                if _first_face(scene, eye, leftmost + per_column * middle) == face:
                    last = middle
                else:
                    hidden = middle

        shown, spread = scene[column, row, side], left_edge.real * 2 * tan_right / width
        for x in range(np.uint32(first), np.uint32(last + 1)):
            inverse = 1 / (ray.real + change.real * x)
            columns.photo[x], columns.side[x] = shown, side
            columns.depth[x] = left_edge.real * inverse
            columns.u[x] = left_edge.imag - left_edge.real * inverse * (ray.imag + change.imag * x)
            columns.du[x] = spread * inverse * inverse
        first = last + 1
