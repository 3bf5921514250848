"""Where a run's learners come from: its checkpoints, `--from`, a teacher, or nothing."""

import contextlib
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from scrim.config.layers import Layers
from scrim.config.schema import Config
from scrim.errors import UserError
from scrim.players.resolve import policy_file, resolve_player
from scrim.runs.compatibility import gains_drills, require_compatible
from scrim.runs.env_parts import as_built_in
from scrim.runs.growth import fitted
from scrim.runs.inheritance import age_of, has_other_rewards
from scrim.runs.layering import new_settings, resumed_settings
from scrim.runs.own_code import changed_modules
from scrim.runs.request import Request
from scrim.storage.bundle import Bundle
from scrim.storage.checkpoints import Checkpoints
from scrim.storage.folders import LearnerFolder, RunFolder
from scrim.training.learner import Learner


class Prepared(NamedTuple):
    config: Config
    learners: dict[str, Learner]
    layers: Layers
    saved: Bundle | None  # a checkpoint of the run, if it has any


def prepare(request: Request, log: Callable[[str], None]) -> Prepared:
    """It writes nothing."""
    folder = request.folder
    stores = {name: Checkpoints(folder.learner(name).checkpoints) for name in folder.learners()}
    saved = {name: found for name, store in stores.items() if (found := store.newest(log))}
    origin = None if request.start_from is None else str(Path(request.start_from).resolve())
    if saved and origin not in (None, *(found.metadata["origin"] for found in saved.values())):
        raise UserError(
            f"{folder.path} already holds a run that did not start from {request.start_from}. "
            "Choose another --out, or leave out --from to go on with it."
        )
    earlier = next(iter(saved.values()), None)
    # A crash may have come between the first checkpoints of two learners.
    begun = saved.keys() >= (earlier.metadata["config"]["learners"].keys() if earlier else {""})
    sources = {} if begun or request.start_from is None else _sources(request, log)
    teachers = None if begun else _teachers_own(request)
    if earlier:
        layers, config = resumed_settings(request, earlier, log)
    else:
        if request.source is None and folder.config.is_file():  # its first launch was killed
            request = replace(request, source=folder.config)
        layers, config = new_settings(request, [teachers] if teachers else [*sources.values()], log)
    configs = config.each_learner()
    if not saved.keys() <= configs.keys():
        raise UserError(
            f"{folder.path} has the learners {', '.join(saved)}, and the settings have "
            f"{', '.join(configs)}. Choose another --out."
        )
    learners = {}
    for name, own in configs.items():
        files = folder.learner(name)
        learners[name] = learner = Learner(name, config, files)
        if name in saved:
            checkpoint, where = saved[name], str(files.path)
            if gains_drills(own, checkpoint):
                checkpoint = fitted(checkpoint, own, learner.game, learner.ppo, where, log)
            else:
                require_compatible(own, learner.ppo.model, checkpoint, where)
            learner.checkpoints = stores[name]
            learner.resume(checkpoint)
        elif files.policy.exists():
            raise UserError(
                f"{files.path} has a policy but no checkpoint, and starting again would overwrite "
                f"it. To go on from it, use another --out and --from {files.policy}."
            )
        elif sources and origin:
            source, shared_by = _source_of(name, configs, sources)
            source = as_built_in(source, own.game)
            other_rewards = not request.imported and has_other_rewards(own, source)
            source = fitted(source, own, learner.game, learner.ppo, str(request.start_from), log)
            learner.branch(source, origin, age_of(source) // shared_by)
            if other_rewards:  # which may be of another size
                learner.ppo.reward_scale.reset()
            for place in changed_modules(source.metadata.get("code", {})):
                log(f"Changed {place}, since {request.start_from} was trained.")
        elif teachers:  # so that schedules stand where the teacher's did
            learner.inherited_steps = age_of(teachers) // len(configs)
        if request.teacher:
            learner.distil(request.teacher)
        for teacher in learner.teaching().weights:
            with contextlib.suppress(UserError):  # only the pool may still have it
                if policy := resolve_player(teacher, request.config_dir).policy:
                    learner.taught_by |= policy.taught_by
    return Prepared(config, learners, layers, earlier)


def _teachers_own(request: Request) -> Bundle | None:
    """The checkpoint or the policy file of a teacher that is a policy."""
    if not (request.teacher and resolve_player(request.teacher, request.config_dir).policy):
        return None
    return load_source(request.teacher, lambda _: None)


def _sources(request: Request, log: Callable[[str], None]) -> dict[str, Bundle]:
    """What `--from` names: one player, or each learner of a run that has several."""
    if request.imported:
        return {"": request.imported}
    path = Path(spec := str(request.start_from)).expanduser()
    if path.is_dir() and len(names := RunFolder(path).learners()) > 1:
        return {name: load_source(f"{path}@{name}", log) for name in names}
    return {"": load_source(spec, log)}


def _source_of(
    name: str, learners: Collection[str], sources: dict[str, Bundle]
) -> tuple[Bundle, int]:
    """What a learner starts from, and how many learners share those steps."""
    if "" in sources:
        return sources[""], len(learners)
    if name not in sources:
        raise UserError(
            f"--from has the learners {', '.join(sources)}, and no {name}. Name one as RUN@NAME."
        )
    return sources[name], 1


def load_source(spec: str | Path, log: Callable[[str], None]) -> Bundle:
    """A checkpoint where the player has one, since it has the critic too; else the policy."""
    path = policy_file(spec)
    folder = LearnerFolder(path.parent)
    newest = path == folder.policy and path != Path(spec).expanduser()
    if newest and (found := Checkpoints(folder.checkpoints).newest(log)):
        return found
    return Bundle.load(path, "checkpoint", "policy")
