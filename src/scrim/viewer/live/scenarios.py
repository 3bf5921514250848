"""What to show episodes of: a run as it trains, or settings that nobody has trained with yet."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from scrim.config import loading
from scrim.config.seats import contested_modes
from scrim.config.validation import check
from scrim.errors import UserError
from scrim.games.registry import GameSettings, open_game
from scrim.league.league import League
from scrim.league.lineups import ModeLineups
from scrim.league.opponent_cache import OpponentCache
from scrim.league.ratings import load_standings
from scrim.players.loaded import LoadedPlayer
from scrim.players.names import split
from scrim.players.resolve import is_bot_toml, resolve_player
from scrim.runs.dry_run import dry_run, needs_dry_run
from scrim.runs.layering import settings_for
from scrim.runs.request import Request
from scrim.storage.folders import RunFolder
from scrim.storage.pool import Pool
from scrim.usercode.finder import current_code
from scrim.usercode.imports import is_reference, require_not_installed, unpinned
from scrim.viewer.live.inspector import PolicyInspector
from scrim.viewer.live.player_files import PlayerFiles
from scrim.viewer.renderers.registry import web_renderer

GLIMPSE_SECONDS = 4  # of a start in which nobody drives


@dataclass(frozen=True, eq=False)
class Participant:
    loaded: LoadedPlayer
    files: PlayerFiles
    rewards: GameSettings  # whose terms it is shown
    learns: bool = True

    @cached_property
    def inspector(self) -> PolicyInspector | None:
        policy = self.loaded.policy
        return PolicyInspector.of(policy) if policy else None


@dataclass(frozen=True)
class Scenario:
    settings: GameSettings
    lineup: Callable[[str], list[Participant]]  # draws one for each seat of a mode
    files: Sequence[Path]  # that it is read from
    steps: int = 0  # where schedules stand
    is_preview: bool = False
    seconds: float | None = None  # that an episode is shown for, at most


@dataclass(frozen=True)
class Subject:
    """What the user has named."""

    name: str
    player: str | None = None  # for a preview's cars
    changes: Sequence[tuple[str, Any]] = ()
    driven: bool = False  # by a person, in the first seat
    drill: str = ""  # the only one to show, whether or not it is in the settings

    def __post_init__(self) -> None:
        if self.changes and not self.is_settings:
            raise UserError(f"--set changes a preset or a .toml file, and {self.name} is neither.")

    @property
    def is_settings(self) -> bool:
        """A folder that is named like a preset is a run."""
        word = self.name.strip().lower()
        if word.endswith(".toml"):
            return not is_bot_toml(self.name)
        return word in loading.PRESETS and not Path(self.name).is_dir()

    @property
    def is_match(self) -> bool:
        """Whether it is two players, who play full games."""
        return self.player is not None and not self.is_settings

    def load(self, mode: str | None, rng: np.random.Generator) -> Scenario:
        """As its files now stand."""
        scenario = _preview(self, mode) if self.is_settings else _training(self.name, rng)
        return _with_drill(scenario, self.drill) if self.drill else scenario


def _with_drill(scenario: Scenario, drill: str) -> Scenario:
    if not hasattr(scenario.settings, "drills"):
        raise UserError("--drill is for Rocket League: this game has no drills.")
    check({"game": {"drills": {drill: 1}}}, "--drill")

    def added(settings: GameSettings) -> GameSettings:
        known = drill in map(unpinned, settings.drill_shares)
        more = {} if known else {drill: 0.0}  # the page alone asks for it
        return settings.model_copy(update={"drills": {**settings.drill_shares, **more}})

    def lineup(mode: str) -> list[Participant]:
        drawn = scenario.lineup(mode)
        paid = {own: replace(own, rewards=added(own.rewards)) for own in drawn}
        return [paid[own] for own in drawn]

    return replace(scenario, settings=added(scenario.settings), lineup=lineup)


def _preview(subject: Subject, mode: str | None) -> Scenario:
    config = settings_for(Request(subject.name, assignments=subject.changes))
    web_renderer(game := open_game(config.game))
    if needs_dry_run(config):
        dry_run(config)
    loaded = resolve_player(subject.player or "idle").in_built_in_game()
    for own in [mode] if mode else game.modes:
        game.teams(own)  # which refuses a mode that the game lacks
        loaded.try_out(config.game, own)
    files = PlayerFiles.of(loaded)
    learners = {n: Participant(loaded, files, own.game) for n, own in config.each_learner().items()}

    def lineup(mode: str) -> list[Participant]:
        """Each side is shown the rewards of the first learner that may play there."""
        names = [max(learners, key=lambda n: config.roles[n].may_play(side)) for side in (0, 1)]
        return [learners[names[side]] for side in game.teams(mode)]

    modules = [source.file for source in current_code().sources.values()]
    seconds = None if subject.player or subject.driven else GLIMPSE_SECONDS
    return Scenario(config.game, lineup, [loading.find(subject.name), *modules], 0, True, seconds)


def _training(spec: str, rng: np.random.Generator) -> Scenario:
    """A policy that is no run's learner has no league, and plays itself."""
    bare, modifiers = split(spec)
    run = RunFolder(Path(bare).expanduser().resolve())
    if not run.config.is_file():
        alone = _learner(spec)
        if not (alone.files.learner and alone.files.run):
            game, files = open_game(alone.rewards), [*filter(None, [alone.files.file])]
            return Scenario(
                alone.rewards, lambda mode: [alone] * len(game.teams(mode)), files, _steps(alone)
            )
        run = alone.files.run
    config = check(loading.read(run.config), str(run.config))
    learners = {name: _learner(f"{run.path}@{name}{modifiers}") for name in config.roles}
    # A policy's settings name the run's own copy of the user's code, and config.toml's do not.
    first, pool = next(iter(learners.values())), Pool(run.pool)
    settings = first.rewards.on_engine(getattr(config.game, "engine", "auto"))
    config, game = config.model_copy(update={"game": settings}), open_game(settings)
    if is_reference(config.league.matchmaking):
        require_not_installed(config.league.matchmaking)
    standings, seed = load_standings(pool, lambda _: None), [int(rng.integers(2**63))]
    league = League(pool, config.league, contested_modes(config), list(learners), standings, seed)
    read = lru_cache(8)(LoadedPlayer.load)
    opponents = OpponentCache(game, lambda m: pool.file(m.name), require_not_installed, rng, read)

    def opponent(name: str) -> Participant:
        member, file = pool.members[name], pool.file(name)
        if not member.sha256:
            require_not_installed(reference := str(member.spec))
            own = LoadedPlayer(reference, own=True)
            return Participant(own, PlayerFiles(reference, run=run), settings, False)
        files = PlayerFiles(f"{run.path}@{name}" if member.learner else name, file, run)
        return Participant(read(file, name, require_not_installed), files, settings, False)

    def lineup(mode: str) -> list[Participant]:
        opponents.plan, teams = league.plan(), game.teams(mode).tolist()
        names = ModeLineups(mode, teams, config.league, config.roles, opponents, rng).draw([])
        drawn = {name: learners.get(name) or opponent(name) for name in names}
        return [drawn[name] for name in names]

    files = [run.config, *(run.learner(name).policy for name in learners)]
    return Scenario(settings, lineup, files, sum(map(_steps, learners.values())))


def _learner(spec: str) -> Participant:
    loaded = resolve_player(spec)
    if not loaded.policy:
        raise UserError(
            f"Name a second player for {spec} to meet. Only a run, a policy or settings can be "
            "shown alone."
        )
    for reference in loaded.policy.game.code:  # loading checks only the code that it plays with
        require_not_installed(reference)
    if (drawn := loaded.in_built_in_game().policy) and drawn.game != loaded.policy.game:
        raise UserError(f"An environment's own episodes cannot be shown. Give {spec} an opponent.")
    web_renderer(open_game(loaded.policy.game))
    return Participant(loaded, PlayerFiles.of(loaded), loaded.policy.game)


def _steps(learner: Participant) -> int:
    return learner.loaded.policy.steps if learner.loaded.policy else 0
