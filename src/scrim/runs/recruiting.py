"""Opens a run's league, with the players that its settings name."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path

from scrim.base.errors import UserError
from scrim.config.model import Config
from scrim.config.seats import contested_modes
from scrim.league.entrants import Entrant
from scrim.league.league import League
from scrim.league.naming import find_entrant
from scrim.league.pool import Pool, member_file
from scrim.league.ratings import load_standings
from scrim.runs.trainee import Trainee


def find_newcomers(config: Config, pool: Pool, beside: Path) -> list[Entrant]:
    """Tries out every named player, and gives those that the pool lacks. It writes nothing."""
    newcomers = []
    for spec in config.league.named:
        try:
            # The pool's copy is the player, whatever has become of the original.
            member = pool.named(spec)
            if member and member.sha256:
                entrant = Entrant.load(member_file(pool.folder, member.name), spec)
            else:
                entrant = find_entrant(spec, beside)
            for mode in contested_modes(config):
                entrant.try_out(config.game, mode)
        except UserError as error:
            key = "opponents" if spec in config.league.opponents else "yardsticks"
            raise UserError(f"league.{key}: {error}") from error
        newcomers += [] if member else [entrant]
    return newcomers


def open_league(
    config: Config,
    pool: Pool,
    trainees: Mapping[str, Trainee],
    newcomers: list[Entrant],
    warn: Callable[[str], None],
) -> League:
    for name, trainee in trainees.items():
        if config.league.pool_every and name not in pool.newest:
            pool.add_copy(name, trainee.policy().bundle())
    for entrant in newcomers:
        name = _free_name(entrant, {"pool", *trainees, *pool.members})
        pool.add_named(entrant.spec, name, *entrant.content())
    seed = [config.seed, sum(trainee.steps for trainee in trainees.values())]
    saved = load_standings(pool, warn)
    return League(pool, config.league, contested_modes(config), list(trainees), saved, seed)


def _free_name(entrant: Entrant, taken: set[str]) -> str:
    """A name that is safe for a file, and that no learner's copy can have."""
    path = Path(entrant.spec.rpartition(":")[2])
    wish = entrant.bot or (path.parent.name if path.stem == "policy" else path.stem)
    stem = re.sub(r"[^a-z0-9]+", "_", wish.lower()).strip("_")[:40] or "player"
    names = (stem if number == 1 else f"{stem}_{number}" for number in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)
