"""How many workers to start, and how many seats each plays."""

import math
from dataclasses import dataclass
from typing import Any, Literal

from scrim.config.schema import Config, LearnerConfig
from scrim.errors import UserError
from scrim.games.protocol import Game
from scrim.games.registry import open_game
from scrim.hardware import machine
from scrim.hardware.cuda import require_cuda

FEWEST_SEATS = 32  # below this, Python's overhead costs more than the play
WORKER_BYTES = 1 << 30  # generous: PyTorch takes much of this on Windows


@dataclass(frozen=True)
class Sizes:
    workers: int
    seats: int
    result_steps: int
    result_bytes: int


def spare_workers(cores_in_use: int) -> int:
    return max(min(machine.cores() - cores_in_use, machine.memory() // (2 * WORKER_BYTES)), 1)


def _step_bytes(game: Game[Any], learner: LearnerConfig) -> int:
    floats = math.prod(game.actions.shape) + game.actions.outputs * bool(learner.ppo.teachers)
    return (
        game.observation_space.size * (1 if game.observation_space.pixels else 4) + 4 * floats + 28
    )


def choose_sizes(config: Config, learning: Literal["cpu", "cuda"] | None) -> Sizes:
    """`learning` is where this machine trains, if it does."""
    settings, learners = config.workers, config.each_learner().values()
    if settings.device == "cuda":
        require_cuda("workers.device", "cpu")
    iteration = min(learner.ppo.iteration_steps for learner in learners) * len(learners)
    iteration_seats = iteration / settings.segment_steps
    workers, games = settings.count, [open_game(learner.game) for learner in learners]
    if unnamed := [reference for reference in config.code if reference.startswith("__main__:")]:
        if workers not in ("auto", 0):
            raise UserError(
                f"Workers cannot find {unnamed[0]}, which is in no file. Move it to one, or set "
                "workers.count to 0."
            )
        workers = 0
    if workers == "auto":
        # On a CPU, one for every core: a worker that is ahead sleeps and leaves it to the learner.
        workers = min(spare_workers(learning == "cuda"), int(iteration_seats // FEWEST_SEATS) or 1)
    seats = settings.seats
    if seats == "auto":
        # So that a whole number of reports from each worker fills an iteration.
        each = iteration_seats / max(workers, 1)
        seats = math.ceil(each / math.ceil(each / games[0].most_seats))
    step_bytes = sum(map(_step_bytes, games, learners))
    result_steps = seats * settings.segment_steps
    kept = max(learner.ppo.reuse for learner in learners) + settings.max_lag + 2
    needed = step_bytes * (kept * iteration * bool(learning) + 3 * result_steps * max(workers, 1))
    if needed > machine.memory():
        raise UserError(
            f"These settings hold {needed >> 30} GB of experience, and this machine has "
            f"{machine.memory() >> 30} GB. Lower ppo.iteration_steps, ppo.reuse, workers.seats or "
            "workers.segment_steps."
        )
    return Sizes(workers, seats, result_steps, step_bytes * (result_steps + 2 * seats))
