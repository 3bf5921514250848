"""Changes the settings of a run while it trains. Edits, stages and callbacks all come here."""

from collections.abc import Callable
from dataclasses import dataclass

from scrim.callbacks.basic import save
from scrim.config.edits import KeyPath, reverted
from scrim.config.live import needing_a_restart, own_parts
from scrim.config.schema import Config
from scrim.config.seats import contested_modes, require_every_seat_filled
from scrim.config.tables import Table
from scrim.config.validation import check
from scrim.errors import ScrimError, UserError, system_errors
from scrim.games.reward_guard import require_usable_weights
from scrim.players.loaded import LoadedPlayer
from scrim.runs.compatibility import tell_differences, tell_unseen_cars
from scrim.runs.dry_run import dry_run
from scrim.runs.league_setup import add_to_pool, find_newcomers
from scrim.runs.request import Request
from scrim.runs.setup import Run
from scrim.training.trainer import Trainer, TrainerCallback
from scrim.usercode.finder import current_code
from scrim.usercode.parts import options_of
from scrim.usercode.snapshot import Snapshot
from scrim.workers.sizing import choose_sizes


@dataclass(frozen=True)
class Proposal:
    """Settings that have been tried out, and can take effect."""

    config: Config
    newcomers: list[LoadedPlayer]
    left_out: list[KeyPath]  # since they need a restart


class LiveSettings(TrainerCallback):
    def __init__(self, run: Run, request: Request, log: Callable[[str], None]) -> None:
        self.config = run.config
        self.history = run.history
        self._run = run
        self._request = request
        self._log = log

    def on_start(self, trainer: Trainer) -> None:
        self._trainer = trainer

    def propose(self, table: Table, source: str) -> Proposal:
        """Raises UserError for settings that would fail. It changes and writes nothing."""
        config = check(table, source)
        if left_out := needing_a_restart(self.config, config):
            config = check(reverted(config.table(), self.config.table(), left_out), source)
        try:
            with system_errors():
                return Proposal(config, self._try_out(config), left_out)
        except ScrimError as error:
            raise UserError(f"{source}: {error}") from error

    def apply(self, proposal: Proposal, cause: str | None, given: Table | None = None) -> None:
        """With a `cause` it is printed, marked on the charts, and has a checkpoint on each side.

        `given` is what the user's settings file now says, if that is where it came from.
        """
        trainer, before, config = self._trainer, self.config, proposal.config
        differs = config != before or list(config.stages) != list(before.stages)
        if differs and cause:
            save(trainer, self._log)
        self.history.given = given or self.history.given
        if not differs:
            return
        if config.league != before.league or _modes(config) != _modes(before):
            league = self._run.league
            joined = add_to_pool(proposal.newcomers, league.pool, trainer.learners)
            league.configure(config.league, contested_modes(config), joined)
        self.config = config
        trainer.configure(config)
        if cause:
            self._log(f"At {trainer.steps:,} steps, {cause}.")
            tell_differences(before.table(), config.table(), self._log)
            if _modes(config) - _modes(before):
                tell_unseen_cars(config, self._log)
            self.history.record(config, cause, trainer.learners, trainer.progress.seconds)
            save(trainer, self._log)

    def _try_out(self, config: Config) -> list[LoadedPlayer]:
        """Only what has changed, as a callback may propose after every update."""
        before, league = self.config, self._run.league
        self._require_code_at_hand(config)
        if _experience(config) != _experience(before):
            choose_sizes(config, "cpu", self._trainer.steps)  # for its check of the memory
        known, newcomers = before.now_and_ahead(), []
        for stage in config.now_and_ahead():
            for own in stage.each_learner().values():
                require_usable_weights(own.game.reward_terms)
            if stage.league != before.league or _modes(stage) != _modes(before):
                require_every_seat_filled(stage)
            if _parts(stage) not in map(_parts, known):
                dry_run(stage)
            if _players(stage) not in map(_players, [before] if stage is config else known):
                found = find_newcomers(stage, league.pool, self._request.config_dir)
                newcomers += found if stage is config else []
        if config.league.matchmaking != before.league.matchmaking:
            league.try_out(config.league)
        return newcomers

    def _require_code_at_hand(self, config: Config) -> None:
        """Workers have the user's modules as they were at the launch."""
        launch, code = self._run.config, current_code()
        for name in set(config.code) - set(launch.code):
            if not Snapshot.capture([name], code.folders).hashes.items() <= code.hashes.items():
                raise UserError(f"{name} is in a new or edited module, so it needs a restart.")
        if self._request.server:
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
    tables = [table for game in games for table in (game.reward_terms, game.start_shares)]
    options = [{name: options_of(entry) for name, entry in table.items()} for table in tables]
    return options, [game.code for game in games], _modes(config)
