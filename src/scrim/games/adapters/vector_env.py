"""Many copies of an environment, as one batched game whose agents come and go."""

from collections.abc import Callable, Hashable

import numpy as np

from scrim.arrays import Array, Flags, Floats
from scrim.games.adapters.env_spec import EnvSpec, seed_everything
from scrim.games.adapters.environment import ByAgent, Environment


class VectorEnv:
    def __init__(
        self, make: Callable[[], Environment], spec: EnvSpec, count: int, rng: np.random.Generator
    ):
        seed_everything(int(rng.integers(2**63)))
        self._spec = spec
        self._rng = rng
        self._envs = [make() for _ in range(count)]
        seed_everything(int(rng.integers(2**63)))  # as a script may have set a seed of its own
        self._seats: list[dict[Hashable, int]] = [{} for _ in range(count)]
        self._space = space = spec.roles.observation_space
        self._observations: Array = np.zeros((count, len(spec.teams), space.size), space.dtype)
        self.present = np.zeros((count, len(spec.teams)), bool)
        self.score = np.zeros((count, 2), np.int64) if self._has_score() else None

    def reset(self, which: Flags) -> None:
        for match in np.flatnonzero(which).tolist():
            self._seats[match].clear()
            self.present[match] = False
            self._see(match, self._envs[match].reset(int(self._rng.integers(2**31))))

    def observe(self) -> dict[str, Floats]:
        return self._space.split(self._observations)

    def step(self, actions: Array) -> tuple[Floats, Flags, Flags]:
        rewards = np.zeros(self.present.shape, np.float32)
        ended, cut_off = np.zeros((2, *self.present.shape), bool)
        action = self._spec.roles.action
        chosen = [
            {agent: action(agent, own[seat]) for agent, seat in seats.items()}
            for own, seats in zip(actions, self._seats, strict=True)
        ]
        stages = [env.stages(acting) for env, acting in zip(self._envs, chosen, strict=True)]
        *_, results = zip(*stages, strict=True)
        for match, (seen, earned, ends, cuts) in enumerate(results):
            seats, acting = self._seats[match], chosen[match]
            if seen.keys() != seats.keys():
                seen = {
                    a: o for a, o in seen.items() if a in seats or not (ends.get(a) or cuts.get(a))
                }
            # Newcomers are seated first, so that none takes a seat whose last sight is needed.
            self._see(match, seen)
            for agent in acting:
                rewards[match, seats[agent]] = earned.get(agent, 0)
                if (gone := ends.get(agent) or agent not in seen) or cuts.get(agent):
                    (ended if gone else cut_off)[match, seats[agent]] = True
                    self.present[match, seats.pop(agent)] = False
            if not seats and self.score is not None:
                self.score[match] = np.asarray(self._envs[match].score())
        return rewards, ended, cut_off

    def _has_score(self) -> bool:
        self._envs[0].reset(0)
        return self._envs[0].score() is not None

    def _see(self, match: int, observations: ByAgent) -> None:
        env, seats, spec = self._envs[match], self._seats[match], self._spec
        for agent, observation in observations.items():
            if agent not in seats:
                seats[agent] = self._free_seat(match, spec.sides.side(env, agent))
            self._observations[match, seats[agent]] = spec.roles.vector(env, agent, observation)

    def _free_seat(self, match: int, side: int) -> int:
        for seat, team in enumerate(self._spec.teams):
            if team == side and not self.present[match, seat]:
                self.present[match, seat] = True
                return seat
        raise ValueError(
            f"a side has more than the {self._spec.teams.count(side)} agents that were seen at "
            "the start. Set game.team_size to the most that it can have"
        )
