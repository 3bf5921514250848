"""Refuses settings that would fail, now or in a later stage, before they take effect."""

import contextlib
from pathlib import Path

from scrim.config.live import own_parts
from scrim.config.schema import Config
from scrim.config.seats import require_every_seat_filled
from scrim.config.validation import check
from scrim.errors import UserError
from scrim.games.reward_guard import require_usable_weights
from scrim.league.league import League
from scrim.players.loaded import LoadedPlayer
from scrim.runs.dry_run import dry_run, needs_dry_run
from scrim.runs.league_setup import about, find_newcomers
from scrim.runs.request import Request
from scrim.storage.pool import Pool
from scrim.usercode.finder import current_code
from scrim.usercode.parts import options_of
from scrim.usercode.snapshot import Snapshot
from scrim.workers.sizing import choose_sizes


def try_out(config: Config, pool: Pool, config_dir: Path) -> list[LoadedPlayer]:
    """At a launch. Gives the players that the pool lacks."""
    newcomers = []
    for name, stage in zip(["", *config.stages_ahead], config.now_and_ahead(), strict=True):
        with about(f"The stage {name}") if name else contextlib.nullcontext():
            require_every_seat_filled(stage)
            if needs_dry_run(stage):
                dry_run(stage)
            newcomers.append(find_newcomers(stage, pool, config_dir))
    return newcomers[0]


def try_change(
    request: Request, launch: Config, league: League, before: Config, config: Config, steps: int
) -> list[LoadedPlayer]:
    """During training. It tries only what has changed, as a callback may ask at every update."""
    _require_code_at_hand(launch, config, volunteers=bool(request.server))
    if _experience(config) != _experience(before):
        choose_sizes(config, "cpu", steps)  # for its check of the memory
    known, newcomers = before.now_and_ahead(), []
    for stage in config.now_and_ahead():
        for own in stage.each_learner().values():
            require_usable_weights(own.game.reward_terms)
        if stage.league != before.league or _modes(stage) != _modes(before):
            require_every_seat_filled(stage)
        if _parts(stage) not in map(_parts, known):
            dry_run(stage)
        if _players(stage) not in map(_players, [before] if stage is config else known):
            found = find_newcomers(stage, league.pool, request.config_dir)
            newcomers += found if stage is config else []
    if config.league.matchmaking != before.league.matchmaking:
        league.try_out(config.league)
    return newcomers


def _require_code_at_hand(launch: Config, config: Config, volunteers: bool) -> None:
    """Workers have the user's modules as they were at the launch."""
    code = current_code()
    for name in set(config.code) - set(launch.code):
        if not Snapshot.capture([name], code.folders).hashes.items() <= code.hashes.items():
            raise UserError(f"{name} is in a new or edited module, so it needs a restart.")
    if volunteers:
        now, then = (check(own.for_volunteers(), "") for own in (config, launch))
        new = {name for name, _ in own_parts(now) - own_parts(then)}
        for name in new | {*config.files} - {*launch.files}:
            raise UserError(f"Volunteers would need your {name} anew, so it needs a restart.")


def _modes(config: Config) -> set[str]:
    return set(config.game.chosen_modes)


def _experience(config: Config) -> object:
    return [(own.ppo.iteration_steps, own.ppo.reuse) for own in config.each_learner().values()]


def _players(config: Config) -> object:
    return config.league.named, config.league.matchmaking, _modes(config)


def _parts(config: Config) -> object:
    """What only play can check. Weights are not among it."""
    games = [own.game for own in config.each_learner().values()]
    tables = [table for game in games for table in game.part_tables]
    options = [{name: options_of(entry) for name, entry in table.items()} for table in tables]
    return options, [game.code for game in games], _modes(config)
