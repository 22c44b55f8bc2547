"""What a generator is, and the parts that generators share."""

import abc
import dataclasses
import math
from typing import Any, ClassVar

import numpy as np

from gym_visualrl.core.compiled import Record, kernel_in_place, subroutine
from gym_visualrl.core.streams import below, scramble
from gym_visualrl.room.legend import WALL, Legend, is_solid
from gym_visualrl.room.photos import MAX_PHOTOS
from gym_visualrl.room.scene import OPEN, hang_photos
from gym_visualrl.room.signs import Sign
from gym_visualrl.room.things import set_cell

TEST_SHARE = 4
"""One wall plan in this many belongs to the test split."""


@dataclasses.dataclass(frozen=True)
class Site:
    """The live arrays that generators, steps and rules work on. `World` describes most of them."""

    slots: np.ndarray
    scenes: np.ndarray
    cells: np.ndarray
    things: np.ndarray
    marks: np.ndarray
    """`MARK`, one for each entry in the legend."""
    junctions: np.ndarray
    """int64, `(n, 2)`: where to look for a random place, as in `Map`."""
    photo_count: int
    test: bool
    """Whether worlds come from the test split."""


class Generator(abc.ABC):
    """Lays out walls, things and the robot. A generator is a dataclass whose fields are its settings."""

    own_legend: ClassVar[dict[str, dict[str, Any]]] = {}
    """The characters that it uses. Their marks count up from `FIRST_OWN_MARK`."""
    signs: ClassVar[tuple[Sign, ...]] = ()
    """Pictures that it hangs itself. They follow the legend's."""
    draws_worlds: ClassVar[bool] = True
    """Whether every episode has a new world, so that there are levels and splits."""

    thing_count: int
    has_goal = True
    is_random = True
    """Whether anything in it is left to chance."""
    photo_faces = MAX_PHOTOS
    """How many photos it could hang."""
    shares_scene = False
    """Whether all episodes start with the same walls and photos, so that slots can share them."""

    @property
    @abc.abstractmethod
    def shape(self) -> tuple[int, int]:
        """Columns and rows, with the border."""

    def prepare(self, legend: Legend, has_rules: bool) -> None:  # noqa: B027
        """Check the settings against the legend. It is called once, before anything else."""

    def junctions(self) -> np.ndarray:
        """The junctions among which random places are looked for."""
        return np.argwhere(np.ones(np.subtract(self.shape, 3), bool)) + 2

    def furnish(self, site: Site) -> None:  # noqa: B027
        """Write what all episodes have in common, before the first."""

    @abc.abstractmethod
    def draw(self, site: Site, indices: np.ndarray) -> None:
        """Lay out the worlds of these slots, from their streams."""

    def draw_with_pose(self, site: Site, indices: np.ndarray, pose: np.ndarray | None) -> None:
        """`draw`, for a robot that the user may be about to put at `pose`."""
        self.draw(site, indices)


def dress(site: Site, indices: np.ndarray) -> None:
    """Build the scenes from the cells, with photos hung at random."""
    _dress(site.slots, site.scenes, site.cells, site.marks, indices, np.empty(site.photo_count, np.int64))


@kernel_in_place
def _dress(
    slots: np.ndarray,
    scenes: np.ndarray,
    cells: np.ndarray,
    marks: np.ndarray,
    indices: np.ndarray,
    deck: np.ndarray,
) -> None:
    for index in indices:
        scene, plan = scenes[index], cells[index]
        for column in range(plan.shape[0]):
            for row in range(plan.shape[1]):
                for side in range(4):  # Doors are open for now, so that their frames get photos.
                    scene[column, row, side] = 0 if marks[plan[column, row]].kind == WALL else OPEN
        hang_photos(scene, deck, slots[index])
        _hang_signs(scene, plan, marks)


@subroutine
def _hang_signs(scene: np.ndarray, cells: np.ndarray, marks: np.ndarray) -> None:
    """Shut the doors, and give the legend's walls their pictures."""
    for column in range(cells.shape[0]):
        for row in range(cells.shape[1]):
            mark = cells[column, row]
            if mark > WALL and is_solid(marks[mark].kind):
                set_cell(scene, cells, marks, column, row, mark)


@subroutine
def fill(cells: np.ndarray, column: int, row: int, columns: int, rows: int, mark: int) -> None:
    """Give a rectangle of cells one mark."""
    for x in range(column, column + columns):
        for y in range(row, row + rows):
            cells[x, y] = mark


@subroutine
def place_robot(slot: Record, x: float, y: float, heading: float) -> None:
    """Set a slot's pose."""
    slot.pose[0], slot.pose[1], slot.pose[2] = x, y, heading


@subroutine
def random_quarter(slot: Record) -> float:
    """A heading along one of the axes."""
    return (below(slot, 4) - 1) * math.pi / 2


@subroutine
def belongs_to_test(cells: np.ndarray) -> bool:
    """The split of a square plan. Its walls alone decide, and it is the same for all turns and mirrors."""
    last, digest = len(cells) - 1, np.uint64(0)
    for view in range(8):
        seen = np.uint64(0)
        for x in range(1, last):
            for y in range(1, last):
                column, row = last - x if view & 1 else x, last - y if view & 2 else y
                mark = cells[row, column] if view & 4 else cells[column, row]
                seen = seen * np.uint64(0x100000001B3) + np.uint64(mark == WALL)
        digest += scramble(seen)  # A sum does not depend on the order of the views.
    return scramble(digest) % np.uint64(TEST_SHARE) == 0
