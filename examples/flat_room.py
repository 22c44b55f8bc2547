"""The room as a small, flat vector, for scripts that have no CNN: `flat_room:FlatPhotoRoom-v0`."""

import gymnasium as gym


class Flat(gym.ObservationWrapper):
    def __init__(self):
        super().__init__(gym.make("gym_visualrl:PhotoRoom-v0", width=24, height=16))
        self.observation_space = gym.spaces.Box(-1, 1, (16 * 24 * 3,))

    def observation(self, picture):
        return picture.ravel().astype("float32") / 127.5 - 1


gym.register("FlatPhotoRoom-v0", lambda: Flat())
