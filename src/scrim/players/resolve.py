"""Finds the player that a user names."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from scrim.errors import UserError, suggestion
from scrim.games.protocol import Bot
from scrim.games.registry import every_bot, is_code
from scrim.players.loaded import LoadedPlayer
from scrim.storage.folders import PopulationFolder, RunFolder
from scrim.storage.pool import Pool, member_file
from scrim.usercode.imports import look_in

MOST_LISTED = 12
SHIPPED = {path.stem: path for path in Path(__file__).parent.glob("*.safetensors")}
BEST = "best"


def resolve_player(spec: str, config_dir: Path = Path()) -> LoadedPlayer:
    """A relative path is looked for in `config_dir`, and then in the current folder."""
    spec, bots = spec.strip(), every_bot()
    word, _, file = spec.partition(":")
    bot = bots.get(name := word.lower())
    if bot and (bot.read or not file):
        return LoadedPlayer(
            spec, bot=name, weights=_weights(name, bot, file and _near(file, config_dir))
        )
    if is_code(spec):
        return LoadedPlayer(spec, own=True)
    return LoadedPlayer.load(policy_file(_near(spec, config_dir), [*bots, *SHIPPED]), spec)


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
    there = any((config_dir / part).exists() for part in (spec, spec.rpartition("@")[0]) if part)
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
        raise UserError(f"{run.path} is not a run folder: it has no policy.safetensors.")
    return run.learner(learners[0]).policy


def _named_in(run: RunFolder, name: str) -> Path:
    if (population := PopulationFolder(run.path)).rounds.is_file():
        return _member_of(population, name)
    if name in run.learners():
        return run.learner(name).policy
    members = Pool(run.pool).members
    if name.endswith(f"-{BEST}") or (name == BEST and name not in members):
        return _best_of(run, name.removesuffix(BEST)[:-1])
    if name not in members:
        names = [*run.learners(), *list(members)[-MOST_LISTED:]]
        raise UserError(
            f"{run.path} has no learner or member {name}. Some are: {', '.join(names)}."
        )
    if not members[name].sha256:
        raise UserError(f"{run.path}@{name} is your own code. Name it as {members[name].spec}.")
    return member_file(run.pool, name)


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
