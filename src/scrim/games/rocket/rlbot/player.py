"""An RLBot bot in the seats of a batch of matches."""

import time
import weakref
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from scrim.arrays import Flags, Ints
from scrim.errors import ScrimError
from scrim.games.rocket.matches import RocketMatches
from scrim.games.rocket.rlbot.agent import EXIT_SECONDS
from scrim.games.rocket.rlbot.cars import HITBOX_OF, unknown_car
from scrim.games.rocket.rlbot.config import BotConfig
from scrim.games.rocket.rlbot.server import Server
from scrim.games.rocket.state import State

BREAK_SECONDS, SILENT_BREAK_SECONDS = 3.0, 0.02  # to wait for an answer that is not needed


class RLBotPlayer:
    """It starts processes for each match of a batch, so batches must be small.

    The bot answers every tick, in `steer`. The rest of Scrim need only look in every `tick_skip`.
    """

    tick_skip = 8

    def __init__(self, path: Path) -> None:
        self._config = BotConfig.read(path)
        self._servers: dict[int, Server] = {}  # by match
        self._matches: weakref.ref[RocketMatches] | None = None
        self._begun: set[int] = set()
        self._silent: set[int] = set()  # the phases in which this bot does not answer
        weakref.finalize(self, _close, self._servers.values())

    def close(self) -> None:
        _close(self._servers.values())
        self._servers.clear()

    def reset(self, matches: RocketMatches, which: Flags) -> None:
        self._begun.update(np.flatnonzero(which).tolist())

    def act(self, matches: RocketMatches, seats: Ints) -> None:
        if not self._matches or self._matches() is not matches:
            self._matches = weakref.ref(matches)
            for server in self._servers.values():
                server.new_match()
        size = len(matches.teams)
        self._begun.update(set((seats // size).tolist()) - self._servers.keys())
        if self._begun:
            begun, self._begun = sorted(self._begun), set()
            own = {match: (seats[seats // size == match] % size).tolist() for match in begun}
            self._start(matches.teams, own)
            for match in begun:
                for agent in self._servers[match].agents:
                    if agent.car not in HITBOX_OF:
                        raise ScrimError(f"{self._config.path}: {unknown_car(agent.car)}")
                    matches.use_hitbox(match * size + np.array(agent.seats), HITBOX_OF[agent.car])
            self._take_a_break(matches, begun)

    def steer(self, matches: RocketMatches, seats: Flags) -> bool:
        """All the processes get their packets before any is waited for."""
        playing = [m for m in np.flatnonzero(seats.any(axis=1)).tolist() if m in self._servers]
        for match in playing:
            self._servers[match].show(_one(matches, match))
        inputs = {}
        for match in playing:
            for agent in self._servers[match].agents:
                agent.require_answer()
                for seat, held in agent.inputs.items():
                    inputs[match * len(matches.teams) + seat] = held
        if inputs:
            controls = np.array(list(inputs.values()), np.float32)
            controls[np.isnan(controls)] = 0
            matches.control(np.array(list(inputs)), controls.clip(-1, 1))
        return True

    def _start(self, teams: Ints, seats: dict[int, list[int]]) -> None:
        """Stage by stage, so that the processes load side by side."""
        servers = self._servers
        stale = [m for m, own in seats.items() if m in servers and not servers[m].fits(teams, own)]
        _close([servers.pop(match) for match in stale])
        new = {m: Server(self._config, teams, own) for m, own in seats.items() if m not in servers}
        servers.update(new)
        for stage in (Server.launch, Server.greet):
            for server in new.values():
                stage(server)
        for server in new.values():
            for agent in server.agents:
                agent.wait_until_ready()

    def _take_a_break(self, matches: RocketMatches, begun: list[int]) -> None:
        for match in begun:
            server = self._servers[match]
            for phase in server.breaks():
                server.show(_one(matches, match), phase)
                for agent in server.agents:
                    silent = int(phase) in self._silent
                    if agent.answers(SILENT_BREAK_SECONDS if silent else BREAK_SECONDS):
                        self._silent.discard(int(phase))
                    else:
                        self._silent.add(int(phase))


def _one(matches: RocketMatches, match: int) -> State:
    return State(matches.state.data[match : match + 1], matches.teams)


def _close(servers: Iterable[Server]) -> None:
    agents = [agent for server in servers for agent in server.agents]
    for agent in agents:
        agent.dismiss()
    deadline = time.monotonic() + EXIT_SECONDS
    for agent in agents:
        agent.close(max(deadline - time.monotonic(), 0))
