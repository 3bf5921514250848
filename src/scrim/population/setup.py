"""Founds a population, or takes it up again. Every refusal comes before the first write."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from scrim.config import loading
from scrim.config.layers import Layers
from scrim.config.writing import as_toml, tell_differences
from scrim.errors import UserError
from scrim.players.loaded import LoadedPlayer
from scrim.players.match import MatchConfig
from scrim.population.config import PopulationConfig, check_population
from scrim.population.member_files import load_member
from scrim.population.rounds import History, Round
from scrim.population.selection import first_round
from scrim.population.training import rollout_settings
from scrim.runs.dry_run import dry_run, needs_dry_run
from scrim.runs.layering import first_layers
from scrim.runs.own_code import keep_code, tell_code
from scrim.runs.request import Request
from scrim.runs.stored import given_again, stored_layers, with_own_file
from scrim.storage.bundle import Bundle
from scrim.storage.checkpoints import Checkpoints
from scrim.storage.files import clear_unfinished, write_atomically
from scrim.storage.folders import PopulationFolder, RunFolder
from scrim.storage.lock import locked
from scrim.training.learner import Learner
from scrim.usercode.imports import look_in


@dataclass(frozen=True)
class Population:
    folder: PopulationFolder
    config: PopulationConfig
    history: History
    mode: str  # of its tournaments


@contextlib.contextmanager
def open_population(request: Request, log: Callable[[str], None]) -> Iterator[Population]:
    """The population, locked and with every living member's files on disk."""
    folder, as_run = PopulationFolder(request.folder.path), request.folder
    with contextlib.ExitStack() as held:
        if begun := folder.rounds.exists():
            held.enter_context(locked(as_run))
        else:
            _require_room(folder)
        history = History(folder.rounds)
        layers, config = _load_config(request, folder, history, log)
        last = history.last if history.rounds else first_round(config)
        saved = Checkpoints(folder.member(last.living[0].name).checkpoints).newest(lambda _: None)
        request.use_code(config.every_code, saved)
        _require_the_same_founders(config, last, folder)
        owns = {member.name: config.of(member) for member in last.living}
        learners = [load_member(m, owns[m.name], folder, last, log) for m in last.living]
        needs_files = any(own.code or own.game.files for own in owns.values())
        for own in owns.values():
            playing, _ = rollout_settings(own, config.population.round_steps)
            if needs_dry_run(own):
                dry_run(playing)
        mode = _choose_mode(config, last, learners)
        if not begun:
            held.enter_context(locked(as_run))
            _require_room(folder)  # another process may have come and gone
        _introduce(folder, config, history, log)
        tell_code(as_run, saved.metadata.get("code", {}) if saved else {}, log)
        clear_unfinished(folder.path)
        if not history.rounds:
            history.add(last)
        write_atomically(folder.config, as_toml(config).encode())
        stored = {"config": config.table(), "layers": layers.model_dump(mode="json")}
        Bundle(stored, {}).save(folder.layers, "layers")
        if needs_files:
            keep_code(request, config.game.files)
        while learners:
            learner = learners.pop(0)
            learner.save(learner.seconds)
        yield Population(folder, config, history, mode)


def _require_room(folder: PopulationFolder) -> None:
    if folder.path.exists() and not folder.path.is_dir():
        raise UserError(f"{folder.path} is a file. --out names the population's folder.")
    as_run = RunFolder(folder.path)
    if as_run.config.exists():
        raise UserError(f"{folder.path} holds a run, not a population. Choose another --out.")
    own = (folder.rounds, folder.config, folder.layers, folder.members, folder.picture)
    for path in (*own, folder.round(1), as_run.beside, as_run.paths):
        if path.exists():
            raise UserError(
                f"A new population in {folder.path} would overwrite {path.name}. "
                "Choose another --out."
            )


def _load_config(
    request: Request, folder: PopulationFolder, history: History, log: Callable[[str], None]
) -> tuple[Layers, PopulationConfig]:
    look_in(request.config_dir)
    if history.rounds and folder.layers.is_file():
        saved = Bundle.load(folder.layers, "layers").metadata
    elif history.rounds and folder.config.is_file():  # from before there were layers
        saved = {"config": loading.read(folder.config)}
    elif len(history.rounds) > 1 and request.source is None:
        raise UserError(f"{folder.config} is missing. Name the population's preset or file.")
    else:
        saved = {}
    if saved:
        layers = stored_layers(saved, check_population)
        layers = with_own_file(layers, folder.config, [saved["config"]], check_population)
        layers = given_again(layers, request, saved["config"])
    else:
        layers = first_layers(request, None, 0, log)
    config = check_population(layers.resolve(), request.label)
    origin = layers.origin(("league", "opponents"))
    if not saved and any(config.league.opponents.values()) and origin and origin.kind != "preset":
        raise UserError(
            f"{request.label}: league.opponents: a population's members train against each other "
            "alone. Leave it out."
        )
    return layers.frozen_at(config), config


def _require_the_same_founders(
    config: PopulationConfig, last: Round, folder: PopulationFolder
) -> None:
    def listed(roles: dict[str, str]) -> str:
        return ", ".join(n if r == "member" else f"{n} ({r})" for n, r in sorted(roles.items()))

    then = {member.place: member.role for member in last.living}
    now = {name: str(own.role) for name, own in config.population.founders.items()}
    if then != now:
        raise UserError(
            f"{folder.path} began with the members {listed(then)}, and the settings have "
            f"{listed(now)}. Put them back, or choose another --out."
        )


def _choose_mode(config: PopulationConfig, last: Round, learners: list[Learner]) -> str:
    rules = config.population
    players = [LoadedPlayer(m.name, t.policy()) for m, t in zip(last.living, learners, strict=True)]
    game = learners[0].game
    if not any(len(set(game.teams(mode))) == 2 for mode in game.modes):
        raise UserError(f"A population needs two sides, and {', '.join(game.modes)} has one.")
    try:
        return MatchConfig.choose(players, rules.mode or None, rules.games, "auto", 0.0).mode
    except UserError as error:
        raise UserError(f"population.mode: {error}") from error


def _introduce(
    folder: PopulationFolder, config: PopulationConfig, history: History, log: Callable[[str], None]
) -> None:
    if not history.rounds:
        log(f"Starting {folder.path}.")
        return
    log(f"Resuming {folder.path} after round {history.last.number}.")
    with contextlib.suppress(UserError):  # the file is lost or spoilt, and is written anew
        before = check_population(loading.read(folder.config), "")
        tell_differences(before.model_dump(mode="json"), config.model_dump(mode="json"), log)
