"""Drills: short tasks that teach and test a skill. Training, the report and presets share them."""

import numpy as np

from scrim.arrays import Flags, Floats
from scrim.games.rocket.drills import starts
from scrim.games.rocket.drills.drill import Drill
from scrim.games.rocket.field import CAR_MAX_SPEED, TICKS_PER_SECOND
from scrim.games.rocket.rewards import mechanics
from scrim.games.rocket.rewards.outcomes import goal
from scrim.games.rocket.shots import touched_in_the_air
from scrim.games.rocket.state import State
from scrim.games.rocket.vectors import dot, norm

HIGH_BALL = 300  # above the reach of a car on the floor
DRIVING_SPEED, FLICK_GAIN = 900, 300
KICKOFF_SLACK = 0.7  # seconds more than the way to the ball would take at top speed


def _scored(state: State) -> Flags:
    return goal(state) > 0


def _held_out(state: State) -> Flags:
    return np.asarray(state.over[:, None] & (goal(state) >= 0))


def _hit_from_the_air(state: State) -> Flags:
    return touched_in_the_air(state, HIGH_BALL)


def _ball_came_down(state: State) -> Flags:
    return np.asarray(
        (state.ball.position[:, 2] < HIGH_BALL - 50) & (state.ball.velocity[:, 2] < 0)
    )


def _ball_dropped(state: State) -> Flags:
    return state.ball.position[:, 2] < 120  # on a roof, it is over 140


def _driving(state: State) -> Flags:
    speed = abs(dot(state.cars.velocity, state.cars.forward))
    return np.asarray((state.cars.on_ground > 0) & (speed > DRIVING_SPEED))


def _still_carrying(state: State) -> Flags:
    return np.asarray(
        state.over[:, None] & (norm(state.to_ball) < 220) & (state.cars.on_ground > 0)
    )


def _flicked(state: State) -> Flags:
    gain = norm(state.ball.velocity) - norm(state.previous.ball.velocity)
    return np.asarray(state.touched & state.cars.is_flipping & (gain > FLICK_GAIN)[:, None])


class _FirstInTime:
    """It touches the ball as soon as a car that boosts and flips all the way."""

    def __init__(self) -> None:
        self._par: Floats = np.zeros((), np.float32)  # ticks

    def reset(self, state: State, which: Flags) -> None:
        seconds = norm(state.to_ball) / CAR_MAX_SPEED + KICKOFF_SLACK
        self._par = np.where(which[:, None], seconds * TICKS_PER_SECOND, self._par)

    def __call__(self, state: State) -> Flags:
        return np.asarray(state.touched & (state.cars.touch_tick <= self._par))


def _ball_moved(state: State) -> Flags:
    return np.asarray(state.ball.position[:, :2].any(axis=1))


def _nearer(weight: float, distance: float) -> dict[str, dict[str, float]]:
    return {"ball_closeness": {"weight": weight, "distance": distance, "potential": True}}


DRILLS = {
    "shots": Drill(
        task="score on an empty goal in 6 s",
        start=starts.shots,
        success=_scored,
        seconds=6,
        rewards={"success": 4, "shot": 1},
    ),
    "saves": Drill(
        task="keep a shot out of its goal",
        start=starts.saves,
        success=_held_out,
        seconds=4,
        rewards={"success": 4, "save": 4},
    ),
    "aerials": Drill(
        task="hit a high ball from the air in 3 s",
        start=starts.aerials,
        success=_hit_from_the_air,
        failure=_ball_came_down,
        seconds=3,
        rewards={"success": 3, "aerial_touch": 8, **_nearer(6, 500)},
    ),
    "walls": Drill(
        task="score from a ball on the wall in 8 s",
        start=starts.walls,
        success=_scored,
        seconds=8,
        rewards={"success": 6, "ball_toward_goal": 1},
    ),
    "recovery": Drill(
        task="land from a tumble and drive off in 2.5 s",
        start=starts.recoveries,
        success=_driving,
        seconds=2.5,
        rewards={"success": 3, "time": -0.1},
    ),
    "kickoffs": Drill(
        task="reach the kickoff as fast as a car that flips",
        start=starts.kickoffs,
        success=_FirstInTime,
        failure=_ball_moved,
        seconds=3,
        rewards={"success": 3, "kickoff_speed": 0.5},
    ),
    "dribbles": Drill(
        task="carry the ball on its roof for 2.5 s",
        start=starts.dribbles,
        success=_still_carrying,
        failure=_ball_dropped,
        seconds=2.5,
        rewards={"success": 3, "dribble": 0.3},
    ),
    "flicks": Drill(
        task="flick the ball off its roof in 2 s",
        start=starts.flicks,
        success=_flicked,
        failure=_ball_dropped,
        seconds=2,
        rewards={"success": 4, "touch_strength": 4},
    ),
    "air_dribbles": Drill(
        task="touch a high ball twice in one flight",
        start=starts.air_dribbles,
        success=mechanics.AirDribble,
        failure=_ball_came_down,
        seconds=3.5,
        rewards={"success": 8, "aerial_touch": 6, **_nearer(4, 500)},
    ),
    "pinches": Drill(
        task="pinch the ball against a side wall in 1.6 s",
        start=starts.pinches,
        success=mechanics.pinch,
        seconds=1.6,
        rewards={"success": 4, "pinch": 10, "touch_strength": 2, "speed_toward_ball": 0.05},
    ),
}
