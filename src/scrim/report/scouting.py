"""Plays the points and the drills of a report, and sums them up."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, replace
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from scrim.errors import UserError
from scrim.games.registry import DEFAULT_GAME, open_game
from scrim.games.rocket.drills import DRILLS
from scrim.games.rocket.game import RocketLeague
from scrim.hardware.machine import one_thread
from scrim.players.loaded import SHIPPED, LoadedPlayer, batch_size
from scrim.players.match import MatchConfig, Outcome
from scrim.players.resolve import resolve_player
from scrim.report.causes import CAUSES
from scrim.report.changes import ENDINGS, Figures, Terms, changes
from scrim.report.drills import drill_starts, run_drill
from scrim.report.estimates import Estimate, proportion
from scrim.report.measures import HABITS, TEAM_PLAY, Measure
from scrim.report.names import fingerprint, short_name
from scrim.report.remedies import remedy
from scrim.report.search import Progress, search_gain
from scrim.report.team_stats import TeamStats
from scrim.report.traces import Trace, TraceRecorder
from scrim.report.weaknesses import Pair, diagnose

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
    since: str | None  # the short name of the earlier bot or report


class Scout:
    """Refuses any mistake when it is made, before anything is played."""

    def __init__(
        self,
        spec: str,
        against: str | None,
        mode: str | None,
        points: int | None,
        engine: str,
        since: str | None = None,
    ) -> None:
        player, self._since = _rocket_player(spec), since
        self._old = old = None if since is None else _earlier(since)
        if isinstance(old, Figures):
            mode = old.mode if mode is None else mode
            # The file may be a stranger's, so it can choose none but a built-in player.
            if against is None and old.terms.opponent in STRONGEST_FIRST:
                against = old.terms.opponent
        scouted = [player, old] if isinstance(old, LoadedPlayer) else [player]
        opponent = _rocket_player(strongest_but(*scouted) if against is None else against)
        self.players = player, opponent
        everyone = [*self.players, *scouted[1:]]
        config = MatchConfig.choose(everyone, mode, None, engine, 0.0, "open", points)
        self._terms = Terms(
            scrim=metadata.version("scrim-rl"),
            opponent=short_name(opponent),
            fingerprint=fingerprint(opponent),
        )
        if isinstance(old, Figures):
            _require_comparable(str(since), old, self._terms, config.mode)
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
        player = self.players[0]
        with progress(f"{len(DRILLS)} drills for each player", 2 * len(DRILLS)) as advance:
            drills = [self._drills(loaded, seed, advance) for loaded in self.players]
        summary, stats, measures = self._measure(player, drills, seed, progress)
        summary["search"] = search_gain(player, self._open, seed, progress)

        old, summary["since"] = self._old, None
        if isinstance(old, LoadedPlayer):
            old = self._figures_of(old, drills[1], seed, progress)
        if old:
            found = changes(old, Figures.model_validate(summary))
            summary["since"] = {"player": self._since, "changes": [*map(asdict, found)]}

        kickoffs, open_play = (summary[key]["share_interval"] for key in ("kickoff", "open"))
        weak_at_kickoffs = kickoffs[1] < open_play[0]
        summary["weaknesses"] = [
            {key: value for key, value in asdict(weakness).items() if key != "size"}
            | asdict(remedy(weakness.name, player, self._open.mode))
            for weakness in diagnose(measures, weak_at_kickoffs)[:WEAKNESSES]
        ]
        since = self._since and Path(self._since).name
        since = short_name(self._old) if isinstance(self._old, LoadedPlayer) else since
        return Report(self.players, self._teams.tolist(), summary, stats, since)

    def _figures_of(
        self, old: LoadedPlayer, opponents_drills: dict[str, Estimate], seed: int, outer: Progress
    ) -> Figures:
        def progress(stage: str, length: int) -> AbstractContextManager[Callable[[int], None]]:
            return outer(f"{stage} for {old.spec}", length)

        with progress(f"{len(DRILLS)} drills", len(DRILLS)) as advance:
            drills = [self._drills(old, seed, advance), opponents_drills]
        return Figures.model_validate(self._measure(old, drills, seed, progress)[0])

    def _measure(
        self, player: LoadedPlayer, drills: list[dict[str, Estimate]], seed: int, progress: Progress
    ) -> tuple[dict[str, Any], TeamStats, dict[str, Pair]]:
        """Plays the points against the opponent. `drills` are the player's, then the opponent's."""
        stats = own, other = TeamStats(), TeamStats()
        open_play = self._play(player, self._open, stats, seed, progress)
        kickoffs = self._play(player, self._kickoffs, stats, seed, progress)
        goals = own.conceded.total() + other.conceded.total()
        first, second = (
            team.habits()
            | own_drills
            | {f"cause/{cause}": proportion(team.conceded[cause], goals) for cause in CAUSES}
            for team, own_drills in zip(stats, drills, strict=True)
        )
        measures = {name: (first[name], second[name]) for name in first}
        summary = {
            "players": [player.spec, self.players[1].spec],
            "mode": self._open.mode,
            "engine": self._game.engine,
            "seed": seed,
            "terms": self._terms.model_dump(),
            "open": open_play.json(),
            "kickoff": kickoffs.json(),
            "causes": [_cause(name, own, other) for name in CAUSES],
            "drills": [
                {
                    "name": name,
                    "task": drill.task,
                    "success": [*map(asdict, measures[f"drill/{name}"])],
                }
                for name, drill in DRILLS.items()
            ],
            "habits": _listed(HABITS, measures),
            "team_play": _listed(TEAM_PLAY, measures),
            "box": [
                box | {f"{name}_per_minute": side[name].value for name in ("jumps", "boost_used")}
                for box, side in zip(open_play.box, (first, second), strict=True)
            ],
        }
        return summary, own, measures

    def _play(
        self,
        player: LoadedPlayer,
        config: MatchConfig,
        stats: tuple[TeamStats, TeamStats],
        seed: int,
        progress: Progress,
    ) -> Outcome:
        kickoffs = config is self._kickoffs

        def study(trace: Trace) -> None:
            stats[0].add(trace, kickoffs)
            stats[1].add(trace.flipped(), kickoffs)

        with progress(str(config), config.games) as advance:
            watchers = [TraceRecorder(study)]
            return config.play(player, self.players[1], seed, advance, watchers, not kickoffs)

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


def strongest_but(*players: LoadedPlayer) -> str:
    """The strongest other built-in player that needs no download."""
    bots = open_game(DEFAULT_GAME).bots()
    at_hand = {name for name, bot in bots.items() if not bot.download or bot.download.is_cached()}
    taken = {name for player in players for name in (player.bot, player.name.lower())}
    return next(name for name in STRONGEST_FIRST if name in (at_hand | SHIPPED.keys()) - taken)


def _earlier(since: str) -> LoadedPlayer | Figures:
    path = Path(since.strip()).expanduser()
    is_report = path.suffix.lower() in ENDINGS and not path.is_dir()
    return Figures.read(path) if is_report else _rocket_player(since)


def _require_comparable(file: str, old: Figures, terms: Terms, mode: str) -> None:
    if old.terms.scrim != terms.scrim:
        cause = f"is from Scrim {old.terms.scrim}, which may have measured in another way."
    elif old.mode != mode:
        cause = f"is of {old.mode}, not {mode}. Leave out --mode."
    elif old.terms.fingerprint == terms.fingerprint:
        return
    elif old.terms.opponent == terms.opponent:
        cause = f"was played against another version of {terms.opponent}."
    else:
        cause = f"was played against {old.terms.opponent}. Name that player with --against."
    raise UserError(f"The report {file} {cause} With the earlier bot itself, --since always works.")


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


def _listed(wanted: Mapping[str, Measure], measures: Mapping[str, Pair]) -> list[dict[str, Any]]:
    return [
        {"name": name, "label": own.label, "unit": own.unit}
        | ({"rule": own.rule} if own.rule else {})
        | {"values": [*map(asdict, measures[name])]}
        for name, own in wanted.items()
        if name in measures
    ]
