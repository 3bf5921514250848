"""A few points against `chaser`, which show whether an imported bot understands what it sees."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from scrim.errors import UserError
from scrim.games.registry import built_in
from scrim.games.rocket.settings import RocketSettings
from scrim.players.loaded import LoadedPlayer
from scrim.players.match import MatchConfig
from scrim.players.resolve import resolve_player

# Goals cannot tell: chaser scores a third of its goals on itself, whoever it plays. From a
# kickoff, a car that does not seek the ball meets it under once a minute, and a weak bot 5 times.
STARTS = "kickoff"
FEWEST_TOUCHES = 2.0  # for each car and minute


def trial(policy: Path, points: int, own_code: Callable[[str], None]) -> list[str]:
    """What to tell the user, which is nothing for a bot of another game."""
    bot, chaser = LoadedPlayer.load(policy, "The bot", own_code), resolve_player("chaser")
    try:
        if bot.policy and not isinstance(built_in(bot.policy.game), RocketSettings):
            return []
        match = MatchConfig.choose([bot, chaser], None, None, "auto", 0.0, STARTS, points)
        outcome = match.play(bot, chaser, seed=0, with_box=True)
    except UserError as error:
        return [f"It was not tried against chaser. {error}"]
    goals, own = outcome.scores.sum(axis=0), outcome.box[0]
    cars = np.count_nonzero(match.game.teams(match.mode) == 0)
    touches = own["touches"] / cars / (own["seconds"] / 60)
    lines = [
        f"Against chaser, in {match}: goals {goals[0]} - {goals[1]}, and {touches:.1f} touches of "
        "the ball a minute."
    ]
    if touches < FEWEST_TOUCHES:
        lines.append(
            "Warning: it plays like a random bot. If it could hit the ball before, it was trained "
            "with another observation, other actions or another activation."
        )
    return lines
