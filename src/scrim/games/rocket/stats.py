"""Statistics of play, over a learner's own seats."""

from collections.abc import Sequence

import numpy as np

from scrim.arrays import Array, Flags, Floats
from scrim.games.protocol import Dones
from scrim.games.rocket.field import TICKS_PER_SECOND
from scrim.games.rocket.shots import shots_and_saves
from scrim.games.rocket.snapshot import ball_distance, car_speed
from scrim.games.rocket.state import PerCar, State
from scrim.games.rocket.vectors import norm
from scrim.metrics import MetricsAccumulator

AERIAL_Z = 175  # a touch of a ball this high cannot be made from the floor
UU_PER_KMH = 27.78
CONTROLS = ("throttle", "steer", "pitch", "yaw", "roll", "jump", "boost", "handbrake")
CONTROL_METRICS = [f"control/{name}" for name in (*CONTROLS, "reverse")]
SLIGHT = np.float32(0.1)  # a continuous axis is never quite 0
IN_USE = np.array([SLIGHT] * 5 + [0.5] * 3, np.float32)[:, None, None]


def by_seat(values: Sequence[Array], seats: Flags) -> Floats:
    """(values, matches, cars), from arrays that broadcast to `seats`. Laid out by column."""
    table = np.empty((len(values), *seats.T.shape), np.float32).swapaxes(1, 2)
    for row, per_car in enumerate(values):
        table[row] = per_car
    return table


def sums_over(seats: Flags, table: Floats) -> list[float]:
    """Of each row of a table from `by_seat`."""
    rows = table.swapaxes(1, 2).reshape(len(table), seats.size)
    sums: list[float] = rows.compress(seats.T.ravel(), axis=1).sum(axis=1).tolist()
    return sums


def record_pace(stats: MetricsAccumulator, state: State, seats: Flags, ticks: int) -> None:
    """Touches and goals a minute, for the `ticks` that led to `state`."""
    minutes = ticks / TICKS_PER_SECOND / 60
    touches = np.count_nonzero(state.touched & seats)
    stats.add("game/touches_per_minute", touches, np.count_nonzero(seats) * minutes)
    matches = seats.any(axis=1)
    goals = np.count_nonzero(state.goal[matches])
    stats.add("game/goals_per_minute", goals, np.count_nonzero(matches) * minutes)


class EpisodeTally:
    """Each episode's reward, its length in decisions, and whether it was a success."""

    def __init__(self, state: State) -> None:
        self._rewards = np.zeros(state.cars.boost.shape)
        self._succeeded = np.zeros_like(self._rewards, bool)
        self._steps = np.zeros(len(state), np.int64)
        self._held = np.zeros(3, np.int64)  # episodes, their cars, and those cars' successes

    def record(
        self,
        stats: MetricsAccumulator,
        rewards: PerCar,
        success: PerCar | None,
        seats: Flags,
        dones: Dones | None,
    ) -> None:
        self._rewards += rewards
        self._steps += 1
        if success is not None:
            self._succeeded |= success > 0
        if dones is not None and np.count_nonzero(dones.over):
            cars = seats & (dones.over & ~dones.broken)[:, None]
            stats.add_spread("game/episode_reward", self._rewards[cars])
            steps = self._steps[cars.any(axis=1)]
            stats.add("game/episode_steps", steps.sum(), len(steps))
            if success is not None:
                # Matches begin together, so failures run out of time together. An update between
                # two such moments would see only successes.
                self._held += len(steps), cars.sum(), self._succeeded[cars].sum()
                if self._held[0] >= len(self._steps):
                    stats.add("game/success_rate", self._held[2], self._held[1])
                    self._held[:] = 0

    def reset(self, which: Flags) -> None:
        self._rewards[which] = self._succeeded[which] = self._steps[which] = 0


class Statistics:
    """All the others."""

    def __init__(self, state: State) -> None:
        self._shots, self._saves = np.zeros((2, len(state), len(state.teams)), np.int64)
        self._shooting = np.zeros_like(self._shots, bool)

    def record(self, stats: MetricsAccumulator, state: State, seats: Flags, counted: Flags) -> None:
        """`counted` are those of the seats whose episodes count."""
        _per_step(stats, state, seats)
        shots = np.zeros(seats.shape, bool)
        if np.count_nonzero(touches := state.touched & seats):
            heights = state.ball.position[touches.nonzero()[0], 2]
            aerial = heights[heights >= AERIAL_Z]
            stats.add("game/touch_height", heights.sum(), len(heights))
            stats.add("game/aerial_touch_height", aerial.sum(), len(aerial))
            shots, saves = shots_and_saves(state)
            self._shots += shots & ~self._shooting  # one touch can last into the next step
            self._saves += saves
        self._shooting = shots
        if np.count_nonzero(state.over):
            self._per_episode(stats, state, counted & state.over[:, None])

    def reset(self, which: Flags) -> None:
        self._shots[which] = self._saves[which] = self._shooting[which] = 0

    def _per_episode(self, stats: MetricsAccumulator, state: State, seats: Flags) -> None:
        ended = seats.any(axis=1)
        episodes, cars = np.count_nonzero(ended), np.count_nonzero(seats)
        stats.add("game/episode_seconds", state.tick[ended].sum() / TICKS_PER_SECOND, episodes)
        stats.add("game/no_goal_share", np.count_nonzero(state.goal[ended] == 0), episodes)
        stats.add("game/touched_share", np.count_nonzero(state.cars.contacts[seats]), cars)
        stats.add("game/demolitions", state.cars.demolitions[seats].sum(), cars)
        stats.add("game/bumps", state.cars.bumps[seats].sum(), cars)
        stats.add("game/shots", self._shots[seats].sum(), cars)
        stats.add("game/saves", self._saves[seats].sum(), cars)
        scored = (seats & (state.goal[:, None] == state.attack)).any(axis=1)
        stats.sample("game/goal_kmh", (norm(state.ball.velocity[scored]) / UU_PER_KMH).tolist())


def _per_step(stats: MetricsAccumulator, state: State, seats: Flags) -> None:
    cars, ball = state.cars, state.ball
    metrics = {
        "speed": car_speed(state),
        "boost": cars.boost,
        "distance_to_ball": ball_distance(state),
        "behind_ball_share": state.to_ball[..., 1] * state.attack > 0,
        "on_ground_share": cars.on_ground,
        "touch_rate": state.touched,
        "air_touch_rate": state.touched & (cars.on_ground == 0),
        "ball_speed": norm(ball.velocity)[:, None],
        "ball_height": ball.position[:, 2:],
    }
    controls = cars.controls.T
    values = [*metrics.values(), *(abs(controls) > IN_USE).swapaxes(1, 2), controls[0].T < -SLIGHT]
    names, count = [*metrics, *CONTROL_METRICS], np.count_nonzero(seats)
    for name, total in zip(names, sums_over(seats, by_seat(values, seats)), strict=True):
        stats.add(f"game/{name}", total, count)
