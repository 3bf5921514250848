"""A scripted kickoff: a speed flip toward the ball, and a dodge into it."""

import numpy as np

from scrim.arrays import Flags, Floats
from scrim.games.rocket.starts.kickoff import PLACES, SHIFT
from scrim.games.rocket.state import Cars, State
from scrim.games.rocket.vectors import norm

# Found by a search in both engines. No press is under four ticks, so a lost packet skips none.
JUMP, RELEASE, FLIP, CANCEL, RECOVER, GIVE_UP = 58, 62, 66, 70, 140, 360  # ticks
ASIDE = 0.3  # radians; it aims off the ball by as much as the diagonal flip turns it back
FLIP_ROLL = 0.8
DODGE_FROM = 650.0  # uu from the ball
HOP, HOP_AND_RELEASE = 8, 14  # ticks
LEEWAY = SHIFT + 5  # uu; kickoffs that are played for a measurement vary a little


class SpeedFlip:
    """For a batch of matches. The nearest car of each team takes it, and in a tie, left goes."""

    def __init__(self, state: State) -> None:
        self.running: Flags = np.zeros(state.cars.boost.shape, bool)
        self._side = np.zeros(self.running.shape, np.float32)
        self._hopped = np.zeros(self.running.shape, np.float32)  # the tick; 0 until then

    def begin(self, state: State, which: Flags) -> None:
        """Play has just begun in these matches. Those that are no kickoff are left alone."""
        spots = state.cars.position[..., :2] * state.attack[:, None]  # +x is to the left
        gaps = np.linalg.norm(spots[:, :, None] - PLACES[:, :2], axis=-1)
        x, y = np.moveaxis(PLACES[gaps.argmin(axis=-1), :2], -1, 0)
        claims = np.hypot(x, y) - np.sign(x)
        mates = state.teams[:, None] == state.teams
        first = claims <= np.where(mates, claims[:, None], np.inf).min(axis=-1)
        self.running[which] = (first & (gaps.min(axis=-1) <= LEEWAY))[which]
        self._side[which], self._hopped[which] = np.where(x < 0, -1, 1)[which], 0
        self.follow(state)

    def follow(self, state: State) -> None:
        """The script is over once the ball has moved."""
        waiting = (state.tick <= GIVE_UP) & (abs(state.ball.position[:, :2]).max(axis=1) <= 1)
        self.running &= waiting[:, None]

    def controls(self, state: State, which: Flags) -> Floats:
        """(cars, 8) for these (matches, cars), which must be running."""
        cars, side = Cars(state.cars.data[which]), self._side[which]
        tick = state.tick[which.nonzero()[0]]
        to_ball = (cars.axes @ state.to_ball[which][..., None])[..., 0]
        angle = np.arctan2(to_ball[:, 1], to_ball[:, 0])
        hopped = self._hopped[which]
        near = (tick > CANCEL) & (cars.on_ground > 0) & (norm(to_ball) < DODGE_FROM)
        self._hopped[which] = hopped = np.where((hopped == 0) & near, tick, hopped)
        dodging, since = hopped > 0, tick - hopped
        flipping = (tick >= FLIP) & (tick < CANCEL)
        jump = np.where(
            dodging,
            (since < HOP) | (since >= HOP_AND_RELEASE),
            (tick >= JUMP) & (tick < RELEASE) | flipping,
        )
        zero, one = np.zeros_like(tick), np.ones_like(tick)
        tilts = [  # pitch, yaw and roll; the first that applies
            (dodging & (since >= HOP_AND_RELEASE), [-np.cos(angle), np.sin(angle), zero]),
            (dodging, [zero, zero, zero]),
            (flipping, [-one, zero, -side * FLIP_ROLL]),
            ((tick >= CANCEL) & (tick < RECOVER), [one, zero, -side]),
            ((tick >= RECOVER) & (cars.on_ground == 0), _level_out(cars, angle)),
        ]
        tilt = np.select([when for when, _ in tilts], [np.array(how) for _, how in tilts])
        steer = 4 * (angle + side * ASIDE * (tick < JUMP))
        return np.array([one, steer, *tilt, jump, one, zero], np.float32).T.clip(-1, 1)


def _level_out(cars: Cars, angle: Floats) -> list[Floats]:
    """The pitch, yaw and roll that land it on its wheels, facing the ball."""
    rolling, pitching, yawing = (cars.axes @ cars.spin[..., None])[..., 0].T
    bank = np.arctan2(cars.right[:, 2], cars.up[:, 2])
    pitch = 0.5 * pitching - 4 * cars.forward[:, 2]
    return [pitch, 4 * angle - 0.5 * yawing, 3 * bank + 0.4 * rolling]
