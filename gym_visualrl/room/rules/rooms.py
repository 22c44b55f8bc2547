"""What rules see of a batch of rooms, and what they can do to it. Every way in is checked."""

import reprlib
from typing import TYPE_CHECKING, Any

import numpy as np

from gym_visualrl.core import checks
from gym_visualrl.room.rules import effects
from gym_visualrl.room.scene import CELL

if TYPE_CHECKING:
    from gym_visualrl.room.config import RoomConfig
    from gym_visualrl.room.generators import Site

Characters = Any
"""Characters of the map: a string, which means all of them, or an array with one for each room."""

_UNKNOWN = 255


class Rooms:
    """A batch of n rooms. Arrays have a row for each, and `where` is n booleans that limit a call to some.

    `reward` (float), `terminated` and `success` (bool) can be assigned or changed in place. Read-only are
    `pose` (n, 3), `steps` (n,), and `bumped` (n,), `size`, the floor's width and length in metres, and
    `settings`, the environment's keywords.
    """

    reward: np.ndarray
    terminated: np.ndarray
    success: np.ndarray
    pose: np.ndarray
    steps: np.ndarray
    bumped: np.ndarray
    size: tuple[float, float]
    settings: dict[str, Any]

    _site: Site
    _borders: np.ndarray
    _known: str
    _marks_by_code: np.ndarray
    _marks_by_text: dict[str, np.ndarray]
    _bits_by_text: dict[str, np.ndarray]
    _touched: np.ndarray
    _everywhere: np.ndarray

    def __init__(self, site: Site, borders: np.ndarray, config: RoomConfig) -> None:
        count, known = len(site.slots), config.full_legend.characters
        marks_by_code = np.full(129, _UNKNOWN)  # The last stands for all that is not ASCII.
        marks_by_code[list(map(ord, known))] = range(len(known))
        vars(self).update(
            {name: _read_only(site.slots[name]) for name in ("pose", "steps", "bumped")},
            reward=np.zeros(count),
            terminated=np.zeros(count, bool),
            success=np.zeros(count, bool),
            size=tuple((side - 2) * CELL for side in site.cells.shape[1:]),
            settings=config.chosen(),
            _site=site,
            _borders=borders,
            _known=known,
            _marks_by_code=marks_by_code,
            _marks_by_text={},
            _bits_by_text={},
            _touched=site.slots["touched"],
            _everywhere=np.ones(count, bool),
        )

    def __len__(self) -> int:
        return len(self.reward)

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in ("reward", "terminated", "success"):
            raise AttributeError(f"rules can assign reward, terminated and success, but not {name}")
        getattr(self, name)[...] = value

    def touched(self, characters: Characters) -> np.ndarray:
        """bool, `(n,)`: whether this step touched a thing, a goal or a hazard of these characters."""
        return self._touched & self._bits(characters) != 0

    def count(self, characters: Characters) -> np.ndarray:
        """int, `(n,)`: how many things of these characters are standing."""
        counts = np.zeros(len(self), np.int64)
        effects.count(self._site.things, self._bits(characters), counts)
        return counts

    def integers(self, high: int, where: Any = None) -> np.ndarray:
        """int, `(n,)`: random numbers from 0 to `high - 1`, from each room's own seeded stream."""
        return (self.uniform(where) * checks.whole_number("high", high, 1, 2**53)).astype(np.int64)

    def uniform(self, where: Any = None) -> np.ndarray:
        """float, `(n,)`: random numbers in [0, 1). They are 0 outside `where`.

        If only some steps draw, say which rooms need it, so that no room depends on its neighbours.
        """
        values = np.zeros(len(self))
        effects.draw_uniform(self._site.slots, self._where(where), values)
        return values

    def aim(self, characters: Characters, where: Any = None) -> None:
        """Make the things of these characters the ones to reach.

        The oracle heads for them and `progress_reward` measures the way to them. Any other goal then ends
        the episode as a failure, with no reward.
        """
        effects.set_aims(self._site.slots, self._where(where), self._bits(characters))

    def show_border(self, character: Characters | None, where: Any = None) -> None:
        """Give the frame a border in the colour of a character's entry, or with None take it away."""
        marks = np.full(len(self), -1) if character is None else self._marks(character)
        effects.set_borders(self._site.slots, self._borders, self._site.marks, self._where(where), marks)

    def replace(self, old: Characters, new: Characters, where: Any = None) -> None:
        """Turn the cells of the characters `old` into `new`: show a cue, open a wall, or light a hazard.

        Nothing that the robot can stand on may become a wall or a door, and the border stays a wall.
        """
        site, olds, news = self._site, self._bits(old), self._marks(new)
        problem = effects.replace(
            site.slots, site.scenes, site.cells, site.marks, self._where(where), olds, news
        )
        if problem == effects.NOT_A_CELL:
            raise ValueError("replace works on floor, walls, doors and hazards, not on things")
        if problem == effects.WALL_ON_FLOOR:
            raise ValueError("replace cannot turn floor or a hazard into a wall or a door")

    def respawn(self, characters: Characters, where: Any = None) -> None:
        """Bring the vanished things of these characters back, at random places away from the robot."""
        site, bits = self._site, self._bits(characters)
        effects.respawn(
            site.slots, site.cells, site.things, site.marks, site.junctions, self._where(where), bits
        )

    def move_robot(self, pose: Any, where: Any = None) -> None:
        """Put the robot at a pose, `(3,)` or `(n, 3)`: x and y in metres, and a heading in radians."""
        shape = (3,) if np.ndim(pose) == 1 else (len(self), 3)
        poses = checks.finite_array("the pose", pose, shape).reshape(-1, 3)
        refused = effects.move_robots(self._site.slots, self._site.scenes, self._where(where), poses)
        if refused >= 0:
            x, y, heading = poses[refused % len(poses)]
            raise ValueError(f"the robot cannot stand at the pose ({x:g}, {y:g}, {heading:g})")

    def scatter_robot(self, where: Any = None, gap: float = 0.2) -> None:
        """Put the robot at a random pose, `gap` metres from touching anything if there is room for that."""
        site, gap = self._site, checks.number("gap", gap, 0, 100)
        effects.scatter(
            site.slots, site.cells, site.things, site.marks, site.junctions, self._where(where), gap
        )

    def _where(self, where: Any) -> np.ndarray:
        return self._everywhere if where is None else checks.mask("where", where, len(self))

    def _marks(self, characters: Characters) -> np.ndarray:
        """int64, `(n,)`, from one character or one for each room."""
        if isinstance(characters, str) and characters in self._marks_by_text:
            return self._marks_by_text[characters]
        array = np.asarray(characters)
        if array.dtype != "U1" or array.shape not in ((), (len(self),)):
            raise ValueError(
                f"expected one character, or {len(self)} of them, not {reprlib.repr(characters)}"
            )
        marks = self._marks_by_code.take(array.view(np.uint32), mode="clip")
        if marks.max() == _UNKNOWN:
            stray = array.flat[marks.argmax()]
            raise ValueError(f"the rules use {str(stray)!r}, but the legend has only {self._known!r}")
        return marks if marks.ndim else self._marks_by_text.setdefault(str(array), np.full(len(self), marks))

    def _bits(self, characters: Characters) -> np.ndarray:
        """int64, `(n,)`: for each room, a set of marks as bits."""
        if not isinstance(characters, str):
            return 1 << self._marks(characters)
        if characters not in self._bits_by_text:
            bits = sum({1 << self._marks(one).item(0) for one in characters})
            self._bits_by_text[characters] = np.full(len(self), bits)
        return self._bits_by_text[characters]


def _read_only(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.flags.writeable = False
    return view
