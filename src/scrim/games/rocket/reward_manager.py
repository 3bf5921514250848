"""Rewards and statistics for one learner."""

from functools import partial
from typing import Any

import numpy as np

from scrim.arrays import Flags, Floats, Ints
from scrim.games.protocol import Dones
from scrim.games.reward_guard import RewardGuard, largest_weight, require_usable_weights
from scrim.games.rocket.drills.pay import DrillPay, reward_scale
from scrim.games.rocket.parts import PartMaker, make_part, per_car
from scrim.games.rocket.reward_term import RewardTerm
from scrim.games.rocket.settings import RocketSettings
from scrim.games.rocket.snapshot import StateSnapshot
from scrim.games.rocket.state import State
from scrim.games.rocket.stats import EpisodeTally, Statistics, by_seat, record_pace, sums_over
from scrim.metrics import DRILL_REWARD, MetricsAccumulator
from scrim.settings import value_at
from scrim.usercode.parts import Part, Weighted, options_of, weight_of


class RocketRewardManager:
    def __init__(
        self, settings: RocketSettings, state: State, make_part: PartMaker = make_part
    ) -> None:
        self._state = state
        self._make_part = make_part
        self._previous = StateSnapshot(state)
        self._statistics: Statistics | None = None
        self._terms: dict[str, RewardTerm] = {}
        self._own_statistics: dict[str, Part] = {}
        self._drills: dict[str, DrillPay] = {}
        self._began_as_drill = np.zeros(len(state), bool)  # those have their own charts
        self._tally = EpisodeTally(state)
        self._largest_weight = -1.0
        self.configure(settings)

    def configure(self, settings: RocketSettings) -> None:
        """Takes new settings, even in mid-episode. A part that is unchanged keeps its memory."""
        require_usable_weights(settings.rewards)
        entries = dict(settings.rewards)
        if settings.success:  # a term with no weight, unless it is a reward too
            entries.setdefault(settings.success, 0.0)
        self._terms = {name: self._term(name, options_of(entry)) for name, entry in entries.items()}
        self._drills = {name: self._drill(name, entry) for name, entry in settings.drills.items()}
        self._own_statistics = {name: self._statistic(name) for name in settings.own_statistics}
        self._statistics = (
            (self._statistics or Statistics(self._state)) if settings.statistics else None
        )
        if (largest := largest_weight(settings.rewards)) > self._largest_weight:
            self._largest_weight, self._guard = largest, RewardGuard(largest)
        self._settings, self._steps = settings, -1

    def compute(
        self, seats: Flags, dones: Dones | None, steps: int, stats: MetricsAccumulator
    ) -> Floats:
        if steps != self._steps:
            self._schedule(steps)
        state = StateSnapshot(self._state, self._previous)
        if dones is not None:
            state.over, state.ended = dones.over, dones.terminated
        count = np.count_nonzero(seats)
        values = [term.pay(state, steps) for term in self._terms.values()]
        paid = by_seat(values[: len(self._weights)], seats)  # success may be unpaid
        paid *= self._weights[:, None, None]
        total, terms = paid.sum(axis=0), dict(zip(self._names, paid, strict=True))
        # Before sharing: a zero-sum reward's mean is zero however good the players are.
        for name, earned in zip(terms, sums_over(seats, paid), strict=True):
            stats.add(f"reward/{name}", earned, count)
        self._guard.check(total, terms, stats)
        drilled = self._drill_rewards(state, seats, steps, stats)
        success = self._terms.get(self._settings.success)
        succeeded = success.values if success else None
        if self._drills:  # the mark is gone by the time that an attempt is cut off
            self._began_as_drill |= (state.previous.cars.drill > 0).any(axis=1)
        counted = seats & ~self._began_as_drill[:, None]
        self._tally.record(stats, total, succeeded, counted, dones)
        record_pace(stats, state, seats, self._settings.tick_skip)
        if self._statistics:
            self._statistics.record(stats, state, seats, counted)
        for part in self._own_statistics.values():
            stats.add(f"game/{part.name}", per_car(part, state, True)[seats].sum(), count)
        self._previous = state
        shared: Floats = total @ self._sharing + drilled  # nobody shares those
        for name, correction in self._corrections.items():
            shared += terms[name] @ correction
        return shared

    def reset(self, which: Flags) -> None:
        self._previous.restart(self._state, which)
        self._tally.reset(which)
        self._began_as_drill[which] = False
        if self._statistics:
            self._statistics.reset(which)
        shown = self._state.read_only()
        for term in self._terms.values():
            term.reset(shown, which)
        for part in self._own_statistics.values():
            part.reset(shown, which)
        for drill in self._drills.values():
            drill.reset(shown, which)

    def _drill_rewards(
        self, state: State, seats: Flags, steps: int, stats: MetricsAccumulator
    ) -> Floats | float:
        total: Floats | float = 0.0
        for drill in self._drills.values():
            paid = drill.pay(state, seats, steps, stats) * self._drill_scale
            stats.add(DRILL_REWARD + drill.name, paid[seats].sum(), np.count_nonzero(seats))
            total = total + paid
        return total

    def _drill(self, name: str, entry: Weighted) -> DrillPay:
        if name in self._drills and self._drills[name].options == options_of(entry):
            return self._drills[name]
        return DrillPay(name, entry, self._state, self._make_part)

    def _term(self, name: str, options: dict[str, Any]) -> RewardTerm:
        if name in self._terms and self._terms[name].options == options:
            return self._terms[name]
        term = RewardTerm(name, options, self._state, self._make_part)
        term.reset(self._state.read_only(), np.ones(len(self._state), bool))
        return term

    def _statistic(self, name: str) -> Part:
        if name in self._own_statistics:
            return self._own_statistics[name]
        part = self._make_part("statistic", name, {}, {})
        part.reset(self._state.read_only(), np.ones(len(self._state), bool))
        return part

    def _schedule(self, steps: int) -> None:
        settings = self._settings
        self._steps = steps
        self._names = [self._terms[name].part.name for name in settings.rewards]
        weights = [value_at(weight_of(entry), steps) for entry in settings.rewards.values()]
        self._weights = np.array(weights, np.float32)
        self._drill_scale = reward_scale(settings.rewards, steps)
        sharing = partial(sharing_matrix, self._state.teams, value_at(settings.team_spirit, steps))
        self._sharing = sharing(settings.zero_sum)
        self._corrections = {
            term.part.name: sharing(term.shaping.zero_sum) - self._sharing
            for term in self._terms.values()
            if term.shaping.zero_sum is not None
        }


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
