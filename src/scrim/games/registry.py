"""The games that Scrim has. The rest of Scrim reaches a game only through this module."""

from collections.abc import Collection, Mapping
from typing import Annotated, Any, TypeAlias, get_args

from pydantic import BeforeValidator, Discriminator, Tag, TypeAdapter

from scrim.games.adapters.game import AdapterGame
from scrim.games.adapters.settings import AdapterSettings
from scrim.games.protocol import Bot, Game
from scrim.games.rocket.game import RocketLeague
from scrim.games.rocket.observations import BUILT_IN_KEYS
from scrim.games.rocket.settings import RocketSettings
from scrim.games.tanks.game import Tanks
from scrim.games.tanks.settings import TankSettings
from scrim.settings import BadKey, choice
from scrim.usercode.imports import is_reference


def _named(value: object) -> object:
    if not isinstance(value, dict) or "env" in value:
        return value
    try:
        name = choice(str(value.get("name", "rocket")), [game.name for game in BUILT_IN_GAMES])
    except ValueError as error:
        raise BadKey("name", f"{error} For a game of your own, set game.env.") from error
    return value | {"name": name}


def _kind(value: object) -> str:
    if isinstance(value, dict):
        return "outside" if "env" in value else str(value["name"])
    return getattr(value, "name", "rocket")


GameSettings: TypeAlias = Annotated[
    Annotated[RocketSettings, Tag("rocket")]
    | Annotated[TankSettings, Tag("tanks")]
    | Annotated[AdapterSettings, Tag("outside")],
    Discriminator(_kind),
    BeforeValidator(_named),
]
game_settings = TypeAdapter[GameSettings](GameSettings).validate_python

DEFAULT_GAME = RocketSettings()
BUILT_IN_GAMES: tuple[GameSettings, ...] = (DEFAULT_GAME, TankSettings())
ENGINES: tuple[str, ...] = get_args(RocketSettings.model_fields["engine"].annotation)
OBSERVATION_KEYS = BUILT_IN_KEYS
PRETRAINED = ("necto", "nexto", "element")


def open_game(settings: GameSettings) -> Game[Any]:
    """This is where the user's code is first imported. Checking settings never does that."""
    if isinstance(settings, TankSettings):
        return Tanks(settings)
    return RocketLeague(settings) if isinstance(settings, RocketSettings) else AdapterGame(settings)


def every_bot() -> Mapping[str, Bot[Any]]:
    """The built-in players of any game."""
    return {name: bot for game in BUILT_IN_GAMES for name, bot in open_game(game).bots().items()}


def game_of(bots: Collection[str]) -> GameSettings:
    """The first game that has all these built-in players, or else the most of them."""
    return max(BUILT_IN_GAMES, key=lambda game: len(open_game(game).bots().keys() & bots))


def is_code(player: str) -> bool:
    """Whether a player is the user's own `module:name`, and not such as `nexto:FILE`."""
    return is_reference(player) and player.partition(":")[0].lower() not in PRETRAINED
