"""One of the game's `.replay` files, as tables with a row for each frame."""

import zlib
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from scrim.arrays import Flags, Floats, Ints
from scrim.errors import UserError
from scrim.extras import require

MAX_BYTES = 8 << 20  # a match takes 1 to 2 MB, and the library needs 400 times that in memory
# A replay lists the kinds of object that it holds, as plain text. Each game has its own ball.
SOCCER_BALL, POWER_UP = b"Archetypes.Ball.Ball_Default\0", b"Archetypes.SpecialPickups."
MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
CRC_SEED = 0x804FD3F7

# Columns of a body: its position, velocity, spin and quaternion, and whether it is at rest.
POSITION, VELOCITY, SPIN, QUATERNION, ASLEEP = *np.arange(9).reshape(3, 3), np.r_[9:13], 13
# Those that follow for a car.
TEAM, BOOST, JUMP, DOUBLE_JUMP, FLIP, HANDBRAKE, BOOSTING, THROTTLE, STEER = range(14, 23)
TORQUE = np.r_[23:26]
BUTTONS = ("jump_active", "double_jump_active", "dodge_active", "powerslide_active", "boost_active")
CENTRED = 128  # a stick, from 0 to 255


class Frames:
    """`ball` is (frames, columns), and `cars` (frames, players, columns). A body that is not in the
    match has NaN. `parsed` is what subtr-actor gives."""

    def __init__(self, parsed: Any) -> None:
        self.parsed, frames = parsed, parsed["frame_data"]
        self.seconds = np.array([frame["time"] for frame in frames["metadata_frames"]])
        count, self._ids = len(self.seconds), [player for player, _ in frames["players"]]
        self.ball = _table(frames["ball_data"]["frames"], count, _body, ASLEEP + 1)
        self.cars = np.zeros((count, len(self._ids), TORQUE[-1] + 1), np.float32)
        for player, (_, data) in enumerate(frames["players"]):
            self.cars[:, player] = _table(data["frames"], count, _car, self.cars.shape[-1])

    def marks(self, events: Iterable[dict[str, Any]], who: str) -> Flags:
        """(frames, players): where these events happened to the player under the key `who`."""
        happened = np.zeros(self.cars.shape[:2], bool)
        for event in events:
            if event[who] in self._ids:
                happened[event["frame"], self._ids.index(event[who])] = True
        return happened

    def since(self, happened: Flags) -> Floats:
        """Seconds since each last happened, from (frames, players) flags."""
        seconds = self.seconds[:, None]
        return np.asarray(seconds - np.maximum.accumulate(np.where(happened, seconds, -1e6)))

    def names(self, players: Ints) -> list[str]:
        frames = [self.parsed["frame_data"]["players"][player][1]["frames"] for player in players]
        firsts = [next(one["Data"] for one in own if isinstance(one, dict)) for own in frames]
        return [str(first["player_name"] or "") for first in firsts]


def read_frames(path: Path, modes: Collection[str] = ()) -> Frames:
    """A `UserError` says why it cannot be used, in words that follow the file's name.

    If its header shows plainly that it is of none of the `modes`, the rest is not read.
    """
    _require_soccer(path)
    if modes:
        meta = _parse("get_replay_meta", path)["replay_meta"]
        size = dict(meta["all_headers"]).get("TeamSize")  # the most that the match had room for
        full = len(meta["team_zero"]) == len(meta["team_one"]) == size
        if full and f"{size}v{size}" not in modes:
            raise UserError(f"it is {size}v{size}")
    return Frames(_parse("get_replay_frames_data", path))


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
    team, given = {True: 0, False: 1}.get(frame["is_team_0"], np.nan), frame["input"]
    buttons = [frame[button] for button in BUTTONS]
    sticks = [(given.get(stick, CENTRED) - CENTRED) / CENTRED for stick in ("throttle", "steer")]
    torque = given.get("dodge_torque") or (0, 0, 0)
    return [*_body(frame), team, frame["boost_amount"], *buttons, *sticks, *torque]
