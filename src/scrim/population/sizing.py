"""How a turn is cut up, and how many processes take the turns."""

import math
from dataclasses import replace

from scrim.config.schema import Config
from scrim.hardware import machine
from scrim.league.settings import LeagueSettings
from scrim.workers.sizing import FEWEST_SEATS, Sizes, choose_sizes, spare_workers

# Of each seat in a turn. A turn begins new episodes, and must last long enough to see them end.
FEWEST_DECISIONS = 350


def for_play(own: Config, round_steps: int) -> tuple[Config, Sizes]:
    """The settings that a member collects with, and the seats that it and its rivals fill.

    A turn is cut into equal updates, so that all get the same steps whatever their iteration.
    """
    iteration = math.ceil(round_steps / max(round(round_steps / own.ppo.iteration_steps), 1))
    changes = {
        "ppo": own.ppo.model_copy(update={"iteration_steps": iteration}),
        "workers": own.workers.model_copy(update={"count": 0, "max_lag": 0}),
        "league": LeagueSettings(pool_every=0, evaluation_share=0, full_teams=True),
    }
    config = own.model_copy(update=changes)
    sizes = choose_sizes(config, "cpu")
    if own.workers.seats != "auto":
        return config, sizes
    most = min(sizes.seats, max(round_steps // FEWEST_DECISIONS, FEWEST_SEATS))
    each = iteration / own.workers.segment_steps
    return config, replace(sizes, seats=2 * math.ceil(each / math.ceil(each / most)))


def share_out(config: Config, members: int) -> tuple[int, int]:
    """Worker processes, 0 for this one alone; and the threads for each member's updates."""
    most = max(members, math.comb(members, 2))  # jobs at once
    if config.workers.count != "auto":
        processes = min(config.workers.count, most)
    elif (processes := min(spare_workers(0), most)) == 1:
        processes = 0
    return processes, max(machine.cores() // max(min(processes, members), 1), 1)
