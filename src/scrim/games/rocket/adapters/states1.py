"""Matches' states, to RLGym 1's `GameState` and from its `StateWrapper`."""

import importlib
import sys
from typing import Any

import numpy as np

from scrim.arrays import Array, Floats, Ints
from scrim.games.rocket.adapters.states import MOTION, in_seats
from scrim.games.rocket.shots import shots_and_saves
from scrim.games.rocket.state import TEAM_FRAMES, Cars, State
from scrim.games.rocket.vectors import attitude

COUNTS = ("match_goals", "match_shots", "match_saves", "match_demolishes", "boost_pickups")
FIRST_IDS = (1, 5)  # of each team's cars
NOBODY = -1
HALF_TURN_SIGNS = np.array([1.0, 1, -1, -1])


def library(package: str) -> Any:
    """The one that the user's parts have imported."""
    root = "rlgym_sim" if "rlgym_sim.utils" in sys.modules else "rlgym"
    return importlib.import_module(f"{root}.utils.{package}")


def events(state: State) -> Ints:
    """(matches, cars, COUNTS): what has happened since `state.previous`."""
    cars, before = state.cars, state.previous.cars
    # A goal goes to the scoring team's car that touched the ball last.
    claims = cars.touch_tick * (state.goal[:, None] == state.attack)
    goals = (claims > 0) & (claims.argmax(axis=1)[:, None] == np.arange(len(state.teams)))
    pickups = cars.small_pads + cars.large_pads - before.small_pads - before.large_pads
    counts = [goals, *shots_and_saves(state), cars.demolitions - before.demolitions, pickups]
    return np.asarray(np.stack(counts, axis=-1).clip(0), np.int64)


def to_rlgym1(state: State, counts: Ints, scores: Ints) -> list[Any]:
    """A `GameState` for each match. Its `counts` and `scores` go on from episode to episode."""
    api, cars, teams = library("gamestates"), state.cars, state.teams.tolist()
    ids = [FIRST_IDS[team] + teams[:seat].count(team) for seat, team in enumerate(teams)]
    ball = Cars(State.blank(len(state), state.teams[:1]).cars.data)  # as a body that is level
    ball.data[:, 0, :9] = state.data[:, :9]
    bodies = _bodies(api, np.concatenate([ball.vectors, cars.vectors], axis=1))
    held = [cars.demolished, cars.on_ground, state.touched, cars.has_jumped == 0, cars.has_flip]
    flags, boosts = (np.stack(held, axis=-1) > 0).tolist(), (cars.boost / 100).tolist()
    last = np.where(cars.touch_tick.any(axis=1), np.take(ids, cars.touch_tick.argmax(1)), NOBODY)
    pads = (state.pads == 0).astype(np.float32)
    results = []
    for match, (own, tallies) in enumerate(zip(bodies, counts.tolist(), strict=True)):
        results.append(result := api.GameState())
        result.blue_score, result.orange_score = scores[match].tolist()
        result.last_touch = int(last[match])
        result.boost_pads, result.inverted_boost_pads = pads[match], pads[match, ::-1].copy()
        result.ball, result.inverted_ball = own[0]
        for seat, team in enumerate(teams):
            result.players.append(car := api.PlayerData())
            car.car_id, car.team_num, car.boost_amount = ids[seat], team, boosts[match][seat]
            car.car_data, car.inverted_car_data = own[1 + seat]
            flagged = flags[match][seat]
            car.is_demoed, car.on_ground, car.ball_touched, car.has_jump, car.has_flip = flagged
            vars(car).update(zip(COUNTS, tallies[seat], strict=True))
    return results


def as_in_rlgym_sim(theirs: Any, earlier_touch: int) -> None:
    """Changes a `GameState` where the simulator's differs from that of RLGym 1 in the real game.

    Its pitch is positive with the nose down, and its last touch outlasts an episode. Before any
    touch that is 0. An inverted quaternion is the plain one times a half turn, whatever its sign.
    """
    if theirs.last_touch == NOBODY:
        theirs.last_touch = earlier_touch
    cars = [(player.car_data, player.inverted_car_data) for player in theirs.players]
    for body, inverted in [(theirs.ball, theirs.inverted_ball), *cars]:
        body._euler_angles[0] = inverted._euler_angles[0] = -body._euler_angles[0]
        inverted.quaternion = body.quaternion[::-1] * HALF_TURN_SIGNS


def from_wrapper(wrapper: Any, state: State) -> None:
    """Into a state of one match."""
    cars = in_seats(wrapper.cars, state)
    for field, theirs in MOTION.items():
        getattr(state.ball, field)[0] = getattr(wrapper.ball, theirs)
        getattr(state.cars, field)[0] = [getattr(car, theirs) for car in cars]
    pitch, yaw, roll = np.array([car.rotation for car in cars], np.float32).T
    state.cars.axes[0] = attitude(yaw, pitch, roll)
    state.cars.boost[0] = [100 * car.boost for car in cars]


def _bodies(api: Any, vectors: Floats) -> list[list[list[Any]]]:
    """From (matches, bodies, 6, 3): each `PhysicsObject`, as it is and as orange sees it."""
    both = vectors[:, :, None] * TEAM_FRAMES[:, None].astype(float)
    axes = both[..., 3:, :]
    forward, right, up = np.moveaxis(axes, -2, 0)
    pitch = np.arcsin(forward[..., 2].clip(-1, 1))
    yaw, roll = np.arctan2(forward[..., 1], forward[..., 0]), np.arctan2(-right[..., 2], up[..., 2])
    flat = both.reshape(-1, 6, 3)
    angles = np.stack([pitch, yaw, roll], axis=-1).reshape(-1, 3)
    bodies = np.empty(len(flat), object)
    for at, (own, quaternion) in enumerate(zip(flat, _quaternions(flat[:, 3:]), strict=True)):
        bodies[at] = body = api.PhysicsObject(own[0], quaternion, own[1], own[2])
        body._rotation_mtx, body._euler_angles = own[3:].T, angles[at]
        body._has_computed_rot_mtx = body._has_computed_euler_angles = True
    nested: list[list[list[Any]]] = bodies.reshape(both.shape[:3]).tolist()
    return nested


def _quaternions(axes: Array) -> Array:
    """(bodies, 4), w first. Each row of 4qqᵀ is a multiple of q, and a long one loses nothing."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = axes.transpose(1, 2, 0)
    products = np.array(
        [
            [1 + xx + yy + zz, yz - zy, zx - xz, xy - yx],
            [yz - zy, 1 + xx - yy - zz, xy + yx, zx + xz],
            [zx - xz, xy + yx, 1 - xx + yy - zz, yz + zy],
            [xy - yx, zx + xz, yz + zy, 1 - xx - yy + zz],
        ]
    ).transpose(2, 0, 1)
    longest = np.where(xx + yy + zz > 0, 0, 1 + np.argmax([xx, yy, zz], axis=0))
    rows = products[np.arange(len(axes)), longest]
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))
