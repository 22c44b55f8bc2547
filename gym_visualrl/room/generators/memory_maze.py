"""Rooms joined by corridors, with coloured objects, after Pašukonis, Lillicrap and Hafner's Memory Maze.

A unit is 2 × 2 cells. Chambers are the units with even coordinates, and the units between them are walls
or passages.
"""

import dataclasses

import numpy as np

from gym_visualrl.core import checks
from gym_visualrl.core.compiled import Record, kernel_in_place, subroutine
from gym_visualrl.core.streams import below
from gym_visualrl.room.generators.base import (
    Generator,
    Site,
    belongs_to_test,
    dress,
    fill,
    place_robot,
    random_quarter,
)
from gym_visualrl.room.generators.lattice import carve, grow_tree, is_dead_end, join
from gym_visualrl.room.legend import FIRST_OWN_MARK, FLOOR
from gym_visualrl.room.scene import CELL, EAST, NORTH, OUTWARD
from gym_visualrl.room.things import put, touches_nothing

_PITCH = 4
_COLOURS = ((235, 20, 20), (0, 205, 40), (20, 70, 255), (255, 225, 0), (230, 0, 230), (0, 225, 235))
_ROOM_TRIES = 200


@dataclasses.dataclass
class MemoryMaze(Generator):
    """`maze_size` units a side: 9, 11, 13 or 15, with 3, 4, 5 or 6 objects, at most one to a room."""

    maze_size: int = 9

    own_legend = {  # noqa: RUF012
        str(number): {"kind": "landmark", "colour": colour} for number, colour in enumerate(_COLOURS, start=1)
    }
    has_goal = False

    def __post_init__(self) -> None:
        checks.one_of("maze_size", self.maze_size, (9, 11, 13, 15))
        self.thing_count = self.maze_size // 2 - 1

    @property
    def shape(self) -> tuple[int, int]:
        return 2 * self.maze_size + 2, 2 * self.maze_size + 2

    def draw(self, site: Site, indices: np.ndarray) -> None:
        # The original's limits: 6 rooms of 3 or 5 units a side, or, in the largest maze, 9 rooms of 3.
        max_rooms, max_span = (9, 2) if self.maze_size == 15 else (6, 3)
        size = self.maze_size // 2 + 1
        grids, rooms = np.empty((2, size, size), np.int64), np.empty((max_rooms, 4), np.int64)
        work = grids, rooms, np.empty(2 * size**2, np.int64), np.empty((size**2, size**2), np.int64)
        _draw(site.slots, site.cells, site.things, site.marks, indices, site.test, max_span, *work)
        dress(site, indices)


@kernel_in_place
def _draw(
    slots: np.ndarray,
    cells: np.ndarray,
    things: np.ndarray,
    marks: np.ndarray,
    indices: np.ndarray,
    test: bool,
    max_span: int,
    grids: np.ndarray,
    rooms: np.ndarray,
    numbers: np.ndarray,
    joined: np.ndarray,
) -> None:
    """Drop rooms, fill the rest with corridors, join neighbours, cut dead ends, and place the objects.

    The last four arrays are room to work in. A row of `rooms` is a first chamber, and chambers across and up.
    """
    doors, regions, size = grids[0], grids[1], grids.shape[1]
    for index in indices:
        slot, objects, plan = slots[index], things[index], cells[index]
        while True:
            fill(doors, 0, 0, size, size, 0)
            fill(regions, 0, 0, size, size, 0)
            count = last_region = _drop_rooms(slot, regions, rooms, max_span)
            for chamber in range(size * size):
                if not regions[chamber // size, chamber % size]:
                    last_region += 1
                    grow_tree(slot, doors, regions, numbers, chamber // size, chamber % size, last_region)
            fill(joined, 0, 0, last_region + 1, last_region + 1, 0)
            _join_regions(slot, doors, regions, numbers, joined)
            _cut_dead_ends(doors, regions, count)
            carve(plan, doors, _PITCH)
            for k in range(count):
                left, bottom = _PITCH * rooms[k, 0] + 1, _PITCH * rooms[k, 1] + 1
                fill(plan, left, bottom, _PITCH * rooms[k, 2] - 2, _PITCH * rooms[k, 3] - 2, FLOOR)
            if count >= len(objects) and belongs_to_test(plan) == test:
                break
        for k in range(len(objects)):
            room = k + below(slot, count - k)
            for field in range(4):  # The rooms that are taken move to the front.
                rooms[k, field], rooms[room, field] = rooms[room, field], rooms[k, field]
            x, y = _unit_in(slot, rooms[k])
            put(objects[k], marks, FIRST_OWN_MARK + k, x, y)
        while True:
            x, y = _unit_in(slot, rooms[below(slot, count)])
            if touches_nothing(objects, marks, x, y, 0.0):
                break
        place_robot(slot, x, y, random_quarter(slot))


@subroutine
def _unit_in(slot: Record, room: np.ndarray) -> tuple[float, float]:
    """The middle of a random unit of a room."""
    x, y = 2 * room[0] + below(slot, 2 * room[2] - 1), 2 * room[1] + below(slot, 2 * room[3] - 1)
    return (2 * x + 1) * CELL, (2 * y + 1) * CELL


@subroutine
def _drop_rooms(slot: Record, regions: np.ndarray, rooms: np.ndarray, max_span: int) -> int:
    count, size = 0, len(regions)
    for _ in range(_ROOM_TRIES):
        across, up = 2 + below(slot, max_span - 1), 2 + below(slot, max_span - 1)
        left, bottom, taken = below(slot, size - across + 1), below(slot, size - up + 1), 0
        for x in range(left, left + across):
            for y in range(bottom, bottom + up):
                taken |= regions[x, y]
        if not taken:
            rooms[count, 0], rooms[count, 1], rooms[count, 2], rooms[count, 3] = left, bottom, across, up
            count += 1
            fill(regions, left, bottom, across, up, count)
            if count == len(rooms):
                break
    return count


@subroutine
def _join_regions(
    slot: Record, doors: np.ndarray, regions: np.ndarray, passages: np.ndarray, joined: np.ndarray
) -> None:
    """Open one random passage between every two regions that touch, which gives the maze its loops."""
    size = len(doors)
    for k in range(len(passages)):
        passages[k] = k
    for k in range(len(passages)):
        other = k + below(slot, len(passages) - k)
        passage, passages[other] = passages[other], passages[k]
        x, y, side = passage // 2 // size, passage // 2 % size, NORTH if passage % 2 else EAST
        if x + OUTWARD[side][0] < size and y + OUTWARD[side][1] < size:
            here, there = regions[x, y], regions[x + OUTWARD[side][0], y + OUTWARD[side][1]]
            if here != there and not joined[here, there]:
                joined[here, there] = joined[there, here] = 1
                join(doors, x, y, side)


@subroutine
def _cut_dead_ends(doors: np.ndarray, regions: np.ndarray, last_room: int) -> None:
    for first in range(doors.size):
        x, y = first // len(doors), first % len(doors)
        while regions[x, y] > last_room and is_dead_end(doors[x, y]):
            side = 0
            while not doors[x, y] >> side & 1:
                side += 1
            doors[x, y] = 0
            x, y = x + OUTWARD[side][0], y + OUTWARD[side][1]
            doors[x, y] &= ~(1 << (side ^ 1))
