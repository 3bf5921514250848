"""Opens a run's league, with the players that its settings name."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from scrim.config.schema import Config
from scrim.config.seats import contested_modes
from scrim.errors import UserError
from scrim.games.registry import open_game
from scrim.league.league import League, own_function
from scrim.league.newcomers import add_to_pool
from scrim.league.plan import Teaching
from scrim.league.ratings import load_standings
from scrim.league.settings import WHOLE_POOL, whole_pool_of
from scrim.players.loaded import LoadedPlayer
from scrim.players.resolve import members_of, resolve_player
from scrim.rollouts.teachers import Teacher
from scrim.storage.folders import RunFolder
from scrim.storage.pool import Pool
from scrim.training.learner import Learner

MOST_FROM_A_POOL = 32


def find_newcomers(config: Config, pool: Pool, config_dir: Path) -> list[LoadedPlayer]:
    """Tries out every named player, and gives those that the pool lacks. It writes nothing."""
    found: dict[str, LoadedPlayer] = {}

    def loaded(spec: str) -> LoadedPlayer:
        if spec not in found:
            # The pool's copy is the player, whatever has become of the original.
            member = pool.named(spec)
            found[spec] = (
                LoadedPlayer.load(pool.file(member.name), spec)
                if member and member.sha256 and pool.has(member)
                else resolve_player(spec, config_dir)
            )
        return found[spec]

    def whole_pool(spec: str) -> list[LoadedPlayer]:
        if own := [m for m in pool.members.values() if whole_pool_of(m.spec or "") == spec]:
            return [loaded(str(member.spec)) for member in own if pool.has(member)]
        found.update({player.spec: player for player in _copies_in(spec, config_dir)})
        return [player for player in found.values() if whole_pool_of(player.spec) == spec]

    league, modes = config.league, contested_modes(config)
    own_function(league)
    for spec in league.named:
        key = next(k for k in ("opponents", "rivals", "yardsticks") if spec in getattr(league, k))
        with about(f"league.{key}"):
            is_pool = key == "rivals" and spec.lower().endswith(WHOLE_POOL)
            for player in whole_pool(spec) if is_pool else [loaded(spec)]:
                for mode in modes:
                    player.try_out(config.game, mode)
    for own in config.each_learner().values():
        for spec in own.ppo.teachers:
            with about(f"The teacher {spec}"):
                for mode in (game := open_game(own.game)).modes:
                    loaded(spec).try_out(own.game, mode)
                Teacher.of(loaded(spec), game)
    return [
        p for spec, p in found.items() if not ((member := pool.named(spec)) and pool.has(member))
    ]


def _copies_in(spec: str, config_dir: Path) -> list[LoadedPlayer]:
    """Of another run's pool or of a population, spread evenly over it."""
    folder = Path(spec[: -len(WHOLE_POOL)]).expanduser()
    folder = config_dir / folder if (config_dir / folder).is_dir() else folder
    named = {name for name, m in Pool(RunFolder(folder).pool).members.items() if not m.learner}
    names = [own.rpartition("@")[2] for own in members_of(folder) if "@" in own]
    if not (names := [name for name in names if name not in named]):
        raise UserError(f"{folder} has no copies in its pool (league.pool_every).")
    places = np.linspace(0, len(names) - 1, min(len(names), MOST_FROM_A_POOL)).round().astype(int)
    return [
        replace(resolve_player(f"{folder}@{names[place]}"), spec=f"{spec}@{names[place]}")
        for place in places
    ]


@contextmanager
def about(subject: str) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(f"{subject}: {error}") from error


def open_league(
    config: Config,
    pool: Pool,
    learners: Mapping[str, Learner],
    newcomers: list[LoadedPlayer],
    warn: Callable[[str], None],
) -> League:
    saved = load_standings(pool, warn)
    if saved and saved.metadata["members"] > len(pool.members):  # it goes by places in the list
        warn(
            f"The list of members in {pool.folder} was cut short. It is made again from the files."
        )
        saved = None
    for name, learner in learners.items():
        pool.recover(name, warn)
        if config.league.pool_every and name not in pool.newest:
            pool.add_copy(name, learner.policy().bundle())
    add_to_pool(newcomers, pool, learners)
    seed = [config.seed, sum(learner.steps for learner in learners.values())]
    names = {member.spec: name for name, member in pool.members.items() if member.spec}

    def teaching() -> dict[str, Teaching]:
        return {
            name: Teaching({names[spec]: w for spec, w in own.weights.items()}, own.share)
            for name, learner in learners.items()
            if (own := learner.teaching()).weights
        }

    modes = contested_modes(config)
    return League(pool, config.league, modes, list(learners), saved, seed, teaching)
