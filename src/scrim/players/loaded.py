"""A player of any kind, loaded and ready to be seated."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from scrim.arrays import Array
from scrim.errors import UserError, suggestion
from scrim.games.adapters.settings import AdapterSettings
from scrim.games.protocol import Game, Player
from scrim.games.registry import GameSettings, open_game
from scrim.players.policy_player import PolicyPlayer
from scrim.players.stepper import decide
from scrim.storage.bundle import Bundle
from scrim.usercode.imports import require_not_installed

if TYPE_CHECKING:
    from scrim.models.policy import Policy


@dataclass(frozen=True)
class LoadedPlayer:
    spec: str  # as the user named it
    policy: "Policy | None" = None
    bot: str | None = None  # one of the game's
    weights: Mapping[str, Array] = field(default_factory=dict)  # that bot's
    own: bool = False  # the user's scripted bot, whose `module:name` is `spec`

    @classmethod
    def load(
        cls, path: Path, spec: str, check_import: Callable[[str], None] = require_not_installed
    ) -> "LoadedPlayer":
        """Reads a policy file, a checkpoint or a pool member. `check_import` guards imports."""
        from scrim.models.policy import Policy  # some workers do without PyTorch

        bundle = Bundle.load(path, "policy", "checkpoint", "bot")
        if bundle.metadata["kind"] == "bot":
            return cls(spec, bot=bundle.metadata["bot"], weights=bundle.arrays)
        return cls(spec, Policy.from_bundle(bundle, path, check_import))

    def content(self) -> tuple[Bundle | None, str]:
        """What a pool stores of it, and the kind of that file."""
        if self.policy:
            return self.policy.bundle(), "policy"
        return None if self.own else Bundle({"bot": self.bot}, dict(self.weights)), "bot"

    def player(self, game: Game[Any], temperature: float, seed: int) -> Player[Any]:
        if self.policy:
            return PolicyPlayer(self.policy.actor, open_game(self.policy.game), temperature, seed)
        return (
            game.bots()[self.bot].make(self.weights, seed) if self.bot else game.own_bot(self.spec)
        )

    def try_out(self, settings: GameSettings, mode: str) -> None:
        """Refuses a player that cannot make a first move in a mode."""
        game = open_game(settings)
        if self.policy and self.policy.game.rules != settings.rules:
            raise UserError(f"{self.spec} plays {self.policy.game.rules}, not {settings.rules}.")
        if self.bot and self.bot not in game.bots():
            raise UserError(
                f"{settings.rules} has no player {self.bot}. {suggestion(self.bot, game.bots())}"
            )
        try:
            if self.policy:
                open_game(self.policy.game).require_mode(mode)
        except UserError as error:
            raise UserError(f"{self.spec} cannot play {mode}: {str(error).rstrip('.')}.") from error
        if self.policy and isinstance(settings, AdapterSettings):
            own = self.policy.actor.model_spec  # an environment shows every player the same
            if (own.observation_space, own.actions) != (game.observation_space, game.actions):
                raise UserError(
                    f"{self.spec} was trained in another version of {settings.rules}, with other "
                    "observations or actions, so it cannot play in this one."
                )
        games = game.full_games(mode, 3, seed=0)
        try:
            decide(self.player(game, 0.0, seed=0), games, np.arange(3 * len(games.teams)))
        except (LookupError, RuntimeError, ValueError) as error:
            if not self.bot:
                raise
            raise UserError(f"{self.spec} does not hold the weights of {self.bot}.") from error
