"""A batch of duels."""

import math

import numpy as np

from scrim.arrays import Flags, Floats, Ints
from scrim.games.protocol import Dones, minutes_and_seconds
from scrim.games.tanks.guns import Guns
from scrim.games.tanks.level import Level
from scrim.games.tanks.rules import (
    ACTION_SIZE,
    DEAD_ZONE,
    LAST_TICK,
    RELOAD_TICKS,
    TANK_SPEED,
    TICKS_PER_SECOND,
    TRIGGER,
)
from scrim.games.tanks.state import State

TEAMS = np.array([0, 1], np.int64)


class TankMatches:
    """A match stands still from the tick that ends it until it is reset.

    With `fixed_sides`, seat 0 always starts on the left.
    """

    present = None

    def __init__(self, level: Level, count: int, seed: int, fixed_sides: bool = False) -> None:
        self.count = count
        self.teams: Ints = TEAMS
        self.level = level
        self.state = State.blank(count, level.slots)
        self.guns = Guns(level, self.state)
        self.age: Ints = np.zeros(count, np.int64)
        self.dead: Flags = np.zeros((count, 2), bool)
        # Apart from the state, or whoever decides second would see what the first has chosen.
        self._actions = np.zeros((count, 2, ACTION_SIZE), np.float32)
        self._fixed_sides = fixed_sides
        self._rng = np.random.default_rng(seed)
        self.reset(np.ones(count, bool), 0)

    @property
    def clock_face(self) -> str:
        """What the first match's clock shows."""
        return minutes_and_seconds(math.ceil((LAST_TICK - self.age[0]) / TICKS_PER_SECOND))

    def reset(self, which: Flags, steps: int) -> None:
        places = self.level.ground.spawn(int(which.sum()), self._rng)
        if not self._fixed_sides:
            swapped = self._rng.random(len(places)) < 0.5
            places[swapped] = places[swapped, ::-1]
        state = self.state
        state.position[which] = places
        state.aim[which] = np.sign(places) * (-1, 0)
        state.move[which] = self._actions[which] = self.age[which] = self.dead[which] = 0
        self.guns.reset(which)

    def control(self, seats: Ints, actions: Floats) -> None:
        self._actions.reshape(-1, ACTION_SIZE)[seats] = np.nan_to_num(actions).clip(-1, 1)

    def step(self, ticks: int) -> None:
        for done in range(0, ticks, RELOAD_TICKS):  # so that a gun fires at most once in each
            self._play(min(RELOAD_TICKS, ticks - done))

    def check_done(self) -> Dones:
        # No observation shows the time, so for a learner the draw at the end is a cut-off.
        killed = self.dead[:, 0] | self.dead[:, 1]
        score = self.dead[:, ::-1].astype(np.int64)
        return Dones(killed, (self.age >= LAST_TICK) & ~killed, np.zeros(self.count, bool), score)

    def _play(self, ticks: int) -> None:
        state = self.state
        due = np.minimum(ticks, LAST_TICK - self.age) * ~(self.dead[:, 0] | self.dead[:, 1])
        self._steer(due > 0)
        stride = state.move * np.float32(TANK_SPEED / TICKS_PER_SECOND)
        path = self.level.ground.drive(state.position, stride, ticks)
        played, hit = self.guns.advance(path, state.aim, self._actions[..., 4] > TRIGGER, due)
        state.position[:] = path[played, np.arange(self.count)]
        self.dead |= hit
        self.age += played

    def _steer(self, playing: Flags) -> None:
        move, aim = self._actions[..., 0:2], self._actions[..., 2:4]
        push, turn = (np.hypot(stick[..., :1], stick[..., 1:]) for stick in (move, aim))
        playing = playing[:, None, None]
        self.state.move[:] = move * ((playing & (push > DEAD_ZONE)) / np.maximum(push, 1))
        np.divide(aim, turn, out=self.state.aim, where=playing & (turn > DEAD_ZONE))
