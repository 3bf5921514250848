"""Tanks: the game's own speed, what its presets learn, and steering toward a win-to-loss ratio."""

import argparse
import contextlib
import io
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from measuring import read_metrics, train

import scrim
from scrim.games.tanks.game import Tanks
from scrim.games.tanks.settings import TankSettings
from scrim.models.actor_critic import ModelSpec
from scrim.models.policy import Policy
from scrim.models.settings import PolicySettings
from scrim.storage.pool import Pool

GAMES = 400
LINEAR = PolicySettings(actor=[], critic=[])


def speed(options: argparse.Namespace) -> None:
    """Random play with the trigger held, so that as many bullets fly as can. Resets count too."""
    rng = np.random.default_rng(0)
    for observation, count in [("vector", 128), ("vector", 512), ("vector", 2048), ("image", 512)]:
        game = Tanks(TankSettings(level="pillars", observation=observation))
        matches, seats = game.episodes("1v1", count, 0, 0), np.arange(2 * count)
        actions = rng.uniform((-1, -1, -1, -1, 1), 1, (300, len(seats), 5)).astype(np.float32)
        started = time.process_time()
        for chosen in actions:
            game.observe(matches)
            game.control(matches, seats, chosen)
            matches.step(game.tick_skip)
            if (over := matches.check_done().over).any():
                matches.reset(over, 0)
        rate = len(actions) * count / (time.process_time() - started)
        print(
            f"{observation:6} {count:5,} matches: {2 * rate:9,.0f} steps/s, "
            f"or {rate:,.0f} counting a match's two seats as one"
        )


def learn(preset: str, minutes: float, seed: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "run")
        last = train(preset, "--minutes", str(minutes), "--seed", str(seed), out=out).lines[-1]
        print(f"{preset}, {minutes:g} minutes: {last['steps']:,} steps, Elo {last['elo/1v1']:.0f}")
        for rival in ("random", "aimer"):
            result = scrim.match(out, rival, games=GAMES)
            (won, lost), drawn = result["wins"], result["draws"]
            print(f"  against {rival}: won {won} ({won / GAMES:.1%}), lost {lost}, drew {drawn}")


def vector(options: argparse.Namespace) -> None:
    learn("tanks", options.minutes or 3, options.seed)


def pixels(options: argparse.Namespace) -> None:
    learn("tanks-pixels", options.minutes or 15, options.seed)


def marksman(shake: float) -> Policy:
    """A linear policy that fires at its enemy. The larger `shake`, the more its aim varies."""
    settings = TankSettings()
    actor, _ = ModelSpec.of(LINEAR, Tanks(settings)).networks(seed=0)
    weight = torch.zeros_like(actor.output.weight)
    weight[2:4, 26:28], weight[2:4, 0:2] = torch.eye(2) / 20, -torch.eye(2) / 20
    bias = torch.tensor([0, 0, 0, 0, 3, -9, -9, shake, shake, -9])  # means, then deviations
    actor.output.load_state_dict({"weight": weight, "bias": bias})
    return Policy(settings, LINEAR, actor, steps=0)


def win_loss(options: argparse.Namespace) -> None:
    """A learner that is held still, in the middle of a pool of nine marksmen."""
    league = {"matchmaking": "near", "past_share": 1, "pool_every": 1e6, "evaluation_share": 0}
    for ratio in ([], [2, 1], [1, 2]):
        tables = {
            "seed": options.seed,
            "game": {"name": "tanks"},
            "policy": LINEAR.model_dump(exclude_none=True),
            "ppo": {"actor_lr": 0, "iteration_steps": 8192},
            "workers": {"count": options.workers, "segment_steps": 16},
            "league": league | {"win_loss": ratio},
        }
        with tempfile.TemporaryDirectory() as scratch, contextlib.redirect_stdout(io.StringIO()):
            out, start = Path(scratch, "run"), Path(scratch, "start.safetensors")
            marksman(-2).bundle().save(start, "policy")
            scrim.train(tables, out, steps=0, start_from=start)
            pool = Pool(out / "pool")
            for shake in (-5, -4, -3, -2.5, -1.5, -1, -0.5, 0):
                pool.add_copy("bot", marksman(shake).bundle())
            uniform = {"league.matchmaking": "uniform", "league.win_loss": []}
            scrim.train(tables, out, steps=1e5, settings=uniform)  # so that their Elo is known
            known = len(read_metrics(out))
            scrim.train(tables, out, steps=4e5)
            before, *lines = read_metrics(out)[known - 1 :]
        steps = np.diff([line["steps"] for line in (before, *lines)])
        games = steps / [line["game/episode_steps"] for line in lines]
        won, lost = (games @ [line[f"game/{key}"] for line in lines] for key in ("wins", "losses"))
        print(
            f"win_loss = {ratio}: {won / lost:.2f} wins a loss, in about {games.sum():,.0f} games"
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, win_loss, vector, pixels)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--minutes", type=float, help="of training, in place of 3 and 15")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", default="auto", help="for win_loss")
    arguments = parser.parse_args()
    for name in arguments.only:
        parts[name](arguments)
