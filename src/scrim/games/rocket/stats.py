"""Statistics of play, over a learner's own seats."""

import numpy as np

from scrim.base.arrays import Flags
from scrim.base.tally import Tally
from scrim.games.protocol import Verdict
from scrim.games.rocket.field import TICKS_PER_SECOND
from scrim.games.rocket.state import State


def tally_step(
    tally: Tally, state: State, seats: Flags, verdict: Verdict | None, ticks: int
) -> None:
    """Adds the `ticks` that led to `state`."""
    minutes = ticks / TICKS_PER_SECOND / 60
    touches = np.count_nonzero(state.touched & seats)
    tally.add("game/touches_per_minute", touches, np.count_nonzero(seats) * minutes)
    matches = seats.any(axis=1)
    goals = np.count_nonzero(state.goal[matches])
    tally.add("game/goals_per_minute", goals, np.count_nonzero(matches) * minutes)
