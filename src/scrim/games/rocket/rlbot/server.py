"""One match as RLBot's server would run it, but waiting for each answer."""

import sys
from collections.abc import Sequence

from rlbot import flat

from scrim.arrays import Ints
from scrim.games.rocket.field import TICKS_PER_SECOND
from scrim.games.rocket.rlbot import LOCKSTEP, OWN_PYTHON
from scrim.games.rocket.rlbot.agent import Agent
from scrim.games.rocket.rlbot.config import BotConfig
from scrim.games.rocket.rlbot.packets import Feed, Phase, framed, player_id
from scrim.games.rocket.rlbot.prediction import Predictor
from scrim.games.rocket.state import State

VARIABLES = {
    LOCKSTEP: "1",
    OWN_PYTHON: sys.executable,
    "PYTHONUNBUFFERED": "1",  # or the end of its output would be lost
    "OMP_NUM_THREADS": "1",  # several copies of it share the cores
}
BREAK_TICKS = 3 * TICKS_PER_SECOND  # for each phase between points; a manoeuvre runs out in them
MOST_FRAMES = 8000 * TICKS_PER_SECOND  # beyond them, float32 seconds get too coarse for a tick


def match_configuration(
    config: BotConfig, teams: Sequence[int], seats: Sequence[int]
) -> flat.MatchConfiguration:
    """The bot has `seats`."""
    players = []
    for seat, team in enumerate(teams):
        bot = flat.CustomBot("Scrim", agent_id="scrim/player")
        if seat in seats:
            loadout = flat.PlayerLoadout(car_id=config.cars[team])
            folder = str(config.folder)
            bot = flat.CustomBot(
                config.name, folder, config.command, loadout, config.agent_id, config.hivemind
            )
        players.append(flat.PlayerConfiguration(bot, team, player_id(seat)))
    return flat.MatchConfiguration(
        game_map_upk="Stadium_P",
        player_configurations=players,
        mutators=flat.MutatorSettings(),
        enable_state_setting=False,
    )


class Server:
    """The processes that drive some seats of a match. They stay on for the next such match."""

    def __init__(self, config: BotConfig, teams: Ints, seats: list[int]) -> None:
        self.seats = seats
        self.agents: list[Agent] = []
        self._config, self._teams = config, teams.tolist()
        self._names = [
            f"{config.name if seat in seats else 'Scrim'} ({seat + 1})"
            for seat in range(len(teams))
        ]
        self._feed, self._predictor = Feed(self._names), Predictor()
        self._frame = 0

    def fits(self, teams: Ints, seats: list[int]) -> bool:
        return (self._teams, self.seats) == (teams.tolist(), seats) and self._frame < MOST_FRAMES

    def launch(self) -> None:
        for team in (0, 1):
            own = [seat for seat in self.seats if self._teams[seat] == team]
            for seats in filter(None, [own] if self._config.hivemind else [[s] for s in own]):
                self.agents.append(Agent(self._config, team, seats, VARIABLES))

    def greet(self) -> None:
        for agent in self.agents:
            agent.greet(match_configuration(self._config, self._teams, self.seats))

    def new_match(self) -> None:
        self._feed = Feed(self._names)

    def breaks(self) -> list[flat.MatchPhase]:
        """The phases that come before a point."""
        return [Phase.GoalScored, Phase.Replay] * (self._frame > 0) + [Phase.Countdown]

    def show(self, state: State, phase: flat.MatchPhase | None = None) -> None:
        """A tick of play, or else a whole phase of a break."""
        self._frame += 1 if phase is None else BREAK_TICKS
        phase = self._feed.phase(state) if phase is None else phase
        packet, prediction = framed(self._feed.packet(state, phase, self._frame)), b""
        self._pass_on_messages()
        for agent in self.agents:
            if wants := agent.settings.wants_ball_predictions:
                prediction = prediction or self._predictor.message(state, self._frame)
            agent.show(prediction + packet if wants else packet)

    def _pass_on_messages(self) -> None:
        for speaker in self.agents:
            said, speaker.said = speaker.said, []
            for message in said:
                for agent in self.agents:
                    may_hear = not message.team_only or agent.team == speaker.team
                    if may_hear and agent is not speaker and agent.settings.wants_comms:
                        agent.send(framed(message))
