"""A user's scripted bot, checked at every call."""

import numpy as np

from scrim.arrays import Floats
from scrim.errors import UserError
from scrim.games.rocket.bots.scripted import TICK_SKIP, Scripted
from scrim.games.rocket.field import REAL_DELAY
from scrim.games.rocket.state import State
from scrim.usercode.imports import load_script, user_code_errors


def own_bot(reference: str) -> Scripted:
    """`module:name` is a function of the state, or a class whose instances are."""
    drive = load_script(reference)
    tick_skip = getattr(drive, "tick_skip", TICK_SKIP)
    if not (isinstance(tick_skip, int) and 1 <= tick_skip <= 120):
        raise UserError(f"{reference}: tick_skip must be from 1 to 120, not {tick_skip!r}.")
    delay = getattr(drive, "action_delay", REAL_DELAY)
    if not (isinstance(delay, int) and 0 <= delay <= tick_skip):
        raise UserError(
            f"{reference}: action_delay must be from 0 to its tick_skip, {tick_skip}, "
            f"not {delay!r}."
        )

    def checked(state: State) -> Floats:
        with user_code_errors(reference):  # on a copy, so that a slip cannot change the match
            controls = np.asarray(drive(state.copy()), np.float32)
        if controls.shape != state.cars.controls.shape:
            raise UserError(
                f"{reference} must give controls of shape (matches, cars, 8), here "
                f"{state.cars.controls.shape}, but gave {controls.shape}."
            )
        if not np.isfinite(controls).all() and np.isfinite(state.data).all():
            raise UserError(f"{reference} gave controls that are NaN or infinite.")
        return controls.clip(-1, 1)

    return Scripted(checked, tick_skip, delay)
