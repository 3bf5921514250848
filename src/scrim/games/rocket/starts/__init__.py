"""Starts: each places the ball and the cars of a batch of blank matches."""

from collections.abc import Callable

import numpy as np

from scrim.games.rocket.starts.kickoff import kickoff
from scrim.games.rocket.starts.scattered import near_ball, random
from scrim.games.rocket.state import State

STARTS: dict[str, Callable[[State, np.random.Generator], None]] = {
    start.__name__: start for start in (kickoff, random, near_ball)
}
