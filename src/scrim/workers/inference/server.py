"""The learner's end of the lanes: one thread that runs every seated network."""

import contextlib
import ctypes
import multiprocessing
import threading
import time
import traceback
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from multiprocessing.connection import wait
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor

from scrim.algorithms.device import Device
from scrim.errors import ScrimError
from scrim.hardware.cuda_graphs import INFERENCE, priority_stream
from scrim.hardware.dense import BLOCK, RECENT_AMD
from scrim.models.actor_critic import Actor
from scrim.workers.inference.lane import Call, Lane
from scrim.workers.messages import RolloutResult

POLL_SECONDS = 0.1
CACHED = 24  # networks of players that do not learn
FEWEST_GRAPH_ROWS = 512  # a GPU takes no longer over these than over one
MEMORY_TRIES = 50

Forward: TypeAlias = Callable[..., Tensor]  # inputs and any noise, to a (rows, answer) tensor
Group: TypeAlias = list[tuple[int, Call]]  # for one network, each with its lane


class InferenceServer:
    """`load` gives the network of a pool member on the device, and whether its shapes are fixed."""

    def __init__(
        self,
        actors: Mapping[str, Actor],
        load: Callable[[str], tuple[Callable[[Tensor], Tensor], bool]],
        device: Device,
        lanes: int,
        lane_bytes: int,
    ) -> None:
        self.busy_seconds = 0.0
        self.exchanges = 0
        self._load = load
        self._device = device
        self._lane_bytes = lane_bytes
        self._context = multiprocessing.get_context("spawn")
        self._shared = self._context.RawArray(ctypes.c_uint8, lanes * lane_bytes)
        self._memory = np.ctypeslib.as_array(self._shared)
        self._pipes: dict[Any, int] = {}  # each one's lane
        self._observations = defaultdict[tuple[int, str], list[Tensor]](list)
        # Copies, so that an update in progress never shows.
        self._sources = actors
        self._actors = {n: Actor(a.model_spec).to(device.torch) for n, a in actors.items()}
        self._learners = {n: self._sampling(actor) for n, actor in self._actors.items()}
        self._others = OrderedDict[str, Forward]()
        self._lock = threading.Lock()  # held for a pass
        self._closing = threading.Event()
        self._stream = priority_stream() if device.cuda else None
        for name in actors:
            self.refresh(name)

    @contextlib.contextmanager
    def running(self, fail: Callable[[Exception], None]) -> Iterator[None]:
        thread = threading.Thread(target=self._serve, args=(fail,), daemon=True)
        with self._pinned():
            thread.start()
            try:
                yield
            finally:
                self._closing.set()
                thread.join()
                INFERENCE.clear()
                for pipe in self._pipes:
                    pipe.close()

    def connect(self, lane: int) -> Lane:
        """For a new worker. Whatever the lane's last one left is forgotten."""
        near, far = self._context.Pipe()
        with self._lock:
            self._pipes = {pipe: n for pipe, n in self._pipes.items() if n != lane} | {near: lane}
            for name in self._actors:
                self._observations.pop((lane, name), None)
        start = lane * self._lane_bytes
        return Lane(lane, far, self._shared, start, start + self._lane_bytes)

    def refresh(self, learner: str) -> None:
        """Plays on with the weights that the learner has now."""
        ours, theirs = (own[learner].state_dict() for own in (self._actors, self._sources))
        with self._lock:
            torch._foreach_copy_(list(ours.values()), list(theirs.values()))
            if self._stream:
                torch.cuda.current_stream().synchronize()

    def add_observations(self, lane: int, results: Sequence[RolloutResult]) -> None:
        """Gives these segments what the lane has shown their actors, still on the device."""
        for learner in self._actors:
            if not (parts := self._observations.pop((lane, learner), None)):
                continue
            segments = [result.segments[learner] for result in results]
            shown = [own.steps if own.kept is None else len(own.kept) for own in segments]
            with self._on_stream():
                for own, seen in zip(
                    segments, torch.cat(parts).split_with_sizes(shown), strict=True
                ):
                    if own.kept is not None:
                        seen = seen[self._device.upload(np.flatnonzero(own.kept))]
                    own.observations = seen

    def _serve(self, fail: Callable[[Exception], None]) -> None:
        torch.set_num_threads(1)
        try:
            if self._stream:  # a new thread would use the first card
                torch.cuda.set_device(self._stream.device)
            while not self._closing.is_set():
                if not self._pipes:
                    time.sleep(POLL_SECONDS)
                elif ready := wait(list(self._pipes), POLL_SECONDS):
                    started = time.perf_counter()
                    with self._lock:
                        self._answer(ready)
                    self.busy_seconds += time.perf_counter() - started
        except Exception as error:
            fail(error)

    def _answer(self, ready: Sequence[Any]) -> None:
        """One forward pass for each network serves all the lanes that are ready."""
        groups, replies = defaultdict[tuple[str, int], Group](list), {}
        for pipe in filter(self._pipes.__contains__, ready):
            try:
                calls = map(Call._make, pipe.recv())
            except (EOFError, OSError):  # its worker has died, and the pool will see to that
                del self._pipes[pipe]
                continue
            replies[self._pipes[pipe]] = pipe, b""
            for call in calls:
                groups[call.player, call.size].append((self._pipes[pipe], call))
        answers = []
        with self._on_stream(), torch.no_grad():
            for (player, _), group in groups.items():
                try:
                    answers.append((group, self._within_memory(player, group)))
                except Exception as error:  # the workers report it, as if it had been their own
                    account = (
                        str(error) if isinstance(error, ScrimError) else traceback.format_exc()
                    )
                    replies |= {lane: (replies[lane][0], account.encode()) for lane, _ in group}
        for group, answer in answers:
            rows, at = answer.numpy(), 0
            for _, call in group:
                call.answer_in(self._memory)[:] = rows[at : (at := at + call.rows)]
        for pipe, reply in replies.values():
            with contextlib.suppress(OSError):
                pipe.send_bytes(reply)
        self.exchanges += len(replies)

    def _within_memory(self, player: str, group: Group) -> Tensor:
        for _ in range(MEMORY_TRIES):
            with contextlib.suppress(torch.OutOfMemoryError):
                return self._forward(player, group)
            self._others.clear()
            INFERENCE.clear()
            self._device.short_of_memory = True  # the update has most of it, and can give way
            time.sleep(POLL_SECONDS)
        return self._forward(player, group)

    def _forward(self, player: str, group: Group) -> Tensor:
        """The answers, on their way to the host."""
        device, first, rows = self._device, group[0][1], sum(call.rows for _, call in group)
        sources = [torch.from_numpy(call.inputs_in(self._memory)) for _, call in group]
        inputs = sources[0].new_empty((self._padded(rows), first.size), device=device.torch)
        *parts, padding = inputs.split_with_sizes([*map(len, sources), len(inputs) - rows])
        torch._foreach_copy_(parts, sources, non_blocking=True)
        padding.copy_(inputs[:1])
        if first.noise:
            noise = [call.noise_in(self._memory) for _, call in group]
            noise.append(np.zeros((len(padding), first.noise), np.float32))
            answer = self._learners[player](inputs, device.join(noise))
            for (lane, _), part in zip(group, parts, strict=True):
                self._observations[lane, player].append(part)
        else:
            answer = self._other(player)(inputs)
        return answer[:rows].to("cpu", non_blocking=True)

    def _padded(self, rows: int) -> int:
        if self._device.uses_graphs:
            return max(1 << (rows - 1).bit_length(), FEWEST_GRAPH_ROWS)
        return rows + -rows % BLOCK * RECENT_AMD

    def _sampling(self, actor: Actor) -> Forward:
        """In the learner's own precision, so that the two agree on the probabilities."""

        def forward(observations: Tensor, noise: Tensor) -> Tensor:
            actions, log_probs = actor.head.sample(self._device.run(actor, observations), noise)
            return torch.cat([actions.reshape(len(noise), -1).float(), log_probs[:, None]], dim=1)

        return self._device.graphed(forward, actor.fixed_shapes, INFERENCE)

    def _other(self, player: str) -> Forward:
        if player not in self._others:
            if len(self._others) >= CACHED:
                self._others = OrderedDict(list(self._others.items())[CACHED // 2 :])
                INFERENCE.clear()  # no graph can go alone. Those in use are soon recorded again
            self._others[player] = self._device.graphed(*self._load(player), INFERENCE)
        self._others.move_to_end(player)
        return self._others[player]

    @contextlib.contextmanager
    def _on_stream(self) -> Iterator[None]:
        """The work in here has been done when it ends."""
        if self._stream is None:
            yield
            return
        with torch.cuda.stream(self._stream):
            yield
        self._stream.synchronize()

    @contextlib.contextmanager
    def _pinned(self) -> Iterator[None]:
        """Lets the GPU read the workers' memory by itself."""
        cudart: Any = torch.cuda.cudart() if self._stream else None  # type: ignore[no-untyped-call]
        address = self._memory.ctypes.data
        pinned = bool(cudart) and not int(cudart.cudaHostRegister(address, self._memory.size, 0))
        if cudart and not pinned:  # it works without. The next kernel reports the error, once
            with contextlib.suppress(RuntimeError):
                torch.ones(1, device=self._device.torch)
        try:
            yield
        finally:
            if pinned:
                cudart.cudaHostUnregister(address)
