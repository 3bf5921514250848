"""The person at the page, as a player."""

import threading
import time
from typing import Any

import numpy as np

from scrim.arrays import Ints
from scrim.games.protocol import Matches
from scrim.viewer.renderers.web import WebRenderer

# A page repeats its controls several times a second, for as long as it is in view.
AWAY_SECONDS = 3.0


class Person:
    tick_skip = 1

    def __init__(self, renderer: WebRenderer[Any]) -> None:
        self._renderer = renderer
        self._held = self._due = np.zeros(len(renderer.controls), np.float32)
        self._last_message = -np.inf
        self._lock = threading.Lock()

    @property
    def away(self) -> bool:
        return time.monotonic() - self._last_message > AWAY_SECONDS

    def set_controls(self, message: dict[str, Any]) -> None:
        """Takes the controls that a page has sent."""
        given, count = message.get("controls"), len(self._held)
        sound = isinstance(given, list) and len(given) == count
        if not (sound and all(type(x) in (int, float) and -1 <= x <= 1 for x in given or ())):
            raise ValueError(f"controls is a list of {count} numbers from -1 to 1.")
        with self._lock:
            self._held = np.array(given, np.float32)
            # A tap that begins and ends between two ticks still counts for one.
            self._due = np.where(self._held == 0, self._due, self._held)
            self._last_message = time.monotonic()

    def act(self, matches: Matches, seats: Ints) -> None:
        with self._lock:
            controls, self._due = self._due, self._held
        self._renderer.drive(matches, int(seats[0]), controls)
