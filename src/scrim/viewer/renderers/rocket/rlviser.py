"""Sends a match to RLViser, through RLGym's own renderer."""

from scrim.errors import UserError
from scrim.extras import require
from scrim.games.rocket.adapters.states import to_rlgym
from scrim.games.rocket.field import TICKS_PER_SECOND
from scrim.games.rocket.matches import RocketMatches

TICKS_A_PACKET = 2


class RLViser:
    """Call it after every tick."""

    def __init__(self) -> None:
        require("rlviser_py", "rlviser")
        from rlgym.rocket_league.rlviser import RLViserRenderer

        self._renderer = RLViserRenderer(TICKS_PER_SECOND / TICKS_A_PACKET)

    def __call__(self, matches: RocketMatches) -> None:
        if matches.age[0] % TICKS_A_PACKET:
            return
        try:
            self._renderer.render(to_rlgym(matches.state, 0), {})
        except BaseException as error:
            if type(error).__name__ != "PanicException":  # from Rust; it cannot be imported
                raise
            raise UserError(
                f"Cannot stream to RLViser. Is another program streaming to it? {error}"
            ) from error
