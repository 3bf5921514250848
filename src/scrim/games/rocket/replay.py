"""The moments of one of the game's `.replay` files, as states."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scrim.arrays import Flags, Floats, Ints
from scrim.errors import UserError
from scrim.games.rocket import field
from scrim.games.rocket.matches import Points
from scrim.games.rocket.modes import MAX_TEAM_SIZE, teams_of
from scrim.games.rocket.replay_file import (
    ASLEEP,
    BOOST,
    BOOSTING,
    FLIP,
    HANDBRAKE,
    JUMP,
    POSITION,
    QUATERNION,
    SPIN,
    STEER,
    TEAM,
    THROTTLE,
    TORQUE,
    VELOCITY,
    Frames,
    read_frames,
)
from scrim.games.rocket.settings import RocketSettings
from scrim.games.rocket.state import State
from scrim.games.rocket.vectors import norm

STRIDE = 4  # frames from one moment to the next: about a sixth of a second
ARENAS = 32
SPIN_UNIT, BOOST_UNIT = 0.01, 100 / 255
FLIP_TORQUE = (2.6, 2.24, 1.0)  # a replay's figures for a flip straight along each axis
RESPAWN_SECONDS, JUMP_SECONDS, PAD_SECONDS = 3.0, 0.2, np.where(field.LARGE_PADS, 10.0, 4.0)
LIMITS = 1.01 * np.array([field.SIDE_WALL_X, 6000, field.CEILING_Z])  # the goals are inside
PICKUP_REACH = 600  # from a pad, at the frame that tells of it
TELEPORT = 500  # nothing goes as far from one frame to the next
SUDDEN_STOP = 200  # a car that falls asleep from this speed has been demolished


@dataclass(frozen=True)
class ReplayedMatch:
    """Every frame of a replay, with the score, the clock and what is known of the controls."""

    mode: str
    names: list[str]  # by seat
    state: State  # a row for each frame
    seconds: Floats


def read_replay(path: Path, modes: Collection[str] = ()) -> tuple[str, State, Floats]:
    """Its mode, its moments of open play with full teams, and the time of each. Nothing in them
    names a player. A `UserError` says why there are none, in words that follow the file's name."""
    mode, state, seconds = open_play(read_frames(path, modes))
    if modes and mode not in modes:
        raise UserError(f"it is {mode}")
    return mode, state, seconds


def open_play(frames: Frames) -> tuple[str, State, Floats]:
    ball, cars = frames.ball, frames.cars
    # The ball drops onto the centre spot and sleeps there. It also sleeps after a goal.
    in_play = (ball[:, ASLEEP] == 0) & (abs(ball[:, 1]) < field.BACK_WALL_Y)
    in_play &= ball[:, :2].any(axis=1) & _possible(ball, cars)
    # Players come and go, and a header's size of the teams is only their limit.
    blue, orange = ((cars[..., TEAM] == team).sum(axis=1) for team in (0, 1))
    even = in_play & (blue == orange) & (blue >= 1) & (blue <= MAX_TEAM_SIZE)
    if not even.any():
        raise UserError("it has no open play between full teams")
    size = np.bincount(blue[even]).argmax()
    chosen, mode = np.flatnonzero(even & (blue == size))[::STRIDE], f"{size}v{size}"
    players = cars[chosen, :, TEAM].argsort(axis=1, kind="stable")[:, : 2 * size]
    return mode, _states(frames, chosen, players, mode), frames.seconds[chosen]


def whole_match(frames: Frames) -> ReplayedMatch:
    """Each seat is one player's throughout. A car that is not in the match is as if demolished."""
    stays = [(frames.cars[..., TEAM] == team).sum(axis=0) for team in (0, 1)]
    sides = [
        np.sort(
            [player for player in np.argsort(-stay)[:MAX_TEAM_SIZE] if stay[player] > other[player]]
        )
        for stay, other in (stays, stays[::-1])
    ]
    chosen = np.flatnonzero(np.isfinite(frames.ball[:, 0]))
    if len(chosen) < 2 or not any(map(len, sides)):
        raise UserError("it has no play")
    mode, players = "{}v{}".format(*map(len, sides)), np.concatenate(sides).astype(np.int64)
    state = _states(frames, chosen, np.tile(players, (len(chosen), 1)), mode)
    now = np.nan_to_num(frames.cars[chosen][:, players])
    state.cars.controls[..., [0, 1, 5, 6, 7]] = now[
        ..., [THROTTLE, STEER, JUMP, BOOSTING, HANDBRAKE]
    ]
    for goal in frames.parsed["goal_events"]:
        state.score[chosen >= goal["frame"], 0 if goal["scoring_team_is_team_0"] else 1] += 1
    clocks = frames.parsed["frame_data"]["metadata_frames"]
    clock = np.array([clocks[frame]["seconds_remaining"] for frame in chosen])
    # In overtime the same clock counts up.
    overtime = np.logical_or.accumulate(np.r_[False, np.diff(clock) == 1])
    state.seconds_left = np.where(overtime, 0, clock)
    state.overtime = np.where(overtime, clock * field.TICKS_PER_SECOND, 0)
    return ReplayedMatch(mode, frames.names(players), state, frames.seconds[chosen])


def _states(frames: Frames, chosen: Ints, players: Ints, mode: str) -> State:
    """Of the `chosen` frames, in which the seats have these (chosen, cars) `players`."""
    seated = chosen[:, None], players
    state = State.blank(len(chosen), teams_of(mode))
    cars, now = state.cars, np.nan_to_num(frames.cars[seated])
    for body, columns in ((state.ball, frames.ball[chosen]), (cars, now)):
        body.position, body.velocity = columns[..., POSITION], columns[..., VELOCITY]
        body.spin = columns[..., SPIN] * SPIN_UNIT
    cars.axes[:] = _axes(now[..., QUATERNION])
    cars.boost, cars.handbrake = now[..., BOOST] * BOOST_UNIT, now[..., HANDBRAKE]
    cars.respawn_time = _respawn_times(frames)[seated]
    state.pads = _pad_timers(frames)[chosen]
    cars.on_ground = _wheels_down(state, mode)

    def since(happened: Flags) -> Floats:
        return np.asarray(frames.since(happened)[seated])

    held = frames.cars[..., JUMP : FLIP + 1] == 1
    jumped, doubled, flipped = map(since, np.moveaxis(held & ~np.roll(held, 1, axis=0), -1, 0))
    # The wheels touch for a moment after a jump begins. On the ball, they give the flip back.
    landed = frames.marks(frames.parsed["dodge_refreshed_events"], "player")
    landed[seated] |= (cars.on_ground > 0) & (jumped > JUMP_SECONDS)
    flying = since(landed)
    cars.has_jumped, cars.has_double_jumped = jumped < flying, doubled < flying
    cars.has_flipped = flipped < flying
    cars.is_jumping = cars.holding_jump = cars.has_jumped * now[..., JUMP] * (jumped < JUMP_SECONDS)
    cars.time_since_jump = cars.has_jumped * np.minimum(since(held[..., 0]), jumped)
    cars.jump_time = cars.has_jumped * np.minimum(jumped, JUMP_SECONDS)
    cars.flip_time = cars.has_flipped * flipped
    cars.flip_torque = cars.has_flipped[..., None] * now[..., TORQUE] / FLIP_TORQUE
    return state


def _respawn_times(frames: Frames) -> Floats:
    """(frames, players). Many replays list no demolitions, but a wreck is plain to see: it falls
    asleep at once, wherever it is, and three seconds later its car is somewhere else."""
    cars, seconds = frames.cars, frames.seconds
    before = np.concatenate([cars[:1], cars[:-1]])
    moved = ~(norm(cars[..., POSITION] - before[..., POSITION]) < TELEPORT)  # or came or went
    asleep = (cars[..., ASLEEP] == 1) & ~moved
    wrecked = frames.marks(frames.parsed["demolish_infos"], "victim")
    wrecked |= asleep & (before[..., ASLEEP] == 0) & (norm(before[..., VELOCITY]) > SUDDEN_STOP)
    slept = frames.since(~asleep)
    last, player = np.nonzero(moved[1:] & (slept[:-1] > RESPAWN_SECONDS - 0.2))  # one that stood
    wrecked[seconds.searchsorted(seconds[last] - RESPAWN_SECONDS), player] = True
    ago = frames.since(wrecked)
    wreck = asleep & (ago <= np.minimum(slept + 0.2, 2 * RESPAWN_SECONDS))
    times = np.where(wreck, np.maximum(RESPAWN_SECONDS - ago, 0.05), 0)
    return np.where(np.isnan(cars[..., ASLEEP]), RESPAWN_SECONDS, times)


def _pad_timers(frames: Frames) -> Floats:
    """(frames, pads). A replay tells of a pickup again now and then, wherever its car has got to.
    Those from before 2020 never say that a pad is back, and number every pickup alike."""
    events, seconds = frames.parsed["boost_pad_events"], frames.seconds
    pads, timers = _pads_by_name(frames), np.zeros((len(seconds), len(PAD_SECONDS)), np.float32)
    # Every pad is back for a kickoff.
    ends = np.r_[np.flatnonzero(kickoffs(frames.ball)), len(seconds)]
    for event in filter(lambda event: event["pad_id"] in pads, events):
        pad, first = pads[event["pad_id"]], event["frame"]
        rest = slice(first, ends[ends.searchsorted(first, side="right")])
        if event["kind"] == "Available":
            timers[rest, pad] = 0
        elif timers[first, pad] < 0.5 and _pad_gaps(event)[pad] < PICKUP_REACH:
            timers[rest, pad] = np.maximum(PAD_SECONDS[pad] - (seconds[rest] - event["time"]), 0)
    return timers


def _pads_by_name(frames: Frames) -> dict[str, int]:
    """Each is the pad at which its pickups were made. The library's own list can lack one."""
    votes = defaultdict[str, Counter[int]](Counter)
    for event in frames.parsed["boost_pad_events"]:
        if event["kind"] != "Available" and (gaps := _pad_gaps(event)).min() < PICKUP_REACH:
            votes[event["pad_id"]][int(gaps.argmin())] += 1
    return {name: counts.most_common(1)[0][0] for name, counts in votes.items()}


def _pad_gaps(event: dict[str, dict[str, float]]) -> Floats:
    car = event["player_position"] or dict.fromkeys("xyz", np.inf)
    return norm(field.PAD_POSITIONS - [car[axis] for axis in "xyz"])


def kickoffs(ball: Floats) -> Flags:
    """The frames at which the ball is put on the centre spot. Its rows begin with x and y."""
    centred = ~ball[:, :2].any(axis=1)
    return np.asarray(centred & ~np.r_[False, centred[:-1]])


def _possible(ball: Floats, cars: Floats) -> Flags:
    """The frames that keep to the arena and to its speed limits, as mutators may not."""
    bodies = np.concatenate([ball[:, None, :6], cars[..., :6]], axis=1)
    fastest = np.r_[field.BALL_MAX_SPEED, np.full(cars.shape[1], field.CAR_MAX_SPEED)]
    outside = (abs(bodies[..., :3]) > LIMITS).any(axis=-1) | (bodies[..., 2] < 0)
    return np.asarray(~(outside | (norm(bodies[..., 3:]) > 1.01 * fastest)).any(axis=1))


def _axes(quaternion: Floats) -> Floats:
    """(..., 3, 3): forward, right and up are the world's x, y and z, turned by (x, y, z, w)."""
    turn, w = quaternion[..., None, :3], quaternion[..., None, 3:]
    return np.asarray(np.eye(3) + 2 * np.cross(turn, np.cross(turn, np.eye(3)) + w * np.eye(3)))


def _wheels_down(state: State, mode: str) -> Flags:
    """A replay does not say, so the physics is asked, which knows the arena's curves."""
    down, arenas = [], Points(RocketSettings(), mode, state.data[np.zeros(ARENAS, int)], 0)
    for start in range(0, len(state), ARENAS):
        rows = np.arange(start, start + ARENAS) % len(state)
        arenas.load(np.ones(ARENAS, bool), state.data[rows])
        arenas.step(1)
        down.append(arenas.state.cars.on_ground > 0)
    return np.concatenate(down)[: len(state)]
