"""The pool: frozen players on disk, and the list of them. An entry never changes."""

import hashlib
import re
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from scrim.errors import UserError
from scrim.storage.bundle import Bundle
from scrim.storage.jsonl import JsonlLog

NAME = re.compile(r"[a-z0-9_]{1,48}(-\d{1,9})?")


@dataclass(frozen=True)
class Member:
    name: str
    sha256: str | None  # of its file; the user's own bot has none
    sampled: bool  # whether it has a sampled way to play beside its greedy one
    learner: str | None = None  # whose copy it is
    steps: int | None = None  # of that learner
    spec: str | None = None  # otherwise, how the settings name it

    def without_path(self) -> "Member":
        """As other machines may see it."""
        return replace(self, spec=None) if self.sha256 and self.spec else self


class Pool:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.standings = folder / "standings.safetensors"
        self._journal = JsonlLog(folder / "members.jsonl", "members")
        self.members = {entry["name"]: Member(**entry) for entry in self._journal.read()}
        self.newest = {m.learner: m for m in self.members.values() if m.learner}
        if not all(map(NAME.fullmatch, self.members)):
            raise UserError(f"{self._journal.path} names a member that Scrim cannot have written.")

    def add_copy(self, learner: str, policy: Bundle) -> Member:
        last = self.newest.get(learner)
        name = f"{learner}-{int(last.name.rpartition('-')[2]) + 1 if last else 0}"
        digest = self._store(name, policy, "policy")
        self.newest[learner] = Member(name, digest, True, learner, policy.metadata["steps"])
        return self._enter(self.newest[learner])

    def add_named(self, spec: str, name: str, content: Bundle | None, kind: str) -> Member:
        digest = self._store(name, content, kind) if content else None
        return self._enter(Member(name, digest, kind == "policy", spec=spec))

    def named(self, spec: str) -> Member | None:
        return next((member for member in self.members.values() if member.spec == spec), None)

    def _store(self, name: str, content: Bundle, kind: str) -> str:
        content.save(path := member_file(self.folder, name), kind)
        return hashlib.sha256(path.read_bytes()).hexdigest()

    def _enter(self, member: Member) -> Member:
        # After its file, so that whoever is listed is there.
        self._journal.write(asdict(member))
        self.members[member.name] = member
        return member


def member_file(pool_folder: Path, name: str) -> Path:
    return pool_folder / f"{name}.safetensors"
