"""Rewards for playing as a team."""

import numpy as np

from scrim.arrays import Flags
from scrim.games.rocket.field import TICKS_PER_SECOND
from scrim.games.rocket.state import PerCar, State
from scrim.games.rocket.vectors import norm


def pass_(
    state: State, min_distance: float = 800, seconds: float = 4, receiver: float = 0
) -> PerCar:
    """1 when the next touch after the car's is a distant team-mate's, who gets `receiver`."""
    result = np.zeros(state.touched.shape, np.float32)
    if not (mates := _mates(state)).any():
        return result
    before = state.previous
    alone = state.touched.sum(axis=1) == 1
    passer = before.touched_last & (alone & (before.seconds_since_touch <= seconds))[:, None]
    passes = passer[:, :, None] & state.touched[:, None] & mates
    match, giver, taker = passes.nonzero()
    position = state.cars.position
    far = norm(position[match, giver] - position[match, taker]) >= min_distance
    result[match, giver], result[match, taker] = far, far * receiver
    return result


def possession(state: State, seconds: float = 5) -> PerCar:
    """1 while the last touch was the team's alone, and at most `seconds` ago."""
    ticks = state.cars.touch_tick.T
    latest = np.array([ticks[state.teams == team].max(axis=0, initial=0) for team in (0, 1)])
    ours = (latest > latest[::-1]) & (state.tick - latest <= seconds * TICKS_PER_SECOND)
    return np.asarray(ours[state.teams].T, np.float32)


def spacing(state: State, distance: float = 1500) -> PerCar:
    """0 with no team-mate within `distance`, falling to −1 with one in the same place."""
    cars = state.cars
    if not (mates := _mates(state)).any():
        return np.zeros_like(cars.boost)
    present = ~cars.demolished
    gaps = norm(cars.position[:, :, None] - cars.position[:, None])
    gaps = np.where(mates & present[:, None] & present[:, :, None], gaps, np.inf)
    return np.asarray(np.minimum(gaps.min(axis=2) / distance - 1, 0))


def _mates(state: State) -> Flags:
    """(cars, cars)"""
    return np.asarray((state.teams[:, None] == state.teams) & ~np.eye(len(state.teams), dtype=bool))
