"""Matches in which RLGym's parts can take part. These wrap the plain ones, which know nothing of
RLGym. Any batch may be given a player with such parts, and until then they cost nothing."""

import numpy as np

from scrim.arrays import Flags, Floats
from scrim.games.rocket.adapters.parts import make_any_part
from scrim.games.rocket.adapters.players import RLGymPlayers
from scrim.games.rocket.endings import ENDINGS
from scrim.games.rocket.matches import Episodes, FullGames, Points, RocketMatches
from scrim.games.rocket.settings import RocketSettings
from scrim.games.rocket.starts.sampler import StartSampler
from scrim.games.rocket.view import View
from scrim.usercode.parts import Part


class WithRLGym(RocketMatches):
    def __init__(self, settings: RocketSettings, mode: str, count: int, seed: int) -> None:
        super().__init__(settings, mode, count, seed)
        self.rlgym = RLGymPlayers(settings, self.state)

    def step(self, ticks: int) -> None:
        """Stops wherever a part is due."""
        while ticks:
            part = min([ticks, *self.rlgym.before_play(self._chosen, self.control)])
            super().step(part)
            self.rlgym.forget_idle(part)
            ticks -= part

    def load(self, which: Flags, rows: Floats) -> None:
        super().load(which, rows)
        self.rlgym.begin(which, episodes=isinstance(self, Episodes))


class EpisodesWithRLGym(Episodes, WithRLGym):
    """Their starts and endings share each match's `shared_info` with the learner's other parts."""

    def _new_start_sampler(self, rng: np.random.Generator) -> StartSampler:
        starts, mid_game = self._settings.starts, self._settings.mid_game
        return StartSampler(starts, self.teams, rng, mid_game, self.rlgym.before_start)

    def _new_ending(self, kind: str, name: str) -> Part:
        return make_any_part(self.rlgym.batch_of(self._settings), kind, name, ENDINGS, {})


class FullGamesWithRLGym(FullGames, WithRLGym):
    pass


class PointsWithRLGym(Points, WithRLGym):
    pass


def rlgym_players(view: View) -> RLGymPlayers:
    assert isinstance(view.live, WithRLGym)
    return view.live.rlgym
