"""The rewards and the statistics of drills, from the marks in `cars.drill`."""

from collections.abc import Mapping

import numpy as np

from scrim.arrays import Flags
from scrim.games.rocket.drills.drill import SUCCESS, number_of
from scrim.games.rocket.drills.settings import drill_options, load_drill
from scrim.games.rocket.parts import PartMaker
from scrim.games.rocket.reward_term import RewardTerm
from scrim.games.rocket.state import PerCar, State
from scrim.metrics import DIFFICULTY, DRILL_SHARE, DRILL_SUCCESS, MetricsAccumulator
from scrim.settings import value_at
from scrim.usercode.imports import unpinned
from scrim.usercode.parts import Weighted, options_of, weight_of

GOAL_WEIGHT = 10  # that the rewards of drills are sized for


def reward_scale(rewards: Mapping[str, Weighted], steps: int) -> float:
    """How much larger these rewards are than ones with the usual goal."""
    return max(value_at(weight_of(rewards.get("goal", 0.0)), steps), 0) / GOAL_WEIGHT or 1


class DrillPay:
    """For one drill in one batch."""

    def __init__(self, name: str, entry: Weighted, state: State, make_part: PartMaker) -> None:
        self.name, self.options = unpinned(name), options_of(entry)
        drill, options = load_drill(name, entry), drill_options(entry)
        self._number, self._rewards = number_of(name), drill.rewards
        self._fixed = options.difficulty if drill.graded and not options.start else 1.0
        self._terms = {
            key: RewardTerm(key, options_of(term), state, make_part)
            for key, term in drill.rewards.items()
            if key != SUCCESS
        }
        self.reset(state.read_only(), np.ones(len(state), bool))

    def reset(self, state: State, which: Flags) -> None:
        for term in self._terms.values():
            term.reset(state, which)

    def pay(self, state: State, seats: Flags, steps: int, stats: MetricsAccumulator) -> PerCar:
        """For the step that led to `state`."""
        trying, paid = state.previous.cars.drill == self._number, np.zeros(seats.shape, np.float32)
        in_drill = np.count_nonzero(seats[trying.any(axis=1)])
        stats.add(DRILL_SHARE + self.name, in_drill, np.count_nonzero(seats))
        if not trying.any():
            return paid
        succeeded = state.cars.drill == -self._number
        for key, entry in self._rewards.items():
            values = succeeded if key == SUCCESS else self._terms[key].pay(state, steps)
            paid += np.float32(value_at(weight_of(entry), steps)) * values
        if attempts := np.count_nonzero(ended := trying & seats & (state.cars.drill <= 0)):
            stats.add(DRILL_SUCCESS + self.name, np.count_nonzero(succeeded & ended), attempts)
            if self._fixed is not None:
                stats.add(DIFFICULTY + self.name, self._fixed, 1)
        return np.where(trying, paid, 0)
