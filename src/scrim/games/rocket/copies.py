"""Copies of matches, for a search to play ahead in."""

from collections.abc import Callable

import numpy as np

from scrim.arrays import Flags, Floats, Ints
from scrim.games.rocket.engines import Engine, choose_engine
from scrim.games.rocket.engines.native import NativeEngine
from scrim.games.rocket.engines.python import PythonEngine
from scrim.games.rocket.field import REAL_DELAY
from scrim.games.rocket.observer import Observer
from scrim.games.rocket.state import State
from scrim.games.rocket.vectors import norm
from scrim.games.rocket.view import View

# Further from the ball, what a car does in the next second differs by less than the critic's noise.
WITHIN_REACH = 2000.0  # uu
# What each control does in the air, and on the ground.
EFFECTS = np.array([[0, 0, 1, 1, 1, 1, 1, 0], [1, 1, 0, 0, 0, 1, 1, 0.5]], np.float32)


def worth_searching(state: State) -> Flags:
    """(matches, cars)"""
    return np.asarray((norm(state.to_ball) < WITHIN_REACH) & ~state.cars.demolished)


def what_matters(state: State, seats: Ints) -> Floats:
    """(flat seats, 8)"""
    return EFFECTS[state.cars.on_ground.ravel()[seats].astype(np.int64)]


class RocketCopies(View):
    """They begin from the state alone, which is what a bot in the real game is sent.

    They use the fastest engine at hand, whatever the match is played on.
    """

    def __init__(self, teams: Ints) -> None:
        super().__init__(State.blank(0, teams))
        self.teams = teams
        self._rows = self.state  # one for each arena, of which `state` is the part in use

    def load(self, source: View, matches: Ints) -> None:
        self.count = len(matches)
        if self.count > len(self._rows):
            self._make_arenas(max(self.count, 2 * len(self._rows)))
        self._source, self._matches = source, matches
        self._twins: dict[str, list[Observer]] = {}
        self.state = State(self._rows.data[: self.count], self.teams)
        self.state.data[:] = source.state.data[matches]
        self.state.cars.learner, self.state.goal = 1, 0
        self.lead: Floats = np.zeros(self.count, np.float32)
        self._playing = np.arange(len(self._rows)) < self.count
        self._engine.load(self._playing)
        self._delays[:] = 0
        self.changed()

    def control(self, seats: Ints, controls: Floats, delay: int = REAL_DELAY) -> None:
        where = np.divmod(seats, len(self.teams))
        self.state.cars.controls[where], self._delays[where] = controls, delay

    def use_hitbox(self, seats: Ints, name: str) -> None:
        """Each car keeps the one that it has in the source."""

    def step(self, ticks: int) -> None:
        state = self.state
        self._engine.step(self._playing, ticks, self._delays)
        self._delays[:] = 0
        state.tick += ticks
        if np.count_nonzero(broken := np.isnan(state.data[:, 0])):
            state.data[broken] = self._source.state.data[self._matches[broken]]
        self.lead += state.goal
        state.goal = 0
        self._playing[: self.count] &= (self.lead == 0) & ~broken
        self.changed()

    def places(self, seats: Ints) -> Floats:
        cars = self.state.cars.position[np.divmod(seats, len(self.teams))]
        return np.stack([cars, self.state.ball.position], axis=1)

    def recall(
        self, key: str, make: Callable[[], Observer], which: Flags | None, tick_skip: int
    ) -> Floats:
        """The user's memory has a row for each match of the source, and cannot be rearranged. So
        the first copy of every match shares one twin of it, the second another, and so on."""
        if key not in self._observed:
            lanes = np.arange(self.count) - np.searchsorted(self._matches, self._matches)
            if key not in self._twins:
                self._twins[key] = [self._source.twin(key) for _ in range(lanes.max() + 1)]
            parts = []
            for lane, twin in enumerate(self._twins[key]):
                shown, own = self._source.state.copy(), lanes == lane
                shown.data[self._matches[own]] = self.state.data[own]
                parts.append(twin.build(shown)[self._matches[own]])
            self._observed[key] = np.concatenate(parts)[lanes.argsort(kind="stable").argsort()]
        return self._observed[key]

    def _make_arenas(self, count: int) -> None:
        self._rows = rows = State.blank(count, self.teams)
        self._delays = np.zeros((count, len(self.teams)), np.int64)
        self._engine: Engine = (
            NativeEngine(rows, seed=0) if choose_engine("auto") == "native" else PythonEngine(rows)
        )
