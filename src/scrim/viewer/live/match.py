"""One match, a tick at a time, and game after game."""

import queue
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from scrim.games.protocol import Dones
from scrim.players.match import MatchConfig
from scrim.players.stepper import Stepper
from scrim.viewer.live.seated import SeatedPlayer
from scrim.viewer.renderers.registry import web_renderer
from scrim.viewer.renderers.web import Json

SIDES = ("Blue", "Orange")
POINT_SECONDS, GAME_SECONDS = 1.2, 3.5  # that the picture stands still after each
ONLY_MATCH = np.ones(1, bool)


class LiveMatch:
    def __init__(self, config: MatchConfig, seed: int, players: Sequence[SeatedPlayer]) -> None:
        self.game = config.game
        self.mode = config.mode
        self.renderer = web_renderer(config.game)
        self.matches = self.renderer.open(config.mode, seed)
        self.players = list(players)
        self.rlviser: Callable[[Any], None] | None = None  # is shown the matches after each tick
        self.notice = ""  # a line for the top of the page
        self._substitutes = queue.SimpleQueue[SeatedPlayer]()
        self._played = 0  # ticks in all
        self._tick = 0  # of this episode; a match's own age may stop at the tick that ends it
        self._score = np.zeros(2, np.int64)
        self._call = ""
        self._hold = 0  # ticks until the next episode, once one is over
        self._stepper = Stepper(self.matches)
        index = {seat: str(n) for n, seated in enumerate(players) for seat in seated.seats.tolist()}
        self._stepper.seat(0, [index[seat] for seat in sorted(index)])
        for seated in players:
            seated.sit(self.matches)
            seated.update_insights(self.matches)

    def substitute(self, seated: SeatedPlayer) -> None:
        """Has it take over its seats before the next tick. Safe to call from another thread."""
        self._substitutes.put(seated)

    def tick(self) -> None:
        matches = self.matches
        while not self._substitutes.empty():
            self._take_over(self._substitutes.get())
        if self._hold:
            self._hold -= 1
            if not self._hold:
                self._restart()
            return
        for seated in self.players:
            if self._tick % seated.game.tick_skip == 0:
                seated.update_insights(matches)
        self._stepper.play({str(n): seated.player for n, seated in enumerate(self.players)}, 1)
        self._tick += 1
        self._played += 1
        dones = matches.check_done() if self._tick % self.game.tick_skip == 0 else None
        over = dones is not None and dones.over[0]
        steps = next((p.steps for p in self.players if p.steps is not None), 0)
        for seated in self.players:
            if over or self._tick % seated.game.tick_skip == 0:
                seated.after_step(matches, dones, steps if seated.steps is None else seated.steps)
        if dones and over:
            self._announce(dones)
        if self.rlviser:
            self.rlviser(matches)

    def frame(self) -> Json:
        """All that the page shows now. Nothing in it changes afterwards."""
        sitting = {seat: p for p in self.players for seat in p.seats.tolist()}
        seats = sorted(sitting.items())
        return {
            "seconds": self._played / self.game.ticks_per_second,
            "scene": self.renderer.frame(self.matches),
            "score": self._score.tolist(),
            "clock": self.renderer.clock(self.matches),
            "call": self._call,
            "notice": self.notice,
            "players": [{"name": p.name, "steps": p.steps, "rating": p.rating} for _, p in seats],
            "insights": [p.insights[seat] for seat, p in seats],
        }

    def _take_over(self, new: SeatedPlayer) -> None:
        index = [p.seats[0] for p in self.players].index(new.seats[0])
        new.sit(self.matches)
        new.insights, self.players[index] = self.players[index].insights, new

    def _announce(self, dones: Dones) -> None:
        points = dones.score[0]
        self._score += points
        if self.renderer.decided(self.matches):
            self._call, seconds = _result(self._score.tolist(), "wins"), GAME_SECONDS
        elif points.any():
            self._call, seconds = _result(points.tolist(), "scores"), POINT_SECONDS
        else:
            seconds = 0
        self._hold = 1 + round(seconds * self.game.ticks_per_second)

    def _restart(self) -> None:
        if self.renderer.decided(self.matches):
            self._score[:] = 0
        self.matches.reset(ONLY_MATCH, 0)
        self._tick, self._call = 0, ""
        for seated in self.players:
            seated.after_reset(ONLY_MATCH)


def _result(points: list[int], verb: str) -> str:
    return "Draw" if points[0] == points[1] else f"{SIDES[points[1] > points[0]]} {verb}"
