"""Finds the player that a user names."""

import contextlib
import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from scrim.errors import UserError, suggestion
from scrim.games.protocol import Bot
from scrim.games.registry import every_bot, is_code
from scrim.players.loaded import SHIPPED, LoadedPlayer
from scrim.players.names import possible_runs, split
from scrim.settings import whole_number
from scrim.storage.checkpoints import Checkpoints, steps_of
from scrim.storage.files import read_text
from scrim.storage.folders import LearnerFolder, PopulationFolder, RunFolder
from scrim.storage.pool import Pool, member_file
from scrim.usercode.imports import look_in

MOST_LISTED = 12
MOST_TOML_BYTES = 256 * 1024
BEST, CHECKPOINTS = "best", "@checkpoints"
NEAR = 0.05  # of RUN@STEPS, since no checkpoint falls on a round number


def resolve_player(spec: str, config_dir: Path = Path(), *, typed: bool = False) -> LoadedPlayer:
    """A relative path is looked for in `config_dir`, and then in the current folder.

    An RLBot bot runs a command, so its name must be `typed` by the user, and not come from a file.
    """
    name, modifiers = split(spec, config_dir)
    loaded = _resolve(name, config_dir)
    if loaded.bot_toml and not typed:
        raise UserError(
            f"{name} would be an RLBot bot, which is a program of its own. Runs and sweeps cannot "
            "use one. It plays against another player that you name in match, tournament, report, "
            "watch, play or record."
        )
    if not modifiers:
        return loaded
    return replace(loaded, spec=spec.strip(), modifiers=modifiers, bare_spec=name)


def _resolve(spec: str, config_dir: Path) -> LoadedPlayer:
    bots = every_bot()
    word, _, file = spec.partition(":")
    bot = bots.get(name := word.lower())
    if bot and (bot.read or not file):
        return LoadedPlayer(
            spec, bot=name, weights=_weights(name, bot, file and _near(file, config_dir))
        )
    if spec.lower().endswith(".toml") and not (toml := Path(spec).expanduser()).is_dir():
        return LoadedPlayer(spec, bot_toml=toml)
    if is_code(spec):
        return LoadedPlayer(spec, own=True)
    path = policy_file(_near(spec, config_dir), [*bots, *SHIPPED])
    return _with_its_critic(LoadedPlayer.load(path, spec), path)


def is_bot_toml(name: str) -> bool:
    """Where a file could be Scrim's settings too, which have no table called `settings`."""
    with contextlib.suppress(UserError):
        text = read_text(Path(name.strip()).expanduser(), MOST_TOML_BYTES)
        return bool(re.search(r"(?im)^[ \t]*\[[ \t]*settings[ \t]*\]", text))
    return False


def _with_its_critic(loaded: LoadedPlayer, path: Path) -> LoadedPlayer:
    """A run's policy from before policies carried a critic has it in the checkpoint beside it."""
    folder, policy = LearnerFolder(path.parent), loaded.policy
    if policy and not policy.critic and path in (folder.policy, folder.best):
        for checkpoint in reversed(Checkpoints(folder.checkpoints).paths()):
            if steps_of(checkpoint) == policy.steps:
                with contextlib.suppress(UserError):
                    return LoadedPlayer.load(checkpoint, loaded.spec)
    return loaded


def with_checkpoints(specs: Collection[str]) -> list[str]:
    """With a player for each checkpoint in place of `RUN@checkpoints`."""
    players = []
    for spec in specs:
        name, modifiers = split(spec)
        if name.lower().endswith(CHECKPOINTS) and not Path(name).exists():
            counts = _checkpoints(learner := name[: -len(CHECKPOINTS)])
            players += [f"{learner}@{steps}{modifiers}" for steps in counts]
        else:
            players.append(spec.strip())
    return players


def policy_file(spec: str | Path, others: Collection[str] = ()) -> Path:
    """The file that a path, a folder or `FOLDER@NAME` stands for. `others` are names to suggest."""
    path = Path(spec).expanduser()
    if path.is_file():
        return path
    if path.is_dir():
        return _newest_policy(_with_its_modules(path))
    if shipped := SHIPPED.get(str(spec).strip().lower()):
        return shipped
    run, at, name = str(path).rpartition("@")
    if at and Path(run).is_dir():
        return _named_in(_with_its_modules(Path(run)), name.strip().lower())
    if "@" in run and Path(run.rpartition("@")[0]).is_dir() and _is_count(name):
        return _checkpoint_at(run, whole_number(name))
    hint = f" {suggestion(str(spec), others)}" if others else ""
    raise UserError(f"There is no run, policy file or player named {spec}.{hint}")


def members_of(path: str | Path) -> list[str]:
    """The specs of a population's members, the best first, or of a run's pool, the oldest first."""
    if not (folder := Path(path).expanduser()).is_dir():
        raise UserError(f"There is no run or population folder {path}.")
    run = _with_its_modules(folder)
    if (population := PopulationFolder(folder)).rounds.is_file():
        return [f"{folder}@{name}" for name in _living(population)]
    specs = [
        f"{folder}@{member.name}" if member.sha256 else str(member.spec)
        for member in Pool(run.pool).members.values()
        if not member.sha256 or member_file(run.pool, member.name).is_file()
    ]
    if not specs:
        raise UserError(f"{path} is no population, nor a run with a pool (league.pool_every).")
    return specs


def _with_its_modules(path: Path) -> RunFolder:
    if config_dir := (run := RunFolder(path)).config_dir:
        look_in(config_dir)
    return run


def _near(spec: str, config_dir: Path) -> str:
    there = any((config_dir / part).exists() for part in [spec, *possible_runs(spec)] if part)
    return str(config_dir / spec) if there else spec


def _weights(name: str, bot: Bot[Any], file: str) -> dict[str, Any]:
    if not (bot.read and bot.download):
        return {}
    if not file and not bot.download.is_cached():
        raise UserError(f"{name} has not been downloaded. Run: scrim fetch {name}")
    return bot.read(Path(file).expanduser() if file else bot.download.path)


def _newest_policy(run: RunFolder) -> Path:
    if (population := PopulationFolder(run.path)).rounds.is_file():
        return population.member(_living(population)[0]).policy
    learners = run.learners()
    if len(learners) > 1:
        choices = " or ".join(f"{run.path}@{name}" for name in learners)
        raise UserError(f"{run.path} has several learners. Name one: {choices}.")
    if not run.learner(learners[0]).policy.is_file():
        toml = run.path / "bot.toml"
        hint = f" To run the RLBot bot in it, name {toml}." * toml.is_file()
        raise UserError(f"{run.path} is not a run folder: it has no policy.safetensors.{hint}")
    return run.learner(learners[0]).policy


def _named_in(run: RunFolder, name: str) -> Path:
    if (population := PopulationFolder(run.path)).rounds.is_file():
        return _member_of(population, name)
    if name in run.learners():
        return run.learner(name).policy
    members = Pool(run.pool).members
    if name.endswith(f"-{BEST}") or (name == BEST and name not in members):
        return _best_of(run, name.removesuffix(BEST)[:-1])
    if name not in members and _is_count(name):
        return _checkpoint_at(str(run.path), whole_number(name))
    if name not in members:
        names = [*run.learners(), *list(members)[-MOST_LISTED:]]
        raise UserError(
            f"{run.path} has no learner or member {name}. Some are: {', '.join(names)}."
        )
    if not members[name].sha256:
        raise UserError(f"{run.path}@{name} is your own code. Name it as {members[name].spec}.")
    return member_file(run.pool, name)


def _is_count(text: str) -> bool:
    try:
        return whole_number(text) >= 0
    except ValueError:
        return False


def _checkpoints(learner: str) -> dict[int, Path]:
    """Of a run or of `RUN@NAME`, by their steps. Of two with the same steps, the newer counts."""
    folder = LearnerFolder(policy_file(learner).parent)
    if not (found := {steps_of(path): path for path in Checkpoints(folder.checkpoints).paths()}):
        raise UserError(f"{learner} has no checkpoints.")
    return dict(sorted(found.items()))


def _checkpoint_at(learner: str, steps: int) -> Path:
    found = _checkpoints(learner)
    nearest = sorted(found, key=lambda own: abs(own - steps))
    if abs(nearest[0] - steps) > NEAR * steps:
        listed = ", ".join(map(str, sorted(nearest[:MOST_LISTED])))
        raise UserError(f"{learner} has no checkpoint near {steps:,} steps. Some are at: {listed}.")
    return found[nearest[0]]


def _best_of(run: RunFolder, learner: str) -> Path:
    learners = run.learners()
    if learner not in learners and (learner or len(learners) > 1):
        choices = " or ".join(f"{run.path}@{name}-{BEST}" for name in learners)
        raise UserError(f"Name the best policy of one of the run's learners: {choices}.")
    if not (path := run.learner(learner or learners[0]).best).is_file():
        raise UserError(
            f"{run.path} has no best policy yet. It gets one once it has played points against "
            "league.yardsticks, about a minute into training."
        )
    return path


def _living(population: PopulationFolder) -> list[str]:
    if not (names := population.living()):
        raise UserError(f"{population.path} has no members yet. Run `scrim population` again.")
    return names


def _member_of(population: PopulationFolder, name: str) -> Path:
    if not (name and population.member(name).policy.is_file()):
        raise UserError(
            f"{population.path} has no member {name}, or no longer keeps its files. It has: "
            f"{', '.join(_living(population))}."
        )
    return population.member(name).policy
