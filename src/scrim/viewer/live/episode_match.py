"""The episodes of a run or of settings, on the page."""

import time
from typing import Any

import numpy as np

from scrim.games.protocol import Dones, Drilling, Game, Matches
from scrim.games.registry import open_game
from scrim.viewer.live.episodes import EpisodeSampler
from scrim.viewer.live.match import LiveMatch
from scrim.viewer.live.person import Person
from scrim.viewer.live.seated import SeatedPlayer
from scrim.viewer.renderers.registry import web_renderer
from scrim.viewer.renderers.web import Json

POLL_SECONDS = 0.5
# That the picture stands still: for a person to get ready, and for anyone to read the rewards.
READY_SECONDS, END_SECONDS = 0.7, 0.7


class EpisodeMatch(LiveMatch):
    """With `drive`, a person takes the first seat."""

    def __init__(self, episodes: EpisodeSampler, drive: bool) -> None:
        self._episodes = episodes
        self._person = Person(web_renderer(episodes.game)) if drive else None
        self._skip = False
        self._polled = 0.0
        super().__init__(*self._draw())

    def choose(self, message: dict[str, Any]) -> None:
        """Takes a page's wish for the next episode. Safe to call from another thread."""
        start = message.get("start")
        if start not in ["", *self._episodes.starts]:
            raise ValueError("start is one of the settings' starts, or empty for any.")
        self._episodes.only_start, self._skip = start, True

    def poll(self) -> None:
        """An edit shows at once, but a run's new weights wait for the next episode."""
        if self._episodes.scenario.is_preview and time.monotonic() - self._polled > POLL_SECONDS:
            self._polled = time.monotonic()
            self._skip |= self._episodes.changed
        if self._skip:
            self._restart()

    def tick(self) -> None:
        if self._ready:
            self._ready -= 1
        else:
            super().tick()

    def frame(self) -> Json:
        return super().frame() | {
            "title": self._episode.title,
            "clock": self._episode.clock(self._tick),
            "trouble": self._episodes.trouble,
            "starts": list(self._episodes.starts),
            "only_start": self._episodes.only_start,
        }

    def _focus(self) -> int:
        return 0 if self._person else [own.learns for own in self._episode.lineup].index(True)

    def _check_done(self) -> Dones:
        return self._episode.check_done(self._tick)

    def _announcement(self, dones: Dones) -> tuple[str, float]:
        if self._episode.drill and isinstance(matches := self._episode.matches, Drilling):
            return "Success" if matches.succeeded()[0] else "Missed", END_SECONDS
        if dones.score.any():
            return super()._announcement(dones)
        return "Ended" if dones.terminated[0] else "Cut off", END_SECONDS

    def _decided(self) -> bool:
        """Never: the score counts every episode."""
        return False

    def _restart(self) -> None:
        self._skip = False
        if self._episodes.changed:
            self._episodes.reload()
        self._begin(*self._draw())

    def _draw(self) -> tuple[Game[Any], str, Matches, list[SeatedPlayer]]:
        self._episode = self._episodes.next()
        episode, players = self._episode, []
        first = int(self._person is not None)  # of the seats that are left
        for own, player in episode.players.items():
            seats = [s for s, sitter in enumerate(episode.lineup) if sitter is own and s >= first]
            policy, rewards = own.loaded.policy, open_game(own.rewards)
            game = open_game(policy.game) if policy else rewards
            seated = SeatedPlayer(own.files.name, np.array(seats), player, game, rewards)
            seated.inspector, seated.rating = own.inspector, episode.ratings[own]
            seated.steps = policy.steps if policy else None
            players += [seated] * bool(seats)
        if self._person:
            game = open_game(episode.lineup[0].rewards)
            players.append(SeatedPlayer("You", np.array([0]), self._person, game, game))
        self.steps = self._episodes.scenario.steps
        self._ready = first * round(READY_SECONDS * episode.game.ticks_per_second)
        return episode.game, episode.mode, episode.matches, players
