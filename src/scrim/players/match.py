"""A match between two players: full games, or points from given starts."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from scrim.arrays import Ints
from scrim.errors import UserError
from scrim.games.adapters.game import MODE
from scrim.games.adapters.settings import AdapterSettings
from scrim.games.protocol import Game, Matches, PointsGame
from scrim.games.registry import ENGINES, GameSettings, built_in, game_of, open_game
from scrim.hardware.machine import cores, one_thread
from scrim.players.loaded import LoadedPlayer, batch_size, closing
from scrim.players.series import Series, lineup
from scrim.players.share import Share, wilson_interval
from scrim.settings import chosen, require_temperature

MAX_GAMES = 100_000
DEFAULT_GAMES, DEFAULT_POINTS = 20, 768
OPEN_PLAY = "open"
# Both are even, so that sides go on alternating from one batch to the next.
GAMES_AT_ONCE, POINTS_AT_ONCE = 128, 256

Mates = tuple[Sequence[LoadedPlayer], Sequence[LoadedPlayer]]  # the first player's, the second's


class Watcher(Protocol):
    """Looks on while a match is played, one batch after another."""

    def begin(self, series: Series) -> None:
        """A batch is at its starts."""

    def after_step(self, series: Series, finished: Ints) -> None:
        """The batch has played on, and `finished` are the games that this step ended."""


@dataclass(frozen=True)
class Outcome:
    scores: Ints  # (games or points, 2): the first player's goals, then the second's
    samples: Ints  # for each, the independent sample that it is part of
    box: list[dict[str, float]]  # the first player's and the second's; empty unless asked for

    @property
    def share(self) -> Share:
        return Share.of(self.by_sample(self.scores))

    def json(self) -> dict[str, Any]:
        goals = self.scores.sum(axis=0).tolist()
        return {"points": len(self.scores), "goals": goals, **self.share.json()}

    def by_sample(self, scores: Ints) -> Ints:
        sums = np.zeros((self.samples.max() + 1, 2), np.int64)
        np.add.at(sums, self.samples, scores)
        return sums


@dataclass(frozen=True)
class MatchConfig:
    """Where and how some players meet. With `starts`, `games` is a count of points."""

    game: Game[Any]
    mode: str
    games: int
    temperature: float
    starts: str | None = None
    threads: int = 1  # for a player that searches
    mates: Mates = ((), ())

    @classmethod
    def choose(
        cls,
        players: Sequence[LoadedPlayer],
        mode: str | None,
        games: int | None,
        engine: str,
        temperature: float,
        starts: str | None = None,
        points: int | None = None,
        mates: Mates = ((), ()),
    ) -> "MatchConfig":
        """The first policy's game, or the bots', in its first even mode unless one is named.

        With team-mates, the mode is by default just large enough for them.
        """
        players, named = [*players, *mates[0], *mates[1]], 1 + max(map(len, mates))
        if mode is None and named > 1:
            mode = f"{named}v{named}"
        count, starts = _length(games, starts, points)
        require_temperature(temperature)
        engine = chosen("Engine", engine, ENGINES)
        settings = next((e.policy.game for e in players if e.policy), None)
        settings = settings or game_of([e.bot for e in players if e.bot])
        if starts is not None or not _all_play_in(settings, players, mode):
            settings = built_in(settings)
        game = open_game(settings := settings.on_engine(engine))
        even = (m for m in game.modes if game.teams(m).mean() == 0.5)
        mode = next(even, game.duel) if mode is None else mode.strip().lower()
        if len(set(game.teams(mode))) < 2:
            raise UserError(f"A match needs two sides, and {mode} has one.")
        if (room := np.bincount(game.teams(mode)).min()) < named:
            raise UserError(
                f"You named {named} players for one team, and {mode} has a team of {room}. Choose "
                "a larger mode, or leave the mode out."
            )
        if starts is not None and not isinstance(game, PointsGame):
            raise UserError(f"A match of {settings.rules} has no points or starts. Ask for games.")
        for loaded in players:
            loaded.try_out(settings, mode)
        return cls(game, mode, count, temperature, starts, cores(), mates)

    @classmethod
    def quickest(cls, game: Game[Any], mode: str, points: int) -> "MatchConfig":
        """Greedy points in open play. A game that has no points plays a quarter as many games."""
        if isinstance(game, PointsGame):
            return cls(game, mode, max(points - points % 2, 2), 0.0, OPEN_PLAY)
        return cls(game, mode, max(points // 4, 2), 0.0)

    @property
    def unit(self) -> str:
        return "games" if self.starts is None else "points"

    def __str__(self) -> str:
        origin = "" if self.starts is None else f" from {self.starts} starts"
        return f"{self.games:,} {self.unit} of {self.mode}{origin}"

    def json(self) -> dict[str, Any]:
        terms = {"mode": self.mode, "engine": self.game.engine, "games": self.games}
        return terms | ({"starts": self.starts, "points": self.games} if self.starts else {})

    def lineups(self, a: LoadedPlayer, b: LoadedPlayer) -> list[list[str]]:
        """The players in the seats of each team. In an uneven mode, of the larger team."""
        size = int(np.bincount(self.game.teams(self.mode)).max())
        return [
            lineup([own.spec for own in (leader, *mates)], size)
            for leader, mates in zip((a, b), self.mates, strict=True)
        ]

    def play(
        self,
        a: LoadedPlayer,
        b: LoadedPlayer,
        seed: int,
        advance: Callable[[int], None] = lambda _: None,
        watchers: Sequence[Watcher] = (),
        with_box: bool = False,
    ) -> Outcome:
        """A seed gives the same starts, whoever plays. `advance` hears each step's ended games."""
        rng = np.random.default_rng(seed)
        first, second = (
            own.player(self.game, self.temperature, _seed(rng), self.threads) for own in (a, b)
        )
        # Their seeds are drawn apart, so that team-mates do not change the starts.
        spare = rng.spawn(1)[0]
        mates = [
            [own.player(self.game, self.temperature, _seed(spare), self.threads) for own in team]
            for team in self.mates
        ]
        box = self.game.box_score() if with_box and isinstance(self.game, PointsGame) else None
        samples, batches = self._batches(rng, (a, b, *self.mates[0], *self.mates[1]))
        scores: list[Ints] = []
        with one_thread(), ExitStack() as seated:
            for player in (first, second, *mates[0], *mates[1]):
                seated.enter_context(closing(player))
            for matches in batches:
                series = Series(matches, first, second, mates=mates, played=sum(map(len, scores)))
                if box:
                    box.follow(matches, series.firsts)
                for watcher in watchers:
                    watcher.begin(series)
                while not series.over.all():
                    finished = series.step()
                    for watcher in watchers:
                        watcher.after_step(series, finished)
                    advance(len(finished))
                scores.append(series.scores)
        return Outcome(np.concatenate(scores), samples, box.summary() if box else [{}, {}])

    def _batches(
        self, rng: np.random.Generator, players: Sequence[LoadedPlayer]
    ) -> tuple[Ints, Iterator[Matches]]:
        game, mode, count = self.game, self.mode, self.games
        usual = GAMES_AT_ONCE if self.starts is None else POINTS_AT_ONCE
        most = batch_size(players, game.teams(mode), usual)
        if self.starts is None:
            sizes = (min(most, count - at) for at in range(0, count, most))
            return np.arange(count), (game.full_games(mode, size, _seed(rng)) for size in sizes)
        assert isinstance(game, PointsGame)
        states = game.point_starts(mode, self.starts, count // 2, _seed(rng)).repeat(2, axis=0)
        # However often a state is played, it is one sample: it goes much the same way each time.
        samples = np.unique(states, axis=0, return_inverse=True)[1].ravel()
        parts = np.split(states, range(most, count, most))
        return samples, (game.points(mode, part, _seed(rng)) for part in parts)


def _all_play_in(settings: GameSettings, players: Sequence[LoadedPlayer], mode: str | None) -> bool:
    """Whether it is an environment that has this mode and all these players."""
    if not isinstance(settings, AdapterSettings) or (mode or MODE).strip().lower() != MODE:
        return False
    game = open_game(settings)
    return len(set(game.teams(MODE))) == 2 and all(
        e.policy.game.rules == settings.rules if e.policy else e.own or e.bot in game.bots()
        for e in players
    )


def _seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**63))


def _length(games: int | None, starts: str | None, points: int | None) -> tuple[int, str | None]:
    """The count of games, or the count of points and their starts."""
    if starts is None and points is None:
        games = DEFAULT_GAMES if games is None else games
        if not 1 <= games <= MAX_GAMES:
            raise UserError(f"The number of games must be from 1 to {MAX_GAMES:,}, not {games}.")
        return games, None
    if games is not None:
        raise UserError("Ask for full games, or for points and their starts, but not for both.")
    require_points(points := DEFAULT_POINTS if points is None else points)
    return points, OPEN_PLAY if starts is None else starts.strip()


def require_points(points: int) -> None:
    if points % 2 or not 2 <= points <= MAX_GAMES:
        raise UserError(
            f"Each start is played from both sides, so the number of points must be even, from 2 "
            f"to {MAX_GAMES:,}, not {points}."
        )


def play_match(
    a: LoadedPlayer,
    b: LoadedPlayer,
    match_config: MatchConfig,
    seed: int,
    advance: Callable[[int], None] = lambda _: None,
) -> dict[str, Any]:
    outcome = match_config.play(a, b, seed, advance, with_box=True)
    lead = np.sign(outcome.scores[:, 0] - outcome.scores[:, 1])
    score = float(lead.mean() + 1) / 2
    interval = wilson_interval(score, len(lead))
    if match_config.starts:
        interval = Share.of(outcome.by_sample(np.stack([1 + lead, 1 - lead], axis=1)))[1:]
    return {
        "players": [a.spec, b.spec],
        **({"lineups": match_config.lineups(a, b)} if any(match_config.mates) else {}),
        **match_config.json(),
        "wins": [int((lead > 0).sum()), int((lead < 0).sum())],
        "draws": int((lead == 0).sum()),
        "goals": outcome.scores.sum(axis=0).tolist(),
        "score": round(score, 4),
        "interval": [round(end, 4) for end in interval],
        **outcome.share.json(),
        "box": outcome.box,
    }
