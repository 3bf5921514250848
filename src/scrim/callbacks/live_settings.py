"""Changes the settings of a run while it trains. Edits, stages and callbacks all come here."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from scrim.callbacks.basic import save
from scrim.config import loading
from scrim.config.layers import Layers, edits_between, with_open_team_size
from scrim.config.live import needing_a_restart
from scrim.config.schema import Config
from scrim.config.seats import contested_modes
from scrim.config.tables import KeyPath, changes, reverted
from scrim.config.validation import check
from scrim.config.writing import tell_differences
from scrim.errors import ScrimError, UserError, system_errors
from scrim.league.league import League
from scrim.league.newcomers import add_to_pool
from scrim.players.loaded import LoadedPlayer
from scrim.training.history import History
from scrim.training.trainer import Trainer, TrainerCallback

# A setting that is changed more often is being tuned. A checkpoint for each would fill the disk.
MOST_ANNOUNCED = 5


@dataclass(frozen=True)
class Proposal:
    """Settings that have been tried out, and can take effect."""

    layers: Layers
    config: Config
    newcomers: list[LoadedPlayer]
    left_out: list[KeyPath]  # since they need a restart


@dataclass
class LiveSettings(TrainerCallback):
    config: Config
    history: History
    league: League
    # Given the settings before and after, and the steps, it refuses or gives the new players.
    try_out: Callable[[Config, Config, int], list[LoadedPlayer]]
    log: Callable[[str], None]
    _changed: Counter[KeyPath] = field(default_factory=Counter)  # by callbacks

    @property
    def layers(self) -> Layers:
        return self.history.layers

    def on_start(self, trainer: Trainer) -> None:
        self._trainer = trainer

    def change(self, caller: str, settings: Mapping[str, Any]) -> None:
        source, table = f"The callback {caller}", self.config.table()
        new = self.layers.clock.read_tags(loading.assigned(table, settings.items()))
        edits = edits_between(table, check(new, source).table())
        proposal = self.propose(self.layers.with_edits(f"the callback {caller}", edits), source)
        for path in proposal.left_out:
            raise UserError(f"{source}: {'.'.join(path)} cannot change while a run trains.")
        self._changed.update(paths := list(changes(table, proposal.config.table())))
        rare = any(self._changed[path] <= MOST_ANNOUNCED for path in paths)
        self.apply(proposal, f"the callback {caller} made a change" if rare else None)
        if keys := [".".join(path) for path in paths if self._changed[path] == MOST_ANNOUNCED]:
            self.log(
                f"{source} changes {', '.join(keys)} often. From now on, that is not printed or "
                "marked on the charts."
            )

    def stop(self, caller: str) -> None:
        self.log(f"The callback {caller} has stopped the run.")
        self._trainer.stop_requested = True

    def propose(self, layers: Layers, source: str) -> Proposal:
        """Raises UserError for settings that would fail. It changes and writes nothing."""
        config = check(layers.resolve(), source)
        if left_out := needing_a_restart(self.config, config):
            wanted = config.table()
            kept = with_open_team_size(reverted(wanted, self.config.table(), left_out))
            pins = edits_between(wanted, kept)
            layers = layers.with_edits("a value that waits for a restart", pins, "pending")
            config = check(layers.resolve(), source)
        try:
            with system_errors():
                newcomers = self.try_out(self.config, config, self._trainer.steps)
        except ScrimError as error:
            raise UserError(f"{source}: {error}") from error
        return Proposal(layers, config, newcomers, left_out)

    def apply(self, proposal: Proposal, cause: str | None) -> None:
        """With a `cause` it is printed, marked on the charts, and has a checkpoint on each side."""
        trainer, before, config = self._trainer, self.config, proposal.config
        differs = config != before or list(config.stages) != list(before.stages)
        if differs and cause:
            save(trainer, self.log)
        self.history.layers = proposal.layers
        if not differs:
            return
        modes = [set(own.game.chosen_modes) for own in (before, config)]
        if config.league != before.league or modes[0] != modes[1]:
            joined = add_to_pool(proposal.newcomers, self.league.pool, trainer.learners)
            self.league.configure(config.league, contested_modes(config), joined)
        self.config = config
        trainer.configure(config)
        if cause:
            self.log(f"At {trainer.steps:,} steps, {cause}.")
            tell_differences(before.table(), config.table(), self.log)
            steps = {name: learner.steps for name, learner in trainer.learners.items()}
            self.history.record(config, cause, steps, trainer.progress.seconds)
            save(trainer, self.log)
