"""The base class of a task's own rules."""

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from gym_visualrl.room.rules.rooms import Rooms


class Rules:
    """Rewards and endings, in NumPy over a whole batch of rooms. Override `reset`, `step` or both.

    Write each as if it concerned every room. What it does to a room that is not starting (in `reset`) or
    that did not move (in `step`) is discarded, so there are no masks to keep.
    """

    state: ClassVar[dict[str, Any]] = {}
    """What the rules remember, from name to dtype: `{"cue": int, "seen": (bool, 4)}`.

    Each becomes an attribute with a row for each room, and is zero when `reset` is called. It is part of
    the environment's states and copies, which is why no other attribute can be assigned.
    """
    has_goal: ClassVar[bool | None] = None
    """Whether episodes can succeed, so that info has `is_success`. None: if the world has a goal."""
    succeeds_at_aim: ClassVar[bool] = False
    """Whether success still means reaching the aim. Only then is there a shortest path, and an SPL."""

    def reset(self, rooms: Rooms) -> None:
        """Start an episode, in a world that is already laid out. Its random draws belong to the level."""

    def step(self, rooms: Rooms) -> None:
        """Amend `rooms.reward`, `.terminated` and `.success`, which hold what the standard rules made."""

    def can_resume(self, state: Any) -> bool:
        """Whether `step` can work with a state that someone has edited. `state[name]` has a row a room."""
        return True

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in self.state:
            raise AttributeError(
                f"{type(self).__name__}.{name} would be lost in copies: declare it in the class, "
                f"as in state = {{{name!r}: float}}"
            )
        self.__dict__[name][...] = value

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> np.ndarray: ...
