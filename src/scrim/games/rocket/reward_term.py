"""One entry of `game.rewards`: its part, and what is done to that part's values alone."""

import inspect
from typing import Any

import numpy as np
from pydantic import ValidationError, field_validator

from scrim.arrays import Flags
from scrim.errors import UserError
from scrim.games.rocket.parts import PartMaker, per_car
from scrim.games.rocket.rewards import TERMS
from scrim.games.rocket.state import PerCar, State
from scrim.settings import Schedule, Settings, Share, levels, value_at
from scrim.usercode.imports import unpinned
from scrim.usercode.parts import find


class Shaping(Settings):
    """The keys that any term's table may have."""

    zero_sum: Share | None = None  # in place of game.zero_sum
    potential: bool = False
    potential_gamma: Schedule | None = None

    @field_validator("zero_sum", mode="before")
    @classmethod
    def _true_is_one(cls, value: object) -> object:
        return float(value) if isinstance(value, bool) else value


class RewardTerm:
    def __init__(
        self, name: str, options: dict[str, Any], state: State, make_part: PartMaker
    ) -> None:
        self.options = options
        keys = Shaping.model_fields.keys() & options.keys()
        if keys and callable(found := find(name, TERMS)):
            keys -= inspect.signature(found).parameters.keys()  # a part's own option stays its own
        self.shaping = _checked(name, {key: options[key] for key in keys})
        own = {key: value for key, value in options.items() if key not in keys}
        self.part = make_part("reward", name, TERMS, own)
        self.values: PerCar = np.zeros_like(state.cars.boost)  # the part's, at the last step
        self._fresh = np.ones(len(state), bool)

    def reset(self, state: State, which: Flags) -> None:
        self._fresh |= which
        self.part.reset(state, which)

    def pay(self, state: State, steps: int) -> PerCar:
        before, self.values = self.values, per_car(self.part, state)
        if not self.shaping.potential:
            return self.values
        self.values = now = self.values.astype(np.float32)  # a copy: it may be a view of the state
        # Asking a part about the start itself would disturb its memory.
        before = np.where(self._fresh[:, None], now, before)
        self._fresh[:] = False
        if (gamma := self.shaping.potential_gamma) is not None:
            now = np.where(state.ended[:, None], 0, now * np.float32(value_at(gamma, steps)))
        return now - before


def _checked(name: str, table: dict[str, Any]) -> Shaping:
    where = f"game.rewards.{unpinned(name)}"
    try:
        shaping = Shaping.model_validate(table)
    except ValidationError as error:
        key = str(error.errors()[0]["loc"][0])
        due = "true or false" if key == "potential" else "a number from 0 to 1"
        raise UserError(f"{where}.{key}: expected {due}, not {table[key]!r:.60}.") from error
    gamma = shaping.potential_gamma
    if gamma is not None and (max(levels(gamma)) > 1 or not shaping.potential):
        raise UserError(f"{where}.potential_gamma must be at most 1, and needs potential = true.")
    return shaping
