"""Matches set up by hand."""

import numpy as np

from scrim.games.rocket.field import BALL_REST_Z
from scrim.games.rocket.matches import Episodes
from scrim.games.rocket.modes import teams_of
from scrim.games.rocket.settings import RocketSettings
from scrim.games.rocket.state import State
from scrim.games.rocket.vectors import attitude

CONTROLS = ["throttle", "steer", "pitch", "yaw", "roll", "jump", "boost", "handbrake"]
ONE = np.ones(1, bool)


def scene(mode="1v1", ball=(0, 0, BALL_REST_Z), ball_velocity=(0, 0, 0)):
    """One match, with the cars parked by a side wall and facing +x."""
    state = State.blank(1, teams_of(mode))
    state.ball.position = ball
    state.ball.velocity = ball_velocity
    state.cars.position[0, :, 0] = -3000
    state.cars.position[0, :, 1] = 400 + 300 * np.arange(len(state.teams))
    return state


def place(state, car, position, yaw=0.0, speed=0.0, boost=0.0):
    cars = state.cars
    cars.position[0, car, : len(position)] = position
    cars.axes[0, car] = attitude(np.array(yaw))
    cars.velocity[0, car] = cars.forward[0, car] * speed
    cars.boost[0, car] = boost
    cars.on_ground[0, car] = cars.position[0, car, 2] < 20
    return state


def staged(state, engine="auto", **settings):
    mode = f"{(state.teams == 0).sum()}v{(state.teams == 1).sum()}"
    settings = RocketSettings(engine=engine, modes={mode: 1}, **settings)
    matches = Episodes(settings, mode, len(state), seed=0, steps=0)
    matches.load(np.ones(len(state), bool), state.data)
    return matches


def hold(matches, ticks, car=0, delay=1, **controls):
    """Plays on with one car's controls held, and gives the state."""
    held = np.array([[controls.get(name, 0) for name in CONTROLS]])
    matches.control(np.array([car]), held, delay)
    matches.step(ticks)
    return matches.state
