"""How much search adds to a player, which tells its actor's faults from its critic's."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

from scrim.errors import UserError
from scrim.players.loaded import LoadedPlayer
from scrim.players.match import MatchConfig
from scrim.players.share import Share
from scrim.search.planner import DEFAULT_BUDGET

# From the name of a stage and its length, to what is told of the progress within it.
Progress = Callable[[str, int], AbstractContextManager[Callable[[int], None]]]

POINTS_PER_PAIR = 20  # of the report's open play, for each start here; search is slow
MUCH = 0.65  # of the goals; a sound critic gives more


def search_gain(
    player: LoadedPlayer, open_play: MatchConfig, seed: int, progress: Progress
) -> dict[str, Any] | None:
    """The player with search against itself without, or None if it cannot search.

    Half of the goals is then known to be no gain, so few points are needed.
    """
    own = player.modifiers
    searching, plain = (
        replace(player, modifiers=replace(own, search=budget))
        for budget in (own.search or DEFAULT_BUDGET, 0)
    )
    try:
        searching.player(open_play.game, 0.0, seed)
    except UserError:
        return None
    config = replace(open_play, games=2 * (open_play.games // POINTS_PER_PAIR))
    with progress(f"{config.games} points with search", config.games) as advance:
        outcome = config.play(searching, plain, seed, advance)
    return outcome.json() | {
        "own_critic": not player.borrows_critic,
        "finding": finding(outcome.share, player.borrows_critic),
    }


def finding(share: Share, borrowed: bool) -> str:
    if share.low <= 0.5 and share.high >= MUCH:
        return "These points are too few to tell whether search helps. Play more, with --points."
    if borrowed:
        verb = "helps" if share.low > 0.5 else "adds little"
        return f"It has no critic, so it searched with ace's. That {verb}."
    if share.low > 0.5:
        return (
            "Search helps, so the actor is the weaker half: the critic knows better actions than "
            "the actor takes. Add +search to its name."
        )
    return (
        "Search adds little, so the critic is the weaker half: it cannot tell good actions from "
        "bad ones. Train on, or give the critic larger layers or game.critic_extras."
    )
