"""One match's state, to and from RLGym's `GameState`."""

import contextlib
from functools import cache
from typing import Any

import numpy as np

from scrim.arrays import Ints
from scrim.extras import require
from scrim.games.rocket.state import Cars, State

MOTION = {"position": "position", "velocity": "linear_velocity", "spin": "angular_velocity"}
NUMBERS = {
    "boost": "boost_amount",
    "boost_time": "boost_active_time",
    "supersonic": "supersonic_time",
    "handbrake": "handbrake",
    "respawn_time": "demo_respawn_timer",
    "jump_time": "jump_time",
    "flip_time": "flip_time",
    "time_since_jump": "air_time_since_jump",
}
FLAGS = {"holding_jump": "is_holding_jump"} | {
    name: name
    for name in ("on_ground", "is_jumping", "has_jumped", "has_double_jumped", "has_flipped")
}


@cache
def _api() -> Any:
    return require("rlgym.rocket_league.api", "rlgym")


def agents_of(teams: Ints) -> list[str]:
    blue = np.count_nonzero(teams == 0)
    return [f"orange-{n - blue}" if team else f"blue-{n}" for n, team in enumerate(teams)]


def to_rlgym(state: State, match: int) -> Any:
    """Demolitions are reported; ordinary bumps are not. `supersonic_time` is 0 or 1."""
    row, agents = state.data[match].copy(), agents_of(state.teams)
    own, before = State(row[None], state.teams), Cars(state.previous.cars.data[match])
    result = _api().GameState()
    result.tick_count, result.goal_scored = int(own.tick[0]), bool(own.goal[0])
    result.config = config = _api().GameConfig()
    config.gravity, config.boost_consumption, config.dodge_deadzone = 1.0, 1.0, 0.5
    result.boost_pad_timers = own.pads[0]
    result.ball = _physics(row[:9].reshape(3, 3), np.eye(3, dtype=np.float32))
    result.cars = {}
    victims = np.flatnonzero(own.cars.demolished[0] & ~before.demolished)
    for seat, agent in enumerate(agents):
        ours = Cars(own.cars.data[0, seat])
        result.cars[agent] = car = _api().Car()
        car.team_num, car.hitbox_type = int(state.teams[seat]), 0
        car.physics = _physics(ours.vectors, ours.axes.T)
        for names, kind in ((NUMBERS, float), (FLAGS, bool)):
            for field, theirs in names.items():
                setattr(car, theirs, kind(getattr(ours, field)))
        car.flip_torque = ours.flip_torque
        car.is_autoflipping, car.autoflip_timer, car.autoflip_direction = False, 0.0, 0.0
        car.ball_touches = max(int(ours.contacts - before.contacts[seat]), 0)
        if len(victims) and ours.demolitions > before.demolitions[seat]:
            gaps = abs(own.cars.position[0, victims] - ours.position).sum(axis=1)
            car.bump_victim_id = agents[victims[gaps.argmin()]]
    return result


def from_rlgym(source: Any, state: State, match: int) -> None:
    cars = sorted(source.cars.values(), key=lambda car: int(car.team_num))
    if [car.team_num for car in cars] != state.teams.tolist():
        raise ValueError("it changed the teams, which game.modes decides")
    state.pads[match] = source.boost_pad_timers
    for field, theirs in MOTION.items():
        getattr(state.ball, field)[match] = getattr(source.ball, theirs)
    for seat, car in enumerate(cars):
        ours = Cars(state.cars.data[match, seat])
        for field, theirs in MOTION.items():
            setattr(ours, field, getattr(car.physics, theirs))
        with contextlib.suppress(ValueError):  # it has no attitude
            ours.axes[:] = car.physics.rotation_mtx.T
        for field, theirs in (NUMBERS | FLAGS | {"flip_torque": "flip_torque"}).items():
            setattr(ours, field, getattr(car, theirs))


def _physics(motion: Any, rotation: Any) -> Any:
    body = _api().PhysicsObject()
    body.position, body.linear_velocity, body.angular_velocity = motion[:3]
    body.rotation_mtx = rotation
    return body
