"""The extra `rotation`: whose turn it is in a team.

A network can work that out from where the cars are, but goals come too seldom to teach it soon.
"""

import numpy as np

from scrim.arrays import Floats
from scrim.games.rocket.field import ORANGE_GOAL
from scrim.games.rocket.state import State
from scrim.games.rocket.vectors import norm, unit

LEAD_SECONDS = 0.2  # where bodies are heading counts, and not only where they are
WRONG_SIDE = 0.75  # each uu that a car is past the ball counts this much more
AWAY = 1e5  # uu, for a car that is demolished
CLOSE = 600.0  # uu
# A trained bot's weights for a new input begin at 0 and move slowly. A large input is heard sooner.
GAIN = 3.0
ROTATION_SIGNS = [1] * 6 + [1, -1] * 3


def rotation(state: State) -> Floats:
    """Whether the car has a team-mate; how many are better placed for the ball, and by how far;
    whether one is further back; and whether an opponent is back behind the first. Then three ways
    from its seat: to its goal and to the ball, unless it is first, and to team-mates near by.
    All are 0 for a car that plays alone."""
    cars, same = state.cars, state.teams[:, None] == state.teams
    mates = same & ~np.eye(len(same), dtype=bool)
    result = np.zeros((*cars.boost.shape, len(ROTATION_SIGNS)), np.float32)
    if not mates.any():
        return result
    away = np.float32(AWAY) * cars.demolished
    past = np.maximum(-state.to_ball[..., 1] * state.attack, 0)
    soon = state.to_ball + LEAD_SECONDS * (state.ball.velocity[:, None] - cars.velocity)
    way = norm(soon) + WRONG_SIDE * past + away
    to_goal = -ORANGE_GOAL * [0, 1, 0] * state.attack[:, None] - cars.position
    depth = norm(to_goal) + away

    def leads(values: Floats) -> Floats:
        """(matches, cars, cars): by how much each team-mate has less."""
        return np.where(mates, values[:, :, None] - values[:, None], np.float32(-AWAY))

    ahead = leads(way)
    better, gap = _step(ahead, 300).sum(axis=2), ahead.max(axis=2)
    second, covered = np.minimum(better, 1), _step(leads(depth).max(axis=2), 600)
    keeping = second * _step(norm(to_goal - state.to_ball) - depth, 600)
    kept = (keeping[:, None] * ~same).max(axis=2)
    numbers = [np.full_like(gap, 0.5), second, better - second, (gap / 1500).clip(0, 1), covered]
    result[..., :6] = np.stack([*numbers, kept], axis=-1)

    offsets = cars.position[:, None] - cars.position[:, :, None]
    nearness = mates * np.exp(-(norm(offsets) + away[:, None]) / CLOSE)
    crowd = 2 * (unit(offsets) * nearness[..., None]).sum(axis=2)
    ways = [*(unit(line) * second[..., None] for line in (to_goal, state.to_ball)), crowd]
    seen = np.stack(ways, axis=2) @ cars.axes[..., :2, :].swapaxes(-1, -2)
    result[..., 6:] = seen.reshape(*gap.shape, 6)
    result *= (GAIN * (mates.any(axis=1) & ~cars.demolished))[..., None]
    return result


def _step(values: Floats, width: float) -> Floats:
    """From 0 to 1 across this width around 0."""
    return np.clip(values / width + 0.5, 0, 1)
