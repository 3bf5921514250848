"""Runs an exported bot's search in a process of its own, so that no answer ever waits for it."""

import contextlib
import gc
import math
import multiprocessing
import os
import sys
import time
from collections import deque
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np

from scrim.arrays import Array, Floats
from scrim.export.rlbot.driver import enter
from scrim.export.rlbot.early_search import EarlySearch, Request
from scrim.games.rocket.copies import worth_searching
from scrim.games.rocket.field import TICKS_PER_SECOND
from scrim.games.rocket.starts.kickoff import kickoff
from scrim.games.rocket.state import State
from scrim.search.planner import LEAST_BUDGET

LONGEST = 6  # ticks for a search. Past this the budget shrinks
TIMED, FEWEST_TIMED = 100, 5  # of the last searches
MOST_REMEMBERED = 2000  # decisions, for an observation with a memory
START_SECONDS = 60
NICENESS = 10  # so that on a shared core an answer goes first. Windows sees to that itself


class Pace:
    """Fits the budget to this PC, and begins each search as late as that allows."""

    def __init__(self, budget: int, tick_skip: int) -> None:
        self._most = self.budget = budget
        self._tick_skip = tick_skip
        self._allowed = min(LONGEST, max(tick_skip - 1, 1))
        self._ticks = deque[float](maxlen=TIMED)  # that each took, for one step of its budget
        self._set_lead(self._allowed)

    def took(self, seconds: float, budget: int) -> None:
        self._ticks.append(seconds * TICKS_PER_SECOND / budget)
        if len(self._ticks) >= FEWEST_TIMED:
            slow = sorted(self._ticks)[int(0.98 * (len(self._ticks) - 1))]
            self.budget = max(min(int(self._allowed / slow), self._most), LEAST_BUDGET)
            self._set_lead(min(math.ceil(slow * self.budget), self._allowed))

    def _set_lead(self, ticks: int) -> None:
        self.lead = min(ticks + 1, self._tick_skip)  # the packet that it begins on may be missed


class Searcher:
    """With `waits`, for a server that waits too, no search is late and the budget stays whole."""

    def __init__(
        self, folder: Path, budget: int, temperature: float, tick_skip: int, waits: bool = False
    ) -> None:
        self.pace = Pace(budget, tick_skip)
        self.asked = self.in_time = 0
        self._waits = waits
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        arguments = (theirs, folder, budget, temperature)
        context.Process(target=_serve, args=arguments, daemon=True).start()
        theirs.close()
        self._decided = deque[Floats | None](maxlen=MOST_REMEMBERED)
        self._busy = self._wanted = self._follows_on = self._gone = False
        self._action: Array | None = None
        self._remembers = bool(self._receive(START_SECONDS))

    def restart(self) -> None:
        self._wanted = self._follows_on = False
        self._decided.clear()
        self._decided.append(None)

    def ask(self, state: State, seat: int, ticks: int, controls: Floats, delay: int) -> None:
        """For the decision in `ticks`. The seat's `controls` take hold after `delay`."""
        self._collect(0)
        if self._gone or not worth_searching(state)[0, seat]:
            return
        self.asked += 1
        if not self._busy:
            terms = controls, delay, self.pace.budget, self._follows_on, list(self._decided)
            self._decided.clear()
            self._busy = self._wanted = True
            self._action, self._sent, self._budget = None, time.perf_counter(), self.pace.budget
            with contextlib.suppress(OSError):  # the next look finds that it is gone
                self._pipe.send(Request(state.data, state.teams, seat, ticks, *terms))

    def take(self, state: State) -> Array | None:
        """The action for the decision in this state, if a search for it has finished."""
        self._collect(START_SECONDS * self._waits)
        action, self._wanted = self._action if self._wanted else None, False
        self._follows_on = action is not None
        self.in_time += self._follows_on
        if self._remembers:
            self._decided.append(state.data)
        return action

    def __str__(self) -> str:
        return (
            f"{self.in_time:,} of {self.asked:,} searches were in time. The last had a budget of "
            f"{self.pace.budget} steps, and began {self.pace.lead} ticks early."
        )

    def _collect(self, seconds: float) -> None:
        if self._busy and isinstance(answer := self._receive(seconds), tuple):
            self._busy, (self._action, finished) = False, answer
            if not self._waits:
                self.pace.took(finished - self._sent, self._budget)

    def _receive(self, seconds: float) -> object:
        try:
            return self._pipe.recv() if not self._gone and self._pipe.poll(seconds) else None
        except (EOFError, OSError):
            self._gone = True
            print("The search has stopped, so the bot plays on without it.", flush=True)
            return None


def warmed_up(folder: Path, budget: int, temperature: float) -> EarlySearch:
    """The first search makes the arenas, and is slow."""
    search = EarlySearch(folder, temperature)
    teams, idle = search.usual_teams, np.zeros(8, np.float32)
    kickoff(state := State.blank(1, teams), np.random.default_rng(0))
    state.cars.hitbox, state.ball.position[0, :2] = 0, state.cars.position[0, 0, :2] * 0.8
    search.action(Request(state.data, teams, 0, 1, idle, 1, budget, False, ()))
    return search


def _serve(pipe: Connection, folder: Path, budget: int, temperature: float) -> None:
    """It ends when the bot does, however that ends."""
    if sys.platform != "win32":
        os.nice(NICENESS)
    with contextlib.suppress(EOFError, ConnectionError, KeyboardInterrupt):
        search = warmed_up(enter(folder), budget, temperature)
        gc.freeze()
        pipe.send(search.remembers)
        while True:
            pipe.send((search.action(pipe.recv()), time.perf_counter()))
