"""The rows of the lineage picture: which members have one, and in what order."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

Entry: TypeAlias = Mapping[str, Any]  # a member, as the report's lineage has it

MAX_ROWS = 80


def ancestors(lineage: Sequence[Entry], names: Sequence[str]) -> set[str]:
    """These members, and all that they descend from."""
    found = set(names)
    for member in reversed(lineage):
        if member["name"] in found and member["parent"]:
            found.add(member["parent"])
    return found


def choose_rows(lineage: Sequence[Entry]) -> list[tuple[Entry, Entry | None]]:
    """Each member to draw, with its nearest ancestor that is drawn too.

    A member's descendants follow it, the youngest branch first, so that no lines cross.
    """
    kept = _worth_a_row(lineage)
    above: dict[str | None, Entry | None] = {None: None}  # a member, or else its nearest ancestor
    below = defaultdict[str | None, list[Entry]](list)
    for member in lineage:
        parent = above.get(member["parent"])
        above[member["name"]] = member if member["name"] in kept else parent
        if member["name"] in kept:
            below[parent and parent["name"]].append(member)

    def branch(member: Entry, parent: Entry | None) -> Iterator[tuple[Entry, Entry | None]]:
        yield member, parent
        for child in reversed(below[member["name"]]):
            yield from branch(child, member)

    return [row for founder in below[None] for row in branch(founder, None)]


def _worth_a_row(lineage: Sequence[Entry]) -> set[str]:
    """The founders and the living, then their ancestors, then the rest; the newest first."""
    living = [member["name"] for member in lineage if member["replaced"] is None]
    forebears = ancestors(lineage, living)

    def claim(member: Entry) -> tuple[bool, bool, int]:
        name = member["name"]
        return not member["parent"] or name in living, name in forebears, member["born"]

    return {member["name"] for member in sorted(lineage, key=claim)[-MAX_ROWS:]}
