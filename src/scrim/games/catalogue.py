"""The games that Scrim has. The rest of Scrim reaches a game only through this module."""

from typing import Any, TypeAlias, get_args

from scrim.games.protocol import Game
from scrim.games.rocket.game import RocketLeague
from scrim.games.rocket.modes import teams_of
from scrim.games.rocket.settings import RocketSettings

GameSettings: TypeAlias = RocketSettings
ENGINES: tuple[str, ...] = get_args(RocketSettings.model_fields["engine"].annotation)


def open_game(settings: GameSettings) -> Game[Any]:
    return RocketLeague(settings)


def modes_of(settings: GameSettings) -> dict[str, list[int]]:
    """The side of each seat in each mode. It needs no engine."""
    return {mode: teams_of(mode).tolist() for mode in settings.modes}
