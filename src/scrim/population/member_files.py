"""The members' files: making them, loading them, and clearing away what is no longer needed.

Each step here can be done twice, so a kill between any two loses nothing.
"""

import contextlib
from collections.abc import Callable, Iterable
from pathlib import Path

from scrim.config.schema import Config
from scrim.errors import UserError
from scrim.population.rounds import History, Member, Round
from scrim.runs.compatibility import require_compatible
from scrim.storage.bundle import Bundle, Damaged
from scrim.storage.checkpoints import Checkpoints
from scrim.storage.folders import ONLY_LEARNER, PopulationFolder
from scrim.storage.pool import member_file
from scrim.training.learner import Learner


def load_member(
    member: Member, own: Config, folder: PopulationFolder, last: Round, warn: Callable[[str], None]
) -> Learner:
    """From its newest checkpoint. A newcomer that has none is made. It writes nothing."""
    learner = Learner(ONLY_LEARNER, own, folder.member(member.name))
    # Selection replaces a member that has collapsed, so its older checkpoints are of no use.
    checkpoints = learner.checkpoints = Checkpoints(learner.folder.checkpoints, thinned=False)
    if not (saved := checkpoints.newest(warn)) and member in last.newcomers:
        if not member.parent:
            return learner
        checkpoints = Checkpoints(folder.member(member.parent).checkpoints)
        saved = checkpoints.newest(warn)
    if not saved:
        raise UserError(f"{checkpoints.folder} has no checkpoint. Restore it from a backup.")
    expected = own.each_learner()[ONLY_LEARNER]
    require_compatible(expected, learner.ppo.model, saved, str(learner.folder.path))
    if checkpoints is learner.checkpoints:
        learner.resume(saved)
    else:
        learner.ppo.restore(saved)
        learner.steps, learner.origin = saved.metadata["steps"], str(member.parent)
    return learner


def freeze(folder: PopulationFolder, last: Round) -> None:
    """Copies the policies as they are before the next round, for all to train against."""
    for member in last.living:
        path = member_file(folder.round(last.number + 1), member.name)
        try:
            Bundle.load(path, "policy")
        except Damaged:  # or not there yet
            Bundle.load(folder.member(member.name).policy, "policy").save(path, "policy")


def prune(folder: PopulationFolder, history: History, keep_replaced: int) -> None:
    """Milestones stay, and so does whatever Scrim did not write."""
    for ended in history.rounds:
        if (place := folder.round(ended.number)).exists():
            frozen = [member_file(place, member.name) for member in ended.standings]
            _remove([*frozen, folder.games(ended.number)], [place])
    replaced = [member for ended in reversed(history.rounds) for member in ended.replaced]
    for member in replaced[keep_replaced:]:
        if (own := folder.member(member.name)).path.exists():
            saves = [p for p in Checkpoints(own.checkpoints).paths() if "milestone" not in p.name]
            undone = own.metrics.with_suffix(".undone.jsonl")
            _remove([own.policy, own.metrics, undone, *saves], [own.checkpoints, own.path])


def _remove(files: Iterable[Path], folders: Iterable[Path]) -> None:
    # On Windows a file that is being read stays put; the next round takes it.
    for remove in [*(file.unlink for file in files), *(folder.rmdir for folder in folders)]:
        with contextlib.suppress(OSError):
            remove()
