"""Draws one episode after another as training would, and keeps up with the files behind them."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from scrim.errors import ScrimError, UserError
from scrim.games.protocol import Dones, Drilling, Game, Matches, Player, minutes_and_seconds
from scrim.games.registry import ENGINES, open_game
from scrim.league.matchmaking import draw
from scrim.rollouts.mode_mix import ModeMix
from scrim.settings import chosen, require_temperature, value_at
from scrim.usercode.finder import current_code, use_code
from scrim.usercode.imports import unpinned
from scrim.usercode.parts import options_of, weight_of
from scrim.viewer.live.player_files import ratings_of
from scrim.viewer.live.scenarios import Participant, Scenario, Subject
from scrim.viewer.renderers.web import Json

PICTURED = ("rules", "level")  # the settings that a page or a video draws only once
DRILL = "drill: "  # before its name, among the starts


@dataclass(frozen=True)
class Episode:
    game: Game[Any]
    mode: str
    start: str  # empty in a game that has only one kind
    matches: Matches  # a batch of one, at its start
    lineup: list[Participant]  # by seat
    players: dict[Participant, Player[Any]]
    ratings: dict[Participant, Json | None]
    seconds: float | None  # that it is shown for, at most

    @property
    def drill(self) -> str:
        return self.start.removeprefix(DRILL) * self.start.startswith(DRILL)

    @property
    def title(self) -> str:
        return " · ".join(filter(None, [self.mode, Path(self.start).name]))

    def clock(self, ticks: int) -> str:
        return minutes_and_seconds(int(ticks / self.game.ticks_per_second))

    def check_done(self, ticks: int) -> Dones:
        dones = self.matches.check_done()
        if self.seconds and ticks >= self.seconds * self.game.ticks_per_second:
            dones.truncated = ~dones.terminated
        return dones


class EpisodeSampler:
    def __init__(
        self,
        subject: Subject,
        mode: str | None,
        engine: str,
        temperature: float,
        seed: int,
        log: Callable[[str], None],
    ) -> None:
        require_temperature(temperature)
        self.only_start = subject.drill and DRILL + subject.drill  # the page can choose another
        self.trouble = ""  # with the files, as they were last read
        self._subject = subject
        self._mode = mode and mode.strip().lower()
        self._engine = chosen("Engine", engine, ENGINES)
        self._temperature = temperature
        self._rng = np.random.default_rng(seed)
        self._log = log
        self._open(subject.load(self._mode, self._rng))
        self._stamps = _stamps(self.scenario.files)

    @property
    def changed(self) -> bool:
        """Whether one of its files has been written since it was read."""
        return _stamps(self._stamps) != self._stamps

    def next(self) -> Episode:
        scenario, game = self.scenario, self.game
        mode = self._mix.next(scenario.steps)
        self._mix.played(mode, len(game.teams(mode)), scenario.steps)
        matches = self._matches(mode, start := self._draw_start())
        lineup = scenario.lineup(mode)
        if start.startswith(DRILL):  # it is the learner's, in the seat that the page follows
            lineup = [next(own for own in lineup if own.learns), *lineup[1:]]
            while isinstance(matches, Drilling) and not matches.attempting()[0, 0]:
                matches = self._matches(mode, start)
        if mark := getattr(matches, "mark_learners", None):
            mark(np.array([[own.learns for own in lineup]]))
        each = list(dict.fromkeys(lineup))
        players = {own: own.loaded.player(game, self._temperature, self._seed()) for own in each}
        rows = ratings_of([own.files for own in each], mode, not self._temperature)
        ratings = dict(zip(each, rows, strict=True))
        return Episode(game, mode, start, matches, lineup, players, ratings, scenario.seconds)

    def reload(self) -> None:
        """A file that cannot be played is named, and changes nothing."""
        self._stamps, code, before = _stamps(self._stamps), current_code(), self.scenario.settings
        try:
            scenario = self._subject.load(self._mode, self._rng)
            if any(getattr(scenario.settings, k, 0) != getattr(before, k, 0) for k in PICTURED):
                raise UserError("To see another game or level, start this command again.")
            self._open(scenario)
        except (ScrimError, OSError) as error:
            use_code(code)
            self.trouble = str(error)
            self._log(f"It goes on as it was. {error}")
            return
        self._stamps, self.trouble = _stamps(scenario.files) | self._stamps, ""
        self._log(
            "Read the settings again."
            if scenario.is_preview
            else f"Now showing the policy of {scenario.steps:,} steps."
        )

    def _open(self, scenario: Scenario) -> None:
        """Changes nothing unless the scenario can be played."""
        settings = scenario.settings
        game = open_game(settings if self._engine == "auto" else settings.on_engine(self._engine))
        if self._mode and not scenario.is_preview and self._mode not in game.modes:
            raise UserError(f"It trains in {', '.join(game.modes)}, and not in {self._mode}.")
        modes = {self._mode: 1.0} if self._mode else game.modes
        drills = {DRILL + unpinned(name): entry for name, entry in settings.drill_shares.items()}
        for mode in modes:
            game.episodes(mode, 1, 0, scenario.steps)  # which tries out every start
        self.scenario, self.game, self.modes = scenario, game, modes
        self.starts = {**settings.start_shares, **drills}
        self._mix = ModeMix(modes)
        self._batches: dict[tuple[str, str], Matches] = {}  # by mode and start

    def _draw_start(self) -> str:
        if self.only_start in self.starts:
            return self.only_start
        if not self.starts:
            return ""
        weights = np.array(
            [value_at(weight_of(e), self.scenario.steps) for e in self.starts.values()]
        )
        plain = np.array([not name.startswith(DRILL) for name in self.starts])
        weights[plain] *= max(1 - weights[~plain].sum(), 0) / weights[plain].sum()
        return list(self.starts)[draw(weights, 1, self._rng)[0]]

    def _matches(self, mode: str, start: str) -> Matches:
        """Each start has a batch of its own, so that the page can name it."""
        if matches := self._batches.get((mode, start)):
            matches.reset(np.ones(1, bool), self.scenario.steps)
            return matches
        game = self.game
        settings = self.scenario.settings
        drills = [name for name in settings.drill_shares if DRILL + unpinned(name) == start]
        if start:
            entry = options_of(self.starts[start]) | {"weight": 1.0}
            alone = {"drills": dict.fromkeys(drills, entry)}
            settings = settings.model_copy(
                update=alone | ({} if drills else {"starts": {start: entry}})
            )
            game = open_game(settings.on_engine(game.engine))
        self._batches[mode, start] = game.episodes(mode, 1, self._seed(), self.scenario.steps)
        if drills and isinstance(batch := self._batches[mode, start], Drilling):
            batch.set_difficulties(dict.fromkeys(drills, math.inf))  # unless the settings fix it
            return self._matches(mode, start)
        return self._batches[mode, start]

    def _seed(self) -> int:
        return int(self._rng.integers(2**63))


def _stamps(files: Iterable[Path]) -> dict[Path, int | None]:
    stamps: dict[Path, int | None] = {}
    for file in files:
        try:
            stamps[file] = file.stat().st_mtime_ns
        except OSError:  # an editor may take it away while it saves
            stamps[file] = None
    return stamps
