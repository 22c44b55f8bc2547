"""The room drawn for people: the camera beside a map with zones, goals, things and the trail."""

import cmath
import math

import numpy as np
from PIL import Image, ImageOps

from gym_visualrl.core.canvas import GOAL, GRID, INK, ROBOT, TARGET, TRAIL, Canvas, Colour
from gym_visualrl.core.compiled import Record
from gym_visualrl.room import legend
from gym_visualrl.room.generators import Site
from gym_visualrl.room.robot import CLEARANCE
from gym_visualrl.room.scene import CELL
from gym_visualrl.room.things import GOAL_REACH
from gym_visualrl.room.world import THING_RADIUS

CAMERA_SIZE = (384, 256)
MAP_SIZE = (256, 256)
_INSET_SIZE = (120, 80)
_WRONG_GOAL = (236, 176, 170)


def draw(
    site: Site, index: int, trail: np.ndarray, view: np.ndarray, goal_picture: np.ndarray | None
) -> np.ndarray:
    """Slot `index` as uint8, `(256, 640, 3)`. `view` is its camera's frame, and `trail` its positions."""
    camera = _enlarged(view, CAMERA_SIZE)
    if goal_picture is not None:
        camera.paste(ImageOps.expand(_enlarged(goal_picture, _INSET_SIZE), 3, GOAL), (4, 4))
    return np.concatenate([np.asarray(camera), _map(site, index, trail)], axis=1)


def _enlarged(frame: np.ndarray, size: tuple[int, int]) -> Image.Image:
    return Image.fromarray(frame[:, :, :3]).resize(size, Image.Resampling.BOX)


def _map(site: Site, index: int, trail: np.ndarray) -> np.ndarray:
    slot, cells, marks = site.slots[index], site.cells[index % len(site.cells)], site.marks
    extent = complex(cells.shape[0] - 2, cells.shape[1] - 2) * CELL
    scale = MAP_SIZE[0] / (max(extent.real, extent.imag) + CELL / 2)
    canvas = Canvas(MAP_SIZE, extent / 2, scale)
    things = site.things[index][site.things[index]["present"]]
    is_goal = marks["kind"][things["mark"]] == legend.GOAL

    for goal in things[is_goal]:
        colour = GOAL if _is_aimed(slot, goal) else _WRONG_GOAL
        canvas.squares([complex(goal["x"], goal["y"])], GOAL_REACH, colour)
    solid = legend.is_solid(marks["kind"][cells])
    canvas.squares(_centres(solid), CELL / 2 + CLEARANCE, GRID)
    canvas.squares(_centres(cells == legend.WALL), CELL / 2, INK)
    for mark in set(cells.flat) - {legend.FLOOR, legend.WALL}:
        canvas.squares(_centres(cells == mark), CELL / 2, _rgb(marks[mark]))
    jumps = np.flatnonzero(abs(np.diff(trail)) > 3.001 * slot["stride"])  # The rules moved the robot.
    for stretch in np.split(trail, jumps + 1):
        canvas.line(stretch, TRAIL, 2)
    for thing in things[~is_goal]:
        _draw_thing(canvas, slot, thing, marks["kind"][thing["mark"]])

    position, ahead = complex(*slot["pose"][:2]), cmath.rect(10 / scale, slot["pose"][2])
    corners = [position + ahead * cmath.rect(1, turn * math.pi) for turn in (0, 0.8, -0.8)]
    canvas.polygon(corners, TARGET if slot["bumped"] else ROBOT)
    return canvas.finish()


def _draw_thing(canvas: Canvas, slot: Record, thing: Record, kind: int) -> None:
    """A key is a diamond and the rest are discs. The landmark that is aimed at has a ring."""
    position = complex(thing["x"], thing["y"])
    if kind == legend.KEY:
        canvas.polygon(position + 1.3 * THING_RADIUS * np.array([1, 1j, -1, -1j]), _rgb(thing))
        return
    if kind == legend.LANDMARK and _is_aimed(slot, thing):
        canvas.disc(position, 1.5 * THING_RADIUS, INK)
    canvas.disc(position, THING_RADIUS, _rgb(thing))


def _is_aimed(slot: Record, thing: Record) -> bool:
    return bool(int(slot["aim"]) >> int(thing["mark"]) & 1)


def _centres(cells: np.ndarray) -> np.ndarray:
    return (np.argwhere(cells) - 0.5) * CELL @ (1, 1j)


def _rgb(record: Record) -> Colour:
    red, green, blue = record["colour"].tolist()
    return red, green, blue
