"""A volunteer's pool players and data, kept on disk by hash and within a bound."""

import contextlib
import hashlib
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path

from scrim.league.plan import MatchmakingPlan
from scrim.storage.downloads import cache_folder
from scrim.storage.files import write_atomically
from scrim.storage.pool import member_file

MAX_BYTES = 1 << 30
DIGEST = re.compile(r"[0-9a-f]{64}")
NEW_FOR_A_DECK = 2  # downloads that one plan may cost, for each deck


class FileCache:
    def __init__(self, folder: Path | None = None, most_bytes: int = MAX_BYTES) -> None:
        self.folder = folder or cache_folder() / "pool"
        self._data: set[str] = set()
        self._most_bytes = most_bytes
        self._in_use: list[set[str]] = []  # by the last few plans

    def fetch_players(
        self, plan: MatchmakingPlan, download: Callable[[str], bytes | None]
    ) -> MatchmakingPlan | None:
        """As much of a plan as is worth a thin link's time, with its players on disk.

        None if the server no longer has one of them.
        """

        def cached(name: str) -> bool:
            digest = plan.members[name].sha256
            return not digest or self._path(digest).exists()

        # The first of a deck are a fair draw. Those after them come along only if all are here,
        # since keeping just the ones at hand would favour old members over new.
        decks = {
            mode: {
                learner: deck if all(map(cached, deck)) else deck[:NEW_FOR_A_DECK]
                for learner, deck in own.items()
            }
            for mode, own in plan.decks.items()
        }
        fixtures = plan.fixtures[:1]
        names = {name for own in decks.values() for deck in own.values() for name in deck}
        names |= {*plan.opponents, *(e.name for f in fixtures for e in (f.first, f.second))}
        names |= {name for own in plan.teaching.values() for name in own.weights}
        members = {name: plan.members[name] for name in names}
        digests = {member.sha256 for member in members.values() if member.sha256}
        if not all(self._fetch(digest, download) for digest in digests):
            return None
        self._in_use = [*self._in_use[-7:], digests]
        self._evict(self._data.union(*self._in_use))
        return replace(plan, members=members, decks=decks, fixtures=fixtures)

    def copies(
        self, files: Mapping[str, str], download: Callable[[str], bytes | None] = lambda _: None
    ) -> dict[str, Path] | None:
        """Where each of the settings' files is, by its name. None while one cannot be had."""
        self._data = set(files.values())
        if not all(self._fetch(digest, download) for digest in self._data):
            return None
        return {name: self._path(digest) for name, digest in files.items()}

    def _path(self, digest: str) -> Path:
        if not DIGEST.fullmatch(digest):
            raise ValueError(f"the server names a file by {digest!r:.80}, which is no hash")
        return member_file(self.folder, digest)

    def _fetch(self, digest: str, download: Callable[[str], bytes | None]) -> bool:
        if (path := self._path(digest)).exists():
            path.touch()
        elif (data := download(digest)) and hashlib.sha256(data).hexdigest() == digest:
            write_atomically(path, data)
        return path.exists()

    def _evict(self, keep: Collection[str]) -> None:
        with contextlib.suppress(OSError):  # another volunteer on this machine may be at it too
            files = {p: p.stat() for p in self.folder.glob("*") if DIGEST.fullmatch(p.stem)}
            total = sum(stat.st_size for stat in files.values())
            for path in sorted(files, key=lambda path: files[path].st_mtime):
                if total > self._most_bytes and path.stem not in keep:
                    path.unlink()
                    total -= files[path].st_size
