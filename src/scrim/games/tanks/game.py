"""Tanks behind the `Game` protocol."""

from collections.abc import Mapping

from scrim.arrays import Array, Flags, Floats, Ints
from scrim.errors import UserError
from scrim.games.protocol import Bot, Player, RewardManager
from scrim.games.spaces import MAX_SIZE, PLAIN, ActionSpace, ObservationSpace
from scrim.games.tanks.bots import BOTS, OwnBot
from scrim.games.tanks.level import Level
from scrim.games.tanks.level_files import is_inline, parse_level
from scrim.games.tanks.matches import TEAMS, TankMatches
from scrim.games.tanks.observations import VECTOR_SIZE, image_shape, images, vectors
from scrim.games.tanks.reward_manager import TankRewardManager
from scrim.games.tanks.rules import ACTION_SIZE, TICK_SKIP, TICKS_PER_SECOND
from scrim.games.tanks.settings import TankSettings
from scrim.games.tanks.state import State, tank_size

MODE = "1v1"


class Tanks:
    engine = "numpy"
    tick_skip = TICK_SKIP
    action_delay = 0
    ticks_per_second = float(TICKS_PER_SECOND)
    actions = ActionSpace(floats=ACTION_SIZE)
    seats_vary = False
    duel = MODE
    most_seats = 1024
    why_not_states: str | None = None

    def __init__(self, settings: TankSettings) -> None:
        self.settings = settings
        self.modes = {MODE: 1.0}
        inline = is_inline(settings.level)
        self._level_name = "its own level" if inline else f"the level {settings.level}"
        self.level = parse_level(settings.level_json, "game.level" if inline else settings.level)
        pixels = settings.observation == "image"
        shape = image_shape(self.level, settings.pixels_per_tile) if pixels else (VECTOR_SIZE,)
        self.observation_space = ObservationSpace(shapes={PLAIN: shape}, pixels=pixels)
        if self.observation_space.size > MAX_SIZE:
            raise UserError(
                f"On {self._level_name} an image has shape {shape}, over the limit of "
                f"{MAX_SIZE:,} bytes. Lower game.pixels_per_tile."
            )

    def describe(self) -> str:
        shape = " x ".join(map(str, self.observation_space.shapes[PLAIN]))
        seen = f"{shape} {'bytes' if self.observation_space.pixels else 'floats'}"
        return f"Tanks on {self._level_name}, each seeing {seen}."

    def teams(self, mode: str) -> Ints:
        self.require_mode(mode)
        return TEAMS

    def require_mode(self, mode: str) -> None:
        if mode != MODE:
            raise UserError(f"Tanks has one mode, {MODE}, and no {mode}.")

    def episodes(self, mode: str, count: int, seed: int, steps: int) -> TankMatches:
        return self.full_games(mode, count, seed)

    def full_games(
        self, mode: str, count: int, seed: int, fixed_sides: bool = False
    ) -> TankMatches:
        """With `fixed_sides`, seat 0 always starts on the left."""
        self.require_mode(mode)
        return TankMatches(self.level, count, seed, fixed_sides)

    def observe(self, matches: TankMatches, which: Flags | None = None) -> Array:
        state = matches.state if which is None else State(matches.state.data[which])
        return self._observe(state, matches.level)

    def state_size(self, mode: str) -> int:
        return 2 * tank_size(self.level.slots)

    def states(self, matches: TankMatches) -> Floats:
        return matches.state.data.reshape(matches.count, -1)

    def observe_states(self, mode: str, states: Floats) -> Array:
        return self._observe(State(states.reshape(-1, 2, tank_size(self.level.slots))), self.level)

    def control(self, matches: TankMatches, seats: Ints, actions: Array) -> None:
        matches.control(seats, actions)

    def meanings(self, actions: Array) -> Floats:
        return actions

    def reward_manager(self, matches: TankMatches) -> RewardManager:
        return TankRewardManager(self.settings, matches)

    def bots(self) -> Mapping[str, Bot[TankMatches]]:
        return BOTS

    def own_bot(self, reference: str) -> Player[TankMatches]:
        return OwnBot(reference)

    def _observe(self, state: State, level: Level) -> Array:
        if not self.observation_space.pixels:
            return vectors(state).reshape(-1, VECTOR_SIZE)
        if level.walls.shape != self.level.walls.shape:
            raise UserError(
                f"A player that sees images of {self.level.columns} x {self.level.rows} tiles "
                f"cannot play on a level of {level.columns} x {level.rows}."
            )
        seen = images(state, level, self.settings.pixels_per_tile)
        return seen.reshape(-1, self.observation_space.size)
