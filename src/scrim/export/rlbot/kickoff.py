"""A scripted kickoff: a speed flip toward the ball, and a dodge into it."""

import numpy as np

from scrim.arrays import Floats
from scrim.games.rocket.starts.kickoff import PLACES
from scrim.games.rocket.state import Cars, State
from scrim.games.rocket.vectors import norm

# Found by a search in both engines. No press is under four ticks, so a lost packet skips none.
JUMP, RELEASE, FLIP, CANCEL, RECOVER, GIVE_UP = 58, 62, 66, 70, 140, 360  # ticks
ASIDE = 0.3  # radians; it aims off the ball by as much as the diagonal flip turns it back
FLIP_ROLL = 0.8
DODGE_FROM = 650.0  # uu from the ball
HOP, HOP_AND_RELEASE = 8, 14  # ticks
LEEWAY = 50.0  # uu


class Kickoff:
    def __init__(self, me: int, side: float) -> None:
        self._me, self._side = me, side
        self._hopped: float | None = None

    @classmethod
    def taken_by(cls, state: State, me: int) -> "Kickoff | None":
        """None unless this is a kickoff, and this car its team's nearest. In a tie, left goes."""
        spots = state.cars.position[0, :, :2] * state.attack[:, None]  # +x is to the left
        if np.hypot(*(PLACES[:, :2] - spots[me]).T).min() > LEEWAY:
            return None
        claims = np.hypot(*spots.T) - LEEWAY * np.sign(spots[:, 0])
        if claims[me] > claims[state.teams == state.teams[me]].min():
            return None
        return cls(me, 1.0 if spots[me, 0] > -LEEWAY else -1.0)

    def controls(self, state: State) -> Floats | None:
        """None once the ball has moved."""
        tick, car = float(state.tick[0]), Cars(state.cars.data[0, self._me])
        if tick > GIVE_UP or abs(state.ball.position[0, :2]).max() > 1:
            return None
        ahead, right, _ = to_ball = car.axes @ state.to_ball[0, self._me]
        angle = np.arctan2(right, ahead)
        if self._hopped is None and tick > CANCEL and car.on_ground and norm(to_ball) < DODGE_FROM:
            self._hopped = tick
        jump, tilt = JUMP <= tick < RELEASE or FLIP <= tick < CANCEL, (0.0, 0.0, 0.0)
        if self._hopped is not None:
            jump = not HOP <= tick - self._hopped < HOP_AND_RELEASE
            if tick - self._hopped >= HOP_AND_RELEASE:
                tilt = -np.cos(angle), np.sin(angle), 0.0
        elif FLIP <= tick < CANCEL:
            tilt = -1.0, 0.0, -self._side * FLIP_ROLL
        elif CANCEL <= tick < RECOVER:
            tilt = 1.0, 0.0, -self._side
        elif tick >= RECOVER and not car.on_ground:
            tilt = _level_out(car, angle)
        steer = 4 * (angle + self._side * ASIDE * (tick < JUMP))
        return np.array([1, steer, *tilt, jump, 1, 0], np.float32).clip(-1, 1)


def _level_out(car: Cars, angle: float) -> tuple[float, float, float]:
    """The pitch, yaw and roll that land it on its wheels, facing the ball."""
    rolling, pitching, yawing = car.axes @ car.spin
    bank = np.arctan2(car.right[2], car.up[2])
    return 0.5 * pitching - 4 * car.forward[2], 4 * angle - 0.5 * yawing, 3 * bank + 0.4 * rolling
