"""The games that Scrim has. The rest of Scrim reaches a game only through this module."""

from collections.abc import Mapping
from typing import Annotated, Any, TypeAlias, get_args

from pydantic import Discriminator, Tag, TypeAdapter

from scrim.base.imports import is_reference
from scrim.games.outside.game import OutsideGame
from scrim.games.outside.settings import OutsideSettings
from scrim.games.protocol import Bot, Game
from scrim.games.rocket.game import RocketLeague
from scrim.games.rocket.settings import RocketSettings


def _kind(value: object) -> str:
    outside = "env" in value if isinstance(value, dict) else isinstance(value, OutsideSettings)
    return "outside" if outside else "rocket"


GameSettings: TypeAlias = Annotated[
    Annotated[RocketSettings, Tag("rocket")] | Annotated[OutsideSettings, Tag("outside")],
    Discriminator(_kind),
]
game_settings = TypeAdapter[GameSettings](GameSettings).validate_python

DEFAULT_GAME = RocketSettings()
ENGINES: tuple[str, ...] = get_args(RocketSettings.model_fields["engine"].annotation)
PRETRAINED = ("necto", "nexto")


def open_game(settings: GameSettings) -> Game[Any]:
    """This is where the user's code is first imported. Checking settings never does that."""
    return RocketLeague(settings) if isinstance(settings, RocketSettings) else OutsideGame(settings)


def every_bot() -> Mapping[str, Bot[Any]]:
    """The built-in players of any game."""
    return RocketLeague(DEFAULT_GAME).bots()


def is_code(player: str) -> bool:
    """Whether a player is the user's own `module:name`, and not such as `nexto:FILE`."""
    return is_reference(player) and player.partition(":")[0].lower() not in PRETRAINED
