"""The timers that the simulator keeps for a car, and that packets leave out."""

from dataclasses import dataclass

from rlbot import flat

from scrim.games.rocket.field import FLIP_WINDOW, TICKS_PER_SECOND

HANDBRAKE_RISE, HANDBRAKE_FALL = 5.0, 2.0  # a second
SHORTEST_BOOST = 12  # ticks
SMALL_PAD = 13  # a little over what one gives
LIFT_OFF = 6  # ticks of a jump for which the wheels still reach the ground


@dataclass
class Timers:
    """One car's, since the kickoff. The whole numbers are ticks."""

    earlier_demolitions: int
    last_touch: float | None
    boost: float
    demolished: bool = False
    contacts: int = 0
    since_touch: int = 0
    small_pads: int = 0
    large_pads: int = 0
    handbrake: float = 0.0
    boosting: int = 0
    jump: int = 0
    since_jump: int = 0

    @classmethod
    def start(cls, car: flat.PlayerInfo) -> "Timers":
        return cls(car.score_info.demolitions, _last_touch(car), car.boost)

    def run(self, car: flat.PlayerInfo, ticks: int) -> None:
        """Takes it that the car's last input was held over any packets that were missed."""
        self.since_touch += ticks
        if _last_touch(car) != self.last_touch:
            self.last_touch = _last_touch(car)
            self.contacts, self.since_touch = self.contacts + 1, 0
        was_demolished, self.demolished = self.demolished, car.demolished_timeout > 0
        if self.demolished:
            return  # they stand still until it is back
        if was_demolished:
            self.handbrake = self.boosting = self.jump = self.since_jump = 0
        elif (gain := car.boost - self.boost) > 0:  # a packet does not say who took a pad
            self.small_pads += gain <= SMALL_PAD
            self.large_pads += gain > SMALL_PAD
        held = car.last_input
        rate = HANDBRAKE_RISE if held.handbrake else -HANDBRAKE_FALL
        self.handbrake = min(max(self.handbrake + rate * ticks / TICKS_PER_SECOND, 0), 1)
        burning = held.boost or 0 < self.boosting <= SHORTEST_BOOST - ticks
        self.boosting = self.boosting + ticks if burning and self.boost and car.boost else 0
        self.boost = car.boost
        self.jump = self.jump + ticks if car.has_jumped or is_jumping(car) else 0
        if not car.has_jumped or is_jumping(car) or car.air_state == flat.AirState.OnGround:
            self.since_jump = 0
        elif car.dodge_timeout > 0:
            self.since_jump = max(round((FLIP_WINDOW - car.dodge_timeout) * TICKS_PER_SECOND), 0)
        else:
            self.since_jump += ticks

    def on_ground(self, car: flat.PlayerInfo) -> bool:
        lifting = is_jumping(car) and self.jump <= LIFT_OFF
        return lifting or car.air_state == flat.AirState.OnGround


def is_jumping(car: flat.PlayerInfo) -> bool:
    return car.air_state == flat.AirState.Jumping


def _last_touch(car: flat.PlayerInfo) -> float | None:
    return car.latest_touch.game_seconds if car.latest_touch else None
