"""Copies the players that the settings name into the pool."""

import re
from collections.abc import Collection
from pathlib import Path

from scrim.players.loaded import LoadedPlayer
from scrim.storage.folders import RunFolder
from scrim.storage.pool import Pool, PoolMember
from scrim.usercode.copies import save_copy


def add_to_pool(
    newcomers: list[LoadedPlayer], pool: Pool, learners: Collection[str]
) -> list[PoolMember]:
    """Gives the new members. A player whose file was lost is none."""
    known = len(pool.members)
    for loaded in newcomers:
        if loaded.policy:
            save_copy(loaded.policy.code, RunFolder(pool.folder.parent))
        pool.add_named(loaded.spec, _safe_name(loaded, {"pool", *learners}), *loaded.content())
    return list(pool.members.values())[known:]


def _safe_name(loaded: LoadedPlayer, taken: set[str]) -> str:
    """A name that is safe for a file, and that no learner's copy can have."""
    path = Path(loaded.spec.rpartition(":")[2])
    wish = loaded.bot or (path.parent.name if path.stem == "policy" else path.stem)
    stem = re.sub(r"[^a-z0-9]+", "_", wish.lower()).strip("_")[:40] or "player"
    names = (stem if number == 1 else f"{stem}_{number}" for number in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)
