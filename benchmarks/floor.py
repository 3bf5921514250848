"""The most steps a second that `reference` could have: its physics and its matrix products alone.

Both run on every core at once, since cores may share their arithmetic units and caches. The
products are those of the faster of PyTorch's two libraries, MKL and oneDNN.
"""

import json
import multiprocessing
import time
from collections.abc import Callable
from itertools import pairwise

import numpy as np
import torch

from scrim.config import loading
from scrim.config.validation import check
from scrim.games.registry import open_game
from scrim.hardware.machine import cores

SECONDS = 4
MATCHES = 128
ROWS = (256, 512, 1024)  # of a product; the fastest counts


def measure() -> dict[str, float]:
    """Seconds of a core for each step, and the steps a second that follow."""
    with multiprocessing.get_context("spawn").Pool(cores()) as pool:
        costs = [np.mean(pool.map(part, range(cores()), 1)) for part in (physics, products)]
    return {"physics": costs[0], "products": costs[1], "speed": cores() / sum(costs)}


def physics(seed: int) -> float:
    """Under random actions, which is how a new policy plays."""
    game, rng = open_game(_reference().game), np.random.default_rng(seed)
    matches, seats = game.episodes("1v1", MATCHES, seed, 0), np.arange(2 * MATCHES)
    spent = steps = 0
    while spent < SECONDS:
        game.control(matches, seats, rng.integers(game.actions.outputs, size=len(seats)))
        started = time.perf_counter()
        matches.step(game.tick_skip)
        spent, steps = spent + time.perf_counter() - started, steps + len(seats)
        if (over := matches.check_done().over).any():
            matches.reset(over, 0)
    return spent / steps


def products(_: int) -> float:
    """Each network runs forward once to act or to value, and forward and backward to learn."""
    torch.set_num_threads(1)
    config = _reference()
    game, policy = open_game(config.game), config.policy
    networks = [*policy.actor, game.actions.outputs], [*policy.critic, 1]
    layers = [
        (inputs, outputs, number == 0)
        for widths in networks
        for number, (inputs, outputs) in enumerate(pairwise([game.observation_space.size, *widths]))
    ]
    return min(
        _seconds([library(rows, *layer) for layer in layers]) / rows
        for library in (_mkl, _onednn)
        for rows in ROWS
    )


def _mkl(rows: int, inputs: int, outputs: int, first: bool) -> Callable[[], None]:
    x, y, weight = torch.rand(rows, inputs), torch.rand(rows, outputs), torch.rand(outputs, inputs)
    x_gradient, weight_gradient = torch.empty_like(x), torch.empty_like(weight)

    def multiply() -> None:
        torch.mm(x, weight.T, out=y)
        torch.mm(x, weight.T, out=y)
        torch.mm(y.T, x, out=weight_gradient)
        if not first:  # nobody needs the gradient of an observation
            torch.mm(y, weight, out=x_gradient)

    return multiply


def _onednn(rows: int, inputs: int, outputs: int, first: bool) -> Callable[[], None]:
    """Each factor is laid out beforehand as the library wants it."""
    shapes = [(rows, inputs, outputs)] * 2 + [(outputs, rows, inputs)]
    shapes += [(rows, outputs, inputs)] * (not first)
    factors = [(torch.rand(m, k), torch.rand(k, n).T) for m, k, n in shapes]

    def multiply() -> None:
        for left, right in factors:
            torch.ops.mkldnn._linear_pointwise(left, right, None, "none", [], "")

    return multiply


def _seconds(works: list[Callable[[], None]]) -> float:
    for work in works:  # oneDNN compiles at the first call
        work()
    started, rounds = time.perf_counter(), 0
    while time.perf_counter() - started < SECONDS / 2:
        for work in works:
            work()
        rounds += 1
    return (time.perf_counter() - started) / rounds


def _reference():
    return check(loading.read("reference"), "reference")


if __name__ == "__main__":
    print(json.dumps(measure()))
