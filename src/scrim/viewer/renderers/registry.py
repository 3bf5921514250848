"""The renderers of each game that can be drawn."""

from typing import Any

from scrim.errors import UserError
from scrim.games.protocol import Game
from scrim.games.rocket.game import RocketLeague
from scrim.games.tanks.game import Tanks
from scrim.viewer.renderers.frames import Camera
from scrim.viewer.renderers.rocket.frames import RocketCamera
from scrim.viewer.renderers.rocket.web import RocketStage
from scrim.viewer.renderers.tanks.frames import TankCamera
from scrim.viewer.renderers.tanks.web import TankStage
from scrim.viewer.renderers.web import Stage

NO_DRAWING = "Scrim does not know how to draw it. `scrim match` gives its results."


def web_renderer(game: Game[Any]) -> Stage[Any]:
    if isinstance(game, RocketLeague):
        return RocketStage(game.settings, game.controller)
    if isinstance(game, Tanks):
        return TankStage(game)
    raise UserError(f"An outside environment cannot be watched or played. {NO_DRAWING}")


def frame_renderer(game: Game[Any]) -> Camera[Any]:
    if isinstance(game, RocketLeague):
        return RocketCamera(game)
    if isinstance(game, Tanks):
        return TankCamera(game)
    raise UserError(f"An outside environment cannot be recorded. {NO_DRAWING}")
