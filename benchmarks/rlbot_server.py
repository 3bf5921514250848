"""Stands in for RLBot's server and the game: RocketSim behind RLBot's protocol, on loopback."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from rlbot import flat
from rlbot.config import load_player_config
from rlbot_packets import field_info, game_packet

from scrim.games.rocket.bots.scripted import TICK_SKIP, chaser
from scrim.games.rocket.field import TICKS_PER_SECOND
from scrim.games.rocket.matches import FullGames

PATIENCE = 120  # seconds
BREAK = [flat.MatchPhase.GoalScored, flat.MatchPhase.Replay, flat.MatchPhase.Countdown]
Ask = Callable[[flat.GamePacket], list[float]]


class Stadium:
    """A game in which one seat is driven through packets, and the others by `chaser`.

    It waits for each answer, which then acts one tick late. A share `drops` is never sent.
    """

    def __init__(self, game: FullGames, seat: int, order: list[int], drops: float, seed: int):
        self.game, self.over = game, False
        self._seat, self._order, self._drops = seat, order, drops
        self._others = np.delete(np.arange(len(game.teams)), seat)
        self._applied = np.zeros((len(game.teams), 8), np.float32)
        self._rng = np.random.default_rng(seed)
        self._frame = 0

    def tick(self, ask: Ask) -> None:
        game, state = self.game, self.game.state
        if game.age[0] == 0:
            self._applied[:] = 0
            for phase in BREAK:
                self.show(phase, ask)
        before = state.cars.controls[0].copy()
        kickoff = game.age[0] < 2 * TICKS_PER_SECOND and not state.cars.contacts.any()
        answer = self.show(flat.MatchPhase.Kickoff if kickoff else flat.MatchPhase.Active, ask)
        if answer is not None:
            game.control(np.array([self._seat]), np.array([answer]))
        if game.age[0] % TICK_SKIP == 0:
            game.control(self._others, chaser(state)[0, self._others])
        self._applied = before
        game.step(1)
        if game.age[0] % TICK_SKIP == 0:
            self.over = bool(game.check_done().over[0])

    def show(self, phase: flat.MatchPhase, ask: Ask) -> list[float] | None:
        self._frame += 1
        if self._rng.random() < self._drops:
            return None
        return ask(game_packet(self.game.state, self._order, self._applied, phase, self._frame))


class Link:
    """The server's end of a bot's connection."""

    def __init__(self, connection: socket.socket) -> None:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.settimeout(PATIENCE)
        self._connection, self._incoming = connection, connection.makefile("rb")
        self.seconds: list[float] = []  # from sending each packet to having its answer

    def send(self, message: object) -> float:
        data = flat.CorePacket(message).pack()
        sent = time.perf_counter()
        self._connection.sendall(len(data).to_bytes(2, "big") + data)
        return sent

    def receive(self, kind: type) -> object:
        if not (size := int.from_bytes(self._incoming.read(2), "big")):
            raise ConnectionError("the bot has left")
        message = flat.InterfacePacket.unpack(self._incoming.read(size)).message
        if not isinstance(message, kind):
            raise ConnectionError(f"the bot sent {message}, where {kind.__name__} was due")
        return message

    def ask(self, packet: flat.GamePacket) -> list[float]:
        sent = self.send(packet)
        held = self.receive(flat.PlayerInput).controller_state
        self.seconds.append(time.perf_counter() - sent)
        return [getattr(held, name) for name in held.__match_args__[:8]]


@contextmanager
def bot_process(
    folder: Path, team: int, index: int, python: list[str] | None = None
) -> Iterator[Link]:
    """Starts the bot as its bot.toml says, on a port of its own, and greets it."""
    player = load_player_config(folder / "bot.toml", team)
    bot = player.variety
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = str(listener.getsockname()[1])
        told = {"SERVER_IP": "127.0.0.1", "SERVER_PORT": port, "AGENT_ID": bot.agent_id}
        process = subprocess.Popen(
            [*(python or [sys.executable]), *bot.run_command.split()[1:]],
            cwd=bot.root_dir,
            env=os.environ | {f"RLBOT_{name}": value for name, value in told.items()},
            stdout=subprocess.DEVNULL,
        )
        try:
            with _accept(listener, process) as connection:
                link = Link(connection)
                link.receive(flat.ConnectionSettings)
                link.send(flat.MatchConfiguration(player_configurations=[player]))
                link.send(field_info())
                link.send(flat.ControllableTeamInfo(team, [flat.ControllableInfo(index, 0)]))
                link.receive(flat.InitComplete)
                yield link
                link.send(flat.DisconnectSignal())
                if process.wait(PATIENCE):
                    raise ConnectionError(f"the bot exited with {process.returncode}")
        finally:
            process.kill()
            process.wait()


def _accept(listener: socket.socket, process: subprocess.Popen[bytes]) -> socket.socket:
    listener.settimeout(0.1)
    deadline = time.monotonic() + PATIENCE
    while process.poll() is None and time.monotonic() < deadline:
        try:
            return listener.accept()[0]
        except TimeoutError:
            continue
    raise ConnectionError("the bot never connected")
