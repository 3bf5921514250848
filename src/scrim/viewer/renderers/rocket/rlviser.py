"""Sends a match to RLViser, through its client library."""

from typing import Any

import RocketSim

from scrim.errors import UserError
from scrim.extras import require
from scrim.games.rocket.engines.python import car_state
from scrim.games.rocket.field import HITBOXES, PAD_POSITIONS, TICKS_PER_SECOND
from scrim.games.rocket.matches import RocketMatches
from scrim.games.rocket.state import Cars, State

TICKS_A_PACKET = 2


class RLViser:
    """Call it after every tick."""

    def __init__(self, hitbox: str) -> None:
        self._client = require("rlviser_py", "rlviser")
        self._client.set_boost_pad_locations([tuple(pad) for pad in PAD_POSITIONS.tolist()])
        self._body = RocketSim.CarConfig(HITBOXES.index(hitbox))
        self._packets = 0

    def __call__(self, matches: RocketMatches) -> None:
        if matches.age[0] % TICKS_A_PACKET:
            return
        self._packets += 1
        try:
            self._client.render(tick_count=self._packets, **self._packet(matches.state))
        except BaseException as error:
            if type(error).__name__ != "PanicException":  # from Rust; it cannot be imported
                raise
            raise UserError(
                f"Cannot stream to RLViser. Is another program streaming to it? {error}"
            ) from error

    def _packet(self, state: State) -> dict[str, Any]:
        ball = RocketSim.BallState()
        motion = (state.ball.position, state.ball.velocity, state.ball.spin)
        ball.pos, ball.vel, ball.ang_vel = (RocketSim.Vec(*rows[0].tolist()) for rows in motion)
        return {
            "tick_rate": TICKS_PER_SECOND / TICKS_A_PACKET,
            "game_mode": RocketSim.GameMode.SOCCAR,
            "boost_pad_states": (state.pads[0] == 0).tolist(),
            "ball": ball,
            "cars": [
                (seat + 1, team, self._body, car_state(Cars(state.cars.data[0, seat])))
                for seat, team in enumerate(state.teams.tolist())
            ],
        }
