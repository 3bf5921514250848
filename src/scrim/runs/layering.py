"""From what the user asked for to the layers of a run's settings."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from scrim.config import loading
from scrim.config.layers import BASE, IN_TRAINING, Layer, Layers
from scrim.config.schedules import Clock, timed
from scrim.config.schema import Config
from scrim.config.tables import KeyPath, Table, changes, differences, leaves, value_in
from scrim.config.validation import check
from scrim.config.writing import as_value
from scrim.errors import UserError
from scrim.games.reward_guard import require_usable_weights
from scrim.runs.compatibility import keeps_critic
from scrim.runs.env_parts import TIMING, env_parts
from scrim.runs.inheritance import (
    Bot,
    age_of,
    gentle_start,
    has_other_rewards,
    same_horizon,
    warm_up,
)
from scrim.runs.request import FROM_PYTHON, Request
from scrim.runs.stored import given_again, stored_layers, with_own_file
from scrim.storage.bundle import Bundle
from scrim.usercode.imports import REFERENCE, look_in, require_not_installed

ANCHOR = {"weight": 0.1, "half_life_steps": 20_000_000}
GAMMA = ("ppo", "gamma")

Log = Callable[[str], None]


def settings_for(request: Request) -> Config:
    """Of a new run from nothing."""
    return new_settings(request, [], lambda _: None)[1]


def new_settings(request: Request, sources: Sequence[Bundle], log: Log) -> tuple[Layers, Config]:
    """`sources` is each learner of what `--from` names, or of a teacher that is a policy."""
    look_in(request.config_dir)
    source = sources[0] if sources else None
    name = Path(request.start_from or request.teacher or "").name
    bot = Bot.of(name, sources) if source and not request.imported else None
    layers = first_layers(request, bot, sum(map(age_of, sources)), log)
    if bot and source and request.start_from:
        layers = _with_env_parts(layers, request, source, log)
    layers, config = _with_code(layers, request, source, inherited=bool(bot))
    if bot and request.start_from and not _is_new(layers, GAMMA):
        preset = layers.only("preset")
        meant = preset if value_in(preset, GAMMA) else bot.settings
        layers = _with_same_horizon(layers, config, check(meant, "Settings"))
    if request.start_from and source:
        layers = _with_warm_up(layers, config, sources, bool(request.imported), log)
    return _finished(layers, request)


def resumed_settings(request: Request, saved: Bundle, log: Log) -> tuple[Layers, Config]:
    """`saved` is the run's newest checkpoint."""
    look_in(request.config_dir)
    then = saved.metadata
    before = check(then["config"], "The checkpoint's settings")
    written = [then["config"], then.get("announced", then["config"])]
    layers = with_own_file(stored_layers(then, check), request.folder.config, written, check)
    layers = _with_teacher(given_again(layers, request, then["config"]), request)
    layers, config = _with_code(layers, request, saved)
    if config.ppo.gamma == before.ppo.gamma and not _is_new(layers, GAMMA):
        layers = _with_same_horizon(layers, config, before)
    layers, config = _finished(layers, request)
    if request.out is None and request.source is not None:
        _require_own_run(request, before, config)
    if request.names_settings or request.assignments:
        _tell_what_stays(layers, config, request, log)
    return layers, config


def first_layers(request: Request, bot: Bot | None, age: int, log: Log) -> Layers:
    followed = bot.followed if bot else []
    followed = [own for own in followed if own.path[0] == "ppo" or not request.reset_steps]
    layers = Layers(clock=Clock(age=age, followed=followed, reset=request.reset_steps))
    if request.preset or not (bot or request.files):
        layers = layers.with_preset(request.preset or request.default_preset)
    files = request.user_files
    if bot:
        asked = layers.with_input(files, request.assignments)
        written = asked.only("file", "set")
        whole = not any(file.is_preset or file.whole for file in request.files)
        if request.teacher:  # a student has its own network, and may have smaller teams
            table = {} if request.files else bot.whole(log)
        else:
            table = bot.whole(log) if whole and bot.is_for(written) else bot.over(asked.resolve())
            layers = layers.but(team_size=bot.team_size)
        layers = layers.with_base("bot", Layer("bot", bot.name, table))
    layers = _with_teacher(layers, request).with_input(files, ())
    for name in bot.begun if bot and not request.teacher else ():
        when = ("stages", name, "when")
        anew = request.reset_steps and value_in(layers.only("file"), when)
        named = any(clock for _, own in files for path, clock, _ in timed(own) if path == when)
        if layers.stage_table(name) and name not in layers.begun and not (anew or named):
            log(f"The stage {name} has begun already.")
            layers = layers.with_stage(name)
    return layers.with_input(None, request.assignments)


def _with_teacher(layers: Layers, request: Request) -> Layers:
    """It stays on as an anchor, so that PPO does not undo its work."""
    if not request.teacher:
        return layers
    anchor = Layer("teacher", "scrim distill", {"ppo": {"teachers": {request.teacher: ANCHOR}}})
    return layers.with_base("teacher", anchor)


def _with_env_parts(layers: Layers, request: Request, source: Bundle, log: Log) -> Layers:
    if not (parts := env_parts(source, layers.resolve(), request)):
        return layers
    written = layers.only("file", "set")
    if any(value_in(written, ("game", key)) for key in ("observation", "actions")):
        parts = {key: value for key, value in parts.items() if key in TIMING}
    (bot,) = layers.of("bot")
    kept = "the observation, actions and timing" if "observation" in parts else "the timing"
    log(f"The bot keeps {kept} of {source.metadata['game']['env']}.")
    return layers.with_base("bot", bot._replace(value=bot.value | {"game": parts}))


def _with_code(
    layers: Layers, request: Request, saved: Bundle | None, inherited: bool = False
) -> tuple[Layers, Config]:
    """Takes the snapshot of the user's modules, and adds the settings that follow from them."""
    layers = layers.with_base("implied")
    config = check(layers.resolve(), request.label)
    request.use_code(config.code, saved)
    if inherited:
        _require_no_strangers_code(layers, config)
    if implied := config.game.implied_by_code():
        layers = layers.with_base("implied", Layer("implied", "your parts", {"game": implied}))
        config = check(layers.resolve(), request.label)
    return layers, config


def _require_no_strangers_code(layers: Layers, config: Config) -> None:
    """A bot may be a stranger's, and must not choose what is imported."""
    written = json.dumps(layers.only("teacher", "file", "set"), ensure_ascii=False)
    named = {found[0] for found in REFERENCE.finditer(written)}
    for reference in set(config.code) - named:
        require_not_installed(reference)


def _is_new(layers: Layers, path: KeyPath) -> bool:
    """Whether the user wrote this setting for this run, and it is no schedule that goes on."""
    origin = layers.origin(path)
    if origin and origin.kind in ("file", "set", "saved"):
        return path not in layers.clock.continued
    return bool(origin and origin.kind == "edit")


def _with_same_horizon(layers: Layers, config: Config, before: Config) -> Layers:
    was, now = (getattr(own.game, "tick_skip", None) for own in (before, config))
    if not (was and now and was != now and config.ppo.gamma is not None):
        return layers
    gamma = same_horizon(config.ppo.gamma, was, now)
    return layers.with_edits("the same horizon in seconds", {GAMMA: gamma}, "derived")


def _with_warm_up(
    layers: Layers, config: Config, sources: Sequence[Bundle], imported: bool, log: Log
) -> Layers:
    learners = list(config.each_learner().values())
    if not all(any(keeps_critic(own, source) for source in sources) for own in learners):
        edits = _not_the_users(layers, warm_up(learners[0]))
        updates = edits.get(("ppo", "freeze_policy"), config.ppo.freeze_policy)
        log(
            "The critic is new"
            + f", so it trains alone for {updates} updates" * bool(updates)
            + "."
        )
        layers = layers.with_edits("the critic's warm-up", edits, "derived")
    other = not imported and all(has_other_rewards(learners[0], source) for source in sources)
    if other and (edits := _not_the_users(layers, gentle_start(learners[0]))):
        log("These rewards are new to the bot, so it begins with a lower learning rate.")
        layers = layers.with_edits("the gentle start on new rewards", edits, "derived")
    return layers


def _not_the_users(layers: Layers, ppo: Table) -> dict[KeyPath, object]:
    return {("ppo", key): own for key, own in ppo.items() if not _is_new(layers, ("ppo", key))}


def _finished(layers: Layers, request: Request) -> tuple[Layers, Config]:
    config = check(layers.resolve(), request.label)
    for stage in config.now_and_ahead():
        for own in stage.each_learner().values():
            require_usable_weights(own.game.reward_terms)
    return layers.frozen_at(config), config


def _tell_what_stays(layers: Layers, config: Config, request: Request, log: Log) -> None:
    """Where a value is not the one that the command alone would give."""
    if layers.of("stored") and request.user_files:  # it cannot tell which lines were deleted since
        known = loading.read(request.preset) if request.preset else {}
        for path in leaves(config.table(), depth=3):
            origin, part = (
                layers.origin(path),
                path[:2] in (("game", "rewards"), ("game", "starts")),
            )
            if part and origin and origin.kind == "stored" and value_in(known, path) is None:
                log(f"{'.'.join(path)} stays, from the stored settings. Give it 0 to remove it.")
    base = layers.but(stack=layers.of(*BASE, "derived"))
    with suppress(UserError):
        asked = check(base.with_input(None, request.assignments).resolve(), "")
        for path, kept in changes(asked.table(), config.table()).items():
            origin = layers.origin(path)
            if path[0] != "stages" and origin and origin.kind in (*IN_TRAINING, "set"):
                cause = "an earlier --set" if origin.kind == "set" else origin.label
                log(f"{'.'.join(path)} stays {as_value(kept)}, from {cause}.")


def _require_own_run(request: Request, before: Config, config: Config) -> None:
    """With no `out`, the folder follows from a name, which other settings may have too."""
    folder, source = request.folder, request.source_name
    moved = folder.project_dir not in (None, request.config_dir)
    if source != FROM_PYTHON and folder.source in (None, source) and not moved:
        return
    if changed := differences(before.model_dump(mode="json"), config.model_dump(mode="json")):
        how = f'out="{folder.path}"' if source == FROM_PYTHON else f"--out {folder.path}"
        raise UserError(
            f"{folder.path} holds a run that other settings made: they differ in "
            f"{', '.join(list(changed)[:4])}. Name another folder for a new run. To go on with "
            f"that one under these settings, say {how}."
        )
