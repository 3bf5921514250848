"""A player of any kind, loaded and ready to be seated."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from scrim.arrays import Array, Ints
from scrim.errors import UserError, suggestion
from scrim.games.adapters.settings import AdapterSettings
from scrim.games.protocol import Game, KickoffGame, Player, RLBotGame
from scrim.games.registry import GameSettings, built_in, open_game, settings_in
from scrim.players.critic import Critic
from scrim.players.modifiers import Modifiers
from scrim.players.policy_player import PolicyPlayer, SamplingPlayer
from scrim.players.searching import SearchPlayer, require_searchable
from scrim.players.stepper import decide
from scrim.search.planner import Actor
from scrim.storage.bundle import Bundle
from scrim.usercode.imports import require_not_installed

if TYPE_CHECKING:
    from scrim.models.policy import Policy

SHIPPED = {path.stem: path for path in Path(__file__).parent.glob("*.safetensors")}
MODIFIERS = "modifiers"  # in the metadata of a pool's member
RLBOT_CARS = 8  # that one RLBot bot drives at once, each in a process of its own


@dataclass(frozen=True)
class LoadedPlayer:
    spec: str  # as the user named it
    policy: "Policy | None" = None
    bot: str | None = None  # one of the game's
    weights: Mapping[str, Array] = field(default_factory=dict)  # that bot's
    own: bool = False  # the user's scripted bot, whose `module:name` is `name`
    modifiers: Modifiers = field(default_factory=Modifiers)
    bare_spec: str = ""  # where `spec` has modifiers, what comes before them
    bot_toml: Path | None = None  # of an RLBot bot

    @classmethod
    def load(
        cls, path: Path, spec: str, check_import: Callable[[str], None] = require_not_installed
    ) -> "LoadedPlayer":
        """Reads a policy file, a checkpoint or a pool member. `check_import` guards imports."""
        from scrim.models.policy import Policy  # some workers do without PyTorch

        bundle = Bundle.load(path, "policy", "checkpoint", "bot")
        modifiers = Modifiers.parse(str(bundle.metadata.get(MODIFIERS, "")))
        if bundle.metadata["kind"] == "bot":
            return cls(spec, None, bundle.metadata["bot"], bundle.arrays, modifiers=modifiers)
        return cls(spec, Policy.from_bundle(bundle, path, check_import), modifiers=modifiers)

    @property
    def name(self) -> str:
        return self.bare_spec or self.spec

    @property
    def borrows_critic(self) -> bool:
        return not (self.policy and self.policy.critic)

    def content(self) -> tuple[Bundle | None, str]:
        """What a pool stores of it, and the kind of that file."""
        if self.bot_toml:
            raise UserError(f"{self.name} is an RLBot bot, which a run cannot use.")
        if self.own:
            if self.modifiers:
                raise UserError(f"In a run, {self.name} cannot have modifiers: it has no file.")
            return None, "bot"
        if policy := self.policy:
            bundle = (policy if self.modifiers.search else replace(policy, critic=None)).bundle()
        else:
            bundle = Bundle({"bot": self.bot}, dict(self.weights))
        if self.modifiers:
            bundle.metadata[MODIFIERS] = str(self.modifiers)
        return bundle, "policy" if policy else "bot"

    def in_built_in_game(self) -> "LoadedPlayer":
        """A policy from a Rocket League environment takes its observation and actions along."""
        if not (policy := self.policy):
            return self
        return replace(self, policy=replace(policy, game=built_in(policy.game)))

    def player(
        self, game: Game[Any], temperature: float, seed: int, threads: int = 1
    ) -> Player[Any]:
        """`temperature` is for a policy that has none of its own, and `threads` for a search."""
        modifiers, own = self.modifiers, game
        if self.bot_toml:
            if modifiers:
                raise UserError(f"{self.name} plays by its own code, so it takes no {modifiers}.")
            if not isinstance(game, RLBotGame):
                raise UserError(f"{self.name} is an RLBot bot, which plays only Rocket League.")
            return game.rlbot_player(self.bot_toml)
        if modifiers.temperature is not None or not self.policy:
            temperature = modifiers.temperature or 0.0
        if self.policy:
            own = open_game(settings_in(game, self.policy.game))
            player: Player[Any] = PolicyPlayer(self.policy.actor, own, temperature, seed)
        elif self.bot:
            player = game.bots()[self.bot].make(self.weights, seed)
        else:
            player = game.own_bot(self.name)
        if modifiers.search:
            try:
                searchable = require_searchable(own, player)
            except UserError as error:
                raise UserError(f"{self.name} cannot search: {error}.") from error
            player = SearchPlayer(
                *searchable, self._critic, modifiers.search, threads, temperature, seed
            )
        elif modifiers.temperature is not None and not self.policy:
            if not isinstance(player, Actor):
                raise UserError(f"{self.name} is a script, so it has no temperature.")
            player = SamplingPlayer(player, temperature, seed)
        if not modifiers.kickoff:
            return player
        if not isinstance(own, KickoffGame):
            raise UserError(f"{self.spec}: only the built-in Rocket League has a scripted kickoff.")
        return own.with_kickoff(player)

    @cached_property
    def critics_policy(self) -> "Policy":
        """The policy whose critic it searches with: its own, or else ace."""
        policy = (self.load(SHIPPED["ace"], "ace") if self.borrows_critic else self).policy
        assert policy
        return replace(policy, game=built_in(policy.game))

    @cached_property
    def _critic(self) -> Critic:
        return Critic.of(self.critics_policy, for_search=True)

    def try_out(self, settings: GameSettings, mode: str) -> None:
        """Refuses a player that cannot make a first move in a mode."""
        game = open_game(settings)
        if self.policy:
            self._require_fit(self.policy, settings, mode)
        if self.bot and self.bot not in game.bots():
            hint = _way_round(settings) or suggestion(self.bot, game.bots())
            raise UserError(f"{settings.rules} has no player {self.bot}. {hint}")
        games = game.full_games(mode, 3, seed=0)
        seats = np.arange(1 if self.bot_toml else 3 * len(games.teams))
        try:
            with closing(self.player(game, 0.0, seed=0)) as player:
                decide(player, games, seats)
        except (LookupError, RuntimeError, ValueError) as error:
            if not self.bot:
                raise
            raise UserError(f"{self.spec} does not hold the weights of {self.bot}.") from error

    def _require_fit(self, policy: "Policy", settings: GameSettings, mode: str) -> None:
        own = settings_in(game := open_game(settings), policy.game)
        if own.rules != settings.rules:
            hint = f" {_way_round(settings)}".rstrip()
            raise UserError(f"{self.spec} plays {own.rules}, not {settings.rules}.{hint}")
        try:
            (own_game := open_game(own)).require_mode(mode)
        except UserError as error:
            raise UserError(f"{self.spec} cannot play {mode}: {str(error).rstrip('.')}.") from error
        if isinstance(policy.game, AdapterSettings):
            # An environment shows every player the same.
            shown = game if isinstance(settings, AdapterSettings) else own_game
            spec = policy.actor.model_spec
            if (spec.observation_space, spec.actions) != (shown.observation_space, shown.actions):
                raise UserError(
                    f"{self.spec} was trained in another version of {policy.game.rules}, with "
                    "other observations or actions, so it cannot play in this one."
                )


@contextmanager
def closing(player: Player[Any]) -> Iterator[Player[Any]]:
    """Ends a player's processes afterwards, if it has any."""
    try:
        yield player
    finally:
        getattr(player, "close", lambda: None)()


def batch_size(players: Iterable[LoadedPlayer], teams: Ints, usual: int) -> int:
    """How many matches these players can play at once. With an RLBot bot, it is even."""
    if not any(loaded.bot_toml for loaded in players):
        return usual
    return max(RLBOT_CARS // int(np.bincount(teams).max()) // 2 * 2, 2)


def _way_round(settings: GameSettings) -> str:
    if built_in(settings) is settings:
        return ""
    return (
        "Players from outside it meet its policies in the built-in game: use `scrim match`, or "
        "train there with --from."
    )
