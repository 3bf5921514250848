"""A game that loses packets, as the real one does, to try an exported bot in."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from rlbot import flat

from scrim.games.rocket.bots.scripted import TICK_SKIP, chaser
from scrim.games.rocket.matches import FullGames
from scrim.games.rocket.rlbot.agent import START_SECONDS, Agent
from scrim.games.rocket.rlbot.config import BotConfig
from scrim.games.rocket.rlbot.packets import Feed, framed
from scrim.games.rocket.rlbot.server import match_configuration

BREAK = [flat.MatchPhase.GoalScored, flat.MatchPhase.Replay, flat.MatchPhase.Countdown]
Ask = Callable[[flat.GamePacket], list[float]]


class Stadium:
    """A game in which one seat is driven through packets, and the others by `chaser`.

    It waits for each answer, which then acts one tick late. A share `drops` is never sent.
    """

    def __init__(self, game: FullGames, seat: int, order: list[int], drops: float, seed: int):
        self.game, self.over = game, False
        self._seat, self._drops = seat, drops
        self._others = np.delete(np.arange(len(game.teams)), seat)
        self._feed = Feed([""] * len(order), order)
        self._rng = np.random.default_rng(seed)
        self._frame = 0

    def tick(self, ask: Ask) -> None:
        game, state = self.game, self.game.state
        if game.age[0] == 0:
            for phase in BREAK:
                self.show(phase, ask)
        answer = self.show(self._feed.phase(state), ask)
        if answer is not None:
            game.control(np.array([self._seat]), np.array([answer]))
        if game.age[0] % TICK_SKIP == 0:
            game.control(self._others, chaser(state)[0, self._others])
        game.step(1)
        if game.age[0] % TICK_SKIP == 0:
            self.over = bool(game.check_done().over[0])

    def show(self, phase: flat.MatchPhase, ask: Ask) -> list[float] | None:
        self._frame += 1
        packet = self._feed.packet(self.game.state, phase, self._frame)
        return None if self._rng.random() < self._drops else ask(packet)


class Link:
    """Asks a bot's process, and times it."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self.seconds: list[float] = []  # from sending each packet to having its answer

    @property
    def output(self) -> str:
        return self._agent._program.output

    def ask(self, packet: flat.GamePacket) -> list[float]:
        data, sent = framed(packet), time.perf_counter()
        self._agent.show(data)
        self._agent.require_answer()
        self.seconds.append(time.perf_counter() - sent)
        (held,) = self._agent.inputs.values()
        return held


@contextmanager
def bot_process(
    folder: Path, team: int, index: int, python: list[str] | None = None
) -> Iterator[Link]:
    """Starts an exported bot, which is not told that the game waits for it."""
    config = BotConfig.read(folder / "bot.toml")
    agent = Agent(config, team, [index], {}, [*(python or [sys.executable]), "bot.py"])
    try:
        agent.greet(match_configuration(config, [team] * (index + 1), [index]))
        agent.wait_until_ready()
        yield Link(agent)
        agent.dismiss()
        if agent.close(START_SECONDS) != 0:
            agent.fail("did not leave cleanly")
    finally:
        agent.close(0)
