"""An observation for attention: the car's own view, and a row for each other car."""

from typing import Literal

import numpy as np

from scrim.arrays import Floats
from scrim.games.rocket.modes import MAX_TEAM_SIZE
from scrim.games.rocket.observations.relative import OTHER_SIZE, OWN_SIZE, RelativeObservation
from scrim.games.rocket.state import State
from scrim.settings import Settings

SLOTS = 2 * MAX_TEAM_SIZE - 1
IS_OPPONENT = np.arange(SLOTS) >= MAX_TEAM_SIZE - 1


class EntityObservation(Settings):
    name: Literal["entities"] = "entities"
    """"entities" has what "relative" has, as the named arrays that attention takes."""

    def fits(self, blue: int, orange: int) -> bool:
        return True

    def build(self, state: State) -> dict[str, Floats]:
        seen = RelativeObservation(team_size=MAX_TEAM_SIZE).build(state)
        others = seen[..., OWN_SIZE:].reshape(*seen.shape[:2], SLOTS, OTHER_SIZE)
        sizes = np.bincount(state.teams, minlength=2)
        rank = np.arange(SLOTS) - IS_OPPONENT * (MAX_TEAM_SIZE - 1)
        filled = np.where(IS_OPPONENT, sizes[1 - state.teams, None], sizes[state.teams, None] - 1)
        present = np.broadcast_to(rank < filled, others.shape[:3]).astype(np.float32)
        entities = np.concatenate([others, (present * IS_OPPONENT)[..., None]], axis=-1)
        return {"self": seen[..., :OWN_SIZE], "entities": entities, "present": present}
