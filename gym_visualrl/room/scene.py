"""The scene that the dynamics and both renderers read: a grid of cells with a photo on each wall face.

A scene is uint8, `(columns, rows, 4)`: the photo on each cell's west, east, south and north face, or
`OPEN` on all four for floor. Cell (1, 1), inside the border, has its lower left corner at the origin.
"""

import math

import numpy as np

from gym_visualrl.core.compiled import Record, subroutine
from gym_visualrl.core.streams import below

CELL = 0.2
"""A cell's side and a wall's height, in metres. The camera is half as high."""
TAN_HALF_WIDTH = math.tan(math.radians(90 / 2))
TAN_HALF_HEIGHT = math.tan(math.radians(67.5 / 2))
FLOOR_COLOUR = (112, 106, 98)
CEILING_COLOUR = (176, 180, 186)
DEPTH_UNIT = 0.01
"""Metres per level of the depth channel."""

WEST, EAST, SOUTH, NORTH = range(4)
OUTWARD = ((-1, 0), (1, 0), (0, -1), (0, 1))
OPEN = 255


def bare_scene(walls: np.ndarray) -> np.ndarray:
    """A scene with these walls, all showing photo 0."""
    return np.repeat(np.where(walls, 0, OPEN).astype(np.uint8)[:, :, None], 4, axis=2).copy()


def exposed_faces(scene: np.ndarray) -> np.ndarray:
    """`(n, 3)`: column, row and side of every wall face that borders on floor."""
    floor = scene[:, :, 0] == OPEN
    beside_floor = [np.roll(floor, (-right, -up), axis=(0, 1)) for right, up in OUTWARD]
    return np.argwhere(np.stack(beside_floor, axis=2) & ~floor[:, :, None])


def hang_photos_in_order(scene: np.ndarray, count: int) -> None:
    """Give every exposed face a photo: the first `count` in order, and later rounds in other orders.

    Rounds that repeated the order would give a large room stretches of wall that look alike.
    """
    faces = exposed_faces(scene)
    rounds, places = np.divmod(np.arange(len(faces)), count)
    strides = np.array([stride for stride in range(1, count + 1) if math.gcd(stride, count) == 1])
    scene[tuple(faces.T)] = (places * strides[3 * rounds % len(strides)] + rounds) % count


@subroutine
def centre_of(cell: float) -> float:
    """The coordinate of the middle of a column or row."""
    return (2 * cell - 1) / (2 / CELL)


@subroutine
def cell_of(coordinate: float) -> int:
    """The column or row that a coordinate is in."""
    return math.floor(coordinate * (1 / CELL)) + 1


@subroutine
def hang_photos(scene: np.ndarray, deck: np.ndarray, slot: Record) -> None:
    """Deal photos to the exposed faces like shuffled cards: none comes twice before all have come once.

    `deck` is room to work in: int64, with a place for each photo.
    """
    count, card = len(deck), 0
    for number in range(count):
        deck[number] = number
    for column in range(1, scene.shape[0] - 1):
        for row in range(1, scene.shape[1] - 1):
            if scene[column, row, 0] != OPEN:
                continue
            for side in range(4):
                x, y = column - OUTWARD[side][0], row - OUTWARD[side][1]
                if scene[x, y, 0] != OPEN:
                    other = card + below(slot, count - card)
                    deck[card], deck[other] = deck[other], deck[card]
                    scene[x, y, side] = deck[card]
                    card = card + 1 if card + 1 < count else 0
