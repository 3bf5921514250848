"""Finds the player that a user names."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scrim.base.errors import UserError, suggestion
from scrim.base.folder import RunFolder
from scrim.games.catalogue import GameSettings, open_game
from scrim.games.protocol import Game, Player
from scrim.policies.policy import Policy
from scrim.rollouts.players import PolicyPlayer


@dataclass(frozen=True)
class Entrant:
    """A named player, checked and ready to be seated."""

    spec: str
    policy: Policy | None = None  # None for one of the game's bots

    def require_mode(self, mode: str) -> None:
        try:
            if self.policy:
                open_game(self.policy.game).require_mode(mode)
        except UserError as error:
            raise UserError(f"{self.spec} cannot play {mode}: its {error}.") from error

    def player(self, game: Game[Any], temperature: float, seed: int) -> Player[Any]:
        if self.policy is None:
            return game.bots()[self.spec](seed)
        return PolicyPlayer(self.policy.actor, open_game(self.policy.game), temperature, seed)


def find_entrant(spec: str) -> Entrant:
    bots = open_game(GameSettings()).bots()
    if spec.strip().lower() in bots:
        return Entrant(spec.strip().lower())
    return Entrant(spec, Policy.load(policy_file(spec, bots)))


def policy_file(spec: str | Path, others: Collection[str] = ()) -> Path:
    """The file that a run folder or a path stands for. `others` are names to suggest."""
    path = Path(spec).expanduser()
    if path.is_file():
        return path
    if (policy := RunFolder(path).learner("bot").policy).is_file():
        return policy
    if path.is_dir():
        raise UserError(f"{path} is not a run folder: it has no policy.safetensors.")
    advice = f" {suggestion(str(spec), others)}" if others else ""
    raise UserError(f"There is no run, policy file or player named {spec}.{advice}")
