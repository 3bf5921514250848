"""A real match on the page, with what a bot makes of each moment."""

from collections.abc import Sequence
from typing import Any

from scrim.games.protocol import Game
from scrim.viewer.live.match import GAME_SECONDS, SIDES, LiveMatch
from scrim.viewer.live.seated import SeatedPlayer
from scrim.viewer.renderers.rocket.replayed_game import ReplayedGame
from scrim.viewer.renderers.web import Json


class ReplayMatch(LiveMatch):
    """`bot` has every seat, and drives none. At its end the replay begins again."""

    matches: ReplayedGame

    def __init__(
        self,
        game: Game[Any],
        mode: str,
        matches: ReplayedGame,
        names: Sequence[str],
        bot: SeatedPlayer | None,
    ) -> None:
        self._names, self._bot = names, bot
        self._wanted: int | None = None  # a place that a page has asked for
        super().__init__(game, mode, matches, [bot] if bot else [])
        self.notice = (
            f"The panels show what {bot.name} would do in the chosen player's place."
            if bot
            else "Name a bot after the file, such as ace, to see what it would do."
        )
        self._consult_bot()

    def seek(self, message: dict[str, Any]) -> None:
        """Takes a page's wish. Safe to call from another thread."""
        share = message.get("share")
        if not (isinstance(share, int | float) and 0 <= share <= 1):
            raise ValueError("share is the place in the replay, from 0 to 1.")
        self._wanted = round(share * self.matches.length)

    def poll(self) -> None:
        if self._wanted is not None:
            place, self._wanted = self._wanted, None
            self._go_to(place)

    def tick(self) -> None:
        matches = self.matches
        self._played += 1
        if matches.place >= matches.length + GAME_SECONDS * self.game.ticks_per_second:
            self._go_to(0)
        else:
            matches.play_on()
            self._consult_bot()
        if self.rlviser:
            self.rlviser(matches)

    def frame(self) -> Json:
        matches, seats = self.matches, range(len(self._names))
        scorer = matches.scorer
        call = "" if scorer is None else f"{SIDES[scorer]} scores"
        return super().frame() | {
            "score": matches.state.score[0].astype(int).tolist(),
            "call": "The end" if matches.place >= matches.length else call,
            "share": min(matches.place / matches.length, 1),
            "players": [{"name": name, "steps": None, "rating": None} for name in self._names],
            "insights": [self._bot.insights[seat] if self._bot else {} for seat in seats],
        }

    def _go_to(self, place: int) -> None:
        self.matches.seek(place)
        self._consult_bot()

    def _consult_bot(self) -> None:
        if (bot := self._bot) and self.matches.age[0] % bot.player.tick_skip == 0:
            bot.update_insights(self.matches)
            if not bot.inspector:  # it has no probabilities to show
                for seat, action in enumerate(self.matches.choices(bot.player)):
                    bot.insights[seat] = bot.insights[seat] | {"actions": [(action, 1.0)]}
