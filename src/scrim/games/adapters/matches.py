"""An adapter's batched game, as matches. Whatever it gives is checked."""

import time
from typing import Any

import numpy as np

from scrim.arrays import Array, Flags, Floats, Ints
from scrim.games.protocol import Dones
from scrim.games.reward_guard import RewardGuard
from scrim.games.spaces import ActionSpace, ObservationSpace, named
from scrim.metrics import MetricsAccumulator
from scrim.usercode.imports import user_code_errors
from scrim.usercode.parts import reading

LONGEST_GAME = 100_000  # steps, after which a rated game is scored as it stands
MOST_FAILURES = 3  # steps in a row in which the same match gives NaN


class AdapterMatches:
    def __init__(
        self,
        name: str,
        batch: Any,
        count: int,
        teams: Ints,
        observation_space: ObservationSpace,
        actions: ActionSpace,
    ) -> None:
        self.count = count
        self.teams = teams
        self.age: Ints = np.zeros(count, np.int64)
        self.actions: Array = np.zeros((count, len(teams), *actions.shape), actions.dtype)
        self.rewards: Floats = np.zeros((count, len(teams)), np.float32)
        self.returns = self.rewards.copy()
        self._label = f"game {name}"
        self._batch = batch
        self._observation_space = observation_space
        self._failures = np.zeros(count, np.int64)
        self.reset(np.ones(count, bool), 0)
        if not np.isfinite(self.observations).all():
            with user_code_errors(f"The {self._label}"):
                raise ValueError("its first observations hold NaN or infinity")

    @property
    def present(self) -> Flags | None:
        return getattr(self._batch, "present", None)

    def reset(self, which: Flags, steps: int) -> None:
        self.age[which] = self.returns[which] = 0
        with user_code_errors(f"The {self._label}"):
            self._batch.reset(which)
            self._observe()

    def step(self, ticks: int) -> None:
        started = time.perf_counter()
        with user_code_errors(f"The {self._label}"):
            rewards, ended, cut_off = self._batch.step(self.actions.copy())
            self.rewards = self._each_seat("rewards", rewards, np.float32)
            self._ended = self._each_seat("endings", ended, bool)
            self._cut_off = self._each_seat("cut-offs", cut_off, bool) & ~self._ended
            self._observe()
            sound = np.isfinite(self.observations).all(axis=2) & np.isfinite(self.rewards)
            self._failures = np.where(sound.all(axis=1), 0, self._failures + 1)
            if self._failures.max() >= MOST_FAILURES:
                raise ValueError("its rewards or observations keep holding NaN or infinity")
        self.age += 1
        self.returns += self.rewards
        reading(self._label).seconds += time.perf_counter() - started
        reading(self._label).see(self.rewards)

    def check_done(self) -> Dones:
        broken, present = self._failures > 0, self.present
        stopped = self._ended | self._cut_off
        over = (stopped.all(axis=1) if present is None else ~present.any(axis=1)) & ~broken
        terminated = over & self._ended.any(axis=1)
        score = getattr(self._batch, "score", None)
        if score is None:  # the side with the higher reward a seat wins
            means = [
                self.returns[:, self.teams == side].sum(axis=1) / max((self.teams == side).sum(), 1)
                for side in (0, 1)
            ]
            score = np.stack([means[0] > means[1], means[1] > means[0]], axis=1)
        seats = self._ended, self._cut_off
        return Dones(terminated, over & ~terminated, broken, np.array(score, np.int64), seats)

    def _observe(self) -> None:
        parts = named(self._batch.observe())
        if any(part.shape[:2] != self.rewards.shape for part in parts.values()):
            shapes = [part.shape for part in parts.values()]
            raise ValueError(f"observe gave {shapes}, where {self.rewards.shape} comes first")
        self.observations: Floats = self._observation_space.join(parts, 2).copy()

    def _each_seat(self, what: str, values: Any, kind: Any) -> Array:
        array, shape = np.asarray(values, kind), self.rewards.shape
        if array.shape not in (shape, shape[:1], ()):
            raise ValueError(f"its {what} have shape {array.shape}, not {shape} or {shape[:1]}")
        return np.broadcast_to(array[:, None] if array.ndim == 1 else array, shape)


class AdapterFullGames(AdapterMatches):
    """Each game is one episode. One that is over keeps its result, whatever is played on."""

    _final: Dones | None = None

    def check_done(self) -> Dones:
        dones, never = super().check_done(), np.zeros(self.count, bool)
        final = self._final or Dones(never, never, never, dones.score)
        again = dones.over | (self.age >= LONGEST_GAME)
        score = np.where(final.over[:, None], final.score, dones.score)
        self._final = Dones(final.over | (again & ~dones.broken), never, never, score)
        if again.any():
            self.reset(again, 0)
        return self._final


class AdapterRewardManager:
    def __init__(self, matches: AdapterMatches) -> None:
        self._matches = matches
        self._played = np.zeros(matches.rewards.shape, bool)
        self._guard = RewardGuard()

    def compute(
        self, seats: Flags, dones: Dones | None, steps: int, stats: MetricsAccumulator
    ) -> Floats:
        matches = self._matches
        self._played |= seats
        stats.add("reward/env", matches.rewards[seats].sum(), np.count_nonzero(seats))
        if dones is None or not dones.broken.any():
            self._guard.check(matches.rewards, {"env": matches.rewards}, stats)
        if dones is not None and dones.over.any():
            done = self._played & (dones.over & ~dones.broken)[:, None]
            episodes = done.any(axis=1)
            stats.add_spread("game/episode_reward", matches.returns[done])
            stats.add("game/episode_steps", matches.age[episodes].sum(), np.count_nonzero(episodes))
        return matches.rewards

    def reset(self, which: Flags) -> None:
        self._played[which] = False
