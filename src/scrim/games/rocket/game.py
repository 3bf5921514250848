"""Rocket League behind the `Game` protocol."""

from collections.abc import Mapping

from scrim.base.arrays import Flags, Floats, Ints
from scrim.base.errors import UserError
from scrim.games.protocol import Bot, Coach, Player
from scrim.games.rocket.actions import TABLES
from scrim.games.rocket.coach import RocketCoach
from scrim.games.rocket.engines import HOW_TO_GET_NATIVE, choose_engine
from scrim.games.rocket.field import TICKS_PER_SECOND
from scrim.games.rocket.matches import Episodes, FullGames, RocketMatches
from scrim.games.rocket.modes import teams_of
from scrim.games.rocket.settings import RocketSettings
from scrim.games.rocket.state import State


class RocketLeague:
    ticks_per_second = float(TICKS_PER_SECOND)

    def __init__(self, settings: RocketSettings) -> None:
        self._settings = settings
        self._table = TABLES[settings.actions]()
        self.engine = choose_engine(settings.engine)
        self.modes = settings.modes
        self.tick_skip = settings.tick_skip
        self.observation_size = settings.observation.size
        self.action_count = len(self._table)
        self.why_not_states: str | None = None

    def describe(self) -> str:
        line = f"Rocket League {', '.join(self.modes)} on the {self.engine} engine."
        return line if choose_engine("auto") == "native" else f"{line} {HOW_TO_GET_NATIVE}"

    def teams(self, mode: str) -> Ints:
        try:
            return teams_of(mode)
        except ValueError as error:
            raise UserError(f"Rocket League: {error}") from error

    def require_mode(self, mode: str) -> None:
        try:
            self._settings.require_mode(mode)
        except ValueError as error:
            raise UserError(str(error)) from error

    def episodes(self, mode: str, count: int, seed: int, steps: int) -> RocketMatches:
        return Episodes(self._settings, mode, count, seed, steps)

    def full_games(self, mode: str, count: int, seed: int) -> RocketMatches:
        return FullGames(self._settings, mode, count, seed)

    def observe(self, matches: RocketMatches, which: Flags | None = None) -> Floats:
        observation = self._settings.observation
        if which is None:
            return matches.observe(observation).reshape(-1, self.observation_size)
        return observation.build(matches.state.take(which)).reshape(-1, self.observation_size)

    def state_size(self, mode: str) -> int:
        return int(State.blank(1, teams_of(mode)).data.size)

    def states(self, matches: RocketMatches) -> Floats:
        return matches.state.data

    def observe_states(self, mode: str, states: Floats) -> Floats:
        state = State(states, teams_of(mode))
        return self._settings.observation.build(state).reshape(-1, self.observation_size)

    def control(self, matches: RocketMatches, seats: Ints, actions: Ints) -> None:
        matches.control(seats, self._table[actions])

    def coach(self, matches: RocketMatches) -> Coach:
        return RocketCoach(self._settings, matches.state)

    def bots(self) -> Mapping[str, Bot[RocketMatches]]:
        from scrim.games.rocket.bots import BOTS  # it imports PyTorch

        return BOTS

    def own_bot(self, reference: str) -> Player[RocketMatches]:
        from scrim.games.rocket.bots.own import own_bot

        return own_bot(reference)
