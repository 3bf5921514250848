"""What a user's own Rocket League code needs. These names are public."""

from scrim.games.rocket.drills.drill import Drill
from scrim.games.rocket.observations import built_in_observation
from scrim.games.rocket.starts.files import save_states
from scrim.games.rocket.state import PerCar, State
from scrim.games.rocket.vectors import attitude, dot, norm, unit

__all__ = [
    "Drill",
    "PerCar",
    "State",
    "attitude",
    "built_in_observation",
    "dot",
    "norm",
    "save_states",
    "unit",
]
