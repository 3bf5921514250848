"""What a user's own Rocket League code needs. These names are public."""

from scrim.games.rocket.state import State
from scrim.games.rocket.vectors import dot, norm, unit

__all__ = ["State", "dot", "norm", "unit"]
