"""The options of `scrim record`, checked."""

import math
from dataclasses import dataclass
from typing import Any

from scrim.errors import UserError
from scrim.players.match import MatchConfig
from scrim.settings import chosen
from scrim.viewer.renderers.frames import FrameRenderer
from scrim.viewer.renderers.registry import frame_renderer

MAX_SECONDS = 3600


def require_seconds(seconds: float) -> float:
    if not 0 < seconds <= MAX_SECONDS:
        raise UserError(f"--seconds must be above 0 and at most {MAX_SECONDS}, not {seconds}.")
    return seconds


@dataclass(frozen=True)
class RecordOptions:
    match_config: MatchConfig
    renderer: FrameRenderer[Any]
    side: int | None  # the first player's
    ticks: int | None  # after which a game is cut short
    seed: int

    @classmethod
    def of(
        cls, match_config: MatchConfig, side: str | None, seconds: float | None, seed: int
    ) -> "RecordOptions":
        renderer = frame_renderer(match_config.game)
        team = (
            None if side is None else renderer.sides.index(chosen("--side", side, renderer.sides))
        )
        rate = match_config.game.ticks_per_second
        ticks = None if seconds is None else max(round(require_seconds(seconds) * rate), 1)
        return cls(match_config, renderer, team, ticks, seed)

    @property
    def longest_ticks(self) -> int:
        return self.ticks or self.renderer.longest_ticks

    @property
    def seconds(self) -> int:
        return math.ceil(self.longest_ticks / self.match_config.game.ticks_per_second)
