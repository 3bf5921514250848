"""A worker's end of a lane, and the players that it serves."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from scrim.arrays import Array, Floats
from scrim.errors import ScrimError
from scrim.games.protocol import Game, Player
from scrim.games.registry import GameSettings, open_game, settings_in
from scrim.players.loaded import LoadedPlayer
from scrim.players.policy_player import PolicyPlayer
from scrim.rollouts.behaviour import Behaviour, PendingActions
from scrim.workers.inference.lane import Call, Lane


class InferenceClient:
    """Calls gather until an answer is needed, and then all go at once.

    The batches of a worker take turns, so users' parts need not be safe for threads: whichever
    plays holds `turn`, and lets go of it to wait.
    """

    def __init__(self, lane: Lane, turn: threading.Lock) -> None:
        self.waited = 0.0  # seconds
        self._lane = lane
        self._memory = np.ctypeslib.as_array(lane.memory)
        self._turn = turn
        self._calls: list[tuple[Call, list[Floats]]] = []

    def submit(
        self, player: str, inputs: Array, noise: Floats, answer: int
    ) -> Callable[[], Floats]:
        """What it gives waits for the (rows, answer) numbers."""
        at = self._calls[-1][0].end if self._calls else self._lane.start
        rows, size = inputs.shape
        call = Call(player, rows, size, inputs.dtype.str, noise.shape[1], answer, at)
        if call.end > self._lane.end:
            return self._in_parts(player, inputs, noise, answer)
        call.inputs_in(self._memory)[:] = inputs
        call.noise_in(self._memory)[:] = noise
        answers: list[Floats] = []
        self._calls.append((call, answers))

        def result() -> Floats:
            if not answers:
                self._exchange()
            return answers[0]

        return result

    def _in_parts(
        self, player: str, inputs: Array, noise: Floats, answer: int
    ) -> Callable[[], Floats]:
        if self._calls:
            self._exchange()
            return self.submit(player, inputs, noise, answer)
        if len(inputs) == 1:
            raise ScrimError(f"{player} sees too much to share. Set workers.inference to workers.")
        halves = zip(np.array_split(inputs, 2), np.array_split(noise, 2), strict=True)
        whole = np.concatenate([self.submit(player, *half, answer)() for half in halves])
        return lambda: whole

    def _exchange(self) -> None:
        calls, self._calls, started = self._calls, [], time.perf_counter()
        self._lane.pipe.send([tuple(call) for call, _ in calls])
        self._turn.release()
        try:
            failure = self._lane.pipe.recv_bytes()
        finally:
            self._turn.acquire()
        self.waited += time.perf_counter() - started
        if failure:
            raise ScrimError(failure.decode())
        for call, answers in calls:
            answers.append(call.answer_in(self._memory).copy())


@dataclass(kw_only=True)
class RemoteBehaviour(Behaviour):
    remote = True

    name: str
    client: InferenceClient

    def submit(self, observations: Array, noise: Floats) -> PendingActions:
        space = self.game.actions
        pending = self.client.submit(self.name, observations, noise, noise.shape[1] + 1)

        def result() -> tuple[Array, Floats]:
            answer = pending()
            return answer[:, :-1].reshape(-1, *space.shape).astype(space.dtype), answer[:, -1]

        return result


@dataclass(frozen=True)
class RemoteNetwork:
    client: InferenceClient
    player: str
    size: int  # of its outputs

    def outputs(self, inputs: Array) -> Floats:
        noise = np.zeros((len(inputs), 0), np.float32)
        return self.client.submit(self.player, inputs, noise, self.size)()


@dataclass(frozen=True, kw_only=True)
class RemotePlayer(LoadedPlayer):
    """A pool member, without its weights."""

    client: InferenceClient
    game: GameSettings | None = None  # of a policy

    def player(
        self, game: Game[Any], temperature: float, seed: int, threads: int = 1
    ) -> Player[Any]:
        if self.game:
            own = open_game(settings_in(game, self.game))
            network = RemoteNetwork(self.client, self.spec, own.actions.outputs)
            return PolicyPlayer(network, own, temperature, seed)
        bot: Any = super().player(game, temperature, seed)
        if hasattr(bot, "network_on"):
            bot.network = RemoteNetwork(self.client, self.spec, bot.actions.outputs)
        player: Player[Any] = bot
        return player
