"""One match, a tick at a time, and game after game."""

import queue
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from scrim.games.protocol import Dones
from scrim.players.match import MatchConfig
from scrim.viewer.match.occupant import SeatedPlayer
from scrim.viewer.renderers.registry import web_renderer
from scrim.viewer.renderers.web import Json

SIDES = ("Blue", "Orange")
POINT_SECONDS, GAME_SECONDS = 1.2, 3.5  # that the picture stands still after each
ONLY_MATCH = np.ones(1, bool)


class LiveMatch:
    def __init__(
        self, match_config: MatchConfig, seed: int, occupants: Sequence[SeatedPlayer]
    ) -> None:
        self.game = match_config.game
        self.mode = match_config.mode
        self.stage = web_renderer(match_config.game)
        self.matches = self.stage.open(match_config.mode, seed)
        self.occupants = list(occupants)
        self.mirror: Callable[[Any], None] | None = None  # is shown the matches after each tick
        self.note = ""  # a line for the top of the page
        self._substitutes = queue.SimpleQueue[SeatedPlayer]()
        self._played = 0  # ticks in all
        self._tick = 0  # of this episode
        self._score = np.zeros(2, np.int64)
        self._call = ""
        self._hold = 0  # ticks until the next episode, once one is over
        for occupant in occupants:
            occupant.sit(self.matches)
            occupant.look(self.matches)

    def substitute(self, occupant: SeatedPlayer) -> None:
        """Has it take over its seats before the next tick. Safe to call from another thread."""
        self._substitutes.put(occupant)

    def tick(self) -> None:
        matches = self.matches
        while not self._substitutes.empty():
            self._take_over(self._substitutes.get())
        if self._hold:
            self._hold -= 1
            if not self._hold:
                self._restart()
            return
        for occupant in self.occupants:
            occupant.act(matches, self._tick)
        matches.step(1)
        self._tick += 1
        self._played += 1
        dones = matches.check_done() if self._tick % self.game.tick_skip == 0 else None
        over = dones is not None and dones.over[0]
        steps = next((o.steps for o in self.occupants if o.steps is not None), 0)
        for occupant in self.occupants:
            if over or self._tick % occupant.game.tick_skip == 0:
                occupant.review(matches, dones, steps if occupant.steps is None else occupant.steps)
        if dones and over:
            self._announce(dones)
        if self.mirror:
            self.mirror(matches)

    def frame(self) -> Json:
        """All that the page shows now. Nothing in it changes afterwards."""
        sitting = {seat: o for o in self.occupants for seat in o.seats.tolist()}
        seats = sorted(sitting.items())
        return {
            "seconds": self._played / self.game.ticks_per_second,
            "scene": self.stage.frame(self.matches),
            "score": self._score.tolist(),
            "clock": self.stage.clock(self.matches),
            "call": self._call,
            "note": self.note,
            "players": [{"name": o.name, "steps": o.steps, "rating": o.rating} for _, o in seats],
            "insights": [o.insights[seat] for seat, o in seats],
        }

    def _take_over(self, new: SeatedPlayer) -> None:
        index = [o.seats[0] for o in self.occupants].index(new.seats[0])
        new.sit(self.matches)
        new.insights, self.occupants[index] = self.occupants[index].insights, new

    def _announce(self, dones: Dones) -> None:
        points = dones.score[0]
        self._score += points
        if self.stage.decided(self.matches):
            self._call, seconds = _result(self._score.tolist(), "wins"), GAME_SECONDS
        elif points.any():
            self._call, seconds = _result(points.tolist(), "scores"), POINT_SECONDS
        else:
            seconds = 0
        self._hold = 1 + round(seconds * self.game.ticks_per_second)

    def _restart(self) -> None:
        if self.stage.decided(self.matches):
            self._score[:] = 0
        self.matches.reset(ONLY_MATCH, 0)
        self._tick, self._call = 0, ""
        for occupant in self.occupants:
            occupant.restart(ONLY_MATCH)


def _result(points: list[int], verb: str) -> str:
    return "Draw" if points[0] == points[1] else f"{SIDES[points[1] > points[0]]} {verb}"
