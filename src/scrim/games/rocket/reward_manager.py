"""Rewards and statistics for one learner."""

import numpy as np

from scrim.arrays import Flags, Floats, Ints
from scrim.games.protocol import Dones
from scrim.games.reward_guard import RewardGuard, largest_weight, require_usable_weights
from scrim.games.rocket.parts import make_part, per_car
from scrim.games.rocket.rewards import TERMS
from scrim.games.rocket.settings import RocketSettings
from scrim.games.rocket.state import State
from scrim.games.rocket.stats import Statistics, record_pace
from scrim.metrics import MetricsAccumulator
from scrim.settings import value_at
from scrim.usercode.parts import options_of, weight_of


class RocketRewardManager:
    def __init__(self, settings: RocketSettings, state: State) -> None:
        self._settings = settings
        self._state = state
        self._previous = state.copy()
        self._statistics = Statistics(state) if settings.statistics else None
        self._terms = [
            make_part("reward", name, TERMS, options_of(entry))
            for name, entry in settings.rewards.items()
        ]
        self._own_statistics = [
            make_part("statistic", name, {}, {}) for name in settings.own_statistics
        ]
        require_usable_weights(settings.rewards)
        self._guard = RewardGuard(largest_weight(settings.rewards))
        self._schedule(0)
        self.reset(np.ones(len(state), bool))

    def compute(
        self, seats: Flags, dones: Dones | None, steps: int, stats: MetricsAccumulator
    ) -> Floats:
        if steps != self._steps:
            self._schedule(steps)
        state = self._state.since(self._previous)
        if dones is not None:
            state.over, state.ended = dones.over, dones.terminated
        count = np.count_nonzero(seats)
        total, terms = np.zeros(seats.shape, np.float32), {}
        for part, weight in zip(self._terms, self._weights, strict=True):
            terms[part.name] = term = per_car(part, state) * np.float32(weight)
            # Before sharing: the mean of a zero-sum reward is zero however good the players are.
            stats.add(f"reward/{part.name}", term[seats].sum(), count)
            total += term
        self._guard.check(total, terms, stats)
        record_pace(stats, state, seats, self._settings.tick_skip)
        if self._statistics:
            self._statistics.record(stats, state, seats, dones)
        for part in self._own_statistics:
            stats.add(f"game/{part.name}", per_car(part, state, True)[seats].sum(), count)
        self._previous.data[:] = self._state.data
        return total @ self._sharing

    def reset(self, which: Flags) -> None:
        self._previous.data[which] = self._state.data[which]
        if self._statistics:
            self._statistics.reset(which)
        for part in [*self._terms, *self._own_statistics]:
            if part.remembers:
                part.reset(self._state.read_only(), which)

    def _schedule(self, steps: int) -> None:
        settings = self._settings
        self._steps = steps
        self._weights = [value_at(weight_of(entry), steps) for entry in settings.rewards.values()]
        team_spirit = value_at(settings.team_spirit, steps)
        self._sharing = sharing_matrix(self._state.teams, team_spirit, settings.zero_sum)


def sharing_matrix(teams: Ints, team_spirit: float, zero_sum: float) -> Floats:
    """(cars, cars) S, such that `rewards @ S` gives each car

    (1 − team_spirit) × its own + team_spirit × its team's mean − zero_sum × the opponents' mean.
    """
    same = teams[:, None] == teams
    team_mean = same / same.sum(axis=0)
    opponents_mean = ~same / np.maximum((~same).sum(axis=0), 1)
    own = np.eye(len(teams))
    matrix = (1 - team_spirit) * own + team_spirit * team_mean - zero_sum * opponents_mean
    return np.asarray(matrix, np.float32)
