"""The photo room: a robot with a camera, in worlds that generators draw and rules judge."""
