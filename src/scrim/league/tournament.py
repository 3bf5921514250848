"""Every player against every other."""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from scrim.errors import UserError
from scrim.league import elo
from scrim.league.rating_table import Entry, RatingTable
from scrim.players.loaded import LoadedPlayer
from scrim.players.match import MatchConfig
from scrim.players.share import Share

MAX_PLAYERS = 200


def require_a_field(specs: Sequence[str]) -> None:
    if not 2 <= len(specs) <= MAX_PLAYERS:
        raise UserError(f"A tournament takes 2 to {MAX_PLAYERS} players, not {len(specs)}.")
    if twice := next((spec for spec in specs if specs.count(spec) > 1), None):
        raise UserError(f"{twice} is named twice.")


def play_tournament(
    players: Sequence[LoadedPlayer],
    config: MatchConfig,
    seed: int,
    advance: Callable[[int], None],
) -> dict[str, Any]:
    """In each matrix, row i and column j is what player i took from player j."""
    rng = np.random.default_rng(seed)
    wins, draws, goals = np.zeros((3, len(players), len(players)), int)
    shares = [[Share(None, 0.0, 1.0) for _ in players] for _ in players]
    games = []
    for a, b in combinations(range(len(players)), 2):
        outcome = config.play(players[a], players[b], int(rng.integers(2**63)), advance)
        scores, samples = outcome.scores, outcome.by_sample(outcome.scores)
        shares[a][b], shares[b][a] = Share.of(samples), Share.of(samples[:, ::-1])
        lead = scores[:, 0] - scores[:, 1]
        wins[a, b], wins[b, a] = (lead > 0).sum(), (lead < 0).sum()
        draws[a, b] = draws[b, a] = (lead == 0).sum()
        goals[a, b], goals[b, a] = scores.sum(axis=0)
        games += [(a, b, (ours, theirs)) for ours, theirs in scores.tolist()]
    table = RatingTable(elo.K_TOURNAMENT)
    for loaded in players:
        table.add(Entry(loaded.spec))
    for game in rng.permutation(len(games)):  # or the pairs that played last would count most
        a, b, score = games[game]
        table.rate(table.entries[a], table.entries[b], score)
    return {
        "players": [loaded.spec for loaded in players],
        **config.json(),
        "wins": wins.tolist(),
        "draws": draws.tolist(),
        "goals": goals.tolist(),
        **{
            key: [[share.json()[key] for share in row] for row in shares]
            for key in ("share", "share_interval")
        },
        "ratings": [{"player": entry.name} | table.row(entry) for entry in table.entries],
    }
