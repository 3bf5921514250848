"""Rewards for boost. The tank's share is raised to `power`: at 0.5, the first drops count most."""

import numpy as np

from scrim.games.rocket.state import PerCar, State


def boost_kept(state: State, power: float = 0.5) -> PerCar:
    """The boost in the tank, on every step."""
    return _level(state, power)


def boost_gained(state: State, power: float = 0.5, max_height: float = np.inf) -> PerCar:
    """The boost picked up in this step, by a car under `max_height`."""
    return np.maximum(_change(state, power, max_height), 0)


def boost_spent(state: State, power: float = 0.5, max_height: float = np.inf) -> PerCar:
    """The boost burnt in this step, by a car under `max_height`. Give it a negative weight."""
    return np.maximum(-_change(state, power, max_height), 0)


def pad_pickup(state: State, small: float = 0.3, large: float = 1) -> PerCar:
    """`small` or `large` for each pad that the car picks up."""
    now, before = state.cars, state.previous.cars
    smalls, larges = now.small_pads - before.small_pads, now.large_pads - before.large_pads
    return np.asarray(small * smalls + large * larges)


def boost_at_touch(state: State) -> PerCar:
    """The share of a tank that the car holds when it touches the ball."""
    return np.where(state.touched, _level(state, 1), 0)


def boost_at_end(state: State) -> PerCar:
    """The share of a tank that the car holds on an episode's last step."""
    return np.where(state.over[:, None], _level(state, 1), 0)


def _level(state: State, power: float) -> PerCar:
    return np.asarray((np.maximum(state.cars.boost, 0) / 100) ** power)


def _change(state: State, power: float, max_height: float) -> PerCar:
    counts = (state.cars.position[..., 2] < max_height) & ~state.previous.cars.demolished
    return np.where(counts, _level(state, power) - _level(state.previous, power), 0)
