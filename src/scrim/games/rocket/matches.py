"""Batches of matches: training episodes, and full games by the clock."""

from abc import ABC, abstractmethod

import numpy as np

from scrim.base.arrays import Flags, Floats, Ints
from scrim.games.protocol import Verdict
from scrim.games.rocket.clock import Clock
from scrim.games.rocket.endings import Stopwatch, cut_off
from scrim.games.rocket.engines import Engine, choose_engine
from scrim.games.rocket.engines.native import NativeEngine
from scrim.games.rocket.engines.python import PythonEngine
from scrim.games.rocket.field import GOAL_LINE_Y
from scrim.games.rocket.modes import team_sizes, teams_of
from scrim.games.rocket.observations import Observation
from scrim.games.rocket.settings import RocketSettings
from scrim.games.rocket.starts.dealer import Dealer
from scrim.games.rocket.state import State

KICKOFF_JITTER = 3.0  # uu; without it two players that never vary would play only five games


class RocketMatches(ABC):
    """What episodes and full games share: the state, its engine and the score."""

    def __init__(self, settings: RocketSettings, mode: str, count: int, seed: int) -> None:
        self.count = count
        self.teams = teams_of(mode)
        self.state = State.blank(count, self.teams)
        self._settings = settings
        self._rng = np.random.default_rng(seed)
        self._engine: Engine = (
            NativeEngine(self.state, settings.hitbox, seed)
            if choose_engine(settings.engine) == "native"
            else PythonEngine(self.state, settings.hitbox)
        )
        self._playing = np.ones(count, bool)
        self._score = np.zeros((count, 2), np.int64)
        self._watch = Stopwatch(count)
        self._goal = np.zeros(count, np.float32)  # held back until the next verdict
        self._contacts = np.zeros(count, np.float32)  # at the last verdict
        self._ticks = 0  # since the last verdict
        self._observed: dict[Observation, Floats] = {}

    @property
    def age(self) -> Ints:
        return self.state.tick.astype(np.int64)

    def observe(self, observation: Observation) -> Floats:
        """Built once for each state, however many players see it the same way."""
        if observation not in self._observed:
            self._observed[observation] = observation.build(self.state)
        return self._observed[observation]

    def control(self, seats: Ints, controls: Floats) -> None:
        self.state.cars.controls[np.divmod(seats, len(self.teams))] = controls

    def advance(self, ticks: int) -> None:
        self._engine.step(self._playing, ticks, self._settings.action_delay)
        self._observed.clear()
        self._ticks += ticks
        self.state.tick += ticks
        self.state.goal = 0
        y = self.state.ball.position[:, 1]
        crossed = (abs(y) > GOAL_LINE_Y) & self._playing
        self._goal[crossed] = np.sign(y[crossed])

    def load(self, which: Flags, rows: Floats) -> None:
        """Puts the chosen matches in new states."""
        self.state.data[which] = rows
        self._engine.load(which)
        self._observed.clear()
        self._contacts[which] = self.state.cars.contacts[which].sum(axis=1)

    def reset(self, which: Flags, steps: int) -> None:
        self._score[which] = 0
        self._watch.reset(which)
        self._playing |= which
        self.load(which, self._starts(np.count_nonzero(which), steps))

    def judge(self) -> Verdict:
        broken = ~np.isfinite(self.state.data).all(axis=1)
        if broken.any():  # whoever reads the state before the reset must not meet a NaN
            self.state.data[broken] = State.blank(1, self.teams).data
        self.state.goal = np.where(broken, 0, self._goal)
        self._goal[:] = 0
        self._score += self.state.goal[:, None] == [1, -1]
        contacts = self.state.cars.contacts.sum(axis=1)
        ticks, self._ticks = self._ticks, 0
        self._watch.run(ticks, contacts > self._contacts)
        self._contacts = contacts
        return self._verdict(ticks, broken)

    @abstractmethod
    def _starts(self, count: int, steps: int) -> Floats: ...

    @abstractmethod
    def _verdict(self, ticks: int, broken: Flags) -> Verdict: ...


class Episodes(RocketMatches):
    def __init__(self, settings: RocketSettings, mode: str, count: int, seed: int, steps: int):
        super().__init__(settings, mode, count, seed)
        self._dealer = Dealer(settings.starts, self.teams, self._rng)
        self.reset(self._playing, steps)

    def _starts(self, count: int, steps: int) -> Floats:
        return self._dealer.deal(count, steps)

    def _verdict(self, ticks: int, broken: Flags) -> Verdict:
        terminated = self.state.goal != 0
        truncated = cut_off(self._settings.endings, self._watch) & ~terminated & ~broken
        return Verdict(terminated, truncated, broken, self._score.copy())


class FullGames(RocketMatches):
    def __init__(self, settings: RocketSettings, mode: str, count: int, seed: int) -> None:
        super().__init__(settings, mode, count, seed)
        self._kickoffs = Dealer({"kickoff": 1.0}, self.teams, self._rng)
        self.clock = Clock(count, max(team_sizes(mode)))
        self.reset(self._playing, 0)

    def reset(self, which: Flags, steps: int) -> None:
        self.clock.reset(which)
        super().reset(which, steps)

    def _starts(self, count: int, steps: int) -> Floats:
        state = State(self._kickoffs.deal(count, steps), self.teams)
        spots = state.cars.position[..., :2]
        spots += self._rng.uniform(-KICKOFF_JITTER, KICKOFF_JITTER, spots.shape)
        return state.data

    def _verdict(self, ticks: int, broken: Flags) -> Verdict:
        over, kickoff = self.clock.run(ticks, self.state, self._score, self._watch.untouched)
        self._playing &= ~over
        kickoff = (kickoff | broken) & self._playing  # a failed play is simply taken again
        if kickoff.any():
            self.load(kickoff, self._starts(np.count_nonzero(kickoff), 0))
        never = np.zeros(self.count, bool)
        return Verdict(~self._playing, never, never, self._score.copy())
