"""Makes the bank of `--starts open` from games between Nexto, Necto and Element.

A new bank changes every share that is measured on it, so make one only for a reason.
"""

import argparse
from itertools import cycle

import numpy as np

from scrim.games.rocket.field import TICKS_PER_SECOND
from scrim.games.rocket.starts.files import save_states
from scrim.games.rocket.starts.points import BANK
from scrim.games.rocket.state import USUAL_HITBOX, State
from scrim.players.match import MatchConfig
from scrim.players.resolve import resolve_player
from scrim.players.series import Series

SIZES = {"1v1": 2048, "2v2": 1024, "3v3": 768, "4v4": 256}
TEAM_PAIRS = [("nexto", "nexto"), ("nexto", "necto"), ("necto", "necto")]
DUEL_PAIRS = [*TEAM_PAIRS[:2], ("nexto", "element"), ("necto", "element")]  # Element is a 1v1 bot
EVERY, AFTER_KICKOFF = 3 * TICKS_PER_SECOND, 6 * TICKS_PER_SECOND
FURTHEST_BALL = 3800  # uu from the halfway line; further out, a goal is often past saving
STATES_A_GAME = 16  # about; the more games, the less the states have in common


def states_from(config: MatchConfig, pair, count: int, seed: int) -> np.ndarray:
    games = config.game.full_games(config.mode, count // STATES_A_GAME, seed)
    series = Series(games, *(loaded.player(config.game, 0.0, seed) for loaded in pair))
    state, rows = games.state, []
    while len(rows) < count:
        series.step()
        due = (state.tick >= AFTER_KICKOFF) & (state.tick % EVERY == 0) & ~series.over
        in_play = abs(state.ball.position[:, 1]) < FURTHEST_BALL
        rows.extend(state.data[due & in_play & ~state.cars.demolished.any(axis=1)])
    return np.array(rows[:count])


def rounded(state: State) -> State:
    """To whole binary fractions, which halves the file."""
    state.cars.hitbox = USUAL_HITBOX
    large = abs(state.data).max(axis=0) > 50  # places, velocities and boost
    step = np.where(large, 2.0**-3, 2.0**-12)
    return State((np.rint(state.data / step) * step).astype(np.float32), state.teams)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for bot in ("nexto", "necto", "element"):
        parser.add_argument(f"--{bot}", default=bot, help=f"or {bot}:FILE")
    bots = {name: resolve_player(spec) for name, spec in vars(parser.parse_args()).items()}
    for mode, size in SIZES.items():
        config = MatchConfig.choose(list(bots.values()), mode, None, "native", 0.0)
        pairs = cycle(DUEL_PAIRS if mode == "1v1" else TEAM_PAIRS)
        rows = [
            states_from(config, [bots[name] for name in next(pairs)], size // 4, seed)
            for seed in range(4)
        ]
        path = BANK / f"{mode}.npz"
        save_states(path, rounded(State(np.concatenate(rows), config.game.teams(mode))))
        print(f"{path}: {size} states, {path.stat().st_size // 1000} kB")
