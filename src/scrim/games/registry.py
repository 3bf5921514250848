"""The games that Scrim has. The rest of Scrim reaches a game only through this module."""

from collections.abc import Collection, Mapping
from typing import Annotated, Any, TypeAlias, get_args

from pydantic import BeforeValidator, Discriminator, Tag, TypeAdapter, ValidationError

from scrim.errors import UserError
from scrim.games.adapters.env_spec import spec_of
from scrim.games.adapters.game import AdapterGame
from scrim.games.adapters.rocketsim import offer_meshes
from scrim.games.adapters.settings import AdapterSettings
from scrim.games.protocol import Bot, Game
from scrim.games.rocket.engines import meshes
from scrim.games.rocket.game import RocketLeague
from scrim.games.rocket.observations import BUILT_IN_KEYS
from scrim.games.rocket.settings import RocketSettings
from scrim.games.tanks.game import Tanks
from scrim.games.tanks.settings import TankSettings
from scrim.settings import BadKey, choice
from scrim.usercode.imports import is_reference, load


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
    if settings.code:  # which may make an environment
        offer_meshes(meshes.find())
    return RocketLeague(settings) if isinstance(settings, RocketSettings) else AdapterGame(settings)


def built_in(settings: GameSettings) -> GameSettings:
    """For a Rocket League environment, the built-in game with its observation, actions and timing.

    Any other game stays as it is.
    """
    if not isinstance(settings, AdapterSettings) or hasattr(load(settings.env), "teams"):
        return settings
    offer_meshes(meshes.find())
    if (rocket := spec_of(settings).rocket) is None:
        return settings
    refusal = f"A policy of {settings.rules} can play nowhere else"
    if isinstance(rocket, str):
        raise UserError(f"{refusal}: {rocket}.")
    if "name" in settings.options:
        raise UserError(f"{refusal} while it has an option called `name`. Rename that.")
    part = {"name": settings.env, **settings.options}
    try:
        return game_settings(
            rocket | dict.fromkeys(("observation", "actions", "shared_info"), part)
        )
    except ValidationError as error:
        (*_, key), problem = (first := error.errors()[0])["loc"], first["msg"]
        raise UserError(f"{refusal}, because of its {key}. {problem}.") from error


def part_by_part(settings: GameSettings) -> GameSettings:
    """`built_in`, with the environment's rewards and starts too, to measure each part."""
    own = built_in(settings)
    if own is settings or not isinstance(settings, AdapterSettings):
        return own
    entry = {settings.env: {**settings.options, "weight": 1.0}}
    return own.model_copy(update={"rewards": entry, "starts": entry})


def settings_in(game: Game[Any], own: GameSettings) -> GameSettings:
    """What a policy that was trained with `own` plays with in this game."""
    return built_in(own) if isinstance(game, RocketLeague) else own


def every_bot() -> Mapping[str, Bot[Any]]:
    """The built-in players of any game."""
    return {name: bot for game in BUILT_IN_GAMES for name, bot in open_game(game).bots().items()}


def game_of(bots: Collection[str]) -> GameSettings:
    """The first game that has all these built-in players, or else the most of them."""
    return max(BUILT_IN_GAMES, key=lambda game: len(open_game(game).bots().keys() & bots))


def pretrained_among(players: Collection[str]) -> set[str]:
    """Also where one is named as `nexto:FILE`, or with modifiers."""
    names = {player.partition(":")[0].partition("+")[0].strip().lower() for player in players}
    return names.intersection(PRETRAINED)


def is_code(player: str) -> bool:
    """Whether a player is the user's own `module:name`, and not such as `nexto:FILE`."""
    return is_reference(player) and player.partition(":")[0].lower() not in PRETRAINED
