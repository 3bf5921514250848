"""The pool: frozen players on disk, and the list of them. An entry never changes."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from scrim.errors import UserError
from scrim.storage.bundle import Bundle, Damaged
from scrim.storage.files import write_atomically
from scrim.storage.jsonl import JsonlLog
from scrim.storage.private import by_name, hidden_in, restored

NAME = re.compile(r"[a-z0-9_]{1,48}(-\d{1,9})?")


@dataclass(frozen=True)
class PoolMember:
    name: str
    sha256: str | None  # of its file; the user's own bot has none
    sampled: bool  # whether it has a sampled way to play beside its greedy one
    learner: str | None = None  # whose copy it is
    steps: int | None = None  # of that learner
    spec: str | None = None  # otherwise, how the settings name it

    def without_path(self) -> "PoolMember":
        """As other machines may see it."""
        return replace(self, spec=None) if self.sha256 and self.spec else self


class Pool:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.standings = folder / "standings.safetensors"
        self._log = JsonlLog(folder / "members.jsonl", "members")
        entries = by_name(restored([*self._log.read()], self._log.path))
        self.members = {entry["name"]: PoolMember(**entry) for entry in entries}
        if not all(map(NAME.fullmatch, self.members)):
            raise UserError(f"{self._log.path} names a member that Scrim cannot have written.")
        copies = sorted(
            (m for m in self.members.values() if m.learner), key=lambda m: _number(m.name)
        )
        self.newest = {str(member.learner): member for member in copies}

    def add_copy(self, learner: str, policy: Bundle) -> PoolMember:
        last = self.newest.get(learner)
        number = _number(last.name) + 1 if last else 0
        while self.file(name := f"{learner}-{number}").exists():
            number += 1
        digest = self._store(name, policy.as_file("policy", self.file(name)))
        self.newest[learner] = PoolMember(name, digest, True, learner, policy.metadata["steps"])
        return self._enter(self.newest[learner])

    def add_named(self, spec: str, name: str, content: Bundle | None, kind: str) -> PoolMember:
        """Under that name, or with a number after it where another player has the name."""
        data = content.as_file(kind, self.file(name)) if content else None
        digest = hashlib.sha256(data).hexdigest() if data else None
        if data and (lost := self.named(spec)) and lost.sha256 == digest:
            self._store(lost.name, data)
            return lost
        stem, number = name, 1
        while name in self.members or (
            self.file(name).exists() and self.file(name).read_bytes() != data
        ):
            name = f"{stem}_{(number := number + 1)}"
        if data:
            self._store(name, data)
        return self._enter(PoolMember(name, digest, kind == "policy", spec=spec))

    def named(self, spec: str) -> PoolMember | None:
        return next((m for m in reversed(self.members.values()) if m.spec == spec), None)

    def file(self, name: str) -> Path:
        return member_file(self.folder, name)

    def has(self, member: PoolMember) -> bool:
        """Whether it can play. Users do clear old files out of a large pool."""
        return not member.sha256 or self.file(member.name).is_file()

    def recover(self, learner: str, warn: Callable[[str], None]) -> None:
        """Enters the learner's copies that have a file, and whose lines have been lost."""
        names = [path.stem for path in self.folder.glob(f"{learner}-*.safetensors")]
        for name in sorted(filter(NAME.fullmatch, set(names) - self.members.keys()), key=_number):
            try:
                steps = Bundle.load(self.file(name), "policy").metadata["steps"]
            except Damaged as damage:
                warn(f"{damage} It stays out of the pool.")
                continue
            digest = hashlib.sha256(self.file(name).read_bytes()).hexdigest()
            member, last = PoolMember(name, digest, True, learner, steps), self.newest.get(learner)
            if not last or _number(last.name) < _number(name):
                self.newest[learner] = member
            self._enter(member)

    def _store(self, name: str, data: bytes) -> str:
        write_atomically(self.file(name), data)
        return hashlib.sha256(data).hexdigest()

    def _enter(self, member: PoolMember) -> PoolMember:
        # After its file, so that whoever is listed is there.
        self._log.write(hidden_in(self._log.path, asdict(member)))
        self.members[member.name] = member
        return member


def _number(copy: str) -> int:
    return int(copy.rpartition("-")[2])


def member_file(pool_folder: Path, name: str) -> Path:
    return pool_folder / f"{name}.safetensors"
