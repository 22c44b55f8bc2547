"""A world from a text map: the same walls in every episode."""

import dataclasses
import math

import numpy as np

from gym_visualrl.core.compiled import kernel_in_place
from gym_visualrl.core.streams import below
from gym_visualrl.room.generators.base import Generator, Site, dress, place_robot
from gym_visualrl.room.legend import DOOR, GOAL, ITEM, WALL, Legend, is_solid
from gym_visualrl.room.maps import NAMED, read_map
from gym_visualrl.room.photos import MAX_PHOTOS
from gym_visualrl.room.scene import CELL, bare_scene, centre_of, exposed_faces, hang_photos_in_order
from gym_visualrl.room.things import GOAL_REACH, put, random_pose, touches_nothing

START_HEADING = -math.pi / 2
_TRIES = 1000


@dataclasses.dataclass
class TextMap(Generator):
    """Only the start, the goal and the order of the photos can be left to chance."""

    layout: str = "paper"
    check_map: bool = True
    shuffle_photos: bool = False
    random_start: bool = False
    random_goal: bool = False

    draws_worlds = False

    def prepare(self, legend: Legend, has_rules: bool) -> None:
        self.layout = NAMED.get(self.layout, self.layout)
        fixed_ends = not (self.random_start or self.random_goal)
        self._map = plan = read_map(self.layout, legend, self.check_map, fixed_ends)
        kinds, thing_kinds = legend.kinds[plan.cells], [legend.entries[mark].kind for mark, _ in plan.things]
        if not (GOAL in thing_kinds or ITEM in thing_kinds or has_rules):
            raise ValueError("layout has no goal: mark a cell 'G', or give it items or rules")
        self._goal_count = thing_kinds.count(GOAL)
        if self.random_goal and self._goal_count != 1:
            raise ValueError("random_goal moves the map's goal, so the layout must have exactly one")
        self._starts = np.array([[centre_of(column), centre_of(row)] for column, row in plan.starts])
        self._things = np.array([(mark, *cell) for mark, cell in plan.things], np.int64).reshape(-1, 3)
        if not fixed_ends:
            self._require_space()

        self._scene = bare_scene(kinds == WALL)
        self._signed = (plan.cells != WALL) & is_solid(kinds)
        self.thing_count, self.has_goal = len(plan.things), GOAL in thing_kinds
        self.photo_faces = MAX_PHOTOS if self.shuffle_photos else len(exposed_faces(self._scene))
        self.shares_scene = not (self.shuffle_photos or has_rules or DOOR in kinds)
        self.is_random = self.shuffle_photos or not fixed_ends or len(plan.starts) > 1

    def _require_space(self) -> None:
        """Raise `ValueError` if there is nowhere to draw from, or the start would always be in the goal."""
        places = (self._map.junctions - 1) * CELL
        cramped = not len(places)
        if self.check_map and not self.random_goal:
            goals = [(centre_of(x), centre_of(y)) for _, x, y in self._things[: self._goal_count]]
            cramped |= any((abs(places - goal) + CELL / 2 <= GOAL_REACH).all() for goal in goals)
        elif self.check_map:
            starts = places if self.random_start else self._starts
            slack = CELL if self.random_start else CELL / 2  # What is drawn lies within a square.
            cramped |= any((abs(places - start) + slack <= GOAL_REACH).all() for start in starts[:2])
        if cramped:
            raise ValueError("layout is too small for random_start or random_goal")

    @property
    def shape(self) -> tuple[int, int]:
        return self._map.cells.shape

    def junctions(self) -> np.ndarray:
        return self._map.junctions

    def furnish(self, site: Site) -> None:
        hang_photos_in_order(self._scene, site.photo_count)
        self._scene[self._signed] = site.marks["picture"][self._map.cells[self._signed], None]
        site.cells[:], site.scenes[:] = self._map.cells, self._scene

    def draw(self, site: Site, indices: np.ndarray) -> None:
        self.draw_with_pose(site, indices, None)

    def draw_with_pose(self, site: Site, indices: np.ndarray, pose: np.ndarray | None) -> None:
        if not self.shares_scene:
            site.cells[indices], site.scenes[indices] = self._map.cells, self._scene
        if self.shuffle_photos:
            dress(site, indices)
        _place(site.slots, site.things, site.marks, indices, self._starts, self._things)
        if pose is not None:
            site.slots["pose"][indices] = pose
        start = self.random_start and pose is None
        if start or self.random_goal:
            _scatter(site.slots, site.things, site.marks, site.junctions, indices, start, self.random_goal)


@kernel_in_place
def _place(
    slots: np.ndarray,
    things: np.ndarray,
    marks: np.ndarray,
    indices: np.ndarray,
    starts: np.ndarray,
    planned: np.ndarray,
) -> None:
    for index in indices:
        start = below(slots[index], len(starts)) if len(starts) > 1 else 0
        place_robot(slots[index], starts[start, 0], starts[start, 1], START_HEADING)
        for k in range(len(planned)):
            put(things[index, k], marks, planned[k, 0], centre_of(planned[k, 1]), centre_of(planned[k, 2]))


@kernel_in_place
def _scatter(
    slots: np.ndarray,
    things: np.ndarray,
    marks: np.ndarray,
    junctions: np.ndarray,
    indices: np.ndarray,
    start: bool,
    goal: bool,
) -> None:
    """Draw starts, goals or both, evenly over the reachable floor and with the start touching nothing."""
    for index in indices:
        slot = slots[index]
        for _ in range(_TRIES):
            if goal:
                slot.goal[0], slot.goal[1], slot.goal[2] = random_pose(slot, junctions)
                things[index, 0].x, things[index, 0].y = slot.goal[0], slot.goal[1]
            if start:
                slot.pose[0], slot.pose[1], slot.pose[2] = random_pose(slot, junctions)
            if touches_nothing(things[index], marks, slot.pose[0], slot.pose[1], 0.0):
                break
