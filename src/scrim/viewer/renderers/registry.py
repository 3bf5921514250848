"""The renderers of each game that can be drawn."""

from typing import Any

from scrim.errors import UserError
from scrim.games.protocol import Game
from scrim.games.rocket.game import RocketLeague
from scrim.games.tanks.game import Tanks
from scrim.viewer.renderers.frames import FrameRenderer
from scrim.viewer.renderers.rocket.frames import RocketFrameRenderer
from scrim.viewer.renderers.rocket.web import RocketWebRenderer
from scrim.viewer.renderers.tanks.frames import TankFrameRenderer
from scrim.viewer.renderers.tanks.web import TankWebRenderer
from scrim.viewer.renderers.web import WebRenderer

NO_DRAWING = "Scrim does not know how to draw it. `scrim match` gives its results."


def web_renderer(game: Game[Any]) -> WebRenderer[Any]:
    if isinstance(game, RocketLeague):
        return RocketWebRenderer(game.settings, game.controller)
    if isinstance(game, Tanks):
        return TankWebRenderer(game)
    raise UserError(f"An outside environment cannot be watched or played. {NO_DRAWING}")


def frame_renderer(game: Game[Any]) -> FrameRenderer[Any]:
    if isinstance(game, RocketLeague):
        return RocketFrameRenderer(game)
    if isinstance(game, Tanks):
        return TankFrameRenderer(game)
    raise UserError(f"An outside environment cannot be recorded. {NO_DRAWING}")
