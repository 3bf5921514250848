"""Rocket League on the page."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from scrim.arrays import Array, Floats
from scrim.games.rocket import field
from scrim.games.rocket.actions import Controller
from scrim.games.rocket.clock import clock_face
from scrim.games.rocket.settings import RocketSettings
from scrim.games.rocket.state import State
from scrim.viewer.renderers.rocket.live_game import LiveGame
from scrim.viewer.renderers.rocket.rlviser import RLViser
from scrim.viewer.renderers.web import Json

AXES = 5  # the controls after these are buttons
SETTING: Json = {
    "size": [field.SIDE_WALL_X, field.BACK_WALL_Y, field.CEILING_Z],
    "goal": [field.GOAL_HALF_WIDTH, field.GOAL_HEIGHT],
    "ballRadius": field.BALL_RADIUS,
    "pads": [
        {"at": at, "big": big}
        for at, big in zip(
            field.PAD_POSITIONS[:, :2].tolist(), field.LARGE_PADS.tolist(), strict=True
        )
    ],
}


class RocketWebRenderer:
    scripts = Path(__file__).parent / "scene"
    controls: tuple[str, ...] = (
        *("throttle", "steer", "pitch", "yaw", "roll"),
        *("jump", "boost", "handbrake"),
    )

    def __init__(self, settings: RocketSettings, controller: Controller) -> None:
        self._settings = settings
        self._controller = controller

    def open(self, mode: str, seed: int) -> LiveGame:
        return LiveGame(self._settings, mode, 1, seed)

    def decided(self, matches: LiveGame) -> bool:
        return matches.decided

    def clock(self, matches: LiveGame) -> str:
        return clock_face(matches.state)

    def setting(self, matches: LiveGame) -> Json:
        return SETTING

    def frame(self, matches: LiveGame) -> Json:
        return scene_frame(matches.state, 0)

    def sight(self, matches: LiveGame, seat: int) -> None:
        return None

    def name_action(self, action: Array) -> str:
        controls = self._controller.controls(action[None])[0].tolist()
        throttle, steer, pitch, yaw, roll, jump, boost, handbrake = controls
        turns = [_lean(steer, "steer left", "steer right"), _lean(yaw, "yaw left", "yaw right")]
        words = [
            "boost" if boost else _lean(throttle, "reverse", "drive"),
            *([_lean(steer, "left", "right")] if steer == yaw else turns),
            _lean(pitch, "nose down", "nose up"),
            _lean(roll, "roll left", "roll right"),
            "jump" if jump else "slide" if handbrake else "",
        ]
        return ", ".join(filter(None, words)) or "coast"

    def drive(self, matches: LiveGame, seat: int, controls: Floats) -> None:
        held = np.concatenate([controls[:AXES], controls[AXES:] > 0.5], dtype=np.float32)
        matches.control(np.array([seat]), held[None])

    def rlviser(self) -> Callable[[LiveGame], None]:
        return RLViser(self._settings.hitbox)


def scene_frame(state: State, match: int) -> Json:
    ball, cars = state.ball, state.cars
    columns = {
        "at": cars.position,
        "axes": cars.axes,
        "boost": cars.boost,
        "boosting": (cars.controls[..., 6] > 0) & (cars.boost > 0),
        "steer": cars.controls[..., 1],
        "demolished": cars.demolished,
    }
    rows = zip(*(_brief(column[match]) for column in columns.values()), strict=True)
    return {
        "ball": {"at": _brief(ball.position[match]), "spin": _brief(ball.spin[match])},
        "cars": [dict(zip(columns, row, strict=True)) for row in rows],
        "pads": (state.pads[match] <= 0).tolist(),
    }


def _brief(values: Array) -> list[float]:
    return list(values.astype(float).round(3).tolist())


def _lean(amount: float, negative: str, positive: str) -> str:
    word = negative if amount < 0 else positive
    return "" if not amount else word if abs(amount) == 1 else f"{word} {abs(amount):.0%}"
