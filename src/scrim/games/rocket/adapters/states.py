"""One match's state, to and from RLGym 2's `GameState`."""

import contextlib
from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np

from scrim.arrays import Ints
from scrim.extras import require
from scrim.games.rocket.state import Cars, State

MOTION = {"position": "position", "velocity": "linear_velocity", "spin": "angular_velocity"}
RULES = ("gravity", "boost_consumption", "dodge_deadzone")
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
    name: name for name in ("is_jumping", "has_jumped", "has_double_jumped", "has_flipped")
}
OTHERS = {"on_ground": "on_ground", "flip_torque": "flip_torque", "hitbox": "hitbox_type"}
# For each value of `wheel_bits`. RLGym's engine lists the right wheel of a pair first.
WHEELS = [tuple(bool(bits >> wheel & 1) for wheel in (1, 0, 3, 2)) for bits in range(16)]
BUMP_TICKS = 30  # for which RLGym names a victim


@cache
def _api() -> Any:
    return require("rlgym.rocket_league.api", "rlgym")


def agents_of(teams: Ints) -> list[str]:
    blue = np.count_nonzero(teams == 0)
    return [f"orange-{n - blue}" if team else f"blue-{n}" for n, team in enumerate(teams)]


def to_rlgym(state: State) -> list[Any]:
    """A `GameState` for each match. `supersonic_time` is 0 or 1."""
    api, agents, teams = _api(), agents_of(state.teams), state.teams.tolist()
    touches = np.maximum(state.cars.contacts - state.previous.cars.contacts, 0)
    state = state.copy()  # parts keep its arrays, and some write to them
    cars = state.cars
    bumping = (cars.bump_tick > 0) & (state.tick[:, None] - cars.bump_tick < BUMP_TICKS)
    agrees = (cars.wheels.sum(axis=-1) >= 3) == (cars.on_ground > 0)  # a start may set only that
    counts = (touches, cars.hitbox, np.where(bumping, cars.bump_victim, -1))
    wheels = np.where(agrees, cars.wheel_bits, 15 * cars.on_ground)
    wholes = np.stack([*counts, wheels], axis=-1).astype(int).tolist()
    numbers = np.stack([getattr(cars, name) for name in NUMBERS], axis=-1).tolist()
    flags = (np.stack([getattr(cars, name) for name in FLAGS], axis=-1) > 0).tolist()
    columns = [state.tick, state.goal, *(getattr(state, name) for name in RULES)]
    balls, vectors, torques = state.data[:, :9].reshape(-1, 3, 3), cars.vectors, cars.flip_torque
    results = []
    for match, (tick, goal, *rules) in enumerate(np.stack(columns, axis=1).tolist()):
        results.append(result := api.GameState())
        result.tick_count, result.goal_scored = int(tick), bool(goal)
        result.config = config = api.GameConfig()
        config.gravity, config.boost_consumption, config.dodge_deadzone = rules
        result.boost_pad_timers = state.pads[match]
        result.ball = _physics(balls[match], np.eye(3, dtype=np.float32))
        result.cars = {}
        for seat, agent in enumerate(agents):
            result.cars[agent] = car = api.Car()
            car.team_num, car.flip_torque = teams[seat], torques[match, seat]
            car.physics = _physics(own := vectors[match, seat], own[3:].T)
            for names, values in ((NUMBERS, numbers), (FLAGS, flags)):
                for name, value in zip(names.values(), values[match][seat], strict=True):
                    setattr(car, name, value)
            car.ball_touches, car.hitbox_type, victim, bits = wholes[match][seat]
            car.bump_victim_id = agents[victim] if 0 <= victim < len(agents) else None
            car.wheels_with_contact = WHEELS[bits]
            car.is_autoflipping, car.autoflip_timer, car.autoflip_direction = False, 0.0, 0.0
    return results


def in_seats(theirs: Iterable[Any], state: State) -> list[Any]:
    """The cars that a start of RLGym's has placed, blue's first."""
    cars = sorted(theirs, key=lambda car: int(car.team_num))
    if (teams := [car.team_num for car in cars]) != (seats := state.teams.tolist()):
        wanted, given = (f"{sides.count(0)}v{sides.count(1)}" for sides in (teams, seats))
        raise ValueError(  # a preset's mode stays unless its weight is 0
            f"it changed the teams to {wanted}. Set game.modes = {{ {wanted} = 1, {given} = 0 }}"
        )
    return cars


def from_rlgym(source: Any, state: State, match: int) -> None:
    """What the source leaves unset stays as it is."""
    cars = in_seats(source.cars.values(), state)
    state.pads[match] = source.boost_pad_timers
    for name in RULES:
        if (value := getattr(source.config, name, None)) is not None:
            getattr(state, name)[match] = value
    for field, theirs in MOTION.items():
        if (value := getattr(source.ball, theirs)) is not None:
            getattr(state.ball, field)[match] = value
    for seat, car in enumerate(cars):
        ours = Cars(state.cars.data[match, seat])
        for owner, names in ((car.physics, MOTION), (car, NUMBERS | FLAGS | OTHERS)):
            for field, theirs in names.items():
                if (value := getattr(owner, theirs)) is not None:
                    setattr(ours, field, value)
        ours.wheel_bits = 15 * ours.on_ground
        with contextlib.suppress(ValueError):  # it has no attitude
            ours.axes[:] = car.physics.rotation_mtx.T


def _physics(motion: Any, rotation: Any) -> Any:
    body = _api().PhysicsObject()
    body.position, body.linear_velocity, body.angular_velocity = motion[0], motion[1], motion[2]
    body.rotation_mtx = rotation
    return body
