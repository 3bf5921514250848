"""The server's end of one bot's connection, in the order of RLBot's `FlatBuffersSession.cs`."""

import contextlib
import os
import select
import socket
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NoReturn

from rlbot import flat

from scrim.errors import ScrimError, printable
from scrim.games.rocket.rlbot.config import BotConfig
from scrim.games.rocket.rlbot.packets import field_info, framed, player_id
from scrim.games.rocket.rlbot.program import Program

HOST = "127.0.0.1"
START_SECONDS, ANSWER_SECONDS, EXIT_SECONDS = 120.0, 10.0, 2.0
POLL_SECONDS = 0.1


class Agent:
    """One process of a bot, which drives the cars at `seats`. A fault is a `ScrimError`."""

    def __init__(
        self,
        config: BotConfig,
        team: int,
        seats: Sequence[int],
        variables: Mapping[str, str],
        command: list[str] | None = None,
    ) -> None:
        self.team, self.seats = team, seats
        self.car = config.cars[team]
        self.settings = flat.ConnectionSettings()
        self.inputs: dict[int, list[float]] = {}  # by seat, for the last packet
        self.said: list[flat.MatchComm] = []  # for the server to pass on
        self._config, self._ready, self._unread = config, False, bytearray()
        self._socket = socket.create_server((HOST, 0))  # and then the connection
        told = {
            "RLBOT_SERVER_IP": HOST,
            "RLBOT_SERVER_PORT": str(self._socket.getsockname()[1]),
            "RLBOT_AGENT_ID": config.agent_id,
        }
        environment = {**variables, **os.environ, **config.environment, **told}
        try:
            self._program = Program(command or config.command, config.folder, environment)
        except (OSError, ValueError) as error:
            self._socket.close()
            raise ScrimError(f"The bot {config.path} could not be started: {error}.") from error

    def greet(self, match: flat.MatchConfiguration) -> None:
        """Waits for it to connect, and tells it where it plays."""
        if not any(self._readable(START_SECONDS)):
            self.fail(f"did not connect within {START_SECONDS:g} seconds")
        with self._socket as listener:
            self._socket = listener.accept()[0]
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._socket.settimeout(ANSWER_SECONDS)
        if not any(isinstance(m, flat.ConnectionSettings) for m in self._messages(START_SECONDS)):
            self.fail("connected, but sent no ConnectionSettings")
        cars = [flat.ControllableInfo(seat, player_id(seat)) for seat in self.seats]
        for message in (match, field_info(), flat.ControllableTeamInfo(self.team, cars)):
            self.send(framed(message))

    def wait_until_ready(self) -> None:
        if not any(self._ready for _ in self._messages(START_SECONDS)):
            self.fail(f"was not ready within {START_SECONDS:g} seconds")

    def show(self, data: bytes) -> None:
        """Sends a packet. What the bot has sent before is no answer to that."""
        for _ in self._messages(0):
            pass
        self.inputs = {}
        self.send(data)

    def answers(self, seconds: float) -> bool:
        """Whether it gives the input of all its cars in time."""
        return any(len(self.inputs) == len(self.seats) for _ in self._messages(seconds))

    def require_answer(self) -> None:
        if not self.answers(ANSWER_SECONDS):
            self.fail(f"did not answer a packet within {ANSWER_SECONDS:g} seconds")

    def send(self, data: bytes) -> None:
        try:
            self._socket.sendall(data)
        except OSError:
            self.fail("stopped listening")

    def dismiss(self) -> None:
        with contextlib.suppress(OSError):
            self._socket.settimeout(0)
            self._socket.send(framed(flat.DisconnectSignal()))

    def close(self, grace: float = EXIT_SECONDS) -> int | None:
        """Gives its exit code, if it ends by itself."""
        code = self._program.stop(grace)
        self._socket.close()
        return code

    def fail(self, what: str) -> NoReturn:
        code = self.close()
        ending = "" if code is None else f", and exited with code {code}"
        output = self._program.output
        raise ScrimError(
            printable(
                f"The bot {self._config.path} {what}{ending}. Its command is: "
                f"{self._config.command}\n"
                + (f"The end of its output:\n{output.expandtabs()}" if output else "No output.")
            )
        )

    def _readable(self, seconds: float) -> Iterator[bool]:
        """Yields whenever there is something to read. Time asleep or suspended does not count."""
        while seconds >= 0:
            began = time.perf_counter()
            if select.select([self._socket], [], [], min(seconds, POLL_SECONDS))[0]:
                yield True
            elif seconds and self._program.is_over:
                self.fail("stopped")
            seconds -= min(time.perf_counter() - began, 2 * POLL_SECONDS) or 1e-6

    def _messages(self, seconds: float) -> Iterator[Any]:
        """Each is a 2-byte big-endian length and a flatbuffer."""
        yield from self._unpack()
        for _ in self._readable(seconds):
            data = b""
            with contextlib.suppress(OSError):
                data = self._socket.recv(1 << 18)
            if not data:
                self.fail("closed its connection")
            self._unread += data
            yield from self._unpack()

    def _unpack(self) -> Iterator[Any]:
        unread = self._unread
        while len(unread) >= (end := 2 + int.from_bytes(unread[:2], "big")):
            try:
                message = flat.InterfacePacket.unpack(bytes(unread[2:end])).message
            except ValueError:
                self.fail("sent a message that is not RLBot v5's")
            del unread[:end]
            self._take(message)
            yield message

    def _take(self, message: Any) -> None:
        """Rendering, state setting and commands are let pass, as when a match turns them off."""
        if isinstance(message, flat.PlayerInput) and message.player_index in self.seats:
            held = message.controller_state
            self.inputs[message.player_index] = [
                *(held.throttle, held.steer, held.pitch, held.yaw, held.roll),
                *(held.jump, held.boost, held.handbrake),
            ]
        elif isinstance(message, flat.ConnectionSettings):
            self.settings = message
        elif isinstance(message, flat.InitComplete):
            self._ready = True
        elif isinstance(message, flat.SetLoadout) and not self._ready:
            self.car = message.loadout.car_id
        elif isinstance(message, flat.MatchComm):
            self.said.append(message)
        elif isinstance(message, flat.PingRequest):
            self.send(framed(flat.PingResponse(message.cookie)))
