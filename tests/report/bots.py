"""A decent scripted bot, and any bot with a flaw planted in it."""

from pathlib import Path

import numpy as np

from scrim.games.rocket.bots import BOTS
from scrim.rocket import dot, norm, unit

JUMP, BOOST = 5, 6
WEIGHTS = Path(__file__).parents[3] / "shared" / "opponents"


def striker(state):
    """Drives round to its own side of the ball, and flips into it."""
    cars, ball = state.cars, state.ball.position[:, None]
    distance = norm(state.to_ball)
    ahead = ball + state.ball.velocity[:, None] * np.minimum(distance / 2000, 0.6)[..., None]
    aim = unit(([0, 5120, 0] * state.team_frame - ahead) * [1, 1, 0])
    target = ahead - aim * np.minimum(0.4 * distance, 900)[..., None]
    to_target = target.clip([-3900, -5000, 0], [3900, 5000, 0]) - cars.position
    angle = np.arctan2(dot(to_target, cars.right), dot(to_target, cars.forward))
    close = (distance < 450) & (dot(unit(state.to_ball), aim) > 0.3)
    first = (cars.on_ground > 0) | (cars.jump_time < 0.1)
    controls = np.zeros_like(cars.controls)
    controls[..., 0] = 1
    controls[..., 1] = controls[..., 3] = np.clip(3 * angle, -1, 1)
    controls[..., 2] = np.where(close & ~first, -1, 0)
    on_its_roof = (cars.up[..., 2] < 0) & (cars.position[..., 2] < 80)
    controls[..., JUMP] = (close | on_its_roof) & (cars.holding_jump == 0)
    controls[..., BOOST] = abs(angle) < 0.3
    controls[..., 7] = abs(angle) > 1.6
    return controls


class Pretrained:
    """Necto or Nexto as a function of the state."""

    action_delay = 7

    def __init__(self, name):
        bot = BOTS[name]
        self._player = bot.make(bot.read(WEIGHTS / f"{name}.safetensors"), 0)

    def __call__(self, state):
        self.state = state
        self._player.act(self, np.arange(state.cars.boost.size))
        return self._controls.reshape(state.cars.controls.shape)

    def use_hitbox(self, seats, name):
        pass

    def control(self, seats, controls, delay):
        self._controls = controls


def never_jumps(controls, state):
    controls[..., JUMP] = 0


def never_boosts(controls, state):
    controls[..., BOOST] = 0


def idles_at_kickoffs(controls, state):
    controls[~state.ball.position[:, :2].any(axis=1)] = 0


def sound(controls, state):
    pass


def planted(base, flaw):
    class Bot:
        def __init__(self):
            self._drive = striker if base == "striker" else Pretrained(base)
            self.action_delay = getattr(self._drive, "action_delay", 1)

        def __call__(self, state):
            controls = np.array(self._drive(state))
            flaw(controls, state)
            return controls

    return Bot


# Such as necto_never_jumps.
globals().update(
    (f"{base}_{flaw.__name__}", planted(base, flaw))
    for base in ("striker", "necto", "nexto")
    for flaw in (never_jumps, never_boosts, idles_at_kickoffs, sound)
)
