"""Follows the game's packets, and gives the state that the simulator would have."""

import numpy as np
from rlbot import flat

from scrim.arrays import Floats
from scrim.export.rlbot.timers import Timers, is_jumping
from scrim.games.rocket.field import PAD_POSITIONS, TICKS_PER_SECOND
from scrim.games.rocket.state import GAME_SECONDS, Cars, State
from scrim.games.rocket.vectors import attitude

PLAY = (flat.MatchPhase.Kickoff, flat.MatchPhase.Active)
LARGE_PAD_SECONDS, SMALL_PAD_SECONDS = 10.0, 4.0
SAME_PAD = 200.0  # uu; arenas differ a little, and the nearest two pads are 700 apart
PAD_LEEWAY = 0.1  # seconds by which missed packets may put our timing of a pad off
RATE_TICKS = 10 * TICKS_PER_SECOND  # of play, over which packets are counted


class Tracker:
    def __init__(self, field: flat.FieldInfo) -> None:
        self._pads = _matching_pads(field)
        self._timers: dict[tuple[int, int], Timers] = {}
        self._taken: dict[int, int] = {}  # the tick at which each missing pad went
        self._packets = self._ticks = 0
        self.rate = float(TICKS_PER_SECOND)  # packets a second, lately
        self._phase = flat.MatchPhase.Inactive
        self._frame = 0
        self._paused = False
        self.tick = 0  # since play last started
        self.starts = 0  # how often it has

    def follow(self, packet: flat.GamePacket) -> bool:
        """Takes in a packet, and says whether it shows play."""
        phase, frame = packet.match_info.match_phase, packet.match_info.frame_num
        ticks, self._frame = frame - self._frame, frame
        if phase == flat.MatchPhase.Paused:
            self._paused = True
            return False
        if self._paused:
            ticks, self._paused = min(ticks, 1), False
        before, self._phase = self._phase, phase
        if phase not in PLAY:
            return False
        if before not in PLAY or ticks < 0 or (before, phase) == PLAY[::-1]:
            self._timers, self._taken, self.tick, ticks = {}, {}, 0, 0
            self.starts += 1
        self.tick += ticks
        self._count(ticks)
        self._taken = {
            index: self._taken.get(index, self.tick)
            for index, pad in enumerate(packet.boost_pads)
            if not pad.is_active
        }
        known, self._timers = self._timers, {}
        for index, car in enumerate(packet.players):
            key = index, car.player_id
            self._timers[key] = known.get(key) or Timers.start(car)
            if ticks:
                self._timers[key].run(car, ticks)
        return bool(packet.balls)

    def _count(self, ticks: int) -> None:
        self._packets, self._ticks = self._packets + (ticks > 0), self._ticks + ticks
        if self._ticks >= RATE_TICKS:
            self.rate = TICKS_PER_SECOND * self._packets / self._ticks
            self._packets = self._ticks = 0

    def state(self, packet: flat.GamePacket) -> State:
        """One match, from the packet last followed. Its cars are in the packet's order."""
        state = State.blank(1, np.array([car.team for car in packet.players]))
        ball, info = state.ball, packet.match_info
        ball.position, ball.velocity, ball.spin = _motion(packet.balls[0].physics)
        for ours, theirs, seconds in self._pads:
            if theirs in self._taken:
                gone = (self.tick - self._taken[theirs]) / TICKS_PER_SECOND
                state.pads[0, ours] = _time_left(seconds, gone, packet.boost_pads[theirs].timer)
        turns = [car.physics.rotation for car in packet.players]
        state.cars.axes[0] = attitude(*np.array([(t.yaw, t.pitch, t.roll) for t in turns]).T)
        for row, car, timers in zip(
            state.cars.data[0], packet.players, self._timers.values(), strict=True
        ):
            _fill(Cars(row), car, timers, self.tick)
        state.tick = self.tick
        for team in packet.teams:
            if team.team_index in (0, 1):
                state.score[0, team.team_index] = team.score
        if info.is_overtime:  # the game's clock then counts up
            state.seconds_left = 0
            state.overtime = 1 + abs(info.game_time_remaining) * TICKS_PER_SECOND
        elif not info.is_unlimited_time:
            state.seconds_left = min(max(info.game_time_remaining, 0), GAME_SECONDS)
        return state


def _matching_pads(field: flat.FieldInfo) -> list[tuple[int, int, float]]:
    """For each pad: our index, the game's, and the seconds that it takes to come back."""
    matches = []
    for theirs, pad in enumerate(field.boost_pads):
        gaps = np.hypot(*(PAD_POSITIONS[:, :2] - (pad.location.x, pad.location.y)).T)
        if gaps.min() < SAME_PAD:
            seconds = LARGE_PAD_SECONDS if pad.is_full_boost else SMALL_PAD_SECONDS
            matches.append((int(gaps.argmin()), theirs, seconds))
    return matches


def _time_left(seconds: float, gone: float, timer: float) -> float:
    """The schema has a pad's `timer` count up, and rlgym-compat takes it to count down.

    So the pad is timed from when it went, and the timer only sharpens that.
    """
    retaken = max((gone - PAD_LEEWAY) // seconds, 0)  # each time in the tick that it came back
    left = seconds * (1 + retaken) - gone
    told = min(timer, seconds - timer, key=lambda reading: abs(reading - left))
    return max(told if abs(told - left) < PAD_LEEWAY else left, 1e-3)


def _motion(physics: flat.Physics) -> Floats:
    vectors = physics.location, physics.velocity, physics.angular_velocity
    return np.array([(v.x, v.y, v.z) for v in vectors])


def _fill(ours: Cars, car: flat.PlayerInfo, timers: Timers, tick: int) -> None:
    held = car.last_input
    ours.vectors[:3] = _motion(car.physics)
    ours.flip_torque[:2] = -car.dodge_dir.y, car.dodge_dir.x
    ours.boost = car.boost
    ours.boost_time = timers.boosting / TICKS_PER_SECOND
    ours.on_ground = timers.on_ground(car)
    ours.wheel_bits = 15 * timers.on_ground(car)
    ours.supersonic = car.is_supersonic
    ours.handbrake = timers.handbrake
    ours.respawn_time = max(car.demolished_timeout, 0)
    ours.holding_jump = held.jump
    ours.is_jumping = is_jumping(car)
    ours.has_jumped = car.has_jumped
    ours.has_double_jumped = car.has_double_jumped
    ours.has_flipped = car.has_dodged
    ours.jump_time = timers.jump / TICKS_PER_SECOND
    ours.flip_time = car.dodge_elapsed * car.has_dodged
    ours.time_since_jump = timers.since_jump / TICKS_PER_SECOND
    ours.contacts = timers.contacts
    ours.touch_tick = (tick - timers.since_touch) * (timers.contacts > 0)
    ours.small_pads, ours.large_pads = timers.small_pads, timers.large_pads
    ours.demolitions = car.score_info.demolitions - timers.earlier_demolitions
    ours.controls[:5] = held.throttle, held.steer, held.pitch, held.yaw, held.roll
    ours.controls[5:] = held.jump, held.boost, held.handbrake
