"""Rewards and statistics for one learner."""

import numpy as np

from scrim.base.arrays import Flags, Floats
from scrim.base.settings import value_at
from scrim.base.tally import Tally
from scrim.games.protocol import Verdict
from scrim.games.rocket.rewards.sharing import sharing_matrix
from scrim.games.rocket.rewards.terms import TERMS
from scrim.games.rocket.settings import RocketSettings
from scrim.games.rocket.state import State
from scrim.games.rocket.stats import Statistics, tally_pace


class RocketCoach:
    def __init__(self, settings: RocketSettings, state: State) -> None:
        self._settings = settings
        self._state = state
        self._previous = state.copy()
        self._statistics = Statistics(state) if settings.statistics else None
        self._schedule(0)

    def review(self, seats: Flags, verdict: Verdict | None, steps: int, tally: Tally) -> Floats:
        if steps != self._steps:
            self._schedule(steps)
        state = self._state.since(self._previous)
        count = np.count_nonzero(seats)
        total = np.zeros(seats.shape, np.float32)
        for name, weight in self._weights.items():
            term = TERMS[name](state) * weight
            # Before sharing: the mean of a zero-sum reward is zero however good the players are.
            tally.add(f"reward/{name}", term[seats].sum(), count)
            total += term
        tally_pace(tally, state, seats, self._settings.tick_skip)
        if self._statistics:
            self._statistics.review(tally, state, seats, verdict)
        self._previous.data[:] = self._state.data
        return total @ self._sharing

    def restart(self, which: Flags) -> None:
        self._previous.data[which] = self._state.data[which]
        if self._statistics:
            self._statistics.restart(which)

    def _schedule(self, steps: int) -> None:
        settings = self._settings
        self._steps = steps
        self._weights = {name: value_at(w, steps) for name, w in settings.rewards.items()}
        team_spirit = value_at(settings.team_spirit, steps)
        self._sharing = sharing_matrix(self._state.teams, team_spirit, settings.zero_sum)
