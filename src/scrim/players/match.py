"""A match: full games between two players."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from scrim.arrays import Ints
from scrim.errors import UserError
from scrim.games.protocol import Game
from scrim.games.registry import ENGINES, game_of, open_game
from scrim.hardware.threads import one_thread
from scrim.players.loaded import LoadedPlayer
from scrim.players.series import Series
from scrim.settings import chosen, require_temperature

MAX_GAMES = 100_000
Z_95 = 1.96
GAMES_AT_ONCE = 128  # even, so that sides go on alternating from one batch to the next


@dataclass(frozen=True)
class MatchConfig:
    """Where and how some players meet."""

    game: Game[Any]
    mode: str
    games: int
    temperature: float

    @classmethod
    def choose(
        cls,
        players: Sequence[LoadedPlayer],
        mode: str | None,
        games: int,
        engine: str,
        temperature: float,
    ) -> "MatchConfig":
        """The first policy's game, or the bots', in its first even mode unless one is named."""
        if not 1 <= games <= MAX_GAMES:
            raise UserError(f"The number of games must be from 1 to {MAX_GAMES:,}, not {games}.")
        require_temperature(temperature)
        engine = chosen("Engine", engine, ENGINES)
        settings = next((e.policy.game for e in players if e.policy), None)
        settings = settings or game_of([e.bot for e in players if e.bot])
        game = open_game(settings := settings.on_engine(engine))
        even = (m for m in game.modes if game.teams(m).mean() == 0.5)
        mode = next(even, game.duel) if mode is None else mode.strip().lower()
        if len(set(game.teams(mode))) < 2:
            raise UserError(f"A match needs two sides, and {mode} has one.")
        for loaded in players:
            loaded.try_out(settings, mode)
        return cls(game, mode, games, temperature)

    def play(
        self, a: LoadedPlayer, b: LoadedPlayer, seed: int, advance: Callable[[int], None]
    ) -> Ints:
        """(games, 2): the points of `a` and of `b`. `advance` hears each step's ended games."""
        seeds = iter(np.random.default_rng(seed).integers(2**63, size=MAX_GAMES).tolist())
        first, second = (e.player(self.game, self.temperature, next(seeds)) for e in (a, b))
        scores = []
        with one_thread():
            for played in range(0, self.games, GAMES_AT_ONCE):
                count = min(GAMES_AT_ONCE, self.games - played)
                series = Series(self.game.full_games(self.mode, count, next(seeds)), first, second)
                while not series.over.all():
                    advance(len(series.step()))
                scores.append(series.scores)
        return np.concatenate(scores)


def play_match(
    a: LoadedPlayer,
    b: LoadedPlayer,
    match_config: MatchConfig,
    seed: int,
    advance: Callable[[int], None] = lambda _: None,
) -> dict[str, Any]:
    scores = match_config.play(a, b, seed, advance)
    lead = scores[:, 0] - scores[:, 1]
    points = float(np.sign(lead).mean() + 1) / 2
    return {
        "players": [a.spec, b.spec],
        "mode": match_config.mode,
        "engine": match_config.game.engine,
        "games": match_config.games,
        "wins": [int((lead > 0).sum()), int((lead < 0).sum())],
        "draws": int((lead == 0).sum()),
        "goals": scores.sum(axis=0).tolist(),
        "score": round(points, 4),
        "interval": [round(end, 4) for end in wilson_interval(points, match_config.games)],
    }


def wilson_interval(score: float, games: int) -> tuple[float, float]:
    """Where the true score lies, with 95% confidence. Draws only make it cautious."""
    pull = Z_95**2 / games
    reach = math.sqrt(pull * score * (1 - score) + pull**2 / 4)
    low, high = ((score + pull / 2 + side * reach) / (1 + pull) for side in (-1, 1))
    return max(low, 0.0), min(high, 1.0)
