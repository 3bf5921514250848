"""Rocket League, on RocketSim. Units are uu, seconds and radians; blue defends −y."""
