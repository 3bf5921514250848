"""How a bot presents itself in RLBot: its `bot.toml`, its logo and its car."""

import colorsys
import struct
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tomlkit

from scrim.errors import UserError
from scrim.games.rocket.rlbot.cars import CAR_IDS, HITBOX_OF
from scrim.games.rocket.rlbot.config import LOADOUTS, MOST_BYTES, cars_in
from scrim.games.rocket.settings import RocketSettings
from scrim.storage.files import read_text

LOGO, LOADOUT = "logo.png", "loadout.toml"
PNG = b"\x89PNG\r\n\x1a\n"
LOGO_WIDTH, LOGO_HEIGHT = 400, 300  # as RLBot's wiki asks
MOST_LOGO_BYTES, MOST_LETTERS = 8 << 20, 200


@dataclass(frozen=True)
class Profile:
    name: str
    author: str = ""
    link: str = ""  # to its public source
    logo: Path | None = None
    loadout: Path | None = None

    def __post_init__(self) -> None:
        if not self.name:
            raise UserError("The bot needs a name. Give it one with --name.")
        for flag, text in {"name": self.name, "author": self.author, "link": self.link}.items():
            if not text.isprintable() or len(text) > MOST_LETTERS:
                raise UserError(f"--{flag} must be one line of at most {MOST_LETTERS} characters.")

    def pictures(self, hitbox: str) -> dict[str, bytes]:
        return {LOGO: self._logo(), LOADOUT: self._loadout(hitbox).encode()}

    def bot_toml(self, agent_id: str, game: RocketSettings, steps: int, notice: str) -> str:
        """The botpack hands out no `NOTICE.txt`, so the description holds the `notice` too."""
        hours = steps * game.tick_skip / 120 / 3600
        settings = {
            "name": self.name,
            "agent_id": agent_id,
            "loadout_file": LOADOUT,
            "logo_file": LOGO,
            "run_command": ".\\run.cmd",
            "run_command_linux": "sh run.sh",
        }
        teams = any(int(size) > 1 for mode in game.modes for size in mode.split("v"))
        details = {
            "description": f"Trained with Scrim for {steps:,} steps. {notice}".strip(),
            "fun_fact": f"It has practised for {hours:,.0f} hours of game time.",
            "source_link": self.link,
            "developer": self.author,
            "language": "Python",
            "tags": ["1v1"] * ("1v1" in game.modes) + ["teamplay"] * teams,
        }
        return tomlkit.dumps({"settings": settings, "details": details})

    def _loadout(self, hitbox: str) -> str:
        if not self.loadout:
            return tomlkit.dumps({key: {"car_id": CAR_IDS[hitbox]} for key in LOADOUTS})
        for car in cars_in(path := self.loadout.expanduser()):
            if HITBOX_OF[car] != hitbox:
                raise UserError(
                    f"--loadout: car_id {car} has the {HITBOX_OF[car]} hitbox, and the bot was "
                    f"trained with the {hitbox}. Choose a car such as {CAR_IDS[hitbox]}."
                )
        return read_text(path, MOST_BYTES)

    def _logo(self) -> bytes:
        if not self.logo:
            return _plain_logo(zlib.crc32(self.name.encode()) / 2**32)
        if not (path := self.logo.expanduser()).is_file():
            raise UserError(f"--logo: there is no file {path}.")
        if path.stat().st_size > MOST_LOGO_BYTES or not (data := path.read_bytes()).startswith(PNG):
            raise UserError(f"--logo: {path} must be a PNG of at most {MOST_LOGO_BYTES >> 20} MB.")
        return data


def _plain_logo(hue: float) -> bytes:
    """A ball on a coloured ground. It is written here, so that an export needs no image library."""
    y, x = np.ogrid[:LOGO_HEIGHT, :LOGO_WIDTH]
    ball = (90 - np.hypot(x - LOGO_WIDTH / 2, y - LOGO_HEIGHT / 2)).clip(0, 1)[..., None]
    pixels = 255 * (ball + (1 - ball) * colorsys.hsv_to_rgb(hue, 0.7, 0.6))
    rows = b"".join(b"\0" + row.tobytes() for row in pixels.astype(np.uint8))
    header = struct.pack(">2I5B", LOGO_WIDTH, LOGO_HEIGHT, 8, 2, 0, 0, 0)
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND"]
    return PNG + b"".join(
        struct.pack(f">I{len(chunk)}sI", len(chunk) - 4, chunk, zlib.crc32(chunk))
        for chunk in chunks
    )
