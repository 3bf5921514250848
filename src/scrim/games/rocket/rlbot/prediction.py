"""RLBot's `BallPrediction`: a slice for each tick of the next six seconds, the first being now."""

from functools import cache

import numpy as np
import RocketSim
from rlbot import flat

from scrim.games.rocket.engines.python import ball_state, load_meshes
from scrim.games.rocket.field import GRAVITY, TICKS_PER_SECOND
from scrim.games.rocket.rlbot.packets import framed
from scrim.games.rocket.state import State

SLICES = 6 * TICKS_PER_SECOND
SPARE = TICKS_PER_SECOND  # slices, so that one path serves for that many ticks
WIDTH = 13  # a slice's floats: its time, position, rotation, velocity and spin
MOTION = np.r_[1:4, 7:13]
LEEWAY = np.repeat([1.0, 3.0, 0.1], 3)  # the engines differ a little


class Predictor:
    """For one match. It keeps a path for as long as the ball stays on it."""

    def __init__(self) -> None:
        load_meshes()
        self._arena = RocketSim.Arena(
            RocketSim.GameMode.SOCCAR, memory_weight_mode=RocketSim.MemoryWeightMode.LIGHT
        )
        self._path = np.zeros((SLICES + SPARE, WIDTH), "<f4")
        self._frame = -SPARE - 1  # of the path's first slice

    def message(self, state: State, frame: int) -> bytes:
        """Framed."""
        age = frame - self._frame
        on_path = 0 <= age <= SPARE
        if not on_path or (abs(self._path[age, MOTION] - state.data[0, :9]) > LEEWAY).any():
            self._roll(state, frame)
            age = 0
        head, tail = _envelope()
        return head + self._path[age : age + SLICES].tobytes() + tail

    def _roll(self, state: State, frame: int) -> None:
        arena, mutators = self._arena, RocketSim.MutatorConfig()
        mutators.gravity = RocketSim.Vec(0, 0, -GRAVITY * float(state.gravity[0]))
        arena.set_mutator_config(mutators)
        arena.ball.set_state(ball_state(state))
        motion, ball = [], arena.ball
        for _ in self._path:
            now = ball.get_state()
            motion.append(now.pos.as_tuple() + now.vel.as_tuple() + now.ang_vel.as_tuple())
            arena.step(1)
        self._path[:, MOTION], self._frame = motion, frame
        self._path[:, 0] = (frame + np.arange(len(self._path))) / TICKS_PER_SECOND


@cache
def _envelope() -> tuple[bytes, bytes]:
    """What surrounds the slices. They are structs, so a flatbuffer holds them as a plain array."""
    marked = [flat.PredictionSlice(number + 0.125) for number in range(SLICES)]
    data = framed(flat.BallPrediction(marked))
    start = data.index(np.array([0.125] + [0] * (WIDTH - 1) + [1.125], "<f4").tobytes())
    return data[:start], data[start + 4 * WIDTH * SLICES :]
