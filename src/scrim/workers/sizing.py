"""How many workers to start, and how many seats each plays."""

import math
import sys
from dataclasses import dataclass
from typing import Any, Literal

from scrim.algorithms.settings import PPOSettings
from scrim.config.schema import Config, LearnerConfig, WorkerSettings
from scrim.errors import UserError
from scrim.games.protocol import Game
from scrim.games.registry import open_game
from scrim.hardware import machine
from scrim.settings import levels

FEWEST_SEATS = 32  # below this, Python's overhead costs more than the play
WORKER_BYTES = 1 << 30  # generous: PyTorch takes much of this on Windows
LEAST_WORKER_BYTES = 300 << 20  # that no other process shares
# A light worker leaves inference to the learner's process, and does without PyTorch.
LIGHT_WORKER_BYTES = 100 << 20
MOST_LIGHT_WORKERS = 30  # Windows can wait on some 60 pipes at once
LANES = 2  # its batches of matches


@dataclass(frozen=True)
class Sizes:
    workers: int
    seats: int
    result_steps: int
    result_bytes: int
    learner_inference: bool = False


def spare_workers(cores_in_use: int, each_bytes: int = WORKER_BYTES) -> int:
    return max(min(machine.cores() - cores_in_use, machine.memory() // (2 * each_bytes)), 1)


def _step_bytes(game: Game[Any], learner: LearnerConfig) -> int:
    floats = math.prod(game.actions.shape) + game.actions.outputs * bool(learner.ppo.teachers)
    space = game.observation_space
    return space.size * (1 if space.pixels else 4) + 4 * floats + 28


def choose_sizes(config: Config, learning: Literal["cpu", "cuda"] | None, steps: int = 0) -> Sizes:
    """`learning` is where this machine trains, if it does, and `steps` how far the run has come.

    The seats suit the smallest iteration that is still to come, and the memory the largest.
    """
    settings, learners = config.workers, config.each_learner().values()
    ahead = [own.ppo for stage in config.now_and_ahead() for own in stage.each_learner().values()]
    iterations = [size * len(learners) for ppo in ahead for size in _iterations_from(ppo, steps)]
    iteration_seats = min(iterations) / settings.segment_steps
    workers, games = settings.count, [open_game(learner.game) for learner in learners]
    if unnamed := [reference for reference in config.code if reference.startswith("__main__:")]:
        if workers not in ("auto", 0):
            raise UserError(
                f"Workers cannot find {unnamed[0]}, which is in no file. Move it to one, or set "
                "workers.count to 0."
            )
        workers = 0
    light = _learner_inference(settings, learning, workers)
    batches = LANES if light else 1
    if workers == "auto":
        # On a CPU, one for every core: a worker that is ahead sleeps and leaves it to the learner.
        spare = spare_workers(learning == "cuda", 2 * LIGHT_WORKER_BYTES if light else WORKER_BYTES)
        spare = min(spare, MOST_LIGHT_WORKERS) if light else spare
        workers = min(spare, int(iteration_seats // (batches * FEWEST_SEATS)) or 1)
    seats = settings.seats
    if seats == "auto":
        # So that a whole number of results from each worker fills an iteration.
        each = iteration_seats / (batches * max(workers, 1))
        seats = math.ceil(each / math.ceil(each / (batches * games[0].most_seats)))
    step_bytes = sum(map(_step_bytes, games, learners))
    result_steps = batches * seats * settings.segment_steps
    kept = (
        max(ppo.reuse + _waiting(ppo, settings.segment_steps) for ppo in ahead)
        + settings.max_lag
        + 2
    )
    steps_held = kept * max(iterations) * bool(learning) + 3 * result_steps * max(workers, 1)
    each_bytes = LIGHT_WORKER_BYTES if light else LEAST_WORKER_BYTES
    _require_memory(step_bytes * steps_held, workers, each_bytes)
    result_bytes = step_bytes * (result_steps + 2 * batches * seats)
    return Sizes(workers, seats, result_steps, result_bytes, light)


def _waiting(ppo: PPOSettings, segment_steps: int) -> int:
    """About how many rollout batches wait for the play that follows them."""
    decisions = 2 / max(1 - max(levels(ppo.gae_lambda)), 1e-6)
    return min(round(decisions / segment_steps), ppo.lookahead)


def _iterations_from(ppo: PPOSettings, steps: int) -> list[int]:
    points = ppo.iteration_steps if isinstance(ppo.iteration_steps, list) else []
    return [ppo.iteration_at(steps), *(size for step, size in points if step > steps)]


def _learner_inference(settings: WorkerSettings, learning: str | None, workers: int | str) -> bool:
    too_many = sys.platform == "win32" and isinstance(workers, int) and workers > MOST_LIGHT_WORKERS
    if settings.inference == "auto":
        return learning == "cuda" and workers != 0 and not too_many
    if settings.inference == "workers" or learning is None:
        return False
    if too_many:
        raise UserError(
            f"On Windows, workers.inference = learner serves up to {MOST_LIGHT_WORKERS} workers."
        )
    return workers != 0  # with none, the learner's process runs everything anyway


def _require_memory(experience: int, workers: int, each: int) -> None:
    has = f"this machine has {machine.memory() >> 30} GB"
    if experience > machine.memory():
        raise UserError(
            f"These settings hold {experience >> 30} GB of experience, and {has}. Lower "
            "ppo.iteration_steps, ppo.reuse, workers.seats or workers.segment_steps."
        )
    if (needed := experience + workers * each) > machine.memory():
        raise UserError(
            f"{workers} workers and their experience need at least {needed >> 30} GB, and {has}. "
            f"Lower workers.count: it has {machine.cores()} cores."
        )
