"""The seats of a run's modes. Only an opened game knows them."""

from scrim.config.schema import Config
from scrim.errors import UserError
from scrim.games.registry import open_game
from scrim.league.roles import claims


def contested_modes(config: Config) -> dict[str, list[int]]:
    """The side of each seat, in the modes that have two."""
    return {mode: teams for mode, teams in _modes(config).items() if len(set(teams)) == 2}


def require_every_seat_filled(config: Config) -> None:
    seated: set[str] = set()
    for mode, teams in _modes(config).items():
        own = claims(config.roles, teams)
        seated |= own.keys()
        sides = {side for name in own if not config.roles[name].exploits for side in own[name]}
        if not sides or (sides != set(teams) and config.league.rival_share < 1 - 1e-9):
            side = ("blue", "orange")[min(set(teams) - sides)]
            raise UserError(
                f"learners: none plays {side} in {mode}. Give one that side, or have "
                "league.past_share and league.opponents add up to 1."
            )
    for name in config.roles.keys() - seated:
        raise UserError(f"learners.{name}: its side leaves it no seat in any mode.")


def _modes(config: Config) -> dict[str, list[int]]:
    game = open_game(config.game)
    return {mode: game.teams(mode).tolist() for mode in game.modes}
