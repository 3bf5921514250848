"""A user's scripted bot, checked at every call."""

import numpy as np

from scrim.arrays import Flags, Floats
from scrim.errors import UserError
from scrim.games.rocket.bots.scripted import TICK_SKIP, Scripted
from scrim.games.rocket.field import HITBOXES, REAL_DELAY
from scrim.games.rocket.matches import RocketMatches
from scrim.games.rocket.state import State
from scrim.settings import chosen
from scrim.usercode.imports import user_code_errors
from scrim.usercode.script import Script


class OwnBot(Scripted):
    """`module:name` is a function of the state, or a class whose instances are."""

    def __init__(self, reference: str) -> None:
        self._script = Script(reference)
        tick_skip = getattr(self._script.instance, "tick_skip", TICK_SKIP)
        if not (isinstance(tick_skip, int) and 1 <= tick_skip <= 120):
            raise UserError(f"{reference}: tick_skip must be from 1 to 120, not {tick_skip!r}.")
        delay = getattr(self._script.instance, "action_delay", REAL_DELAY)
        if not (isinstance(delay, int) and 0 <= delay <= tick_skip):
            raise UserError(
                f"{reference}: action_delay must be from 0 to its tick_skip, {tick_skip}, "
                f"not {delay!r}."
            )
        hitbox = getattr(self._script.instance, "hitbox", None)
        hitbox = None if hitbox is None else chosen(f"{reference}: hitbox", str(hitbox), HITBOXES)
        super().__init__(self._checked, tick_skip, delay, hitbox)

    def reset(self, matches: RocketMatches, which: Flags) -> None:
        if self._script.remembers:
            self._script.reset(matches, matches.state.copy(), which)

    def _checked(self, state: State) -> Floats:
        reference = self._script.reference
        with user_code_errors(reference):  # on a copy, so that a slip cannot change the match
            controls = np.asarray(self._script.instance(state.copy()), np.float32)
        if controls.shape != state.cars.controls.shape:
            raise UserError(
                f"{reference} must give controls of shape (matches, cars, 8), here "
                f"{state.cars.controls.shape}, but gave {controls.shape}."
            )
        if not np.isfinite(controls).all() and np.isfinite(state.data).all():
            raise UserError(f"{reference} gave controls that are NaN or infinite.")
        return controls.clip(-1, 1)
