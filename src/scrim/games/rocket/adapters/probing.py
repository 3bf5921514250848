"""What a parser's actions mean, found by asking it."""

from collections.abc import Callable

import numpy as np

from scrim.arrays import Array, Floats
from scrim.games.rocket.adapters.batch import PlayerSettings, RLGymBatch
from scrim.games.rocket.modes import teams_of
from scrim.games.rocket.state import State
from scrim.games.spaces import ActionSpace


def parsed_table(settings: PlayerSettings, actions: Array) -> Floats:
    """(actions, 8), for a car on the ground with boost, as the first action of an episode."""
    state = State.blank(1, teams_of(next(iter(settings.modes))))
    state.cars.position[..., 0] = 300 * np.arange(len(state.teams))
    state.cars.position[..., 1] = -3000 * state.attack
    state.cars.boost, state.cars.hitbox = 50, 0
    matches, every, rows = RLGymBatch(settings, state), np.ones(1, bool), []
    for action in actions:
        matches.begin(state, every)
        for _ in range(2):  # a parser may hold the first back
            (plan,) = matches.parse(np.array([[action] * len(state.teams)]), every)
        rows.append(plan[0, -1])
    return np.array(rows, np.float32).reshape(-1, 8)


def guessed_actions(space: ActionSpace, table: Callable[[], Floats], controls: Floats) -> Array:
    """A parser takes an action for every car, and others drive some, with these `controls`.

    A builder may show them as the last actions, and so a teacher sees what its student did.
    """
    if space.shape:
        return np.zeros((len(controls), *space.shape), space.dtype)
    rows = table()
    return np.asarray(((rows**2).sum(axis=1) - 2 * controls @ rows.T).argmin(axis=1))
