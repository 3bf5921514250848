"""The games that Scrim has. The rest of Scrim reaches a game only through this module."""

from typing import Any, TypeAlias, get_args

from scrim.base.imports import REFERENCE
from scrim.games.protocol import Game
from scrim.games.rocket.game import RocketLeague
from scrim.games.rocket.modes import teams_of
from scrim.games.rocket.settings import RocketSettings

GameSettings: TypeAlias = RocketSettings
PRETRAINED = ("necto", "nexto")
ENGINES: tuple[str, ...] = get_args(RocketSettings.model_fields["engine"].annotation)


def open_game(settings: GameSettings) -> Game[Any]:
    return RocketLeague(settings)


def modes_of(settings: GameSettings) -> dict[str, list[int]]:
    """The side of each seat in each mode. It needs no engine."""
    return {mode: teams_of(mode).tolist() for mode in settings.modes}


def is_code(player: str) -> bool:
    """Whether a player is the user's own `module:name`, and not such as `nexto:FILE`."""
    return bool(REFERENCE.fullmatch(player)) and player.partition(":")[0].lower() not in PRETRAINED
