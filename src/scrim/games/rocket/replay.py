"""The moments of one of the game's `.replay` files, as states. Nothing in them names a player."""

import zlib
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from scrim.arrays import Flags, Floats, Ints
from scrim.errors import UserError
from scrim.extras import require
from scrim.games.rocket import field
from scrim.games.rocket.matches import Points
from scrim.games.rocket.modes import MAX_TEAM_SIZE, teams_of
from scrim.games.rocket.settings import RocketSettings
from scrim.games.rocket.state import State
from scrim.games.rocket.vectors import norm

MAX_BYTES = 8 << 20  # a match takes 1 to 2 MB, and the library needs 400 times that in memory
# A replay lists the kinds of object that it holds, as plain text. Each game has its own ball.
SOCCER_BALL, POWER_UP = b"Archetypes.Ball.Ball_Default\0", b"Archetypes.SpecialPickups."
MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
CRC_SEED = 0x804FD3F7

STRIDE = 4  # frames from one moment to the next: about a sixth of a second
ARENAS = 32
SPIN_UNIT, BOOST_UNIT = 0.01, 100 / 255
FLIP_TORQUE = (2.6, 2.24, 1.0)  # a replay's figures for a flip straight along each axis
RESPAWN_SECONDS, JUMP_SECONDS, PAD_SECONDS = 3.0, 0.2, np.where(field.LARGE_PADS, 10.0, 4.0)
LIMITS = 1.01 * np.array([field.SIDE_WALL_X, 6000, field.CEILING_Z])  # the goals are inside

# Columns of a body: its position, velocity, spin and quaternion, and whether it is at rest.
POSITION, VELOCITY, SPIN, QUATERNION, ASLEEP = *np.arange(9).reshape(3, 3), np.r_[9:13], 13
# Those that follow for a car.
TEAM, BOOST, JUMP, DOUBLE_JUMP, FLIP, HANDBRAKE, TORQUE = *range(14, 20), np.r_[20:23]
BUTTONS = ("jump_active", "double_jump_active", "dodge_active", "powerslide_active")


def read_replay(path: Path, modes: Collection[str] = ()) -> tuple[str, State, Floats]:
    """Its mode, its moments of open play with full teams, and the time of each.

    A `UserError` says why there are none, in words that follow the file's name.
    """
    _require_soccer(path)
    headers = dict(_parse("get_replay_meta", path)["replay_meta"]["all_headers"])
    if (size := headers.get("TeamSize")) not in range(1, MAX_TEAM_SIZE + 1):
        raise UserError(f"it is not a match of 1 to {MAX_TEAM_SIZE} cars a side")
    if (mode := f"{size}v{size}") not in (modes or [mode]):
        raise UserError(f"it is {mode}")
    return mode, *_moments(_parse("get_replay_frames_data", path), teams_of(mode))


def _moments(replay: Any, teams: Ints) -> tuple[State, Floats]:
    frames, size = replay["frame_data"], len(teams) // 2
    seconds = np.array([frame["time"] for frame in frames["metadata_frames"]])
    ball = _table(frames["ball_data"]["frames"], len(seconds), _body, ASLEEP + 1)
    ids = [player for player, _ in frames["players"]]
    cars = np.zeros((len(seconds), len(ids), TORQUE[-1] + 1), np.float32)
    for player, (_, own) in enumerate(frames["players"]):
        cars[:, player] = _table(own["frames"], len(seconds), _car, cars.shape[-1])

    # Players come and go, so each frame has its own: blue's, then orange's.
    full = np.all([(cars[..., TEAM] == team).sum(axis=1) == size for team in (0, 1)], axis=0)
    # The ball sleeps until a kickoff is taken, and after a goal.
    in_play = (ball[:, ASLEEP] == 0) & (abs(ball[:, 1]) < field.BACK_WALL_Y)
    chosen = np.flatnonzero(full & in_play & _possible(ball, cars))[::STRIDE]
    if not len(chosen):
        raise UserError("it has no open play between full teams")
    seated = chosen[:, None], cars[chosen, :, TEAM].argsort(axis=1, kind="stable")[:, : len(teams)]

    def since(happened: Flags) -> Floats:
        """(moments, cars) seconds since each last happened, from (frames, players) flags."""
        last = np.maximum.accumulate(np.where(happened, seconds[:, None], -1e6), axis=0)
        return np.asarray((seconds[:, None] - last)[seated])

    def marks(events: Iterable[dict[str, Any]], who: str) -> Flags:
        happened = np.zeros(cars.shape[:2], bool)
        for event in events:
            if event[who] in ids:
                happened[event["frame"], ids.index(event[who])] = True
        return happened

    state = State.blank(len(chosen), teams)
    own, now = state.cars, cars[seated]
    for body, columns in ((state.ball, ball[chosen]), (own, now)):
        body.position, body.velocity = columns[..., POSITION], columns[..., VELOCITY]
        body.spin = columns[..., SPIN] * SPIN_UNIT
    own.axes[:] = _axes(now[..., QUATERNION])
    own.boost, own.handbrake = now[..., BOOST] * BOOST_UNIT, now[..., HANDBRAKE]
    wrecked = since(marks(replay["demolish_infos"], "victim"))
    own.respawn_time = np.maximum(RESPAWN_SECONDS - wrecked, 0) * now[..., ASLEEP]
    state.pads = _pad_timers(replay, seconds[chosen])
    own.on_ground = _wheels_down(state)

    held = cars[..., JUMP : FLIP + 1] == 1
    jumped, doubled, flipped = map(since, np.moveaxis(held & ~np.roll(held, 1, axis=0), -1, 0))
    # The wheels touch for a moment after a jump begins. On the ball, they give the flip back.
    landed = marks(replay["dodge_refreshed_events"], "player")
    landed[seated] |= (own.on_ground > 0) & (jumped > JUMP_SECONDS)
    flying = since(landed)
    own.has_jumped, own.has_double_jumped = jumped < flying, doubled < flying
    own.has_flipped = flipped < flying
    own.is_jumping = own.holding_jump = own.has_jumped * now[..., JUMP] * (jumped < JUMP_SECONDS)
    own.time_since_jump = own.has_jumped * np.minimum(since(held[..., 0]), jumped)
    own.jump_time = own.has_jumped * np.minimum(jumped, JUMP_SECONDS)
    own.flip_time = own.has_flipped * flipped
    own.flip_torque = own.has_flipped[..., None] * now[..., TORQUE] / FLIP_TORQUE
    return state, seconds[chosen]


def _require_soccer(path: Path) -> None:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"it is over the limit of {MAX_BYTES >> 20} MB")
        data = path.read_bytes()
    except OSError as error:
        raise UserError(f"it cannot be read: {error.strerror}") from error
    if not _is_whole(data):
        raise UserError("it is damaged, or is not a replay")
    if SOCCER_BALL not in data or POWER_UP in data:
        raise UserError("it is not soccer")


def _is_whole(data: bytes) -> bool:
    """The library reads many a damaged replay without complaint.

    The header and the body each begin with their length and a CRC-32, whose bits run the other
    way from zlib's.
    """
    for _ in range(2):
        length = int.from_bytes(data[:4], "little")
        found = zlib.crc32(data[8 : 8 + length].translate(MIRRORED), CRC_SEED)
        if found.to_bytes(4, "big").translate(MIRRORED) != data[4:8]:
            return False
        data = data[8 + length :]
    return True


def _parse(function: str, path: Path) -> Any:
    library = require("subtr_actor", "replays")
    try:
        return getattr(library, function)(path)
    except BaseException as error:  # a panic in Rust is no Exception
        if isinstance(error, KeyboardInterrupt):
            raise
        # Without the library's own words, which can hold a player's account.
        raise UserError("subtr-actor-py cannot read it; a newer version may") from None


def _table(frames: Sequence[Any], count: int, row: Any, width: int) -> Floats:
    """(count, width), with NaN where the body is not in the match."""
    table = np.full((count, width), np.nan, np.float32)
    for index, frame in enumerate(frames[:count]):
        if isinstance(frame, dict):
            table[index] = row(frame["Data"])
    return table


def _body(frame: dict[str, Any]) -> list[float]:
    body, still = frame["rigid_body"], dict.fromkeys("xyz", 0.0)
    vectors = (body[name] or still for name in ("location", "linear_velocity", "angular_velocity"))
    motion = [vector[axis] for vector in vectors for axis in "xyz"]
    return [*motion, *(body["rotation"][axis] for axis in "xyzw"), body["sleeping"]]


def _car(frame: dict[str, Any]) -> list[float]:
    team = {True: 0, False: 1}.get(frame["is_team_0"], np.nan)
    torque = frame["input"].get("dodge_torque") or (0, 0, 0)
    return [*_body(frame), team, frame["boost_amount"], *(frame[b] for b in BUTTONS), *torque]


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


def _pad_timers(replay: Any, seconds: Floats) -> Floats:
    timers = np.zeros((len(seconds), len(PAD_SECONDS)), np.float32)
    places = {pad["pad_id"]: [*map(pad["position"].get, "xyz")] for pad in replay["boost_pads"]}
    last: dict[str, Any] = {}
    for event in replay["boost_pad_events"]:
        name, kind = event["pad_id"], event["kind"]
        if name not in places or last.get(name) == kind:  # a replay repeats itself now and then
            continue
        last[name], pad = kind, norm(field.PAD_POSITIONS - places[name]).argmin()
        after = seconds >= event["time"]
        left = PAD_SECONDS[pad] - (seconds[after] - event["time"])
        timers[after, pad] = np.maximum(left, 0) * (kind != "Available")
    return timers


def _wheels_down(state: State) -> Flags:
    """A replay does not say, so the physics is asked, which knows the arena's curves."""
    size, down = len(state.teams) // 2, []
    arenas = Points(RocketSettings(), f"{size}v{size}", state.data[np.zeros(ARENAS, int)], 0)
    for start in range(0, len(state), ARENAS):
        rows = np.arange(start, start + ARENAS) % len(state)
        arenas.load(np.ones(ARENAS, bool), state.data[rows])
        arenas.step(1)
        down.append(arenas.state.cars.on_ground > 0)
    return np.concatenate(down)[: len(state)]
