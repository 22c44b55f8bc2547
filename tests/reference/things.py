"""A room with things in it, slowly and plainly: characters in a dict, and paths tried point by point."""

import math

import numpy as np


class Room:
    """`close_call` is set by any decision that a millimetre would have turned."""

    def __init__(self, text, legend, stride=0.1, turn=math.pi / 4):
        rows = text.split()[::-1]
        entries = {"#": {"kind": "wall"}, "G": {"kind": "goal"}, **legend}
        self.cells = {
            (0.2 * column - 0.1, 0.2 * row - 0.1): entries[character]
            for row, line in enumerate(rows)
            for column, character in enumerate(line)
            if character in entries
        }
        self.stride, self.turn, self.close_call = stride, turn, False

    def places(self, *kinds):
        return [place for place, entry in self.cells.items() if entry["kind"] in kinds]

    def within(self, distance, reach):
        self.close_call |= abs(distance - reach) < 1e-3
        return distance < reach

    def step(self, pose, forward, left):
        """The next pose, the reward, and whether it bumped, ended and succeeded."""
        x, y, heading = pose
        along, course = np.linspace(0, forward * self.stride, 400), heading + left * self.turn / 2
        xs, ys = x + along * math.cos(course), y + along * math.sin(course)

        def squarely(place):
            return np.maximum(abs(xs - place[0]), abs(ys - place[1]))

        bumped = self.within(min(squarely(place).min() for place in self.places("wall", "door")), 0.2)
        if bumped:
            xs, ys = xs[:1], ys[:1]
        burnt = [place for place in self.places("hazard") if self.within(squarely(place).min(), 0.1)]
        reward = self.cells[burnt[0]].get("reward", -1) if burnt else 0
        for place in self.places("item", "key"):
            if self.within(np.hypot(xs - place[0], ys - place[1]).min(), 0.16):
                taken = self.cells.pop(place)
                reward += taken.get("reward", taken["kind"] == "item")
                for door in self.places("door") if taken["kind"] == "key" else []:
                    if self.cells[door]["colour"] == taken["colour"]:
                        del self.cells[door]
        success = not burnt and any(self.within(squarely(place)[-1], 0.25) for place in self.places("goal"))
        ended = bool(burnt) or success
        reward += success - 0.01 * (bumped and not ended)
        return (xs[-1], ys[-1], heading + left * self.turn), reward, bumped, ended, success

    def solvable(self, start):
        """Whether a robot with some width can collect every key and item, and end in every goal."""
        from scipy import ndimage

        xs, ys = np.meshgrid(*[np.arange(-0.19, end + 0.1, 0.02) for end in max(self.cells)], indexing="ij")

        def near(place, reach):
            return np.maximum(abs(xs - place[0]), abs(ys - place[1])) < reach

        while True:
            free = np.ones(xs.shape, bool)
            for place in self.places("wall", "door", "hazard"):
                free &= ~near(place, 0.1 if self.cells[place]["kind"] == "hazard" else 0.2)
            regions = ndimage.label(free)[0]
            reached = np.isin(regions, regions[near(start, 0.02)]) & free
            keys = [place for place in self.places("key") if (reached & near(place, 0.02)).any()]
            if not keys:
                break
            colours = [self.cells.pop(place)["colour"] for place in keys]
            for door in self.places("door"):
                if self.cells[door]["colour"] in colours:
                    del self.cells[door]
        items = [place for place in self.places("item") if self.cells[place].get("reward", 1) > 0]
        return (
            not self.places("key")
            and all((reached & near(place, 0.02)).any() for place in items)
            and all((reached & near(place, 0.25)).any() for place in self.places("goal"))
        )
