"""What a game offers to the page of `scrim watch` and `scrim play`.

The page knows no game either. It imports `scene.js` from the renderer's `scripts`, which exports:

    cameras   their names, the first being where the page starts
    keys      rows of what a control does, its keys and its place on a gamepad
    Scene     made from `setting`, with `draw(pen, frame, view)`, `controls(input, frame, view)`
              which gives what `drive` takes, and `drawSight(pen, sight, view)` if it has sights

`pen` is a canvas's 2D context, and `view` is described in the viewer's static/match/main.js.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

from scrim.arrays import Array, Floats
from scrim.games.protocol import M

Json = dict[str, Any]


class WebRenderer(Protocol[M]):
    """Shows a batch of one match."""

    scripts: Path
    controls: tuple[str, ...]  # what each float of `drive` does; also of a continuous action

    def open(self, mode: str, seed: int) -> M:
        """A match by the real rules, in which each point ends an episode.

        `check_done` gives the points of that episode alone, and a reset goes on with the game.
        """

    def decided(self, matches: M) -> bool:
        """Whether the episode that is over has also ended the game."""

    def clock(self, matches: M) -> str: ...

    def setting(self, matches: M) -> Json:
        """What never moves."""

    def frame(self, matches: M) -> Json:
        """The rest, as it is now."""

    def sight(self, matches: M, seat: int) -> Json | None:
        """The seat's observation, in a game that can draw one."""

    def name_action(self, action: Array) -> str:
        """A few words for one of a policy's actions."""

    def drive(self, matches: M, seat: int, controls: Floats) -> None:
        """Sets a seat's action from a person's controls, each from −1 to 1."""

    def rlviser(self) -> Callable[[M], None]:
        """What sends RLViser the state. Refuses where that cannot be done."""
