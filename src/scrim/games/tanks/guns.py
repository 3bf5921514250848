"""Bullets. Each is swept along its whole flight, from its tank's centre, so it skips nothing."""

import numpy as np

from scrim.arrays import Flags, Floats, Ints
from scrim.games.tanks.level import Level
from scrim.games.tanks.rules import (
    ABSENT,
    BULLET_SPEED,
    BULLET_STRIDE,
    HALF_HULL,
    MUZZLE,
    RELOAD_TICKS,
    TANK_SPEED,
    TICKS_PER_SECOND,
)
from scrim.games.tanks.state import State

HALF = np.array(HALF_HULL, np.float32)


class Guns:
    """Fires and flies the bullets in a state."""

    def __init__(self, level: Level, state: State) -> None:
        self.reload: Ints = np.zeros((len(state), 2), np.int64)  # ticks until a tank can fire
        self.shots: Ints = np.zeros((len(state), 2), np.int64)  # in this game
        self._level = level
        self._bullets = state.bullets
        # How far each bullet can still fly, and 0 where there is none.
        self._range = np.zeros((len(state), 2, level.slots), np.float32)

    def reset(self, which: Flags) -> None:
        self.reload[which] = self.shots[which] = self._range[which] = 0
        self._bullets[which] = ABSENT

    def advance(self, path: Floats, aim: Floats, firing: Flags, ticks: Ints) -> tuple[Ints, Flags]:
        """Plays each match for its `ticks`, which are too few to reload in, or until a hit.

        Gives the ticks played, and the (matches, 2) tanks that were hit in the last of them.
        """
        never = len(path)
        death = np.full(firing.shape, never)  # the tick of each tank's first hit
        fired = firing & (self.reload < ticks[:, None])
        self._fire(path, aim, fired, death)

        live = match, tank, slot = np.nonzero((self._range > 0) & (ticks > 0)[:, None, None])
        bullets, ranges = self._bullets[live], self._range[live]
        born = np.where(fired[match, tank] & (slot == 0), self.reload[match, tank], 0)
        hits = _first_hits(bullets, ranges, born, path, match, 1 - tank)
        struck = hits < never
        np.minimum.at(death, (match[struck], 1 - tank[struck]), hits[struck])

        played = np.minimum(ticks, np.minimum(death[:, 0], death[:, 1]) + 1)
        flown = played[match] - born
        ranges -= flown * BULLET_STRIDE
        bullets[:, :2] += bullets[:, 2:] * (flown[:, None] / TICKS_PER_SECOND)
        gone = (ranges <= 0) | (hits < played[match]) | (flown <= 0)
        bullets[gone], ranges[gone] = ABSENT, 0
        self._bullets[live], self._range[live] = bullets, ranges

        self.shots += fired & (self.reload < played[:, None])
        self.reload[:] = np.maximum(self.reload + fired * RELOAD_TICKS - played[:, None], 0)
        return played, death < played[:, None]

    def _fire(self, path: Floats, aim: Floats, fired: Flags, death: Ints) -> None:
        """Puts new bullets in the first slots, unless the barrel itself is in a wall or a tank."""
        if not fired.any():
            return
        match, tank = np.nonzero(fired)
        tick = self.reload[match, tank]
        centre, direction = path[tick, match, tank], aim[match, tank]
        distance = self._level.distance_to_wall(centre, direction)
        offset = centre - path[tick, match, 1 - tank]
        point_blank = _enters_hull(offset, direction, np.minimum(distance, MUZZLE))
        death[match[point_blank], 1 - tank[point_blank]] = tick[point_blank]
        spent = point_blank | (distance <= MUZZLE)
        bullet = np.hstack([centre + direction * MUZZLE, direction * BULLET_SPEED])
        bullet[spent] = ABSENT
        new_range = np.where(spent, 0, distance - MUZZLE)
        for slots, new in ((self._bullets, bullet), (self._range, new_range)):
            slots[match, tank, 1:] = slots[match, tank, :-1]
            slots[match, tank, 0] = new


def _first_hits(
    bullets: Floats, ranges: Floats, born: Ints, path: Floats, match: Ints, target: Ints
) -> Ints:
    """The tick in which each bullet meets its target, and `len(path)` for none."""
    ticks = len(path) - 1
    hits = np.full(len(bullets), len(path))
    # Most bullets are behind their target, too far from it, or wide of it.
    x, y = (path[0, match, target] - bullets[:, :2]).T
    dx, dy = bullets[:, 2:].T / BULLET_SPEED
    ahead, margin = x * dx + y * dy, np.hypot(*HALF_HULL) + ticks * TANK_SPEED / TICKS_PER_SECOND
    near = np.flatnonzero(
        (abs(x * dy - y * dx) < margin)
        & (ahead > -margin)
        & (ahead < ticks * BULLET_STRIDE + margin)
    )
    if len(near):
        flown = (np.arange(ticks + 1)[:, None] - born[near]).astype(np.float32)
        flight = bullets[near, :2] + bullets[near, 2:] * (flown[..., None] / TICKS_PER_SECOND)
        offset = flight - path[:, match[near], target[near]]
        share = np.minimum(ranges[near] / BULLET_STRIDE - flown[:-1], 1)  # of a tick, to the wall
        hit = _enters_hull(offset[:-1], np.diff(offset, axis=0), share) & (flown[:-1] >= 0)
        hits[near] = np.where(hit.any(axis=0), hit.argmax(axis=0), len(path))
    return hits


def _enters_hull(start: Floats, step: Floats, limit: Floats) -> Flags:
    """Whether `start + t × step` is in a hull around the origin, for some t from 0 to `limit`."""
    step = np.where(step == 0, np.float32(1e-12), step)
    middle, reach = -start / step, HALF / abs(step)
    enters, leaves = middle - reach, middle + reach
    first = np.maximum(np.maximum(enters[..., 0], enters[..., 1]), 0)
    return np.asarray(first <= np.minimum(np.minimum(leaves[..., 0], leaves[..., 1]), limit))
