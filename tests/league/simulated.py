"""Players of known skill, whose games are drawn and not played."""

import numpy as np

from scrim.league.matchmaking import pick_pair
from scrim.league.rating_table import BETA, DRAW_MARGIN, Entry, RatingTable

PLAYERS = 30
SPREAD = 25 / 3  # of the true skills: TrueSkill's prior
GOAL = 0.95
MOST_GAMES = 5000


def games_needed(seed: int, at_random: bool, batch: int = 1) -> int:
    """Games until the rank correlation is above the goal. Each pair plays `batch` games."""
    rng = np.random.default_rng(seed)
    skills, table = rng.normal(0, SPREAD, PLAYERS), RatingTable()
    skills[0] = 0
    for player in range(PLAYERS):
        table.add(Entry(str(player)))
    for games in range(0, MOST_GAMES, batch):
        if np.corrcoef(skills.argsort().argsort(), table.mu.argsort().argsort())[0, 1] > GOAL:
            return games
        everyone = np.ones(PLAYERS, bool)
        a, b = rng.permutation(PLAYERS)[:2] if at_random else pick_pair(table, everyone, 1, rng)
        for lead in rng.normal(skills[a] - skills[b], 2**0.5 * BETA, batch):
            score = int(lead > DRAW_MARGIN), int(lead < -DRAW_MARGIN)
            table.rate(table.entries[a], table.entries[b], score)
    return MOST_GAMES
