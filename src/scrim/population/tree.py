"""The rows of the lineage picture: which members have one, and in what order."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, TypeAlias

Entry: TypeAlias = Mapping[str, Any]  # a member, as the report's lineage has it
Row: TypeAlias = tuple[Entry, Entry | None]

MAX_ROWS = 80


def ancestors(lineage: Sequence[Entry], names: Sequence[str]) -> set[str]:
    """These members, and all that they descend from."""
    found = set(names)
    for member in reversed(lineage):
        if member["name"] in found and member["parent"]:
            found.add(member["parent"])
    return found


def choose_rows(lineage: Sequence[Entry]) -> list[Row]:
    """Each member to draw, with its nearest ancestor that is drawn too.

    A member's youngest branches are nearest to it, so that no lines cross. Those from before its
    largest branch go above it, so that the lines stay short.
    """
    kept = _worth_a_row(lineage)
    above: dict[str | None, Entry | None] = {None: None}  # a member, or else its nearest ancestor
    below = defaultdict[str | None, list[Entry]](list)
    for member in lineage:
        parent = above.get(member["parent"])
        above[member["name"]] = member if member["name"] in kept else parent
        if member["name"] in kept:
            below[parent["name"] if parent else None].append(member)

    def branch(member: Entry, parent: Entry | None) -> list[Row]:
        branches = [branch(child, member) for child in below[member["name"]]]
        main = max(range(len(branches)), key=lambda index: len(branches[index]), default=0)
        return [*chain(*branches[:main]), (member, parent), *chain(*reversed(branches[main:]))]

    return [row for founder in below[None] for row in branch(founder, None)]


def _worth_a_row(lineage: Sequence[Entry]) -> set[str]:
    """The founders and the living, then their ancestors, then the rest; the newest first."""
    living = [member["name"] for member in lineage if member["replaced"] is None]
    forebears = ancestors(lineage, living)

    def claim(member: Entry) -> tuple[bool, bool, int]:
        name = member["name"]
        return not member["parent"] or name in living, name in forebears, member["born"]

    return {member["name"] for member in sorted(lineage, key=claim)[-MAX_ROWS:]}
