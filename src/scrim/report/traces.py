"""Points, recorded step by step."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scrim.arrays import Floats, Ints
from scrim.games.rocket.field import TICKS_PER_SECOND
from scrim.games.rocket.matches import RocketMatches
from scrim.games.rocket.state import TEAM_FRAMES, State
from scrim.players.series import Series

LEAST_TICKS = 6  # from one recorded step to the next, which bounds the memory for quick players


@dataclass(frozen=True)
class Trace:
    """The analysis always studies blue. `flipped` makes blue of the other team."""

    rows: Floats  # (steps, state size), from the start to the end
    teams: Ints
    goal: int  # 1 if blue scored, −1 if it conceded, 0 if time ran out

    @cached_property
    def state(self) -> State:
        """Its first axis is time, and `previous` is a step behind, so events work as in rewards."""
        before = State(np.concatenate([self.rows[:1], self.rows[:-1]]), self.teams)
        return State(self.rows, self.teams, before)

    @cached_property
    def seconds(self) -> Floats:
        return self.state.tick / TICKS_PER_SECOND

    def flipped(self) -> "Trace":
        """The field turned half a circle, and the teams swapped. They must be of one size."""
        state, turn = State(self.rows.copy(), self.teams), TEAM_FRAMES[1]
        for vector in (state.ball.position, state.ball.velocity, state.ball.spin):
            vector *= turn
        state.cars.vectors[:] *= turn
        state.cars.data[:] = np.roll(state.cars.data, len(self.teams) // 2, axis=1)
        state.pads = state.pads[:, ::-1].copy()
        return Trace(state.data, self.teams, -self.goal)


class TraceRecorder:
    """Watches a match of points, and hands over each one with the first player as blue."""

    def __init__(self, on_trace: Callable[[Trace], None]) -> None:
        self._on_trace = on_trace

    def begin(self, series: Series) -> None:
        assert isinstance(series.games, RocketMatches)
        self._state = series.games.state
        self._points, self._rows = [np.arange(len(self._state))], [self._state.data.copy()]
        self._recorded_at = 0.0

    def after_step(self, series: Series, finished: Ints) -> None:
        points, tick = finished, float(self._state.tick.max())
        if tick - self._recorded_at >= LEAST_TICKS:
            points, self._recorded_at = np.union1d(finished, np.flatnonzero(~series.over)), tick
        self._points.append(points)
        self._rows.append(self._state.data[points])
        if series.over.all():
            self._hand_over(series)

    def _hand_over(self, series: Series) -> None:
        points, rows = np.concatenate(self._points), np.concatenate(self._rows)
        self._rows.clear()
        for point, (blue, orange) in enumerate(series.points.tolist()):
            trace = Trace(rows[points == point], self._state.teams, blue - orange)
            self._on_trace(trace if series.firsts[point, 0] else trace.flipped())
