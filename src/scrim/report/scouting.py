"""Plays the points and the drills of a report, and sums them up."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from scrim.errors import UserError
from scrim.games.registry import DEFAULT_GAME, open_game
from scrim.games.rocket.game import RocketLeague
from scrim.hardware.machine import one_thread
from scrim.players.loaded import SHIPPED, LoadedPlayer, batch_size
from scrim.players.match import MatchConfig, Outcome
from scrim.players.resolve import resolve_player
from scrim.report.advice import as_toml, settings_for
from scrim.report.causes import CAUSES
from scrim.report.drills import DRILLS, drill_starts, run_drill
from scrim.report.estimates import Estimate, proportion
from scrim.report.search import Progress, search_gain
from scrim.report.team_stats import TeamStats
from scrim.report.traces import Trace, TraceRecorder
from scrim.report.weaknesses import diagnose

# ace is a little ahead of Necto in 1v1, but never learned to play in a team.
STRONGEST_FIRST = ("nexto", "necto", "ace", "element", "chaser", "random")
POINTS = 480  # of open play in 1v1; a larger mode plays fewer, in about the same time
LEAST_POINTS = 40  # with fewer, a rare habit could pass for a missing one
LEAST_TRIES, MOST_TRIES = 20, 500  # at a drill
WEAKNESSES = 3


@dataclass(frozen=True)
class Report:
    players: tuple[LoadedPlayer, LoadedPlayer]
    teams: list[int]
    summary: dict[str, Any]  # what `--json` prints
    stats: TeamStats  # the first player's


class Scout:
    """Refuses any mistake when it is made, before anything is played."""

    def __init__(
        self, spec: str, against: str | None, mode: str | None, points: int | None, engine: str
    ) -> None:
        player = _rocket_player(spec)
        opponent = _rocket_player(strongest_but(player) if against is None else against)
        self.players = player, opponent
        config = MatchConfig.choose(self.players, mode, None, engine, 0.0, "open", points)
        assert isinstance(config.game, RocketLeague)
        self._game, self._teams = config.game, config.game.teams(config.mode)
        if self._teams.mean() != 0.5:
            raise UserError(f"A report needs teams of one size, and {config.mode} has not.")
        points = 2 * (POINTS // len(self._teams)) if points is None else points
        if points < LEAST_POINTS:
            raise UserError(f"A report needs at least {LEAST_POINTS} points, not {points}.")
        self._open = replace(config, games=points)
        self._kickoffs = replace(config, games=2 * (points // 6), starts="kickoff")
        self._tries = min(max(points * len(self._teams) // 10, LEAST_TRIES), MOST_TRIES)

    def report(self, seed: int, progress: Progress) -> Report:
        stats = own, other = TeamStats(), TeamStats()
        open_play = self._play(self._open, stats, seed, progress)
        kickoffs = self._play(self._kickoffs, stats, seed, progress)
        with progress(f"{len(DRILLS)} drills for each player", 2 * len(DRILLS)) as advance:
            drills = [self._drills(player, seed, advance) for player in self.players]
        search = search_gain(self.players[0], self._open, seed, progress)

        goals = own.conceded.total() + other.conceded.total()
        first, second = (
            team.habits()
            | own_drills
            | {f"cause/{cause}": proportion(team.conceded[cause], goals) for cause in CAUSES}
            for team, own_drills in zip(stats, drills, strict=True)
        )
        measures = {name: (first[name], second[name]) for name in first}
        weak_at_kickoffs = kickoffs.share.high < open_play.share.low
        weaknesses = []
        for weakness in diagnose(measures, weak_at_kickoffs)[:WEAKNESSES]:
            settings = settings_for(weakness.name, self.players[0].policy)
            weaknesses.append(asdict(weakness) | {"settings": settings, "toml": as_toml(settings)})
            del weaknesses[-1]["size"]

        summary = {
            "players": [player.spec for player in self.players],
            "mode": self._open.mode,
            "engine": self._game.engine,
            "seed": seed,
            "open": open_play.json(),
            "kickoff": kickoffs.json(),
            "search": search,
            "weaknesses": weaknesses,
            "causes": [_cause(name, own, other) for name in CAUSES],
            "drills": [
                {
                    "name": name,
                    "task": drill.task,
                    "success": [*map(asdict, measures[f"drill/{name}"])],
                }
                for name, drill in DRILLS.items()
            ],
            "box": [
                box | {f"{name}_per_minute": side[name].value for name in ("jumps", "boost_used")}
                for box, side in zip(open_play.box, (first, second), strict=True)
            ],
        }
        return Report(self.players, self._teams.tolist(), summary, own)

    def _play(
        self, config: MatchConfig, stats: tuple[TeamStats, TeamStats], seed: int, progress: Progress
    ) -> Outcome:
        kickoffs = config is self._kickoffs

        def study(trace: Trace) -> None:
            stats[0].add(trace, kickoffs)
            stats[1].add(trace.flipped(), kickoffs)

        with progress(str(config), config.games) as advance:
            watchers = [TraceRecorder(study)]
            return config.play(*self.players, seed, advance, watchers, with_box=not kickoffs)

    def _drills(
        self, loaded: LoadedPlayer, seed: int, advance: Callable[[int], None]
    ) -> dict[str, Estimate]:
        """A seed gives each player the same starts."""
        rng, player, results = (
            np.random.default_rng(seed),
            loaded.player(self._game, 0.0, seed, self._open.threads),
            {},
        )
        for name, drill in DRILLS.items():
            starts = drill_starts(drill, self._teams, self._tries, rng)
            most = batch_size([loaded], self._teams, self._tries)
            with one_thread():
                batches = [
                    run_drill(drill, player, self._game.points(self._open.mode, part, seed))
                    for part in np.split(starts, range(most, self._tries, most))
                ]
            success, happened = map(np.concatenate, zip(*batches, strict=True))
            results[f"drill/{name}"] = proportion(int(success.sum()), self._tries)
            if name == "shots":
                results["drill/reach"] = proportion(int(happened.sum()), self._tries)
            advance(1)
        return results


def strongest_but(player: LoadedPlayer) -> str:
    """The strongest other built-in player that needs no download."""
    bots = open_game(DEFAULT_GAME).bots()
    at_hand = {name for name, bot in bots.items() if not bot.download or bot.download.is_cached()}
    others = (at_hand | SHIPPED.keys()) - {player.bot, player.name.lower()}
    return next(name for name in STRONGEST_FIRST if name in others)


def _rocket_player(spec: str) -> LoadedPlayer:
    player = resolve_player(spec, typed=True).in_built_in_game()
    other_rules = player.policy and player.policy.game.rules != DEFAULT_GAME.rules
    if other_rules or (player.bot and player.bot not in open_game(DEFAULT_GAME).bots()):
        raise UserError(
            f"The report is for Rocket League, and {spec} plays another game. `scrim match` gives "
            "its results."
        )
    return player


def _cause(name: str, own: TeamStats, other: TeamStats) -> dict[str, Any]:
    (title, rule), share = CAUSES[name], proportion(own.conceded[name], own.conceded.total())
    return {
        "name": name,
        "title": title,
        "rule": rule,
        "conceded": own.conceded[name],
        "scored": other.conceded[name],
        "share": share.value if share.count else None,
        "share_interval": [share.low, share.high],
    }
