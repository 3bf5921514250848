"""Tanks on the page."""

import base64
from collections.abc import Callable
from pathlib import Path

import numpy as np

from scrim.arrays import Array, Floats
from scrim.errors import UserError
from scrim.games.spaces import PLAIN
from scrim.games.tanks.game import Tanks
from scrim.games.tanks.matches import TankMatches
from scrim.games.tanks.rules import HALF_HULL, MUZZLE
from scrim.games.tanks.state import State
from scrim.viewer.renderers.web import Json


class TankWebRenderer:
    scripts = Path(__file__).parent / "scene"
    controls: tuple[str, ...] = ("move x", "move y", "aim x", "aim y", "fire")

    def __init__(self, game: Tanks) -> None:
        self._game = game

    def open(self, mode: str, seed: int) -> TankMatches:
        return self._game.full_games(mode, 1, seed)

    def decided(self, matches: TankMatches) -> bool:
        """Never: a duel is short, so the score counts them all."""
        return False

    def clock(self, matches: TankMatches) -> str:
        return matches.clock_face

    def setting(self, matches: TankMatches) -> Json:
        level = matches.level
        return {
            "corner": level.corner,
            "walls": level.walls.tolist(),
            "floor": level.floor.tolist(),
            "hull": HALF_HULL,
            "muzzle": MUZZLE,
        }

    def frame(self, matches: TankMatches) -> Json:
        return {"tanks": _tanks(matches.state), "dead": matches.dead[0].tolist()}

    def sight(self, matches: TankMatches, seat: int) -> Json:
        """Made from the observation itself, so it shows nothing that the player was not given."""
        seen, observation_space = self._game.observe(matches)[seat], self._game.observation_space
        if not observation_space.pixels:
            return {
                "floats": observation_space.size,
                "tanks": _tanks(State(seen.reshape(1, 2, -1))),
            }
        return {
            "shape": observation_space.shapes[PLAIN],
            "image": base64.b64encode(seen.tobytes()).decode(),
        }

    def name_action(self, action: Array) -> str:
        pairs = zip(self.controls, action.tolist(), strict=True)
        return ", ".join(f"{name} {amount:+.2f}" for name, amount in pairs)

    def drive(self, matches: TankMatches, seat: int, controls: Floats) -> None:
        matches.control(np.array([seat]), controls[None])

    def rlviser(self) -> Callable[[TankMatches], None]:
        raise UserError("RLViser cannot show tanks. Leave out --rlviser.")


def _tanks(state: State) -> list[Json]:
    return [
        {
            "at": state.position[0, tank].tolist(),
            "move": state.move[0, tank].tolist(),
            "aim": state.aim[0, tank].tolist(),
            "bullets": state.bullets[0, tank][state.flying[0, tank]].tolist(),
        }
        for tank in range(2)
    ]
