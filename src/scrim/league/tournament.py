"""Every player against every other."""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from scrim.errors import UserError
from scrim.league import elo
from scrim.league.rating_table import Entry, Ladder
from scrim.players.loaded import Entrant
from scrim.players.match import Venue

MAX_PLAYERS = 200


def require_a_field(specs: Sequence[str]) -> None:
    if not 2 <= len(specs) <= MAX_PLAYERS:
        raise UserError(f"A tournament takes 2 to {MAX_PLAYERS} players, not {len(specs)}.")
    if twice := next((spec for spec in specs if specs.count(spec) > 1), None):
        raise UserError(f"{twice} is named twice.")


def play_tournament(
    entrants: Sequence[Entrant], venue: Venue, seed: int, advance: Callable[[int], None]
) -> dict[str, Any]:
    """In each matrix, row i and column j is what player i took from player j."""
    rng = np.random.default_rng(seed)
    wins, draws, goals = np.zeros((3, len(entrants), len(entrants)), int)
    games = []
    for a, b in combinations(range(len(entrants)), 2):
        scores = venue.play(entrants[a], entrants[b], int(rng.integers(2**63)), advance)
        lead = scores[:, 0] - scores[:, 1]
        wins[a, b], wins[b, a] = (lead > 0).sum(), (lead < 0).sum()
        draws[a, b] = draws[b, a] = (lead == 0).sum()
        goals[a, b], goals[b, a] = scores.sum(axis=0)
        games += [(a, b, (ours, theirs)) for ours, theirs in scores.tolist()]
    ladder = Ladder(elo.K_TOURNAMENT)
    for entrant in entrants:
        ladder.add(Entry(entrant.spec))
    for game in rng.permutation(len(games)):  # or the pairs that played last would count most
        a, b, score = games[game]
        ladder.rate(ladder.entries[a], ladder.entries[b], score)
    return {
        "players": [entrant.spec for entrant in entrants],
        "mode": venue.mode,
        "engine": venue.game.engine,
        "games": venue.games,
        "wins": wins.tolist(),
        "draws": draws.tolist(),
        "goals": goals.tolist(),
        "ratings": [{"player": entry.name} | ladder.row(entry) for entry in ladder.entries],
    }
