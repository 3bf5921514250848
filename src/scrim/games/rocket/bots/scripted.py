"""Scripted players: a function from the state to every car's controls."""

from collections.abc import Callable

import numpy as np

from scrim.arrays import Floats, Ints
from scrim.games.rocket.actions import table_90
from scrim.games.rocket.field import REAL_DELAY
from scrim.games.rocket.matches import RocketMatches
from scrim.games.rocket.state import State
from scrim.games.rocket.vectors import dot

TICK_SKIP = 8


class Scripted:
    def __init__(
        self,
        drive: Callable[[State], Floats],
        tick_skip: int = TICK_SKIP,
        action_delay: int = REAL_DELAY,
        hitbox: str | None = "octane",
    ) -> None:
        """With no `hitbox`, it drives that of the match's settings."""
        self.hitbox = hitbox
        self.tick_skip = tick_skip
        self.action_delay = action_delay
        self._drive = drive

    def act(self, matches: RocketMatches, seats: Ints) -> None:
        if self.hitbox:
            matches.use_hitbox(seats, self.hitbox)
        matches.control(seats, self._drive(matches.state).reshape(-1, 8)[seats], self.action_delay)


def idle(state: State) -> Floats:
    """Does nothing."""
    return np.zeros_like(state.cars.controls)


def random(seed: int) -> Callable[[State], Floats]:
    """Draws each action from the table of 90."""
    rng = np.random.default_rng(seed)
    return lambda state: rng.choice(table_90(), state.cars.boost.shape)


def chaser(state: State) -> Floats:
    """Drives at the ball and never jumps. It is a yardstick, so it must never change."""
    to_ball = state.ball.position[:, None] - state.cars.position
    angle = np.arctan2(dot(to_ball, state.cars.right), dot(to_ball, state.cars.forward))
    controls = np.zeros_like(state.cars.controls)
    controls[..., 0] = 1
    controls[..., 1] = np.clip(3 * angle, -1, 1)
    controls[..., 6] = abs(angle) < 0.3
    controls[..., 7] = abs(angle) > 1.8
    return controls
