"""One match, a tick at a time, and game after game."""

import queue
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from scrim.games.protocol import Dones, Game, Matches
from scrim.players.stepper import Stepper
from scrim.viewer.live.person import Person
from scrim.viewer.live.seated import SeatedPlayer
from scrim.viewer.renderers.registry import web_renderer
from scrim.viewer.renderers.web import Json

SIDES = ("Blue", "Orange")
POINT_SECONDS, GAME_SECONDS = 1.2, 3.5  # that the picture stands still after each
ONLY_MATCH = np.ones(1, bool)


class LiveMatch:
    steps: int | None = None  # where schedules stand, if not at each policy's own steps

    def __init__(
        self, game: Game[Any], mode: str, matches: Matches, players: Sequence[SeatedPlayer]
    ) -> None:
        self.rlviser: Callable[[Any], None] | None = None  # is shown the matches after each tick
        self.notice = ""  # a line for the top of the page
        self._substitutes = queue.SimpleQueue[SeatedPlayer]()
        self._played = 0  # ticks in all
        self._score = np.zeros(2, np.int64)
        self._begin(game, mode, matches, players)

    def _begin(
        self, game: Game[Any], mode: str, matches: Matches, players: Sequence[SeatedPlayer]
    ) -> None:
        self.game = game
        self.mode = mode
        self.renderer = web_renderer(game)
        self.matches = matches
        self.players = list(players)
        self._tick = 0  # of this episode; a match's own age may stop at the tick that ends it
        self._call = ""
        self._hold = 0  # ticks until the next episode, once one is over
        self._stepper = Stepper(matches)
        index = {seat: str(n) for n, seated in enumerate(players) for seat in seated.seats.tolist()}
        self._stepper.seat(0, [index[seat] for seat in sorted(index)])
        for seated in players:
            seated.sit(matches)
            seated.update_insights(matches)

    def poll(self) -> None:
        """Is called between ticks, and also while the match is paused."""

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
        for seated in self.players:
            seated.update_paths()
        self._tick += 1
        self._played += 1
        dones = self._check_done() if self._tick % self.game.tick_skip == 0 else None
        over = dones is not None and dones.over[0]
        for seated in self.players:
            if over or self._tick % (seated.rewards or seated.game).tick_skip == 0:
                known = (self.steps, seated.steps, *(other.steps for other in self.players))
                seated.after_step(matches, dones, next((n for n in known if n is not None), 0))
        if dones and over:
            self._score += dones.score[0]
            self._call, seconds = self._announcement(dones)
            self._hold = 1 + round(seconds * self.game.ticks_per_second)
        if self.rlviser:
            self.rlviser(matches)

    def frame(self) -> Json:
        """All that the page shows now. Nothing in it changes afterwards."""
        sitting = {seat: p for p in self.players for seat in p.seats.tolist()}
        seats = sorted(sitting.items())
        return {
            "seconds": self._played / self.game.ticks_per_second,
            "title": self.mode,
            "teams": self.matches.teams.tolist(),
            "focus": self._focus(),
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

    def _focus(self) -> int:
        """The seat that a page follows until another is chosen: a person's opponent, if any."""
        teams = self.matches.teams.tolist()
        person = next((p.seats[0] for p in self.players if isinstance(p.player, Person)), None)
        return 0 if person is None else int(teams.index(1 - teams[person]))

    def _check_done(self) -> Dones:
        return self.matches.check_done()

    def _decided(self) -> bool:
        return self.renderer.decided(self.matches)

    def _announcement(self, dones: Dones) -> tuple[str, float]:
        """What to say of the episode that is over, and for how many seconds."""
        if self._decided():
            return _result(self._score.tolist(), "wins"), GAME_SECONDS
        if dones.score.any():
            return _result(dones.score[0].tolist(), "scores"), POINT_SECONDS
        return "", 0

    def _restart(self) -> None:
        if self._decided():
            self._score[:] = 0
        self.matches.reset(ONLY_MATCH, 0)
        self._tick, self._call = 0, ""
        for seated in self.players:
            seated.after_reset(ONLY_MATCH)


def _result(points: list[int], verb: str) -> str:
    return "Draw" if points[0] == points[1] else f"{SIDES[points[1] > points[0]]} {verb}"
