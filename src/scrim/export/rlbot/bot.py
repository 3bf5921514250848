"""The bot that RLBot starts."""

import gc
import os
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from rlbot import flat
from rlbot.managers import Bot

from scrim.arrays import Floats
from scrim.export.rlbot import CRITIC
from scrim.export.rlbot.driver import Driver
from scrim.export.rlbot.tracker import Tracker
from scrim.games.rocket.field import REAL_DELAY
from scrim.games.rocket.rlbot import LOCKSTEP
from scrim.games.rocket.speed_flip import SpeedFlip

if TYPE_CHECKING:
    from scrim.export.rlbot.searcher import Searcher

IDLE = np.zeros(8, np.float32)
LEAST_RATE = 108  # packets a second; a few are always missed


class Pilot:
    """Answers every packet, and decides once in each `tick_skip` ticks of play.

    The game itself delays controls by a tick. The rest of the policy's delay is waited out here.
    """

    def __init__(
        self,
        driver: Driver,
        field: flat.FieldInfo,
        me: int,
        kickoff: bool,
        searcher: "Searcher | None" = None,
    ) -> None:
        self._searcher, self._asked_for = searcher, 0
        self._driver, self._me, self._opens = driver, me, kickoff
        self._tracker = Tracker(field)
        self._starts = 0
        self._warned = False
        self._due = 0  # the tick of the next decision
        self._script: SpeedFlip | None = None
        self._held: Floats = IDLE
        self._planned: dict[int, Floats] = {}  # controls, by the tick from which they are held

    def answer(self, packet: flat.GamePacket) -> Floats:
        tracker, driver = self._tracker, self._driver
        if not tracker.follow(packet):
            paused = packet.match_info.match_phase == flat.MatchPhase.Paused
            return self._held if paused else IDLE
        if tracker.rate < LEAST_RATE and not self._warned:
            self._warned = True
            print(
                f"This bot gets {tracker.rate:.0f} packets a second, and plays worse with under "
                "120. Set Rocket League to 120 FPS, turn V-Sync off, and close other programs.",
                flush=True,
            )
        if started := tracker.starts != self._starts:
            self._starts, self._due = tracker.starts, 0
            self._held, self._planned = IDLE, {}
            driver.sight.restart()
            if self._searcher:
                self._asked_for = 0
                self._searcher.restart()
        self._carry_out(tracker.tick)
        if tracker.tick >= self._due or started or self._script:
            self._drive(packet, started)
        if self._searcher and not self._script:
            self._search(packet, self._searcher)
        return self._held

    def _drive(self, packet: flat.GamePacket, started: bool) -> None:
        tracker, driver = self._tracker, self._driver
        state = tracker.state(packet)
        state.cars.controls[0, self._me] = self._held  # the packet's are a tick behind
        if started:
            self._script = SpeedFlip(state) if self._opens else None
            if self._script:
                self._script.begin(state, np.ones(1, bool))
        if tracker.tick >= self._due:  # under a script too, for an observation with a memory
            self._due = (tracker.tick // driver.tick_skip + 1) * driver.tick_skip
            first = min(tracker.tick + driver.action_delay - REAL_DELAY, self._due)
            searcher = self._searcher
            found = searcher.take(driver.sight.arrange(state, self._me)[0]) if searcher else None
            self._planned.update(enumerate(driver.controls(state, self._me, found), first))
            self._carry_out(tracker.tick)
        if self._script:
            self._script.follow(state)
            if self._script.running[0, self._me]:
                mine = np.arange(len(state.teams))[None] == self._me
                self._held, self._planned = self._script.controls(state, mine)[0], {}
            else:
                self._script = None

    def _search(self, packet: flat.GamePacket, searcher: "Searcher") -> None:
        now = self._tracker.tick
        if self._asked_for != self._due and self._due - now <= searcher.pace.lead:
            self._asked_for = self._due
            state, seat = self._driver.sight.arrange(self._tracker.state(packet), self._me)
            tick, controls = next(iter(self._planned.items()), (now, self._held))
            searcher.ask(state, seat, self._due - now, controls, tick - now + REAL_DELAY)

    def _carry_out(self, now: int) -> None:
        for tick in sorted(tick for tick in self._planned if tick <= now):
            self._held = self._planned.pop(tick)


class ScrimBot(Bot):
    def __init__(
        self, agent_id: str, driver: Driver, kickoff: bool, searcher: "Searcher | None"
    ) -> None:
        super().__init__(agent_id)
        self._driver, self._kickoff, self._searcher = driver, kickoff, searcher

    def initialize(self) -> None:
        self._pilot = Pilot(
            self._driver, self.field_info, self.index, self._kickoff, self._searcher
        )
        gc.freeze()  # a full collection over the libraries' objects would cost several ticks

    def get_output(self, packet: flat.GamePacket) -> flat.ControllerState:
        throttle, steer, pitch, yaw, roll, *buttons = self._pilot.answer(packet).tolist()
        jump, boost, handbrake = (button > 0.5 for button in buttons)
        return flat.ControllerState(throttle, steer, pitch, yaw, roll, jump, boost, handbrake)


def play(folder: Path, agent_id: str, kickoff: bool, temperature: float, search: int = 0) -> None:
    """Plays one match with the policy in an exported folder. `search` is the most of a budget."""
    folder = folder.resolve()
    driver, searcher = Driver.in_folder(folder, temperature), None
    if search:
        if not (folder / CRITIC).is_file():
            raise SystemExit("This bot has no critic to search with. Export it with +search.")
        from scrim.export.rlbot.searcher import Searcher  # only such a bot has the physics

        searcher = Searcher(folder, search, temperature, driver.tick_skip, LOCKSTEP in os.environ)
    bot = ScrimBot(agent_id, driver, kickoff, searcher)
    bot.run(wants_match_communications=False, wants_ball_predictions=False)
    if searcher:
        print(searcher)
