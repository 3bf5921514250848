"""Many copies of an environment, as one batched game whose agents come and go."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from scrim.arrays import Array, Flags, Floats
from scrim.games.adapters.env_spec import EnvSpec, seed_everything
from scrim.games.adapters.environments import ByAgent, wrap
from scrim.games.adapters.spaces import read_observation


class VectorEnv:
    def __init__(
        self, make: Callable[[], Any], spec: EnvSpec, count: int, rng: np.random.Generator
    ):
        seed_everything(int(rng.integers(2**63)))
        self._spec = spec
        self._rng = rng
        self._envs = [wrap(make()) for _ in range(count)]
        self._seats: list[dict[Hashable, int]] = [{} for _ in range(count)]
        self._size = spec.observation_space.size
        self._flat = [(self._size,)] == list(spec.observation_space.shapes.values())
        self._observations: Array = np.zeros(
            (count, len(spec.teams), self._size), spec.observation_space.dtype
        )
        self.present = np.zeros((count, len(spec.teams)), bool)
        self.score = np.zeros((count, 2), np.int64) if self._has_score() else None

    def reset(self, which: Flags) -> None:
        for match in np.flatnonzero(which).tolist():
            self._seats[match].clear()
            self.present[match] = False
            self._see(match, self._envs[match].reset(int(self._rng.integers(2**31))))

    def observe(self) -> dict[str, Floats]:
        return self._spec.observation_space.split(self._observations)

    def step(self, actions: Array) -> tuple[Floats, Flags, Flags]:
        rewards = np.zeros(self.present.shape, np.float32)
        ended, cut_off = np.zeros((2, *self.present.shape), bool)
        for match, (env, seats) in enumerate(zip(self._envs, self._seats, strict=True)):
            acting = {a: self._spec.convert(actions[match, seat]) for a, seat in seats.items()}
            observations, earned, ends, cuts = env.step(acting)
            # Newcomers are seated first, so that none takes a seat whose last sight is needed.
            self._see(
                match,
                {
                    a: o
                    for a, o in observations.items()
                    if a in seats or not (ends.get(a) or cuts.get(a))
                },
            )
            for agent in acting:
                seat = seats[agent]
                rewards[match, seat] = earned.get(agent, 0)
                ended[match, seat] = gone = bool(ends.get(agent) or agent not in observations)
                cut_off[match, seat] = stopped = bool(cuts.get(agent)) and not gone
                if gone or stopped:
                    self.present[match, seats.pop(agent)] = False
            if not seats and self.score is not None:
                self.score[match] = np.asarray(env.score())
        return rewards, ended, cut_off

    def _has_score(self) -> bool:
        self._envs[0].reset(0)
        return self._envs[0].score() is not None

    def _see(self, match: int, observations: ByAgent) -> None:
        env, seats, spec = self._envs[match], self._seats[match], self._spec
        for agent, observation in observations.items():
            if agent not in seats:
                seats[agent] = self._free_seat(match, spec.side(env, agent))
            plain = self._flat and getattr(observation, "shape", None) == (self._size,)
            if not (plain and observation.dtype.kind == "f"):
                parts = read_observation(observation, env.observation_space(agent))
                observation = spec.observation_space.join(parts, 0)
            self._observations[match, seats[agent]] = observation

    def _free_seat(self, match: int, side: int) -> int:
        for seat, team in enumerate(self._spec.teams):
            if team == side and not self.present[match, seat]:
                self.present[match, seat] = True
                return seat
        raise ValueError(
            f"a side has more than the {self._spec.teams.count(side)} agents that were seen at "
            "the start. Set game.team_size to the most that it can have"
        )
